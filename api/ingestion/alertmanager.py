"""Prometheus Alertmanager's webhook. A group can mix firing and resolved alerts."""

import msgspec

from api.ingestion.parsing import read_envelope, read_items
from model.alerts import AnomalyDetails, Label
from model.errors import Invalid
from model.reports import AnomalyReport, Batch
from model.severity import Severity
from model.text import (
    MAX_NAME,
    MAX_NOTE,
    checked_oddrn,
    clean,
    clean_optional,
    http_link,
    parse_time,
)
from model.values import digest

_SEVERITIES = {
    **dict.fromkeys(("info", "low", "minor", "none", "notice", "warn", "warning"), Severity.WARN),
    **dict.fromkeys(("error", "fail", "high", "major"), Severity.FAIL),
    **dict.fromkeys(("critical", "emergency", "fatal", "page"), Severity.CRITICAL),
}


class _Group(msgspec.Struct):
    alerts: list[msgspec.Raw] | None = None


class Alert(msgspec.Struct, rename="camel"):
    starts_at: str
    ends_at: str | None = None
    status: str | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    fingerprint: str | None = None
    generator_url: str | None = msgspec.field(default=None, name="generatorURL")


_ALERT = msgspec.json.Decoder(Alert)


def anomaly(place: str, alert: Alert) -> AnomalyReport:
    labels, notes = alert.labels or {}, alert.annotations or {}
    name = clean_optional(labels.get("alertname"), MAX_NAME) or "An anomaly"
    if not labels.get("entity_oddrn", "").strip():
        raise Invalid(f"{name} has no `entity_oddrn` label to say which entity it is about.")
    started_at, ended_at = parse_time(alert.starts_at), None
    if (alert.status or "").lower() == "resolved":
        ended_at = max(started_at, parse_time(alert.ends_at or alert.starts_at))
    return AnomalyReport(
        place=place,
        entity_oddrn=checked_oddrn(labels["entity_oddrn"]),
        fingerprint=clean_optional(alert.fingerprint, 100) or f"{digest(labels):x}",
        started_at=started_at,
        ended_at=ended_at,
        severity=_SEVERITIES.get(labels.get("severity", "").strip().lower()),
        description=clean_optional(notes.get("description")),
        details=AnomalyDetails(
            name=name,
            summary=clean_optional(notes.get("summary")),
            labels=tuple(
                Label(clean(key, MAX_NAME), clean(labels[key], MAX_NOTE)) for key in sorted(labels)
            ),
            url=http_link(alert.generator_url),
            runbook_url=http_link(notes.get("runbook_url")),
        ),
    )


def parse(body: bytes) -> Batch:
    anomalies, problems = read_items("alerts", read_envelope(body, _Group).alerts, _ALERT, anomaly)
    return Batch("alertmanager", anomalies=tuple(anomalies), problems=problems)
