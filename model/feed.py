"""What subscribers are sent."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from model.activity import Activity
from model.alerts import Alert
from model.errors import Invalid
from model.events import AlertEventKind
from model.incidents import IncidentUpdate
from model.values import Value


class EventCursor(Value, frozen=True):
    """A place in the log, and a fingerprint of the entities that a list covered there."""

    position: int
    stamp: int
    last_entity_id: int
    fingerprint: int

    def __str__(self) -> str:
        return f"{self.position:x}.{self.stamp:x}.{self.last_entity_id:x}.{self.fingerprint:x}"

    @classmethod
    def parse(cls, text: str, argument: str) -> "EventCursor":
        try:
            position, stamp, last_entity_id, fingerprint = (int(n, 16) for n in text.split("."))
            if position >= 0 and last_entity_id >= 0:
                return cls(position, stamp, last_entity_id, fingerprint)
        except ValueError:
            pass
        raise Invalid(
            f"`{argument}` must be the eventCursor of a page or the cursor of a batch.", argument
        )


class AlertEvent(Value, frozen=True):
    kind: AlertEventKind
    at: datetime
    alert_number: int
    alert: Alert | None
    is_match: bool


@dataclass(slots=True)
class AlertEventBatch:
    cursor: str
    is_reset: bool
    events: Sequence[AlertEvent | IncidentUpdate | Activity]
    # Shared by the batches that hold the same events, so that each is encoded once.
    renderings: dict[Hashable, Any]
    # The namespaces that its subscriber may not see into.
    barred: frozenset[int]
