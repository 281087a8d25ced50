from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent
from strawberry.scalars import JSON

from model import catalog as model
from model.alerts import AlertOrder, RunStatus
from model.catalog import Direction, EntityKind
from model.paging import PageRequest
from model.severity import Severity
from resolvers import (
    activity,
    alerts,
    catalog,
    environments,
    halts,
    impact,
    quality,
    recipients,
    suites,
)
from schema.activity import ActivityConnection, ActivityWanted
from schema.alerts import AlertConnection, Filter, OrderBy
from schema.checks import Measurement
from schema.common import Connection, CountedConnection, EntityRef, Node
from schema.fields import (
    After,
    First,
    Info,
    about,
    computed,
    describes,
    paged,
    plain,
    resolved,
)
from schema.groupings import DataSource, Namespace, Owner, Tag
from schema.halts import HaltConfig, MaintenanceWindow
from schema.impact import BlastRadius
from schema.recipients import RecipientConfig
from schema.suites import QualityPoint, SuitePolicy
from schema.watches import JobWatch


@strawberry.type(description="A column of a dataset, or a part of one.")
class Field:
    oddrn: str = plain("Its identity.")
    name: str = plain("Its name.")
    type: str = plain("The general type, such as INTEGER.")
    logical_type: str | None = plain("The source's own name for the type. Null if it gave none.")
    is_nullable: bool | None = plain("Null if the source did not say.")
    is_primary_key: bool = plain("Whether it is part of the primary key.")
    parent_oddrn: str | None = plain("The field that it is nested in. Null at the top.")
    description: str | None = plain("Null if it has none.")
    tags: list[str] = plain("The names of its tags.")


@strawberry.type(description="An http(s) link that a source gave.")
class Link:
    name: str = plain("What it leads to.")
    url: str = plain("Its address.")


@strawberry.type(description="The two ends of a foreign key or a graph edge.")
class Relationship:
    source: EntityRef | None = computed(catalog.source_of_relationship, "Null if not catalogued.")
    target: EntityRef | None = computed(catalog.target_of_relationship, "Null if not catalogued.")


@strawberry.type(description="What a source last said that an entity looks like.")
class Shape:
    description: str | None = plain("Null if it has none.")
    version: str | None = plain("Null if the source gave none.")
    created_at: datetime | None = plain("In the source. Null if it did not say.")
    updated_at: datetime | None = plain("In the source. Null if it did not say.")
    fields: list[Field] | None = plain("Flat, in the source's order. Null unless it is a dataset.")
    row_count: float | None = plain("Null if unknown.")
    sql: str | None = plain("Null if there is none, or the entity is linked to a hidden one.")
    metadata: JSON | None = plain("Null if there is none, or the entity is linked to a hidden one.")
    links: list[Link] = plain("Such as its source code.")
    suite_name: str | None = plain("Null unless it is a test.")
    expectation: JSON | None = plain("What it checks. Null unless it is a test.")
    relationship: Relationship | None = plain("Null unless it is a relationship.")


@strawberry.type(description="One execution of a job or a test.")
class Run:
    name: str = plain("The producer's name for it.")
    status: RunStatus = plain("How it stands.")
    severity: Severity | None = plain("Null if the producer gave none.")
    reason: str | None = plain("The producer's message. Null if it gave none.")
    started_at: datetime | None = plain("Null if the producer did not say.")
    ended_at: datetime | None = plain("Null if the producer did not say.")
    log_url: str | None = plain("Where its log is. Null if the producer did not say.")
    measurement: Measurement | None = plain("What a test measured. Null if it did not say.")
    received_at: datetime = plain("When Tocsin first heard of it.")


@strawberry.type(description="An entity in a lineage graph.")
class LineageNode:
    entity: EntityRef = plain("The entity. Its `alerts` and `openAlertCount` give its state.")
    distance: int = plain("Hops from the entity that was asked about: negative upstream.")


@strawberry.type(description="Data flows from `source` to `target`.")
class LineageEdge:
    source: EntityRef = plain("The upstream end.")
    target: EntityRef = plain("The downstream end.")


@strawberry.type(description="The lineage around an entity. Jobs are nodes too.")
class LineageGraph:
    nodes: list[LineageNode] = plain("Nearest first, beginning with the entity itself.")
    edges: list[LineageEdge] = plain("Every edge between two of the nodes.")
    is_truncated: bool = plain("Whether more lies beyond `depth` or `first`.")
    unhealthy_sources: list[DataSource] = computed(
        quality.unhealthy_sources,
        "Its sources that are not reporting, so that it may be incomplete.",
    )


@describes(model.Entity, "Anything catalogued: a table, job, test, dashboard and so on.")
class Entity(Node):
    oddrn: str = plain("Its identity across all sources.")
    aliases: list[str] = plain("Its other names, such as OpenLineage's and dbt's for a table.")
    name: str = plain("The ODDRN, for a placeholder.")
    environment: str = computed(environments.of_entity, "For a table, that of its sources.")
    kind: EntityKind = plain("What it is.")
    is_placeholder: bool = plain("Whether it has only been referred to so far.")
    severity: Severity | None = plain("Of its failures, where they do not say. Null if not set.")
    deleted_at: datetime | None = plain("Null unless it is deleted.")
    owners: list[Owner] = computed(catalog.owners, "Both assigned and reported ones.")
    assigned_owners: list[Owner] = computed(catalog.assigned_owners, "Those assigned by hand.")
    tags: list[Tag] = computed(catalog.tags, "Both assigned and reported ones.")
    assigned_tags: list[Tag] = computed(catalog.assigned_tags, "Those assigned by hand.")
    data_source: DataSource | None = computed(catalog.data_source, "Its home. Null if it has none.")
    namespace: Namespace | None = computed(
        catalog.namespace, "The one assigned to it, else its home's. Null if it is in none."
    )
    parent: EntityRef | None = computed(
        catalog.parent, "The group that it names as its own. Null if none, or that is hidden."
    )
    is_handmade: bool = computed(catalog.is_handmade, "Whether `entityUpdate` can change it.")
    runbook_url: str | None = plain("What to do when it fails. Null if none is set.")
    shape: Shape | None = computed(catalog.shape, "Null for a placeholder.")
    datasets: list[EntityRef] = computed(
        catalog.datasets, "What it checks, if it is a test or contract."
    )
    tests: CountedConnection[EntityRef] = paged(catalog.tests, "Its tests and contracts, by name.")
    members: CountedConnection[EntityRef] = paged(catalog.members, "What it groups, by name.")
    groups: CountedConnection[EntityRef] = paged(catalog.groups, "The groups it is in, by name.")
    runs: Connection[Run] = paged(catalog.runs, "Its runs, latest first.")
    watch: JobWatch = computed(quality.watch_of, "How its runs are watched, if it has any.")
    suite_policy: SuitePolicy | None = computed(suites.policy_of, "Null unless it is a suite.")
    quality_score: float | None = computed(
        suites.quality_score,
        "Percent of passing checks. Null without any, and for a business rule until one has run.",
    )
    quality_history: Connection[QualityPoint] = paged(
        suites.quality_history, "Each change of its score within two years, newest first."
    )
    halt_config: HaltConfig = computed(halts.config_of, "Its own halts.")
    maintenance_windows: CountedConnection[MaintenanceWindow] = paged(
        halts.windows_over, "Those in force or yet to begin that cover it, soonest end first."
    )
    can_work: bool = computed(
        alerts.can_work_entity, "Whether the viewer may halt it and change its settings."
    )
    recipient_config: RecipientConfig = computed(recipients.config_of, "Who follows it.")
    blast_radius: BlastRadius = computed(impact.radius_of_entity, "Everything downstream of it.")
    open_alert_count: int = computed(
        alerts.open_alert_count, "How many open alerts are on it or, for a test, come from it."
    )
    open_severity: Severity | None = computed(
        alerts.open_severity, "The worst of those alerts. Null if none is open."
    )

    @resolved(AlertConnection, "The alerts on it or, for a test, from it. Deletion keeps them.")
    @staticmethod
    async def alerts(
        entity: Parent[model.Entity],
        info: Info,
        filter: Filter = None,
        order_by: OrderBy = AlertOrder.LAST_OCCURRED,
        first: First = 50,
        after: After = None,
    ) -> Any:
        request = PageRequest(first, after)
        return await alerts.alerts_of_entity(info.context, entity, filter, order_by, request)

    @resolved(ActivityConnection, "What happened to it, newest first.")
    @staticmethod
    async def activity(
        entity: Parent[model.Entity],
        info: Info,
        filter: ActivityWanted = None,
        first: First = 50,
        after: After = None,
    ) -> Any:
        return await activity.of_entity(info.context, entity, filter, PageRequest(first, after))

    @resolved(LineageGraph, "What it is made from, and what is made from it.")
    @staticmethod
    def lineage(
        entity: Parent[model.Entity],
        info: Info,
        direction: Annotated[Direction | None, about("Omitted: both ways.")] = None,
        depth: Annotated[int, about("How many hops, at most 1,000.")] = 2,
        first: Annotated[int, about("How many nodes, at most 2,000.")] = 100,
    ) -> Any:
        return catalog.lineage(info.context, entity, direction, depth, first)
