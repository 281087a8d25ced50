"""Bad data travels only by runs: it has not crossed a job that has neither run nor been due."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from pyroaring import BitMap

from domain.incidents import cause_rules
from domain.incidents.dating_rules import RUNS_IN_A_RHYTHM, first_chance
from domain.incidents.faults import Faults
from domain.incidents.linking import Linking
from domain.incidents.search import Search
from domain.state.change import Change
from model.catalog import Direction
from model.incidents import Fault, FoldReason
from model.runs import Run
from persistence import faults as stored
from persistence.faults import Rhythm

# For one change. A link that is left unchecked stands, so a storm stays folded.
_MOST_LINKS, _MOST_ENTITIES = 200, 20_000
_CAUSES_TRIED = 5


def _is_far(fault: Fault) -> bool:
    is_upstream = fault.reason is FoldReason.UPSTREAM
    return is_upstream and not cause_rules.is_direct(fault, fault.distance or 0)


class Crossings:
    def __init__(self, change: Change, faults: Faults, search: Search, linking: Linking) -> None:
        self._change, self._faults, self._search, self._linking = change, faults, search, linking
        self._rhythms: dict[int, Rhythm] = {}
        self._loaded = BitMap()
        self._budget = _MOST_ENTITIES

    def _below(self, runs: Sequence[Run]) -> Iterator[Fault]:
        since = min(run.ran_at for run in runs)
        faulted = self._search.faulted_since(since.date())
        for layer in self._search.walk(Direction.DOWNSTREAM, (run.job_id for run in runs)):
            for entity_id in layer & faulted:
                yield from (f for f in self._faults.on(entity_id) if since <= f.bad_by)

    def reconsider(self, late: Sequence[Run]) -> list[int]:
        """A run reported after a failure below it may open the way to a cause, or bar it."""
        below = (
            fault.id
            for fault in (self._below(late) if late else ())
            if fault.is_open
            and cause_rules.may_follow(fault)
            and (fault.cause_id is None or fault.reason is FoldReason.UPSTREAM)
        )
        found = list(islice(below, _MOST_LINKS))
        self._linking.choose(found, is_afresh=False)
        return found

    async def check(self, fault_ids: Iterable[int]) -> None:
        """Give another cause, or none, to those that their own cannot have reached in time."""
        for _ in range(_CAUSES_TRIED):
            faults = map(self._faults.__getitem__, fault_ids)
            far = list(
                islice(
                    (f for f in faults if _is_far(f) and self._faults.get(f.cause_id)), _MOST_LINKS
                )
            )
            if not far:
                return
            # Most are settled by their shortest paths, which are far less to load.
            doubtful = await self._unreached(far, is_shortest=True)
            unreached = await self._unreached(doubtful, is_shortest=False)
            self._search.ruled_out.update((f.cause_id or 0, f.id) for f in unreached)
            fault_ids = [fault.id for fault in unreached]
            self._linking.choose(fault_ids, is_afresh=True)

    async def _unreached(self, faults: Sequence[Fault], is_shortest: bool) -> list[Fault]:
        ways = [(fault, way) for fault in faults if (way := self._between(fault, is_shortest))]
        wanted = BitMap(each for _, way in ways for each in way) - self._loaded
        if wanted:
            self._loaded |= wanted
            await self._change.writes.send(self._change.sql)
            self._rhythms |= await stored.rhythms(self._change.sql, list(wanted), RUNS_IN_A_RHYTHM)
        return [fault for fault, way in ways if not self._arrives(fault, way)]

    def _between(self, fault: Fault, is_shortest: bool) -> BitMap | None:
        """The entities on the paths from its cause. None if they are too many to look at."""
        source_id, above = self._faults[fault.cause_id or 0].entity_id, BitMap()
        foreign = self._search.foreign_to(fault)
        for layer in self._search.whole_walk(Direction.UPSTREAM, [fault.entity_id], foreign):
            above |= layer
            self._budget -= len(layer)
            if self._budget < 0:
                return None
            if is_shortest and source_id in layer:
                break
        between, waiting = BitMap(), [source_id]
        while waiting:
            near = BitMap(self._search.neighbours(waiting.pop(), Direction.DOWNSTREAM))
            waiting += (fresh := (near & above) - between)
            between |= fresh
        return between if fault.entity_id in between else None

    def _arrives(self, fault: Fault, between: BitMap) -> bool:
        cause = self._faults[fault.cause_id or 0]
        waiting, seen = [(min(cause.exposed_at, cause.bad_since), cause.entity_id)], BitMap()
        while waiting and waiting[0][0] <= fault.bad_by:
            at, entity_id = heapq.heappop(waiting)
            near = BitMap(self._search.neighbours(entity_id, Direction.DOWNSTREAM))
            if fault.entity_id in near:
                return True
            fresh = (near & between) - seen
            seen |= fresh
            for each in fresh:
                crossed_at = first_chance(self._rhythms.get(each), at, fault.bad_by)
                heapq.heappush(waiting, (crossed_at, each))
        return False
