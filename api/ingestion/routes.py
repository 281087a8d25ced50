from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import parsed, read_body
from api.credentials import secret_in
from api.ingestion import alertmanager, grafana, gx, odd, odd_metrics
from api.ingestion.dbt import pushed as dbt
from api.ingestion.openlineage import bodies as openlineage
from api.ingestion.openmetadata import events as openmetadata
from api.replies import json_reply
from domain.ingestion.slices import MOST_PROBLEMS_LISTED
from domain.service import Service
from model.alerts import Alert
from model.environments import PRODUCTION, environment_named
from model.errors import Forbidden
from model.ids import public_id
from model.reports import Batch, Receipt

T = TypeVar("T")


def _reply(receipt: Receipt, success: int, may_store_nothing: bool = False) -> Response:
    content: dict[str, object] = {
        "accepted": receipt.accepted_count,
        "rejected": receipt.rejected_count,
        "problems": [
            {"place": each.place, "oddrn": each.oddrn, "message": each.message}
            for each in receipt.problems
        ],
    }
    if receipt.environment.name != PRODUCTION:
        content |= {
            "environment": receipt.environment.name,
            "paused": receipt.environment.is_paused,
        }
    if receipt.outcomes is not None:
        for key, is_open in (("opened", True), ("resolved", False)):
            content[key] = [
                {"id": public_id(Alert, o.alert_id), "oddrn": o.job_oddrn, "name": o.job_name}
                for o in receipt.outcomes
                if o.is_open is is_open
            ]
    if receipt.accepted_count or not receipt.problems or may_store_nothing:
        return json_reply(content, success)
    first = receipt.problems[0]
    is_forbidden = all(each.is_forbidden for each in receipt.problems)
    code, status = ("FORBIDDEN", 403) if is_forbidden else ("INVALID", 400)
    message = f"Nothing was stored. {first.place}: {first.message}"
    return json_reply({"code": code, "message": message, **content}, status)


class _Sender:
    """It is admitted before its body is read."""

    def __init__(self, request: Request) -> None:
        service: Service = request.app.state.service
        self._request, self._intake = request, service.intake
        self._session = service.session(secret_in(request.headers))

    async def read(self, parse: Callable[[bytes], T]) -> T:
        await self._intake.admit(self._session)
        return await parsed(parse, await read_body(self._request))

    async def store(self, batch: Batch) -> Receipt:
        if (typed := self._request.query_params.get("env")) is not None:
            batch = replace(batch, environment=environment_named(typed))
        return await self._intake.ingest(self._session, batch)


def _route(path: str, parse: Callable[[bytes], Batch], success: int = 200) -> Route:
    """ODD's Airflow plugin takes any status but 200 for a failure."""

    async def ingest(request: Request) -> Response:
        sender = _Sender(request)
        return _reply(await sender.store(await sender.read(parse)), success)

    return Route(path, ingest, methods=["POST"])


async def _ingest_statistics(request: Request) -> Response:
    """ODD passes over a dataset that it does not know: a profiler may run before the collector."""
    sender = _Sender(request)
    receipt = await sender.store(await sender.read(odd_metrics.parse_statistics))
    return _reply(receipt, 201, any(each.is_undeclared for each in receipt.problems))


async def _ingest_events(request: Request) -> Response:
    """The reply is OpenLineage's own, which counts events."""
    sender, reasons = _Sender(request), dict[str, str]()
    count, batches = await sender.read(openlineage.parse_events)
    for batch in batches:
        try:
            refused = (*batch.problems, *(await sender.store(batch)).problems)
            reasons |= {each.place: each.message for each in refused}
        except Forbidden as refusal:
            places = (*(it.place for it in batch.patches), *(it.place for it in batch.deletions))
            reasons |= dict.fromkeys(places, refusal.message)
    by_index = {
        int(place.removeprefix("events[")[:-1]): reason for place, reason in reasons.items()
    }
    failed = [
        {"index": index, "reason": by_index[index], "retriable": False}
        for index in sorted(by_index)[:MOST_PROBLEMS_LISTED]
    ]
    content = {
        "status": "partial_success" if failed else "success",
        "summary": {"received": count, "successful": count - len(reasons), "failed": len(reasons)},
        "failed_events": failed,
    }
    if len(reasons) < count:
        return json_reply(content)
    message = f"Nothing was stored. events[0]: {by_index[0]}"
    return json_reply({"code": "INVALID", "message": message, **content}, 400)


ROUTES = [
    _route("/ingestion/entities", odd.parse_entities),
    Route("/ingestion/entities/datasets/stats", _ingest_statistics, methods=["POST"]),
    _route("/ingestion/metrics", odd_metrics.parse_metrics, 201),
    _route("/ingestion/datasources", odd.parse_sources),
    _route("/ingestion/alerts", odd.parse_collector_alerts),
    _route("/ingestion/alert/alertmanager", alertmanager.parse),
    _route("/ingestion/alert/grafana", grafana.parse),
    _route("/ingestion/dbt", dbt.parse),
    _route("/ingestion/gx", gx.parse),
    _route("/ingestion/openmetadata", openmetadata.parse),
    _route("/api/v1/lineage", openlineage.parse_event),
    Route("/api/v1/lineage/batch", _ingest_events, methods=["POST"]),
]
