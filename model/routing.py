"""Who was or was not told of an event, and the deliveries that follow."""

from datetime import datetime
from enum import StrEnum

from model.messages import Failure, Notice
from model.severity import Severity
from model.values import Ids, Value


class AudienceKind(StrEnum):
    DEFAULT_CHANNEL = "DEFAULT_CHANNEL"
    OWNER_CHANNEL = "OWNER_CHANNEL"
    SUITE_CHANNEL = "SUITE_CHANNEL"
    RECIPIENT = "RECIPIENT"
    VIEW_FOLLOWER = "VIEW_FOLLOWER"
    NAMESPACE_OWNER = "NAMESPACE_OWNER"
    RULE = "RULE"
    ESCALATION = "ESCALATION"
    PARTICIPANT = "PARTICIPANT"
    OPERATOR = "OPERATOR"
    NONE = "NONE"


class Audience(Value, frozen=True, omit_defaults=True):
    """One way to one destination. An email channel is an audience for each of its addresses."""

    kind: AudienceKind
    channel_id: int | None = None
    user_id: int | None = None
    address: str | None = None
    # For a custom address.
    cleared_namespace_ids: Ids = ()
    followed_id: int | None = None
    rule_id: int | None = None

    @property
    def destination(self) -> str | None:
        """None for a user who has no address."""
        if self.address:
            return mail_destination(self.address)
        return channel_destination(self.channel_id) if self.channel_id else None

    @property
    def is_custom_address(self) -> bool:
        return self.channel_id is None and self.user_id is None


def mail_destination(address: str) -> str:
    return f"mail:{address.lower()}"


def channel_destination(channel_id: int) -> str:
    return f"channel:{channel_id}"


def address_of(destination: str) -> str | None:
    return destination.removeprefix("mail:") if destination.startswith("mail:") else None


def channel_id_of(destination: str) -> int | None:
    return None if address_of(destination) else int(destination.removeprefix("channel:"))


class Reach(StrEnum):
    SOMEBODY = "SOMEBODY"
    NOBODY = "NOBODY"
    UNDECIDED = "UNDECIDED"


class Reason(StrEnum):
    TOLD = "TOLD"
    TOLD_ANOTHER_WAY = "TOLD_ANOTHER_WAY"
    NOT_VISIBLE = "NOT_VISIBLE"
    HALTED = "HALTED"
    NOTIFICATIONS_OFF = "NOTIFICATIONS_OFF"
    PAUSED = "PAUSED"
    ENVIRONMENT_PAUSED = "ENVIRONMENT_PAUSED"
    SUITE_OFF = "SUITE_OFF"
    BELOW_SUITE_THRESHOLD = "BELOW_SUITE_THRESHOLD"
    WITHIN_ALLOWED_ERRORS = "WITHIN_ALLOWED_ERRORS"
    BELOW_MINIMUM_DROP = "BELOW_MINIMUM_DROP"
    NOT_IN_FORMAT = "NOT_IN_FORMAT"
    BELOW_THRESHOLD = "BELOW_THRESHOLD"
    REPEAT = "REPEAT"
    FLAPPING = "FLAPPING"
    ACKNOWLEDGED = "ACKNOWLEDGED"
    SAME_INCIDENT = "SAME_INCIDENT"
    ALREADY_OVER = "ALREADY_OVER"
    OLD_FAILURE = "OLD_FAILURE"
    NOT_TOLD_OF_FAILURE = "NOT_TOLD_OF_FAILURE"
    NO_ADDRESS = "NO_ADDRESS"
    NOT_FOLLOWING = "NOT_FOLLOWING"
    SET_ASIDE = "SET_ASIDE"


class Verdict(Value, frozen=True, omit_defaults=True):
    audience: Audience
    reason: Reason
    delivery_id: int | None = None


class Decision(Value, frozen=True):
    """The verdicts on one event."""

    position: int
    alert_id: int | None
    at: datetime
    kind: str
    verdicts: tuple[Verdict, ...]


class Listener(Value, frozen=True):
    """A destination that has been told of an alert."""

    alert_id: int
    destination: str
    audience: Audience
    awaits_end: bool
    thread_id: int


class Briefing(Value, frozen=True):
    """What a destination, other than a webhook, has heard in one thread about one incident.

    A thread has the id of the alert that began it, and its alerts leave it only all together.
    """

    thread_id: int
    destination: str
    audience: Audience
    # The worst that it has been told of.
    severity: Severity
    began_at: datetime
    # Of its last message. In the future while a digest waits.
    told_at: datetime
    open_count: int = 0
    # The latest alert of the problem that it has been told is flapping.
    flapping_id: int | None = None
    promoted_at: datetime | None = None
    escalate_at: datetime | None = None
    # Followers wait for its next message, with no digest to come.
    has_untold: bool = False

    @property
    def is_live(self) -> bool:
        return self.open_count > 0 or self.flapping_id is not None


class DeferredAlert(Value, frozen=True):
    alert_id: int
    position: int
    due_at: datetime


class DeliveryStatus(StrEnum):
    PENDING = "PENDING"
    DELIVERED = "DELIVERED"
    FAILED = "FAILED"


class Delivery(Value, frozen=True):
    """One notice to one destination. Those in a digest share a message, and so its fate."""

    id: int
    destination: str
    audience: Audience
    notice: Notice
    created_at: datetime
    # When it was created, or last asked to be delivered again.
    queued_at: datetime
    due_at: datetime
    channel_id: int | None = None
    alert_id: int | None = None
    # Those of one thread reach their destination in order. A rule's is its id, negated.
    thread_id: int | None = None
    # Its entity, then any test.
    entity_ids: Ids = ()
    title: str | None = None
    # Those that wait together with the same bundle go as one message.
    bundle: str | None = None
    # The id of its message's first delivery. None until that is settled.
    message_id: int | None = None
    status: DeliveryStatus = DeliveryStatus.PENDING
    attempt_count: int = 0
    finished_at: datetime | None = None
    failure: Failure | None = None


class DeliveryFilter(Value, frozen=True):
    statuses: tuple[DeliveryStatus, ...] = ()
    channel_ids: Ids = ()
    alert_ids: Ids = ()
    failures: tuple[Failure, ...] = ()
    address: str | None = None
    since: datetime | None = None


class Attempt(Value, frozen=True):
    message_id: int
    number: int
    at: datetime
    failure: Failure | None
    detail: str | None


class Destination(Value, frozen=True):
    destination: str
    lease: int | None = None
    leased_until: datetime | None = None
    # When it will again be able to take a whole burst.
    rested_at: datetime | None = None
    backed_off_until: datetime | None = None
    failure_count: int = 0
    failing_since: datetime | None = None
    last_failure: Failure | None = None
    last_success_at: datetime | None = None
    # Whether admins have been told of its current run of failures.
    is_reported: bool = False


class ChannelHealth(Value, frozen=True):
    is_failing: bool
    failure_count: int
    failing_since: datetime | None
    last_failure: Failure | None
    last_success_at: datetime | None
    pending_count: int
