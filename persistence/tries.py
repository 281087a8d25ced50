"""The runs of an orchestrator's tasks, with what followed them."""

from collections.abc import Collection
from datetime import datetime, timedelta

from model.runs import Run
from model.values import Value
from persistence.database import Sql
from persistence.rows import Query


class Try(Value, frozen=True):
    run: Run
    # Whether a later try of it has begun.
    is_followed: bool
    # The longest that its task has lately waited between two tries.
    longest_wait_seconds: float | None

    @property
    def longest_wait(self) -> timedelta | None:
        return timedelta(seconds=self.longest_wait_seconds) if self.longest_wait_seconds else None


def _next_try(of: str, linked_by: str) -> str:
    return f"""
        SELECT coalesce(started_at, ran_at) AS began_at FROM runs AS later
        WHERE later.job_id = {of}.job_id AND later.ran_at >= coalesce({of}.started_at, {of}.ran_at)
            AND coalesce(later.attempt ->> '{linked_by}', later.attempt ->> 'parent_key')
                = coalesce({of}.attempt ->> '{linked_by}', {of}.attempt ->> 'parent_key')
            AND later.attempt ->> 'part' IS NOT DISTINCT FROM {of}.attempt ->> 'part'
            AND coalesce(CAST(later.attempt ->> 'number' AS integer), 1)
                > coalesce(CAST({of}.attempt ->> 'number' AS integer), 1)
        ORDER BY later.ran_at LIMIT 1
    """


def _tries(found: str) -> Query[Try]:
    """A try that a person began by clearing follows a held one, but shows no retry delay."""
    return Query(
        Try,
        f"""
        SELECT to_json(try) AS run,
            status = 'RETRIED' AND EXISTS ({_next_try("try", "series")}) AS is_followed,
            (
                SELECT extract(epoch FROM max(next.began_at - earlier.ran_at))
                FROM (
                    SELECT * FROM runs
                    WHERE try.status = 'RETRIED' AND job_id = try.job_id AND ran_at < try.ran_at
                    ORDER BY ran_at DESC LIMIT 200
                ) AS earlier, LATERAL ({_next_try("earlier", "parent_key")}) AS next
                WHERE CAST(earlier.attempt ->> 'is_wait_assumed' AS boolean)
            ) AS longest_wait_seconds
        FROM ({found}) AS try
        """,
    )


_OF_DAG_RUNS = _tries(
    """
    SELECT run.* FROM unnest(CAST(:task_ids AS integer[]), CAST(:keys AS bigint[]))
        AS wanted (task_id, parent_key), LATERAL (
        SELECT * FROM runs WHERE job_id = task_id AND awaited_until IS NOT NULL
        UNION ALL
        SELECT * FROM (
            SELECT * FROM runs WHERE job_id = task_id ORDER BY ran_at DESC LIMIT 16
        ) AS recent WHERE status = 'SUCCESS' AND attempt ->> 'part' IS NULL
    ) AS run
    WHERE CAST(run.attempt ->> 'parent_key' AS bigint) = wanted.parent_key
    """
)
_DUE = _tries("SELECT * FROM runs WHERE awaited_until <= :now")
_LATEST_OF_PARTS = Query(
    Run,
    """
    SELECT run.* FROM unnest(CAST(:task_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT DISTINCT ON (attempt ->> 'part') * FROM runs
        WHERE job_id = wanted.id AND attempt ->> 'part' IS NOT NULL
            AND status IN ('PARTIAL_SUCCESS', 'FAILED')
            AND (status = 'FAILED' OR trigger IS DISTINCT FROM 'backfill')
            AND ran_at > coalesce((
                SELECT max(ran_at) FROM runs WHERE job_id = wanted.id AND status = 'SUCCESS'
            ), '-infinity')
        ORDER BY attempt ->> 'part', ran_at DESC
    ) AS run
    """,
)


async def of_dag_runs(sql: Sql, wanted: Collection[tuple[int, int]]) -> list[Try]:
    """For each task and key of a DAG run, its tries there that wait, or that succeeded lately."""
    task_ids, keys = zip(*wanted, strict=True)
    return await _OF_DAG_RUNS.all(sql, task_ids=task_ids, keys=keys)


async def due(sql: Sql, now: datetime) -> list[Try]:
    return await _DUE.all(sql, now=now)


async def latest_of_parts(sql: Sql, task_ids: Collection[int]) -> list[Run]:
    """Each map index's last result since its task last succeeded. A backfill mends nothing."""
    return await _LATEST_OF_PARTS.all(sql, task_ids=list(task_ids))
