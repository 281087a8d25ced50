"""Any filtered list of alerts as CSV or JSON Lines, streamed."""

import csv
import io
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import datetime
from typing import Any

import msgspec
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from api.cells import guarded
from api.credentials import secret_of_user, session_of
from domain.access.visibility import Sight
from domain.alerts import lists
from model.alerts import Alert, AlertStatus, AlertType, AlertView
from model.catalog import Entity
from model.errors import Invalid, NotFound
from model.ids import public_id
from model.severity import Severity
from model.text import parse_time
from resolvers.filters import alert_filter


class _Query(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """GraphQL's AlertFilter, and a view. A misspelt name must not widen the export."""

    view: AlertView = AlertView.ALL
    statuses: list[AlertStatus] | None = None
    types: list[AlertType] | None = None
    severities: list[Severity] | None = None
    environments: list[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    entity_ids: list[str] | None = None
    incident_ids: list[str] | None = None
    data_source_ids: list[str] | None = None
    namespace_ids: list[str] | None = None
    tag_ids: list[str] | None = None
    owner_ids: list[str] | None = None
    search: str | None = None


class _Row(msgspec.Struct, rename="camel", gc=False):
    id: str
    type: str
    status: str
    status_reason: str
    severity: str
    summary: str
    occurrence_count: int
    opened_at: datetime
    last_occurred_at: datetime
    status_updated_at: datetime
    status_updated_by: str | None
    test_oddrn: str | None
    entity_oddrn: str
    entity_name: str
    data_source: str | None
    namespace: str | None
    owners: list[str]
    tags: list[str]


def _read_query(parameters: QueryParams) -> _Query:
    given: dict[str, object] = {}
    for name, value in parameters.items():
        if name in ("since", "until"):
            given[name] = parse_time(value) if value else None
        elif name in ("view", "search"):
            given[name] = value.upper() if name == "view" else value
        else:
            values = ",".join(parameters.getlist(name))
            given[name] = (
                (values if name.endswith("Ids") else values.upper()).replace(",", " ").split()
            )
    try:
        return msgspec.convert(given, _Query)
    except msgspec.ValidationError as error:
        raise Invalid(f"The query string is not a filter: {error}") from None


def _about(sight: Sight, entity: Entity) -> tuple[Any, ...]:
    records = sight.store.mirror.records
    source = sight.only(records.sources.get(entity.home_id))
    namespace = records.namespace_of(entity)
    return (
        entity.oddrn,
        entity.name,
        source and source.name,
        namespace and namespace.name,
        [owner.name for owner in records.owners.each(entity.owner_ids)],
        [tag.name for tag in records.tags.each(entity.tag_ids)],
    )


def _rows(
    sight: Sight, alerts: Sequence[Alert], entities: dict[int, tuple[Any, ...]]
) -> list[_Row]:
    """`entities` keeps each one's columns from the first of its alerts to the rest."""
    records = sight.store.mirror.records
    for entity in records.entities.each(
        {a.entity_id for a in alerts if a.entity_id not in entities}
    ):
        entities[entity.id] = _about(sight, entity)
    return [
        _Row(
            public_id(Alert, alert.id),
            alert.type,
            alert.status,
            alert.status_reason,
            alert.severity,
            alert.summary,
            alert.occurrence_count,
            alert.opened_at,
            alert.last_occurred_at,
            alert.status_updated_at,
            actor.name if (actor := records.actor(alert.status_updated_by_id)) else None,
            records.entities[alert.test_id].oddrn if alert.test_id else None,
            *entities[alert.entity_id],
        )
        for alert in alerts
    ]


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(value)
    return guarded(value) if isinstance(value, str) else value


def _as_csv(rows: Sequence[_Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row.values()) for row in msgspec.to_builtins(rows))
    return text.getvalue().encode()


# Excel reads UTF-8 only after a byte order mark.
_CSV_HEADER = ("\ufeff" + ",".join(_Row.__struct_encode_fields__) + "\r\n").encode()
_FORMATS: dict[str, tuple[str, bytes, Callable[[Sequence[_Row]], bytes]]] = {
    "csv": ("text/csv", _CSV_HEADER, _as_csv),
    "jsonl": ("application/jsonl", b"", msgspec.json.Encoder().encode_lines),
}


async def export_alerts(request: Request) -> Response:
    session = await session_of(request, secret_of_user(request))
    session.viewer()
    extension = request.path_params["extension"]
    if extension not in _FORMATS:
        raise NotFound("Ask for /export/alerts.csv or /export/alerts.jsonl.")
    media_type, header, encode = _FORMATS[extension]
    query = _read_query(request.query_params)
    parts = lists.export(session, query.view, alert_filter(query))

    async def chunks() -> AsyncIterator[bytes]:
        yield header
        entities: dict[int, tuple[Any, ...]] = {}
        async for alerts in parts:
            yield encode(_rows(session.viewer().sight, alerts, entities))

    disposition = {"Content-Disposition": f'attachment; filename="alerts.{extension}"'}
    return StreamingResponse(chunks(), headers=disposition, media_type=media_type)
