"""A background step that is repeated for as long as the process runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import monotonic

from domain.operations import metrics
from model.errors import Unavailable

logger = logging.getLogger("tocsin")

_RETRY_SECONDS = 1.0
_STALL_SECONDS = 120.0


@dataclass
class Loop:
    name: str
    step: Callable[[], Awaitable[object]]
    pause: float = 0
    delay: float = 0
    # Alerts are missed unless it keeps coming round. One that waits for work cannot be judged so.
    is_vital: bool = True
    retry: float | None = None
    made_at: float = field(default_factory=monotonic)
    succeeded_at: float | None = None

    @property
    def is_stalled(self) -> bool:
        return self.succeeded_at is None or monotonic() - self.succeeded_at > _STALL_SECONDS

    async def run(self) -> None:
        """No fault ends a loop."""
        failures = metrics.loop_failures.labels(self.name)
        await asyncio.sleep(self.delay)
        while True:
            try:
                await self.step()
            except Exception as error:
                failures.inc()
                if not isinstance(error, Unavailable):
                    logger.exception("The loop %s failed, and will try again", self.name)
                await asyncio.sleep(self.retry or max(self.pause, _RETRY_SECONDS))
            else:
                self.succeeded_at = monotonic()
                if self.pause:
                    await asyncio.sleep(self.pause)
