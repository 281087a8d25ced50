"""Who follows an entity, or a whole view."""

from enum import StrEnum

from model.alerts import AlertView
from model.values import Record, Value


class RecipientScope(StrEnum):
    FAILURE = "FAILURE"
    CHANGE = "CHANGE"
    QUALITY = "QUALITY"


class Recipient(Value, frozen=True, omit_defaults=True):
    """Exactly one of `user_id`, `email` and `channel_id` is set."""

    scopes: tuple[RecipientScope, ...]
    user_id: int | None = None
    # In lower case.
    email: str | None = None
    channel_id: int | None = None
    # In percentage points. None: any drop.
    minimum_drop: float | None = None
    # It hears only of events after this place in the log.
    since_position: int = 0
    # Who added it. A custom address is told only what an outsider may see, unless an admin added it
    # while the entity was restricted: then it is cleared for these namespaces.
    added_by_id: int | None = None
    cleared_namespace_ids: tuple[int, ...] = ()
    # When QUALITY was turned on, and the score then, from which its first drop is measured.
    quality_since_position: int = 0
    starting_score: float | None = None


class RecipientConfig(Record, frozen=True):
    """The recipients of the entity with the same id."""

    version: int = 0
    recipients: tuple[Recipient, ...] = ()


class FollowedView(Value, frozen=True):
    view: AlertView
    # Mail of each alert as it happens.
    is_live: bool = True
    # The hour, in UTC, of a daily mail of what is still open. None: no such mail.
    digest_hour: int | None = None
    since_position: int = 0


class Following(Record, frozen=True):
    """The views that the user with the same id follows."""

    views: tuple[FollowedView, ...] = ()
