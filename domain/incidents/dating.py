"""Dates new faults from stored runs, and again those that a late run or a new writer bears on."""

from msgspec.structs import replace

from domain.incidents import dating_rules
from domain.incidents.dating_rules import RUN_TYPES, RUNS_IN_A_RHYTHM
from domain.incidents.search import Neighbours
from domain.incidents.tracking import Tracking
from domain.state.change import Change
from model.alerts import AlertType
from model.catalog import Direction
from model.incidents import Fault
from model.values import END_OF_TIME, Ids
from persistence import faults as stored
from persistence.faults import StreakWanted


class Dating:
    def __init__(self, change: Change, tracking: Tracking, added: Neighbours) -> None:
        self._change, self._tracking, self._added = change, tracking, added
        self._faults = tracking.faults

    def _near(self, entity_id: int, way: Direction) -> Ids:
        """A dataset with runs of its own, such as a dbt model, is its own writer."""
        known = self._change.mirror.lineage.neighbours(entity_id, way)
        return (entity_id, *known, *self._added[way].get(entity_id, ()))

    def _outdated(self) -> list[Fault]:
        faults, tracking = self._faults, self._tracking
        found = [each for job_id in tracking.late_job_ids for each in faults.reported_by(job_id)]
        found += (
            f for each in self._added[Direction.UPSTREAM] for f in faults.on(each) if f.test_id
        )
        for run in tracking.runs:
            for written_id in self._near(run.job_id, Direction.DOWNSTREAM):
                for fault in faults.on(written_id):
                    if fault.test_id and run.ran_at <= fault.seen_at:
                        found.append(fault)
        return [each for each in found if each.is_open and each.type in RUN_TYPES]

    async def date(self) -> list[int]:
        """Returns the faults that were known before, and whose dates have moved."""
        change, faults, tracking = self._change, self._faults, self._tracking
        new = {
            fault_id: at
            for fault_id, at in tracking.undated.items()
            if fault_id not in tracking.dated_ids
            or faults[fault_id].entity_id in tracking.late_job_ids
        }
        times = dict.fromkeys((each.id for each in self._outdated()), END_OF_TIME) | new
        if not times:
            return []
        wanted = [
            StreakWanted(
                fault.id,
                fault.reporter_id,
                fault.type,
                at,
                self._near(fault.entity_id, Direction.UPSTREAM) if fault.test_id else (),
            )
            for fault_id, at in times.items()
            if (fault := faults[fault_id]).type in RUN_TYPES
        ]
        if wanted:
            await change.writes.send(change.sql)
        moved = []
        for streak in await stored.streaks(change.sql, wanted):
            before = faults[streak.id]
            dated = dating_rules.from_streak(before, streak)
            if streak.id in new:
                faults.put(dated)
            elif replace(dated, exposed_at=before.exposed_at) != before:
                moved.append(faults.put(dated).id)
        overdue = [faults[each] for each in new if faults[each].type is AlertType.OVERDUE]
        rhythms = await stored.rhythms(change.sql, [f.entity_id for f in overdue], RUNS_IN_A_RHYTHM)
        for fault in overdue:
            watch = change.records.job_watch(fault.entity_id)
            faults.put(dating_rules.when_due(fault, rhythms.get(fault.entity_id), watch))
        return moved
