"""What a recipient's row may hold, whoever sets it."""

import re
from collections.abc import Collection

from domain.state.records import Records
from model.catalog import EntityKind
from model.errors import Invalid
from model.recipients import Recipient, RecipientConfig, RecipientScope
from model.text import clean
from model.values import Value

MAX_RECIPIENTS = 1_000
_MAX_ADDRESS = 254

_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_ADDRESS = re.compile(rf"{_ATOM}(\.{_ATOM})*@[\w-]+(\.[\w-]+)+")

_NEVER_FAILING = {EntityKind.GLOSSARY, EntityKind.TERM, EntityKind.BUSINESS_RULE}
_SCORED = {
    EntityKind.TABLE,
    EntityKind.VIEW,
    EntityKind.FILE,
    EntityKind.FEATURE_GROUP,
    EntityKind.KAFKA_TOPIC,
    EntityKind.GRAPH_NODE,
    EntityKind.VECTOR_STORE,
    EntityKind.LOOKUP_TABLE,
    EntityKind.BUSINESS_RULE,
    # A table that tests check before any source has declared it.
    EntityKind.UNKNOWN,
}


class Target(Value, frozen=True):
    """Whom a row is for. Exactly one field is set."""

    user_id: int | None = None
    email: str | None = None
    channel_id: int | None = None


class WantedRow(Value, frozen=True):
    """A row as a person gave it. One without scopes asks for its removal."""

    target: Target
    scopes: tuple[RecipientScope, ...]
    minimum_drop: float | None = None


def target_of(row: Recipient) -> Target:
    return Target(row.user_id, row.email, row.channel_id)


def live_rows(records: Records, config: RecipientConfig) -> list[Recipient]:
    """A deleted channel's row is stored until the next save, and never shown."""
    return [
        row
        for row in config.recipients
        if row.channel_id is None or records.live_channel(row.channel_id)
    ]


def available_scopes(kind: EntityKind) -> list[RecipientScope]:
    is_offered = {
        RecipientScope.FAILURE: kind not in _NEVER_FAILING,
        RecipientScope.CHANGE: kind is not EntityKind.TEST_SUITE,
        RecipientScope.QUALITY: kind in _SCORED,
    }
    return [scope for scope in RecipientScope if is_offered[scope]]


def quoted(typed: str) -> str:
    """What a person gave, fit to stand in a message."""
    return repr(clean(typed, 200))


def checked_address(typed: str) -> str:
    """One bare address, so that nothing else can reach a mail header through it."""
    address = typed.strip().lower()
    if len(address) > _MAX_ADDRESS or not _ADDRESS.fullmatch(address):
        message = f"{quoted(typed)} is not one email address, such as ana@example.com."
        raise Invalid(message, "target", "email")
    return address


def checked_drop(drop: float | None, scopes: Collection[RecipientScope]) -> float | None:
    # Written so that NaN fails too.
    if drop is not None and not drop >= 0:
        raise Invalid("A minimum drop is a number from 0 to 100.", "minimumDrop")
    return min(drop, 100.0) if drop and RecipientScope.QUALITY in scopes else None
