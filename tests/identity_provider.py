"""An OpenID Connect provider on loopback, which holds its client to the specifications."""

import secrets
from base64 import b64decode, urlsafe_b64encode
from functools import cache
from hashlib import sha256
from urllib.parse import unquote_plus

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from yarl import URL

CLIENT, SECRET, AUDIENCE = "tocsin:console", "a secret + more", "https://tocsin.example"
ROLES = {"admins": "ADMIN", "data": "EDITOR", "staff": "VIEWER"}


@cache
def key(name):
    if name == "first":
        return rsa.generate_private_key(65537, 2048), "RS256"
    return ec.generate_private_key(ec.SECP256R1()), "ES256"


def _refusal(error):
    return web.json_response({"error": error}, status=400)


class IdentityProvider:
    """Whoever comes to sign in is `person`, or is turned away if that is None."""

    def __init__(self, clock):
        self.clock, self.person, self.key_names = clock, None, ["first"]
        # Laid over the ID token's claims, and over the user information.
        self.in_id_token, self.in_user_info = {}, {}
        self.is_down, self.key_fetches = False, 0
        self._codes = {}

    def settings(self, **changes):
        return {
            "oidc_issuer": self.url,
            "oidc_client_id": CLIENT,
            "oidc_client_secret": SECRET,
            "oidc_audience": AUDIENCE,
            "oidc_roles": ROLES,
            "oidc_owners": {"people-team": ["hr"]},
        } | changes

    def sign(self, key_name=None, key_id=None, **claims):
        now, key_name = int(self.clock().timestamp()), key_name or self.key_names[0]
        usual = {"iss": self.url, "aud": AUDIENCE, "iat": now, "exp": now + 300}
        given = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(
            given,
            jwt.Key.load(*key(key_name)),
            key(key_name)[1],
            headers={"kid": key_id or key_name},
        )

    async def __aenter__(self):
        app = web.Application()
        app.router.add_get("/.well-known/openid-configuration", self._describe)
        app.router.add_get("/keys", self._keys)
        app.router.add_get("/authorize", self._authorize)
        app.router.add_post("/token", self._token)
        app.router.add_get("/me", self._user_info)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        # To a browser this is another site than Tocsin's 127.0.0.1.
        self.url = f"http://localhost:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _describe(self, request):
        if self.is_down:
            return web.Response(status=503)
        paths = {"authorization": "authorize?tenant=1", "token": "token", "userinfo": "me"}
        endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
        return web.json_response({"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints})

    async def _keys(self, request):
        self.key_fetches += 1
        keys = [
            jwt.get_algorithm_by_name(key(name)[1]).to_jwk(key(name)[0].public_key(), as_dict=True)
            | {"kid": name}
            for name in self.key_names
        ]
        return web.json_response({"keys": keys})

    async def _authorize(self, request):
        asked = request.query
        fixed = {"response_type": "code", "code_challenge_method": "S256", "client_id": CLIENT}
        if not (fixed | {"tenant": "1"}).items() <= set(asked.items()):
            return _refusal("invalid_request")
        if "openid" not in asked["scope"].split():
            return _refusal("invalid_scope")
        code = secrets.token_urlsafe()
        self._codes[code] = asked
        answer = {"code": code} if self.person else {"error": "access_denied"}
        back = URL(asked["redirect_uri"]).with_query(answer | {"state": asked["state"]})
        # From a page, so that a browser applies its rules for cookies between sites.
        link = f'<a href="{back}">Continue</a>'
        return web.Response(text=link, content_type="text/html", headers={"X-Back": str(back)})

    async def _token(self, request):
        form = await request.post()
        basic = b64decode(request.headers.get("authorization", " ").split(" ")[1]).decode()
        if [*map(unquote_plus, basic.split(":"))] != [CLIENT, SECRET]:
            return _refusal("invalid_client")
        asked = self._codes.pop(form["code"], None)
        challenge = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode()
        given = ("authorization_code", challenge.rstrip("="), form["redirect_uri"])
        if not asked or given != (
            form["grant_type"],
            asked["code_challenge"],
            asked["redirect_uri"],
        ):
            return _refusal("invalid_grant")
        claims = {"aud": CLIENT, "sub": self.person["sub"], "nonce": asked["nonce"]}
        id_token = self.sign(**claims | self.in_id_token)
        return web.json_response({"id_token": id_token, "access_token": "opaque"})

    async def _user_info(self, request):
        if request.headers.get("authorization") != "Bearer opaque":
            return web.Response(status=401)
        return web.json_response(self.person | self.in_user_info)
