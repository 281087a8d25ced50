import random
from datetime import timedelta

import pytest

from tests.checking import CRITICAL, FAIL, WARN, in_suite, ran
from tests.odd import SOURCE, START, anomaly, check, job, oddrn, result, run, stamp, table

NAME = "entity { name } test { name }"
PLACE = f"""id {NAME} incident {{ id cause rootCause {{ {NAME} }} }} fold {{
    reason explanation path {{ name }} cause {{ {NAME} }} otherCauses {{ {NAME} }}
}}"""
CHAIN = [
    *(table(name, ["a", "b"]) for name in ("raw", "clean", "mart")),
    job("load", [], ["raw"]),
    job("tidy", ["raw"], ["clean"]),
    job("sum", ["clean"], ["mart"]),
    check("raw_ok", ["raw"]),
    check("mart_ok", ["mart"]),
]


def name_of(alert):
    return alert and (alert["test"] or alert["entity"])["name"].rpartition("/")[2]


async def places(caller):
    return {name_of(each): each for each in await caller.alerts(selection=PLACE, statuses=["OPEN"])}


async def roots(caller):
    found = await places(caller)
    return {name: name_of(each["incident"]["rootCause"]) for name, each in found.items()}


def failed(name, end, start=None):
    return run(name, "FAILED", end, start)


def worked(name, end, start=None):
    return run(name, "SUCCESS", end, start)


async def warn(admin, name, end):
    given = {"jobOddrn": oddrn(name), "runId": str(end), "status": "FAILED", "severity": "WARN"}
    runs = [{**given, "endedAt": stamp(end), "isTest": name.endswith("_ok")}]
    await admin.do("runsReport", input={"dataSourceOddrn": SOURCE, "runs": runs})


async def watch(admin, name):
    await admin.do("jobWatchSet", entityId=await admin.id_of(name), input={"cadenceSeconds": 5400})


@pytest.fixture(autouse=True)
async def chain(admin):
    await admin.ingest(*CHAIN)


async def test_an_alert_follows_a_failure_at_any_depth_and_says_why(admin):
    await admin.ingest(failed("load", 10))
    await admin.ingest(failed("sum", 20))
    found = await places(admin)
    assert await roots(admin) == {"load": "load", "sum": "load"}
    assert found["load"]["fold"] is None
    fold = found["sum"]["fold"]
    assert [each["name"] for each in fold["path"]] == ["load", "raw", "tidy", "clean", "sum"]
    assert (fold["reason"], name_of(fold["cause"])) == ("UPSTREAM", "load")
    assert fold["explanation"].startswith("load went bad upstream at 2027-01-03 12:10 UTC")


async def test_folding_hides_no_alert_from_a_list_or_a_count(admin):
    await admin.ingest(failed("load", 10), failed("tidy", 20), failed("sum", 30))
    incident_id = (await places(admin))["sum"]["incident"]["id"]
    assert await admin.open_on(incidentIds=[incident_id]) == ["load", "sum", "tidy"]
    assert (await admin.counts())["all"] == 3


async def test_what_was_failing_before_and_another_branch_stay_apart(admin):
    await admin.ingest(job("other", ["elsewhere"]), failed("sum", 5))
    await admin.ingest(failed("load", 10), failed("sum", 20), failed("other", 20))
    assert await roots(admin) == {"load": "load", "sum": "sum", "other": "other"}


async def test_a_follower_that_has_run_well_since_stays_apart(admin):
    await admin.ingest(failed("load", 10), worked("tidy", 20), failed("load", 25))
    await admin.ingest(failed("tidy", 30))
    assert await roots(admin) == {"load": "load", "tidy": "tidy"}


async def test_a_late_success_of_the_follower_takes_it_out_again(admin):
    await admin.ingest(failed("load", 10), failed("tidy", 30), failed("sum", 40))
    await admin.ingest(worked("tidy", 20))
    assert await roots(admin) == {"load": "load", "tidy": "tidy", "sum": "tidy"}


async def test_a_failure_that_was_fixed_before_the_run_began_is_not_its_cause(admin):
    await admin.ingest(failed("load", 10))
    await admin.ingest(worked("load", 15))
    await admin.ingest(failed("tidy", 20, start=12), failed("sum", 18, start=16))
    assert await roots(admin) == {"tidy": "load", "sum": "sum"}


async def test_a_failed_test_dates_from_the_write_that_it_found_bad(admin):
    await admin.ingest(worked("load", 10), failed("tidy", 20))
    incident_id = (await places(admin))["tidy"]["incident"]["id"]
    await admin.ingest(result("raw_ok", "FAILED", 60))
    assert await roots(admin) == {"raw_ok": "raw_ok", "tidy": "raw_ok"}
    assert (await places(admin))["raw_ok"]["incident"]["id"] == incident_id


async def test_a_write_that_is_reported_late_dates_the_test_again(admin):
    await admin.ingest(failed("tidy", 20), result("raw_ok", "FAILED", 60))
    assert (await roots(admin))["tidy"] == "tidy"
    await admin.ingest(worked("load", 10))
    assert (await roots(admin))["tidy"] == "raw_ok"


async def test_a_test_of_data_written_before_the_failure_stays_apart(admin):
    await admin.ingest(worked("sum", 5), failed("load", 10), result("mart_ok", "FAILED", 20))
    assert await roots(admin) == {"load": "load", "mart_ok": "mart_ok"}


async def test_a_test_that_finds_its_data_stale_follows_the_job_that_failed_since(admin):
    await admin.ingest(worked("sum", 5), result("mart_ok", "SUCCESS", 6), failed("load", 10))
    await admin.ingest(result("mart_ok", "FAILED", 20))
    assert (await roots(admin))["mart_ok"] == "load"


async def test_a_schema_change_dates_from_the_last_good_snapshot(server, admin):
    await admin.ingest(job("early", ["raw"]))
    await server.pass_time(hours=1)
    await admin.ingest(table("raw", ["a", "b"]))
    await server.pass_time(hours=1)
    minutes = (START + timedelta(minutes=30), START + timedelta(minutes=90))
    await admin.ingest(failed("early", minutes[0]), failed("tidy", minutes[1]))
    await admin.ingest(table("raw", ["a"]))
    assert await roots(admin) == {"raw": "raw", "tidy": "raw", "early": "early"}


async def test_a_job_that_failed_before_the_root_does_not_join_it_through_a_vague_test(admin):
    await admin.ingest(job("export", ["mart"]), result("mart_ok", "SUCCESS", 1))
    await admin.ingest(failed("export", 5), result("mart_ok", "FAILED", 20))
    assert (await roots(admin))["export"] == "mart_ok"
    await admin.ingest(failed("load", 10))
    assert await roots(admin) == {"load": "load", "mart_ok": "load", "export": "export"}


async def test_a_failed_job_does_not_cause_a_schema_change(admin):
    await admin.ingest(failed("load", START))
    await admin.ingest(table("clean", ["a"]))
    assert (await roots(admin))["clean"] == "clean"


async def test_an_overdue_job_dates_from_when_it_should_have_run(server, admin):
    await admin.ingest(job("early", ["raw"]))
    await admin.ingest(*(worked("load", START - timedelta(hours=n)) for n in range(4)))
    await watch(admin, "load")
    await server.pass_time(minutes=70)
    await admin.ingest(
        failed("early", START + timedelta(minutes=20)), failed("tidy", server.clock())
    )
    await server.pass_time(minutes=30)
    assert await roots(admin) == {"load": "load", "tidy": "load", "early": "early"}


async def test_the_failures_of_one_run_on_one_entity_belong_together(admin):
    await admin.ingest(*(check(name, ["mart"]) for name in "abc"))
    await ran(admin, a=WARN, b=CRITICAL)
    await ran(admin, c=FAIL)
    assert await roots(admin) == {"a": "b", "b": "b", "c": "c"}


async def test_tests_that_found_the_same_write_bad_belong_together(admin):
    await admin.ingest(check("also", ["raw"]), worked("load", 10), result("raw_ok", "FAILED", 11))
    await admin.ingest(result("also", "FAILED", 200))
    assert set((await roots(admin)).values()) == {"raw_ok"}


async def test_one_result_is_one_incident_on_all_of_its_datasets(admin):
    await admin.ingest(check("joins", ["lookup", "mart"]), failed("sum", 5))
    await admin.ingest(result("joins", "FAILED", 10))
    found = await admin.alerts(selection="incident { id }")
    assert (len(found), len({each["incident"]["id"] for each in found})) == (3, 1)


@pytest.mark.parametrize("order", [1, -1])
async def test_a_failed_parent_run_joins_its_failed_child(admin, order):
    members = {"entities_list": [oddrn("load"), oddrn("tidy")]}
    await admin.ingest(
        {"oddrn": oddrn("dag"), "name": "dag", "type": "DAG", "data_entity_group": members}
    )
    for each in [failed("tidy", 10), failed("dag", 11, start=1)][::order]:
        await admin.ingest(each)
    assert await roots(admin) == {"tidy": "tidy", "dag": "tidy"}


async def test_a_warning_can_cause_a_failed_test_but_no_failed_job_at_any_remove(admin):
    await admin.ingest(job("export", ["mart"]))
    await warn(admin, "raw_ok", 10)
    await admin.ingest(result("mart_ok", "FAILED", 20))
    assert (await roots(admin))["mart_ok"] == "raw_ok"
    await admin.ingest(failed("export", 30))
    assert await roots(admin) == {"raw_ok": "raw_ok", "mart_ok": "mart_ok", "export": "mart_ok"}


async def test_a_warning_that_escalates_becomes_the_cause(admin):
    await warn(admin, "raw_ok", 10)
    await admin.ingest(failed("tidy", 20))
    assert (await roots(admin))["tidy"] == "tidy"
    await admin.ingest(result("raw_ok", "FAILED", 30))
    assert (await roots(admin))["tidy"] == "raw_ok"


async def test_a_flapping_job_causes_no_failed_job(admin):
    for minute in range(5):
        await admin.ingest(run("load", "SUCCESS" if minute % 2 else "FAILED", minute))
    await admin.ingest(failed("tidy", 10))
    assert await roots(admin) == {"load": "load", "tidy": "tidy"}


async def test_a_halted_failure_is_still_the_cause_and_takes_its_place_when_it_opens(admin):
    await admin.ingest(job("sibling", ["raw"]))
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(failed("load", 10), failed("tidy", 20), failed("sibling", 20))
    incident, other = (each["incident"] for each in (await places(admin)).values())
    assert incident == other
    assert (incident["rootCause"], incident["cause"]) == (None, "load, whose alerts are halted")
    await admin.clear_halt("load", "FAILED_JOB")
    assert set((await roots(admin)).values()) == {"load"}
    assert (await places(admin))["load"]["incident"]["id"] == incident["id"]


async def test_a_halted_failure_that_has_recovered_causes_nothing(admin):
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(failed("load", 10))
    await admin.ingest(worked("load", 15), failed("tidy", 20))
    assert await roots(admin) == {"tidy": "tidy"}


async def test_a_late_cause_joins_incidents_and_their_ids_lead_to_the_survivor(admin):
    await admin.ingest(job("sibling", ["raw"]), failed("tidy", 20), failed("sibling", 20))
    before = {name: each["incident"]["id"] for name, each in (await places(admin)).items()}
    user = await admin.new_user("ana")
    await admin.do("incidentAssign", id=before["sibling"], userId=user.user_id)
    await admin.ingest(failed("load", 10))
    assert set((await roots(admin)).values()) == {"load"}
    survivor = {"id": before["sibling"], "assignee": {"name": "ana"}, "alertCount": 3}
    for each in before.values():
        assert await admin.node(each, "Incident", "id assignee { name } alertCount") == survivor


async def test_lineage_that_is_reported_after_the_failures_folds_them(admin):
    await admin.ingest(failed("load", 10), failed("report", 20))
    await admin.ingest(job("report", ["mart"]))
    assert (await roots(admin))["report"] == "load"


async def test_of_two_causes_the_nearest_then_the_latest_is_chosen_and_the_other_shown(admin):
    await admin.ingest(*(job(name, [], [f"{name}_out"]) for name in ("x", "y")))
    await admin.ingest(job("both", ["x_out", "y_out", "clean"]))
    await admin.ingest(failed("load", 1), failed("x", 9), failed("y", 8), failed("both", 20))
    fold = (await places(admin))["both"]["fold"]
    assert [name_of(each) for each in (fold["cause"], *fold["otherCauses"])] == ["x", "y", "load"]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_missing_input_is_a_likelier_cause_than_a_failed_test_on_another(admin, order):
    await admin.ingest(job("x", [], ["x_out"]), job("both", ["x_out", "raw"]), worked("load", 10))
    for each in [failed("x", 5), failed("both", 20), result("raw_ok", "FAILED", 11)][::order]:
        await admin.ingest(each)
    fold = (await places(admin))["both"]["fold"]
    assert [name_of(each) for each in (fold["cause"], *fold["otherCauses"])] == ["x", "raw_ok"]


async def test_a_bad_write_does_not_hide_behind_the_failure_that_it_ended(admin):
    await admin.ingest(failed("load", 10))
    await admin.ingest(worked("load", 20, start=15), result("raw_ok", "FAILED", 21))
    assert await roots(admin) == {"raw_ok": "raw_ok"}


async def test_a_bad_write_does_not_hide_behind_having_been_overdue(server, admin):
    await admin.ingest(worked("load", START))
    await watch(admin, "load")
    await server.pass_time(hours=2)
    now = server.clock()
    await admin.ingest(worked("load", now, now - timedelta(minutes=5)))
    await admin.ingest(result("raw_ok", "FAILED", now))
    await server.pass_time(minutes=1)
    assert await roots(admin) == {"raw_ok": "raw_ok"}


async def test_a_warning_holds_no_job_back(server, admin):
    await admin.ingest(worked("tidy", 5))
    await warn(admin, "raw_ok", 10)
    await watch(admin, "tidy")
    await server.pass_time(hours=2)
    assert await roots(admin) == {"raw_ok": "raw_ok", "tidy": "tidy"}


@pytest.mark.parametrize(
    ("expectation", "root"),
    [
        ({"type": "source_freshness"}, "load"),
        ({"category": "FRESHNESS_ANOMALY"}, "load"),
        ({"type": "not_null"}, "recent"),
    ],
)
async def test_a_test_of_age_that_passed_on_the_old_data_still_follows(admin, expectation, root):
    await admin.ingest(in_suite("recent", ["raw"], **expectation), worked("load", 5))
    await admin.ingest(failed("load", 10), result("recent", "SUCCESS", 20))
    await admin.ingest(result("recent", "FAILED", 30))
    assert (await roots(admin))["recent"] == root


async def test_a_test_of_age_that_passed_on_a_later_write_stays_apart(admin):
    await admin.ingest(in_suite("recent", ["clean"], type="freshness"), failed("load", 10))
    await admin.ingest(worked("tidy", 15), result("recent", "SUCCESS", 20))
    await admin.ingest(result("recent", "FAILED", 30))
    assert (await roots(admin))["recent"] == "recent"


async def test_what_never_passed_parts_from_a_distant_cause_after_a_day(admin):
    await admin.ingest(job("sibling", ["raw"]), job("known", ["clean"]), worked("known", -2_000))
    names = ("load", "sibling", "sum", "known")
    for at, root in ((-1_500, "load"), (-100, "load"), (0, "sum")):
        await admin.ingest(*(failed(name, at + n) for n, name in enumerate(names)))
        assert await roots(admin) == dict.fromkeys(names, "load") | {"sum": root}


def hourly(name, last):
    return [worked(name, last - 60 * n) for n in range(3)]


@pytest.mark.parametrize(("failed_at", "root"), [(30, "sum"), (70, "load")])
async def test_a_failure_crosses_no_job_before_that_is_due(admin, failed_at, root):
    await admin.ingest(*hourly("tidy", 5), failed("load", 10), failed("sum", failed_at))
    assert (await roots(admin))["sum"] == root


async def test_a_failure_goes_round_a_job_that_is_not_due_by_a_longer_path(admin):
    await admin.ingest(job("copy", ["raw"], ["copied"]), job("add", ["copied"], ["clean"]))
    await admin.ingest(*hourly("tidy", 5), failed("load", 10), failed("sum", 30))
    assert (await roots(admin))["sum"] == "load"


async def test_a_cause_that_cannot_have_arrived_gives_way_to_an_older_that_can(admin):
    await admin.ingest(job("x", [], ["raw"]), *hourly("tidy", 5), failed("x", 1))
    await admin.ingest(failed("load", 10), failed("sum", 30))
    assert (await roots(admin))["sum"] == "x"


@pytest.mark.parametrize(
    ("last", "late", "before", "after"), [(5, 20, "sum", "load"), (-55, 5, "load", "sum")]
)
async def test_a_late_report_of_a_run_in_between_is_taken_in(admin, last, late, before, after):
    await admin.ingest(*hourly("tidy", last), failed("load", 10), failed("sum", 30))
    assert (await roots(admin))["sum"] == before
    await admin.ingest(worked("tidy", late))
    assert (await roots(admin))["sum"] == after


async def test_a_cycle_of_lineage_has_one_root(admin):
    await admin.ingest(job("load", ["mart"], ["raw"]))
    await admin.ingest(failed("load", 10), failed("tidy", 10), failed("sum", 10))
    assert len(set((await roots(admin)).values())) == 1


async def test_an_anomaly_follows_a_recent_failure_and_not_a_chronic_one(admin):
    await admin.ingest(job("old", [], ["stock"]), failed("old", -5_000), failed("load", 10))
    await admin.fire(anomaly("mart", 20), anomaly("stock", 20))
    found = await roots(admin)
    assert (found["mart"], found["stock"]) == ("load", "stock")


async def test_a_hidden_cause_is_only_something_upstream(admin):
    await admin.restrict("//vault")
    await admin.ingest(job("//vault/pay", [], ["raw"]), failed("//vault/pay", 10), source="//vault")
    await admin.ingest(failed("tidy", 20))
    (seen,) = (await places(await admin.new_user("ana"))).values()
    assert (seen["incident"]["rootCause"], seen["incident"]["cause"]) == (
        None,
        "something upstream",
    )
    assert seen["fold"]["explanation"] == "It follows something upstream."
    assert "pay" not in str(seen)


async def test_another_replica_and_a_restart_fold_onto_what_is_stored(start_server, admin):
    replica = await start_server()
    await admin.ingest(failed("load", 10))
    await replica.admin.ingest(failed("tidy", 20))
    await (await start_server()).admin.ingest(failed("sum", 30))
    assert set((await roots(admin)).values()) == {"load"}


@pytest.mark.parametrize("seed", range(6))
async def test_the_order_of_arrival_does_not_change_the_roots(admin, seed):
    dice, found = random.Random(seed), []
    inputs = [dice.sample(range(n), min(n, dice.randint(1, 2))) for n in range(14)]
    times = dice.sample(range(200), 42)
    fates = [(dice.random() < 0.6, dice.random() < 0.5, dice.random() < 0.4) for _ in inputs]
    for copy in "pq":
        items = []
        for n, (reads, (fails, has_worked, is_bad)) in enumerate(zip(inputs, fates, strict=True)):
            first, second, third = sorted(times[3 * n : 3 * n + 3])
            name, written = f"{copy}{n}", f"{copy}t{n}"
            items.append(job(name, [f"{copy}t{each}" for each in reads], [written]))
            items += [worked(name, first)] * has_worked + [failed(name, second)] * fails
            items += [
                check(f"{name}_ok", [written]),
                result(f"{name}_ok", "FAILED", third),
            ] * is_bad
        if copy == "p":
            await admin.ingest(*items)
        else:
            await admin.ingest(*(each for each in items if "data_quality_test" in each))
            for each in dice.sample(items, len(items)):
                await admin.ingest(each)
        found.append({k[1:]: v[1:] for k, v in (await roots(admin)).items() if k[0] == copy})
    assert found[0] == found[1]
    assert any(name != root for name, root in found[0].items())
