"""What waits to be routed or sent, across all processes."""

from collections.abc import Sequence
from datetime import datetime

from model.channels import Channel
from model.values import Value
from persistence.database import Sql
from persistence.rows import Query


class Backlog(Value, frozen=True):
    unrouted_count: int
    unrouted_since: datetime | None
    # Deliveries that are due or have been tried, unless their channel is paused.
    waiting_count: int
    waiting_since: datetime | None
    # Of the destinations that have long kept messages waiting, or refused them, the latest.
    stuck_since: datetime | None
    last_sent_at: datetime | None
    failed_count: int
    failing_count: int


IS_WAITING = "status = 'PENDING' AND (attempt_count > 0 OR due_at <= :now)"

_BACKLOG = Query(
    Backlog,
    f"""
    WITH waiting AS (
        SELECT destination, count(*),
            min(CASE WHEN attempt_count > 0 THEN queued_at ELSE due_at END) AS since
        FROM deliveries WHERE {IS_WAITING} AND coalesce(channel_id, 0) <> ALL(:paused_ids)
        GROUP BY destination
    )
    SELECT log_end.position - router.position AS unrouted_count,
        (SELECT at FROM events WHERE position = router.position + 1) AS unrouted_since,
        (SELECT coalesce(sum(count), 0) FROM waiting) AS waiting_count,
        (SELECT min(since) FROM waiting) AS waiting_since,
        greatest(
            (
                SELECT max(least(since, failing_since))
                FROM waiting JOIN destinations USING (destination) WHERE since <= :long_ago
            ),
            (
                SELECT max(failing_since) FROM destinations
                WHERE is_reported AND failing_since <= :long_ago AND destination = ANY(:in_use)
            )
        ) AS stuck_since,
        (SELECT max(last_success_at) FROM destinations) AS last_sent_at,
        (SELECT count(*) FROM deliveries WHERE status = 'FAILED') AS failed_count,
        (SELECT count(*) FROM destinations WHERE failure_count > 0) AS failing_count
    FROM log_end, router
    """,
)


async def read(sql: Sql, now: datetime, long_ago: datetime, channels: Sequence[Channel]) -> Backlog:
    paused_ids = [each.id for each in channels if each.is_paused]
    live = (each for each in channels if not (each.is_paused or each.is_deleted))
    in_use = [key for each in live for key in each.destinations]
    found = await _BACKLOG.all(
        sql, now=now, long_ago=long_ago, paused_ids=paused_ids, in_use=in_use
    )
    return found[0]
