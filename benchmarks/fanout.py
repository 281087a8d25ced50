"""From a report being sent until subscribers have its event."""

import asyncio
import itertools
import statistics
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import datetime

import aiohttp

from benchmarks.server import Server
from benchmarks.timing import milliseconds, report
from benchmarks.writes import report_failure, reports_arriving

EVENTS = """subscription { alertEvents(filter: {statuses: [OPEN]}) {
  cursor isReset events { at kind isMatch alert { id status severity summary entity { name } } }
} }"""


async def _subscribe(server: Server, token: str) -> aiohttp.ClientWebSocketResponse:
    socket = await server.http.ws_connect(
        f"{server.url}/graphql", protocols=["graphql-transport-ws"]
    )
    await socket.send_json(
        {"type": "connection_init", "payload": {"authorization": f"Bearer {token}"}}
    )
    await socket.receive()
    await socket.send_json({"type": "subscribe", "id": "1", "payload": {"query": EVENTS}})
    assert '"events":[]' in await socket.receive_str()
    return socket


@asynccontextmanager
async def _subscribers(
    server: Server, tokens: list[str], count: int, on_frame: Callable[[str], None]
) -> AsyncIterator[None]:
    async def listen(socket: aiohttp.ClientWebSocketResponse) -> None:
        async for message in socket:
            on_frame(message.data)

    sockets, listeners, each_token = [], [], itertools.cycle(tokens)
    while len(sockets) < count:
        joined = await asyncio.gather(*(_subscribe(server, next(each_token)) for _ in range(100)))
        sockets += joined
        listeners += [asyncio.create_task(listen(socket)) for socket in joined]
    try:
        yield
    finally:
        await asyncio.gather(*(socket.close() for socket in sockets))
        await asyncio.gather(*listeners)


async def _one_event(server: Server, tokens: list[str], count: int) -> float:
    waiting, is_done = 0, asyncio.Event()

    def on_frame(frame: str) -> None:
        nonlocal waiting
        waiting -= '"OPENED"' in frame
        if not waiting:
            is_done.set()

    async def fan_out() -> None:
        nonlocal waiting
        waiting = count
        is_done.clear()
        await report_failure(server)
        await asyncio.wait_for(is_done.wait(), 60)

    async with _subscribers(server, tokens, count, on_frame):
        return statistics.median([await milliseconds(fan_out) for _ in range(11)])


async def _under_load(server: Server, tokens: list[str], seconds: float) -> tuple[float, float]:
    """The rate at which events reached each subscriber, and the 99th percentile of frames' ages."""
    ages: list[float] = []
    events = 0

    def on_frame(frame: str) -> None:
        nonlocal events
        # A frame's first event is the one that has waited longest.
        if (start := frame.find('"at":"')) >= 0:
            at = frame[start + 6 : frame.index('"', start + 6)]
            ages.append(time.time() - datetime.fromisoformat(at).timestamp())
            events += frame.count('"OPENED"')

    async with _subscribers(server, tokens, 1_000, on_frame), reports_arriving(server, 500):
        await asyncio.sleep(seconds)
        rate = events / 1_000 / seconds
    return rate, statistics.quantiles(ages, n=100)[98] * 1_000


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    for count in (1_000, 10_000):
        name = f"One report to the last of {count:,} subscribers"
        report(name, await _one_event(server, tokens, count), "ms")
    rate, age = await _under_load(server, tokens, seconds)
    report("1,000 subscribers and 500 reports a second: each receives", rate, "/s")
    report("  age of a frame's oldest event, 99th percentile", age, "ms")
