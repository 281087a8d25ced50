"""What is particular to Slack, Teams, PagerDuty and the generic webhook."""

import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from channels.outbound import new_webhook_secret
from model.errors import Invalid
from model.messages import Failure, Mention, NoticeKind, Sent
from model.severity import Severity
from tests.receivers import (
    Answer,
    PagerDutyReceiver,
    SlackApiReceiver,
    SlackWebhookReceiver,
    TeamsReceiver,
    WebhookReceiver,
)
from tests.receivers.samples import message, notice, outbound, saying


@pytest.fixture
async def out():
    async with outbound("127.0.0.1") as sender:
        yield sender


@pytest.fixture
async def slack():
    async with SlackApiReceiver(burst=100) as receiver:
        yield receiver


@pytest.mark.parametrize(
    ("name", "failure", "is_final"),
    [
        ("invalid_token", Failure.CREDENTIALS_REFUSED, True),
        ("restricted_action_read_only_channel", Failure.CREDENTIALS_REFUSED, True),
        ("channel_is_archived", Failure.DESTINATION_GONE, True),
        ("msg_blocks_too_long", Failure.MESSAGE_REFUSED, True),
        ("ratelimited", Failure.RATE_LIMITED, False),
        ("fatal_error", Failure.SERVER_ERROR, False),
        ("s3cret", Failure.MESSAGE_REFUSED, True),
    ],
)
async def test_slack_errors_are_told_apart_by_name(out, slack, name, failure, is_final):
    slack.misbehave = lambda _: Answer(200, {"ok": False, "error": name})
    async with SlackWebhookReceiver(misbehave=lambda _: Answer(400, name)) as hook:
        for receiver in (slack, hook):
            outcome = await out.send(receiver.target, message())
            assert (outcome.failure, outcome.is_final) == (failure, is_final)
            assert "s3cret" not in outcome.detail


async def test_a_page_that_is_not_from_slack_is_no_success(out, slack):
    slack.misbehave = lambda _: Answer(200, "<html>")
    assert (await out.send(slack.target, message())).failure is Failure.SERVER_ERROR


async def test_a_slack_thread_follows_its_alert(out, slack):
    target = replace(slack.target, channel="#alerts")
    first = await out.send(target, message())
    (ts,) = slack.messages
    for kind, top, is_broadcast in (
        (NoticeKind.ACKNOWLEDGED, "Failure:", False),
        (NoticeKind.ESCALATED, "Failure:", True),
        (NoticeKind.RECOVERED, "Recovered:", False),
        (NoticeKind.REOPENED, "Failure, reopened:", True),
    ):
        assert await out.send(target, message(notice(kind), thread_receipt=first.receipt)) == first
        reply = slack.accepted[-1]
        assert (reply["thread_ts"], reply["reply_broadcast"]) == (ts, is_broadcast)
        assert slack.messages[ts]["text"].startswith(top)
    assert len(slack.messages) == 5


@pytest.mark.parametrize("failing", ["chat.update", "chat.postMessage"])
async def test_a_retried_slack_recovery_replies_once(out, slack, failing):
    first = await out.send(slack.target, message())
    recovery = message(notice(NoticeKind.RECOVERED), thread_receipt=first.receipt)
    slack.misbehave = lambda request: 503 if request.path.endswith(failing) else None
    assert not (await out.send(slack.target, recovery)).is_final
    slack.misbehave = None
    assert await out.send(slack.target, recovery) == first
    assert len(slack.messages) == 2


@pytest.mark.parametrize("kind", [NoticeKind.RECOVERED, NoticeKind.ESCALATED])
async def test_a_deleted_slack_message_is_posted_afresh(out, slack, kind):
    first = await out.send(slack.target, message())
    slack.messages.clear()
    again = await out.send(slack.target, message(notice(kind), thread_receipt=first.receipt))
    ((ts, posted),) = slack.messages.items()
    assert again == Sent(f"{slack.channel}:{ts}") != first
    assert "thread_ts" not in posted


async def test_teams_mentions_only_while_something_is_critical(out):
    critical, recovered = saying("😀" * 5_000), notice(NoticeKind.RECOVERED, Severity.CRITICAL)
    mentions = tuple(Mention(f"user{n}@example.com", f"User {n}") for n in range(20))
    async with TeamsReceiver() as teams:
        for notices in ([critical], [notice(), critical], [notice()], [recovered]):
            await out.send(replace(teams.target, mentions=mentions), message(*notices))
    assert [len(card["msteams"].get("entities", ())) for card in teams.accepted] == [20, 20, 0, 0]
    for bad in (mentions * 2, (Mention("a@example.com", "</at>"),), (Mention("", "Ana"),)):
        with pytest.raises(Invalid, match="mention"):
            out.check(replace(teams.target, mentions=bad))


async def test_throttling_in_the_body_of_a_teams_200_is_noticed(out):
    throttled = Answer(200, "Microsoft Teams endpoint returned HTTP error 429 with ContextId")
    async with TeamsReceiver(misbehave=lambda _: throttled) as teams:
        assert (await out.send(teams.target, message())).failure is Failure.RATE_LIMITED


async def test_a_page_follows_its_alert(out):
    async with PagerDutyReceiver() as pager:
        for kind, state in (
            (NoticeKind.OPENED, "triggered"),
            (NoticeKind.ACKNOWLEDGED, "acknowledged"),
            (NoticeKind.RECOVERED, None),
            (NoticeKind.REOPENED, "triggered"),
            (NoticeKind.CLOSED, None),
            (NoticeKind.RESOLVED, None),
        ):
            assert await out.send(pager.target, message(notice(kind), id=kind)) == Sent()
            assert pager.open == ({"alert_7": state} if state else {})
    assert pager.accepted[0]["payload"]["severity"] == "error"
    assert len(pager.dropped) == 1


async def test_a_pagerduty_test_leaves_no_page_open_or_says_so(out):
    test = replace(message(notice(NoticeKind.TEST, alert=None, entity=None)), thread_key=None)
    async with PagerDutyReceiver() as pager:
        assert await out.send(pager.target, test) == Sent()
        assert (pager.accepted[0]["payload"]["severity"], pager.open) == ("info", {})
        pager.misbehave = lambda request: 500 if "payload" not in request.json else None
        assert "may still be open" in (await out.send(pager.target, test)).detail


async def test_a_wrong_pagerduty_key_is_refused_credentials(out):
    async with PagerDutyReceiver() as pager:
        outcome = await out.send(replace(pager.target, routing_key="a" * 32), message())
    assert (outcome.failure, outcome.is_final) == (Failure.CREDENTIALS_REFUSED, True)


async def test_a_webhook_is_signed_with_every_secret_and_repeats_exactly(out):
    secrets = new_webhook_secret(), new_webhook_secret()
    async with WebhookReceiver() as hook:
        target = replace(hook.target, secrets=secrets)
        assert (await out.send(target, message())).failure is Failure.CREDENTIALS_REFUSED
        for hook.secret in secrets:
            assert await out.send(target, message()) == Sent()
    assert len({request.body for request in hook.requests}) == 1
    assert {request.headers["webhook-id"] for request in hook.requests} == {"msg_1"}


async def test_the_webhook_body_is_the_documented_one(out):
    page = (Path(__file__).parents[1] / "docs/channels.md").read_text()
    async with WebhookReceiver() as hook:
        await out.send(hook.target, message())
    assert hook.accepted == [json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])]


async def test_credentials_in_a_webhook_url_become_basic_auth(out):
    async with WebhookReceiver() as hook:
        await out.send(replace(hook.target, url=hook.url.replace("//", "//a:b%40@")), message())
    assert hook.requests[0].headers["authorization"] == "Basic YTpiQA=="
