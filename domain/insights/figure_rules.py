"""Ranges of days, their periods, and the statistics of durations."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

import numpy

from model.errors import Invalid
from model.insights import KEPT, Days, Durations, Period

USUAL_DAYS = 30
_DAY = timedelta(days=1)


def checked_days(first: date | None, last: date | None, today: date) -> Days:
    """A last day that is still to come is today: east of UTC, a client's today may be."""
    oldest = today - KEPT
    for name, day in (("firstDay", first), ("lastDay", last)):
        if day and day < oldest:
            raise Invalid(f"Insights are kept for two years: `{name}` is before {oldest}.", name)
    if first and last and last < first:
        raise Invalid(f"`lastDay` ({last}) is before `firstDay` ({first}).", "lastDay")
    if first and first > today:
        raise Invalid(f"`firstDay` ({first}) is after today, which is {today} in UTC.", "firstDay")
    last = min(last or today, today)
    return Days(first or max(oldest, last - (USUAL_DAYS - 1) * _DAY), last)


def period_of(day: date, period: Period) -> Days:
    match period:
        case Period.DAY:
            return Days(day, day)
        case Period.WEEK:
            monday = day - day.weekday() * _DAY
            return Days(monday, monday + 6 * _DAY)
        case Period.MONTH:
            first = day.replace(day=1)
            return Days(first, (first + 31 * _DAY).replace(day=1) - _DAY)


def periods_over(days: Days, period: Period) -> Iterator[Days]:
    """Whole periods, so the first and last may reach beyond the days."""
    day = days.first
    while day <= days.last:
        yield (whole := period_of(day, period))
        day = whole.last + _DAY


def durations(seconds: Sequence[int]) -> Durations:
    if not seconds:
        return Durations()
    ordered, count = numpy.sort(numpy.array(seconds, dtype=numpy.int64)), len(seconds)
    return Durations(
        count=count,
        mean_seconds=float(ordered.mean()),
        median_seconds=float(ordered[(count - 1) // 2] + ordered[count // 2]) / 2,
        p90_seconds=float(ordered[(9 * count - 1) // 10]),
    )
