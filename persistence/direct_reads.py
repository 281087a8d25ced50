"""A read on a pooled connection's own driver. SQLAlchemy's execution costs three times as much."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import asyncpg
from sqlalchemy import TextClause, text
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.ext.asyncio import AsyncEngine

_DIALECT = PGDialect_asyncpg(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]


class Disconnected(Exception):
    """Repeat the read through SQLAlchemy, which renews the pool if Postgres has restarted."""


@lru_cache(maxsize=1024)
def _numbered(statement: str) -> tuple[str, Sequence[str]]:
    compiled = text(statement).compile(dialect=_DIALECT)
    return compiled.string, compiled.positiontup or ()


async def fetch_value(
    engine: AsyncEngine, statement: TextClause, parameters: Mapping[str, Any]
) -> Any:
    query, names = _numbered(statement.text)
    pooled = await engine.raw_connection()
    driver: Any = pooled.driver_connection
    try:
        # Not fetchval: with a limit on rows, Postgres starts no parallel workers.
        rows = await driver.fetch(query, *[parameters[name] for name in names])
        return rows[0][0] if rows else None
    except BaseException as error:
        is_lost = driver.is_closed()
        # After a cancellation or a timeout, its next use could wait on a frozen server for good.
        if is_lost or not isinstance(error, asyncpg.PostgresError):
            driver.terminate()
            pooled.invalidate(soft=True)
        if is_lost and isinstance(error, Exception):
            raise Disconnected from error
        raise
    finally:
        pooled.close()
