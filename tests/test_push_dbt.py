"""`tocsin push dbt`, on target folders that the tests write."""

import json

import pytest

from tests.dbt import PROJECT, Target, check, incidents, model, ol_event, result, source, statuses
from tests.openlineage import at, emit, entity, event, job_oddrn, near, summaries, table, table_name

STAGED, ORDERS = model("staged"), model("orders", "staged")
UNIQUE = check("unique_id", "orders")
SHOP = (STAGED, ORDERS, UNIQUE)
FRESH = {"warn_after": {"count": 1, "period": "hour"}, "error_after": {"count": 1, "period": "day"}}
JOB, TABLE = f"{PROJECT}/models/shop.orders", "postgres:///shop.sales.orders"


@pytest.fixture
def server(notifying):
    return notifying.server


@pytest.fixture
def target(terminal):
    return Target(terminal.folder / "target")


@pytest.fixture
def push(terminal):
    async def run(*options, code=0, **env):
        outcome = await terminal.run("push", "dbt", *options, **env)
        assert outcome.code == code and "Traceback" not in outcome.err, outcome.err
        return outcome

    return run


async def test_only_a_pass_resolves(target, push, admin):
    target.build(1, SHOP, result(ORDERS, "partial success"), result(UNIQUE, "warn", failures=2))
    await push()
    assert sorted(each["severity"] for each in await admin.open_alerts()) == ["FAIL", "WARN"]
    for minute, results, which in (
        (2, [result(ORDERS, "skipped"), result(UNIQUE, "skipped")], "build"),
        (3, [result(STAGED, "success")], "run"),
        (4, [result(ORDERS, "success"), result(UNIQUE, "success")], "compile"),
    ):
        target.build(minute, SHOP, *results, which=which)
        assert "0 alerts opened, 0 resolved" in (await push()).out
    target.build(5, SHOP, result(ORDERS, "success"), result(UNIQUE, "pass"))
    assert (await push()).out.splitlines() == [
        "Resolved  alert_1  orders",
        "Resolved  alert_2  unique_id",
        "Sent 3 nodes and 2 results: 0 alerts opened, 2 resolved.",
    ]


async def test_tests_of_one_name_recover_only_together(target, push, admin):
    twin = check("unique_id", "staged", "abcdefabcd")
    for minute, results, open_count in (
        (1, [result(UNIQUE, "fail"), result(twin, "pass")], 2),
        (2, [result(twin, "pass")], 2),
        (3, [result(UNIQUE, "pass"), result(twin, "pass")], 0),
    ):
        target.build(minute, (*SHOP, twin), *results)
        await push()
        assert len(await admin.open_alerts()) == open_count


async def test_a_project_in_several_parts_is_one_message(target, push, admin, notifying):
    await notifying.channel("mail", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    models = [model(f"m{n}") for n in range(400)]
    tests = [check(f"unique_{n}", f"m{n}") for n in range(400)]
    target.build(1, (*models, *tests), result(tests[0], "fail"), result(tests[-1], "fail"))
    pushed = await push()
    assert "Sent 500 of 800 nodes" in pushed.err and "2 alerts opened" in pushed.out
    assert await notifying.mailed() == ["ops"]
    assert "unique_0" in notifying.mails[0].text and "unique_399" in notifying.mails[0].text


async def test_owners_come_from_groups_and_meta(target, push, admin):
    orders = model("orders", group="money", config={"meta": {"owner": ["ana", {"name": "bo"}, 7]}})
    groups = {"group.shop.money": {"name": "money", "owner": {"email": ["cfo@example.com"]}}}
    target.manifest(1, orders, groups=groups)
    await push("--env", "prod")
    written = table("orders", ownership={"owners": [{"name": "ana"}]})
    written["facets"]["dbt_model"] = {"config": {"group": "money"}}
    await emit(admin, ol_event("COMPLETE", "MODEL", ORDERS[0], 2, outputs=[written]))
    for name in (JOB, TABLE):
        owners = (await entity(admin, name, "owners { name }"))["owners"]
        assert sorted(each["name"] for each in owners) == ["ana", "bo", "cfo@example.com"]


async def test_what_left_the_project_is_deleted_but_not_what_is_disabled_or_newer(
    target, push, admin
):
    target.build(1, SHOP, result(ORDERS, "error"), result(UNIQUE, "fail"))
    await push()
    await emit(admin, ol_event("FAIL", "MODEL", "model.shop.newer", 9, outputs=["newer"]))
    target.manifest(5, STAGED, disabled={ORDERS[0]: [ORDERS[1]]})
    assert "left out 2 results" in (await push("--env", "prod")).err
    assert await admin.open_on() == ["shop.newer", "shop.orders"]
    assert (await entity(admin, table_name("newer"), "deletedAt"))["deletedAt"] is None

    target.manifest(10, STAGED)
    await push("--env", "prod")
    target.build(1, SHOP, result(ORDERS, "error"))
    await push()
    assert await admin.open_on() == []
    assert (await entity(admin, TABLE, "deletedAt"))["deletedAt"] is not None


async def test_only_a_newer_catalog_of_the_same_table_changes_columns(target, push, admin):
    target.build(1, SHOP)
    for minute, schema, types, opened in (
        (5, "sales", {"id": "int", "sku": "text"}, 0),
        (2, "sales", {"id": "int"}, 0),
        (6, "scratch", {"id": "int"}, 0),
        (7, "sales", {"id": "int"}, 1),
    ):
        target.catalog(minute, "orders", schema, **types)
        assert (await push()).out.count("Opened    alert_1  shop.sales.orders") == opened
    assert "sku" in (await summaries(admin))[0]


async def test_freshness_is_checked_unless_it_is_another_targets(target, push, admin):
    raw, own = source("raw", freshness=FRESH), source("orders", freshness=FRESH)
    stale = {"max_loaded_at_time_ago_in_s": 7_200, "criteria": FRESH}
    results = [result(raw, "warn", **stale), result(own, "runtime error", error="No such table")]
    target.build(9, (*SHOP, raw, own, source("unchecked")))
    target.write("sources", 2, results=results)
    target.log(2, "dev")
    assert "sources.json is of the target dev, not prod" in (await push()).err
    assert await summaries(admin) == []

    target.write("sources", 3, results=results)
    target.log(3, "prod")
    await push()
    assert await summaries(admin) == [
        "Test freshness(raw.orders) could not run on shop.sales.orders: No such table",
        "Test freshness(raw.raw) failed on shop.sales.raw: The newest record is 2 hours old",
    ]
    assert await entity(admin, f"{PROJECT}/freshness/shop.raw.unchecked") is None


async def test_the_environment_is_the_tokens_the_options_or_the_targets(target, push, admin):
    async def environments():
        return sorted(each["environment"] for each in await admin.alerts(selection="environment"))

    target.build(1, SHOP, result(ORDERS, "error"), target=None)
    assert "went to the environment unknown" in (await push()).err
    staging = await admin.new_producer(environment="staging")
    assert "Warning" not in (await push(TOCSIN_TOKEN=staging.token)).err
    target.log(1, "dev")
    target.log(2, "prod")
    assert "The environment dev is paused" in (await push()).out
    await push(TOCSIN_ENV="qa")
    assert await environments() == ["dev", "qa", "staging", "unknown"]


async def test_without_a_log_only_a_plain_unchanged_profile_gives_the_target(target, push):
    home = target.folder.parent
    (home / "dbt_project.yml").write_text("profile: shop")
    for default, said in (("\"{{ env_var('T', 'dev') }}\"", ""), ("dev", "dev is paused")):
        (home / "profiles.yml").write_text(f"shop: {{target: {default}}}")
        target.build(1, SHOP, target=None, profiles_dir=str(home), project_dir=str(home))
        pushed = await push()
        assert said in pushed.out and ("environment unknown" in pushed.err) == (not said)
    (home / "profiles.yml").write_text("shop: {target: prod}")
    assert "environment unknown" in (await push()).err


@pytest.mark.parametrize(
    ("settings", "namespace"),
    [
        ({"OPENLINEAGE_PARENT_ID": "etl/daily.dbt/0193"}, "etl"),
        ({"AIRFLOW_CTX_DAG_ID": "daily", "AIRFLOW_CTX_TASK_ID": "dbt"}, "default"),
    ],
)
async def test_the_task_is_the_parent_and_folds(target, push, admin, settings, namespace):
    target.build(1, SHOP, result(ORDERS, "success"), result(UNIQUE, "fail"))
    await push(**settings)
    failed = event("FAIL", "daily.dbt", "0193", 2)
    failed["job"]["namespace"] = namespace
    await emit(admin, failed)
    parent = (await entity(admin, JOB, "parent { oddrn }"))["parent"]
    assert parent == {"oddrn": job_oddrn("daily.dbt", namespace)}
    assert await incidents(admin) == [("shop.sales.orders", 2)]


async def test_a_table_is_the_one_that_others_name(target, push, admin):
    await emit(admin, event("COMPLETE", "export", "r", 0, ["orders"]))
    other = table("staged", "postgres://db2:5432")
    await emit(admin, event("COMPLETE", "copy", "r", 0, [other], ["staged"]))
    target.build(1, SHOP)
    await push()
    assert await near(admin, JOB, "DOWNSTREAM", 2) == ["export", "orders"]
    assert await near(admin, JOB, "UPSTREAM", 2) == ["staged", "staged"]
    await push("--warehouse", "postgres://db1:5432")
    assert await near(admin, JOB, "UPSTREAM", 2) == ["copy", "staged", "staged"]
    refused = await push("--warehouse", "postgres://ana:hunter2@db1/shop", code=1)
    assert "no user or database" in refused.err and "hunter2" not in refused.err


@pytest.mark.parametrize(
    "message",
    [
        "Database Error in model orders (a.sql)\n  bad hush1\n  LINE 2: select hush2\n     ^",
        "Runtime Error in model orders (a.sql)\n  bad hush3\n  == SQL ==\n  select hush2",
        "Database Error\n  bad HUSH4 in `select hush2, 'hush5' as pin from t`",
        "Database Error\n  bad hush5\n  from t",
    ],
)
async def test_sql_and_private_values_stay_on_the_machine(target, push, relay, admin, message):
    sql = "select hush2, 'hush5' as pin\nfrom t"
    private = {"compiled_code": sql, "raw_code": sql, "meta": {"key": "hush6"}}
    orders = model("orders", config={"post-hook": [{"sql": "grant hush7"}]}, **private)
    failure = result(orders, "error", message=message, compiled_code=sql)
    target.manifest(1, orders, macros={"m": {"macro_sql": "hush8"}})
    arguments = {"which": "run", "vars": {"deep": ["hush1"]}, "invocation_command": "dbt hush9"}
    target.write("run_results", 1, {"env": {"a": "hush3"}}, results=[failure], args=arguments)
    await push(DB_KEY="hush4")
    assert b"Error: bad ***" in relay.sent
    assert b"hush" not in relay.sent.lower() and b"from t" not in relay.sent


async def test_a_file_that_cannot_be_used_is_named(target, push, admin):
    assert "There is no target/manifest.json" in (await push(code=1)).err
    target.build(1, SHOP, result(ORDERS, "error"))
    manifest = target.folder / "manifest.json"
    whole = manifest.read_text()
    for content, said in (
        (whole[:-40], "is cut off"),
        ("", "is cut off"),
        ("[]", "is not as dbt writes it"),
        (whole.replace("project_name", "x"), "dbt 1.6 or later"),
    ):
        manifest.write_text(content)
        assert said in (await push(code=1)).err
    assert await entity(admin, JOB) is None

    manifest.write_text("\ufeff" + json.dumps(json.loads(whole) | {"docs": float("nan")}))
    (target.folder / "catalog.json").write_text("{")
    pushed = await push(code=1)
    assert "catalog.json is cut off" in pushed.err and "1 alert opened" in pushed.out


async def test_results_are_not_joined_to_another_targets_manifest(target, push, admin):
    target.build(1, SHOP, result(ORDERS, "error"))
    target.manifest(2, model("orders", schema="scratch"))
    assert "of other tables than the manifest" in (await push(code=1)).err
    assert await entity(admin, JOB) is None

    target.manifest(2, *SHOP)
    assert "the last dbt command left no results" in (await push()).err
    assert await statuses(admin, JOB) == ["FAILED"]


async def test_a_test_whose_sql_names_no_table_does_not_cost_the_results(target, push, admin):
    blind = check("has_columns", "orders")
    named = result(UNIQUE, "fail", compiled_code='select 1 from "shop"."sales"."orders"')
    target.build(1, (*SHOP, blind), named, result(blind, "pass", compiled_code="select 1"))
    target.manifest(2, *SHOP, blind)
    await push()
    assert await admin.alerts(selection="environment") == [{"environment": "production"}]


async def test_a_refused_node_is_named_and_the_rest_is_stored(target, push, admin):
    timing = [{"started_at": at(0), "completed_at": "soon"}]
    target.build(1, SHOP, result(STAGED, "error", timing=timing), result(ORDERS, "error"))
    assert "model.shop.staged: 'soon' is not" in (await push(code=1)).err
    assert await admin.open_on() == ["shop.orders"]
