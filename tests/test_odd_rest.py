from datetime import timedelta

import pytest

from domain.alerts import lists
from model.ids import number_in
from tests.harness import Caller
from tests.odd import SOURCE, START, check, job, oddrn, result, run, stamp, table
from tests.odd_rest import PAGE, call, listed, names, read

VAULT = "//vault/host/v"
NO_HALTS = dict.fromkeys(
    (
        "failed_job_halt_until",
        "failed_dq_test_halt_until",
        "incompatible_schema_halt_until",
        "distribution_anomaly_halt_until",
    )
)


@pytest.fixture
async def chain(admin):
    """Three failed jobs in a row, of which Ana owns the second."""
    await admin.ingest(
        job("extract", [], ["raw"], tags=["red"]),
        job("load", ["raw"], ["orders"], owner="ana", tags=["blue"]),
        job("report", ["orders"]),
        *(run(name, "FAILED", n) for n, name in enumerate(["extract", "load", "report"])),
    )
    alerts = await read(admin, "/api/alerts/list", **PAGE)
    return {each["data_entity"]["external_name"]: each for each in alerts}


def entity_path(alert, rest):
    return f"/api/dataentities/{alert['data_entity']['id']}/{rest}"


async def set_status(caller, alert, status):
    return await call(caller, "PUT", f"/api/alerts/{alert['id']}/status", {"status": status})


async def test_an_alert_has_odds_shape_and_graphqls_numbers(admin):
    await admin.ingest(table("orders"), check("filled", ["orders"]))
    await admin.ingest(result("filled", "FAILED", 1, run_id="a", reason="3 nulls"))
    await admin.ingest(result("filled", "FAILED", 2, run_id="b"))
    (alert,) = await read(admin, "/api/alerts/list", **PAGE)
    (same,) = await admin.alerts()
    (its_class,) = alert["data_entity"].pop("entity_classes")
    assert (its_class["id"], its_class["name"]) == (1, "DATA_SET")
    assert {"id": 1, "name": "TABLE"} in its_class["types"]
    assert alert == {
        "id": number_in(same["id"]),
        "type": "FAILED_DQ_TEST",
        "status": "OPEN",
        "data_entity": {
            "id": number_in(same["entity"]["id"]),
            "oddrn": oddrn("orders"),
            "external_name": "orders",
            "internal_name": None,
            "url": None,
            "has_alerts": True,
            "manually_created": False,
            "is_stale": False,
            "status": {"status": "UNASSIGNED", "status_switch_time": None},
        },
        "alert_chunk_list": [
            {
                "created_at": stamp(1),
                "description": "Test filled failed on orders in run a: 3 nulls",
            },
            {"created_at": stamp(2), "description": "Test filled failed on orders in run b."},
        ],
        "last_created_at": stamp(2),
        "status_updated_at": stamp(START),
        "status_updated_by": None,
    }


async def test_chunks_are_the_first_and_the_latest_occurrences(admin):
    await admin.ingest(*(run("load", "FAILED", n, reason="x" * 9_000) for n in range(30)))
    (alert,) = await read(admin, "/api/alerts/list", **PAGE)
    chunks = alert["alert_chunk_list"]
    assert [each["created_at"] for each in chunks] == [*map(stamp, (0, *range(11, 30)))]
    assert {len(each["description"]) for each in chunks} == {4_000}


async def test_views_and_their_counts_follow_the_callers_owners(admin, chain):
    ana = await admin.new_user("ana", "VIEWER", ["ana"])
    assert await listed(ana) == ["report", "load", "extract"]
    await admin.ingest(job("mail", ["orders"]), run("mail", "FAILED", 9))
    for view, legacy, expected in (
        ("MY_OBJECTS", "my", ["load"]),
        ("UPSTREAM", "dependents", ["extract"]),
    ):
        assert await listed(ana, type=view) == expected
        assert names((await read(ana, f"/api/alerts/{legacy}", **PAGE))["items"]) == expected
    assert await listed(ana, type="DOWNSTREAM") == ["mail", "report"]
    await admin.ingest(run("extract", "SUCCESS", 10))
    assert await read(ana, "/api/alerts/counts") == {
        "total_count": 4,
        "my_objects_count": 1,
        "downstream_count": 2,
        "upstream_count": 1,
    }
    assert await read(ana, "/api/alerts/totals") == {
        "total": 3,
        "my_total": 1,
        "dependent_total": 0,
    }


async def test_filters_narrow_lists_and_counts_alike(admin, chain):
    await admin.ingest(run("extract", "FAILED", 5), run("report", "SUCCESS", 6))
    tags = {name: number_in(each) for name, each in (await admin.named("tags")).items()}
    (source,) = map(number_in, (await admin.named("dataSources")).values())
    for query, expected in (
        ({"status": "RESOLVED_AUTOMATICALLY"}, ["report"]),
        ({"tag_ids": [tags["red"], tags["blue"]]}, ["extract", "load"]),
        ({"tag_ids": f"{tags['red']},{tags['blue']}"}, ["extract", "load"]),
        ({"owner_ids": number_in((await admin.named("owners"))["ana"])}, ["load"]),
        ({"datasource_id": source, "status": "OPEN", "begin_date": ""}, ["extract", "load"]),
        ({"datasource_id": 0}, []),
        ({"namespace_id": 2**40}, []),
        # A later failure has taken `extract` out of this period, in which it opened.
        ({"begin_date": stamp(0), "end_date": stamp(2)}, ["load"]),
        ({"end_date": stamp(3).removesuffix("Z")}, ["report", "load"]),
    ):
        assert await listed(admin, **query) == expected, query
        assert (await read(admin, "/api/alerts/counts", **query))["total_count"] == len(expected)


async def test_pages_cover_a_list_once_by_either_plan(admin, monkeypatch):
    jobs = [job(f"j{n}", tags=["rare"] * (n % 8 == 0)) for n in range(40)]
    await admin.ingest(*jobs, *(run(f"j{n}", "FAILED", n // 2) for n in range(40)))
    await admin.ingest(*(run(f"j{n}", "SUCCESS", 50) for n in range(1, 40, 3)))
    for query in ({}, {"tag_ids": number_in((await admin.named("tags"))["rare"])}):
        whole = await listed(admin, **query)
        pages = [await listed(admin, page=n, size=3, **query) for n in range(1, 16)]
        assert [name for page in pages for name in page] == whole != []
    infos = [(await read(admin, "/api/alerts", page=n, size=9))["page_info"] for n in (2, 3)]
    assert infos == [{"total": 27, "hasNext": True}, {"total": 27, "hasNext": False}]
    monkeypatch.setattr(lists, "DEEPEST_NUMBERED_ROW", 10)
    assert (await call(admin, "GET", "/api/alerts/list", page=2, size=10)).status_code == 413


async def test_an_entitys_own_lists(admin, chain):
    await admin.ingest(run("load", "SUCCESS", 5))
    await admin.ingest(run("load", "FAILED", 6))
    load = chain["load"]
    everything = await read(admin, entity_path(load, "alerts"), **PAGE)
    assert [each["status"] for each in everything["items"]] == ["OPEN", "RESOLVED_AUTOMATICALLY"]
    earlier = await read(admin, entity_path(load, "alerts/list"), end_date=stamp(6), **PAGE)
    assert [(each["id"], each["status_updated_by"]) for each in earlier] == [(load["id"], None)]
    assert await read(admin, entity_path(load, "alerts/counts"), status="OPEN") == 1


async def test_types_that_odd_lacks_are_left_out(admin):
    failure = {"data_source_oddrn": SOURCE, "message": "refused"}
    for _ in range(10):
        await admin.post("/ingestion/alerts", json={"items": [failure]})
    (alert,) = await admin.alerts()
    assert await listed(admin) == []
    assert (await read(admin, "/api/alerts/totals"))["total"] == 0
    assert (await set_status(admin, {"id": number_in(alert["id"])}, "RESOLVED")).status_code == 404


async def test_resolving_and_reopening(admin, chain):
    ana, load = await admin.new_user("ana", "VIEWER", ["ana"]), chain["load"]
    resolved = (await set_status(ana, load, "RESOLVED_AUTOMATICALLY")).json()
    owner = {"id": number_in((await admin.named("owners"))["ana"]), "name": "ana"}
    assert resolved["status"] == "RESOLVED"
    assert resolved["status_updated_by"] == {"identity": {"username": "ana"}, "owner": owner}
    assert (await set_status(ana, load, "OPEN")).json()["status"] == "OPEN"
    await set_status(ana, load, "RESOLVED")
    await admin.ingest(run("load", "FAILED", 9))
    refused = await set_status(ana, load, "OPEN")
    assert (refused.status_code, refused.json()["code"]) == (400, "USR001")


async def test_a_config_replaces_odds_four_halts_and_no_others(server, admin, chain):
    path, until = entity_path(chain["load"], "alert_config"), stamp(START + timedelta(hours=1))
    await admin.halt("load", "OVERDUE")
    await admin.halt("load", "DISTRIBUTION_ANOMALY")
    await admin.ingest(run("load", "SUCCESS", 5))
    body = {
        "failed_job_halt_until": "2027-01-04T15:00:00+02:00",
        "failed_dq_test_halt_until": stamp(0),
    }
    expected = NO_HALTS | {"failed_job_halt_until": until}
    assert (await call(admin, "PUT", path, body)).json() == expected == await read(admin, path)
    await admin.ingest(run("load", "FAILED", 6))
    assert "load" not in await admin.open_on()
    assert (await call(admin, "PUT", path, {})).json() == NO_HALTS
    assert "load" in await admin.open_on()
    config = await admin.entity("load", "haltConfig { halts { type } }")
    assert config["haltConfig"]["halts"] == [{"type": "OVERDUE"}]


async def test_a_viewer_changes_only_what_they_own(admin, chain):
    ana = await admin.new_user("ana", "VIEWER", ["ana"])
    halt = {"failed_job_halt_until": stamp(START + timedelta(days=1))}
    for name, status in (("report", 403), ("load", 200)):
        path = entity_path(chain[name], "alert_config")
        assert (await set_status(ana, chain[name], "RESOLVED")).status_code == status
        assert (await call(ana, "PUT", path, halt)).status_code == status
    assert await admin.open_on() == ["extract", "report"]
    assert await read(ana, entity_path(chain["report"], "alert_config")) == NO_HALTS


def calls_about(alert):
    for rest in ("alerts", "alerts/list", "alerts/counts", "alert_config"):
        yield "GET", entity_path(alert, rest), None
    yield "PUT", entity_path(alert, "alert_config"), {}
    yield "PUT", f"/api/alerts/{alert['id']}/status", {"status": "RESOLVED"}


async def answers(caller, calls):
    replies = [await call(caller, *each, **PAGE, status="OPEN") for each in calls]
    return [(each.status_code, each.json()) for each in replies]


async def test_only_a_users_valid_token_gets_in(server, admin, chain):
    revoked = await admin.new_user("gone", "ADMIN")
    await admin.do("tokenRevoke", id=revoked.token_id)
    listings = ("", "/list", "/counts", "/my", "/dependents", "/totals")
    calls = [
        *calls_about(chain["load"]),
        *(("GET", f"/api/alerts{each}", None) for each in listings),
        ("POST", "/api/collectors", {"name": "more"}),
    ]
    for caller, status in (
        (Caller(server, None), 401),
        (revoked, 401),
        (await admin.new_producer(), 403),
        (admin, 200),
    ):
        assert {got for got, _ in await answers(caller, calls)} == {status}


async def test_what_is_restricted_is_answered_as_if_it_did_not_exist(admin):
    namespace = number_in(await admin.restrict(VAULT, ["finance"]))
    await admin.ingest(table("orders"), job("load"), run("load", "FAILED", 1))
    pay, spanning = f"{VAULT}/pay", f"{VAULT}/spanning"
    await admin.ingest(
        table(pay), check(spanning, [pay, "orders"]), result(spanning, "FAILED", 2), source=VAULT
    )
    insider, outsider = await admin.new_user("in", owners=["finance"]), await admin.new_user("out")
    found = await read(insider, "/api/alerts/list", **PAGE)
    hidden, on_open = (found[names(found).index(name)] for name in ("pay", "orders"))
    assert await listed(insider, namespace_id=namespace) == ["pay"]

    assert await listed(outsider) == ["load"]
    assert await listed(outsider, namespace_id=namespace) == []
    assert (await read(outsider, "/api/alerts", **PAGE))["page_info"]["total"] == 1
    for query in ({}, {"begin_date": stamp(0)}):
        assert (await read(outsider, "/api/alerts/counts", **query))["total_count"] == 1
    assert await read(outsider, entity_path(on_open, "alerts/counts"), status="OPEN") == 0
    assert await read(outsider, entity_path(on_open, "alerts/list"), **PAGE) == []
    assert (await set_status(outsider, on_open, "RESOLVED")).status_code == 404
    refusals = await answers(outsider, calls_about(hidden))
    assert refusals == await answers(outsider, calls_about({"id": 99, "data_entity": {"id": 99}}))
    assert {(status, body["code"]) for status, body in refusals} == {(404, "USR002")}


async def test_bad_requests_are_told_what_is_wrong(admin, chain):
    status, config = f"/api/alerts/{chain['load']['id']}/status", "/api/dataentities/1/alert_config"
    for method, path, body, query, expected, named in (
        ("GET", "/api/alerts/list", None, {"page": 1}, 400, "size"),
        ("GET", "/api/alerts/list", None, {"page": 0, "size": 1}, 400, "page"),
        ("GET", "/api/alerts", None, {"page": 1, "size": 1_001}, 400, "1000"),
        ("GET", "/api/alerts/counts", None, {"end_date": "Monday"}, 400, "end_date"),
        ("GET", "/api/alerts/counts", None, {"tag_ids": [*range(1_001)]}, 413, "1,000"),
        ("GET", "/api/dataentities/x/alert_config", None, {}, 400, "id"),
        ("PUT", status, {"status": "DONE"}, {}, 400, "DONE"),
        ("PUT", status, {"status": "x" * 70_000}, {}, 413, "65,536"),
        ("PUT", config, {"failed_job_halt_until": "9999-12-31T23:59:59-12:00"}, {}, 400, "9999"),
    ):
        reply = await call(admin, method, path, body, **query)
        assert (reply.status_code, named in reply.json()["message"]) == (expected, True), reply.text
