"""Watching jobs for unusual durations and for being overdue."""

from datetime import datetime

from model.alerts import DurationDetails
from model.runs import Run
from model.values import END_OF_TIME, Record, Value

DEFAULT_DEVIATIONS = 3.0


class JobWatch(Record, frozen=True):
    """How the job with the same id is watched. None follows the installation's settings."""

    set_at: datetime = END_OF_TIME
    watches_duration: bool | None = None
    watches_overdue: bool | None = None
    deviations: float | None = None
    margin_percent: float | None = None
    cadence_seconds: int | None = None
    cron: str | None = None
    time_zone: str | None = None

    @property
    def has_schedule(self) -> bool:
        return bool(self.cadence_seconds or self.cron)


class JobCheck(Value, frozen=True):
    """A watched job's place in the line of checks, and what the last one found."""

    job_id: int
    # None: not until it next succeeds, or its settings change.
    check_at: datetime | None
    # Its absence proves nothing before this, as Tocsin or its source was down.
    excused_until: datetime | None = None
    # The latest success as of the last check.
    succeeded_at: datetime | None = None
    is_overdue: bool = False
    is_unusual: bool = False


class Success(Value, frozen=True):
    started_at: datetime | None
    ended_at: datetime | None
    ran_at: datetime


class JobHistory(Value, frozen=True):
    job_id: int
    # Newest first.
    latest: list[Success]
    # Of the successes in the period that a cadence is learned from.
    count: int
    first_at: datetime | None
    largest_gap_seconds: float | None


class PipelineRun(Value, frozen=True):
    """The run that wrote what a test then found fault with."""

    run: Run
    comparison: DurationDetails | None
    is_unusual: bool
