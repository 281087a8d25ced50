import secrets
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from msgspec.structs import replace

from domain.access import audit
from domain.access.session import Session, Viewer, hash_secret
from domain.access.users import find_user, is_privy_to
from domain.state.change import Change
from domain.state.store import Store
from model.access import IssuedToken, Role, Token, User
from model.catalog import Namespace
from model.environments import environment_named
from model.errors import CannotStart, Forbidden, Invalid, NotFound
from model.text import MAX_NAME, checked_oddrn, typed_text

_BROWSER_SESSION = timedelta(days=30)


def _issue(change: Change, name: str, secret: str | None = None, **fields: Any) -> IssuedToken:
    secret = secret or f"tocsin_{secrets.token_urlsafe(32)}"
    token = Token(change.new_record_id(), name, hash_secret(secret), change.now, **fields)
    return IssuedToken(change.save(token), secret)


def begin_browser_session(
    change: Change, user: User, lasts: timedelta = _BROWSER_SESSION
) -> IssuedToken:
    expires_at = change.now + lasts
    return _issue(change, "Browser", user_id=user.id, expires_at=expires_at, is_of_a_browser=True)


def end_browser_sessions(change: Change, user_id: int, but: Token | None = None) -> None:
    for token in list(change.records.tokens):
        is_theirs = token.is_of_a_browser and token.user_id == user_id
        if is_theirs and not token.revoked_at and token != but:
            change.save(replace(token, revoked_at=change.now))


def _check_expiry(change: Change, expires_at: datetime | None, *field: str) -> None:
    if expires_at and expires_at <= change.now:
        raise Invalid("This time has already passed.", *field)


def visible_tokens(viewer: Viewer) -> list[Token]:
    tokens = (it for it in viewer.store.mirror.records.tokens if is_privy_to(viewer, it.user_id))
    return [it for it in tokens if not (it.is_of_a_browser or it.is_for_jwts)]


async def create_user_token(
    session: Session, user_id: int, name: str, expires_at: datetime | None
) -> IssuedToken:
    async with session.change() as (change, viewer):
        if not is_privy_to(viewer, user_id):
            raise Forbidden("Only an admin can create a token for another user.", "userId")
        user = find_user(change, user_id, "userId")
        _check_expiry(change, expires_at, "expiresAt")
        # Or the holder of an expiring token could outlast it.
        is_bounded = not (viewer.is_admin or viewer.token.is_of_a_browser)
        if is_bounded and (own_end := viewer.token.expires_at):
            expires_at = min(expires_at or own_end, own_end)
        name = typed_text(name, MAX_NAME, "name")
        return _issue(change, name, user_id=user.id, expires_at=expires_at)


async def create_ingestion_token(
    session: Session,
    name: str,
    source_oddrns: Sequence[str] | None,
    namespace_id: int | None,
    expires_at: datetime | None,
    environment: str | None = None,
) -> IssuedToken:
    async with session.change() as (change, viewer):
        viewer.require_admin("create ingestion tokens")
        if source_oddrns is not None:
            if not source_oddrns:
                raise Invalid(
                    "Name a data source, or leave this out for all.", "input", "dataSourceOddrns"
                )
            source_oddrns = tuple(
                checked_oddrn(oddrn, "input", "dataSourceOddrns", str(n))
                for n, oddrn in enumerate(source_oddrns)
            )
        if namespace_id is not None:
            viewer.find(Namespace, namespace_id, "input", "namespaceId")
        _check_expiry(change, expires_at, "input", "expiresAt")
        if environment is not None:
            environment = environment_named(environment, "input", "environment")
        return _issue(
            change,
            typed_text(name, MAX_NAME, "input", "name"),
            source_oddrns=source_oddrns,
            namespace_id=namespace_id,
            environment=environment,
            expires_at=expires_at,
        )


async def revoke_token(session: Session, token_id: int) -> Token:
    async with session.change() as (change, viewer):
        token = change.records.tokens.get(token_id)
        if token is None or not is_privy_to(viewer, token.user_id):
            raise NotFound("There is no such token.", "id")
        if token.is_for_jwts:
            raise Invalid("To refuse a user's JWTs, deactivate the user.", "id")
        if token.is_from_environment and not token.revoked_at:
            raise Invalid("To revoke this token, change or unset TOCSIN_ADMIN_TOKEN.", "id")
        return change.save(replace(token, revoked_at=token.revoked_at or change.now))


def an_admin(change: Change) -> User:
    """Never one of the provider's, who could be demoted there or be unable to sign in."""
    users = change.records.users
    admins = [it for it in users if it.role is Role.ADMIN and it.is_active and not it.provided]
    if admins:
        return min(admins, key=lambda user: user.id)
    names = (f"admin{n or ''}" for n in count())
    name = next(name for name in names if users.find(name) is None)
    return change.save(User(change.new_record_id(), name, Role.ADMIN))


async def create_admin_token(store: Store, name: str) -> str:
    async with audit.on_the_server(store, "tocsin token") as change:
        name = typed_text(name, MAX_NAME, "name")
        return _issue(change, name, user_id=an_admin(change).id).secret


async def set_up_admin(store: Store, configured_secret: str | None) -> str | None:
    """Make the configured token the only one of its kind. At a first start with none, make one.

    Returns the secret that was made, which cannot be had again.
    """
    async with store.change() as change:
        tokens = change.records.tokens
        is_first_start, made = not any(tokens), None
        wanted = tokens.find(hash_secret(configured_secret)) if configured_secret else None
        if wanted and wanted.revoked_at and not wanted.is_from_environment:
            raise CannotStart("TOCSIN_ADMIN_TOKEN is a token that was revoked. Choose another.")
        for token in list(tokens):
            if token.is_from_environment and token is not wanted and not token.revoked_at:
                change.save(replace(token, revoked_at=change.now))
        if wanted and wanted.is_from_environment:
            change.save(replace(wanted, revoked_at=None, user_id=an_admin(change).id))
        elif configured_secret and not wanted:
            name, user_id = "TOCSIN_ADMIN_TOKEN", an_admin(change).id
            _issue(change, name, configured_secret, user_id=user_id, is_from_environment=True)
        elif is_first_start:
            made = _issue(change, "First start", user_id=an_admin(change).id).secret
        if change.events:
            await audit.record(change, audit.Action("Start with a new admin token"))
        return made
