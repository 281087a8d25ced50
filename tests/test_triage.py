import pytest

from tests.odd import check, job, result, run


@pytest.fixture
async def alert_id(admin):
    await admin.ingest(run("load", "FAILED", 1))
    return (await admin.alerts())[0]["id"]


async def test_the_history_says_who_and_why(admin, alert_id):
    ana = await admin.new_user("ana")
    resolved = await ana.do(
        "alertResolve",
        "alert { status version statusUpdatedBy { name } }",
        id=alert_id,
        note="Rerun",
    )
    assert resolved == {"status": "RESOLVED", "version": 2, "statusUpdatedBy": {"name": "ana"}}
    await admin.do("alertResolve", id=alert_id)
    await admin.do("alertReopen", id=alert_id)
    await admin.ingest(run("load", "SUCCESS", 2))
    alert = await admin.node(alert_id, "Alert", "statusHistory { status reason by { name } note }")
    assert [tuple(each.values()) for each in alert["statusHistory"]] == [
        ("OPEN", "RAISED", None, None),
        ("RESOLVED", "RESOLVED_BY_HAND", {"name": "ana"}, "Rerun"),
        ("OPEN", "REOPENED_BY_HAND", {"name": "admin"}, None),
        ("RESOLVED_AUTOMATICALLY", "RECOVERED", None, None),
    ]


async def test_reopening_is_refused_while_the_same_problem_has_an_open_alert(admin, alert_id):
    await admin.do("alertResolve", id=alert_id)
    await admin.ingest(run("load", "FAILED", 2))
    assert await admin.refusal("alertReopen", id=alert_id) == "ALREADY_OPEN"


async def test_another_tests_alert_does_not_stand_in_the_way_of_reopening(admin):
    await admin.ingest(
        *(check(name, ["t"]) for name in "ab"), *(result(n, "FAILED", 1) for n in "ab")
    )
    alert_id = (await admin.alerts())[0]["id"]
    await admin.do("alertResolve", id=alert_id)
    await admin.do("alertReopen", id=alert_id)
    assert await admin.open_on() == ["t", "t"]


async def test_a_reopened_alert_stays_open_until_the_next_success(admin, alert_id):
    await admin.ingest(run("load", "SUCCESS", 2))
    await admin.do("alertReopen", id=alert_id)
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(run("load", "SUCCESS", 2))
    assert await admin.open_on() == ["load"]
    await admin.ingest(run("load", "SUCCESS", 3))
    assert await admin.open_on() == []


@pytest.mark.parametrize("wrong", ["alert_999", "entity_1", "", "alert_" + "9" * 30])
async def test_an_unknown_id_is_not_found(admin, alert_id, wrong):
    assert await admin.refusal("alertResolve", id=wrong) == "NOT_FOUND"


async def test_a_bulk_resolve_reports_each_bad_id_and_resolves_the_rest(admin, alert_id):
    outcome = await admin.attempt(
        "alertsResolve", "alerts { status }", ids=["x", alert_id, alert_id]
    )
    assert outcome["alerts"] == [{"status": "RESOLVED"}]
    assert [(e["code"], e["field"]) for e in outcome["userErrors"]] == [("NOT_FOUND", ["ids", "0"])]
    assert await admin.refusal("alertsResolve", ids=[]) == "INVALID"


async def test_resolving_by_filter_spares_what_changed_since_the_page(admin):
    names = [f"old{n}" for n in range(1200)]
    await admin.ingest(*(run(name, "FAILED", 1) for name in [*names, "recurs"]))
    await admin.ingest(result("other_type", "FAILED", 1))
    wanted = {"types": ["FAILED_JOB"]}
    cursor = (await admin.page(**wanted))["eventCursor"]
    await admin.ingest(run("recurs", "FAILED", 2), run("new", "FAILED", 2))
    outcome = await admin.do(
        "alertsResolveMatching", "resolvedCount sparedCount", filter=wanted, eventCursor=cursor
    )
    assert outcome == {"resolvedCount": 1200, "sparedCount": 2}
    assert await admin.open_on() == ["new", "other_type", "recurs"]


async def test_resolving_by_filter_refuses_an_empty_list_and_a_list_that_has_grown(admin):
    await admin.ingest(job("a", tags=["x"]), job("b"), run("a", "FAILED", 1), run("b", "FAILED", 1))
    wanted = {"tagIds": [(await admin.named("tags"))["x"]]}
    cursor = (await admin.page(**wanted))["eventCursor"]
    await admin.ingest(job("b", tags=["x"]))
    for given, code in (({"tagIds": []}, "INVALID"), (wanted, "STALE_VERSION")):
        assert (
            await admin.refusal("alertsResolveMatching", filter=given, eventCursor=cursor) == code
        )
    assert await admin.open_on() == ["a", "b"]
