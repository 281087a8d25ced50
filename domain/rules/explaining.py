"""Which part of a rule decided on an event."""

from domain.access.session import Viewer
from domain.activity.suite_runs import as_seen
from domain.activity.wording import is_visible
from domain.rules.checking import field_of
from domain.rules.matching import Matcher
from model.errors import NotFound
from model.rules import ConditionEffect, Rule, RuleStage, RuleVerdict
from model.values import Value
from persistence import log

_REFUSALS = {
    RuleStage.SOURCE: "The event is not one of {source}.",
    RuleStage.TIME: "The event, or the end of its run, came before the rule was made or enabled.",
    RuleStage.REPETITION: "It is no change of status, or not enough failures in a row.",
}
_VALUES_NAMED = 5


class Explanation(Value, frozen=True):
    verdict: RuleVerdict
    sentence: str


def _sentence(rule: Rule, verdict: RuleVerdict) -> str:
    if verdict.clause_index is None:
        words = (
            "The rule takes every event of {source}."
            if verdict.is_match
            else _REFUSALS[verdict.stage]
        )
        return words.format(source=rule.source)
    clauses = rule.filters if verdict.stage is RuleStage.FILTER else rule.triggers
    clause = clauses[verdict.clause_index]
    values = clause.condition.values
    listed = ", ".join(values[:_VALUES_NAMED]) + ", …" * (len(values) > _VALUES_NAMED)
    holds = verdict.is_match == (clause.effect is ConditionEffect.INCLUDE)
    return (
        f"{verdict.stage.capitalize()} {verdict.clause_index + 1} "
        f"{'lets it through' if verdict.is_match else 'keeps it out'}: it {clause.effect.lower()}s "
        f"{field_of(clause.condition.kind)} ({listed}), "
        f"which the event {'has' if holds else 'has not'}."
    )


async def explain(viewer: Viewer, rule: Rule, position: int) -> Explanation:
    mirror = viewer.store.mirror
    found = (
        await log.at(viewer.store.database.readers, [position])
        if position <= mirror.end.position
        else []
    )
    event = as_seen(viewer.sight, found[0]) if found else None
    if not (event and event.kinds and is_visible(viewer.sight, event)):
        raise NotFound("There is no such event, or it has aged out.", "event")
    verdict = Matcher(mirror, rule).judge(event)
    if verdict.is_match and not rule.is_enabled:
        return Explanation(
            RuleVerdict(False, RuleStage.TIME), "It would match, but the rule is off."
        )
    return Explanation(verdict, _sentence(rule, verdict))
