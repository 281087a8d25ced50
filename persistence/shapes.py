from collections.abc import Collection

from model.shapes import StoredShape
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_OF_ENTITIES = Query(StoredShape, "SELECT * FROM shapes WHERE entity_id = ANY(:entity_ids)")


def put(writes: Writes, shape: StoredShape) -> None:
    writes.put(tables.shapes, (shape.entity_id, shape.source_id), shape)


async def of_entities(sql: Sql, entity_ids: Collection[int]) -> list[StoredShape]:
    return await _OF_ENTITIES.all(sql, entity_ids=list(entity_ids)) if entity_ids else []
