"""Clients that keep a live list in the way that docs/graphql.md describes."""

import asyncio
import random
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, NamedTuple

import aiohttp
import msgspec

from benchmarks.faults.stack import Stack
from benchmarks.server import ADMIN_TOKEN, Server, headers

Json = dict[str, Any]

_ALERT = "id version status occurrenceCount sortKey entity { oddrn }"
_PAGE = f"""query ($filter: AlertFilter, $after: String) {{
  alerts(filter: $filter, first: 500, after: $after) {{
    nodes {{ {_ALERT} }} pageInfo {{ hasNextPage endCursor }} eventCursor
  }}
}}"""
_EVENTS = f"""subscription ($filter: AlertFilter, $after: String) {{
  alertEvents(filter: $filter, after: $after) {{
    cursor isReset events {{ kind alertId isMatch alert {{ {_ALERT} }} %s }}
  }}
}}"""
_BULK = "bulk: alert {" + " ".join(f"s{n}: summary" for n in range(40)) + "}"
_FOR_EVER = aiohttp.ClientTimeout(total=None, sock_connect=30)


class Seen(NamedTuple):
    job: str
    kind: str
    alert_id: str
    version: int


async def fresh_list(server: Server, wanted: Json) -> tuple[dict[str, Json], str]:
    """The alerts by id, and the cursor from which to follow them."""
    pages = [(await server.query(_PAGE, filter=wanted))["alerts"]]
    while pages[-1]["pageInfo"]["hasNextPage"]:
        after = pages[-1]["pageInfo"]["endCursor"]
        pages.append((await server.query(_PAGE, filter=wanted, after=after))["alerts"])
    return {each["id"]: each for page in pages for each in page["nodes"]}, pages[0]["eventCursor"]


@asynccontextmanager
async def connected(server: Server) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    url = f"{server.url}/graphql"
    async with server.http.ws_connect(
        url, protocols=["graphql-transport-ws"], max_msg_size=0
    ) as socket:
        await socket.send_json({"type": "connection_init", "payload": headers(ADMIN_TOKEN)})
        await socket.receive()
        yield socket


async def over_a_socket(server: Server, operation: Json) -> AsyncGenerator[Json]:
    async with connected(server) as socket:
        await socket.send_json({"type": "subscribe", "id": "1", "payload": operation})
        async for frame in socket:
            message = msgspec.json.decode(frame.data) if frame.type is frame.type.TEXT else {}
            if message.get("type") != "next":
                return
            yield message["payload"]


async def over_sse(server: Server, operation: Json) -> AsyncGenerator[Json]:
    async with server.http.post(
        f"{server.url}/graphql",
        json=operation,
        headers={**headers(ADMIN_TOKEN), "Accept": "text/event-stream"},
        timeout=_FOR_EVER,
        read_bufsize=2**22,
    ) as reply:
        async for line in reply.content:
            if line.startswith(b"data: {") and line.endswith(b"\n"):
                yield msgspec.json.decode(line.removeprefix(b"data: "))


class Subscriber:
    def __init__(
        self, name: str, wanted: Json, uses_sse: bool = False, is_bulky: bool = False
    ) -> None:
        self.name = name
        self.wanted = wanted
        self.alerts: dict[str, Json] = {}
        self.seen: list[Seen] = []
        self.cursor: str | None = None
        self.connections = self.resets = 0
        self.is_reading = asyncio.Event()
        self.is_reading.set()
        self._results = over_sse if uses_sse else over_a_socket
        self._document = _EVENTS % (_BULK if is_bulky else "")

    async def load(self, server: Server) -> None:
        self.alerts, self.cursor = await fresh_list(server, self.wanted)

    async def follow(self, stack: Stack, dice: random.Random, stay: float | None = None) -> None:
        """Whatever ends a connection, it resumes on any replica. It leaves after `stay` seconds."""
        while True:
            server = await stack.any_replica(dice)
            with suppress(aiohttp.ClientError, ConnectionError, TimeoutError, RuntimeError):
                async with asyncio.timeout(stay):
                    await self._follow_on(server)
            await asyncio.sleep(0.3)

    async def _follow_on(self, server: Server) -> None:
        if self.cursor is None:
            await self.load(server)
        self.connections += 1
        variables = {"filter": self.wanted, "after": self.cursor}
        operation = {"query": self._document, "variables": variables}
        async with aclosing(self._results(server, operation)) as results:
            async for result in results:
                await self.is_reading.wait()
                if result.get("errors"):
                    return
                batch = result["data"]["alertEvents"]
                if batch["isReset"]:
                    self.resets, self.cursor = self.resets + 1, None
                    return
                for event in batch["events"]:
                    self._apply(event)
                self.cursor = batch["cursor"]

    def _apply(self, event: Json) -> None:
        alert, known = event["alert"], self.alerts.get(event["alertId"])
        self.seen.append(
            Seen(alert["entity"]["oddrn"], event["kind"], alert["id"], alert["version"])
        )
        if not event["isMatch"]:
            self.alerts.pop(alert["id"], None)
        elif known is None or known["version"] < alert["version"]:
            self.alerts[alert["id"]] = alert
