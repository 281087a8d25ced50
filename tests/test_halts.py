from datetime import timedelta

import pytest

from tests.odd import SOURCE, START, anomaly, check, job, result, run, stamp, table

IN_FORCE = """{ haltsInForce { nodes {
  ... on Halt { type entity { name } setBy { name } }
  ... on MaintenanceWindow { reason }
} } }"""


@pytest.mark.parametrize(
    ("duration", "minutes"),
    [("HALF_HOUR", 30), ("HOUR", 60), ("THREE_HOURS", 180), ("DAY", 1440), ("WEEK", 10080)],
)
async def test_what_still_fails_opens_when_the_halt_ends(server, admin, duration, minutes):
    await admin.ingest(job("load"))
    await admin.halt("load", "FAILED_JOB", duration)
    await admin.ingest(run("load", "FAILED", 1))
    await server.pass_time(minutes=minutes, seconds=-1)
    assert await admin.alerts() == []
    await server.pass_time(seconds=1)
    assert await admin.open_on() == ["load"]
    assert (await admin.entity("load", "haltConfig { halts { type } }"))["haltConfig"][
        "halts"
    ] == []


async def test_the_running_server_notices_the_end_by_itself(server, admin):
    await admin.ingest(job("load"))
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(run("load", "FAILED", 1))
    async with admin.subscribe() as stream:
        await stream.next()
        server.clock.advance(hours=1)
        assert [each["kind"] for each in await stream.events(1)] == ["OPENED"]


async def test_holds_occurrences_and_other_types_not_and_clearing_releases(admin):
    await admin.ingest(job("load", ["a"]), run("load", "FAILED", 1))
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(job("load"), run("load", "FAILED", 2), run("load", "FAILED", 3))
    counts = {each["type"]: each["occurrenceCount"] for each in await admin.alerts()}
    assert counts == {"FAILED_JOB": 1, "BACKWARDS_INCOMPATIBLE_SCHEMA": 1}
    await admin.clear_halt("load", "FAILED_JOB")
    assert (await admin.alerts(types=["FAILED_JOB"]))[0]["occurrenceCount"] == 2


async def test_never_holds_a_recovery_and_what_recovered_does_not_open(server, admin):
    await admin.ingest(run("load", "FAILED", 1))
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(run("load", "SUCCESS", 2))
    await admin.ingest(run("load", "FAILED", 3))
    await admin.ingest(run("load", "SUCCESS", 4))
    await server.pass_time(hours=2)
    assert [each["statusReason"] for each in await admin.alerts()] == ["RECOVERED"]


async def test_what_a_person_resolved_stays_resolved_when_a_halt_ends(server, admin):
    await admin.ingest(run("before", "FAILED", 1), run("during", "FAILED", 2))
    await admin.fire(anomaly("during", 0))
    during, before, anomalous = await admin.alerts()
    await admin.do("alertResolve", id=before["id"])
    await admin.halt("before", "FAILED_JOB")
    await admin.halt("during", "FAILED_JOB")
    await admin.halt("during", "DISTRIBUTION_ANOMALY")
    await admin.ingest(run("during", "FAILED", 3))
    await admin.fire(anomaly("during", 3))
    await admin.do("alertsResolve", ids=[during["id"], anomalous["id"]])
    await server.pass_time(hours=2)
    assert await admin.open_on() == []


async def test_a_halt_on_a_test_holds_all_its_datasets_and_one_on_a_dataset_only_that(admin):
    await admin.ingest(check("one", ["a", "b"]), check("two", ["c", "d"]))
    await admin.halt("one", "FAILED_DQ_TEST")
    await admin.halt("c", "FAILED_DQ_TEST")
    await admin.ingest(result("one", "FAILED", 1), result("two", "FAILED", 1))
    assert await admin.open_on() == ["d"]
    await admin.clear_halt("c", "FAILED_DQ_TEST")
    await admin.clear_halt("one", "FAILED_DQ_TEST")
    assert [each["occurrenceCount"] for each in await admin.open_alerts()] == [1, 1, 1, 1]


async def test_holds_anomalies_and_opens_only_those_that_still_fire(server, admin):
    await admin.ingest(table("t"))
    await admin.halt("t", "DISTRIBUTION_ANOMALY")
    await admin.fire(anomaly("t", 1), anomaly("t", 1, fingerprint="over", alertname="Over"))
    await admin.fire(anomaly("t", 1, end=2, fingerprint="over", alertname="Over"))
    assert await admin.alerts() == []
    await server.pass_time(hours=1)
    assert [each["summary"][:8] for each in await admin.alerts()] == ["RowCount"]


async def test_a_held_schema_change_stays_in_the_activity(server, admin):
    await admin.ingest(job("load", ["a"]))
    await admin.halt("load", "BACKWARDS_INCOMPATIBLE_SCHEMA")
    await admin.ingest(job("load"))
    await server.pass_time(hours=2)
    assert await admin.alerts() == []
    entity = await admin.entity("load", "activity { nodes { kind isHeld findings { kind } } }")
    activity = {each.pop("kind"): each for each in entity["activity"]["nodes"]}
    assert activity["SCHEMA_BROKEN"] == {"isHeld": True, "findings": [{"kind": "SOURCE_DROPPED"}]}
    assert "HALTS_CHANGED" in activity


async def test_a_stale_version_or_a_bad_end_is_refused_and_unlisted_types_stay(admin):
    await admin.ingest(job("load"))
    entity_id = await admin.id_of("load")
    await admin.halt("load", "FAILED_JOB")

    def change(version, ends_at):
        halts = [{"type": "DISTRIBUTION_ANOMALY", "until": {"endsAt": stamp(ends_at)}}]
        return {"entityId": entity_id, "input": {"expectedVersion": version, "halts": halts}}

    later = START + timedelta(hours=5)
    assert await admin.refusal("haltConfigUpdate", **change(0, later)) == "STALE_VERSION"
    assert await admin.refusal("haltConfigUpdate", **change(1, START)) == "INVALID"
    config = await admin.do(
        "haltConfigUpdate", "haltConfig { version halts { endsAt } }", **change(1, later)
    )
    ends = [stamp(START + timedelta(hours=1)), stamp(later)]
    assert config == {"version": 2, "halts": [{"endsAt": each} for each in ends]}


async def open_window(caller, **window):
    window = {"until": {"duration": "HOUR"}, "reason": "Upgrade", **window}
    return (await caller.do("maintenanceWindowCreate", "maintenanceWindow { id }", input=window))[
        "id"
    ]


async def test_a_window_holds_a_source_from_its_start_to_its_end(server, admin):
    await admin.register(SOURCE)
    source_id = (await admin.named("dataSources"))["source"]
    starts_at = stamp(START + timedelta(hours=1))
    await open_window(admin, target={"dataSourceId": source_id}, startsAt=starts_at)
    await admin.ingest(run("early", "FAILED", 1))
    await server.pass_time(hours=1)
    await admin.ingest(run("held", "FAILED", 1))
    await admin.ingest(run("//elsewhere/free", "FAILED", 1), source="//elsewhere")
    assert await admin.open_on() == ["early", "free"]
    await server.pass_time(hours=1)
    assert await admin.open_on() == ["early", "free", "held"]


async def test_a_window_holds_a_tag_for_as_long_as_an_entity_has_it(server, admin):
    await admin.ingest(job("a", tags=["old"]))
    await open_window(admin, target={"tagId": (await admin.named("tags"))["old"]})
    await admin.ingest(job("b", tags=["old"]), run("a", "FAILED", 1), run("b", "FAILED", 1))
    await server.pass_time(seconds=1)
    assert await admin.open_on() == []
    await admin.ingest(job("a"))
    await server.pass_time(seconds=1)
    assert await admin.open_on() == ["a"]


async def test_a_window_holds_all_downstream_even_by_edges_of_the_same_batch(admin):
    await admin.ingest(job("above", [], ["t1"]), job("first", ["t1"], ["t2"]))
    window = await open_window(admin, target={"downstreamOfEntityId": await admin.id_of("t1")})
    failures = [run(name, "FAILED", 1) for name in ("above", "first", "new", "newer")]
    await admin.ingest(job("newer", ["t3"]), job("new", ["t2"], ["t3"]), *failures)
    assert await admin.open_on() == ["above"]
    await admin.do("maintenanceWindowEnd", id=window)
    assert await admin.open_on() == ["above", "first", "new", "newer"]


async def test_one_query_lists_every_halt_in_force(server, admin):
    await admin.ingest(job("load"))
    await admin.halt("load", "FAILED_JOB", "HALF_HOUR")
    await open_window(admin, target={"downstreamOfEntityId": await admin.id_of("load")})
    halt = {"type": "FAILED_JOB", "entity": {"name": "load"}, "setBy": {"name": "admin"}}
    assert (await admin.query(IN_FORCE))["nodes"] == [halt, {"reason": "Upgrade"}]
    await server.pass_time(minutes=30)
    assert (await admin.query(IN_FORCE))["nodes"] == [{"reason": "Upgrade"}]
