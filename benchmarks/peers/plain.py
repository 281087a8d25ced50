"""The estate in plain tables, on the same Postgres and settings as Tocsin's.

Alerts are copied out of Tocsin's own table. Names, owners, tags and edges come from the generator,
so that equal answers also show that Tocsin took those in rightly.
"""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

import asyncpg

from benchmarks.cache import KeptEstate, copied, digest, kept
from benchmarks.estate import Estate, fresh
from persistence.embedded.cluster import USER
from persistence.embedded.server import embedded_postgres

_SCHEMA = Path(__file__).with_suffix(".sql")
_ALERTS = """SELECT id, version, type, status, severity, summary, opened_at, last_occurred_at,
    status_updated_at, occurrence_count, entity_id FROM alerts ORDER BY id"""
_FILL_IN = """
    INSERT INTO alerts SELECT copied.*, data_sources.name, entities.tag FROM copied
    JOIN entities ON entities.id = entity_id
    LEFT JOIN data_sources ON data_sources.id = data_source_id ORDER BY copied.id
"""
# What a report is to a peer that takes none: the two rows, and word to its subscribers.
_REPORT = """
    WITH entity AS (
        INSERT INTO entities (id, oddrn, name) VALUES (nextval('new_ids'), $1, $1) RETURNING id
    ), alert AS (
        INSERT INTO alerts SELECT id, 1, 'FAILED_JOB', 'OPEN', 'FAIL',
            'Job failed: Out of memory', now(), now(), now(), 1, id FROM entity RETURNING id
    )
    SELECT pg_notify('postgraphile:alerts', json_build_object(
        '__node__', json_build_array('alerts', id))::text) FROM alert
"""


@asynccontextmanager
async def database(folder: Path) -> AsyncIterator[asyncpg.Pool]:
    async def leave_as_it_is(_: asyncpg.Connection) -> None:
        """The pool's own reset would double the cost of a small query."""

    async with embedded_postgres(folder) as dsn:
        pool = await asyncpg.create_pool(dsn, min_size=4, max_size=4, reset=leave_as_it_is)
        try:
            yield pool
        finally:
            pool.terminate()


def url_of(folder: Path) -> str:
    """For another process to reach that database by."""
    return f"postgresql://{USER}@/postgres?host={quote(str(folder / 'postgres'))}"


async def copy_out(sql: asyncpg.Pool, select: str) -> memoryview:
    await sql.copy_from_query(select, output=(rows := io.BytesIO()))
    return rows.getbuffer()


async def report(sql: asyncpg.Pool, job: str | None = None) -> None:
    await sql.execute(_REPORT, job or fresh())


async def forget_reports(sql: asyncpg.Pool) -> None:
    """So that one work's reports do not slow the next."""
    await sql.execute("DELETE FROM alerts WHERE id >= 1000000000")
    await sql.execute("VACUUM (INDEX_CLEANUP ON) alerts")


async def _load(estate: KeptEstate, folder: Path) -> None:
    async with copied(await estate.built()) as copy, database(copy) as tocsin:
        sources = await tocsin.fetch("SELECT id, name FROM data_sources")
        known = {
            row[1]: row for row in await tocsin.fetch("SELECT id, oddrn, home_id FROM entities")
        }
        alerts = await copy_out(tocsin, _ALERTS)
    entities, edges = [], set()
    for shape in Estate(estate.scale, estate.seed).shapes():
        row, links = known[shape["oddrn"]], shape.get("data_transformer", {})
        entities.append((*row, shape["name"], shape["owner"], shape["tags"][0]["name"]))
        edges.update((known[each][0], row[0]) for each in links.get("inputs", ()))
        edges.update((row[0], known[each][0]) for each in links.get("outputs", ()))
    tables, indexes = _SCHEMA.read_text().split("-- Once the rows are in")
    async with database(folder) as pool, pool.acquire() as sql:
        await sql.execute(tables)
        for name, rows in (("data_sources", sources), ("entities", entities), ("edges", edges)):
            await sql.copy_records_to_table(name, records=sorted(map(tuple, rows)))
        await sql.execute(f"CREATE TEMPORARY TABLE copied AS {_ALERTS}")
        await sql.copy_to_table("copied", source=alerts)
        await sql.execute(f"ANALYZE; {_FILL_IN}; DROP TABLE copied; {indexes}")
        await sql.execute("VACUUM (FREEZE, ANALYZE)")


async def loaded(estate: KeptEstate) -> Path:
    await estate.built()
    version = estate.version + digest(_SCHEMA)
    return await kept(estate.folder("plain"), version, lambda folder: _load(estate, folder))
