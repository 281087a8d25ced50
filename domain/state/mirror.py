"""A process's copy of the catalog, access rules and alert counts, as of one place in the log."""

import asyncio
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

from cachetools import LRUCache
from pyroaring import AbstractBitMap, BitMap

from domain.alerts.tallies import Tallies
from domain.catalog.index import CatalogIndex
from domain.catalog.lineage import Lineage
from domain.incidents.faults import REMEMBERED, Faults
from domain.state.records import Records
from model.catalog import Entity
from model.entity_sets import EntitySet
from model.events import AlertChange, EntityChange, Event, LogEnd
from model.halts import HaltConfig, MaintenanceWindow
from model.incidents import FaultsChanged
from model.rules import Rule
from model.values import Record
from persistence import alerts, faults, log, records
from persistence.database import Sql

_RECENT_EVENTS = 10_000

T = TypeVar("T")


class Mirror:
    def __init__(self, end: LogEnd) -> None:
        self.end = end
        self.records = Records()
        self.index = CatalogIndex()
        self.lineage = Lineage(self.index.deleted)
        self.tallies = Tallies()
        self.faults = Faults()
        # Grows whenever a record changes.
        self.version = 0
        self.halts_changed_at = end.position
        self.rules_version = 0
        self._derived: dict[Hashable, tuple[int, Any]] = {}
        self._recent: list[Event] = []
        self._entity_sets: LRUCache[Hashable, tuple[int, EntitySet]] = LRUCache(4096)

    @classmethod
    async def load(cls, snapshot: Sql, now: datetime) -> "Mirror":
        mirror = cls(await log.read_end(snapshot))
        chunks = [chunk async for chunk in records.read_all(snapshot)]
        # Postgres counts while the records are indexed.
        counting = asyncio.ensure_future(alerts.tallies(snapshot))
        for chunk in chunks:
            await asyncio.sleep(0)
            for record in chunk:
                mirror._put(record)
        for tally in await counting:
            mirror.tallies.load(tally)
        async for live in faults.read_live(snapshot, now - REMEMBERED):
            mirror.faults.apply(live, now)
        return mirror

    def _put(self, record: Record) -> None:
        if isinstance(record, Entity):
            before = self.records.entities.get(record.id)
            self.index.move(before, record)
            self.lineage.move(before, record)
        self.records.put(record)
        self.version += 1
        self.rules_version += isinstance(record, Rule)

    def apply(self, events: Sequence[Event], end: LogEnd) -> None:
        """Take in whole commits. Nothing here waits, so no reader sees half of one."""
        for event in events:
            body = event.body
            if isinstance(body, AlertChange):
                self.tallies.move(body.before, body.after)
            elif isinstance(body, FaultsChanged):
                self.faults.apply(body.faults, event.at)
            elif isinstance(body, EntityChange):
                self._put(body.entity)
            elif isinstance(body, Record):
                self._put(body)
                if isinstance(body, HaltConfig | MaintenanceWindow):
                    self.halts_changed_at = event.position
        self.lineage.settle()
        self.end = end
        self._recent += events
        if len(self._recent) > 2 * _RECENT_EVENTS:
            del self._recent[:-_RECENT_EVENTS]

    def recent(self, first: int, last: int) -> list[Event] | None:
        """The events at these positions, if they are still at hand."""
        oldest = self.end.position - len(self._recent) + 1
        return self._recent[first - oldest : last - oldest + 1] if first >= oldest else None

    def entity_set(self, key: Hashable, compute: Callable[[], AbstractBitMap]) -> EntitySet:
        """A set derived from the records. It stays the same object while its members do."""
        version, known = self._entity_sets.get(key) or (None, None)
        if known is None or version != self.version:
            ids = compute()
            if known is None or known.ids != ids:
                known = EntitySet(ids)
            self._entity_sets[key] = (self.version, known)
        return known

    def derived(self, make: Callable[["Mirror"], T], version: int) -> T:
        """What `make` made of this mirror, for as long as the version stays."""
        if make not in self._derived or self._derived[make][0] != version:
            self._derived[make] = (version, make(self))
        made: T = self._derived[make][1]
        return made

    def sources_in(self, namespace_ids: Iterable[int]) -> list[int]:
        wanted = set(namespace_ids)
        return [source.id for source in self.records.sources if source.namespace_id in wanted]

    def in_namespaces(self, namespace_ids: Iterable[int]) -> BitMap:
        assigned = self.index.by_assigned_namespace
        at_home = self.index.by_home.having(self.sources_in(namespace_ids))
        return assigned.having(namespace_ids) | (at_home - assigned.all())
