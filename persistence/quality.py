"""Tests' latest results, and the scores made from them."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import text

from model.quality import CheckState, QualityPoint, Scoring
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_CHECK_STATES = Query(
    CheckState,
    """
    SELECT heads.job_id AS test_id, status = 'FAILED' AS is_failing, left(reason, 400) AS reason,
        measurement
    FROM heads JOIN runs ON (runs.job_id, runs.key) = (heads.job_id, heads.run_key)
    WHERE heads.job_id = ANY(:test_ids) AND heads.type = 'FAILED_DQ_TEST'
    """,
)
_SCORINGS = Query(Scoring, "SELECT * FROM scorings WHERE entity_id = ANY(:entity_ids)")
_HISTORIES = Query(
    QualityPoint,
    """
    SELECT point.* FROM unnest(CAST(:entity_ids AS integer[])) AS wanted (id), LATERAL (
        SELECT * FROM quality_points WHERE entity_id = wanted.id AND at < :before
        ORDER BY at DESC LIMIT :limit
    ) AS point
    """,
)
# The last point before the cutoff stays, since its score still held at the cutoff.
_DELETE_OLD_POINTS = text(
    """
    DELETE FROM quality_points AS point
    WHERE entity_id BETWEEN :first_id AND :last_id AND at < :cutoff AND EXISTS (
        SELECT FROM quality_points AS later
        WHERE later.entity_id = point.entity_id AND later.at > point.at AND later.at < :cutoff
    )
    RETURNING 1
    """
)


def put_scoring(writes: Writes, scoring: Scoring) -> None:
    writes.put(tables.scorings, scoring.entity_id, scoring)


def put_point(writes: Writes, point: QualityPoint) -> None:
    writes.put(tables.quality_points, point.entity_id, point)


async def check_states(sql: Sql, test_ids: Collection[int]) -> list[CheckState]:
    return await _CHECK_STATES.all(sql, test_ids=list(test_ids)) if test_ids else []


async def scorings(sql: Sql, entity_ids: Collection[int]) -> list[Scoring]:
    return await _SCORINGS.all(sql, entity_ids=list(entity_ids))


async def histories(
    sql: Sql, entity_ids: Sequence[int], before: datetime, limit: int
) -> list[QualityPoint]:
    return await _HISTORIES.all(sql, entity_ids=entity_ids, before=before, limit=limit)


async def delete_old_points(transaction: Sql, entity_ids: range, cutoff: datetime) -> None:
    bounds = {"first_id": entity_ids[0], "last_id": entity_ids[-1], "cutoff": cutoff}
    await transaction.scalar(_DELETE_OLD_POINTS, bounds)
