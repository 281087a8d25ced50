import json
import random
from uuid import uuid4

import pytest

from tests.odd import oddrn, stamp, table

SOURCE = "//great_expectations"
MEASURED = """
    summary severity entity { oddrn } test { oddrn }
    details { ... on RunDetails { measurement { examples expected observed couldNotExecute } } }
"""
DUPLICATES = {
    "element_count": 200,
    "unexpected_count": 2,
    "partial_unexpected_list": ["private-1", "private-1"],
    "partial_unexpected_counts": [{"value": "private-1", "count": 2}],
}


def result(kind="column_values_to_be_unique", success=False, figures=DUPLICATES, **given):
    config = {key: given.pop(key) for key in ("severity", "meta") if key in given}
    info = given.pop("exception_info", {"raised_exception": False, "exception_message": None})
    config |= {"type": f"expect_{kind}", "id": str(uuid4()), "kwargs": {"column": "sku", **given}}
    return {
        "success": success,
        "expectation_config": config,
        "result": figures,
        "exception_info": info,
    }


def validation(minute, *results, asset="orders", **meta):
    meta = {
        "active_batch_definition": {"datasource_name": "shop", "data_asset_name": asset},
        "validation_time": stamp(minute),
        "batch_spec": {"path": "/private-folder/orders.csv"},
        **meta,
    }
    return {"suite_name": "nightly", "results": list(results), "meta": meta}


def error(message):
    trace = f"Traceback:\n  private-frame\nbuiltins.ValueError: {message}\n"
    return {"raised_exception": True, "exception_message": message, "exception_traceback": trace}


async def send(caller, *validations):
    body = {"data_source_oddrn": SOURCE, "validations": validations}
    return await caller.post("/ingestion/gx", content=json.dumps(body))


async def summaries(admin):
    return sorted(each["summary"] for each in await admin.open_alerts())


@pytest.fixture
async def push(admin, terminal):
    terminal.env["TOCSIN_TOKEN"] = (await admin.new_producer(dataSourceOddrns=[SOURCE])).token

    def pushing(content, *options):
        (terminal.folder / "result.json").write_text(json.dumps(content))
        return terminal.run("push", "gx", "result.json", *options)

    return pushing


async def test_the_command_says_what_opened_and_resolved(admin, push):
    name = "column_values_to_be_unique(orders.sku)"
    failing = validation(1, result(), result("column_values_to_not_be_null", True))
    said = f"Opened    alert_1  {name}\nSent 2 results: 1 alert opened, 0 resolved.\n"
    assert await push(failing) == (0, said, "")
    assert await summaries(admin) == [
        f"Test {name} failed on orders: 2 rows (1%) have a duplicate sku"
    ]
    assert (await push(failing)).out == "Sent 2 results: 0 alerts opened, 0 resolved.\n"
    assert (await admin.open_alerts())[0]["occurrenceCount"] == 1
    said = f"Resolved  alert_1  {name}\nSent 1 result: 0 alerts opened, 1 resolved.\n"
    assert await push(validation(2, result(success=True))) == (0, said, "")


async def test_a_failure_that_its_own_request_resolves_is_not_listed(admin):
    history = [validation(n, result(success=n == 1_100)) for n in range(1_101)]
    reply = (await send(admin, *history)).json()
    assert (reply["accepted"], reply["opened"], reply["resolved"]) == (1_101, [], [])
    assert len(await admin.alerts()) == 1


async def test_a_checkpoint_is_one_run_of_its_suite(admin, push, sql):
    named = {"run_id": {"run_name": "night-7"}}
    both = [validation(1, result(), asset=asset, **named) for asset in ("orders", "items")]
    await push({"run_results": dict(zip("ab", both, strict=True))})
    assert await admin.open_on() == ["items", "orders"]
    bodies = [json.loads(row[0]) for row in await sql.fetch("SELECT body::text FROM events")]
    runs = [(each["name"], len(each["results"])) for each in bodies if each["of"] == "SuiteRun"]
    assert runs == [("night-7", 2)]


async def test_an_asset_can_be_a_catalogued_table_and_its_tests_stay_the_same(admin, push):
    await admin.ingest(table("sales"))
    both = [validation(1, result(), asset=asset) for asset in ("orders", "items")]
    await push(both)
    tests = {each["test"]["oddrn"] for each in await admin.open_alerts(selection=MEASURED)}
    outcome = await push(both, f"--dataset=orders={oddrn('sales')}", "--dataset=typo=//a/b")
    assert outcome.err == "Warning: no result is of the asset typo.\n"
    assert await admin.open_on() == ["items", "sales"]
    assert {each["test"]["oddrn"] for each in await admin.open_alerts(selection=MEASURED)} == tests


async def test_a_test_keeps_its_identity_when_its_limits_change(admin):
    between = "column_values_to_be_between"
    others = (
        result(between, column="price"),
        result(between, row_condition="paid"),
        result(between, meta={"tocsin_name": "strict"}),
    )
    await send(admin, validation(1, result(between, max_value=5), *others))
    assert len(await admin.open_alerts()) == 4
    await send(admin, validation(2, result(between, True, max_value=9, severity="info")))
    assert len(await admin.open_alerts()) == 3


@pytest.mark.parametrize("step", [1, -1])
async def test_of_two_limits_or_two_batches_the_worst_stands(admin, step):
    tiers = [result(severity="warning"), result(severity="critical"), result(success=True)]
    await send(admin, validation(1, *tiers[::step]))
    for n, success in list(enumerate((False, True)))[::step]:
        loaded = {"ge_load_time": f"20270103T12000{n}.000001Z"}
        await send(admin, validation(1, result(success=success), asset="b", batch_markers=loaded))
    found = await admin.open_alerts()
    assert sorted(each["severity"] for each in found) == ["FAIL", "FAIL"]


async def test_results_read_as_sentences(admin):
    await send(
        admin,
        validation(
            1,
            result("table_row_count_to_equal", figures={"observed_value": 0}, column=None, value=9),
            result("column_mean_to_be_between", figures={"observed_value": 4.5}, max_value="x"),
            result("column_values_to_be_of_type", figures={"observed_value": "str"}, type_="int"),
            result("x", figures={"observed_value": 3}, unexpected_rows_query="SELECT 1"),
            result("column_to_exist", figures={"observed_value": 10**400}),
            result("column_values_to_not_be_null", figures={}),
            result("undecided", success=None),
        ),
    )
    assert [each.partition(" on orders")[2] for each in await summaries(admin)] == [
        ": The value of sku is 4.5",
        ".",
        ": The type is str.",
        ".",
        ": There are 0 rows",
        ": 3 rows break the rule",
    ]


async def test_values_from_the_data_stay_on_the_machine(admin, push, relay):
    missing = 'Error: The column "size" in BatchData does not exist.'
    content = validation(
        1,
        result(),
        result("a", figures={"observed_value": ["private-2"]}, value_set=["private-3"]),
        result("b", figures={"observed_value": "private-4", "details": {"x": "private-5"}}),
        result("c", figures={}, exception_info=error("Cannot parse private-6")),
        result("d", None, {}, exception_info={"metric": error(missing)}),
    )
    assert (await push(content)).code == 0
    assert b"private" not in relay.sent
    assert [each for each in await summaries(admin) if "could not run" in each] == [
        "Test c(orders.sku) could not run on orders: It raised ValueError.",
        f"Test d(orders.sku) could not run on orders: {missing.removeprefix('Error: ')}",
    ]

    content["meta"]["validation_time"] = stamp(2)
    await push(content, "--examples")
    found = await admin.open_alerts(selection=MEASURED)
    examples = {value for each in found for value in each["details"]["measurement"]["examples"]}
    assert examples == {"private-1", "private-2", "private-4"}
    assert [each[-9:] for each in await summaries(admin) if "private" in each] == ["private-6"]


async def test_a_description_needs_to_be_told_its_suite_and_dataset(admin, push):
    expectation = {
        "expectation_type": "expect_column_values_to_be_unique",
        "success": False,
        "kwargs": {"column": "sku"},
        "result": DUPLICATES,
    }
    one, named = {"expectations": [expectation]}, ("--suite=s", f"--dataset={oddrn('sales')}")
    assert "Give --suite and --dataset" in (await push(one)).err
    assert "to_json_dict()" in (await push({"validation_results": [one, one]}, *named)).err
    assert (await push({"validation_results": [one]}, *named)).code == 0
    assert await admin.open_on() == ["sales"]


async def test_a_bad_file_does_not_stop_the_others(admin, terminal):
    (store := terminal.folder / "store" / "deep").mkdir(parents=True)
    for name, text in {
        "good": json.dumps(validation(1, result())),
        "cut": "{",
        "other": '{"a": 1}',
        "old": json.dumps(validation(1, {"expectation_config": {"expectation_type": "a"}})),
        "untimed": json.dumps(validation(1, result(), validation_time=None)),
    }.items():
        (store / f"{name}.json").write_text(text, encoding="utf-8-sig")
    outcome = await terminal.run("push", "gx", "store", "gone.json")
    assert (outcome.code, await admin.open_on()) == (1, ["orders"])
    assert [line.removeprefix("store/deep/")[:30] for line in outcome.err.splitlines()] == [
        "cut.json: It is not JSON: Expe",
        "old.json: It is not a result o",
        "other.json: It holds no valida",
        "gone.json: It cannot be read: ",
        "untimed.json: `meta` has no `v",
    ]


async def test_a_token_reports_only_as_its_own_source(admin, push):
    outcome = await push(validation(1, result()), "--source=//another")
    assert outcome == (1, "", "This token may not write to the data source //another.\n")


async def test_a_bad_result_does_not_stop_the_others(admin):
    deep = result("deep", type_=json.loads("[" * 70 + "]" * 70))
    reply = (await send(admin, 7, validation(1, deep, result()))).json()
    places = [each["place"] for each in reply["problems"]]
    assert (reply["accepted"], places) == (1, ["validations[0]", "validations[1].results[0]"])


ODD_VALUES = (
    *(None, True, 0, -1, 1e308, 5e-324, 10**400, float("nan"), [], {}, [None], {"a": {"b": 1}}),
    *("", " ", "\x00", "\ud800", "é" * 3_000, "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59Z"),
    *("0001-01-01T00:00:00Z", json.loads("[" * 300 + "]" * 300)),
)


def places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


async def test_no_input_gives_a_fault_or_stores_half_an_item(admin, sql):
    chance, accepted, statuses = random.Random(7), 0, set()
    for n in range(400):
        results = (
            result(column=f"a{n}", severity="warning", meta={"tocsin_name": None}),
            result("mean", figures={"observed_value": 2}, min_value=1, row_condition=f"b{n}"),
            result("broken", column_list=[f"c{n}"], exception_info={"metric": error("No")}),
        )
        markers = {"ge_load_time": str(n)}
        item = validation(n, *results, batch_markers=markers, run_id={"run_name": "r"})
        body = {"data_source_oddrn": SOURCE, "validations": [item | {"dataset_oddrn": "//a/b"}]}
        body = json.loads(json.dumps(body))
        for holder, key in chance.sample(list(places(body)), chance.randint(1, 4)):
            holder[key] = chance.choice(ODD_VALUES)
        reply = await admin.post("/ingestion/gx", content=json.dumps(body))
        statuses.add(reply.status_code)
        accepted += reply.json().get("accepted", 0)
    assert statuses == {200, 400}

    with_runs = {row[0] for row in await sql.fetch("SELECT job_id FROM runs")}
    assert await sql.fetchval("SELECT count(*) FROM runs") == accepted
    entities = admin.server.service.store.mirror.records.entities
    tests = [each for each in entities if each.kind == "TEST"]
    assert {each.id for each in tests} == with_runs
    assert all(each.dataset_ids for each in tests)
