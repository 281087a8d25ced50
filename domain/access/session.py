"""Who is calling, and what they may do."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

from domain.access import audit
from domain.access.visibility import Seen, Sight, barred_for
from domain.state.change import Change
from domain.state.records import Records
from domain.state.store import Store
from model.access import Role, Token, User
from model.alerts import Alert
from model.catalog import DataSource, Entity
from model.errors import Forbidden, NotFound, Unauthenticated, WrongKindOfToken


def hash_secret(secret: str) -> str:
    # Secrets are random, so a slow hash would add nothing.
    return sha256(secret.encode(errors="replace")).hexdigest()


def valid_token(records: Records, secret_hash: str, now: datetime) -> Token:
    token = records.tokens.find(secret_hash)
    if token is None:
        raise Unauthenticated("This token is not known.")
    if token.revoked_at:
        raise Unauthenticated("This token has been revoked.")
    if token.expires_at and token.expires_at <= now:
        raise Unauthenticated("This token has expired.")
    if token.user_id and not records.users[token.user_id].is_active:
        raise Unauthenticated("This token's user has been deactivated.")
    return token


def producer_token(records: Records, secret_hash: str, now: datetime) -> Token:
    token = valid_token(records, secret_hash, now)
    if token.user_id and records.users[token.user_id].role is not Role.ADMIN:
        raise WrongKindOfToken("Reporting needs an ingestion token or an admin's token.")
    return token


class Standpoint:
    """A user, and what they can see now."""

    def __init__(self, store: Store, user: User) -> None:
        self.store = store
        self.user = user
        self.sight = Sight(store, barred_for(store.mirror.records, user))


class Viewer(Standpoint):
    def __init__(self, store: Store, token: Token) -> None:
        if token.user_id is None:
            raise WrongKindOfToken(
                "An ingestion token can only report, and ask the gate. Use a user's token."
            )
        super().__init__(store, store.mirror.records.users[token.user_id])
        self.token = token

    @property
    def is_admin(self) -> bool:
        return self.user.role is Role.ADMIN

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin can {action}.")

    def require_editor(self, action: str) -> None:
        if self.user.role is Role.VIEWER:
            raise Forbidden(f"Only an editor or an admin can {action}.")

    def may_work(self, entity_id: int | None) -> bool:
        if self.user.role is not Role.VIEWER:
            return True
        entity = self.store.mirror.records.entities.get(entity_id)
        return entity is not None and not set(self.user.owner_ids).isdisjoint(entity.owner_ids)

    def may_work_alert(self, alert: Alert) -> bool:
        return self.may_work(alert.entity_id) or self.may_work(alert.test_id)

    def find(self, record_type: type[Seen], record_id: int, *field: str) -> Seen:
        """What is hidden is refused in the same words as what does not exist."""
        found = self.sight.only(self.store.mirror.records.by_id(record_type, record_id))
        if found is None:
            noun = "data source" if record_type is DataSource else record_type.__name__.lower()
            raise NotFound(f"There is no such {noun.replace('window', ' window')}.", *field)
        return found

    def entity_to_work(self, entity_id: int, *field: str) -> Entity:
        entity = self.find(Entity, entity_id, *field)
        if not self.may_work(entity.id):
            raise Forbidden("A viewer can change only the entities that they own.", *field)
        return entity


class Bearer(NamedTuple):
    """What a JWT amounts to once it is checked."""

    secret_hash: str
    expiry: float


class Session:
    """A caller's credentials. They are checked again at each use, so revoking takes effect."""

    def __init__(
        self,
        store: Store,
        secret: str | None,
        admit_jwt: Callable[[str], Awaitable[Bearer]] | None = None,
    ) -> None:
        if not secret:
            raise Unauthenticated("Send a token, as `Authorization: Bearer TOKEN`.")
        self.store = store
        self.secret_hash = hash_secret(secret)
        self.action = audit.Action("A change")
        self._admit = partial(admit_jwt, secret) if admit_jwt and secret.count(".") == 2 else None
        self._ends_at: datetime | None = None
        self._change_count = 0

    def token(self) -> Token:
        now = self.store.clock()
        token = valid_token(self.store.mirror.records, self.secret_hash, now)
        if self._ends_at and self._ends_at <= now:
            raise Unauthenticated("This JWT has expired.")
        return replace(token, expires_at=self._ends_at) if self._ends_at else token

    async def _check_jwt(self) -> None:
        # TOCSIN_ADMIN_TOKEN may look like one.
        if self._admit and not self.store.mirror.records.tokens.find(self.secret_hash):
            self.secret_hash, expiry = await self._admit()
            self._ends_at = datetime.fromtimestamp(expiry, UTC)

    async def authenticate(self) -> Token:
        """A quick check before any work is done. Only a refusal costs a look at the database."""
        await self._check_jwt()
        try:
            return self.token()
        except Unauthenticated:
            return await self.begin()

    async def begin(self) -> Token:
        """Catches up with the log, so that callers read their own writes on every replica."""
        await self.store.catch_up()
        await self._check_jwt()
        return self.token()

    def viewer(self) -> Viewer:
        return Viewer(self.store, self.token())

    @asynccontextmanager
    async def change(self) -> AsyncIterator[tuple[Change, Viewer]]:
        """The one way in which a user writes, and so the one place that audits them."""
        async with self.store.change() as change:
            viewer = self.viewer()
            change.actor_id = viewer.user.id
            self._change_count += 1
            yield change, viewer
            if viewer.is_admin or audit.changes_access(change):
                await audit.record(change, self.action, viewer.user, viewer.token)

    @asynccontextmanager
    async def acting(self, action: audit.Action) -> AsyncIterator[None]:
        """Names what is done. An admin's action that needed no change is audited afterwards."""
        self.action, before, viewer = action, self._change_count, self.viewer()
        yield
        if viewer.is_admin and self._change_count == before:
            async with self.store.change() as change:
                await audit.record(change, action, viewer.user, viewer.token)
