"""What a laptop says of tables and lineage changes nothing for production."""

import pytest

from tests import odd
from tests.odd import anomaly, check, job, result, run
from tests.openlineage import columns, emit, entity, event, summaries, table, table_name
from tests.rules import add_rule, on

DROP = {"lifecycleStateChange": "DROP"}


@pytest.fixture
async def laptop(admin):
    return await admin.new_producer(environment="dev")


def wrote(name, minutes, **facets):
    return event("COMPLETE", "load", f"r{minutes}", minutes, outputs=[table(name, **facets)])


async def is_deleted(caller, name):
    return (await entity(caller, table_name(name), "deletedAt"))["deletedAt"] is not None


async def test_a_laptop_drops_only_a_table_that_production_has_no_use_for(admin, laptop):
    await emit(laptop, wrote("watched", 0), wrote("read", 0), wrote("own", 0))
    await admin.fire(*(anomaly(None, entity_oddrn=table_name(n)) for n in ("watched", "unseen")))
    reader = job("report")
    reader["data_transformer"]["inputs"] = [table_name("read")]
    await admin.ingest(reader)
    names = ("watched", "unseen", "read", "own")
    await emit(laptop, *(wrote(name, 1, lifecycleStateChange=DROP) for name in names))
    assert [name for name in names if await is_deleted(admin, name)] == ["own"]
    assert len(await admin.open_alerts()) == 2

    await emit(admin, event("START", "copy", "r", 2, ["own"]))
    assert not await is_deleted(admin, "own")


async def test_a_laptop_does_not_restore_what_production_deleted(admin, laptop):
    await admin.ingest(odd.table("t"), check("c", ["t"]), result("c", "FAILED", 0))
    await emit(admin, wrote("u", 0), wrote("u", 1, lifecycleStateChange=DROP))
    await admin.do("entityDelete", id=await admin.id_of("t"))
    await laptop.ingest(check("c", ["t"]), result("c", "SUCCESS", 24 * 60 + 1))
    await laptop.fire(anomaly(None, start=24 * 60, entity_oddrn=table_name("u")))
    assert await summaries(admin) == []
    assert await is_deleted(admin, "u")


async def test_a_laptop_gives_a_table_of_production_no_other_name(admin, laptop):
    await emit(admin, wrote("orders", 0))
    renamed = {"lifecycleStateChange": "RENAME", "previousIdentifier": table("orders")}
    await emit(
        laptop,
        wrote("backup", 1, lifecycleStateChange=renamed),
        wrote("orders", 2, symlinks={"identifiers": [table("refunds")]}),
        wrote("copy", 3, symlinks={"identifiers": [table("orders")]}),
    )
    found = await entity(admin, table_name("orders"), "aliases deletedAt")
    assert found == {"aliases": [], "deletedAt": None}


@pytest.mark.parametrize("is_joined_first", [True, False])
async def test_a_laptops_job_does_not_join_two_failures_of_production(
    admin, laptop, is_joined_first
):
    await admin.ingest(job("first", [], ["a"]), job("second", ["b"]))
    bridge = (job("bridge", ["a"], ["b"]), run("bridge", "SUCCESS", 1.5))
    if is_joined_first:
        await laptop.ingest(*bridge)
    await admin.ingest(run("first", "FAILED", 1), run("second", "FAILED", 2))
    await laptop.ingest(*bridge)
    found = await admin.open_alerts(selection="incident { id } blastRadius { totalCount }")
    assert len({each["incident"]["id"] for each in found}) == 2
    assert sorted(each["blastRadius"]["totalCount"] for each in found) == [0, 1]


async def test_a_laptops_job_carries_no_window_gate_or_message_of_production(notifying, laptop):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True, downstreamDepth=5)
    await notifying.person("ana", owners=["bi"])
    await admin.ingest(job("first", [], ["a"]), job("second", ["b"], owner="bi"), odd.table("b"))
    await laptop.ingest(job("bridge", ["a"], ["b"]))
    await add_rule(admin, "PIPELINE", "DOWNSTREAM_OWNERS", **on("FAILED"))
    await admin.ingest(run("first", "FAILED", 24 * 60))
    assert await notifying.mailed() == []
    assert "bridge" not in str(hook.accepted)
    gate = "query ($oddrn: String!) { gate(oddrn: $oddrn) { isSafe } }"
    assert await admin.query(gate, oddrn=odd.oddrn("b")) == {"isSafe": True}

    window = {"until": {"duration": "HOUR"}, "reason": "Upgrade"}
    target = {"downstreamOfEntityId": await admin.id_of("a")}
    await admin.do("maintenanceWindowCreate", input={**window, "target": target})
    await admin.ingest(run("second", "FAILED", 24 * 60))
    await laptop.ingest(run("bridge", "FAILED", 24 * 60))
    assert await summaries(admin) == ["Job first failed.", "Job second failed."]


async def test_a_laptops_column_lineage_does_not_narrow_what_production_breaks(admin, laptop):
    await emit(admin, wrote("a", 0, schema=columns(x="int", y="int")))
    await emit(admin, event("COMPLETE", "copy", "r", 0, ["a"], ["b"]))
    reads = {"fields": {"x": {"inputFields": [{**table("a"), "field": "x"}]}}}
    await emit(laptop, wrote("b", 1, columnLineage=reads))
    await emit(admin, wrote("a", 2, schema=columns(x="int")))
    (alert,) = await admin.open_alerts(selection="blastRadius { totalCount }")
    assert alert["blastRadius"] == {"totalCount": 2}
