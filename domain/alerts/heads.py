"""Failed jobs, tests and contracts: keeps each one's head, and its alerts in line with it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from domain.alerts import run_rules, try_rules, wording
from domain.alerts.holds import Holds
from domain.alerts.ledger import Ledger
from domain.catalog.homes import restore
from domain.incidents.dating_rules import RUN_TYPES
from domain.state.change import Change
from model.alerts import Alert, AlertType, RunStatus, StatusReason
from model.catalog import Entity
from model.events import RunRecorded
from model.reports import RunReport
from model.runs import Head, Run
from model.severity import worst
from model.suites import Result
from model.values import digest
from persistence import runs

_REASON_IN_EVENT = 2_000


def target_ids(job: Entity, alert_type: AlertType) -> tuple[int, ...]:
    """A test or contract alerts on each of its datasets, or on itself while none is known."""
    return (alert_type is not AlertType.FAILED_JOB and job.dataset_ids) or (job.id,)


class Heads:
    def __init__(self, change: Change, ledger: Ledger, holds: Holds) -> None:
        self._change = change
        self._ledger = ledger
        self._holds = holds
        # The jobs whose successes changed, which their watch must look at again.
        self.retimed_ids: set[int] = set()
        self._results: list[Result] = []
        self._loaded: set[int] = set()
        self._heads: dict[tuple[int, AlertType], Head] = {}
        self._runs: defaultdict[int, dict[int | None, Run]] = defaultdict(dict)

    async def load(
        self, job_ids: Iterable[int], run_keys: Collection[tuple[int, int]] = ()
    ) -> None:
        sql, last_stored = self._change.sql, self._change.mirror.end.last_entity_id
        wanted = {each for each in job_ids if each <= last_stored} - self._loaded
        self._loaded |= wanted
        keys = set(run_keys)
        for head in await runs.heads_of(sql, wanted):
            self._heads[head.job_id, head.type] = head
            if head.run_key is not None:
                keys.add((head.job_id, head.run_key))
        for run in await runs.by_key(sql, keys):
            self._runs[run.job_id].setdefault(run.key, run)
        await self._ledger.load(wanted)

    def has_failed(self, job_id: int, run_key: int) -> bool:
        """The run must have been loaded."""
        run = self._runs[job_id].get(run_key)
        return run is not None and run.is_failure

    async def record(self, job: Entity, report: RunReport, is_history: bool) -> None:
        """Store a run. Only a change of head changes alerts."""
        head = self._heads.get((job.id, report.type)) or Head(job.id, report.type)
        history = self._runs[job.id]
        known, leader = history.get(report.key), history.get(head.run_key)
        if report.is_partial:
            if known:
                report = run_rules.accumulated(report, run_rules.as_report(known, job.oddrn))
            report = try_rules.doubted(report, known, leader)
        if not run_rules.is_news(report, known, head):
            return
        run = run_rules.as_run(job.id, report, known, self._change.now)
        run = history[report.key] = run_rules.with_previous_value(run, leader)
        runs.put_run(self._change.writes, run)
        self._restore_what_it_ran_on(job, run)
        if run.type is AlertType.FAILED_JOB and RunStatus.SUCCESS in (
            run.status,
            known and known.status,
        ):
            self.retimed_ids.add(job.id)

        tracking = self._ledger.tracking
        if run.type is AlertType.FAILED_JOB and run.status.is_finished:
            tracking.runs.append(run)
        is_late = leader is not None and run.is_decisive and run.order < leader.order
        if is_late:
            tracking.late_job_ids.add(job.id)
        held_count = head.held_count
        if known is None or known.status is not run.status:
            is_held = self._log_result(job, run, head, is_late)
            held_count = held_count + 1 if is_held and run.is_failure else 0

        if leader is None or leader.key != run.key:
            if run.is_decisive and (leader is None or run.order >= leader.order):
                fresh = replace(run_rules.led_by(head, run), held_count=held_count)
                # One that settled as failing under a halt is told once it recovers.
                if not fresh.is_flapping and (
                    head.is_flapping or (head.is_held and not run.is_failure)
                ):
                    tracking.settle(job.id, run.type, run.is_failure)
                tracking.note_head(run, leader)
                is_news = run_rules.breaks_more(run, leader)
                self._reconcile(fresh, StatusReason.RECOVERED, is_history, is_news)
                self._note_result(job, run, leader)
        elif run.status is not leader.status:
            successor = run if run.is_decisive else await self._latest_decisive(head)
            is_same_failure = leader.is_failure and successor is not None and successor.is_failure
            corrected = replace(
                head,
                run_key=successor.key if successor else None,
                failure_count=(head.failure_count or 1)
                if successor and successor.is_failure
                else 0,
                held_count=min(held_count, 1),
                settled_ids=head.settled_ids if is_same_failure else (),
            )
            reason = StatusReason.RECOVERED if successor is run else StatusReason.RUN_CORRECTED
            self._reconcile(corrected, reason, is_history)
            if successor:
                self._note_result(job, successor, leader)

    def is_failing(self, job_id: int) -> bool:
        head = self._heads.get((job_id, AlertType.FAILED_JOB))
        leader = self._runs[job_id].get(head.run_key) if head else None
        return leader is not None and leader.is_failure

    def amend(self, run: Run) -> None:
        """Store a change to a run that bears on no head."""
        self._runs[run.job_id][run.key] = run
        runs.put_run(self._change.writes, run)

    def _log_result(self, job: Entity, run: Run, head: Head, is_late: bool) -> bool:
        """Returns whether a halt holds it. Rules compare it with the last one that none held."""
        targets = self._change.records.entities.each(target_ids(job, run.type))
        is_held = run.status is not RunStatus.SUCCESS and all(
            self._holds.is_held(run.type, each, job) for each in targets
        )
        before = head.failure_count
        streak = (
            (before + 1 if run.is_failure else 0, before - head.held_count)
            if run.is_decisive and not is_late
            else None
        )
        if run.reason and len(run.reason) > _REASON_IN_EVENT:
            run = replace(run, reason=run.reason[:_REASON_IN_EVENT])
        self._change.log_later(RunRecorded(run, streak, is_late, is_held), job.id)
        return is_held

    def count_suite_run(self, suite_id: int, has_failure: bool) -> tuple[int, int]:
        """Its runs with a failure in a row, after and before this one."""
        key = (suite_id, AlertType.FAILED_DQ_TEST)
        head = self._heads.get(key) or Head(*key)
        count = head.failure_count + 1 if has_failure else 0
        if count != head.failure_count:
            self._keep(replace(head, failure_count=count))
        return count, head.failure_count

    def _note_result(self, test: Entity, run: Run, before: Run | None) -> None:
        if run.type is not AlertType.FAILED_DQ_TEST:
            return
        targets = self._change.records.entities.each(target_ids(test, run.type))
        now, earlier = (
            worst(run_rules.severity_on(each, test, target) for target in targets)
            if each and each.is_failure
            else None
            for each in (run, before)
        )
        is_broken = run_rules.could_not_execute(run)
        was_broken = before is not None and run_rules.could_not_execute(before)
        self._results.append(
            Result(
                test_id=test.id,
                at=run.ran_at,
                severity=now,
                is_worse=worst([now, earlier]) is not earlier or (is_broken and not was_broken),
                could_not_execute=is_broken,
                is_halted=all(self._holds.is_held(run.type, each, test) for each in targets),
                is_old=run_rules.is_old(run),
            )
        )

    def take_results(self) -> list[Result]:
        """The new heads of tests, since this was last called."""
        results, self._results = self._results, []
        return results

    async def recover(self, job_id: int, alert_type: AlertType, at: datetime) -> None:
        """Record a success that another report implies, if the head is an earlier failure."""
        head = self._heads.get((job_id, alert_type))
        leader = self._runs[job_id].get(head.run_key) if head else None
        if leader and leader.is_failure and leader.ran_at < at:
            job, name = self._change.records.entities[job_id], f"{at:%Y-%m-%d %H:%M:%S} UTC"
            key, status = digest((alert_type, at)), RunStatus.SUCCESS
            report = RunReport("", job.oddrn, alert_type, key, name, status, None, at)
            await self.record(job, report, is_history=False)

    def _restore_what_it_ran_on(self, job: Entity, run: Run) -> None:
        if self._change.mirror.index.deleted:
            for entity in self._change.records.entities.each({job.id, *target_ids(job, run.type)}):
                restore(self._change, entity, run.ran_at)

    async def _latest_decisive(self, head: Head) -> Run | None:
        history = self._runs[head.job_id]
        in_hand = [run.key for run in history.values()]
        if stored := await runs.latest_decisive(self._change.sql, head, in_hand):
            history[stored.key] = stored
        decisive = [run for run in history.values() if run.is_decisive and run.type is head.type]
        return max(decisive, key=attrgetter("order"), default=None)

    def review(self, job_id: int) -> None:
        """Reconcile after something other than the head changed: datasets, halts, deletion."""
        for alert_type in RUN_TYPES:
            if head := self._heads.get((job_id, alert_type)):
                self._reconcile(head)

    def follow_merge(self, job_id: int) -> None:
        """The later of two heads now stands for the alerts of both."""
        for alert_type in RUN_TYPES:
            if head := self._heads.get((job_id, alert_type)):
                self._reconcile(head, StatusReason.RECOVERED)

    def dismiss(self, alerts: Iterable[Alert]) -> None:
        """A person's resolution also covers the failure that a halt is holding for that alert."""
        for alert in alerts:
            head = self._heads.get((alert.test_id or alert.entity_id, alert.type))
            if head and head.is_held:
                self._keep(replace(head, settled_ids=tuple({*head.settled_ids, alert.entity_id})))

    def _reconcile(
        self,
        head: Head,
        why_not_failing: StatusReason | None = None,
        is_history: bool = False,
        is_news: bool = False,
    ) -> None:
        """The one place where alerts follow heads. `why_not_failing` comes with a new head.

        Without one, an alert that a person reopened stays open although its head is a success.
        """
        entities, ledger = self._change.records.entities, self._ledger
        job, run = entities[head.job_id], self._runs[head.job_id].get(head.run_key)
        failure = run if run and run.is_failure else None
        named = target_ids(job, head.type)
        targets = {e.id: e for e in entities.each(named) if not (e.is_deleted or job.is_deleted)}
        settled, held_ids = set(head.settled_ids), set()
        recovered_at = run.ran_at if run and why_not_failing is StatusReason.RECOVERED else None

        for alert in ledger.open_alerts(job.id, head.type):
            if why_not_failing and not failure:
                ledger.set_status(alert, why_not_failing, recovered_at=recovered_at)
            elif alert.entity_id not in targets:
                is_deleted = alert.entity_id in named
                reason = StatusReason.ENTITY_DELETED if is_deleted else StatusReason.TEST_MOVED
                ledger.set_status(alert, reason)
                settled.discard(alert.entity_id)

        if job.id in settled and job.id not in named:
            # It was dismissed on the test itself, before its datasets were known.
            settled = set(named)

        for target in targets.values():
            if failure is None or target.id in settled:
                continue
            seen = wording.failed_run(failure, job, target)
            if self._holds.is_held(head.type, target, job):
                held_ids.add(target.id)
                ledger.hold(seen)
                if why_not_failing and not is_history:
                    ledger.note_held(seen)
            else:
                seen = replace(seen, is_flapping=head.is_flapping, is_news=is_news)
                ledger.observe(seen, is_history)
                settled.add(target.id)

        for held in ledger.tracking.held(job.id, head.type) if head.is_held else ():
            if held.entity_id not in held_ids:
                ledger.tracking.end(held.id, None if failure else recovered_at)
        self._keep(replace(head, settled_ids=tuple(sorted(settled)), is_held=bool(held_ids)))

    def _keep(self, head: Head) -> None:
        if head != self._heads.get((head.job_id, head.type)):
            self._heads[head.job_id, head.type] = head
            runs.put_head(self._change.writes, head)
