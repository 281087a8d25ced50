"""What makes one run of a suite: a batch, or requests with one id."""

from datetime import timedelta

import pytest

from tests.checking import (
    FAIL,
    PASS,
    bodies,
    headlines,
    in_suite,
    listed,
    mailing_list,
    ran,
    set_policy,
    verdicts,
)
from tests.odd import START, result, table

DBT = "//dbt/host/ci"


@pytest.fixture
async def admin(notifying):
    await notifying.admin.ingest(table("orders"), *map(in_suite, "abc"))
    await mailing_list(notifying, isDefault=True)
    return notifying.admin


async def suites(admin):
    found = await admin.query("{ entities { nodes { kind name } } }")
    return sorted(each["name"] for each in found["nodes"] if each["kind"] == "TEST_SUITE")


async def test_a_run_across_requests_opens_alerts_at_once_and_is_told_at_its_end(notifying, admin):
    await ran(admin, "build-7", False, a=FAIL)
    assert (await notifying.mailed(), await admin.open_on()) == ([], ["orders"])
    await ran(admin, "build-7", b=FAIL, c=PASS)
    assert await headlines(notifying) == ["Failure: Suite nightly: 2 of 3 checks failed."]
    assert "Run: build-7" in notifying.mails[0].text


async def test_a_request_without_results_finishes_a_run(notifying, admin):
    await ran(admin, "build-7", False, a=FAIL, b=FAIL)
    await ran(admin, "build-7")
    assert await notifying.mailed(seconds=1) == ["team"]


async def test_the_allowed_share_is_of_the_whole_run(notifying, admin):
    await set_policy(admin, allowedErrorPercent=40)
    await ran(admin, "build-7", False, a=FAIL)
    await ran(admin, "build-7", b=PASS, c=PASS)
    assert await verdicts(notifying) == {"team": "WITHIN_ALLOWED_ERRORS"}


async def test_runs_with_other_ids_stay_apart(notifying, admin):
    await ran(admin, "build-7", False, a=FAIL)
    await ran(admin, "build-8", b=FAIL)
    assert await headlines(notifying) == ["Failure: Test b failed on orders."]


async def test_an_abandoned_run_ends_after_two_quiet_minutes(notifying, admin):
    await ran(admin, "build-7", False, a=FAIL, b=FAIL)
    assert await notifying.mailed(seconds=119) == []
    assert await notifying.mailed(seconds=1) == ["team"]
    await ran(admin, "build-7")
    assert await notifying.mailed() == []


async def test_a_run_that_never_goes_quiet_ends_after_fifteen_minutes(notifying, admin):
    await ran(admin, "endless", False, a=FAIL)
    for _ in range(8):
        assert await notifying.mailed(seconds=99) == []
        await ran(admin, "endless", False, b=PASS)
    assert await notifying.mailed(seconds=100) == ["team"]


async def test_a_check_that_passes_on_a_retry_within_its_run_is_not_told(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    await ran(admin, "build-7", False, a=FAIL)
    await ran(admin, "build-7", a=PASS)
    assert (await notifying.mailed(), hook.accepted) == ([], [])


async def test_a_check_that_fails_twice_within_its_run_is_told_once(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    await ran(admin, "build-7", False, a=FAIL)
    await ran(admin, "build-7", a=FAIL)
    assert await notifying.told(hook) == [("alert.opened", "orders")]


async def test_an_alert_that_a_person_resolves_before_its_run_ends_is_not_told(notifying, admin):
    await ran(admin, "build-7", False, a=FAIL)
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await ran(admin, "build-7", b=FAIL)
    assert await headlines(notifying) == ["Failure: Test b failed on orders."]


async def test_a_batch_of_over_a_thousand_results_is_one_run(notifying, admin):
    names = [f"t{n}" for n in range(1_100)]
    await admin.ingest(
        *map(in_suite, names),
        *(result(name, "SUCCESS" if n % 25 else "FAILED", START) for n, name in enumerate(names)),
    )
    assert await headlines(notifying) == ["Failure: Suite nightly: 44 of 1,100 checks failed."]
    assert "and 14 more" in notifying.mails[0].text


async def test_a_clean_batch_that_is_sent_again_is_not_reported_again(notifying, admin):
    await set_policy(admin, threshold="EVERY_RUN")
    for expected in (["team"], []):
        await admin.ingest(result("a", "SUCCESS", START))
        assert await notifying.mailed() == expected


async def test_a_clean_run_from_days_ago_is_not_reported(notifying, admin):
    await set_policy(admin, threshold="EVERY_RUN")
    await admin.ingest(result("a", "SUCCESS", START - timedelta(days=2)))
    assert await notifying.mailed() == []


async def test_odds_suite_name_makes_a_suite_and_a_batch_has_a_run_of_each(notifying, admin):
    await admin.ingest(
        *(in_suite(name, suite="hourly") for name in "xy"),
        *(result(name, "FAILED", START) for name in "abxy"),
    )
    assert await suites(admin) == ["hourly", "nightly"]
    assert sorted(await headlines(notifying)) == [
        f"Failure: Suite {name}: 2 of 2 checks failed." for name in ("hourly", "nightly")
    ]


async def test_a_test_that_names_another_suite_leaves_the_first(notifying, admin):
    await set_policy(admin, isEnabled=False)
    await admin.ingest(in_suite("a", suite="hourly"), result("a", "FAILED", START))
    assert await notifying.mailed() == ["team"]


async def test_the_dbt_clients_tests_are_one_suite_for_each_database(notifying, admin):
    tests = {f"{DBT}/databases/mart/tests/{name}": name for name in ("unique_id", "not_null_id")}
    await admin.ingest(
        *(in_suite(test, suite=name) for test, name in tests.items()),
        *(result(test, "FAILED", START) for test in tests),
        source=DBT,
    )
    assert await suites(admin) == ["mart tests", "nightly"]
    assert await headlines(notifying) == ["Failure: Suite mart tests: 2 of 2 checks failed."]


async def test_a_dbt_tests_column_is_taken_from_its_reason(notifying, admin):
    await admin.ingest(
        in_suite("a", type="unique"), result("a", "FAILED", START, reason="Bad column='sku' here")
    )
    assert await headlines(notifying) == [
        "Failure: Test a failed on orders: Some rows have a duplicate sku"
    ]


async def test_odds_broken_results_are_a_run_that_could_not_execute(notifying, admin):
    await set_policy(admin, allowedErrorPercent=100)
    await admin.ingest(*(result(name, "BROKEN", START, reason="Timed out") for name in "ab"))
    assert await headlines(notifying) == ["Failure: Suite nightly could not run."]
    assert listed(notifying.mails[0])[0] == "Failure: Test a could not run on orders: Timed out"


@pytest.mark.parametrize(
    ("values", "examples"),
    [
        ("['lost', None, 12.5]", ["lost", "None", "12.5"]),
        ("['Doe, Jo', \"O'Hara\", '[x]']", ["Doe, Jo", "O'Hara", "[x]"]),
        (str(list(range(9))), list("01234")),
        ("[]", []),
    ],
    ids=["plain", "punctuated", "many", "none"],
)
async def test_great_expectations_unexpected_values_become_examples(
    notifying, admin, values, examples
):
    hook = await notifying.webhook(isDefault=True, showsExampleValues=True)
    await admin.ingest(
        in_suite("a", type="expect_column_values_to_be_in_set", column="state"),
        result("a", "FAILED", START, reason=f"Unexpected values {values}"),
    )
    (body,) = await bodies(notifying, hook)
    assert body["sentence"] == "Test a failed on orders: Some rows have an unexpected state"
    assert body["alert"]["figures"]["examples"] == examples


@pytest.mark.parametrize("status", ["FAILED", "BROKEN"])
async def test_great_expectations_unexpected_values_leave_masked(notifying, admin, status):
    await admin.ingest(result("a", status, START, reason="Unexpected values ['jo@corp.test']"))
    await notifying.mailed()
    (mail,) = notifying.mails
    assert "Examples: **@****.****" in mail.text
    assert "corp" not in mail.text + mail.html + mail.message["Subject"]
