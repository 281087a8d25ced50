"""What sets a restored database apart from the one that was backed up."""

from datetime import datetime

from msgspec.structs import replace
from sqlalchemy import text

from model.access import DEFAULT_PREFERENCES, Preferences
from model.messages import NoticeKind
from persistence import records
from persistence.backlog import IS_WAITING
from persistence.database import Sql
from persistence.rows import Query, Writes

# More than a Tocsin keeps up for long.
_IDS_A_SECOND = 10_000

_PREFERENCES = Query(Preferences, "SELECT * FROM preferences")
_SKIP_IDS = text(
    """
    WITH skipped AS (UPDATE log_end SET last_alert_id = last_alert_id + :count)
    UPDATE router SET last_delivery_id = last_delivery_id + :count RETURNING 1
    """
)
_LAST_EVENT_AT = text("SELECT at FROM events ORDER BY position DESC LIMIT 1")
_COUNT = text(f"SELECT count(*) FROM deliveries WHERE {IS_WAITING}")
# A message's members share its fate, so one that holds an ending is kept whole.
_DISCARD = text(
    f"""
    WITH discarded AS (
        UPDATE deliveries
        SET status = 'FAILED', failure = 'WITHDRAWN', finished_at = :now,
            message_id = coalesce(message_id, id)
        WHERE {IS_WAITING} AND coalesce(message_id, id) NOT IN (
            SELECT coalesce(message_id, id) FROM deliveries
            WHERE status = 'PENDING' AND notice ->> 'kind' = ANY(:endings)
        )
        RETURNING 1
    )
    SELECT count(*) FROM discarded
    """
)


async def mark_restored(transaction: Sql, now: datetime) -> None:
    """Hold messages, and skip the ids that may have been given out since the last event.

    Receivers know those ids, and would take a new message for a repeat, or add a new alert to an
    old page. It needs no event: a process that finds the ids moved loads a new mirror.
    """
    seconds = (now - (await transaction.scalar(_LAST_EVENT_AT) or now)).total_seconds()
    await transaction.scalar(_SKIP_IDS, {"count": int(max(seconds, 1) * _IDS_A_SECOND)})
    preferences, writes = await _PREFERENCES.first(transaction) or DEFAULT_PREFERENCES, Writes()
    records.put(writes, replace(preferences, restored_at=now))
    await writes.send(transaction)


async def count_waiting(sql: Sql, now: datetime) -> int:
    count: int = await sql.scalar(_COUNT, {"now": now})
    return count


async def discard_waiting(transaction: Sql, now: datetime) -> int:
    """Endings stay. Dropped, one would leave a page open for good."""
    endings = [kind.value for kind in NoticeKind if kind.ends_an_alert]
    count: int = await transaction.scalar(_DISCARD, {"now": now, "endings": endings})
    return count
