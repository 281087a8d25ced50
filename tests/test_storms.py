"""Many failures at once, in the channels that people read."""

import json
import re

import pytest

from tests.checking import in_suite, mailing_list
from tests.odd import START, result, run
from tests.receivers import Answer, SlackWebhookReceiver, TeamsReceiver


@pytest.fixture
def admin(notifying):
    return notifying.admin


async def chat(notifying, kind, receiver):
    """It refuses what is over its vendor's rate or size."""
    return await notifying.receiver(
        receiver(clock=lambda: notifying.server.clock.now.timestamp()),
        kind,
        lambda it: {kind: {"url": it.url}},
        isDefault=True,
    )


async def test_after_a_429_from_slack_it_waits_as_told_and_every_alert_arrives(notifying, admin):
    slack = await chat(notifying, "slackWebhook", SlackWebhookReceiver)
    throttled = Answer(429, "rate_limited", {"Retry-After": "30"})
    slack.misbehave = lambda _: throttled if len(slack.requests) == 3 else None
    names = [f"burst_{n:02}" for n in range(12)]
    for name in names:
        await admin.ingest(run(name, "FAILED", START))
        await notifying.settle()
    await notifying.settle(seconds=29)
    assert (len(slack.requests), len(slack.accepted)) == (3, 2)
    for _ in range(3):
        await notifying.settle(seconds=1)
    told = [set(re.findall(r"burst_\d\d", json.dumps(each))) for each in slack.accepted]
    assert sorted(name for message in told for name in message) == names
    assert len(slack.requests) == len(slack.accepted) + 1


async def test_500_tests_that_fail_in_one_run_are_one_message_with_the_count_and_a_link(
    notifying, admin
):
    slack = await chat(notifying, "slackWebhook", SlackWebhookReceiver)
    teams = await chat(notifying, "teams", TeamsReceiver)
    await mailing_list(notifying, isDefault=True)
    names = [f"not_null_column_{n}" for n in range(500)]
    await admin.ingest(
        *(in_suite(name, [f"table_{n % 50}"]) for n, name in enumerate(names)),
        *(result(name, "FAILED", START, reason="Got 3 results. " * 40) for name in names),
    )
    assert await notifying.mailed() == ["team"]
    await notifying.settle(minutes=30)
    assert [len(each.accepted) for each in (slack, teams, notifying.mail)] == [1, 1, 0]
    for text in (json.dumps(slack.accepted), json.dumps(teams.accepted), notifying.mails[0].text):
        assert "500 of 500 checks failed" in text
        assert f"{notifying.server.url}/" in text
    # Gmail clips a longer one.
    assert len(notifying.mails[0].html.encode()) < 102_000
