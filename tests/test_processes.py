"""A server and a worker as processes: their logs, and how they stop."""

import asyncio
import json
import logging

import httpx
import pytest

from api import logs
from tests.commands import finished
from tests.harness import ADMIN_TOKEN, Caller
from tests.odd import SOURCE
from tests.operating import (
    Processes,
    failed_now,
    for_other_processes,
    lines_of,
    make_default,
    scraped,
    until,
)
from tests.receivers import WebhookReceiver


@pytest.fixture
async def processes(dsn, tmp_path):
    async with (
        httpx.AsyncClient(timeout=60, trust_env=False) as http,
        Processes(tmp_path, http, TOCSIN_DATABASE_URL=for_other_processes(dsn)) as started,
    ):
        yield started


async def test_a_server_drains_a_worker_carries_on_and_a_newer_database_stops_it(processes, sql):
    server, worker = await asyncio.gather(
        processes.launch("serve", TOCSIN_DRAIN_SECONDS="2", TOCSIN_LOG_LEVEL="debug"),
        processes.launch("worker", "--port", "0"),
    )
    admin = server.admin
    assert (await worker.admin.get("/graphql")).status_code == 404
    async with WebhookReceiver(misbehave=lambda _: 503) as hook:
        await make_default(admin, hook)
        await Caller(server, "hunter2").post("/graphql?a=hunter2", json={"query": "hunter2"})
        await admin.get("/unsubscribe/hunter2")
        await sql.execute("ALTER TABLE runs RENAME TO hidden")
        report = {"data_source_oddrn": SOURCE, "items": [failed_now("load")]}
        fault = await admin.post(
            "/ingestion/entities", json=report, headers={"X-Request-Id": "r-1"}
        )
        await sql.execute("ALTER TABLE hidden RENAME TO runs")
        assert (fault.headers["x-request-id"], "r-1" in fault.json()["message"]) == ("r-1", True)

        async def is_unready():
            return (await admin.get("/readyz")).status_code == 503

        async def has_stopped_listening():
            try:
                await admin.get("/healthz")
            except httpx.TransportError:
                return True

        async def slowly():
            yield json.dumps(report).encode()[:10]
            server.process.terminate()
            await until(is_unready)
            await admin.ingest(failed_now("while_unready"))
            await until(has_stopped_listening)
            yield json.dumps(report).encode()[10:]

        late = await admin.post("/ingestion/entities", content=slowly())
        stopped = await finished(server.process)
        assert (late.status_code, stopped.code) == (200, 0)
        hook.misbehave = None
        told = {each["data"]["entity"]["name"] for each in await hook.wait_for(2, seconds=60)}
        assert told == {"load", "while_unready"}
        assert (await scraped(worker.admin))["ready"] == 1

    lines = lines_of(stopped.err)
    of_fault = {each["level"]: each for each in lines if each.get("request_id") == "r-1"}
    assert (of_fault["WARNING"]["status"], of_fault["WARNING"]["route"]) == (
        500,
        "/ingestion/entities",
    )
    assert "UndefinedTable" in of_fault["ERROR"]["exception"]
    assert late.headers["x-request-id"] in [each.get("request_id") for each in lines]

    await sql.execute("UPDATE alembic_version SET version_num = '9999'")
    outdated = await finished(worker.process)
    assert (outdated.code, "newer Tocsin" in outdated.err) == (1, True)
    everything = stopped.out + stopped.err + outdated.err
    assert [each for each in ("hunter2", ADMIN_TOKEN, hook.path) if each in everything] == []


@pytest.fixture
def log_as(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    yield lambda form: logs.set_up(form, "info", ["smtp://me:long%20password@relay", "postgres"])
    logging.getLogger("tocsin").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.mark.parametrize("form", ["json", "text"])
def test_a_line_is_one_line_and_shows_no_secret_that_an_exception_quotes(log_as, capsys, form):
    log_as(form)
    secrets = ["long password", f"tocsin_{'x' * 43}", "eyJhb.cd.ef", "s3cr3t-word", "hunter2"]
    try:
        raise ValueError("{} {} {} Bearer {} redis://:{}@cache".format(*secrets))
    except ValueError:
        logging.getLogger("tocsin").exception("postgres said %s", "\nforged \x1b[2J \ud800")
    written = capsys.readouterr().err
    assert [each for each in (*secrets, "\x1b") if each in written] == []
    assert len([line for line in written.splitlines() if not line.startswith(" ")]) == 1
    assert ("postgres said" in written, "ValueError" in written) == (True, True)


def test_a_flood_of_like_lines_is_thinned_and_counted(log_as, capsys):
    log_as("json")
    for created in [0] * 100 + [1]:
        line = {"msg": "Down", "levelno": logging.WARNING, "created": created}
        logging.root.handle(logging.makeLogRecord(line))
    lines = lines_of(capsys.readouterr().err)
    assert (len(lines), lines[-1]["skipped"]) == (21, 80)
