"""The base classes of model values."""

from collections.abc import Callable
from datetime import UTC, datetime
from hashlib import blake2b

import msgspec

Ids = tuple[int, ...]
Clock = Callable[[], datetime]

START_OF_TIME = datetime(1, 1, 1, tzinfo=UTC)
END_OF_TIME = datetime(9999, 12, 31, tzinfo=UTC)


class Value(msgspec.Struct, frozen=True, gc=False):
    """Immutable, and so never part of a cycle that the garbage collector has to find."""


class Tagged(Value, frozen=True, tag=True, tag_field="of"):
    """A value stored as JSON beside others. Its class and field names are a storage format."""


class Record(Tagged, frozen=True):
    """A row that every process keeps in memory. Each event that changes it carries it whole."""

    id: int


def utc_now() -> datetime:
    return datetime.now(UTC)


def digest(value: object) -> int:
    """A stable 64-bit hash that fits a Postgres bigint."""
    encoded = msgspec.json.encode(value, order="deterministic")
    return int.from_bytes(blake2b(encoded, digest_size=8).digest(), signed=True)
