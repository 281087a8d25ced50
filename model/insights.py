"""The daily roll-ups, and the figures that are read from them. Days are UTC."""

from datetime import date, datetime, timedelta
from enum import StrEnum

from model.alerts import StatusReason
from model.catalog import Entity, Owner
from model.values import Ids, Value

KEPT = timedelta(days=731)
# Stands for no test in a key, where Postgres allows no null.
NO_TEST = 0

# A day, an entity's id and a test's.
DayKey = tuple[date, int, int]


class RollUpState(Value, frozen=True):
    id: int
    # The last event that has been counted.
    position: int
    # All that had happened by then has been counted.
    complete_at: datetime | None


class DayRollUp(Value, frozen=True):
    """One day of one entity and test. Its incidents and messages concern nothing else."""

    day: date
    entity_id: int
    test_id: int
    alert_count: int = 0
    incident_count: int = 0
    message_count: int = 0
    told_count: int = 0
    # One for each incident. Most days have one, so this is smaller than any histogram.
    acknowledge_seconds: tuple[int, ...] = ()
    resolve_seconds: tuple[int, ...] = ()

    @property
    def key(self) -> DayKey:
        return self.day, self.entity_id, self.test_id


class AlertTimes(Value, frozen=True):
    incident_id: int
    entity_id: int
    test_id: int | None
    status_reason: StatusReason
    opened_at: datetime
    created_at: datetime
    # None while it is open.
    closed_at: datetime | None
    # When the problem ended by the producer's clock, if that is known.
    ended_at: datetime | None


class CountedIncident(Value, frozen=True):
    """An incident as it was last counted. Each tuple has an item for each entity and test in it.

    One that is shared by several is in no day's roll-up, and is kept as long as those are: how it
    counts depends on which of them the reader sees and asks about.
    """

    id: int
    # It was read at this place in the log, or later.
    position: int
    is_shared: bool
    first_day: date
    last_day: date
    entity_ids: Ids
    test_ids: Ids
    days: tuple[date, ...]
    are_open: tuple[bool, ...]
    # In seconds since 1970.
    starts: tuple[int | None, ...]
    acknowledgements: tuple[int | None, ...]
    resolutions: tuple[int | None, ...]
    # Retention has removed some of its alerts, so this is all that is known of those.
    is_aged: bool = False


class CountedMessage(Value, frozen=True):
    """As for an incident, one that is shared is in no day's roll-up."""

    id: int
    is_shared: bool
    day: date
    finished_at: datetime
    entity_ids: Ids
    test_ids: Ids
    told_counts: tuple[int, ...]


class Period(StrEnum):
    DAY = "DAY"
    WEEK = "WEEK"
    MONTH = "MONTH"


class Days(Value, frozen=True):
    """Both ends are included."""

    first: date
    last: date


class Durations(Value, frozen=True):
    count: int = 0
    mean_seconds: float | None = None
    median_seconds: float | None = None
    p90_seconds: float | None = None


class Figures(Value, frozen=True):
    alert_count: int = 0
    incident_count: int = 0
    message_count: int = 0
    alerts_per_message: float | None = None
    time_to_acknowledge: Durations = Durations()
    time_to_resolve: Durations = Durations()


class PeriodFigures(Value, frozen=True):
    first_day: date
    last_day: date
    figures: Figures


class OwnerFigures(Value, frozen=True):
    owner: Owner | None
    figures: Figures


class EntityFigures(Value, frozen=True):
    entity: Entity
    figures: Figures
