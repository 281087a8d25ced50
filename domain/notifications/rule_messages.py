"""Sends what rules match, other than alerts: for those a rule is an audience like any other."""

from collections.abc import Sequence
from functools import partial

from domain.activity.wording import is_visible, summary_of
from domain.notifications.notices import Reader, error_lines_of
from domain.notifications.round import Round, Routing, Subject
from domain.notifications.verdicts import Circumstances
from domain.rules.destinations import is_folded, is_repeat
from domain.rules.schedules import next_digest
from model.activity import Aspect, RuleSource
from model.alerts import RunStatus
from model.events import AlertChange, Event, RunRecorded
from model.ids import public_id
from model.incidents import Incident, IncidentEvent
from model.messages import EventFacts, Notice, NoticeKind
from model.routing import Audience, Reason, Verdict
from model.rules import Rule
from model.shapes import Link

# A destination, a commit, a job, test or table, and whether the news of it is good.
_Tiding = tuple[str, int, int | None, bool]


def _tiding(destination: str, event: Event) -> _Tiding | None:
    """What an alert's event and the result or change behind it have in common."""
    reporter_id, facts = event.test_id or event.entity_id, event.facts
    if isinstance(event.body, AlertChange):
        return destination, event.stamp, reporter_id, not event.body.alert.is_open
    if (
        facts.statuses in ((RunStatus.FAILED,), (RunStatus.SUCCESS,))
        or Aspect.COLUMNS in facts.aspects
    ):
        return destination, event.stamp, reporter_id, facts.statuses == (RunStatus.SUCCESS,)
    return None


class RuleMessages:
    """Run it last in a round, so that nobody gets from a rule what they have just been told."""

    def __init__(self, this_round: Round) -> None:
        self._round, self._records = this_round, this_round.store.mirror.records
        self._of_alerts: dict[_Tiding | None, int] = {}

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

    def _tell(self, rule: Rule, event: Event, told: dict[str, int]) -> list[Verdict]:
        """A webhook gets an event from each rule. People get it once, and in each digest."""
        this_round, audiences, facts = self._round, self._round.audiences, event.facts
        is_of_incident = event.source in (RuleSource.ALERT, RuleSource.TASK)
        found, wanted = [], []
        for audience in this_round.destinations.of(rule, event):
            key, is_person = (
                audience.destination or "",
                audiences.kind_of_channel(audience).is_for_people,
            )
            tiding = _tiding(key, event) if is_person and not rule.digest else None
            if tiding in self._of_alerts and not is_of_incident and key not in told:
                told[key] = self._of_alerts.pop(tiding)
            if not is_visible(audiences.sight_of(audience), event):
                found.append(Verdict(audience, Reason.NOT_VISIBLE))
            elif key in told and not rule.digest and (is_person or is_of_incident):
                found.append(Verdict(audience, Reason.TOLD_ANOTHER_WAY, told[key]))
            else:
                wanted.append(audience)
        # A negative thread keeps the rule's messages in order, and is no conversation.
        way, title = Routing(None, -rule.id), None
        if rule.digest:
            due_at = next_digest(rule.digest, this_round.now)
            way, title = Routing(f"rule:{rule.id}:{due_at}", None, due_at), rule.name
        found += this_round.tell(
            wanted,
            self._records.entities.each(event.entity_ids),
            Circumstances(
                this_round.is_sending,
                facts.severity,
                facts.is_held,
                Reason.REPEAT if is_repeat(event) else None,
            ),
            Subject(partial(self._notice, rule, event), None, title, partial(_always, way)),
        )
        if not rule.digest:
            told.update(
                (v.audience.destination or "", v.delivery_id) for v in found if v.delivery_id
            )
        return found

    def _notice(self, rule: Rule, event: Event, reader: Reader) -> Notice:
        notices, facts, body = self._round.notices, event.facts, event.body
        entity = self._records.entities.get(event.entity_id)
        run = body.run if isinstance(body, RunRecorded) else None
        actor = self._records.actor(event.actor_id) if reader.shows_owners else None
        about = body.alert if isinstance(body, AlertChange) else entity
        is_over = isinstance(body, AlertChange) and not body.alert.is_open
        links = [notices.link_to(about)] if about else []
        if isinstance(body, IncidentEvent):
            links = [notices.link_to(Incident.alone(body.entry.incident_id))]
        lead = "Resolved. " if is_over else ""
        return Notice(
            kind=NoticeKind.RULE_MATCHED,
            at=event.at,
            sentence=lead + summary_of(reader.sight, event),
            entity=notices.entity_facts(entity, reader, frozenset(facts.dataset_ids))
            if entity
            else None,
            links=(*links, *([Link("Run log", run.log_url)] if run and run.log_url else ())),
            note=body.entry.text if isinstance(body, IncidentEvent) else None,
            event=EventFacts(
                id=str(event.position),
                rule_id=public_id(Rule, rule.id),
                rule_name=rule.name,
                source=event.source or RuleSource.ALL,
                kinds=event.kinds,
                name=facts.name,
                actor=actor.name if actor else None,
                is_bot=facts.is_bot,
                changes=facts.aspects,
                statuses=facts.statuses,
                severity=None if is_over else facts.severity,
                failures_in_a_row=facts.streak[0] if facts.streak else None,
                run_name=run.name if run else None,
                started_at=run.started_at if run else None,
                ended_at=facts.ended_at,
                error_lines=error_lines_of((run.reason or "").splitlines()) if run else (),
                figures=reader.figures(run.measurement if run else None),
            ),
        )


def _always(way: Routing, _: Audience) -> Routing:
    return way
