"""Users whom an identity provider vouches for. Their role and mapped owners follow its word."""

from itertools import count

from msgspec.structs import replace

from domain.access import audit
from domain.access.identity_provider import Provider
from domain.access.session import Bearer, hash_secret
from domain.state.change import Change
from domain.state.records import Records
from domain.state.store import Store
from model.access import FOR_JWTS, Provided, Role, Token, User
from model.catalog import Owner
from model.errors import Unauthenticated
from model.identity import Identity, identity_in


class NoRole(Unauthenticated):
    def __init__(self) -> None:
        super().__init__("None of your groups has a role in Tocsin (TOCSIN_OIDC_ROLES).")


def _key_of(identity: Identity) -> str:
    """A name or an address can pass to someone else. Only issuer and subject mean one person."""
    return FOR_JWTS + hash_secret(f"{identity.issuer} {identity.subject}")


def user_of(records: Records, identity: Identity) -> User | None:
    token = records.tokens.find(_key_of(identity))
    return records.users.get(token.user_id) if token else None


def _create(change: Change, identity: Identity) -> User:
    taken = {each.name.casefold() for each in change.records.users}
    names = (identity.name if n == 1 else f"{identity.name} ({n})" for n in count(1))
    name = next(each for each in names if each.casefold() not in taken)
    user = User(change.new_record_id(), name, Role.VIEWER)
    user = _as_said(change, user, identity)
    change.save(Token(change.new_record_id(), "JWT", _key_of(identity), change.now, user.id))
    return user


def _as_said(change: Change, user: User, identity: Identity) -> User:
    """Owners that an admin added stay."""
    mapped = change.ids_of(Owner, identity.owner_names) if identity.role else ()
    earlier = user.provided.owner_ids if user.provided else ()
    added = (each for each in user.owner_ids if each not in earlier)
    return change.save(
        replace(
            user,
            role=identity.role or Role.VIEWER,
            email=identity.email or user.email,
            owner_ids=tuple(dict.fromkeys((*mapped, *added))),
            provided=Provided(mapped, identity.said_at),
        )
    )


def _differs(records: Records, user: User, identity: Identity) -> bool:
    assert user.provided is not None
    mapped = {each.name for each in records.owners.each(user.provided.owner_ids)}
    known = (user.role, user.email, mapped)
    return known != (identity.role, identity.email or user.email, set(identity.owner_names))


def bring_in_line(change: Change, identity: Identity) -> User:
    user = user_of(change.records, identity)
    if user is None:
        return _create(change, identity)
    assert user.provided is not None
    if _differs(change.records, user, identity):
        return _as_said(change, user, identity)
    # It now outranks any JWT that was issued before.
    return change.save(replace(user, provided=replace(user.provided, said_at=identity.said_at)))


def _is_news(records: Records, identity: Identity) -> bool:
    """An older JWT that is still valid must not give back what a newer one took."""
    user = user_of(records, identity)
    if user is None or user.provided is None:
        return True
    return identity.said_at > user.provided.said_at and _differs(records, user, identity)


async def admit_bearer(store: Store, provider: Provider, jwt: str) -> Bearer:
    """All of a user's JWTs act through one token, so a new one costs no write."""
    if provider.config.audience is None:
        raise Unauthenticated("JWTs are not accepted here (TOCSIN_OIDC_AUDIENCE).")
    claims = await provider.claims_of(jwt, provider.config.audience)
    identity = identity_in(claims, provider.config)
    if identity.role is None:
        raise NoRole
    if _is_news(store.mirror.records, identity):
        async with store.change() as change:
            if _is_news(change.records, identity):
                user = bring_in_line(change, identity)
                await audit.record(change, audit.Action("JWT with new claims"), user)
    return Bearer(_key_of(identity), claims["exp"])
