"""Reading, repeating and clearing deliveries."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import text

from model.routing import Attempt, Delivery, DeliveryFilter, Destination, mail_destination
from persistence.database import Sql
from persistence.rows import Query, cached_query


class LoadedDestination(Destination, frozen=True):
    pending_count: int = 0


_CONDITIONS = {
    "statuses": "status = ANY(:statuses)",
    "channel_ids": "channel_id = ANY(:channel_ids)",
    "alert_ids": "alert_id = ANY(:alert_ids)",
    "failures": "failure = ANY(:failures)",
    "address": "destination = :address",
    "since": "created_at >= :since",
}
_BY_ID = Query(Delivery, "SELECT * FROM deliveries WHERE id = ANY(:ids)")
_ATTEMPTS = Query(
    Attempt,
    """
    SELECT attempt.* FROM unnest(CAST(:message_ids AS bigint[])) AS wanted (id), LATERAL (
        SELECT * FROM attempts WHERE message_id = wanted.id ORDER BY number DESC LIMIT :limit
    ) AS attempt
    """,
)
_DESTINATIONS = Query(
    LoadedDestination,
    """
    SELECT *, (
        SELECT count(*) FROM deliveries
        WHERE status = 'PENDING' AND destination = destinations.destination
    ) AS pending_count
    FROM destinations WHERE destination = ANY(:keys)
    """,
)
_FAILED_IDS = text(
    """
    SELECT ARRAY(
        SELECT id FROM deliveries
        WHERE status = 'FAILED'
            AND (CAST(:channel_id AS integer) IS NULL OR channel_id = :channel_id)
        ORDER BY id
    )
    """
)
# What followed in the same threads goes again too, or an old failure would be the last word.
_REQUEUE = text(
    """
    WITH RECURSIVE again (message_id) AS (
        SELECT message_id FROM deliveries WHERE id = ANY(:ids) AND status <> 'PENDING'
        UNION
        SELECT later.message_id FROM again, LATERAL (
            SELECT thread_id, destination, min(id) AS id FROM deliveries
            WHERE message_id = again.message_id AND thread_id > 0 GROUP BY thread_id, destination
        ) AS member
        JOIN deliveries AS later ON later.thread_id = member.thread_id AND later.id > member.id
            AND later.destination = member.destination AND later.status <> 'PENDING'
    ),
    requeued AS (
        UPDATE deliveries
        SET status = 'PENDING', queued_at = :now, due_at = :now, finished_at = NULL
        WHERE message_id = ANY(ARRAY(SELECT message_id FROM again))
        RETURNING destination
    )
    SELECT ARRAY(SELECT DISTINCT destination FROM requeued)
    """
)
# One that follows a failed delivery stays as long as that does, to be sent again behind it.
_DELETE_OLD = text(
    """
    WITH old AS (
        SELECT DISTINCT message_id FROM (
            SELECT message_id FROM deliveries
            WHERE finished_at < :delivered_before AND (
                finished_at < :failed_before OR status = 'DELIVERED' AND NOT EXISTS (
                    SELECT FROM deliveries AS failed
                    WHERE failed.thread_id = deliveries.thread_id AND failed.thread_id > 0
                        AND failed.status || '' = 'FAILED'
                        AND failed.status <> 'DELIVERED' AND failed.message_id IS NOT NULL
                        AND failed.destination = deliveries.destination
                        AND failed.id < deliveries.id
                )
            )
            LIMIT :limit
        ) AS found
    ),
    attempts AS (DELETE FROM attempts WHERE message_id = ANY(ARRAY(TABLE old))),
    deleted AS (DELETE FROM deliveries WHERE message_id = ANY(ARRAY(TABLE old)) RETURNING 1)
    SELECT count(*) FROM deleted
    """
)


def _where(wanted: DeliveryFilter) -> tuple[str, dict[str, Any]]:
    parameters = {name: value for name in _CONDITIONS if (value := getattr(wanted, name))}
    if wanted.address:
        parameters["address"] = mail_destination(wanted.address)
    return " AND ".join(_CONDITIONS[name] for name in parameters) or "true", parameters


async def page(sql: Sql, wanted: DeliveryFilter, before: int, limit: int) -> list[Delivery]:
    condition, parameters = _where(wanted)
    select = f"SELECT * FROM deliveries WHERE {condition} AND id < :before ORDER BY id DESC"
    query = cached_query(Delivery, f"{select} LIMIT :limit")
    return await query.all(sql, **parameters, before=before, limit=limit)


async def count(sql: Sql, wanted: DeliveryFilter) -> int:
    condition, parameters = _where(wanted)
    found: int = await sql.scalar(
        text(f"SELECT count(*) FROM deliveries WHERE {condition}"), parameters
    )
    return found


async def by_id(sql: Sql, ids: Collection[int]) -> list[Delivery]:
    return await _BY_ID.all(sql, ids=list(ids))


async def attempts(sql: Sql, message_ids: Sequence[int], limit: int) -> list[Attempt]:
    return await _ATTEMPTS.all(sql, message_ids=message_ids, limit=limit)


async def destinations(sql: Sql, keys: Collection[str]) -> list[LoadedDestination]:
    return await _DESTINATIONS.all(sql, keys=list(keys))


async def failed_ids(sql: Sql, channel_id: int | None) -> list[int]:
    ids: list[int] = await sql.scalar(_FAILED_IDS, {"channel_id": channel_id})
    return ids


async def requeue(transaction: Sql, ids: Sequence[int], now: datetime) -> list[str]:
    """Returns their destinations."""
    keys: list[str] = await transaction.scalar(_REQUEUE, {"ids": ids, "now": now})
    return keys


async def delete_old(
    transaction: Sql, delivered_before: datetime, failed_before: datetime, limit: int
) -> int:
    cutoffs = {"delivered_before": delivered_before, "failed_before": failed_before}
    deleted: int = await transaction.scalar(_DELETE_OLD, {**cutoffs, "limit": limit})
    return deleted
