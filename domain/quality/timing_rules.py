"""When a run's duration is unusual, and when a job is overdue. Pure rules."""

import statistics
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim

from model.alerts import DurationDetails
from model.runs import Run
from model.watches import JobHistory, JobWatch, Success

BASELINE_RUNS = 20
LEARNING_PERIOD = timedelta(days=35)
# The monitors look every few seconds, so a longer gap means that none could.
OUTAGE = timedelta(minutes=1)
_FEWEST_RUNS = 5
_LEAST_SPREAD = 0.1
_LEAST_DIFFERENCE_SECONDS = 60
# Longer than a week, so that a weekend's gap has been seen.
_LEAST_SPAN = timedelta(days=8)
_CRON_GAPS_COMPARED = 7


class Comparison(NamedTuple):
    details: DurationDetails | None = None
    is_unusual: bool = False


def _duration(run: Run | Success) -> timedelta | None:
    return run.ended_at - run.started_at if run.started_at and run.ended_at else None


def compared(run: Run | Success, earlier: Sequence[Success], deviations: float) -> Comparison:
    """Without details while there is too little to judge by."""
    took = _duration(run)
    baseline = [each.total_seconds() for each in map(_duration, earlier) if each is not None]
    if took is None or len(baseline) < _FEWEST_RUNS:
        return Comparison()
    seconds, mean = took.total_seconds(), statistics.fmean(baseline)
    # A job that has always taken no time has no spread at all.
    spread = max(statistics.stdev(baseline), _LEAST_SPREAD * mean, 1)
    difference = abs(seconds - mean)
    return Comparison(
        DurationDetails(round(seconds, 2), round(mean, 2), round(difference / spread, 2)),
        difference >= max(deviations * spread, _LEAST_DIFFERENCE_SECONDS),
    )


def unusual_duration(history: JobHistory, deviations: float) -> DurationDetails | None:
    """The latest success against those before it. None if it is usual, or cannot be judged."""
    found = compared(history.latest[0], history.latest[1:], deviations)
    return found.details if found.is_unusual else None


def cron_times(watch: JobWatch, after: datetime) -> list[datetime]:
    local = after.astimezone(ZoneInfo(watch.time_zone or "UTC"))
    return [
        each.astimezone(UTC)
        for each in islice(CronSim(watch.cron or "", local), _CRON_GAPS_COMPARED + 1)
    ]


def deadline(history: JobHistory, watch: JobWatch, margin_percent: float) -> datetime | None:
    """When the job is overdue unless it succeeds again. None while its cadence is not known."""
    last, margin = next(iter(history.latest), None), margin_percent / 100
    if watch.cadence_seconds:
        return (last.ran_at if last else watch.set_at) + timedelta(seconds=watch.cadence_seconds)
    if watch.cron:
        times = cron_times(watch, last.ran_at if last else watch.set_at)
        shortest_gap = min(
            (later - sooner for sooner, later in pairwise(times)), default=timedelta()
        )
        usual_duration = (_duration(last) if last else None) or timedelta()
        return times[0] + usual_duration + margin * shortest_gap if times else None
    if (
        last
        and history.count >= _FEWEST_RUNS
        and last.ran_at - (history.first_at or last.ran_at) >= _LEAST_SPAN
    ):
        return last.ran_at + timedelta(seconds=history.largest_gap_seconds or 0) * (1 + margin)
    return None
