import asyncio
import math
import statistics
import time
from collections.abc import Awaitable, Callable, Iterable

Work = Callable[[], Awaitable[object]]


def report(name: str, figure: float, unit: str) -> None:
    print(f"{name:<68}{figure:>12,.{0 if figure >= 100 else 1}f} {unit}", flush=True)


async def milliseconds(work: Work) -> float:
    began = time.perf_counter()
    await work()
    return (time.perf_counter() - began) * 1_000


async def median_ms(work: Work, times: int, seconds: float = math.inf) -> float:
    """Stops early when the time runs out, though not before the third."""
    taken, end = [], time.perf_counter() + seconds
    while len(taken) < times and (len(taken) < 3 or time.perf_counter() < end):
        taken.append(await milliseconds(work))
    return statistics.median(taken)


async def per_second(works: Iterable[Work], clients: int, seconds: float) -> float:
    """Stops when the time or the work runs out."""
    remaining, done, began = iter(works), 0, time.perf_counter()

    async def client() -> None:
        nonlocal done
        for work in remaining:
            await work()
            done += 1
            if time.perf_counter() - began > seconds:
                return

    await asyncio.gather(*(client() for _ in range(clients)))
    return done / (time.perf_counter() - began)
