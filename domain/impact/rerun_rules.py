"""Which jobs wait for a rerun. Pure rules, shared by the plan and the gate.

What a job writes is bad from a run that overlaps a bad time of one of its inputs, until a success
that does not. Anything without runs is bad whenever one of its inputs is.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter

from msgspec.structs import replace
from pyroaring import AbstractBitMap

from domain.impact.ordering import Edges
from domain.impact.spell_rules import UNFIXED, Spell
from model.impact import Moment, Rerun, RerunReason, RunTimes

# Half-open, in order and apart.
Spans = tuple[tuple[Moment, Moment], ...]
_UNTIL = itemgetter(1)
_RANKS = {reason: rank for rank, reason in enumerate(RerunReason)}


def _joined(spans: Iterable[tuple[Moment, Moment]]) -> Spans:
    joined: list[tuple[Moment, Moment]] = []
    for since, until in sorted(spans):
        if joined and since <= joined[-1][1]:
            if until > joined[-1][1]:
                joined[-1] = (joined[-1][0], until)
        elif since < until:
            joined.append((since, until))
    return tuple(joined)


def _overlaps(spans: Spans, began: Moment, ended: Moment) -> bool:
    n = bisect_right(spans, began, key=_UNTIL)
    return n < len(spans) and (spans[n][0] < ended or spans[n][0] <= began)


def _is_unfixed(spans: Spans) -> bool:
    return bool(spans) and spans[-1][1] == UNFIXED


def _written(runs: RunTimes, read: Spans) -> Spans:
    written, since = [], None
    if runs.is_cut:
        # A job with that many runs is taken to have run all the time before them.
        known_from = runs.ended[0]
        written = [(start, min(end, known_from)) for start, end in read if start < known_from]
    for began, ended, outcome in zip(runs.began, runs.ended, runs.outcomes, strict=True):
        if _overlaps(read, began, ended):
            since = ended if since is None else since
        elif since is not None and outcome == "S":
            written.append((since, ended))
            since = None
    if since is not None:
        written.append((since, UNFIXED))
    return _joined(written) if runs.is_cut else tuple(written)


class Spread:
    """Carries spells downstream. `runs` has the jobs; `order` is from `in_dependency_order`."""

    def __init__(
        self, inputs: Edges, runs: Mapping[int, RunTimes], spells: Iterable[Spell]
    ) -> None:
        self._inputs, self._runs = inputs, runs
        self._own: defaultdict[int, list[tuple[Moment, Moment]]] = defaultdict(list)
        self._fixes: dict[int, Spell] = {}
        for spell in sorted(spells, key=lambda each: _RANKS[each.reason]):
            self._own[spell.entity_id].append((spell.since, spell.until))
            if spell.fixer_id and spell.until == UNFIXED:
                self._fixes.setdefault(spell.fixer_id, spell)
        self._bad: dict[int, Spans] = {}
        self._waiting: dict[int, Rerun] = {}

    def _read_by(self, entity_id: int) -> Spans:
        inputs = self._inputs[entity_id]
        if len(inputs) == 1:
            return self._bad.get(inputs[0], ())
        found = set(filter(None, map(self._bad.get, inputs)))
        return found.pop() if len(found) == 1 else _joined(chain.from_iterable(found))

    def _visit(self, entity_id: int) -> None:
        read = bad = self._read_by(entity_id)
        runs, fix = self._runs.get(entity_id), self._fixes.get(entity_id)
        if runs and read:
            bad = _written(runs, read)
        last_ran_at, is_ready = (
            runs.ended[-1] if runs and runs.ended else None,
            not _is_unfixed(read),
        )
        if fix:
            written_id = fix.entity_id if fix.reason is RerunReason.WROTE_BAD_DATA else None
            rerun = Rerun(entity_id, fix.reason, last_ran_at, written_id, is_ready)
            self._waiting[entity_id] = rerun
        elif runs and _is_unfixed(bad):
            has_failed = runs.outcomes[-1] == "F"
            reason = RerunReason.FAILED if has_failed else RerunReason.RAN_ON_BAD_INPUT
            input_id = None if has_failed else self._bad_input(runs)
            self._waiting[entity_id] = Rerun(entity_id, reason, last_ran_at, input_id, is_ready)
        if own := self._own.get(entity_id):
            bad = _joined((*bad, *own))
        if bad:
            self._bad[entity_id] = bad

    def _bad_input(self, runs: RunTimes) -> int | None:
        for each in self._inputs[runs.job_id]:
            if _overlaps(self._bad.get(each, ()), runs.began[-1], runs.ended[-1]):
                return each
        return None

    def _go_round(self, cycle: Sequence[int]) -> None:
        """Once only, or a job that reads what it writes could never run on good input again.

        Its datasets take in what comes from outside first, and what its jobs wrote last.
        """
        datasets = [each for each in cycle if each not in self._runs]
        for each in datasets:
            self._bad[each] = self._read_by(each)
        for each in (*cycle, *datasets):
            self._visit(each)

    def waiting(self, order: Iterable[Sequence[int]]) -> dict[int, Rerun]:
        for group in order:
            if len(group) == 1:
                self._visit(group[0])
            elif group:
                self._go_round(group)
        return self._waiting


def in_steps(
    waiting: Mapping[int, Rerun],
    order: Iterable[Sequence[int]],
    inputs: Edges,
    hidden: AbstractBitMap,
) -> list[Rerun]:
    """Each comes a step after the last that it depends on. Hidden ones take up no step."""
    steps: dict[int, int] = {}
    found = []
    for group in order:
        # All that feeds a cycle comes before any of it, and all of it before what it feeds.
        fed_by = chain.from_iterable(map(inputs.__getitem__, group))
        step = max(filter(None, map(steps.get, fed_by)), default=0)
        for each in group:
            if each in waiting and each not in hidden:
                step += 1
                found.append(replace(waiting[each], step=step))
        if step:
            steps.update(dict.fromkeys(group, step))
    return found
