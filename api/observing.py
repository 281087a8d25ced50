"""Gives each request an id, and counts and logs it."""

import logging
import random
import re
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.logs import request_id
from domain.operations import metrics

logger = logging.getLogger("tocsin.requests")

_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[\w.:-]{1,64}")
_SLOW_SECONDS = 2.0


def _id_of(scope: Scope) -> bytes:
    """A proxy's id is kept, so that its log and Tocsin's can be joined."""
    for name, value in scope["headers"]:
        if name == _HEADER and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return b"%016x" % random.getrandbits(64)


def _note(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern and never the path, which may hold a secret and has no end of values.
    route = getattr(scope.get("route"), "path", "unknown")
    metrics.requests.labels(route, status).inc()
    metrics.request_seconds.labels(route).observe(seconds)
    is_notable = status >= 400 or seconds >= _SLOW_SECONDS
    level = logging.WARNING if status >= 500 else logging.INFO if is_notable else logging.DEBUG
    if logger.isEnabledFor(level):
        fields = {
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 1),
            "client": (scope.get("client") or [None])[0],
        }
        logger.log(level, "%s %s", scope["method"], route, extra={"fields": fields})


class Observed:
    """It goes around the whole app, so that it also sees the reply to an unforeseen error."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_at, its_id = perf_counter(), _id_of(scope)
        # Never reset: each request has a task, in which the server logs what the app raised.
        request_id.set(its_id.decode())

        async def send_noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (_HEADER, its_id)]
                _note(scope, message["status"], perf_counter() - began_at)
            await send(message)

        await self._app(scope, receive, send_noting if scope["type"] == "http" else send)
