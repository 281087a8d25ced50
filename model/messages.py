"""The one message model that every channel renders, and what can come of sending it.

All text in it is plain and untrusted. It is already cleared for its destination.
"""

from datetime import datetime, timedelta
from enum import StrEnum

from model.activity import ActivityKind, Aspect, RuleSource
from model.alerts import AlertStatus, AlertType, RunStatus
from model.catalog import EntityKind
from model.severity import Severity
from model.shapes import Link
from model.values import Ids, Tagged, Value


class NoticeKind(StrEnum):
    OPENED = "OPENED"
    # A new schema finding or a new start of an anomaly, on an alert that is open.
    RECURRED = "RECURRED"
    ESCALATED = "ESCALATED"
    REOPENED = "REOPENED"
    ACKNOWLEDGED = "ACKNOWLEDGED"
    RESOLVED = "RESOLVED"
    RECOVERED = "RECOVERED"
    # Closed by the system, with no claim that anything recovered.
    CLOSED = "CLOSED"
    STILL_OPEN = "STILL_OPEN"
    # It joined an incident that the destination knows of, and waits for that one's digest.
    FOLLOWED = "FOLLOWED"
    PROMOTED = "PROMOTED"
    UNACKNOWLEDGED = "UNACKNOWLEDGED"
    ASSIGNED = "ASSIGNED"
    COMMENTED = "COMMENTED"
    RULE_MATCHED = "RULE_MATCHED"
    SUITE_FAILED = "SUITE_FAILED"
    SUITE_PASSED = "SUITE_PASSED"
    QUALITY_DROPPED = "QUALITY_DROPPED"
    ENTITY_CHANGED = "ENTITY_CHANGED"
    ENTITY_DELETED = "ENTITY_DELETED"
    CHANNEL_FAILING = "CHANNEL_FAILING"
    TOKEN_EXPIRING = "TOKEN_EXPIRING"
    TEST = "TEST"

    @property
    def ends_an_alert(self) -> bool:
        return self in ("RESOLVED", "RECOVERED", "CLOSED")


class Figures(Value, frozen=True, omit_defaults=True):
    """What a check measured, for the small print."""

    expected: str | None = None
    observed: str | None = None
    previous: str | None = None
    examples: tuple[str, ...] = ()


class CheckStatus(StrEnum):
    FAILED = "FAILED"
    STILL_FAILING = "STILL_FAILING"
    NOT_EXECUTED = "NOT_EXECUTED"
    RECOVERED = "RECOVERED"
    CLOSED = "CLOSED"


class CheckFacts(Value, frozen=True, omit_defaults=True):
    """One test in the list of a suite's run or of a quality drop."""

    # It is left out of an attempt once the destination may no longer see one of these.
    entity_ids: Ids
    name: str
    status: CheckStatus
    sentence: str
    url: str
    severity: Severity | None = None
    data_source: str | None = None
    alert_id: str | None = None
    failing_for: timedelta | None = None
    figures: Figures | None = None
    is_escalated: bool = False


class SuiteFacts(Value, frozen=True):
    run_name: str | None
    check_count: int
    failed_count: int
    trigger: str | None = None


class QualityFacts(Value, frozen=True):
    previous_score: float
    score: float
    # The checks behind the drop that this destination may not see.
    hidden_count: int = 0


class AlertFacts(Value, frozen=True, omit_defaults=True):
    id: str
    type: AlertType
    status: AlertStatus
    severity: Severity
    # The problem itself. A notice's `sentence` says what has now happened to it.
    summary: str
    occurrence_count: int
    opened_at: datetime
    # Until the notice, or until the alert closed.
    failing_for: timedelta
    test_name: str | None = None
    suite_name: str | None = None
    # What started the run, such as "schedule".
    trigger: str | None = None
    error_lines: tuple[str, ...] = ()
    figures: Figures | None = None


class EventFacts(Value, frozen=True):
    """An event that a rule matched, with the result that it was, if it was one."""

    id: str
    rule_id: str
    rule_name: str
    source: RuleSource
    kinds: tuple[ActivityKind, ...]
    name: str
    actor: str | None
    is_bot: bool
    changes: tuple[Aspect, ...]
    statuses: tuple[RunStatus, ...]
    severity: Severity | None
    failures_in_a_row: int | None
    run_name: str | None
    started_at: datetime | None
    ended_at: datetime | None
    error_lines: tuple[str, ...]
    figures: Figures | None
    # Of an event that is about no entity, by which its access is judged again.
    data_source_id: int | None = None


class Cause(Value, frozen=True):
    # It is left out of an attempt once the destination may no longer see one of these.
    entity_ids: Ids
    sentence: str
    # None while it is halted.
    alert_id: str | None
    owners: tuple[str, ...]


class IncidentFacts(Value, frozen=True, omit_defaults=True):
    id: str
    url: str
    is_root: bool
    # None where the destination may not see it.
    cause: Cause | None
    open_count: int
    has_followers: bool = False
    is_flapping: bool = False
    assignee: str | None = None
    acknowledged_by: str | None = None


class EntityFacts(Value, frozen=True, omit_defaults=True):
    id: str
    oddrn: str
    name: str
    kind: EntityKind
    data_source: str | None = None
    namespace: str | None = None
    owners: tuple[str, ...] = ()
    # The names of the nearest, and how many there are in all.
    downstream: tuple[str, ...] = ()
    downstream_count: int = 0
    # A data source that describes these is not reporting.
    may_lack_downstream: bool = False
    # Of those that are named, by which their access is judged again.
    downstream_ids: Ids = ()


class Notice(Value, frozen=True, omit_defaults=True):
    """One thing to tell."""

    kind: NoticeKind
    at: datetime
    sentence: str
    alert: AlertFacts | None = None
    entity: EntityFacts | None = None
    # Only http(s). The first leads to the alert or entity in Tocsin.
    links: tuple[Link, ...] = ()
    # What the person who resolved or reopened it wrote.
    note: str | None = None
    incident: IncidentFacts | None = None
    # The other alerts of its incident that go in the same message.
    others: tuple["Notice", ...] = ()
    event: EventFacts | None = None
    suite: SuiteFacts | None = None
    quality: QualityFacts | None = None
    checks: tuple[CheckFacts, ...] = ()


class OddFacts(Value, frozen=True):
    alert_id: int
    alert_type: AlertType
    # Occurrences, each as its time and description.
    chunks: tuple[tuple[datetime, str], ...]
    entity: EntityFacts
    downstream: tuple[EntityFacts, ...] = ()
    updated_by: str | None = None


class Message(Value, frozen=True):
    """One notice or, for a channel that people read, a digest of several in the order they came."""

    # The same on every attempt. Letters, digits and underscores, and unique across installations.
    id: str
    notices: tuple[Notice, ...]
    # Where all of a digest can be seen.
    list_url: str
    # The same in every message about one alert, and unique across installations. None for a digest
    # and for what is not about an alert.
    thread_key: str | None = None
    # What `Sent.receipt` was for the message that began this thread at this destination.
    thread_receipt: str | None = None
    # A digest's heading, where it has a purpose of its own. Otherwise the channel sums it up.
    title: str | None = None
    # Only for an ODD webhook.
    odd: OddFacts | None = None
    # The threads that a suite's run ends without being in them: each receipt, and its last word.
    ended_threads: tuple[tuple[str, Notice], ...] = ()


class WebhookTarget(Tagged, frozen=True):
    url: str
    # Newest first. There are two while one is being rotated out.
    secrets: tuple[str, ...]


class OddWebhookTarget(Tagged, frozen=True):
    url: str


class SlackWebhookTarget(Tagged, frozen=True):
    url: str


class SlackBotTarget(Tagged, frozen=True):
    token: str
    channel: str
    api_url: str = "https://slack.com/api"


class Mention(Value, frozen=True):
    # A user principal name, or an Entra object id.
    id: str
    name: str


class TeamsTarget(Tagged, frozen=True):
    url: str
    mentions: tuple[Mention, ...] = ()


class PagerDutyTarget(Tagged, frozen=True):
    routing_key: str
    url: str = "https://events.pagerduty.com/v2/enqueue"


class MailTarget(Tagged, frozen=True):
    """One address. A channel with several gets a message for each."""

    address: str
    unsubscribe_url: str | None = None


Target = (
    WebhookTarget
    | OddWebhookTarget
    | SlackWebhookTarget
    | SlackBotTarget
    | TeamsTarget
    | PagerDutyTarget
    | MailTarget
)


class Pace(Value, frozen=True):
    """A destination takes `burst` messages at once, and earns another each `interval`."""

    interval: timedelta
    burst: int
    # Whether people read it, so that waiting messages may merge into a digest.
    takes_digests: bool
    edits_threads: bool = False


class Failure(StrEnum):
    RATE_LIMITED = "RATE_LIMITED"
    TIMED_OUT = "TIMED_OUT"
    UNREACHABLE = "UNREACHABLE"
    TLS_FAILED = "TLS_FAILED"
    SERVER_ERROR = "SERVER_ERROR"
    REDIRECTED = "REDIRECTED"
    ADDRESS_NOT_ALLOWED = "ADDRESS_NOT_ALLOWED"
    CREDENTIALS_REFUSED = "CREDENTIALS_REFUSED"
    DESTINATION_GONE = "DESTINATION_GONE"
    RECIPIENT_REFUSED = "RECIPIENT_REFUSED"
    MESSAGE_REFUSED = "MESSAGE_REFUSED"
    WITHDRAWN = "WITHDRAWN"
    NOT_CONFIGURED = "NOT_CONFIGURED"
    INTERNAL = "INTERNAL"


class Sent(Value, frozen=True):
    # What a later message needs to edit this one or reply to it.
    receipt: str | None = None


class NotSent(Value, frozen=True):
    failure: Failure
    # In Tocsin's own words. It never holds a URL, a secret or what the other side wrote.
    detail: str
    is_final: bool = False
    retry_after: timedelta | None = None


SendOutcome = Sent | NotSent
