"""The quality score of a dataset or business rule, and its drops."""

from datetime import datetime

from model.checks import Measurement
from model.values import Tagged, Value


class CheckState(Value, frozen=True):
    """A test's head, as a score reads it."""

    test_id: int
    is_failing: bool
    reason: str | None
    measurement: Measurement | None


class Scoring(Value, frozen=True):
    """An entity's score at its latest execution."""

    entity_id: int
    # The log's end at that time.
    position: int
    score: float | None
    # By test, from 0 to 1. None for one that had never run.
    credits: dict[int, float | None]
    # The score that closes its QUALITY_DROP alert.
    fell_from: float | None = None


class QualityPoint(Value, frozen=True):
    entity_id: int
    at: datetime
    score: float


class QualityDrop(Tagged, frozen=True):
    score: float
    previous_score: float | None
    previous_position: int
    failing: tuple[CheckState, ...]
    # The tests that were added since the previous execution, and have never run.
    unexecuted_ids: tuple[int, ...]
    is_held: bool = False
    alert_id: int | None = None
