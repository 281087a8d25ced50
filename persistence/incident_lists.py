"""Pages and counts of incidents. One is in a list if any of its alerts meets the criteria."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import text

from model.alerts import AlertStatus
from model.entity_sets import EntitySet
from model.incidents import IncidentFilter, IncidentStatus, IncidentTally
from persistence.alert_criteria import Criteria, as_sql, is_member
from persistence.alert_plans import GATHERING, Plan, bounded, gathered
from persistence.database import Sql
from persistence.rows import cached_query

_ITS_ROW = "SELECT FROM incidents WHERE incidents.id = alerts.incident_id"


def _is_handled_so(wanted: IncidentFilter) -> tuple[str, dict[str, Any]]:
    """A condition on `alerts`."""
    conditions, parameters = ["true"], {}
    if wanted.status is IncidentStatus.OPEN:
        conditions.append("status = 'OPEN'")
    flags = {"acknowledged_at": wanted.is_acknowledged, "assignee_id": wanted.is_assigned}
    for column, is_set in flags.items():
        if is_set is not None:
            conditions.append(
                f"{'' if is_set else 'NOT'} EXISTS ({_ITS_ROW} AND {column} IS NOT NULL)"
            )
    if wanted.assignee_ids:
        conditions.append(f"EXISTS ({_ITS_ROW} AND assignee_id = ANY(:assignee_ids))")
        parameters["assignee_ids"] = wanted.assignee_ids
    return " AND ".join(conditions), parameters


def _is_closed_if_wanted(criteria: Criteria, wanted: IncidentFilter) -> str:
    """Asked once of each `matching` incident: of each alert, it would cost its size squared."""
    if wanted.status is not IncidentStatus.CLOSED:
        return "true"
    return f"""NOT EXISTS (
        SELECT FROM alerts WHERE alerts.incident_id = matching.incident_id
            AND status = '{AlertStatus.OPEN}' AND {as_sql(Criteria(hidden=criteria.hidden))[0]}
    )"""


async def _walk(
    sql: Sql, criteria: Criteria, wanted: IncidentFilter, last_id: int, **slicing: int
) -> list[int]:
    """Each hop ends at the first match of the next incident, and skips the rest of a storm."""
    (condition, parameters), (also, given) = bounded(criteria, last_id), _is_handled_so(wanted)
    select = f"""
        WITH RECURSIVE walk (incident_id, steps, is_listed) AS (
            SELECT CAST(:before AS bigint), CAST(:steps AS bigint), false
            UNION ALL
            SELECT matching.*, {_is_closed_if_wanted(criteria, wanted)} FROM walk, LATERAL (
                SELECT incident_id, walk.steps - step FROM (
                    SELECT *, row_number() OVER (ORDER BY incident_id DESC) AS step FROM alerts
                    WHERE incident_id < walk.incident_id ORDER BY incident_id DESC LIMIT walk.steps
                ) AS alerts
                WHERE {condition} AND {also} ORDER BY incident_id DESC LIMIT 1
            ) AS matching
        )
        SELECT ARRAY(SELECT incident_id FROM walk WHERE is_listed LIMIT :limit)
    """
    ids: list[int] = await sql.scalar(text(select), parameters | given | slicing)
    return ids


async def page(
    sql: Sql,
    criteria: Criteria,
    wanted: IncidentFilter,
    last_id: int,
    before: int,
    limit: int,
    plan: Plan = GATHERING,
) -> list[int]:
    slicing = {"before": before, "limit": limit}
    if plan.steps != 0:
        found = await _walk(sql, criteria, wanted, last_id, steps=plan.steps or 2**62, **slicing)
        if plan.steps is None or len(found) == limit:
            return found
    also, given = _is_handled_so(wanted)
    rows, parameters = gathered(criteria, last_id, plan, f"{also} AND incident_id + 0 < :before")
    select = f"""
        SELECT ARRAY(
            SELECT incident_id FROM (SELECT DISTINCT incident_id + 0 AS incident_id FROM {rows})
                AS matching
            WHERE {_is_closed_if_wanted(criteria, wanted)} ORDER BY incident_id DESC LIMIT :limit
        )
    """
    ids: list[int] = await sql.scalar(text(select), parameters | given | slicing)
    return ids


async def count(
    sql: Sql,
    criteria: Criteria,
    wanted: IncidentFilter,
    last_id: int,
    parts: Sequence[EntitySet] = (),
    plan: Plan = GATHERING,
) -> list[int]:
    """How many match, then how many have a matching alert on the entities of each part."""
    also, given = _is_handled_so(wanted)
    rows, parameters = gathered(criteria, last_id, plan, also)
    flags = ["incident_id"]
    for number, part in enumerate(parts):
        flags.append(f"bool_or({is_member('entity_id', f'part_{number}')}) AS part_{number}")
        parameters[f"part_{number}"] = part.bits
    counts = ["count(*)", *(f"count(*) FILTER (WHERE part_{n})" for n in range(len(parts)))]
    select = f"""
        SELECT ARRAY[{", ".join(counts)}] FROM (
            SELECT {", ".join(flags)} FROM {rows} GROUP BY incident_id
        ) AS matching
        WHERE {_is_closed_if_wanted(criteria, wanted)}
    """
    found: list[int] = await sql.scalar(text(select), parameters | given)
    return found


async def tallies(
    sql: Sql, visible: Criteria, ids: Sequence[int], last_id: int
) -> list[IncidentTally]:
    """The severities are those of its open alerts, if it has any."""
    condition, parameters = bounded(replace(visible, incident_ids=tuple(ids)), last_id)
    select = f"""
        SELECT incident_id, count(*) AS alert_count,
            count(*) FILTER (WHERE status = 'OPEN') AS open_count,
            coalesce(
                array_agg(DISTINCT severity) FILTER (WHERE status = 'OPEN'),
                array_agg(DISTINCT severity)
            ) AS severities,
            min(created_at) AS opened_at, max(status_updated_at) AS changed_at,
            coalesce(min(id) FILTER (WHERE status = 'OPEN'), min(id)) AS first_alert_id
        FROM alerts WHERE {condition} GROUP BY incident_id
    """
    return await cached_query(IncidentTally, select).all(sql, **parameters)
