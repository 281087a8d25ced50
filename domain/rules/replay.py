"""Counts the messages that a rule makes of events. For alerts, a reduced form of briefings."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from datetime import date, datetime

from msgspec.structs import replace

from domain.access.session import Viewer
from domain.access.visibility import restricted_namespaces
from domain.activity.wording import is_visible
from domain.notifications.audiences import Audiences
from domain.notifications.briefings import has_missed_the_digest, next_digest
from domain.notifications.verdicts import Circumstances, judge
from domain.rules import schedules
from domain.rules.destinations import (
    ENDINGS,
    Destinations,
    Gist,
    gist_of,
    is_folded,
    is_news,
    is_repeat,
)
from domain.rules.matching import Matcher
from model.activity import RuleSource
from model.channels import ChannelKind
from model.events import EventHead
from model.routing import Audience, Briefing, Reason
from model.rules import Relation, Rule
from model.severity import Severity, worst
from model.values import START_OF_TIME

_SAMPLES = 10


class Replay:
    def __init__(self, viewer: Viewer, rule: Rule) -> None:
        mirror = viewer.store.mirror
        self._rule, self._matcher, self._sight = rule, Matcher(mirror, rule), viewer.sight
        self.sources, self._is_paused = self._matcher.covers, mirror.records.is_paused
        self._audiences, self._channels = Audiences(viewer.store), mirror.records.channels
        self._destinations = Destinations(mirror, self._audiences, viewer.sight.hidden)
        is_relative = any(
            each.relation not in (None, Relation.ADMINS) for each in rule.destinations
        )
        self._depends_on_event = is_relative or bool(restricted_namespaces(mirror.records))
        self._told: dict[Hashable, tuple[str, ...]] = {}
        self._listening: defaultdict[int | None, dict[str, int]] = defaultdict(dict)
        self._briefings: dict[tuple[int, str], Briefing] = {}
        self._ended_at: dict[tuple[int, str], datetime] = {}
        self._is_on_all = rule.source is RuleSource.ALL
        self._gists: dict[tuple[str, Gist, bool], datetime] = {}
        self._digest_at, self._in_digest = START_OF_TIME, set[str]()
        self.audiences: dict[str, Audience] = {}
        self.counts: defaultdict[str, Counter[date]] = defaultdict(Counter)
        self.is_estimate = False
        self.match_count, self.samples = 0, deque[int](maxlen=_SAMPLES)

    def _to_tell(self, event: EventHead, is_alert: bool) -> tuple[str, ...]:
        """As if no channel had been paused."""
        facts = event.facts
        whose = (
            (
                event.entity_ids,
                facts.data_source_id,
                facts.owner_ids,
                facts.dataset_ids,
                facts.dataset_owner_ids,
                facts.assignee_id,
                facts.mentioned_ids,
            )
            if self._depends_on_event
            else ()
        )
        is_paused = self._is_paused(facts.environment)
        key = (facts.severity, facts.is_held, is_paused, is_alert, whose)
        if key not in self._told:
            circumstances = Circumstances(
                True, facts.severity, facts.is_held, is_environment_paused=is_paused
            )
            found = {}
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
        if kind.is_webhook:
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
        is_quiet = is_quiet or has_missed_the_digest(before, at)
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
                is_told = (is_first or not briefing.is_live) and self._ended_at.get(
                    (incident_id, destination)
                ) != event.at
                self._briefings[incident_id, destination] = briefing
                if not is_told:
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

    def _count(self, event: EventHead, destination: str) -> None:
        """People get one message of an alert and of the result or change behind it."""
        if self._is_on_all and self._kind(destination).is_for_people and (gist := gist_of(event)):
            is_alert = event.source is RuleSource.ALERT
            if self._gists.pop((destination, gist, not is_alert), None) == event.at:
                return
            self._gists[destination, gist, is_alert] = event.at
        self.counts[destination][event.at.date()] += 1

    def take(self, event: EventHead) -> None:
        is_ending = event.kinds[0] in ENDINGS
        awaited = set(self._listening.get(event.facts.alert_id, ())) if is_ending else ()
        for destination in self._end(event) if is_ending else ():
            self._count(event, destination)
        if not (self._matcher.judge(event).is_match and is_visible(self._sight, event)):
            return
        self.match_count += 1
        self.samples.append(event.position)
        if is_folded(self._rule, event):
            self.is_estimate = True
            for destination in self._to_tell(event, True) if is_news(self._rule, event) else ():
                if (at := self._of_failure(event, destination)) == event.at:
                    self._count(event, destination)
                elif at:
                    self.counts[destination][at.date()] += 1
        elif self._rule.digest:
            self._in_next_digest(
                event, () if is_repeat(self._rule, event) else self._to_tell(event, False)
            )
        elif not is_repeat(self._rule, event):
            for destination in self._to_tell(event, False):
                if destination not in awaited:
                    self._count(event, destination)
