"""The load that every contestant gets, and a webhook for it to call.

Both share the cores with the server. aiohttp would take a quarter of one, so they are bare sockets.
"""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import httptools
import msgspec

# Servers close a connection that idles, and one could do so just as it is used.
_LONGEST_IDLE_SECONDS = 2
_MOST_IN_FLIGHT = 500


class _Http(asyncio.Protocol):
    """Gathers each message's body, for a subclass's `on_body_complete`."""

    def __init__(self, parser: type) -> None:
        self.parser = parser(self)
        self._parts: list[bytes] = []

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.parser.feed_data(data)

    def on_body(self, part: bytes) -> None:
        self._parts.append(part)

    def on_message_complete(self) -> None:
        body, self._parts = b"".join(self._parts), []
        self.on_body_complete(body)


class _Connection(_Http):
    def __init__(self) -> None:
        super().__init__(httptools.HttpResponseParser)
        self.reply: asyncio.Future[tuple[int, bytes]] = asyncio.Future()
        self.used_at = 0.0

    def on_body_complete(self, body: bytes) -> None:
        self.used_at = time.monotonic()
        if not self.parser.should_keep_alive():
            self.transport.close()
        if not self.reply.done():
            self.reply.set_result((self.parser.get_status_code(), body))

    def connection_lost(self, error: Exception | None) -> None:
        if not self.reply.done():
            self.reply.set_exception(ConnectionError("The server hung up without a reply"))


class Client:
    """Has a connection for each request in flight. Any reply but a 2xx is an error."""

    def __init__(self, url: str) -> None:
        self.url, self._port = url, urlsplit(url).port
        self._idle: list[_Connection] = []

    async def _connection(self) -> _Connection:
        while self._idle:
            found = self._idle.pop()
            is_recent = time.monotonic() - found.used_at < _LONGEST_IDLE_SECONDS
            if is_recent and not found.transport.is_closing():
                found.reply = asyncio.Future()
                return found
            found.transport.close()
        loop = asyncio.get_running_loop()
        return (await loop.create_connection(_Connection, "127.0.0.1", self._port))[1]

    async def send(self, method: str, path: str, body: bytes = b"", token: str = "") -> bytes:
        head = (
            f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        ) + (f"Authorization: Bearer {token}\r\n\r\n" if token else "\r\n")
        connection = await self._connection()
        connection.transport.write(head.encode() + body)
        try:
            status, content = await connection.reply
        except BaseException:
            connection.transport.abort()
            raise
        self._idle.append(connection)
        if not 200 <= status < 300:
            raise RuntimeError(f"{path} answered {status}: {content[:300]!r}")
        return content

    def close(self) -> None:
        for each in self._idle:
            each.transport.close()


def question(document: str, **variables: object) -> bytes:
    return msgspec.json.encode({"query": document, "variables": variables})


def data_of(reply: bytes) -> Any:
    decoded = msgspec.json.decode(reply)
    if "errors" in decoded:
        raise RuntimeError(f"GraphQL answered {decoded['errors']}")
    return decoded["data"]


class _Hook(_Http):
    def __init__(self, on_call: Callable[[bytes], None]) -> None:
        super().__init__(httptools.HttpRequestParser)
        self._on_call = on_call

    def on_body_complete(self, body: bytes) -> None:
        self._on_call(body)
        self.transport.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


@asynccontextmanager
async def webhook(on_call: Callable[[bytes], None]) -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Hook(on_call), "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    finally:
        server.close()


@asynccontextmanager
async def arriving(send: Callable[[], Awaitable[object]], each_second: int) -> AsyncIterator[None]:
    """Sends on time, without waiting for replies, and fails if too many are still to come."""
    has_ended, in_flight = asyncio.Event(), set()

    async def keep_sending() -> None:
        began = time.perf_counter()
        for sent in itertools.count():
            await asyncio.sleep(began + sent / each_second - time.perf_counter())
            if has_ended.is_set():
                return
            if len(in_flight) > _MOST_IN_FLIGHT + each_second * 2:
                raise RuntimeError(f"It fell seconds behind {each_second} reports a second")
            task = sending.create_task(send())
            in_flight.add(task)
            task.add_done_callback(in_flight.discard)

    async with asyncio.TaskGroup() as sending:
        sending.create_task(keep_sending())
        yield
        has_ended.set()
