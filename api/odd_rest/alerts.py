"""Listing, counting, resolving and reopening alerts. Docstrings are the OpenAPI summaries."""

from msgspec import Struct, field
from msgspec.structs import astuple, replace

from api.odd_rest import queries
from api.odd_rest.alert_shapes import Alert, in_odd_shape
from api.odd_rest.queries import id_of, with_status
from domain.access.session import Session, Viewer
from domain.alerts import lists, triage
from domain.alerts.selection import select, select_for
from model import alerts, odd
from model.alerts import AlertFilter, AlertStatus, AlertView
from model.catalog import Entity
from model.errors import NotFound
from persistence.alert_criteria import Criteria

_OPEN = with_status(AlertStatus.OPEN)


class Counts(Struct):
    total_count: int
    my_objects_count: int
    downstream_count: int
    upstream_count: int


class Totals(Struct):
    total: int
    my_total: int
    dependent_total: int


class PageInfo(Struct):
    total: int
    has_next: bool = field(name="hasNext")


class AlertList(Struct):
    items: list[Alert]
    page_info: PageInfo


class StatusForm(Struct):
    status: AlertStatus


def _of_entity(viewer: Viewer, number: int, wanted: AlertFilter) -> Criteria:
    entity = viewer.find(Entity, id_of(Entity, number))
    return select(viewer.sight, replace(wanted, entity_ids=(entity.id,)))


async def _page(viewer: Viewer, criteria: Criteria, page: int, size: int) -> list[Alert]:
    return await in_odd_shape(viewer, await lists.numbered_page(viewer.store, criteria, page, size))


async def _counted_page(viewer: Viewer, criteria: Criteria, query: queries.Paging) -> AlertList:
    total = viewer.store.mirror.tallies.count(criteria)
    items = await _page(viewer, criteria, query.page, query.size)
    return AlertList(items, PageInfo(total, query.page * query.size < total))


async def _open_in(viewer: Viewer, view: AlertView, query: queries.Paging) -> AlertList:
    return await _counted_page(viewer, select_for(viewer, view, _OPEN), query)


async def list_alerts(session: Session, query: queries.Listing) -> list[Alert]:
    """A page of the alerts in a view, latest occurrence first."""
    viewer = session.viewer()
    criteria = select_for(viewer, query.type, query.alert_filter())
    return await _page(viewer, criteria, query.page, query.size)


async def count_alerts(session: Session, query: queries.Filters) -> Counts:
    """How many alerts each view holds."""
    return Counts(*astuple(await lists.count_views(session.viewer(), query.alert_filter())))


async def list_entity_alerts(session: Session, query: queries.EntityListing) -> list[Alert]:
    """A page of an entity's alerts."""
    viewer = session.viewer()
    criteria = _of_entity(viewer, query.id, query.alert_filter())
    return await _page(viewer, criteria, query.page, query.size)


async def count_entity_alerts(session: Session, query: queries.EntityCount) -> int:
    """How many alerts of one status an entity has."""
    criteria = _of_entity(session.viewer(), query.id, with_status(query.status))
    return session.store.mirror.tallies.count(criteria)


async def set_alert_status(session: Session, query: queries.ById, body: StatusForm) -> Alert:
    """OPEN reopens an alert. Either other status resolves it by hand."""
    (alert,) = await lists.find_each(session.viewer().sight, [id_of(alerts.Alert, query.id)])
    if alert is None or alert.type not in odd.ALERT_TYPES:
        raise NotFound("There is no such alert.")
    work = triage.reopen if body.status is AlertStatus.OPEN else triage.resolve
    alert = await work(session, alert.id, None)
    return (await in_odd_shape(session.viewer(), [alert]))[0]


async def page_open_alerts(session: Session, query: queries.Paging) -> AlertList:
    """A page of all open alerts, with their total."""
    return await _open_in(session.viewer(), AlertView.ALL, query)


async def page_my_alerts(session: Session, query: queries.Paging) -> AlertList:
    """A page of the open alerts on what the caller owns."""
    return await _open_in(session.viewer(), AlertView.MY_OBJECTS, query)


async def page_dependent_alerts(session: Session, query: queries.Paging) -> AlertList:
    """A page of the open alerts upstream of what the caller owns."""
    return await _open_in(session.viewer(), AlertView.UPSTREAM, query)


async def total_open_alerts(session: Session) -> Totals:
    """How many alerts are open: in all, on what the caller owns, and upstream of that."""
    counts = await lists.count_views(session.viewer(), _OPEN)
    return Totals(counts.all, counts.my_objects, counts.upstream)


async def page_entity_alerts(session: Session, query: queries.EntityPaging) -> AlertList:
    """A page of an entity's alerts of every status, with their total."""
    viewer = session.viewer()
    return await _counted_page(viewer, _of_entity(viewer, query.id, with_status(None)), query)
