"""What a suite's message says, in each channel."""

import json

import pytest

from channels.webhook_body import MAX_CHECKS
from tests.checking import (
    CRITICAL,
    FAIL,
    PASS,
    WARN,
    bodies,
    failed,
    in_suite,
    listed,
    mailing_list,
    ran,
    set_policy,
)
from tests.odd import job, table
from tests.receivers import SlackApiReceiver, SlackWebhookReceiver, TeamsReceiver
from tests.recipient_rows import row, set_rows

DUPLICATES = failed(
    kind="UNIQUE", column="sku", failedCount=12_345, rowCount=13_000, examples=["KX-204"]
)
A_FAILED = "Failure: Test a failed on orders."
SENTENCE = "12,345 rows (94.96%) have a duplicate sku"


@pytest.fixture
async def admin(notifying):
    await notifying.admin.ingest(table("orders"), job("invoice", ["orders"]), *map(in_suite, "abc"))
    return notifying.admin


async def chat(notifying, kind, **destination):
    make = TeamsReceiver if kind == "teams" else SlackWebhookReceiver
    receiver = make(clock=lambda: notifying.server.clock().timestamp())
    return await notifying.receiver(
        receiver, kind, lambda it: {kind: {"url": it.url, **destination}}, isDefault=True
    )


async def teams_with_a_mention(notifying):
    return await chat(notifying, "teams", mentions=[{"id": "ana@example.com", "name": "Ana"}])


async def test_each_kind_of_failure_has_a_plain_sentence_and_its_figures(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    for measurement, *words in [
        (DUPLICATES["measurement"], SENTENCE, "0 rows", "12,345 rows (94.96%)"),
        (
            {"kind": "NOT_NULL", "column": "sku", "failedCount": 1, "rowCount": 1e6},
            "1 row (under 0.01%) has no sku",
            "0 rows",
            "1 row (under 0.01%)",
        ),
        (
            {"kind": "FRESHNESS", "value": 3.456 * 86_400, "maximum": 6 * 3_600},
            "The newest record is 3.46 days old",
            "at most 6 hours",
            "3.46 days",
        ),
        ({"kind": "ROW_COUNT", "value": 0, "minimum": 10}, "There are 0 rows", "at least 10", "0"),
        (
            {"column": "price", "value": 2 / 3, "minimum": 1, "maximum": 2},
            "The value of price is 0.67",
            "1 to 2",
            "0.67",
        ),
        ({"failedCount": 2, "expected": "a few"}, "2 rows break the rule", "a few", "2 rows"),
    ]:
        await ran(admin, a=failed(**measurement))
        await ran(admin, a=PASS)
        opened, _ = await bodies(notifying, hook)
        said, figures = opened["sentence"].partition(": ")[2], opened["alert"]["figures"]
        assert [said, figures["expected"], figures["observed"]] == words


async def test_a_mail_has_each_checks_figures_beneath_it_and_the_runs_context(notifying, admin):
    await mailing_list(notifying, isDefault=True)
    await ran(admin, a={**DUPLICATES, "trigger": "cron"}, b=FAIL)
    await notifying.mailed()
    (mail,) = notifying.mails
    assert "Suite nightly: 2 of 2 checks failed" in mail.message["Subject"]
    small_print = "Expected: 0 rows · Observed: 12,345 rows (94.96%) · Examples: **-***"
    assert f"{SENTENCE}\n  {small_print}\n" in mail.text.replace("\r", "")
    assert all(each in mail.html for each in (SENTENCE, "**-***", "Test b failed"))
    assert all(each in mail.text for each in ("Triggered by: cron", "Downstream: invoice"))


async def test_a_mail_says_how_long_a_check_has_been_failing(notifying, admin):
    await mailing_list(notifying, isDefault=True)
    await ran(admin, a=FAIL)
    await notifying.mailed(hours=3)
    await ran(admin, a=FAIL, b=FAIL)
    await notifying.mailed()
    assert "3 hours" in notifying.mails[0].text


async def test_a_mail_says_when_the_suites_downstream_may_be_incomplete(notifying, admin):
    await admin.ingest(job("//etl/copy", ["orders"]), source="//etl")
    for _ in range(3):
        await admin.do("pollReport", input={"dataSourceOddrn": "//etl", "isSuccess": False})
    await mailing_list(notifying, isDefault=True)
    await ran(admin, a=FAIL, b=FAIL)
    await notifying.mailed()
    assert "May be incomplete" in notifying.mails[0].text


@pytest.mark.parametrize("kind", ["slackWebhook", "teams"])
async def test_a_chat_gets_one_message_with_each_sentence_and_no_raw_value(notifying, admin, kind):
    receiver = await chat(notifying, kind)
    await ran(admin, a=DUPLICATES, b=FAIL, c=PASS)
    await notifying.settle(minutes=1)
    (message,) = map(json.dumps, receiver.accepted)
    for words in ("2 of 3 checks failed", SENTENCE, "Expected: 0 rows", "Examples", "b failed"):
        assert words in message
    assert "KX" not in message


@pytest.mark.parametrize(("worst", "mentions"), [(FAIL, False), (CRITICAL, True)], ids=["f", "c"])
async def test_teams_mentions_people_only_for_a_critical_run(notifying, admin, worst, mentions):
    teams = await teams_with_a_mention(notifying)
    await ran(admin, a=WARN, b=worst)
    await notifying.settle(minutes=1)
    (card,) = teams.accepted
    assert ("<at>Ana</at>" in json.dumps(card)) is mentions


async def test_a_run_whose_only_news_is_a_recovery_mentions_nobody(notifying, admin):
    teams = await teams_with_a_mention(notifying)
    for critical, other in ((CRITICAL, PASS), (CRITICAL, FAIL), (CRITICAL, PASS)):
        await ran(admin, a=critical, b=other)
        await notifying.settle(minutes=1)
    assert ["<at>Ana</at>" in json.dumps(card) for card in teams.accepted] == [True, True, False]


async def test_a_linked_webhook_gets_the_run_as_data(notifying, admin):
    hook = await notifying.webhook()
    await set_policy(admin, channelIds=[hook.id])
    await ran(admin, "build-7", a={**DUPLICATES, "trigger": "cron"}, b=PASS)
    (body,), (alert,) = await bodies(notifying, hook), await admin.alerts()
    assert (body["type"], body["alert"], body["quality"]) == ("suite.failed", None, None)
    assert body["suite"] == {
        "run_name": "build-7",
        "trigger": "cron",
        "check_count": 2,
        "failed_count": 1,
        "omitted_count": 0,
    }
    assert body["checks"] == [
        {
            "name": "a",
            "status": "FAILED",
            "severity": "FAIL",
            "is_escalated": False,
            "sentence": f"Test a failed on orders: {SENTENCE}",
            "data_source": None,
            "alert_id": alert["id"],
            "figures": {
                "expected": "0 rows",
                "observed": "12,345 rows (94.96%)",
                "previous": None,
                "examples": ["**-***"],
            },
            "url": f"{notifying.server.url}/alerts/{alert['id']}",
        }
    ]


async def test_a_linked_webhook_gets_recoveries_in_the_runs_message(notifying, admin):
    hook = await notifying.webhook()
    await set_policy(admin, channelIds=[hook.id])
    await ran(admin, a=FAIL)
    await bodies(notifying, hook)
    await ran(admin, a=PASS, b=PASS)
    (body,) = await bodies(notifying, hook)
    assert (body["type"], [c["status"] for c in body["checks"]]) == ("suite.passed", ["RECOVERED"])


async def test_only_a_channel_that_an_admin_allowed_gets_example_values(notifying, admin):
    await mailing_list(notifying, isDefault=True, showsExampleValues=True)
    ana = await notifying.person("ana")
    rows = row("FAILURE", userId=ana.user_id), row("FAILURE", email="ops@example.com")
    await set_rows(admin, "orders", *rows)
    await ran(admin, a=DUPLICATES, b=FAIL)
    assert await notifying.mailed() == ["ana", "ops", "team"]
    shown = [each.recipients for each in notifying.mails if "KX-204" in each.text + each.html]
    assert shown == [["team@example.com"]]


async def test_an_editor_cannot_unmask_example_values(notifying, admin):
    hook, ana = await notifying.webhook(), await admin.new_user("ana")
    given = {"showsExampleValues": True}
    assert await ana.refusal("channelUpdate", id=hook.id, input=given) == "FORBIDDEN"


async def test_a_check_that_escalates_says_so_in_the_list(notifying, admin):
    await mailing_list(notifying, isDefault=True)
    hook = await notifying.webhook()
    await set_policy(admin, channelIds=[hook.id])
    for result in (WARN, CRITICAL):
        await ran(admin, a=result, b=WARN)
        await notifying.mailed()
    assert listed(notifying.mails[0]) == [
        "Critical, escalated: Test a failed on orders.",
        "Still failing: Test b failed on orders.",
    ]
    body = (await bodies(notifying, hook))[-1]
    assert [each["is_escalated"] for each in body["checks"]] == [True, False]


async def test_a_list_that_is_cut_short_keeps_the_worst_checks(notifying, admin):
    names = [f"n{n:03}" for n in range(MAX_CHECKS + 2)]
    await admin.ingest(*map(in_suite, names))
    await mailing_list(notifying, isDefault=True)
    hook = await notifying.webhook()
    await set_policy(admin, channelIds=[hook.id])
    await ran(admin, **dict.fromkeys(names, WARN) | {names[-1]: CRITICAL})
    await notifying.mailed()
    assert listed(notifying.mails[0])[0] == f"Critical: Test {names[-1]} failed on orders."
    (body,) = await bodies(notifying, hook)
    assert (len(body["checks"]), body["suite"]["omitted_count"]) == (MAX_CHECKS, 2)
    assert body["checks"][0]["name"] == names[-1]


async def test_a_run_names_the_owners_of_what_fails_and_links_the_log_and_runbook(notifying, admin):
    await admin.ingest(table("orders", owner="sales"))
    await admin.do(
        "entityRunbookSet", entityId=await admin.id_of("orders"), url="https://wiki.example/orders"
    )
    await mailing_list(notifying, isDefault=True)
    discreet = await notifying.webhook(showsOwners=False)
    await set_policy(admin, channelIds=[discreet.id])
    await ran(admin, a=FAIL, b={**FAIL, "logUrl": "https://ci.example/7"})
    await notifying.mailed()
    lines = notifying.mails[0].text.splitlines()
    assert "Owners: sales" in lines
    assert "Run log: https://ci.example/7" in lines
    assert "Runbook: https://wiki.example/orders" in lines
    assert "sales" not in json.dumps(await bodies(notifying, discreet))


async def bot_with_a_lone_failure(notifying, admin):
    bot = await notifying.receiver(
        SlackApiReceiver(clock=lambda: notifying.server.clock().timestamp()),
        "bot",
        lambda it: {"slackBot": {"token": it.token, "channel": it.channel, "apiUrl": it.url}},
        isDefault=True,
    )
    await ran(admin, a=FAIL)
    await notifying.settle(minutes=1)
    return bot


@pytest.mark.parametrize(
    ("result", "first"),
    [(PASS, "Recovered: Test a passes again on orders."), (CRITICAL, A_FAILED)],
    ids=["recovered", "worse"],
)
async def test_a_bot_edits_a_lone_checks_message_when_a_run_tells_its_recovery(
    notifying, admin, result, first
):
    bot = await bot_with_a_lone_failure(notifying, admin)
    await ran(admin, a=result, b=FAIL)
    await notifying.settle(minutes=1)
    lone, run = (each["text"] for each in bot.messages.values())
    assert (lone, "Suite nightly" in run) == (first, True)


async def test_an_edit_that_fails_does_not_hold_up_the_runs_message(notifying, admin):
    bot = await bot_with_a_lone_failure(notifying, admin)
    bot.misbehave = lambda request: 500 if request.path.endswith("chat.update") else None
    await ran(admin, a=PASS, b=FAIL)
    await notifying.settle(minutes=1)
    assert [each["text"] for each in bot.messages.values()] == [
        A_FAILED,
        "Failure: Suite nightly: 1 of 2 checks failed.",
    ]
