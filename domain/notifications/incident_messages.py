"""Tells of what happens to an incident as a whole, mostly to those who have heard of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from domain.alerts.holds import Holds
from domain.notifications import verdicts
from domain.notifications.audiences import of_channel, of_user
from domain.notifications.briefings import DIGEST_SPACING, Briefings
from domain.notifications.notices import Reader
from domain.notifications.round import Round, Routing
from domain.notifications.verdicts import Circumstances
from domain.state.change import Change
from model.alerts import Alert
from model.channels import ChannelKind, Escalation
from model.incidents import IncidentEvent, TimelineEntry, TimelineKind
from model.messages import Notice, NoticeKind
from model.routing import Audience, AudienceKind, Listener, Reason, Verdict
from model.text import counted
from persistence import alerts, briefings, incidents

_ESCALATED_AT_ONCE = 1_000
_WORKED = (
    TimelineKind.ASSIGNED,
    TimelineKind.COMMENTED,
    TimelineKind.ACKNOWLEDGED,
    TimelineKind.REMINDED,
)


class IncidentMessages:
    """It reads who has heard from the database, so the round's alert changes are sent first."""

    def __init__(self, this_round: Round) -> None:
        self._round, self._records = this_round, this_round.store.mirror.records
        self._holds = Holds(Change(this_round.sql, this_round.store.mirror, this_round.now))
        self._briefings = Briefings(this_round)

    async def _load(self, of: Sequence[Alert]) -> list[Alert]:
        """Returns them with roots first, then the most severe."""
        await self._round.writes.send(self._round.sql)
        self._briefings = Briefings(self._round)
        await self._briefings.load(of, [alert.id for alert in of])
        incident_of = self._briefings.incidents.of
        return sorted(
            of, key=lambda it: (it.id != incident_of(it).root_id, -it.severity.rank, it.id)
        )

    def _tell(
        self,
        audiences: Iterable[Audience],
        alert: Alert,
        kind: NoticeKind,
        lead: str | Callable[[Reader], str],
        arrange: Callable[[Audience], Routing | Reason],
        note: str | None = None,
    ) -> list[Verdict]:
        this_round, about = self._round, self._records.entities.each(alert.entity_ids)

        def write(reader: Reader) -> Notice:
            words = lead if isinstance(lead, str) else lead(reader)
            return this_round.notices.of_alert(
                kind, this_round.now, alert, None, note, reader, words
            )

        is_bad_news = kind in (
            NoticeKind.PROMOTED,
            NoticeKind.UNACKNOWLEDGED,
            NoticeKind.STILL_OPEN,
        )
        circumstances = Circumstances(
            this_round.is_sending,
            alert.severity if kind is NoticeKind.UNACKNOWLEDGED else None,
            is_halted=is_bad_news and self._holds.is_held(alert.type, *about),
            is_ending=kind.ends_an_alert,
        )
        subject = self._briefings.subject(alert, write)._replace(arrange=arrange)
        return this_round.tell(audiences, about, circumstances, subject)

    def _at_once(self, listener: Listener, _: Audience) -> Routing:
        briefing = self._briefings.of_listener(listener)
        return self._briefings.at_once(briefing) if briefing else Routing(None, listener.thread_id)

    def _waiting(self, of: Iterable[Alert]) -> Iterable[tuple[Alert, Listener]]:
        heard = self._briefings.listeners
        return ((a, each) for a in of for each in heard[a.id].values() if each.awaits_end)

    def _tell_each_once(
        self,
        of: Sequence[Alert],
        kinds: Callable[[ChannelKind], bool],
        kind: NoticeKind,
        lead: Callable[[Reader], str],
    ) -> list[Verdict]:
        """Each destination that has heard, or at PagerDuty each page."""
        audiences, found, done = self._round.audiences, [], set()
        for alert, listener in self._waiting(of):
            its_kind = audiences.kind_of_channel(listener.audience)
            key = (listener.destination, its_kind is ChannelKind.PAGERDUTY and listener.thread_id)
            if kinds(its_kind) and key not in done:
                done.add(key)
                now = audiences.as_it_is_now(listener.audience)
                found += self._tell(now, alert, kind, lead, partial(self._at_once, listener))
        return found

    def _name(self, user_id: int | None, reader: Reader) -> str:
        user = self._records.users.get(user_id)
        return user.name if user and reader.shows_owners else "someone"

    def _tell_users(
        self,
        user_ids: Iterable[int | None],
        of: Sequence[Alert],
        entry: TimelineEntry,
        kind: NoticeKind,
        lead: str,
    ) -> list[Verdict]:
        """By mail, each about the foremost alert that they may see."""
        audiences, entities, found = self._round.audiences, self._records.entities, []
        users = filter(None, map(self._records.users.get, dict.fromkeys(user_ids)))
        for audience in (
            each for user in users for each in of_user(AudienceKind.PARTICIPANT, user)
        ):
            alert = next(filter(audiences.sight_of(audience).sees_alert, of), None)
            if alert and audiences.sees(audience, *entities.each(entry.entity_ids)):
                found += self._tell([audience], alert, kind, lead, lambda _: Routing(), entry.text)
            else:
                found.append(Verdict(audience, Reason.NOT_VISIBLE))
        return found

    def _worked(self, entry: TimelineEntry, of: Sequence[Alert]) -> list[Verdict]:
        incident, actor = (
            self._briefings.incidents.of(of[0]),
            self._records.users.get(entry.actor_id),
        )
        others = [
            each for each in (*entry.user_ids, incident.assignee_id) if each != entry.actor_id
        ]
        name, by = (
            actor.name if actor else "Someone",
            partial(self._name, incident.acknowledged_by_id),
        )
        match entry.kind:
            case TimelineKind.ASSIGNED if entry.user_ids == (incident.assignee_id,):
                lead = f"{name} assigned this incident to you. "
                return self._tell_users(others, of, entry, NoticeKind.ASSIGNED, lead)
            case TimelineKind.COMMENTED:
                return self._tell_users(
                    others, of, entry, NoticeKind.COMMENTED, f"{name} commented. "
                )
            case TimelineKind.ACKNOWLEDGED if incident.acknowledged_at:
                # It is news in a shared channel, and noise in an inbox.
                return self._tell_each_once(
                    of,
                    lambda kind: kind is not ChannelKind.EMAIL,
                    NoticeKind.ACKNOWLEDGED,
                    lambda reader: f"Acknowledged by {by(reader)}. ",
                )
            case TimelineKind.REMINDED if incident.acknowledged_at:
                kind = NoticeKind.STILL_OPEN
                found = self._tell_each_once(
                    of,
                    lambda kind: kind.is_for_people,
                    kind,
                    lambda reader: f"Acknowledged by {by(reader)} a day ago, and still open. ",
                )
                told = {each.audience.user_id for each in found}
                rest = [each for each in (incident.acknowledged_by_id, *others) if each not in told]
                still_open = [alert for alert in of if alert.is_open]
                return found + self._tell_users(
                    rest, still_open, entry, kind, "Acknowledged a day ago, and still open. "
                )
        return []

    def _promoted(self, of: Sequence[Alert]) -> list[Verdict]:
        """Those that follow within the hour wait for the thread's digest."""
        heard, now, found = self._briefings, self._round.now, []

        def arrange(listener: Listener, audience: Audience) -> Routing | Reason:
            briefing = heard.of_listener(listener)
            if briefing and briefing.promoted_at and now < briefing.promoted_at + DIGEST_SPACING:
                return heard.follow_up(briefing)
            if briefing:
                heard.keep(briefing, promoted_at=now, escalate_at=heard.escalation_time(audience))
            return self._at_once(listener, audience)

        for alert, listener in self._waiting(of):
            audiences = self._round.audiences.as_it_is_now(listener.audience)
            found += self._tell(
                audiences, alert, NoticeKind.PROMOTED, "", partial(arrange, listener)
            )
        return list({each.audience: each for each in reversed(found)}.values())

    def _settled(self, alert: Alert) -> list[Verdict]:
        heard, found = self._briefings, []
        kind = NoticeKind.STILL_OPEN if alert.is_open else verdicts.kind_of_ending(alert)
        lead = "No longer flapping, but failing. " if alert.is_open else "No longer flapping. "
        for briefing in (each for each in heard.of_incident(alert) if each.flapping_id):
            briefing = heard.keep(briefing, flapping_id=None)
            is_pager = (
                self._round.audiences.kind_of_channel(briefing.audience) is ChannelKind.PAGERDUTY
            )
            if not (is_pager and briefing.is_live):
                audiences = self._round.audiences.as_it_is_now(briefing.audience)
                way = heard.at_once(briefing)
                found += self._tell(audiences, alert, kind, lead, partial(_same, way))
        return found

    async def route(self, position: int, event: IncidentEvent) -> None:
        sql, entry = self._round.sql, event.entry
        if entry.kind in (TimelineKind.PROMOTED, TimelineKind.SETTLED):
            of = await self._load(await alerts.by_id(sql, event.alert_ids))
            is_promotion = entry.kind is TimelineKind.PROMOTED
            found = (
                self._promoted(of) if is_promotion else [v for a in of for v in self._settled(a)]
            )
        elif entry.kind in _WORKED:
            incident = (await incidents.by_id(sql, [entry.incident_id]))[entry.incident_id]
            of = await self._load(
                await alerts.of_incidents(sql, [incident.merged_into_id or incident.id])
            )
            found = self._worked(entry, of) if of else []
        else:
            return
        self._round.decide(position, entry.kind, found, of[0].id if of else None)

    async def escalate(self) -> None:
        """Tell the next channel of what one has been told, and nobody has acknowledged."""
        this_round, records = self._round, self._records
        due = await briefings.to_escalate(this_round.sql, this_round.now, _ESCALATED_AT_ONCE)
        if not due:
            return
        escalations: dict[tuple[int, str], Escalation | None] = {}
        for briefing in due:
            channel = records.live_channel(briefing.audience.channel_id)
            escalations[briefing.thread_id, briefing.destination] = (
                channel.escalation if channel else None
            )
            self._briefings.keep(briefing, escalate_at=None)
        wanted: defaultdict[int, set[Escalation]] = defaultdict(set)
        for listener in await briefings.waiting_in(this_round.sql, {e.thread_id for e in due}):
            if escalation := escalations.get((listener.thread_id, listener.destination)):
                wanted[listener.alert_id].add(escalation)
        noted: set[tuple[int, int]] = set()
        for alert in await self._load(await alerts.by_id(this_round.sql, wanted)):
            if alert.is_open and not self._briefings.incidents.of(alert).acknowledged_at:
                for escalation in wanted[alert.id]:
                    self._escalate(alert, escalation, noted)

    def _escalate(self, alert: Alert, escalation: Escalation, noted: set[tuple[int, int]]) -> None:
        heard, target = self._briefings, self._records.live_channel(escalation.channel_id)
        found = self._tell(
            of_channel(AudienceKind.ESCALATION, target) if target else (),
            alert,
            NoticeKind.UNACKNOWLEDGED,
            f"Not acknowledged within {counted(escalation.after_minutes, 'minute')}. ",
            lambda audience: heard.of_failure(alert, audience, alert.severity, is_urgent=True),
        )
        key = (heard.incidents.of(alert).id, escalation.channel_id)
        delivery_id = next((each.delivery_id for each in found if each.delivery_id), None)
        if delivery_id and key not in noted:
            noted.add(key)
            # The router logs no events, so its entries are numbered apart from theirs.
            entry = TimelineEntry(
                key[0], TimelineKind.ESCALATED, self._round.now, -delivery_id, channel_id=key[1]
            )
            incidents.add_entry(self._round.writes, entry)


def _same(way: Routing, _: Audience) -> Routing:
    return way
