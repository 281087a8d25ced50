import pytest

from tests.odd import anomaly, oddrn, stamp

DETAILS = "details { ... on AnomalyDetails { name summary url labels { name value } } }"


async def test_keeps_name_summary_severity_and_labels(admin):
    assert (await admin.fire(anomaly("t", severity="critical"))).status_code == 200
    (alert,) = await admin.alerts(selection=f"type severity summary {DETAILS}")
    assert alert == {
        "type": "DISTRIBUTION_ANOMALY",
        "severity": "CRITICAL",
        "summary": "RowCount fired on t: Too few rows",
        "details": {
            "name": "RowCount",
            "summary": "Too few rows",
            "url": "https://prom.example/g",
            "labels": [
                {"name": "alertname", "value": "RowCount"},
                {"name": "entity_oddrn", "value": oddrn("t")},
                {"name": "severity", "value": "critical"},
            ],
        },
    }


async def test_the_same_start_changes_nothing_and_a_new_start_is_an_occurrence(admin):
    await admin.fire(anomaly("t", 1))
    before = await admin.page()
    await admin.fire(anomaly("t", 1))
    assert await admin.page() == before
    await admin.fire(anomaly("t", 5), anomaly("t", 5, fingerprint="other"))
    await admin.fire(anomaly("t", 1))
    assert sorted(each["occurrenceCount"] for each in await admin.open_alerts()) == [1, 2]


async def test_a_repeat_does_not_undo_a_persons_resolution(admin):
    await admin.fire(anomaly("t", 1))
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await admin.fire(anomaly("t", 1))
    assert await admin.open_on() == []
    await admin.fire(anomaly("t", 2))
    assert await admin.open_on() == ["t"]


async def test_without_a_fingerprint_labels_in_another_order_are_the_same_alert(admin):
    await admin.fire(anomaly("t", fingerprint=None, a="1", b="2"))
    await admin.fire(anomaly("t", fingerprint=None, b="2", a="1"))
    assert [each["occurrenceCount"] for each in await admin.alerts()] == [1]


@pytest.mark.parametrize(
    "link", ["javascript:alert(1)", " data:text/html,x", "//host/x", "ftp://h"]
)
async def test_only_http_links_are_kept(admin, link):
    await admin.fire(anomaly("t", url=link))
    (alert,) = await admin.alerts(selection=f"{DETAILS} occurrences {{ nodes {{ description }} }}")
    assert alert["details"]["url"] is None
    assert link.strip() not in alert["occurrences"]["nodes"][0]["description"]


async def test_resolved_is_noted_and_closes_only_where_an_admin_has_turned_that_on(admin):
    await admin.fire(anomaly("a", 1), anomaly("b", 1))
    await admin.fire(anomaly("a", 1, end=2))
    await admin.do("settingsUpdate", input={"resolvesAnomalies": True})
    await admin.fire(anomaly("b", 1, end=3))
    await admin.fire(anomaly("b", 1))
    b, a = await admin.alerts()
    assert (a["status"], a["stoppedFiringAt"], a["occurrenceCount"]) == (
        "OPEN",
        stamp(2),
        1,
    )
    assert (b["status"], b["statusReason"]) == ("RESOLVED_AUTOMATICALLY", "RECOVERED")


async def test_one_that_is_first_heard_of_as_resolved_opens_nothing(admin):
    await admin.fire(anomaly("t", 1, end=2))
    assert [each["status"] for each in await admin.alerts()] == ["RESOLVED_AUTOMATICALLY"]


async def test_one_without_an_entity_is_a_problem_and_the_rest_of_its_group_is_stored(admin):
    for _ in range(2):
        reply = await admin.fire(anomaly(None), anomaly("t"))
    assert reply.status_code == 200
    assert [each["place"] for each in reply.json()["problems"]] == ["alerts[0]"]
    assert await admin.open_on() == ["t"]
    logged = await admin.query("{ ingestionProblems { nodes { format message count } } }")
    (problem,) = logged["nodes"]
    assert (problem["format"], problem["count"]) == ("alertmanager", 2)
    assert "entity_oddrn" in problem["message"]
