"""Anomalies from an outside monitor. An episode is one fingerprint with one start."""

from collections.abc import Collection

from msgspec.structs import replace

from domain.alerts import wording
from domain.alerts.holds import Holds
from domain.alerts.ledger import Ledger
from domain.catalog.homes import restore
from domain.state.change import Change
from model.alerts import Alert, AlertType, StatusReason
from model.catalog import Entity
from model.reports import AnomalyReport
from model.runs import Anomaly
from persistence import runs

_TYPE = AlertType.DISTRIBUTION_ANOMALY


class Anomalies:
    def __init__(self, change: Change, ledger: Ledger, holds: Holds) -> None:
        self._change = change
        self._ledger = ledger
        self._holds = holds
        self._latest: dict[tuple[int, str], Anomaly] = {}

    async def load(self, keys: Collection[tuple[int, str]]) -> None:
        for anomaly in await runs.anomalies_by_key(self._change.sql, keys):
            self._latest.setdefault((anomaly.entity_id, anomaly.fingerprint), anomaly)
        await self._ledger.load_anomalies(keys)

    def record(self, entity: Entity, report: AnomalyReport) -> None:
        now = self._change.now
        known = self._latest.get((entity.id, report.fingerprint))
        started_at = min(report.started_at, now)
        ended_at = min(report.ended_at, now) if report.ended_at else None
        if known and known.claimed_at == report.started_at:
            if ended_at and not known.ended_at:
                self._end(replace(known, ended_at=ended_at, is_held=False))
        elif known is None or started_at >= known.started_at:
            restore(self._change, entity, started_at)
            self._raise(
                Anomaly(
                    entity_id=entity.id,
                    fingerprint=report.fingerprint,
                    claimed_at=report.started_at,
                    started_at=started_at,
                    ended_at=ended_at,
                    is_held=False,
                    severity=report.severity,
                    description=report.description,
                    details=report.details,
                )
            )

    async def release(self, entity_ids: Collection[int]) -> None:
        """Raise what was held on these entities and still fires, unless it is still held."""
        held = await runs.held_anomalies(self._change.sql, entity_ids)
        await self._ledger.load_anomalies((each.entity_id, each.fingerprint) for each in held)
        for stored in held:
            anomaly = self._latest.setdefault((stored.entity_id, stored.fingerprint), stored)
            if anomaly.is_held:
                self._raise(anomaly)

    def set_held(self, alert: Alert, is_held: bool) -> None:
        """Say whether the alert's anomaly, while it still fires, is to be raised again."""
        anomaly = self._latest.get((alert.entity_id, alert.subject))
        if alert.type is _TYPE and anomaly and not anomaly.ended_at:
            self._keep(replace(anomaly, is_held=is_held))

    def _open_alert(self, anomaly: Anomaly) -> Alert | None:
        key = (anomaly.entity_id, _TYPE, anomaly.fingerprint)
        return self._ledger.find_open(anomaly.entity_id, key)

    def _raise(self, anomaly: Anomaly) -> None:
        entity = self._change.records.entities[anomaly.entity_id]
        was_open, is_over = self._open_alert(anomaly) is not None, anomaly.ended_at is not None
        is_held = entity.is_deleted or self._holds.is_held(_TYPE, entity)
        if not is_held:
            self._ledger.observe(wording.fired_anomaly(anomaly, entity), is_history=is_over)
        elif not (is_over or anomaly.is_held or entity.is_deleted):
            self._ledger.hold(seen := wording.fired_anomaly(anomaly, entity))
            self._ledger.note_held(seen)
        if is_over:
            # An episode that was over before Tocsin heard of it is nothing for a person to work.
            self._end(anomaly, always_resolves=not was_open)
        else:
            self._keep(replace(anomaly, is_held=is_held))

    def _end(self, anomaly: Anomaly, always_resolves: bool = False) -> None:
        self._keep(anomaly)
        for held in self._ledger.tracking.held(anomaly.entity_id, _TYPE):
            if held.subject == anomaly.fingerprint:
                self._ledger.tracking.end(held.id, anomaly.ended_at)
        if alert := self._open_alert(anomaly):
            alert = self._ledger.update(alert, stopped_firing_at=anomaly.ended_at)
            if always_resolves or self._change.records.preferences.resolves_anomalies:
                self._ledger.set_status(alert, StatusReason.RECOVERED)

    def _keep(self, anomaly: Anomaly) -> None:
        key = (anomaly.entity_id, anomaly.fingerprint)
        if anomaly != self._latest.get(key):
            self._latest[key] = anomaly
            runs.put_anomaly(self._change.writes, anomaly)
