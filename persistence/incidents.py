"""Incidents by id, and their timelines. Lists are in incident_lists.py."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import text

from model.entity_sets import EntitySet
from model.incidents import Incident, TimelineEntry
from persistence import tables
from persistence.alert_criteria import Criteria, as_sql, is_member
from persistence.database import Sql
from persistence.rows import Query, Writes, cached_query, columns

_BY_ID = Query(Incident, "SELECT * FROM incidents WHERE id = ANY(:ids)")
_TO_REMIND = Query(
    Incident, "SELECT * FROM incidents WHERE remind_at <= :now ORDER BY remind_at LIMIT :limit"
)
_COMMENTS = "SELECT * FROM timeline_entries WHERE kind = 'COMMENTED'"
_COMMENT = Query(TimelineEntry, f"{_COMMENTS} AND number = :number")
_ANY_COMMENT = Query(TimelineEntry, f"{_COMMENTS} AND incident_id = :incident_id LIMIT 1")
_MERGES = "unnest(CAST(:ids AS bigint[]), CAST(:into_ids AS bigint[])) AS merge (id, into_id)"
_FOLLOW_MERGES = text(
    f"""
    WITH entries AS (
        UPDATE timeline_entries SET incident_id = into_id FROM {_MERGES}
        WHERE incident_id = merge.id
    )
    UPDATE incidents SET merged_into_id = into_id FROM {_MERGES} WHERE merged_into_id = merge.id
    RETURNING 1
    """
)
_DELETE_EMPTY = text(
    """
    WITH held AS (
        DELETE FROM faults WHERE is_held AND ended_at <= :cutoff
            AND NOT EXISTS (SELECT FROM alerts WHERE incident_id = faults.incident_id)
        RETURNING incident_id
    ),
    empty AS (
        SELECT ARRAY(
            SELECT id FROM unnest(CAST(:ids AS bigint[]) || ARRAY(TABLE held)) AS wanted (id)
            WHERE NOT EXISTS (SELECT FROM alerts WHERE incident_id = wanted.id)
        ) AS ids
    ),
    entries AS (DELETE FROM timeline_entries USING empty WHERE incident_id = ANY(ids)),
    merged AS (DELETE FROM incidents USING empty WHERE merged_into_id = ANY(ids))
    DELETE FROM incidents USING empty WHERE id = ANY(ids) RETURNING 1
    """
)


def put(writes: Writes, incident: Incident) -> None:
    writes.put(tables.incidents, incident.id, incident)


def put_entry(writes: Writes, entry: TimelineEntry) -> None:
    writes.put(tables.timeline_entries, entry.number, entry)


async def by_id(sql: Sql, ids: Collection[int]) -> dict[int, Incident]:
    """Whether one exists at all is told by its alerts."""
    stored = {each.id: each for each in await _BY_ID.all(sql, ids=list(ids))} if ids else {}
    return {each: stored.get(each) or Incident.alone(each) for each in ids}


async def comment(sql: Sql, number: int) -> TimelineEntry | None:
    return await _COMMENT.first(sql, number=number)


async def has_comment(sql: Sql, incident_id: int) -> bool:
    return await _ANY_COMMENT.first(sql, incident_id=incident_id) is not None


async def to_remind(sql: Sql, now: datetime, limit: int) -> list[Incident]:
    return await _TO_REMIND.all(sql, now=now, limit=limit)


async def follow_merges(transaction: Sql, into: Mapping[int, int]) -> None:
    """Hand what belonged to each merged incident on to its survivor."""
    if into:
        await transaction.scalar(_FOLLOW_MERGES, {"ids": list(into), "into_ids": [*into.values()]})


async def timelines(
    sql: Sql, ids: Sequence[int], hidden: EntitySet, before: tuple[datetime, int], limit: int
) -> list[TimelineEntry]:
    """An alert's opening and closing need no rows, since the alert itself says when.

    An entry about a hidden alert is left out, unless it explains what the viewer does see.
    """
    visible, parameters = as_sql(Criteria(hidden=hidden))
    blanks = "NULL, CAST('{}' AS integer[]), NULL, CAST('{}' AS integer[])"
    select = f"""
        SELECT entry.* FROM unnest(CAST(:ids AS bigint[])) AS wanted (id), LATERAL (
            SELECT * FROM (
                SELECT {columns(TimelineEntry)} FROM timeline_entries
                WHERE incident_id = wanted.id AND NOT EXISTS (
                    SELECT FROM unnest(entity_ids) AS guard WHERE {is_member("guard", "hidden")}
                ) AND (kind IN ('ROOT_CHANGED', 'WORSENED') OR NOT EXISTS (
                    SELECT FROM alerts WHERE alerts.id = alert_id AND ({visible}) IS NOT TRUE
                ))
                UNION ALL
                SELECT incident_id, 'ALERT_OPENED', created_at, id - {2**62}, NULL, id, {blanks}
                FROM alerts WHERE incident_id = wanted.id AND {visible}
                UNION ALL
                SELECT incident_id, 'ALERT_CLOSED', status_updated_at, changed_position,
                    status_updated_by_id, id, {blanks}
                FROM alerts WHERE incident_id = wanted.id AND status <> 'OPEN' AND {visible}
            ) AS entry
            WHERE (at, number) < (:before_at, :before_number)
            ORDER BY at DESC, number DESC LIMIT :limit
        ) AS entry
    """
    return await cached_query(TimelineEntry, select).all(
        sql, **parameters, ids=ids, before_at=before[0], before_number=before[1], limit=limit
    )


async def delete_empty(transaction: Sql, ids: Collection[int], cutoff: datetime) -> None:
    """Those of these that have no alert left, and those that only ever had held faults."""
    await transaction.scalar(_DELETE_EMPTY, {"ids": list(ids), "cutoff": cutoff})
