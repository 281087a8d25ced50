"""Times the roll-up on new alerts, and the queries on two years of synthetic roll-ups.

Run as `python -m benchmarks.insights`. The server is in this process, so that it can be stepped.
"""

import tempfile
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import asyncpg
import uvloop

from benchmarks.timing import median_ms, milliseconds, report
from domain import service
from domain.insights.rolling_up import roll_up
from persistence.embedded.server import embedded_postgres
from tests.harness import Clock, running_server
from tests.odd import START, job, run

_JOBS = 20_000
_ROUNDS = 5
_BATCH = 5_000
_FIGURES = """{
  alertCount incidentCount alertsPerMessage
  timeToAcknowledge { meanSeconds medianSeconds } timeToResolve { meanSeconds p90Seconds }
}"""
_FIELDS = {
    "total": f"total {_FIGURES}",
    "by week": f"byPeriod(period: WEEK) {{ figures {_FIGURES} }}",
    "by owner": f"byOwner(first: 200) {{ figures {_FIGURES} }}",
    "noisiest": f"noisiestEntities {{ figures {_FIGURES} }}",
}
# Each day one entity in 20 has an incident of its own, and 50 more are shared by 5 entities each.
_HISTORY = f"""
    SELECT setseed(0);
    INSERT INTO day_roll_ups
    SELECT DATE '{START.date()}' - ago, id, 0, 1 + id % 3, 1, 2, 2,
        CASE WHEN random() < 0.5 THEN ARRAY[(random() * 3600)::int] ELSE '{{}}' END,
        ARRAY[(random() * 86400)::int]
    FROM generate_series(1, 730) AS ago, generate_series(1, {_JOBS}) AS id
    WHERE random() < 0.05;
    INSERT INTO counted_incidents
    SELECT -(ago * 50 + n), 0, true, day, day, ARRAY(SELECT generate_series(id, id + 4)),
        array_fill(0, '{{5}}'), array_fill(day, '{{5}}'), array_fill(false, '{{5}}'),
        array_fill(0, '{{5}}'), array_fill(id, '{{5}}'), array_fill(4 * id, '{{5}}'), false
    FROM generate_series(1, 730) AS ago, generate_series(1, 50) AS n, LATERAL (
        SELECT DATE '{START.date()}' - ago AS day, 1 + (ago * 50 + n) * 7 % {_JOBS - 4} AS id
    ) AS chosen;
    INSERT INTO counted_messages
    SELECT id, true, first_day, first_day, entity_ids, test_ids, array_fill(1, '{{5}}')
    FROM counted_incidents WHERE id < 0;
"""
_DELIVERIES = f"""
    INSERT INTO deliveries (
        id, message_id, alert_id, entity_ids, destination, audience, notice, status,
        attempt_count, created_at, queued_at, due_at, finished_at
    )
    SELECT n, n, n, ARRAY[1 + n % {_JOBS}], 'mail:a@example.com', '{{}}', '{{}}', 'DELIVERED',
        1, at, at, at, at
    FROM generate_series(1, {_JOBS * _ROUNDS}) AS n,
        LATERAL (SELECT CAST($1 AS timestamptz) + n * interval '1 ms' AS at) AS moment
"""


async def _measure_steps(server: Any, sql: Any) -> None:
    admin, step = server.admin, partial(roll_up, server.service.store)
    batches = [range(first, first + _BATCH) for first in range(0, _JOBS, _BATCH)]
    for batch in batches:
        await admin.ingest(*(job(f"job{n}", owner=f"team{n % 200}") for n in batch))
    await step()
    for _ in range(_ROUNDS):
        for status in ("FAILED", "SUCCESS"):
            server.clock.advance(minutes=10)
            for batch in batches:
                await admin.ingest(*(run(f"job{n}", status, server.clock()) for n in batch))
    seconds = await milliseconds(step) / 1_000
    count = await sql.fetchval("SELECT sum(alert_count) FROM day_roll_ups")
    report(f"Roll up {count:,} alerts that opened and resolved", seconds, "s")
    report("A step with nothing new", await median_ms(step, 9), "ms")
    server.clock.advance(minutes=10)
    await admin.ingest(*(run(f"job{n}", "FAILED", server.clock()) for n in range(100)))
    report("A step with 100 new alerts", await milliseconds(step), "ms")
    await sql.execute(_DELIVERIES, server.clock())
    server.clock.advance(minutes=10)
    seconds = await milliseconds(step) / 1_000
    count = await sql.fetchval("SELECT sum(message_count) FROM day_roll_ups")
    report(f"Roll up {count:,} messages", seconds, "s")


async def _measure_queries(server: Any, sql: Any) -> None:
    await sql.execute(_HISTORY)
    await sql.execute("VACUUM ANALYZE day_roll_ups, counted_incidents, counted_messages")
    report("Roll-ups", await sql.fetchval("SELECT count(*) FROM day_roll_ups"), "rows")
    for days in (30, 730):
        first = (START - timedelta(days=days)).date()
        for name, field in _FIELDS.items():
            document = f'{{ insights(firstDay: "{first}") {{ {field} }} }}'
            ask = partial(server.admin.query, document)
            report(f"{days} days, {name}", await median_ms(ask, 3), "ms")


async def main() -> None:
    # The background loops must leave the work to the steps that are timed.
    service._ROLL_UP_SECONDS = service._FIRST_CLEAN_UP_SECONDS = 3_600
    with tempfile.TemporaryDirectory() as folder:
        async with embedded_postgres(Path(folder)) as dsn, running_server(dsn, Clock()) as server:
            sql = await asyncpg.connect(dsn)
            await _measure_steps(server, sql)
            await _measure_queries(server, sql)
            await sql.close()


uvloop.run(main())
