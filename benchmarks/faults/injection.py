"""The faults, and a seeded schedule of them. Those on different targets overlap."""

import asyncio
import itertools
import random
import signal
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from benchmarks.faults.receivers import Receiver
from benchmarks.faults.scene import Scene
from benchmarks.faults.stack import Postgres, Process
from benchmarks.faults.subscribers import Subscriber

_CUT = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"""
_LISTENING = " AND (query ILIKE '%pg_notify%' OR query ILIKE 'LISTEN%')"
# Of each kind, one in so many outlasts a timeout.
_LONG_ONE_IN = 5


async def _kill(process: Process, seconds: float) -> None:
    await process.kill()
    await process.start()


async def _freeze_process(process: Process, seconds: float) -> None:
    process.signal(signal.SIGSTOP)
    await asyncio.sleep(seconds)
    process.signal(signal.SIGCONT)


async def _restart(how: signal.Signals, postgres: Postgres, seconds: float) -> None:
    await postgres.restart(how, seconds)


async def _cut(which: str, postgres: Postgres, seconds: float) -> None:
    """It waits until there is a connection to cut."""
    async with asyncio.timeout(120):
        while not await postgres.fetch(_CUT + which):  # noqa: ASYNC110
            await asyncio.sleep(0.2)


async def _stall(receiver: Receiver, seconds: float) -> None:
    receiver.is_answering.clear()
    await asyncio.sleep(seconds)
    receiver.is_answering.set()


async def _refuse(receiver: Receiver, seconds: float) -> None:
    """At least one message, though none may come in this time."""
    receiver.is_refusing = receiver.refuses_the_next = True
    await asyncio.sleep(seconds)
    receiver.is_refusing = False


async def _freeze_client(subscriber: Subscriber, seconds: float) -> None:
    subscriber.is_reading.clear()
    await asyncio.sleep(seconds)
    subscriber.is_reading.set()


class Kind(NamedTuple):
    name: str
    cause: Callable[[Any, float], Awaitable[None]]
    targets: Sequence[object]
    # Past the timeout that it tries: a lease's, a request's, a send's or a ping's.
    long_seconds: float = 0


class Fault(NamedTuple):
    kind: Kind
    target: object
    after_seconds: float
    into_request_seconds: float
    lasts_seconds: float


def _kinds(scene: Scene) -> list[Kind]:
    stack, postgres = scene.stack, [scene.stack.postgres]
    return [
        Kind("SIGKILL of a replica", _kill, stack.replicas),
        Kind("SIGKILL of the worker", _kill, stack.processes[2:]),
        Kind("A process frozen", _freeze_process, stack.processes, 28),
        Kind("Postgres restarted", partial(_restart, signal.SIGINT), postgres, 22),
        Kind("Postgres crashed", partial(_restart, signal.SIGQUIT), postgres),
        Kind("The listening connections cut", partial(_cut, _LISTENING), postgres),
        Kind("All connections to Postgres cut", partial(_cut, ""), postgres),
        Kind("A receiver stalled", _stall, scene.receivers, 22),
        Kind("A receiver refusing", _refuse, scene.receivers),
        Kind("A client frozen", _freeze_client, scene.subscribers, 45),
    ]


def schedule(scene: Scene, seed: int, count: int, is_brief: bool) -> list[Fault]:
    """Each kind comes once in every ten. In a brief run none lasts as long as a second."""
    dice, kinds, scale = random.Random(seed), _kinds(scene), 0.25 if is_brief else 1

    def faults() -> Iterator[Fault]:
        for deal in itertools.count():
            for kind in dice.sample(kinds, len(kinds)):
                lasts = dice.uniform(1, 3) * scale
                if (deal + kinds.index(kind)) % _LONG_ONE_IN == 0 and not is_brief:
                    lasts = kind.long_seconds or lasts
                after, into_request = dice.uniform(0.2, 2) * scale, dice.uniform(0, 0.01)
                yield Fault(kind, dice.choice(kind.targets), after, into_request, lasts)

    return list(itertools.islice(faults(), count))


async def _next(happening: asyncio.Event) -> None:
    happening.clear()
    await asyncio.wait_for(happening.wait(), 300)


async def inject(scene: Scene, faults: Sequence[Fault], on_each: Callable[[Fault], None]) -> None:
    """Returns when all are over.

    A fault waits for the last one on its own target, and for reports to flow: it would find
    nothing to harm in a system that is already at a standstill. It then strikes during a request.
    """
    in_use: defaultdict[object, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def cause(fault: Fault) -> None:
        await fault.kind.cause(fault.target, fault.lasts_seconds)
        in_use[fault.target].release()

    async with asyncio.TaskGroup() as under_way:
        for fault in faults:
            await in_use[fault.target].acquire()
            await _next(scene.producers.was_acknowledged)
            await asyncio.sleep(fault.after_seconds)
            await _next(scene.producers.was_sent)
            await asyncio.sleep(fault.into_request_seconds)
            on_each(fault)
            under_way.create_task(cause(fault))
