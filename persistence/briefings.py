"""Who has been told of each alert, and what each has heard of its incident."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import text

from model.routing import Briefing, Listener
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, to_json


class Placing(Value, frozen=True):
    alert_id: int
    incident_id: int


class Known(Value, frozen=True):
    """A thread in which a destination is hearing of an incident."""

    incident_id: int
    thread_id: int
    destination: str
    # How many of the incident's alerts have yet to end in it.
    open_count: int


class Move(Value, frozen=True):
    destination: str
    thread_id: int
    into_id: int
    bundle: str


_PLACINGS = Query(Placing, "SELECT id AS alert_id, incident_id FROM alerts WHERE id = ANY(:ids)")
_LISTENERS = Query(Listener, "SELECT * FROM listeners WHERE alert_id = ANY(:alert_ids)")
_WAITING = Query(Listener, "SELECT * FROM listeners WHERE awaits_end AND thread_id = ANY(:ids)")
_KNOWN = Query(
    Known,
    """
    SELECT incident_id, thread_id, destination, waiting AS open_count FROM (
        SELECT incident_id, thread_id, destination, count(*) FILTER (WHERE awaits_end) AS waiting
        FROM alerts JOIN listeners ON alert_id = alerts.id WHERE incident_id = ANY(:ids)
        GROUP BY incident_id, thread_id, destination
    ) AS heard JOIN briefings USING (thread_id, destination)
    WHERE waiting > 0 OR flapping_id IS NOT NULL ORDER BY thread_id
    """,
)
# A digest that the dispatcher is taking goes where it was.
_MOVE = text(
    """
    WITH moves AS (
        SELECT * FROM json_to_recordset(CAST(:moves AS json))
            AS move (destination text, thread_id bigint, into_id bigint, bundle text)
    ),
    moved AS (
        UPDATE listeners SET thread_id = into_id FROM moves
        WHERE awaits_end AND listeners.thread_id = moves.thread_id
            AND listeners.destination = moves.destination
    ),
    waiting AS (
        SELECT id, into_id, moves.bundle FROM deliveries JOIN moves USING (thread_id, destination)
        WHERE status <> 'DELIVERED' AND message_id IS NULL AND due_at > :now
        FOR UPDATE OF deliveries SKIP LOCKED
    ),
    digests AS (
        UPDATE deliveries SET thread_id = into_id, bundle = waiting.bundle FROM waiting
        WHERE deliveries.id = waiting.id
    )
    SELECT 1
    """
)
_OF_THREADS = Query(Briefing, "SELECT * FROM briefings WHERE thread_id = ANY(:ids)")
_TO_ESCALATE = Query(Briefing, "SELECT * FROM briefings WHERE escalate_at <= :now LIMIT :limit")


def put_listener(writes: Writes, listener: Listener) -> None:
    writes.put(tables.listeners, (listener.alert_id, listener.destination), listener)


def put(writes: Writes, briefing: Briefing) -> None:
    writes.put(tables.briefings, (briefing.thread_id, briefing.destination), briefing)


async def incident_ids(sql: Sql, alert_ids: Collection[int]) -> dict[int, int]:
    found = await _PLACINGS.all(sql, ids=list(alert_ids)) if alert_ids else []
    return {each.alert_id: each.incident_id for each in found}


async def listeners(sql: Sql, alert_ids: Collection[int]) -> list[Listener]:
    return await _LISTENERS.all(sql, alert_ids=list(alert_ids)) if alert_ids else []


async def waiting_in(sql: Sql, thread_ids: Collection[int]) -> list[Listener]:
    return await _WAITING.all(sql, ids=list(thread_ids))


async def known(sql: Sql, incident_ids: Collection[int]) -> list[Known]:
    return await _KNOWN.all(sql, ids=list(incident_ids)) if incident_ids else []


async def of_threads(sql: Sql, thread_ids: Collection[int]) -> list[Briefing]:
    return await _OF_THREADS.all(sql, ids=list(thread_ids)) if thread_ids else []


async def to_escalate(sql: Sql, now: datetime, limit: int) -> list[Briefing]:
    return await _TO_ESCALATE.all(sql, now=now, limit=limit)


async def move(transaction: Sql, moves: Sequence[Move], now: datetime) -> None:
    """Hand the open alerts of each thread, and what waits for its digest, on to another."""
    await transaction.scalar(_MOVE, {"moves": to_json(moves), "now": now})
