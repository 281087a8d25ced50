from collections.abc import AsyncGenerator, Sequence
from functools import partial

from domain.access.occurrences import description_seen
from domain.alerts import lists, selection, tallies, triage
from domain.alerts.lists import AlertList
from model.access import Token, User
from model.activity import Activity
from model.alerts import (
    Alert,
    AlertCounts,
    AlertOrder,
    AlertView,
    BulkResolution,
    Details,
    Occurrence,
    SchemaChangeDetails,
    StatusChange,
)
from model.catalog import Direction, Entity
from model.feed import AlertEvent, AlertEventBatch, EventCursor
from model.ids import parse_id, public_id
from model.incidents import TimelineEntry
from model.paging import Page, PageRequest
from model.severity import Severity
from model.shapes import Finding
from resolvers.context import Context
from resolvers.filters import AlertFilterInput, alert_filter, alert_filter_for_change
from resolvers.outcomes import Outcome


async def alerts(
    context: Context,
    view: AlertView,
    given: AlertFilterInput | None,
    order: AlertOrder,
    request: PageRequest,
) -> AlertList:
    criteria = selection.select_for(context.viewer, view, alert_filter(given))
    return await lists.list_alerts(context.sight.store, criteria, order, request)


async def alerts_of_entity(
    context: Context,
    entity: Entity,
    given: AlertFilterInput | None,
    order: AlertOrder,
    request: PageRequest,
) -> AlertList:
    return await context.load(lists.list_for_each, entity.id, alert_filter(given), order, request)


async def total_count(context: Context, listed: AlertList) -> int | None:
    if listed.entity_id is None:
        return await lists.count(context.sight.store, listed.criteria)
    return await context.load(lists.count_for_each, listed.entity_id, listed.criteria)


def open_alert_count(context: Context, entity: Entity) -> int:
    return lists.count_open_of(context.sight, entity.id)


def open_severity(context: Context, entity: Entity) -> Severity | None:
    return lists.worst_open_of(context.sight, entity.id)


def can_work_entity(context: Context, entity: Entity) -> bool:
    return context.viewer.may_work(entity.id)


def can_work(context: Context, alert: Alert) -> bool:
    return context.viewer.may_work_alert(alert)


async def counts(context: Context, given: AlertFilterInput | None) -> AlertCounts:
    return await lists.count_views(context.viewer, alert_filter(given))


def entity(context: Context, alert: Alert) -> Entity:
    return context.records.entities[alert.entity_id]


def test(context: Context, alert: Alert) -> Entity | None:
    return context.records.entities.get(alert.test_id)


def status_updated_by(context: Context, alert: Alert) -> User | Token | None:
    return context.records.actor(alert.status_updated_by_id)


def actor(context: Context, deed: StatusChange | Activity | TimelineEntry) -> User | Token | None:
    return context.records.actor(deed.actor_id)


async def occurrences(context: Context, alert: Alert, request: PageRequest) -> Page[Occurrence]:
    return await context.load(lists.occurrence_pages, alert.id, request)


async def details(context: Context, alert: Alert) -> Details | None:
    latest = (await occurrences(context, alert, PageRequest(1))).nodes
    return latest[0].details if latest else None


def occurrence_id(context: Context, occurrence: Occurrence) -> str:
    return f"occurrence_{occurrence.alert_id}_{occurrence.number}"


def description(context: Context, occurrence: Occurrence) -> str:
    return description_seen(context.sight, occurrence)


def findings(context: Context, change: SchemaChangeDetails) -> Sequence[Finding]:
    return context.sight.findings(change.findings)


async def status_history(context: Context, alert: Alert) -> list[StatusChange]:
    return await context.load(lists.status_histories, alert)


def lineage_path(context: Context, alert: Alert, way: Direction | None) -> list[Entity] | None:
    return selection.path_to_owned(context.viewer, alert, way)


def alert_id_of_event(context: Context, event: AlertEvent) -> str:
    return public_id(Alert, event.alert_number)


async def resolve(context: Context, alert_id: str, note: str | None) -> Alert:
    return await triage.resolve(context.session, parse_id(Alert, alert_id), note)


async def reopen(context: Context, alert_id: str, note: str | None) -> Alert:
    return await triage.reopen(context.session, parse_id(Alert, alert_id), note)


async def resolve_each(context: Context, alert_ids: Sequence[str], note: str | None) -> Outcome:
    numbers = [parse_id(Alert, each) for each in alert_ids]
    return Outcome(*await triage.resolve_each(context.session, numbers, note))


async def resolve_matching(
    context: Context, view: AlertView, given: AlertFilterInput, event_cursor: str, note: str | None
) -> BulkResolution:
    wanted, seen = alert_filter_for_change(given), EventCursor.parse(event_cursor, "eventCursor")
    return await triage.resolve_matching(context.session, view, wanted, seen, note)


def follow_events(
    context: Context, view: AlertView, given: AlertFilterInput | None, after: str | None
) -> AsyncGenerator[AlertEventBatch]:
    cursor = EventCursor.parse(after, "after") if after else None
    return context.service.feed.alert_events(context.session, view, alert_filter(given), cursor)


def follow_counts(context: Context, given: AlertFilterInput | None) -> AsyncGenerator[AlertCounts]:
    wanted = alert_filter(given)
    is_queried = not tallies.can_count(selection.select(context.sight, wanted))
    count = partial(lists.count_views, wanted=wanted)
    return context.service.feed.counts(context.session, count, is_queried)
