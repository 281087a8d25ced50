"""Sums of the roll-ups, over the entities that a reader sees and asks about."""

from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from typing import Any

from sqlalchemy import text

from model.entity_sets import EntitySet
from model.insights import Days, Period
from model.values import Ids, Value
from persistence.alert_criteria import Criteria, as_sql
from persistence.database import Sql
from persistence.rows import cached_query

NO_OWNER = 0


class Scope(Value, frozen=True):
    days: Days
    within: EntitySet | None
    hidden: EntitySet | None
    # Whether a newer one is hidden is not yet known to this process.
    last_entity_id: int


class Sums(Value, frozen=True):
    key: int
    alert_count: int
    incident_count: int
    message_count: int
    told_count: int
    acknowledge_seconds: list[int]
    resolve_seconds: list[int]


# Looked up by subscript: a join with a parameter is planned without knowing its size.
_OWNERS_OF_ENTITY = """unnest((CAST(:owner_ids AS integer[]))[
    (CAST(:owner_starts AS integer[]))[entity_id] :
    (CAST(:owner_starts AS integer[]))[entity_id + 1] - 1
])"""


def _joined(seconds: str) -> str:
    return f"CAST('[' || coalesce(string_agg({seconds}, ','), '') || ']' AS json)"


def _select(condition: str, whose: str, key: str) -> str:
    """What is shared counts once for each value of `whose`. `key` may use that, and `day`."""
    return f"""
        SELECT {key} AS key, sum(alerts) AS alert_count, sum(incidents) AS incident_count,
            sum(messages) AS message_count, sum(told) AS told_count,
            {_joined("acknowledged")} AS acknowledge_seconds,
            {_joined("resolved")} AS resolve_seconds
        FROM (
            SELECT day, {whose} AS whose, alert_count AS alerts, incident_count AS incidents,
                message_count AS messages, told_count AS told,
                CASE WHEN cardinality(acknowledge_seconds) > 0
                    THEN array_to_string(acknowledge_seconds, ',') END AS acknowledged,
                CASE WHEN cardinality(resolve_seconds) > 0
                    THEN array_to_string(resolve_seconds, ',') END AS resolved
            FROM day_roll_ups WHERE day BETWEEN :first AND :last AND {condition}
            UNION ALL
            SELECT day, whose, 0, 1, 0, 0, CAST(acknowledged AS text), CAST(resolved AS text)
            FROM counted_incidents, LATERAL (
                SELECT min(day) AS day, whose, min(acknowledgement) - min(start) AS acknowledged,
                    CASE WHEN NOT bool_or(is_open) AND max(resolution) IS NOT NULL
                        THEN greatest(max(resolution) - min(start), 0) END AS resolved
                FROM (
                    SELECT *, {whose} AS whose FROM (
                        SELECT unnest(entity_ids) AS entity_id, unnest(test_ids) AS test_id,
                            unnest(days) AS day, unnest(are_open) AS is_open,
                            unnest(starts) AS start, unnest(acknowledgements) AS acknowledgement,
                            unnest(resolutions) AS resolution
                    ) AS part
                    WHERE {condition}
                ) AS part
                GROUP BY whose
            ) AS incident
            WHERE is_shared AND last_day >= :first AND first_day <= :last
                AND day BETWEEN :first AND :last
            UNION ALL
            SELECT day, whose, 0, 0, 1, told, NULL, NULL FROM counted_messages, LATERAL (
                SELECT whose, CAST(sum(told) AS integer) AS told FROM (
                    SELECT told, {whose} AS whose FROM (
                        SELECT unnest(entity_ids) AS entity_id, unnest(test_ids) AS test_id,
                            unnest(told_counts) AS told
                    ) AS part
                    WHERE {condition}
                ) AS part
                GROUP BY whose
            ) AS message
            WHERE is_shared AND day BETWEEN :first AND :last
        ) AS counted
        GROUP BY 1
    """


def _where(scope: Scope) -> tuple[str, dict[str, Any]]:
    days = scope.days
    condition, parameters = as_sql(Criteria(within=scope.within, hidden=scope.hidden))
    known = "greatest(entity_id, test_id) <= :last_id"
    bounds = {"first": days.first, "last": days.last, "last_id": scope.last_entity_id}
    return f"{known} AND {condition}", parameters | bounds


async def _sums(sql: Sql, scope: Scope, whose: str, key: str, **more: Any) -> dict[int, Sums]:
    condition, parameters = _where(scope)
    found = await cached_query(Sums, _select(condition, whose, key)).all(sql, **parameters, **more)
    return {each.key: each for each in found}


async def total(sql: Sql, scope: Scope) -> Sums | None:
    return (await _sums(sql, scope, "0", "whose")).get(0)


async def by_period(sql: Sql, scope: Scope, period: Period) -> dict[date, Sums]:
    """By the first day of each whole period."""
    start = f"CAST(date_trunc('{period}', CAST(day AS timestamp)) AS date)"
    found = await _sums(sql, scope, "0", f"{start} - DATE '0001-01-01' + 1")
    return {date.fromordinal(key): sums for key, sums in found.items()}


async def by_owner(sql: Sql, scope: Scope, owners: Sequence[Ids]) -> dict[int, Sums]:
    """`owners` has those of each entity, in order of id from 1."""
    lookup = {
        "owner_ids": [each for ids in owners for each in ids or (NO_OWNER,)],
        "owner_starts": list(accumulate((len(ids) or 1 for ids in owners), initial=1)),
    }
    return await _sums(sql, scope, _OWNERS_OF_ENTITY, "whose", **lookup)


async def by_entity(sql: Sql, scope: Scope) -> dict[int, Sums]:
    return await _sums(sql, scope, "entity_id", "whose")


async def noisiest(sql: Sql, scope: Scope, limit: int) -> list[int]:
    condition, parameters = _where(scope)
    select = f"""
        SELECT ARRAY(
            SELECT entity_id FROM day_roll_ups
            WHERE day BETWEEN :first AND :last AND {condition}
            GROUP BY entity_id HAVING sum(alert_count) > 0
            ORDER BY sum(alert_count) DESC, entity_id LIMIT :limit
        )
    """
    ids: list[int] = await sql.scalar(text(select), parameters | {"limit": limit})
    return ids
