"""Pages and counts of incidents. One is in a list if any of its alerts meets the criteria."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import text

from model.alerts import AlertStatus
from model.entity_sets import EntitySet
from model.incidents import IncidentFilter, IncidentStatus, IncidentTally
from persistence.alert_criteria import Criteria, as_sql, is_member
from persistence.database import Sql
from persistence.rows import cached_query

_ITS_ROW = "SELECT FROM incidents WHERE incidents.id = alerts.incident_id"


def _where(criteria: Criteria, wanted: IncidentFilter, last_id: int) -> tuple[str, dict[str, Any]]:
    condition, parameters = as_sql(criteria)
    conditions = [condition, "alerts.id + 0 <= :last_id"]
    if wanted.status is IncidentStatus.OPEN:
        conditions.append("status = 'OPEN'")
    elif wanted.status:
        still_open, also = as_sql(Criteria(hidden=criteria.hidden))
        parameters |= also
        conditions.append(
            f"""NOT EXISTS (
                SELECT FROM alerts AS other WHERE other.incident_id = alerts.incident_id
                    AND status = '{AlertStatus.OPEN}' AND {still_open}
            )"""
        )
    flags = {"acknowledged_at": wanted.is_acknowledged, "assignee_id": wanted.is_assigned}
    for column, is_set in flags.items():
        if is_set is not None:
            conditions.append(
                f"{'' if is_set else 'NOT'} EXISTS ({_ITS_ROW} AND {column} IS NOT NULL)"
            )
    if wanted.assignee_ids:
        conditions.append(f"EXISTS ({_ITS_ROW} AND assignee_id = ANY(:assignee_ids))")
        parameters["assignee_ids"] = wanted.assignee_ids
    return " AND ".join(conditions), {**parameters, "last_id": last_id}


async def page(
    sql: Sql, criteria: Criteria, wanted: IncidentFilter, last_id: int, before: int, limit: int
) -> list[int]:
    condition, parameters = _where(criteria, wanted, last_id)
    select = f"""
        SELECT ARRAY(
            SELECT DISTINCT incident_id FROM alerts WHERE {condition} AND incident_id < :before
            ORDER BY incident_id DESC LIMIT :limit
        )
    """
    ids: list[int] = await sql.scalar(text(select), parameters | {"before": before, "limit": limit})
    return ids


async def count(
    sql: Sql,
    criteria: Criteria,
    wanted: IncidentFilter,
    last_id: int,
    parts: Sequence[EntitySet] = (),
) -> list[int]:
    """How many match, then how many have a matching alert on the entities of each part."""
    condition, parameters = _where(criteria, wanted, last_id)
    flags = ["true AS part"]
    for number, part in enumerate(parts):
        flags.append(f"bool_or({is_member('entity_id', f'part_{number}')}) AS part_{number}")
        parameters[f"part_{number}"] = part.bits
    counts = ["count(*)", *(f"count(*) FILTER (WHERE part_{n})" for n in range(len(parts)))]
    select = f"""
        SELECT ARRAY[{", ".join(counts)}] FROM (
            SELECT {", ".join(flags)} FROM alerts WHERE {condition} GROUP BY incident_id
        ) AS matching
    """
    found: list[int] = await sql.scalar(text(select), parameters)
    return found


async def tallies(
    sql: Sql, visible: Criteria, ids: Sequence[int], last_id: int
) -> list[IncidentTally]:
    """The severities are those of its open alerts, if it has any."""
    condition, parameters = _where(
        replace(visible, incident_ids=tuple(ids)), IncidentFilter(), last_id
    )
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
