"""Listing the estate's open anomalies, which at scale 1 are 100,000 alerts."""

from collections.abc import Awaitable, Callable

import msgspec

from benchmarks.load import arriving
from benchmarks.race.pages import REPORTS_A_SECOND, plainly
from benchmarks.race.tocsin import Tocsin
from benchmarks.race.track import Outcome, expect
from benchmarks.timing import median_ms

_QUERY = "statuses=OPEN&types=DISTRIBUTION_ANOMALY"


async def timed(fetch: Callable[[], Awaitable[bytes]]) -> tuple[float, bytes]:
    """The median time, and the listing."""
    listings = []

    async def keep() -> None:
        listings.append(await fetch())

    median = await median_ms(keep, 3)
    expect(len({*map(len, listings)}) == 1, "The listings differ")
    return median, listings[0]


async def measure(tocsin: Tocsin) -> Outcome:
    users = iter(tocsin.tokens)

    def fetch(extension: str) -> Callable[[], Awaitable[bytes]]:
        path = f"/export/alerts.{extension}?{_QUERY}"
        return lambda: tocsin.client.send("GET", path, token=next(users))

    async with arriving(tocsin.report, REPORTS_A_SECOND):
        median, lines = await timed(fetch("jsonl"))
        as_csv, sheet = await timed(fetch("csv"))
    rows = msgspec.json.Decoder().decode_lines(lines)
    expect(sheet.count(b"\r\n") == len(rows) + 1, "The CSV has other rows")
    answers = sorted(
        (plainly("id", it["id"]), it["entityOddrn"], it["severity"], it["summary"]) for it in rows
    )
    return {"median": median, "csv": as_csv, "answers": answers}
