"""Tells of what happens to an incident as a whole, mostly to those who have heard of it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial

from domain.alerts.holds import Holds
from domain.notifications import verdicts
from domain.notifications.audiences import of_user
from domain.notifications.briefings import DIGEST_SPACING, Briefings
from domain.notifications.notices import Reader
from domain.notifications.round import Round, Routing
from domain.notifications.verdicts import Circumstances
from domain.state.change import Change
from model.alerts import Alert, Occurrence
from model.channels import ChannelKind
from model.incidents import IncidentEvent, TimelineEntry, TimelineKind
from model.messages import Notice, NoticeKind
from model.routing import Audience, AudienceKind, Listener, Reason, Verdict
from persistence import alerts, incidents, routing

_WITH_THE_ERROR = (NoticeKind.PROMOTED, NoticeKind.UNACKNOWLEDGED, NoticeKind.ASSIGNED)
_WORKED = (
    TimelineKind.ASSIGNED,
    TimelineKind.COMMENTED,
    TimelineKind.ACKNOWLEDGED,
    TimelineKind.UNACKNOWLEDGED,
    TimelineKind.REMINDED,
)


class IncidentMessages:
    """It reads who has heard from the database, so the round's alert changes are sent first."""

    def __init__(self, this_round: Round) -> None:
        self._round, self._records = this_round, this_round.store.mirror.records
        self._latest: dict[int, Occurrence] = {}

    # Most entries of a timeline are told to nobody, and need neither of these.
    @cached_property
    def briefings(self) -> Briefings:
        return Briefings(self._round)

    @cached_property
    def _holds(self) -> Holds:
        return Holds(Change(self._round.sql, self._round.store.mirror, self._round.now))

    async def load(self, of: Sequence[Alert]) -> list[Alert]:
        """Returns them with roots first, then the most severe."""
        await self._round.writes.send(self._round.sql)
        self.briefings = Briefings(self._round)
        await self.briefings.load(of, [alert.id for alert in of])
        keys = {(alert.id, alert.occurrence_count) for alert in of if alert.is_open}
        latest = await routing.occurrence_starts(self._round.sql, keys)
        self._latest = {each.alert_id: each for each in latest}
        incident_of = self.briefings.incidents.of
        return sorted(
            of, key=lambda it: (it.id != incident_of(it).root_id, -it.severity.rank, it.id)
        )

    def tell(
        self,
        audiences: Iterable[Audience],
        alert: Alert,
        kind: NoticeKind,
        lead: str | Callable[[Reader], str],
        arrange: Callable[[Audience], Routing | Reason],
        note: str | None = None,
    ) -> list[Verdict]:
        this_round, about = self._round, self._records.entities.each(alert.entity_ids)

        # For some this is the first word of the failure, or the call to work on it.
        latest = self._latest.get(alert.id) if kind in _WITH_THE_ERROR else None

        def write(reader: Reader) -> Notice:
            words = lead if isinstance(lead, str) else lead(reader)
            return this_round.notices.of_alert(
                kind, this_round.now, alert, latest, note, reader, words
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
            is_environment_paused=self._records.is_paused(alert.environment),
        )
        subject = self.briefings.subject(alert, write)._replace(arrange=arrange)
        return this_round.tell(audiences, about, circumstances, subject)

    def _at_once(self, listener: Listener, _: Audience) -> Routing:
        briefing = self.briefings.of_listener(listener)
        return self.briefings.at_once(briefing) if briefing else Routing(None, listener.thread_id)

    def _waiting(self, of: Iterable[Alert]) -> Iterable[tuple[Alert, Listener]]:
        """For an alert's end, or for its flapping to settle."""
        for alert in of:
            for each in self.briefings.listeners[alert.id].values():
                briefing = self.briefings.of_listener(each)
                if each.awaits_end or (briefing and briefing.flapping_id == alert.id):
                    yield alert, each

    def _tell_each_once(
        self,
        of: Sequence[Alert],
        kinds: Callable[[ChannelKind], bool],
        kind: NoticeKind,
        lead: Callable[[Reader], str],
        spared_pages: Collection[int] = (),
    ) -> list[Verdict]:
        """Each destination that has heard, or at PagerDuty each page."""
        audiences, found, done = self._round.audiences, [], set()
        for alert, listener in self._waiting(of):
            its_kind = audiences.kind_of_channel(listener.audience)
            key = (listener.destination, its_kind is ChannelKind.PAGERDUTY and listener.thread_id)
            if kinds(its_kind) and key not in done and key[1] not in spared_pages:
                done.add(key)
                now = audiences.as_it_is_now(listener.audience)
                found += self.tell(now, alert, kind, lead, partial(self._at_once, listener))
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
                found += self.tell([audience], alert, kind, lead, lambda _: Routing(), entry.text)
            else:
                found.append(Verdict(audience, Reason.NOT_VISIBLE))
        return found

    async def _pages_of_others(self, of: Sequence[Alert]) -> set[int]:
        """After a split, a page belongs to the alert that it names, for as long as that is open."""
        ids = {each.thread_id for _, each in self._waiting(of)} - {alert.id for alert in of}
        return {alert.id for alert in await alerts.by_id(self._round.sql, ids) if alert.is_open}

    async def _worked(self, entry: TimelineEntry, of: Sequence[Alert]) -> list[Verdict]:
        incident, actor = (
            self.briefings.incidents.of(of[0]),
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
                    await self._pages_of_others(of),
                )
            case TimelineKind.UNACKNOWLEDGED if not incident.acknowledged_at:
                for briefing in self.briefings.of_incident(of[0]):
                    due_at = self.briefings.escalation_time(briefing.audience)
                    self.briefings.keep(briefing, escalate_at=due_at)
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
        heard, now, found = self.briefings, self._round.now, []

        def arrange(listener: Listener, audience: Audience) -> Routing | Reason:
            briefing = heard.of_listener(listener)
            if briefing and briefing.promoted_at and now < briefing.promoted_at + DIGEST_SPACING:
                return heard.follow_up(briefing)
            if briefing:
                heard.keep(briefing, promoted_at=now, escalate_at=heard.escalation_time(audience))
            return self._at_once(listener, audience)

        for alert, listener in self._waiting(of):
            audiences = self._round.audiences.as_it_is_now(listener.audience)
            is_root = heard.incidents.of(alert).root_id == alert.id
            lead = "although its cause is resolved" if is_root else "now with another cause"
            found += self.tell(
                audiences,
                alert,
                NoticeKind.PROMOTED,
                f"Still failing, {lead}. ",
                partial(arrange, listener),
            )
        return list({each.audience: each for each in reversed(found)}.values())

    def _settled(self, alert: Alert) -> list[Verdict]:
        heard, found = self.briefings, []
        kind = NoticeKind.STILL_OPEN if alert.is_open else verdicts.kind_of_ending(alert)
        lead = "No longer flapping, but failing. " if alert.is_open else "No longer flapping. "
        for briefing in [it for it in heard.of_incident(alert) if heard.knows_it_flaps(it, alert)]:
            # Its time to escalate may have run out while it had recovered.
            due_at = briefing.escalate_at or heard.escalation_time(briefing.audience)
            briefing = heard.keep(
                briefing, flapping_id=None, escalate_at=due_at if briefing.open_count else None
            )
            is_pager = (
                self._round.audiences.kind_of_channel(briefing.audience) is ChannelKind.PAGERDUTY
            )
            if not (is_pager and briefing.is_live):
                audiences = self._round.audiences.as_it_is_now(briefing.audience)
                way = heard.at_once(briefing)
                found += self.tell(audiences, alert, kind, lead, partial(_same, way))
        return found

    async def route(self, position: int, event: IncidentEvent) -> None:
        sql, entry = self._round.sql, event.entry
        if entry.kind in (TimelineKind.PROMOTED, TimelineKind.SETTLED):
            of = await self.load(await alerts.by_id(sql, event.alert_ids))
            is_promotion = entry.kind is TimelineKind.PROMOTED
            found = (
                self._promoted(of) if is_promotion else [v for a in of for v in self._settled(a)]
            )
        elif entry.kind in _WORKED:
            incident = (await incidents.by_id(sql, [entry.incident_id]))[entry.incident_id]
            of = await self.load(
                await alerts.of_incidents(sql, [incident.merged_into_id or incident.id])
            )
            found = await self._worked(entry, of) if of else []
        else:
            return
        self._round.decide(position, entry.kind, found, of[0].id if of else None)


def _same(way: Routing, _: Audience) -> Routing:
    return way
