"""Causes faults under load, lets all recover, and looks for what was lost."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.faults import checks
from benchmarks.faults.injection import Fault, inject, schedule
from benchmarks.faults.scene import Scene, staged

_JOBS, _PRODUCERS = 200, 4
_BREACHES_SHOWN = 5
_UNSENT = """SELECT (SELECT position FROM log_end) - (SELECT position FROM router)
    + (SELECT count(*) FROM deliveries WHERE status = 'PENDING')"""
# Leases that were taken over two seconds ago, and waits between attempts.
_END_WAITS = """
WITH hurried AS (UPDATE deliveries SET due_at = now() WHERE status = 'PENDING' AND due_at > now())
UPDATE destinations SET backed_off_until = NULL, leased_until = CASE
    WHEN leased_until > now() + interval '23 seconds' THEN leased_until END
"""


@asynccontextmanager
async def subscribed(scene: Scene, stay: float | None = None) -> AsyncIterator[None]:
    async with asyncio.TaskGroup() as tasks:
        following = [
            tasks.create_task(each.follow(scene.stack, random.Random(scene.dice.random()), stay))
            for each in scene.subscribers
        ]
        yield
        for task in following:
            task.cancel()


async def shake(
    scene: Scene, seed: int, count: int, is_brief: bool, on_each: Callable[[Fault], None]
) -> None:
    producers = scene.producers
    jobs = await producers.declare_jobs(_JOBS)
    async with asyncio.TaskGroup() as producing:
        for n in range(_PRODUCERS):
            most_at_once = 10 if n == 0 else 1
            producing.create_task(
                producers.with_retries(jobs[n::_PRODUCERS], most_at_once, 0.1 * (n or 4), 0.5)
            )
        producing.create_task(producers.without_retries(0.25))
        await inject(scene, schedule(scene, seed, count, is_brief), on_each)
        producers.is_producing = False


async def settled(scene: Scene, patience: float, is_brief: bool = False) -> dict[str, list[str]]:
    """The breaches that are left `patience` seconds after the outbox has emptied.

    A brief run does not sit out a dead process's lease, or the wait before a retry.
    """
    postgres, gives_up_at = scene.stack.postgres, time.monotonic() + (120 if is_brief else 900)
    while (await postgres.fetch(_UNSENT))[0][0] and time.monotonic() < gives_up_at:
        if is_brief:
            await postgres.fetch(_END_WAITS)
        await asyncio.sleep(0.5)
    gives_up_at = time.monotonic() + patience
    while True:
        found = await checks.breaches(scene)
        if not any(found.values()) or time.monotonic() > gives_up_at:
            return found
        await asyncio.sleep(1)


def _print(name: str, count: int) -> None:
    print(f"{name:<68}{count:>12,}")


def print_outcome(scene: Scene, breaches: dict[str, list[str]]) -> None:
    reports = [each for of_job in scene.producers.reports.values() for each in of_job]
    replies, whole = scene.producers.replies, scene.subscribers[0]
    attempts = [each.message_id for one in scene.receivers for each in one.attempts]
    _print("Reports acknowledged", sum(each.is_acknowledged for each in reports))
    _print("Requests refused with 503", replies[503])
    _print("Requests without an answer", replies[0])
    _print("Alerts", len(whole.alerts))
    _print("Events, at a subscriber to all alerts", len(whole.seen))
    _print("Subscribers' connections", sum(each.connections for each in scene.subscribers))
    _print("Messages", len(set(attempts)))
    _print("  repeats of them", len(attempts) - len(set(attempts)))
    for promise, found in breaches.items():
        print(f"{promise:<68}{f'{len(found):,} BREACHES' if found else 'holds':>12}")
        for breach in found[:_BREACHES_SHOWN]:
            print(f"  {breach[:300]}")


async def measure(seed: int, count: int, flaw: str | None, logs: Path | None) -> bool:
    """Whether every promise held."""
    caused: Counter[str] = Counter()

    def on_each(fault: Fault) -> None:
        caused[fault.kind.name] += 1
        print(f"{time.strftime('%T')} {caused.total():>4} {fault.kind.name}", flush=True)

    async with staged(seed, flaw, logs) as scene, subscribed(scene):
        began = time.monotonic()
        await shake(scene, seed, count, False, on_each)
        ended = time.monotonic()
        breaches = await settled(scene, patience=60)
    for name, times in sorted(caused.items()):
        _print(name, times)
    _print("Seconds from the first fault to the end of the last", round(ended - began))
    print_outcome(scene, breaches)
    return not any(breaches.values())
