from datetime import date, datetime

from domain.insights import reading
from domain.insights.reading import Question
from model.alerts import AlertFilter
from model.catalog import DataSource, Namespace, Owner, Tag
from model.insights import EntityFigures, Figures, OwnerFigures, Period, PeriodFigures
from resolvers.context import Context
from resolvers.filters import GroupsInput, ids_in


def _filter(given: GroupsInput | None) -> AlertFilter:
    if given is None:
        return AlertFilter()
    return AlertFilter(
        owner_ids=ids_in(Owner, given.owner_ids),
        source_ids=ids_in(DataSource, given.data_source_ids),
        namespace_ids=ids_in(Namespace, given.namespace_ids),
        tag_ids=ids_in(Tag, given.tag_ids),
    )


def insights(
    context: Context, first: date | None, last: date | None, given: GroupsInput | None
) -> Question:
    return reading.ask(context.sight, first, last, _filter(given))


def first_day(context: Context, question: Question) -> date:
    return question.days.first


def last_day(context: Context, question: Question) -> date:
    return question.days.last


async def rolled_up_at(context: Context, question: Question) -> datetime | None:
    return await reading.complete_at(context.sight)


async def total(context: Context, question: Question) -> Figures:
    return await reading.total(context.sight, question)


async def by_period(context: Context, question: Question, period: Period) -> list[PeriodFigures]:
    return await reading.by_period(context.sight, question, period)


async def by_owner(context: Context, question: Question, first: int) -> list[OwnerFigures]:
    return await reading.by_owner(context.sight, question, first)


async def noisiest(context: Context, question: Question, first: int) -> list[EntityFigures]:
    return await reading.noisiest(context.sight, question, first)
