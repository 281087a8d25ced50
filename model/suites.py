"""Suites, and executions: the test results that are judged together."""

from datetime import datetime
from enum import StrEnum

from model.severity import Severity
from model.values import Ids, Record, Tagged, Value


class SuiteThreshold(StrEnum):
    FAIL = "FAIL"
    WARN = "WARN"
    EVERY_RUN = "EVERY_RUN"


class SuitePolicy(Record, frozen=True):
    """Of the suite with the same id."""

    version: int = 0
    is_enabled: bool = True
    threshold: SuiteThreshold = SuiteThreshold.WARN
    allowed_error_percent: float = 0
    channel_ids: Ids = ()


class Execution(Value, frozen=True):
    """Which execution some results belong to: a run that the producer names, else their batch."""

    key: int
    name: str | None = None
    is_finished: bool = True
    # The keys of unfinished executions that turn out to be parts of this one.
    gathers: tuple[int, ...] = ()


class Result(Value, frozen=True, omit_defaults=True):
    """A test's new head."""

    test_id: int
    at: datetime
    # None when it passed.
    severity: Severity | None = None
    is_worse: bool = False
    could_not_execute: bool = False
    is_halted: bool = False
    is_old: bool = False


class ExecutionPart(Value, frozen=True):
    """One slice of an execution, stored until that ends."""

    key: int
    id: int
    name: str | None
    at: datetime
    results: tuple[Result, ...]
    # Of the alert changes that wait for the end.
    positions: tuple[int, ...] = ()


class SuiteRun(Tagged, frozen=True):
    """One suite's share of an execution."""

    suite_id: int
    name: str | None
    results: tuple[Result, ...]
    # Runs with a failure in a row, after and before this one.
    streak: tuple[int, int] | None = None


class ExecutionEnded(Tagged, frozen=True):
    """The events at these positions, alert changes and suite runs, are now to be routed as one."""

    positions: tuple[int, ...]
