import pytest

from tests.checking import FAIL, PASS, in_suite, made, ran, relink
from tests.odd import SOURCE, START, check, column, job, oddrn, result, run, stamp, table

FIELDS = "event kinds source summary changes statuses isBot isHeld actor { name } entity { name }"
FEED = f"""query ($filter: ActivityFilter, $first: Int! = 200, $after: String) {{
  activity(filter: $filter, first: $first, after: $after) {{
    nodes {{ {FIELDS} }} eventCursor pageInfo {{ endCursor }}
  }}
}}"""
LIVE = f"""subscription ($filter: ActivityFilter, $after: String) {{
  activityEvents(filter: $filter, after: $after) {{ isReset events {{ {FIELDS} }} }}
}}"""


async def feed(caller, **wanted):
    return (await caller.query(FEED, filter=wanted))["nodes"][::-1]


async def latest(caller, **wanted):
    return (await feed(caller, **wanted))[-1]


async def test_an_update_says_what_changed(admin):
    def rows(count):
        item = table("t", ["a"])
        item["dataset"]["rows_number"] = count
        return item

    in_schema = {"data_entity_group": {"group_oddrn": oddrn("sales")}}
    for item, changes in (
        (table("t", ["a", "b"]), ["DEFINITION", "COLUMNS"]),
        (table("t", ["a"], description="Orders"), ["DEFINITION", "DESCRIPTION"]),
        (table("t", ["a"], tags=["gold"]), ["TAGS"]),
        (table("t", ["a"], owner="ana"), ["OWNERS"]),
        (table("t", ["a"], **in_schema), ["DEFINITION", "PARENT"]),
        (rows(5), ["METRICS"]),
    ):
        await admin.ingest(table("t", ["a"]))
        await admin.ingest(item)
        assert (await latest(admin, kinds=["ENTITY_UPDATED"]))["changes"] == changes


async def test_a_change_of_columns_names_them(admin):
    await admin.ingest(table("t", ["id", "sku", "kept"]))
    await admin.ingest(table("t", [column("t", "id", "bigint"), "kept", *"abcdefg"]))
    assert (await latest(admin, kinds=["ENTITY_UPDATED"]))["summary"] == (
        "t changed: columns (dropped sku; altered id; added a, b, c, d, e and 2 more)."
    )


async def test_a_report_that_changes_nothing_makes_no_event(admin):
    items = (table("t", ["a"]), job("load", [], ["t"]), run("load", "FAILED", 1))
    await admin.ingest(*items)
    before = await feed(admin)
    await admin.ingest(*items)
    await admin.ingest(table("t", ["a"], updated_at=stamp(START)))
    assert await feed(admin) == before


async def test_a_placeholder_is_created_when_it_is_declared(admin):
    await admin.ingest(job("load", [], ["t"]))
    assert await feed(admin, sources=["TABLE"]) == []
    await admin.ingest(table("t"))
    assert [each["summary"] for each in await feed(admin, sources=["TABLE"])] == ["t was created."]


async def test_lineage_is_added_changed_and_removed(admin):
    for inputs, sql in ((["a"], "one"), (["a"], "two"), (["a", "b"], "two"), (["b"], "two")):
        await admin.ingest(job("load", inputs, sql=sql))
    kinds = [each["kinds"][1:] for each in await feed(admin, sources=["PIPELINE"])]
    assert kinds == [["LINEAGE_ADDED"], ["LINEAGE_UPDATED"], ["LINEAGE_ADDED"], ["LINEAGE_DELETED"]]


async def test_an_entity_is_deleted_restored_and_purged(admin):
    await admin.ingest(job("load", ["t"], owner="ana"), run("load", "SUCCESS", 1))
    entity_id = await admin.id_of("load")
    assert await admin.refusal("entityPurge", id=entity_id) == "INVALID"
    for mutation in ("entityDelete", "entityRestore", "entityDelete"):
        await admin.do(mutation, id=entity_id)
    assert await (await admin.new_user("bo")).refusal("entityPurge", id=entity_id) == "FORBIDDEN"
    await admin.do("entityPurge", id=entity_id)
    happened = [each["summary"] for each in await feed(admin, sources=["PIPELINE"])][-4:]
    assert happened == [
        f"load was {each}." for each in ("deleted", "restored", "deleted", "purged")
    ]
    left = await admin.entity("load", "isPlaceholder owners { name } runs { nodes { name } }")
    assert left == {"isPlaceholder": True, "owners": [], "runs": {"nodes": []}}


async def test_each_new_status_of_a_run_is_an_event(admin):
    await admin.ingest(run("load", "RUNNING", None, start=1))
    await admin.ingest(run("load", "FAILED", 2, start=1, reason="Disk full"))
    found = await feed(admin, kinds=["RESULT_REPORTED"])
    assert [each["summary"] for each in found] == [
        "Job load is running.",
        "Job load failed: Disk full",
    ]


async def test_a_suites_run_has_the_statuses_of_its_results(admin):
    await admin.ingest(in_suite("a"), in_suite("b"))
    await ran(admin, a=FAIL, b=PASS)
    event = await latest(admin, kinds=["SUITE_RAN"])
    assert (event["summary"], event["statuses"]) == (
        "Suite nightly: 1 of 2 checks failed.",
        ["FAILED", "SUCCESS"],
    )


async def test_linking_a_test_to_a_suite_is_an_event(admin):
    await admin.ingest(in_suite("a"))
    await relink(admin, "testsLink", await made(admin, "TEST_SUITE", "mine"), "a")
    assert (await latest(admin, kinds=["TEST_ADDED_TO_SUITE"]))["entity"] == {"name": "mine"}


async def test_polls_are_events_and_only_a_failure_counts_against_the_source(admin):
    for poll in ({"status": "RUNNING"}, {"isSuccess": False, "error": "401 token=abc"}):
        await admin.do("pollReport", input={"dataSourceOddrn": SOURCE, **poll})
    found = await feed(admin, kinds=["RESULT_REPORTED"])
    assert [each["statuses"] for each in found] == [["RUNNING"], ["FAILED"]]
    assert "abc" not in str(found)
    sources = await admin.query("{ dataSources { nodes { health { failureCount } } } }")
    assert sources["nodes"] == [{"health": {"failureCount": 1}}]
    assert await admin.refusal("pollReport", input={"dataSourceOddrn": SOURCE}) == "INVALID"


async def test_an_event_names_its_actor_and_whether_that_is_a_bot(admin):
    await (await admin.new_producer()).ingest(table("t"))
    ana = await admin.new_user("ana")
    await ana.do("entityTagsSet", entityId=await admin.id_of("t"), tagNames=["gold"])
    found = await feed(admin, sources=["TABLE"])
    assert [(each["actor"]["name"], each["isBot"]) for each in found] == [
        ("producer", True),
        ("ana", False),
    ]
    assert await feed(admin, actorIds=[ana.user_id]) == found[1:]
    assert await feed(admin, sources=["TABLE"], isBot=True) == found[:1]


async def test_users_and_halts_are_in_the_feed(admin):
    ana = await admin.new_user("ana")
    await admin.do("userUpdate", id=ana.user_id, input={"isActive": False})
    await admin.ingest(job("load"))
    await admin.halt("load", "FAILED_JOB")
    users = [each["kinds"] for each in await feed(admin, sources=["USER"])]
    assert users[-2:] == [["ENTITY_CREATED"], ["ENTITY_SOFT_DELETED"]]
    assert (await latest(admin))[
        "summary"
    ] == "load is halted for failed job alerts until 2027-01-04 13:00 UTC."


async def test_an_incidents_comments_and_its_end_are_events(admin):
    await admin.ingest(run("load", "FAILED", 1))
    (alert,) = await admin.alerts(selection="incident { id }")
    incident_id, ana = alert["incident"]["id"], await admin.new_user("ana")
    for text in ("One", "Two"):
        await admin.do("incidentComment", id=incident_id, text=text)
    timeline = "timeline { nodes { commentId summary } }"
    comment_id = (await admin.node(incident_id, "Incident", timeline))["timeline"]["nodes"][0][
        "commentId"
    ]
    assert await ana.refusal("incidentCommentUpdate", id=comment_id, text="Mine") == "FORBIDDEN"
    edited = await admin.do(
        "incidentCommentUpdate", f"incident {{ {timeline} }}", id=comment_id, text="Three"
    )
    assert {"commentId": comment_id, "summary": "Three"} in edited["timeline"]["nodes"]
    await admin.ingest(run("load", "SUCCESS", 2))
    assert [each["kinds"] for each in await feed(admin, sources=["CONVERSATION", "ALERT"])] == [
        ["ALERT_OPENED"],
        ["POST_CREATED", "THREAD_CREATED"],
        ["POST_CREATED", "THREAD_UPDATED"],
        ["POST_UPDATED"],
        ["ALERT_RESOLVED_AUTOMATICALLY", "TASK_RESOLVED"],
    ]


async def test_pages_follow_each_other(admin):
    await admin.ingest(*(table(f"t{n}") for n in range(5)))
    first = await admin.query(FEED, first=3)
    rest = await admin.query(FEED, after=first["pageInfo"]["endCursor"])
    assert (first["nodes"] + rest["nodes"])[::-1] == await feed(admin)


@pytest.mark.parametrize(
    "wanted",
    [
        {},
        {"kinds": ["LINEAGE_ADDED", "ALERT_OPENED"]},
        {"sources": ["TABLE", "INGESTION_PIPELINE"], "isBot": True},
        {"isBot": False},
        {"since": "2027-01-04T12:01:00Z"},
        {"until": "2027-01-04T12:01:00Z"},
    ],
)
async def test_the_subscription_gives_what_the_page_does_and_nothing_hidden(server, admin, wanted):
    await admin.restrict("//vault")
    ana, producer = await admin.new_user("ana"), await admin.new_producer()
    before = await ana.query(FEED, filter=wanted)
    await producer.ingest(table("t"), job("load", [], ["t"]))
    await admin.ingest(job("//vault/pay"), run("//vault/pay", "FAILED", 1), source="//vault")
    await admin.do("pollReport", input={"dataSourceOddrn": "//vault", "isSuccess": False})
    server.clock.advance(minutes=1)
    await admin.ingest(run("load", "FAILED", 1))
    expected = (await feed(ana, **wanted))[len(before["nodes"]) :]
    async with ana.subscribe(LIVE, filter=wanted, after=before["eventCursor"]) as stream:
        assert await stream.events(len(expected)) == expected
    assert expected
    everything = str(await feed(ana))
    assert not any(word in everything for word in ("pay", "vault", "secret"))


async def test_an_update_without_a_value_to_show_still_says_what_it_was(admin):
    for before, after, expected in (
        (table("t", "ab"), table("t", "ba"), "t changed: columns (reordered)."),
        (table("u"), table("u") | {"name": "v"}, "v changed: name."),
        (job("j", "a", sql="1"), job("j", "a", sql="2"), "j changed: lineage (SQL edited)."),
        (job("k", "a"), job("k", "b"), "k changed: lineage (added, removed)."),
    ):
        await admin.ingest(before)
        await admin.ingest(after)
        assert (await latest(admin, kinds=["ENTITY_UPDATED"]))["summary"] == expected


async def test_a_change_to_a_user_says_what_it_was(admin):
    ana = await admin.new_user("ana")
    for given, expected in (
        ({"role": "ADMIN", "ownerNames": ["sales"]}, "User ana changed: role, owners."),
        ({"email": "ana@example.com"}, "User ana changed: email."),
        ({"isActive": False}, "User ana was deactivated."),
        ({"isActive": True}, "User ana was activated."),
    ):
        await admin.do("userUpdate", id=ana.user_id, input=given)
        assert (await latest(admin, sources=["USER"]))["summary"] == expected


async def test_a_window_says_what_it_covers_and_that_it_was_ended(server, admin):
    await admin.ingest(table("t", tags=["gold"]))
    target = {"tagId": (await admin.named("tags"))["gold"]}
    given = {"target": target, "until": {"duration": "HOUR"}, "reason": "Upgrade"}
    window = await admin.do("maintenanceWindowCreate", "maintenanceWindow { id }", input=given)
    server.clock.advance(minutes=5)
    await admin.do("maintenanceWindowEnd", id=window["id"])
    assert [each["summary"] for each in await feed(admin, kinds=["HALTS_CHANGED"])] == [
        "A maintenance window on the tag gold is set from 2027-01-04 12:00 to "
        "2027-01-04 13:00 UTC: Upgrade",
        "The maintenance window on the tag gold was ended.",
    ]


async def test_the_end_of_an_alert_does_not_read_as_its_failure(admin):
    await admin.ingest(run("load", "FAILED", 1))
    (alert,) = await admin.alerts()
    for mutation in ("alertResolve", "alertReopen"):
        await admin.do(mutation, id=alert["id"])
    assert [each["summary"] for each in await feed(admin, sources=["ALERT"])] == [
        "Job load failed.",
        "Resolved. Job load failed.",
        "Reopened. Job load failed.",
    ]


async def test_a_checks_result_names_the_tables_that_the_reader_may_see(admin):
    await admin.restrict("//vault")
    await admin.ingest(table("//vault/pay"), source="//vault")
    await admin.ingest(table("t"), check("filled", ["t", "//vault/pay"]))
    await admin.ingest(result("filled", "FAILED", 1, reason="3 nulls"))
    await admin.ingest(check("filled", ["t"]))
    assert [
        (await latest(reader, kinds=["RESULT_REPORTED"], sources=["TEST_CASE"]))["summary"]
        for reader in (admin, await admin.new_user("ana"))
    ] == ["Test filled failed on pay, t: 3 nulls", "Test filled failed on t: 3 nulls"]
