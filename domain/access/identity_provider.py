"""An OpenID Connect provider: its addresses and keys, and the checking of what it signs."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import httpx
import jwt
import msgspec

from model.errors import Unauthenticated, Unavailable
from model.identity import ProviderConfig, is_safe_address
from model.values import START_OF_TIME, Clock, Value

logger = logging.getLogger("tocsin.sign_on")

# None of these can be made with a public key or with no key.
_ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
_KEYS_LAST = timedelta(minutes=10)
# Anyone can send an unknown key id, and must not be able to make Tocsin flood the provider.
_BETWEEN_FETCHES = timedelta(seconds=10)
_TIMEOUT_SECONDS = 5
_SKEW_SECONDS = 60
# The library would judge these by a clock of its own.
_CHECKED_HERE: Any = {"verify_exp": False, "verify_nbf": False, "verify_iat": False}
_LAST_SECOND = 253_402_214_400

Claims = dict[str, Any]

_tls = cache(httpx.create_ssl_context)


class Endpoints(Value, frozen=True):
    issuer: str
    jwks_uri: str
    # A provider that only signs for programs has none of these.
    authorization_endpoint: str = ""
    token_endpoint: str = ""
    userinfo_endpoint: str = ""
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


class _KeySet(Value, frozen=True):
    keys: list[dict[str, Any]]


class _Essentials(Value, frozen=True):
    sub: str
    exp: float
    iat: float
    nbf: float = 0


class ProviderUnavailable(Unavailable):
    def __init__(self, reason: str | None = None) -> None:
        super().__init__("Tocsin cannot use the identity provider. Its log says why.")
        if reason:
            logger.warning("Cannot use the identity provider: %s", reason)


async def call(method: str, url: str, reply_type: Any, **request: Any) -> Any:
    if not is_safe_address(url):
        raise ProviderUnavailable(f"{url!r} is not an https:// address")
    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx.AsyncClient(verify=await asyncio.to_thread(_tls)) as http,
        ):
            reply = await http.request(method, url, **request)
        if reply.status_code != httpx.codes.OK:
            raise ProviderUnavailable(f"{url} answered {reply.status_code}{_error_in(reply)}")
        return msgspec.json.decode(reply.content, type=reply_type)
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError, msgspec.DecodeError) as error:
        raise ProviderUnavailable(f"{url}: {type(error).__name__} {error}") from None


def _error_in(reply: httpx.Response) -> str:
    """Only OAuth's code: the rest of a reply may repeat what was sent."""
    with suppress(ValueError, TypeError, KeyError):
        return f" {str(reply.json()['error'])[:60]!r}"
    return ""


class Provider:
    """It is first asked when first needed, so that Tocsin starts while it is down."""

    def __init__(self, config: ProviderConfig, clock: Clock) -> None:
        self.config = config
        self._clock = clock
        self._endpoints: Endpoints | None = None
        self._keys: list[dict[str, Any]] = []
        self._fetched_at: datetime = START_OF_TIME
        self._tried_at: datetime = START_OF_TIME
        self._fetching = asyncio.Lock()

    async def _fetch(self) -> None:
        issuer = self.config.issuer
        where = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
        endpoints: Endpoints = await call("GET", where, Endpoints)
        if endpoints.issuer != issuer:
            raise ProviderUnavailable(f"TOCSIN_OIDC_ISSUER must be exactly {endpoints.issuer!r}")
        keys = (await call("GET", endpoints.jwks_uri, _KeySet)).keys
        self._keys = [each for each in keys if each.get("use", "sig") == "sig"]
        self._endpoints, self._fetched_at = endpoints, self._clock()

    async def endpoints(self, wants_news: bool = False) -> Endpoints:
        """While the provider does not answer, what it last said stands."""
        is_stale = self._clock() - self._fetched_at >= _KEYS_LAST
        if wants_news or not self._endpoints or (is_stale and not self._fetching.locked()):
            async with self._fetching:
                if self._clock() - self._tried_at >= _BETWEEN_FETCHES:
                    with suppress(ProviderUnavailable):
                        await self._fetch()
                    self._tried_at = self._clock()
        if self._endpoints is None:
            raise ProviderUnavailable
        return self._endpoints

    async def _key_for(self, header: dict[str, Any]) -> jwt.PyJWK:
        algorithm, key_id = header.get("alg"), header.get("kid")
        if algorithm not in _ALGORITHMS:
            raise jwt.InvalidAlgorithmError("It is not signed with a private key")
        for wants_news in (False, True):
            await self.endpoints(wants_news)
            for key in self._keys:
                if key_id in (None, key.get("kid")) and key.get("alg", algorithm) == algorithm:
                    with suppress(jwt.PyJWTError):
                        return jwt.PyJWK(key, algorithm)
        raise jwt.InvalidKeyError("The provider has no such key")

    async def claims_of(self, token: str, audience: str) -> Claims:
        """If the provider signed it for this audience, and it is valid now."""
        try:
            key = await self._key_for(jwt.get_unverified_header(token))
            claims = jwt.decode(
                token, key, _ALGORITHMS, _CHECKED_HERE, audience=audience, issuer=self.config.issuer
            )
            given = msgspec.convert(claims, _Essentials)
        except (jwt.PyJWTError, msgspec.ValidationError, UnicodeError, RecursionError) as error:
            raise Unauthenticated(f"This JWT is refused: {str(error)[:200]}.") from None
        now = self._clock().timestamp()
        if given.exp <= now:
            raise Unauthenticated("This JWT has expired.")
        if max(given.nbf, given.iat) > now + _SKEW_SECONDS:
            raise Unauthenticated("This JWT is not valid yet. Check the clocks.")
        if not (given.sub and given.iat > 0 and given.exp < _LAST_SECOND):
            raise Unauthenticated("This JWT is refused: its `sub`, `iat` or `exp` is unusable.")
        return claims
