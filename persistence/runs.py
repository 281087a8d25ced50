"""Runs, heads and anomalies."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import text

from model.runs import Anomaly, Head, Run
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_HEADS = Query(Head, "SELECT * FROM heads WHERE job_id = ANY(:job_ids)")
_BY_KEY = Query(
    Run,
    """
    SELECT runs.* FROM unnest(CAST(:job_ids AS integer[]), CAST(:keys AS bigint[]))
        AS wanted (job_id, key)
    JOIN runs USING (job_id, key)
    """,
)
_LATEST_DECISIVE = Query(
    Run,
    """
    SELECT * FROM runs
    WHERE job_id = :job_id AND type = :type AND status IN ('SUCCESS', 'FAILED')
        AND key <> ALL(:except_keys)
    ORDER BY ran_at DESC, claimed_at DESC, status = 'FAILED' DESC LIMIT 1
    """,
)
_HISTORIES = Query(
    Run,
    """
    SELECT run.* FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT * FROM runs
        WHERE job_id = wanted.id AND ran_at <= :ran_at AND (ran_at, key) < (:ran_at, :key)
        ORDER BY ran_at DESC, key DESC LIMIT :limit
    ) AS run
    """,
)
_ANOMALIES_BY_KEY = Query(
    Anomaly,
    """
    SELECT anomalies.* FROM unnest(CAST(:entity_ids AS integer[]), CAST(:fingerprints AS text[]))
        AS wanted (entity_id, fingerprint)
    JOIN anomalies USING (entity_id, fingerprint)
    """,
)
_HELD_ANOMALIES = Query(
    Anomaly, "SELECT * FROM anomalies WHERE is_held AND entity_id = ANY(:entity_ids)"
)
_HELD = text(
    """
    SELECT ARRAY(
        SELECT job_id FROM heads WHERE is_held UNION SELECT entity_id FROM anomalies WHERE is_held
    )
    """
)
_RUN_SINCE = text(
    """
    SELECT ARRAY(
        SELECT id FROM unnest(CAST(:job_ids AS integer[])) AS wanted (id)
        WHERE EXISTS (SELECT FROM runs WHERE job_id = wanted.id AND ran_at > :at)
    )
    """
)
# Spares each job's head and recent successes, and notes on the head how far its history is gone.
_DELETE_OLD = text(
    """
    WITH old AS (
        SELECT job_id, key FROM runs
        WHERE job_id BETWEEN :first_job_id AND :last_job_id
            AND ran_at < :cutoff AND claimed_at < :cutoff AND received_at < :cutoff
            AND NOT EXISTS (
                SELECT FROM heads WHERE heads.job_id = runs.job_id AND heads.run_key = runs.key
            )
            AND (status <> 'SUCCESS' OR EXISTS (
                SELECT FROM runs AS later
                WHERE later.job_id = runs.job_id AND later.ran_at > runs.ran_at
                    AND later.status = 'SUCCESS'
                OFFSET CAST(:successes_kept AS integer) - 1
            ))
        LIMIT :limit
    ),
    deleted AS (
        DELETE FROM runs USING old WHERE (runs.job_id, runs.key) = (old.job_id, old.key)
        RETURNING runs.job_id, type, claimed_at
    ),
    noted AS (
        INSERT INTO heads (job_id, type, settled_ids, is_held, forgotten_until)
        SELECT job_id, type, '{}', false, max(claimed_at) FROM deleted GROUP BY job_id, type
        ON CONFLICT (job_id, type) DO UPDATE
        SET forgotten_until = greatest(heads.forgotten_until, excluded.forgotten_until)
    )
    SELECT count(*) FROM deleted
    """
)


def put_run(writes: Writes, run: Run) -> None:
    writes.put(tables.runs, (run.job_id, run.key), run)


def put_head(writes: Writes, head: Head) -> None:
    writes.put(tables.heads, (head.job_id, head.type), head)


def put_anomaly(writes: Writes, anomaly: Anomaly) -> None:
    writes.put(tables.anomalies, (anomaly.entity_id, anomaly.fingerprint), anomaly)


async def heads_of(sql: Sql, job_ids: Collection[int]) -> list[Head]:
    return await _HEADS.all(sql, job_ids=list(job_ids)) if job_ids else []


async def by_key(sql: Sql, keys: Collection[tuple[int, int]]) -> list[Run]:
    if not keys:
        return []
    job_ids, run_keys = zip(*keys, strict=True)
    return await _BY_KEY.all(sql, job_ids=job_ids, keys=run_keys)


async def latest_decisive(sql: Sql, head: Head, except_keys: Sequence[int]) -> Run | None:
    return await _LATEST_DECISIVE.first(
        sql, job_id=head.job_id, type=head.type, except_keys=except_keys
    )


async def histories(
    sql: Sql, job_ids: Sequence[int], before: tuple[datetime, int], limit: int
) -> list[Run]:
    return await _HISTORIES.all(sql, job_ids=job_ids, ran_at=before[0], key=before[1], limit=limit)


async def run_since(sql: Sql, job_ids: Collection[int], at: datetime) -> list[int]:
    ids: list[int] = await sql.scalar(_RUN_SINCE, {"job_ids": list(job_ids), "at": at})
    return ids


async def anomalies_by_key(sql: Sql, keys: Collection[tuple[int, str]]) -> list[Anomaly]:
    if not keys:
        return []
    entity_ids, fingerprints = zip(*keys, strict=True)
    return await _ANOMALIES_BY_KEY.all(sql, entity_ids=entity_ids, fingerprints=fingerprints)


async def held_anomalies(sql: Sql, entity_ids: Collection[int]) -> list[Anomaly]:
    return await _HELD_ANOMALIES.all(sql, entity_ids=list(entity_ids))


async def held_ids(sql: Sql) -> list[int]:
    """The jobs, tests and entities that have a failure or an anomaly held."""
    ids: list[int] = await sql.scalar(_HELD)
    return ids


async def delete_old(
    transaction: Sql, job_ids: range, cutoff: datetime, successes_kept: int, limit: int
) -> int:
    deleted: int = await transaction.scalar(
        _DELETE_OLD,
        {
            "first_job_id": job_ids[0],
            "last_job_id": job_ids[-1],
            "cutoff": cutoff,
            "successes_kept": successes_kept,
            "limit": limit,
        },
    )
    return deleted
