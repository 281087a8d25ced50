"""Writing the roll-ups, and reading what goes into them. Figures are read in insights.py."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime

from sqlalchemy import text

from model.channels import ChannelKind
from model.incidents import TimelineKind
from model.insights import (
    NO_TEST,
    AlertTimes,
    CountedIncident,
    CountedMessage,
    DayKey,
    DayRollUp,
    RollUpState,
)
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class _Acknowledgements(Value, frozen=True):
    incident_id: int
    times: list[datetime]


_STATE = Query(RollUpState, "SELECT * FROM roll_up WHERE id = 1")
_LOCK = Query(RollUpState, "SELECT * FROM roll_up WHERE id = 1 FOR UPDATE")
_DAYS = Query(
    DayRollUp,
    """
    SELECT stored.* FROM unnest(
        CAST(:days AS date[]), CAST(:entity_ids AS integer[]), CAST(:test_ids AS integer[])
    ) AS wanted (day, entity_id, test_id), LATERAL (
        SELECT * FROM day_roll_ups
        WHERE (day, entity_id, test_id) = (wanted.day, wanted.entity_id, wanted.test_id) OFFSET 0
    ) AS stored
    """,
)
_COUNTED = Query(CountedIncident, "SELECT * FROM counted_incidents WHERE id = ANY(:ids)")
_ALERT_TIMES = Query(
    AlertTimes,
    """
    SELECT incident_id, entity_id, test_id, status_reason, opened_at, created_at,
        CASE WHEN status <> 'OPEN' THEN status_updated_at END AS closed_at,
        CASE WHEN status <> 'OPEN' THEN
            least(stopped_firing_at, (SELECT ended_at FROM faults WHERE id = alerts.id))
        END AS ended_at
    FROM alerts WHERE incident_id = ANY(:ids)
    """,
)
_ACKNOWLEDGEMENTS = Query(
    _Acknowledgements,
    f"""
    SELECT incident_id, array_agg(at ORDER BY at) AS times FROM timeline_entries
    WHERE incident_id = ANY(:ids) AND kind = '{TimelineKind.ACKNOWLEDGED}' GROUP BY incident_id
    """,
)
_UNCOUNTED_MESSAGES = Query(
    CountedMessage,
    f"""
    SELECT id, cardinality(entity_ids) > 1 AS is_shared, CAST(finished_at AS date) AS day,
        finished_at, entity_ids, test_ids, told_counts
    FROM (
        SELECT message_id AS id, min(finished_at) AS finished_at FROM (
            SELECT message_id, finished_at FROM deliveries
            WHERE finished_at >= :since AND status || '' = 'DELIVERED' AND alert_id + 0 > 0
                AND destination <> ALL(ARRAY(
                    SELECT 'channel:' || id FROM channels WHERE kind = ANY(:machine_kinds)
                ))
                AND NOT EXISTS (SELECT FROM counted_messages WHERE id = message_id OFFSET 0)
            ORDER BY finished_at LIMIT :limit
        ) AS delivered
        GROUP BY message_id
    ) AS message, LATERAL (
        SELECT array_agg(entity_id) AS entity_ids, array_agg(test_id) AS test_ids,
            array_agg(told_count) AS told_counts
        FROM (
            SELECT entity_ids[1] AS entity_id, coalesce(entity_ids[2], {NO_TEST}) AS test_id,
                count(DISTINCT alert_id) AS told_count
            FROM deliveries WHERE message_id = message.id AND alert_id + 0 > 0 GROUP BY 1, 2
        ) AS part
    ) AS parts
    """,
)
_FORGET = text("DELETE FROM counted_incidents WHERE id = ANY(:ids) RETURNING 1")
_AGE = text(
    """
    WITH deleted AS (
        DELETE FROM counted_incidents WHERE id = ANY(:ids) AND NOT is_shared
            AND NOT EXISTS (SELECT FROM alerts WHERE incident_id = counted_incidents.id OFFSET 0)
        RETURNING id
    )
    UPDATE counted_incidents SET is_aged = true
    WHERE id = ANY(:ids) AND NOT is_aged AND id NOT IN (TABLE deleted) RETURNING 1
    """
)
# A message is remembered while its deliveries are, since a person can have those sent again.
_DELETE_OLD = text(
    """
    WITH days AS (
        DELETE FROM day_roll_ups WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM day_roll_ups WHERE day < :oldest LIMIT :limit
        ))
        RETURNING 1
    ),
    incidents AS (
        DELETE FROM counted_incidents WHERE id = ANY(ARRAY(
            SELECT id FROM counted_incidents WHERE is_shared AND last_day < :oldest LIMIT :limit
        ))
        RETURNING 1
    ),
    messages AS (
        DELETE FROM counted_messages WHERE id = ANY(ARRAY(
            SELECT id FROM counted_messages
            WHERE (is_shared AND day < :oldest OR NOT is_shared AND day <= :delivered_by)
                AND NOT EXISTS (
                    SELECT FROM deliveries WHERE message_id = counted_messages.id OFFSET 0
                )
            LIMIT :limit
        ))
        RETURNING 1
    )
    SELECT greatest(
        (SELECT count(*) FROM days),
        (SELECT count(*) FROM incidents),
        (SELECT count(*) FROM messages)
    )
    """
)


async def read_state(sql: Sql) -> RollUpState:
    return (await _STATE.all(sql))[0]


async def lock(transaction: Sql) -> RollUpState:
    return (await _LOCK.all(transaction))[0]


def put_state(writes: Writes, state: RollUpState) -> None:
    writes.put(tables.roll_up, state.id, state)


async def days(sql: Sql, keys: Collection[DayKey]) -> dict[DayKey, DayRollUp]:
    """An empty one for each key that has none yet."""
    if not keys:
        return {}
    dates, entity_ids, test_ids = zip(*keys, strict=True)
    found = await _DAYS.all(sql, days=dates, entity_ids=entity_ids, test_ids=test_ids)
    stored = {each.key: each for each in found}
    return {key: stored.get(key) or DayRollUp(*key) for key in keys}


def put_day(writes: Writes, day: DayRollUp) -> None:
    writes.put(tables.day_roll_ups, day.key, day)


async def counted_incidents(sql: Sql, ids: Collection[int]) -> dict[int, CountedIncident]:
    return {each.id: each for each in await _COUNTED.all(sql, ids=list(ids))} if ids else {}


def put_incident(writes: Writes, incident: CountedIncident) -> None:
    writes.put(tables.counted_incidents, incident.id, incident)


async def forget_incidents(transaction: Sql, ids: Collection[int]) -> None:
    if ids:
        await transaction.scalar(_FORGET, {"ids": list(ids)})


async def age_incidents(transaction: Sql, ids: Collection[int]) -> None:
    """One that has no alert left, and lives on in a day's roll-up, is forgotten."""
    if ids:
        await transaction.scalar(_AGE, {"ids": list(ids)})


async def alert_times(sql: Sql, incident_ids: Collection[int]) -> dict[int, list[AlertTimes]]:
    found = defaultdict(list)
    for alert in await _ALERT_TIMES.all(sql, ids=list(incident_ids)) if incident_ids else ():
        found[alert.incident_id].append(alert)
    return found


async def acknowledgements(sql: Sql, incident_ids: Collection[int]) -> dict[int, list[datetime]]:
    found = await _ACKNOWLEDGEMENTS.all(sql, ids=list(incident_ids)) if incident_ids else ()
    return {each.incident_id: each.times for each in found}


async def uncounted_messages(sql: Sql, since: datetime, limit: int) -> list[CountedMessage]:
    """Whole messages that told people of alerts: those of the earliest `limit` deliveries."""
    kinds = [kind for kind in ChannelKind if not kind.is_for_people]
    return await _UNCOUNTED_MESSAGES.all(sql, since=since, machine_kinds=kinds, limit=limit)


def add_messages(writes: Writes, messages: Iterable[CountedMessage]) -> None:
    writes.append(tables.counted_messages, messages)


async def delete_old(transaction: Sql, oldest: date, delivered_by: date, limit: int) -> int:
    cutoffs = {"oldest": oldest, "delivered_by": delivered_by}
    deleted: int = await transaction.scalar(_DELETE_OLD, {**cutoffs, "limit": limit})
    return deleted
