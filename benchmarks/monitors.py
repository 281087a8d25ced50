"""What watching 100,000 more jobs costs when none is due, and when all are."""

import asyncio
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from benchmarks.estate import Item, batches, entity_list, oddrn, run
from benchmarks.server import Server
from benchmarks.timing import report

_JOBS = 100_000
_MARGIN = """mutation ($percent: Float!) {
  settingsUpdate(input: {overdueMarginPercent: $percent}) { userErrors { code } }
}"""
_OVERDUE = "{ alertCounts(filter: {types: [OVERDUE]}) { all } }"


def _jobs() -> Iterator[Item]:
    """Each succeeded every third day, until five days ago."""
    now = datetime.now(UTC)
    for number in range(_JOBS):
        name = oddrn("watched", number)
        yield {"oddrn": name, "name": f"watched_{number}", "type": "JOB", "owner": "team_0"}
        yield from (run(name, "SUCCESS", now - timedelta(days=5 + 3 * n)) for n in range(5))


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    await server.query(_MARGIN, percent=1_000)
    for batch in batches(_jobs(), 6_000):
        await server.post("/ingestion/entities", entity_list(batch))
    await server.until_quiet()
    report(
        f"Idle, with {_JOBS:,} more jobs watched and none due", await server.load(10), "% of a core"
    )

    began = time.perf_counter()
    await server.query(_MARGIN, percent=25)
    async with asyncio.timeout(300):
        while (await server.query(_OVERDUE))["alertCounts"]["all"] < _JOBS:  # noqa: ASYNC110
            await asyncio.sleep(0.2)
    report(
        "  checking every entity, and opening an alert on each of those",
        time.perf_counter() - began,
        "s",
    )
