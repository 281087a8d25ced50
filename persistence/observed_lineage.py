from collections.abc import Collection
from datetime import datetime

from model.shapes import ObservedLineage
from model.values import Value
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class _Start(Value, frozen=True):
    job_id: int
    at: datetime


_OF_JOBS = Query(ObservedLineage, "SELECT * FROM observed_lineage WHERE job_id = ANY(:job_ids)")
_STARTS = Query(
    _Start,
    """
    SELECT run.* FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT job_id, coalesce(started_at, ran_at) AS at FROM runs
        WHERE job_id = wanted.id AND status = 'SUCCESS'
        ORDER BY ran_at DESC OFFSET CAST(:count AS integer) - 1 LIMIT 1
    ) AS run
    """,
)


def put(writes: Writes, observed: ObservedLineage) -> None:
    writes.put(tables.observed_lineage, observed.job_id, observed)


async def of_jobs(sql: Sql, job_ids: Collection[int]) -> list[ObservedLineage]:
    return await _OF_JOBS.all(sql, job_ids=list(job_ids)) if job_ids else []


async def starts_of_successes(
    sql: Sql, job_ids: Collection[int], count: int
) -> dict[int, datetime]:
    """When the oldest of each job's last `count` successes began, if it has that many."""
    found = await _STARTS.all(sql, job_ids=list(job_ids), count=count)
    return {each.job_id: each.at for each in found}
