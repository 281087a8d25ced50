"""Short bursts of writing with no channel, and what the same rows cost without Tocsin."""

import io
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import asyncpg
import msgspec

from benchmarks.estate import entity_list, fresh, table
from benchmarks.load import data_of, question, webhook
from benchmarks.race.sustained import BATCH, send_routed
from benchmarks.race.tocsin import Tocsin, failures, serving
from benchmarks.race.track import CLIENTS, Outcome, expect
from benchmarks.timing import median_ms, per_second
from persistence.embedded.server import embedded_postgres

_RESOLVED, _COPIED = 200, 5_000
_OLD = """query ($count: Int!) {
  alerts(first: $count, filter: {statuses: [OPEN], until: "2026-11-01T00:00:00Z"}) { nodes { id } }
}"""
_RESOLVE = "mutation ($id: ID!) { alertResolve(id: $id) { alert { status } } }"
_KINDS: dict[str, Callable[[list[str]], bytes]] = {
    "runs": failures,
    "tables": lambda names: entity_list(map(table, names)),
}


async def resolve(tocsin: Tocsin) -> Outcome:
    """Alerts of the estate, each by another user."""
    nodes = (await tocsin.server.query(_OLD, count=_RESOLVED))["alerts"]["nodes"]
    before, each = await tocsin.open_count(), zip(nodes, tocsin.tokens, strict=False)

    async def resolve_one() -> None:
        node, token = next(each)
        reply = await tocsin.client.send("POST", "/graphql", question(_RESOLVE, **node), token)
        expect(data_of(reply)["alertResolve"]["alert"] == {"status": "RESOLVED"}, f"Got {reply}")

    median = await median_ms(resolve_one, _RESOLVED)
    expect(await tocsin.open_count() == before - _RESOLVED, "A resolved alert is still open")
    return {"median": median}


async def resend(tocsin: Tocsin, seconds: float) -> Outcome:
    outcome, before, requests = {}, await tocsin.open_count(), math.ceil(2 * seconds)
    for kind, encode in _KINDS.items():
        bodies = [encode([fresh() for _ in range(BATCH)]) for _ in range(requests)]
        for turn in ("new", "known"):
            works = (partial(tocsin.ingest, body, BATCH) for body in bodies)
            outcome[f"{turn} {kind}"] = BATCH * await per_second(works, 2, math.inf)
        began = time.perf_counter()
        for body in bodies:
            msgspec.json.decode(body)
        outcome[f"parsed {kind}"] = BATCH * requests / (time.perf_counter() - began)
    opened = await tocsin.open_count() - before
    expect(opened == BATCH * requests, f"{BATCH * requests} failures opened {opened} alerts")
    return outcome


async def _rows_of_reports(sql: asyncpg.Connection) -> dict[str, list[bytes]]:
    """Of every table with a row or more for each report, so that it follows the schema."""
    found = {}
    for (name,) in await sql.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        await sql.copy_from_table(name, output=(rows := io.BytesIO()))
        lines = rows.getvalue().splitlines(keepends=True)
        # Sending is no part of the rate.
        if len(lines) >= _COPIED and name != "attempts":
            found[name] = lines
    expect({"alerts", "events", "deliveries"} <= found.keys(), f"Reports wrote only {[*found]}")
    return found


async def _copy_rate(sql: asyncpg.Connection, tables: dict[str, list[bytes]], size: int) -> float:
    async def commit(first: int) -> None:
        async with sql.transaction():
            for name, lines in tables.items():
                start, end = (len(lines) * each // _COPIED for each in (first, first + size))
                await sql.copy_to_table(name, source=memoryview(b"".join(lines[start:end])))

    await sql.execute(f"TRUNCATE {', '.join(tables)} CASCADE")
    works = (partial(commit, first) for first in range(0, _COPIED, size))
    return size * await per_second(works, 1, math.inf)


async def plain_copy(folder: Path) -> Outcome:
    """COPY of what routed reports left in an empty Tocsin, into the same tables and indexes."""
    async with embedded_postgres(folder) as dsn:
        async with webhook(lambda _: None) as url, serving(folder, []) as tocsin:
            await tocsin.add_default_channel(url)
            await send_routed(tocsin, BATCH, _COPIED // BATCH, 1, math.inf, math.inf)
        sql = await asyncpg.connect(dsn)
        try:
            tables = await _rows_of_reports(sql)
            # As many single reports as there are clients can share a commit.
            sizes = {"singles": CLIENTS, "batches": BATCH}
            return {name: await _copy_rate(sql, tables, size) for name, size in sizes.items()}
        finally:
            sql.terminate()
