"""The faults that are open or ended lately. A draft lays one transaction's changes over them."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta

from pyroaring import BitMap

from domain.incidents.shelves import IdIndex, Shelf
from model.alerts import AlertKey
from model.incidents import Fault
from model.values import START_OF_TIME

# A follower that is reported later than this after its cause ended does not find it.
REMEMBERED = timedelta(days=2)

_ENTITY, _TEST, _CAUSE, _HELD, _INCIDENT = _INDEXES = range(5)
_NO_KEYS = (None,) * len(_INDEXES)


def _keys(fault: Fault) -> tuple[int | None, ...]:
    """One for each index."""
    return (
        fault.entity_id,
        fault.test_id,
        fault.cause_id,
        fault.reporter_id if fault.is_held and fault.is_open else None,
        # Most are alone in an incident with their own id, and need no entry.
        fault.incident_id if fault.incident_id != fault.id else None,
    )


def is_live(fault: Fault, now: datetime) -> bool:
    return fault.ended_at is None or fault.ended_at > now - REMEMBERED or bool(fault.review_at)


class Faults:
    def __init__(self, base: "Faults | None" = None) -> None:
        self.base = base
        self._by_id = Shelf()
        self._stored = base._by_id if base else self._by_id
        self._ids = [IdIndex() for _ in _INDEXES]
        # These two only grow: they rule entities out of a search, and never in.
        self._entities_by_day: defaultdict[date, BitMap] = defaultdict(BitMap)
        self.latest_bad_by = START_OF_TIME
        # When the faults of each commit are next looked at, to be forgotten or packed.
        self._ageing: deque[tuple[datetime, list[int]]] = deque()

    def get(self, fault_id: int | None) -> Fault | None:
        return (self._by_id.get(fault_id) or self._stored.find(fault_id)) if fault_id else None

    def __getitem__(self, fault_id: int) -> Fault:
        return self._by_id.get(fault_id) or self._stored[fault_id]

    @property
    def drafted(self) -> list[Fault]:
        return list(self._by_id.values())

    def put(self, fault: Fault) -> Fault:
        self._index(self._by_id.get(fault.id), fault)
        self._by_id[fault.id] = fault
        return fault

    def drop(self, fault_id: int) -> None:
        self._reindex(fault_id, _keys(self._by_id[fault_id]), _NO_KEYS)
        self._by_id.discard(fault_id)

    def _index(self, before: Fault | None, fault: Fault) -> None:
        self._reindex(fault.id, _keys(before) if before else _NO_KEYS, _keys(fault))
        if before is None or before.bad_by != fault.bad_by or before.entity_id != fault.entity_id:
            self._entities_by_day[fault.bad_by.date()].add(fault.entity_id)
            if fault.bad_by > self.latest_bad_by:
                self.latest_bad_by = fault.bad_by

    def _reindex(
        self, fault_id: int, before: tuple[int | None, ...], after: tuple[int | None, ...]
    ) -> None:
        for place in _INDEXES if before != after else ():
            if (old := before[place]) != (new := after[place]):
                if old:
                    self._ids[place].remove(old, fault_id)
                if new:
                    self._ids[place].add(new, fault_id)

    def apply(self, faults: Iterable[Fault], now: datetime) -> None:
        """Take in committed faults. Forget those that ended long ago, and pack the old."""
        shelf, long_ago, ageing = self._by_id, now - REMEMBERED, []
        for fault in faults:
            before = shelf.find(fault.id)
            if fault.ended_at is None or is_live(fault, now):
                self._index(before, fault)
                if fault.seen_at < long_ago:
                    shelf.pack(fault)
                else:
                    shelf[fault.id] = fault
                if fault.ended_at or (before is None and fault.seen_at >= long_ago):
                    ageing.append(fault.id)
            elif before:
                self.drop(fault.id)
        if ageing:
            self._ageing.append((now + REMEMBERED, ageing))
        while self._ageing and self._ageing[0][0] <= now:
            for kept in filter(None, map(shelf.find, self._ageing.popleft()[1])):
                if is_live(kept, now):
                    shelf.pack(kept)
                else:
                    self.drop(kept.id)

    def _having(self, index: int, key: int) -> list[Fault]:
        own, ids, base = self._by_id, self._ids[index], self.base
        found = [own[each] for each in ids.of(key)] if key in ids else []
        if base and key in (ids := base._ids[index]):
            found += [self._stored[each] for each in ids.of(key) if each not in own]
        return found

    def on(self, entity_id: int) -> list[Fault]:
        return self._having(_ENTITY, entity_id)

    def of_test(self, test_id: int) -> list[Fault]:
        return self._having(_TEST, test_id)

    def reported_by(self, reporter_id: int) -> list[Fault]:
        return [*(f for f in self.on(reporter_id) if not f.test_id), *self.of_test(reporter_id)]

    def held_for(self, reporter_id: int) -> list[Fault]:
        return self._having(_HELD, reporter_id)

    def with_key(self, key: AlertKey, test_id: int | None) -> list[Fault]:
        near = self.of_test(test_id) if test_id else self.on(key[0])
        return [fault for fault in near if fault.key == key]

    def following(self, cause_id: int) -> list[Fault]:
        return self._having(_CAUSE, cause_id)

    def has_followers(self, cause_id: int) -> bool:
        """In a draft, true too if it has just lost them."""
        return cause_id in self._ids[_CAUSE] or bool(
            self.base and self.base.has_followers(cause_id)
        )

    def in_incident(self, incident_id: int) -> list[Fault]:
        found, founder = self._having(_INCIDENT, incident_id), self.get(incident_id)
        return [founder, *found] if founder and founder.incident_id == incident_id else found

    def size_of(self, incident_id: int) -> int:
        """Roughly, in a draft."""
        own = len(self._ids[_INCIDENT].of(incident_id))
        return own + (self.base.size_of(incident_id) if self.base else 1)

    def above(self, fault: Fault) -> Iterator[Fault]:
        """Its cause, that one's cause, and so on."""
        seen = {fault.id}
        while (cause := self.get(fault.cause_id)) and cause.id not in seen:
            seen.add(cause.id)
            yield (fault := cause)

    def beneath(self, fault: Fault) -> Iterator[Fault]:
        """Its followers, and theirs."""
        seen, waiting = {fault.id}, [fault]
        while waiting:
            fresh = [each for each in self.following(waiting.pop().id) if each.id not in seen]
            seen.update(each.id for each in fresh)
            waiting += fresh
            yield from fresh

    def entities_since(self, day: date) -> BitMap:
        """At least those with a fault that may have gone bad on or after that day."""
        own = (ids for each, ids in self._entities_by_day.items() if each >= day)
        return BitMap.union(
            self.base.entities_since(day) if self.base else BitMap(), *own, BitMap()
        )
