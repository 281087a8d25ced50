"""What machines ask of a process: /healthz, /readyz and /metrics."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from hmac import compare_digest
from time import monotonic
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.credentials import secret_in
from api.replies import json_reply
from domain.access.session import hash_secret
from domain.operations.vitals import ANSWER_SECONDS
from domain.service import Service
from model.errors import Unavailable
from persistence.backlog import Backlog


async def _is_alive(request: Request) -> Response:
    return json_reply({"status": "ok"})


async def _is_ready(request: Request) -> Response:
    service: Service = request.app.state.service
    if why := await service.vitals.why_unready():
        raise Unavailable(why)
    warning = service.post.why_silent
    return json_reply({"status": "ok", **({"warning": warning} if warning else {})})


class _Gauges(NamedTuple):
    """Read at each scrape."""

    service: Service
    is_ready: bool
    behind: Backlog | None

    def _values(self) -> Iterator[tuple[str, str, float]]:
        store, behind = self.service.store, self.behind
        now = store.clock()

        def age(since: datetime | None) -> float:
            return max((now - (since or now)).total_seconds(), 0)

        yield "ready", "What /readyz says.", self.is_ready
        yield "sending", "0 while turned off, or after a restore.", self.service.post.is_sending
        yield "listening", "0 while it only polls for changes.", store.signals.is_listening
        yield "log_position", "The last event that this process has.", store.mirror.end.position
        if behind:
            yield "unrouted_events", "Events that wait for the router.", behind.unrouted_count
            yield "unrouted_age_seconds", "Of the oldest of them.", age(behind.unrouted_since)
            yield "outbox_depth", "Deliveries that are due or being retried.", behind.waiting_count
            yield "outbox_age_seconds", "Of the oldest of them.", age(behind.waiting_since)
            yield "failed_deliveries", "Given up on, and still in the log.", behind.failed_count
            yield "failing_destinations", "Whose last attempt failed.", behind.failing_count

    def collect(self) -> Iterator[Metric]:
        yield from REGISTRY.collect()
        for name, meaning, value in self._values():
            yield GaugeMetricFamily(f"tocsin_{name}", meaning, value)
        ages = GaugeMetricFamily(
            "tocsin_loop_age_seconds", "Since a vital loop last came round.", labels=["loop"]
        )
        for loop in self.service.loops:
            if loop.is_vital:
                ages.add_metric([loop.name], monotonic() - (loop.succeeded_at or loop.made_at))
        yield ages


async def _require_scraper(request: Request, service: Service) -> None:
    """Counts take in restricted entities. The scraper's own token needs no database."""
    secret, wanted = secret_in(request.headers), request.app.state.settings.metrics_token
    wanted_hash = hash_secret(wanted.get_secret_value().strip()) if wanted else ""
    if secret and compare_digest(hash_secret(secret), wanted_hash):
        return
    session = service.session(secret)
    await session.authenticate()
    session.viewer().require_admin("read metrics without TOCSIN_METRICS_TOKEN")


async def _metrics(request: Request) -> Response:
    service: Service = request.app.state.service
    await _require_scraper(request, service)
    behind, why_unready = None, await service.vitals.why_unready()
    if not why_unready:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                behind = await service.vitals.backlog()
    text = generate_latest(_Gauges(service, not why_unready, behind))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


PROBE_ROUTES = [
    Route("/healthz", _is_alive),
    Route("/readyz", _is_ready),
    Route("/metrics", _metrics),
]
