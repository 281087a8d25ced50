"""What people do to alerts."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.alerts.heads import target_ids
from domain.alerts.reconciler import Reconciler
from domain.alerts.selection import covers_other_entities, select_for
from domain.incidents.dating_rules import RUN_TYPES
from domain.state.change import Change
from model.alerts import Alert, AlertFilter, AlertStatus, AlertView, BulkResolution, StatusReason
from model.errors import AlreadyOpen, Forbidden, Invalid, NotFound, Refusal, StaleVersion
from model.feed import EventCursor
from model.text import MAX_NOTE, typed_text
from persistence import alert_lists, alerts, log

MAX_IDS = 1_000


def checked_note(note: str | None) -> str | None:
    return typed_text(note, MAX_NOTE, "note") if note and not note.isspace() else None


def workable(viewer: Viewer, alert: Alert | None, *field: str) -> Alert:
    if alert is None or not viewer.sight.sees_alert(alert):
        raise NotFound("There is no such alert.", *field)
    if not viewer.may_work_alert(alert):
        raise Forbidden("A viewer can work only the alerts of what they own.", *field)
    return alert


async def _one_to_work(change: Change, viewer: Viewer, alert_id: int) -> Alert:
    return workable(viewer, next(iter(await alerts.by_id(change.sql, [alert_id])), None), "id")


async def _resolve_open(change: Change, chosen: Sequence[Alert], note: str | None) -> list[Alert]:
    """One that is already resolved stays as it is."""
    async with Reconciler(change) as reconciler:
        still_open = [alert for alert in chosen if alert.is_open]
        resolved = {alert.id: alert for alert in await reconciler.resolve_by_hand(still_open, note)}
    return [resolved.get(alert.id, alert) for alert in chosen]


async def resolve(session: Session, alert_id: int, note: str | None) -> Alert:
    async with session.change() as (change, viewer):
        alert = await _one_to_work(change, viewer, alert_id)
        return (await _resolve_open(change, [alert], checked_note(note)))[0]


async def resolve_each(
    session: Session, alert_ids: Sequence[int], note: str | None
) -> tuple[list[Alert], list[Refusal]]:
    """An id that is refused does not stop the others."""
    async with session.change() as (change, viewer):
        if not 0 < len(alert_ids) <= MAX_IDS:
            raise Invalid(f"Give from 1 to {MAX_IDS:,} ids.", "ids")
        found = {alert.id: alert for alert in await alerts.by_id(change.sql, alert_ids)}
        chosen, refusals = {}, []
        for n, alert_id in enumerate(alert_ids):
            try:
                chosen[alert_id] = workable(viewer, found.get(alert_id), "ids", str(n))
            except Refusal as refusal:
                refusals.append(refusal)
        return await _resolve_open(change, list(chosen.values()), checked_note(note)), refusals


async def resolve_matching(
    session: Session, view: AlertView, wanted: AlertFilter, seen: EventCursor, note: str | None
) -> BulkResolution:
    """Resolve the open alerts of a list, sparing those that changed since the caller read it."""
    store, note = session.store, checked_note(note)
    criteria, sql = select_for(session.viewer(), view, wanted), store.database.readers
    last_id = store.mirror.end.last_alert_id
    if (
        seen.position > store.mirror.end.position
        or covers_other_entities(store.mirror, criteria, seen)
        or await log.stamp_at(sql, seen.position) != seen.stamp
    ):
        raise StaleVersion("The list has changed too much. Read it again.", "eventCursor")
    if AlertStatus.OPEN not in (criteria.statuses or AlertStatus):
        return BulkResolution(0, 0)

    ids = await alert_lists.ids(sql, replace(criteria, statuses=(AlertStatus.OPEN,)), last_id)
    resolved_count = 0
    for start in range(0, len(ids), MAX_IDS):
        async with session.change() as (change, viewer):
            part = await alerts.unchanged_since(
                change.sql, ids[start : start + MAX_IDS], seen.position
            )
            chosen = [a for a in part if viewer.sight.sees_alert(a) and viewer.may_work_alert(a)]
            resolved_count += len(await _resolve_open(change, chosen, note))
    return BulkResolution(resolved_count, len(ids) - resolved_count)


async def reopen(session: Session, alert_id: int, note: str | None) -> Alert:
    async with session.change() as (change, viewer), Reconciler(change) as reconciler:
        alert, note = await _one_to_work(change, viewer, alert_id), checked_note(note)
        if alert.is_open:
            return alert
        entities = change.records.entities
        reporter = entities[alert.test_id or alert.entity_id]
        if reporter.is_deleted or entities[alert.entity_id].is_deleted:
            raise Invalid("Its entity or test is deleted. Restore that first.", "id")
        if alert.type in RUN_TYPES and alert.entity_id not in target_ids(reporter, alert.type):
            raise Invalid("Its test no longer checks this entity.", "id")
        await reconciler.ledger.load([reporter.id])
        await reconciler.ledger.load_anomalies([(reporter.id, alert.subject)])
        if reconciler.ledger.find_open(reporter.id, alert.key):
            raise AlreadyOpen("Another alert is open for the same problem. Work that one.", "id")
        await reconciler.ledger.tracking.reopen(alert)
        return reconciler.ledger.set_status(alert, StatusReason.REOPENED_BY_HAND, note)
