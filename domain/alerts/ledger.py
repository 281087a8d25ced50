"""The only code that changes alerts: it keeps their versions, history and events in step."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from domain.incidents.tracking import Tracking, moved_place
from domain.state.change import Change
from model.alerts import (
    OCCURRENCES_KEPT_AT_EACH_END,
    Alert,
    AlertKey,
    AlertStatus,
    AlertType,
    Occurrence,
    Sighting,
    StatusChange,
    StatusReason,
)
from model.events import AlertChange, AlertEventKind, EarlierAlert, FailureHeld
from model.incidents import Fault
from persistence import alerts

_STATUS_FOR = {
    StatusReason.RESOLVED_BY_HAND: AlertStatus.RESOLVED,
    StatusReason.REOPENED_BY_HAND: AlertStatus.OPEN,
}


def _kind_of_change(before: Alert | None, after: Alert) -> AlertEventKind:
    if not after.is_open and (before is None or before.is_open):
        return AlertEventKind[after.status]
    if before is None:
        return AlertEventKind.OPENED
    if after.status is not before.status:
        return AlertEventKind.REOPENED
    if after.severity is not before.severity:
        return AlertEventKind.ESCALATED
    if after.occurrence_count > before.occurrence_count:
        return AlertEventKind.RECURRED
    return AlertEventKind.UPDATED


def earlier_state(alert: Alert) -> EarlierAlert:
    return EarlierAlert(
        alert.status, alert.severity, alert.summary, alert.last_occurred_at, alert.incident_id
    )


@dataclass(slots=True)
class Entry:
    """All that one batch did to one alert, which becomes one event."""

    before: Alert | None
    after: Alert
    # Fields of that event.
    marks: dict[str, Any] = field(default_factory=dict)
    actor_id: int | None = None
    position: int = 0


class Ledger:
    """An alert's reporter is its test if it has one, and otherwise its entity."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self.tracking = Tracking(change)
        self._loaded: set[int] = set()
        self._loaded_anomalies: set[tuple[int, str]] = set()
        self._open: defaultdict[int, dict[AlertKey, Alert]] = defaultdict(dict)
        self.entries: list[Entry] = []
        # By alert id, those of the batch in hand.
        self._batch: dict[int, Entry] = {}
        self._occurrences: list[Occurrence] = []
        self._counts: dict[int, int] = {}

    async def load(self, reporter_ids: Iterable[int]) -> None:
        wanted = set(reporter_ids) - self._loaded
        self._loaded |= wanted
        last_stored = self._change.mirror.end.last_entity_id
        stored = [each for each in wanted if each <= last_stored]
        for alert in await alerts.open_reported_by(self._change.sql, stored):
            self._open[alert.test_id or alert.entity_id].setdefault(alert.key, alert)

    async def load_anomalies(self, keys: Iterable[tuple[int, str]]) -> None:
        """By entity and fingerprint. `load` leaves them out: an entity can have any number."""
        wanted = set(keys) - self._loaded_anomalies
        self._loaded_anomalies |= wanted
        for alert in await alerts.open_anomalies(self._change.sql, wanted):
            self._open[alert.entity_id].setdefault(alert.key, alert)

    def open_alerts(self, reporter_id: int, alert_type: AlertType | None = None) -> list[Alert]:
        found = self._open[reporter_id].values()
        return [alert for alert in found if alert_type in (alert.type, None)]

    def find_open(self, reporter_id: int, key: AlertKey) -> Alert | None:
        return self._open[reporter_id].get(key)

    def _open_for(self, seen: Sighting) -> Alert | None:
        return self.find_open(seen.test_id or seen.entity_id, seen.key)

    def observe(self, seen: Sighting, is_history: bool = False) -> Alert:
        """Add an occurrence to the open alert, or open one."""
        now = self._change.now
        if current := self._open_for(seen):
            alert = self.update(
                current,
                summary=seen.summary,
                severity=max(current.severity, seen.severity, key=lambda each: each.rank),
                occurrence_count=current.occurrence_count + 1,
                last_occurred_at=max(current.last_occurred_at, seen.at),
                stopped_firing_at=None,
            )
            self.tracking.recur(alert.id, alert.severity, seen)
        else:
            fault = self.tracking.open(seen)
            alert = Alert(
                id=fault.id,
                incident_id=fault.incident_id,
                version=1,
                type=seen.type,
                status=AlertStatus.OPEN,
                status_reason=StatusReason.RAISED,
                severity=seen.severity,
                entity_id=seen.entity_id,
                test_id=seen.test_id,
                subject=seen.subject,
                summary=seen.summary,
                occurrence_count=1,
                opened_at=seen.at,
                last_occurred_at=seen.at,
                created_at=now,
                status_updated_at=now,
                environment=fault.environment,
            )
            self._keep(None, alert)
            self._batch[alert.id].marks["is_flapping"] = fault.is_flapping
        self._batch[alert.id].marks.update(is_history=is_history, is_old=seen.is_old)
        if seen.is_news:
            self._batch[alert.id].marks["is_news"] = True
        self._counts[alert.id] = count = alert.occurrence_count
        self._occurrences.append(
            Occurrence(alert.id, count, seen.at, seen.description, seen.details)
        )
        return alert

    def hold(self, seen: Sighting) -> None:
        """What a halt keeps back can still be the cause of other alerts."""
        if not self._open_for(seen):
            self.tracking.hold(seen)

    def note_held(self, seen: Sighting) -> None:
        """Log what a halt kept back, so that people can see why they were not told."""
        alert = self._open_for(seen)
        held = FailureHeld(seen.summary, alert.id if alert else None)
        self._change.log_later(held, seen.entity_id, seen.test_id)

    def set_status(
        self,
        alert: Alert,
        reason: StatusReason,
        note: str | None = None,
        recovered_at: datetime | None = None,
    ) -> Alert:
        change, status = self._change, _STATUS_FOR.get(reason, AlertStatus.RESOLVED_AUTOMATICALLY)
        actor_id = change.actor_id if reason in _STATUS_FOR else None
        alert = self.update(
            alert,
            status=status,
            status_reason=reason,
            status_updated_at=change.now,
            status_updated_by_id=actor_id,
        )
        entry = self._batch[alert.id]
        entry.marks["note"] = note
        entry.marks["is_flapping"] = not alert.is_open and self.tracking.end(alert.id, recovered_at)
        if entry.before:
            # People may have heard of an alert that was open before this batch.
            entry.marks.pop("is_history", None)
        alerts.add_status_change(
            change.writes,
            StatusChange(alert.id, alert.version, status, reason, change.now, actor_id, note),
        )
        return alert

    def close_open(self, reporter_id: int, alert_type: AlertType, reason: StatusReason) -> None:
        for alert in self.open_alerts(reporter_id, alert_type):
            self.set_status(alert, reason)
        for held in self.tracking.held(reporter_id, alert_type):
            self.tracking.end(held.id)

    def update(self, alert: Alert, **changes: object) -> Alert:
        version = alert.version + (alert.id not in self._batch)
        updated = replace(alert, version=version, **changes)
        self._keep(alert, updated)
        return updated

    def _keep(self, before: Alert | None, after: Alert) -> None:
        self._batch.setdefault(after.id, Entry(before, after)).after = after
        siblings = self._open[after.test_id or after.entity_id]
        if after.is_open:
            siblings[after.key] = after
        elif (listed := siblings.get(after.key)) and listed.id == after.id:
            del siblings[after.key]

    async def move(self, moved: Sequence[Alert], old_id: int, new_id: int) -> None:
        """From an entity that was merged away. One whose problem is open on the other closes."""
        await self.load(alert.test_id or alert.entity_id for alert in moved)
        anomalous = (a for a in moved if a.is_open and a.type is AlertType.DISTRIBUTION_ANOMALY)
        await self.load_anomalies((on, a.subject) for a in anomalous for on in (old_id, new_id))
        for alert in moved:
            place, came_from = moved_place(alert, old_id, new_id), alert.entity_ids
            there = replace(alert, **place)
            if alert.is_open:
                del self._open[alert.test_id or alert.entity_id][alert.key]
                if self.find_open(there.test_id or there.entity_id, there.key):
                    alert = self.set_status(alert, StatusReason.MERGED)
            self.update(alert, **place)
            self._batch[alert.id].marks["moved_from"] = came_from
        self.tracking.move(old_id, new_id)

    def end_batch(self) -> list[Entry]:
        self._change.log_edits()
        entries, self._batch = list(self._batch.values()), {}
        for entry in entries:
            entry.actor_id = self._change.actor_id
        self.entries += entries
        return entries

    async def regroup(self, faults: Iterable[Fault]) -> None:
        """Put each one's alert in its incident. One that changed anyway gets no second event."""
        wanted = {fault.id: fault.incident_id for fault in faults if not fault.is_held}
        latest: dict[int, Alert] = {}
        for entry in self.entries:
            alert = entry.after
            entry.before = latest.get(alert.id, entry.before)
            if wanted.get(alert.id, alert.incident_id) != alert.incident_id:
                entry.after = replace(alert, incident_id=wanted[alert.id])
            latest[alert.id] = entry.after
        known = self._change.mirror.faults
        moved = [
            each
            for each, incident_id in wanted.items()
            if each not in latest
            and not ((was := known.get(each)) and was.incident_id == incident_id)
        ]
        for alert in await alerts.by_id(self._change.sql, moved):
            if alert.incident_id != wanted[alert.id]:
                self.update(alert, incident_id=wanted[alert.id])

    def _log(self, entry: Entry) -> None:
        change, before, alert = self._change, entry.before, entry.after
        described = AlertChange(
            kind=_kind_of_change(before, alert),
            alert=alert,
            earlier=earlier_state(before) if before else None,
            **entry.marks,
        )
        change.actor_id = entry.actor_id
        entry.position = change.log(described, alert.entity_id, alert.test_id)
        oddrn = change.records.entities[alert.entity_id].oddrn
        alerts.put(change.writes, alert, oddrn, entry.position)

    async def finish(self) -> None:
        self.end_batch()
        for entry in self.entries:
            self._log(entry)
        kept, counts = OCCURRENCES_KEPT_AT_EACH_END, self._counts
        alerts.add_occurrences(
            self._change.writes,
            (o for o in self._occurrences if not kept < o.number <= counts[o.alert_id] - kept),
        )
        if long_lived := {each: count for each, count in counts.items() if count > 2 * kept}:
            await alerts.thin_occurrences(self._change.sql, long_lived)
