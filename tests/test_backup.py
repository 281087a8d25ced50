"""Backing up, restoring, and what a restored Tocsin holds back."""

import zipfile
from contextlib import AsyncExitStack

import asyncpg
import pytest

from api.backups import back_up, restore, restore_in_place
from api.settings import Settings
from model.errors import TocsinError
from model.ids import number_in
from persistence import migrate
from tests.commands import Terminal
from tests.harness import running_server
from tests.odd import job, run
from tests.operating import RESTORATION, make_default, scraped
from tests.receivers import WebhookReceiver

KEY = "key of the tests"
AWKWARD = 'Tab\t, line\n\\., backslash \\N, "quote" and ☃'


async def rows_in(dsn):
    connection = await asyncpg.connect(dsn)
    tables = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    rows = {
        name: sorted(row[0] for row in await connection.fetch(f"SELECT it::text FROM {name} it"))
        for (name,) in tables
    }
    await connection.close()
    return rows


@pytest.fixture
async def empty(postgres):
    created = await postgres.create("template1")
    yield created
    await postgres.drop(created)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


@pytest.fixture
def settings_for(tmp_path):
    def make(dsn, **given):
        return Settings(database_url=dsn, **{"data_dir": tmp_path, "secret_key": KEY, **given})

    return make


@pytest.fixture
async def story(dsn, empty, clock, file, settings_for):
    """`told` was sent before the backup, and `waiting` and the end of `told` after it. Then `lost`
    failed, and the database was lost."""
    async with AsyncExitStack() as stack:
        hook = await stack.enter_async_context(WebhookReceiver())
        async with running_server(dsn, clock, outbound_allow="127.0.0.1") as original:
            admin, service = original.admin, original.service
            await make_default(admin, hook)
            await admin.ingest(run("told", "FAILED", 1))
            await hook.wait_for(1)
            await service.dispatcher.run_once()
            service.post.is_on = False
            await admin.ingest(run("waiting", "FAILED", 1), run("told", "SUCCESS", 2))
            await service.router.run_once()
            await back_up(settings_for(dsn), file, False)
            service.post.is_on = True
            await admin.ingest(run("lost", "FAILED", 1))
            await hook.wait_for(4)
        await restore(settings_for(empty), file)
        hook.before = {each["data"]["entity"]["name"]: each for each in hook.accepted}
        hook.ids_before = {each.headers["webhook-id"] for each in hook.requests}
        hook.accepted.clear()
        hook.requests.clear()
        restored = running_server(empty, clock, outbound_allow="127.0.0.1")
        yield await stack.enter_async_context(restored), hook


async def sent_by(server, hook):
    await server.service.router.run_once()
    await server.service.dispatcher.run_once()
    return sorted((each["data"]["entity"]["name"], each["type"]) for each in hook.accepted)


async def test_a_restored_tocsin_sends_nothing_until_an_admin_says_so(story, caplog):
    server, hook = story
    admin = server.admin
    await admin.ingest(run("new", "FAILED", 1))
    assert await admin.open_on() == ["new", "waiting"]
    assert await sent_by(server, hook) == []
    assert await admin.refusal("channelTest", id=hook.id) == "INVALID"

    held = {"restoration": {"waitingCount": 3}, "settings": {"isSending": False}}
    assert await admin.query(RESTORATION) == held
    assert "restored from a backup" in (await admin.get("/readyz")).json()["warning"]
    assert "restored from a backup" in await server.service.why_not_working()
    assert (await scraped(admin))["sending"] == 0
    logged = (*caplog.get_records("setup"), *caplog.records)
    assert any("NOTHING IS BEING SENT" in each.getMessage() for each in logged)
    editor = await admin.new_user("ana")
    assert (await editor.query(RESTORATION))["restoration"] == {"waitingCount": None}
    assert await editor.refusal("sendingResume", discardWaiting=False) == "FORBIDDEN"

    assert await admin.do("sendingResume", "discardedCount", discardWaiting=False) == 0
    assert [name for name, _ in await sent_by(server, hook)] == ["new", "told", "waiting"]
    assert await admin.query(RESTORATION) == {"restoration": None, "settings": {"isSending": True}}
    assert await admin.refusal("sendingResume", discardWaiting=False) == "INVALID"

    # A receiver can tell the repeats from the news, and an old thread goes on.
    after = {each["data"]["entity"]["name"]: each for each in hook.accepted}
    ids = {
        each.json["data"]["entity"]["name"]: each.headers["webhook-id"] for each in hook.requests
    }
    assert [name for name, its_id in ids.items() if its_id not in hook.ids_before] == ["new"]
    assert after["told"]["data"]["thread_key"] == hook.before["told"]["data"]["thread_key"]
    assert after["new"]["data"]["thread_key"] != hook.before["lost"]["data"]["thread_key"]


async def test_what_waited_can_be_discarded_but_for_endings(story, tmp_path):
    server, hook = story
    outcome = await Terminal(server.url, server.admin.token, tmp_path).run("resume", "--discard")
    assert (outcome.code, "discarded: 1" in outcome.out) == (0, True)
    assert await sent_by(server, hook) == [("told", "alert.recovered")]
    await server.admin.do("deliveriesRetryFailed", channelId=hook.id)
    assert [name for name, _ in await sent_by(server, hook)] == ["told", "waiting"]


async def test_a_database_that_came_back_by_other_means_is_held_too(admin, dsn, settings_for):
    await admin.ingest(run("before", "FAILED", 1))
    await restore_in_place(settings_for(dsn))
    await admin.ingest(run("after", "FAILED", 1))
    assert (await admin.query(RESTORATION))["settings"] == {"isSending": False}
    after, before = (number_in(each["id"]) for each in await admin.alerts())
    assert (before, after > 10_000) == (1, True)


async def test_every_row_comes_back_and_the_key_only_if_asked_for(
    dsn, empty, postgres, clock, file, settings_for, tmp_path
):
    async with running_server(dsn, clock) as server:
        channel = {"name": "hook", "destination": {"webhook": {"url": "https://example.com/"}}}
        await server.admin.do("channelCreate", input={**channel, "isPaused": True})
        await server.admin.new_user("ana", owners=["sales"])
        await server.admin.ingest(job("load"), run("load", "FAILED", 1, reason=AWKWARD))
        await server.service.router.run_once()
    await back_up(settings_for(dsn), file, False)
    assert file.stat().st_mode & 0o777 == 0o600
    assert "secret.key" not in zipfile.ZipFile(file).namelist()

    elsewhere = tmp_path / "elsewhere"
    with pytest.raises(TocsinError, match=r"restore is complete.*TOCSIN_SECRET_KEY"):
        await restore(settings_for(empty, secret_key=None, data_dir=elsewhere), file)
    assert list(elsewhere.iterdir()) == []
    before, after = await rows_in(dsn), await rows_in(empty)
    differing = {name for name in before if before[name] != after[name]}
    assert (differing, "☃" in str(after)) == ({"log_end", "router", "preferences"}, True)

    await back_up(settings_for(dsn), with_key := tmp_path / "with-key.zip", True)
    another = await postgres.create("template1")
    await restore(settings_for(another, secret_key=None, data_dir=elsewhere), with_key)
    assert (elsewhere / "secret.key").read_text() == KEY
    await postgres.drop(another)


async def test_an_older_backup_is_migrated_and_another_program_s_table_is_left(
    empty, postgres, file, settings_for
):
    older, target = await asyncpg.connect(empty), await postgres.create("template1")
    async with migrate.maintenance(await migrate.reach(empty)) as transaction:
        await transaction.run_sync(migrate.upgrade, "0010")
    await older.execute("INSERT INTO owners VALUES (1, 'sales'); CREATE TABLE theirs AS SELECT 1")
    await back_up(settings_for(empty), file, False)
    assert await older.fetchval("TABLE alembic_version") == "0010"
    await older.close()

    shared = await asyncpg.connect(target)
    await shared.execute("CREATE TABLE theirs AS SELECT 2")
    await shared.close()
    await restore(settings_for(target), file)
    rows = await rows_in(target)
    assert (rows["owners"], rows["theirs"]) == (["(1,sales)"], ["(2)"])
    assert rows["alembic_version"] == [f"({migrate.REVISIONS[-1]})"]
    await postgres.drop(target)


async def test_what_cannot_work_is_refused_and_changes_nothing(
    dsn, sql, empty, file, settings_for, tmp_path
):
    async def refused(words, work):
        with pytest.raises(TocsinError, match=words):
            await work

    await refused("never used", restore_in_place(settings_for(empty)))
    await refused("never used", back_up(settings_for(empty), file, False))
    await refused("no database in", back_up(settings_for(None), file, False))
    await refused("Cannot write", back_up(settings_for(dsn), tmp_path / "no" / "such", False))
    await refused("Cannot read", restore(settings_for(empty), file))
    assert list(tmp_path.iterdir()) == []

    await back_up(settings_for(dsn), file, False)
    await refused("exists already", back_up(settings_for(dsn), file, False))
    await refused("overwrites none", restore(settings_for(dsn), file))

    whole, bad = file.read_bytes(), tmp_path / "bad.zip"
    flipped = bytearray(whole)
    flipped[whole.index(b"tables/router.copy") + 42] ^= 0xFF
    for content in (b"", whole[: len(whole) // 2], flipped):
        bad.write_bytes(content)
        await refused("damaged", restore(settings_for(empty), bad))

    # This one fails half way, after the tables are built.
    await sql.execute("ALTER TABLE users ADD stray integer")
    await back_up(settings_for(dsn), altered := tmp_path / "altered.zip", False)
    await refused("stray", restore(settings_for(empty), altered))
    await sql.execute("UPDATE alembic_version SET version_num = '9999'")
    await back_up(settings_for(dsn), newer := tmp_path / "newer.zip", False)
    await refused("backup was written by a newer Tocsin", restore(settings_for(empty), newer))
    assert await rows_in(empty) == {}
