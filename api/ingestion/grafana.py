"""Grafana's webhook contact point, which extends Alertmanager's body."""

from functools import partial

import msgspec
from msgspec.structs import replace

from api.ingestion import alertmanager
from api.ingestion.parsing import read_envelope, read_items
from model.reports import AnomalyReport, Batch
from model.text import MAX_NAME, http_link

# Grafana raises these in place of a rule that it cannot evaluate, and names it in `rulename`.
_STAND_INS = {"DatasourceNoData": "no data", "DatasourceError": "query failed"}


class _Group(msgspec.Struct, rename="camel"):
    alerts: list[msgspec.Raw] | None = None
    org_id: int | None = None
    external_url: str | None = msgspec.field(default=None, name="externalURL")


class _Alert(alertmanager.Alert):
    panel_url: str | None = msgspec.field(default=None, name="panelURL")
    dashboard_url: str | None = msgspec.field(default=None, name="dashboardURL")
    values: dict[str, float | str | None] | None = None


_ALERT = msgspec.json.Decoder(_Alert)


def _segment(name: str) -> str:
    return name[:MAX_NAME].strip().replace("/", "\\")


def _rule_oddrn(group: _Group, folder: str | None, rule: str) -> str:
    host = (group.external_url or "").partition("://")[2].partition("/")[0].rpartition("@")[2]
    return (
        f"//grafana/host/{_segment(host or 'unknown')}/orgs/{group.org_id or 1}"
        f"/folders/{_segment(folder or 'General')}/rules/{_segment(rule)}"
    )


def _values(values: dict[str, float | str | None]) -> str | None:
    shown = (
        f"{name} = {value:.15g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in values.items()
        if value is not None
    )
    return ", ".join(shown) or None


def _anomaly(group: _Group, place: str, alert: _Alert) -> AnomalyReport:
    labels, notes = dict(alert.labels or {}), alert.annotations or {}
    rule = labels.get("alertname") or "An anomaly"
    if (state := _STAND_INS.get(rule)) and labels.get("rulename"):
        rule = labels["rulename"]
        labels["alertname"] = f"{rule} ({state})"
    if is_on_its_rule := not labels.get("entity_oddrn", "").strip():
        labels["entity_oddrn"] = _rule_oddrn(group, labels.get("grafana_folder"), rule)
    lines = (notes.get("description"), notes.get("Error"), _values(alert.values or {}))
    link = http_link(alert.panel_url) or http_link(alert.dashboard_url) or alert.generator_url
    notes = {**notes, "description": "\n".join(filter(None, lines))}
    report = alertmanager.anomaly(
        place, replace(alert, labels=labels, annotations=notes, generator_url=link)
    )
    return replace(report, details=replace(report.details, is_on_its_rule=is_on_its_rule))


def parse(body: bytes) -> Batch:
    group = read_envelope(body, _Group)
    anomalies, problems = read_items("alerts", group.alerts, _ALERT, partial(_anomaly, group))
    return Batch("grafana", anomalies=tuple(anomalies), problems=problems)
