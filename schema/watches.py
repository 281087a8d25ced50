"""Watching jobs for unusual durations and for being overdue."""

import strawberry

from model import watches as model
from resolvers import quality
from schema.fields import computed, optional, plain


@strawberry.type(description="How a job is watched. A null setting follows the installation's.")
class JobWatch:
    is_duration_watched: bool = computed(quality.is_duration_watched, "As all settings work out.")
    is_overdue_watched: bool = computed(quality.is_overdue_watched, "As all settings work out.")
    watches_duration: bool | None = plain("Whether it was turned on or off for this job.")
    watches_overdue: bool | None = plain("Whether it was turned on or off for this job.")
    deviations: float | None = plain("How many standard deviations make a duration unusual.")
    margin_percent: float | None = plain("What is added to a learned or cron cadence.")
    cadence_seconds: int | None = plain("The longest time between successes. Null if not set.")
    cron: str | None = plain("When it is to start. Null if not set.")
    time_zone: str | None = plain("Of `cron`. Null: UTC.")


@strawberry.input(
    description="The job's whole settings: an omitted one follows the installation's. Tuning a "
    "check, or giving a schedule, turns that check on."
)
class JobWatchInput:
    watches_duration: bool | None = optional("Turns UNUSUAL_DURATION on or off.")
    watches_overdue: bool | None = optional("Turns OVERDUE on or off.")
    deviations: float | None = optional("From 1 to 100 standard deviations. 0: off.")
    margin_percent: float | None = optional("From 0 to 1,000, added to a learned or cron cadence.")
    cadence_seconds: int | None = optional("It is overdue this long after a success.")
    cron: str | None = optional("A five-field cron schedule of its starts.")
    time_zone: str | None = optional("Of `cron`, such as Europe/Paris. Omitted: UTC.")

    def as_watch(self) -> model.JobWatch:
        return model.JobWatch(id=0, **vars(self))
