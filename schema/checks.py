"""What a test measured."""

import strawberry

from model.checks import MAX_EXAMPLES, CheckKind
from resolvers import suites
from schema.fields import computed, expose_enum, optional, plain

expose_enum(
    CheckKind,
    "What a test checks, which decides how its failure is worded.",
    UNIQUE="No value comes twice.",
    NOT_NULL="No value is missing.",
    ACCEPTED_VALUES="Each value is one of a set.",
    RELATIONSHIP="Each value is found in another table.",
    RANGE="Each value lies within bounds.",
    PATTERN="Each value has a form.",
    FRESHNESS="The newest record is recent. Values and bounds are ages in seconds.",
    ROW_COUNT="The number of rows lies within bounds.",
    PROFILE="A statistic lies within the range that its history leads to expect.",
    CUSTOM="Anything else.",
)


@strawberry.type(description="What a test measured. A field is null if the producer did not say.")
class Measurement:
    kind: CheckKind = plain("What it checks.")
    column: str | None = plain("What it looked at.")
    failed_count: float | None = plain("How many rows broke the rule.")
    row_count: float | None = plain("How many rows it looked at.")
    value: float | None = plain("The figure that it judged.")
    minimum: float | None = plain("The least that the value may be.")
    maximum: float | None = plain("The most that the value may be.")
    previous_value: float | None = plain("The value of the result before.")
    pass_percent: float | None = plain("The share for which it counts in a dataset's quality.")
    could_not_execute: bool = plain("Whether it failed without judging the data.")
    examples: list[str] = plain("Values from the data, unmasked.")
    expected: str | None = computed(suites.expected, "What would have passed, in words.")
    observed: str | None = computed(suites.observed, "What was found, in words.")


@strawberry.input(description="What a test measured. Give what you have.")
class MeasurementInput:
    kind: CheckKind = plain("What it checks.", default=CheckKind.CUSTOM)
    column: str | None = optional("What it looked at.")
    failed_count: float | None = optional("How many rows broke the rule.")
    row_count: float | None = optional("How many rows it looked at.")
    value: float | None = optional("The figure that it judged.")
    minimum: float | None = optional("The least that the value may be.")
    maximum: float | None = optional("The most that the value may be.")
    previous_value: float | None = optional("Omitted: the value of its result before.")
    expected: str | None = optional("In your own words, in place of the bounds.")
    observed: str | None = optional("In your own words, in place of the value.")
    pass_percent: float | None = optional("From 0 to 100: it counts so much in a quality score.")
    could_not_execute: bool = plain("Whether it failed without judging the data.", default=False)
    examples: list[str] | None = optional(
        f"Values from the data. The first {MAX_EXAMPLES} are kept, and masked in messages."
    )
