"""Collects garbage by the clock.

Python collects by the number of allocations, and Tocsin sets that high for speed. Under a light
load the cycles that sockets and requests leave would then wait for hours, and memory would creep.
"""

import asyncio
import gc
from time import thread_time

LEAST_PAUSE_SECONDS = 10.0
# A collection stops the process, so a large heap gets fewer: they take this share of its time.
_SHARE_OF_TIME = 0.001


async def collect_for_ever() -> None:
    took = 0.0
    while True:
        await asyncio.sleep(max(LEAST_PAUSE_SECONDS, took / _SHARE_OF_TIME))
        began = thread_time()
        gc.collect()
        took = thread_time() - began
