"""The run that last wrote a dataset before some moment, with its job's earlier successes."""

from collections.abc import Sequence
from datetime import datetime

from model.runs import Run
from model.values import Ids, Value
from model.watches import Success
from persistence.database import Sql
from persistence.rows import Query, to_json


class Wanted(Value, frozen=True):
    id: int
    dataset_id: int
    writer_ids: Ids
    at: datetime


class Found(Value, frozen=True):
    id: int
    run: Run
    earlier: list[Success]


# A dataset with runs of its own, such as a dbt model, is its own writer.
_LAST_WRITES = Query(
    Found,
    """
    SELECT wanted.id, to_json(latest) AS run, (
        SELECT coalesce(json_agg(success), '[]') FROM (
            SELECT started_at, ended_at, ran_at FROM runs
            WHERE job_id = latest.job_id AND ran_at < latest.ran_at
                AND status = 'SUCCESS' AND type = 'FAILED_JOB'
            ORDER BY ran_at DESC LIMIT :baseline
        ) AS success
    ) AS earlier
    FROM json_to_recordset(CAST(:wanted AS json))
        AS wanted (id bigint, dataset_id integer, writer_ids integer[], at timestamptz),
    LATERAL (
        SELECT run.* FROM unnest(wanted.writer_ids) AS writer (id), LATERAL (
            SELECT * FROM runs
            WHERE job_id = writer.id AND ran_at <= wanted.at AND type = 'FAILED_JOB'
                AND status IN ('SUCCESS', 'PARTIAL_SUCCESS', 'FAILED')
            ORDER BY ran_at DESC LIMIT 1
        ) AS run
        ORDER BY run.job_id = wanted.dataset_id DESC, run.ran_at DESC, run.job_id LIMIT 1
    ) AS latest
    """,
)


async def last_writes(sql: Sql, wanted: Sequence[Wanted], baseline: int) -> list[Found]:
    return await _LAST_WRITES.all(sql, wanted=to_json(wanted), baseline=baseline) if wanted else []
