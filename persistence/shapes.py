from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import text

from model.shapes import StoredShape
from model.values import Value, digest
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes


class _Snapshot(Value, frozen=True):
    entity_id: int
    at: datetime


_LAST_SNAPSHOTS = Query(
    _Snapshot,
    """
    SELECT entity_id, max(at) AS at FROM snapshots, unnest(entity_ids) AS entity_id
    WHERE source_id = :source_id AND entity_id = ANY(:entity_ids) GROUP BY entity_id
    """,
)
_NOTE_INVENTORY = text(
    """
    INSERT INTO snapshots (source_id, key, at, entity_ids) VALUES (:source_id, 0, :at, '{}')
    ON CONFLICT (source_id, key) DO UPDATE SET at = excluded.at WHERE snapshots.at <= excluded.at
    RETURNING true
    """
)
_DELETE_OLD_SNAPSHOTS = text("DELETE FROM snapshots WHERE at < :cutoff AND key <> 0 RETURNING 1")
_PURGE = text(
    """
    WITH runs AS (DELETE FROM runs WHERE job_id = :id),
    observed AS (DELETE FROM observed_lineage WHERE job_id = :id),
    heads AS (DELETE FROM heads WHERE job_id = :id),
    anomalies AS (DELETE FROM anomalies WHERE entity_id = :id),
    scorings AS (DELETE FROM scorings WHERE entity_id = :id),
    points AS (DELETE FROM quality_points WHERE entity_id = :id)
    DELETE FROM shapes WHERE entity_id = :id RETURNING 1
    """
)
_OF_ENTITIES = Query(StoredShape, "SELECT * FROM shapes WHERE entity_id = ANY(:entity_ids)")


def put(writes: Writes, shape: StoredShape) -> None:
    writes.put(tables.shapes, (shape.entity_id, shape.source_id), shape)


async def of_entities(sql: Sql, entity_ids: Collection[int]) -> list[StoredShape]:
    return await _OF_ENTITIES.all(sql, entity_ids=list(entity_ids)) if entity_ids else []


def note_snapshot(writes: Writes, source_id: int, entity_ids: Sequence[int], at: datetime) -> None:
    """A collector sends the same entities together each time, so one row serves every poll."""
    key = digest(entity_ids)
    row = {"source_id": source_id, "key": key, "at": at, "entity_ids": entity_ids}
    writes.put(tables.snapshots, (source_id, key), row)


async def note_inventory(transaction: Sql, source_id: int, at: datetime) -> bool:
    """Returns whether it is the source's latest."""
    return bool(await transaction.scalar(_NOTE_INVENTORY, {"source_id": source_id, "at": at}))


async def last_snapshots(
    sql: Sql, source_id: int, entity_ids: Collection[int]
) -> dict[int, datetime]:
    found = await _LAST_SNAPSHOTS.all(sql, source_id=source_id, entity_ids=list(entity_ids))
    return {each.entity_id: each.at for each in found}


async def delete_old_snapshots(transaction: Sql, cutoff: datetime) -> None:
    await transaction.scalar(_DELETE_OLD_SNAPSHOTS, {"cutoff": cutoff})


async def purge(transaction: Sql, entity_id: int) -> None:
    """With all else that was reported of the entity."""
    await transaction.scalar(_PURGE, {"id": entity_id})
