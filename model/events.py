"""The log of everything that happened."""

from datetime import datetime
from enum import StrEnum

from msgspec.structs import asdict, replace

from model.access import Preferences, Token, User
from model.activity import NO_FACTS, ActivityKind, Aspect, Facts, Remark, RuleSource
from model.airflow import AirflowPoll
from model.alerts import Alert, AlertStatus, RunStatus
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.halts import HaltConfig, MaintenanceWindow
from model.health import PollFailure, SourceHealth
from model.incidents import FaultsChanged, IncidentEvent
from model.quality import QualityDrop
from model.recipients import Following, RecipientConfig
from model.rules import Rule
from model.runs import Run
from model.severity import Severity
from model.shapes import Finding
from model.suites import ExecutionEnded, SuitePolicy, SuiteRun
from model.values import Ids, Tagged, Value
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
    # It recurred as another failure than the last.
    is_news: bool = False
    # It is routed with the rest of its suite's run, when ExecutionEnded names it.
    awaits_execution: bool = False
    # It opened, or recovered, while its problem kept coming and going.
    is_flapping: bool = False
    ends_incident: bool = False
    assignee_id: int | None = None
    note: str | None = None
    # Its entity and any test, before one of them was merged into another.
    moved_from: Ids = ()

    @property
    def before(self) -> Alert | None:
        if self.earlier is None:
            return None
        place = dict(zip(("entity_id", "test_id"), self.moved_from, strict=False))
        return replace(self.alert, **asdict(self.earlier), **place)

    @property
    def after(self) -> Alert | None:
        return None if self.kind is AlertEventKind.DELETED else self.alert


class EntityEventKind(StrEnum):
    CREATED = "CREATED"
    UPDATED = "UPDATED"
    DELETED = "DELETED"
    RESTORED = "RESTORED"
    PURGED = "PURGED"


class EntityChange(Tagged, frozen=True, omit_defaults=True):
    kind: EntityEventKind
    entity: Entity
    aspects: tuple[Aspect, ...] = ()
    kinds: tuple[ActivityKind, ...] = ()
    # Such as "dropped sku; added code".
    columns: str = ""


class RunRecorded(Tagged, frozen=True, omit_defaults=True):
    """A run that is new, or has another status. Only the start of its reason is here."""

    run: Run
    streak: tuple[int, int] | None = None
    is_late: bool = False
    is_held: bool = False


class PollRecorded(Tagged, frozen=True):
    source_id: int
    status: RunStatus
    failure: PollFailure | None
    streak: tuple[int, int] | None
    is_held: bool


class SchemaBreak(Tagged, frozen=True):
    findings: tuple[Finding, ...]
    is_held: bool


class FailureHeld(Tagged, frozen=True):
    """A halt kept a failed run or an anomaly from raising an alert, or adding to this one."""

    summary: str
    alert_id: int | None


class Remarked(Tagged, frozen=True):
    source_id: int
    remark: Remark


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
    | AirflowPoll
    | JobWatch
    | SuitePolicy
    | Rule
)
Body = (
    AlertChange
    | EntityChange
    | RunRecorded
    | PollRecorded
    | SchemaBreak
    | FailureHeld
    | Remarked
    | SuiteRun
    | ExecutionEnded
    | QualityDrop
    | FaultsChanged
    | IncidentEvent
    | SavedRecord
)


class EventHead(Value, frozen=True, kw_only=True):
    """An event without its body, which no rule reads."""

    position: int
    at: datetime
    actor_id: int | None = None
    entity_id: int | None = None
    test_id: int | None = None
    # What it is about, to a rule. ALL if only rules on everything see it, and None if none does.
    source: RuleSource | None = None
    # The first names it. Empty for what is in no feed.
    kinds: tuple[ActivityKind, ...] = ()
    facts: Facts = NO_FACTS

    @property
    def entity_ids(self) -> Ids:
        return tuple(filter(None, (self.entity_id, self.test_id)))


class Event(EventHead, frozen=True, kw_only=True):
    # Random, and shared by one commit's events: it tells this log from a restored copy's.
    stamp: int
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
