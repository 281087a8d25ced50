"""What producers tell Tocsin, in the one form that every inbound format is parsed into."""

from datetime import datetime
from typing import Any

from model.activity import Author, Remark
from model.alerts import AlertType, AnomalyDetails, Attempt, RunStatus
from model.checks import Measurement
from model.column_lineage import ColumnRead
from model.environments import Environment
from model.errors import Invalid
from model.health import PollFailure
from model.severity import Severity
from model.shapes import Patch, Shape
from model.suites import Execution
from model.values import Value


class SourceReport(Value, frozen=True):
    place: str
    oddrn: str
    name: str
    description: str | None = None
    namespace_name: str | None = None


class RunReport(Value, frozen=True):
    place: str
    job_oddrn: str
    # The alert that a failure raises: FAILED_JOB, FAILED_DQ_TEST or CONTRACT_VIOLATION.
    type: AlertType
    # Tells this run from the job's others.
    key: int
    name: str
    status: RunStatus
    started_at: datetime | None
    ended_at: datetime | None
    reason: str | None = None
    severity: Severity | None = None
    trigger: str | None = None
    log_url: str | None = None
    measurement: Measurement | None = None
    # It is one event of its run, to be added to the others. Of those, a failure is final.
    is_partial: bool = False
    attempt: Attempt | None = None
    awaited_until: datetime | None = None

    def __post_init__(self) -> None:
        if not (self.started_at or self.ended_at):
            raise Invalid("A run needs a start or an end time, to be put in order with the others.")

    @property
    def claimed_at(self) -> datetime:
        moment = self.ended_at or self.started_at
        assert moment is not None
        return moment


class AnomalyReport(Value, frozen=True):
    place: str
    entity_oddrn: str
    fingerprint: str
    started_at: datetime
    # None while it fires.
    ended_at: datetime | None
    severity: Severity | None
    description: str | None
    details: AnomalyDetails


class PollReport(Value, frozen=True):
    place: str
    source_oddrn: str
    # None when it worked.
    failure: PollFailure | None
    # For a state other than success or failure, which says nothing of the source's health.
    status: RunStatus | None = None
    # Tells it from the source's other polls, and says where it stands among them.
    id: str | None = None
    at: datetime | None = None

    @property
    def outcome(self) -> RunStatus:
        return self.status or (RunStatus.FAILED if self.failure else RunStatus.SUCCESS)


class ColumnLineageReport(Value, frozen=True):
    """All that an entity reads. Without reads, it withdraws what the source said before."""

    place: str
    oddrn: str
    reads: tuple[ColumnRead, ...]


# By the ODDRN of an entity or of one of its fields, then by name.
MetricValues = dict[str, dict[str, Any]]


class MetricsReport(Value, frozen=True):
    place: str
    # Of an entity, or of a dataset's column.
    oddrn: str
    values: MetricValues


class Deletion(Value, frozen=True):
    place: str
    oddrn: str
    at: datetime
    # The run that dropped it. It did not, if that run has failed.
    run_key: int | None = None


class Inventory(Value, frozen=True):
    """All that a source had at that time. What else it alone describes is deleted."""

    at: datetime
    oddrns: tuple[str, ...]


class EdgeReport(Value, frozen=True):
    from_oddrn: str
    to_oddrn: str
    is_removed: bool = False
    sql: str | None = None


class CatalogEvent(Value, frozen=True):
    """Makes its batch one change in a catalog, which may come again or after a later one."""

    place: str
    key: int
    # What changed. Of its events, the latest describes it.
    subject: int
    at: datetime
    author: Author | None = None
    # The subject is deleted for good, whatever the times of its other events.
    is_final: bool = False
    # What the catalog had until then. It applies only where its source has yet to say as much.
    background: tuple[Patch, ...] = ()
    edge: EdgeReport | None = None
    remark: Remark | None = None
    # The ODDRN of the entity that the remark is on.
    about: str | None = None


class Problem(Value, frozen=True):
    """An item that was not stored: where it stands in the request, and why."""

    place: str
    message: str
    oddrn: str | None = None
    is_forbidden: bool = False
    # It is well formed, and of an entity that no source has declared.
    is_undeclared: bool = False


class Batch(Value, frozen=True):
    format: str
    source_oddrn: str | None = None
    sources: tuple[SourceReport, ...] = ()
    shapes: tuple[Shape, ...] = ()
    runs: tuple[RunReport, ...] = ()
    anomalies: tuple[AnomalyReport, ...] = ()
    polls: tuple[PollReport, ...] = ()
    column_lineage: tuple[ColumnLineageReport, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Whether the reply is to name the alerts that opened and resolved.
    wants_outcomes: bool = False
    # Of entities that the items imply, such as their suites. They are not counted as items.
    implied_shapes: tuple[Shape, ...] = ()
    # Set where the producer says that its test results belong to a run that may span batches.
    execution: Execution | None = None
    metrics: tuple[MetricsReport, ...] = ()
    # In the order in which they apply.
    patches: tuple[Patch, ...] = ()
    deletions: tuple[Deletion, ...] = ()
    inventory: Inventory | None = None
    # As the producer gives it. That of its token comes first.
    environment: str | None = None
    catalog_event: CatalogEvent | None = None

    @property
    def size(self) -> int:
        items = (self.sources, self.shapes, self.runs, self.anomalies, self.polls, self.patches)
        rest = (self.column_lineage, self.metrics, self.deletions)
        count = sum(map(len, (*items, *rest))) + (self.inventory is not None)
        return 1 if self.catalog_event else count


class AlertOutcome(Value, frozen=True):
    """An alert that a batch opened or resolved, with the job or test that it is of."""

    alert_id: int
    is_open: bool
    job_oddrn: str
    job_name: str


class Receipt(Value, frozen=True):
    accepted_count: int
    rejected_count: int
    # The first of the rejected items.
    problems: tuple[Problem, ...]
    environment: Environment
    # None unless the batch wanted them.
    outcomes: tuple[AlertOutcome, ...] | None = None


class IngestionProblem(Value, frozen=True):
    """A problem in the log. One that comes again is counted, not listed again."""

    id: int
    format: str
    source_oddrn: str | None
    token_id: int
    place: str
    oddrn: str | None
    message: str
    count: int
    first_seen_at: datetime
    last_seen_at: datetime
