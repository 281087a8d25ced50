"""The one matcher, for the router, the backtest and explanations."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from msgspec.structs import replace
from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from domain.rules.offerings import OFFERINGS
from domain.rules.values import VALUES
from domain.state.mirror import Mirror
from model.activity import ActivityKind, RuleSource
from model.catalog import Direction
from model.events import EventHead
from model.rules import (
    Clause,
    Condition,
    ConditionEffect,
    ConditionJoin,
    Rule,
    RuleStage,
    RuleVerdict,
)
from model.rules import ConditionKind as By

_WAYS = {By.UPSTREAM_OF: Direction.UPSTREAM, By.DOWNSTREAM_OF: Direction.DOWNSTREAM}
_NARROWNESS = {kind: rank for rank, kind in enumerate(VALUES)}
_REFUSALS = {stage: RuleVerdict(False, stage) for stage in RuleStage}


def _listed(condition: Condition) -> frozenset[str]:
    in_suites = map(":".join, product(condition.values, condition.suite_names))
    return frozenset(in_suites if condition.suite_names else condition.values)


def _lineage_test(mirror: Mirror, condition: Condition) -> Callable[[EventHead], bool]:
    """By lineage as it is now. A test lies where its datasets do."""
    way = _WAYS[condition.kind]

    def beyond() -> AbstractBitMap:
        named = filter(None, map(mirror.records.entities.find, condition.values))
        near = (each for entity in named for each in mirror.lineage.neighbours(entity.id, way))
        return BitMap(mirror.lineage.reach(way, FrozenBitMap(near)))

    def holds(event: EventHead) -> bool:
        ids = mirror.entity_set(condition, beyond).ids
        return (event.entity_id or 0) in ids or any(each in ids for each in event.facts.dataset_ids)

    return holds


def _test(mirror: Mirror, condition: Condition) -> Callable[[EventHead], bool]:
    if condition.kind in _WAYS:
        return _lineage_test(mirror, condition)
    listed, values_of, records = _listed(condition), VALUES[condition.kind], mirror.records
    return lambda event: not listed.isdisjoint(values_of(records, event))


def is_first_word(rule: Rule, event: EventHead) -> bool:
    """The alert was raised for a run from before the rule, and this is its first failure since."""
    unheard = event.facts.unheard
    return unheard is not None and unheard[0] < rule.created_at <= unheard[1]


def _as_opening(event: EventHead) -> EventHead:
    others = (each for each in event.kinds if each is not ActivityKind.ALERT_RECURRED)
    return replace(event, kinds=(ActivityKind.ALERT_OPENED, *others))


class _Step(NamedTuple):
    holds: Callable[[EventHead], bool]
    is_included: bool
    # What settles the whole when this clause comes to it: a pass after OR, a miss after AND.
    settles_on: bool | None
    verdicts: dict[bool, RuleVerdict]


class Matcher:
    def __init__(self, mirror: Mirror, rule: Rule) -> None:
        self.rule = rule
        self.covers = OFFERINGS[rule.source].covers
        self._groups = [
            [
                _Step(
                    _test(mirror, clause.condition),
                    clause.effect is ConditionEffect.INCLUDE,
                    clause.join is ConditionJoin.OR if place else None,
                    {passes: RuleVerdict(passes, stage, place) for passes in (True, False)},
                )
                for place, clause in enumerate(clauses)
            ][::-1]
            for stage, clauses in (
                (RuleStage.FILTER, rule.filters),
                (RuleStage.TRIGGER, rule.triggers),
            )
        ]
        self._by_source = RuleVerdict(True, RuleStage.SOURCE)

    def _is_repetition(self, event: EventHead) -> bool:
        """With both options, it fires on the Nth failure, and on the success after that."""
        rule, facts = self.rule, event.facts
        if facts.streak is None:
            return (
                bool(facts.statuses)
                and facts.is_late
                and (rule.is_on_change_only or rule.failures_in_a_row > 1)
            )
        is_failing, was_failing = (count >= rule.failures_in_a_row for count in facts.streak)
        if rule.is_on_change_only:
            return is_failing == was_failing
        return facts.streak[0] > 0 and not is_failing

    def judge(self, event: EventHead) -> RuleVerdict:
        """Clauses join from left to right, so the last that settles the whole decides."""
        rule = self.rule
        if event.source not in self.covers:
            return _REFUSALS[RuleStage.SOURCE]
        if (
            event.position <= rule.since_position
            or (event.facts.ended_at or event.at) < rule.created_at
        ):
            return _REFUSALS[RuleStage.TIME]
        if event.facts.unheard and is_first_word(rule, event):
            event = _as_opening(event)
        verdict = self._by_source
        for steps in self._groups:
            for holds, is_included, settles_on, verdicts in steps:
                passes = holds(event) is is_included
                if settles_on is None or passes is settles_on:
                    verdict = verdicts[passes]
                    break
            if not verdict.is_match:
                return verdict
        return _REFUSALS[RuleStage.REPETITION] if self._is_repetition(event) else verdict


def _coarsest(cover: Sequence[Condition]) -> int:
    return max(_NARROWNESS[each.kind] for each in cover)


def _cover(clauses: Sequence[Clause]) -> list[Condition] | None:
    """Conditions of which one holds whenever the clauses pass. None if there are no such."""
    cover: list[Condition] | None = None
    for place, clause in enumerate(clauses):
        is_usable = clause.effect is ConditionEffect.INCLUDE and clause.condition.kind in VALUES
        own = [clause.condition] if is_usable else None
        if place and clause.join is ConditionJoin.OR:
            cover = cover + own if cover and own else None
        else:
            cover = min(filter(None, (cover, own)), key=_coarsest, default=None)
    return cover


class RuleBook:
    """The enabled rules, indexed so that an event is judged only by those that it may match."""

    def __init__(self, mirror: Mirror) -> None:
        self._records = mirror.records
        self._unindexed: defaultdict[RuleSource | None, list[Matcher]] = defaultdict(list)
        self._indexed: defaultdict[
            RuleSource | None, defaultdict[By, defaultdict[str, list[Matcher]]]
        ] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        self.is_empty = True
        for rule in mirror.records.rules:
            if rule.is_enabled and not rule.is_deleted:
                self._add(Matcher(mirror, rule))

    def _add(self, matcher: Matcher) -> None:
        self.is_empty, rule = False, matcher.rule
        covers = filter(None, map(_cover, (rule.filters, rule.triggers)))
        cover = min(covers, key=_coarsest, default=None)
        for source in matcher.covers:
            if cover is None:
                self._unindexed[source].append(matcher)
            for condition in cover or ():
                for value in _listed(condition):
                    self._indexed[source][condition.kind][value].append(matcher)

    def matching(self, event: EventHead) -> list[Rule]:
        found = set(self._unindexed.get(event.source, ()))
        for form in (event, _as_opening(event)) if event.facts.unheard else (event,):
            for kind, by_value in self._indexed.get(event.source, {}).items():
                for value in by_value.keys() & VALUES[kind](self._records, form):
                    found.update(by_value[value])
        return sorted((m.rule for m in found if m.judge(event).is_match), key=lambda rule: rule.id)


def rule_book(mirror: Mirror) -> RuleBook:
    return mirror.derived(RuleBook, mirror.rules_version)
