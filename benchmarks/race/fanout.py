"""From a report being sent until subscribers have its event."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from typing import Protocol

import aiohttp
import numpy

from benchmarks.estate import fresh
from benchmarks.load import Client, arriving
from benchmarks.race.track import Outcome, expect
from benchmarks.timing import median_ms

USUAL, CROWD, EVENTS_A_SECOND = 1_000, 10_000, 500
_WARM_UP_ROUNDS, _ROUNDS = 3, 11
_FRAME_BYTES = 400


class Publisher(Protocol):
    client: Client
    tokens: list[str]
    # Its frames give each new alert's status, and its job's name.
    subscription: str

    async def report(self, job: str | None = None) -> object: ...
    async def until_subscribed(self, socket: aiohttp.ClientWebSocketResponse) -> None: ...


@asynccontextmanager
async def _subscribers(
    publisher: Publisher, count: int, on_frame: Callable[[int, str], None]
) -> AsyncIterator[None]:
    async def subscribe(number: int) -> None:
        token = publisher.tokens[number % len(publisher.tokens)]
        url = f"{publisher.client.url}/graphql"
        sockets.append(it := await http.ws_connect(url, protocols=["graphql-transport-ws"]))
        credentials = {"authorization": f"Bearer {token}"} if token else {}
        await it.send_json({"type": "connection_init", "payload": credentials})
        expect((await it.receive_json())["type"] == "connection_ack", "A subscriber was refused")
        payload = {"query": publisher.subscription}
        await it.send_json({"type": "subscribe", "id": "1", "payload": payload})
        await publisher.until_subscribed(it)
        listeners.append(asyncio.create_task(listen(number, it)))

    async def listen(number: int, it: aiohttp.ClientWebSocketResponse) -> None:
        async for message in it:
            on_frame(number, message.data)

    sockets, listeners = [], []
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        try:
            for first in range(0, count, 100):
                await asyncio.gather(*map(subscribe, range(first, min(count, first + 100))))
            yield
        finally:
            await asyncio.gather(*(each.close() for each in sockets))
            await asyncio.gather(*listeners)


async def one_event(publisher: Publisher, count: int) -> Outcome:
    """Until the last subscriber has a frame that names this report's job."""
    waiting, name, is_done = set(), "", asyncio.Event()

    def on_frame(number: int, frame: str) -> None:
        if name in frame and '"OPEN"' in frame:
            waiting.discard(number)
            if not waiting:
                is_done.set()

    async def fan_out() -> None:
        nonlocal name
        name = (job := fresh()).rpartition("/")[2]
        waiting.update(range(count))
        is_done.clear()
        await publisher.report(job)
        await asyncio.wait_for(is_done.wait(), 60)

    async with _subscribers(publisher, count, on_frame):
        await asyncio.sleep(1)
        await median_ms(fan_out, _WARM_UP_ROUNDS)
        return {"median": await median_ms(fan_out, _ROUNDS)}


async def stream(publisher: Publisher, seconds: float) -> Outcome:
    """Each event counts as old as its frame's first, from when that one's report was due."""
    due: dict[str, float] = {}
    ages: list[float] = []
    sizes: list[int] = []
    received, total, is_done = [0] * USUAL, 0, asyncio.Event()

    def on_frame(number: int, frame: str) -> None:
        nonlocal total
        if (start := frame.find("/fresh_")) >= 0:
            ages.append(time.perf_counter() - due[frame[start + 1 : frame.index('"', start)]])
            sizes.append(events := frame.count('"OPENED"'))
            received[number] += events
            total += events
            if total >= USUAL * len(due):
                is_done.set()

    async def report() -> None:
        due[(job := fresh()).rpartition("/")[2]] = began + len(due) / EVENTS_A_SECOND
        is_done.clear()
        await publisher.report(job)

    async with _subscribers(publisher, USUAL, on_frame):
        began = time.perf_counter()
        async with arriving(report, EVENTS_A_SECOND):
            await asyncio.sleep(seconds)
        await asyncio.wait_for(is_done.wait(), 60)
    expect({*received} == {len(due)}, "Some subscriber missed an event, or had one twice")
    return {"p99": float(numpy.quantile(ages, 0.99, method="inverted_cdf", weights=sizes)) * 1_000}


async def raw_sends() -> Outcome:
    """One frame's bytes to each of as many loopback sockets."""
    with ExitStack() as sockets:
        listener = sockets.enter_context(socket.create_server(("127.0.0.1", 0)))
        senders = []
        for _ in range(USUAL):
            sockets.enter_context(socket.create_connection(listener.getsockname()))
            senders.append(sockets.enter_context(listener.accept()[0]))
            senders[-1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        async def send(frame: bytes = bytes(_FRAME_BYTES)) -> None:
            for each in senders:
                each.send(frame)

        median = await median_ms(send, _ROUNDS)
    return {"usual": median, "crowd": median * CROWD / USUAL}
