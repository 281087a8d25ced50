"""Once a root has ended, its followers wait for their next run, and are then folded afresh."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from domain.incidents.dating_rules import RUNS_IN_A_RHYTHM, next_run_due
from domain.incidents.faults import Faults
from domain.incidents.grouping import Grouping, unacknowledged
from domain.incidents.tracking import Tracking
from domain.state.change import Change
from model.incidents import Fault, FoldReason, TimelineKind
from persistence import faults as stored


class Promotion:
    def __init__(self, change: Change, tracking: Tracking, grouping: Grouping) -> None:
        self._change, self._tracking, self._grouping = change, tracking, grouping
        self._faults: Faults = tracking.faults
        # As each was before.
        self._promoted: list[Fault] = []

    def _is_led(self, fault: Fault) -> bool:
        return any(cause.is_open for cause in self._faults.above(fault))

    def _has_failed_since_the_fix(self, fault: Fault) -> bool:
        fixes = (cause.ended_at for cause in self._faults.above(fault) if cause.ended_at)
        began_at = self._tracking.failed_again[fault.id]
        return began_at >= max(fixes, default=began_at)

    def begin(self, due_ids: Iterable[int]) -> list[int]:
        """Returns those to fold afresh. One whose cause is still open stays with it."""
        faults = self._faults
        again = (faults[each] for each in self._tracking.failed_again)
        ready = [
            f for f in again if f.review_at and f.is_open and self._has_failed_since_the_fix(f)
        ]
        for fault in {f.id: f for f in (*ready, *map(faults.__getitem__, due_ids))}.values():
            if self._is_led(fault):
                faults.put(replace(fault, review_at=None))
            else:
                self._promoted.append(fault)
                faults.put(
                    replace(fault, review_at=None, is_pinned=False, exposed_at=self._change.now)
                )
        # The most severe is placed first, and so inherits the incident.
        self._promoted.sort(key=lambda it: (it.is_held, -it.severity.rank, it.bad_since, it.id))
        return [fault.id for fault in self._promoted]

    def note(self) -> None:
        """After they are regrouped: one entry for each incident that they were in."""
        faults, by_incident = self._faults, defaultdict(list)
        for before in self._promoted:
            fault = faults[before.id]
            was_in = self._grouping[before.incident_id]
            # One that only failed in the same run was never blamed on the root, so it is no news.
            is_blamed = before.reason is not FoldReason.SAME_RUN
            if is_blamed and (fault.cause_id is None or fault.incident_id != was_in.id):
                by_incident[was_in.id].append(fault)
        for incident_id, roots in by_incident.items():
            members = (*roots, *(each for root in roots for each in faults.beneath(root)))
            if ids := tuple(dict.fromkeys(f.id for f in members if f.is_open and not f.is_held)):
                self._grouping.put(unacknowledged(self._grouping[incident_id]))
                self._grouping.note(incident_id, TimelineKind.PROMOTED, ids)

    async def schedule(self, ended: Collection[Fault], relinked: Iterable[int]) -> None:
        """Set a time for each open follower that has just been left without an open cause."""
        faults, left = self._faults, list[Fault]()
        for fault in (faults[each.id] for each in ended):
            if self._grouping[fault.incident_id].root_id == fault.id:
                left += faults.in_incident(fault.incident_id)
        waiting = {each.id for each in left}
        for fault in (faults[each.id] for each in ended if each.id not in waiting):
            children = [each for each in faults.following(fault.id) if each.is_open]
            left += children if children and not self._is_led(fault) else ()
        left += (f for each in relinked if (f := faults[each]).cause_id and not self._is_led(f))
        left = [each for each in left if each.is_open and not each.review_at]
        change, job_ids = self._change, {each.reporter_id for each in left}
        rhythms = await stored.rhythms(change.sql, job_ids, RUNS_IN_A_RHYTHM)
        for fault in left:
            watch = change.records.job_watch(fault.reporter_id)
            due_at = next_run_due(rhythms.get(fault.reporter_id), watch, change.now)
            faults.put(replace(fault, review_at=due_at))
