from datetime import datetime
from enum import StrEnum

from model import messages
from model.messages import Target
from model.routing import channel_destination, mail_destination
from model.severity import Severity
from model.values import Ids, Record, Value


class ChannelKind(StrEnum):
    WEBHOOK = "WEBHOOK"
    SLACK_WEBHOOK = "SLACK_WEBHOOK"
    SLACK_BOT = "SLACK_BOT"
    TEAMS = "TEAMS"
    EMAIL = "EMAIL"
    PAGERDUTY = "PAGERDUTY"
    ODD_WEBHOOK = "ODD_WEBHOOK"

    @property
    def is_webhook(self) -> bool:
        """It hears of each alert by itself, whatever its incident."""
        return self in ("WEBHOOK", "ODD_WEBHOOK")

    @property
    def takes_only_alerts(self) -> bool:
        return self in ("PAGERDUTY", "ODD_WEBHOOK")

    @property
    def is_for_people(self) -> bool:
        return not (self.is_webhook or self is ChannelKind.PAGERDUTY)


TARGET_TYPES: dict[ChannelKind, type[Target]] = {
    ChannelKind.WEBHOOK: messages.WebhookTarget,
    ChannelKind.ODD_WEBHOOK: messages.OddWebhookTarget,
    ChannelKind.SLACK_WEBHOOK: messages.SlackWebhookTarget,
    ChannelKind.SLACK_BOT: messages.SlackBotTarget,
    ChannelKind.TEAMS: messages.TeamsTarget,
    ChannelKind.EMAIL: messages.MailTarget,
    ChannelKind.PAGERDUTY: messages.PagerDutyTarget,
}


class Escalation(Value, frozen=True):
    """Whom to tell of an incident that nobody has acknowledged in time."""

    channel_id: int
    after_minutes: int


class Channel(Record, frozen=True):
    name: str
    kind: ChannelKind
    # Its target, encrypted. None for EMAIL, which has `addresses`.
    sealed_target: str | None
    addresses: tuple[str, ...]
    # It hears only of events after this place in the log.
    since_position: int
    is_default: bool = False
    is_paused: bool = False
    minimum_severity: Severity = Severity.WARN
    shows_owners: bool = True
    downstream_depth: int = 1
    owner_ids: Ids = ()
    cleared_namespace_ids: Ids = ()
    # When a webhook stops being signed with its previous secret too.
    old_secret_ends_at: datetime | None = None
    # Kept, without its target, so that the delivery log can name it.
    is_deleted: bool = False
    shows_example_values: bool = False
    escalation: Escalation | None = None

    @property
    def destinations(self) -> list[str]:
        return [*map(mail_destination, self.addresses)] or [channel_destination(self.id)]


class ChannelEdit(Value, frozen=True):
    """None leaves a field as it is."""

    name: str | None = None
    is_default: bool | None = None
    is_paused: bool | None = None
    minimum_severity: Severity | None = None
    shows_owners: bool | None = None
    shows_example_values: bool | None = None
    downstream_depth: int | None = None
    owner_names: list[str] | None = None
    cleared_namespace_ids: list[int] | None = None


class IssuedChannel(Value, frozen=True):
    channel: Channel
    signing_secret: str | None
