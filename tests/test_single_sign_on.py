"""Signing in through an OpenID Connect provider, and its JWTs as bearer tokens."""

import httpx
import jwt
import pytest
from gql.transport.exceptions import TransportQueryError

from api.settings import read_settings
from model.errors import CannotStart
from tests.harness import Caller
from tests.identity_provider import AUDIENCE, CLIENT, IdentityProvider
from tests.odd import job, table
from tests.test_signing_in import PASSWORD, Browser

ANA = {"sub": "1", "preferred_username": "ana", "email": "ana@example.com"}
VIEWER = "{ viewer { name role email owners { name } } }"


@pytest.fixture
async def provider(clock):
    async with IdentityProvider(clock) as running:
        yield running


@pytest.fixture
async def server(start_server, provider):
    return await start_server(**provider.settings())


class Visitor(Browser):
    async def _get(self, url, cookie=""):
        reply = await self.server.http.send(httpx.Request("GET", url, headers={"Cookie": cookie}))
        self.server.http.cookies.clear()
        return reply

    async def go_to_provider(self, next_path="/alerts"):
        start = (await self._get(f"{self.server.url}/auth/oidc")).json()["provider"]["url"]
        sent = await self._get(httpx.URL(start, params={"next": next_path}))
        self.attempt = sent.headers["set-cookie"].partition(";")[0]
        self.callback = (await self._get(sent.headers["location"])).headers["x-back"]

    async def come_back(self):
        """Where it is sent, or the problem that it is told of."""
        reply = await self._get(self.callback, self.attempt)
        cookies = (each.partition(";")[0] for each in reply.headers.get_list("set-cookie"))
        self.cookie = next((each for each in cookies if each.startswith("tocsin_session")), "")
        return reply.headers["location"].rpartition("#sign-in-problem=")[2]

    async def sign_on(self, next_path="/alerts"):
        await self.go_to_provider(next_path)
        return await self.come_back()

    async def query(self, document):
        (value,) = (await self.post("/graphql", {"query": document})).json()["data"].values()
        return value


def in_brief(viewer):
    return viewer["name"], viewer["role"], [each["name"] for each in viewer["owners"]]


async def test_a_person_signs_in_and_their_groups_give_role_and_owners(server, admin, provider):
    await admin.restrict("//payroll", ["hr"])
    await admin.ingest(table("//payroll/salaries"), source="//payroll")
    await admin.new_user("Ana", "ADMIN")
    ana, provider.person = Visitor(server), ANA | {"groups": ["staff", "data", "people-team"]}
    assert await ana.sign_on("/alerts?q=a%20b") == "/alerts?q=a%20b"
    viewer = await ana.query(VIEWER)
    assert (in_brief(viewer), viewer["email"]) == (("ana (2)", "EDITOR", ["hr"]), ANA["email"])
    assert await ana.query("{ entities { totalCount } }") == {"totalCount": 1}

    user_id = (await ana.query("{ viewer { id } }"))["id"]
    assert await ana.set_password(PASSWORD) == ["FORBIDDEN"]
    assert await admin.refusal("userInvite", id=user_id) == "INVALID"
    for edit in ({"role": "ADMIN"}, {"ownerNames": []}):
        assert await admin.refusal("userUpdate", id=user_id, input=edit) == "INVALID"
    await admin.do("userUpdate", id=user_id, input={"ownerNames": ["hr", "own"]})
    script = Caller(server, await admin.do("userTokenCreate", "secret", userId=user_id, name="x"))

    server.clock.advance(hours=12)
    assert await ana.name() == 401
    provider.person = ANA | {"groups": "staff", "email": "x@example.com", "email_verified": False}
    await ana.sign_on()
    viewer = await ana.query(VIEWER)
    assert (in_brief(viewer), viewer["email"]) == (("ana (2)", "VIEWER", ["own"]), ANA["email"])
    assert await ana.query("{ entities { totalCount } }") == {"totalCount": 0}

    provider.person = ANA | {"groups": ["people-team"]}
    assert await Visitor(server).sign_on() == "no-role"
    assert (await ana.name(), await script.error_code(VIEWER)) == (401, "UNAUTHENTICATED")
    provider.person = ANA | {"groups": ["admins"]}
    await admin.do("userUpdate", id=user_id, input={"isActive": False})
    assert await ana.sign_on() == "deactivated"


async def test_only_the_browser_that_began_an_attempt_ends_it_and_only_once(
    server, start_server, provider
):
    ana, other, provider.person = Visitor(server), Visitor(server), ANA | {"groups": ["data"]}
    await ana.go_to_provider()
    await other.go_to_provider()
    own_callback, other.callback = other.callback, ana.callback
    assert await other.come_back() == "expired"
    # With its own state and another's code, it lacks that code's verifier.
    stolen = httpx.URL(ana.callback).params["code"]
    other.callback = httpx.URL(own_callback).copy_set_param("code", stolen)
    assert (await other.come_back(), other.cookie) == ("unavailable", "")

    await ana.go_to_provider()
    replica = await start_server(**provider.settings())
    ana.callback = ana.callback.replace(server.url, replica.url)
    assert await ana.come_back() == "/alerts"
    assert await ana.come_back() == "unavailable"
    await ana.go_to_provider()
    server.clock.advance(minutes=15)
    assert await ana.come_back() == "expired"

    for elsewhere in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil"):
        assert await ana.sign_on(elsewhere) == "/"
    for wrong in (
        {"nonce": "another"},
        {"nonce": None},
        {"aud": AUDIENCE},
        {"azp": "another"},
        {"iss": "https://evil.example"},
        {"exp": 1},
        {"key_name": "forged"},
    ):
        provider.in_id_token = wrong
        assert (await ana.sign_on(), ana.cookie) == ("invalid", ""), wrong
    provider.in_id_token, provider.in_user_info = {}, {"sub": "2"}
    assert await ana.sign_on() == "invalid"
    provider.person = None
    assert await ana.sign_on() == "denied"


async def test_a_jwt_works_on_every_way_in_until_it_expires(server, admin, provider, sql):
    def bearer(*groups):
        return Caller(server, provider.sign(sub="7", name="bot", groups=groups))

    as_admin = bearer("admins", "people-team")
    await as_admin.ingest(job("load"))
    for path in ("/export/alerts.csv", "/export/config.yaml", "/api/alerts/totals"):
        assert (await as_admin.get(path)).status_code == 200
    assert in_brief(await as_admin.query(VIEWER)) == ("bot", "ADMIN", ["hr"])

    server.clock.advance(seconds=1)
    as_editor = bearer("data")
    for caller in (as_editor, as_admin):
        assert in_brief(await caller.query(VIEWER)) == ("bot", "EDITOR", [])
    server.clock.advance(seconds=1)
    position = server.service.store.mirror.end.position
    own = await bearer("data").query(
        "{ viewer { id } viewerToken { id expiresAt } tokens { totalCount } }"
    )
    assert server.service.store.mirror.end.position == position
    assert own["tokens"] == {"totalCount": 0}
    assert await admin.refusal("tokenRevoke", id=own["viewerToken"]["id"]) == "INVALID"
    given = {"userId": own["viewer"]["id"], "name": "longer"}
    child = await bearer("data").do("userTokenCreate", "token { expiresAt }", **given)
    assert child["expiresAt"] == own["viewerToken"]["expiresAt"] is not None
    stored = await sql.fetchval("SELECT secret_hash FROM tokens WHERE name = 'JWT'")
    assert await Caller(server, stored).error_code(VIEWER) == "UNAUTHENTICATED"

    async with as_editor.subscribe() as stream:
        await stream.next()
        server.clock.advance(minutes=5)
        await admin.ingest(job("more"))
        with pytest.raises(TransportQueryError, match="expired"):
            await stream.next()
    await admin.do("userUpdate", id=own["viewer"]["id"], input={"isActive": False})
    assert await bearer("admins").error_code(VIEWER) == "UNAUTHENTICATED"


async def test_any_other_jwt_is_refused(server, admin, start_server, provider):
    good, soon = {"sub": "7", "groups": ["admins"]}, server.clock.now.timestamp() + 120
    claims = jwt.decode(provider.sign(**good), options={"verify_signature": False})
    changes = [
        *({name: None} for name in ("sub", "iss", "aud", "exp", "iat", "groups")),
        *({"aud": CLIENT}, {"iss": "https://evil.example"}, {"groups": {"admins": 1}}),
        *({"exp": 1}, {"exp": 1e30}, {"exp": "never"}, {"nbf": soon}, {"iat": soon}, {"sub": ""}),
        *({"key_name": "forged"}, {"key_name": "forged", "key_id": "first"}),
    ]
    unsigned = [
        jwt.encode(claims, None, "none"),
        jwt.encode(claims, jwt.Key.load("x" * 32, "HS256"), "HS256"),
        "a.b.c",
    ]
    for token in (*(provider.sign(**good | each) for each in changes), *unsigned):
        assert (await Caller(server, token).get("/export/alerts.csv")).status_code == 401, token
    assert await admin.query("{ users { totalCount } }") == {"totalCount": 1}
    assert provider.key_fetches == 1
    without = await start_server(**provider.settings(oidc_audience=None))
    assert await Caller(without, provider.sign(**good)).error_code(VIEWER) == "UNAUTHENTICATED"


async def test_keys_follow_the_provider_and_outlast_its_outage(server, admin, provider):
    async def status(key_name, **time_to_pass):
        server.clock.advance(**time_to_pass)
        token = provider.sign(key_name, sub="7", groups=["data"])
        return (await Caller(server, token).get("/export/alerts.csv")).status_code

    provider.is_down = True
    assert await status("first") == 503
    start = await server.http.get(f"{server.url}/auth/oidc/start")
    assert start.headers["location"] == "/#sign-in-problem=unavailable"
    assert (await admin.query(VIEWER))["role"] == "ADMIN"
    provider.is_down = False
    assert await status("first", seconds=10) == 200
    provider.key_names = ["second", "first"]
    assert await status("second", seconds=10) == 200
    provider.is_down, provider.key_names = True, ["second"]
    assert await status("first", hours=1) == 200
    provider.is_down = False
    assert await status("first", seconds=10) == 401


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ISSUER": "http://id.example"}, "ISSUER.*https://"),
        ({"ISSUER": ""}, "ISSUER.*CLIENT_ID and"),
        ({"CLIENT_ID": ""}, "needs TOCSIN_OIDC_CLIENT_ID"),
        ({"ROLES": ""}, "needs TOCSIN_OIDC_ROLES"),
        ({"ROLES": "admins=ADMIN"}, "ROLES.*JSON object"),
        ({"ROLES": '{"admins": "ROOT"}'}, "ROLES.*'ADMIN', 'EDITOR'"),
    ],
)
def test_a_half_made_set_up_stops_the_start(monkeypatch, given, message):
    whole = {"ISSUER": "https://id.example", "CLIENT_ID": "x", "ROLES": '{"*": "VIEWER"}'}
    for name, value in (whole | given).items():
        monkeypatch.setenv(f"TOCSIN_OIDC_{name}", value)
    with pytest.raises(CannotStart, match=message):
        read_settings()
