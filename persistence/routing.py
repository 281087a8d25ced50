"""The router's place in the log, its decisions, and what it has put off."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import text

from model.alerts import Occurrence
from model.routing import Decision, DeferredAlert
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class RouterState(Value, frozen=True):
    id: int
    position: int
    last_delivery_id: int
    # Random, so that two installations' ids differ at a receiver that they share.
    installation: str


class SentDigest(Value, frozen=True):
    user_id: int
    view: str
    due_at: datetime


_STATE = Query(RouterState, "SELECT * FROM router WHERE id = 1")
_TRY_LOCK = Query(RouterState, "SELECT * FROM router WHERE id = 1 FOR UPDATE SKIP LOCKED")
_DEFERRED_AMONG = Query(DeferredAlert, "SELECT * FROM deferred_alerts WHERE alert_id = ANY(:ids)")
# They wait for the last of their kind, so that a backfill in many batches makes one digest.
_DEFERRED_DUE = Query(
    DeferredAlert,
    """
    SELECT * FROM deferred_alerts
    WHERE due_at <= :now AND (
        SELECT max(due_at) <= :now OR min(due_at) <= :overdue FROM deferred_alerts
    )
    ORDER BY position LIMIT :limit
    """,
)
_UNDEFER = text("WITH gone AS (DELETE FROM deferred_alerts WHERE alert_id = ANY(:ids)) SELECT 1")
_SENT_DIGESTS = Query(SentDigest, "SELECT * FROM sent_digests")
_OCCURRENCE_STARTS = Query(
    Occurrence,
    """
    SELECT alert_id, number, occurred_at, left(description, 4000) AS description, details
    FROM unnest(CAST(:alert_ids AS bigint[]), CAST(:numbers AS integer[]))
        AS wanted (alert_id, number)
    JOIN occurrences USING (alert_id, number)
    """,
)
_DECISIONS_AT = Query(Decision, "SELECT * FROM decisions WHERE position = ANY(:positions)")
_DECISIONS_OF_ALERTS = Query(
    Decision,
    """
    SELECT decision.* FROM unnest(CAST(:alert_ids AS bigint[])) AS wanted (id), LATERAL (
        SELECT * FROM decisions WHERE alert_id = wanted.id AND position < :before
        ORDER BY position DESC LIMIT :limit
    ) AS decision
    """,
)
_DELETE_OLD_DECISIONS = text(
    """
    WITH deleted AS (
        DELETE FROM decisions WHERE position = ANY(ARRAY(
            SELECT position FROM decisions WHERE position < (SELECT min(position) FROM events)
            LIMIT :limit
        ))
        RETURNING 1
    )
    SELECT count(*) FROM deleted
    """
)


async def installation(sql: Sql) -> str:
    return (await _STATE.all(sql))[0].installation


async def try_lock(transaction: Sql) -> RouterState | None:
    """None while another process is routing."""
    return await _TRY_LOCK.first(transaction)


def put_state(writes: Writes, state: RouterState) -> None:
    writes.put(tables.router, state.id, state)


def put_decision(writes: Writes, decision: Decision) -> None:
    writes.put(tables.decisions, decision.position, decision)


def defer(writes: Writes, deferred: Iterable[DeferredAlert]) -> None:
    for each in deferred:
        writes.put(tables.deferred_alerts, each.alert_id, each)


def put_sent_digest(writes: Writes, sent: SentDigest) -> None:
    writes.put(tables.sent_digests, (sent.user_id, sent.view), sent)


async def deferred_among(sql: Sql, alert_ids: Collection[int]) -> list[DeferredAlert]:
    return await _DEFERRED_AMONG.all(sql, ids=list(alert_ids)) if alert_ids else []


async def deferred_due(
    sql: Sql, now: datetime, overdue: datetime, limit: int
) -> list[DeferredAlert]:
    return await _DEFERRED_DUE.all(sql, now=now, overdue=overdue, limit=limit)


async def undefer(transaction: Sql, alert_ids: Collection[int]) -> None:
    if alert_ids:
        await transaction.scalar(_UNDEFER, {"ids": list(alert_ids)})


async def sent_digests(sql: Sql) -> list[SentDigest]:
    return await _SENT_DIGESTS.all(sql)


async def occurrence_starts(sql: Sql, keys: Collection[tuple[int, int]]) -> list[Occurrence]:
    """By alert id and number, with only the start of each description."""
    if not keys:
        return []
    alert_ids, numbers = zip(*keys, strict=True)
    return await _OCCURRENCE_STARTS.all(sql, alert_ids=alert_ids, numbers=numbers)


async def decisions_at(sql: Sql, positions: Sequence[int]) -> list[Decision]:
    return await _DECISIONS_AT.all(sql, positions=positions)


async def decisions_of_alerts(
    sql: Sql, alert_ids: Sequence[int], before: int, limit: int
) -> list[Decision]:
    return await _DECISIONS_OF_ALERTS.all(sql, alert_ids=alert_ids, before=before, limit=limit)


async def delete_old_decisions(transaction: Sql, limit: int) -> int:
    """They go with their events."""
    deleted: int = await transaction.scalar(_DELETE_OLD_DECISIONS, {"limit": limit})
    return deleted
