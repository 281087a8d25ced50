"""Keeps each destination to one thread per incident: what is told now, later, or not again.

A webhook has no briefing. Each alert is a thread of its own there, and all is told.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime, timedelta

from msgspec.structs import replace

from domain.notifications.incident_facts import IncidentsInRound
from domain.notifications.notices import Reader
from domain.notifications.round import Round, Routing, Subject
from model.alerts import Alert, AlertType
from model.channels import ChannelKind
from model.incidents import FoldReason
from model.messages import Notice
from model.routing import Audience, AudienceKind, Briefing, Listener, Reason
from model.severity import Severity, worst
from persistence import briefings as stored

FIRST_DIGEST = timedelta(minutes=10)
DIGEST_SPACING = timedelta(hours=1)
# How long a follower waits for the thread's next message to take it along, if it has missed the
# digest, and if it only restates what was told.
_LONGEST_WAIT = timedelta(hours=4)
_LONGEST_RESTATING = timedelta(days=1)

_Key = tuple[int, str]


def next_digest(briefing: Briefing, now: datetime) -> datetime:
    """Now, for a follower that comes an hour after the last message."""
    if briefing.told_at > now:
        return briefing.told_at
    if briefing.told_at == briefing.began_at and now < briefing.began_at + FIRST_DIGEST:
        return briefing.began_at + FIRST_DIGEST
    return max(now, briefing.told_at + DIGEST_SPACING)


def has_missed_the_digest(briefing: Briefing, now: datetime) -> bool:
    """Only a thread's first message is followed by a digest."""
    return briefing.began_at < briefing.told_at <= now < briefing.told_at + DIGEST_SPACING


def thread_bundle(briefing: Briefing) -> str:
    return f"thread:{briefing.thread_id}"


class Briefings:
    def __init__(self, this_round: Round) -> None:
        self._round = this_round
        self.incidents = IncidentsInRound(this_round)
        self.listeners: defaultdict[int, dict[str, Listener]] = defaultdict(dict)
        self._briefings: dict[_Key, Briefing] = {}
        # The threads of each incident at each destination.
        self._threads: defaultdict[int, defaultdict[str, list[int]]] = defaultdict(
            lambda: defaultdict(list)
        )
        # The bundle of the message that this round has already begun in a thread.
        self._begun: dict[_Key, str] = {}

    async def load(self, of: Collection[Alert], maybe_told: Collection[int]) -> None:
        sql = self._round.sql
        for listener in await stored.listeners(sql, maybe_told):
            self.listeners[listener.alert_id][listener.destination] = listener
        incident_ids = await self.incidents.load(of)
        known = await stored.known(sql, incident_ids)
        for each in known:
            self._threads[each.incident_id][each.destination].append(each.thread_id)
        heard = (each for listeners in self.listeners.values() for each in listeners.values())
        for briefing in await stored.of_threads(
            sql, {k.thread_id for k in known} | {h.thread_id for h in heard}
        ):
            self._briefings[briefing.thread_id, briefing.destination] = briefing

    def subject(self, alert: Alert, write: Callable[[Reader], Notice]) -> Subject:
        def with_incident(reader: Reader) -> Notice:
            return replace(write(reader), incident=self.incidents.facts(alert, reader))

        return Subject(with_incident, alert.id)

    def keep(self, briefing: Briefing, **changes: object) -> Briefing:
        briefing = replace(briefing, **changes)
        self._briefings[briefing.thread_id, briefing.destination] = briefing
        stored.put(self._round.writes, briefing)
        return briefing

    def _keep_listener(self, listener: Listener) -> None:
        self.listeners[listener.alert_id][listener.destination] = listener
        stored.put_listener(self._round.writes, listener)

    def of_listener(self, listener: Listener) -> Briefing | None:
        return self._briefings.get((listener.thread_id, listener.destination))

    def of_incident(self, alert: Alert) -> list[Briefing]:
        threads = self._threads[self.incidents.of(alert).id]
        return [self._briefings[each, key] for key, ids in threads.items() for each in ids]

    def escalated_to(self, alert: Alert) -> list[Audience]:
        """They hear of the rest of the incident, or a page would end before it does."""
        return [
            audience
            for each in self.of_incident(alert)
            if each.audience.kind is AudienceKind.ESCALATION and each.is_live
            for audience in self._round.audiences.as_it_is_now(each.audience)
        ]

    def knows_it_flaps(self, briefing: Briefing, alert: Alert) -> bool:
        """Merged incidents can hold several flapping problems."""
        faults = self._round.store.mirror.faults
        told, own = faults.get(briefing.flapping_id), faults.get(alert.id)
        is_other = told and own and (told.key, told.test_id) != (own.key, own.test_id)
        return briefing.flapping_id is not None and not is_other

    def carry_on_flapping(self, alert: Alert, is_flapping: bool) -> None:
        """Those who know that it flaps await each opening's end, even one kept from them."""
        for each in self.of_incident(alert):
            heard = self.listeners[alert.id].get(each.destination)
            is_next = is_flapping and self.knows_it_flaps(each, alert)
            if (is_next or each.flapping_id == alert.id) and not (heard and heard.awaits_end):
                self.keep(each, flapping_id=alert.id, open_count=each.open_count + 1)
                self._keep_listener(
                    Listener(alert.id, each.destination, each.audience, True, each.thread_id)
                )

    def _live(self, alert: Alert, destination: str) -> Briefing | None:
        """The alert's own thread, else that of its flapping, else the first of its incident."""
        listener = self.listeners[alert.id].get(destination)
        if listener and (own := self.of_listener(listener)) and own.is_live:
            return own
        threads = self._threads[self.incidents.of(alert).id][destination]
        live = [it for each in threads if (it := self._briefings[each, destination]).is_live]
        return max(live, key=lambda each: self.knows_it_flaps(each, alert), default=None)

    def escalation_time(self, audience: Audience) -> datetime | None:
        channel = self._round.store.mirror.records.channels.get(audience.channel_id)
        escalation = channel.escalation if channel else None
        return self._round.now + timedelta(minutes=escalation.after_minutes) if escalation else None

    def _is_pager(self, briefing: Briefing) -> bool:
        return self._round.audiences.kind_of_channel(briefing.audience) is ChannelKind.PAGERDUTY

    def at_once(self, briefing: Briefing, run_bundle: str | None = None) -> Routing:
        """What one round tells in a thread is one message: the thread's, or its suite run's."""
        key, own = (briefing.thread_id, briefing.destination), thread_bundle(briefing)
        # A digest that waits goes along, and only the thread's message can hold it.
        before = self._briefings[key]
        is_own = self._begun.get(key) == own or before.told_at > self._round.now
        is_own = is_own or before.has_untold
        bundle = self._begun[key] = own if is_own else run_bundle or own
        self.keep(before, told_at=self._round.now, has_untold=False)
        return Routing(None if self._is_pager(briefing) else bundle, briefing.thread_id)

    def follow_up(
        self, briefing: Briefing, run_bundle: str | None = None, wait: timedelta | None = None
    ) -> Routing | Reason:
        """For one more alert of the incident. With a `wait` it brings about no digest."""
        key, now = (briefing.thread_id, briefing.destination), self._round.now
        if self._is_pager(briefing):
            return Reason.SAME_INCIDENT
        due_at = next_digest(briefing, now)
        if due_at == now or self._begun.get(key, "") in (thread_bundle(briefing), run_bundle):
            return self.at_once(briefing, run_bundle)
        if wait:
            self.keep(briefing, has_untold=briefing.told_at <= now)
            return Routing(thread_bundle(briefing), briefing.thread_id, now + wait)
        self.keep(briefing, told_at=due_at, has_untold=False)
        return Routing(thread_bundle(briefing), briefing.thread_id, due_at)

    def has_begun(self, briefing: Briefing) -> bool:
        return (briefing.thread_id, briefing.destination) in self._begun

    def of_failure(
        self,
        alert: Alert,
        audience: Audience,
        severity: Severity,
        run_bundle: str | None = None,
        is_flapping: bool = False,
        is_urgent: bool = False,
    ) -> Routing | Reason:
        """Call it once for a destination, which from then on awaits the alert's end."""
        destination, now, incident = (
            audience.destination or "",
            self._round.now,
            self.incidents.of(alert),
        )
        listener = self.listeners[alert.id].get(destination)
        was_told = listener is not None and listener.awaits_end
        if self._round.audiences.kind_of_channel(audience).is_webhook:
            self._keep_listener(Listener(alert.id, destination, audience, True, alert.id))
            return Routing(run_bundle, alert.id)

        before = self._live(alert, destination)
        earlier = before or listener
        thread_id = earlier.thread_id if earlier else alert.id
        briefing = before or Briefing(thread_id, destination, audience, severity, now, now)
        is_worse = before is None or severity.rank > before.severity.rank
        briefing = self.keep(
            briefing,
            severity=worst([severity, briefing.severity]),
            open_count=briefing.open_count + (not was_told),
            flapping_id=alert.id if is_flapping else briefing.flapping_id,
            escalate_at=briefing.escalate_at
            or (self.escalation_time(audience) if is_worse else None),
        )
        self._keep_listener(Listener(alert.id, destination, audience, True, thread_id))
        if thread_id not in (threads := self._threads[incident.id][destination]):
            threads.append(thread_id)

        if before is None or is_worse or (is_urgent and not self.has_begun(briefing)):
            return self.at_once(briefing, run_bundle)
        if is_flapping:
            return Reason.FLAPPING if before.flapping_id else self.at_once(briefing, run_bundle)
        if incident.acknowledged_at and not self.has_begun(briefing):
            return Reason.ACKNOWLEDGED
        # A check that got worse is its run's news, whichever check leads the incident.
        if (was_told and run_bundle) or (listener and alert.id in (incident.root_id, thread_id)):
            return self.at_once(briefing, run_bundle)
        wait = _LONGEST_WAIT if has_missed_the_digest(briefing, now) else None
        is_no_news = self._restates(alert, thread_id)
        return self.follow_up(briefing, run_bundle, _LONGEST_RESTATING if is_no_news else wait)

    def _restates(self, alert: Alert, told_id: int) -> bool:
        """A DAG fails with its task, and a failing job falls overdue. Neither is news."""
        fault = self._round.store.mirror.faults.get(alert.id)
        if fault is None or fault.cause_id != told_id:
            return False
        is_overdue = fault.reason is FoldReason.SAME_ENTITY and alert.type is AlertType.OVERDUE
        return is_overdue or fault.reason is FoldReason.FAILED_CHILD

    def end(self, alert: Alert, is_flapping: bool) -> dict[str, Listener]:
        """Returns those who were waiting for this, by destination."""
        waiting = {key: each for key, each in self.listeners[alert.id].items() if each.awaits_end}
        for listener in waiting.values():
            self._keep_listener(replace(listener, awaits_end=False))
            if briefing := self.of_listener(listener):
                is_settled = briefing.flapping_id == alert.id and not is_flapping
                briefing = self.keep(
                    briefing,
                    open_count=briefing.open_count - 1,
                    flapping_id=None if is_settled else briefing.flapping_id,
                )
                if not briefing.is_live:
                    self.keep(briefing, escalate_at=None)
        return waiting

    def of_ending(
        self, alert: Alert, listener: Listener, run_bundle: str | None
    ) -> Routing | Reason:
        """People hear when the root ends, or the alert that began the thread, or the last."""
        briefing = self.of_listener(listener)
        if briefing is None:
            return Routing(run_bundle, listener.thread_id)
        if briefing.flapping_id == alert.id:
            return Reason.FLAPPING
        is_leading = alert.id in (self.incidents.of(alert).root_id, briefing.thread_id)
        if not briefing.is_live or (is_leading and not self._is_pager(briefing)):
            return self.at_once(briefing, run_bundle)
        return Reason.SAME_INCIDENT
