"""The event log.

A writer locks the one row of `log_end` before it reads anything and holds it until it commits.
So positions have no gaps, follow commit order, and every snapshot sees a prefix of the log.
"""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import asdict
from sqlalchemy import text

from model.events import Event, LogEnd
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, columns, to_json_each

_END = Query(LogEnd, f"SELECT {columns(LogEnd)} FROM log_end WHERE id = 1")
_LOCK = Query(LogEnd, f"SELECT {columns(LogEnd)} FROM log_end WHERE id = 1 FOR UPDATE")
_BETWEEN = Query(
    Event, "SELECT * FROM events WHERE position BETWEEN :first AND :last ORDER BY position"
)
_AT = Query(Event, "SELECT * FROM events WHERE position = ANY(:positions)")
# As one JSON array of rows, each body would be parsed three times over.
_APPEND = """
    INSERT INTO events
        (position, stamp, at, actor_id, entity_id, test_id, source, kinds, body, facts)
    SELECT CAST(:first_position AS bigint) + number - 1, :stamp, :at, actor_id, entity_id, test_id,
        source, string_to_array(kinds, ' '), body, facts
    FROM unnest(
        CAST(:actor_ids AS integer[]), CAST(:entity_ids AS integer[]), CAST(:test_ids AS integer[]),
        CAST(:sources AS text[]), CAST(:kinds AS text[]),
        CAST(:bodies AS json[]), CAST(:facts AS json[])
    ) WITH ORDINALITY AS given (actor_id, entity_id, test_id, source, kinds, body, facts, number)
"""
_STAMP = text("SELECT stamp FROM events WHERE position = :position")
_ALERT_ID = text(
    "SELECT CAST(body -> 'alert' ->> 'id' AS bigint) FROM events WHERE position = :position"
)
# What the router has not passed stays. So does the last event, which idle cursors are checked by.
_DELETE_OLDEST = text(
    """
    WITH oldest AS (SELECT position, at FROM events ORDER BY position LIMIT :limit),
    deleted AS (
        DELETE FROM events
        WHERE position <= (SELECT max(position) FROM oldest WHERE at < :cutoff)
            AND position < (SELECT position FROM router WHERE id = 1)
        RETURNING 1
    )
    SELECT count(*) FROM deleted
    """
)


async def read_end(sql: Sql) -> LogEnd:
    return (await _END.all(sql))[0]


async def lock(transaction: Sql) -> LogEnd:
    return (await _LOCK.all(transaction))[0]


def append(writes: Writes, events: Sequence[Event], end: LogEnd) -> None:
    """The events are those of one commit, and so share a stamp and a time."""
    writes.insert(
        _APPEND,
        first_position=events[0].position,
        stamp=events[0].stamp,
        at=events[0].at,
        actor_ids=[each.actor_id for each in events],
        entity_ids=[each.entity_id for each in events],
        test_ids=[each.test_id for each in events],
        sources=[each.source for each in events],
        kinds=[" ".join(each.kinds) for each in events],
        bodies=to_json_each([each.body for each in events]),
        facts=to_json_each([each.facts for each in events]),
    )
    writes.put(tables.log_end, 1, {"id": 1, **asdict(end)})


async def between(sql: Sql, first: int, last: int) -> list[Event]:
    return await _BETWEEN.all(sql, first=first, last=last)


async def at(sql: Sql, positions: Sequence[int]) -> list[Event]:
    return await _AT.all(sql, positions=positions) if positions else []


async def stamp_at(sql: Sql, position: int) -> int | None:
    stamp: int | None = await sql.scalar(_STAMP, {"position": position})
    return stamp


async def alert_id_at(sql: Sql, position: int) -> int | None:
    alert_id: int | None = await sql.scalar(_ALERT_ID, {"position": position})
    return alert_id


async def delete_oldest(transaction: Sql, cutoff: datetime, limit: int) -> int:
    deleted: int = await transaction.scalar(_DELETE_OLDEST, {"cutoff": cutoff, "limit": limit})
    return deleted
