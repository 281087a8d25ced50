"""Calls a dead man's switch while Tocsin is working, so that its silence raises an alarm."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

from channels.guard import Guard
from channels.http import Http
from channels.replies import by_status
from domain.operations import metrics
from model.errors import CannotStart, TocsinError
from model.messages import Failure, NotSent

logger = logging.getLogger("tocsin.heartbeat")

_SEND_SECONDS = 10
_FIRST_SECONDS = 5.0
_RETRY_SECONDS = 10.0


class Switch(NamedTuple):
    url: str
    interval: timedelta


def _guard_for(url: str) -> Guard:
    """The operator chose this host. A guard of its own keeps that from opening it to channels."""
    try:
        guard = Guard([urlsplit(url).hostname or ""])
        guard.check(url)
    except (ValueError, TocsinError):
        raise CannotStart("TOCSIN_HEARTBEAT_URL is not an http(s) URL.") from None
    return guard


class Heartbeat:
    def __init__(self, switch: Switch, why_not: Callable[[], Awaitable[str | None]]) -> None:
        self._switch = switch
        self._why_not = why_not
        self._http = Http(_guard_for(switch.url), None)
        self.delay = min(_FIRST_SECONDS, switch.interval.total_seconds())

    async def step(self) -> None:
        """One that is missed is tried again early, so that a blip does not wake anyone."""
        seconds = self._switch.interval.total_seconds()
        await asyncio.sleep(seconds if await self.beat() else min(seconds, _RETRY_SECONDS))

    async def beat(self) -> bool:
        if why := await self._why_not():
            metrics.heartbeats.labels("withheld").inc()
            logger.warning("The heartbeat is withheld. %s", why)
            return False
        try:
            async with asyncio.timeout(_SEND_SECONDS):
                reply = await self._http.post(self._switch.url, {"status": "ok"})
        except TimeoutError:
            reply = NotSent(Failure.TIMED_OUT, "There was no answer in time.")
        outcome = by_status("TOCSIN_HEARTBEAT_URL", reply)
        if isinstance(outcome, NotSent):
            metrics.heartbeats.labels("failed").inc()
            logger.warning("Could not send the heartbeat. %s", outcome.detail)
            return False
        metrics.heartbeats.labels("sent").inc()
        return True

    async def close(self) -> None:
        await self._http.close()
