"""Which of a suite's runs are told, and to whom."""

import pytest

from tests.checking import (
    CRITICAL,
    FAIL,
    PASS,
    SUITE,
    WARN,
    bodies,
    failed,
    headlines,
    in_suite,
    listed,
    made,
    mailing_list,
    ran,
    relink,
    set_policy,
    suite_ran,
    unsubscribe,
    verdicts,
)
from tests.odd import table
from tests.receivers import PagerDutyReceiver
from tests.recipient_rows import row, rows_of, set_rows

TWO_OF_TWO = "Failure: Suite nightly: 2 of 2 checks failed."
BROKEN = failed("WARN", couldNotExecute=True)


@pytest.fixture
async def admin(notifying):
    await notifying.admin.ingest(table("orders"), *map(in_suite, "abcd"))
    await mailing_list(notifying, isDefault=True)
    return notifying.admin


async def halt(admin, name, hours):
    halts = [{"type": "FAILED_DQ_TEST", "until": {"hours": hours}}]
    given = {"expectedVersion": 0, "halts": halts}
    return await admin.attempt("haltConfigUpdate", entityId=await admin.id_of(name), input=given)


async def test_a_run_is_one_message_as_loud_as_its_worst_check(notifying, admin):
    await ran(admin, a=WARN, b=CRITICAL, c=PASS)
    assert await headlines(notifying) == ["Critical: Suite nightly: 2 of 3 checks failed."]
    assert sorted(listed(notifying.mails[0])) == [
        "Critical: Test b failed on orders.",
        "Warning: Test a failed on orders.",
    ]


async def test_a_lone_failing_check_gets_its_alerts_own_message(notifying, admin):
    await ran(admin, a=WARN, b=PASS)
    assert await headlines(notifying) == ["Warning: Test a failed on orders."]


async def test_the_same_failures_again_are_not_told(notifying, admin):
    for expected in ([TWO_OF_TWO], [], []):
        await ran(admin, a=FAIL, b=FAIL)
        assert await headlines(notifying) == expected


async def test_a_new_failure_is_told_ahead_of_what_still_fails(notifying, admin):
    await ran(admin, a=FAIL, b=PASS)
    await notifying.mailed()
    await ran(admin, a=FAIL, b=FAIL)
    assert await headlines(notifying) == [TWO_OF_TWO]
    assert listed(notifying.mails[0]) == [
        "Failure: Test b failed on orders.",
        "Still failing: Test a failed on orders.",
    ]


async def test_a_check_is_told_each_time_it_is_worse_than_its_own_last_result(notifying, admin):
    counts = []
    for result in (WARN, FAIL, CRITICAL, WARN, WARN, FAIL):
        await ran(admin, a=result)
        counts.append(len(await notifying.mailed()))
    assert counts == [1, 1, 1, 0, 0, 1]


async def test_a_check_that_was_once_critical_lands_as_loudly_as_it_is_now(notifying, admin):
    for result in (CRITICAL, WARN, FAIL):
        await ran(admin, a=result)
        told = await headlines(notifying)
    assert told[0].startswith("Failure")


async def test_a_clean_run_recovers_in_one_message_and_the_next_failure_is_news(notifying, admin):
    for result, expected in (
        (FAIL, TWO_OF_TWO),
        (PASS, "Passed: Suite nightly: 2 checks passed."),
        (FAIL, TWO_OF_TWO),
    ):
        await ran(admin, a=result, b=result)
        assert await headlines(notifying) == [expected]


async def test_a_partial_run_resets_only_what_it_ran(notifying, admin):
    await ran(admin, a=FAIL, b=FAIL)
    await ran(admin, a=PASS)
    await notifying.mailed()
    await ran(admin, b=FAIL)
    assert await notifying.mailed() == []
    await ran(admin, a=FAIL)
    assert await notifying.mailed() == ["team"]


async def test_a_suite_starts_on_and_tells_warnings(admin):
    selection = "suitePolicy { isEnabled threshold allowedErrorPercent channels { name } }"
    policy = (await admin.entity(SUITE, selection))["suitePolicy"]
    assert list(policy.values()) == [True, "WARN", 0, []]
    assert await admin.entity("orders", selection) == {"suitePolicy": None}


async def test_a_suite_that_is_off_tells_nobody_and_its_alerts_still_open(notifying, admin):
    await notifying.webhook(isDefault=True)
    await set_rows(admin, "orders", row("FAILURE", email="ops@example.com"))
    await set_policy(admin, isEnabled=False)
    await ran(admin, a=CRITICAL, b=FAIL)
    assert await verdicts(notifying) == dict.fromkeys(["team", "hook", None], "SUITE_OFF")
    assert (await notifying.deliveries(), await admin.open_on()) == ([], ["orders"] * 2)


async def test_a_recovery_reaches_those_who_heard_before_the_suite_was_off(notifying, admin):
    await ran(admin, a=FAIL)
    await notifying.mailed()
    await set_policy(admin, isEnabled=False)
    await ran(admin, a=PASS)
    assert await headlines(notifying) == ["Recovered: Test a passes again on orders."]


async def test_a_threshold_of_fail_keeps_a_warning_back_until_it_is_worse(notifying, admin):
    await set_policy(admin, threshold="FAIL")
    await ran(admin, a=WARN)
    assert await verdicts(notifying) == {"team": "BELOW_SUITE_THRESHOLD"}
    await ran(admin, a=FAIL)
    assert await notifying.mailed() == ["team"]


async def test_every_run_reports_clean_runs_but_no_repeated_failure(notifying, admin):
    await ran(admin, a=PASS, b=PASS)
    assert await notifying.mailed() == []
    await set_policy(admin, threshold="EVERY_RUN")
    clean = ["Passed: Suite nightly: 2 checks passed."]
    for result, expected in ((PASS, clean), (FAIL, [TWO_OF_TWO]), (FAIL, []), (PASS, clean)):
        await ran(admin, a=result, b=result)
        assert await headlines(notifying) == expected


async def test_a_run_is_told_only_above_the_allowed_share_of_errors(notifying, admin):
    await set_policy(admin, allowedErrorPercent=25)
    await ran(admin, a=FAIL, b=PASS, c=PASS, d=PASS)
    assert await verdicts(notifying) == {"team": "WITHIN_ALLOWED_ERRORS"}
    await ran(admin, a=FAIL, b=FAIL, c=PASS, d=PASS)
    assert await headlines(notifying) == ["Failure: Suite nightly: 2 of 4 checks failed."]


async def test_a_run_in_which_no_check_could_execute_ignores_the_threshold(notifying, admin):
    await set_policy(admin, threshold="FAIL", allowedErrorPercent=100)
    await ran(admin, a=BROKEN, b=BROKEN)
    assert await headlines(notifying) == ["Warning: Suite nightly could not run."]


async def test_failing_checks_that_can_no_longer_execute_are_news_once(notifying, admin):
    for result, count in ((FAIL, 1), (BROKEN, 1), (BROKEN, 0)):
        await ran(admin, a=result, b=result)
        assert len(await notifying.mailed()) == count


async def test_a_suites_own_failed_run_ignores_the_threshold_and_any_result_ends_it(
    notifying, admin
):
    await set_policy(admin, threshold="FAIL", allowedErrorPercent=100)
    await suite_ran(admin, "FAILED", severity="WARN", reason="No route to host")
    assert await headlines(notifying) == ["Warning: Suite nightly could not run: No route to host"]
    await ran(admin, a=PASS)
    assert await headlines(notifying) == ["Recovered: Suite nightly runs again."]


async def test_a_suite_that_has_stopped_breaking_is_not_overdue(notifying, admin):
    await set_rows(admin, SUITE, row("FAILURE", email="ops@example.com"))
    for day in range(8):
        if day < 5:
            await suite_ran(admin, "FAILED")
        await ran(admin, a=PASS)
        await notifying.server.pass_time(days=3)
    assert await admin.alerts(types=["OVERDUE"]) == []


async def test_a_run_whose_failing_checks_are_all_halted_is_not_told(notifying, admin):
    await set_policy(admin, threshold="EVERY_RUN")
    await halt(admin, "a", 5)
    await ran(admin, a=CRITICAL, b=PASS)
    assert await notifying.mailed() == []


async def test_a_halted_check_does_not_count(notifying, admin):
    await halt(admin, "a", 5)
    await ran(admin, a=CRITICAL, b=FAIL, c=FAIL)
    assert await headlines(notifying) == [TWO_OF_TWO]


async def test_a_halt_on_a_suite_holds_its_checks(notifying, admin):
    await halt(admin, SUITE, 5)
    await ran(admin, a=FAIL, b=FAIL)
    assert await notifying.mailed() == []


async def test_a_halt_of_any_number_of_hours_runs_out_by_itself(notifying, admin):
    await halt(admin, "a", 37)
    await ran(admin, a=FAIL)
    assert await notifying.mailed(hours=37, seconds=-2) == []
    assert await headlines(notifying, seconds=1) == ["Failure: Test a failed on orders."]


@pytest.mark.parametrize("hours", [0, -1, 2**31 - 1])
async def test_a_halt_of_impossible_length_is_refused(admin, hours):
    assert [each["code"] for each in (await halt(admin, "a", hours))["userErrors"]] == ["INVALID"]


async def test_a_linked_channel_hears_of_its_suite_beside_the_default_ones(notifying, admin):
    await admin.ingest(in_suite("other", ["stock"], suite="hourly"))
    hook = await notifying.webhook()
    await set_policy(admin, channelIds=[hook.id])
    await ran(admin, a=FAIL, b=FAIL, other=FAIL)
    assert await notifying.told(hook) == [("suite.failed", "nightly")]
    assert await notifying.mailed() == ["team", "team"]


async def test_a_channel_that_is_both_default_and_linked_hears_once(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    await set_policy(admin, channelIds=[hook.id, (await admin.named("channels"))["team"]])
    await ran(admin, a=FAIL, b=FAIL)
    assert await notifying.told(hook) == [("suite.failed", "nightly")]
    assert await notifying.mailed() == ["team"]


async def test_a_default_webhook_gets_each_alert_and_a_linked_pager_each_incident(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    pager = await notifying.receiver(
        PagerDutyReceiver(clock=lambda: notifying.server.clock().timestamp()),
        "pager",
        lambda it: {"pagerDuty": {"routingKey": it.routing_key, "url": it.url}},
    )
    await set_policy(admin, channelIds=[pager.id], threshold="EVERY_RUN")
    await ran(admin, a=FAIL, b=FAIL)
    assert await notifying.told(hook) == [("alert.opened", "orders")] * 2
    await notifying.settle(minutes=1)
    assert len(pager.open) == 1
    await ran(admin, a=PASS, b=PASS)
    for _ in range(2):
        await notifying.settle(minutes=1)
    assert (len(pager.open), len(pager.accepted)) == (0, 2)


async def test_a_suite_made_by_hand_governs_the_tests_that_are_linked_to_it(notifying, admin):
    suite = await made(admin, "TEST_SUITE", "Flaky", "a", "b")
    await set_policy(admin, suite, isEnabled=False)
    await relink(admin, "testsUnlink", suite, "b")
    await ran(admin, a=FAIL, b=FAIL)
    assert await headlines(notifying) == ["Failure: Test b failed on orders."]


async def test_a_check_in_two_suites_is_told_once_to_each_destination(notifying, admin):
    hook, suite = await notifying.webhook(), await made(admin, "TEST_SUITE", "Billing", "a", "b")
    await set_policy(admin, suite, channelIds=[hook.id])
    await ran(admin, a=FAIL, b=FAIL)
    assert await notifying.told(hook) == [("suite.failed", "Billing")]
    assert await notifying.mailed() == ["team"]


@pytest.mark.parametrize(
    ("name", "given", "code"),
    [
        (SUITE, {"expectedVersion": 1}, "STALE_VERSION"),
        (SUITE, {"allowedErrorPercent": 100.5}, "INVALID"),
        (SUITE, {"allowedErrorPercent": -1}, "INVALID"),
        (SUITE, {"channelIds": ["channel_999"]}, "NOT_FOUND"),
        ("orders", {}, "INVALID"),
    ],
    ids=str,
)
async def test_a_policy_that_cannot_hold_is_refused(admin, name, given, code):
    suite_id, given = await admin.id_of(name), {"expectedVersion": 0, **given}
    assert await admin.refusal("suitePolicyUpdate", suiteId=suite_id, input=given) == code


async def test_a_viewer_reads_the_linked_channels_names_and_changes_nothing(notifying, admin):
    await set_policy(admin, channelIds=[(await notifying.webhook()).id])
    viewer = await admin.new_user("vic", "VIEWER")
    suite = await viewer.entity(SUITE, "id suitePolicy { channels { name } }")
    assert suite["suitePolicy"]["channels"] == [{"name": "hook"}]
    given = {"expectedVersion": 1, "isEnabled": False}
    refusal = await viewer.refusal("suitePolicyUpdate", suiteId=suite["id"], input=given)
    assert refusal == "FORBIDDEN"


@pytest.mark.parametrize(
    ("followed", "failing"),
    [(SUITE, "ab"), (SUITE, "a"), ("a", "ab")],
    ids=["a suite", "a suite with a lone failure", "a test"],
)
async def test_an_unsubscribe_link_removes_the_row_that_caused_the_mail(
    notifying, admin, followed, failing
):
    for name in (followed, "d"):
        await set_rows(admin, name, row("FAILURE", email="ops@example.com"))
    await ran(admin, **dict.fromkeys(failing, FAIL))
    assert await notifying.mailed() == ["ops", "team"]
    (mail,) = (each for each in notifying.mails if each.recipients == ["ops@example.com"])
    await unsubscribe(notifying, mail)
    assert (len(await rows_of(admin, followed)), len(await rows_of(admin, "d"))) == (0, 1)
    await ran(admin, a=CRITICAL)
    assert await notifying.mailed() == ["team"]


async def test_a_message_leaves_out_the_checks_that_its_reader_may_not_see(notifying, admin):
    namespace = await admin.restrict("//secret")
    await admin.ingest(in_suite("salaries", ["//secret/payroll"]))
    plain = await notifying.webhook("plain")
    cleared = await notifying.webhook("cleared", clearedNamespaceIds=[namespace])
    await set_policy(admin, channelIds=[plain.id, cleared.id])
    await ran(admin, a=FAIL, b=FAIL, salaries=CRITICAL)
    (all_of_it,), (some,) = await bodies(notifying, cleared), await bodies(notifying, plain)
    assert (all_of_it["suite"]["failed_count"], len(all_of_it["checks"])) == (3, 3)
    assert (some["suite"]["check_count"], [c["name"] for c in some["checks"]]) == (2, ["a", "b"])
    assert await headlines(notifying) == [TWO_OF_TWO]


async def test_a_clean_run_of_hidden_checks_alone_is_not_told(notifying, admin):
    await admin.restrict("//secret")
    await admin.ingest(in_suite("salaries", ["//secret/payroll"]))
    await set_policy(admin, threshold="EVERY_RUN")
    await ran(admin, salaries=PASS)
    assert await headlines(notifying) == []


async def test_a_reported_suite_is_hidden_while_all_its_tests_are(admin):
    await admin.restrict("//secret")
    await admin.ingest(in_suite("salaries", ["//secret/payroll"], suite="pay"))
    ana = await admin.new_user("ana")
    assert await ana.entity("suites/pay") is None
    await admin.ingest(in_suite("open", suite="pay"))
    assert await ana.entity("suites/pay", "name") == {"name": "pay"}


@pytest.mark.parametrize("worse", "ab")
async def test_a_check_that_gets_worse_is_told_at_once_whichever_leads_its_incident(
    notifying, admin, worse
):
    results = {"a": FAIL, "b": FAIL, worse: WARN}
    await ran(admin, **results)
    await notifying.mailed()
    await ran(admin, a=FAIL, b=FAIL)
    assert await headlines(notifying) == [TWO_OF_TWO]
    assert listed(notifying.mails[0])[0] == f"Failure, escalated: Test {worse} failed on orders."
    assert await notifying.mailed(hours=2) == []


async def test_a_check_that_fails_every_quarter_hour_for_a_day_is_told_once(notifying, admin):
    told = []
    for _ in range(96):
        await ran(admin, a=FAIL)
        told += await notifying.mailed(minutes=15)
    assert told == ["team"]
