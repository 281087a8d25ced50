"""The stored state from which alerts are decided."""

from datetime import datetime

from model.alerts import AlertType, AnomalyDetails, Attempt, RunStatus
from model.checks import Measurement
from model.severity import Severity
from model.values import Ids, Value


class Run(Value, frozen=True, omit_defaults=True):
    job_id: int
    key: int
    type: AlertType
    name: str
    status: RunStatus
    severity: Severity | None
    reason: str | None
    started_at: datetime | None
    ended_at: datetime | None
    # Its end, else its start, as the producer sent it.
    claimed_at: datetime
    # The same, but no later than its receipt.
    ran_at: datetime
    received_at: datetime
    trigger: str | None = None
    log_url: str | None = None
    measurement: Measurement | None = None
    attempt: Attempt | None = None
    # Set while what it means hangs on a later try or on the end of its DAG's run.
    awaited_until: datetime | None = None

    @property
    def is_failure(self) -> bool:
        return self.status is RunStatus.FAILED

    @property
    def is_decisive(self) -> bool:
        return self.status in (RunStatus.SUCCESS, RunStatus.FAILED)

    @property
    def order(self) -> tuple[datetime, datetime, bool]:
        return self.ran_at, self.claimed_at, self.is_failure


class Head(Value, frozen=True):
    """A job's or test's latest success or failure, and what has become of it."""

    job_id: int
    type: AlertType
    run_key: int | None = None
    # The entities on which this failure has been raised, or dismissed by a person.
    settled_ids: Ids = ()
    is_held: bool = False
    # Clean-up has removed runs up to this time, so an unknown one that old is a re-sent one.
    forgotten_until: datetime | None = None
    # Whether each of its latest heads was a failure, oldest first.
    recent: tuple[bool, ...] = ()
    is_flapping: bool = False
    # Failures in a row, and how many of the last of them a halt held.
    failure_count: int = 0
    held_count: int = 0


class Anomaly(Value, frozen=True):
    """The latest episode of one fingerprint on one entity."""

    entity_id: int
    fingerprint: str
    claimed_at: datetime
    started_at: datetime
    ended_at: datetime | None
    is_held: bool
    severity: Severity | None
    description: str | None
    details: AnomalyDetails
