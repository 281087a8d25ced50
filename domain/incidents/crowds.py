"""The faults on an entity that has too many of them to compare each with each."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from heapq import merge
from itertools import groupby
from operator import attrgetter

from domain.incidents import cause_rules
from model.alerts import AlertType
from model.incidents import Fault
from model.values import START_OF_TIME

# Fewer than this are quicker to go through.
LEAST_CROWD = 50


def _place(fault: Fault) -> tuple[object, int]:
    return cause_rules.precedence(fault), fault.id


def _in_order(faults: Iterable[Fault]) -> list[Fault]:
    return sorted(filter(cause_rules.is_foldable, faults), key=_place)


class _ByTime:
    def __init__(self, faults: Sequence[Fault], attribute: str) -> None:
        self._time_of = attrgetter(attribute)
        self._faults = sorted(faults, key=self._time_of)
        self._spans: dict[tuple[datetime, datetime], list[Fault]] = {}

    def between(self, first: datetime, last: datetime) -> list[Fault]:
        if (first, last) not in self._spans:
            start = bisect_left(self._faults, first, key=self._time_of)
            end = bisect_right(self._faults, last, key=self._time_of)
            self._spans[first, last] = _in_order(self._faults[start:end])
        return self._spans[first, last]


class Crowd:
    def __init__(self, faults: Sequence[Fault]) -> None:
        self._faults = faults
        self._by_sighting, self._by_write = _ByTime(faults, "seen_at"), _ByTime(faults, "bad_since")
        self._of_earlier_kinds: dict[AlertType, list[Fault]] = {}

    def candidates(self, fault: Fault) -> Iterator[Fault]:
        """In order of precedence: those of earlier kinds, then those that may be of its run."""
        if fault.type not in self._of_earlier_kinds:
            types = cause_rules.earlier_types(fault.type)
            self._of_earlier_kinds[fault.type] = _in_order(
                f for f in self._faults if f.type in types
            )
        yield from self._of_earlier_kinds[fault.type]
        # Whole periods, so that the faults of one share the sorting.
        length = cause_rules.LONGEST_RUN
        period = fault.seen_at - (fault.seen_at - START_OF_TIME) % length
        near = merge(
            self._by_sighting.between(
                max(period, START_OF_TIME + length) - length, period + 2 * length
            ),
            self._by_write.between(fault.bad_since, fault.bad_since),
            key=_place,
        )
        yield from (other for other, _ in groupby(near) if cause_rules.is_same_kind(other, fault))
