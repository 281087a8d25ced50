"""Restricted namespaces. Everything that must stay hidden has "payroll" in its name."""

import json

import pytest

from tests.odd import SOURCE, anomaly, check, job, result, run, table

HR = "//payroll/db"
SALARIES = f"{HR}/payroll_salaries"
ENTITY = """oddrn owners { name } tags { name } dataSource { name } namespace { name }
  shape { sql } datasets { oddrn } tests { totalCount nodes { oddrn } } members { nodes { oddrn } }
  lineage(depth: 9, first: 20) { nodes { entity { oddrn } } edges { source { oddrn } } }
  alerts { nodes { summary } } activity { nodes { summary findings { name } } }"""
EVERYTHING = f"""{{
  alerts {{ nodes {{
    summary test {{ oddrn }} lineagePath {{ oddrn }} occurrences {{ nodes {{ description }} }}
    details {{ ... on SchemaChangeDetails {{ findings {{ name }} }} }}
  }} }}
  entities {{ nodes {{ {ENTITY} }} }}
  owners {{ nodes {{ name }} }} tags {{ nodes {{ name }} }}
  namespaces {{ nodes {{ name }} }} dataSources {{ nodes {{ oddrn }} }}
  haltsInForce {{ nodes {{
    ... on Halt {{ entity {{ oddrn }} }} ... on MaintenanceWindow {{ reason }}
  }} }}
}}"""


@pytest.fixture
async def namespace(admin):
    """Lineage: mine > salaries (hidden) > report, and a test that spans both sides."""
    namespace = await admin.restrict(HR, ["hr"], name="payroll")
    await admin.ingest(
        table(SALARIES, owner="payroll_owner", tags=["payroll_tag"]),
        job(f"{HR}/payroll_job", ["//nowhere/payroll_placeholder"]),
        run(f"{HR}/payroll_job", "FAILED", 1),
        source=HR,
    )
    await admin.ingest(
        job("mine", [], [SALARIES], owner="ana"),
        job("report", [SALARIES], sql="SELECT * FROM payroll_salaries"),
        job("stops_reading", [SALARIES]),
        check("payroll_test", [SALARIES, "public"]),
        result("payroll_test", "FAILED", 1),
        run("report", "FAILED", 1),
    )
    await admin.ingest(job("stops_reading"))
    await admin.fire(anomaly("//nowhere/payroll_placeholder"))
    await admin.halt(SALARIES, "FAILED_JOB")
    target = {"downstreamOfEntityId": await admin.id_of(f"{HR}/payroll_job")}
    window = {"target": target, "until": {"duration": "HOUR"}, "reason": "payroll upgrade"}
    await admin.do("maintenanceWindowCreate", input=window)
    return namespace


@pytest.fixture
async def outsider(admin, namespace):
    return await admin.new_user("ana", owners=["ana"])


async def test_an_outsider_finds_no_trace_and_an_insider_sees_all(admin, outsider):
    assert "payroll" not in json.dumps(await outsider.query(EVERYTHING))
    assert "payroll" not in (await outsider.get("/export/alerts.jsonl")).text
    insider = await admin.new_user("hana", "VIEWER", ["hr"])
    assert await insider.query(EVERYTHING) == await admin.query(EVERYTHING)
    assert len(await insider.alerts()) == 6


async def test_counts_leave_out_the_hidden_and_views_reach_past_it(outsider):
    expected = {"all": 2, "myObjects": 0, "downstream": 1, "upstream": 0}
    assert await outsider.counts() == await outsider.counts(search="e") == expected
    assert await outsider.open_on("DOWNSTREAM") == ["report"]
    assert await outsider.entity("public", "openAlertCount") == {"openAlertCount": 0}


async def test_a_hidden_id_reads_as_one_that_does_not_exist(admin, outsider, namespace):
    alert = (await admin.alerts(types=["FAILED_DQ_TEST"]))[0]["id"]
    entity, test = await admin.id_of(SALARIES), await admin.id_of("payroll_test")
    source = (await admin.named("dataSources"))["payroll"]
    for hidden in (alert, entity, test, namespace, source):
        assert await outsider.query("query ($id: ID!) { node(id: $id) { id } }", id=hidden) is None
    assert await outsider.entity(SALARIES) is None
    assert await outsider.alerts(entityIds=[entity, test]) == []
    for mutation, hidden, unknown in (
        ("alertResolve", alert, "alert_99"),
        ("entityDelete", entity, "x"),
    ):
        assert await outsider.attempt(mutation, id=hidden) == await outsider.attempt(
            mutation, id=unknown
        )


async def test_a_subscriber_hears_nothing_hidden_and_is_reset_when_access_changes(admin, outsider):
    async with outsider.subscribe() as stream:
        await stream.next()
        await admin.ingest(run(f"{HR}/payroll_new", "FAILED", 2), source=HR)
        await admin.ingest(result("payroll_test", "FAILED", 2), run("report", "FAILED", 2))
        assert [each["alert"]["entity"]["name"] for each in await stream.events(1)] == ["report"]
        await admin.do("userUpdate", id=outsider.user_id, input={"ownerNames": ["hr"]})
        await stream.reset()


async def test_only_an_admin_moves_anything_in_or_out(admin, namespace):
    insider = await admin.new_user("hana", owners=["hr"])
    sources = await insider.named("dataSources")
    for mutation, arguments in [
        ("entityNamespaceSet", {"entityId": await insider.id_of("mine"), "namespaceId": namespace}),
        ("entityNamespaceSet", {"entityId": await insider.id_of(SALARIES), "namespaceId": None}),
        ("dataSourceNamespaceSet", {"dataSourceId": sources[SOURCE], "namespaceId": namespace}),
        ("dataSourceNamespaceSet", {"dataSourceId": sources["payroll"], "namespaceId": None}),
        ("namespaceUnrestrict", {"id": namespace}),
    ]:
        assert await insider.refusal(mutation, **arguments) == "FORBIDDEN", arguments
    outsider = await admin.new_user("ana")
    await admin.do("entityNamespaceSet", entityId=await admin.id_of("mine"), namespaceId=namespace)
    assert await outsider.entity("mine") is None
    await admin.do("namespaceUnrestrict", id=namespace)
    assert await outsider.counts() == await admin.counts()


async def test_a_new_source_takes_nothing_out_of_a_restricted_namespace(admin, outsider):
    await admin.ingest(table("//lake/payroll_file"), source=HR)
    producer = await admin.new_producer()
    await producer.register(SALARIES, "nested")
    await producer.register("//lake", "lake")
    await producer.ingest(table(f"{SALARIES}/payroll_part"), source=SALARIES)
    assert "payroll" not in json.dumps(await outsider.query(EVERYTHING))


async def test_an_outsiders_window_does_not_silence_what_they_cannot_see(admin, outsider):
    target = {"downstreamOfEntityId": await outsider.id_of("mine")}
    window = {"target": target, "until": {"duration": "HOUR"}, "reason": "Upgrade"}
    await outsider.do("maintenanceWindowCreate", input=window)
    await admin.fire(anomaly(SALARIES), anomaly("report"))
    assert await admin.open_on(types=["DISTRIBUTION_ANOMALY"]) == [
        "payroll_placeholder",
        "payroll_salaries",
    ]


async def test_a_limited_token_neither_exposes_nor_touches_what_is_restricted(admin, outsider):
    await admin.ingest(run("//cron/payroll_run", "FAILED", 1), source=HR)
    await admin.ingest(check("open_test", ["public"]))
    producer = await admin.new_producer(dataSourceOddrns=["//other"])
    items = [job("//cron/payroll_run"), table(SALARIES), check("open_test", [SALARIES])]
    assert (await producer.send(*items, source="//other")).status_code == 403
    await admin.do("dataSourceCreate", input={"oddrn": f"{HR}/sub", "name": "payroll part"})
    await admin.ingest(table(SALARIES), source=HR)
    assert "payroll" not in json.dumps(await outsider.query(EVERYTHING))


async def test_a_placeholder_is_open_again_once_no_restricted_source_names_it(admin, outsider):
    await admin.ingest(job("reads", ["//nowhere/t"]))
    await admin.ingest(job(f"{HR}/a", ["//nowhere/t"]), job(f"{HR}/b", ["//nowhere/t"]), source=HR)
    await admin.ingest(job(f"{HR}/a"), job(f"{HR}/payroll_job"), source=HR)
    assert await outsider.entity("//nowhere/t") is None
    await admin.ingest(job(f"{HR}/b"), source=HR)
    assert await outsider.entity("//nowhere/t")
    assert await outsider.entity("//nowhere/payroll_placeholder") is None


async def test_runs_of_only_hidden_tests_are_in_no_page_of_an_open_suite(admin, outsider):
    await admin.ingest(check("open_test", ["public"]), result("open_test", "SUCCESS", 2))
    for minute in range(3, 7):
        await admin.ingest(result("payroll_test", "SUCCESS", minute))
    page = "activity(first: 1, filter: {kinds: [SUITE_RAN]}) { nodes { summary } }"
    expected = {"nodes": [{"summary": "Suite suite: 1 check passed."}]}
    assert await outsider.query(f"{{ {page} }}") == expected
    assert await outsider.entity("suites/suite", page) == {"activity": expected}


async def test_a_waiting_message_loses_the_downstream_names_that_were_restricted(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    namespace = await admin.restrict(HR)
    await admin.do("namespaceUnrestrict", id=namespace)
    hook.misbehave = lambda _: 503
    await admin.ingest(job("load", [], ["orders", SALARIES]), run("load", "FAILED", 1))
    await notifying.settle()
    assert "payroll_salaries" in json.dumps(hook.requests[0].json)
    await admin.do("namespaceRestrict", id=namespace, ownerNames=[])
    hook.misbehave = None
    await notifying.settle(minutes=5)
    (body,) = hook.accepted
    assert "orders" in json.dumps(body)
    assert "payroll" not in json.dumps(body)


async def test_a_dropped_link_is_named_only_to_those_who_see_it_now(admin, outsider):
    await admin.ingest(job("mine", [], ["orders", SALARIES]))
    await admin.ingest(job("mine"))
    wanted = {"entityIds": [await admin.id_of("mine")]}
    for caller, links in (
        (admin, [SALARIES, f"{SOURCE}/orders"]),
        (outsider, [f"{SOURCE}/orders"]),
    ):
        (alert,) = await caller.alerts(
            selection="summary occurrences { nodes { description } }", **wanted
        )
        assert alert["summary"] == "mine changed incompatibly: a target was dropped."
        lines = alert["occurrences"]["nodes"][0]["description"].splitlines()[1:]
        assert lines == [f"- target {each} was dropped" for each in links]


async def test_a_restriction_covers_earlier_environments_and_deliveries(notifying):
    admin, namespace = notifying.admin, await notifying.admin.restrict(HR)
    await admin.do("namespaceUnrestrict", id=namespace)
    await notifying.webhook(isDefault=True)
    body = {"data_source_oddrn": HR, "items": [run(f"{HR}/payroll_job", "FAILED", 1)]}
    assert (await admin.post("/ingestion/entities?env=staging", json=body)).is_success
    await admin.ingest(run("open", "FAILED", 1))
    await notifying.settle()
    await admin.do("namespaceRestrict", id=namespace, ownerNames=[])
    selection = "decisions { nodes { audiences { delivery { status sentence } } } }"
    (alert,) = await (await admin.new_user("ana")).alerts(selection=selection)
    told = alert["decisions"]["nodes"][0]["audiences"][0]
    assert told["delivery"] == {"status": "DELIVERED", "sentence": None}
