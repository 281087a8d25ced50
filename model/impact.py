"""Blast radius, rerun plans and the gate."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum

from model.alerts import AlertType
from model.catalog import Entity
from model.severity import Severity
from model.values import Value

# Microseconds since 1970. A plan compares millions of times, and these are quicker to load.
Moment = int
_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def moment_of(instant: datetime) -> Moment:
    return (instant - _EPOCH) // _TICK


def instant_of(moment: Moment) -> datetime:
    return _EPOCH + moment * _TICK


class Affected(Value, frozen=True):
    entity: Entity
    distance: int


class RunTimes(Value, frozen=True, gc=False):
    """The latest finished runs of a job or test, oldest first."""

    job_id: int
    type: AlertType
    began: tuple[Moment, ...]
    ended: tuple[Moment, ...]
    # A letter each: S succeeded, F failed, and P may have written a part.
    outcomes: str
    # Whether earlier ones that matter may have been left out.
    is_cut: bool

    def first_success(self, not_before: Moment) -> int | None:
        """Its index."""
        found = (n for n, at in enumerate(self.ended) if at >= not_before)
        return next((n for n in found if self.outcomes[n] == "S"), None)


class RerunReason(StrEnum):
    FAILED = "FAILED"
    OVERDUE = "OVERDUE"
    WROTE_BAD_DATA = "WROTE_BAD_DATA"
    RAN_ON_BAD_INPUT = "RAN_ON_BAD_INPUT"


class Rerun(Value, frozen=True, gc=False):
    job_id: int
    reason: RerunReason
    last_ran_at: Moment | None
    # The input that was bad, or the dataset that it wrote badly.
    dataset_id: int | None = None
    # Whether its inputs are good now.
    is_ready: bool = True
    step: int = 0


class FailingHead(Value, frozen=True, gc=False):
    job_id: int
    type: AlertType
    severity: Severity | None
    ran_at: datetime


class GatePurpose(StrEnum):
    READ = "READ"
    RUN = "RUN"


class GateReasonKind(StrEnum):
    FAILED_JOB = "FAILED_JOB"
    FAILED_TEST = "FAILED_TEST"
    OVERDUE = "OVERDUE"
    OTHER_ALERT = "OTHER_ALERT"
    AWAITS_RERUN = "AWAITS_RERUN"
    HIDDEN = "HIDDEN"


class GateReason(Value, frozen=True):
    """Only plain values: an ingestion token reads these, and may not browse the catalog."""

    kind: GateReasonKind
    summary: str
    oddrn: str | None = None
    test_oddrn: str | None = None
    at: datetime | None = None


class Gate(Value, frozen=True):
    purpose: GatePurpose
    reasons: list[GateReason]
    has_more_reasons: bool
    unhealthy_source_oddrns: list[str]

    @property
    def is_safe(self) -> bool:
        return not self.reasons
