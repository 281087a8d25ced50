"""How far each poll of an Airflow has read, and which process is at it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import text

from model.airflow import PollProgress
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes, rows_of, to_json

_OF_SOURCES = Query(PollProgress, "SELECT * FROM poll_progress WHERE source_id = ANY(:source_ids)")
_LEASE = text(
    """
    WITH leased AS (
        UPDATE poll_progress
        SET lease = :lease, leased_until = :until,
            due_at = CAST(:now AS timestamptz) + make_interval(secs => poll.interval_seconds)
        FROM airflow_polls AS poll
        WHERE poll.id = source_id AND source_id = ANY(:source_ids) AND poll.removed_at IS NULL
            AND coalesce(leased_until, due_at) <= :now
        RETURNING source_id
    )
    SELECT ARRAY(TABLE leased)
    """
)
# A poll that was asked for during this one stays due.
_FINISH = text(
    f"""
    WITH finished AS (
        UPDATE poll_progress AS old
        SET lease = NULL, leased_until = NULL, due_at = least(old.due_at, new.due_at),
            read_until = new.read_until, polled_at = new.polled_at, error = new.error,
            version = new.version, dag_count = new.dag_count, run_count = new.run_count
        FROM {rows_of(tables.poll_progress, "rows")} AS new
        WHERE old.source_id = new.source_id AND old.lease = new.lease
    )
    SELECT 1
    """
)
_MAKE_DUE = text("UPDATE poll_progress SET due_at = :now WHERE source_id = :source_id RETURNING 1")
_LAST_RUN = text(
    """
    SELECT max(run.ran_at) FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT ran_at FROM runs WHERE job_id = wanted.id ORDER BY ran_at DESC LIMIT 1
    ) AS run
    """
)


def put(writes: Writes, progress: PollProgress) -> None:
    writes.put(tables.poll_progress, progress.source_id, progress)


async def of_sources(sql: Sql, source_ids: Collection[int]) -> list[PollProgress]:
    return await _OF_SOURCES.all(sql, source_ids=list(source_ids))


async def lease_due(
    transaction: Sql, source_ids: Collection[int], lease: int, now: datetime, until: datetime
) -> list[PollProgress]:
    """Those that are due, or whose last lease has run out."""
    given = {"source_ids": list(source_ids), "lease": lease, "now": now, "until": until}
    leased = await transaction.scalar(_LEASE, given)
    return await of_sources(transaction, leased) if leased else []


async def finish(transaction: Sql, progress: PollProgress) -> None:
    """Does nothing if its lease has passed to another."""
    await transaction.scalar(_FINISH, {"rows": to_json([progress])})


async def make_due(transaction: Sql, source_id: int, now: datetime) -> None:
    await transaction.scalar(_MAKE_DUE, {"source_id": source_id, "now": now})


async def last_run_at(sql: Sql, job_ids: Collection[int]) -> datetime | None:
    moment: datetime | None = await sql.scalar(_LAST_RUN, {"job_ids": list(job_ids)})
    return moment
