"""What a test measured, beyond passing or failing."""

from enum import StrEnum

from model.values import Value

MAX_EXAMPLES = 5


class CheckKind(StrEnum):
    UNIQUE = "UNIQUE"
    NOT_NULL = "NOT_NULL"
    ACCEPTED_VALUES = "ACCEPTED_VALUES"
    RELATIONSHIP = "RELATIONSHIP"
    RANGE = "RANGE"
    PATTERN = "PATTERN"
    FRESHNESS = "FRESHNESS"
    ROW_COUNT = "ROW_COUNT"
    PROFILE = "PROFILE"
    CUSTOM = "CUSTOM"


# As Great Expectations and dbt call them.
KINDS_BY_NAME = {
    "expect_column_values_to_be_unique": CheckKind.UNIQUE,
    "expect_column_values_to_not_be_null": CheckKind.NOT_NULL,
    "expect_column_values_to_be_in_set": CheckKind.ACCEPTED_VALUES,
    "expect_column_values_to_not_be_in_set": CheckKind.ACCEPTED_VALUES,
    "expect_column_values_to_be_between": CheckKind.RANGE,
    "expect_column_values_to_match_regex": CheckKind.PATTERN,
    "unique": CheckKind.UNIQUE,
    "not_null": CheckKind.NOT_NULL,
    "accepted_values": CheckKind.ACCEPTED_VALUES,
    "relationships": CheckKind.RELATIONSHIP,
}


class Measurement(Value, frozen=True, omit_defaults=True):
    kind: CheckKind = CheckKind.CUSTOM
    column: str | None = None
    failed_count: float | None = None
    row_count: float | None = None
    # For FRESHNESS, these four are ages in seconds.
    value: float | None = None
    minimum: float | None = None
    maximum: float | None = None
    previous_value: float | None = None
    # The producer's own words, where numbers do not say it.
    expected: str | None = None
    observed: str | None = None
    # Set for a check that counts proportionally towards a quality score.
    pass_percent: float | None = None
    # Values from the data. No summary or description holds them.
    examples: tuple[str, ...] = ()
    could_not_execute: bool = False


NOTHING_MEASURED = Measurement()
