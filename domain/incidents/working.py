"""What people do to incidents."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

from msgspec.structs import replace

from domain.access.session import Session, Standpoint, Viewer
from domain.alerts.reconciler import Reconciler
from domain.alerts.triage import MAX_IDS, checked_note, workable
from domain.incidents.grouping import unacknowledged
from domain.state.change import Change
from model.alerts import Alert
from model.errors import Forbidden, Invalid, NotFound
from model.incidents import Fault, FoldReason, Incident, TimelineKind
from model.severity import worst
from model.text import MAX_NOTE, typed_text
from model.values import Ids
from persistence import alerts, incidents
from persistence import faults as stored_faults

REMINDER = timedelta(days=1)
_MOST_MERGED = 100


class _Desk:
    def __init__(self, change: Change, viewer: Viewer, reconciler: Reconciler) -> None:
        self.change, self.viewer, self.reconciler = change, viewer, reconciler
        self.grouping, self.faults = reconciler.folding.grouping, reconciler.ledger.tracking.faults

    async def find(self, incident_id: int, *field: str) -> tuple[Incident, list[Alert]]:
        """With the alerts of it that the viewer may see."""
        named = (await incidents.by_id(self.change.sql, [incident_id]))[incident_id]
        incident_id = named.merged_into_id or named.id
        await self.grouping.load([incident_id])
        found = await alerts.of_incidents(self.change.sql, [incident_id])
        if not (visible := list(filter(self.viewer.sight.sees_alert, found))):
            raise NotFound("There is no such incident.", *field)
        return self.grouping[incident_id], visible

    async def to_work(self, incident_id: int, *field: str) -> tuple[Incident, list[Alert]]:
        """It is worked by its assignee, and by whoever may work its root."""
        incident, visible = await self.find(incident_id, *field)
        root = await self.fault(incident.root_id, visible)
        is_theirs = (
            root
            and self.viewer.sight.sees_all(root.entity_ids)
            and any(map(self.viewer.may_work, root.entity_ids))
        )
        if not (is_theirs or incident.assignee_id == self.viewer.user.id):
            raise Forbidden(
                "Only its assignee, or someone who may work its cause, can do this.", *field
            )
        return incident, visible

    async def fault(self, fault_id: int, among: Sequence[Alert]) -> Fault | None:
        known = self.faults.get(fault_id) or next(
            iter(await stored_faults.by_id(self.change.sql, [fault_id])), None
        )
        return known or next(
            (Fault.of_history(each) for each in among if each.id == fault_id), None
        )

    def note(
        self,
        incident: Incident,
        kind: TimelineKind,
        alert_ids: Ids = (),
        is_first_comment: bool = False,
        **rest: object,
    ) -> None:
        self.grouping.note(
            incident.id, kind, alert_ids, is_first_comment, actor_id=self.viewer.user.id, **rest
        )


@asynccontextmanager
async def _desk(session: Session) -> AsyncIterator[_Desk]:
    async with session.change() as (change, viewer), Reconciler(change) as reconciler:
        yield _Desk(change, viewer, reconciler)


async def acknowledge(session: Session, incident_id: int, is_acknowledged: bool) -> Incident:
    async with _desk(session) as desk:
        incident, _ = await desk.to_work(incident_id, "id")
        if is_acknowledged == (incident.acknowledged_at is not None):
            return incident
        if not is_acknowledged:
            desk.note(incident, TimelineKind.UNACKNOWLEDGED)
            return desk.grouping.put(unacknowledged(incident))
        members, now = desk.faults.in_incident(incident.id), desk.change.now
        severity = worst(
            f.severity for f in members if (f.is_open and not f.is_held) or f.is_flapping
        )
        if severity is None:
            raise Invalid("This incident is closed.", "id")
        desk.note(incident, TimelineKind.ACKNOWLEDGED)
        return desk.grouping.put(
            replace(
                incident,
                acknowledged_at=now,
                acknowledged_by_id=desk.viewer.user.id,
                acknowledged_severity=severity,
                remind_at=now + REMINDER,
            )
        )


async def assign(session: Session, incident_id: int, user_id: int | None) -> Incident:
    async with _desk(session) as desk:
        incident, visible = await desk.to_work(incident_id, "id")
        if user_id is not None:
            user = desk.change.records.users.get(user_id)
            if user is None or not user.is_active:
                raise NotFound("There is no such active user.", "userId")
            if not any(map(Standpoint(session.store, user).sight.sees_alert, visible)):
                raise Invalid(f"{user.name} may not see this incident.", "userId")
        if user_id == incident.assignee_id:
            return incident
        desk.note(incident, TimelineKind.ASSIGNED, user_ids=(user_id,) if user_id else ())
        return desk.grouping.put(replace(incident, assignee_id=user_id))


def _mentioned(change: Change, text: str) -> Ids:
    """A name may have spaces, so the longest that follows an @ is the one."""
    folded = text.casefold()
    ids = {user.name.casefold(): user.id for user in change.records.users if user.is_active}
    names = sorted((name for name in ids if f"@{name}" in folded), key=len, reverse=True)
    pattern = rf"(?<![\w@])@({'|'.join(map(re.escape, names))})(?![\w@]|[.-]\w)"
    return tuple(dict.fromkeys(ids[name] for name in re.findall(pattern, folded))) if names else ()


async def comment(session: Session, incident_id: int, text: str) -> Incident:
    """One from someone who sees the cause may speak of it, and so is hidden with it."""
    async with _desk(session) as desk:
        incident, visible = await desk.find(incident_id, "id")
        text, root = typed_text(text, MAX_NOTE, "text"), await desk.fault(incident.root_id, visible)
        desk.note(
            incident,
            TimelineKind.COMMENTED,
            is_first_comment=not await incidents.has_comment(desk.change.sql, incident.id),
            text=text,
            user_ids=_mentioned(desk.change, text),
            entity_ids=root.entity_ids
            if root and desk.viewer.sight.sees_all(root.entity_ids)
            else visible[0].entity_ids,
        )
        return incident


async def edit_comment(session: Session, number: int, text: str) -> Incident:
    async with _desk(session) as desk:
        viewer, written = desk.viewer, await incidents.comment(desk.change.sql, number)
        if written is None or not viewer.sight.sees_all(written.entity_ids):
            raise NotFound("There is no such comment.", "id")
        incident, _ = await desk.find(written.incident_id, "id")
        if written.actor_id != viewer.user.id:
            raise Forbidden("Only its author can edit a comment.", "id")
        text = typed_text(text, MAX_NOTE, "text")
        if text != written.text:
            edited = replace(written, text=text, user_ids=_mentioned(desk.change, text))
            incidents.put_entry(desk.change.writes, edited)
            same = {name: getattr(edited, name) for name in ("text", "user_ids", "entity_ids")}
            desk.note(incident, TimelineKind.COMMENT_EDITED, **same)
        return incident


async def resolve(session: Session, incident_id: int, note: str | None) -> Incident:
    """Those of its open alerts that the viewer may work."""
    async with _desk(session) as desk:
        incident, visible = await desk.find(incident_id, "id")
        if not any(map(desk.viewer.may_work_alert, visible)):
            raise Forbidden("A viewer can work only the alerts of what they own.", "id")
        chosen = [each for each in visible if each.is_open and desk.viewer.may_work_alert(each)]
        await desk.reconciler.resolve_by_hand(chosen, checked_note(note))
        return incident


async def merge(session: Session, into_id: int, incident_ids: Sequence[int]) -> Incident:
    async with _desk(session) as desk:
        if not 0 < len(incident_ids) <= _MOST_MERGED:
            raise Invalid(f"Give from 1 to {_MOST_MERGED} incidents.", "ids")
        into, _ = await desk.to_work(into_id, "intoId")
        for n, incident_id in enumerate(incident_ids):
            other, visible = await desk.to_work(incident_id, "ids", str(n))
            if other.id != into.id and (root := await desk.fault(other.root_id, visible)):
                pinned = {"reason": FoldReason.BY_HAND, "distance": 0, "is_pinned": True}
                desk.faults.put(replace(root, cause_id=into.root_id, **pinned))
                into = desk.grouping.merge(other, into, survivor=into)
                desk.note(into, TimelineKind.MERGED)
        return into


async def split(session: Session, alert_ids: Sequence[int]) -> Incident:
    """They make one new incident with all that follows them. The first is its root."""
    async with _desk(session) as desk:
        if not 0 < len(alert_ids) <= MAX_IDS:
            raise Invalid(f"Give from 1 to {MAX_IDS:,} ids.", "alertIds")
        found = {alert.id: alert for alert in await alerts.by_id(desk.change.sql, alert_ids)}
        chosen = [
            workable(desk.viewer, found.get(each), "alertIds", str(n))
            for n, each in enumerate(alert_ids)
        ]
        before, _ = await desk.find(chosen[0].incident_id, "alertIds")
        if any(alert.incident_id != before.id for alert in chosen):
            raise Invalid("These alerts are not all in one incident.", "alertIds")
        if before.root_id in found:
            raise Invalid(
                "The root stays. Split off the alerts that do not belong with it.", "alertIds"
            )
        for fault in await stored_faults.of_incidents(desk.change.sql, [before.id]):
            if desk.faults.get(fault.id) is None:
                desk.faults.put(fault)
        root_id, *rest = dict.fromkeys(alert_ids)
        alone = {"cause_id": None, "reason": None, "distance": None, "review_at": None}
        desk.faults.put(replace(desk.faults[root_id], is_pinned=True, **alone))
        for fault in map(desk.faults.__getitem__, rest):
            if fault.cause_id not in found:
                fault = replace(fault, cause_id=root_id, reason=FoldReason.BY_HAND, review_at=None)
            desk.faults.put(replace(fault, is_pinned=True))
        incident = desk.grouping.split_off(desk.faults[root_id])
        for each in (before, incident):
            desk.note(each, TimelineKind.SPLIT, alert_ids=(root_id,))
        return incident
