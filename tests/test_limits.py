"""The limits of one request. The last test tries each under a cap on memory and time."""

import asyncio
import gc
import weakref

import pytest

from api import bodies, connections, garbage
from api.ingestion import parsing
from benchmarks.faults import limits
from schema.execution.limits import MAX_ALIASES
from tests import odd
from tests.harness import ADMIN_TOKEN


async def raw_reply(server, request):
    reader, writer = await asyncio.open_connection(*server.url.removeprefix("http://").split(":"))
    try:
        writer.write(request)
        return await asyncio.wait_for(reader.read(1_000), 30)
    finally:
        writer.transport.abort()


async def test_a_request_is_limited_in_headers_time_values_and_items(server, admin, monkeypatch):
    endless = b"GET /healthz HTTP/1.1\r\nHost: a\r\nX-Long: " + b"a" * connections.MAX_HEAD_BYTES
    assert b"The headers are over" in await raw_reply(server, endless)

    monkeypatch.setattr(parsing, "MAX_ITEMS", 2)
    reply = await admin.send(*map(odd.table, "abc"))
    assert (reply.status_code, "over 2 items" in reply.text) == (413, True)
    monkeypatch.setattr(bodies, "MAX_VALUES", 100)
    await admin.ingest(odd.table("a", ["c1"]))
    reply = await admin.send(odd.table("a", [f"c{n}" for n in range(20)]))
    assert (reply.status_code, "over 100 values" in reply.text) == (413, True)

    monkeypatch.setattr(connections, "ARRIVAL_SECONDS", 0.3)
    assert await raw_reply(server, b"GET /healthz HT") == b""
    head = f"POST /graphql HTTP/1.1\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\nHost: a\r\n"
    unfinished = f"{head}Content-Type: application/json\r\nContent-Length: 9\r\n\r\n{{"
    assert b"did not arrive" in await raw_reply(server, unfinished.encode())
    async with admin.subscribe() as events:
        await events.next()
        await raw_reply(server, b"")
        monkeypatch.undo()
        await admin.ingest(odd.run("load", "FAILED", 0))
        assert len(await events.events(1)) == 1


async def test_aliases_variables_and_frames_count_against_an_operation(admin):
    def aliased(count, field):
        return " ".join(f"a{n}: {field}" for n in range(count))

    assert len(await admin.query(f"{{ {aliased(MAX_ALIASES, 'viewer { id }')} }}")) == MAX_ALIASES
    half = f"fragment half on Query {{ {aliased(MAX_ALIASES // 2 + 1, '__typename')} }}"
    assert await admin.error_code(f"{{ ...half ...half }} {half}") == "LIMIT_EXCEEDED"

    counts = aliased(MAX_ALIASES, "alertCounts(filter: {entityIds: $ids}) { all }")
    document = f"query ($ids: [ID!]) {{ {counts} }}"
    assert await admin.error_code(document, ids=["entity_1"] * 1_000) == "LIMIT_EXCEEDED"

    bulky = "alert { entity { alerts(first: 500) { nodes { id type status summary version } } } }"
    body = {"query": f"subscription {{ alertEvents {{ events {{ {bulky} }} }} }}"}
    request = admin.post("/graphql", json=body, headers={"Accept": "text/event-stream"})
    assert "LIMIT_EXCEEDED" in (await asyncio.wait_for(request, 30)).text


async def test_old_garbage_is_collected_however_little_is_allocated(monkeypatch):
    monkeypatch.setattr(garbage, "LEAST_PAUSE_SECONDS", 0.01)
    cycle, is_gone = asyncio.Event(), asyncio.Event()
    cycle.itself = cycle
    weakref.finalize(cycle, is_gone.set)
    gc.collect(1)
    del cycle
    collecting = asyncio.create_task(garbage.collect_for_ever())
    await asyncio.wait_for(is_gone.wait(), 30)
    collecting.cancel()


@pytest.mark.heavy
@pytest.mark.timeout(1_200)
async def test_all_is_refused_past_its_limit_and_served_at_ten_times_its_usual_size():
    assert await limits.measure()
