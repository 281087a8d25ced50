from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from domain.alerts import lists as alert_lists
from domain.alerts import selection
from domain.alerts.lists import AlertList
from domain.incidents import explanations, lists, working
from domain.incidents.explanations import Fold
from domain.incidents.lists import IncidentList
from domain.incidents.updates import read_updates
from model.access import User
from model.alerts import Alert, AlertCounts, AlertOrder, AlertView
from model.catalog import Entity
from model.errors import NotFound
from model.feed import AlertEventBatch, EventCursor
from model.ids import parse_id, parse_position, public_id
from model.incidents import (
    Incident,
    IncidentFilter,
    IncidentStatus,
    IncidentTally,
    IncidentUpdate,
    TimelineEntry,
    TimelineKind,
)
from model.paging import Page, PageRequest
from model.severity import Severity, worst
from resolvers.context import Context
from resolvers.filters import AlertFilterInput, alert_filter, ids_in
from resolvers.nodes import optional_id


class IncidentFilterInput(Protocol):
    status: IncidentStatus | None
    is_acknowledged: bool | None
    is_assigned: bool | None

    @property
    def assignee_ids(self) -> Sequence[str] | None: ...
    @property
    def alerts(self) -> AlertFilterInput | None: ...


def _filter(given: IncidentFilterInput | None) -> IncidentFilter:
    if given is None:
        return IncidentFilter()
    flags = (given.status, given.is_acknowledged, given.is_assigned)
    return IncidentFilter(alert_filter(given.alerts), *flags, ids_in(User, given.assignee_ids))


async def incidents(
    context: Context, view: AlertView, given: IncidentFilterInput | None, request: PageRequest
) -> IncidentList:
    return await lists.list_incidents(context.viewer, view, _filter(given), request)


async def total_count(context: Context, listed: IncidentList) -> int:
    return await lists.count(context.sight, listed)


async def counts(context: Context, given: IncidentFilterInput | None) -> AlertCounts:
    return await lists.count_views(context.viewer, _filter(given))


async def of_alert(context: Context, alert: Alert) -> Incident:
    return await context.load(lists.by_id, alert.incident_id)


async def _tally(context: Context, incident: Incident) -> IncidentTally:
    tally = await context.load(lists.tallies_of, incident.id)
    if tally is None:
        (survivor,) = await lists.by_id(context.sight, [incident.id])
        tally = await context.load(lists.tallies_of, survivor.id)
    if tally is None:
        raise NotFound("This incident has no alerts left.")
    return tally


async def status(context: Context, incident: Incident) -> IncidentStatus:
    is_open = (await _tally(context, incident)).open_count > 0
    return IncidentStatus.OPEN if is_open else IncidentStatus.CLOSED


async def severity(context: Context, incident: Incident) -> Severity | None:
    return worst((await _tally(context, incident)).severities)


async def alert_count(context: Context, incident: Incident) -> int:
    return (await _tally(context, incident)).alert_count


async def open_alert_count(context: Context, incident: Incident) -> int:
    return (await _tally(context, incident)).open_count


async def opened_at(context: Context, incident: Incident) -> datetime:
    return (await _tally(context, incident)).opened_at


async def closed_at(context: Context, incident: Incident) -> datetime | None:
    tally = await _tally(context, incident)
    return None if tally.open_count else tally.changed_at


async def root_cause(context: Context, incident: Incident) -> Alert | None:
    alert = await context.load(alert_lists.find_each, incident.root_id)
    about = context.records.entities.each(alert.entity_ids) if alert else ()
    return None if any(entity.is_deleted for entity in about) else alert


async def cause(context: Context, incident: Incident) -> str:
    if alert := await context.load(alert_lists.find_each, incident.root_id):
        return alert.summary
    held = await context.load(explanations.visible_faults, incident.root_id)
    return (
        f"{explanations.name_of(context.sight, held)}, whose alerts are halted"
        if held
        else explanations.HIDDEN
    )


async def summary(context: Context, incident: Incident) -> str:
    alert = await context.load(alert_lists.find_each, incident.root_id)
    if alert is None:
        first_id = (await _tally(context, incident)).first_alert_id
        alert = await context.load(alert_lists.find_each, first_id)
    return alert.summary if alert else ""


def is_flapping(context: Context, incident: Incident) -> bool:
    root = context.sight.store.mirror.faults.get(incident.root_id)
    return root is not None and root.is_flapping and context.sight.sees_all(root.entity_ids)


async def can_work(context: Context, incident: Incident) -> bool:
    if incident.assignee_id == context.viewer.user.id:
        return True
    fault = await context.load(explanations.visible_faults, incident.root_id)
    # A halted root has no alert, and one that was never folded has no fault.
    alert = await context.load(alert_lists.find_each, incident.root_id)
    root = fault or alert
    return root is not None and any(map(context.viewer.may_work, root.entity_ids))


def assignee(context: Context, incident: Incident) -> User | None:
    return context.records.users.get(incident.assignee_id)


def acknowledged_by(context: Context, incident: Incident) -> User | None:
    return context.records.users.get(incident.acknowledged_by_id)


async def alerts(
    context: Context,
    incident: Incident,
    given: AlertFilterInput | None,
    order: AlertOrder,
    request: PageRequest,
) -> AlertList:
    wanted = replace(alert_filter(given), incident_ids=(incident.id,))
    criteria = selection.select(context.sight, wanted)
    return await alert_lists.list_alerts(context.sight.store, criteria, order, request)


async def timeline(
    context: Context, incident: Incident, request: PageRequest
) -> Page[TimelineEntry]:
    return await context.load(explanations.timelines, incident.id, request)


async def alert_of_entry(context: Context, entry: TimelineEntry) -> Alert | None:
    return await context.load(alert_lists.find_each, entry.alert_id) if entry.alert_id else None


async def entry_summary(context: Context, entry: TimelineEntry) -> str:
    return explanations.describe(context.sight, entry, await alert_of_entry(context, entry))


def users_of_entry(context: Context, entry: TimelineEntry) -> list[User]:
    return context.records.users.each(entry.user_ids)


async def fold(context: Context, alert: Alert) -> Fold | None:
    return await context.load(explanations.folds_of, alert.id)


async def cause_of_fold(context: Context, of: Fold) -> Alert | None:
    return await context.load(alert_lists.find_each, of.cause.id) if of.cause else None


def explanation(context: Context, of: Fold) -> str:
    return explanations.explanation(context.sight, of)


def path(context: Context, of: Fold) -> list[Entity]:
    return explanations.path(context.sight, of)


async def other_causes(context: Context, of: Fold) -> list[Alert]:
    ids = await context.load(explanations.other_cause_ids, of.fault)
    return list(filter(None, await alert_lists.find_each(context.sight, ids)))


def id_of_update(context: Context, update: IncidentUpdate) -> str:
    return public_id(Incident, update.incident_id)


async def of_update(context: Context, update: IncidentUpdate) -> Incident | None:
    return await context.load(lists.find_each, update.incident_id)


async def acknowledge(context: Context, incident_id: str, is_acknowledged: bool) -> Incident:
    number = parse_id(Incident, incident_id)
    return await working.acknowledge(context.session, number, is_acknowledged)


async def assign(context: Context, incident_id: str, user_id: str | None) -> Incident:
    number = parse_id(Incident, incident_id)
    return await working.assign(context.session, number, optional_id(User, user_id))


async def comment(context: Context, incident_id: str, text: str) -> Incident:
    return await working.comment(context.session, parse_id(Incident, incident_id), text)


def comment_id(context: Context, entry: TimelineEntry) -> int | None:
    return entry.number if entry.kind is TimelineKind.COMMENTED else None


async def edit_comment(context: Context, comment: str, text: str) -> Incident:
    return await working.edit_comment(context.session, parse_position(comment), text)


async def resolve(context: Context, incident_id: str, note: str | None) -> Incident:
    before = await working.resolve(context.session, parse_id(Incident, incident_id), note)
    return await context.load(lists.by_id, before.id)


async def merge(context: Context, into_id: str, incident_ids: Sequence[str]) -> Incident:
    numbers = [parse_id(Incident, each) for each in incident_ids]
    return await working.merge(context.session, parse_id(Incident, into_id), numbers)


async def split(context: Context, alert_ids: Sequence[str]) -> Incident:
    return await working.split(context.session, [parse_id(Alert, each) for each in alert_ids])


def follow_updates(
    context: Context, view: AlertView, given: IncidentFilterInput | None, after: str | None
) -> AsyncGenerator[AlertEventBatch]:
    wanted, cursor = _filter(given), EventCursor.parse(after, "after") if after else None
    read = partial(read_updates, wanted)
    return context.service.feed.alert_events(context.session, view, wanted.alerts, cursor, read)


def follow_counts(
    context: Context, given: IncidentFilterInput | None
) -> AsyncGenerator[AlertCounts]:
    count = partial(lists.count_views, wanted=_filter(given))
    return context.service.feed.counts(context.session, count, is_queried=True)
