"""`tocsin push run` around and inside other programs."""

import json

import pytest


async def test_an_airflow_task_opens_an_alert_and_its_rerun_resolves_it(airflow, admin, tmp_path):
    orders = tmp_path / "orders.csv"
    await airflow.start(ORDERS_FILE=str(orders))
    run_id = await airflow.trigger("scripted")
    assert await airflow.ended("scripted", run_id) == "failed"
    (alert,) = await admin.open_alerts()
    assert alert["summary"].startswith("Job load failed: Exit code 1: cat: ")

    orders.touch()
    assert await airflow.rerun("scripted", run_id) == "success"
    assert await admin.open_alerts() == []


@pytest.mark.heavy
async def test_a_dbt_build_opens_an_alert_and_the_next_resolves_it(dbt, admin):
    build = ("tocsin", "push", "run", "shop", "--", "dbt", "build")
    await dbt.run(*build, code=1, SHOP_BREAK_MODEL="1")
    results = json.loads((dbt.folder / "target" / "run_results.json").read_text())["results"]
    assert [r["unique_id"] for r in results if r["status"] == "error"] == ["model.shop.orders"]
    assert await admin.open_on() == ["shop"]

    await dbt.run(*build)
    assert await admin.open_on() == []
