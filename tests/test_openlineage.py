import copy
import gzip
import json
from itertools import permutations
from random import Random

import pytest

from tests.mangling import places_in
from tests.openlineage import (
    at,
    columns,
    dag,
    emit,
    entity,
    event,
    job_oddrn,
    near,
    parent,
    summaries,
    table,
    table_name,
    task,
)

BATCH = "/api/v1/lineage/batch"
RUNS = "runs { nodes { status startedAt endedAt reason } }"
FIELDS = "shape { fields { name logicalType } }"


def wrote(name, minutes, job="load", **facets):
    return event("COMPLETE", job, f"r{minutes}", minutes, outputs=[table(name, **facets)])


def lifecycle(change, former=None):
    return {"lifecycleStateChange": change, "previousIdentifier": former and table(former)}


async def test_a_failed_run_opens_an_alert_and_the_next_success_resolves_it(admin):
    error = {"message": "Disk full", "stackTrace": "at line 7"}
    await emit(admin, event("START", "load", "r1", 0, ["raw"], ["orders"]))
    await emit(admin, event("FAIL", "load", "r1", 1, errorMessage=error))
    assert await summaries(admin) == ["Job load failed: Disk full"]
    assert await near(admin, table_name("raw"), "DOWNSTREAM", 2) == ["load", "orders"]
    await emit(admin, event("COMPLETE", "load", "r2", 5))
    assert await summaries(admin) == []


@pytest.mark.parametrize("is_batched", [False, True])
async def test_the_events_of_a_run_merge_in_any_order_and_a_failure_is_final(admin, is_batched):
    steps = [("START", 0), ("RUNNING", 1), ("FAIL", 2), ("COMPLETE", 3)]
    for n, order in enumerate(permutations(steps)):
        events = [event(kind, f"job{n}", "r", minutes) for kind, minutes in order] * 2
        if is_batched:
            assert (await admin.post(BATCH, json=events)).json()["status"] == "success"
        else:
            await emit(admin, *events)
        (run,) = (await entity(admin, job_oddrn(f"job{n}"), RUNS))["runs"]["nodes"]
        times = (run["startedAt"][:16], run["endedAt"][:16])
        assert (run["status"], *times) == ("FAILED", at(0)[:16], at(2)[:16])
    assert [each["occurrenceCount"] for each in await admin.alerts()] == [1] * 24


async def test_events_that_say_nothing_new_leave_the_log_alone(server, admin):
    owned = {"ownership": {"owners": [{"name": "team:sales"}]}}
    output = table("orders", schema=columns(id="int"), **owned)
    events = [
        event("START", "load", "r1", 0, ["raw"], [output], owned),
        event("COMPLETE", "load", "r1", 1, [], [output]),
    ]
    await emit(admin, *events)
    position = server.service.store.mirror.end.position
    await emit(admin, *events, *reversed(events))
    assert server.service.store.mirror.end.position == position


async def test_a_facet_stays_until_another_replaces_it(admin):
    tags = [{"key": "pii", "value": "true"}, {"key": "tier", "value": "1"}]
    facets = {
        "ownership": {"owners": [{"name": "team:sales"}]},
        "tags": {"tags": [*tags, {"key": "x", "value": "y", "field": "id"}]},
        "documentation": {"description": "Loads orders"},
    }
    selection = "owners { name } tags { name } shape { description } parent { oddrn }"
    await emit(admin, event("START", "load", "r", 0, job_facets=facets, parent=parent("all", "p")))
    await emit(admin, event("COMPLETE", "load", "r", 1))
    assert await entity(admin, job_oddrn("load"), selection) == {
        "owners": [{"name": "team:sales"}],
        "tags": [{"name": "pii"}, {"name": "tier:1"}],
        "shape": {"description": "Loads orders"},
        "parent": {"oddrn": job_oddrn("all")},
    }
    await emit(admin, event("OTHER", "load", "r", 2, job_facets={"ownership": {"_deleted": True}}))
    assert await entity(admin, job_oddrn("load"), "owners { name }") == {"owners": []}


async def test_a_failed_parent_joins_its_failed_child(admin):
    await emit(admin, event("FAIL", "all", "p", 2))
    await emit(admin, event("FAIL", "load", "r", 1, parent=parent("all", "p")))
    (incident,) = (await admin.query("{ incidents { nodes { summary alertCount } } }"))["nodes"]
    assert incident == {"summary": "Job load failed.", "alertCount": 2}


async def test_an_edge_goes_without_an_alert_when_ten_successes_in_a_row_lack_it(admin):
    first = event("START", "load", "r0", 0, ["raw", "rates"])
    await emit(admin, first, event("COMPLETE", "load", "r0", 1, [], ["orders"]))
    for n in range(1, 11):
        assert await near(admin, job_oddrn("load"), "UPSTREAM") == ["rates", "raw"]
        await emit(admin, event("FAIL", "load", f"f{n}", 4 * n))
        await emit(admin, event("START", "load", f"r{n}", 4 * n + 1, ["raw"]))
        await emit(admin, event("COMPLETE", "load", f"r{n}", 4 * n + 2, [], ["orders"]))
    await emit(admin, first)
    assert await near(admin, job_oddrn("load"), "UPSTREAM") == ["raw"]
    assert await near(admin, job_oddrn("load"), "DOWNSTREAM") == ["orders"]
    assert await admin.alerts(types=["BACKWARDS_INCOMPATIBLE_SCHEMA"]) == []


async def test_job_and_dataset_events_state_lineage_and_columns(admin):
    def described(inputs):
        return {k: v for k, v in event(None, "view", "", 0, inputs).items() if k != "run"}

    await emit(admin, described(["a", "b"]), described(["b"]))
    assert await near(admin, job_oddrn("view"), "UPSTREAM") == ["b"]
    nested = {"fields": [{"name": "to", "type": "struct", **columns(city="text")}]}
    for n, schema in enumerate([nested, columns(to="struct")]):
        await emit(admin, {"eventTime": at(n), "dataset": table("b", schema=schema)})
    assert await summaries(admin) == [
        "shop.sales.b changed incompatibly: field to.city (text) was dropped."
    ]


async def test_a_partial_column_list_is_no_schema_change(admin):
    whole, part = columns(id="int", sku="text"), columns(id="int")
    await emit(admin, wrote("orders", 1, schema=whole))
    await emit(
        admin,
        event("COMPLETE", "report", "r", 2, [table("orders", schema=columns(id="long"))]),
        event("START", "load", "r3", 3, [], [table("orders", schema=part)]),
        event("FAIL", "other", "r", 3, [], [table("orders", schema=part)]),
        wrote("orders", 4, schema=columns(id=None)),
        wrote("orders", 0, schema=part),
    )
    assert await summaries(admin) == ["Job other failed."]
    assert len((await entity(admin, table_name("orders"), FIELDS))["shape"]["fields"]) == 2
    await emit(admin, wrote("orders", 5, "append", schema=columns(id="integer")))
    await emit(admin, wrote("orders", 6, schema=whole))
    assert await summaries(admin) == ["Job other failed."]
    await emit(admin, wrote("orders", 7, schema=part))
    assert "field sku (text) was dropped" in (await summaries(admin))[1]


async def test_column_lineage_narrows_what_a_dropped_column_affects(admin):
    def reading(job, column):
        read = {**table("orders"), "field": column}
        lineage = {"fields": {"out": {"inputFields": [read]}}}
        return event(
            "COMPLETE", job, "r", 1, ["orders"], [table(f"by_{column}", columnLineage=lineage)]
        )

    await emit(admin, wrote("orders", 0, schema=columns(id="int", sku="text")))
    await emit(admin, reading("ids", "id"), reading("skus", "sku"))
    await emit(admin, wrote("orders", 2, schema=columns(id="int")))
    (alert,) = await admin.alerts(
        selection="blastRadius { entities { nodes { entity { name } } } }"
    )
    affected = {each["entity"]["name"] for each in alert["blastRadius"]["entities"]["nodes"]}
    assert affected == {"skus", "shop.sales.by_sku"}


async def test_assertions_are_tests_on_their_dataset(admin):
    def checked(run_id, minutes, kind, *given):
        facets = {"dataQualityAssertions": {"assertions": given}}
        return event(
            kind, "check", run_id, minutes, [{**table("t", **facets), "inputFacets": facets}]
        )

    unique = {"assertion": "unique", "column": "id", "success": False}
    given = [
        unique,
        {**unique, "column": "sku", "severity": "warn"},
        {**unique, "column": "skipped", "status": "skip"},
        {**unique, "column": "fine", "success": True},
    ]
    await emit(admin, checked("r1", 1, "FAIL", *given))
    alerts = await admin.open_alerts(selection="severity test { name } incident { id }")
    assert {(each["test"] or {}).get("name"): each["severity"] for each in alerts} == {
        "unique(id)": "FAIL",
        "unique(sku)": "WARN",
        None: "FAIL",
    }
    assert len({each["incident"]["id"] for each in alerts}) == 1
    await emit(admin, checked("r2", 2, "COMPLETE", {**unique, "success": True}))
    assert [each["test"]["name"] for each in await admin.open_alerts()] == ["unique(sku)"]


async def test_the_test_facet_of_a_run_is_read_too(admin):
    tests = {"tests": [{"name": "no_gaps", "status": "error"}, {"name": "ok", "status": "pass"}]}
    await emit(admin, event("COMPLETE", "check", "r", 1, ["t"], test=tests))
    assert await summaries(admin) == ["Test no_gaps could not run on shop.sales.t."]


async def test_a_drop_deletes_a_table_until_it_is_written_again(admin):
    async def is_deleted():
        return (await entity(admin, table_name("t"), "deletedAt"))["deletedAt"] is not None

    drop = wrote("t", 2, "drop", lifecycleStateChange=lifecycle("DROP"))
    await emit(admin, wrote("t", 1), {**drop, "eventType": "START"})
    assert not await is_deleted()
    await emit(admin, drop, wrote("t", 1), event("START", "reader", "r", 3, ["t"]))
    assert await is_deleted()
    await emit(admin, wrote("t", 4), drop)
    assert not await is_deleted()


async def test_a_renamed_table_keeps_its_entity_also_through_a_swap(admin):
    await emit(admin, wrote("orders", 0), wrote("fresh", 1))
    orders = (await entity(admin, table_name("orders")))["id"]
    await emit(admin, wrote("old", 2, lifecycleStateChange=lifecycle("RENAME", "orders")))
    selection = "id name deletedAt"
    assert await entity(admin, table_name("old"), selection) == {
        "id": orders,
        "name": "shop.sales.old",
        "deletedAt": None,
    }
    await emit(admin, wrote("orders", 3, lifecycleStateChange=lifecycle("RENAME", "fresh")))
    await emit(admin, wrote("old", 4, lifecycleStateChange=lifecycle("DROP")))
    assert await entity(admin, table_name("orders"), selection) == {
        "id": orders,
        "name": "shop.sales.orders",
        "deletedAt": None,
    }
    assert (await entity(admin, table_name("fresh"), selection))["deletedAt"]


async def test_a_table_at_a_path_outlasts_a_rename_and_is_dropped_by_its_name(admin):
    def stored(name, minutes, **facets):
        links = {"identifiers": [table(name)]}
        at_path = {"namespace": "s3://lake", "name": name, "facets": {"symlinks": links, **facets}}
        return event("COMPLETE", "spark", f"r{minutes}", minutes, outputs=[at_path])

    former = {"namespace": "s3://lake", "name": "t"}
    renamed = {"lifecycleStateChange": "RENAME", "previousIdentifier": former}
    await emit(admin, stored("t", 0), stored("old", 1, lifecycleStateChange=renamed))
    found = await entity(admin, table_name("t"), "name deletedAt")
    assert found == {"name": "shop.sales.old", "deletedAt": None}
    await emit(admin, stored("t", 2), stored("old", 3, lifecycleStateChange=lifecycle("DROP")))
    found = await entity(admin, table_name("t"), "name deletedAt")
    assert found == {"name": "shop.sales.t", "deletedAt": None}
    await emit(admin, wrote("t", 4, lifecycleStateChange=lifecycle("DROP")))
    assert (await entity(admin, table_name("t"), "deletedAt"))["deletedAt"]


@pytest.mark.parametrize("is_batched", [False, True])
async def test_a_complete_after_a_failure_changes_no_table(admin, is_batched):
    await emit(admin, wrote("t", 0, schema=columns(a="int", b="int")), wrote("u", 0))
    outputs = [
        table("t", schema=columns(a="int")),
        table("u", lifecycleStateChange=lifecycle("DROP")),
    ]
    events = [event("FAIL", "load", "r", 1), event("COMPLETE", "load", "r", 2, [], outputs)]
    if is_batched:
        await admin.post(BATCH, json=events)
    else:
        await emit(admin, *events)
    assert await summaries(admin) == ["Job load failed."]
    assert await entity(admin, table_name("u"), "deletedAt") == {"deletedAt": None}


async def test_a_new_path_each_run_does_not_add_aliases_without_end(admin):
    def partition(n):
        links = {"identifiers": [table("t")]}
        return {"namespace": "s3://lake", "name": f"t/dt={n}", "facets": {"symlinks": links}}

    await emit(admin, event("COMPLETE", "spark", "r0", 0, [], map(partition, range(100))))
    await emit(admin, event("COMPLETE", "later", "r1", 1, [partition(100)], [partition(101)]))
    assert len((await entity(admin, table_name("t"), "aliases"))["aliases"]) == 100
    assert await near(admin, job_oddrn("later"), "DOWNSTREAM") == ["t"]
    assert await entity(admin, "s3://lake/t/dt=100") is None


@pytest.mark.parametrize("are_both_known", [False, True])
async def test_a_symlink_makes_a_path_and_a_table_one_entity(admin, are_both_known):
    path = {"namespace": "s3://lake", "name": "/orders"}
    links = [{**table("orders"), "type": "TABLE"}, {**path, "name": "all", "type": "LOCATION"}]
    await emit(admin, event("COMPLETE", "report", "r", 0, ["orders"]))
    if are_both_known:
        await emit(admin, event("COMPLETE", "copy", "r", 0, [path]))
    linked = {**path, "facets": {"symlinks": {"identifiers": links}}}
    await emit(admin, event("COMPLETE", "spark", "r", 1, [], [linked]))
    below = await near(admin, job_oddrn("spark"), "DOWNSTREAM", 2)
    assert below == ["copy"] * are_both_known + ["orders", "report"]
    assert await entity(admin, "s3://lake/orders") == await entity(admin, table_name("orders"))
    assert await entity(admin, "s3://lake/all") is None


async def test_a_gzipped_batch_names_the_events_that_were_not_stored(admin):
    limited = await admin.new_producer(dataSourceOddrns=["//openlineage/namespaces/etl"])
    foreign = event("FAIL", "theirs", "r", 0)
    foreign["job"]["namespace"] = "other"
    events = [event("FAIL", "ours", "r", 0), {"eventTime": "soon"}, foreign]
    reply = await limited.post(
        BATCH,
        content=gzip.compress(json.dumps(events).encode()),
        headers={"Content-Encoding": "gzip"},
    )
    assert reply.json()["status"] == "partial_success"
    assert reply.json()["summary"] == {"received": 3, "successful": 1, "failed": 2}
    assert [each["index"] for each in reply.json()["failed_events"]] == [1, 2]
    assert await summaries(admin) == ["Job ours failed."]
    assert (await limited.post(BATCH, json=events[1:])).status_code == 400
    assert (await limited.post("/api/v1/lineage", json=foreign)).status_code == 403


async def test_an_unreadable_facet_or_a_huge_name_does_not_cost_the_alert(admin):
    name = "é/" * 3_000
    broken = table(name, schema={"fields": 7}, symlinks=[], ownership="me")
    await emit(admin, event("FAIL", name, "r", 0, [broken], errorMessage=5, parent={"run": {}}))
    assert len(await summaries(admin)) == 1


async def test_no_mangled_event_gives_a_fault_or_is_stored_in_part(server, admin):
    output = table(
        "out",
        schema=columns(id="int"),
        symlinks={"identifiers": [table("link")]},
        lifecycleStateChange=lifecycle("RENAME", "before"),
        columnLineage={"fields": {"id": {"inputFields": [{**table("in"), "field": "id"}]}}},
        dataQualityAssertions={"assertions": [{"assertion": "unique", "success": False}]},
    )
    samples = [
        event("COMPLETE", "load", "r", 1, ["in"], [output], parent=parent("all", "p")),
        task(
            "FAIL", "d", 1, retries=2, index=1, retry_exponential_backoff=2, max_retry_delay="4.0"
        ),
        dag("FAIL", "d", 2, load="skipped"),
        {"eventTime": at(0), "dataset": output},
    ]
    strange = [None, "", " ", "\x00\ud800", "x" * 9_000, -1, 2**70, 1e308, True, [], {}, [{}]]
    strange += ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "DROP", "load", "?env=dev"]
    random, statuses = Random(7), set()
    for _ in range(400):
        mangled = copy.deepcopy(random.choice(samples))
        for _ in range(random.randint(1, 2)):
            holder, key = random.choice(list(places_in(mangled)))
            holder[key] = copy.deepcopy(random.choice(strange))
        position = server.service.store.mirror.end.position
        reply = await admin.post("/api/v1/lineage", content=json.dumps(mangled))
        statuses.add(reply.status_code)
        if reply.status_code == 200:
            assert reply.json()["rejected"] == 0
        else:
            assert server.service.store.mirror.end.position == position
    assert statuses == {200, 400}
