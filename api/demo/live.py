"""Cascades that begin, spread and recover while the visitor watches."""

import asyncio
import logging
from itertools import count

from api.demo.calls import Refused
from api.demo.estate import JOBS, SPARK, cascade_from, with_checks
from api.demo.grocer import Grocer

logger = logging.getLogger("tocsin.demo")

_ROOTS = ("ingest_depot_scans", "ingest_clicks", "ingest_van_positions")
# Longer than any micro-batch, so that each run begins after the one that it reads from.
_STEP_SECONDS = 5
_BROKEN_SECONDS = 20
# The calm grows, so that a forgotten demo stores little before retention removes it.
_LONGEST_CALM_SECONDS = 600


async def _calm(grocer: Grocer, seconds: float) -> None:
    """Its successes also keep a job that fails every few minutes from counting as flapping."""
    micro_batches = with_checks([job for job in JOBS.values() if job.source == SPARK])
    for _ in range(2):
        await grocer.succeed_together(*micro_batches)
        await asyncio.sleep(seconds / 2)


async def _cascade(grocer: Grocer, root: str) -> None:
    parts = cascade_from(root)
    for part in parts:
        await grocer.fail(part)
        await asyncio.sleep(_STEP_SECONDS)
    await asyncio.sleep(_BROKEN_SECONDS)
    for part in parts:
        await grocer.succeed(part)
        await asyncio.sleep(_STEP_SECONDS)


async def play(grocer: Grocer) -> None:
    for turn in count():
        calm_seconds = min(2 * _STEP_SECONDS + 2 * turn, _LONGEST_CALM_SECONDS)
        try:
            await _calm(grocer, calm_seconds)
            await _cascade(grocer, _ROOTS[turn % len(_ROOTS)])
        except Refused as refusal:
            # The visitor is an admin, and may have revoked a producer's token.
            logger.warning("%s", refusal.message)
            await asyncio.sleep(calm_seconds)
