"""Pages and counts of the alerts that meet some criteria.

Every query stops at `last_id`, the last alert that the caller's copy of the catalog accounts for.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace
from sqlalchemy import text

from model.alerts import Alert, AlertOrder, AlertStatus
from model.entity_sets import EntitySet
from model.values import Value
from persistence.alert_criteria import Criteria, as_sql, is_member
from persistence.alerts import ALERT_COLUMNS
from persistence.database import Sql
from persistence.rows import cached_query


class Slice(Value, frozen=True):
    order: AlertOrder
    before: tuple[datetime, int] | None
    limit: int
    last_id: int
    # How many of the first `limit` rows to leave out.
    skip: int = 0


class ListedAlert(Alert, frozen=True):
    listed_under: int = 0


class _Count(Value, frozen=True):
    key: int
    count: int


def _bounded(criteria: Criteria, last_id: int) -> tuple[str, dict[str, Any]]:
    condition, parameters = as_sql(criteria)
    # "+ 0" keeps the planner off the primary key.
    return f"{condition} AND alerts.id + 0 <= :last_id", {**parameters, "last_id": last_id}


def _sliced(criteria: Criteria, wanted: Slice) -> tuple[str, str, dict[str, Any]]:
    condition, parameters = _bounded(criteria, wanted.last_id)
    column = wanted.order.attribute
    parameters["limit"] = wanted.limit
    if wanted.before:
        condition += f" AND ({column}, alerts.id) < (:before_at, :before_id)"
        parameters["before_at"], parameters["before_id"] = wanted.before
    return condition, f"ORDER BY {column} DESC, id DESC LIMIT :limit", parameters


async def _rows(sql: Sql, select: str, wanted: Slice, **parameters: Any) -> list[Alert]:
    if wanted.skip:
        select, parameters["skip"] = f"SELECT * FROM ({select}) AS page OFFSET :skip", wanted.skip
    return await cached_query(Alert, select).all(sql, **parameters)


async def page_by_time(sql: Sql, criteria: Criteria, wanted: Slice) -> list[Alert]:
    """Walks the index of each status from the top: right when many alerts match."""
    condition, newest_first, parameters = _sliced(replace(criteria, statuses=None), wanted)
    walks = " UNION ALL ".join(
        f"(SELECT {ALERT_COLUMNS} FROM alerts WHERE status = '{status}' AND {condition} "
        f"{newest_first})"
        for status in AlertStatus
        if status in (criteria.statuses or AlertStatus)
    )
    select = f"SELECT * FROM ({walks}) AS alerts {newest_first}"
    return await _rows(sql, select, wanted, **parameters)


async def page_by_entity(
    sql: Sql, criteria: Criteria, wanted: Slice, entity_ids: Sequence[int]
) -> list[Alert]:
    """Sorts the alerts of the only entities that have any to give: right when few match."""
    condition, newest_first, parameters = _sliced(replace(criteria, within=None), wanted)
    select = f"""
        SELECT {ALERT_COLUMNS} FROM alerts WHERE id = ANY(ARRAY(
            SELECT found.id FROM unnest(CAST(:entity_ids AS integer[])) AS wanted (entity),
            LATERAL (
                SELECT id, {wanted.order.attribute} FROM alerts
                WHERE entity_id = wanted.entity AND {condition} OFFSET 0
            ) AS found {newest_first}
        )) {newest_first}
    """
    return await _rows(sql, select, wanted, **parameters, entity_ids=entity_ids)


async def page_by_incident(sql: Sql, criteria: Criteria, wanted: Slice) -> list[Alert]:
    condition, newest_first, parameters = _sliced(criteria, wanted)
    select = f"""
        SELECT * FROM (SELECT {ALERT_COLUMNS} FROM alerts WHERE {condition} OFFSET 0) AS alerts
        {newest_first}
    """
    return await _rows(sql, select, wanted, **parameters)


def _under_each(columns: str, condition: str, ending: str = "") -> str:
    return f"""
        unnest(CAST(:entity_ids AS integer[])) AS wanted (entity), LATERAL (
            SELECT {columns} FROM alerts
            WHERE (entity_id = wanted.entity OR test_id = wanted.entity) AND {condition} {ending}
        ) AS found
    """


async def page_for_each(
    sql: Sql, criteria: Criteria, wanted: Slice, entity_ids: Sequence[int]
) -> list[ListedAlert]:
    """For each entity, a page of the alerts that are on it or of which it is the test."""
    condition, newest_first, parameters = _sliced(criteria, wanted)
    rows = _under_each(ALERT_COLUMNS, condition, newest_first)
    select = f"SELECT found.*, wanted.entity AS listed_under FROM {rows}"
    alerts: list[ListedAlert] = await cached_query(ListedAlert, select).all(
        sql, **parameters, entity_ids=entity_ids
    )
    return alerts


async def count_for_each(
    sql: Sql, criteria: Criteria, last_id: int, entity_ids: Sequence[int]
) -> dict[int, int]:
    condition, parameters = _bounded(criteria, last_id)
    select = f"SELECT wanted.entity AS key, count FROM {_under_each('count(*)', condition)}"
    counts = await cached_query(_Count, select).all(sql, **parameters, entity_ids=entity_ids)
    return {row.key: row.count for row in counts}


async def count(
    sql: Sql, criteria: Criteria, last_id: int, parts: Sequence[EntitySet] = ()
) -> list[int]:
    """How many alerts match, then how many of those are on the entities of each part."""
    condition, parameters = _bounded(criteria, last_id)
    counts = ["count(*)"]
    for number, part in enumerate(parts):
        counts.append(f"count(*) FILTER (WHERE {is_member('entity_id', f'part_{number}')})")
        parameters[f"part_{number}"] = part.bits
    select = f"SELECT ARRAY[{', '.join(counts)}] FROM alerts WHERE {condition}"
    found: list[int] = await sql.scalar(text(select), parameters)
    return found


async def ids(sql: Sql, criteria: Criteria, last_id: int) -> list[int]:
    condition, parameters = _bounded(criteria, last_id)
    select = f"SELECT ARRAY(SELECT id FROM alerts WHERE {condition} ORDER BY id + 0)"
    found: list[int] = await sql.scalar(text(select), parameters)
    return found
