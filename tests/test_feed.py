import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from gql import Client, GraphQLRequest
from gql.transport.aiohttp import AIOHTTPTransport
from gql.transport.exceptions import TransportQueryError
from websockets.asyncio.client import connect

from domain.alerts import feed
from schema.execution.sharing import SharingExecutor
from tests.harness import Caller
from tests.odd import job, oddrn, run

OPEN = {"statuses": ["OPEN"]}
WHOLE_TEXT = """subscription {
  alertEvents { isReset events { alert { summary occurrences { nodes { description } } } } }
}"""
KINDS = "subscription { alertEvents { events { kind } } }"


def told(events):
    return [(each["kind"], each["isMatch"]) for each in events]


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
async def test_every_change_comes_once_in_order_and_leaving_the_list_is_told(admin, protocol):
    async with admin.subscribe(protocol=protocol, filter=OPEN) as stream:
        assert (await stream.next())["events"] == []
        await admin.ingest(run("load", "FAILED", 1))
        await admin.ingest(run("load", "FAILED", 2))
        alert_id = (await admin.alerts())[0]["id"]
        await admin.do("alertResolve", id=alert_id)
        await admin.do("alertReopen", id=alert_id)
        await admin.ingest(run("load", "SUCCESS", 3))
        events = await stream.events(5)
    assert told(events) == [
        ("OPENED", True),
        ("RECURRED", True),
        ("RESOLVED", False),
        ("REOPENED", True),
        ("RESOLVED_AUTOMATICALLY", False),
    ]
    assert [each["alert"]["version"] for each in events] == [1, 2, 3, 4, 5]


async def test_server_sent_events(server, admin):
    headers = {**admin.headers, "Accept": "text/event-stream"}
    async with server.http.stream(
        "POST", f"{server.url}/graphql", json={"query": KINDS}, headers=headers
    ) as reply:
        data = (
            json.loads(line[5:]) async for line in reply.aiter_lines() if line.startswith("data:")
        )
        assert await anext(data) == {"data": {"alertEvents": {"events": []}}}
        await admin.ingest(run("load", "FAILED", 1))
        assert await anext(data) == {"data": {"alertEvents": {"events": [{"kind": "OPENED"}]}}}


async def test_multipart(server, admin):
    transport = AIOHTTPTransport(f"{server.url}/graphql", headers=admin.headers)
    async with Client(transport=transport) as session:
        results = session.subscribe(GraphQLRequest(KINDS))
        assert await anext(results) == {"alertEvents": {"events": []}}
        await admin.ingest(run("load", "FAILED", 1))
        assert await anext(results) == {"alertEvents": {"events": [{"kind": "OPENED"}]}}
        await results.aclose()


async def test_resumes_from_a_page_or_a_batch_on_a_replica_that_started_later(admin, start_server):
    await admin.ingest(job("a", owner="ana"))
    ana = await admin.new_user("ana", owners=["ana"])
    cursor = (await ana.page("MY_OBJECTS"))["eventCursor"]
    await admin.ingest(run("a", "FAILED", 1), job("unrelated", ["x"]))
    async with ana.subscribe(view="MY_OBJECTS", after=cursor) as stream:
        batch = await stream.next()
    assert told(batch["events"]) == [("OPENED", True)]

    await admin.ingest(
        run("a", "FAILED", 2), job("new", ["a"], owner="ana"), run("new", "FAILED", 1)
    )
    later = Caller(await start_server(), ana.token)
    async with later.subscribe(view="MY_OBJECTS", after=batch["cursor"]) as stream:
        assert sorted(told(await stream.events(2))) == [("OPENED", True), ("RECURRED", True)]


async def test_the_cursor_advances_when_nothing_matched(admin, monkeypatch):
    monkeypatch.setattr(feed, "_CURSOR_DELAY_SECONDS", 0.05)
    async with admin.subscribe(filter={"types": ["OVERDUE"]}) as stream:
        await stream.next()
        await admin.ingest(run("load", "FAILED", 1))
        batch = await stream.next()
    assert (batch["events"], batch["cursor"]) == ([], (await admin.page())["eventCursor"])


async def test_a_change_of_lineage_resets_live_and_on_resuming(admin):
    await admin.ingest(job("mine", [], ["t"], owner="ana"), run("other", "FAILED", 1))
    ana = await admin.new_user("ana", owners=["ana"])
    async with ana.subscribe(view="DOWNSTREAM") as stream:
        cursor = (await stream.next())["cursor"]
        await admin.ingest(job("new", ["t"]), run("new", "FAILED", 1))
        assert told(await stream.events(1)) == [("OPENED", True)]
        await admin.ingest(job("other", ["t"]))
        await stream.reset()
        await admin.ingest(run("other", "FAILED", 2))
        assert told(await stream.events(1)) == [("RECURRED", True)]
    async with ana.subscribe(view="DOWNSTREAM", after=cursor) as stream:
        assert (await stream.next())["isReset"]


async def test_a_cursor_of_another_log_resets_and_a_malformed_one_is_refused(admin):
    cursor = (await admin.page())["eventCursor"]
    await admin.ingest(run("load", "FAILED", 1))
    position, stamp, rest = cursor.split(".", 2)
    for foreign in (f"{position}.1{stamp}.{rest}", f"ffffffffffffffffff.{stamp}.{rest}"):
        async with admin.subscribe(after=foreign) as stream:
            assert (await stream.next())["isReset"]
    async with admin.subscribe(after="nonsense") as stream:
        with pytest.raises(TransportQueryError, match="eventCursor"):
            await stream.next()


async def test_a_subscriber_too_far_behind_is_reset(admin, monkeypatch):
    monkeypatch.setattr(feed, "MOST_EVENTS_BEHIND", 10)
    cursor = (await admin.page())["eventCursor"]
    await admin.ingest(*(run(f"j{n}", "FAILED", 1) for n in range(10)))
    async with admin.subscribe(after=cursor) as stream:
        assert (await stream.next())["isReset"]


async def test_a_text_of_100_kb_is_streamed_like_any_other(admin):
    document = WHOLE_TEXT
    async with admin.subscribe(document) as stream:
        await stream.next()
        await admin.ingest(run("load", "FAILED", 1, reason="x" * 100_000))
        (event,) = await stream.events(1)
    assert event["alert"]["occurrences"]["nodes"][0]["description"].endswith("x" * 100_000)
    assert len(event["alert"]["summary"]) == 400


async def test_a_client_that_stops_reading_holds_up_no_other_and_is_reset(
    server, admin, monkeypatch
):
    monkeypatch.setattr(feed, "MOST_EVENTS_BEHIND", 100)
    headers = {**admin.headers, "Accept": "text/event-stream"}
    stalled = server.http.stream(
        "POST", f"{server.url}/graphql", json={"query": WHOLE_TEXT}, headers=headers
    )
    async with stalled as reply, admin.subscribe() as stream:
        await stream.next()
        for turn in range(12):
            await admin.ingest(
                *(run(f"j{turn}_{n}", "FAILED", 1, reason="x" * 100_000) for n in range(20))
            )
            assert len(await stream.events(20)) == 20
        async with asyncio.timeout(30):
            await anext(line async for line in reply.aiter_lines() if '"isReset":true' in line)


async def test_counts_come_at_once_and_again_when_they_change(admin):
    async with admin.subscribe(
        "subscription { alertCounts(filter: {statuses: [OPEN]}) { all } }"
    ) as stream:
        assert await stream.next() == {"all": 0}
        for n in range(20):
            await admin.ingest(run(f"j{n}", "FAILED", 1))
        seen = [await stream.next()]
        while seen[-1] != {"all": 20}:
            seen.append(await stream.next())
        assert len(seen) < 20


async def _first_events(callers, document, act):
    async with AsyncExitStack() as stack:
        streams = [await stack.enter_async_context(each.subscribe(document)) for each in callers]
        await asyncio.gather(*(stream.next() for stream in streams))
        await act()
        return await asyncio.gather(*(stream.next() for stream in streams))


async def test_a_frame_is_executed_once_for_all_who_see_the_same(admin, monkeypatch):
    await admin.ingest(job("load", owner="u0"), job("reader", ["load"], owner="u1"))
    users = [await admin.new_user(f"u{n}", owners=[f"u{n}"]) for n in range(5)]
    executions, execute = [], SharingExecutor._execute

    def counting(self, batch):
        executions.extend(batch.events)
        return execute(self, batch)

    monkeypatch.setattr(SharingExecutor, "_execute", counting)
    document = "subscription { alertEvents { cursor events { alert { summary } } } }"
    batches = await _first_events(users, document, lambda: admin.ingest(run("load", "FAILED", 1)))
    expected = {
        "cursor": (await admin.page())["eventCursor"],
        "events": [{"alert": {"summary": "Job load failed."}}],
    }
    assert (batches, len(executions)) == ([expected] * 5, 1)


async def test_a_frame_that_reads_the_viewer_or_their_sight_is_not_shared(admin):
    await admin.restrict("//hr", ["u1"])
    await admin.ingest(job("load", [], ["//hr/t"]), job("reader", ["load"], owner="u1"))
    users = [await admin.new_user(f"u{n}", owners=[f"u{n}"]) for n in range(3)]

    async def alerts(selection, minute):
        document = f"subscription {{ alertEvents {{ events {{ alert {{ {selection} }} }} }} }}"
        batches = await _first_events(
            users, document, lambda: admin.ingest(run("load", "FAILED", minute))
        )
        return [batch["events"][0]["alert"] for batch in batches]

    graphs = await alerts("entity { lineage { nodes { distance } } }", 1)
    assert [len(each["entity"]["lineage"]["nodes"]) for each in graphs] == [2, 3, 2]
    await admin.do("namespaceUnrestrict", id=(await admin.named("namespaces"))["secret"])
    path = [{"oddrn": oddrn("load")}, {"oddrn": oddrn("reader")}]
    assert [each["lineagePath"] for each in await alerts("lineagePath { oddrn }", 2)] == [
        None,
        path,
        None,
    ]


async def test_subscribers_with_other_variables_get_their_own_frame(admin):
    document = (
        "subscription ($on: Boolean!) { alertEvents { events { kind @include(if: $on) isMatch } } }"
    )
    async with (
        admin.subscribe(document, on=True) as one,
        admin.subscribe(document, on=False) as two,
    ):
        await asyncio.gather(one.next(), two.next())
        await admin.ingest(run("load", "FAILED", 1))
        assert (await one.next())["events"] == [{"kind": "OPENED", "isMatch": True}]
        assert (await two.next())["events"] == [{"isMatch": True}]


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
@pytest.mark.parametrize(
    "message",
    [[], {}, {"type": "stop"}, {"type": "start", "id": "1", "payload": {"query": 5}}],
    ids=str,
)
async def test_a_malformed_socket_message_closes_with_4400(server, protocol, message):
    async with connect(server.socket_url, subprotocols=[protocol], proxy=None) as socket:
        await socket.send(json.dumps(message))
        await socket.wait_closed()
    assert socket.close_code == 4400
