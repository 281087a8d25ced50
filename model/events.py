"""The log of everything that happened."""

from datetime import datetime
from enum import StrEnum

from msgspec.structs import asdict, replace

from model.access import Preferences, Token, User
from model.alerts import Alert, AlertStatus
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.halts import HaltConfig, MaintenanceWindow
from model.health import SourceHealth
from model.incidents import FaultsChanged, IncidentEvent
from model.quality import QualityDrop
from model.recipients import Following, RecipientConfig
from model.severity import Severity
from model.shapes import Finding
from model.suites import ExecutionEnded, SuitePolicy, SuiteRun
from model.values import Tagged, Value
from model.watches import JobWatch


class AlertEventKind(StrEnum):
    OPENED = "OPENED"
    RECURRED = "RECURRED"
    ESCALATED = "ESCALATED"
    RESOLVED = "RESOLVED"
    RESOLVED_AUTOMATICALLY = "RESOLVED_AUTOMATICALLY"
    REOPENED = "REOPENED"
    UPDATED = "UPDATED"
    DELETED = "DELETED"


class EarlierAlert(Value, frozen=True):
    """The fields that both change and are filtered on, as they were before a change."""

    status: AlertStatus
    severity: Severity
    summary: str
    last_occurred_at: datetime
    incident_id: int


class AlertChange(Tagged, frozen=True, omit_defaults=True):
    kind: AlertEventKind
    alert: Alert
    earlier: EarlierAlert | None = None
    # The batch that reported this failure also reported its end, so nobody is to be told.
    is_history: bool = False
    # Its latest run had ended over a day before it arrived.
    is_old: bool = False
    # It is routed with the rest of its suite's run, when ExecutionEnded names it.
    awaits_execution: bool = False
    # It opened, or recovered, while its problem kept coming and going.
    is_flapping: bool = False
    note: str | None = None

    @property
    def before(self) -> Alert | None:
        return replace(self.alert, **asdict(self.earlier)) if self.earlier else None

    @property
    def after(self) -> Alert | None:
        return None if self.kind is AlertEventKind.DELETED else self.alert


class EntityEventKind(StrEnum):
    CREATED = "CREATED"
    UPDATED = "UPDATED"
    DELETED = "DELETED"
    RESTORED = "RESTORED"


class Aspect(StrEnum):
    DEFINITION = "DEFINITION"
    METRICS = "METRICS"
    OWNERS = "OWNERS"
    TAGS = "TAGS"
    LINEAGE = "LINEAGE"
    DATASETS = "DATASETS"
    PLACEMENT = "PLACEMENT"


class EntityChange(Tagged, frozen=True, omit_defaults=True):
    kind: EntityEventKind
    entity: Entity
    aspects: tuple[Aspect, ...] = ()


class SchemaBreak(Tagged, frozen=True):
    findings: tuple[Finding, ...]
    is_held: bool


class FailureHeld(Tagged, frozen=True):
    """A halt kept a failed run or an anomaly from raising an alert, or adding to this one."""

    summary: str
    alert_id: int | None


# A record whose event is the record itself.
SavedRecord = (
    DataSource
    | Owner
    | Tag
    | Namespace
    | User
    | Token
    | HaltConfig
    | MaintenanceWindow
    | Preferences
    | Channel
    | RecipientConfig
    | Following
    | SourceHealth
    | JobWatch
    | SuitePolicy
)
Body = (
    AlertChange
    | EntityChange
    | SchemaBreak
    | FailureHeld
    | SuiteRun
    | ExecutionEnded
    | QualityDrop
    | FaultsChanged
    | IncidentEvent
    | SavedRecord
)


class Event(Value, frozen=True):
    position: int
    # Random, and shared by one commit's events: it tells this log from a restored copy's.
    stamp: int
    at: datetime
    actor_id: int | None
    entity_id: int | None
    test_id: int | None
    body: Body


class LogEnd(Value, frozen=True):
    """The log's last event, and the counters that move with it."""

    position: int
    stamp: int
    # The last event that may have moved entities into or out of somebody's list.
    moved_position: int
    last_alert_id: int
    last_entity_id: int
    last_record_id: int


class ActivityKind(StrEnum):
    ENTITY_CREATED = "ENTITY_CREATED"
    ENTITY_UPDATED = "ENTITY_UPDATED"
    ENTITY_DELETED = "ENTITY_DELETED"
    ENTITY_RESTORED = "ENTITY_RESTORED"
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


class Activity(Value, frozen=True):
    """An event on an entity, as a person reads it."""

    position: int
    kind: ActivityKind
    at: datetime
    actor_id: int | None
    summary: str
    alert_id: int | None = None
    findings: tuple[Finding, ...] = ()
    is_held: bool = False
