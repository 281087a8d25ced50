"""dbt-core and dbt-ol on the shop project."""

import json

import pytest

from tests.dbt import PROJECT, incidents, statuses
from tests.installation import ROOT
from tests.openlineage import entity, job_oddrn, near, summaries
from tests.programs.environments import eventually
from tests.test_docs import examples

PAGE = ROOT / "docs/dbt.md"
BUILD, FRESHNESS, WRAPPED = examples(PAGE, "sh")
PUSH = ("tocsin", "push", "dbt")
ORDERS = f"{PROJECT}/models/shop.orders"
NOT_UNIQUE = (
    "Test unique_orders_order_id failed on shop.analytics.orders: 1 row has a duplicate order_id"
)
NO_COLUMN = 'Job orders failed: Database Error: column "no_such_column" does not exist'


@pytest.fixture
def server(notifying):
    return notifying.server


async def test_the_page_leads_to_alerts_and_to_a_recovery(dbt, admin):
    printed = await dbt.example("sh", BUILD, code=1, SHOP_BREAK_TEST="1")
    assert f"```\n{''.join(printed.out.splitlines(True)[-2:])}```" in PAGE.read_text()
    assert "Warning" not in printed.err
    (alert,) = await admin.alerts(selection="summary environment entity { owners { name } }")
    assert alert == {
        "summary": NOT_UNIQUE,
        "environment": "production",
        "entity": {"owners": [{"name": "data-platform"}]},
    }

    await dbt.example("sh", WRAPPED)
    assert await admin.open_alerts() == []
    pushed = await dbt.run(*PUSH)
    assert pushed.out.endswith("0 alerts opened, 0 resolved.\n") and "Warning" not in pushed.err
    assert await statuses(admin, ORDERS) == ["SUCCESS", "SUCCESS"]

    await dbt.example("sh", FRESHNESS, SHOP_STALE="1")
    assert await summaries(admin) == [
        "Test freshness(raw.orders) failed on shop.raw.orders: The newest record is 3 days old"
    ]


async def test_a_model_that_fails_under_dbt_ol_is_one_incident(dbt, admin):
    await dbt.run("dbt-ol", "build", code=1, SHOP_BREAK_MODEL="1")
    assert await incidents(admin) == [("orders", 2)]
    assert "shop.raw.orders" in await near(admin, ORDERS, "UPSTREAM", depth=5)

    await dbt.run(*PUSH)
    assert await statuses(admin, ORDERS) == ["FAILED"]
    assert [each["occurrenceCount"] for each in await admin.alerts()] == [1, 1]


@pytest.mark.heavy
@pytest.mark.parametrize("mode", [(), ("--consume-structured-logs",)], ids=["artifacts", "logs"])
async def test_dbt_ol_tells_of_an_invocation_once(dbt, admin, notifying, mode):
    await notifying.channel(
        "mail", {"email": {"addresses": ["oncall@example.com"]}}, isDefault=True
    )
    await dbt.run("dbt-ol", *mode, "build", code=1, SHOP_BREAK_TEST="1", SHOP_WARN="1")
    await dbt.run(*PUSH)
    found = [(each["severity"], each["occurrenceCount"]) for each in await admin.open_alerts()]
    assert sorted(found) == [("FAIL", 1), ("FAIL", 1), ("WARN", 1)]
    assert await incidents(admin) == [("shop.analytics.orders", 3)]
    assert await notifying.mailed() == ["oncall"]

    await dbt.run("dbt-ol", *mode, "build", code=1, SHOP_BREAK_MODEL="1")
    assert len(await admin.open_alerts(types=["FAILED_DQ_TEST"])) == 2
    await dbt.run("dbt-ol", *mode, "build")
    assert await admin.open_alerts() == []


@pytest.mark.heavy
async def test_a_laptop_whose_default_target_is_dev_leaves_production_alone(dbt, admin):
    await dbt.example("sh", BUILD, code=1, SHOP_BREAK_MODEL="1")
    profiles = dbt.folder / "profiles.yml"
    profiles.write_text(profiles.read_text().replace("target: prod", "target: dev"))
    assert "The environment dev is paused" in (await dbt.example("sh", BUILD)).out
    await dbt.run("dbt", "--log-format-file", "json", "run")
    assert "The environment dev is paused" in (await dbt.run(*PUSH)).out
    assert await summaries(admin) == [NO_COLUMN]

    await dbt.run("dbt", "test", "--target", "prod", code=1)
    await dbt.run("dbt", "parse")
    assert "of other tables" in (await dbt.run(*PUSH, code=1)).err
    assert await summaries(admin) == [NO_COLUMN]


@pytest.mark.heavy
async def test_a_project_changes_its_columns_and_its_nodes(dbt, admin):
    await dbt.example("sh", BUILD)
    await dbt.example("sh", FRESHNESS)
    revenue = await entity(admin, "postgres:///shop.analytics.customer_revenue", "owners { name }")
    assert revenue == {"owners": [{"name": "Finance"}]}
    assert "revenue_dashboard" in await near(admin, "postgres:///shop.raw.orders", "DOWNSTREAM", 10)

    await dbt.example("sh", BUILD, SHOP_DROP_COLUMN="1")
    await dbt.run("dbt", "docs", "generate", SHOP_DROP_COLUMN="1")
    pushed = await dbt.run(*PUSH)
    assert "Opened    alert_1  shop.analytics.customer_revenue" in pushed.out
    assert "builds and tests nothing" in pushed.err
    assert len(await statuses(admin, ORDERS)) == 2

    singular = dbt.folder / "tests" / "no_negative_amounts.sql"
    singular.write_text("select nothing from {{ ref('orders') }}")
    revenue = dbt.folder / "models" / "customer_revenue.sql"
    revenue.write_text(revenue.read_text().replace("= 'paid'", "<> 'paid'"))
    await dbt.run("dbt", "test", code=1)
    await dbt.run(*PUSH)
    unit, broken = await summaries(admin, types=["FAILED_DQ_TEST"])
    assert broken.startswith("Test no_negative_amounts could not run on shop.analytics.orders")
    assert unit.startswith("Test customer_revenue.only_paid_orders_count failed")

    singular.unlink()
    await dbt.run("dbt", "parse")
    await dbt.run(*PUSH)
    (closed,) = await admin.alerts(statuses=["RESOLVED_AUTOMATICALLY"])
    assert closed["statusReason"] == "ENTITY_DELETED"


@pytest.mark.heavy
async def test_an_error_that_quotes_sql_and_variables_is_sent_without_them(dbt, admin):
    (dbt.folder / "models" / "stg_orders.sql").write_text(
        "select '{{ var('pin') }}-{{ env_var('SHOP_KEY') }}'::integer as quoted_alias"
    )
    build = ("dbt", "run", "--vars", "{pin: hush}")
    await dbt.run(*build, code=1, SHOP_KEY="swordfish")
    assert "swordfish" in (dbt.folder / "target" / "run_results.json").read_text()
    await dbt.run(*PUSH)
    (alert,) = await admin.alerts(selection="summary")
    assert alert["summary"].endswith('invalid input syntax for type integer: "***"')
    runs = await entity(admin, f"{PROJECT}/models/shop.stg_orders", "runs { nodes { reason } }")
    assert "quoted_alias" not in json.dumps(runs)


async def test_the_airflow_task_that_ran_dbt_is_in_its_incident(airflow, dbt, admin):
    await airflow.start(
        OPENLINEAGE_URL=dbt.url,
        OPENLINEAGE_API_KEY=dbt.token,
        SHOP_DIR=str(dbt.folder),
        SHOP_PATH=dbt.env["PATH"],
        SHOP_PORT=dbt.env["SHOP_PORT"],
    )

    async def until_open(count):
        async def has_them():
            return len(await admin.open_alerts()) == count

        await eventually(has_them)

    for dag, switch, root, count in (
        ("shop_pushed", "SHOP_BREAK_MODEL=1", "orders", 3),
        ("shop_wrapped", "SHOP_BREAK_TEST=1", "shop.analytics.orders", 4),
    ):
        assert await airflow.run(dag, switch=switch) == "failed"
        await until_open(count)
        assert await incidents(admin) == [(root, count)]
        parent = (await entity(admin, ORDERS, "parent { oddrn }"))["parent"]
        assert parent == {"oddrn": job_oddrn(f"{dag}.build", "default")}
        assert await airflow.run(dag) == "success"
        await until_open(0)
