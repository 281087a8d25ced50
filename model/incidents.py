"""Alerts that share a cause, and what people do about them."""

from datetime import datetime
from enum import StrEnum
from types import GenericAlias
from typing import Any

from msgspec.structs import fields

from model.alerts import Alert, AlertFilter, AlertKey, AlertType
from model.severity import Severity
from model.values import Ids, Tagged, Value


class FoldReason(StrEnum):
    UPSTREAM = "UPSTREAM"
    SAME_ENTITY = "SAME_ENTITY"
    SAME_RUN = "SAME_RUN"
    FAILED_CHILD = "FAILED_CHILD"
    FLAPPING = "FLAPPING"
    BY_HAND = "BY_HAND"


class Fault(Value, frozen=True, omit_defaults=True):
    """A problem as folding sees it: an alert's, with its id, or one that a halt holds back.

    A held one has the id that its alert would get. Times are by the producers' clocks.
    """

    id: int
    incident_id: int
    entity_id: int
    test_id: int | None
    type: AlertType
    subject: str
    severity: Severity
    # When it first showed.
    seen_at: datetime
    # The data went bad at some time from the one to the other.
    bad_since: datetime
    bad_by: datetime
    # What was fixed by this time cannot be its cause.
    exposed_at: datetime
    # When its last good run began. What had gone bad before that cannot be its cause.
    good_at: datetime | None = None
    ended_at: datetime | None = None
    # Shared by those that were reported as one run.
    occasion: int | None = None
    is_held: bool = False
    is_flapping: bool = False
    # It has never been seen to pass, and has failed for over a day.
    is_chronic: bool = False
    # Its test judges how old the data is, and not what it holds.
    is_freshness: bool = False
    cause_id: int | None = None
    reason: FoldReason | None = None
    # Hops of lineage from its cause.
    distance: int | None = None
    # Its place was settled by a person, or by flapping, and is not looked at again.
    is_pinned: bool = False
    # When it is folded afresh if still open, or taken to have settled if it was flapping.
    review_at: datetime | None = None
    environment: str | None = None

    @classmethod
    def of_history(cls, alert: Alert) -> "Fault":
        """For an alert that was long over when it was reported, and so was never folded."""
        whose, at = (alert.entity_id, alert.test_id, alert.type, alert.subject), alert.opened_at
        dated = (alert.id, alert.incident_id, *whose, alert.severity, at, at, at, at)
        return cls(*dated, ended_at=at, environment=alert.environment)

    @property
    def key(self) -> AlertKey:
        return self.entity_id, self.type, self.subject

    @property
    def reporter_id(self) -> int:
        return self.test_id or self.entity_id

    @property
    def entity_ids(self) -> Ids:
        return (self.entity_id, self.test_id) if self.test_id else (self.entity_id,)

    @property
    def is_open(self) -> bool:
        return self.ended_at is None


# A fault's values in the order of its fields, to decode one that was written without their names.
FaultRow: Any = GenericAlias(tuple, tuple(each.type for each in fields(Fault)))


class FaultsChanged(Tagged, frozen=True):
    faults: tuple[Fault, ...]


class Incident(Value, frozen=True):
    """It begins with the id of its first alert, and has a row once it differs from `alone`."""

    id: int
    root_id: int
    assignee_id: int | None = None
    acknowledged_at: datetime | None = None
    acknowledged_by_id: int | None = None
    # Anything worse ends the acknowledgement.
    acknowledged_severity: Severity | None = None
    remind_at: datetime | None = None
    merged_into_id: int | None = None

    @classmethod
    def alone(cls, incident_id: int) -> "Incident":
        return cls(incident_id, incident_id)


class IncidentStatus(StrEnum):
    OPEN = "OPEN"
    CLOSED = "CLOSED"


class IncidentTally(Value, frozen=True):
    """Of the alerts that one viewer may see."""

    incident_id: int
    alert_count: int
    open_count: int
    severities: list[Severity]
    opened_at: datetime
    changed_at: datetime
    first_alert_id: int


class IncidentFilter(Value, frozen=True):
    alerts: AlertFilter = AlertFilter()
    status: IncidentStatus | None = None
    is_acknowledged: bool | None = None
    is_assigned: bool | None = None
    assignee_ids: Ids = ()


class TimelineKind(StrEnum):
    ALERT_OPENED = "ALERT_OPENED"
    ALERT_CLOSED = "ALERT_CLOSED"
    ROOT_CHANGED = "ROOT_CHANGED"
    MERGED = "MERGED"
    SPLIT = "SPLIT"
    PROMOTED = "PROMOTED"
    FLAPPING = "FLAPPING"
    SETTLED = "SETTLED"
    ACKNOWLEDGED = "ACKNOWLEDGED"
    UNACKNOWLEDGED = "UNACKNOWLEDGED"
    WORSENED = "WORSENED"
    REMINDED = "REMINDED"
    ESCALATED = "ESCALATED"
    ASSIGNED = "ASSIGNED"
    COMMENTED = "COMMENTED"
    COMMENT_EDITED = "COMMENT_EDITED"


class TimelineEntry(Value, frozen=True):
    incident_id: int
    kind: TimelineKind
    at: datetime
    # Orders those of one instant.
    number: int = 0
    actor_id: int | None = None
    alert_id: int | None = None
    text: str | None = None
    # The assignee, or those who are mentioned.
    user_ids: Ids = ()
    channel_id: int | None = None
    # It is hidden with any of these.
    entity_ids: Ids = ()


class IncidentEvent(Tagged, frozen=True):
    entry: TimelineEntry
    # For PROMOTED: all that are still open beneath the new roots, these first.
    alert_ids: Ids = ()
    assignee_id: int | None = None
    is_first_comment: bool = False


class IncidentUpdate(Value, frozen=True):
    """What a subscriber is told: that this incident changed."""

    incident_id: int
    is_match: bool
