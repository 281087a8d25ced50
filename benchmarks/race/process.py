"""What a server costs when it has nothing to do, and how long a client command takes to start."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.race.tocsin import Tocsin
from benchmarks.race.track import Outcome, expect
from benchmarks.timing import median_ms


async def measure(tocsin: Tocsin, seconds: float) -> Outcome:
    server = tocsin.server
    env = os.environ | {"TOCSIN_URL": server.url, "TOCSIN_TOKEN": tocsin.tokens[0]}

    async def list_one() -> None:
        words = (Path(sys.executable).with_name("tocsin"), "alerts", "list", "--limit", "1")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = await asyncio.create_subprocess_exec(*words, env=env, **pipes)
        printed, _ = await process.communicate()
        expect(process.returncode == 0 and b"alert_" in printed, f"It printed {printed[:300]}")

    return {
        "start": server.seconds_to_start * 1_000,
        # Long enough, by default, to hold a turn of every loop but the hourly one.
        "idle": await server.load(1.5 * seconds),
        "memory": server.megabytes(),
        "command": await median_ms(list_one, 9),
    }
