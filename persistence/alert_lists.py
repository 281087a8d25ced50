"""Pages and counts of the alerts that meet some criteria."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace
from sqlalchemy import text

from model.alerts import Alert, AlertOrder, AlertStatus
from model.entity_sets import EntitySet
from model.values import Value
from persistence.alert_criteria import Criteria, as_sql, is_member
from persistence.alert_plans import GATHERING, Plan, bounded, gathered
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


def _ordered(wanted: Slice) -> tuple[str, str, dict[str, Any]]:
    """The condition that a row comes after the cursor, the order, and their parameters."""
    column, parameters = wanted.order.attribute, dict[str, Any](limit=wanted.limit)
    is_later = "true"
    if wanted.before:
        is_later = f"({column}, alerts.id) < (:before_at, :before_id)"
        parameters["before_at"], parameters["before_id"] = wanted.before
    return is_later, f"ORDER BY {column} DESC, id DESC", parameters


async def _rows(sql: Sql, select: str, wanted: Slice, **parameters: Any) -> list[Alert]:
    if wanted.skip:
        select, parameters["skip"] = f"SELECT * FROM ({select}) AS page OFFSET :skip", wanted.skip
    return await cached_query(Alert, select).all(sql, **parameters)


def _on_its_index(criteria: Criteria, order: AlertOrder) -> Criteria:
    if order is AlertOrder.OPENED:
        return Criteria(until=criteria.until)
    return Criteria(since=criteria.since, last_occurred_before=criteria.last_occurred_before)


async def _walk(sql: Sql, criteria: Criteria, wanted: Slice, steps: int | None) -> list[Alert]:
    """Down the index of each status."""
    condition, parameters = bounded(replace(criteria, statuses=None), wanted.last_id)
    is_later, newest_first, slicing = _ordered(wanted)
    if steps is None:
        kept, condition = condition, "true"
    else:
        kept = as_sql(_on_its_index(criteria, wanted.order))[0]
    # A literal lets Postgres keep one plan, where planning takes longer than the walk. It is a
    # power of two, so that there are few statements.
    most = 1 << ((steps or wanted.limit) - 1).bit_length()
    walks = " UNION ALL ".join(
        f"(SELECT {ALERT_COLUMNS}, search_text FROM alerts "
        f"WHERE status = '{status}' AND {kept} AND {is_later} {newest_first} LIMIT {most})"
        for status in AlertStatus
        if status in (criteria.statuses or AlertStatus)
    )
    select = f"""
        SELECT {ALERT_COLUMNS} FROM (
            SELECT * FROM ({walks}) AS alerts {newest_first} LIMIT {most}
        ) AS alerts
        WHERE {condition} {newest_first} LIMIT :limit
    """
    return await _rows(sql, select, wanted, **parameters, **slicing)


async def page(sql: Sql, criteria: Criteria, wanted: Slice, plan: Plan) -> list[Alert]:
    if plan.entity_ids is not None and not plan.entity_ids:
        return []
    if plan.steps != 0:
        found = await _walk(sql, criteria, wanted, plan.steps)
        if plan.steps is None or len(found) == wanted.limit - wanted.skip:
            return found
    is_later, newest_first, slicing = _ordered(wanted)
    rows, parameters = gathered(criteria, wanted.last_id, plan, is_later)
    select = f"""
        SELECT {ALERT_COLUMNS} FROM alerts WHERE id = ANY(ARRAY(
            SELECT id FROM (SELECT id, {wanted.order.attribute} FROM {rows} OFFSET 0) AS found
            {newest_first} LIMIT :limit
        )) {newest_first}
    """
    return await _rows(sql, select, wanted, **parameters, **slicing)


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
    condition, parameters = bounded(criteria, wanted.last_id)
    is_later, newest_first, slicing = _ordered(wanted)
    rows = _under_each(ALERT_COLUMNS, f"{condition} AND {is_later}", f"{newest_first} LIMIT :limit")
    select = f"SELECT found.*, wanted.entity AS listed_under FROM {rows}"
    alerts: list[ListedAlert] = await cached_query(ListedAlert, select).all(
        sql, **parameters, **slicing, entity_ids=entity_ids
    )
    return alerts


async def count_for_each(
    sql: Sql, criteria: Criteria, last_id: int, entity_ids: Sequence[int]
) -> dict[int, int]:
    condition, parameters = bounded(criteria, last_id)
    select = f"SELECT wanted.entity AS key, count FROM {_under_each('count(*)', condition)}"
    counts = await cached_query(_Count, select).all(sql, **parameters, entity_ids=entity_ids)
    return {row.key: row.count for row in counts}


async def count(
    sql: Sql, criteria: Criteria, last_id: int, plan: Plan, parts: Sequence[EntitySet] = ()
) -> list[int]:
    """How many alerts match, then how many of those are on the entities of each part."""
    rows, parameters = gathered(criteria, last_id, plan)
    counts = ["count(*)"]
    for number, part in enumerate(parts):
        counts.append(f"count(*) FILTER (WHERE {is_member('entity_id', f'part_{number}')})")
        parameters[f"part_{number}"] = part.bits
    select = f"SELECT ARRAY[{', '.join(counts)}] FROM {rows}"
    found: list[int] = await sql.scalar(text(select), parameters)
    return found


async def ids(sql: Sql, criteria: Criteria, last_id: int) -> list[int]:
    rows, parameters = gathered(criteria, last_id, GATHERING)
    select = f"SELECT ARRAY(SELECT id FROM {rows} ORDER BY id + 0)"
    found: list[int] = await sql.scalar(text(select), parameters)
    return found
