from datetime import datetime

import strawberry

from model import channels as model
from model.channels import ChannelKind
from model.messages import Failure
from model.severity import Severity
from resolvers import channels
from schema.common import Node
from schema.fields import computed, describes, expose_enum, plain
from schema.groupings import Namespace, Owner

expose_enum(
    ChannelKind,
    "Where a channel leads.",
    WEBHOOK="Signed JSON to any URL.",
    ODD_WEBHOOK="ODD Platform's webhook body, unsigned, to any URL.",
    SLACK_WEBHOOK="A Slack incoming webhook.",
    SLACK_BOT="A Slack channel, through a bot that edits and threads its messages.",
    TEAMS="A Teams workflow.",
    EMAIL="A list of addresses.",
    PAGERDUTY="A PagerDuty service.",
)
expose_enum(
    Failure,
    "Why a message was not delivered.",
    name="DeliveryFailure",
    RATE_LIMITED="The destination asked Tocsin to slow down.",
    TIMED_OUT="It did not answer in time.",
    UNREACHABLE="Its name did not resolve, or the connection failed.",
    TLS_FAILED="Its certificate was not trusted, or it offered no encryption.",
    SERVER_ERROR="It reported a fault of its own.",
    REDIRECTED="It answered with a redirect, which is never followed.",
    ADDRESS_NOT_ALLOWED="Its address is private, and not in TOCSIN_OUTBOUND_ALLOW.",
    CREDENTIALS_REFUSED="It refused the token, key or password.",
    DESTINATION_GONE="It no longer exists.",
    RECIPIENT_REFUSED="The mail server refused the address.",
    MESSAGE_REFUSED="It refused this message.",
    WITHDRAWN="Its destination was removed or lost access, or it was discarded after a restore.",
    NOT_CONFIGURED="A setting is missing, such as TOCSIN_SMTP_URL.",
    INTERNAL="Tocsin could not make the message.",
)


@strawberry.type(description="How a channel is doing. For email, its worst address.")
class ChannelHealth:
    is_failing: bool = plain("Whether its last attempt failed, rate limits apart.")
    failure_count: int = plain("How many attempts in a row have failed.")
    failing_since: datetime | None = plain("Null unless it is failing.")
    last_failure: Failure | None = plain("Null unless it is failing.")
    last_success_at: datetime | None = plain("Null if nothing has been delivered yet.")
    pending_count: int = plain("How many deliveries wait for it.")


@strawberry.type(description="Whom a channel tells when nobody acknowledges an incident in time.")
class Escalation:
    channel: "Channel" = computed(channels.escalation_target, "It is told, and may escalate too.")
    after_minutes: int = plain("From the first message, and from any that says it got worse.")


@describes(model.Channel, "A destination that an admin defined. Its URL or key is never shown.")
class Channel(Node):
    name: str = plain("Unique.")
    kind: ChannelKind = plain("Where it leads.")
    is_default: bool = plain("A default channel hears about every alert, beside whoever else does.")
    is_paused: bool = plain("Whether it is told nothing new, and what is queued for it waits.")
    is_deleted: bool = plain("True only where the delivery log still names it.")
    minimum_severity: Severity = plain("It hears of no failure below this.")
    shows_owners: bool = plain("Whether its messages name owners and users.")
    shows_example_values: bool = plain("Whether values from the data reach it unmasked.")
    downstream_depth: int = plain("How many hops of affected entities its messages list.")
    addresses: list[str] | None = computed(
        channels.addresses, "Of an email channel. Null to all but admins."
    )
    owners: list[Owner] = computed(channels.owners, "It hears of these owners' alerts.")
    cleared_namespaces: list[Namespace] = computed(
        channels.cleared_namespaces, "The restricted namespaces that it may hear of."
    )
    escalation: Escalation | None = computed(channels.escalation, "Null if it has none.")
    health: ChannelHealth = computed(channels.health, "Whether its messages get through.")
