"""Runs heats, and keeps what each contestant did at each work."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.cache import KeptEstate, say

# Beside its figures, an outcome may have `answers`, which must equal the other contestants', a
# `note` for the reader, `void` with the reason why its figures do not count, or only a `failure`.
Outcome = dict[str, Any]
Entry = tuple[str, str]
CLIENTS = 16
_LONGEST_WORK_SECONDS = 300


def expect(is_so: object, otherwise: str) -> None:
    if not is_so:
        raise AssertionError(otherwise)


@dataclass(frozen=True)
class Track:
    estate: KeptEstate
    # About how long each load lasts, and how long a write rate must hold.
    seconds: float
    hold_seconds: float


@dataclass
class Lane:
    """One contestant's part in one heat."""

    who: str
    track: Track
    outcomes: dict[Entry, Outcome]
    to_do: set[str]
    under_way: Collection[str] = field(default=())

    async def prepare(self, works: Collection[str], step: Callable[[], Awaitable[Outcome]]) -> None:
        """A step that comes before those works, such as asking before anything is written."""
        self.under_way = self.to_do.intersection(works)
        if self.under_way:
            async with asyncio.timeout(_LONGEST_WORK_SECONDS + 2 * self.track.hold_seconds):
                outcome = await step()
            for work in self.under_way:
                self.outcomes.setdefault((self.who, work), {}).update(outcome)
        self.under_way = ()

    async def run(self, work: str, step: Callable[[], Awaitable[Outcome]]) -> None:
        if work in self.to_do:
            began, spent = time.perf_counter(), time.process_time()
            await self.prepare([work], step)
            self.to_do.remove(work)
            figures = self.outcomes[self.who, work].items()
            shown = (f"{name} {it:,.1f}" for name, it in figures if isinstance(it, float))
            taken, spent = time.perf_counter() - began, time.process_time() - spent
            say(f"{self.who}, {work}: {', '.join(shown)} ({taken:.0f} s; ours: {spent:.1f} s CPU)")


class Heat(NamedTuple):
    """One start of one server, on a fresh copy of its data."""

    who: str
    works: tuple[str, ...]
    run: Callable[[Lane], Awaitable[None]]
    # Builds, installs or loads what it needs, unless the cache has it.
    set_up: Callable[[Track], Awaitable[object]]


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def _give_up(lane: Lane, error: Exception) -> None:
    traceback.print_exception(error)
    for work in [*(lane.under_way or lane.to_do)]:
        lane.outcomes[lane.who, work] = {"failure": _cause(error)}
        lane.to_do.remove(work)
    lane.under_way = ()


async def run_heats(
    heats: list[Heat], track: Track, wanted: Collection[Entry], outcomes: dict[Entry, Outcome]
) -> None:
    """A work that fails may have spoilt its server, so the rest of its heat get another."""
    lanes = [
        Lane(heat.who, track, outcomes, {it for it in heat.works if (heat.who, it) in wanted})
        for heat in heats
    ]
    for heat, lane in zip(heats, lanes, strict=True):
        try:
            if lane.to_do:
                await heat.set_up(track)
        except Exception as error:
            _give_up(lane, error)
    for heat, lane in zip(heats, lanes, strict=True):
        while lane.to_do:
            try:
                await heat.run(lane)
                expect(not lane.to_do, f"The heat left out {lane.to_do}")
            except Exception as error:
                _give_up(lane, error)
