"""The faults that are open or ended lately. A draft lays one transaction's changes over them."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, timedelta
from operator import attrgetter

from pyroaring import BitMap

from model.alerts import AlertKey
from model.incidents import Fault
from model.values import START_OF_TIME

# A follower that is reported later than this after its cause ended does not find it.
REMEMBERED = timedelta(days=2)

_KEYS: dict[str, Callable[[Fault], int | None]] = {
    "entity": attrgetter("entity_id"),
    "test": attrgetter("test_id"),
    "cause": attrgetter("cause_id"),
    "held": lambda fault: fault.reporter_id if fault.is_held and fault.is_open else None,
    # Most are alone in an incident with their own id, and need no entry.
    "incident": lambda fault: fault.incident_id if fault.incident_id != fault.id else None,
}


def is_live(fault: Fault, now: datetime) -> bool:
    return fault.ended_at is None or fault.ended_at > now - REMEMBERED or bool(fault.review_at)


class Faults:
    def __init__(self, base: "Faults | None" = None) -> None:
        self.base = base
        self._by_id: dict[int | None, Fault] = {}
        self._ids: dict[str, dict[int, list[int]]] = {name: {} for name in _KEYS}
        # These two only grow: they rule entities out of a search, and never in.
        self._entities_by_day: defaultdict[date, BitMap] = defaultdict(BitMap)
        self.latest_bad_by = START_OF_TIME
        self._ended: deque[tuple[datetime, int]] = deque()

    def get(self, fault_id: int | None) -> Fault | None:
        found = self._by_id.get(fault_id)
        return self.base.get(fault_id) if found is None and self.base else found

    def __getitem__(self, fault_id: int) -> Fault:
        return self._by_id.get(fault_id) or (self.base or self)._by_id[fault_id]

    @property
    def drafted(self) -> list[Fault]:
        return list(self._by_id.values())

    def put(self, fault: Fault) -> Fault:
        before, self._by_id[fault.id] = self._by_id.get(fault.id), fault
        self._reindex(fault.id, before, fault)
        if before is None or before.bad_by != fault.bad_by or before.entity_id != fault.entity_id:
            self._entities_by_day[fault.bad_by.date()].add(fault.entity_id)
            self.latest_bad_by = max(self.latest_bad_by, fault.bad_by)
        return fault

    def drop(self, fault_id: int) -> None:
        self._reindex(fault_id, self._by_id.pop(fault_id), None)

    def _reindex(self, fault_id: int, before: Fault | None, after: Fault | None) -> None:
        for name, key_of in _KEYS.items():
            old, new = key_of(before) if before else None, key_of(after) if after else None
            if old != new:
                ids = self._ids[name]
                if old:
                    ids[old].remove(fault_id)
                    if not ids[old]:
                        del ids[old]
                if new:
                    ids.setdefault(new, []).append(fault_id)

    def apply(self, faults: Iterable[Fault], now: datetime) -> None:
        """Take in committed faults, and forget those that ended long ago."""
        for fault in faults:
            if is_live(fault, now):
                self.put(fault)
                if not fault.is_open:
                    self._ended.append((now + REMEMBERED, fault.id))
            elif fault.id in self._by_id:
                self.drop(fault.id)
        while self._ended and self._ended[0][0] <= now:
            kept = self._by_id.get(self._ended.popleft()[1])
            if kept and not is_live(kept, now):
                self.drop(kept.id)

    def _having(self, name: str, key: int) -> list[Fault]:
        own = self._by_id
        found = [own[each] for each in self._ids[name].get(key, ())]
        if self.base and (stored := self.base._ids[name].get(key)):
            found += (self.base._by_id[each] for each in stored if each not in own)
        return found

    def on(self, entity_id: int) -> list[Fault]:
        return self._having("entity", entity_id)

    def of_test(self, test_id: int) -> list[Fault]:
        return self._having("test", test_id)

    def reported_by(self, reporter_id: int) -> list[Fault]:
        return [*(f for f in self.on(reporter_id) if not f.test_id), *self.of_test(reporter_id)]

    def held_for(self, reporter_id: int) -> list[Fault]:
        return self._having("held", reporter_id)

    def with_key(self, key: AlertKey, test_id: int | None) -> list[Fault]:
        near = self.of_test(test_id) if test_id else self.on(key[0])
        return [fault for fault in near if fault.key == key]

    def following(self, cause_id: int) -> list[Fault]:
        return self._having("cause", cause_id)

    def has_followers(self, cause_id: int) -> bool:
        """In a draft, true too if it has just lost them."""
        return cause_id in self._ids["cause"] or bool(
            self.base and self.base.has_followers(cause_id)
        )

    def in_incident(self, incident_id: int) -> list[Fault]:
        found, founder = self._having("incident", incident_id), self.get(incident_id)
        return [founder, *found] if founder and founder.incident_id == incident_id else found

    def size_of(self, incident_id: int) -> int:
        """Roughly, in a draft."""
        own = len(self._ids["incident"].get(incident_id, ()))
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
