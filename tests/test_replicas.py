"""Several processes on one database, and what happens when the database misbehaves."""

import asyncio

from domain.state import store
from persistence import signals
from tests.harness import Caller
from tests.odd import job, run

CUT_EVERY_CONNECTION = """
    SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
"""


async def test_a_caller_reads_their_own_writes_on_any_replica(admin, start_server):
    other = await start_server()
    for n in range(10):
        user = Caller(other, (await admin.new_user(f"u{n}", owners=[f"o{n}"])).token)
        await admin.ingest(job(f"j{n}", owner=f"o{n}"), run(f"j{n}", "FAILED", 1))
        assert await user.counts() == {"all": n + 1, "myObjects": 1, "downstream": 0, "upstream": 0}


async def test_no_event_is_lost_among_concurrent_writers(admin, start_server):
    writers = [admin, (await start_server()).admin]
    async with (await start_server()).admin.subscribe() as stream:
        await stream.next()
        await asyncio.gather(*(writers[n % 2].ingest(run(f"j{n}", "FAILED", 1)) for n in range(80)))
        ids = [each["alertId"] for each in await stream.events(80)]
    assert ids == [f"alert_{n}" for n in range(1, 81)]


async def test_a_signal_wakes_another_replica_also_after_its_connection_was_cut(
    start_server, sql, monkeypatch
):
    monkeypatch.setattr(store, "_POLL_SECONDS", 3600)
    monkeypatch.setattr(signals, "_PROBE_SECONDS", 0.3)
    monkeypatch.setattr(signals, "_RETRY_SECONDS", 0.05)
    writer, reader = (await start_server()).admin, (await start_server()).admin
    async with reader.subscribe() as stream:
        await stream.next()
        for minute in (1, 2):
            await writer.ingest(run("load", "FAILED", minute))
            assert (await stream.events(1))[0]["alert"]["occurrenceCount"] == minute
            assert await sql.fetchval(CUT_EVERY_CONNECTION) >= 4
    assert len(await reader.alerts()) == 1


async def test_a_restored_database_resets_subscribers_and_replaces_the_mirror(admin, sql):
    await admin.ingest(job("kept"))
    tables = [
        row[0]
        for row in await sql.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    ]
    changing = [name for name in tables if name not in ("users", "tokens", "namespaces")]
    for name in changing:
        await sql.execute(f"CREATE TEMP TABLE saved_{name} AS TABLE {name}")
    async with admin.subscribe() as stream:
        await stream.next()
        await admin.ingest(run("lost", "FAILED", 1))
        await stream.events(1)
        restore = (
            f"DELETE FROM {name}; INSERT INTO {name} TABLE saved_{name};" for name in changing
        )
        await sql.execute("".join(restore))
        await stream.reset()
        await admin.ingest(run("after", "FAILED", 1))
        assert (await stream.events(1))[0]["alert"]["summary"] == "Job after failed."
    assert (await admin.open_on(), await admin.entity("lost")) == (["after"], None)
