"""Whether any event could pass a rule's clauses. Pure rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from domain.rules.offerings import OFFERINGS, Occasion
from domain.rules.values import EVERYONE
from model.activity import RuleSource
from model.rules import Clause, Condition, ConditionEffect, ConditionJoin, Rule
from model.rules import ConditionKind as By

# A condition, and whether it must hold.
_Demand = tuple[Condition, bool]
_CLOSED = (
    By.EVENT_TYPES,
    By.RUN_STATUSES,
    By.SEVERITIES,
    By.ALERT_TYPES,
    By.METADATA_CHANGES,
    By.SCHEMA_CHANGED,
    By.METRICS_UPDATED,
)
_SINGLE = (By.UPDATER_NAMES,)


def _ways(clauses: Sequence[Clause]) -> Iterator[list[_Demand]]:
    """From the right: a clause after AND must pass, and one after OR is enough if it does."""
    needed: list[_Demand] = []
    for place, clause in reversed(list(enumerate(clauses))):
        is_included = clause.effect is ConditionEffect.INCLUDE
        if place and clause.join is ConditionJoin.OR:
            yield [*needed, (clause.condition, is_included)]
            needed.append((clause.condition, not is_included))
        else:
            needed.append((clause.condition, is_included))
    yield needed


def _can_have(kind: By, wanted: list[set[str]], barred: set[str], occasion: Occasion) -> bool:
    if kind not in _CLOSED:
        left = [each - barred for each in wanted]
        return all(left) and (kind not in _SINGLE or not left or bool(set.intersection(*left)))
    extra = occasion.any_of.get(kind, frozenset()) - barred
    unmet = [each for each in wanted if each.isdisjoint(extra)]
    if kind not in occasion.one_of:
        return not unmet
    return bool((occasion.one_of[kind] - barred).intersection(*unmet))


def _is_possible(demands: Sequence[_Demand], occasion: Occasion, source: RuleSource) -> bool:
    wanted, barred = defaultdict[By, list[set[str]]](list), defaultdict[By, set[str]](set)
    for condition, must_hold in demands:
        kind, values = condition.kind, set(condition.values)
        if kind is By.RUN_STATUSES_IN_SUITES:
            wanted[By.RUN_STATUSES] += [values] * must_hold
            values = set(map(":".join, product(values, condition.suite_names)))
        if must_hold:
            wanted[kind].append(values)
        else:
            barred[kind] |= values
    # A user is in no domain.
    if source is RuleSource.USER and wanted[By.DOMAIN_NAMES]:
        return False
    # An alert mentions nobody.
    mentions = wanted[By.MENTIONED_NAMES]
    if By.ALERT_TYPES in occasion.one_of and any(EVERYONE not in each for each in mentions):
        return False
    return all(_can_have(kind, wanted[kind], barred[kind], occasion) for kind in {*wanted, *barred})


def can_fire(rule: Rule, on: Occasion | None = None) -> bool:
    occasions = [on] if on else OFFERINGS[rule.source].occasions
    return any(
        _is_possible([*filters, *triggers], occasion, rule.source)
        for filters, triggers in product(_ways(rule.filters), _ways(rule.triggers))
        for occasion in occasions
    )
