"""Connection pools, and the line between a database fault and any other."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, Protocol

import asyncpg
from sqlalchemy import TextClause
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.ext.asyncio import AsyncConnection

from model.errors import Unavailable
from model.turns import CALLER, Places, Turns
from persistence.connections import Endpoint, create_engine, setting_up
from persistence.statements import Borrowed

logger = logging.getLogger("tocsin.database")

# Connection, rollback, resources, operator intervention, I/O; then a lock timeout, a timed-out
# idle transaction, and a write to a standby.
_PASSING_FAULTS = ("08", "40", "53", "57", "58", "55P03", "25P03", "25006")

# A plan is kept for as long as its connection, and one made while a table was empty would scan it.
_INDEXES_ONLY = {"enable_seqscan": "off", "enable_hashjoin": "off", "enable_mergejoin": "off"}


class Sql(Protocol):
    async def scalar(
        self, statement: TextClause, parameters: Mapping[str, Any] | None = None
    ) -> Any: ...


class DatabaseUnavailable(Unavailable):
    def __init__(self, is_disconnect: bool = False) -> None:
        super().__init__("Tocsin's database is not answering. Try again shortly.")
        self.is_disconnect = is_disconnect


@contextmanager
def _translating_faults() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, asyncpg.PostgresError, PoolTimeout, OSError) as error:
        cause = getattr(error, "orig", error)
        is_disconnect = isinstance(error, ConnectionResetError) or getattr(
            error, "connection_invalidated", False
        )
        if not (
            is_disconnect
            or isinstance(error, PoolTimeout | OSError)
            or (getattr(cause, "sqlstate", None) or "").startswith(_PASSING_FAULTS)
        ):
            raise
        logger.warning("The database is unavailable: %s", str(cause) or "no answer")
        raise DatabaseUnavailable(is_disconnect) from error


class Pool:
    def __init__(
        self,
        endpoint: Endpoint,
        size: int,
        statement_seconds: int,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.engine = create_engine(
            endpoint, size, statement_seconds, settings, pool_reset_on_return=None
        )
        self._is_pooled = endpoint.is_pooled
        self._begin = "BEGIN"
        if endpoint.is_pooled:
            self._begin += f"; {setting_up(statement_seconds, settings)}"

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Sql]:
        with _translating_faults(), await Borrowed.of(self.engine) as connection:
            await connection.command(self._begin)
            try:
                yield connection
            except Exception:
                if connection.is_open:
                    await connection.command("ROLLBACK")
                raise
            await connection.command("COMMIT")

    async def scalar(
        self, statement: TextClause, parameters: Mapping[str, Any] | None = None
    ) -> Any:
        """A single read, in a snapshot of its own."""
        try:
            return await self._scalar(statement, parameters)
        except DatabaseUnavailable as fault:
            # Some connections are found dead only by using them.
            if not fault.is_disconnect:
                raise
            return await self._scalar(statement, parameters)

    async def _scalar(self, statement: TextClause, parameters: Mapping[str, Any] | None) -> Any:
        if self._is_pooled:
            # Behind a pooler, only a transaction can have a timeout and a time zone.
            async with self.transaction() as transaction:
                return await transaction.scalar(statement, parameters)
        with _translating_faults(), await Borrowed.of(self.engine) as connection:
            return await connection.scalar(statement, parameters)


class SharedPool(Pool):
    """One caller's statements get at most half of it."""

    def __init__(self, endpoint: Endpoint, size: int, statement_seconds: int) -> None:
        super().__init__(endpoint, size, statement_seconds)
        self._turns = Turns("statements", Places(size, size // 2), 10, Places(20_000, 5_000))

    async def scalar(
        self, statement: TextClause, parameters: Mapping[str, Any] | None = None
    ) -> Any:
        if (caller := CALLER.get()) is None:
            return await super().scalar(statement, parameters)
        await self._turns.take(caller)
        try:
            return await super().scalar(statement, parameters)
        finally:
            self._turns.give_back(caller)


class Database:
    """Requests, the log's reader, the writer and the loops each have a pool of their own."""

    def __init__(self, endpoint: Endpoint, wake_url: str | None = None) -> None:
        # LISTEN needs a session, which a pooler does not keep.
        self.wake_url = wake_url or (None if endpoint.is_pooled else endpoint.dsn)
        self.readers = SharedPool(endpoint, 8, 10)
        self.log_reader = Pool(endpoint, 1, 30)
        self._writer = Pool(endpoint, 1, 60, _INDEXES_ONLY)
        self._loops = Pool(endpoint, 4, 60, _INDEXES_ONLY)
        self._loader = create_engine(
            endpoint, 1, 300, {"work_mem": "64MB"}, isolation_level="REPEATABLE READ"
        )

    def transaction(self) -> AbstractAsyncContextManager[Sql]:
        return self._writer.transaction()

    def loop_transaction(self) -> AbstractAsyncContextManager[Sql]:
        """For routing and delivery, which write no events and so need not wait for the log."""
        return self._loops.transaction()

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[AsyncConnection]:
        """Several reads that see the same instant."""
        try:
            with _translating_faults():
                async with self._loader.begin() as connection:
                    yield connection
        finally:
            await self._loader.dispose()

    async def close(self) -> None:
        for pool in (self.readers, self.log_reader, self._writer, self._loops):
            await pool.engine.dispose()
