"""Ingestion and triage."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from functools import partial

from benchmarks.estate import Item, batches, entity_list, oddrn, run, table
from benchmarks.server import Server
from benchmarks.timing import median_ms, per_second, report

_numbers = itertools.count()
_OPEN = "{ alertCounts(filter: {statuses: [OPEN]}) { all } }"


def failure() -> Item:
    """Of a job never seen before, so it creates an entity and opens an alert."""
    return run(oddrn("fresh", next(_numbers)), "FAILED", datetime.now(UTC), reason="Out of memory")


async def report_failure(server: Server) -> None:
    await server.post("/ingestion/entities", entity_list([failure()]))


@asynccontextmanager
async def reports_arriving(server: Server, each_second: int) -> AsyncIterator[None]:
    async def send() -> None:
        async with asyncio.TaskGroup() as sending:
            began = asyncio.get_running_loop().time()
            for sent in range(each_second * 600):
                await asyncio.sleep(began + sent / each_second - asyncio.get_running_loop().time())
                sending.create_task(report_failure(server))

    task = asyncio.create_task(send())
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def _items_per_second(server: Server, bodies: list[bytes], size: int, clients: int) -> float:
    works = (partial(server.post, "/ingestion/entities", body) for body in bodies)
    return size * await per_second(works, clients, seconds=120)


def _bodies(items: Iterator[Item], size: int) -> list[bytes]:
    return [entity_list(batch) for batch in batches(items, size)]


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    for size, clients, count in ((1, 16, int(1_500 * seconds)), (1_000, 2, int(6_000 * seconds))):
        bodies = _bodies((failure() for _ in range(count)), size)
        before = (await server.query(_OPEN))["alertCounts"]["all"]
        name = f"Failure reports that open alerts, {size:,} a request"
        report(name, await _items_per_second(server, bodies, size, clients), "/s")
        assert (await server.query(_OPEN))["alertCounts"]["all"] == before + count
    report("  the same runs again", await _items_per_second(server, bodies, size, 2), "/s")

    tables = _bodies(
        (table(oddrn("fresh", next(_numbers))) for _ in range(int(3_000 * seconds))), 1_000
    )
    report(
        "New tables of 10 columns, 1,000 a request",
        await _items_per_second(server, tables, 1_000, 2),
        "/s",
    )
    report("  the same tables again", await _items_per_second(server, tables, 1_000, 2), "/s")
    report(
        "One failure report, one client",
        await median_ms(partial(report_failure, server), 200),
        "ms",
    )

    page = await server.query("{ alerts(filter: {statuses: [OPEN]}, first: 200) { nodes { id } } }")
    ids = iter(node["id"] for node in page["alerts"]["nodes"])
    resolve = "mutation ($id: ID!) { alertResolve(id: $id) { alert { status } } }"
    report(
        "Resolve one alert",
        await median_ms(lambda: server.ask(resolve, tokens[0], id=next(ids)), 200),
        "ms",
    )
