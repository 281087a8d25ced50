"""Finds the possible causes of a fault, nearest first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import tee
from typing import NamedTuple

from pyroaring import BitMap

from domain.catalog.relations import Relations
from domain.incidents import cause_rules
from domain.incidents.faults import Faults
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.alerts import AlertType
from model.catalog import Direction
from model.incidents import Fault, FoldReason

# Further than any path of lineage, so that any cause upstream is preferred.
ANOTHER_DATASET = 2**30
# What each walk may still visit once a search has spent its budget.
_LEAST_WALK = 200

_FAILED_RUNS = (AlertType.FAILED_JOB, AlertType.FAILED_DQ_TEST)

Neighbours = dict[Direction, dict[int, list[int]]]
_Stop = tuple[int, BitMap]


class Link(NamedTuple):
    cause: Fault
    reason: FoldReason
    distance: int


class Search:
    """Make it after faults are dated. `budget` is how many entities its walks may visit in all."""

    def __init__(
        self,
        mirror: Mirror,
        faults: Faults,
        budget: int,
        added: Neighbours | None = None,
        draft: Records | None = None,
    ) -> None:
        self._lineage, self._faults, self._budget = mirror.lineage, faults, budget
        self._entities = (draft or mirror.records).entities
        self.relations = Relations(mirror, draft)
        self.added_edges = added or {way: {} for way in Direction}
        self._in_order: dict[int, list[Fault]] = {}
        self._results: dict[tuple[int, datetime, bool], Fault] = {}
        self._faulted: dict[date, BitMap] = {}
        self._stops: dict[tuple[frozenset[int], date], Iterator[_Stop]] = {}

    def faulted_since(self, day: date) -> BitMap:
        if day not in self._faulted:
            self._faulted[day] = self._faults.entities_since(day)
        return self._faulted[day]

    def walk(self, direction: Direction, seeds: Iterable[int]) -> Iterator[BitMap]:
        visited = 0
        for layer in self._lineage.walk(direction, seeds, added=self.added_edges[direction]):
            yield layer
            visited += len(layer)
            self._budget -= len(layer)
            if self._budget < 0 and visited > _LEAST_WALK:
                return

    def _upstream(self, fault: Fault) -> Iterator[_Stop]:
        """The entities with faults at each distance. Those with the same inputs share a walk."""
        way, entity_id = Direction.UPSTREAM, fault.entity_id
        inputs = (
            *self._lineage.neighbours(entity_id, way),
            *self.added_edges[way].get(entity_id, ()),
        )
        if not inputs:
            return iter(())
        key = (frozenset(inputs), fault.good_at.date() if fault.good_at else date.min)
        if key not in self._stops:
            faulted, layers = self.faulted_since(key[1]), enumerate(self.walk(way, inputs), 1)
            self._stops[key] = ((n, found) for n, layer in layers if (found := layer & faulted))
        self._stops[key], stops = tee(self._stops[key])
        return stops

    def _on(self, entity_id: int) -> list[Fault]:
        if entity_id not in self._in_order:
            foldable = filter(cause_rules.is_foldable, self._faults.on(entity_id))
            self._in_order[entity_id] = sorted(foldable, key=cause_rules.precedence)
        return self._in_order[entity_id]

    def _is_beneath(self, cause: Fault, fault: Fault) -> bool:
        faults = self._faults
        return cause.id == fault.id or (
            faults.has_followers(fault.id)
            and any(each.id == fault.id for each in faults.above(faults[cause.id]))
        )

    def _fails_a_job(self, fault: Fault) -> bool:
        beneath = self._faults.beneath(fault)
        return fault.type is AlertType.FAILED_JOB or any(
            each.type is AlertType.FAILED_JOB for each in beneath
        )

    def came_later(self, cause: Fault, fault: Fault) -> bool:
        """A cause that is dated only to a span went bad no earlier than what it follows."""
        above = self._faults.above(cause := self._faults[cause.id])
        while cause.bad_since < cause.bad_by and (further := next(above, None)):
            if further.bad_since > fault.bad_by:
                return True
            cause = further
        return False

    def _allows(self, cause: Fault, fault: Fault) -> bool:
        if cause.environment != fault.environment:
            return False
        is_too_weak = cause_rules.is_weak(cause) and self._fails_a_job(fault)
        return not (is_too_weak or self._is_beneath(cause, fault))

    def _fits(self, cause: Fault, fault: Fault) -> bool:
        is_in_time = cause_rules.could_cause(cause, fault) and not self.came_later(cause, fault)
        return is_in_time and self._allows(cause, fault)

    def _best(self, groups: Iterable[Sequence[Fault]], fault: Fault) -> list[Fault]:
        """The first possible cause in each group, best first."""
        firsts = (
            next(
                (c for c in group if self._fits(c, fault)),
                None,
            )
            for group in groups
        )
        return sorted(filter(None, firsts), key=cause_rules.preference)

    def _of_children(self, fault: Fault) -> Iterator[Link]:
        children = self.relations.members_of(self._entities[fault.entity_id])
        failures = (
            [f for f in self._faults.reported_by(child.id) if f.type in _FAILED_RUNS]
            for child in children
        )
        return (Link(cause, FoldReason.FAILED_CHILD, 0) for cause in self._best(failures, fault))

    def _on_its_entity(self, fault: Fault) -> Iterator[Link]:
        for cause in self._on(fault.entity_id):
            if cause.id == fault.id:
                return
            if cause_rules.is_same_kind(cause, fault):
                reason, fits = FoldReason.SAME_RUN, cause_rules.are_of_one_run(cause, fault)
            else:
                reason, fits = FoldReason.SAME_ENTITY, cause_rules.could_cause(cause, fault)
            if fits and cause.key != fault.key and self._allows(cause, fault):
                yield Link(cause, reason, 0)

    def links(self, fault: Fault) -> Iterator[Link]:
        if fault.type is AlertType.FAILED_JOB:
            yield from self._of_children(fault)
        yield from self._on_its_entity(fault)
        for distance, entity_ids in self._upstream(fault):
            groups = (self._on(each) for each in entity_ids if each != fault.entity_id)
            for cause in self._best(groups, fault):
                yield Link(cause, FoldReason.UPSTREAM, distance)

    def of_its_result(self, fault: Fault) -> Link | None:
        """One result raises an alert on each of its test's datasets. One that has a cause leads."""
        if fault.test_id is None:
            return None
        key = (fault.test_id, fault.seen_at, fault.is_open)
        if key not in self._results:
            same = (
                f for f in self._faults.of_test(fault.test_id) if (f.seen_at, f.is_open) == key[1:]
            )
            self._results[key] = min(
                same, key=lambda f: (f.distance in (None, ANOTHER_DATASET), f.id)
            )
        leader = self._results[key]
        return (
            Link(leader, FoldReason.SAME_RUN, ANOTHER_DATASET)
            if self._allows(leader, fault)
            else None
        )


def added_edges(mirror: Mirror, draft: Records) -> Neighbours:
    """What a change adds to lineage, as each entity's new neighbours."""
    down, up = defaultdict(list), defaultdict(list)
    for entity in draft.entities.drafted:
        if entity.declarations and (edges := entity.edges):
            before = mirror.records.entities.get(entity.id)
            for source, target in edges - before.edges if before else edges:
                down[source].append(target)
                up[target].append(source)
    return {Direction.DOWNSTREAM: dict(down), Direction.UPSTREAM: dict(up)}
