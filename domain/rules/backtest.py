"""Replays the retained log through a rule's matcher, and counts what it would have sent."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from datetime import date, datetime

from msgspec.structs import replace

from domain.access.session import Viewer
from domain.access.visibility import restricted_namespaces
from domain.activity.wording import as_activity, is_visible
from domain.notifications.audiences import Audiences
from domain.notifications.briefings import next_digest
from domain.notifications.verdicts import Circumstances, judge
from domain.rules import schedules
from domain.rules.checking import checked
from domain.rules.destinations import ENDINGS, Destinations, is_folded, is_repeat
from domain.rules.matching import Matcher
from model.activity import Activity
from model.channels import ChannelKind
from model.events import EventHead
from model.routing import Audience, Briefing, Reason
from model.rules import Relation, Rule
from model.severity import Severity, worst
from model.values import START_OF_TIME, Value
from persistence import activity, log

MOST_EVENTS = 250_000
_CHUNK = 12_500
_SAMPLES = 10


class DayCount(Value, frozen=True):
    day: date
    message_count: int


class DestinationCount(Value, frozen=True):
    audience: Audience
    message_count: int
    days: list[DayCount]


class Backtest(Value, frozen=True):
    since: datetime | None
    is_cut_short: bool
    match_count: int
    message_count: int
    days: list[DayCount]
    destinations: list[DestinationCount]
    samples: list[Activity]


def _by_day(counts: Counter[date]) -> list[DayCount]:
    return [DayCount(day, count) for day, count in sorted(counts.items())]


class _Replay:
    def __init__(self, viewer: Viewer, rule: Rule) -> None:
        mirror = viewer.store.mirror
        self._rule, self._matcher, self._sight = rule, Matcher(mirror, rule), viewer.sight
        self.sources = self._matcher.covers
        self._audiences, self._channels = Audiences(viewer.store), mirror.records.channels
        self._destinations = Destinations(mirror, self._audiences)
        is_relative = any(
            each.relation not in (None, Relation.ADMINS) for each in rule.destinations
        )
        self._depends_on_event = is_relative or bool(restricted_namespaces(mirror.records))
        self._told: dict[Hashable, tuple[str, ...]] = {}
        self._listening: defaultdict[int | None, dict[str, int]] = defaultdict(dict)
        self._briefings: dict[tuple[int, str], Briefing] = {}
        self._ended_at: dict[tuple[int, str], datetime] = {}
        self._digest_at, self._in_digest = START_OF_TIME, set[str]()
        self.audiences: dict[str, Audience] = {}
        self.counts: defaultdict[str, Counter[date]] = defaultdict(Counter)
        self.match_count, self.samples = 0, deque[int](maxlen=_SAMPLES)

    def _to_tell(self, event: EventHead, is_alert: bool) -> tuple[str, ...]:
        """As if no channel had been paused."""
        facts = event.facts
        whose = (
            (
                event.entity_ids,
                facts.data_source_id,
                facts.owner_ids,
                facts.assignee_id,
                facts.mentioned_ids,
            )
            if self._depends_on_event
            else ()
        )
        key = (facts.severity, facts.is_held, is_alert, whose)
        if key not in self._told:
            circumstances, found = Circumstances(True, facts.severity, facts.is_held), {}
            for audience in self._destinations.of(self._rule, event):
                channel = self._channels.get(audience.channel_id)
                channel = replace(channel, is_paused=False) if channel else None
                sees = is_visible(self._audiences.sight_of(audience), event)
                if (
                    audience.destination
                    and judge(audience, channel, sees, circumstances) is Reason.TOLD
                ):
                    found[audience.destination] = self.audiences.setdefault(
                        audience.destination, audience
                    )
            self._told[key] = tuple(found)
        return self._told[key]

    def _kind(self, destination: str) -> ChannelKind:
        return self._audiences.kind_of_channel(self.audiences[destination])

    def _of_failure(self, event: EventHead, destination: str) -> datetime | None:
        """When it makes a message, going by the incident that the alert was in then."""
        facts, at, kind = event.facts, event.at, self._kind(destination)
        severity, listening = facts.severity or Severity.FAIL, self._listening[facts.alert_id]
        is_new = destination not in listening
        key = (listening.setdefault(destination, facts.incident_id or 0), destination)
        if kind is ChannelKind.WEBHOOK:
            return at
        before = self._briefings.get(key)
        if before is None or not before.is_live:
            audience = self.audiences[destination]
            self._briefings[key] = Briefing(
                facts.alert_id or 0, destination, audience, severity, at, at, 1
            )
            return at
        is_worse = severity.rank > before.severity.rank
        is_quiet = kind is ChannelKind.PAGERDUTY or before.told_at == at
        due_at = at if is_worse else before.told_at if is_quiet else next_digest(before, at)
        self._briefings[key] = replace(
            before,
            severity=worst([severity, before.severity]),
            told_at=due_at,
            open_count=before.open_count + is_new,
        )
        return None if due_at == before.told_at else due_at

    def _end(self, event: EventHead) -> set[str]:
        told = set()
        for destination, incident_id in self._listening.pop(event.facts.alert_id, {}).items():
            if briefing := self._briefings.get((incident_id, destination)):
                briefing = replace(briefing, open_count=briefing.open_count - 1)
                is_first = (
                    briefing.thread_id == event.facts.alert_id
                    and self._kind(destination).is_for_people
                )
                is_news = (is_first or not briefing.is_live) and self._ended_at.get(
                    (incident_id, destination)
                ) != event.at
                self._briefings[incident_id, destination] = briefing
                if not is_news:
                    continue
                self._ended_at[incident_id, destination] = event.at
            told.add(destination)
        return told

    def _in_next_digest(self, event: EventHead, destinations: tuple[str, ...]) -> None:
        if self._rule.digest and event.at >= self._digest_at:
            self._digest_at, self._in_digest = (
                schedules.next_digest(self._rule.digest, event.at),
                set(),
            )
        for destination in destinations:
            self.counts[destination][self._digest_at.date()] += destination not in self._in_digest
            self._in_digest.add(destination)

    def take(self, event: EventHead) -> None:
        ended = self._end(event) if event.kinds[0] in ENDINGS else ()
        for destination in ended:
            self.counts[destination][event.at.date()] += 1
        if not (self._matcher.judge(event).is_match and is_visible(self._sight, event)):
            return
        self.match_count += 1
        self.samples.append(event.position)
        if is_folded(self._rule, event):
            for destination in self._to_tell(event, True) if event.facts.is_news else ():
                if at := self._of_failure(event, destination):
                    self.counts[destination][at.date()] += 1
        elif self._rule.digest:
            self._in_next_digest(event, () if is_repeat(event) else self._to_tell(event, False))
        elif not is_repeat(event):
            for destination in self._to_tell(event, False):
                self.counts[destination][event.at.date()] += destination not in ended


async def backtest(viewer: Viewer, draft: Rule, since: datetime | None) -> Backtest:
    """As if it had been made at `since`, or where the log that is read begins."""
    viewer.require_editor("try rules")
    mirror, sql = viewer.store.mirror, viewer.store.database.readers
    rule, last = checked(viewer, mirror.records, draft), mirror.end.position
    oldest, first = (
        await activity.first_from(sql, 0),
        await activity.first_from(sql, last - MOST_EVENTS + 1),
    )
    if oldest is None or first is None:
        return Backtest(None, False, 0, 0, [], [], [])
    is_cut_short = first.position > oldest.position and (since is None or since < first.at)
    since = max(since or first.at, first.at)
    replay = _Replay(viewer, replace(rule, since_position=0, created_at=since))
    async for events in activity.heads(
        sql, replay.sources, range(first.position, last + 1, _CHUNK), since
    ):
        for event in events:
            replay.take(event)
    samples = sorted(await log.at(sql, list(replay.samples)), key=lambda each: -each.position)
    by_day = sum(replay.counts.values(), Counter[date]())
    destinations = [
        DestinationCount(replay.audiences[key], counts.total(), _by_day(+counts))
        for key, counts in sorted(replay.counts.items(), key=lambda it: (-it[1].total(), it[0]))
    ]
    return Backtest(
        since=since,
        is_cut_short=is_cut_short,
        match_count=replay.match_count,
        message_count=by_day.total(),
        days=_by_day(by_day),
        destinations=destinations,
        samples=[as_activity(viewer.sight, each) for each in samples],
    )
