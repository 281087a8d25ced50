"""Reading a change event, whose parts differ by entity type, by action and by version."""

from datetime import UTC, datetime, timedelta
from typing import Any

from api.ingestion.parsing import read_envelope
from model.errors import Invalid
from model.text import MAX_LONG_TEXT, MAX_NAME, clean_optional

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_9000_MS = 221_845_392_000_000
_LARGEST = 2**53
_CHANGE_LISTS = ("fieldsAdded", "fieldsUpdated", "fieldsDeleted")


def _unwrapped(value: object) -> object:
    """An object or list may come as a string that holds its JSON."""
    if not isinstance(value, str):
        return value
    try:
        return read_envelope(value.encode(), object)
    except Invalid:
        return None


class Document:
    """A JSON object. What is unreadable in it counts as absent, so it never costs the alert."""

    def __init__(self, value: object = None) -> None:
        value = _unwrapped(value)
        self.values: dict[str, Any] = value if isinstance(value, dict) else {}

    def __bool__(self) -> bool:
        return bool(self.values)

    def __getitem__(self, key: str) -> "Document":
        return Document(self.values.get(key))

    def each(self, key: str) -> "list[Document]":
        listed = _unwrapped(self.values.get(key))
        return [Document(each) for each in listed] if isinstance(listed, list) else []

    def text(self, key: str, limit: int = MAX_LONG_TEXT) -> str | None:
        value = self.values.get(key)
        return clean_optional(value, limit) if isinstance(value, str) else None

    def name(self, key: str = "name") -> str | None:
        return self.text(key, MAX_NAME)

    def number(self, key: str) -> float | None:
        value = self.values.get(key)
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return value if is_number and -_LARGEST < self.values[key] < _LARGEST else None

    def time(self, key: str) -> datetime | None:
        ms = self.number(key)
        return _EPOCH + timedelta(milliseconds=ms) if ms and 0 < ms < _YEAR_9000_MS else None


class Event:
    def __init__(self, envelope: Document) -> None:
        self.envelope, self.entity = envelope, envelope["entity"]
        self.type = envelope.text("eventType") or ""
        self.entity_type = envelope.text("entityType") or ""
        self.fqn = envelope.text("entityFullyQualifiedName") or self.entity.text(
            "fullyQualifiedName"
        )
        self.changes = [
            it for key in _CHANGE_LISTS for it in envelope["changeDescription"].each(key)
        ]

    @property
    def at(self) -> datetime:
        if at := self.envelope.time("timestamp"):
            return at
        raise Invalid("The event needs a `timestamp`, in milliseconds since 1970.")

    def changes_of(self, *names: str) -> list[Document]:
        """Each has a `newValue`, an `oldValue`, or both."""
        return [each for each in self.changes if each.text("name") in names]

    def change_of(self, name: str) -> Document:
        return next(iter(self.changes_of(name)), Document())
