"""What a dataset's and a business rule's quality is, and how it has moved."""

import pytest

from tests.checking import FAIL, PASS, WARN, failed, in_suite, made, passed, ran, relink
from tests.odd import START, stamp, table


@pytest.fixture
async def admin(server):
    await server.admin.ingest(table("orders"), table("bare"), *map(in_suite, "abc"))
    return server.admin


async def score(admin, name="orders"):
    return (await admin.entity(name, "qualityScore"))["qualityScore"]


async def test_a_datasets_score_is_its_share_of_passing_checks_across_suites(admin):
    await admin.ingest(in_suite("c", suite="hourly"))
    await ran(admin, a=PASS, b=WARN, c=PASS)
    assert await score(admin) == 66.67


async def test_a_check_that_has_never_run_counts_against_a_dataset(admin):
    assert await score(admin) == 0
    await ran(admin, a=PASS)
    assert await score(admin) == 33.33


async def test_a_dataset_without_checks_has_no_score(admin):
    assert await score(admin, "bare") is None


async def test_a_check_with_a_percentage_counts_in_proportion(admin):
    await ran(admin, a=passed(passPercent=95), b=failed(passPercent=40), c=passed(passPercent=180))
    assert await score(admin) == 78.33


async def test_a_deleted_check_does_not_count(admin):
    await ran(admin, a=PASS, b=FAIL)
    await admin.do("entityDelete", id=await admin.id_of("c"))
    assert await score(admin) == 50


async def test_a_rule_has_no_score_until_a_test_has_run_and_then_the_rest_count_against_it(admin):
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a", "b")
    assert await score(admin, rule) is None
    await ran(admin, a=PASS, c=PASS)
    assert await score(admin, rule) == 50


async def test_a_rules_tests_pass_or_fail_whatever_their_percentage(admin):
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a", "b")
    await ran(admin, a=passed(passPercent=90), b=failed(passPercent=80))
    assert await score(admin, rule) == 50


async def test_linking_and_unlinking_change_a_rules_score(admin):
    rule = await made(admin, "BUSINESS_RULE", "Paid in full", "a")
    await ran(admin, a=PASS, b=FAIL)
    await relink(admin, "testsLink", rule, "b", "a")
    assert await score(admin, rule) == 50
    await relink(admin, "testsUnlink", rule, "a")
    assert await score(admin, rule) == 0


async def test_only_tests_are_linked_and_only_to_a_rule_or_suite_that_one_may_edit(admin):
    rule = await admin.id_of(await made(admin, "BUSINESS_RULE", "Paid in full"))
    term = await admin.id_of(await made(admin, "TERM", "Order"))
    test, orders = await admin.id_of("a"), await admin.id_of("orders")
    assert await admin.refusal("testsLink", id=rule, testIds=[orders]) == "INVALID"
    assert await admin.refusal("testsLink", id=term, testIds=[test]) == "INVALID"
    viewer = await admin.new_user("vic", "VIEWER")
    assert await viewer.refusal("testsLink", id=rule, testIds=[test]) == "FORBIDDEN"


async def test_a_hidden_test_cannot_be_linked(admin):
    await admin.restrict("//secret")
    await admin.ingest(in_suite("salaries", ["//secret/payroll"]))
    rule = await admin.id_of(await made(admin, "BUSINESS_RULE", "Paid in full"))
    ana, test = await admin.new_user("ana"), await admin.id_of("salaries")
    assert await ana.refusal("testsLink", id=rule, testIds=[test]) == "NOT_FOUND"


async def test_the_history_has_each_change_newest_first_in_pages(admin):
    for result in (PASS, FAIL, FAIL, PASS):
        await ran(admin, a=result, b=PASS, c=PASS)

    async def page(arguments):
        selection = (
            f"qualityHistory({arguments}) {{ nodes {{ at score }} pageInfo {{ endCursor }} }}"
        )
        return (await admin.entity("orders", selection))["qualityHistory"]

    first = await page("first: 2")
    rest = await page(f'after: "{first["pageInfo"]["endCursor"]}"')
    assert [*first["nodes"], *rest["nodes"]] == [
        {"at": stamp(START.replace(second=second)), "score": value}
        for second, value in ((4, 100), (2, 66.67), (1, 100))
    ]
