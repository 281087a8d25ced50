"""What alerts, incidents and messages add to the roll-ups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import NamedTuple

from model.alerts import Alert, StatusReason
from model.events import AlertChange, AlertEventKind, Event
from model.incidents import IncidentEvent, TimelineKind
from model.insights import NO_TEST, AlertTimes, CountedIncident, CountedMessage, DayKey, DayRollUp

# An alert that closes for another reason only lost its subject.
_FIXES = (StatusReason.RECOVERED, StatusReason.RESOLVED_BY_HAND)
# A merge hands acknowledgements on.
_TIMED_ENTRIES = (TimelineKind.ACKNOWLEDGED, TimelineKind.MERGED)


def day_of(moment: datetime) -> date:
    return moment.astimezone(UTC).date()


def _opening_day(alert: Alert | AlertTimes) -> date:
    """By the producer's clock, so that a backfill is spread over the days that it tells of."""
    return day_of(min(alert.opened_at, alert.created_at))


@dataclass(slots=True)
class News:
    """What a stretch of the log means for the roll-ups."""

    opened: list[Alert] = field(default_factory=list)
    # The incidents to count again.
    changed_ids: set[int] = field(default_factory=set)
    # Those that retention has taken alerts from, which changes no figure.
    aged_ids: set[int] = field(default_factory=set)


def news_in(events: Iterable[Event]) -> News:
    news = News()
    for event in events:
        match event.body:
            case AlertChange(kind=AlertEventKind.DELETED, alert=alert):
                news.aged_ids.add(alert.incident_id)
            case AlertChange(alert=alert, earlier=earlier):
                if earlier is None:
                    news.opened.append(alert)
                    news.changed_ids.add(alert.incident_id)
                elif (earlier.status, earlier.incident_id) != (alert.status, alert.incident_id):
                    news.changed_ids.update((earlier.incident_id, alert.incident_id))
            case IncidentEvent(entry=entry) if entry.kind in _TIMED_ENTRIES:
                news.changed_ids.add(entry.incident_id)
    return news


def is_history(alert: AlertTimes) -> bool:
    """Whether it was over before it was reported, even if its end came in a later batch."""
    if alert.closed_at is None or alert.status_reason is StatusReason.RESOLVED_BY_HAND:
        return False
    return min(alert.closed_at, alert.ended_at or alert.closed_at) <= alert.created_at


class _Part(NamedTuple):
    """An incident's alerts on one entity and test. Times are in seconds since 1970."""

    day: date
    is_open: bool
    start: int | None
    acknowledgement: int | None
    resolution: int | None


def _part(
    alerts: Sequence[AlertTimes], acknowledged: Sequence[datetime], known: _Part | None
) -> _Part:
    timed = [alert for alert in alerts if not is_history(alert)]
    days = [_opening_day(alert) for alert in alerts]
    starts = [int(alert.created_at.timestamp()) for alert in timed]
    fixes = [
        int(alert.closed_at.timestamp())
        for alert in timed
        if alert.closed_at and alert.status_reason in _FIXES
    ]
    if known:
        days.append(known.day)
        starts += filter(None, [known.start])
        fixes += filter(None, [known.resolution])
    start, moments = min(starts, default=None), (int(at.timestamp()) for at in acknowledged)
    return _Part(
        day=min(days),
        is_open=any(alert.closed_at is None for alert in alerts),
        start=start,
        acknowledgement=next((at for at in moments if start and at >= start), None),
        resolution=max(fixes, default=None),
    )


def _parts_of(it: CountedIncident) -> dict[tuple[int, int], _Part]:
    parts = map(_Part, it.days, it.are_open, it.starts, it.acknowledgements, it.resolutions)
    return dict(zip(zip(it.entity_ids, it.test_ids, strict=True), parts, strict=True))


def count_incident(
    alerts: Sequence[AlertTimes],
    acknowledged: Sequence[datetime],
    aged: CountedIncident | None,
    position: int,
) -> CountedIncident:
    """Takes all of one incident's alerts, and its acknowledgements in order.

    `aged` is how it was last counted, if retention has since removed any of its alerts.
    """
    known = _parts_of(aged) if aged else {}
    members: dict[tuple[int, int], list[AlertTimes]] = {key: [] for key in known}
    for alert in alerts:
        members.setdefault((alert.entity_id, alert.test_id or NO_TEST), []).append(alert)
    entity_ids, test_ids = zip(*members, strict=True)
    parts = (_part(its, acknowledged, known.get(key)) for key, its in members.items())
    days, are_open, starts, acknowledgements, resolutions = zip(*parts, strict=True)
    return CountedIncident(
        id=alerts[0].incident_id,
        position=position,
        is_shared=len(members) > 1,
        first_day=min(days),
        last_day=max(days),
        entity_ids=entity_ids,
        test_ids=test_ids,
        days=days,
        are_open=are_open,
        starts=starts,
        acknowledgements=acknowledgements,
        resolutions=resolutions,
        is_aged=aged is not None,
    )


def _changed(seconds: tuple[int, ...], changes: dict[int, int]) -> tuple[int, ...]:
    if not changes:
        return seconds
    counts = Counter(seconds)
    counts.update(changes)
    return tuple(counts.elements())


@dataclass(slots=True)
class DayChange:
    alert_count: int = 0
    incident_count: int = 0
    message_count: int = 0
    told_count: int = 0
    # For each duration, how many more or fewer incidents took it.
    acknowledge_seconds: dict[int, int] = field(default_factory=dict)
    resolve_seconds: dict[int, int] = field(default_factory=dict)

    def applied_to(self, day: DayRollUp) -> DayRollUp:
        return DayRollUp(
            *day.key,
            day.alert_count + self.alert_count,
            day.incident_count + self.incident_count,
            day.message_count + self.message_count,
            day.told_count + self.told_count,
            _changed(day.acknowledge_seconds, self.acknowledge_seconds),
            _changed(day.resolve_seconds, self.resolve_seconds),
        )


class DayChanges:
    """What one transaction adds to the days' roll-ups, and takes back."""

    def __init__(self) -> None:
        self.by_key: defaultdict[DayKey, DayChange] = defaultdict(DayChange)

    def add_alert(self, alert: Alert) -> None:
        self.by_key[_opening_day(alert), alert.entity_id, alert.test_id or NO_TEST].alert_count += 1

    def add_message(self, message: CountedMessage) -> None:
        if not message.is_shared:
            change = self.by_key[message.day, message.entity_ids[0], message.test_ids[0]]
            change.message_count += 1
            change.told_count += message.told_counts[0]

    def replace_incident(
        self, before: CountedIncident | None, after: CountedIncident | None
    ) -> None:
        for incident, sign in ((before, -1), (after, 1)):
            if incident and not incident.is_shared:
                self._add_incident(incident, sign)

    def _add_incident(self, incident: CountedIncident, sign: int) -> None:
        """persistence/insights.py times a shared incident in the same way, as it is read."""
        change = self.by_key[incident.first_day, incident.entity_ids[0], incident.test_ids[0]]
        change.incident_count += sign
        start = incident.starts[0]
        for durations, end in (
            (change.acknowledge_seconds, incident.acknowledgements[0]),
            (change.resolve_seconds, None if incident.are_open[0] else incident.resolutions[0]),
        ):
            if start is not None and end is not None:
                seconds = max(0, end - start)
                durations[seconds] = durations.get(seconds, 0) + sign
