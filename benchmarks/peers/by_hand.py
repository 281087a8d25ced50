"""SQL by hand on the plain tables: the recursive views, and the limits of reads and updates."""

import itertools
import random
import statistics
import time
from contextlib import closing
from functools import partial

import asyncpg
import msgspec

from benchmarks.cache import copied
from benchmarks.load import Client, arriving, webhook
from benchmarks.peers import plain
from benchmarks.race import export, pages, views
from benchmarks.race.delivery import Calls
from benchmarks.race.pages import Filter
from benchmarks.race.track import Lane, Outcome, expect
from benchmarks.timing import median_ms, per_second

_ORDER = "ORDER BY last_occurred_at DESC, alerts.id DESC"
_ROWS = """
    SELECT alerts.id, version, type, status, severity, summary, opened_at AS "openedAt",
        last_occurred_at AS "lastOccurredAt", status_updated_at AS "statusUpdatedAt",
        occurrence_count AS "occurrenceCount", (
            SELECT json_build_object('id', id, 'name', name, 'oddrn', oddrn,
                'dataSource', json_build_object('id', data_source_id, 'name', source))
            FROM entities WHERE entities.id = entity_id
        ) AS entity FROM alerts
"""
# One statement, so that each direction is walked once.
_VIEWS = """
    WITH RECURSIVE owned AS (SELECT id FROM entities WHERE owner = $1),
    below AS (SELECT id FROM owned UNION SELECT target FROM edges JOIN below ON source = id),
    above AS (SELECT id FROM owned UNION SELECT source FROM edges JOIN above ON target = id),
    downstream AS (SELECT id FROM below EXCEPT SELECT id FROM owned),
    upstream AS (SELECT id FROM above EXCEPT SELECT id FROM owned)
    SELECT ARRAY[count(*), count(*) FILTER (WHERE entity_id IN (TABLE owned)),
        count(*) FILTER (WHERE entity_id IN (TABLE downstream)),
        count(*) FILTER (WHERE entity_id IN (TABLE upstream))],
        (SELECT coalesce(json_agg(page), '[]') FROM (
            {rows} WHERE {condition} AND (entity_id IN (TABLE downstream)) IS TRUE {order} LIMIT 50
        ) AS page)
    FROM alerts WHERE {condition}
"""
_EXPORT = """
    SELECT row_to_json(listed) FROM (
        SELECT alerts.*, oddrn, name, owner FROM alerts JOIN entities ON entities.id = entity_id
        WHERE status = 'OPEN' AND type = 'DISTRIBUTION_ANOMALY'
    ) AS listed
"""
_RESOLVE = """UPDATE alerts SET status = 'RESOLVED', version = version + 1,
    status_updated_at = now() WHERE id = $1"""


def _condition(wanted: Filter) -> str:
    return " AND ".join(f"{name} = '{it}'" for name, it in wanted._asdict().items() if it) or "true"


async def _views(sql: asyncpg.Pool) -> Outcome:
    """Nothing is written meanwhile, and the first round is not timed."""
    answers, taken = [], []
    for team, wanted in views.COMPARED[:4] + views.COMPARED:
        select = _VIEWS.format(rows=_ROWS, condition=_condition(wanted), order=_ORDER)
        began = time.perf_counter()
        counts, page = await sql.fetchrow(select, f"team_{team}")
        taken.append((time.perf_counter() - began) * 1_000)
        answers.append((counts, pages.plainly("", msgspec.json.decode(page))))
    return {"median": statistics.median(taken[4:]), "answers": answers[4:]}


async def _bare_pages(sql: asyncpg.Pool, seconds: float) -> Outcome:
    """The same filters and depths, encoded as JSON by Postgres."""
    works = []
    for wanted in pages.FILTERS:
        keys = f"SELECT last_occurred_at, id FROM alerts WHERE {_condition(wanted)} {_ORDER}"
        select = f"""SELECT json_agg(page) FROM ({_ROWS} WHERE {_condition(wanted)}
            AND (last_occurred_at, id) <= ($1, $2) {_ORDER} LIMIT {pages.SIZE}) AS page"""
        tops = (await sql.fetch(f"{keys} LIMIT {pages.SIZE * pages.DEPTH}"))[:: pages.SIZE]
        works += [partial(sql.fetchval, select, *top) for top in tops]
    expect(len(msgspec.json.decode(await works[0]())) == pages.SIZE, "The bare page is not full")
    random.Random(1).shuffle(works)
    each = itertools.cycle(works)
    async with arriving(partial(plain.report, sql), pages.REPORTS_A_SECOND):
        await per_second(each, sql.get_max_size(), seconds / 5)
        rate = await per_second(each, sql.get_max_size(), seconds / 2)
        return {"rate": rate, "one client": await median_ms(lambda: next(each)(), 300)}


async def _bare_export(sql: asyncpg.Pool) -> Outcome:
    return {"median": (await export.timed(partial(plain.copy_out, sql, _EXPORT)))[0]}


async def _bare_update(sql: asyncpg.Pool) -> Outcome:
    ids = iter(await sql.fetch(f"SELECT id FROM alerts WHERE status = 'OPEN' {_ORDER} LIMIT 200"))
    return {"median": await median_ms(lambda: sql.execute(_RESOLVE, *next(ids)), 200)}


async def _bare_relay(sql: asyncpg.Pool) -> Outcome:
    """A request in, a commit each for the report, its routing and its lease, and a request out."""
    calls = Calls()
    async with webhook(lambda _: None) as way_in, webhook(calls.note) as way_out:
        with closing(Client(way_in)) as inward, closing(Client(way_out)) as outward:

            async def relay(job: str) -> None:
                await inward.send("POST", "/", job.encode())
                for _ in range(3):
                    await plain.report(sql, job)
                await outward.send("POST", "/", job.encode())

            return await calls.latency(relay)


async def recursive_heat(lane: Lane) -> None:
    async with copied(await plain.loaded(lane.track.estate)) as data, plain.database(data) as sql:
        await lane.run("views", partial(_views, sql))


async def bare_heat(lane: Lane) -> None:
    async with copied(await plain.loaded(lane.track.estate)) as data, plain.database(data) as sql:
        await lane.run("export", partial(_bare_export, sql))
        await lane.run("pages", partial(_bare_pages, sql, lane.track.seconds))
        await lane.run("resolve", partial(_bare_update, sql))
        await lane.run("webhook", partial(_bare_relay, sql))
