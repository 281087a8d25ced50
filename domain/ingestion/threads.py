"""Work on large bodies, off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from model.turns import CALLER, Places, Turns

T = TypeVar("T")

# Threads share one interpreter, so more would add no speed, and each takes time from the loop.
# The limit on bodies in hand is what bounds this line.
_THREADS = Turns("large bodies", Places(2, 1), patience=300, waiting=Places(5_000, 5_000))


async def in_a_thread(work: Callable[[], T]) -> T:
    await _THREADS.take(caller := CALLER.get())
    try:
        return await asyncio.to_thread(work)
    finally:
        _THREADS.give_back(caller)
