"""The events of dbt-ol, and the endpoint that `tocsin push dbt` calls."""

import copy
import json
from random import Random

import pytest

from tests.dbt import PROJECT, asserted, assertion, incidents, ol_event, statuses
from tests.installation import ROOT
from tests.mangling import places_in
from tests.openlineage import at, columns, emit, entity, event, near, parent, summaries, table
from tests.test_docs import examples

ORDERS, JOB = "model.shop.orders", f"{PROJECT}/models/shop.orders"
UNIQUE, TEST = "test.shop.unique_id.0123456789", f"{PROJECT}/tests/unique_id"


@pytest.fixture
def server(notifying):
    return notifying.server


def wrapper(kind, minute, invocation, **facets):
    return ol_event(kind, "JOB", "dbt-run-shop", minute, invocation=invocation, **facets)


def of_tests(kind, minute, *assertions, name="orders", invocation=None):
    inputs = [asserted(name, *assertions)]
    return ol_event(kind, "TEST", f"model.shop.{name}", minute, inputs, invocation=invocation)


def pushed(minute, *nodes, **rest):
    body = {"project": "shop", "adapter": "postgres", "generated_at": at(minute)}
    return body | {"nodes": list(nodes), "invocation_id": f"run-{minute}", **rest}


def ran(minute, status):
    return {"invocation_id": f"run-{minute}", "status": status, "ended_at": at(minute)}


@pytest.mark.parametrize(
    ("node", "kind", "given", "expected"),
    [
        (ORDERS, "FAIL", assertion("unique_id", False, 3), ("FAILED", "FAIL", "failed")),
        (ORDERS, "FAIL", assertion("unique_id", False, 3, "warn"), ("FAILED", "WARN", "failed")),
        (ORDERS, "FAIL", assertion("unique_id", True, 0), ("SUCCESS",)),
        (ORDERS, "FAIL", assertion("unique_id", False), ("SKIPPED",)),
        (UNIQUE, "ABORT", assertion("unique_id", False, 0), ("SKIPPED",)),
        (UNIQUE, "COMPLETE", assertion("unique_id", False, 3), ("FAILED", "WARN", "failed")),
        (UNIQUE, "FAIL", assertion("unique_id", False, 3, "warn"), ("FAILED", "FAIL", "failed")),
        (UNIQUE, "FAIL", assertion("unique_id", False, 0), ("FAILED", "FAIL", "could")),
    ],
)
async def test_what_an_assertion_means(admin, node, kind, given, expected):
    await emit(admin, ol_event(kind, "TEST", node, 1, [asserted("orders", given)], ["audit"]))
    alerts = [(it["severity"], it["summary"].split()[2]) for it in await admin.open_alerts()]
    assert (*await statuses(admin, TEST), *(each for it in alerts for each in it)) == expected
    assert await entity(admin, JOB) is None
    assert await entity(admin, "postgres://db1:5432/shop.sales.audit") is None


@pytest.mark.parametrize("is_push_first", [True, False])
async def test_an_invocation_reported_both_ways_counts_once(admin, is_push_first):
    body = pushed(
        1,
        {"id": ORDERS, "table": "shop.sales.orders", "result": ran(1, "success")},
        {"id": UNIQUE, "reads": ["shop.sales.orders"], "result": ran(1, "fail")},
    )
    events = (
        ol_event("COMPLETE", "MODEL", ORDERS, 1, outputs=["orders"]),
        of_tests("FAIL", 2, assertion("unique_id", False, 1), invocation=1),
    )
    ways = [admin.post("/ingestion/dbt", json=body), emit(admin, *events)]
    for way in ways if is_push_first else reversed(ways):
        await way
    assert await statuses(admin, JOB) + await statuses(admin, TEST) == ["SUCCESS", "FAILED"]
    assert [each["occurrenceCount"] for each in await admin.alerts()] == [1]


@pytest.mark.parametrize("is_batch", [False, True])
async def test_the_wrappers_end_sends_one_message_for_all_tests(admin, notifying, is_batch):
    await notifying.channel("mail", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    events = [
        wrapper("START", 1, 1),
        of_tests("COMPLETE", 2, assertion("unique_a", False, 1, "warn"), name="a", invocation=1),
        of_tests("COMPLETE", 2, assertion("unique_b", False, 1, "warn"), name="b", invocation=1),
        wrapper("COMPLETE", 3, 1),
    ]
    if is_batch:
        await admin.post("/api/v1/lineage/batch", json=events)
    else:
        await emit(admin, *events[:-1])
        assert await notifying.mailed(seconds=1) == []
        await emit(admin, events[-1])
    assert await notifying.mailed(seconds=30) == ["ops"]
    assert "unique_a" in notifying.mails[0].text and "unique_b" in notifying.mails[0].text


async def test_the_wrapper_and_its_task_fold_and_outlive_an_inventory(admin):
    task = {"parent": parent("daily.dbt", "t")}
    error = {"message": "Database Error in model orders (a.sql)\n  no such table\n  LINE 1: x"}
    await emit(
        admin,
        wrapper("START", 1, 1, **task),
        ol_event("FAIL", "SQL", f"{ORDERS}.sql.1", 2, invocation=1),
        ol_event("FAIL", "MODEL", ORDERS, 2, invocation=1, errorMessage=error),
        wrapper("FAIL", 3, 1, **task),
        event("FAIL", "daily.dbt", "t", 4),
    )
    body = pushed(5, {"id": ORDERS}, contents={"ids": [ORDERS], "tables": []})
    assert (await admin.post("/ingestion/dbt", json=body)).status_code == 200
    assert await incidents(admin) == [("orders", 3)]
    assert "Job orders failed: Database Error: no such table" in await summaries(admin)
    assert (await entity(admin, JOB, "parent { name }"))["parent"] == {"name": "daily.dbt"}


async def test_lineage_passes_through_an_ephemeral_model(admin):
    ephemeral = table("priced", dbt_model={"config": {"materialized": "ephemeral"}})
    built = ol_event("COMPLETE", "MODEL", ORDERS, 1, [ephemeral], ["orders"])
    query = 'with p as (select * FROM "shop"."sales"."staged") select 1 from shop.sales.orders'
    built["job"]["facets"]["sql"] = {"query": query}
    built["job"]["facets"]["dbt_node"] |= {"database": "shop", "schema": "sales", "alias": "orders"}
    await emit(admin, ol_event("COMPLETE", "MODEL", "model.shop.s", 1, [], ["staged"]), built)
    assert await near(admin, JOB, "UPSTREAM", 2) == ["priced", "s", "staged"]


async def test_typed_columns_from_dbt_ol_are_not_taken_for_all(admin):
    for minute, types in ((1, {"id": "int", "sku": "text"}), (2, {"id": "int"})):
        written = table("orders", schema=columns(**types))
        await emit(admin, ol_event("COMPLETE", "MODEL", ORDERS, minute, outputs=[written]))
    assert await admin.alerts() == []


async def test_the_body_on_the_page_opens_an_alert(admin):
    (body,) = examples(ROOT / "docs/dbt.md", "json")
    reply = await admin.post("/ingestion/dbt", content=body)
    assert reply.json()["opened"] == [{"id": "alert_1", "oddrn": JOB, "name": "orders"}]


async def test_no_mangled_input_gives_a_fault_or_is_stored_in_part(server, admin):
    figures = {"failures": 1, "age": 9, "max_age": 1, "started_at": at(0), "message": "Bad"}
    node = {
        "table": "shop.sales.orders",
        "reads": ["shop.sales.staged"],
        "owners": ["ana"],
        "tags": ["daily"],
        "url": "https://bi.example.com",
        "check": "unique",
        "column": "id",
        "catalog": {"at": at(0), "columns": {"id": "int"}},
        "result": ran(1, "error") | figures,
    }
    whole = {"task": {"namespace": "etl", "name": "t"}, "warehouse": "postgres://db1"}
    whole["contents"] = {"ids": [ORDERS], "tables": ["shop.sales.orders"]}
    ids = (ORDERS, UNIQUE, "source.shop.raw.orders", "exposure.shop.board")
    tags = {"tags": [{"key": "daily", "source": "DBT"}]}
    tested = [asserted("orders", assertion("unique_id", False, 1))]
    events = (
        ol_event("FAIL", "MODEL", ORDERS, 1, ["staged"], ["orders"], tags=tags),
        ol_event("FAIL", "TEST", UNIQUE, 1, tested, errorMessage={"message": "Bad"}),
        ol_event("FAIL", "TEST", ORDERS, 1, tested),
        ol_event("FAIL", None, "unit_test.shop.orders.sums", 1, ["orders"]),
        wrapper("FAIL", 2, 1),
    )
    samples = [("/ingestion/dbt", pushed(1, {"id": each, **node}, **whole)) for each in ids]
    samples += [("/api/v1/lineage", each) for each in events]
    strange = [None, "", " ", "\x00\ud800", "é" * 9_000, -1, 2**70, 1e308, True, [], {}, [{}]]
    strange += ["9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "a?env=dev", "warn", *ids]
    random, seen = Random(7), set()
    for number in range(700):
        path, sample = random.choice(samples)
        mangled = json.loads(json.dumps(sample).replace("run-1", f"run-1-{number}"))
        for _ in range(random.randint(1, 2)):
            holder, key = random.choice(list(places_in(mangled)))
            holder[key] = copy.deepcopy(random.choice(strange))
        position = server.service.store.mirror.end.position
        reply = await admin.post(path, content=json.dumps(mangled))
        seen.add((path, reply.status_code))
        if reply.status_code == 200:
            assert reply.json()["rejected"] == 0
        else:
            assert server.service.store.mirror.end.position == position
    assert seen == {(path, status) for path, _ in samples for status in (200, 400)}
