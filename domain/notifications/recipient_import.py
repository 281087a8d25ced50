"""Setting the recipients of many entities at once, from rows that name things as people do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TypeVar
from unicodedata import normalize

from domain.access.session import Session, Viewer
from domain.notifications.recipient_draft import Effect, RecipientDraft, save_drafts
from domain.notifications.recipient_rules import Target, WantedRow, quoted
from domain.notifications.recipients import all_rows_shown
from model.access import User
from model.catalog import Entity
from model.channels import Channel
from model.errors import Invalid, NotFound, Refusal
from model.recipients import RecipientScope
from model.values import Value

Named = TypeVar("Named", Entity, User, Channel)


class TargetType(StrEnum):
    USER = "user"
    EMAIL = "email"
    CHANNEL = "channel"


class FileRow(Value, frozen=True):
    # An ODDRN, or a name that only one entity bears.
    entity: str
    type: TargetType
    recipient: str
    scopes: tuple[RecipientScope, ...]
    minimum_drop: float | None
    entity_name: str = ""


class RowProblem(Value, frozen=True):
    row: int
    code: str
    message: str


class ImportResult(Value, frozen=True):
    effects: Counter[Effect]
    problems: list[RowProblem]


def _folded(name: str) -> str:
    return normalize("NFKC", name).casefold()


def _by_name(things: Iterable[Named]) -> dict[str, list[Named]]:
    found = defaultdict(list)
    for each in things:
        found[_folded(each.name)].append(each)
    return found


def _the_one(named: dict[str, list[Named]], name: str, noun: str, advice: str) -> Named:
    found = named.get(_folded(name))
    if not found:
        raise NotFound(f"There is no {noun} {quoted(name)}.")
    if len(found) > 1:
        raise Invalid(f"More than one {noun} is called {quoted(name)}. {advice}")
    return found[0]


class _Import:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._records = records = viewer.store.mirror.records
        self._users = _by_name(records.users)
        self._channels = _by_name(each for each in records.channels if not each.is_deleted)
        self._last_rows: dict[int, int] = {}
        self.drafts: dict[int, RecipientDraft] = {}
        self.result = ImportResult(Counter(), [])

    @cached_property
    def _entities(self) -> dict[str, list[Entity]]:
        sees = self._viewer.sight.sees
        return _by_name(e for e in self._records.entities if not e.is_deleted and sees(e))

    def _target(self, row: FileRow) -> Target:
        name, advice = row.recipient, "Rename one of them."
        match row.type:
            case TargetType.EMAIL:
                return Target(email=name)
            case TargetType.USER:
                return Target(user_id=_the_one(self._users, name, "user", advice).id)
            case TargetType.CHANNEL:
                return Target(channel_id=_the_one(self._channels, name, "channel", advice).id)

    def _put(self, number: int, row: FileRow) -> None:
        entity = self._viewer.sight.only(self._records.entities.find(row.entity)) or _the_one(
            self._entities, row.entity, "entity", "Give its ODDRN."
        )
        if entity.id not in self.drafts:
            self.drafts[entity.id] = RecipientDraft(self._viewer, entity)
        self._last_rows[entity.id] = number
        wanted = WantedRow(self._target(row), row.scopes, row.minimum_drop)
        self.result.effects[self.drafts[entity.id].put(wanted)] += 1

    def _attempt(self, number: int, step: Callable[..., None], *arguments: object) -> None:
        try:
            step(*arguments)
        except Refusal as refusal:
            self.result.problems.append(RowProblem(number, refusal.code, refusal.message))

    def take(self, rows: Sequence[tuple[int, FileRow]]) -> ImportResult:
        for number, row in rows:
            self._attempt(number, self._put, number, row)
        for entity_id, draft in self.drafts.items():
            self._attempt(self._last_rows[entity_id], draft.check_size)
        return self.result


async def check_rows(session: Session, rows: Sequence[tuple[int, FileRow]]) -> ImportResult:
    """What `import_rows` would do."""
    await session.store.catch_up()
    return _Import(session.viewer()).take(rows)


async def import_rows(session: Session, rows: Sequence[tuple[int, FileRow]]) -> ImportResult:
    """All of the numbered rows, or none. Recipients that they do not name are left alone."""
    async with session.change() as (change, viewer):
        importing = _Import(viewer)
        result = importing.take(rows)
        if not result.problems:
            await save_drafts(change, importing.drafts.values())
        return result


def export_rows(viewer: Viewer) -> list[FileRow]:
    found = []
    for each in all_rows_shown(viewer):
        row, entity = each.row, each.entity
        kind = (
            TargetType.USER
            if row.user_id
            else TargetType.EMAIL
            if row.email
            else TargetType.CHANNEL
        )
        found.append(
            FileRow(entity.oddrn, kind, each.name, row.scopes, row.minimum_drop, entity.name)
        )
    return sorted(found, key=lambda row: (row.entity, row.type, row.recipient))
