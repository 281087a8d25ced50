"""Keeps faults in step with alerts and halts within one change, for folding to work from."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from domain.incidents import dating_rules
from domain.incidents.faults import Faults
from domain.state.change import Change
from model.alerts import Alert, AlertType, RunDetails, Sighting
from model.environments import environment_of
from model.incidents import Fault
from model.runs import Run
from model.severity import Severity
from persistence import faults as stored
from persistence.faults import Streak

# A flapping problem that has recovered and not run for this long has settled. Over a week.
_LONGEST_FLAP = timedelta(days=8)


def moved_place(problem: Alert | Fault, old_id: int, new_id: int) -> dict[str, object]:
    """The fields that change when one entity is merged into another."""
    place: dict[str, object] = {"entity_id": new_id} if problem.entity_id == old_id else {}
    return place | (
        {"test_id": new_id, "subject": str(new_id)} if problem.test_id == old_id else {}
    )


def _times(run: Run | None) -> tuple[datetime | None, datetime | None]:
    return (run.started_at or run.ran_at, run.ran_at) if run else (None, None)


class Tracking:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.faults = Faults(change.mirror.faults)
        # Each with the time of the failure whose streak dates it.
        self.undated: dict[int, datetime] = {}
        # Those that may now be the cause of more than they were.
        self.strengthened: set[int] = set()
        # When each one's latest failing run began.
        self.failed_again: dict[int, datetime] = {}
        self.settled: list[int] = []
        self.runs: list[Run] = []
        # The jobs and tests whose faults must be dated again.
        self.late_job_ids: set[int] = set()
        # New faults that needed no stored runs to be dated.
        self.dated_ids: set[int] = set()
        self._new_in_batch: list[int] = []
        # The head that is being reconciled, and the one before it.
        self._heads: tuple[Run, Run | None] | None = None

    def note_head(self, run: Run, before: Run | None) -> None:
        """`before` is None only if the job has had no success or failure."""
        self._heads = (run, before)

    def _dated_by_heads(self, fault: Fault) -> Fault:
        """Most failures of a job are the first since a success, which is then at hand."""
        run, good = self._heads or (None, None)
        is_its_run = run and (run.job_id, run.ran_at) == (fault.entity_id, fault.seen_at)
        if not (run and is_its_run and run.type is fault.type) or (good and good.is_failure):
            return fault
        self.dated_ids.add(fault.id)
        streak = Streak(fault.id, *_times(good), *_times(run))
        return dating_rules.from_streak(fault, streak)

    def _new(self, fault_id: int, seen: Sighting, is_held: bool) -> Fault:
        self.undated[fault_id] = seen.at
        since = seen.bad_since or seen.at
        reporter = self._change.records.entities[seen.test_id or seen.entity_id]
        fault = Fault(
            id=fault_id,
            incident_id=fault_id,
            entity_id=seen.entity_id,
            test_id=seen.test_id,
            type=seen.type,
            subject=seen.subject,
            severity=seen.severity,
            seen_at=seen.at,
            bad_since=since,
            bad_by=seen.at,
            exposed_at=since,
            good_at=dating_rules.assumed_good_at(seen),
            is_held=is_held,
            is_flapping=seen.is_flapping and not is_held,
            # A table is in every environment, so a finding on it says whose it is.
            environment=environment_of(seen.subject) or environment_of(reporter.oddrn),
        )
        if seen.type is AlertType.FAILED_JOB:
            # A job has one such alert at a time, so it shares its occasion with none.
            return self.faults.put(self._dated_by_heads(fault))
        self._new_in_batch.append(fault_id)
        return self.faults.put(fault)

    def end_batch(self, occasion: int) -> None:
        for fault_id in self._new_in_batch:
            self.faults.put(replace(self.faults[fault_id], occasion=occasion))
        self._new_in_batch, self._heads = [], None

    def _held_for(self, seen: Sighting) -> Fault | None:
        for held in self.faults.held_for(seen.test_id or seen.entity_id):
            if held.key == seen.key:
                return held
        return None

    def open(self, seen: Sighting) -> Fault:
        """The fault of a new alert: the one that a halt has been holding, if there is one."""
        held = self._held_for(seen)
        if held is None:
            return self._new(self._change.new_alert_id(), seen, is_held=False)
        self.faults.put(replace(held, is_held=False))
        self.recur(held.id, seen.severity, seen)
        return self.faults[held.id]

    def recur(self, fault_id: int, severity: Severity, seen: Sighting) -> None:
        fault = self.faults.get(fault_id)
        if fault is None:
            return
        if severity is not fault.severity:
            fault = self.faults.put(replace(fault, severity=severity))
            self.strengthened.add(fault_id)
        if seen.type in dating_rules.EACH_IS_NEW and seen.at > fault.bad_by:
            self.faults.put(replace(fault, bad_since=seen.bad_since or seen.at, bad_by=seen.at))
            self.strengthened.add(fault_id)
        is_lasting = seen.at - fault.seen_at > dating_rules.CHRONIC_AFTER
        if is_lasting and fault.good_at is None and not fault.is_chronic:
            self.late_job_ids.add(fault.reporter_id)
        began_at = seen.details.started_at if isinstance(seen.details, RunDetails) else None
        self.failed_again[fault_id] = began_at or seen.at

    def hold(self, seen: Sighting) -> None:
        if held := self._held_for(seen):
            if seen.type in dating_rules.EACH_IS_NEW:
                self.recur(held.id, seen.severity, seen)
        else:
            self._new(self._change.new_alert_id(), seen, is_held=True)

    def held(self, reporter_id: int, alert_type: AlertType | None = None) -> list[Fault]:
        return [f for f in self.faults.held_for(reporter_id) if alert_type in (f.type, None)]

    def end(self, fault_id: int, recovered_at: datetime | None = None) -> bool:
        """Returns whether it has recovered while flapping, and so is likely to be back."""
        fault, now = self.faults.get(fault_id), self._change.now
        if fault is None:
            return False
        is_flapping = fault.is_flapping and recovered_at is not None
        review_at = now + _LONGEST_FLAP if is_flapping else None
        ended_at = recovered_at or now
        self.faults.put(
            replace(fault, ended_at=ended_at, is_flapping=is_flapping, review_at=review_at)
        )
        return is_flapping

    def move(self, old_id: int, new_id: int) -> None:
        for fault in {*self.faults.on(old_id), *self.faults.of_test(old_id)}:
            self.faults.put(replace(fault, **moved_place(fault, old_id, new_id)))
            self.strengthened.add(fault.id)

    async def reopen(self, alert: Alert) -> None:
        known = self.faults.get(alert.id) or next(
            iter(await stored.by_id(self._change.sql, [alert.id])), None
        )
        fault = known or Fault.of_history(alert)
        self.faults.put(replace(fault, ended_at=None, is_flapping=False, review_at=None))
        for held in self.held(fault.reporter_id, fault.type):
            if held.key == fault.key:
                self.end(held.id)

    def settle(self, reporter_id: int, alert_type: AlertType, is_failing: bool) -> None:
        """Called before the alerts follow the run that settled it."""
        for fault in self.faults.reported_by(reporter_id):
            is_latest = fault.is_open or fault.review_at is not None
            is_settled = is_latest and fault.type is alert_type and fault.is_open == is_failing
            if fault.is_flapping and is_settled:
                self.settle_one(fault)

    def keep_waiting(self, fault: Fault) -> None:
        self.faults.put(replace(fault, review_at=self._change.now + _LONGEST_FLAP))

    def settle_one(self, fault: Fault) -> None:
        self.faults.put(replace(fault, is_flapping=False, review_at=None))
        self.settled.append(fault.id)
        self.strengthened.add(fault.id)
