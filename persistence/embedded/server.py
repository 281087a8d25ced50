"""Keeps a data folder's Postgres running for as long as any Tocsin process uses the folder.

Whichever process holds the folder's lock runs the server. The others connect to it, and stand by.
"""

import asyncio
import logging
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import asyncpg

from model.errors import CannotStart
from persistence.embedded import binaries
from persistence.embedded.cluster import USER, Cluster, opened, stop, try_lock

logger = logging.getLogger("tocsin.postgres")

_WATCH_SECONDS = 1.0


class _Keeper:
    def __init__(self, cluster: Cluster, lock: int) -> None:
        self._cluster = cluster
        self._lock = lock
        self.server: subprocess.Popen[bytes] | None = None

    @property
    def has_exited(self) -> bool:
        return self.server is not None and self.server.poll() is not None

    async def ensure_running(self) -> None:
        if (self.server and not self.has_exited) or not try_lock(self._lock):
            return
        programs = await binaries.locate(self._cluster.major)
        if self._cluster.major is None:
            logger.info("Creating a database in %s", self._cluster.folder)
            await self._cluster.create(programs)
        self.server = await self._cluster.start(programs)

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if self.has_exited:
                logger.error("Postgres has stopped; starting it again. See %s", self._cluster.log)
            try:
                await self.ensure_running()
            except (CannotStart, OSError) as error:
                logger.error("%s", error)


async def _answers(dsn: str) -> bool:
    try:
        connection = await asyncpg.connect(dsn)
    except (OSError, asyncpg.OperatorInterventionError, asyncpg.PostgresConnectionError):
        return False
    await connection.close()
    return True


@asynccontextmanager
async def embedded_postgres(data_dir: Path) -> AsyncIterator[str]:
    """Yields the connection string, which is valid in this process only."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)  # noqa: ASYNC240
        lock = (data_dir / "postgres.lock").open("a")
    except OSError as error:
        raise CannotStart(f"Cannot use the data folder (TOCSIN_DATA_DIR): {error}") from error
    cluster = Cluster(data_dir)
    keeper = _Keeper(cluster, lock.fileno())
    with lock, opened(data_dir) as (_, path):
        socket_folder = quote(f"{path}/{cluster.folder.name}")
        dsn = f"postgresql:///postgres?user={USER}&port=5432&host={socket_folder}"
        try:
            await keeper.ensure_running()
            while not await _answers(dsn):
                if keeper.has_exited:
                    raise cluster.failure("Postgres did not start.")
                await keeper.ensure_running()
                await asyncio.sleep(0.02)
            watching = asyncio.create_task(keeper.watch())
            try:
                yield dsn
            finally:
                watching.cancel()
                with suppress(asyncio.CancelledError):
                    await watching
        finally:
            if keeper.server:
                await stop(keeper.server)
