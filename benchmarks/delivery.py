"""From a report to a signed webhook, with every step durable."""

import asyncio
import statistics
import time
from functools import partial

from aiohttp import web

from benchmarks import writes
from benchmarks.estate import batches, entity_list
from benchmarks.server import Server
from benchmarks.timing import per_second, report

_CREATE = """mutation ($url: String!) {
  channelCreate(input: {name: "hook", isDefault: true, destination: {webhook: {url: $url}}}) {
    channel { id }
  }
}"""
_QUEUED = "{ deliveries(first: 0) { totalCount } }"


class _Receiver:
    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.last_at = 0.0
        self._arrived = asyncio.Event()

    async def handle(self, request: web.BaseRequest) -> web.Response:
        await request.read()
        self.ids.add(request.headers["webhook-id"])
        self.last_at = time.perf_counter()
        self._arrived.set()
        return web.Response()

    async def has(self, count: int) -> float:
        while len(self.ids) < count:
            self._arrived.clear()
            await asyncio.wait_for(self._arrived.wait(), 60)
        return self.last_at


async def _latencies(server: Server, receiver: _Receiver) -> None:
    from_sending, from_commit = [], []
    for _ in range(200):
        expected, began = len(receiver.ids) + 1, time.perf_counter()
        await writes.report_failure(server)
        acknowledged, arrived = time.perf_counter(), await receiver.has(expected)
        from_sending.append((arrived - began) * 1_000)
        from_commit.append((arrived - acknowledged) * 1_000)
        await asyncio.sleep(0.02)
    report("Report in to webhook out", statistics.median(from_sending), "ms")
    report("  from its commit's acknowledgement", statistics.median(from_commit), "ms")


async def _rates(server: Server, receiver: _Receiver, count: int) -> None:
    expected = len(receiver.ids) + count
    bodies = [
        entity_list(each) for each in batches((writes.failure() for _ in range(count)), 1_000)
    ]
    began = time.perf_counter()
    await per_second((partial(server.post, "/ingestion/entities", body) for body in bodies), 2, 120)
    while (await server.query(_QUEUED))["deliveries"]["totalCount"] < expected:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    report(
        "Failures stored and routed, 1,000 a request", count / (time.perf_counter() - began), "/s"
    )
    report("Deliveries to one webhook", count / (await receiver.has(expected) - began), "/s")


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    receiver = _Receiver()
    runner = web.ServerRunner(web.Server(receiver.handle, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        await server.query(_CREATE, url=f"http://127.0.0.1:{runner.addresses[0][1]}/")
        await _latencies(server, receiver)
        await _rates(server, receiver, int(1_000 * seconds))
    finally:
        await runner.cleanup()
