import itertools
import random

import pytest

from tests.impact import (
    PLAN,
    RADIUS,
    VAULT,
    blocks,
    failed,
    first_incident,
    lineage,
    make_overdue,
    ok,
    pipeline,
    plan,
    reruns,
    resolve_all,
    state,
    warn,
)
from tests.odd import START, check, job, result, run, stamp, table

ALL = [(1, "load"), (2, "clean"), (3, "report")]


@pytest.fixture(autouse=True)
async def estate(admin):
    await admin.ingest(*pipeline(), ok("load", 1), ok("clean", 2), ok("report", 3))


async def storm(admin):
    await admin.ingest(failed("load", 10), ok("clean", 11), ok("report", 12))


async def bad_data(admin):
    await admin.ingest(check("t", ["raw"]), result("t", "SUCCESS", 4))
    await admin.ingest(ok("load", 10), ok("clean", 11), result("t", "FAILED", 13))


async def test_the_failed_root_comes_first_and_green_readers_follow_in_order(admin):
    await storm(admin)
    assert await plan(admin) == ALL
    load, clean, _ = await reruns(admin)
    assert (load["reason"], load["isReady"]) == ("FAILED", True)
    assert (clean["reason"], clean["isReady"]) == ("RAN_ON_BAD_INPUT", False)
    assert clean["explanation"] == "It ran while raw was bad or stale."
    assert clean["lastRanAt"] == stamp(11)


async def test_it_shrinks_with_each_rerun_after_the_incident_has_closed(admin):
    await storm(admin)
    await admin.ingest(ok("load", 20))
    assert await first_incident(admin, "status") == "CLOSED"
    assert await plan(admin) == [(1, "clean"), (2, "report")]
    await admin.ingest(ok("clean", 21))
    assert await plan(admin) == [(1, "report")]
    await admin.ingest(ok("report", 22))
    assert await plan(admin) == []


async def test_jobs_that_can_run_in_parallel_share_a_step(admin):
    await admin.ingest(job("audit", ["raw"], ["log"]), ok("audit", 11))
    await storm(admin)
    assert await plan(admin) == [(1, "load"), (2, "audit"), (2, "clean"), (3, "report")]
    assert (await first_incident(admin, PLAN))["stepCount"] == 3


async def test_a_rerun_before_its_input_was_rebuilt_does_not_count(admin):
    await storm(admin)
    await admin.ingest(ok("load", 20), ok("report", 21), ok("clean", 22))
    assert await plan(admin) == [(1, "report")]


async def test_a_rerun_that_began_before_the_fix_ended_does_not_count(admin):
    await storm(admin)
    await admin.ingest(ok("load", 20), ok("clean", 25, start=19))
    assert await plan(admin) == [(1, "clean"), (2, "report")]


@pytest.mark.parametrize("status", ["FAILED", "ABORTED", "SKIPPED", "RUNNING"])
async def test_only_a_success_is_a_rerun(admin, status):
    await storm(admin)
    await admin.ingest(ok("load", 20), run("clean", status, 21))
    assert await plan(admin) == [(1, "clean"), (2, "report")]


async def test_a_job_that_did_not_run_is_not_listed_and_spoils_nothing(admin):
    await admin.ingest(failed("load", 10), ok("report", 12))
    assert await plan(admin) == [(1, "load")]


async def test_a_job_that_never_reports_runs_shields_nothing(admin):
    await admin.ingest(job("quiet", ["raw"], ["copy"]), job("use", ["copy"], ["out"]))
    await admin.ingest(failed("load", 10), ok("use", 12))
    assert await plan(admin) == [(1, "load"), (2, "use")]


async def test_a_view_shields_nothing_although_it_has_runs(admin):
    await admin.ingest(job("v", ["raw"], kind="VIEW"), ok("v", 2), job("use", ["v"], ["out"]))
    await admin.ingest(failed("load", 10), ok("use", 12))
    assert await plan(admin) == [(1, "load"), (2, "use")]


async def test_a_job_that_first_ran_after_the_fix_on_a_spoiled_input_is_listed(admin):
    await admin.ingest(failed("load", 10), ok("clean", 11), ok("load", 20), ok("report", 21))
    assert await plan(admin) == [(1, "clean"), (2, "report")]


async def test_resolving_the_alert_fixes_nothing(admin):
    await storm(admin)
    await resolve_all(admin)
    assert await plan(admin) == ALL


async def test_a_failure_that_is_corrected_leaves_nothing_to_rerun(admin):
    await storm(admin)
    await admin.ingest(ok("load", 10))
    assert await plan(admin) == []


async def test_a_halted_root_is_in_the_plan(admin):
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(failed("load", 10), failed("clean", 11))
    assert await plan(admin) == [(1, "load"), (2, "clean")]


async def test_bad_data_lists_its_writer_and_those_who_read_it_before_the_test(admin):
    await bad_data(admin)
    assert await plan(admin) == [(1, "load"), (2, "clean")]
    assert (await reruns(admin))[0]["reason"] == "WROTE_BAD_DATA"


async def test_the_fix_of_bad_data_is_the_writers_rerun_and_not_the_tests(admin):
    await bad_data(admin)
    await admin.ingest(ok("load", 20), ok("clean", 21))
    assert await plan(admin) == []
    await admin.ingest(result("t", "SUCCESS", 22))
    assert await plan(admin) == []


async def test_a_rewrite_that_fails_the_test_again_was_no_fix(admin):
    await bad_data(admin)
    await admin.ingest(ok("load", 20), ok("clean", 21), result("t", "FAILED", 22))
    assert await plan(admin) == [(1, "load"), (2, "clean")]


async def test_data_that_was_mended_in_place_needs_only_its_readers_rerun(admin):
    await bad_data(admin)
    await admin.ingest(result("t", "SUCCESS", 20))
    assert await plan(admin) == [(1, "clean")]


async def test_a_warning_about_data_asks_for_no_rerun(admin):
    await admin.ingest(check("t", ["raw"]), ok("load", 10), ok("clean", 11))
    await warn(admin, "t", 13)
    assert await plan(admin) == []


async def test_a_schema_change_lists_the_readers_of_the_column_until_they_run_after_it(
    server, admin
):
    await admin.ingest(job("audit", ["raw"], ["log"]))
    await state(admin, lineage("orders", text="raw:note"), lineage("log", id="raw:id"))
    server.clock.advance(hours=1)
    await admin.ingest(ok("clean", server.clock()), ok("audit", server.clock()))
    server.clock.advance(hours=1)
    await admin.ingest(table("raw", ["id", "amount"]))
    assert await plan(admin) == [(1, "clean")]
    await resolve_all(admin)
    assert await plan(admin) == [(1, "clean")]
    await admin.ingest(ok("clean", server.clock()))
    assert await plan(admin) == []


async def test_an_overdue_job_is_listed_with_those_that_ran_without_it(server, admin):
    await make_overdue(server, "load")
    await admin.ingest(ok("clean", START))
    assert [each["reason"] for each in await reruns(admin)] == ["OVERDUE", "RAN_ON_BAD_INPUT"]
    await admin.ingest(ok("load", server.clock()))
    assert await plan(admin) == [(1, "clean")]


async def test_a_job_that_reads_what_it_writes_is_cleared_by_one_rerun(admin):
    await admin.ingest(job("clean", ["raw", "orders"], ["orders"]))
    await storm(admin)
    assert await plan(admin) == ALL
    await admin.ingest(ok("load", 20), ok("clean", 21), ok("report", 22))
    assert await plan(admin) == []


async def test_a_longer_cycle_is_cleared_by_going_round_once(admin):
    await admin.ingest(job("load", ["sales"], ["raw"]))
    await bad_data(admin)
    await admin.ingest(ok("report", 14))
    assert await plan(admin) == ALL
    await admin.ingest(ok("load", 20), ok("clean", 21), ok("report", 22))
    assert await plan(admin) == []


async def test_a_job_that_rewrites_a_table_in_place_spoils_it_for_its_readers(admin):
    await admin.ingest(job("dedupe", ["raw"], ["raw"]))
    await admin.ingest(failed("load", 10), ok("dedupe", 11), ok("load", 20), ok("clean", 21))
    assert await plan(admin) == [(1, "dedupe"), (2, "clean")]


async def test_what_the_old_root_spoiled_stays_listed_after_a_promotion(server, admin):
    await admin.ingest(job("audit", ["raw"], ["log"]))
    await admin.ingest(failed("load", 10), failed("clean", 11), ok("audit", 11), ok("report", 12))
    await admin.ingest(ok("load", 20))
    await server.pass_time(hours=2)
    assert await first_incident(admin, "rootCause { entity { name } }") == {
        "entity": {"name": "clean"}
    }
    assert await plan(admin) == [(1, "audit"), (1, "clean"), (2, "report")]


async def test_a_reader_is_found_behind_a_job_with_more_runs_than_are_loaded(admin, monkeypatch):
    monkeypatch.setattr("domain.impact.reruns._MOST_RUNS", 3)
    await storm(admin)
    await admin.ingest(*(ok(name, at) for name in ("load", "clean") for at in range(20, 30)))
    assert await plan(admin) == [(1, "report")]


@pytest.mark.parametrize("seed", range(4))
async def test_following_the_plan_passes_every_gate_and_empties_it_in_any_lineage(admin, seed):
    dice, minutes, names = random.Random(seed), itertools.count(10), [f"j{n}" for n in range(10)]
    tables = ["raw", *(f"t{n}" for n in range(10))]
    for n, name in enumerate(names, 1):
        # Every other seed has cycles.
        inputs = {dice.choice(tables[:n]), dice.choice(tables if seed % 2 else tables[:n])}
        await admin.ingest(job(name, sorted(inputs), [tables[n]]), ok(name, 2))
    await admin.ingest(failed("load", next(minutes)))
    await admin.ingest(*(ok(name, next(minutes)) for name in dice.choices(names, k=30)))
    for _, name in await plan(admin):
        assert await blocks(admin, name) == []
        await admin.ingest(ok(name, next(minutes)))
    assert await plan(admin) == []
    assert [each for name in tables for each in await blocks(admin, name)] == []


async def test_a_deleted_job_leaves_the_plan(admin):
    await storm(admin)
    await admin.do("entityDelete", id=await admin.id_of("report"))
    assert await plan(admin) == ALL[:2]


async def test_a_hidden_job_takes_no_step_and_is_only_something_upstream(admin):
    await admin.restrict(VAULT)
    secret = [job(f"{VAULT}/j", ["raw"], [f"{VAULT}/t"]), ok(f"{VAULT}/j", 11)]
    await admin.ingest(*secret, source=VAULT)
    await admin.ingest(job("use", [f"{VAULT}/t"], ["out"]), failed("load", 10), ok("use", 12))
    ana = await admin.new_user("ana")
    assert await plan(ana) == [(1, "load"), (2, "use")]
    explanation = (await reruns(ana))[1]["explanation"]
    assert explanation == "It ran while something upstream was bad or stale."


async def test_twenty_incidents_take_as_many_statements_as_two(server, admin, monkeypatch):
    readers = server.service.store.database.readers
    statements, counts, scalar = [], [], readers.scalar
    monkeypatch.setattr(readers, "scalar", lambda *given: statements.append(1) or scalar(*given))
    for size in (2, 20):
        await admin.ingest(*(failed(f"j{n}", 10) for n in range(size)))
        statements.clear()
        await admin.query(f"{{ incidents(first: 20) {{ nodes {{ {PLAN} {RADIUS} }} }} }}")
        counts.append(len(statements))
    assert counts[0] == counts[1] > 0
