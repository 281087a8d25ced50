from datetime import datetime
from enum import StrEnum

from model.alerts import Severity
from model.values import Ids, Record


class ChannelKind(StrEnum):
    WEBHOOK = "WEBHOOK"
    SLACK_WEBHOOK = "SLACK_WEBHOOK"
    SLACK_BOT = "SLACK_BOT"
    TEAMS = "TEAMS"
    EMAIL = "EMAIL"
    PAGERDUTY = "PAGERDUTY"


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
