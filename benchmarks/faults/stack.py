"""Two replicas and a worker on one Postgres, each a process that can be killed and started."""

import asyncio
import os
import random
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import aiohttp
import asyncpg

from benchmarks.server import ADMIN_TOKEN, Server
from persistence.embedded import binaries
from persistence.embedded.cluster import USER, Cluster, stop

_START_SECONDS = 180
_REPOSITORY = Path(__file__).parents[2]


class Postgres:
    def __init__(self, folder: Path) -> None:
        self._cluster = Cluster(folder)
        self.dsn = f"postgresql:///postgres?user={USER}&port=5432&host={self._cluster.folder}"

    async def start(self) -> None:
        if self._cluster.major is None:
            self._programs = await binaries.locate(None)
            await self._cluster.create(self._programs)
        self._server = await self._cluster.start(self._programs)
        await self.fetch("SELECT")

    async def restart(self, how: signal.Signals, down_seconds: float) -> None:
        self._server.send_signal(how)
        await asyncio.to_thread(self._server.wait)
        await asyncio.sleep(down_seconds)
        await self.start()

    async def stop(self) -> None:
        await stop(self._server)

    async def fetch(self, statement: str) -> list[Any]:
        """It waits for Postgres to be up."""
        async with asyncio.timeout(_START_SECONDS):
            while True:
                with suppress(
                    OSError, asyncpg.OperatorInterventionError, asyncpg.PostgresConnectionError
                ):
                    connection = await asyncpg.connect(self.dsn)
                    try:
                        return await connection.fetch(statement)
                    finally:
                        connection.terminate()
                await asyncio.sleep(0.1)


class Process:
    def __init__(
        self,
        name: str,
        command: list[str],
        env: dict[str, str],
        log: Path,
        http: aiohttp.ClientSession,
    ) -> None:
        self.name = name
        self.log = log
        # None while it is down, so that nothing is sent to a port that it has given up.
        self.server: Server | None = None
        self._command, self._env, self._http = command, env, http
        self._child: asyncio.subprocess.Process | None = None

    @property
    def has_exited(self) -> bool:
        return self._child is None or self._child.returncode is not None

    async def start(self) -> None:
        """A start that finds Postgres down fails, and is repeated as a supervisor would."""
        async with asyncio.timeout(_START_SECONDS):
            while not (line := await self._first_line()):
                assert self._child is not None
                await self._child.wait()
        assert self._child is not None
        self.server = Server(line.split()[-1], self._child.pid, 0, self._http)

    async def _first_line(self) -> str:
        with self.log.open("ab") as log:
            self._child = await asyncio.create_subprocess_exec(
                *self._command,
                cwd=_REPOSITORY,
                env=self._env,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        assert self._child.stdout is not None
        return (await self._child.stdout.readline()).decode()

    def signal(self, number: signal.Signals) -> None:
        if self._child and not self.has_exited:
            with suppress(ProcessLookupError):
                self._child.send_signal(number)

    async def kill(self) -> None:
        self.server = None
        self.signal(signal.SIGKILL)
        if self._child:
            await self._child.wait()


class Stack:
    def __init__(self, postgres: Postgres, processes: list[Process]) -> None:
        self.postgres = postgres
        self.processes = processes
        self.replicas = processes[:2]

    async def any_replica(self, dice: random.Random) -> Server:
        """What a load balancer does."""
        while not (up := [each.server for each in self.replicas if each.server]):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        return dice.choice(up)


@asynccontextmanager
async def running_stack(flaw: str | None = None, logs: Path | None = None) -> AsyncIterator[Stack]:
    """`flaw` names one of `flaws.FLAWS`, with which every process then runs."""
    async with AsyncExitStack() as undo:
        folder = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="tocsin-rig-")))
        postgres = Postgres(folder)
        await postgres.start()
        undo.push_async_callback(postgres.stop)
        http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        await undo.enter_async_context(http)
        env = {name: value for name, value in os.environ.items() if not name.startswith("TOCSIN_")}
        env |= {
            "TOCSIN_DATABASE_URL": postgres.dsn,
            "TOCSIN_DATA_DIR": str(folder),
            "TOCSIN_PORT": "0",
            "TOCSIN_ADMIN_TOKEN": ADMIN_TOKEN,
            "TOCSIN_SECRET_KEY": "the key of the rig, which guards nothing",
            "TOCSIN_OUTBOUND_ALLOW": "127.0.0.1",
        }
        program = (
            [sys.executable, "-m", "benchmarks.faults.flaws", flaw]
            if flaw
            else [str(Path(sys.executable).with_name("tocsin"))]
        )
        commands = {"replica-1": "serve", "replica-2": "serve", "worker": "worker"}
        processes = [
            Process(name, [*program, command], env, (logs or folder) / f"{name}.log", http)
            for name, command in commands.items()
        ]
        async with asyncio.TaskGroup() as starting:
            for process in processes:
                undo.push_async_callback(process.kill)
                starting.create_task(process.start())
        yield Stack(postgres, processes)
