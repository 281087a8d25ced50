from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import strawberry
from strawberry import Parent

from model import alerts as model
from model.alerts import AlertOrder, AlertStatus, AlertType, StatusReason
from model.catalog import Direction
from model.health import PollFailure
from model.routing import Reach
from model.severity import Severity
from model.shapes import FindingKind
from resolvers import alerts, catalog, deliveries, environments, impact, incidents, quality
from schema.checks import Measurement
from schema.common import Actor, Connection, Edge, EntityRef, Node, PageInfo
from schema.deliveries import NotificationDecision
from schema.fields import Info, about, computed, describes, optional, paged, plain, resolved
from schema.impact import BlastRadius

if TYPE_CHECKING:
    from schema.entities import Run
    from schema.incidents import Fold, Incident

IncidentRef = Annotated["Incident", strawberry.lazy("schema.incidents")]
FoldRef = Annotated["Fold", strawberry.lazy("schema.incidents")]
RunRef = Annotated["Run", strawberry.lazy("schema.entities")]
OrderBy = Annotated[AlertOrder, about("Which time to order by.")]


@strawberry.type(description="One backwards-incompatible difference between two shapes.")
class SchemaFinding:
    kind: FindingKind = plain("What changed.")
    name: str = plain("The field's dotted path, or the ODDRN of the dropped link.")
    type_before: str | None = plain("The field's type before. Null for a link.")
    type_after: str | None = plain("The field's new type. Null unless it was retyped.")
    entity: EntityRef | None = computed(
        catalog.entity_of_finding, "What the dropped link led to. Null for a field."
    )


@describes(model.SchemaChangeDetails, "What one ingest dropped or retyped.")
class SchemaChangeDetails:
    findings: list[SchemaFinding] = computed(alerts.findings, "Each difference.")


@describes(model.RunDetails, "The run that failed.")
class RunDetails:
    run_name: str = plain("The producer's name for the run.")
    started_at: datetime | None = plain("Null if the producer did not say.")
    ended_at: datetime | None = plain("Null if the producer did not say.")
    trigger: str | None = plain("What started it. Null if the producer did not say.")
    log_url: str | None = plain("An http(s) link to its log. Null if the producer gave none.")
    measurement: Measurement | None = plain("What a test measured. Null if it did not say.")


@strawberry.type(description="A label of an anomaly.")
class Label:
    name: str = plain("Its name.")
    value: str = plain("Its value.")


@describes(model.AnomalyDetails, "What the monitor said of an anomaly.")
class AnomalyDetails:
    name: str = plain("The `alertname` label.")
    summary: str | None = plain("The `summary` annotation. Null if there is none.")
    labels: list[Label] = plain("Every label, by name.")
    url: str | None = plain("Where the monitor shows it. Null unless that is an http(s) link.")
    runbook_url: str | None = plain("The `runbook_url` annotation, if it is an http(s) link.")


@describes(model.SourceHealthDetails, "Why a data source was found not to be reporting.")
class SourceHealthDetails:
    failure: PollFailure = plain("The class of the latest failure then.")
    failure_count: int = plain("How many there had been in a row.")


@describes(model.DurationDetails, "How a run's duration compares with the job's history.")
class DurationDetails:
    seconds: float = plain("How long it took.")
    usual_seconds: float = plain("The mean of the successes before it.")
    deviations: float = plain("How many standard deviations lie between the two.")


@strawberry.type(description="The last run to write a dataset before a check on it failed.")
class PipelineRun:
    job: EntityRef = computed(quality.job_of, "What ran.")
    run: RunRef = plain("The run.")
    comparison: DurationDetails | None = plain(
        "With the job's 20 successes before it. Null without a duration, or with fewer than 5."
    )
    is_unusual: bool = plain("Whether it is as far out as raises UNUSUAL_DURATION.")


@describes(model.OverdueDetails, "The success that did not come.")
class OverdueDetails:
    due_at: datetime = plain("When it was due at the latest.")
    last_success_at: datetime | None = plain("Null if the job has never succeeded.")


@describes(model.QualityDropDetails, "How far a quality score fell.")
class QualityDropDetails:
    previous_score: float = plain("In percent.")
    score: float = plain("In percent.")


AlertDetails = Annotated[
    RunDetails
    | SchemaChangeDetails
    | AnomalyDetails
    | SourceHealthDetails
    | DurationDetails
    | OverdueDetails
    | QualityDropDetails,
    strawberry.union("AlertDetails", description="What varies with an alert's type."),
]


@strawberry.type(description="One sighting of an alert's problem.")
class Occurrence:
    id: strawberry.ID = computed(alerts.occurrence_id, "Unique among occurrences.")
    number: int = plain("Its place among the alert's occurrences, from 1.")
    description: str = computed(
        alerts.description, "What was seen, with the producer's whole message. Plain text."
    )
    occurred_at: datetime = plain("By the producer's clock.")
    details: AlertDetails = plain("The same, as fields.")


@strawberry.type(description="A status that an alert was given.")
class StatusChange:
    status: AlertStatus = plain("The new status.")
    reason: StatusReason = plain("Why.")
    at: datetime = plain("By Tocsin's clock.")
    by: Actor | None = computed(alerts.actor, "Null when the system set the status.")
    note: str | None = plain("What the person wrote. Null if nothing.")


@describes(model.Alert, "One problem on one entity.")
class Alert(Node):
    version: int = plain("Grows with every change: of two copies, keep the higher.")
    type: AlertType = plain("What kind of problem it is.")
    status: AlertStatus = plain("Whether it needs attention.")
    status_reason: StatusReason = plain("Why it has that status.")
    severity: Severity = plain("The worst of its occurrences.")
    entity: EntityRef = computed(alerts.entity, "What has the problem.")
    test: EntityRef | None = computed(
        alerts.test, "The failing test or contract. Null for other types."
    )
    environment: str = computed(environments.name_of, "Where it was seen: `production` if unsaid.")
    summary: str = plain("One plain sentence.")
    opened_at: datetime = plain("The first occurrence, by the producer's clock.")
    last_occurred_at: datetime = plain("The latest occurrence, by the producer's clock.")
    status_updated_at: datetime = plain("When it got its status, by Tocsin's clock.")
    status_updated_by: Actor | None = computed(
        alerts.status_updated_by, "Null when the system set the status."
    )
    stopped_firing_at: datetime | None = plain(
        "When the monitor said that the anomaly was over. Null while it fires, and for other types."
    )
    occurrence_count: int = plain("Exact, although only the first and last 100 are kept.")
    occurrences: Connection[Occurrence] = paged(alerts.occurrences, "Newest first.", size=20)
    details: AlertDetails | None = computed(
        alerts.details, "Those of the latest occurrence. Null once the alert has aged out."
    )
    pipeline_run: PipelineRun | None = computed(
        quality.pipeline_run,
        "The run behind the latest failure of a test or contract. Null for other types, and if "
        "none is known or its job is hidden.",
    )
    reach: Reach = computed(
        deliveries.reach,
        "Whether anyone heard of it. It is settled just after the alert's event, without another.",
    )
    can_work: bool = computed(
        alerts.can_work, "Whether the viewer may resolve, reopen and split it."
    )
    incident: IncidentRef | None = computed(incidents.of_alert, "It has one from the start.")
    fold: FoldRef | None = computed(incidents.fold, "Why it is there. Null if it has no cause.")
    blast_radius: BlastRadius = computed(
        impact.radius_of_alert,
        "What lies downstream. For a schema change, only what may read the changed columns.",
    )
    status_history: list[StatusChange] = computed(alerts.status_history, "Oldest first.")
    decisions: Connection[NotificationDecision] = paged(
        deliveries.decisions_of_alert,
        "Who was told of its changes, who was not, and why. Newest first.",
        size=20,
    )

    @resolved(
        str,
        "Lists are in descending order of this text, so a client can place a new row.",
    )
    @staticmethod
    def sort_key(alert: Parent[model.Alert], order_by: OrderBy = AlertOrder.LAST_OCCURRED) -> str:
        return alert.sort_key(order_by)

    @resolved(
        list[EntityRef] | None,
        "A shortest path between the alert's entity and one that the viewer owns, both included, "
        "in the order that data flows, without hidden entities. Null if there is none.",
    )
    @staticmethod
    def lineage_path(
        alert: Parent[model.Alert],
        info: Info,
        direction: Annotated[
            Direction | None, about("Where the alert lies, seen from the owned. Omitted: either.")
        ] = None,
    ) -> Any:
        return alerts.lineage_path(info.context, alert, direction)


@strawberry.type(description="A page of alerts.")
class AlertConnection:
    edges: list[Edge[Alert]] = computed(lambda _, it: it.page.edges, "The alerts with cursors.")
    nodes: list[Alert] = computed(lambda _, it: it.page.nodes, "The alerts alone.")
    page_info: PageInfo = computed(lambda _, it: it.page.page_info, "How to get the next page.")
    total_count: int | None = computed(alerts.total_count, "Null when counting took too long.")
    event_cursor: str = plain(
        "Pass as `after` to alertEvents, and no change since this page is missed."
    )


@strawberry.type(description="How many alerts or incidents each view holds under one filter.")
class AlertCounts:
    all: int = plain("In ALL.")
    my_objects: int = plain("In MY_OBJECTS.")
    downstream: int = plain("In DOWNSTREAM.")
    upstream: int = plain("In UPSTREAM.")


@strawberry.input(
    description="Fields combine with AND; within a list any value matches. An omitted, null or "
    "empty field does not narrow a query; in a mutation an empty list is INVALID."
)
class AlertFilter:
    statuses: list[AlertStatus] | None = optional("Alerts with one of these statuses.")
    types: list[AlertType] | None = optional("Alerts of one of these types.")
    severities: list[Severity] | None = optional("Alerts of one of these severities.")
    environments: list[str] | None = optional("Alerts of one of these, such as `production`.")
    since: datetime | None = optional("Alerts with an occurrence at or after this time.")
    until: datetime | None = optional("Alerts that opened before this time.")
    entity_ids: list[strawberry.ID] | None = optional("Matches the alert's entity or its test.")
    incident_ids: list[strawberry.ID] | None = optional("Alerts in one of these incidents.")
    data_source_ids: list[strawberry.ID] | None = optional("Matches the entity's data source.")
    namespace_ids: list[strawberry.ID] | None = optional("Matches the entity's namespace.")
    tag_ids: list[strawberry.ID] | None = optional("Matches any of the entity's tags.")
    owner_ids: list[strawberry.ID] | None = optional("Matches any of the entity's owners.")
    search: str | None = optional(
        "Words that must all be in the summary or the entity's ODDRN, in any letter case."
    )


Filter = Annotated[AlertFilter | None, about("Which alerts. Without one: every status.")]
