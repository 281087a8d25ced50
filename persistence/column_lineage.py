from collections.abc import Collection

from sqlalchemy import text

from model.column_lineage import ColumnLineage
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, rows_of, to_json

_OF_ENTITIES = Query(
    ColumnLineage,
    """
    SELECT column_lineage.* FROM unnest(CAST(:ids AS integer[])) AS wanted (entity_id)
    JOIN column_lineage USING (entity_id)
    """,
)
_REPLACE = text(
    f"""
    WITH given AS (SELECT * FROM {rows_of(tables.column_lineage, "rows")}),
    withdrawn AS (
        DELETE FROM column_lineage AS stored USING given
        WHERE (stored.entity_id, stored.source_id) = (given.entity_id, given.source_id)
            AND json_array_length(given.reads) = 0
    )
    INSERT INTO column_lineage
    SELECT * FROM given WHERE json_array_length(reads) > 0 AND NOT EXISTS (
        SELECT FROM column_lineage AS stored
        WHERE (stored.entity_id, stored.source_id) = (given.entity_id, given.source_id)
            AND CAST(stored.reads AS text) = CAST(given.reads AS text)
    )
    ON CONFLICT (entity_id, source_id) DO UPDATE SET reads = excluded.reads RETURNING 1
    """
)


async def of_entities(sql: Sql, entity_ids: Collection[int]) -> list[ColumnLineage]:
    return await _OF_ENTITIES.all(sql, ids=list(entity_ids)) if entity_ids else []


async def replace(transaction: Sql, statements: Collection[ColumnLineage]) -> None:
    """One without reads is withdrawn, and one that is unchanged is not written."""
    if statements:
        await transaction.scalar(_REPLACE, {"rows": to_json(list(statements))})
