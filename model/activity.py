"""What an event means to a rule and to a reader of the feed."""

from datetime import datetime
from enum import StrEnum

from model.alerts import AlertType, RunStatus
from model.severity import Severity
from model.shapes import Finding
from model.values import Ids, Value


class Aspect(StrEnum):
    DEFINITION = "DEFINITION"
    NAME = "NAME"
    ROLE = "ROLE"
    EMAIL = "EMAIL"
    COLUMNS = "COLUMNS"
    DESCRIPTION = "DESCRIPTION"
    METRICS = "METRICS"
    OWNERS = "OWNERS"
    TAGS = "TAGS"
    LINEAGE = "LINEAGE"
    DATASETS = "DATASETS"
    PARENT = "PARENT"
    MEMBERS = "MEMBERS"
    PLACEMENT = "PLACEMENT"
    SETTINGS = "SETTINGS"


class ActivityKind(StrEnum):
    ENTITY_CREATED = "ENTITY_CREATED"
    ENTITY_UPDATED = "ENTITY_UPDATED"
    ENTITY_SOFT_DELETED = "ENTITY_SOFT_DELETED"
    ENTITY_DELETED = "ENTITY_DELETED"
    ENTITY_RESTORED = "ENTITY_RESTORED"
    LINEAGE_ADDED = "LINEAGE_ADDED"
    LINEAGE_UPDATED = "LINEAGE_UPDATED"
    LINEAGE_DELETED = "LINEAGE_DELETED"
    TEST_ADDED_TO_SUITE = "TEST_ADDED_TO_SUITE"
    RESULT_REPORTED = "RESULT_REPORTED"
    SCHEMA_BROKEN = "SCHEMA_BROKEN"
    FAILURE_HELD = "FAILURE_HELD"
    HALTS_CHANGED = "HALTS_CHANGED"
    SUITE_RAN = "SUITE_RAN"
    QUALITY_DROPPED = "QUALITY_DROPPED"
    ALERT_OPENED = "ALERT_OPENED"
    ALERT_RECURRED = "ALERT_RECURRED"
    ALERT_ESCALATED = "ALERT_ESCALATED"
    ALERT_RESOLVED = "ALERT_RESOLVED"
    ALERT_RESOLVED_AUTOMATICALLY = "ALERT_RESOLVED_AUTOMATICALLY"
    ALERT_REOPENED = "ALERT_REOPENED"
    ALERT_UPDATED = "ALERT_UPDATED"
    ALERT_DELETED = "ALERT_DELETED"
    INCIDENT_ACKNOWLEDGED = "INCIDENT_ACKNOWLEDGED"
    INCIDENT_ASSIGNED = "INCIDENT_ASSIGNED"
    INCIDENT_UPDATED = "INCIDENT_UPDATED"
    TASK_CREATED = "TASK_CREATED"
    TASK_UPDATED = "TASK_UPDATED"
    TASK_RESOLVED = "TASK_RESOLVED"
    TASK_CLOSED = "TASK_CLOSED"
    THREAD_CREATED = "THREAD_CREATED"
    THREAD_UPDATED = "THREAD_UPDATED"
    POST_CREATED = "POST_CREATED"
    POST_UPDATED = "POST_UPDATED"


class RuleSource(StrEnum):
    ALL = "ALL"
    TABLE = "TABLE"
    TOPIC = "TOPIC"
    CONTAINER = "CONTAINER"
    PIPELINE = "PIPELINE"
    INGESTION_PIPELINE = "INGESTION_PIPELINE"
    TEST_CASE = "TEST_CASE"
    TEST_SUITE = "TEST_SUITE"
    DATA_CONTRACT = "DATA_CONTRACT"
    DASHBOARD = "DASHBOARD"
    CHART = "CHART"
    DASHBOARD_DATA_MODEL = "DASHBOARD_DATA_MODEL"
    ML_MODEL = "ML_MODEL"
    DATABASE = "DATABASE"
    DATABASE_SCHEMA = "DATABASE_SCHEMA"
    DATABASE_SERVICE = "DATABASE_SERVICE"
    DASHBOARD_SERVICE = "DASHBOARD_SERVICE"
    MESSAGING_SERVICE = "MESSAGING_SERVICE"
    PIPELINE_SERVICE = "PIPELINE_SERVICE"
    ML_MODEL_SERVICE = "ML_MODEL_SERVICE"
    STORAGE_SERVICE = "STORAGE_SERVICE"
    METADATA_SERVICE = "METADATA_SERVICE"
    GLOSSARY = "GLOSSARY"
    GLOSSARY_TERM = "GLOSSARY_TERM"
    TAG = "TAG"
    CLASSIFICATION = "CLASSIFICATION"
    DOMAIN = "DOMAIN"
    DATA_PRODUCT = "DATA_PRODUCT"
    TASK = "TASK"
    CONVERSATION = "CONVERSATION"
    ANNOUNCEMENT = "ANNOUNCEMENT"
    USER = "USER"
    ALERT = "ALERT"


class Author(Value, frozen=True):
    """Who made a change, as the catalog that reports it knows them."""

    name: str
    is_bot: bool


class Remark(Value, frozen=True, omit_defaults=True):
    """Word from a catalog of something that Tocsin does not keep, such as a task."""

    source: RuleSource
    kinds: tuple[ActivityKind, ...]
    headline: str
    text: str | None = None
    # Of what it is about, where that is no entity.
    name: str | None = None
    # Those whom it mentions or is assigned to.
    user_names: tuple[str, ...] = ()
    team_names: tuple[str, ...] = ()
    assignee_name: str | None = None


class Facts(Value, frozen=True, omit_defaults=True):
    """All that a rule reads of an event, as it was then. Of an alert: its entity's and test's."""

    name: str = ""
    is_bot: bool = True
    # The name of its Author, of whom `is_bot` then speaks.
    author: str | None = None
    data_source_id: int | None = None
    # None in production.
    environment: str | None = None
    owner_ids: Ids = ()
    tag_ids: Ids = ()
    # The groups that it is in, at any depth.
    ancestor_ids: Ids = ()
    domains: tuple[str, ...] = ()
    dataset_ids: Ids = ()
    # Only of a test or contract that has no owners of its own or of its suites.
    dataset_owner_ids: Ids = ()
    aspects: tuple[Aspect, ...] = ()
    # A suite's run has each status that any of its results has.
    statuses: tuple[RunStatus, ...] = ()
    # Of the run that it reports. For an alert, only if the report of that run changed it.
    ended_at: datetime | None = None
    # Of an alert that recurs: its occurrence before, and the later time at which it was raised.
    # A rule that was made in between has passed over all of it so far.
    unheard: tuple[datetime, datetime] | None = None
    # Failures in a row, after and before this result. None for one that decides nothing.
    streak: tuple[int, int] | None = None
    is_late: bool = False
    is_held: bool = False
    severity: Severity | None = None
    alert_type: AlertType | None = None
    alert_id: int | None = None
    incident_id: int | None = None
    # Of an alert that stays open: it is no repeat, and was not over when it was reported.
    is_news: bool = False
    assignee_id: int | None = None
    mentioned_ids: Ids = ()
    # As a catalog gave them, whether or not they are users here.
    mentioned_names: tuple[str, ...] = ()


NO_FACTS = Facts()
# The statuses of a test that could not execute.
BROKEN = (RunStatus.FAILED, RunStatus.ABORTED)


class Activity(Value, frozen=True):
    """An event, as a person reads it."""

    position: int
    kinds: tuple[ActivityKind, ...]
    at: datetime
    actor_id: int | None
    summary: str
    entity_id: int | None
    source: RuleSource | None
    facts: Facts
    findings: tuple[Finding, ...] = ()


class ActivityFilter(Value, frozen=True):
    """An empty field does not narrow."""

    kinds: tuple[ActivityKind, ...] = ()
    sources: tuple[RuleSource, ...] = ()
    entity_ids: Ids = ()
    actor_ids: Ids = ()
    is_bot: bool | None = None
    since: datetime | None = None
    until: datetime | None = None
