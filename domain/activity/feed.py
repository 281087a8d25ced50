"""What happened, everywhere or to one entity."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from domain.access.visibility import Sight
from domain.activity.seen_pages import seen_page
from domain.activity.suite_runs import as_seen
from domain.activity.wording import as_activity, is_visible
from domain.alerts.follower import Follower, Frame, Stretch
from domain.alerts.selection import cursor_at_end, select
from model.activity import Activity, ActivityFilter
from model.alerts import AlertFilter
from model.events import Event
from model.paging import BigInteger, Page, PageRequest
from persistence import activity


@dataclass(frozen=True, slots=True)
class ActivityList:
    page: Page[Activity]
    event_cursor: str


async def _fetch(
    sight: Sight, wanted: ActivityFilter, request: PageRequest, for_each: Sequence[int] | None
) -> list[Event]:
    mirror = sight.store.mirror
    beyond_the_end = mirror.end.position + 1
    before = min(request.start(BigInteger) or beyond_the_end, beyond_the_end)
    return await seen_page(sight, wanted, before, request.limit, for_each)


def _cursor(sight: Sight) -> str:
    return str(cursor_at_end(sight.store.mirror, select(sight, AlertFilter())))


def _page(sight: Sight, events: Sequence[Event], request: PageRequest) -> Page[Activity]:
    return Page(request, [as_activity(sight, each) for each in events], attrgetter("position"))


async def everywhere(sight: Sight, wanted: ActivityFilter, request: PageRequest) -> ActivityList:
    cursor = _cursor(sight)
    return ActivityList(_page(sight, await _fetch(sight, wanted, request, None), request), cursor)


async def of_each(
    sight: Sight, entity_ids: Sequence[int], wanted: ActivityFilter, request: PageRequest
) -> list[ActivityList]:
    cursor, found = _cursor(sight), defaultdict(list)
    for event in await _fetch(sight, wanted, request, entity_ids):
        found[event.entity_id].append(event)
    return [ActivityList(_page(sight, found[each], request), cursor) for each in entity_ids]


async def read(wanted: ActivityFilter, follower: Follower, stretch: Stretch) -> Frame:
    sight, matches = follower.sight, activity.as_test(wanted)
    found = (each for each in stretch.events if matches(each) and is_visible(sight, each))
    return Frame([as_activity(sight, each) for each in found if as_seen(sight, each)], {})
