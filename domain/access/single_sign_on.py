"""Signing in through the provider: the authorization code flow, with PKCE, a state and a nonce."""

import secrets
from base64 import urlsafe_b64encode
from datetime import datetime, timedelta
from hashlib import sha256
from urllib.parse import quote_plus

import httpx
from msgspec.structs import replace

from domain.access import audit
from domain.access.identity_provider import Claims, Provider, ProviderUnavailable, call
from domain.access.provided_users import NoRole, bring_in_line, user_of
from domain.access.tokens import begin_browser_session
from domain.state.change import Change
from domain.state.store import Store
from model.access import IssuedToken, User
from model.errors import Unauthenticated
from model.identity import Identity, groups_in, identity_in, is_safe_address
from model.values import Value

ATTEMPT_LASTS = timedelta(minutes=15)
# Tocsin hears of a change of groups only at the next sign-in.
_SESSION_LASTS = timedelta(hours=12)


class Attempt(Value, frozen=True):
    """What a browser keeps, encrypted, while it is at the provider."""

    state: str
    nonce: str
    verifier: str
    redirect_uri: str
    next_path: str
    ends_at: datetime


class _Grant(Value, frozen=True):
    id_token: str
    access_token: str


class Deactivated(Unauthenticated):
    def __init__(self) -> None:
        super().__init__("This user has been deactivated.")


def new_attempt(redirect_uri: str, next_path: str, now: datetime) -> Attempt:
    state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
    return Attempt(state, nonce, verifier, redirect_uri, next_path, now + ATTEMPT_LASTS)


async def address_for(provider: Provider, attempt: Attempt) -> str:
    page = (await provider.endpoints()).authorization_endpoint
    if not is_safe_address(page):
        raise ProviderUnavailable("it names no https:// page to sign in at")
    challenge = urlsafe_b64encode(sha256(attempt.verifier.encode()).digest()).rstrip(b"=")
    parameters = {
        "response_type": "code",
        "client_id": provider.config.client_id,
        "redirect_uri": attempt.redirect_uri,
        "scope": provider.config.scopes,
        "state": attempt.state,
        "nonce": attempt.nonce,
        "code_challenge": challenge.decode(),
        "code_challenge_method": "S256",
    }
    return str(httpx.URL(page).copy_merge_params(parameters))


async def _redeem(provider: Provider, attempt: Attempt, code: str) -> _Grant:
    endpoints, config = await provider.endpoints(), provider.config
    client_id, secret, auth = config.client_id or "", config.client_secret, None
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": attempt.redirect_uri,
        "code_verifier": attempt.verifier,
    }
    if secret and "client_secret_basic" in endpoints.token_endpoint_auth_methods_supported:
        # RFC 6749, 2.3.1: each is form-encoded first.
        auth = (quote_plus(client_id), quote_plus(secret))
    else:
        form |= {"client_id": client_id} | ({"client_secret": secret} if secret else {})
    grant: _Grant = await call("POST", endpoints.token_endpoint, _Grant, data=form, auth=auth)
    return grant


async def _claims(provider: Provider, attempt: Attempt, code: str) -> Claims:
    grant, config = await _redeem(provider, attempt, code), provider.config
    claims = await provider.claims_of(grant.id_token, config.client_id or "")
    if claims.get("nonce") != attempt.nonce:
        raise Unauthenticated("The ID token is of another attempt.")
    if claims.get("azp", config.client_id) != config.client_id:
        raise Unauthenticated("The ID token was issued to another client.")
    # In the code flow, a provider may keep all but the subject out of the ID token.
    is_whole = "email" in claims and groups_in(claims, config.groups_claim) is not None
    if is_whole or not (url := (await provider.endpoints()).userinfo_endpoint):
        return claims
    headers = {"Authorization": f"Bearer {grant.access_token}"}
    more: Claims = await call("GET", url, Claims, headers=headers)
    if more.get("sub") != claims["sub"]:
        raise Unauthenticated("The user information is of someone else.")
    return more | claims


def _withdraw(change: Change, user: User) -> None:
    """Whom the provider no longer lets in keeps no session, and no token that they made."""
    for token in list(change.records.tokens):
        if token.user_id == user.id and not (token.revoked_at or token.is_for_jwts):
            change.save(replace(token, revoked_at=change.now))


async def _admit(store: Store, identity: Identity) -> IssuedToken:
    async with store.change() as change:
        known = user_of(change.records, identity)
        if known and not known.is_active:
            raise Deactivated
        if identity.role:
            user = bring_in_line(change, identity)
            issued = begin_browser_session(change, user, _SESSION_LASTS)
            await audit.record(change, audit.Action("Sign-in through the provider"), user)
            return issued
        if known:
            _withdraw(change, bring_in_line(change, identity))
            await audit.record(change, audit.Action("Sign-in refused: no role"), known)
    raise NoRole


async def finish(store: Store, provider: Provider, attempt: Attempt, code: str) -> IssuedToken:
    claims = await _claims(provider, attempt, code)
    return await _admit(store, identity_in(claims, provider.config))
