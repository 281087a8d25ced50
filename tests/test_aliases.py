from itertools import permutations

import pytest

from model.table_names import table_name as parsed
from tests import odd
from tests.odd import anomaly, check, job, result, run
from tests.openlineage import (
    columns,
    emit,
    entity,
    event,
    job_oddrn,
    near,
    summaries,
    table,
    table_name,
)

DATABASE = "//postgresql/host/db1/databases/shop"
ODDRN = f"{DATABASE}/schemas/sales/tables/orders"
RELATION = "postgres:///shop.sales.orders"


@pytest.mark.parametrize(
    ("ours", "theirs", "is_same"),
    [
        (ODDRN, "postgresql://DB1:5432/shop.sales.orders", True),
        (ODDRN, ODDRN.replace("tables", "views"), True),
        (ODDRN, "postgres://db1:5433/shop.sales.orders", False),
        (ODDRN, "postgres://db1/shop.sales.Orders", False),
        (ODDRN, "mysql://db1/shop.sales.orders", False),
        ("//mysql/host/m/databases/shop/tables/t", "mysql://m:3306/shop.t", True),
        (
            "//snowflake/host/A-B.snowflakecomputing.com/databases/D/schemas/S/tables/T",
            "snowflake://a-b/d.s.t",
            True,
        ),
        ("//bigquery_storage/cloud/gcp/project/p/datasets/d/tables/t", "bigquery/p.d.t", True),
        ("bigquery:///p.d.t", "bigquery/p.d.t", True),
        (
            "//redshift/host/c.x1.eu-west-1.redshift.amazonaws.com/databases/d/schemas/s/tables/t",
            "redshift://c.eu-west-1:5439/d.s.t",
            True,
        ),
        ("//kafka/host/k/topics/clicks", "kafka://k:9092/clicks", True),
        ("s3a://lake/a", "s3://lake/a", True),
        ("s3://lake/a", "s3://other/a", False),
    ],
)
def test_which_spellings_are_one_table(ours, theirs, is_same):
    assert parsed(ours) is not None
    assert (parsed(ours) == parsed(theirs)) is is_same


async def declare(admin, name=ODDRN, *its_columns):
    await admin.ingest(odd.table(name, its_columns or ["id"]), source=DATABASE)


async def read(admin, namespace="postgres://db1:5432", reader="report"):
    await emit(admin, event("COMPLETE", reader, "r", 0, [table("orders", namespace)]))


async def fail_a_test(admin, name=RELATION):
    test = check("unique")
    test["data_quality_test"]["dataset_list"] = [name]
    await admin.ingest(test, result("unique", "FAILED", 0))


async def ids_of(admin, *names):
    return {(await entity(admin, name))["id"] for name in names}


@pytest.mark.parametrize("steps", list(permutations([declare, read, fail_a_test])))
async def test_a_table_is_one_entity_whichever_name_came_first(admin, steps):
    for step in steps:
        await step(admin)
    found = await entity(admin, ODDRN, "oddrn aliases name openAlertCount dataSource { oddrn }")
    assert {found["oddrn"], *found["aliases"]} == {ODDRN, table_name("orders"), RELATION}
    assert (found["name"], found["openAlertCount"]) == ("orders", 1)
    assert found["dataSource"] == {"oddrn": DATABASE}
    assert await near(admin, RELATION, "DOWNSTREAM") == ["report"]
    fired = anomaly(None, entity_oddrn=table_name("orders"))
    assert (await admin.fire(fired)).status_code == 200
    assert await admin.query('{ entities(filter: {search: "orders"}) { totalCount } }') == {
        "totalCount": 1
    }
    assert (await entity(admin, RELATION, "openAlertCount"))["openAlertCount"] == 2


async def test_aliases_outlast_a_restart(start_server):
    admin = (await start_server()).admin
    await declare(admin)
    await read(admin)
    admin = (await start_server()).admin
    await fail_a_test(admin)
    assert len((await entity(admin, table_name("orders"), "aliases"))["aliases"]) == 2


async def test_a_name_without_a_host_is_not_guessed_between_two_hosts(admin):
    await declare(admin)
    await read(admin, "postgres://replica")
    await fail_a_test(admin)
    await read(admin, "postgres://third")
    names = (
        ODDRN,
        RELATION,
        *(f"postgres://{it}/shop.sales.orders" for it in ("replica", "third")),
    )
    assert len(await ids_of(admin, *names)) == 4


async def test_two_sources_with_other_words_for_the_columns_raise_nothing(admin):
    for n in range(2):
        await declare(admin, ODDRN, "id", "sku")
        written = table("orders", schema=columns(ID="int4"))
        await emit(admin, event("COMPLETE", "load", f"r{n}", n, [], [written]))
    await declare(admin, ODDRN.replace("tables", "views"), "id", "sku")
    assert await admin.alerts() == []


async def test_an_alias_gives_no_way_into_a_restricted_table(admin):
    await read(admin)
    await admin.restrict(DATABASE)
    await declare(admin)
    outsider = await admin.new_user("eve")
    assert await entity(outsider, table_name("orders")) is None
    limited = await admin.new_producer(dataSourceOddrns=["//openlineage/namespaces/etl"])
    owned = table("orders", "postgresql://db1", ownership={"owners": [{"name": "eve"}]})
    reply = await limited.post("/api/v1/lineage", json=event("FAIL", "job", "r", 1, [owned]))
    assert reply.json()["rejected"] == 1
    assert await entity(admin, ODDRN, "owners { name }") == {"owners": []}


async def test_a_token_cannot_become_the_home_of_a_restricted_table_by_naming_it(admin):
    await admin.restrict(odd.SOURCE)
    await admin.ingest({**odd.table("t"), "oddrn": RELATION})
    limited = await admin.new_producer(dataSourceOddrns=[DATABASE])
    await limited.register(DATABASE)
    assert (await limited.send(odd.table(ODDRN), source=DATABASE)).status_code == 403
    assert await entity(admin, RELATION, "dataSource { oddrn }") == {
        "dataSource": {"oddrn": odd.SOURCE}
    }


async def merge(admin, absorbed, survivor):
    ids = {"id": await admin.id_of(absorbed), "intoId": await admin.id_of(survivor)}
    await admin.do("entityMerge", **ids)
    return ids


async def test_alerts_lineage_recipients_and_halts_follow_a_merge(notifying, start_server):
    admin, ana = notifying.admin, await notifying.person("ana")
    await admin.ingest(
        odd.table("a"),
        odd.table("b"),
        job("load", [], ["b"]),
        job("report", ["a"]),
        check("t", ["b"]),
    )
    row = {"target": {"userId": ana.user_id}, "scopes": ["FAILURE"]}
    given = {"expectedVersion": 0, "recipients": [row]}
    await admin.do("recipientsSet", entityId=await admin.id_of("b"), input=given)
    await admin.halt("b", "BACKWARDS_INCOMPATIBLE_SCHEMA", "DAY")
    await admin.ingest(
        result("t", "FAILED", 1), result("t", "SUCCESS", 2), result("t", "FAILED", 3)
    )
    await admin.fire(anomaly("a"), anomaly("b"))
    assert await notifying.mailed() != []

    ids = await merge(admin, "b", "a")
    for reader in (admin, (await start_server()).admin):
        assert await reader.node(ids["id"], "Entity", "id") == {"id": ids["intoId"]}
        alerts = await reader.alerts(entityIds=[ids["id"]])
        assert sorted(each["statusReason"] for each in alerts) == [
            "MERGED",
            "RAISED",
            "RAISED",
            "RECOVERED",
        ]
        assert {(each["entity"]["name"], each["occurrenceCount"]) for each in alerts} == {("a", 1)}
        assert await near(reader, odd.oddrn("load"), "DOWNSTREAM", 2) == ["a", "report"]
    halts = (await admin.entity("a", "haltConfig { halts { type } }"))["haltConfig"]["halts"]
    assert halts == [{"type": "BACKWARDS_INCOMPATIBLE_SCHEMA"}]
    await notifying.mailed()
    await admin.ingest(result("t", "SUCCESS", 4))
    assert await summaries(admin) == ["RowCount fired on a: Too few rows"]
    await notifying.mailed()
    await admin.fire(anomaly("a", fingerprint="f2"))
    assert await notifying.mailed(hours=2) == ["ana"]


@pytest.mark.parametrize(("survivor", "absorbed"), [("old", "new"), ("new", "old")])
@pytest.mark.parametrize(("last", "left"), [("SUCCESS", 0), ("FAILED", 1)])
async def test_of_two_merged_jobs_the_later_run_decides(admin, survivor, absorbed, last, left):
    await admin.ingest(run("old", "FAILED", 1), run("new", last, 2))
    await merge(admin, absorbed, survivor)
    assert len(await admin.open_alerts()) == left
    assert len((await admin.entity("old", "runs { nodes { name } }"))["runs"]["nodes"]) == 2
    await admin.ingest(run(absorbed, "SUCCESS", 3))
    assert await admin.open_alerts() == []


async def test_two_tests_merge_into_one(admin):
    await admin.ingest(check("x", ["a"]), check("y", ["a"]), result("y", "FAILED", 1))
    await merge(admin, "y", "x")
    assert [each["test"]["name"] for each in await admin.open_alerts()] == ["x"]
    await admin.ingest(result("x", "SUCCESS", 2))
    assert await admin.open_alerts() == []


async def test_a_merge_goes_under_the_stricter_namespace(admin):
    for name, owners in {"wide": ["a", "b"], "narrow": ["a"], "other": ["c"]}.items():
        await admin.restrict(f"//{name}", owners, name)
        await admin.ingest(odd.table(f"//{name}/t"), source=f"//{name}")
    await admin.ingest(run("open", "FAILED", 0))
    outsider = await admin.new_user("eve")
    ids = await merge(admin, "//wide/t", "open")
    assert await outsider.alerts() == []
    assert await outsider.node(ids["id"], "Entity", "id") is None
    await merge(admin, "open", "//narrow/t")
    assert await admin.node(ids["id"], "Entity", "namespace { name }") == {
        "namespace": {"name": "narrow"}
    }
    pair = {"id": await admin.id_of("//other/t"), "intoId": ids["id"]}
    assert await admin.refusal("entityMerge", **pair) == "INVALID"
    assert await admin.refusal("entityMerge", id=ids["id"], intoId=ids["intoId"]) == "INVALID"
    assert await outsider.refusal("entityMerge", **pair) == "FORBIDDEN"


async def test_a_mapped_prefix_merges_what_is_known_and_what_comes_later(admin):
    pooled = "postgres://pooler:6432"
    await declare(admin)
    await read(admin, pooled)
    await emit(admin, event("COMPLETE", "early", "r", 0, [table("early", pooled)]))
    await admin.do("prefixMap", prefix=f"{pooled}/", replacement="postgres://db1/")
    await emit(admin, event("COMPLETE", "late", "r", 0, [table("late", pooled)]))
    for name, reader in {"orders": "report", "early": "early", "late": "late"}.items():
        await declare(admin, its_oddrn := ODDRN.replace("orders", name))
        assert await near(admin, its_oddrn, "DOWNSTREAM") == [reader]
    assert await near(admin, job_oddrn("report"), "UPSTREAM") == ["orders"]
    mappings = "settings { prefixMappings { prefix } }"
    removed = await admin.do("prefixMap", mappings, prefix=f"{pooled}/", replacement=None)
    assert removed == {"prefixMappings": []}
