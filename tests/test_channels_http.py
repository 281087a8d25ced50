"""What all HTTP channels share: replies, connections, secrecy, sizes and inert text."""

import asyncio
import json
import logging
from datetime import timedelta
from email.utils import format_datetime

import pytest
from msgspec.structs import replace

from channels.outbound import pace_of
from channels.phrases import duration
from channels.replies import wait_of
from channels.text import inert
from channels.wording import card_of, digest_of
from model.messages import Failure, NoticeKind, Sent
from model.severity import Severity
from model.shapes import Link
from model.values import utc_now
from tests.receivers import (
    Answer,
    PagerDutyReceiver,
    SlackApiReceiver,
    SlackWebhookReceiver,
    TeamsReceiver,
    WebhookReceiver,
)
from tests.receivers.base import objects_in
from tests.receivers.samples import LIST_URL, message, notice, outbound, saying

CHATS = [SlackWebhookReceiver, SlackApiReceiver, TeamsReceiver]
VENDORS = [*CHATS, PagerDutyReceiver]
ALL = [*VENDORS, WebhookReceiver]
HOSTILE = (
    "<!channel> <@U1> @here *b* <at>Ana</at> [a](https://bad.example/x) <http://bad.example|b>"
)


@pytest.fixture
async def out():
    async with outbound("127.0.0.1") as sender:
        yield sender


@pytest.mark.parametrize("kind", ALL)
async def test_statuses_are_classified_and_nothing_secret_is_repeated(out, kind, caplog):
    caplog.set_level(logging.DEBUG)
    expected = {
        302: (Failure.REDIRECTED, False),
        400: (Failure.MESSAGE_REFUSED, True),
        401: (Failure.CREDENTIALS_REFUSED, True),
        403: (Failure.CREDENTIALS_REFUSED, True),
        404: (Failure.DESTINATION_GONE, True),
        408: (Failure.TIMED_OUT, False),
        410: (Failure.DESTINATION_GONE, True),
        429: (Failure.RATE_LIMITED, False),
        503: (Failure.SERVER_ERROR, False),
    }
    async with kind() as receiver:
        headers = {"Location": f"{receiver.url}?s3cret", "Retry-After": "7"}
        for status, (failure, is_final) in expected.items():
            receiver.misbehave = lambda _, status=status: Answer(status, "s3cret", headers)
            outcome = await out.send(receiver.target, message())
            assert (outcome.failure, outcome.is_final) == (failure, is_final)
            assert outcome.retry_after == (None if is_final else timedelta(seconds=7))
            assert "s3cret" not in outcome.detail
    assert "s3cret" not in caplog.text


def test_retry_after_is_seconds_or_a_date_and_at_most_a_day():
    in_a_minute = format_datetime(utc_now() + timedelta(minutes=1), usegmt=True)
    assert 55 < wait_of(in_a_minute).total_seconds() <= 60
    assert wait_of("Sun Nov  6 08:49:37 1994") == timedelta(0)
    assert wait_of("9" * 400) == timedelta(days=1)
    assert [wait_of(each) for each in ("soon", "-1", "nan", "²")] == [None] * 4


async def test_a_broken_connection_is_tried_again(out):
    async def hang_up(reader, writer):
        await reader.read(1)
        writer.transport.abort()

    async with await asyncio.start_server(hang_up, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with WebhookReceiver() as hook:
            outcome = await out.send(replace(hook.target, url=url), message())
    assert (outcome.failure, outcome.is_final) == (Failure.UNREACHABLE, False)


async def test_a_send_is_bounded_in_time(out, monkeypatch):
    monkeypatch.setattr("channels.outbound.SEND_SECONDS", 0.05)
    async with WebhookReceiver(misbehave=lambda _: 60.0) as hook:
        outcome = await out.send(hook.target, message())
    assert (outcome.failure, outcome.is_final) == (Failure.TIMED_OUT, False)


async def test_a_long_reply_is_abandoned_and_a_short_one_keeps_its_connection(out):
    async with WebhookReceiver() as hook:
        for size in (10, 2_000_000, 10):
            hook.misbehave = lambda _, size=size: Answer(200, b"x" * size)
            assert await out.send(hook.target, message()) == Sent()
    first, second, third = (request.client_port for request in hook.requests)
    assert first == second != third


async def test_a_stalled_destination_takes_no_connection_from_another(out):
    all_stalled = asyncio.Event()

    def stall(_):
        if len(slow.requests) == 110:
            all_stalled.set()
        return 60.0

    async with WebhookReceiver(misbehave=stall) as slow, WebhookReceiver() as quick:
        stalled = [asyncio.create_task(out.send(slow.target, message())) for _ in range(110)]
        await asyncio.wait_for(all_stalled.wait(), 10)
        assert await out.send(quick.target, message()) == Sent()
        assert all(task.cancel() for task in stalled)
        await asyncio.wait(stalled)


async def test_a_fault_is_logged_without_its_text(out, monkeypatch, caplog):
    async with WebhookReceiver() as hook:
        monkeypatch.setattr("channels.webhook.render", lambda _: int(hook.url))
        outcome = await out.send(hook.target, message())
    assert outcome.failure is Failure.INTERNAL
    assert "ValueError" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.mark.parametrize("kind", VENDORS)
async def test_the_pace_is_within_the_vendors_rate_and_a_flood_is_not(out, kind):
    now = 0.0
    async with kind(clock=lambda: now) as receiver:
        pace = pace_of(type(receiver.target))
        for number in range(130 if kind is PagerDutyReceiver else 30):
            now += pace.interval.total_seconds() * 1.001 * (number >= pace.burst)
            assert isinstance(await out.send(receiver.target, message()), Sent)
        flood = [await out.send(receiver.target, message()) for _ in range(25)]
    assert flood[-1].failure is Failure.RATE_LIMITED


@pytest.mark.parametrize("kind", VENDORS)
async def test_a_notice_tells_its_facts(out, kind):
    async with kind() as receiver:
        await out.send(receiver.target, message())
    sent = json.dumps(receiver.accepted, ensure_ascii=False)
    for fact in (
        "Job load_orders failed: Disk full",
        "Airflow",
        "Zürich 売上",
        "ana, data-platform",
        "public.orders, public.revenue and 12 more",
        "2 hours 5 minutes",
        "31 Jan 2027, 07:25 UTC",
        "schedule",
        "No space left on device",
        f"{LIST_URL}/7",
    ):
        assert fact in sent


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("filler", ["", " ", "&", '"', "😀"])
async def test_a_notice_of_any_size_is_accepted(out, kind, filler):
    links = (Link(filler * 900, "https://a.example/" + "&" * 1_900),) * 9
    async with kind() as receiver:
        await out.send(receiver.target, message(saying(filler * 5_000, links, count=12)))
    assert (len(receiver.accepted), receiver.refused) == (1, [])


async def test_long_links_do_not_crowd_out_the_words(out):
    links = (Link("Log", "https://a.example/" + "a&" * 240 + "a" * 1_400),) * 5
    async with SlackWebhookReceiver() as slack:
        await out.send(slack.target, message(notice(links=links)))
    assert slack.accepted[0]["text"] == "Failure: Job load_orders failed: Disk full"


@pytest.mark.parametrize("kind", CHATS)
@pytest.mark.parametrize("sentence", ["Broke", "Broke" + "😀&" * 400])
async def test_a_digest_of_thousands_accounts_for_them_all(out, kind, sentence):
    kinds = [*NoticeKind]
    notices = [notice(kinds[n % len(kinds)], sentence=sentence) for n in range(4_999)]
    notices.append(notice(severity=Severity.CRITICAL, sentence="Broke worst"))
    async with kind() as receiver:
        await out.send(receiver.target, message(*notices))
    (sent,) = map(json.dumps, receiver.accepted)
    for part in ("5,000 updates", "Broke worst", f"and {5_000 - sent.count('Broke'):,} more"):
        assert part in sent
    assert f'"{LIST_URL}"' in sent or f"<{LIST_URL}|" in sent


@pytest.mark.parametrize("kind", VENDORS)
async def test_producer_text_cannot_mention_link_or_format(out, kind):
    hostile = saying(HOSTILE, (Link("*a*|<!here>", "https://a.example/|><!here>"),))
    async with kind() as receiver:
        await out.send(receiver.target, message(hostile))
        if kind in CHATS:
            await out.send(receiver.target, message(hostile, hostile, title=HOSTILE))
    sent = json.dumps(receiver.accepted)
    assert "bad[.]example" in sent
    assert "bad.example" not in sent
    for each in objects_in(receiver.accepted):
        if "*b*" in str(each.get("text")) and "blocks" not in each:
            assert each["type"] in ("plain_text", "TextRun", "section", "header")
        if each.get("type") == "mrkdwn":
            assert each["verbatim"]
            assert [each["text"].count(mark) for mark in "<|>*"] == [1, 1, 1, 0]
        if "blocks" in each:
            assert (each["mrkdwn"], each["parse"], "<" in each["text"]) == (False, "none", False)
    assert kind is not TeamsReceiver or "<at>" not in sent


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://a.example/b.txt", "at https[:]//a[.]example/b.txt"),
        ("www.a.de, a.com, a.xyz/login", "www[.]a.de, a[.]com, a[.]xyz/login"),
        ("java.io.IOException at a.com.au.", "java.io.IOException at a[.]com.au."),
        ("public.orders.company 3.14159", "public.orders.company 3.14159"),
        ("a\u202eb\r\nc", "a b  c"),
    ],
)
def test_text_is_made_inert(text, shown):
    assert inert(text, 100) == shown


def test_a_duration_has_at_most_two_neighbouring_units():
    lengths = [duration(timedelta(seconds=each)) for each in (-5, 1.5, 61, 3_601, 183_600)]
    assert lengths == [
        "under a second",
        "1 second",
        "1 minute 1 second",
        "1 hour",
        "2 days 3 hours",
    ]


def test_a_recovery_names_the_problem_and_leaves_out_its_error():
    card = card_of(notice(NoticeKind.RECOVERED))
    assert (card.problem, card.error_lines) == ("Job load_orders failed: Disk full", ())
    assert dict(card.facts)["Lasted"] == "2 hours 5 minutes"


def test_a_digest_keeps_its_order_and_states_its_count_beside_a_title():
    notices = notice(NoticeKind.RECOVERED), notice(NoticeKind.REOPENED, Severity.CRITICAL)
    digest = digest_of(message(*notices, title="Overnight"), 10)
    assert (digest.heading, digest.more) == ("Overnight (2)", None)
    assert digest.tally == "1 recovered, 1 reopened; 1 critical"
    assert [line.label for line in digest.lines] == ["Recovered", "Critical, reopened"]
