"""Runs statements on a pooled connection's own driver.

SQLAlchemy keeps the pool and numbers the parameters. Its execution costs three times the driver's.
"""

from collections.abc import Awaitable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import asyncpg
from sqlalchemy import PoolProxiedConnection, TextClause, text
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.ext.asyncio import AsyncEngine

_DIALECT = PGDialect_asyncpg(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]


@lru_cache(maxsize=1024)
def _numbered(statement: str) -> tuple[str, Sequence[str]]:
    compiled = text(statement).compile(dialect=_DIALECT)
    return compiled.string, compiled.positiontup or ()


class Borrowed:
    """One connection of an engine that resets none on return. Leaving gives it back."""

    def __init__(self, pooled: PoolProxiedConnection) -> None:
        self._pooled = pooled
        self._driver: Any = pooled.driver_connection

    @classmethod
    async def of(cls, engine: AsyncEngine) -> Self:
        """Those that Postgres has closed, as in a restart, are replaced."""
        while True:
            try:
                borrowed = cls(await engine.raw_connection())
            except engine.dialect.loaded_dbapi.Error as error:
                raise ConnectionError(str(error)) from error
            if borrowed.is_open:
                return borrowed
            borrowed.__exit__()

    @property
    def is_open(self) -> bool:
        return not self._driver.is_closed()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_open and self._driver.is_in_transaction():
            self._driver.terminate()
        if not self.is_open:
            self._pooled.invalidate(soft=True)
        self._pooled.close()

    async def _outcome(self, call: Awaitable[Any]) -> Any:
        try:
            return await call
        except BaseException as error:
            is_lost = not self.is_open or isinstance(error, asyncpg.InternalClientError)
            # After a cancellation or timeout, its next use could wait for good on a frozen server.
            if self.is_open and not isinstance(error, asyncpg.PostgresError):
                self._driver.terminate()
            if is_lost and isinstance(error, Exception):
                raise ConnectionResetError(str(error)) from error
            raise

    async def command(self, statements: str) -> None:
        await self._outcome(self._driver.execute(statements))

    async def scalar(
        self, statement: TextClause, parameters: Mapping[str, Any] | None = None
    ) -> Any:
        query, names = _numbered(statement.text)
        values = [parameters[name] for name in names] if parameters else ()
        # Not fetchval: with a limit on rows, Postgres starts no parallel workers.
        rows = await self._outcome(self._driver.fetch(query, *values))
        return rows[0][0] if rows else None
