import pytest

from tests.installation import ROOT
from tests.test_docs import examples

PAGE = ROOT / "docs/great-expectations.md"
CHECKPOINT = """
import json
from pathlib import Path

import great_expectations as gx
import pandas as pd

context = gx.get_context(mode="file")
orders = context.data_sources.add_pandas("shop").add_dataframe_asset("orders")
suite = context.suites.add(gx.ExpectationSuite("nightly", expectations=[
    gx.expectations.ExpectColumnValuesToBeUnique(column="sku"),
    gx.expectations.ExpectColumnMeanToBeBetween(column="price", max_value=5, severity="warning"),
    gx.expectations.ExpectColumnValuesToNotBeNull(column="price"),
]))
validation = context.validation_definitions.add(gx.ValidationDefinition(
    name="orders", data=orders.add_batch_definition_whole_dataframe("all"), suite=suite
))
checkpoint = context.checkpoints.add(gx.Checkpoint(name="all", validation_definitions=[validation]))

bad = pd.DataFrame({"sku": ["KX-204", "KX-204"], "price": [8, 9]})
result = checkpoint.run(batch_parameters={"dataframe": bad})
results = [each.to_json_dict() for each in result.run_results.values()]
Path("checkpoint.json").write_text(json.dumps(results))

good = pd.DataFrame({"sku": ["KX-204", "KX-377"], "price": [2, 3]})
checkpoint.run(batch_parameters={"dataframe": good})
"""


@pytest.fixture
async def gx(program):
    return await program("gx")


async def test_the_page_leads_to_an_alert(gx, admin):
    (validate,), (push,) = examples(PAGE, "python"), examples(PAGE, "sh")
    await gx.example("python", validate)
    printed = (await gx.example("sh", push)).out
    assert f"```\n{printed}```" in PAGE.read_text()
    (alert,) = await admin.open_alerts()
    assert alert["entity"]["oddrn"] == "//great_expectations/datasources/shop/assets/orders"
    assert "KX-204" not in alert["summary"]


@pytest.mark.heavy
async def test_a_checkpoint_opens_alerts_and_the_stored_results_resolve_them(gx, admin):
    await gx.run("python", "-c", CHECKPOINT)
    await gx.run("tocsin", "push", "gx", "checkpoint.json")
    assert {each["test"]["name"]: each["severity"] for each in await admin.open_alerts()} == {
        "column_values_to_be_unique(orders.sku)": "FAIL",
        "column_mean_to_be_between(orders.price)": "WARN",
    }

    await gx.run("tocsin", "push", "gx", "gx/uncommitted/validations")
    found = [(each["status"], each["occurrenceCount"]) for each in await admin.alerts()]
    assert found == [("RESOLVED_AUTOMATICALLY", 1)] * 2
