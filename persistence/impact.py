"""What rerun plans and the gate read of runs and faults. Each takes its entities as an array."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import text

from model.impact import FailingHead, RunTimes
from model.incidents import Fault
from model.values import Value
from persistence.database import Sql
from persistence.rows import Query

_FINISHED = """
    job_id = heads.job_id AND type = heads.type
    AND status IN ('SUCCESS', 'FAILED', 'PARTIAL_SUCCESS', 'ABORTED')
"""
_RUN_TIMES = Query(
    RunTimes,
    f"""
    SELECT job_id, type, times.* FROM (
        SELECT unnest(CAST(:ids AS integer[])), false
        UNION ALL SELECT unnest(CAST(:anchored_ids AS integer[])), true
    ) AS wanted (job_id, is_anchored)
    JOIN heads USING (job_id), LATERAL (
        SELECT coalesce(array_agg(began), '{{}}') AS began,
            coalesce(array_agg(ended), '{{}}') AS ended,
            coalesce(string_agg(outcome, ''), '') AS outcomes, count(*) = :limit AS is_cut
        FROM (
            SELECT * FROM (
                SELECT CAST(date_part('epoch', coalesce(started_at, ran_at)) * 1e6 AS bigint)
                        AS began,
                    CAST(date_part('epoch', ran_at) * 1e6 AS bigint) AS ended,
                    CASE status WHEN 'SUCCESS' THEN 'S' WHEN 'FAILED' THEN 'F' ELSE 'P' END
                        AS outcome
                FROM runs
                WHERE {_FINISHED} AND ran_at >= coalesce(
                    CASE WHEN is_anchored THEN (
                        SELECT ran_at FROM runs WHERE {_FINISHED} AND ran_at < :since
                        ORDER BY ran_at DESC LIMIT 1
                    ) END,
                    :since
                )
                ORDER BY ran_at DESC LIMIT :limit
            ) AS latest
            ORDER BY ended, outcome = 'F'
        ) AS run
    ) AS times
    """,
)
# A failure is either settled somewhere or held, which spares looking up the runs of the rest.
_FAILING_HEADS = Query(
    FailingHead,
    """
    SELECT job_id, heads.type, run.* FROM unnest(CAST(:ids AS integer[])) AS wanted (job_id)
    JOIN heads USING (job_id), LATERAL (
        SELECT severity, ran_at FROM runs
        WHERE job_id = heads.job_id AND key = heads.run_key AND status = 'FAILED' LIMIT 1
    ) AS run
    WHERE is_held OR settled_ids <> '{}'
    """,
)
# A success counts at once, although the monitor has yet to see it.
_OVERDUE = text(
    """
    SELECT ARRAY(
        SELECT job_id FROM (
            SELECT job_id, succeeded_at FROM unnest(CAST(:ids AS integer[])) AS wanted (job_id)
            JOIN job_checks USING (job_id) WHERE is_overdue
            UNION
            SELECT job_id, succeeded_at FROM unnest(CAST(:faulted AS integer[])) AS wanted (job_id)
            JOIN job_checks USING (job_id)
        ) AS late
        WHERE NOT EXISTS (
            SELECT FROM runs
            WHERE job_id = late.job_id AND type = 'FAILED_JOB' AND status = 'SUCCESS'
                AND ran_at > coalesce(late.succeeded_at, '-infinity')
        )
    )
    """
)
_ENDED = Query(
    Fault,
    """
    WITH wanted (entity_id) AS (SELECT unnest(CAST(:ids AS integer[])))
    SELECT faults.* FROM wanted JOIN alerts USING (entity_id) JOIN faults USING (id)
    WHERE status <> 'OPEN' AND status_updated_at > :since AND alerts.type = ANY(:types)
        AND ended_at > :since AND ended_at <= :until
    UNION ALL
    SELECT faults.* FROM wanted JOIN faults USING (entity_id)
    WHERE is_held AND type = ANY(:types) AND ended_at > :since AND ended_at <= :until
    """,
)


class Members(Value, frozen=True):
    incident_id: int
    fault_ids: list[int]


_MEMBERS = Query(
    Members,
    """
    SELECT incident_id, array_agg(id) AS fault_ids FROM (
        SELECT incident_id, id FROM faults WHERE incident_id = ANY(:ids) AND incident_id <> id
        UNION ALL
        SELECT incident_id, id FROM faults WHERE id = ANY(:ids) AND incident_id = id
    ) AS members
    GROUP BY incident_id
    """,
)


async def members(sql: Sql, incident_ids: Iterable[int]) -> list[Members]:
    return await _MEMBERS.all(sql, ids=list(incident_ids))


async def run_times(
    sql: Sql, ids: Iterable[int], anchored_ids: Iterable[int], since: datetime, limit: int
) -> list[RunTimes]:
    """Of those that have ever run. The anchored also get their last run before `since`."""
    return await _RUN_TIMES.all(
        sql, ids=list(ids), anchored_ids=list(anchored_ids), since=since, limit=limit
    )


async def failing_heads(sql: Sql, ids: Iterable[int]) -> list[FailingHead]:
    return await _FAILING_HEADS.all(sql, ids=list(ids))


async def overdue_ids(sql: Sql, ids: Iterable[int], faulted: Iterable[int]) -> list[int]:
    """`faulted` are those with an open fault for it: a check does not mark one that is held."""
    given = {"ids": list(ids), "faulted": list(faulted)}
    found: list[int] = await sql.scalar(_OVERDUE, given) if any(given.values()) else []
    return found


async def ended_faults(
    sql: Sql, entity_ids: Iterable[int], types: Iterable[str], since: datetime, until: datetime
) -> list[Fault]:
    return await _ENDED.all(sql, ids=list(entity_ids), types=list(types), since=since, until=until)
