"""Pages of the feed without the suite runs that had only hidden tests, which SQL cannot tell."""

from collections import defaultdict
from collections.abc import Sequence

from domain.access.visibility import Sight
from domain.activity.suite_runs import as_seen
from model.activity import ActivityFilter
from model.events import Event
from model.paging import MAX_PAGE_SIZE
from persistence import activity


async def seen_page(
    sight: Sight, wanted: ActivityFilter, before: int, limit: int, for_each: Sequence[int] | None
) -> list[Event]:
    """Up to `limit` events in all, or of each entity."""
    sql = sight.store.database.readers
    hidden = (sight.hidden, sight.store.mirror.sources_in(sight.barred))
    lists, found = defaultdict(list), []
    for event in await activity.page(sql, wanted, hidden, before, limit, for_each):
        lists[event.entity_id if for_each else None].append(event)
    for entity_id, read in lists.items():
        seen, size = [each for each in read if as_seen(sight, each)], limit
        while len(seen) < limit and len(read) == size:
            size, only = MAX_PAGE_SIZE, [entity_id] if entity_id else None
            read = await activity.page(sql, wanted, hidden, read[-1].position, size, only)
            seen += (each for each in read if as_seen(sight, each))
        found += seen[:limit]
    return found
