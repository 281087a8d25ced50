"""Collects garbage by the clock.

Python collects by the number of allocations, and Tocsin sets that high for speed. Under a light
load the cycles that sockets and requests leave would then wait for hours, and memory would creep.
"""

import asyncio
import gc
from time import monotonic, thread_time

LEAST_PAUSE_SECONDS = 10.0
# A collection stops the process, so a large heap gets fewer: they take this share of its time.
_SHARE_OF_TIME = 0.001
# A process that uses more of a core than this puts it off, since its callers would feel the stop.
_BUSY_SHARE = 0.5
_LONGEST_DELAY_SECONDS = 120.0


async def _until_quiet(pause: float) -> None:
    impatient_at = monotonic() + pause + _LONGEST_DELAY_SECONDS
    while monotonic() < impatient_at:
        began = thread_time()
        await asyncio.sleep(pause)
        if thread_time() - began < pause * _BUSY_SHARE:
            return


async def collect_for_ever() -> None:
    took = 0.0
    while True:
        await asyncio.sleep(max(0, took / _SHARE_OF_TIME - LEAST_PAUSE_SECONDS))
        await _until_quiet(LEAST_PAUSE_SECONDS)
        began = thread_time()
        gc.collect()
        took = thread_time() - began
