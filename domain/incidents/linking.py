"""Gives each fault its cause, whichever of the two was reported first."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from domain.incidents import cause_rules
from domain.incidents.faults import Faults
from domain.incidents.search import Search
from model.alerts import AlertType
from model.catalog import Direction, Entity
from model.incidents import Fault, FoldReason
from model.values import END_OF_TIME, START_OF_TIME


class Linking:
    def __init__(self, faults: Faults, search: Search) -> None:
        self._faults, self._search = faults, search
        # Those whose cause has changed, in the order in which it did.
        self.relinked: dict[int, None] = {}

    def link(
        self, fault: Fault, cause: Fault | None, reason: FoldReason | None, **rest: object
    ) -> None:
        cause_id = cause.id if cause else None
        linked = replace(fault, cause_id=cause_id, reason=reason, **rest)
        if linked != fault:
            self._faults.put(linked)
        if cause_id != fault.cause_id:
            self.relinked[fault.id] = None

    def choose(self, fault_ids: Iterable[int], is_afresh: bool) -> None:
        """Unless it is afresh, one that has a cause keeps it until a possible one is found."""
        causeless = []
        for fault_id in fault_ids:
            fault = self._faults[fault_id]
            if cause_rules.may_follow(fault):
                if found := next(self._search.links(fault), None):
                    self.link(fault, found.cause, found.reason, distance=found.distance)
                elif is_afresh:
                    if fault.cause_id:
                        self.link(fault, None, None, distance=None)
                    if fault.test_id:
                        causeless.append(fault_id)
        for fault in map(self._faults.__getitem__, causeless):
            if found := self._search.of_its_result(fault):
                self.link(fault, found.cause, found.reason, distance=found.distance)

    def _reach_of(self, fault: Fault) -> float:
        """How far up a better cause than its own may lie."""
        cause = self._faults.get(fault.cause_id)
        if fault.distance is None or cause is None:
            return math.inf
        if fault.reason is not FoldReason.UPSTREAM:
            return fault.distance
        return cause_rules.remoteness(cause, fault, fault.distance)

    def _within_reach(self, causes: Collection[Fault], seeds: Iterable[int]) -> Iterator[Fault]:
        """The faults that these, or new edges into the seeds, may be a nearer cause of."""
        faults, seeds = self._faults, list(seeds)
        since = START_OF_TIME if seeds else min(cause.bad_since for cause in causes)
        if not (faults.base and since <= faults.base.latest_bad_by):
            return
        until = END_OF_TIME if seeds else max(cause.bad_by for cause in causes)
        faulted = self._search.faulted_since(since.date())
        starts = [*seeds, *(cause.entity_id for cause in causes)]
        for distance, layer in enumerate(self._search.walk(Direction.DOWNSTREAM, starts)):
            for entity_id in layer & faulted:
                for fault in faults.on(entity_id):
                    is_in_time = since <= fault.bad_by and (fault.good_at or since) <= until
                    if is_in_time and distance <= self._reach_of(fault):
                        yield fault

    def offer(
        self,
        causes: Collection[Fault],
        reporters: Iterable[Entity],
        done: Collection[int],
        most: int,
    ) -> None:
        """Let new causes and new edges take over the faults that came before them."""
        groups = (g for each in reporters for g in self._search.relations.groups_of(each))
        found = [f for group in groups for f in self._faults.on(group.id)]
        seeds = self._search.added_edges[Direction.UPSTREAM]
        if causes or seeds:
            earlier = (f for f in self._within_reach(causes, seeds) if f.id not in done)
            found += islice(filter(cause_rules.may_follow, earlier), most)
        self.choose(dict.fromkeys(f.id for f in found if f.id not in done), is_afresh=False)

    def cut_late_causes(self) -> None:
        """A new cause can show that a fault went bad later than one of its followers."""
        faults = self._faults
        spans = (f for f in map(faults.__getitem__, self.relinked) if f.bad_since < f.bad_by)
        early = [
            follower.id
            for cause in spans
            for follower in faults.following(cause.id)
            if follower.reason is FoldReason.UPSTREAM and self._search.came_later(cause, follower)
        ]
        self.choose(early, is_afresh=True)

    def cut_weak_causes(self) -> None:
        """A warning that led a test cannot lead the jobs that have since failed behind it."""
        faults, seen = self._faults, set[int]()
        for fault_id in list(self.relinked):
            fault = faults[fault_id]
            if fault.type is AlertType.FAILED_JOB:
                while fault.id not in seen and (cause := faults.get(fault.cause_id)):
                    seen.add(fault.id)
                    if cause_rules.is_weak(cause):
                        self.choose([fault.id], is_afresh=True)
                    fault = faults.get(faults[fault.id].cause_id) or fault
