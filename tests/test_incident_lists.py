"""Lists, counts and subscriptions of incidents."""

import pytest

from domain.retention import clean_up
from tests.incidents import INCIDENT, SECRET, root_of
from tests.odd import job

LIST = """
    query ($view: AlertView! = ALL, $filter: IncidentFilter, $first: Int! = 50, $after: String) {
      incidents(view: $view, filter: $filter, first: $first, after: $after) {
        nodes { id summary } totalCount eventCursor pageInfo { hasNextPage endCursor }
      }
    }
"""
COUNTS = "($filter: IncidentFilter) { incidentCounts(filter: $filter) { all myObjects } }"
EVENTS = """
    subscription ($view: AlertView! = ALL, $filter: IncidentFilter, $after: String) {
      incidentEvents(view: $view, filter: $filter, after: $after) {
        cursor isReset events { incidentId isMatch incident { id openAlertCount cause } }
      }
    }
"""
OPEN = {"status": "OPEN"}


@pytest.fixture
def admin(estate):
    return estate.admin


async def listed(caller, view="ALL", **wanted):
    """The job that each summary names."""
    page = await caller.query(LIST, view=view, filter=wanted)
    assert page["totalCount"] == len(page["nodes"])
    return [each["summary"].split()[1] for each in page["nodes"]]


def matches(events):
    return {each["incidentId"]: each["isMatch"] for each in events}


async def test_incidents_are_listed_newest_first_and_folding_hides_no_alert(estate, admin):
    await estate.fail("extract", "clean", "report")
    await estate.fail("other")
    assert await listed(admin) == ["other", "extract"]
    assert (await admin.query("query " + COUNTS))["all"] == 2
    assert (await admin.counts())["all"] == len(await admin.alerts()) == 4


async def test_an_incident_is_as_severe_as_its_worst_open_alert_and_closes_with_the_last(estate):
    await estate.fail("extract")
    await estate.fail("clean", severity="CRITICAL")
    seen = [await estate.incident("clean")]
    for name in ("clean", "extract"):
        await estate.succeed(name)
        seen.append(await estate.incident("clean"))
    assert [
        (e["status"], e["severity"], e["openAlertCount"], bool(e["closedAt"])) for e in seen
    ] == [
        ("OPEN", "CRITICAL", 2, False),
        ("OPEN", "FAIL", 1, False),
        ("CLOSED", "CRITICAL", 0, True),
    ]


async def test_each_filter_narrows_the_list(estate, admin):
    ana, bo = await admin.new_user("ana"), await admin.new_user("bo")
    await estate.fail("extract", "clean")
    await estate.fail("other")
    await estate.succeed("other", "extract")
    await estate.work("incidentAcknowledge", "clean")
    await estate.work("incidentAssign", "other", userId=ana.user_id)
    for wanted, names in [
        (OPEN, ["extract"]),
        ({"status": "CLOSED"}, ["other"]),
        ({"isAcknowledged": True}, ["extract"]),
        ({"isAcknowledged": False}, ["other"]),
        ({"isAssigned": True}, ["other"]),
        ({"isAssigned": False}, ["extract"]),
        ({"assigneeIds": [ana.user_id]}, ["other"]),
        ({"assigneeIds": [bo.user_id]}, []),
        ({"alerts": {"search": "clean"}}, ["extract"]),
        ({"alerts": {"search": "extract"}, "status": "CLOSED"}, []),
        ({"isAssigned": True, **OPEN}, []),
    ]:
        assert await listed(admin, **wanted) == names, wanted
        assert (await admin.query("query " + COUNTS, filter=wanted))["all"] == len(names)


async def test_an_incident_is_in_a_view_if_any_of_its_alerts_is(estate, admin):
    core = await admin.new_user("cora", owners=["core"])
    await estate.fail("extract", "clean", "other")
    assert await listed(core, "MY_OBJECTS") == ["extract"]
    assert await core.query("query " + COUNTS) == {"all": 2, "myObjects": 1}
    await estate.succeed("clean")
    assert await listed(core, "MY_OBJECTS", **OPEN) == []


async def test_pages_give_each_incident_once(estate, admin):
    for n in range(5):
        await admin.ingest(job(f"root{n}", [], [f"t{n}"]), job(f"next{n}", [f"t{n}"]))
    await estate.fail(*(f"{kind}{n}" for kind in ("root", "next") for n in range(5)))
    pages = [await admin.query(LIST, first=2)]
    while pages[-1]["pageInfo"]["hasNextPage"]:
        pages.append(await admin.query(LIST, first=2, after=pages[-1]["pageInfo"]["endCursor"]))
    assert [(len(each["nodes"]), each["totalCount"]) for each in pages] == [(2, 5), (2, 5), (1, 5)]
    assert len({node["id"] for each in pages for node in each["nodes"]}) == 5


async def test_an_incidents_alerts_can_be_listed_from_it_and_by_filter(estate, admin):
    await estate.fail("extract", "clean", "other")
    ids = [await estate.incident_id("clean")]
    assert await admin.open_on(incidentIds=ids) == ["clean", "extract"]
    assert (await admin.counts(incidentIds=ids))["all"] == 2
    wanted = 'all: alerts { totalCount } one: alerts(filter: {search: "clean"}) { totalCount }'
    assert await estate.incident("clean", wanted) == {
        "all": {"totalCount": 2},
        "one": {"totalCount": 1},
    }


async def test_the_id_of_a_merged_incident_leads_to_the_survivor(estate, admin):
    await estate.fail("clean", "export", "other")
    first = await estate.incident_id("clean")
    await estate.merge("export", "clean")
    survivor = await estate.merge("other", "export")
    assert await admin.node(first, "Incident", "id") == {"id": survivor["id"]}
    assert await listed(admin) == ["other"]


async def test_an_incident_exists_for_a_viewer_only_through_the_alerts_they_see(estate, admin):
    await estate.add_secret()
    ana = await admin.new_user("ana")
    await estate.fail(SECRET, severity="CRITICAL")
    incident_id = await estate.incident_id(SECRET)
    assert (await listed(ana), await ana.node(incident_id, "Incident", "id")) == ([], None)
    assert (await ana.query("query " + COUNTS))["all"] == 0
    await estate.fail("extract")
    seen = await ana.node(incident_id, "Incident", INCIDENT)
    assert (seen["cause"], root_of(seen)) == ("something upstream", None)
    assert (seen["summary"], seen["severity"]) == ("Job extract failed.", "FAIL")
    assert (seen["alertCount"], seen["openAlertCount"]) == (1, 1)
    assert await listed(ana, alerts={"search": "payroll"}) == []
    await estate.succeed("extract")
    assert (await listed(ana, status="CLOSED"), await listed(ana, **OPEN)) == (["extract"], [])
    assert await listed(admin, **OPEN) == ["payroll"]


async def test_a_subscriber_follows_an_incident_into_and_out_of_the_list(estate, admin):
    async with admin.subscribe(EVENTS, filter=OPEN) as stream:
        assert (await stream.next())["events"] == []
        seen = []
        for status, names in [
            ("FAILED", ["extract", "clean"]),
            ("SUCCESS", ["extract"]),
            ("SUCCESS", ["clean"]),
        ]:
            await estate.ran(status, *names)
            (event,) = await stream.events(1)
            seen.append((event["isMatch"], event["incident"]["openAlertCount"]))
    assert seen == [(True, 2), (True, 1), (False, 0)]


async def test_a_subscriber_is_told_when_work_moves_an_incident_out_of_the_filter(estate, admin):
    await estate.fail("extract")
    async with admin.subscribe(EVENTS, filter={"isAcknowledged": False}) as stream:
        await stream.next()
        incident = await estate.work("incidentAcknowledge", "extract")
        assert matches(await stream.events(1)) == {incident["id"]: False}


async def test_a_subscriber_is_told_of_an_escalation(estate, admin):
    await estate.escalate(await estate.inbox(), (await estate.pager(isDefault=False)).id)
    await estate.play("extract", "F")
    async with admin.subscribe(EVENTS, filter=OPEN) as stream:
        await stream.next()
        await estate.settle(minutes=15)
        assert matches(await stream.events(1)) == {await estate.incident_id("extract"): True}


async def test_a_subscriber_removes_a_merged_incident_and_adds_one_that_is_split_off(estate, admin):
    await estate.fail("extract", "other")
    kept, gone = await estate.incident_id("extract"), await estate.incident_id("other")
    async with admin.subscribe(EVENTS, filter=OPEN) as stream:
        await stream.next()
        await estate.merge("extract", "other")
        assert matches(await stream.events(2)) == {kept: True, gone: False}
        new = (await estate.split("other"))["id"]
        assert matches(await stream.events(2)) == {kept: True, new: True}


async def test_a_subscription_resumes_from_the_cursor_of_a_list(estate, admin):
    await estate.fail("other")
    cursor = (await admin.query(LIST))["eventCursor"]
    await estate.fail("extract")
    async with admin.subscribe(EVENTS, after=cursor) as stream:
        assert matches(await stream.events(1)) == {await estate.incident_id("extract"): True}


async def test_a_subscriber_hears_nothing_of_what_is_hidden_or_outside_the_view(estate, admin):
    await estate.add_secret()
    core = await admin.new_user("cora", owners=["core"])
    async with core.subscribe(EVENTS, view="MY_OBJECTS") as stream:
        await stream.next()
        await estate.fail(SECRET)
        await estate.work("incidentAcknowledge", SECRET)
        await estate.fail("other")
        await estate.fail("clean")
        (event,) = await stream.events(1)
    assert (event["incident"]["cause"], event["incident"]["openAlertCount"]) == (
        "something upstream",
        1,
    )


async def test_the_counts_subscription_counts_incidents_and_not_alerts(estate, admin):
    async with admin.subscribe("subscription " + COUNTS, filter=OPEN) as stream:
        assert (await stream.next())["all"] == 0
        await estate.fail("extract", "clean", "other")
        assert (await stream.next())["all"] == 2


async def test_the_alert_feed_of_one_incident_follows_alerts_in_and_out(estate, admin):
    await estate.fail("extract", "other")
    async with admin.subscribe(filter={"incidentIds": [await estate.incident_id("extract")]}) as it:
        await it.next()
        await estate.fail("clean")
        seen = await it.events(1)
        await estate.merge("extract", "other")
        seen += await it.events(1)
        await estate.split("clean")
        seen += await it.events(1)
    names = [(each["alert"]["entity"]["name"], each["isMatch"]) for each in seen]
    assert names == [("clean", True), ("other", True), ("clean", False)]


async def age(estate, **amount):
    await estate.settle(**amount)
    await clean_up(estate.server.service.store, estate.server.service.retention)


async def test_an_incident_goes_with_its_last_alert_and_leaves_nothing(estate, admin, sql):
    await estate.pager()
    await estate.fail("extract", "clean", "other")
    merged_id = await estate.incident_id("other")
    await estate.merge("extract", "other")
    incident = await estate.work("incidentComment", "extract", text="Looking")
    await estate.work("incidentResolve", "extract")
    await age(estate, days=29)
    assert await listed(admin) == ["extract"]
    await age(estate, days=1)
    assert await listed(admin) == []
    assert [await admin.node(e, "Incident", "id") for e in (incident["id"], merged_id)] == [
        None
    ] * 2
    for table in ("incidents", "timeline_entries", "faults", "briefings", "listeners"):
        assert await sql.fetchval(f"SELECT count(*) FROM {table}") == 0, table


async def test_an_incident_and_its_page_outlive_the_retention_of_its_first_root(estate, admin):
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    before = await estate.work("incidentComment", "extract", text="Looking")
    await estate.play("extract", "S")
    await age(estate, days=31)
    assert (await estate.incident("clean"))["id"] == before["id"]
    assert "Looking" in await estate.timeline("clean", "summary")
    await estate.play("clean", "S")
    assert pager.open == {}
