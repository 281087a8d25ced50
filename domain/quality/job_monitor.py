"""Raises and closes UNUSUAL_DURATION and OVERDUE. A pass reads only the jobs that are due."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from datetime import datetime, timedelta

from msgspec.structs import replace
from pyroaring import AbstractBitMap, BitMap

from domain.alerts import wording
from domain.alerts.reconciler import Reconciler
from domain.quality import timing_rules
from domain.quality.watch_settings import candidates, watching
from domain.state.change import Change
from domain.state.store import Store
from model.airflow import POLL_SECONDS
from model.alerts import AlertType, OverdueDetails, Sighting, StatusReason
from model.catalog import Entity
from model.watches import JobCheck, JobHistory
from persistence import job_checks

_SLICE = 500
_AGAIN_SOON = timedelta(minutes=1)
# A source that is back needs time to report what it missed.
_CATCHING_UP = timedelta(minutes=10)
_BECOMING_UNHEALTHY = timedelta(hours=1)
_NEWS = timedelta(days=1)


class _Checking:
    """One check of one job."""

    def __init__(
        self, change: Change, reconciler: Reconciler, check: JobCheck, history: JobHistory
    ) -> None:
        self._change, self._reconciler, self._history = change, reconciler, history
        self._job: Entity = change.records.entities[check.job_id]
        self._succeeded_at = history.latest[0].ran_at if history.latest else None
        self._has_succeeded_again = self._succeeded_at != check.succeeded_at
        self.check = replace(check, check_at=None, succeeded_at=self._succeeded_at)
        if self._has_succeeded_again:
            self.check = replace(self.check, excused_until=None)

    def _look_again(self, at: datetime) -> None:
        self.check = replace(self.check, check_at=min(at, self.check.check_at or at))

    def _raise(self, seen: Sighting) -> bool:
        is_held = self._reconciler.holds.is_held(seen.type, self._job)
        if is_held:
            self._reconciler.ledger.hold(seen)
            self._look_again(self._change.now + _AGAIN_SOON)
        else:
            self._reconciler.ledger.observe(seen)
        return not is_held

    def _close(self, alert_type: AlertType, is_watched: bool) -> None:
        has_recovered = is_watched and self._has_succeeded_again
        reason = StatusReason.RECOVERED if has_recovered else StatusReason.TURNED_OFF
        self._reconciler.ledger.close_open(self._job.id, alert_type, reason)

    def judge_duration(self, deviations: float | None) -> None:
        at = self._succeeded_at
        unusual = (
            timing_rules.unusual_duration(self._history, deviations) if deviations and at else None
        )
        if unusual is None:
            self._close(AlertType.UNUSUAL_DURATION, deviations is not None)
            self.check = replace(self.check, is_unusual=False)
        elif at and not self.check.is_unusual and self._change.now - at <= _NEWS:
            is_raised = self._raise(wording.unusual_duration(self._job, unusual, at))
            self.check = replace(self.check, is_unusual=is_raised)

    def _may_be_unheard(self) -> bool:
        """One failed poll excuses it only briefly: a source may never report a second."""
        records, recently = self._change.records, self._change.now - _BECOMING_UNHEALTHY
        source_ids = {self._job.home_id or 0, *(each.source_id for each in self._job.declarations)}
        return any(
            records.is_unhealthy(health.id) or (health.failing_since or recently) > recently
            for health in map(records.source_health, source_ids)
        )

    def _delay_in_hearing(self) -> timedelta:
        """A polled job's success is known only after the next poll."""
        poll = self._change.records.live_poll(self._job.home_id or 0)
        return timedelta(seconds=poll.interval_seconds + POLL_SECONDS if poll else 0)

    def judge_lateness(self, margin_percent: float | None) -> None:
        records, now = self._change.records, self._change.now
        watch = records.job_watch(self._job.id)
        due_at = (
            None
            if margin_percent is None
            else timing_rules.deadline(self._history, watch, margin_percent)
        )
        is_late = due_at is not None and due_at <= now
        # A job that stays away for weeks loses its learned cadence, and is still overdue.
        is_still_away = (
            due_at is None and margin_percent is not None and not self._has_succeeded_again
        )
        if not (is_late or is_still_away):
            self._close(AlertType.OVERDUE, margin_percent is not None)
            self.check = replace(self.check, is_overdue=False)
        if due_at is None or self.check.is_overdue:
            return
        heard_by = due_at + self._delay_in_hearing()
        if is_late and self._may_be_unheard():
            self.check = replace(self.check, excused_until=now + _CATCHING_UP)
            self._look_again(now + _AGAIN_SOON)
        elif (not_before := max(heard_by, self.check.excused_until or due_at)) > now:
            self._look_again(not_before)
        else:
            seen = wording.overdue_job(self._job, OverdueDetails(due_at, self._succeeded_at))
            is_raised = self._raise(seen)
            self.check = replace(self.check, is_overdue=is_raised)


class JobMonitor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._listed: AbstractBitMap | None = None
        self._version = -1
        self._settings: Hashable = None
        self._is_running = asyncio.Lock()

    async def run_once(self) -> None:
        async with self._is_running:
            await self._keep_the_line()
            while await self._check_what_is_due() == _SLICE:
                pass

    @asynccontextmanager
    async def _change(self) -> AsyncIterator[Change]:
        """Any step may be the first after an outage, of this process or of the database."""
        async with self._store.change() as change:
            down_before = change.now - timing_rules.OUTAGE
            await job_checks.excuse_downtime(change.sql, change.now, down_before)
            job_checks.note_watching(change.writes, change.now)
            yield change

    async def _keep_the_line(self) -> None:
        """Have each job checked whose being watched may have begun, ended or been retuned."""
        mirror = self._store.mirror
        version, settings = mirror.version, mirror.records.preferences
        if self._listed is None:
            async with self._change() as change:
                listed = BitMap(await job_checks.listed_ids(change.sql))
            self._listed, self._settings = listed, settings
        if version != self._version:
            wanted = candidates(mirror)
            changed = list(
                wanted ^ self._listed if settings == self._settings else wanted | self._listed
            )
            for start in range(0, len(changed), _SLICE * 10):
                async with self._change() as change:
                    await job_checks.enlist(
                        change.sql, changed[start : start + _SLICE * 10], change.now
                    )
            self._listed, self._version, self._settings = wanted, version, settings

    async def _check_what_is_due(self) -> int:
        async with self._change() as change, Reconciler(change) as reconciler:
            checks = {
                each.job_id: each for each in await job_checks.due(change.sql, change.now, _SLICE)
            }
            if not checks:
                return 0
            await reconciler.ledger.load(checks)
            since, latest = (
                change.now - timing_rules.LEARNING_PERIOD,
                timing_rules.BASELINE_RUNS + 1,
            )
            wanted = candidates(change.mirror)
            for history in await job_checks.histories(change.sql, checks, latest, since):
                checking = _Checking(change, reconciler, checks[history.job_id], history)
                deviations, margin = watching(
                    change.mirror, change.records.entities[history.job_id]
                )
                checking.judge_duration(deviations)
                checking.judge_lateness(margin)
                if history.job_id in wanted:
                    job_checks.put(change.writes, checking.check)
            await job_checks.delete(change.sql, [each for each in checks if each not in wanted])
            return len(checks)
