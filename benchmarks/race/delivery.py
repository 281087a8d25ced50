"""From a report being sent until a webhook is called about it."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable

from benchmarks.estate import fresh
from benchmarks.race.track import Outcome, expect

_WARM_UP_ROUNDS, _ROUNDS, _PAUSE_SECONDS = 20, 200, 0.02


class Calls:
    def __init__(self) -> None:
        self._calls: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    def note(self, body: bytes) -> None:
        self._calls.put_nowait((time.perf_counter(), body))

    async def latency(self, report: Callable[[str], Awaitable[object]]) -> Outcome:
        taken = []
        for _ in range(_WARM_UP_ROUNDS + _ROUNDS):
            job, began = fresh(), time.perf_counter()
            await report(job)
            arrived, body = await asyncio.wait_for(self._calls.get(), 60)
            expect(job.encode() in body, f"The webhook was told of something else: {body[:300]}")
            taken.append((arrived - began) * 1_000)
            await asyncio.sleep(_PAUSE_SECONDS)
        return {"median": statistics.median(taken[_WARM_UP_ROUNDS:])}
