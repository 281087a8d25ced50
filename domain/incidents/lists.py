"""Reading incidents. One exists for a viewer while they may see any of its alerts."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from domain.access.session import Viewer
from domain.access.visibility import Sight
from domain.alerts.plans import plan_for_incidents
from domain.alerts.selection import cursor_at_end, select, select_for, view_entities
from model.alerts import AlertCounts, AlertFilter, AlertView
from model.incidents import Incident, IncidentFilter, IncidentTally
from model.paging import BigInteger, Page, PageRequest
from persistence import incident_lists, incidents
from persistence.alert_criteria import Criteria

_NO_BOUND = 2**63 - 1


@dataclass(frozen=True, slots=True)
class IncidentList:
    page: Page[Incident]
    criteria: Criteria
    wanted: IncidentFilter
    event_cursor: str


async def by_id(sight: Sight, ids: Sequence[int]) -> list[Incident]:
    """Of one that was merged, the survivor. For ids that the viewer is known to see."""
    sql = sight.store.database.readers
    found = await incidents.by_id(sql, ids)
    merged = {each.merged_into_id for each in found.values() if each.merged_into_id}
    found |= await incidents.by_id(sql, merged)
    return [found[found[each].merged_into_id or each] for each in ids]


async def tallies_of(sight: Sight, ids: Sequence[int]) -> list[IncidentTally | None]:
    store, visible = sight.store, select(sight, AlertFilter())
    sql, last_id = store.database.readers, store.mirror.end.last_alert_id
    found = {t.incident_id: t for t in await incident_lists.tallies(sql, visible, ids, last_id)}
    return [found.get(each) for each in ids]


async def find_each(sight: Sight, ids: Sequence[int]) -> list[Incident | None]:
    found = await by_id(sight, ids)
    tallies = await tallies_of(sight, [each.id for each in found])
    return [incident if tally else None for incident, tally in zip(found, tallies, strict=True)]


async def list_incidents(
    viewer: Viewer, view: AlertView, wanted: IncidentFilter, request: PageRequest
) -> IncidentList:
    store, criteria = viewer.store, select_for(viewer, view, wanted.alerts)
    cursor, before = cursor_at_end(store.mirror, criteria), request.start(BigInteger) or _NO_BOUND
    sql, last_id = store.database.readers, store.mirror.end.last_alert_id
    plan = plan_for_incidents(store.mirror.tallies, criteria, wanted, request.limit)
    ids = await incident_lists.page(sql, criteria, wanted, last_id, before, request.limit, plan)
    found = await incidents.by_id(sql, ids)
    page = Page(request, [found[each] for each in ids], lambda incident: incident.id)
    return IncidentList(page, criteria, wanted, str(cursor))


async def matching(
    sight: Sight, criteria: Criteria, wanted: IncidentFilter, ids: Sequence[int]
) -> list[int]:
    """Those of these that are in the list."""
    store, named = sight.store, criteria.incident_ids
    among = replace(
        criteria, incident_ids=tuple(each for each in ids if not named or each in named)
    )
    sql, last_id = store.database.readers, store.mirror.end.last_alert_id
    return await incident_lists.page(sql, among, wanted, last_id, _NO_BOUND, len(ids))


async def count(sight: Sight, listed: IncidentList) -> int:
    sql, last_id = sight.store.database.readers, sight.store.mirror.end.last_alert_id
    plan = plan_for_incidents(sight.store.mirror.tallies, listed.criteria, listed.wanted)
    return (await incident_lists.count(sql, listed.criteria, listed.wanted, last_id, (), plan))[0]


async def count_views(viewer: Viewer, wanted: IncidentFilter) -> AlertCounts:
    store, everywhere = viewer.store, select(viewer.sight, wanted.alerts)
    parts = [part for view in AlertView if (part := view_entities(viewer, view))]
    sql, last_id = store.database.readers, store.mirror.end.last_alert_id
    plan = plan_for_incidents(store.mirror.tallies, everywhere, wanted)
    return AlertCounts(*await incident_lists.count(sql, everywhere, wanted, last_id, parts, plan))
