"""Past capacity. The capacities are made small, and a lock holds requests in hand."""

import asyncio
import gzip
import json
from contextlib import asynccontextmanager

import aiohttp
import pytest

from api import bodies, door
from domain.alerts import feed
from domain.ingestion import intake
from model.turns import Busy, Places, Turns
from schema.execution import turns
from tests import odd

PAGE = "{ alerts { nodes { id } } }"
# Over half of what one caller may run at once.
COSTLY = "{ alerts(first: 500) { nodes { occurrences(first: 400) { nodes { id } } } } }"
REPORT = """mutation { runsReport(input: {dataSourceOddrn: "//cron/host/a", runs: [{
  jobOddrn: "//cron/host/a/backup", runId: "1", status: FAILED, endedAt: "2027-01-04T03:00:00Z"
}]}) { acceptedCount } }"""
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'alerts'::regclass"


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def failure(name, reason=None):
    return odd.run(name, "FAILED", 0, reason=reason)


@asynccontextmanager
async def held_up(server):
    """No report is stored meanwhile. It yields a function that begins one."""
    async with asyncio.TaskGroup() as tasks, server.service.store.change():

        async def begin(request):
            before = server.service.intake.waiting_count
            task = tasks.create_task(request)
            await until(lambda: server.service.intake.waiting_count > before or task.done())
            return task

        yield begin


def is_busy(reply):
    problem = reply.json()
    code = problem["errors"][0]["extensions"]["code"] if "errors" in problem else problem["code"]
    return (reply.status_code, reply.headers["retry-after"], code) == (503, "1", "UNAVAILABLE")


async def test_exports_go_first_then_queries_and_reports_last(start_server, monkeypatch):
    monkeypatch.setattr(door, "EXPORTS", door.Lane("exports", 1, 1, 1))
    monkeypatch.setattr(door, "QUERIES", door.Lane("queries", 3, 3, 3))
    monkeypatch.setattr(door, "REPORTS", door.Lane("reports", 5, 5, 2))
    server = await start_server()
    admin = server.admin
    noisy, quiet, script = [await admin.new_producer() for _ in range(3)]

    def ask(caller, document):
        return caller.post("/graphql", json={"query": document})

    async with held_up(server) as begin:
        assert (await admin.get("/export/alerts.csv")).status_code == 200
        taken = [await begin(noisy.send(failure(name))) for name in "ab"]
        assert is_busy(await noisy.send(failure("past its share")))
        assert is_busy(await admin.get("/export/alerts.csv"))
        assert (await ask(admin, PAGE)).status_code == 200
        taken.append(await begin(quiet.send(failure("c"))))
        assert is_busy(await ask(admin, PAGE))
        taken += [await begin(ask(script, REPORT)), await begin(quiet.send(failure("d")))]
        assert is_busy(await admin.send(failure("past all")))
        assert (await admin.get("/healthz")).status_code == 200

    assert [each.result().status_code for each in taken] == [200] * 5
    assert await admin.open_on() == ["a", "b", "backup", "c", "d"]
    assert (await admin.get("/export/alerts.csv")).status_code == 200


async def test_a_producer_does_not_wait_behind_the_flood_of_another(server, admin, monkeypatch):
    monkeypatch.setattr(intake, "SLICE_WEIGHT", 1)
    noisy, quiet = await admin.new_producer(), await admin.new_producer()
    async with held_up(server) as begin:
        for n in range(10):
            await begin(noisy.send(failure(f"noisy{n}")))
        await begin(quiet.send(failure("quiet")))
    alerts = sorted(await admin.alerts(), key=lambda each: int(each["id"].partition("_")[2]))
    assert [each["entity"]["oddrn"] for each in alerts].index(odd.oddrn("quiet")) <= 2


async def test_large_bodies_wait_for_room_and_small_ones_pass(server, admin, monkeypatch):
    room = Turns("large bodies", Places(1_000_000, 500_000), 60, Places(10, 1))
    monkeypatch.setattr(bodies, "LARGE_BODIES", room)
    monkeypatch.setattr(bodies, "MAX_BODY_BYTES", 500_000)
    noisy, quiet = await admin.new_producer(), await admin.new_producer()

    def large(name):
        return {"data_source_oddrn": odd.SOURCE, "items": [failure(name)], "pad": " " * 300_000}

    def packed(caller, name):
        body, headers = json.dumps(large(name)).encode(), {"Content-Encoding": "gzip"}
        return caller.post("/ingestion/entities", content=gzip.compress(body), headers=headers)

    async with held_up(server) as begin:
        await begin(noisy.post("/ingestion/entities", json=large("a")))
        waiting = asyncio.ensure_future(packed(noisy, "b"))
        await until(lambda: room.waiting.used)
        assert is_busy(await noisy.post("/ingestion/entities", json=large("refused")))
        await begin(noisy.send(failure("c")))
        await begin(packed(quiet, "d"))
        assert 600_000 < room.places.used < 602_000
    await waiting
    assert await admin.open_on() == ["a", "b", "c", "d"]
    await until(lambda: room.places.used == 0)


async def test_one_callers_queries_leave_room_and_connections_for_others(admin, sql, monkeypatch):
    await admin.ingest(failure("a"))
    ana = await admin.new_user("ana")
    many = "{" + " ".join(f"a{n}: alerts {{ nodes {{ id }} }}" for n in range(20)) + "}"
    async with asyncio.TaskGroup() as tasks, sql.transaction():
        await sql.execute("LOCK alerts")
        slow = [tasks.create_task(admin.query(each)) for each in (COSTLY, many)]
        async with asyncio.timeout(30):
            while await sql.fetchval(WAITING) < 4:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        monkeypatch.setattr(turns.QUERIES, "patience", 0.05)
        assert is_busy(await admin.post("/graphql", json={"query": COSTLY}))
        assert (await ana.query("{ activity { nodes { __typename } } }"))["nodes"]
    assert len(slow[1].result()) == 20
    assert turns.QUERIES.places.used == 0


async def test_sockets_and_subscriptions_are_limited_and_given_back(start_server, monkeypatch):
    monkeypatch.setattr(door, "MOST_SOCKETS", 3)
    monkeypatch.setattr(feed, "MOST_OF_ONE_TOKEN", 1)
    server = await start_server()
    admin, ana = server.admin, await server.admin.new_user("ana")
    stream = {
        "json": {"query": "subscription { alertCounts { all } }"},
        "headers": {"Accept": "text/event-stream"},
    }
    async with admin.subscribe() as first, ana.subscribe() as second:
        await first.next()
        await second.next()
        assert "too many subscriptions" in (await admin.post("/graphql", **stream)).text
        async with (
            aiohttp.ClientSession() as http,
            http.ws_connect(server.socket_url, protocols=["graphql-transport-ws"]),
        ):
            assert is_busy(await admin.post("/graphql", **stream))
            with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
                await http.ws_connect(server.socket_url, protocols=["graphql-transport-ws"])
            assert (refused.value.status, refused.value.headers["Retry-After"]) == (503, "1")
    await until(lambda: server.service.feed.subscriptions.used == 0)
    async with admin.subscribe() as again:
        assert (await again.next())["events"] == []


async def test_a_client_that_accepts_both_counts_as_a_query_until_it_gets_a_stream(
    start_server, monkeypatch
):
    monkeypatch.setattr(door, "QUERIES", door.Lane("queries", 1, 1, 1))
    server = await start_server()
    admin = server.admin
    either = {**admin.headers, "Accept": "application/json, text/event-stream"}
    body = {"query": "subscription { alertCounts { all } }"}
    async with server.http.stream("POST", f"{server.url}/graphql", json=body, headers=either) as it:
        assert it.headers["content-type"].startswith("text/event-stream")
        assert await admin.alerts() == []
    async with held_up(server) as begin:
        await begin(admin.send(failure("a")))
        assert is_busy(await admin.post("/graphql", json={"query": PAGE}, headers=either))


async def test_an_export_that_is_not_read_gives_up_its_place(server, monkeypatch):
    monkeypatch.setattr(door, "STALLED_EXPORT_SECONDS", 0.01)

    async def export(scope, receive, send):
        await send({})

    async def stalled(message):
        await asyncio.Event().wait()

    guarded = door.Door(export, server.service.store)
    scope = {"type": "http", "path": "/export/alerts.csv", "headers": []}
    for _ in range(door.EXPORTS.for_one_caller + 1):
        await asyncio.wait_for(guarded(scope, None, stalled), 10)


async def test_turns_rotate_and_one_that_is_given_up_costs_nothing():
    turns_, served = Turns("things", Places(1, 1), 30, Places(9, 9)), []

    async def use(caller):
        await turns_.take(caller)
        served.append(caller)
        turns_.give_back(caller)

    await turns_.take("first")
    tasks = [asyncio.create_task(use(caller)) for caller in "xyaaabc"]
    await asyncio.sleep(0)
    tasks[0].cancel()
    turns_.give_back("first")
    # Its turn has just come.
    tasks[1].cancel()
    await asyncio.wait(tasks)
    assert "".join(served) == "abcaa"
    await turns_.take("first")
    turns_.patience = 0
    with pytest.raises(Busy):
        await turns_.take("late")
    assert (turns_.places.used, turns_.waiting.used) == (1, 0)
