"""What a rule says of an event that it matched."""

from collections.abc import Iterator

from domain.activity.wording import summary_of
from domain.alerts.wording import short_name
from domain.notifications.notices import Notices, Reader, error_lines_of
from model.activity import ActivityKind, RuleSource
from model.events import AlertChange, Event, Remarked, RunRecorded
from model.ids import public_id
from model.incidents import Incident, IncidentEvent
from model.messages import CheckFacts, CheckStatus, EventFacts, Notice, NoticeKind
from model.rules import Rule
from model.shapes import Link
from model.suites import SuiteRun


def _sentence(event: Event, reader: Reader) -> str:
    is_assigned = ActivityKind.INCIDENT_ASSIGNED in event.kinds and event.facts.assignee_id
    if is_assigned and not reader.shows_owners:
        entity = reader.sight.store.mirror.records.entities[event.entity_id or 0]
        return f"The incident on {short_name(entity)} was assigned to someone."
    return summary_of(reader.sight, event)


def _failed_checks(notices: Notices, run: SuiteRun, reader: Reader) -> Iterator[CheckFacts]:
    """The worst first."""
    entities = reader.sight.store.mirror.records.entities
    for result in sorted(run.results, key=lambda it: -it.severity.rank if it.severity else 0):
        if result.severity and not result.is_halted:
            test = entities[result.test_id]
            outcome = "could not execute" if result.could_not_execute else "failed"
            yield CheckFacts(
                entity_ids=(test.id,),
                name=short_name(test),
                status=CheckStatus.FAILED,
                sentence=f"Test {short_name(test)} {outcome}.",
                url=notices.link_to(test).url,
                severity=result.severity,
            )


def notice_of(notices: Notices, rule: Rule, event: Event, reader: Reader) -> Notice:
    """`event` is as the reader may see it."""
    records, facts, body = reader.sight.store.mirror.records, event.facts, event.body
    entity = records.entities.get(event.entity_id)
    run = body.run if isinstance(body, RunRecorded) else None
    actor = records.actor(event.actor_id) if reader.shows_owners else None
    author = facts.author if reader.shows_owners else None
    said = (
        body.entry
        if isinstance(body, IncidentEvent)
        else body.remark
        if isinstance(body, Remarked)
        else None
    )
    about = body.alert if isinstance(body, AlertChange) else entity
    is_over = isinstance(body, AlertChange) and not body.alert.is_open
    links = [notices.link_to(about)] if about else []
    if isinstance(body, IncidentEvent):
        links = [notices.link_to(Incident.alone(body.entry.incident_id))]
    return Notice(
        kind=NoticeKind.RULE_MATCHED,
        at=event.at,
        sentence=_sentence(event, reader),
        entity=notices.entity_facts(entity, reader, frozenset(facts.dataset_ids))
        if entity
        else None,
        links=(*links, *([Link("Run log", run.log_url)] if run and run.log_url else ())),
        note=said.text if said else None,
        checks=tuple(_failed_checks(notices, body, reader)) if isinstance(body, SuiteRun) else (),
        event=EventFacts(
            id=str(event.position),
            rule_id=public_id(Rule, rule.id),
            rule_name=rule.name,
            source=event.source or RuleSource.ALL,
            kinds=event.kinds,
            name=facts.name,
            actor=author or (actor.name if actor else None),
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
            data_source_id=None if entity else facts.data_source_id,
        ),
    )
