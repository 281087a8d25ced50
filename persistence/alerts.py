"""Alerts by id or key, and what hangs from them. Lists are in alert_lists.py."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from msgspec.structs import astuple
from sqlalchemy import text

from model.alerts import (
    OCCURRENCES_KEPT_AT_EACH_END,
    Alert,
    AlertStatus,
    AlertType,
    Occurrence,
    StatusChange,
    search_text,
)
from model.severity import Severity
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, columns

ALERT_COLUMNS = columns(Alert)


class _AlertRow(Alert, frozen=True, omit_defaults=False):
    search_text: str = ""
    changed_position: int = 0


class Tally(Value, frozen=True):
    """How many alerts that are alike in these ways each pair of entity and test has."""

    status: AlertStatus
    type: AlertType
    severity: Severity
    environment: str | None
    entity_ids: list[int]
    test_ids: list[int | None]
    counts: list[int]


_BY_ID = Query(Alert, f"SELECT {ALERT_COLUMNS} FROM alerts WHERE id = ANY(:ids)")
_OF_INCIDENTS = Query(Alert, f"SELECT {ALERT_COLUMNS} FROM alerts WHERE incident_id = ANY(:ids)")
_UNCHANGED_SINCE = Query(
    Alert,
    f"SELECT {ALERT_COLUMNS} FROM alerts WHERE id = ANY(:ids) AND changed_position <= :position",
)
# As a literal, a test's status would let the planner scan the index of all open alerts.
_OPEN_REPORTED_BY = Query(
    Alert,
    f"""
    SELECT alert.* FROM unnest(CAST(:ids AS integer[])) AS wanted (id), LATERAL (
        SELECT {ALERT_COLUMNS} FROM alerts
        WHERE entity_id = wanted.id AND status = 'OPEN' AND test_id IS NULL
            AND type <> 'DISTRIBUTION_ANOMALY'
        UNION ALL
        SELECT {ALERT_COLUMNS} FROM alerts WHERE test_id = wanted.id AND status = (SELECT 'OPEN')
    ) AS alert
    """,
)
_OPEN_ANOMALIES = Query(
    Alert,
    f"""
    SELECT alert.* FROM unnest(CAST(:ids AS integer[]), CAST(:subjects AS text[]))
        AS wanted (id, subject), LATERAL (
        SELECT {ALERT_COLUMNS} FROM alerts WHERE entity_id = wanted.id AND status = 'OPEN'
            AND type = 'DISTRIBUTION_ANOMALY' AND subject = wanted.subject LIMIT 1
    ) AS alert
    """,
)
_TALLIES = Query(
    Tally,
    """
    SELECT status, type, severity, environment, array_agg(entity_id) AS entity_ids,
        array_agg(test_id) AS test_ids, array_agg(count) AS counts
    FROM (
        SELECT status, type, severity, environment, entity_id, test_id, count(*) FROM alerts
        GROUP BY entity_id, test_id, status, type, severity, environment
    ) AS counted
    GROUP BY status, type, severity, environment
    """,
)
_OCCURRENCES = Query(
    Occurrence,
    """
    SELECT occurrence.* FROM unnest(CAST(:alert_ids AS bigint[])) AS wanted (id), LATERAL (
        SELECT * FROM occurrences WHERE alert_id = wanted.id AND number < :before
        ORDER BY number DESC LIMIT :limit
    ) AS occurrence
    """,
)
_STATUS_CHANGES = Query(
    StatusChange,
    "SELECT * FROM status_changes WHERE alert_id = ANY(:alert_ids) ORDER BY alert_id, version",
)
_THIN_OCCURRENCES = text(
    f"""
    WITH deleted AS (
        DELETE FROM occurrences
        USING unnest(CAST(:ids AS bigint[]), CAST(:counts AS integer[])) AS alert (id, count)
        WHERE alert_id = alert.id AND number > {OCCURRENCES_KEPT_AT_EACH_END}
            AND number <= alert.count - {OCCURRENCES_KEPT_AT_EACH_END}
    )
    SELECT 1
    """
)
_RESOLVED_BEFORE = Query(
    Alert,
    f"""
    SELECT {ALERT_COLUMNS} FROM alerts WHERE status <> 'OPEN' AND status_updated_at <= :cutoff
        AND changed_position <= (SELECT position FROM router WHERE id = 1)
        AND NOT EXISTS (
            SELECT FROM alerts AS other
            WHERE other.incident_id = alerts.incident_id AND other.status || '' = 'OPEN'
        )
        AND NOT EXISTS (
            SELECT FROM briefings
            WHERE thread_id = alerts.id AND (open_count > 0 OR flapping_id > 0)
        )
    ORDER BY status_updated_at LIMIT :limit
    """,
)
_DELETE = text(
    """
    WITH occurrences AS (DELETE FROM occurrences WHERE alert_id = ANY(:ids)),
    status_changes AS (DELETE FROM status_changes WHERE alert_id = ANY(:ids)),
    listeners AS (DELETE FROM listeners WHERE alert_id = ANY(:ids)),
    threads AS (DELETE FROM threads WHERE alert_id = ANY(:ids)),
    briefings AS (DELETE FROM briefings WHERE thread_id = ANY(:ids)),
    faults AS (DELETE FROM faults WHERE id = ANY(:ids)),
    alerts AS (DELETE FROM alerts WHERE id = ANY(:ids))
    SELECT 1
    """
)


def put(writes: Writes, alert: Alert, entity_oddrn: str, position: int) -> None:
    row = _AlertRow(*astuple(alert), search_text(alert.summary, entity_oddrn), position)  # type: ignore[call-arg]
    writes.put(tables.alerts, alert.id, row)


def add_occurrences(writes: Writes, occurrences: Iterable[Occurrence]) -> None:
    writes.append(tables.occurrences, occurrences)


def add_status_change(writes: Writes, change: StatusChange) -> None:
    writes.append(tables.status_changes, (change,))


async def by_id(sql: Sql, ids: Collection[int]) -> list[Alert]:
    return await _BY_ID.all(sql, ids=list(ids)) if ids else []


async def of_incidents(sql: Sql, ids: Collection[int]) -> list[Alert]:
    return await _OF_INCIDENTS.all(sql, ids=list(ids))


async def open_reported_by(sql: Sql, ids: Collection[int]) -> list[Alert]:
    """The open alerts of these tests, and those on these entities from no test or anomaly."""
    return await _OPEN_REPORTED_BY.all(sql, ids=list(ids)) if ids else []


async def open_anomalies(sql: Sql, keys: Collection[tuple[int, str]]) -> list[Alert]:
    ids, subjects = [key[0] for key in keys], [key[1] for key in keys]
    return await _OPEN_ANOMALIES.all(sql, ids=ids, subjects=subjects) if keys else []


async def tallies(snapshot: Sql) -> list[Tally]:
    return await _TALLIES.all(snapshot)


async def occurrences(
    sql: Sql, alert_ids: Sequence[int], before: int, limit: int
) -> list[Occurrence]:
    return await _OCCURRENCES.all(sql, alert_ids=alert_ids, before=before, limit=limit)


async def status_changes(sql: Sql, alert_ids: Sequence[int]) -> list[StatusChange]:
    return await _STATUS_CHANGES.all(sql, alert_ids=alert_ids)


async def thin_occurrences(transaction: Sql, counts: Mapping[int, int]) -> None:
    """Keep only the first and last occurrences of alerts that now have these counts."""
    parameters = {"ids": list(counts), "counts": list(counts.values())}
    await transaction.scalar(_THIN_OCCURRENCES, parameters)


async def resolved_before(sql: Sql, cutoff: datetime, limit: int) -> list[Alert]:
    return await _RESOLVED_BEFORE.all(sql, cutoff=cutoff, limit=limit)


async def delete(transaction: Sql, ids: Collection[int]) -> None:
    await transaction.scalar(_DELETE, {"ids": list(ids)})


async def unchanged_since(sql: Sql, ids: Collection[int], position: int) -> list[Alert]:
    return await _UNCHANGED_SINCE.all(sql, ids=list(ids), position=position) if ids else []
