"""The log of ingestion problems."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.reports import IngestionProblem
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, rows_of, to_json

_NOTE = text(
    f"""
    WITH noted AS (
        INSERT INTO ingestion_problems SELECT * FROM {rows_of(tables.ingestion_problems, "rows")}
        ON CONFLICT (id) DO UPDATE
        SET count = ingestion_problems.count + 1, last_seen_at = excluded.last_seen_at
    )
    SELECT 1
    """
)
_PAGE = Query(
    IngestionProblem,
    """
    SELECT * FROM ingestion_problems WHERE (last_seen_at, id) < (:before_at, :before_id)
    ORDER BY last_seen_at DESC, id DESC LIMIT :limit
    """,
)
_DELETE_OLD = text(
    """
    WITH deleted AS (
        DELETE FROM ingestion_problems WHERE id = ANY(ARRAY(
            SELECT id FROM ingestion_problems WHERE last_seen_at < :cutoff LIMIT :limit
        ))
        RETURNING 1
    )
    SELECT count(*) FROM deleted
    """
)


async def note(transaction: Sql, problems: Collection[IngestionProblem]) -> None:
    if problems:
        await transaction.scalar(_NOTE, {"rows": to_json(list(problems))})


async def page(sql: Sql, before: tuple[datetime, int], limit: int) -> list[IngestionProblem]:
    return await _PAGE.all(sql, before_at=before[0], before_id=before[1], limit=limit)


async def delete_old(transaction: Sql, cutoff: datetime, limit: int) -> int:
    deleted: int = await transaction.scalar(_DELETE_OLD, {"cutoff": cutoff, "limit": limit})
    return deleted
