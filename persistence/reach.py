from collections.abc import Sequence

from model.routing import Reach
from model.values import Value
from persistence.database import Sql
from persistence.rows import Query


class _Reached(Value, frozen=True):
    id: int
    reach: Reach


# A listener without a delivery of this alert has heard of its incident.
_OF_ALERTS = Query(
    _Reached,
    """
    SELECT id, CASE
        WHEN EXISTS (
            SELECT FROM listeners WHERE alert_id = alerts.id AND coalesce((
                SELECT bool_or(status = 'DELIVERED' OR failure IS NULL) FROM deliveries
                WHERE deliveries.alert_id = alerts.id AND destination = listeners.destination
            ), true)
        ) THEN 'SOMEBODY'
        WHEN changed_position > (SELECT position FROM router WHERE id = 1)
            OR EXISTS (SELECT FROM deferred_alerts WHERE alert_id = alerts.id)
            OR EXISTS (SELECT FROM execution_parts WHERE changed_position = ANY(positions))
        THEN 'UNDECIDED'
        ELSE 'NOBODY'
    END AS reach
    FROM alerts WHERE id = ANY(:ids)
    """,
)


async def of_alerts(sql: Sql, alert_ids: Sequence[int]) -> dict[int, Reach]:
    return {each.id: each.reach for each in await _OF_ALERTS.all(sql, ids=alert_ids)}
