"""The line of jobs that are watched, in the order in which each must next be looked at."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.watches import JobCheck, JobHistory
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_DUE = Query(
    JobCheck, "SELECT * FROM job_checks WHERE check_at <= :now ORDER BY check_at LIMIT :limit"
)
_SUCCESSES = "FROM runs WHERE job_id = wanted.id AND status = 'SUCCESS' AND type = 'FAILED_JOB'"
_HISTORIES = Query(
    JobHistory,
    f"""
    SELECT wanted.id AS job_id, period.*, (
        SELECT coalesce(json_agg(success), '[]') FROM (
            SELECT started_at, ended_at, ran_at {_SUCCESSES} ORDER BY ran_at DESC LIMIT :latest
        ) AS success
    ) AS latest
    FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT count(*), min(ran_at) AS first_at,
            extract(epoch FROM max(gap)) AS largest_gap_seconds
        FROM (
            SELECT ran_at, ran_at - lag(ran_at) OVER (ORDER BY ran_at) AS gap
            {_SUCCESSES} AND ran_at >= :since
        ) AS gaps
    ) AS period
    """,
)
_IDS = text("SELECT ARRAY(SELECT job_id FROM job_checks)")
_HURRY = text("UPDATE job_checks SET check_at = :now WHERE job_id = ANY(:job_ids) RETURNING 1")
_ENLIST = text(
    """
    INSERT INTO job_checks (job_id, check_at, is_overdue, is_unusual)
    SELECT unnest(CAST(:job_ids AS integer[])), :now, false, false
    ON CONFLICT (job_id) DO UPDATE SET check_at = excluded.check_at RETURNING 1
    """
)
_DELETE = text("DELETE FROM job_checks WHERE job_id = ANY(:job_ids) RETURNING 1")
_EXCUSE_DOWNTIME = text(
    """
    UPDATE job_checks SET excused_until = greatest(check_at, excused_until) + (:now - watched_at)
    FROM job_watch_clock
    -- As a subquery it is tested once, so no job is read unless there was an outage.
    WHERE (SELECT watched_at FROM job_watch_clock) < :down_before AND check_at > watched_at
    RETURNING 1
    """
)


def put(writes: Writes, check: JobCheck) -> None:
    writes.put(tables.job_checks, check.job_id, check)


def note_watching(writes: Writes, now: datetime) -> None:
    writes.put(tables.job_watch_clock, 1, {"id": 1, "watched_at": now})


async def excuse_downtime(transaction: Sql, now: datetime, down_before: datetime) -> None:
    """Move each deadline by the time since any process last watched, if that was so long ago."""
    await transaction.scalar(_EXCUSE_DOWNTIME, {"now": now, "down_before": down_before})


async def due(sql: Sql, now: datetime, limit: int) -> list[JobCheck]:
    return await _DUE.all(sql, now=now, limit=limit)


async def histories(
    sql: Sql, job_ids: Collection[int], latest: int, since: datetime
) -> list[JobHistory]:
    return await _HISTORIES.all(sql, job_ids=list(job_ids), latest=latest, since=since)


async def listed_ids(sql: Sql) -> list[int]:
    ids: list[int] = await sql.scalar(_IDS)
    return ids


async def hurry(transaction: Sql, job_ids: Collection[int], now: datetime) -> None:
    """Have those of these jobs that are in the line checked now."""
    if job_ids:
        await transaction.scalar(_HURRY, {"job_ids": list(job_ids), "now": now})


async def enlist(transaction: Sql, job_ids: Collection[int], now: datetime) -> None:
    """Have these jobs checked now, whether or not they are in the line."""
    await transaction.scalar(_ENLIST, {"job_ids": list(job_ids), "now": now})


async def delete(transaction: Sql, job_ids: Collection[int]) -> None:
    if job_ids:
        await transaction.scalar(_DELETE, {"job_ids": list(job_ids)})
