"""A steady, mixed load for a long time, in which memory and connections must stay flat."""

import asyncio
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.faults.rig import print_outcome, settled, subscribed
from benchmarks.faults.scene import Scene, staged
from benchmarks.faults.subscribers import over_a_socket
from benchmarks.server import ADMIN_TOKEN, Server, headers

_JOBS, _PRODUCERS = 2_000, 4
_SAMPLES, _QUARTERS = 120, 4
_CONNECTIONS = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
_PAGE = """{
  alertCounts(filter: {statuses: [OPEN]}) { all }
  alerts(filter: {statuses: [OPEN]}) { totalCount nodes { id summary entity { name } } }
  incidents(first: 20) { nodes { id } }
}"""
_COUNTS = {"query": "subscription { alertCounts { all } }"}
# By unit: how far the last quarter's median may lie above that of the quarter before.
_FLAT = {"MB": 3.0, "open files": 5.0, "connections": 3.0}


async def _page(server: Server) -> None:
    await server.ask(_PAGE)


async def _export(server: Server) -> None:
    url = f"{server.url}/export/alerts.csv?statuses=OPEN"
    async with server.http.get(url, headers=headers(ADMIN_TOKEN)) as reply:
        await reply.read()


async def _visit(server: Server) -> None:
    """Subscribes, and leaves without a word."""
    results = over_a_socket(server, _COUNTS)
    await anext(results)
    await results.aclose()


async def _repeat(scene: Scene, work: Callable[[Server], Awaitable[None]], pause: float) -> None:
    dice = random.Random(scene.dice.random())
    while scene.producers.is_producing:
        try:
            await work(await scene.stack.any_replica(dice))
        except RuntimeError as refusal:
            print(refusal, flush=True)
        await asyncio.sleep(pause)


async def _sample(scene: Scene, seconds: float) -> dict[tuple[str, str], list[float]]:
    series = defaultdict(list)
    for _ in range(_SAMPLES):
        servers = {each.name: each.server for each in scene.stack.processes if each.server}
        loads = await asyncio.gather(*(each.load(seconds / _SAMPLES) for each in servers.values()))
        series["all three", "% of a core"].append(sum(loads))
        for name, server in servers.items():
            series[name, "MB"].append(server.megabytes())
            series[name, "open files"].append(len([*Path(f"/proc/{server.pid}/fd").iterdir()]))  # noqa: ASYNC240
        series["Postgres", "connections"].append(
            (await scene.stack.postgres.fetch(_CONNECTIONS))[0][0]
        )
    return series


def _growth(series: dict[tuple[str, str], list[float]]) -> list[str]:
    """Prints each quarter's median, and returns what still grows."""
    growing, size = [], _SAMPLES // _QUARTERS
    print("The median in each quarter of the time")
    for (name, unit), figures in sorted(series.items(), key=lambda each: each[0][::-1]):
        medians = [statistics.median(figures[n : n + size]) for n in range(0, _SAMPLES, size)]
        print(f"{f'{name}, {unit}':<40}" + "".join(f"{each:>10,.1f}" for each in medians))
        if unit in _FLAT and medians[-1] - medians[-2] > _FLAT[unit]:
            growing.append(f"{name} went from {medians[-2]:.0f} to {medians[-1]:.0f} {unit}")
    return growing


async def measure(seed: int, minutes: float, logs: Path | None) -> bool:
    """Whether all stayed flat, and nothing was lost."""
    async with staged(seed, logs=logs) as scene, subscribed(scene, stay=30):
        producers = scene.producers
        jobs = await producers.declare_jobs(_JOBS)
        print(f"{time.strftime('%T')} Soaking for {minutes:g} minutes", flush=True)
        async with asyncio.TaskGroup() as load:
            for n in range(_PRODUCERS):
                load.create_task(producers.with_retries(jobs[n::_PRODUCERS], 8, 0.25, 0.05))
            for work, pause in ((_page, 0.15), (_visit, 0.25), (_export, 10)):
                load.create_task(_repeat(scene, work, pause))
            series = await _sample(scene, minutes * 60)
            producers.is_producing = False
        breaches = await settled(scene, patience=60)
    breaches["Memory, files and connections are flat"] = _growth(series)
    print_outcome(scene, breaches)
    return not any(breaches.values())
