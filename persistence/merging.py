"""Moves what is stored of one entity to another. Where both have a row, the survivor's stays."""

from collections.abc import Collection

from sqlalchemy import text

from model.alerts import Alert
from persistence.alerts import ALERT_COLUMNS
from persistence.database import Sql
from persistence.rows import Query

# By table, the column that names the entity, and the rest of its key.
_KEYS = {
    "shapes": ("entity_id", ["source_id"]),
    "column_lineage": ("entity_id", ["source_id"]),
    "observed_lineage": ("job_id", []),
    "runs": ("job_id", ["key"]),
    "heads": ("job_id", ["type"]),
    "anomalies": ("entity_id", ["fingerprint"]),
    "job_checks": ("job_id", []),
    "scorings": ("entity_id", []),
    "quality_points": ("entity_id", ["at"]),
}


def _moving(table: str, column: str, rest: list[str]) -> str:
    same = "".join(f" AND kept.{each} = {table}.{each}" for each in rest)
    is_twice = f"EXISTS (SELECT FROM {table} AS kept WHERE kept.{column} = :survivor{same})"
    return f"""
        drop_{table} AS (DELETE FROM {table} WHERE {column} = :absorbed AND {is_twice}),
        move_{table} AS (
            UPDATE {table} SET {column} = :survivor WHERE {column} = :absorbed AND NOT {is_twice}
        )"""


_DROP_OLDER_HEADS = text(
    """
    WITH dated AS (
        SELECT heads.job_id, heads.type, coalesce(ran_at, '-infinity') AS ran_at FROM heads
        LEFT JOIN runs ON (runs.job_id, runs.key) = (heads.job_id, run_key)
        WHERE heads.job_id IN (:survivor, :absorbed)
    )
    DELETE FROM heads USING dated AS ours, dated AS theirs
    WHERE (heads.job_id, heads.type) = (ours.job_id, ours.type) AND ours.job_id = :survivor
        AND theirs.type = ours.type AND theirs.ran_at > ours.ran_at
    RETURNING 1
    """
)
_MOVE = text(f"WITH {', '.join(_moving(name, *key) for name, key in _KEYS.items())} SELECT 1")
_RENAME = text(
    """
    WITH heads AS (
        UPDATE heads SET settled_ids = array_replace(settled_ids, :absorbed, :survivor)
        WHERE job_id = ANY(:reporter_ids)
    )
    UPDATE faults SET entity_id = CASE entity_id WHEN :absorbed THEN :survivor ELSE entity_id END,
        test_id = CASE test_id WHEN :absorbed THEN :survivor ELSE test_id END
    WHERE id = ANY(:alert_ids) RETURNING 1
    """
)
_ALERTS = Query(
    Alert, f"SELECT {ALERT_COLUMNS} FROM alerts WHERE entity_id = :id OR test_id = :id ORDER BY id"
)


async def alerts_of(sql: Sql, entity_id: int) -> list[Alert]:
    return await _ALERTS.all(sql, id=entity_id)


async def move(
    transaction: Sql,
    absorbed_id: int,
    survivor_id: int,
    reporter_ids: Collection[int],
    alert_ids: Collection[int],
) -> None:
    """Of two heads the later stays. Alerts themselves are the ledger's to move."""
    pair = {"absorbed": absorbed_id, "survivor": survivor_id}
    await transaction.scalar(_DROP_OLDER_HEADS, pair)
    await transaction.scalar(_MOVE, pair)
    ids = {"reporter_ids": list(reporter_ids), "alert_ids": list(alert_ids)}
    await transaction.scalar(_RENAME, pair | ids)
