"""The highest rate of failure reports at which routing stays within a second of the log.

Folding is done before an alert is logged, so only the router can fall behind. The clients send flat
out, but wait while it lags, which finds the rate in one try where a search would take many.
"""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

from benchmarks.load import webhook
from benchmarks.race.tocsin import Tocsin
from benchmarks.race.track import CLIENTS, Outcome, expect
from benchmarks.timing import per_second
from persistence.embedded.server import embedded_postgres

BATCH, LONGEST_LAG_SECONDS = 1_000, 1.0
# How many clients send, and the lag at which they wait. The second is tried if the first fails.
_TRIES = {1: ((CLIENTS, 0.3), (CLIENTS // 2, 0.1)), BATCH: ((2, 0.3), (1, 0.1))}
_LOOK_SECONDS = 0.025
_POSITIONS = "SELECT (SELECT max(position) FROM log_end), (SELECT min(position) FROM router)"
_DELIVERIES = "{ deliveries(first: 0) { totalCount } }"


class Lag:
    """How long the oldest event that is not yet routed has been in the log."""

    def __init__(self, now: float) -> None:
        self.seconds = self.worst = 0.0
        self._looked_at = now
        self._ends: deque[tuple[int, float]] = deque()

    def note(self, now: float, end: int, routed: int) -> None:
        """An event is taken to be as old as it could be: from just after the look before."""
        self._ends.append((end, self._looked_at))
        self._looked_at = now
        self.worst = max(self.worst, now - self._ends[0][1])
        while self._ends and self._ends[0][0] <= routed:
            self._ends.popleft()
        self.seconds = now - self._ends[0][1] if self._ends else 0.0


@asynccontextmanager
async def _watched(tocsin: Tocsin) -> AsyncIterator[Lag]:
    """On leaving, waits for the router to reach the end. It reads the server's own tables."""

    async def watch() -> None:
        while True:
            was_over = is_over
            end, routed = await sql.fetchrow(_POSITIONS)
            lag.note(time.perf_counter(), end, routed)
            if was_over and routed >= end:
                return
            await asyncio.sleep(_LOOK_SECONDS)

    async with embedded_postgres(tocsin.folder) as dsn:
        sql, is_over = await asyncpg.connect(dsn), False
        try:
            lag = Lag(time.perf_counter())
            async with asyncio.TaskGroup() as watching:
                watching.create_task(watch())
                yield lag
                is_over = True
        finally:
            sql.terminate()


async def send_routed(
    tocsin: Tocsin, size: int, requests: int, clients: int, patience: float, seconds: float
) -> tuple[float, float]:
    """Returns the reports a second, and the worst lag."""

    async def send() -> None:
        while lag.seconds > patience:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)
        await tocsin.report_many(size)

    async with _watched(tocsin) as lag:
        rate = size * await per_second(itertools.repeat(send, requests), clients, seconds)
    return rate, lag.worst


async def measure(tocsin: Tocsin, size: int, seconds: float) -> Outcome:
    calls, tries = itertools.count(), []
    before = await tocsin.open_count()
    async with webhook(lambda _: next(calls)) as url:
        await tocsin.add_default_channel(url)
        began = time.perf_counter()
        for clients, patience in _TRIES[size]:
            rate, lag = await send_routed(tocsin, size, 10**9, clients, patience, seconds)
            tries.append(
                f"{rate:,.0f}/s with {clients} in flight, routed at most {lag:.2f} s behind"
            )
            if lag <= LONGEST_LAG_SECONDS:
                break
        sent = next(calls) / (time.perf_counter() - began)
        expect(await tocsin.open_count() == before + tocsin.reported, "An alert did not open")
        queued = (await tocsin.server.query(_DELIVERIES))["deliveries"]["totalCount"]
        expect(queued == tocsin.reported, f"{queued} of {tocsin.reported} alerts were routed")
    note = (
        f"Over {seconds:g} s: {'; then '.join(tries)}. The webhook meanwhile "
        f"took {sent:,.0f} messages a second, and the rest waited in the outbox."
    )
    outcome = {"rate": rate, "memory": tocsin.server.peak_megabytes(), "note": note}
    if lag > LONGEST_LAG_SECONDS:
        outcome["void"] = f"routing fell {lag:.1f} s behind"
    return outcome
