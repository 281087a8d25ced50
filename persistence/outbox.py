"""Deliveries on their way, and the destinations that the dispatcher leases."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import text

from model.messages import Failure
from model.routing import Attempt, Delivery, DeliveryStatus, Destination
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, rows_of, to_json


class Waiting(Value, frozen=True):
    id: int
    thread_id: int | None
    message_id: int | None
    bundle: str | None
    queued_at: datetime
    has_thread: bool


class Member(Delivery, frozen=True):
    thread_receipt: str | None = None
    is_alert_open: bool = False
    # How many of the alerts that were told in its thread are open.
    thread_open_count: int = 0


class Fate(Value, frozen=True):
    """What an attempt made of a message."""

    message_id: int
    status: DeliveryStatus
    attempt_count: int
    due_at: datetime
    finished_at: datetime | None
    failure: Failure | None


_ADD_DESTINATIONS = text(
    """
    WITH added AS (
        INSERT INTO destinations (destination, failure_count, is_reported)
        SELECT destination, 0, false FROM unnest(CAST(:keys AS text[])) AS wanted (destination)
        WHERE NOT EXISTS (SELECT FROM destinations WHERE destination = wanted.destination)
    )
    SELECT 1
    """
)
_WITH_WORK = text(
    """
    SELECT ARRAY(
        SELECT destination FROM destinations
        WHERE coalesce(greatest(leased_until, backed_off_until) <= :now, true) AND EXISTS (
            SELECT FROM deliveries
            WHERE status = 'PENDING' AND destination = destinations.destination AND due_at <= :now
        )
    )
    """
)
_LOCK = Query(Destination, "SELECT * FROM destinations WHERE destination = :key FOR UPDATE")
# A digest that is not due goes along with anything else of its thread that is.
_READY = Query(
    Waiting,
    """
    SELECT id, thread_id, message_id, bundle, queued_at, EXISTS (
        SELECT FROM threads WHERE alert_id = deliveries.thread_id AND destination = :key OFFSET 0
    ) AS has_thread
    FROM deliveries
    WHERE status = 'PENDING' AND destination = :key AND coalesce(channel_id, 0) <> ALL(:paused_ids)
        AND (
            due_at <= :now OR message_id IS NULL AND thread_id IN (
                SELECT thread_id FROM deliveries
                WHERE status = 'PENDING' AND destination = :key AND due_at <= :now
                    AND message_id IS NULL
            )
        )
        AND coalesce((
            SELECT message_id IS NOT DISTINCT FROM deliveries.message_id FROM deliveries AS tried
            WHERE thread_id = deliveries.thread_id AND destination = :key AND id < deliveries.id
                AND status <> 'DELIVERED' AND status || '' = 'PENDING' AND message_id IS NOT NULL
            ORDER BY id LIMIT 1
        ), true)
    ORDER BY id LIMIT :limit
    """,
)
_ASSIGN = text(
    """
    WITH assigned AS (
        UPDATE deliveries SET message_id = wanted.message_id
        FROM unnest(CAST(:ids AS bigint[]), CAST(:message_ids AS bigint[]))
            AS wanted (id, message_id)
        WHERE deliveries.id = wanted.id
    )
    UPDATE destinations SET lease = :lease, leased_until = :until WHERE destination = :key
    RETURNING 1
    """
)
_MEMBERS = Query(
    Member,
    """
    SELECT deliveries.*,
        (
            SELECT receipt FROM threads
            WHERE (alert_id, destination) = (deliveries.thread_id, deliveries.destination)
        ) AS thread_receipt,
        coalesce((SELECT status = 'OPEN' FROM alerts WHERE id = alert_id), false) AS is_alert_open,
        coalesce((
            SELECT open_count FROM briefings
            WHERE (thread_id, destination) = (deliveries.thread_id, deliveries.destination)
        ), 0) AS thread_open_count
    FROM deliveries WHERE message_id = ANY(:message_ids) ORDER BY id + 0
    """,
)
_SETTLE = text(
    f"""
    WITH settled AS (
        UPDATE deliveries
        SET status = fate.status, attempt_count = fate.attempt_count, due_at = fate.due_at,
            finished_at = fate.finished_at, failure = fate.failure
        FROM {rows_of(tables.deliveries, "fates")} AS fate
        WHERE deliveries.message_id = fate.message_id
    )
    SELECT 1
    """
)
_HURRY = text(
    """
    WITH hurried AS (
        UPDATE deliveries SET due_at = :now
        WHERE status = 'PENDING' AND destination = ANY(:keys) AND due_at > :now
            AND message_id IS NOT NULL
    )
    UPDATE destinations SET backed_off_until = NULL WHERE destination = ANY(:keys) RETURNING 1
    """
)
_FAILING = Query(Destination, "SELECT * FROM destinations WHERE failing_since <= :since")
_MARK_REPORTED = text(
    "UPDATE destinations SET is_reported = true WHERE destination = ANY(:keys) RETURNING 1"
)


async def add(transaction: Sql, writes: Writes, deliveries: Sequence[Delivery]) -> None:
    """Only the router adds any, so no two transactions add the same destination."""
    if deliveries:
        writes.append(tables.deliveries, deliveries)
        keys = list({each.destination for each in deliveries})
        await transaction.scalar(_ADD_DESTINATIONS, {"keys": keys})


async def destinations_with_work(sql: Sql, now: datetime) -> list[str]:
    keys: list[str] = await sql.scalar(_WITH_WORK, {"now": now})
    return keys


async def lock(transaction: Sql, key: str) -> Destination | None:
    return await _LOCK.first(transaction, key=key)


async def ready(
    sql: Sql, key: str, now: datetime, paused_ids: Sequence[int], limit: int
) -> list[Waiting]:
    """What is due, and behind no message of its thread that has been tried. Oldest first."""
    return await _READY.all(sql, key=key, now=now, paused_ids=paused_ids, limit=limit)


async def lease(
    transaction: Sql, key: str, token: int, until: datetime, message_ids: Mapping[int, int]
) -> list[Member]:
    """Take the destination, put these deliveries in these messages, and return their members."""
    assignment = {"ids": list(message_ids), "message_ids": list(message_ids.values())}
    await transaction.scalar(_ASSIGN, {"key": key, "lease": token, "until": until, **assignment})
    return await _MEMBERS.all(transaction, message_ids=list(set(message_ids.values())))


async def settle(
    transaction: Sql,
    destination: Destination,
    fates: Sequence[Fate],
    attempts: Sequence[Attempt],
    receipts: Mapping[int, str],
) -> None:
    writes, key = Writes(), destination.destination
    writes.put(tables.destinations, key, destination)
    writes.append(tables.attempts, attempts)
    for thread_id, receipt in receipts.items():
        row = {"alert_id": thread_id, "destination": key, "receipt": receipt}
        writes.put(tables.threads, thread_id, row)
    await writes.send(transaction)
    await transaction.scalar(_SETTLE, {"fates": to_json(fates)})


async def hurry(transaction: Sql, keys: Collection[str], now: datetime) -> None:
    """End the waiting of destinations that have recovered or been mended."""
    await transaction.scalar(_HURRY, {"keys": list(keys), "now": now})


async def failing(sql: Sql, since: datetime) -> list[Destination]:
    return await _FAILING.all(sql, since=since)


async def mark_reported(transaction: Sql, keys: Collection[str]) -> None:
    await transaction.scalar(_MARK_REPORTED, {"keys": list(keys)})
