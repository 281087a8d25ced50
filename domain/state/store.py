"""The database, and this process's mirror of it, kept in step through the log."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from domain.state.change import Change
from domain.state.mirror import Mirror
from model.events import Event, LogEnd
from model.values import Clock
from persistence import log
from persistence.database import Database, DatabaseUnavailable, Sql
from persistence.signals import Signals

logger = logging.getLogger("tocsin.store")

_POLL_SECONDS = 1.0
# Past this, loading a new mirror is cheaper than replaying events.
_MOST_REPLAYED = 50_000


class Store:
    def __init__(self, database: Database, mirror: Mirror, clock: Clock) -> None:
        self.database = database
        self.mirror = mirror
        self.clock = clock
        self.signals = Signals(database.wake_url, self._on_signal)
        self.on_advance: list[Callable[[], None]] = []
        self._writing = asyncio.Lock()
        self._checking = asyncio.Lock()
        self._reloading = asyncio.Lock()
        self._checks_begun = 0
        self._last_check_done = 0
        self._is_behind = asyncio.Event()

    @classmethod
    async def open(cls, database: Database, clock: Clock) -> "Store":
        async with database.snapshot() as snapshot:
            return cls(database, await Mirror.load(snapshot, clock()), clock)

    @asynccontextmanager
    async def change(self) -> AsyncIterator[Change]:
        """The one way to write. A change and its events commit together, or not at all."""
        async with self._writing:
            async with self.database.transaction() as transaction:
                known = self.mirror.end
                locked = await log.lock(transaction)
                await self._advance(transaction, known, locked)
                if self.mirror.end != locked:
                    raise DatabaseUnavailable
                change = Change(transaction, self.mirror, self.clock())
                yield change
                end = await change.send()
            if change.events:
                self._apply(change.events, end)
                self.signals.announce(end.position)

    async def catch_up(self) -> None:
        """Afterwards the mirror holds all that any process had committed before this call."""
        checks_before = self._checks_begun
        async with self._checking:
            # Callers who waited together share the first check that began after they came.
            if self._last_check_done <= checks_before:
                self._checks_begun += 1
                sql, known = self.database.log_reader, self.mirror.end
                await self._advance(sql, known, await log.read_end(sql))
                self._last_check_done = self._checks_begun

    async def follow(self) -> None:
        """One step of following other processes: wait for a signal or the next poll."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_POLL_SECONDS):
                await self._is_behind.wait()
        self._is_behind.clear()
        await self.catch_up()

    def _on_signal(self, position: int) -> None:
        if position > self.mirror.end.position:
            self._is_behind.set()

    async def _advance(self, sql: Sql, known: LogEnd, end: LogEnd) -> None:
        """`known` is where the mirror stood before `end` was read."""
        mirror = self.mirror
        if end in (known, mirror.end):
            return
        if 0 < end.position - known.position <= _MOST_REPLAYED:
            if end.position < mirror.end.position:
                return
            events = await log.between(sql, known.position, end.position)
            if _continues(known, events):
                self._apply(events, end)
                return
        async with self._reloading:
            if self.mirror is mirror:
                logger.warning("The log was restored or has moved far ahead; reloading")
                async with self.database.snapshot() as snapshot:
                    self.mirror = await Mirror.load(snapshot, self.clock())
                self._tell_of_advance()

    def _apply(self, events: Sequence[Event], end: LogEnd) -> None:
        missing = end.position - self.mirror.end.position
        if 0 < missing <= len(events):
            self.mirror.apply(events[-missing:], end)
            self._tell_of_advance()

    def _tell_of_advance(self) -> None:
        for listener in self.on_advance:
            listener()


def _continues(known: LogEnd, events: Sequence[Event]) -> bool:
    """Whether the events begin with the very one that the mirror ended on."""
    if not events:
        return False
    if known.position == 0:
        return events[0].position == 1
    return (events[0].position, events[0].stamp) == (known.position, known.stamp)
