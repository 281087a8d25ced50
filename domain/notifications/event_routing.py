"""Routes each kind of event within a round."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from domain.alerts.holds import Holds
from domain.notifications import verdicts
from domain.notifications.audiences import of_user
from domain.notifications.round import Round, Subject
from domain.notifications.verdicts import Circumstances
from domain.state.change import Change
from model.alerts import Alert, Occurrence
from model.catalog import Entity
from model.events import (
    AlertChange,
    AlertEventKind,
    Aspect,
    EntityChange,
    EntityEventKind,
    Event,
    FailureHeld,
    SchemaBreak,
)
from model.messages import NoticeKind
from model.routing import Audience, AudienceKind, Decision, DeferredAlert, Listener, Reason, Verdict
from persistence import alerts, routing

DEFERRAL = timedelta(minutes=2)
_OLD_FAILURES = "Earlier failures that are still open"


def _is_a_modification(change: EntityChange) -> bool:
    """Not what moves with every poll, nor a mere mention of a placeholder."""
    if change.entity.is_placeholder and change.aspects == (Aspect.PLACEMENT,):
        return False
    return change.kind is not EntityEventKind.UPDATED or change.aspects != (Aspect.METRICS,)


class EventRouting:
    def __init__(self, this_round: Round) -> None:
        self._round = this_round
        self._records = this_round.store.mirror.records
        self._holds = Holds(Change(this_round.sql, this_round.store.mirror, this_round.now))
        self._listeners: defaultdict[int, dict[str, Listener]] = defaultdict(dict)
        self._occurrences: dict[tuple[int, int], Occurrence] = {}
        self._deferred: dict[int, DeferredAlert] = {}

    async def _load_occurrences(self, of: Sequence[Alert]) -> None:
        keys = {(alert.id, alert.occurrence_count) for alert in of}
        for occurrence in await routing.occurrence_starts(self._round.sql, keys):
            self._occurrences[occurrence.alert_id, occurrence.number] = occurrence

    async def route(self, events: Sequence[Event]) -> None:
        sql = self._round.sql
        changes = [event.body for event in events if isinstance(event.body, AlertChange)]
        older = {change.alert.id for change in changes if change.earlier}
        for listener in await routing.listeners(sql, older):
            self._listeners[listener.alert_id][listener.destination] = listener
        were_deferred = {each.alert_id: each for each in await routing.deferred_among(sql, older)}
        self._deferred = dict(were_deferred)
        await self._load_occurrences([c.alert for c in changes if verdicts.notice_kind(c)])

        for event in events:
            match event.body:
                case AlertChange() as change if kind := verdicts.notice_kind(change):
                    (self._ending if kind.ends_an_alert else self._failure)(event, change, kind)
                case EntityChange() as edit if _is_a_modification(edit):
                    self._modification(event, edit)
                case FailureHeld() | SchemaBreak(is_held=True):
                    self._held(event)

        await routing.undefer(sql, were_deferred.keys() - self._deferred.keys())
        routing.defer(self._round.writes, self._deferred.values())

    async def replay(self, events: Sequence[Event]) -> None:
        """Route what was set aside, unless its alert has since opened or closed again."""
        changes = [event.body for event in events if isinstance(event.body, AlertChange)]
        now = await alerts.by_id(self._round.sql, [change.alert.id for change in changes])
        is_current = [alert.is_open for alert in now] == [each.alert.is_open for each in changes]
        for event in events:
            self._decide(
                event, "REPLAYED", [Verdict(Audience(AudienceKind.NONE), Reason.ALREADY_OVER)]
            )
        if is_current:
            await self.route(events)

    async def release(self, due: Sequence[DeferredAlert]) -> None:
        """Tell of the old failures that are still open, in one digest for each destination.

        One that is halted waits on.
        """
        positions = {each.alert_id: each.position for each in due}
        found = [a for a in await alerts.by_id(self._round.sql, positions) if a.is_open]
        halted = {alert.id for alert in found if self._is_halted(alert)}
        still_open = [alert for alert in found if alert.id not in halted]
        await self._load_occurrences(still_open)
        for alert in sorted(still_open, key=lambda each: each.id):
            change = AlertChange(AlertEventKind.OPENED, alert)
            at, position = self._round.now, positions[alert.id]
            event = Event(position, 0, at, None, alert.entity_id, alert.test_id, change)
            self._failure(event, change, NoticeKind.OPENED, _OLD_FAILURES)
        await routing.undefer(self._round.sql, positions.keys() - halted)

    def _is_halted(self, alert: Alert) -> bool:
        about = self._records.entities.each(alert.entity_ids)
        return self._holds.is_held(alert.type, *about)

    def _about(self, event: Event) -> list[Entity]:
        """The event's entity, then its test if it has one."""
        return self._records.entities.each(filter(None, (event.entity_id, event.test_id)))

    def _subject(
        self, event: Event, change: AlertChange, kind: NoticeKind, title: str | None = None
    ) -> Subject:
        alert = change.alert
        latest = self._occurrences.get((alert.id, alert.occurrence_count))
        write = partial(self._round.notices.of_alert, kind, event.at, alert, latest, change.note)
        return Subject(write, alert.id, title)

    def _decide(
        self, event: Event, kind: str, found: Sequence[Verdict], alert_id: int | None = None
    ) -> None:
        # An opening that concerned nobody is kept too, so that "why not me?" has an answer.
        if found or kind is NoticeKind.OPENED:
            decision = Decision(event.position, alert_id, self._round.now, kind, tuple(found))
            routing.put_decision(self._round.writes, decision)

    def _keep(self, listener: Listener) -> None:
        self._listeners[listener.alert_id][listener.destination] = listener
        routing.put_listener(self._round.writes, listener)

    def _failure(
        self, event: Event, change: AlertChange, kind: NoticeKind, title: str | None = None
    ) -> None:
        this_round, alert, about = self._round, change.alert, self._about(event)
        is_deferred = alert.id in self._deferred
        why_quiet = verdicts.why_quiet(change, is_deferred)
        # Nothing opens under a halt, so only what is reopened by hand can meet one.
        is_halted = kind is NoticeKind.REOPENED and self._is_halted(alert)
        if why_quiet is None and not is_halted:
            self._deferred.pop(alert.id, None)
            kind = NoticeKind.OPENED if is_deferred else kind
        elif is_halted or why_quiet is Reason.OLD_FAILURE or kind is NoticeKind.OPENED:
            # One that is over is looked at again too, in case its batch broke off before the end.
            due_at = this_round.now + DEFERRAL
            self._deferred.setdefault(alert.id, DeferredAlert(alert.id, event.position, due_at))
        found = this_round.tell(
            this_round.audiences.of_failure(event.position, about, alert.severity),
            about,
            Circumstances(this_round.is_sending, alert.severity, is_halted, why_quiet),
            self._subject(event, change, kind, title),
        )
        for verdict in found:
            if verdict.reason is Reason.TOLD and (destination := verdict.audience.destination):
                self._keep(Listener(alert.id, destination, verdict.audience, awaits_end=True))
        self._decide(event, kind, found, alert.id)

    def _as_it_is_now(self, audience: Audience) -> list[Audience]:
        """A custom address must still be a recipient, so it is not among these."""
        if audience.user_id:
            return of_user(audience.kind, self._records.users[audience.user_id])
        is_live = audience.channel_id and self._round.audiences.still_reaches(audience)
        return [audience] if is_live else []

    def _ending(self, event: Event, change: AlertChange, kind: NoticeKind) -> None:
        """It goes to those who heard of the failure, whatever halts and thresholds now say."""
        this_round, alert, about = self._round, change.alert, self._about(event)
        self._deferred.pop(alert.id, None)
        waiting = {key: each for key, each in self._listeners[alert.id].items() if each.awaits_end}
        matching = this_round.audiences.of_failure(event.position, about)
        entitled = dict.fromkeys(
            [
                *(now for each in waiting.values() for now in self._as_it_is_now(each.audience)),
                *(audience for audience in matching if audience.destination in waiting),
            ]
        )
        subject = self._subject(event, change, kind)
        found = this_round.tell(
            entitled, about, Circumstances(this_round.is_sending, is_ending=True), subject
        )
        why_not = Reason.ALREADY_OVER if change.is_history else Reason.NOT_TOLD_OF_FAILURE
        found += (Verdict(audience, why_not) for audience in matching if audience not in entitled)
        for listener in waiting.values():
            self._keep(replace(listener, awaits_end=False))
        self._decide(event, kind, found, alert.id)

    def _modification(self, event: Event, edit: EntityChange) -> None:
        this_round, about = self._round, self._about(event)
        is_new = edit.kind is EntityEventKind.CREATED
        found = this_round.tell(
            this_round.audiences.of_change(event.position, about[0], is_new),
            about,
            Circumstances(this_round.is_sending),
            Subject(partial(this_round.notices.of_entity, event.at, edit)),
        )
        self._decide(event, f"ENTITY_{edit.kind}", found)

    def _held(self, event: Event) -> None:
        about, audiences = self._about(event), self._round.audiences
        found = [
            Verdict(each, Reason.HALTED if audiences.sees(each, *about) else Reason.NOT_VISIBLE)
            for each in audiences.of_failure(event.position, about)
        ]
        alert_id = event.body.alert_id if isinstance(event.body, FailureHeld) else None
        self._decide(event, "HELD", found, alert_id)
