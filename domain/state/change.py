"""One write transaction: what it has changed so far, and the events that say so."""

import random
from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar

from msgspec.structs import replace

from domain.activity import entity_changes
from domain.activity.facts import Annotator
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.access import User
from model.activity import NO_FACTS, Author, Facts
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.events import Body, Event, LogEnd, SavedRecord
from model.halts import HaltConfig, MaintenanceWindow
from model.values import Ids
from persistence import log, records
from persistence.database import Sql
from persistence.rows import Writes

Saved = TypeVar("Saved", bound=SavedRecord)

_stamps = random.SystemRandom()


class Change:
    """Holds the log's lock, so `mirror` is exactly what the database held when it began."""

    def __init__(self, sql: Sql, mirror: Mirror, now: datetime) -> None:
        self.sql = sql
        self.mirror = mirror
        self.now = now
        self.records = Records(mirror.records)
        self.writes = Writes()
        self.events: list[Event] = []
        self.actor_id: int | None = None
        self.author: Author | None = None
        # Of the report in hand. None in production.
        self.environment: str | None = None
        # The entities edited since their events were last logged, as they were before.
        self.edited: dict[int, Entity | None] = {}
        self.column_changes: dict[int, str] = {}
        self._after_edits: list[tuple[Body, tuple[int | None, ...]]] = []
        self._start = start = mirror.end
        self._stamp = _stamps.getrandbits(53)
        self._moved_position = start.moved_position
        self._last_alert_id = start.last_alert_id
        self._last_entity_id = start.last_entity_id
        self._last_record_id = start.last_record_id

    def new_alert_id(self) -> int:
        self._last_alert_id += 1
        return self._last_alert_id

    def new_entity_id(self) -> int:
        self._last_entity_id += 1
        return self._last_entity_id

    def new_record_id(self) -> int:
        self._last_record_id += 1
        return self._last_record_id

    @property
    def position(self) -> int:
        """Of the last event so far."""
        return self._start.position + len(self.events)

    def log(self, body: Body, entity_id: int | None = None, test_id: int | None = None) -> int:
        position, author = self.position + 1, self.author
        self.events.append(
            Event(
                position=position,
                stamp=self._stamp,
                at=self.now,
                actor_id=self.actor_id,
                entity_id=entity_id,
                test_id=test_id,
                facts=Facts(author=author.name, is_bot=author.is_bot) if author else NO_FACTS,
                body=body,
            )
        )
        return position

    def log_later(self, body: Body, *entity_ids: int | None) -> None:
        """Behind the edits so far, since no event may come before its entity's first."""
        self._after_edits.append((body, entity_ids))

    def save(self, record: Saved) -> Saved:
        before = self.records.of(type(record)).get(record.id)
        if record != before:
            self.records.put(record)
            records.put(self.writes, record)
            root_id = record.target.root_id if isinstance(record, MaintenanceWindow) else None
            position = self.log(record, record.id if isinstance(record, HaltConfig) else root_id)
            if before and isinstance(record, DataSource | Namespace | User):
                self._moved_position = position
        return record

    def ids_of(self, named: type[Owner | Tag | Namespace], names: Iterable[str]) -> Ids:
        """Those that do not exist yet are created."""
        registry = self.records.of(named)
        return tuple(
            (registry.find(name) or self.save(named(self.new_record_id(), name))).id
            for name in dict.fromkeys(names)
        )

    def edit(self, entity: Entity, **changes: object) -> Entity:
        """However often an entity is edited before `log_edits`, it gets one event."""
        if changes:
            entity = replace(entity, **changes)
        self.edited.setdefault(entity.id, self.records.entities.get(entity.id))
        self.records.entities.put(entity)
        return entity

    def log_edits(self, is_news: bool = True) -> None:
        """What is no news is in no feed, and no rule sees it."""
        for entity_id, before in self.edited.items():
            after = self.records.entities[entity_id]
            if after != before:
                records.put(self.writes, after)
                described = entity_changes.describe(before, after)
                if columns := self.column_changes.pop(entity_id, None):
                    described = replace(described, columns=columns)
                position = self.log(
                    described if is_news else replace(described, kinds=()), entity_id
                )
                if entity_changes.may_move_alerts(described):
                    self._moved_position = position
        for body, entity_ids in self._after_edits:
            self.log(body, *entity_ids)
        self.edited, self._after_edits = {}, []

    async def send(self) -> LogEnd:
        """Write everything out, short of the commit."""
        self.log_edits()
        end = self._start
        if self.events:
            self.events = list(map(Annotator(self.mirror, self.records).annotated, self.events))
            end = LogEnd(
                position=self.events[-1].position,
                stamp=self._stamp,
                moved_position=self._moved_position,
                last_alert_id=self._last_alert_id,
                last_entity_id=self._last_entity_id,
                last_record_id=self._last_record_id,
            )
            log.append(self.writes, self.events, end)
        await self.writes.send(self.sql)
        return end
