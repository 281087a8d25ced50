"""How many alerts each entity has, so that a count never reads alerts.

For each status, type, severity and environment, bitmap n holds the entities whose count has bit n
set. The alerts on any set of entities are then a few intersections, however many alerts there are.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy
from pyroaring import AbstractBitMap, BitMap

from model.alerts import Alert, AlertStatus, AlertType
from model.entity_sets import NO_ENTITIES, EntitySet
from model.environments import PRODUCTION
from model.severity import Severity
from persistence.alert_criteria import Criteria
from persistence.alerts import Tally

_Facet = tuple[AlertStatus, AlertType, Severity, str | None]


def _admits(criteria: Criteria, facet: _Facet) -> bool:
    return (
        (criteria.statuses is None or facet[0] in criteria.statuses)
        and (criteria.types is None or facet[1] in criteria.types)
        and (criteria.severities is None or facet[2] in criteria.severities)
        and (criteria.environments is None or (facet[3] or PRODUCTION) in criteria.environments)
    )


def can_count(criteria: Criteria) -> bool:
    return not (criteria.is_dated or criteria.words or criteria.incident_ids)


class Tallies:
    def __init__(self) -> None:
        self._planes: defaultdict[_Facet, list[BitMap]] = defaultdict(list)
        self._by_test: defaultdict[int, Counter[tuple[int, _Facet]]] = defaultdict(Counter)
        self._straddling: WeakKeyDictionary[EntitySet, set[int]] = WeakKeyDictionary()
        # Every entity and test that has had an alert while this process ran.
        self.alerted = BitMap()

    @property
    def environments(self) -> set[str | None]:
        return {facet[3] for facet in self._planes}

    def load(self, tally: Tally) -> None:
        facet = (tally.status, tally.type, tally.severity, tally.environment)
        totals = numpy.bincount(tally.entity_ids, weights=tally.counts).astype(numpy.int64)
        self._planes[facet] = [
            BitMap(numpy.flatnonzero(totals >> bit & 1).tolist())
            for bit in range(int(totals.max()).bit_length())
        ]
        self.alerted.update(tally.entity_ids, filter(None, tally.test_ids))
        rows = zip(tally.entity_ids, tally.test_ids, tally.counts, strict=True)
        for entity_id, test_id, count in rows:
            if test_id:
                self._by_test[test_id][entity_id, facet] = count

    def move(self, before: Alert | None, after: Alert | None) -> None:
        if before:
            self._step(before, -1)
        if after:
            self._step(after, 1)

    def _step(self, alert: Alert, step: int) -> None:
        facet = (alert.status, alert.type, alert.severity, alert.environment)
        entity_id, planes = alert.entity_id, self._planes[facet]
        # Binary addition: flip bits from the lowest until one needs no carry or borrow.
        for plane in planes:
            was_set = entity_id in plane
            (plane.remove if was_set else plane.add)(entity_id)
            if was_set == (step < 0):
                break
        else:
            planes.append(BitMap([entity_id]))
        self.alerted.add(entity_id)
        if alert.test_id:
            self.alerted.add(alert.test_id)
            self._by_test[alert.test_id][entity_id, facet] += step
            for hidden, tests in self._straddling.items():
                if alert.test_id in hidden.ids and entity_id not in hidden.ids:
                    tests.add(alert.test_id)

    def _hidden_tests_of_visible_entities(self, hidden: EntitySet) -> set[int]:
        if hidden not in self._straddling:
            self._straddling[hidden] = {
                test_id
                for test_id in hidden.ids & self.alerted
                if any(entity not in hidden.ids for entity, _ in self._by_test.get(test_id, ()))
            }
        return self._straddling[hidden]

    def _of_test(self, test_id: int, criteria: Criteria) -> Iterator[tuple[int, int]]:
        """The entities in view on which the test has matching alerts, each with how many."""
        within, hidden = criteria.within, criteria.hidden or NO_ENTITIES
        for (entity_id, facet), count in self._by_test.get(test_id, {}).items():
            is_in_view = (not within or entity_id in within.ids) and entity_id not in hidden.ids
            if is_in_view and _admits(criteria, facet):
                yield entity_id, count

    def _matching_planes(self, criteria: Criteria) -> Iterator[tuple[int, BitMap]]:
        for facet, planes in self._planes.items():
            if _admits(criteria, facet):
                yield from enumerate(planes)

    def _entities_in_view(self, criteria: Criteria) -> AbstractBitMap | None:
        entities: AbstractBitMap | None = criteria.within.ids if criteria.within else None
        if criteria.entity_or_test_ids is not None:
            named = BitMap(criteria.entity_or_test_ids)
            entities = named if entities is None else named & entities
        if criteria.hidden:
            entities = (self.alerted if entities is None else entities) - criteria.hidden.ids
        return entities

    def count(self, criteria: Criteria) -> int:
        """Exact where `can_count`, and otherwise an upper bound."""
        entities, hidden = self._entities_in_view(criteria), criteria.hidden or NO_ENTITIES
        total = sum(
            (len(plane) if entities is None else plane.intersection_cardinality(entities)) << bit
            for bit, plane in self._matching_planes(criteria)
        )
        if entities is not None:
            for test_id in self._hidden_tests_of_visible_entities(hidden) if hidden.ids else ():
                total -= sum(n for on, n in self._of_test(test_id, criteria) if on in entities)
            for test_id in set(criteria.entity_or_test_ids or ()):
                if test_id not in hidden.ids:
                    total += sum(
                        n for on, n in self._of_test(test_id, criteria) if on not in entities
                    )
        return total

    def entities_with_matches(self, criteria: Criteria) -> BitMap:
        """At least every entity that has a matching alert."""
        found = BitMap.union(BitMap(), *(plane for _, plane in self._matching_planes(criteria)))
        if (entities := self._entities_in_view(criteria)) is not None:
            found &= entities
        for test_id in criteria.entity_or_test_ids or ():
            found.update([on for on, count in self._of_test(test_id, criteria) if count])
        return found
