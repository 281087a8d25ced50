"""The outbox: retries, order, pace, and the log."""

import asyncio
import json
import random
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from domain.retention import clean_up
from tests.notifying import Notifying
from tests.odd import SOURCE, run
from tests.receivers import (
    Answer,
    PagerDutyReceiver,
    SlackApiReceiver,
    SlackWebhookReceiver,
    TeamsReceiver,
    WebhookReceiver,
)

HEALTH = "{ channels { nodes { name health { isFailing lastFailure pendingCount } } } }"


@pytest.fixture
def admin(notifying):
    return notifying.admin


@pytest.fixture
async def hook(notifying):
    return await notifying.webhook(isDefault=True)


async def ran(admin, status, *names):
    admin.server.clock.advance(microseconds=1)
    await admin.ingest(*(run(name, status, admin.server.clock.now) for name in names))


def on_the_tests_clock(notifying):
    return {"clock": lambda: notifying.server.clock.now.timestamp()}


async def pager_duty(notifying):
    def destination(it):
        return {"pagerDuty": {"routingKey": it.routing_key, "url": it.url}}

    return await notifying.receiver(
        PagerDutyReceiver(**on_the_tests_clock(notifying)), "pager", destination, isDefault=True
    )


async def slack_bot(notifying):
    return await notifying.receiver(
        SlackApiReceiver(**on_the_tests_clock(notifying)),
        "bot",
        lambda it: {"slackBot": {"token": it.token, "channel": it.channel, "apiUrl": it.url}},
        isDefault=True,
    )


async def test_retries_keep_the_id_and_hold_back_only_the_same_alert(notifying, admin, hook):
    hook.misbehave = lambda request: 500 if b"stuck" in request.body else None
    await ran(admin, "FAILED", "stuck")
    await notifying.settle()
    await ran(admin, "SUCCESS", "stuck")
    await ran(admin, "FAILED", "other")
    assert await notifying.told(hook, seconds=5) == [("alert.opened", "other")]
    hook.misbehave = None
    assert await notifying.told(hook, seconds=5) == [
        ("alert.opened", "stuck"),
        ("alert.recovered", "stuck"),
    ]

    ids = Counter(each.headers["webhook-id"] for each in hook.requests)
    first = (await notifying.deliveries("messageId status attempts { failure }"))[-1]
    assert (sorted(ids.values()), ids[first["messageId"]]) == ([1, 1, 3], 3)
    assert [each["failure"] for each in first["attempts"]] == [None, "SERVER_ERROR", "SERVER_ERROR"]


async def test_retry_after_is_honoured_for_the_whole_destination(notifying, admin, hook):
    hook.misbehave = lambda _: Answer(429, headers={"Retry-After": "120"})
    await ran(admin, "FAILED", "a")
    await notifying.settle()
    hook.misbehave = None
    await ran(admin, "FAILED", "b")
    assert await notifying.told(hook, seconds=119) == []
    assert (await admin.query(HEALTH))["nodes"][0]["health"] == {
        "isFailing": False,
        "lastFailure": None,
        "pendingCount": 2,
    }
    assert len(await notifying.told(hook, seconds=1)) == 2


async def test_it_is_tried_for_a_day_and_beyond_while_the_alert_is_open(notifying, admin, hook):
    hook.misbehave = lambda _: 503
    await ran(admin, "FAILED", "closes", "stays")
    await ran(admin, "SUCCESS", "closes")
    await notifying.settle()
    await notifying.settle(hours=23)
    assert await notifying.deliveries(statuses=["FAILED"]) == []
    for _ in range(3):
        await notifying.settle(days=2)
    assert [each["status"] for each in await notifying.deliveries()] == [
        "FAILED",
        "PENDING",
        "FAILED",
    ]
    hook.misbehave = None
    assert await notifying.told(hook, minutes=11) == [("alert.opened", "stays")]
    assert await admin.do("deliveriesRetryFailed", "retriedCount", channelId=hook.id) == 2
    assert await notifying.told(hook) == [("alert.opened", "closes"), ("alert.recovered", "closes")]


async def test_redelivering_an_old_failure_leaves_no_page_open(notifying, admin):
    pager = await pager_duty(notifying)
    pager.misbehave = lambda _: 400
    await ran(admin, "FAILED", "load")
    await notifying.settle()
    pager.misbehave = None
    await ran(admin, "SUCCESS", "load")
    await notifying.settle(seconds=1)
    await notifying.settle(days=8)
    await clean_up(notifying.server.service.store, notifying.server.service.retention)
    (failed,) = await notifying.deliveries("id failure", statuses=["FAILED"])
    assert failed["failure"] == "MESSAGE_REFUSED"
    await admin.do("deliveryRetry", id=failed["id"])
    await notifying.settle()
    assert ([each["event_action"] for each in pager.accepted], len(pager.open)) == (
        ["trigger", "resolve"],
        0,
    )


async def test_a_recovery_finds_its_page_and_its_thread_after_the_log_has_aged_out(
    notifying, admin
):
    pager = await pager_duty(notifying)
    slack = await slack_bot(notifying)
    await ran(admin, "FAILED", "load")
    await notifying.settle()
    await notifying.settle(days=40)
    await clean_up(notifying.server.service.store, notifying.server.service.retention)
    assert (await notifying.deliveries(), len(pager.open)) == ([], 1)
    await ran(admin, "SUCCESS", "load")
    await notifying.settle()
    first, edit, reply = slack.accepted
    assert (edit["method"], edit["ts"], reply["thread_ts"]) == (
        "chat.update",
        first["ts"],
        first["ts"],
    )
    assert len(pager.open) == 0


async def test_a_storm_becomes_digests_within_each_vendors_rate(notifying, admin):
    clock = on_the_tests_clock(notifying)
    chats = [
        await notifying.receiver(
            receiver, kind, lambda it, kind=kind: {kind: {"url": it.url}}, isDefault=True
        )
        for kind, receiver in (
            ("slackWebhook", SlackWebhookReceiver(**clock)),
            ("teams", TeamsReceiver(**clock)),
        )
    ]
    await notifying.channel("list", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    await ran(admin, "FAILED", *(f"at_once_{n}" for n in range(500)))
    await notifying.server.service.router.run_once()
    await notifying.settle(seconds=1)
    assert [len(each.accepted) for each in (*chats, notifying.mail)] == [1, 1, 1]
    assert all(
        "500" in json.dumps(each.accepted) and " more" in json.dumps(each.accepted)
        for each in chats
    )

    for turn in range(15):
        await ran(admin, "FAILED", f"one_by_one_{turn}")
        await notifying.settle(seconds=2)
    await notifying.settle(seconds=15)
    waiting = await notifying.deliveries(statuses=["PENDING", "FAILED"])
    assert (waiting, [each.refused for each in chats]) == ([], [[], []])
    assert len(chats[1].accepted) <= 8 < len(chats[0].accepted)


async def test_one_refused_address_costs_the_others_nothing(notifying, admin):
    notifying.mail.refuse["c@example.com"] = 550
    addresses = [f"{name}@example.com" for name in "abcde"]
    await notifying.channel("list", {"email": {"addresses": addresses}}, isDefault=True)
    await ran(admin, "FAILED", "load")
    assert (await notifying.mailed(seconds=1), await notifying.mailed(seconds=30)) == (
        list("abde"),
        [],
    )
    failed = await notifying.deliveries("address failure", statuses=["FAILED"])
    assert failed == [{"address": "c@example.com", "failure": "RECIPIENT_REFUSED"}]


async def test_a_slow_destination_delays_no_other(notifying, admin, hook):
    slow = await notifying.webhook("slow", isDefault=True)
    slow.misbehave = lambda _: 3.0
    for turn in (1, 2, 3):
        await ran(admin, "FAILED", f"j{turn}")
        await hook.wait_for(turn)
    assert (len(slow.requests), slow.accepted) == (1, [])
    slow.misbehave = None


async def test_admins_hear_once_through_the_others_of_a_channel_that_keeps_failing(
    notifying, admin, hook
):
    await notifying.person("root", "ADMIN")
    broken = await notifying.webhook("broken", isDefault=True)
    broken.misbehave = lambda _: 502
    await ran(admin, "FAILED", "load")
    for _ in range(6):
        await notifying.settle(minutes=1)
    assert [each["type"] for each in hook.accepted] == ["alert.opened", "channel.failing"]
    assert "The channel broken has been failing" in hook.accepted[1]["data"]["sentence"]
    assert await notifying.mailed() == ["root"]
    health = {each["name"]: each["health"] for each in (await admin.query(HEALTH))["nodes"]}
    assert health["broken"] == {"isFailing": True, "lastFailure": "SERVER_ERROR", "pendingCount": 1}
    assert not health["hook"]["isFailing"]


async def test_what_is_queued_waits_out_a_pause_and_fails_with_its_channel(notifying, admin, hook):
    hook.misbehave = lambda _: 503
    await ran(admin, "FAILED", "load")
    await notifying.settle()
    await admin.do("channelUpdate", id=hook.id, input={"isPaused": True})
    await notifying.settle(minutes=5)
    await admin.do("channelDelete", id=hook.id)
    await notifying.settle()
    assert (len(hook.requests), await notifying.deliveries("failure")) == (
        1,
        [{"failure": "WITHDRAWN"}],
    )


async def test_two_replicas_send_each_message_once_and_a_new_one_repeats_none(
    notifying, admin, hook, start_server
):
    other = await start_server(outbound_allow="127.0.0.1")
    await asyncio.gather(*(ran((admin, other.admin)[n % 2], "FAILED", f"j{n}") for n in range(60)))
    await hook.wait_for(60)
    for server in (other, await start_server(outbound_allow="127.0.0.1"), notifying.server):
        await Notifying(server, None, None).settle()
    assert len(hook.requests) == len({each.headers["webhook-id"] for each in hook.requests}) == 60


async def test_nothing_is_sent_while_notifications_are_off(start_server):
    server = await start_server(outbound_allow="127.0.0.1", notifications="off")
    notifying = Notifying(server, None, None)
    async with WebhookReceiver() as hook:
        created = await notifying.channel("hook", {"webhook": {"url": hook.url}}, isDefault=True)
        await ran(server.admin, "FAILED", "load")
        assert [each["hook"] for each in await notifying.reasons()] == ["NOTIFICATIONS_OFF"]
        assert await server.admin.refusal("channelTest", id=created["channel"]["id"]) == "INVALID"
        assert hook.requests == []


async def test_every_message_arrives_through_random_faults_and_a_kill(tocsin):
    dice, count = random.Random(7), 300
    tocsin.env["TOCSIN_OUTBOUND_ALLOW"] = "127.0.0.1"
    process = tocsin.start_first_time()
    async with WebhookReceiver(
        misbehave=lambda _: dice.choice([None, None, 0.05, 0.1, 500])
    ) as hook:
        document = """mutation ($url: String!) {
          channelCreate(input: {
            name: "hook", isDefault: true, destination: {webhook: {url: $url}}
          }) { signingSecret }
        }"""
        created = tocsin.post("/graphql", {"query": document, "variables": {"url": hook.url}})
        hook.secret = created.json()["data"]["channelCreate"]["signingSecret"]
        for status, seconds_ago in (("FAILED", 20), ("SUCCESS", 10)):
            at = datetime.now(UTC) - timedelta(seconds=seconds_ago)
            items = [run(f"j{n}", status, at) for n in range(count)]
            tocsin.post("/ingestion/entities", {"data_source_oddrn": SOURCE, "items": items})
        await hook.wait_for(100)
        process.kill()
        tocsin.serve()
        await hook.wait_for(lambda got: len({each["data"]["id"] for each in got}) == 2 * count, 100)

    by_job = defaultdict(dict)
    for each in hook.accepted:
        by_job[each["data"]["entity"]["name"]].setdefault(each["type"], set()).add(
            each["data"]["id"]
        )
    assert len(by_job) == count
    for told in by_job.values():
        assert [(kind, len(ids)) for kind, ids in told.items()] == [
            ("alert.opened", 1),
            ("alert.recovered", 1),
        ]


async def test_access_is_judged_again_at_each_attempt_but_a_page_still_resolves(
    notifying, admin, hook
):
    pager = await pager_duty(notifying)
    hook.misbehave = lambda _: 503
    await ran(admin, "FAILED", "load")
    await notifying.settle()
    namespace = await admin.restrict("//hr")
    await admin.do("entityNamespaceSet", entityId=await admin.id_of("load"), namespaceId=namespace)
    hook.misbehave = None
    await ran(admin, "SUCCESS", "load")
    assert await notifying.told(hook, minutes=1) == []
    assert ([each["event_action"] for each in pager.accepted], len(pager.open)) == (
        ["trigger", "resolve"],
        0,
    )
    assert b"load" not in pager.requests[1].body


async def test_a_digest_gives_each_alert_once_as_it_last_stood(notifying, admin):
    await notifying.channel("list", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    for status in ("FAILED", "SUCCESS"):
        await ran(admin, status, *(f"j{n}" for n in range(20)))
    await notifying.server.service.router.run_once()
    assert await notifying.mailed() == ["ops"]
    text = notifying.mails[0].text
    assert (text.count("has recovered"), text.count("failed")) == (20, 0)


async def test_the_bot_edits_each_message_although_recoveries_come_at_once(notifying, admin):
    slack = await slack_bot(notifying)
    names = [f"j{n}" for n in range(12)]
    for name in names:
        await ran(admin, "FAILED", name)
        await notifying.settle(seconds=2)
    await ran(admin, "SUCCESS", *names)
    for _ in names:
        await notifying.settle(seconds=2)
    assert Counter(each["method"] for each in slack.accepted)["chat.update"] == 12


async def test_a_destination_that_never_stops_asking_for_patience_is_failing(
    notifying, admin, hook
):
    hook.misbehave = lambda _: 429
    await ran(admin, "FAILED", "load")
    for _ in range(5):
        await notifying.settle(minutes=1)
    assert (await admin.query(HEALTH))["nodes"][0]["health"]["lastFailure"] == "RATE_LIMITED"
