from datetime import datetime
from enum import StrEnum

from model.checks import Measurement
from model.health import PollFailure
from model.severity import Severity
from model.shapes import Finding
from model.values import Ids, Tagged, Value

# An alert keeps this many of its first occurrences, and as many of its last.
OCCURRENCES_KEPT_AT_EACH_END = 100


class AlertType(StrEnum):
    FAILED_JOB = "FAILED_JOB"
    FAILED_DQ_TEST = "FAILED_DQ_TEST"
    BACKWARDS_INCOMPATIBLE_SCHEMA = "BACKWARDS_INCOMPATIBLE_SCHEMA"
    DISTRIBUTION_ANOMALY = "DISTRIBUTION_ANOMALY"
    QUALITY_DROP = "QUALITY_DROP"
    UNUSUAL_DURATION = "UNUSUAL_DURATION"
    OVERDUE = "OVERDUE"
    SOURCE_UNHEALTHY = "SOURCE_UNHEALTHY"
    CONTRACT_VIOLATION = "CONTRACT_VIOLATION"


class AlertStatus(StrEnum):
    OPEN = "OPEN"
    RESOLVED = "RESOLVED"
    RESOLVED_AUTOMATICALLY = "RESOLVED_AUTOMATICALLY"


class StatusReason(StrEnum):
    RAISED = "RAISED"
    RESOLVED_BY_HAND = "RESOLVED_BY_HAND"
    REOPENED_BY_HAND = "REOPENED_BY_HAND"
    RECOVERED = "RECOVERED"
    ENTITY_DELETED = "ENTITY_DELETED"
    TEST_MOVED = "TEST_MOVED"
    RUN_CORRECTED = "RUN_CORRECTED"
    TURNED_OFF = "TURNED_OFF"
    MERGED = "MERGED"


class RunStatus(StrEnum):
    QUEUED = "QUEUED"
    RUNNING = "RUNNING"
    SUCCESS = "SUCCESS"
    PARTIAL_SUCCESS = "PARTIAL_SUCCESS"
    FAILED = "FAILED"
    RETRIED = "RETRIED"
    ABORTED = "ABORTED"
    SKIPPED = "SKIPPED"
    UNKNOWN = "UNKNOWN"

    @property
    def is_finished(self) -> bool:
        return self not in ("QUEUED", "RUNNING", "UNKNOWN")


class Attempt(Value, frozen=True, omit_defaults=True):
    """Where a run stands in a run of a DAG."""

    # Of a task: the key of the DAG's run, which try it is, and its map index.
    parent_key: int | None = None
    number: int = 1
    part: int | None = None
    # Whether the wait before the next try is only a guess.
    is_wait_assumed: bool = False
    # Of a DAG: the digests of the ODDRNs, without environment, of the tasks that it skipped.
    skipped: tuple[int, ...] = ()
    # Of a DAG: whether those were all of its tasks.
    is_idle: bool = False
    # Of a task: names the DAG's run across clears, each of which gives that run a new key.
    series: int | None = None


class AlertView(StrEnum):
    ALL = "ALL"
    MY_OBJECTS = "MY_OBJECTS"
    DOWNSTREAM = "DOWNSTREAM"
    UPSTREAM = "UPSTREAM"


class AlertOrder(StrEnum):
    LAST_OCCURRED = "LAST_OCCURRED"
    OPENED = "OPENED"

    @property
    def attribute(self) -> str:
        return "opened_at" if self is AlertOrder.OPENED else "last_occurred_at"


# At most one alert is open per entity id, type and subject.
AlertKey = tuple[int, AlertType, str]


class Alert(Value, frozen=True, omit_defaults=True):
    id: int
    version: int
    type: AlertType
    status: AlertStatus
    status_reason: StatusReason
    severity: Severity
    entity_id: int
    test_id: int | None
    subject: str
    summary: str
    occurrence_count: int
    opened_at: datetime
    last_occurred_at: datetime
    created_at: datetime
    status_updated_at: datetime
    incident_id: int
    status_updated_by_id: int | None = None
    stopped_firing_at: datetime | None = None
    # None in production.
    environment: str | None = None

    @property
    def key(self) -> AlertKey:
        return self.entity_id, self.type, self.subject

    @property
    def entity_ids(self) -> Ids:
        """Its entity, then its test if it has one."""
        return (self.entity_id, self.test_id) if self.test_id else (self.entity_id,)

    @property
    def is_open(self) -> bool:
        return self.status is AlertStatus.OPEN

    def sort_key(self, order: AlertOrder) -> str:
        moment: datetime = getattr(self, order.attribute)
        return f"{moment.isoformat(timespec='microseconds')[:26]}Z_{self.id:012}"


def search_text(summary: str, entity_oddrn: str) -> str:
    """What `search` looks in. Folded here, so that no database locale has a say."""
    return f"{summary} {entity_oddrn}".casefold()


class RunDetails(Tagged, frozen=True, omit_defaults=True):
    run_name: str
    started_at: datetime | None
    ended_at: datetime | None
    trigger: str | None = None
    log_url: str | None = None
    measurement: Measurement | None = None


class SchemaChangeDetails(Tagged, frozen=True):
    findings: tuple[Finding, ...]


class Label(Value, frozen=True):
    name: str
    value: str


class AnomalyDetails(Tagged, frozen=True):
    name: str
    summary: str | None
    labels: tuple[Label, ...]
    url: str | None
    runbook_url: str | None
    # It named no entity, so the monitor's rule stands for one.
    is_on_its_rule: bool = False


class SourceHealthDetails(Tagged, frozen=True):
    failure: PollFailure
    failure_count: int


class DurationDetails(Tagged, frozen=True):
    seconds: float
    usual_seconds: float
    deviations: float


class OverdueDetails(Tagged, frozen=True):
    due_at: datetime
    last_success_at: datetime | None


class QualityDropDetails(Tagged, frozen=True):
    previous_score: float
    score: float


Details = (
    RunDetails
    | SchemaChangeDetails
    | AnomalyDetails
    | SourceHealthDetails
    | DurationDetails
    | OverdueDetails
    | QualityDropDetails
)


class Sighting(Value, frozen=True):
    """A problem as seen once, before it is known which alert it belongs to."""

    type: AlertType
    entity_id: int
    severity: Severity
    at: datetime
    summary: str
    description: str
    details: Details
    subject: str = ""
    test_id: int | None = None
    # It had ended over a day before Tocsin heard of it.
    is_old: bool = False
    is_flapping: bool = False
    # It is another failure than the last, although of the same alert.
    is_news: bool = False
    # When the data may have gone bad at the earliest, where that is known to be before `at`.
    bad_since: datetime | None = None

    @property
    def key(self) -> AlertKey:
        return self.entity_id, self.type, self.subject


class Occurrence(Value, frozen=True):
    alert_id: int
    number: int
    occurred_at: datetime
    description: str
    details: Details


class StatusChange(Value, frozen=True):
    alert_id: int
    version: int
    status: AlertStatus
    reason: StatusReason
    at: datetime
    actor_id: int | None = None
    note: str | None = None


class AlertFilter(Value, frozen=True):
    """An empty field does not narrow."""

    statuses: tuple[AlertStatus, ...] = ()
    types: tuple[AlertType, ...] = ()
    severities: tuple[Severity, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    entity_ids: Ids = ()
    incident_ids: Ids = ()
    source_ids: Ids = ()
    namespace_ids: Ids = ()
    tag_ids: Ids = ()
    owner_ids: Ids = ()
    environments: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    last_occurred_before: datetime | None = None


class AlertCounts(Value, frozen=True):
    all: int
    my_objects: int
    downstream: int
    upstream: int


class BulkResolution(Value, frozen=True):
    resolved_count: int
    spared_count: int
