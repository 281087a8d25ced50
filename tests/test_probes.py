"""/metrics, /readyz and the outgoing heartbeat."""

import asyncio

import pytest

from domain import service
from domain.operations import loops, vitals
from model.errors import CannotStart
from tests.harness import Caller
from tests.odd import run
from tests.operating import failed_now, make_default, scraped, until
from tests.receivers import WebhookReceiver
from tests.receivers.base import Answer, HttpReceiver
from tests.test_replicas import CUT_EVERY_CONNECTION

SCRAPER = "the-token-of-the-scraper"


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(service, "_MONITOR_SECONDS", 0.1)


async def test_metrics_show_what_came_in_and_what_is_stuck_and_name_nothing(notifying):
    admin = notifying.admin
    hook = await notifying.webhook("secret_channel", isDefault=True)
    hook.misbehave = lambda _: 500
    before = await scraped(admin)
    await admin.send(run("secret_a", "FAILED", 1), run("secret_b", "FAILED", 1), {"oddrn": 5})
    await admin.get("/unsubscribe/secret_link")
    await admin.get("/secret_path")
    await notifying.settle()
    await notifying.settle(seconds=90)

    after = await scraped(admin)
    grown = {name: value - before.get(name, 0) for name, value in after.items()}
    assert grown["ingested_items_total odd accepted"] == 2
    assert grown["ingested_items_total odd rejected"] == 1
    assert grown["http_requests_total /ingestion/entities 200"] == 1
    assert grown["http_requests_total unknown 404"] == 1
    assert grown["sends_total SERVER_ERROR"] == len(hook.requests) > 0
    assert grown["feed_lag_seconds_count"] >= 1
    assert (after["outbox_depth"], after["outbox_age_seconds"]) == (2, 90)
    assert (after["failing_destinations"], after["unrouted_events"]) == (1, 0)
    assert [name for name in after if "secret" in name] == []

    hook.misbehave = None
    await notifying.settle(minutes=10)
    after = await scraped(admin)
    assert [after[name] for name in ("outbox_depth", "failing_destinations", "ready")] == [0, 0, 1]


async def test_only_an_admin_and_the_scraper_read_metrics(server, admin, start_server):
    others = [Caller(server, None), Caller(server, SCRAPER)]
    others += [await admin.new_user("ana"), await admin.new_producer()]
    assert [(await each.get("/metrics")).status_code for each in others] == [401, 401, 403, 403]
    scraper = Caller(await start_server(metrics_token=SCRAPER), SCRAPER)
    assert (await scraped(scraper))["ready"] == 1
    assert await scraper.error_code("{ viewer { name } }") == "UNAUTHENTICATED"


async def test_it_is_unready_while_it_cannot_write_or_read(start_server, sql, monkeypatch):
    scraper = Caller(await start_server(metrics_token=SCRAPER), SCRAPER)
    name = await sql.fetchval("SELECT current_database()")

    async def becomes(status, words=""):
        async def is_so():
            reply = await scraper.get("/readyz")
            return reply.status_code == status and words in reply.text

        await until(is_so)

    await becomes(200)
    await sql.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    await sql.execute(CUT_EVERY_CONNECTION)
    await becomes(503, "cannot write")
    await asyncio.sleep(1.5)
    assert (await scraper.get("/readyz")).status_code == 503
    await sql.execute(f"ALTER DATABASE {name} RESET ALL")
    await sql.execute(CUT_EVERY_CONNECTION)
    await becomes(200)

    monkeypatch.setattr(vitals, "ANSWER_SECONDS", 0.2)
    async with sql.transaction():
        await sql.execute("LOCK log_end")
        await becomes(503, "not answering")
        metrics = await scraped(scraper)
        assert (metrics["ready"], "outbox_depth" in metrics) == (0, False)
        assert (await scraper.get("/healthz")).status_code == 200
    await becomes(200)


class Switch(HttpReceiver):
    path = "/ping/secret-of-the-switch"

    def receive(self, request):
        self._accept(request.json)
        return Answer(200)


async def test_the_heartbeat_goes_only_while_alerts_would_get_through(
    start_server, sql, clock, monkeypatch, caplog
):
    async with Switch() as switch, WebhookReceiver() as hook, WebhookReceiver() as spare:
        server = await start_server(heartbeat_url=switch.url, outbound_allow="127.0.0.1")
        running, admin = server.service, server.admin

        async def is_working():
            return await running.why_not_working() is None

        async def is_withheld(words):
            caplog.clear()
            return not await running.heartbeat.beat() and words in caplog.text

        await make_default(admin, hook)
        await until(is_working)
        with monkeypatch.context() as impatient:
            impatient.setattr(loops, "_STALL_SECONDS", 0)
            assert await is_withheld("loops are not coming round")

        hook.misbehave = lambda _: 503
        async with sql.transaction():
            await sql.execute("SELECT FROM router FOR UPDATE")
            await admin.ingest(run("load", "FAILED", 1))
            assert await running.heartbeat.beat()
            clock.advance(minutes=3)
            assert await is_withheld("wait to be routed")

        await until(lambda: sql.fetchval("SELECT failure_count FROM destinations"))
        clock.advance(minutes=11)
        assert await is_withheld("no message has got through")
        # Once anything gets through, Tocsin can tell of the broken channel by itself.
        await make_default(admin, spare, "spare")
        await admin.ingest(failed_now("second", clock))
        await until(is_working)

        # What is refused for good waits nowhere.
        spare.misbehave = lambda _: 410
        clock.advance(minutes=1)
        await admin.do("channelDelete", id=hook.id)
        await admin.ingest(failed_now("third", clock))
        await running.router.run_once()
        await running.dispatcher.run_once()
        clock.advance(minutes=11)
        await running.router.run_once()
        await running.dispatcher.run_once()
        assert (await scraped(admin))["outbox_depth"] == 0
        assert await is_withheld("no message has got through")
        await admin.do("channelDelete", id=spare.id)

        switch.misbehave = lambda _: 404
        assert await is_withheld("HTTP 404")
        assert "secret-of-the-switch" not in caplog.text


async def test_the_heartbeat_comes_by_itself_and_opens_its_host_to_no_channel(start_server):
    async with Switch() as switch:
        silent = await start_server(heartbeat_url=switch.url, notifications=False)
        assert not await silent.service.heartbeat.beat()
        server = await start_server(heartbeat_url=switch.url, heartbeat_seconds=1)
        assert await switch.wait_for(1) == [{"status": "ok"}]
        channel = {"name": "hook", "destination": {"webhook": {"url": switch.url}}}
        assert await server.admin.refusal("channelCreate", input=channel) == "INVALID"


async def test_a_heartbeat_url_that_cannot_work_stops_the_start(start_server):
    with pytest.raises(CannotStart, match="TOCSIN_HEARTBEAT_URL"):
        await start_server(heartbeat_url="example.com/ping")
