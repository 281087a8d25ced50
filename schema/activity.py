"""The feed of what happened."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated, Any

import strawberry

from model.activity import ActivityKind, Aspect, RuleSource
from model.alerts import RunStatus
from model.paging import PageRequest
from resolvers import activity, alerts, deliveries
from schema.alerts import Alert, IncidentRef, SchemaFinding
from schema.common import Actor, Edge, EntityRef, PageInfo
from schema.deliveries import NotificationDecision
from schema.fields import (
    After,
    First,
    Info,
    about,
    computed,
    expose_enum,
    optional,
    plain,
    resolved,
    subscription,
)

expose_enum(
    ActivityKind,
    "What an event is. One can be several of these.",
    ENTITY_CREATED="An entity, a data source or a user was first declared.",
    ENTITY_UPDATED="It changed. `changes` says how.",
    ENTITY_SOFT_DELETED="An entity was deleted, or a user deactivated.",
    ENTITY_DELETED="An entity was purged, or deleted for good in OpenMetadata.",
    ENTITY_RESTORED="A person or a newer report restored it.",
    LINEAGE_ADDED="An entity gained an input or an output.",
    LINEAGE_UPDATED="The SQL behind its lineage changed.",
    LINEAGE_DELETED="It lost an input or an output.",
    TEST_ADDED_TO_SUITE="A suite gained a test.",
    RESULT_REPORTED="A job, test, suite, contract or poll has a new result or state.",
    SCHEMA_BROKEN="A schema changed incompatibly, whether or not that raised an alert.",
    FAILURE_HELD="A halt held back a failed run or an anomaly.",
    HALTS_CHANGED="A halt or a maintenance window was set, changed or cleared.",
    SUITE_RAN="A run of a suite ended.",
    QUALITY_DROPPED="A quality score fell.",
    ALERT_OPENED="An alert was raised.",
    ALERT_RECURRED="An alert got another occurrence.",
    ALERT_ESCALATED="An alert got worse.",
    ALERT_RESOLVED="A person resolved an alert.",
    ALERT_RESOLVED_AUTOMATICALLY="Tocsin closed an alert.",
    ALERT_REOPENED="A person reopened an alert.",
    ALERT_UPDATED="An alert changed in another way.",
    ALERT_DELETED="A resolved alert aged out.",
    INCIDENT_ACKNOWLEDGED="A person took an incident on.",
    INCIDENT_ASSIGNED="An incident's assignee changed.",
    INCIDENT_UPDATED="An incident changed in another way, which its timeline gives.",
    TASK_CREATED="A task was created in OpenMetadata.",
    TASK_UPDATED="It changed, and is still open.",
    TASK_RESOLVED="An incident's last alert recovered or was resolved, or such a task was done.",
    TASK_CLOSED="An incident's last alert closed with no recovery, or such a task was dropped.",
    THREAD_CREATED="An incident got its first comment.",
    THREAD_UPDATED="It got a further one.",
    POST_CREATED="A comment was written.",
    POST_UPDATED="A comment was edited.",
)
expose_enum(
    Aspect,
    "What changed of an entity or a user.",
    name="EntityAspect",
    DEFINITION="Anything that its source says of it, apart from metrics, owners and tags.",
    NAME="Its name.",
    ROLE="A user's role.",
    EMAIL="A user's address.",
    COLUMNS="Its columns, or a topic's message schema.",
    DESCRIPTION="Its description.",
    METRICS="Its row count, metadata or reported figures.",
    OWNERS="Its owners, or those whom a user acts for.",
    TAGS="Its tags.",
    LINEAGE="Its inputs or outputs.",
    DATASETS="What it checks.",
    PARENT="The group that it names as its own.",
    MEMBERS="The members that it names.",
    PLACEMENT="Its data source or namespace.",
    SETTINGS="Its runbook or severity.",
)
expose_enum(
    RuleSource,
    "What an event is about. `ruleSources` says what each offers a rule.",
    ALL="Every event. An event has it if it is of no other source.",
    TABLE="Tables, views and other datasets with columns.",
    TOPIC="Topics and streams.",
    CONTAINER="Files and folders.",
    PIPELINE="Jobs and DAGs, and every job's runs.",
    INGESTION_PIPELINE="Data sources, and the polls that their collectors report.",
    TEST_CASE="Tests, and their results.",
    TEST_SUITE="Suites, and their runs.",
    DATA_CONTRACT="Contracts, and their validations.",
    DASHBOARD="Dashboards.",
    CHART="Charts.",
    DASHBOARD_DATA_MODEL="Dashboards' data models.",
    ML_MODEL="Models, their artifacts, deployments and experiments.",
    DATABASE="Databases.",
    DATABASE_SCHEMA="Schemas of databases.",
    DATABASE_SERVICE="Database servers.",
    DASHBOARD_SERVICE="Tools that have dashboards.",
    MESSAGING_SERVICE="Groups of topics.",
    PIPELINE_SERVICE="Orchestrators.",
    ML_MODEL_SERVICE="Model registries.",
    STORAGE_SERVICE="Stores of files.",
    METADATA_SERVICE="Other catalogs.",
    GLOSSARY="Glossaries.",
    GLOSSARY_TERM="Terms.",
    TAG="Entities of the kind TAG.",
    CLASSIFICATION="Classifications.",
    DOMAIN="Domains.",
    DATA_PRODUCT="Data products.",
    TASK="Incidents: their alerts, and being acknowledged or assigned.",
    CONVERSATION="Comments on incidents.",
    ANNOUNCEMENT="Announcements.",
    USER="Users.",
    ALERT="Alerts, with filters on their entities, types and severities.",
)


@strawberry.type(description="Something that happened.")
class Activity:
    event: strawberry.ID = computed(lambda _, it: it.position, "The event's number.")
    kind: ActivityKind = computed(lambda _, it: it.kinds[0], "What happened.")
    kinds: list[ActivityKind] = plain("That, and what else the same event is.")
    source: RuleSource | None = plain("What it is about. Null if no rule sees it.")
    at: datetime = plain("When, by Tocsin's clock.")
    actor: Actor | None = computed(alerts.actor, "Whose request caused it. Null for the clock.")
    author_name: str | None = computed(
        lambda _, it: it.facts.author, "Who did it in OpenMetadata. Null for other events."
    )
    is_bot: bool = computed(
        lambda _, it: it.facts.is_bot, "Whether its author, else its actor, is not a person."
    )
    summary: str = plain("One plain sentence.")
    entity: EntityRef | None = computed(activity.entity, "Null if it is about none.")
    changes: list[Aspect] = computed(lambda _, it: it.facts.aspects, "For ENTITY_UPDATED.")
    statuses: list[RunStatus] = computed(
        lambda _, it: it.facts.statuses, "For a result its own, and for a suite's run each of them."
    )
    alert: Alert | None = computed(
        activity.alert, "As it is now. Null if none is concerned, or it has aged out."
    )
    incident: IncidentRef | None = computed(activity.incident, "Null if none is concerned.")
    findings: list[SchemaFinding] = plain("What broke, for SCHEMA_BROKEN.")
    is_held: bool = computed(
        lambda _, it: it.facts.is_held, "Whether a halt kept it from being told."
    )
    decision: NotificationDecision | None = computed(
        deliveries.decision_of_activity, "Who was told of it. Null if it concerned nobody."
    )


@strawberry.type(description="A page of what happened.")
class ActivityConnection:
    edges: list[Edge[Activity]] = computed(lambda _, it: it.page.edges, "With cursors.")
    nodes: list[Activity] = computed(lambda _, it: it.page.nodes, "The events alone.")
    page_info: PageInfo = computed(lambda _, it: it.page.page_info, "How to get the next page.")
    event_cursor: str = plain("Pass as `after` to activityEvents, and nothing is missed.")


@strawberry.input(description="Fields combine with AND; within a list any value matches.")
class ActivityFilter:
    kinds: list[ActivityKind] | None = optional("Events that are one of these.")
    sources: list[RuleSource] | None = optional("Events with one of these as their own source.")
    entity_ids: list[strawberry.ID] | None = optional("Events of one of these entities.")
    actor_ids: list[strawberry.ID] | None = optional("Those that these users or tokens caused.")
    is_bot: bool | None = optional("Those of tokens and the clock, or those of users.")
    since: datetime | None = optional("Those at or after this time.")
    until: datetime | None = optional("Those before this time.")


ActivityWanted = Annotated[ActivityFilter | None, about("Which events.")]


@strawberry.type
class ActivityQueries:
    @resolved(ActivityConnection, "What happened, newest first, for as long as events are kept.")
    @staticmethod
    async def activity(
        info: Info, filter: ActivityWanted = None, first: First = 50, after: After = None
    ) -> Any:
        return await activity.everywhere(info.context, filter, PageRequest(first, after))


@strawberry.type(description="What happened while one subscriber waited.")
class ActivityBatch:
    cursor: str = plain("Pass as `after` to resume.")
    is_reset: bool = plain("Query again: what the viewer may see has moved, or `after` is too old.")
    events: list[Activity] = plain("In commit order.")


@strawberry.type
class ActivitySubscriptions:
    @subscription(ActivityBatch, "Each event once. The first batch comes at once, even if empty.")
    @staticmethod
    async def activity_events(
        info: Info,
        filter: ActivityWanted = None,
        after: Annotated[
            str | None, about("A page's `eventCursor` or a batch's `cursor`. Omitted: from now.")
        ] = None,
    ) -> AsyncGenerator[Any]:
        return activity.follow(info.context, filter, after)
