"""When the data behind a fault went bad, and when a job should next have run. Pure rules."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from msgspec.structs import replace

from domain.quality.timing_rules import cron_times
from model.alerts import AlertType, OverdueDetails, Sighting
from model.incidents import Fault
from model.values import START_OF_TIME
from model.watches import JobWatch
from persistence.faults import Rhythm, Streak

OLDEST_SNAPSHOT = timedelta(days=8)
RUNS_IN_A_RHYTHM = 6
CHRONIC_AFTER = timedelta(days=1)
RUN_TYPES = (AlertType.FAILED_JOB, AlertType.FAILED_DQ_TEST, AlertType.CONTRACT_VIOLATION)
# Each sighting of these is another problem. Of the rest, it is the same one continuing.
EACH_IS_NEW = (AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA, AlertType.DISTRIBUTION_ANOMALY)
# Without runs to go by, nothing older is taken for a cause, or a chronic alert would take all.
_LOOKBACK = timedelta(days=2)
_UNKNOWN_WAIT = timedelta(hours=1)
_FEWEST_GAPS = 2
# Of the gap between runs, for a schedule that is not kept to the second.
_SLACK = 0.1


def assumed_good_at(seen: Sighting) -> datetime | None:
    if seen.type in RUN_TYPES:
        return None
    if isinstance(seen.details, OverdueDetails):
        return seen.details.last_success_at
    return seen.bad_since or max(seen.at, START_OF_TIME + _LOOKBACK) - _LOOKBACK


def from_streak(fault: Fault, streak: Streak) -> Fault:
    """A job's dates from its first failure. A test's dates from the write that it found bad.

    If the test has passed that write before, or judges its age, any time since may be the one.
    A test of age passes for a while after the writes have stopped, so its last pass vouches only
    for the write that it saw.
    """
    began_at, ended_at, passed_at = streak.began_at, streak.ended_at, streak.good_ended_at
    if not (began_at and ended_at):
        return fault
    written_at = streak.write_ended_at
    if fault.type is AlertType.FAILED_JOB:
        since, by, exposed_at = ended_at, ended_at, began_at
    elif (
        written_at
        and not streak.is_freshness
        and written_at > (streak.good_began_at or START_OF_TIME)
    ):
        since, by, exposed_at = written_at, written_at, streak.write_began_at or written_at
    else:
        since = exposed_at = max(filter(None, (passed_at, written_at)), default=began_at)
        by = ended_at
    return replace(
        fault,
        seen_at=ended_at,
        bad_since=since,
        bad_by=by,
        exposed_at=exposed_at,
        good_at=streak.passed_write_began_at or streak.good_began_at,
        is_freshness=bool(streak.is_freshness),
        is_chronic=(streak.last_failed_at or ended_at) - ended_at > CHRONIC_AFTER,
    )


def _gaps(starts: Sequence[datetime]) -> list[float]:
    return [(later - sooner).total_seconds() for later, sooner in pairwise(starts)]


def _usual_gap(rhythm: Rhythm | None) -> timedelta | None:
    gaps = _gaps(rhythm.began) if rhythm else []
    usual = median(gaps) if len(gaps) >= _FEWEST_GAPS else 0
    return timedelta(seconds=usual) if usual > 0 else None


def _duration(rhythm: Rhythm | None) -> timedelta:
    runs = zip(rhythm.began, rhythm.ended, strict=True) if rhythm else ()
    return max((ended - began for began, ended in runs), default=timedelta())


def when_due(fault: Fault, rhythm: Rhythm | None, watch: JobWatch) -> Fault:
    """An overdue job is missed from when it should have begun, which is before its deadline."""
    last, gap, since = fault.good_at, _usual_gap(rhythm), fault.bad_by
    if last and watch.cron:
        since = min([since, *cron_times(watch, last)])
    elif rhythm and last and gap:
        since = min(since, max(last, rhythm.began[0] + gap))
    return replace(fault, bad_since=since, exposed_at=since)


def next_run_due(rhythm: Rhythm | None, watch: JobWatch, now: datetime) -> datetime:
    """When its next run should have ended."""
    gap = timedelta(seconds=watch.cadence_seconds) if watch.cadence_seconds else _usual_gap(rhythm)
    if watch.cron and len(times := cron_times(watch, now)) > 1:
        return times[0] + _duration(rhythm) + min((times[1] - times[0]) * _SLACK, _UNKNOWN_WAIT)
    if rhythm and gap:
        # One that has missed runs is due at the next of its usual times.
        runs_on = max((now - rhythm.ended[0]) // gap, 0) + 1
        return (
            rhythm.ended[0] + gap * runs_on + _duration(rhythm) + min(gap * _SLACK, _UNKNOWN_WAIT)
        )
    return now + _UNKNOWN_WAIT


def first_chance(rhythm: Rhythm | None, since: datetime, known_at: datetime) -> datetime:
    """The earliest from `since` that a job ran or was due, going by its runs up to `known_at`.

    Being due counts, since an orchestrator may hold a job back without a word.
    """
    runs = zip(rhythm.began, rhythm.ended, strict=True) if rhythm else ()
    known = sorted(((began, ended) for began, ended in runs if ended <= known_at), reverse=True)
    gaps = _gaps([began for began, _ in known])
    before = next((run for run in known if run[0] < since), None)
    # One that was still running may have read its input late.
    if before is None or before[1] >= since or len(gaps) < _FEWEST_GAPS:
        return since
    return max(since, before[0] + timedelta(seconds=min(gaps) * (1 - _SLACK)))
