"""How a person gets a browser's session: by an invitation, a password or a token of theirs."""

import secrets
from datetime import timedelta

from msgspec.structs import replace

from domain.access import audit
from domain.access.passwords import is_password_of
from domain.access.session import Session, hash_secret
from domain.access.tokens import an_admin, begin_browser_session, end_browser_sessions
from domain.access.users import find_user
from domain.state.change import Change
from domain.state.records import Records
from domain.state.store import Store
from model.access import IssuedToken, Role, User
from model.errors import Invalid, Unauthenticated
from persistence import sign_in

_INVITATION_LASTS = timedelta(days=7)


def _invite(change: Change, user: User) -> str:
    """The path of the link. A fragment reaches no proxy's log."""
    secret, expires_at = secrets.token_urlsafe(32), change.now + _INVITATION_LASTS
    sign_in.put_invitation(change.writes, user.id, hash_secret(secret), expires_at)
    return f"/welcome#{secret}"


async def invite(session: Session, user_id: int) -> str:
    async with session.change() as (change, viewer):
        viewer.require_admin("invite users")
        user = find_user(change, user_id, "id")
        if not user.is_active:
            raise Invalid("This user is deactivated.", "id")
        if user.provided:
            raise Invalid("This user signs in through the identity provider.", "id")
        return _invite(change, user)


async def invite_an_admin(store: Store) -> str:
    async with audit.on_the_server(store, "Invitation for an admin") as change:
        return _invite(change, an_admin(change))


async def can_an_admin_sign_in(store: Store) -> bool:
    users = store.mirror.records.users
    admins = {each.id: each for each in users if each.role is Role.ADMIN and each.is_active}
    if any(each.provided for each in admins.values()):
        return True
    return bool(await sign_in.with_passwords(store.database.readers, admins))


async def _begin(change: Change, user: User, how: str) -> IssuedToken:
    issued = begin_browser_session(change, user)
    await audit.record(change, audit.Action(f"Sign-in {how}"), user)
    return issued


async def by_invitation(store: Store, secret: str) -> IssuedToken:
    """It is also how a lost password is replaced, so the old one and its sessions end."""
    async with store.change() as change:
        user_id = await sign_in.take_invitation(change.sql, hash_secret(secret), change.now)
        user = change.records.users.get(user_id)
        if user is None or not user.is_active:
            raise Unauthenticated(
                "This link has been used or has expired. Ask an admin for another."
            )
        end_browser_sessions(change, user.id)
        return await _begin(change, user, "by invitation")


def _user_called(records: Records, typed: str) -> User | None:
    wanted = typed.strip().casefold()
    users = [each for each in records.users if each.is_active and not each.provided]
    named = [each for each in users if each.name.casefold() == wanted]
    found = named or [each for each in users if (each.email or "").casefold() == wanted != ""]
    return found[0] if len(found) == 1 else None


async def by_password(store: Store, name: str, password: str, address: str) -> IssuedToken:
    await store.catch_up()
    user = _user_called(store.mirror.records, name)
    if not await is_password_of(store, user, name, password, address) or user is None:
        raise Unauthenticated("The name or the password is wrong.")
    async with store.change() as change:
        return await _begin(change, user, "by password")


async def by_token(store: Store, secret: str) -> IssuedToken:
    """The token itself is the session, so that it ends with it."""
    session = Session(store, secret.strip())
    await session.authenticate()
    return IssuedToken(session.viewer().token, secret.strip())


async def sign_out(store: Store, secret: str) -> None:
    async with store.change() as change:
        token = change.records.tokens.find(hash_secret(secret))
        if token and token.is_of_a_browser and not token.revoked_at:
            change.save(replace(token, revoked_at=change.now))
