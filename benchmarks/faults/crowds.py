"""Trials of the limits that take many requests to pass. Each says whether it was refused as due."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, aclosing

import aiohttp

from benchmarks.faults.subscribers import connected, over_a_socket
from benchmarks.server import Server

_EVENTS = {"query": "subscription { alertEvents { cursor } }"}


async def _subscribers(server: Server) -> bool:
    async with AsyncExitStack() as staying:

        async def is_served() -> bool:
            results = await staying.enter_async_context(aclosing(over_a_socket(server, _EVENTS)))
            first = await anext(results, None)
            if first is None or "errors" in first:
                return False
            # Reading is what answers pings.
            reading.append(asyncio.ensure_future(anext(results, None)))
            return True

        served, reading = 0, []
        for _ in range(101):
            served += sum(await asyncio.gather(*(is_served() for _ in range(100))))
        for task in reading:
            task.cancel()
        await asyncio.wait(reading)
    return served == 10_000


async def _operations(server: Server) -> bool:
    async with connected(server) as socket:
        for n in range(1_000):
            await socket.send_json({"type": "subscribe", "id": str(n), "payload": _EVENTS})
        types = Counter([(await socket.receive_json())["type"] for _ in range(1_000)])
    return types == {"next": 100, "error": 900}


async def _long_message(server: Server) -> bool:
    async with connected(server) as socket:
        try:
            await socket.send_json({"type": "ping", "payload": {"pad": " " * 10 * 2**20}})
        except ConnectionError:
            return True
        return (await socket.receive()).type is not aiohttp.WSMsgType.TEXT


async def _wrong_passwords(server: Server) -> bool:
    async def status() -> int:
        async with server.http.post(
            f"{server.url}/auth/sign-in",
            json={"name": "admin", "password": "not the password"},
            headers={"Origin": server.url, "X-Tocsin-Console": "1"},
        ) as reply:
            return reply.status

    return Counter(await asyncio.gather(*(status() for _ in range(200)))) == {401: 10, 429: 190}


CROWDS = {
    "1,000 operations on one socket": _operations,
    "A socket's message of 10 MB": _long_message,
    "200 wrong passwords at once": _wrong_passwords,
    "10,100 subscribers with one token": _subscribers,
}
