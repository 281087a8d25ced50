"""Tells a quality drop to each recipient whose own minimum it reaches."""

from functools import partial

from domain.alerts import wording
from domain.notifications.notices import Reader
from domain.notifications.round import Round, Routing, Subject
from domain.notifications.verdicts import Circumstances
from domain.quality import check_wording, score_rules
from model.catalog import Entity
from model.events import Event
from model.messages import CheckFacts, CheckStatus, Notice, NoticeKind, QualityFacts
from model.quality import CheckState, QualityDrop
from model.routing import Audience, Reason


def _check(this_round: Round, test: Entity, state: CheckState | None, reader: Reader) -> CheckFacts:
    name = wording.short_name(test)
    source = reader.sight.only(this_round.store.mirror.records.sources.get(test.home_id))
    if state:
        why = check_wording.sentence(state.measurement) or state.reason
        is_broken = state.measurement is not None and state.measurement.could_not_execute
        sentence = wording.sentence(
            f"Test {name} {'could not run' if is_broken else 'failed'}", why
        )
    else:
        sentence = f"Test {name} has not run yet."
    return CheckFacts(
        entity_ids=(test.id,),
        name=name,
        status=CheckStatus.FAILED if state else CheckStatus.NOT_EXECUTED,
        sentence=sentence,
        url=this_round.notices.link_to(test).url,
        data_source=source.name if source else None,
        figures=reader.figures(state.measurement) if state else None,
    )


def _listed(this_round: Round, drop: QualityDrop) -> list[tuple[Entity, CheckState | None]]:
    entities = this_round.store.mirror.records.entities
    return [
        *((entities[state.test_id], state) for state in drop.failing),
        *((entities[test_id], None) for test_id in drop.unexecuted_ids),
    ]


def _notice(
    this_round: Round,
    event: Event,
    drop: QualityDrop,
    starts: dict[Audience, float],
    reader: Reader,
) -> Notice:
    """A custom address gets the numbers and the link only."""
    notices, start = this_round.notices, starts[reader.audience]
    entity = this_round.store.mirror.records.entities[event.entity_id or 0]
    is_outsider = reader.audience.is_custom_address
    listed = [] if is_outsider else _listed(this_round, drop)
    shown = [each for each in listed if reader.sight.sees(each[0])]
    return Notice(
        kind=NoticeKind.QUALITY_DROPPED,
        at=event.at,
        sentence=wording.quality_fell(entity, start, drop.score),
        entity=None if is_outsider else notices.entity_facts(entity, reader),
        links=(notices.link_to(entity),),
        quality=QualityFacts(start, drop.score, len(listed) - len(shown)),
        checks=tuple(_check(this_round, *each, reader) for each in shown),
    )


def route_drop(this_round: Round, event: Event, drop: QualityDrop) -> None:
    records = this_round.store.mirror.records
    entity = records.entities[event.entity_id or 0]
    starts: dict[Audience, float] = {}
    reached: set[Audience] = set()
    for row in records.recipient_config(entity.id).recipients:
        start = score_rules.fell_from(row, drop)
        if start is not None and row.quality_since_position < event.position:
            audiences = this_round.audiences.of_recipient(entity, row)
            starts.update(dict.fromkeys(audiences, start))
            reached.update(audiences if score_rules.reaches_minimum(row, drop) else ())
    subject = Subject(
        partial(_notice, this_round, event, drop, starts),
        arrange=lambda audience: Routing() if audience in reached else Reason.BELOW_MINIMUM_DROP,
    )
    circumstances = Circumstances(this_round.is_sending, is_halted=drop.is_held)
    found = this_round.tell(starts, [entity], circumstances, subject)
    this_round.decide(event.position, NoticeKind.QUALITY_DROPPED, found, drop.alert_id)
