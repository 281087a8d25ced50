"""Tells other processes that the log has grown. A lost signal only delays them to their next poll.

broadcaster has one connection, no lock on it and no reconnection, so one task here does all the
publishing and replaces a connection that has failed.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import cast

from broadcaster import Broadcast, Event

logger = logging.getLogger("tocsin.signals")

_CHANNEL = "tocsin_log"
# A dead connection shows only when something is published on it.
_PROBE_SECONDS = 5.0
_RETRY_SECONDS = 1.0
# Commits that follow each other more closely than this share a signal.
_SPACING_SECONDS = 0.005


class Signals:
    def __init__(self, dsn: str, on_position: Callable[[int], None]) -> None:
        self._dsn = dsn
        self._on_position = on_position
        self._position = 0
        self._is_due = asyncio.Event()

    def announce(self, position: int) -> None:
        self._position = position
        self._is_due.set()

    async def run(self) -> None:
        while True:
            try:
                await self._run_connected()
            except Exception as error:
                logger.warning("Lost the connection that listens for changes: %r", error)
            await asyncio.sleep(_RETRY_SECONDS)

    async def _run_connected(self) -> None:
        broadcast = Broadcast(self._dsn)
        await broadcast.connect()
        try:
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
            with suppress(Exception):
                await broadcast.disconnect()

    async def _listen(self, messages: AsyncIterator[Event]) -> None:
        async for event in messages:
            self._on_position(int(event.message))

    async def _publish(self, broadcast: Broadcast) -> None:
        while True:
            self._is_due.clear()
            async with asyncio.timeout(_PROBE_SECONDS):
                await broadcast.publish(_CHANNEL, str(self._position))
            await asyncio.sleep(_SPACING_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self._is_due.wait()
