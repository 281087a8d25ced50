"""Finds the possible causes of a fault, nearest first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from functools import partial
from heapq import heappop, heappush
from itertools import tee
from typing import NamedTuple

from pyroaring import AbstractBitMap, BitMap

from domain.catalog.relations import Relations
from domain.incidents import cause_rules
from domain.incidents.cause_rules import Preference
from domain.incidents.crowds import LEAST_CROWD, Crowd
from domain.incidents.faults import Faults
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.alerts import AlertType
from model.catalog import Direction, Entity
from model.incidents import Fault, FoldReason
from model.values import Ids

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
        # Each cause and follower that the runs between them have shown to be unrelated.
        self.ruled_out: set[tuple[int, int]] = set()
        self._in_order: dict[int, list[Fault]] = {}
        self._results: dict[tuple[int, datetime, bool], Fault] = {}
        self._faulted: dict[date, BitMap] = {}
        self._stops: dict[tuple[frozenset[int], date, str | None], Iterator[_Stop]] = {}
        self._index, self._drafted = mirror.index, draft.entities.drafted if draft else ()
        self._foreign: dict[str | None, BitMap] = {}
        self._crowds: dict[int, Crowd] = {}
        self._known_above: set[int] = set()

    def begin_again(self, fault: Fault, budget: int) -> None:
        """For one more fault, where none is relinked. It keeps what it has sorted."""
        self._budget, self._stops = budget, {}
        self._known_above = {each.id for each in self._faults.above(fault)}

    def faulted_since(self, day: date) -> BitMap:
        if day not in self._faulted:
            self._faulted[day] = self._faults.entities_since(day)
        return self._faulted[day]

    def foreign_to(self, fault: Fault) -> BitMap:
        """The jobs of other environments, through which no cause reaches it."""
        own = fault.environment
        if own not in self._foreign:
            self._foreign[own] = self._index.of_other_environments({own}, self._drafted)
        return self._foreign[own]

    def whole_walk(
        self, direction: Direction, seeds: Iterable[int], avoided: AbstractBitMap | None = None
    ) -> Iterator[BitMap]:
        return self._lineage.walk(direction, seeds, avoided, self.added_edges[direction])

    def walk(
        self, direction: Direction, seeds: Iterable[int], avoided: AbstractBitMap | None = None
    ) -> Iterator[BitMap]:
        visited = 0
        for layer in self.whole_walk(direction, seeds, avoided):
            yield layer
            visited += len(layer)
            self._budget -= len(layer)
            if self._budget < 0 and visited > _LEAST_WALK:
                return

    def neighbours(self, entity_id: int, way: Direction) -> Ids:
        added = self.added_edges[way].get(entity_id, ())
        return (*self._lineage.neighbours(entity_id, way), *added)

    def _upstream(self, fault: Fault, inputs: Ids) -> Iterator[_Stop]:
        """The entities with faults at each distance. Those with the same inputs share a walk."""
        since = fault.good_at.date() if fault.good_at else date.min
        key = (frozenset(inputs), since, fault.environment)
        if key not in self._stops:
            faulted = self.faulted_since(since)
            layers = enumerate(self.walk(Direction.UPSTREAM, inputs, self.foreign_to(fault)), 1)
            self._stops[key] = ((n, found) for n, layer in layers if (found := layer & faulted))
        self._stops[key], stops = tee(self._stops[key])
        return stops

    def _on(self, entity_id: int) -> list[Fault]:
        found = self._in_order.get(entity_id)
        if found is None:
            found = list(filter(cause_rules.is_foldable, self._faults.on(entity_id)))
            if len(found) > 1:
                found.sort(key=cause_rules.precedence)
            self._in_order[entity_id] = found
        return found

    def _is_beneath(self, cause: Fault, fault: Fault) -> bool:
        faults = self._faults
        return cause.id == fault.id or (
            faults.has_followers(fault.id)
            and cause.id not in self._known_above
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

    def _fits(self, cause: Fault, fault: Fault, distance: int) -> bool:
        return (
            cause_rules.could_cause(cause, fault, distance)
            and (cause.id, fault.id) not in self.ruled_out
            and not self.came_later(cause, fault)
            and self._allows(cause, fault)
        )

    def _firsts(
        self, groups: Iterable[Sequence[Fault]], fault: Fault, distance: int
    ) -> Iterator[Fault]:
        """The first possible cause in each group."""
        for group in groups:
            for cause in group:
                if self._fits(cause, fault, distance):
                    yield cause
                    break

    def _of_members(self, fault: Fault, members: Iterable[Entity]) -> Iterator[Link]:
        failures = (
            [f for f in self._faults.reported_by(member.id) if f.type in _FAILED_RUNS]
            for member in members
        )
        found = sorted(
            self._firsts(failures, fault, 0), key=partial(cause_rules.first_to_fail, fault)
        )
        return (Link(cause, FoldReason.FAILED_CHILD, 0) for cause in found)

    def _beside(self, fault: Fault) -> Iterable[Fault]:
        on = fault.entity_id
        if on not in self._crowds:
            if len(faults := self._in_order.get(on) or self._faults.on(on)) < LEAST_CROWD:
                return self._on(on)
            self._crowds[on] = Crowd(faults)
        return self._crowds[on].candidates(fault)

    def _on_its_entity(self, fault: Fault) -> Iterator[Link]:
        for cause in self._beside(fault):
            if cause.id == fault.id:
                return
            if cause_rules.is_same_kind(cause, fault):
                reason, fits = FoldReason.SAME_RUN, cause_rules.are_of_one_run(cause, fault)
            else:
                reason, fits = FoldReason.SAME_ENTITY, cause_rules.could_cause(cause, fault, 0)
            if fits and cause.key != fault.key and self._allows(cause, fault):
                yield Link(cause, reason, 0)

    def links(self, fault: Fault) -> Iterator[Link]:
        if fault.type is AlertType.FAILED_JOB and (
            members := self.relations.members_of(self._entities[fault.entity_id])
        ):
            yield from self._of_members(fault, members)
        yield from self._on_its_entity(fault)
        if inputs := self.neighbours(fault.entity_id, Direction.UPSTREAM):
            yield from self._of_upstream(fault, inputs)

    def _of_upstream(self, fault: Fault, inputs: Ids) -> Iterator[Link]:
        """One that counts as further than it is waits until the walk has come that far."""
        waiting: list[tuple[int, Preference, int, Fault]] = []
        for distance, entity_ids in self._upstream(fault, inputs):
            groups = [self._on(each) for each in entity_ids if each != fault.entity_id]
            for cause in self._firsts(groups, fault, distance):
                counted = cause_rules.remoteness(cause, fault, distance)
                heappush(waiting, (counted, cause_rules.preference(cause), distance, cause))
            while waiting and waiting[0][0] <= distance:
                *_, hops, cause = heappop(waiting)
                yield Link(cause, FoldReason.UPSTREAM, hops)
        for *_, hops, cause in sorted(waiting):
            yield Link(cause, FoldReason.UPSTREAM, hops)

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
