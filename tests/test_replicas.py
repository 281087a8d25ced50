"""Several processes on one database, and what happens when the database misbehaves."""

import asyncio

from domain.state import store
from persistence import signals
from tests.harness import Caller, running_server
from tests.notifying import Notifying
from tests.odd import START, job, run
from tests.programs.environments import eventually
from tests.receivers import MailReceiver

CUT_EVERY_CONNECTION = """
    SELECT count(pg_terminate_backend(pid, 5000)) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()
"""
STALL_THE_SLOW_JOBS_COMMIT = """
    SELECT pg_advisory_lock(1);
    CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON alerts INITIALLY DEFERRED
      FOR EACH ROW WHEN (NEW.summary LIKE '%slow%') EXECUTE FUNCTION stall()
"""
WAITING = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'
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


async def test_a_stalled_commit_that_a_later_report_meets_reaches_subscribers_and_channels(
    notifying, start_server, sql
):
    hook = await notifying.webhook(isDefault=True)
    one, other = notifying.admin, (await start_server(outbound_allow="127.0.0.1")).admin
    await sql.execute(STALL_THE_SLOW_JOBS_COMMIT)
    async with other.subscribe() as stream:
        await stream.next()
        earlier = asyncio.create_task(one.ingest(run("slow", "FAILED", START)))
        await eventually(lambda: sql.fetchval(WAITING))
        later = asyncio.create_task(other.ingest(run("quick", "FAILED", START)))

        async def has_committed_or_waits():
            return later.done() or await sql.fetchval(WAITING) > 1

        await eventually(has_committed_or_waits)
        await sql.execute("SELECT pg_advisory_unlock(1)")
        await asyncio.gather(earlier, later)
        streamed = [each["alert"]["summary"] for each in await stream.events(2)]
    sent = [each["data"]["sentence"] for each in await hook.wait_for(2)]
    assert sorted(streamed) == sorted(sent) == ["Job quick failed.", "Job slow failed."]


async def test_a_restart_with_alerts_open_tells_nobody_again(dsn, clock):
    team = {"email": {"addresses": ["ops@example.com"]}}
    async with MailReceiver() as mail:
        async with running_server(dsn, clock, smtp_url=mail.url) as server:
            before = Notifying(server, mail, None)
            await before.channel("team", team, isDefault=True)
            await server.admin.ingest(run("load", "FAILED", clock.now))
            assert await before.mailed() == ["ops"]
        async with running_server(dsn, clock, smtp_url=mail.url) as server:
            after = Notifying(server, mail, None)
            assert await after.mailed() == []
            await server.admin.ingest(run("load", "FAILED", clock.now))
            assert await after.mailed() == []
            await server.admin.ingest(run("load", "SUCCESS", clock.now))
            assert await after.mailed() == ["ops"]
