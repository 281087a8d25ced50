"""Turns away at once what is past capacity: exports first, then queries, and reports last."""

import asyncio
import logging
from collections.abc import Hashable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.credentials import secret_in
from api.replies import json_reply
from domain.access.session import Session
from domain.state.store import Store
from model.errors import TocsinError
from model.turns import CALLER, Busy, Places

logger = logging.getLogger("tocsin.door")


class Lane(NamedTuple):
    what: str
    # It is shut while the process has this many requests of any kind in hand.
    shuts_at: int
    at_once: int
    for_one_caller: int


# No one caller's share shuts the lane of queries.
EXPORTS = Lane("exports", 500, 16, 4)
QUERIES = Lane("queries", 2_500, 2_000, 250)
REPORTS = Lane("reports", 5_000, 5_000, 2_000)
MOST_SOCKETS = 25_000
STALLED_EXPORT_SECONDS = 60.0

_REPORT_PATHS = ("/ingestion/", "/api/v1/lineage")
# An overloaded process must still be seen to be alive, and be measured.
_PROBES = frozenset(("/healthz", "/readyz", "/metrics"))
_WARNING_SPACING_SECONDS = 10.0
# Clients that try again at once would fill the event loop with their refusals. Past this many in a
# second, each is held for the second that it should have waited.
_PROMPT_REFUSALS, _MOST_HELD = 100, 5_000


def _caller_and_accept(scope: Scope) -> tuple[Hashable, bytes]:
    """A caller is known by their credentials as sent, which are checked later, else by address."""
    headers = dict(scope["headers"])
    caller = headers.get(b"authorization") or headers.get(b"x-api-key") or headers.get(b"cookie")
    return caller or (scope.get("client") or ("",))[0], headers.get(b"accept", b"")


def _names_a_stream(media_types: bytes) -> bool:
    return b"event-stream" in media_types or b"multipart/" in media_types


class Door:
    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app = app
        self._store = store
        self._places = {
            lane.what: Places(lane.at_once, lane.for_one_caller)
            for lane in (EXPORTS, QUERIES, REPORTS)
        }
        self._requests = 0
        self._sockets = 0
        self._second = self._refused_in_second = self._held = 0
        self._next_warning = dict[str, float]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path in _PROBES:
            return await self._app(scope, receive, send)
        caller, accept = _caller_and_accept(scope)
        may_stream = path == "/graphql" and _names_a_stream(accept)
        if scope["type"] == "websocket" or (may_stream and b"json" not in accept):
            return await self._serve_socket(scope, receive, send)
        if path.startswith(_REPORT_PATHS):
            lane = REPORTS
        else:
            lane = EXPORTS if path.startswith("/export/") else QUERIES
        places = self._enter(lane, caller)
        if places is None and lane is QUERIES and self._is_a_producer(scope):
            places = self._enter(REPORTS, caller)
        if places is None:
            return await self._refuse(lane.what, scope, receive, send)
        CALLER.set(caller)
        if may_stream:
            return await self._serve_either(places, caller, scope, receive, send)
        self._requests += 1
        try:
            if lane is EXPORTS:
                return await self._serve_export(scope, receive, send)
            return await self._app(scope, receive, send)
        finally:
            self._requests -= 1
            places.give_back(caller)

    def _enter(self, lane: Lane, caller: Hashable) -> Places | None:
        places = self._places[lane.what]
        return places if self._requests < lane.shuts_at and places.try_take(caller) else None

    def _is_a_producer(self, scope: Scope) -> bool:
        """Scripts report through GraphQL."""
        try:
            return Session(self._store, secret_in(Headers(scope=scope))).token().user_id is None
        except TocsinError:
            return False

    async def _serve_socket(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._sockets >= MOST_SOCKETS:
            return await self._refuse("sockets", scope, receive, send)
        self._sockets += 1
        try:
            return await self._app(scope, receive, send)
        finally:
            self._sockets -= 1

    async def _serve_either(
        self, places: Places, caller: Hashable, scope: Scope, receive: Receive, send: Send
    ) -> None:
        """urql accepts a stream for every query. It is a request until its reply turns out one."""
        is_request = True

        async def send_and_look(message: Message) -> None:
            nonlocal is_request
            if _names_a_stream(dict(message.get("headers", ())).get(b"content-type", b"")):
                is_request = False
                self._requests, self._sockets = self._requests - 1, self._sockets + 1
                places.give_back(caller)
            await send(message)

        self._requests += 1
        try:
            await self._app(scope, receive, send_and_look)
        finally:
            if is_request:
                self._requests -= 1
                places.give_back(caller)
            else:
                self._sockets -= 1

    async def _serve_export(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client that stops reading must not keep its place. Its reply is left unfinished."""
        loop, stalled = asyncio.get_running_loop(), asyncio.timeout(None)

        async def send_in_time(message: Message) -> None:
            stalled.reschedule(loop.time() + STALLED_EXPORT_SECONDS)
            await send(message)

        with suppress(TimeoutError):
            async with stalled:
                await self._app(scope, receive, send_in_time)

    async def _slow_down(self) -> None:
        if (second := int(monotonic())) != self._second:
            self._second, self._refused_in_second = second, 0
        self._refused_in_second += 1
        if self._refused_in_second > _PROMPT_REFUSALS and self._held < _MOST_HELD:
            self._held += 1
            try:
                await asyncio.sleep(1)
            finally:
                self._held -= 1

    async def _refuse(self, what: str, scope: Scope, receive: Receive, send: Send) -> None:
        if monotonic() >= self._next_warning.get(what, 0):
            self._next_warning[what] = monotonic() + _WARNING_SPACING_SECONDS
            logger.warning("Past capacity: turning %s away", what)
        await self._slow_down()
        busy = Busy(what)
        content: dict[str, object] = {"code": busy.code, "message": busy.message}
        if scope["path"] == "/graphql":
            content = {"errors": [{"message": busy.message, "extensions": {"code": busy.code}}]}
        await json_reply(content, 503)(scope, receive, send)
