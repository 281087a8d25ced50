"""Sends what rules match, other than alerts: for those a rule is an audience like any other."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from domain.activity.suite_runs import as_seen
from domain.activity.wording import is_visible
from domain.notifications.round import Round, Routing, Subject
from domain.notifications.rule_notices import notice_of
from domain.rules.destinations import Gist, gist_of, is_folded, is_repeat
from domain.rules.matching import Matcher
from domain.rules.schedules import next_digest
from model.activity import RuleSource
from model.events import Event
from model.routing import Audience, Reason, Verdict
from model.rules import Rule

# A destination, a commit, and what it was told of.
_Tiding = tuple[str, int, Gist]
_FOLDED = (Reason.SAME_INCIDENT, Reason.FLAPPING)


def _tiding(destination: str, event: Event) -> _Tiding | None:
    gist = gist_of(event)
    return (destination, event.stamp, gist) if gist else None


class RuleMessages:
    """Run it last in a round, so that nobody gets from a rule what they have just been told."""

    def __init__(self, this_round: Round) -> None:
        self._round, self._records = this_round, this_round.store.mirror.records
        self._of_alerts: dict[_Tiding | None, int] = {}
        self._next_digest = cache(partial(next_digest, after=this_round.now))

    def _told_at_once(self, event: Event) -> dict[str, int]:
        """By destination, the deliveries that were made of the event."""
        this_round, decision = self._round, self._round.decisions.get(event.position)
        return {
            each.audience.destination: each.delivery_id
            for each in (decision.verdicts if decision else ())
            if each.audience.destination and each.delivery_id
            if this_round.delivery(each.delivery_id).due_at <= this_round.now
        }

    def route(self, events: Sequence[Event]) -> None:
        book = self._round.rules
        if book.is_empty:
            return
        for event in (each for each in events if each.source is RuleSource.ALERT):
            for destination, delivery_id in self._told_at_once(event).items():
                self._of_alerts[_tiding(destination, event)] = delivery_id
        for event in (each for each in events if each.source):
            if rules := [rule for rule in book.matching(event) if not is_folded(rule, event)]:
                told = self._told_at_once(event)
                found = [each for rule in rules for each in self._tell(rule, event, told)]
                self._round.decide(
                    event.position, event.kinds[0], found, event.facts.alert_id, is_addition=True
                )

    def _as_seen(self, rule: Rule, event: Event, audience: Audience) -> Event | None:
        """None unless what the audience may see of it matches too."""
        sight = self._round.audiences.sight_of(audience)
        seen = as_seen(sight, event) if is_visible(sight, event) else None
        if seen is None or seen is event:
            return seen
        return seen if Matcher(sight.store.mirror, rule).judge(seen).is_match else None

    def _folded_away(self, event: Event) -> dict[str | None, Reason]:
        """Where an alert's end was awaited, and its incident keeps it from being news."""
        decision = self._round.decisions.get(event.position)
        verdicts = decision.verdicts if decision and event.source is RuleSource.ALERT else ()
        return {it.audience.destination: it.reason for it in verdicts if it.reason in _FOLDED}

    def _tell(self, rule: Rule, event: Event, told: dict[str, int]) -> Iterator[Verdict]:
        """A webhook gets an event from each rule. People get it once, and in each digest."""
        this_round, audiences = self._round, self._round.audiences
        is_of_incident = event.source in (RuleSource.ALERT, RuleSource.TASK)
        folded = {} if rule.digest else self._folded_away(event)
        by_this_rule: dict[str, int] = {}
        # A person's own mail must not hang on a channel that they are also in.
        for audience in sorted(
            this_round.destinations.of(rule, event), key=lambda a: not a.user_id
        ):
            key = audience.destination or ""
            is_person = audiences.kind_of_channel(audience).is_for_people
            tiding = _tiding(key, event) if is_person and not rule.digest else None
            if tiding in self._of_alerts and not is_of_incident and key not in told:
                told[key] = self._of_alerts.pop(tiding)
            earlier = told if (is_person or is_of_incident) and not rule.digest else by_this_rule
            if (seen := self._as_seen(rule, event, audience)) is None:
                yield Verdict(audience, Reason.NOT_VISIBLE)
            elif key in earlier:
                yield Verdict(audience, Reason.TOLD_ANOTHER_WAY, earlier[key])
            elif key in folded:
                yield Verdict(audience, folded[key])
            else:
                verdict = self._send(rule, seen, audience)
                if verdict.delivery_id:
                    earlier[key] = verdict.delivery_id
                yield verdict

    def _send(self, rule: Rule, event: Event, audience: Audience) -> Verdict:
        this_round, facts = self._round, event.facts
        # A negative thread keeps the rule's messages in order, and is no conversation.
        way, title = Routing(None, -rule.id), None
        if rule.digest:
            due_at = self._next_digest(rule.digest)
            way, title = Routing(f"rule:{rule.id}:{due_at}", None, due_at), rule.name
        why_quiet = Reason.REPEAT if is_repeat(rule, event) else None
        (verdict,) = this_round.tell(
            [audience],
            self._records.entities.each(event.entity_ids),
            this_round.circumstances(event)._replace(
                severity=facts.severity, is_halted=facts.is_held, why_quiet=why_quiet
            ),
            Subject(
                partial(notice_of, this_round.notices, rule, event), None, title, lambda _: way
            ),
        )
        return verdict
