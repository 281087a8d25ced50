"""Tocsin behind PgBouncer in transaction mode, with Redis as the wake-up."""

import asyncio
import signal
from contextlib import AsyncExitStack

import asyncpg
import pytest
from redis.asyncio import Redis
from sqlalchemy import text

from api.backups import back_up, restore
from api.settings import Settings
from domain.state import store
from model.errors import Unavailable
from persistence import connections, signals
from persistence.database import Database, Pool
from persistence.migrate import migrate
from tests.harness import running_server
from tests.odd import run
from tests.operating import make_default, scraped, until
from tests.pooling import Daemon, pgbouncer_before
from tests.receivers import WebhookReceiver

pytestmark = pytest.mark.heavy

SETTINGS = text(
    """
    SELECT ARRAY(SELECT current_setting(name) FROM unnest(ARRAY[
        'TimeZone', 'jit', 'synchronous_commit', 'lock_timeout', 'statement_timeout', 'work_mem',
        'idle_in_transaction_session_timeout', 'enable_seqscan', 'transaction_isolation'
    ]) AS name)
    """
)
LEFT_BEHIND = """
    SELECT (SELECT count(*) FROM pg_prepared_statements WHERE name <> '')
        + (SELECT count(*) FROM pg_listening_channels())
        + (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())
        + (SELECT count(*) FROM pg_settings WHERE source = 'session' AND name NOT IN (
            'application_name', 'client_encoding', 'jit'
        ))
"""


@pytest.fixture
async def pgbouncer(dsn, tmp_path):
    with pgbouncer_before(dsn, tmp_path / "pgbouncer") as daemon:
        await daemon.start()
        yield daemon


@pytest.fixture
async def redis():
    daemon = Daemon("redis-server")
    daemon.arguments = ["--port", str(daemon.port), "--bind", "127.0.0.1", "--save", ""]
    daemon.url = f"redis://127.0.0.1:{daemon.port}"
    try:
        await daemon.start()
        yield daemon
    finally:
        daemon.kill()


async def settings_of_each_pool(dsn):
    database = Database(await migrate(dsn))
    found = [await pool.scalar(SETTINGS) for pool in (database.readers, database.log_reader)]
    for begin in (database.transaction, database.loop_transaction, database.snapshot):
        async with begin() as transaction:
            found.append(await transaction.scalar(SETTINGS))
    await database.close()
    return found


async def test_every_pool_has_the_settings_that_it_has_without_a_pooler(dsn, sql, pgbouncer):
    name = await sql.fetchval("SELECT current_database()")
    await sql.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
    await sql.execute(f"ALTER DATABASE {name} SET timezone = 'Asia/Tokyo'")
    assert [(await migrate(it)).is_pooled for it in (dsn, pgbouncer.dsn_of(dsn))] == [False, True]
    pooled = await settings_of_each_pool(pgbouncer.dsn_of(dsn))
    assert pooled == await settings_of_each_pool(dsn)
    assert {tuple(each[:3]) for each in pooled} == {("UTC", "off", "on")}


async def test_replicas_share_a_pooler_and_outlive_it_and_redis(
    postgres, pgbouncer, redis, clock, monkeypatch, tmp_path
):
    # With no poll, only Redis can wake the reader.
    monkeypatch.setattr(store, "_POLL_SECONDS", 3600)
    monkeypatch.setattr("domain.service._MONITOR_SECONDS", 3600)
    monkeypatch.setattr(signals, "_PROBE_SECONDS", 1)
    pooled = pgbouncer.dsn_of(await postgres.create("template1"))
    await asyncio.gather(*(migrate(pooled) for _ in range(2)))
    async with AsyncExitStack() as stack:
        enter, options = stack.enter_async_context, {"outbound_allow": "127.0.0.1"}
        first, second, reader = [
            (await enter(running_server(pooled, clock, wake_url=redis.url, **options))).admin
            for _ in range(3)
        ]
        stream = await enter(reader.subscribe())
        await stream.next()

        async def is_woken_for(name):
            async def is_listening():
                return all(it.server.service.store.signals.is_listening for it in (first, reader))

            await until(is_listening)
            await first.ingest(run(name, "FAILED", 1))
            return (await stream.events(1))[0]["alert"]["summary"] == f"Job {name} failed."

        assert await is_woken_for("at_first")
        async with Redis.from_url(redis.url) as client:
            assert await client.client_kill_filter(_type="pubsub") == 3
        assert await is_woken_for("after_a_cut")
        redis.kill()
        await second.ingest(run("without_redis", "FAILED", 1))
        assert "without_redis" in await reader.open_on()
        await stream.events(1)
        await redis.start()
        assert await is_woken_for("after_redis")

        await make_default(first, hook := await enter(WebhookReceiver()))
        names = [f"j{n}" for n in range(120)]
        reports = [
            (first, second)[n % 2].ingest(run(it, "FAILED", 1)) for n, it in enumerate(names)
        ]
        await asyncio.gather(*reports[:60], *(reader.page() for _ in range(30)))
        await hook.wait_for(60, seconds=60)
        for each in (first, second, reader):
            await each.server.service.dispatcher.run_once()
        pgbouncer.kill()
        assert (await first.get("/readyz")).status_code == 503
        await asyncio.gather(*reports[60:], pgbouncer.start())
        assert len(await stream.events(120)) == 120
        told = [each["data"]["entity"]["name"] for each in await hook.wait_for(120, seconds=60)]
        assert sorted(told) == sorted(names)

    connection = await asyncpg.connect(pooled, statement_cache_size=0)
    assert [await connection.fetchval(LEFT_BEHIND) for _ in range(12)] == [0] * 12
    await connection.close()

    copy, file = pgbouncer.dsn_of(await postgres.create("template1")), tmp_path / "backup.zip"
    await back_up(Settings(database_url=pooled), file, False)
    await restore(Settings(database_url=copy, secret_key="key of the tests"), file)
    async with running_server(copy, clock) as restored:
        assert (await restored.admin.counts())["all"] == 124


async def test_without_a_wake_url_it_polls_and_says_so(dsn, pgbouncer, clock, caplog):
    pooled = pgbouncer.dsn_of(dsn)
    async with (
        running_server(pooled, clock) as writer,
        running_server(pooled, clock) as reader,
        reader.admin.subscribe() as stream,
    ):
        await stream.next()
        await writer.admin.ingest(run("load", "FAILED", 1))
        assert len(await stream.events(1)) == 1
        assert (await scraped(reader.admin))["listening"] == 0
    assert "Set TOCSIN_WAKE_URL" in caplog.text


async def test_a_database_that_falls_silent_is_given_up_on(dsn, pgbouncer, monkeypatch):
    monkeypatch.setattr(connections, "_SILENCE_SECONDS", 1)
    pool = Pool(await migrate(pgbouncer.dsn_of(dsn)), 1, 1)
    assert await pool.scalar(text("SELECT 1")) == 1
    pgbouncer.process.send_signal(signal.SIGSTOP)
    with pytest.raises(Unavailable):
        async with asyncio.timeout(60):
            await pool.scalar(text("SELECT 1"))
    pgbouncer.process.send_signal(signal.SIGCONT)
    assert await pool.scalar(text("SELECT 1")) == 1
    await pool.engine.dispose()
