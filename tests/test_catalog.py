from datetime import timedelta

import pytest

from tests.odd import (
    SOURCE,
    START,
    anomaly,
    check,
    dashboard,
    job,
    oddrn,
    result,
    run,
    stamp,
    table,
)

LINEAGE = """lineage(%s) {
  nodes { distance entity { oddrn openAlertCount } } edges { source { id } } isTruncated
}"""


def names(listing):
    return [each["name"] for each in listing]


async def distances(caller, name, arguments):
    graph = (await caller.entity(name, LINEAGE % arguments))["lineage"]
    found = {n["entity"]["oddrn"].rpartition("/")[2]: n["distance"] for n in graph["nodes"]}
    return found, len(graph["edges"]), graph["isTruncated"]


async def test_keeps_fields_groups_and_tests(admin):
    group = {"entities_list": [oddrn("orders")], "group_oddrn": oddrn("db")}
    await admin.ingest(
        table("orders", ["id"], description="All orders", metadata=[{"metadata": {"size": 3}}]),
        {
            "oddrn": oddrn("public"),
            "name": "public",
            "type": "DATABASE_SERVICE",
            "data_entity_group": group,
        },
        check("nulls", ["orders"]),
    )
    orders = await admin.entity(
        "orders",
        """kind shape { description metadata fields { name type logicalType } }
        groups { nodes { name groups { nodes { members { nodes { name } } } } } }
        tests { nodes { kind datasets { name } shape { expectation } } }""",
    )
    assert orders["shape"] == {
        "description": "All orders",
        "metadata": {"size": 3},
        "fields": [{"name": "id", "type": "STRING", "logicalType": "text"}],
    }
    database = {"members": {"nodes": [{"name": "public"}]}}
    assert orders["groups"]["nodes"] == [{"name": "public", "groups": {"nodes": [database]}}]
    assert orders["tests"]["nodes"] == [
        {
            "kind": "TEST",
            "datasets": [{"name": "orders"}],
            "shape": {"expectation": {"type": "not_null"}},
        }
    ]


async def test_ingestion_replaces_its_own_owners_and_tags_and_never_assigned_ones(admin):
    await admin.ingest(table("t", owner="db_role", tags=["raw"]))
    entity_id = await admin.id_of("t")
    await admin.do("entityOwnersSet", entityId=entity_id, ownerNames=["ana.lopez"])
    await admin.do("entityTagsSet", entityId=entity_id, tagNames=["gold", "raw"])
    assert names((await admin.entity("t", "owners { name }"))["owners"]) == ["ana.lopez", "db_role"]
    await admin.ingest(table("t"))
    entity = await admin.entity("t", "owners { name } tags { name }")
    assert (names(entity["owners"]), names(entity["tags"])) == (["ana.lopez"], ["gold", "raw"])


async def test_an_unchanged_catalog_makes_no_event(admin):
    await admin.ingest(table("t", ["a"]), job("j", ["t", "u"], tags=["x", "y"]))
    before = await admin.page()
    await admin.ingest(job("j", ["u", "t"], tags=["y", "x"]), table("t", ["a"]))
    assert await admin.page() == before


async def test_the_home_is_the_longest_path_prefix_else_the_first_to_declare(admin):
    async def home(name):
        return await admin.entity(name, "name dataSource { oddrn }")

    inner = "//db/shop/sales/orders"
    await admin.ingest({**table(inner), "name": "as dbt says"}, source="//dbt")
    assert await home(inner) == {"name": "as dbt says", "dataSource": {"oddrn": "//dbt"}}
    for source in ("//db/shop", "//db", "//db/shop/sal"):
        await admin.register(source)
    await admin.ingest(table(inner), source="//db/shop")
    assert await home(inner) == {"name": "orders", "dataSource": {"oddrn": "//db/shop"}}


async def test_registering_names_a_source_that_had_registered_itself(admin):
    await admin.ingest(table("t"))
    assert list(await admin.named("dataSources")) == [SOURCE]
    await admin.register(SOURCE, "Warehouse")
    assert list(await admin.named("dataSources")) == ["Warehouse"]


async def test_lineage_goes_to_the_chosen_depth_with_each_nodes_open_alerts(admin):
    chain = [job("j1", ["a"], ["b"]), job("j2", ["b"], ["c"]), dashboard("d", ["c"])]
    await admin.ingest(*chain, run("j2", "FAILED", 1))
    await admin.ingest(*chain)
    assert await distances(admin, "b", "depth: 1") == ({"b": 0, "j2": 1, "j1": -1}, 2, True)
    everything = {"b": 0, "j2": 1, "c": 2, "d": 3}
    assert await distances(admin, "b", "depth: 9, direction: DOWNSTREAM") == (everything, 3, False)
    assert await distances(admin, "a", "depth: 9, first: 2") == ({"a": 0, "j1": 1}, 1, True)
    graph = (await admin.entity("b", LINEAGE % "depth: 1"))["lineage"]
    assert [each["entity"]["openAlertCount"] for each in graph["nodes"]] == [0, 1, 0]


async def test_lineage_round_a_cycle_has_each_entity_and_edge_once(admin):
    await admin.ingest(job("a", ["c"]), job("b", ["a"]), job("c", ["b"]))
    downstream = await distances(admin, "a", "depth: 1000, direction: DOWNSTREAM")
    assert downstream == ({"a": 0, "b": 1, "c": 2}, 3, False)
    graph = (await admin.entity("a", LINEAGE % "depth: 1000"))["lineage"]
    assert (len(graph["nodes"]), len(graph["edges"])) == (3, 3)


async def test_an_entity_that_declares_no_edges_loses_its_own_and_keeps_those_of_others(admin):
    await admin.ingest(job("j", ["a"], ["b"]), job("next", ["j"]))
    await admin.ingest(job("j"))
    assert await distances(admin, "j", "depth: 5") == ({"j": 0, "next": 1}, 1, False)


async def test_search_matches_words_in_any_case_and_pages_by_name(admin):
    await admin.ingest(
        *map(table, ["Orders_b", "orders_a", "it's_100%(a)", "users"]), job("orders_job")
    )
    document = """query ($filter: EntityFilter, $after: String) {
      entities(filter: $filter, first: 1, after: $after) {
        nodes { name } totalCount pageInfo { endCursor hasNextPage }
      }
    }"""
    wanted = {"search": "ORDERS warehouse", "kinds": ["TABLE"]}
    first = await admin.query(document, filter=wanted)
    second = await admin.query(document, filter=wanted, after=first["pageInfo"]["endCursor"])
    assert names(first["nodes"] + second["nodes"]) == ["orders_a", "Orders_b"]
    assert (first["totalCount"], second["pageInfo"]["hasNextPage"]) == (2, False)
    assert (await admin.query(document, filter={"search": "_100%("}))["totalCount"] == 1


@pytest.fixture
async def troubled_table(admin):
    await admin.ingest(table("t", ["a"]), check("nulls", ["t"]), job("reader", ["t"]))
    await admin.ingest(table("t"), result("nulls", "FAILED", 1))
    await admin.fire(anomaly("t"))
    entity_id = await admin.id_of("t")
    await admin.do("entityDelete", id=entity_id)
    return entity_id


async def test_deleting_keeps_history_and_claims_no_recovery(admin, troubled_table):
    entity = await admin.entity("t", "deletedAt alerts { nodes { id statusReason } }")
    assert entity["deletedAt"] == stamp(START)
    closed = entity["alerts"]["nodes"]
    assert [each["statusReason"] for each in closed] == ["ENTITY_DELETED"] * 3
    assert names((await admin.query("{ entities { nodes { name } } }"))["nodes"]) == [
        "nulls",
        "reader",
        "suite",
    ]
    assert await distances(admin, "reader", "depth: 1") == ({"reader": 0}, 0, False)
    assert await admin.refusal("alertReopen", id=closed[0]["id"]) == "INVALID"


async def test_restoring_opens_what_still_fails(admin, troubled_table):
    await admin.do("entityRestore", id=troubled_table)
    types = sorted(each["type"] for each in await admin.open_alerts())
    assert types == ["DISTRIBUTION_ANOMALY", "FAILED_DQ_TEST"]


async def test_a_shape_restores(admin, troubled_table):
    await admin.ingest(table("t"))
    assert await admin.open_on() == ["t", "t"]


async def test_only_a_run_newer_than_the_deletion_restores(server, admin):
    await admin.ingest(run("load", "FAILED", 1))
    await admin.do("entityDelete", id=await admin.id_of("load"))
    await admin.ingest(run("load", "FAILED", 1), run("load", "FAILED", 2))
    assert await admin.open_on() == []
    server.clock.advance(hours=1)
    await admin.ingest(run("load", "FAILED", START + timedelta(minutes=5)))
    assert await admin.open_on() == ["load"]
    assert await admin.entity("load", "deletedAt") == {"deletedAt": None}


async def test_deleting_a_test_closes_its_alerts_on_its_datasets(admin):
    await admin.ingest(check("nulls", ["a", "b"]), result("nulls", "FAILED", 1))
    await admin.do("entityDelete", id=await admin.id_of("nulls"))
    assert [each["statusReason"] for each in await admin.alerts()] == ["ENTITY_DELETED"] * 2
