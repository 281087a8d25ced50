"""The stack, with its producers, subscribers and receivers."""

import random
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.producers import Producers
from benchmarks.faults.receivers import Receiver
from benchmarks.faults.stack import Stack, running_stack
from benchmarks.faults.subscribers import Subscriber


@dataclass
class Scene:
    stack: Stack
    producers: Producers
    subscribers: list[Subscriber]
    receivers: list[Receiver]
    dice: random.Random


@asynccontextmanager
async def staged(
    seed: int, flaw: str | None = None, logs: Path | None = None
) -> AsyncIterator[Scene]:
    """Nothing is reported yet, and each subscriber holds the cursor of its empty list."""
    subscribers = [
        Subscriber("all alerts", {}),
        Subscriber("all alerts by SSE", {}, uses_sse=True),
        Subscriber("all alerts in bulky frames", {}, is_bulky=True),
        Subscriber("open alerts", {"statuses": ["OPEN"]}),
        Subscriber("open alerts by SSE", {"statuses": ["OPEN"]}, uses_sse=True),
        Subscriber("recovered alerts", {"statuses": ["RESOLVED_AUTOMATICALLY"]}),
    ]
    dice = random.Random(seed)
    async with running_stack(flaw, logs) as stack, AsyncExitStack() as undo:
        server = await stack.any_replica(dice)
        receivers = [
            await undo.enter_async_context(Receiver(f"receiver {n}").as_default_channel(server))
            for n in (1, 2)
        ]
        for subscriber in subscribers:
            await subscriber.load(server)
        yield Scene(stack, Producers(stack, seed), subscribers, receivers, dice)
