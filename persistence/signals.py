"""Tells other processes that the log has grown. A lost signal only delays them to their next poll.

broadcaster has one connection, no lock on it and no reconnection, so one task here does all the
publishing and replaces a connection that has failed.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from time import monotonic
from typing import cast

from broadcaster import Broadcast, BroadcastBackend, Event
from broadcaster._backends.postgres import PostgresBackend

logger = logging.getLogger("tocsin.signals")

_CHANNEL = "tocsin_log"
# A dead connection shows only when something is published on it, and is not heard back.
_PROBE_SECONDS = 5.0
_UNHEARD_PROBES = 3
_RETRY_SECONDS = 1.0
_CLOSING_SECONDS = 1.0
# Commits that follow each other more closely than this share a signal.
_SPACING_SECONDS = 0.02


def _backend_for(url: str) -> BroadcastBackend:
    if url.startswith("redis"):
        from persistence.redis_signals import RedisBackend  # Slow to import.

        return RedisBackend(url)
    return PostgresBackend(url)


class Signals:
    def __init__(self, url: str | None, on_position: Callable[[int], None]) -> None:
        self._url = url
        self._on_position = on_position
        self._position = 0
        self._is_due = asyncio.Event()
        self._unheard_since: float | None = None
        self.is_listening = False

    def announce(self, position: int) -> None:
        self._position = position
        self._is_due.set()

    async def run(self) -> None:
        if self._url is None:
            logger.warning(
                "The database is behind a pooler, so what other processes change is seen up to a "
                "second late. Set TOCSIN_WAKE_URL to see it at once."
            )
            return
        is_reported = False
        while True:
            try:
                await self._run_connected(_backend_for(self._url))
            except Exception as error:
                if self.is_listening or not is_reported:
                    cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
                    logger.warning("Cannot listen for changes, so polling for them: %r", cause)
                self.is_listening, is_reported = False, True
            await asyncio.sleep(_RETRY_SECONDS)

    async def _run_connected(self, backend: BroadcastBackend) -> None:
        broadcast, self._unheard_since = Broadcast(backend=backend), None
        try:
            await broadcast.connect()
            async with broadcast.subscribe(_CHANNEL) as messages, asyncio.TaskGroup() as tasks:
                tasks.create_task(self._listen(cast(AsyncIterator[Event], messages)))
                await self._publish(broadcast)
        except Exception:
            # Unsubscribing from a dead connection raises, and must not swallow a shutdown.
            task = asyncio.current_task()
            if task and task.cancelling():
                raise asyncio.CancelledError from None
            raise
        finally:
            # broadcaster leaves its backend open if listening has failed.
            for close in (broadcast.disconnect, backend.disconnect):
                with suppress(Exception):
                    async with asyncio.timeout(_CLOSING_SECONDS):
                        await close()

    async def _listen(self, messages: AsyncIterator[Event]) -> None:
        async for event in messages:
            self.is_listening, self._unheard_since = True, None
            self._on_position(int(event.message))

    async def _publish(self, broadcast: Broadcast) -> None:
        while True:
            self._is_due.clear()
            self._unheard_since = self._unheard_since or monotonic()
            if monotonic() - self._unheard_since > _UNHEARD_PROBES * _PROBE_SECONDS:
                raise ConnectionError("This process does not hear its own signals.")
            async with asyncio.timeout(_PROBE_SECONDS):
                await broadcast.publish(_CHANNEL, str(self._position))
            await asyncio.sleep(_SPACING_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._is_due.wait()
