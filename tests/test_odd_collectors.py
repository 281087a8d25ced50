import asyncio

import pytest
from odd_models.api_client.open_data_discovery_ingestion_api import ODDApiClient
from odd_models.api_client.v2.odd_api_client import Client
from odd_models.models import CompactDataEntityList

from model.ids import number_in
from tests.harness import Caller
from tests.odd import SOURCE, check, column, job, oddrn, table
from tests.odd_rest import call, gauge, read, statistics

VAULT = "//vault/host/v"
STATS, METRICS = "/ingestion/entities/datasets/stats", "/ingestion/metrics"
CHILDREN = "/ingestion/entities/degs/children"


def dag(name, members):
    return {**job(name, kind="DAG"), "data_entity_group": {"entities_list": [*map(oddrn, members)]}}


async def report(caller, path, *items):
    return await caller.post(path, json={"items": items})


async def kept(caller, name):
    entity = await caller.entity(name, "shape { metadata }")
    return (entity["shape"]["metadata"] or {}).get("tocsin_metrics")


async def updates(caller, name):
    entity = await caller.entity(name, "activity { nodes { changes } }")
    return [each["changes"] for each in entity["activity"]["nodes"] if each["changes"]]


async def test_odds_own_client_makes_a_token_and_uses_every_call(server, admin, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    signed_in = Client(server.url.replace("//", f"//admin:{admin.token}@"))
    secret = await asyncio.to_thread(signed_in.create_token, name="pg", description=None)
    producer, client = Caller(server, secret), ODDApiClient(server.url)
    await producer.ingest(table("t", ["a"]), check("c", ["t"]), dag("all", ["t", "c", "unknown"]))
    for send, item in (
        (client.post_data_set_stats_list, statistics("t", a=3)),
        (client.ingest_metrics, gauge("t", "rows", 7.0)),
    ):
        reply = await asyncio.to_thread(send, data={"items": [item]}, headers=producer.headers)
        assert (reply.status_code, reply.json()["accepted"]) == (201, 1)
    reply = await asyncio.to_thread(
        client.get_data_entities_by_deg_oddrn, oddrn("all"), headers=producer.headers
    )
    children = CompactDataEntityList.model_validate(reply.json()).items
    assert {(each.oddrn, each.type.value) for each in children} == {
        (oddrn("t"), "TABLE"),
        (oddrn("c"), "JOB"),
    }


async def test_a_collectors_sources_go_in_its_namespace(server, admin):
    for name in ("first", "second"):
        form = {"name": name, "namespace_name": "sales"}
        collector = (await call(admin, "POST", "/api/collectors", form)).json()
        await Caller(server, collector["token"]["value"]).ingest(
            job(f"//{name}/j"), source=f"//{name}"
        )
        namespace = (await admin.entity(f"//{name}/j", "namespace { id name }"))["namespace"]
        assert collector["namespace"] == {"id": number_in(namespace["id"]), "name": "sales"}


async def test_a_refused_collector_makes_no_namespace_and_tells_of_none(admin):
    await admin.restrict(VAULT)
    editor = await admin.new_user("ed")
    forms = [{"name": "c", "namespace_name": each} for each in ("secret", "new")]
    known, unknown = [await call(editor, "POST", "/api/collectors", each) for each in forms]
    assert (known.status_code, known.json()) == (403, unknown.json())
    blank = await call(admin, "POST", "/api/collectors", {"name": " ", "namespace_name": "new"})
    assert blank.status_code == 400
    assert [*await admin.named("namespaces")] == ["secret"]


async def test_children_are_only_what_the_token_may_see(admin):
    await admin.restrict(VAULT)
    pay, closed = f"{VAULT}/pay", f"{VAULT}/closed"
    await admin.ingest(job(pay), dag(closed, [pay, "load"]), source=VAULT)
    await admin.ingest(job("load"), dag("open", ["load", pay]))

    async def children(caller, group):
        found = await read(caller, CHILDREN, oddrn=oddrn(group))
        return sorted(each["oddrn"].rpartition("/")[2] for each in found["items"])

    for outsider in (await admin.new_user("out"), await admin.new_producer()):
        assert await children(outsider, "open") == ["load"]
        assert await children(outsider, closed) == await children(outsider, "unknown") == []
    own = await admin.new_producer(dataSourceOddrns=[VAULT])
    assert await children(own, closed) == await children(admin, closed) == ["load", "pay"]
    for group in ("open", "unknown"):
        assert (await call(own, "GET", CHILDREN, oddrn=oddrn(group))).status_code == 403


async def test_changed_figures_are_metric_updates_and_repeated_ones_are_not(admin):
    await admin.ingest(table("t", ["a", "b"]))
    a, b = (column("t", each)["oddrn"] for each in "ab")
    for at in (1, 2):
        await report(admin, STATS, statistics("t", a=1, b=2))
        await report(admin, METRICS, gauge("t", "rows", 9, at, password="x"), gauge(a, "skew", 2))
        await admin.ingest(table("t", ["a", "b"]))
    assert await updates(admin, "t") == [["METRICS"]] * 2
    await report(admin, STATS, statistics("t", b=5))
    figures = await kept(admin, "t")
    assert figures.pop(oddrn("t"))["rows"][0]["labels"]["password"] != "x"
    skew = [{"value": 2, "type": "GAUGE", "unit": "", "labels": {}}]
    assert figures == {
        a: {"nulls_count": 1, "unique_count": 4, "skew": skew},
        b: {"nulls_count": 5, "unique_count": 4},
    }


async def test_figures_outlast_a_new_shape_but_not_their_column(admin):
    forged = [{"metadata": {"tocsin_metrics": 7}}]
    await admin.ingest(table("t", ["a", "b"], metadata=forged))
    await report(admin, STATS, statistics("t", a=1, b=2))
    await admin.ingest(table("t", ["a"], metadata=forged))
    assert [*await kept(admin, "t")] == [column("t", "a")["oddrn"]]


async def test_the_latest_point_of_a_series_counts(admin):
    await admin.ingest(table("t"))
    item = gauge("t", "rows", 2, 20)
    points = item["metric_families"][0]["metrics"][0]["metric_points"]
    points.append({"timestamp": 10, "gauge_value": {"value": 1}})
    await report(admin, METRICS, item)
    assert (await kept(admin, "t"))[oddrn("t")]["rows"][0]["value"] == 2


async def test_an_unknown_or_oversized_item_does_not_sink_the_rest(admin):
    await admin.ingest(table("t"), table("u"), job("j", ["placeholder"]))
    items = [gauge(name, "rows", 1) for name in ("nowhere", "placeholder", "t")]
    reply = await report(admin, METRICS, *items, gauge("u", "rows", 1, note="x " * 2**19))
    problems = reply.json()["problems"]
    assert [each["place"] for each in problems] == ["items[0]", "items[1]", "items[3]"]
    assert "1 MB" in problems[2]["message"]
    assert (await kept(admin, "u"), [*await kept(admin, "t")]) == (None, [oddrn("t")])


@pytest.mark.parametrize(
    ("path", "item"), [(STATS, statistics("t", a=1)), (METRICS, gauge("t/columns/a", "rows", 1))]
)
async def test_only_a_token_that_covers_the_home_reports_figures(admin, path, item):
    await admin.ingest(table("t", ["a"]))
    for caller in (await admin.new_user("ed"), await admin.new_producer(dataSourceOddrns=[VAULT])):
        assert (await report(caller, path, item)).status_code == 403
    assert await kept(admin, "t") is None
    own = await admin.new_producer(dataSourceOddrns=[SOURCE])
    assert (await report(own, path, item)).status_code == 201


async def test_statistics_of_an_undeclared_table_are_passed_over_as_in_odd(admin):
    reply = await report(admin, STATS, statistics("unknown", a=3))
    assert (reply.status_code, reply.json()["accepted"], reply.json()["rejected"]) == (201, 0, 1)
    assert (await report(admin, STATS, {"fields": 1})).status_code == 400
