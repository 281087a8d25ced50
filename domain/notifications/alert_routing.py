"""Routes changes to alerts."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from domain.activity.facts import Annotator
from domain.alerts.holds import Holds
from domain.notifications import verdicts
from domain.notifications.briefings import Briefings
from domain.notifications.round import Round, Routing, Subject
from domain.notifications.suite_messages import SuiteMessages
from domain.notifications.verdicts import Circumstances
from domain.rules.matching import is_first_word
from domain.state.change import Change
from model.activity import ActivityKind
from model.alerts import Alert, Occurrence
from model.events import AlertChange, AlertEventKind, Event
from model.messages import NoticeKind
from model.routing import Audience, DeferredAlert, Reason, Verdict
from persistence import alerts, log, routing

DEFERRAL = timedelta(minutes=2)
_OLD_FAILURES = "Earlier failures that are still open"


class AlertRouting:
    def __init__(self, this_round: Round) -> None:
        self._round = this_round
        self._records = this_round.store.mirror.records
        self._holds = Holds(Change(this_round.sql, this_round.store.mirror, this_round.now))
        self._outside_runs = SuiteMessages(this_round)
        self._briefings = Briefings(this_round)
        self._occurrences: dict[tuple[int, int], Occurrence] = {}
        self._were_deferred: set[int] = set()
        self._deferred: dict[int, DeferredAlert] = {}

    async def _load_occurrences(self, of: Sequence[Alert]) -> None:
        keys = {(alert.id, alert.occurrence_count) for alert in of}
        for occurrence in await routing.occurrence_starts(self._round.sql, keys):
            self._occurrences[occurrence.alert_id, occurrence.number] = occurrence

    async def load(self, changes: Sequence[AlertChange]) -> None:
        sql = self._round.sql
        older = {change.alert.id for change in changes if change.earlier}
        self._deferred = {each.alert_id: each for each in await routing.deferred_among(sql, older)}
        self._were_deferred = set(self._deferred)
        told = [change.alert for change in changes if verdicts.notice_kind(change)]
        await self._load_occurrences(told)
        await self._briefings.load(told, older)

    def _follows(self, alert: Alert) -> bool:
        return self._briefings.incidents.of(alert).root_id != alert.id

    def roots_first(self, events: Sequence[Event]) -> Iterator[Event]:
        """Among openings in a row, since the first that is routed names the page and the thread."""

        def opened(event: Event) -> Alert | None:
            match event.body:
                case AlertChange() as change if verdicts.notice_kind(change) is NoticeKind.OPENED:
                    return change.alert
            return None

        for _, row in groupby(events, lambda event: opened(event) is None):
            yield from sorted(row, key=lambda it: bool((a := opened(it)) and self._follows(a)))

    def route(self, event: Event, change: AlertChange, suites: SuiteMessages | None = None) -> None:
        if kind := verdicts.notice_kind(change):
            tell = self._ending if kind.ends_an_alert else self._failure
            tell(event, change, kind, suites or self._outside_runs)

    async def finish(self) -> None:
        await routing.undefer(self._round.sql, self._were_deferred - self._deferred.keys())
        routing.defer(self._round.writes, self._deferred.values())

    async def release(self, due: Sequence[DeferredAlert]) -> None:
        """Tell of the old failures that are still open, in one digest for each destination.

        One that is halted waits on.
        """
        positions = {each.alert_id: each.position for each in due}
        found = [a for a in await alerts.by_id(self._round.sql, positions) if a.is_open]
        halted = {alert.id for alert in found if self._is_halted(alert)}
        still_open = [alert for alert in found if alert.id not in halted]
        await self._load_occurrences(still_open)
        await self._briefings.load(still_open, [alert.id for alert in still_open])
        annotator = Annotator(self._round.store.mirror)
        waited = await log.at(self._round.sql, [positions[alert.id] for alert in still_open])
        raised_by_runs = {each.position for each in waited if each.facts.ended_at}
        for alert in sorted(still_open, key=lambda each: (self._follows(each), each.id)):
            change = AlertChange(AlertEventKind.OPENED, alert)
            at, position = self._round.now, positions[alert.id]
            event = annotator.annotated(
                Event(
                    position=position,
                    stamp=0,
                    at=at,
                    entity_id=alert.entity_id,
                    test_id=alert.test_id,
                    body=change,
                )
            )
            if position in raised_by_runs:
                event = replace(event, facts=replace(event.facts, ended_at=alert.last_occurred_at))
            self._failure(event, change, NoticeKind.OPENED, self._outside_runs, _OLD_FAILURES)
        await routing.undefer(self._round.sql, positions.keys() - halted)

    def _is_halted(self, alert: Alert) -> bool:
        about = self._records.entities.each(alert.entity_ids)
        return self._holds.is_held(alert.type, *about)

    def _latest(self, alert: Alert) -> Occurrence | None:
        return self._occurrences.get((alert.id, alert.occurrence_count))

    def _subject(self, event: Event, alert: Alert, kind: NoticeKind, note: str | None) -> Subject:
        write = partial(
            self._round.notices.of_alert, kind, event.at, alert, self._latest(alert), note
        )
        return self._briefings.subject(alert, write)

    def _unaware(self, event: Event, alert: Alert, of_rules: list[Audience]) -> list[Audience]:
        """Those to whom a repeat is news, since their rule passed over the alert's opening."""
        rules, listeners = self._records.rules, self._briefings.listeners[alert.id]
        return [
            each
            for each in of_rules
            if is_first_word(rules[each.rule_id or 0], event) and each.destination not in listeners
        ]

    def _failure(
        self,
        event: Event,
        change: AlertChange,
        kind: NoticeKind,
        suites: SuiteMessages,
        title: str | None = None,
    ) -> None:
        this_round, alert = self._round, change.alert
        about = self._records.entities.each(alert.entity_ids)
        is_deferred = alert.id in self._deferred
        why_quiet = verdicts.why_quiet(change, is_deferred, suites.take_worsening(alert))
        # Nothing opens under a halt, so only what is reopened by hand can meet one.
        is_halted = kind is NoticeKind.REOPENED and self._is_halted(alert)
        if why_quiet is None and not is_halted:
            self._deferred.pop(alert.id, None)
            if is_deferred:
                # It is the first word of the alert, to a rule on openings too.
                kind = NoticeKind.OPENED
                event = replace(event, kinds=(*event.kinds, ActivityKind.ALERT_OPENED))
        elif is_halted or why_quiet is Reason.OLD_FAILURE or kind is NoticeKind.OPENED:
            # One that is over is looked at again too, in case its batch broke off before the end.
            due_at = this_round.now + DEFERRAL
            self._deferred.setdefault(alert.id, DeferredAlert(alert.id, event.position, due_at))
        # An alert keeps the worst that it has seen. A check lands as loudly as it is now.
        if (result := suites.result_of(alert)) and result.severity:
            alert = replace(alert, severity=result.severity)

        def arrange(audience: Audience) -> Routing | Reason:
            bundle, is_urgent = suites.bundle_for(alert, audience), title is not None
            return self._briefings.of_failure(
                alert, audience, alert.severity, bundle, change.is_flapping, is_urgent
            )

        def tell(audiences: list[Audience], kind: NoticeKind, why: Reason | None) -> list[Verdict]:
            circumstances = Circumstances(
                this_round.is_sending,
                alert.severity,
                is_halted,
                why,
                suite_reason=suites.why_quiet(alert),
                is_environment_paused=self._records.is_paused(alert.environment),
            )
            subject = self._subject(event, alert, kind, change.note)
            found = this_round.tell(
                audiences, about, circumstances, subject._replace(title=title, arrange=arrange)
            )
            suites.note(kind, alert, self._latest(alert), found)
            return found

        of_rules = this_round.of_rules(event)
        unaware = self._unaware(event, alert, of_rules) if why_quiet is Reason.REPEAT else []
        others = [
            *this_round.audiences.of_failure(event.position, about, alert.severity),
            *self._briefings.escalated_to(alert),
            *(each for each in of_rules if each not in unaware),
        ]
        found = tell(others, kind, why_quiet)
        if unaware:
            found += tell(unaware, NoticeKind.OPENED, None)
        self._briefings.carry_on_flapping(alert, change.is_flapping)
        this_round.decide(event.position, kind, found, alert.id)

    def _ending(
        self, event: Event, change: AlertChange, kind: NoticeKind, suites: SuiteMessages
    ) -> None:
        """It goes to those who heard of the failure, whatever halts and thresholds now say."""
        this_round, alert, audiences = self._round, change.alert, self._round.audiences
        about = self._records.entities.each(alert.entity_ids)
        self._deferred.pop(alert.id, None)
        waiting = self._briefings.end(alert, change.is_flapping)
        matching = audiences.of_failure(event.position, about)
        entitled = {
            **{
                now: each
                for each in waiting.values()
                for now in audiences.as_it_is_now(each.audience)
            },
            **{each: heard for each in matching if (heard := waiting.get(each.destination or ""))},
        }

        def arrange(audience: Audience) -> Routing | Reason:
            bundle = suites.bundle_for(alert, audience)
            return self._briefings.of_ending(alert, entitled[audience], bundle)

        subject = self._subject(event, alert, kind, change.note)._replace(arrange=arrange)
        found = this_round.tell(
            entitled, about, Circumstances(this_round.is_sending, is_ending=True), subject
        )
        why_not = Reason.ALREADY_OVER if change.is_history else Reason.NOT_TOLD_OF_FAILURE
        found += (Verdict(audience, why_not) for audience in matching if audience not in entitled)
        suites.note(kind, alert, self._latest(alert), found)
        this_round.decide(event.position, kind, found, alert.id)
