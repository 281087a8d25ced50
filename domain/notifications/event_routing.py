"""Routes each kind of event within a round."""

from collections.abc import Sequence
from functools import partial

from domain.notifications.alert_routing import AlertRouting
from domain.notifications.incident_messages import IncidentMessages
from domain.notifications.quality_messages import route_drop
from domain.notifications.round import Round, Subject
from domain.notifications.rule_messages import RuleMessages
from domain.notifications.suite_messages import SuiteMessages
from domain.notifications.thread_joining import join_threads
from model.activity import Aspect
from model.catalog import Entity
from model.events import (
    AlertChange,
    EntityChange,
    EntityEventKind,
    Event,
    FailureHeld,
    SchemaBreak,
)
from model.incidents import IncidentEvent
from model.quality import QualityDrop
from model.routing import Audience, AudienceKind, Reason, Verdict
from model.suites import ExecutionEnded, SuiteRun
from persistence import alerts, log

_ALREADY_OVER = [Verdict(Audience(AudienceKind.NONE), Reason.ALREADY_OVER)]


def _is_a_modification(change: EntityChange) -> bool:
    """Not what moves with every poll, nor a mere mention of a placeholder."""
    return bool(change.kinds) and change.aspects != (Aspect.METRICS,)


class EventRouting:
    def __init__(self, this_round: Round) -> None:
        self._round = this_round
        self._alerts = AlertRouting(this_round)

    async def route(self, events: Sequence[Event]) -> None:
        await join_threads(self._round, events)
        known = {event.position: event for event in events}
        endings = [event.body for event in events if isinstance(event.body, ExecutionEnded)]
        earlier = [each for ended in endings for each in ended.positions if each not in known]
        known.update((event.position, event) for event in await log.at(self._round.sql, earlier))
        await self._alerts.load([e.body for e in known.values() if isinstance(e.body, AlertChange)])
        for event in self._alerts.roots_first(events):
            match event.body:
                case AlertChange(awaits_execution=False) as change:
                    self._alerts.route(event, change)
                case ExecutionEnded(positions=positions):
                    await self._execution(event, [known[n] for n in positions if n in known])
                case QualityDrop() as drop:
                    route_drop(self._round, event, drop)
                case EntityChange() as edit if _is_a_modification(edit):
                    self._modification(event, edit)
                case FailureHeld() | SchemaBreak(is_held=True):
                    self._held(event)
        await self._alerts.finish()
        for event in events:
            if isinstance(event.body, IncidentEvent):
                await IncidentMessages(self._round).route(event.position, event.body)
        RuleMessages(self._round).route(events)

    async def _execution(self, ended: Event, events: Sequence[Event]) -> None:
        """A change that waited is dropped if its alert closed or reopened in the meantime."""
        changes = [(event, event.body) for event in events if isinstance(event.body, AlertChange)]
        waited = [change.alert.id for event, change in changes if event.stamp != ended.stamp]
        stored = await alerts.unchanged_since(self._round.sql, waited, ended.position)
        is_open = {alert.id: alert.is_open for alert in stored}
        suites = SuiteMessages(self._round, [e for e in events if isinstance(e.body, SuiteRun)])
        for event, change in changes:
            alert = change.alert
            if is_open.get(alert.id, alert.is_open) == alert.is_open:
                self._alerts.route(event, change, suites)
            else:
                self._round.decide(event.position, change.kind, _ALREADY_OVER, alert.id)
        suites.finish()

    async def replay(self, events: Sequence[Event]) -> None:
        """Route what was set aside, unless its alert has since opened or closed again."""
        changes = [event.body for event in events if isinstance(event.body, AlertChange)]
        now = await alerts.by_id(self._round.sql, [change.alert.id for change in changes])
        is_current = [alert.is_open for alert in now] == [each.alert.is_open for each in changes]
        for event in events:
            self._round.decide(event.position, "REPLAYED", _ALREADY_OVER)
        if is_current:
            await self.route(events)

    def _about(self, event: Event) -> list[Entity]:
        """The event's entity, then its test if it has one."""
        entities = self._round.store.mirror.records.entities
        return entities.each(event.entity_ids)

    def _modification(self, event: Event, edit: EntityChange) -> None:
        this_round, about = self._round, self._about(event)
        is_new = edit.kind is EntityEventKind.CREATED
        found = this_round.tell(
            this_round.audiences.of_change(event.position, about[0], is_new),
            about,
            this_round.circumstances(event),
            Subject(partial(this_round.notices.of_entity, event.at, edit)),
        )
        self._round.decide(event.position, f"ENTITY_{edit.kind}", found)

    def _held(self, event: Event) -> None:
        about, audiences = self._about(event), self._round.audiences
        found = [
            Verdict(each, Reason.HALTED if audiences.sees(each, *about) else Reason.NOT_VISIBLE)
            for each in audiences.of_failure(event.position, about)
        ]
        alert_id = event.body.alert_id if isinstance(event.body, FailureHeld) else None
        self._round.decide(event.position, "HELD", found, alert_id)
