"""Each figure is taken over the alerts that the viewer sees and asks about, and no others."""

from dataclasses import dataclass
from datetime import date, datetime

from msgspec.structs import replace
from pyroaring import BitMap

from domain.access.visibility import Sight
from domain.alerts.selection import select
from domain.insights import figure_rules
from domain.insights.counting_rules import day_of
from model.alerts import AlertFilter
from model.entity_sets import EntitySet
from model.errors import Invalid, LimitExceeded
from model.insights import Days, EntityFigures, Figures, OwnerFigures, Period, PeriodFigures
from model.paging import MAX_PAGE_SIZE
from persistence import insights, roll_ups
from persistence.insights import NO_OWNER, Scope, Sums


@dataclass(frozen=True, slots=True)
class Question:
    days: Days
    wanted: AlertFilter


def ask(sight: Sight, first: date | None, last: date | None, wanted: AlertFilter) -> Question:
    return Question(figure_rules.checked_days(first, last, day_of(sight.store.clock())), wanted)


def _scope(sight: Sight, question: Question) -> Scope:
    criteria, end = select(sight, question.wanted), sight.store.mirror.end
    return Scope(question.days, criteria.within, criteria.hidden, end.last_entity_id)


def _figures(sums: Sums | None) -> Figures:
    if sums is None:
        return Figures()
    return Figures(
        alert_count=sums.alert_count,
        incident_count=sums.incident_count,
        message_count=sums.message_count,
        alerts_per_message=sums.told_count / sums.message_count if sums.message_count else None,
        time_to_acknowledge=figure_rules.durations(sums.acknowledge_seconds),
        time_to_resolve=figure_rules.durations(sums.resolve_seconds),
    )


def _check_size(first: int) -> None:
    if first < 0:
        raise Invalid("`first` cannot be negative.", "first")
    if first > MAX_PAGE_SIZE:
        raise LimitExceeded(f"`first` is {first:,}, and may be at most {MAX_PAGE_SIZE}.")


async def complete_at(sight: Sight) -> datetime | None:
    return (await roll_ups.read_state(sight.store.database.readers)).complete_at


async def total(sight: Sight, question: Question) -> Figures:
    return _figures(await insights.total(sight.store.database.readers, _scope(sight, question)))


async def by_period(sight: Sight, question: Question, period: Period) -> list[PeriodFigures]:
    sql, days = sight.store.database.readers, question.days
    found = await insights.by_period(sql, _scope(sight, question), period)
    return [
        PeriodFigures(
            max(whole.first, days.first),
            min(whole.last, days.last),
            _figures(found.get(whole.first)),
        )
        for whole in figure_rules.periods_over(days, period)
    ]


async def by_owner(sight: Sight, question: Question, first: int) -> list[OwnerFigures]:
    _check_size(first)
    records, scope = sight.store.mirror.records, _scope(sight, question)
    entities = map(records.entities.get, range(1, scope.last_entity_id + 1))
    owners = [entity.owner_ids if entity else () for entity in entities]
    found = await insights.by_owner(sight.store.database.readers, scope, owners)
    named = question.wanted.owner_ids
    rows = [
        OwnerFigures(None if key == NO_OWNER else records.owners[key], _figures(sums))
        for key, sums in found.items()
        if not named or key in named
    ]
    rows.sort(key=lambda it: (-it.figures.alert_count, not it.owner, it.owner and it.owner.name))
    return rows[:first]


async def noisiest(sight: Sight, question: Question, first: int) -> list[EntityFigures]:
    _check_size(first)
    sql, scope = sight.store.database.readers, _scope(sight, question)
    if not (ids := await insights.noisiest(sql, scope, first)):
        return []
    found = await insights.by_entity(sql, replace(scope, within=EntitySet(BitMap(ids))))
    return [EntityFigures(each, _figures(found.get(each.id))) for each in sight.entities(ids)]
