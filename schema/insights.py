"""Figures on alerts, incidents and messages, by owner and by period."""

from datetime import date, datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from model.insights import Period
from resolvers import insights
from schema.common import EntityRef
from schema.fields import First, Info, about, computed, expose_enum, optional, plain, resolved
from schema.groupings import Owner

expose_enum(
    Period,
    "A stretch of the calendar, in UTC.",
    name="InsightPeriod",
    DAY="From midnight to midnight.",
    WEEK="From Monday to Sunday.",
    MONTH="A calendar month.",
)


@strawberry.type(description="How long some incidents took. Exact, to the second.")
class Durations:
    count: int = plain("How many incidents were timed.")
    mean_seconds: float | None = plain("Null if none was timed.")
    median_seconds: float | None = plain("Half took no longer. Null if none was timed.")
    p90_seconds: float | None = plain("Nine in ten took no longer. Null if none was timed.")


@strawberry.type(
    description="Figures over some alerts. An incident or a message counts once if any of them is "
    "in it, and an incident is timed by those alone. Its times belong to the day that it opened."
)
class InsightFigures:
    alert_count: int = plain("Alerts opened, by their `openedAt`. A reopening is not another.")
    incident_count: int = plain("Incidents opened, as they are folded now.")
    message_count: int = plain("Messages about alerts that were delivered by mail, Slack or Teams.")
    alerts_per_message: float | None = plain(
        "How many alerts those messages told of, on average. Null if there were none."
    )
    time_to_acknowledge: Durations = plain(
        "From when Tocsin learned of an incident to its first acknowledgement."
    )
    time_to_resolve: Durations = plain(
        "From when Tocsin learned of an incident to the fix of its last alert. Leaves out what is "
        "still open, and what was over before it was reported."
    )


@strawberry.type(description="The figures of one day, week or month.")
class PeriodInsight:
    first_day: date = plain("Its first day that is in the range.")
    last_day: date = plain("Its last day that is in the range.")
    figures: InsightFigures = plain("Over those days.")


@strawberry.type(description="The figures of one owner.")
class OwnerInsight:
    owner: Owner | None = plain("Null for the entities that nobody owns.")
    figures: InsightFigures = plain("Over the alerts on what they own now.")


@strawberry.type(description="The figures of one entity.")
class EntityInsight:
    entity: EntityRef = plain("It may have been deleted since.")
    figures: InsightFigures = plain("Over the alerts on it, those of its tests included.")


@strawberry.type(description="Figures for a range of days, over the alerts the viewer may see now.")
class Insights:
    first_day: date = computed(insights.first_day, "The first day of the range.")
    last_day: date = computed(insights.last_day, "The last day of the range: today at the latest.")
    rolled_up_at: datetime | None = computed(
        insights.rolled_up_at,
        "All that happened before this is counted. Usually under 20 seconds ago. Null until the "
        "first roll-up.",
    )
    total: InsightFigures = computed(insights.total, "Over the whole range.")

    @resolved(list[PeriodInsight], "Every period of the range, oldest first, quiet ones too.")
    @staticmethod
    async def by_period(
        parent: Parent[Any],
        info: Info,
        period: Annotated[Period, about("How long each is.")] = Period.DAY,
    ) -> Any:
        return await insights.by_period(info.context, parent, period)

    @resolved(
        list[OwnerInsight],
        "The owners with anything to count, most alerts first. What several share counts for each.",
    )
    @staticmethod
    async def by_owner(parent: Parent[Any], info: Info, first: First = 50) -> Any:
        return await insights.by_owner(info.context, parent, first)

    @resolved(list[EntityInsight], "The entities on which the most alerts opened, the worst first.")
    @staticmethod
    async def noisiest_entities(parent: Parent[Any], info: Info, first: First = 10) -> Any:
        return await insights.noisiest(info.context, parent, first)


@strawberry.input(
    description="Whose alerts to count, judged as things are now. An entity must meet every field "
    "that is given, with any of its values."
)
class InsightFilter:
    owner_ids: list[strawberry.ID] | None = optional("Entities with one of these owners.")
    data_source_ids: list[strawberry.ID] | None = optional("Entities at home in these sources.")
    namespace_ids: list[strawberry.ID] | None = optional("Entities in these namespaces.")
    tag_ids: list[strawberry.ID] | None = optional("Entities with one of these tags.")


@strawberry.type
class InsightQueries:
    @resolved(Insights, "Noise and response times, from daily roll-ups kept for two years.")
    @staticmethod
    def insights(
        info: Info,
        first_day: Annotated[
            date | None, about("In UTC, at most 731 days ago. Omitted: the range has 30 days.")
        ] = None,
        last_day: Annotated[date | None, about("In UTC, and included. Omitted: today.")] = None,
        filter: Annotated[InsightFilter | None, about("Omitted: every entity.")] = None,
    ) -> Any:
        return insights.insights(info.context, first_day, last_day, filter)
