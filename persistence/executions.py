"""The parts of executions that have not ended."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.suites import ExecutionPart
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_OF_KEYS = Query(ExecutionPart, "SELECT * FROM execution_parts WHERE key = ANY(:keys) ORDER BY at")
_DELETE = text("DELETE FROM execution_parts WHERE key = ANY(:keys) RETURNING 1")
_DUE = text(
    """
    SELECT ARRAY(
        SELECT key FROM execution_parts GROUP BY key
        HAVING max(at) <= :quiet_since OR min(at) <= :begun_by LIMIT :limit
    )
    """
)


def put(writes: Writes, part: ExecutionPart) -> None:
    writes.append(tables.execution_parts, (part,))


async def take(transaction: Sql, keys: Collection[int]) -> list[ExecutionPart]:
    parts = await _OF_KEYS.all(transaction, keys=list(keys)) if keys else []
    if parts:
        await transaction.scalar(_DELETE, {"keys": list(keys)})
    return parts


async def due(sql: Sql, quiet_since: datetime, begun_by: datetime, limit: int) -> list[int]:
    bounds = {"quiet_since": quiet_since, "begun_by": begun_by, "limit": limit}
    keys: list[int] = await sql.scalar(_DUE, bounds)
    return keys
