"""Who is told that quality fell, what they are shown, and when that is an alert."""

from datetime import timedelta

import pytest

from tests.checking import (
    FAIL,
    PASS,
    bodies,
    failed,
    following_hook,
    headlines,
    in_suite,
    listed,
    made,
    mailing_list,
    passed,
    ran,
    relink,
    set_policy,
    unsubscribe,
    verdicts,
)
from tests.odd import SOURCE, result, table
from tests.recipient_rows import row, rows_of, set_rows, try_setting


@pytest.fixture
async def admin(notifying):
    """`orders` has two checks, and `stock` has one that counts in proportion. All pass."""
    admin = notifying.admin
    await admin.register(SOURCE, "Warehouse")
    await admin.ingest(table("orders"), table("stock"), *map(in_suite, "ab"))
    await admin.ingest(in_suite("share", ["stock"]))
    await ran(admin, a=PASS, b=PASS, share=PASS)
    return admin


async def stock_is(admin, *percents):
    for percent in percents:
        await ran(admin, share=passed(passPercent=percent))


async def drops(notifying, hook):
    found = [each["quality"] for each in await bodies(notifying, hook)]
    return sorted((each["previous_score"], each["score"]) for each in found)


async def checks(notifying, hook):
    (body,) = await bodies(notifying, hook)
    return [(each["name"], each["status"]) for each in body["checks"]]


async def drop_alerts(admin):
    return [each["statusReason"] for each in await admin.alerts(types=["QUALITY_DROP"])]


async def test_a_drop_is_told_once(notifying, admin):
    hook = await following_hook(notifying, "orders")
    for expected in ([(100, 50)], []):
        await ran(admin, a=FAIL)
        assert await drops(notifying, hook) == expected


async def test_each_further_drop_is_news_and_is_measured_from_the_last_execution(notifying, admin):
    hook = await following_hook(notifying, "stock")
    await stock_is(admin, 90, 80)
    assert await drops(notifying, hook) == [(90, 80), (100, 90)]


async def test_a_recovery_is_not_told_and_becomes_the_starting_point(notifying, admin):
    await stock_is(admin, 60)
    hook = await following_hook(notifying, "stock")
    await stock_is(admin, 90)
    assert await drops(notifying, hook) == []
    await stock_is(admin, 70)
    assert await drops(notifying, hook) == [(90, 70)]


async def test_the_starting_point_is_the_score_when_each_recipient_turned_the_scope_on(
    notifying, admin
):
    early, late = await notifying.webhook("early"), await notifying.webhook("late")
    rows = [row("QUALITY", channelId=early.id), row("FAILURE", channelId=late.id)]
    await set_rows(admin, "orders", *rows)
    await admin.ingest(in_suite("new"))
    await set_rows(admin, "orders", rows[0], row("QUALITY", channelId=late.id))
    await ran(admin, a=PASS)
    assert (await drops(notifying, early), await drops(notifying, late)) == ([(100, 66.67)], [])


async def test_a_dataset_that_had_no_checks_has_not_dropped_when_its_first_fails(notifying, admin):
    await admin.ingest(table("bare"))
    hook = await following_hook(notifying, "bare")
    await admin.ingest(in_suite("first", ["bare"]))
    await ran(admin, first=FAIL)
    assert await drops(notifying, hook) == []


async def test_each_recipient_has_their_own_minimum(notifying, admin):
    minimums = {"any": 0, "five": 5, "ten": 10}
    rows = (row("QUALITY", drop=drop, email=f"{k}@example.com") for k, drop in minimums.items())
    await set_rows(admin, "stock", *rows)
    for percent, expected in ((95.1, ["any"]), (90.1, ["any", "five"]), (80.1, [*minimums])):
        await stock_is(admin, percent)
        assert await notifying.mailed() == expected


async def test_default_channels_and_failure_recipients_hear_nothing_of_a_drop(notifying, admin):
    await mailing_list(notifying, isDefault=True)
    rows = row("QUALITY", email="q@example.com"), row("FAILURE", email="f@example.com")
    await set_rows(admin, "stock", *rows)
    await stock_is(admin, 50, 100)
    assert (await notifying.mailed(), await drop_alerts(admin)) == (["q"], ["RECOVERED"])


async def test_a_suite_that_is_off_does_not_silence_a_drop(notifying, admin):
    hook = await following_hook(notifying, "orders")
    await set_policy(admin, isEnabled=False)
    await ran(admin, a=FAIL)
    assert await drops(notifying, hook) == [(100, 50)]


async def test_a_run_across_requests_is_scored_once_at_its_end(notifying, admin):
    hook = await following_hook(notifying, "orders")
    await ran(admin, "build-7", False, a=FAIL)
    assert await drops(notifying, hook) == []
    await ran(admin, "build-7", b=FAIL)
    assert await drops(notifying, hook) == [(100, 0)]


async def test_a_large_batch_of_new_passing_checks_is_no_drop(notifying, admin):
    hook, names = await following_hook(notifying, "orders"), [f"t{n}" for n in range(1_100)]
    now = notifying.server.clock()
    await admin.ingest(*map(in_suite, names))
    await admin.ingest(*(result(name, "SUCCESS", now) for name in names))
    assert await drops(notifying, hook) == []


async def test_a_result_from_days_ago_moves_the_starting_point_silently(notifying, admin):
    hook, clock = await following_hook(notifying, "orders"), notifying.server.clock
    clock.advance(days=3)
    await admin.ingest(result("a", "FAILED", clock() - timedelta(days=2)))
    await ran(admin, b=FAIL)
    assert await drops(notifying, hook) == [(50, 0)]


async def test_failing_checks_are_listed_first_and_then_new_ones_that_have_not_run(
    notifying, admin
):
    await admin.ingest(in_suite("waiting"))
    await ran(admin, a=PASS)
    ana = await notifying.person("ana")
    await set_rows(admin, "orders", row("QUALITY", userId=ana.user_id))
    await admin.ingest(in_suite("added"))
    await ran(admin, b={**FAIL, "reason": "Too many"})
    assert await headlines(notifying) == [
        "Quality dropped: The quality of orders fell from 66.67% to 25%."
    ]
    assert listed(notifying.mails[0]) == [
        "Failure: Test b failed: Too many",
        "NOT EXECUTED: Test added has not run yet.",
    ]


async def test_a_check_that_could_not_execute_is_listed_as_such(notifying, admin):
    hook = await following_hook(notifying, "orders")
    await ran(admin, a=failed(couldNotExecute=True))
    (body,) = await bodies(notifying, hook)
    assert [each["sentence"] for each in body["checks"]] == ["Test a could not run."]


async def test_a_drop_in_proportion_has_the_numbers_and_no_checks(notifying, admin):
    hook = await following_hook(notifying, "stock")
    await stock_is(admin, 99.5)
    (body,) = await bodies(notifying, hook)
    assert (body["type"], body["entity"]["name"], body["checks"]) == (
        "quality.dropped",
        "stock",
        [],
    )
    assert body["quality"] == {"previous_score": 100, "score": 99.5, "hidden_check_count": 0}


async def test_a_profiling_rule_shows_its_value_its_range_and_its_previous_value(notifying, admin):
    channel_id, bounds = await mailing_list(notifying), {"minimum": 7.2, "maximum": 8.8}
    await set_rows(admin, "orders", row("QUALITY", channelId=channel_id))
    await ran(admin, a=passed(kind="PROFILE", value=8.1, **bounds))
    await ran(admin, a=failed(kind="PROFILE", value=11.456, examples=["Kim"], **bounds))
    await notifying.mailed()
    figures = "Expected: 8 ± 0.8 · Observed: 11.46 · Previous: 8.1 · Examples: ***"
    assert figures in notifying.mails[0].text


async def test_a_rules_drop_lists_every_failing_test_with_its_data_source(notifying, admin):
    await ran(admin, a=FAIL)
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a", "b", "share")
    hook = await following_hook(notifying, rule)
    await ran(admin, share=FAIL)
    (body,) = await bodies(notifying, hook)
    assert body["sentence"] == "The quality of Paid in full fell from 66.67% to 33.33%."
    assert [(each["name"], each["data_source"]) for each in body["checks"]] == [
        ("a", "Warehouse"),
        ("share", "Warehouse"),
    ]


async def test_newly_linked_tests_are_told_at_the_next_execution_of_the_rule(notifying, admin):
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a")
    hook = await following_hook(notifying, rule)
    await admin.ingest(in_suite("new"))
    await ran(admin, b=FAIL)
    await relink(admin, "testsLink", rule, "new", "b")
    await ran(admin, share=PASS)
    assert await drops(notifying, hook) == []
    await ran(admin, a=PASS)
    assert await checks(notifying, hook) == [("b", "FAILED"), ("new", "NOT_EXECUTED")]


async def test_unlinking_a_passing_test_is_a_drop_at_the_next_execution(notifying, admin):
    await ran(admin, b=FAIL)
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a", "b")
    hook = await following_hook(notifying, rule)
    await relink(admin, "testsUnlink", rule, "a")
    assert await drops(notifying, hook) == []
    await ran(admin, b=FAIL)
    assert await drops(notifying, hook) == [(50, 0)]


async def test_a_rules_first_result_is_no_drop(notifying, admin):
    await admin.ingest(in_suite("new"))
    hook = await following_hook(notifying, await made(admin, "BUSINESS_RULE", "Fresh", "new"))
    await ran(admin, new=FAIL)
    assert await drops(notifying, hook) == []


async def test_a_rule_offers_no_failure_scope_since_it_would_never_be_told(admin):
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a")
    refused = await try_setting(admin, rule, row("FAILURE", email="ops@example.com"))
    assert refused == [("INVALID", "0.scopes")]


@pytest.fixture
async def mixed_rule(admin):
    """A rule with an open test and a restricted one, and the namespace."""
    namespace = await admin.restrict("//secret")
    await admin.ingest(in_suite("salaries", ["//secret/payroll"]))
    await ran(admin, salaries=PASS)
    return await made(admin, "BUSINESS_RULE", "Paid in full", "a", "salaries"), namespace


async def test_a_user_is_shown_the_tests_they_may_see_and_the_rest_are_counted(
    notifying, admin, mixed_rule
):
    ana = await notifying.person("ana")
    await set_rows(admin, mixed_rule[0], row("QUALITY", userId=ana.user_id))
    await ran(admin, a=FAIL, salaries=FAIL)
    await notifying.mailed()
    (mail,) = notifying.mails
    assert listed(mail) == ["Failure: Test a failed."]
    assert "1 check that you may not see" in mail.text
    assert "salaries" not in mail.text + mail.html


@pytest.mark.parametrize("is_cleared", [True, False])
async def test_a_webhook_gets_every_test_that_it_is_cleared_for(
    notifying, admin, mixed_rule, is_cleared
):
    rule, namespace = mixed_rule
    hook = await following_hook(notifying, rule, clearedNamespaceIds=[namespace] * is_cleared)
    await ran(admin, a=FAIL, salaries=FAIL)
    names = [name for name, _ in await checks(notifying, hook)]
    assert names == ["a", *["salaries"] * is_cleared]


async def test_a_user_who_may_no_longer_see_the_rule_is_not_mailed(notifying, admin, mixed_rule):
    rule, namespace = mixed_rule
    ana, root = await notifying.person("ana"), await notifying.person("root", "ADMIN")
    await set_rows(admin, rule, *(row("QUALITY", userId=each.user_id) for each in (ana, root)))
    await admin.do("entityNamespaceSet", entityId=await admin.id_of(rule), namespaceId=namespace)
    await ran(admin, a=FAIL)
    assert await notifying.mailed() == ["root"]


async def test_a_custom_address_gets_the_numbers_and_the_link_only(notifying, admin):
    await set_rows(admin, "orders", row("QUALITY", email="ops@example.com"))
    await ran(admin, a=FAIL)
    assert await headlines(notifying) == [
        "Quality dropped: The quality of orders fell from 100% to 50%."
    ]
    (mail,) = notifying.mails
    assert f"/entities/{await admin.id_of('orders')}" in mail.text
    assert not any(each in mail.text + mail.html for each in ("Test a", "Warehouse"))


async def test_a_drops_unsubscribe_link_removes_its_row(notifying, admin):
    await set_rows(admin, "stock", row("QUALITY", email="ops@example.com"))
    await stock_is(admin, 50)
    await notifying.mailed()
    await unsubscribe(notifying, notifying.mails[0])
    assert await rows_of(admin, "stock") == {}


async def test_a_drop_is_an_alert_only_once_it_reaches_someones_minimum(notifying, admin):
    await stock_is(admin, 90)
    await following_hook(notifying, "stock", drop=10)
    await stock_is(admin, 81)
    assert await drop_alerts(admin) == []
    await stock_is(admin, 71)
    (alert,) = await admin.open_alerts()
    assert alert["summary"] == "The quality of stock fell from 81% to 71%."


async def test_a_drop_that_a_failed_test_explains_opens_no_second_alert(notifying, admin):
    await following_hook(notifying, "orders")
    await ran(admin, a=FAIL)
    assert [each["type"] for each in await admin.alerts()] == ["FAILED_DQ_TEST"]


async def test_a_test_that_was_already_failing_explains_no_new_drop(notifying, admin):
    await ran(admin, a=FAIL)
    await following_hook(notifying, "orders")
    await ran(admin, a=FAIL, b=passed(passPercent=50))
    assert await drop_alerts(admin) == ["RAISED"]


async def test_the_alert_closes_silently_when_the_score_is_all_the_way_back(notifying, admin):
    hook = await following_hook(notifying, "stock")
    await stock_is(admin, 80, 60, 99)
    assert (len(await drops(notifying, hook)), await drop_alerts(admin)) == (2, ["RAISED"])
    await stock_is(admin, 100)
    assert (await bodies(notifying, hook), await drop_alerts(admin)) == ([], ["RECOVERED"])


async def test_an_alert_after_a_dismissed_one_closes_at_its_own_starting_point(notifying, admin):
    await following_hook(notifying, "stock")
    await stock_is(admin, 80)
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await stock_is(admin, 70, 80)
    assert await drop_alerts(admin) == ["RECOVERED", "RESOLVED_BY_HAND"]


async def test_an_alert_that_was_reopened_closes_at_the_next_good_score(notifying, admin):
    await following_hook(notifying, "stock")
    await stock_is(admin, 80, 100)
    await admin.do("alertReopen", id=(await admin.alerts())[0]["id"])
    await stock_is(admin, 100)
    assert await drop_alerts(admin) == ["RECOVERED"]


async def test_a_halt_holds_the_message_and_the_alert(notifying, admin):
    hook = await following_hook(notifying, "stock")
    await admin.halt("stock", "QUALITY_DROP")
    await stock_is(admin, 50)
    assert (await drops(notifying, hook), await drop_alerts(admin)) == ([], [])


async def test_the_alert_explains_who_was_told(notifying, admin):
    keen, calm = await notifying.webhook("keen"), await notifying.webhook("calm")
    rows = row("QUALITY", channelId=keen.id), row("QUALITY", drop=30, channelId=calm.id)
    await set_rows(admin, "stock", *rows)
    await stock_is(admin, 80)
    assert await verdicts(notifying) == {"keen": "TOLD", "calm": "BELOW_MINIMUM_DROP"}


@pytest.mark.parametrize("is_moved", [False, True], ids=["deleted", "moved"])
async def test_the_alert_closes_with_no_recovery_when_the_last_test_goes(
    notifying, admin, is_moved
):
    await admin.ingest(in_suite("spare", ["stock"]))
    await following_hook(notifying, "stock")
    await stock_is(admin, 80)
    for name, expected in (("spare", "RAISED"), ("share", "TURNED_OFF")):
        if is_moved:
            await admin.ingest(in_suite(name, ["orders"]))
        else:
            await admin.do("entityDelete", id=await admin.id_of(name))
        assert await drop_alerts(admin) == [expected]


@pytest.mark.parametrize("is_unlinked", [False, True], ids=["deleted", "unlinked"])
async def test_a_rules_alert_closes_when_no_test_that_has_run_is_left(
    notifying, admin, is_unlinked
):
    rule = await made(admin, "BUSINESS_RULE", "Revenue", "a")
    await following_hook(notifying, rule)
    await admin.ingest(in_suite("new"))
    await relink(admin, "testsLink", rule, "new")
    await ran(admin, a=PASS)
    assert await drop_alerts(admin) == ["RAISED"]
    if is_unlinked:
        await relink(admin, "testsUnlink", rule, "a")
    else:
        await admin.do("entityDelete", id=await admin.id_of("a"))
    assert await drop_alerts(admin) == ["TURNED_OFF"]


async def test_a_first_execution_does_not_tell_a_low_score_from_before_subscribing(
    notifying, admin
):
    await ran(admin, a=FAIL)
    hook = await following_hook(notifying, "orders")
    await ran(admin, a=FAIL, b=PASS)
    assert await drops(notifying, hook) == []
