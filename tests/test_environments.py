import pytest

from tests import odd
from tests.odd import anomaly, check, job, result, run, table
from tests.openlineage import emit, entity, event, summaries
from tests.openlineage import table as dataset
from tests.rules import add_rule, has, heard, on

GATE = "query ($oddrn: String!) { gate(oddrn: $oddrn) { isSafe } }"


async def environments(caller):
    found = await caller.open_alerts(selection="environment")
    return sorted(each["environment"] for each in found)


async def test_a_laptop_neither_pages_for_production_nor_resolves_its_alert(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    laptop = await admin.new_producer(environment="Dev")
    await admin.ingest(job("load"), run("load", "FAILED", 1))
    assert await notifying.told(hook) == [("alert.opened", "load")]
    await laptop.ingest(job("load"), run("load", "SUCCESS", 2), run("other", "FAILED", 2))
    assert await summaries(admin) == ["Job load failed.", "Job other [dev] failed."]
    assert await summaries(admin, environments=["PROD"]) == ["Job load failed."]
    assert (await admin.counts(environments=["dev"]))["all"] == 1
    assert await notifying.told(hook) == []
    assert (await notifying.reasons(environments=["dev"]))[0]["hook"] == "ENVIRONMENT_PAUSED"

    await admin.do("environmentResume", name="dev")
    await laptop.ingest(run("load", "FAILED", 3))
    assert await notifying.told(hook) == [("alert.opened", "load [dev]")]
    assert await admin.refusal("environmentPause", name="prod") == "INVALID"


async def test_the_token_comes_before_the_request(admin):
    pinned = await admin.new_producer(environment="staging")
    await emit(pinned, event("FAIL", "a", "r", 0), env="production")
    await emit(admin, event("FAIL", "a", "r", 0), env="prod")
    reply = await admin.post("/api/v1/lineage?env=CI", json=event("FAIL", "a", "r", 0))
    assert (reply.json()["environment"], reply.json()["paused"]) == ("ci", True)
    assert await environments(admin) == ["ci", "production", "staging"]
    listed = await admin.query("{ environments { name isPaused } }")
    assert [each["name"] for each in listed if not each["isPaused"]] == ["production", "staging"]
    assert (
        await admin.post("/api/v1/lineage?env=", json=event("FAIL", "a", "r", 0))
    ).status_code == 400


async def test_a_shared_table_keeps_each_environments_findings_apart(admin):
    staging = await admin.new_producer(environment="staging")
    await admin.ingest(
        table("t", ["a", "b"], owner="sales"), check("c", ["t"]), result("c", "SUCCESS", 0)
    )
    await staging.ingest(table("t", ["a"], owner="me"), check("c", ["t"]), result("c", "FAILED", 2))
    await staging.ingest(table("t", []), job("load", [], ["t"]), run("load", "FAILED", 1))
    await staging.fire(anomaly("t"))
    assert await environments(admin) == ["staging"] * 3
    assert await admin.entity("t", "owners { name } qualityScore environment") == {
        "owners": [{"name": "sales"}],
        "qualityScore": 100,
        "environment": "production",
    }
    assert await admin.query(GATE, oddrn=odd.oddrn("t")) == {"isSafe": True}
    assert await staging.query(GATE, oddrn=odd.oddrn("t")) == {"isSafe": False}

    await admin.ingest(result("c", "FAILED", 3))
    await admin.fire(anomaly("t", start=4))
    found = await admin.open_alerts(selection="environment incident { id }")
    assert len(found) == 5
    assert len({(each["environment"], each["incident"]["id"]) for each in found}) == len(
        {each["incident"]["id"] for each in found}
    )


async def test_production_takes_over_a_table_that_a_laptop_knew_first(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    laptop = await admin.new_producer(environment="dev")
    await laptop.ingest(table("t", ["a", "b"], owner="me"))
    await laptop.ingest(table("t", ["a"], owner="me"))
    await admin.fire(anomaly("t"))
    assert await environments(admin) == ["dev", "production"]
    assert await notifying.told(hook) == [("alert.opened", "t")]
    await admin.ingest(table("t", ["a"]))
    assert await admin.entity("t", "owners { name } environment dataSource { oddrn }") == {
        "owners": [],
        "environment": "production",
        "dataSource": {"oddrn": odd.SOURCE},
    }


async def test_a_relation_in_production_is_not_taken_for_a_laptops_table(admin):
    await emit(
        admin, event("START", "a", "r", 0, [dataset("t", "postgres://localhost")]), env="dev"
    )
    await emit(admin, event("START", "a", "r", 0, [dataset("t", "postgres")]))
    await emit(admin, event("START", "a", "r", 0, [dataset("t")]))
    found = await entity(admin, "postgres/shop.sales.t", "aliases")
    assert found == {"aliases": ["postgres://db1:5432/shop.sales.t"]}


@pytest.mark.parametrize("is_restricted_first", [False, True])
async def test_a_source_is_restricted_in_every_environment(admin, is_restricted_first):
    laptop = await admin.new_producer(environment="dev", dataSourceOddrns=[odd.SOURCE])
    if is_restricted_first:
        await admin.restrict(odd.SOURCE)
    await laptop.ingest(run("load", "FAILED", 0))
    if not is_restricted_first:
        await admin.restrict(odd.SOURCE)
    assert len(await admin.alerts()) == 1
    assert await (await admin.new_user("eve")).alerts() == []


async def test_rules_filter_on_environments_and_skip_paused_ones(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    wanted = has(environments=["Staging", "dev"])
    await add_rule(admin, "PIPELINE", hook, filters=[wanted], **on("FAILED"))
    for name in ("production", "staging", "dev"):
        await emit(admin, event("FAIL", "load", "r", 61), env=name)
    assert len(await heard(notifying, hook)) == 1


async def test_push_says_that_its_environment_is_paused(admin, terminal):
    outcome = await terminal.run("push", "run", "backup", "--env", "local", "--", "false")
    assert "The environment local is paused" in outcome.err
    assert await environments(admin) == ["local"]
    listed = await terminal.run("alerts", "list", "--env", "production")
    assert "No alerts match" in listed.err


async def test_an_environment_of_hidden_sources_is_hidden_too(admin):
    await admin.restrict(odd.SOURCE)
    await (await admin.new_producer(environment="takeover")).ingest(run("load", "FAILED", 0))
    for caller, is_listed in ((admin, True), (await admin.new_user("eve"), False)):
        assert (
            {"name": "takeover"} in await caller.query("{ environments { name } }")
        ) is is_listed
