"""What was last heard of things that are not otherwise stored, such as polls."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.alerts import RunStatus
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class Mark(Value, frozen=True):
    key: int
    # By the producer's clock.
    at: datetime
    status: RunStatus | None
    noted_at: datetime


_BY_KEY = Query(Mark, "SELECT * FROM marks WHERE key = ANY(:keys)")
_DELETE_OLD = text(
    """
    WITH deleted AS (
        DELETE FROM marks
        WHERE key = ANY(ARRAY(SELECT key FROM marks WHERE noted_at < :cutoff LIMIT :limit))
        RETURNING 1
    )
    SELECT count(*) FROM deleted
    """
)


def put(writes: Writes, mark: Mark) -> None:
    writes.put(tables.marks, mark.key, mark)


async def by_key(sql: Sql, keys: Collection[int]) -> list[Mark]:
    return await _BY_KEY.all(sql, keys=list(keys)) if keys else []


async def delete_old(transaction: Sql, cutoff: datetime, limit: int) -> int:
    deleted: int = await transaction.scalar(_DELETE_OLD, {"cutoff": cutoff, "limit": limit})
    return deleted
