"""Reading alerts: pages, counts, and what belongs to each."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.access.visibility import Sight
from domain.alerts import tallies
from domain.alerts.plans import plan_for
from domain.alerts.selection import cursor_at_end, select, select_for, view_entities
from domain.state.store import Store
from model.alerts import (
    Alert,
    AlertCounts,
    AlertFilter,
    AlertOrder,
    AlertStatus,
    AlertView,
    Occurrence,
    StatusChange,
    StatusReason,
)
from model.entity_sets import EntitySet
from model.errors import LimitExceeded
from model.events import LogEnd
from model.paging import BigInteger, Instant, Integer, Page, PageRequest
from model.severity import Severity, worst
from persistence import alert_lists, alerts, routing
from persistence.alert_criteria import Criteria
from persistence.alert_lists import Slice

COUNT_TIMEOUT_SECONDS = 2.0
DEEPEST_NUMBERED_ROW = 100_000
OCCURRENCES_IN_EXCERPT = 20
_EXPORT_SLICE = 2_000
# An entity with more alerts than this gets a plan of its own, rather than a sort of them all.
_MOST_SORTED = 2_000


@dataclass(frozen=True, slots=True)
class AlertList:
    page: Page[Alert]
    criteria: Criteria
    event_cursor: str
    # Set when the list holds only the alerts on this entity, or of this test.
    entity_id: int | None = None


def _slice(end: LogEnd, order: AlertOrder, request: PageRequest) -> Slice:
    before = request.start(tuple[Instant, BigInteger])
    return Slice(order, before, request.limit, end.last_alert_id)


def _page(found: Sequence[Alert], order: AlertOrder, request: PageRequest) -> Page[Alert]:
    return Page(request, found, attrgetter(order.attribute, "id"))


async def _fetch(store: Store, criteria: Criteria, wanted: Slice) -> list[Alert]:
    plan = plan_for(store.mirror.tallies, criteria, wanted.limit)
    return await alert_lists.page(store.database.readers, criteria, wanted, plan)


async def _count(store: Store, criteria: Criteria, parts: Sequence[EntitySet] = ()) -> list[int]:
    plan, last_id = plan_for(store.mirror.tallies, criteria), store.mirror.end.last_alert_id
    return await alert_lists.count(store.database.readers, criteria, last_id, plan, parts)


async def list_alerts(
    store: Store, criteria: Criteria, order: AlertOrder, request: PageRequest
) -> AlertList:
    cursor = str(cursor_at_end(store.mirror, criteria))
    found = await _fetch(store, criteria, _slice(store.mirror.end, order, request))
    return AlertList(_page(found, order, request), criteria, cursor)


async def numbered_page(store: Store, criteria: Criteria, page: int, size: int) -> list[Alert]:
    """Pages count from 1. Postgres steps over all the earlier ones, hence the limit."""
    skip = (page - 1) * size
    if skip >= store.mirror.tallies.count(criteria):
        return []
    if skip >= DEEPEST_NUMBERED_ROW:
        raise LimitExceeded(
            f"Pages reach the first {DEEPEST_NUMBERED_ROW:,} alerts. Narrow the list, or export it."
        )
    wanted = Slice(
        AlertOrder.LAST_OCCURRED, None, skip + size, store.mirror.end.last_alert_id, skip
    )
    return await _fetch(store, criteria, wanted)


async def list_for_each(
    sight: Sight,
    entity_ids: Sequence[int],
    wanted: AlertFilter,
    order: AlertOrder,
    request: PageRequest,
) -> list[AlertList]:
    store, criteria = sight.store, select(sight, wanted)
    cursor = str(cursor_at_end(store.mirror, criteria))
    found: defaultdict[int, list[Alert]] = defaultdict(list)
    part = _slice(store.mirror.end, order, request)
    for each in entity_ids if criteria.entity_or_test_ids is None else ():
        its_own = replace(criteria, entity_or_test_ids=(each,))
        if store.mirror.tallies.count(its_own) > _MOST_SORTED:
            found[each] = await _fetch(store, its_own, part)
    rest = [each for each in entity_ids if each not in found]
    for alert in await alert_lists.page_for_each(store.database.readers, criteria, part, rest):
        found[alert.listed_under].append(alert)
    return [
        AlertList(_page(found[id_], order, request), criteria, cursor, id_) for id_ in entity_ids
    ]


async def count(store: Store, criteria: Criteria) -> int | None:
    """None when counting took too long."""
    if tallies.can_count(criteria):
        return store.mirror.tallies.count(criteria)
    try:
        async with asyncio.timeout(COUNT_TIMEOUT_SECONDS):
            return (await _count(store, criteria))[0]
    except TimeoutError:
        return None


def count_open_of(sight: Sight, entity_id: int) -> int:
    wanted = AlertFilter(statuses=(AlertStatus.OPEN,), entity_ids=(entity_id,))
    return sight.store.mirror.tallies.count(select(sight, wanted))


def worst_open_of(sight: Sight, entity_id: int) -> Severity | None:
    def is_open_at(severity: Severity) -> bool:
        wanted = AlertFilter(
            statuses=(AlertStatus.OPEN,), severities=(severity,), entity_ids=(entity_id,)
        )
        return sight.store.mirror.tallies.count(select(sight, wanted)) > 0

    return worst(each for each in Severity if is_open_at(each))


async def count_for_each(sight: Sight, entity_ids: Sequence[int], criteria: Criteria) -> list[int]:
    store = sight.store
    if tallies.can_count(criteria) and criteria.entity_or_test_ids is None:
        known = store.mirror.tallies
        return [known.count(replace(criteria, entity_or_test_ids=(each,))) for each in entity_ids]
    sql, last_id = store.database.readers, store.mirror.end.last_alert_id
    counts = await alert_lists.count_for_each(sql, criteria, last_id, entity_ids)
    return [counts[each] for each in entity_ids]


async def count_views(viewer: Viewer, wanted: AlertFilter) -> AlertCounts:
    store = viewer.store
    everywhere, *views = (select_for(viewer, view, wanted) for view in AlertView)
    if tallies.can_count(everywhere):
        return AlertCounts(*map(store.mirror.tallies.count, (everywhere, *views)))
    parts = [part for view in AlertView if (part := view_entities(viewer, view))]
    return AlertCounts(*await _count(store, everywhere, parts))


async def export(
    session: Session, view: AlertView, wanted: AlertFilter
) -> AsyncIterator[list[Alert]]:
    """Every match, newest opened first. Nothing is held open while the client reads."""
    store = session.store

    def fetch(before: tuple[datetime, int] | None) -> asyncio.Future[list[Alert]]:
        criteria = select_for(session.viewer(), view, wanted)
        part = Slice(AlertOrder.OPENED, before, _EXPORT_SLICE, store.mirror.end.last_alert_id)
        return asyncio.ensure_future(_fetch(store, criteria, part))

    coming = fetch(None)
    try:
        while len(found := await coming) == _EXPORT_SLICE:
            # Postgres reads the next slice while this one is encoded.
            coming = fetch((found[-1].opened_at, found[-1].id))
            await asyncio.sleep(0)
            yield found
        yield found
    finally:
        coming.cancel()


async def find_each(sight: Sight, ids: Sequence[int]) -> list[Alert | None]:
    found = await alerts.by_id(sight.store.database.readers, ids)
    visible = {alert.id: alert for alert in found if sight.sees_alert(alert)}
    return [visible.get(each) for each in ids]


async def occurrence_pages(
    sight: Sight, alert_ids: Sequence[int], request: PageRequest
) -> list[Page[Occurrence]]:
    sql, before = sight.store.database.readers, request.start(Integer) or 2**31 - 1
    found = defaultdict(list)
    for occurrence in await alerts.occurrences(sql, alert_ids, before, request.limit):
        found[occurrence.alert_id].append(occurrence)
    return [Page(request, found[each], attrgetter("number")) for each in alert_ids]


async def excerpts(store: Store, of: Sequence[Alert]) -> list[list[Occurrence]]:
    """Each alert's first occurrence and its latest ones, oldest first, with their texts cut."""
    keys = [
        (alert.id, number)
        for alert in of
        for number in (1, *range(2, alert.occurrence_count + 1)[1 - OCCURRENCES_IN_EXCERPT :])
    ]
    found = defaultdict(list)
    for occurrence in await routing.occurrence_starts(store.database.readers, keys):
        found[occurrence.alert_id].append(occurrence)
    return [sorted(found[alert.id], key=attrgetter("number")) for alert in of]


async def status_histories(sight: Sight, of: Sequence[Alert]) -> list[list[StatusChange]]:
    """Oldest first. An alert's raising needs no row, since the alert itself says when."""
    found = defaultdict(list)
    for change in await alerts.status_changes(sight.store.database.readers, [a.id for a in of]):
        found[change.alert_id].append(change)
    return [
        [StatusChange(a.id, 1, AlertStatus.OPEN, StatusReason.RAISED, a.created_at), *found[a.id]]
        for a in of
    ]
