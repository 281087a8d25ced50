from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import parsed, read_body
from api.credentials import secret_in
from api.ingestion import alertmanager, grafana, gx, odd, odd_metrics
from api.replies import json_reply
from domain.access.session import Session
from domain.service import Service
from model.alerts import Alert
from model.ids import public_id
from model.reports import Batch, Receipt


def _reply(receipt: Receipt, success: int) -> Response:
    content: dict[str, object] = {
        "accepted": receipt.accepted_count,
        "rejected": receipt.rejected_count,
        "problems": [
            {"place": each.place, "oddrn": each.oddrn, "message": each.message}
            for each in receipt.problems
        ],
    }
    if receipt.outcomes is not None:
        for key, is_open in (("opened", True), ("resolved", False)):
            content[key] = [
                {"id": public_id(Alert, o.alert_id), "oddrn": o.job_oddrn, "name": o.job_name}
                for o in receipt.outcomes
                if o.is_open is is_open
            ]
    if receipt.accepted_count:
        return json_reply(content, success)
    first = receipt.problems[0]
    is_forbidden = all(each.is_forbidden for each in receipt.problems)
    code, status = ("FORBIDDEN", 403) if is_forbidden else ("INVALID", 400)
    message = f"Nothing was stored. {first.place}: {first.message}"
    return json_reply({"code": code, "message": message, **content}, status)


def _route(path: str, parse: Callable[[bytes], Batch], success: int = 200) -> Route:
    """ODD's Airflow plugin takes any status but 200 for a failure."""

    async def ingest(request: Request) -> Response:
        service: Service = request.app.state.service
        session = Session(service.store, secret_in(request.headers))
        await service.intake.admit(session)
        batch = await parsed(parse, await read_body(request))
        return _reply(await service.intake.ingest(session, batch), success)

    return Route(path, ingest, methods=["POST"])


ROUTES = [
    _route("/ingestion/entities", odd.parse_entities),
    _route("/ingestion/entities/datasets/stats", odd_metrics.parse_statistics, 201),
    _route("/ingestion/metrics", odd_metrics.parse_metrics, 201),
    _route("/ingestion/datasources", odd.parse_sources),
    _route("/ingestion/alerts", odd.parse_collector_alerts),
    _route("/ingestion/alert/alertmanager", alertmanager.parse),
    _route("/ingestion/alert/grafana", grafana.parse),
    _route("/ingestion/gx", gx.parse),
]
