"""Sharing what a process has little of among its callers, so that none can take it all."""

import asyncio
from collections import deque
from collections.abc import Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field

from model.errors import Unavailable

# Whom the running task works for. None in Tocsin's own loops, and in subscriptions.
CALLER: ContextVar[Hashable] = ContextVar("caller", default=None)


class Busy(Unavailable):
    def __init__(self, what: str) -> None:
        super().__init__(f"Tocsin has too many {what} in hand. Try again shortly.")


@dataclass(slots=True)
class Places:
    """How much is in use, in all and by each caller."""

    capacity: int
    share: int
    used: int = 0
    _used_by: dict[Hashable, int] = field(default_factory=dict)

    def try_take(self, caller: Hashable, weight: int = 1) -> bool:
        held = self._used_by.get(caller, 0) + weight
        if held > self.share or self.used + weight > self.capacity:
            return False
        self._used_by[caller] = held
        self.used += weight
        return True

    def give_back(self, caller: Hashable, weight: int = 1) -> None:
        self.used -= weight
        if held := self._used_by.pop(caller, 0) - weight:
            self._used_by[caller] = held


class Turns:
    """Places that callers wait for, in rotation. What is small passes what does not fit."""

    def __init__(self, what: str, places: Places, patience: float, waiting: Places) -> None:
        self.places = places
        self.patience = patience
        self.waiting = waiting
        self._what = what
        self._lines: dict[Hashable, deque[tuple[int, asyncio.Future[None]]]] = {}

    async def take(self, caller: Hashable, weight: int = 1) -> None:
        if caller not in self._lines and self.places.try_take(caller, weight):
            return
        if not self.waiting.try_take(caller):
            raise Busy(self._what)
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._lines.setdefault(caller, deque()).append((weight, turn))
        try:
            async with asyncio.timeout(self.patience):
                await turn
        except (TimeoutError, asyncio.CancelledError) as error:
            # Its turn may have come in the same instant. If not, those behind it may now fit.
            self.give_back(caller, 0 if turn.cancelled() else weight)
            raise Busy(self._what) if isinstance(error, TimeoutError) else error from None
        finally:
            self.waiting.give_back(caller)

    def give_back(self, caller: Hashable, weight: int = 1) -> None:
        self.places.give_back(caller, weight)
        while self._lines and self._serve_one():
            pass

    def _serve_one(self) -> bool:
        for caller, line in self._lines.items():
            weight, turn = line[0]
            if turn.cancelled() or self.places.try_take(caller, weight):
                line.popleft()
                if not turn.cancelled():
                    turn.set_result(None)
                del self._lines[caller]
                if line:
                    self._lines[caller] = line
                return True
        return False
