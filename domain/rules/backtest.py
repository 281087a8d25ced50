"""Replays the retained log through a rule's matcher, and counts what it would have sent."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime

from msgspec.structs import replace

from domain.access.session import Viewer
from domain.activity.suite_runs import as_seen
from domain.activity.wording import as_activity
from domain.rules.checking import checked
from domain.rules.replay import Replay
from domain.rules.warnings import KnownNames
from model.activity import Activity, ActivityKind
from model.events import EventHead
from model.routing import Audience
from model.rules import Rule
from model.values import Value
from persistence import activity, log

MOST_EVENTS = 250_000
_CHUNK = 12_500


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
    is_estimate: bool
    match_count: int
    message_count: int
    days: list[DayCount]
    destinations: list[DestinationCount]
    samples: list[Activity]
    warnings: list[str]


def _by_day(counts: Counter[date]) -> list[DayCount]:
    return [DayCount(day, count) for day, count in sorted(counts.items())]


async def _as_seen(viewer: Viewer, events: list[EventHead]) -> Iterable[EventHead]:
    """Only a suite's run needs its body for that."""
    if not viewer.sight.barred:
        return events
    positions = [each.position for each in events if ActivityKind.SUITE_RAN in each.kinds]
    runs = await log.at(viewer.store.database.readers, positions)
    seen = {each.position: as_seen(viewer.sight, each) for each in runs}
    return filter(None, (seen.get(each.position, each) for each in events))


async def backtest(viewer: Viewer, draft: Rule, since: datetime | None) -> Backtest:
    """As if it had been made at `since`, or where the log that is read begins."""
    viewer.require_editor("try rules")
    mirror, sql = viewer.store.mirror, viewer.store.database.readers
    rule, last = checked(viewer, mirror.records, draft), mirror.end.position
    doubts = KnownNames(viewer.sight, mirror.records).doubts(rule.filters)
    warnings = [each.message for each in doubts]
    oldest, first = (
        await activity.first_from(sql, 0),
        await activity.first_from(sql, last - MOST_EVENTS + 1),
    )
    if oldest is None or first is None:
        return Backtest(None, False, False, 0, 0, [], [], [], warnings)
    is_cut_short = first.position > oldest.position and (since is None or since < first.at)
    since = max(since or first.at, first.at)
    replay = Replay(viewer, replace(rule, since_position=0, created_at=since))
    async for events in activity.heads(
        sql, replay.sources, range(first.position, last + 1, _CHUNK), since
    ):
        for event in await _as_seen(viewer, events):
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
        is_estimate=replay.is_estimate,
        match_count=replay.match_count,
        message_count=by_day.total(),
        days=_by_day(by_day),
        destinations=destinations,
        samples=[
            as_activity(viewer.sight, as_seen(viewer.sight, each) or each) for each in samples
        ],
        warnings=warnings,
    )
