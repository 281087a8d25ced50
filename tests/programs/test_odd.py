from tests.installation import ROOT
from tests.test_docs import examples

PAGE = ROOT / "docs/odd.md"
SCHEMAS = "//postgresql/host/127.0.0.1/databases/shop/schemas"


def commands_with(words):
    (found,) = [each for each in examples(PAGE, "sh") if words in each]
    return found


async def test_odd_cli_collects_files_and_a_lost_column_opens_an_alert(odd, admin):
    collect = commands_with("odd collect").replace(
        "@127.0.0.1:8000", "@" + odd.url.removeprefix("http://")
    )
    orders = odd.folder / "data" / "orders.csv"
    orders.parent.mkdir()
    orders.write_text("id,country\n1,FR\n")
    await odd.example("sh", collect, TOKEN=admin.token)
    assert await admin.alerts() == []

    orders.write_text("id\n1\n")
    await odd.example("sh", collect, TOKEN=admin.token)
    (alert,) = await admin.open_alerts()
    assert (alert["type"], alert["entity"]["name"]) == ("BACKWARDS_INCOMPATIBLE_SCHEMA", "orders")
    assert "country" in alert["summary"]


async def test_odd_dbt_reports_lineage_a_failed_test_and_its_recovery(odd, admin):
    await odd.run("dbt", "seed")
    await odd.run("dbt", "run", SHOP_BREAK_TEST="1")
    report = commands_with("odd dbt")
    await odd.example("sh", report, ODD_PLATFORM_TOKEN=odd.token)
    (alert,) = await admin.open_alerts()
    assert alert["test"]["name"] == "unique_orders_order_id"
    assert alert["entity"]["oddrn"] == f"{SCHEMAS}/analytics/tables/orders"
    source = await admin.entity(
        f"{SCHEMAS}/raw/tables/orders",
        "blastRadius { entities(first: 50) { nodes { entity { oddrn } } } }",
    )
    reached = {each["entity"]["oddrn"] for each in source["blastRadius"]["entities"]["nodes"]}
    assert f"{SCHEMAS}/analytics/tables/customer_revenue" in reached

    await odd.run("dbt", "run")
    await odd.example("sh", report, ODD_PLATFORM_TOKEN=odd.token)
    assert [each["status"] for each in await admin.alerts()] == ["RESOLVED_AUTOMATICALLY"]
    problems = await admin.query("{ ingestionProblems { nodes { message } } }")
    assert problems["nodes"] == []
