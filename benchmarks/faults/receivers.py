"""Webhook receivers that record every message, and can be made to stall or refuse."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import msgspec
from aiohttp import web

from benchmarks.server import Server

_CREATE = """mutation ($name: String!, $url: String!) {
  channelCreate(input: {name: $name, isDefault: true, destination: {webhook: {url: $url}}}) {
    channel { id }
  }
}"""
# A sender that is killed in this time has sent a message, and cannot record that.
_REPLY_SECONDS = 0.02


class Attempt(NamedTuple):
    message_id: str
    type: str
    alert_id: str | None
    timestamp: str


class Receiver:
    def __init__(self, name: str) -> None:
        self.name = name
        self.attempts: list[Attempt] = []
        # Answered with a 200 while the sender was still waiting.
        self.taken: list[Attempt] = []
        self.is_refusing = self.refuses_the_next = False
        self.is_answering = asyncio.Event()
        self.is_answering.set()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        try:
            body = msgspec.json.decode(await request.read())
        except ConnectionError:
            return web.Response(status=400)
        alert_id = (body["data"]["alert"] or {}).get("id")
        attempt = Attempt(request.headers["webhook-id"], body["type"], alert_id, body["timestamp"])
        self.attempts.append(attempt)
        await self.is_answering.wait()
        await asyncio.sleep(_REPLY_SECONDS)
        if self.is_refusing or self.refuses_the_next or request.transport is None:
            self.refuses_the_next = False
            return web.Response(status=503)
        self.taken.append(attempt)
        return web.Response()

    @asynccontextmanager
    async def as_default_channel(self, server: Server) -> AsyncIterator["Receiver"]:
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
            await server.query(_CREATE, name=self.name, url=url)
            yield self
        finally:
            await runner.cleanup()
