"""The audit trail. Entries are only added, and removed by age."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import text

from model.audit import AuditEntry
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, columns

_LAST_ID = text("SELECT coalesce(max(id), 0) FROM audit_entries")
_PAGE = Query(
    AuditEntry,
    f"""
    SELECT {columns(AuditEntry)} FROM audit_entries
    WHERE id < :before AND NOT EXISTS (
        SELECT FROM unnest(CAST(:words AS text[])) AS word WHERE strpos(search_text, word) = 0
    )
    ORDER BY id DESC LIMIT :limit
    """,
)
_DELETE_OLD = text(
    """
    WITH deleted AS (
        DELETE FROM audit_entries
        WHERE id = ANY(ARRAY(SELECT id FROM audit_entries WHERE at < :cutoff LIMIT :limit))
        RETURNING 1
    )
    SELECT count(*) FROM deleted
    """
)


async def append(transaction: Sql, writes: Writes, entry: AuditEntry, search_text: str) -> None:
    """Once in a transaction, which must hold the log's lock."""
    numbered = {"id": await transaction.scalar(_LAST_ID) + 1, "search_text": search_text}
    writes.append(tables.audit_entries, [asdict(entry) | numbered])


async def page(sql: Sql, words: Sequence[str], before: int, limit: int) -> list[AuditEntry]:
    return await _PAGE.all(sql, words=list(words), before=before, limit=limit)


async def delete_old(transaction: Sql, cutoff: datetime, limit: int) -> int:
    deleted: int = await transaction.scalar(_DELETE_OLD, {"cutoff": cutoff, "limit": limit})
    return deleted
