"""What a configuration file can say. Its keys are these fields' names, and it holds no ids."""

from collections.abc import Mapping

from model.activity import RuleSource
from model.channels import ChannelKind
from model.messages import Mention
from model.rules import Clause, Relation
from model.severity import Severity
from model.suites import SuiteThreshold
from model.values import Value

# Keys and list positions, from the top of the file.
Path = tuple[str, ...]


class Secret(Value, frozen=True):
    """Stands for the value of an environment variable. In a diff it names none."""

    variable: str = ""


def may_hold_credentials(url: str) -> bool:
    return "@" in url or "?" in url


class Entry(Value, frozen=True, rename="camel"):
    pass


class Webhook(Entry, frozen=True):
    url: Secret
    signing_secret: Secret | None = None


class SlackWebhook(Entry, frozen=True):
    url: Secret


class OddWebhook(Entry, frozen=True):
    url: Secret


class SlackBot(Entry, frozen=True):
    token: Secret
    channel: str
    api_url: Secret | str | None = None


class Teams(Entry, frozen=True):
    url: Secret
    mentions: tuple[Mention, ...] = ()


class Email(Entry, frozen=True):
    addresses: tuple[str, ...]


class PagerDuty(Entry, frozen=True):
    routing_key: Secret
    url: Secret | str | None = None


# Each is under the key that is its kind in lower case.
DESTINATION_TYPES: dict[ChannelKind, type[Entry]] = {
    ChannelKind.WEBHOOK: Webhook,
    ChannelKind.SLACK_WEBHOOK: SlackWebhook,
    ChannelKind.SLACK_BOT: SlackBot,
    ChannelKind.TEAMS: Teams,
    ChannelKind.EMAIL: Email,
    ChannelKind.PAGERDUTY: PagerDuty,
    ChannelKind.ODD_WEBHOOK: OddWebhook,
}


class EscalationEntry(Entry, frozen=True):
    channel: str
    after_minutes: int


class ChannelEntry(Entry, frozen=True):
    name: str
    webhook: Webhook | None = None
    slack_webhook: SlackWebhook | None = None
    slack_bot: SlackBot | None = None
    teams: Teams | None = None
    email: Email | None = None
    pagerduty: PagerDuty | None = None
    odd_webhook: OddWebhook | None = None
    is_default: bool = False
    is_paused: bool = False
    minimum_severity: Severity = Severity.WARN
    shows_owners: bool = True
    shows_example_values: bool = False
    downstream_depth: int = 1
    owners: tuple[str, ...] = ()
    cleared_namespaces: tuple[str, ...] = ()
    escalation: EscalationEntry | None = None

    @property
    def kind(self) -> ChannelKind:
        return next(kind for kind in ChannelKind if getattr(self, kind.lower()))


class DestinationEntry(Entry, frozen=True):
    channel: str | None = None
    user: str | None = None
    relation: Relation | None = None


class DigestEntry(Entry, frozen=True):
    cron: str
    time_zone: str = "UTC"


class RuleEntry(Entry, frozen=True, kw_only=True):
    name: str
    source: RuleSource
    filters: tuple[Clause, ...] = ()
    triggers: tuple[Clause, ...] = ()
    destinations: tuple[DestinationEntry, ...]
    is_enabled: bool = True
    is_on_change_only: bool = False
    failures_in_a_row: int = 1
    digest: DigestEntry | None = None


class PolicyEntry(Entry, frozen=True):
    suite: str
    is_enabled: bool = True
    threshold: SuiteThreshold = SuiteThreshold.WARN
    allowed_error_percent: float = 0
    channels: tuple[str, ...] = ()


class OwnershipEntry(Entry, frozen=True):
    entity: str
    owners: tuple[str, ...]


# The fields of which exactly one is given.
CHOICES: dict[type[Value], tuple[str, ...]] = {
    ChannelEntry: tuple(kind.lower() for kind in ChannelKind),
    DestinationEntry: DestinationEntry.__struct_fields__,
}


class Config(Entry, frozen=True):
    """Entries by their place in their section. None: the file has no such section."""

    channels: Mapping[int, ChannelEntry] | None = None
    rules: Mapping[int, RuleEntry] | None = None
    suite_policies: Mapping[int, PolicyEntry] | None = None
    ownership: Mapping[int, OwnershipEntry] | None = None
