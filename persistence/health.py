"""When sources with a heartbeat were last heard, and which tokens admins were warned of."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class Heartbeat(Value, frozen=True):
    source_id: int
    heard_at: datetime
    # When some process last looked at it.
    watched_at: datetime


_HEARTBEATS = Query(Heartbeat, "SELECT * FROM heartbeats WHERE source_id = ANY(:source_ids)")
_NOTE_WARNED = text(
    """
    WITH noted AS (
        INSERT INTO warned_tokens SELECT unnest(CAST(:token_ids AS integer[]))
        ON CONFLICT DO NOTHING RETURNING token_id
    )
    SELECT ARRAY(TABLE noted)
    """
)


def put_heartbeat(writes: Writes, heartbeat: Heartbeat) -> None:
    writes.put(tables.heartbeats, heartbeat.source_id, heartbeat)


async def heartbeats(sql: Sql, source_ids: Collection[int]) -> list[Heartbeat]:
    return await _HEARTBEATS.all(sql, source_ids=list(source_ids))


async def note_warned(transaction: Sql, token_ids: Collection[int]) -> list[int]:
    """Returns those that had not been warned of."""
    fresh: list[int] = await transaction.scalar(_NOTE_WARNED, {"token_ids": list(token_ids)})
    return fresh
