from datetime import datetime, timedelta
from enum import Enum

from model.alerts import AlertType
from model.values import Record, Value


class HaltDuration(Enum):
    HALF_HOUR = timedelta(minutes=30)
    HOUR = timedelta(hours=1)
    THREE_HOURS = timedelta(hours=3)
    DAY = timedelta(days=1)
    WEEK = timedelta(weeks=1)


HaltEnd = timedelta | datetime


class Halt(Value, frozen=True):
    entity_id: int
    type: AlertType
    ends_at: datetime
    set_at: datetime
    set_by_id: int


class HaltConfig(Record, frozen=True):
    """The halts of the entity with the same id."""

    version: int = 0
    halts: tuple[Halt, ...] = ()

    def in_force(self, now: datetime) -> list[Halt]:
        return [halt for halt in self.halts if now < halt.ends_at]


class WindowTarget(Value, frozen=True):
    """Exactly one field is set."""

    source_id: int | None = None
    tag_id: int | None = None
    root_id: int | None = None


class MaintenanceWindow(Record, frozen=True):
    target: WindowTarget
    types: tuple[AlertType, ...]
    starts_at: datetime
    ends_at: datetime
    reason: str
    set_at: datetime
    set_by_id: int

    def is_in_force(self, now: datetime) -> bool:
        return self.starts_at <= now < self.ends_at
