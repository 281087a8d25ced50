"""Failed jobs and failed tests."""

import asyncio
import random
from datetime import timedelta

import pytest

from tests.odd import SOURCE, START, check, job, oddrn, result, run, stamp, table


async def occurrences_of_the_alert(admin):
    (alert,) = await admin.alerts()
    selection = "occurrences(first: 500) { nodes { number description } }"
    return (await admin.node(alert["id"], "Alert", selection))["occurrences"]["nodes"]


async def test_failures_gather_until_a_success_and_a_later_one_opens_anew(admin):
    await admin.ingest(job("load"), run("load", "FAILED", 1, reason="Disk full\nTraceback"))
    await admin.ingest(run("load", "BROKEN", 2))
    (first,) = await admin.alerts()
    assert (first["type"], first["status"], first["occurrenceCount"]) == ("FAILED_JOB", "OPEN", 2)
    assert (first["openedAt"], first["lastOccurredAt"]) == (stamp(1), stamp(2))

    await admin.ingest(run("load", "SUCCESS", 3))
    await admin.ingest(run("load", "FAILED", 4, reason="Disk full\nTraceback"))
    new, old = await admin.alerts()
    assert (old["id"], old["status"]) == (first["id"], "RESOLVED_AUTOMATICALLY")
    assert (old["statusReason"], old["statusUpdatedBy"]) == ("RECOVERED", None)
    assert (new["status"], new["summary"]) == ("OPEN", "Job load failed: Disk full")


@pytest.mark.parametrize("status", ["SKIPPED", "ABORTED", "RUNNING", "UNKNOWN", "OTHER"])
async def test_other_statuses_neither_open_nor_resolve(admin, status):
    await admin.ingest(run("a", "FAILED", 1))
    await admin.ingest(run("a", status, 2), run("b", status, 2))
    assert [(each["status"], each["occurrenceCount"]) for each in await admin.alerts()] == [
        ("OPEN", 1)
    ]


async def test_a_repeated_run_changes_nothing_even_after_its_alert_was_resolved(admin):
    failure = run("load", "FAILED", 1)
    await admin.ingest(failure)
    before = await admin.page()
    await admin.ingest(failure, failure)
    assert await admin.page() == before

    await admin.do("alertResolve", id=before["nodes"][0]["id"])
    await admin.ingest(failure)
    assert [each["status"] for each in await admin.alerts()] == ["RESOLVED"]


async def test_an_old_success_that_arrives_late_resolves_nothing(admin):
    await admin.ingest(run("load", "FAILED", 10))
    await admin.ingest(run("load", "SUCCESS", 5), run("load", "FAILED", 3))
    (alert,) = await admin.alerts()
    assert (alert["status"], alert["occurrenceCount"]) == ("OPEN", 1)
    history = await admin.entity("load", "runs { nodes { status } }")
    assert [each["status"] for each in history["runs"]["nodes"]] == ["FAILED", "SUCCESS", "FAILED"]


async def test_at_the_same_time_a_failure_comes_last(admin):
    await admin.ingest(run("a", "FAILED", 1, run_id="x"), run("b", "SUCCESS", 1, run_id="y"))
    await admin.ingest(run("a", "SUCCESS", 1, run_id="y"), run("b", "FAILED", 1, run_id="x"))
    assert await admin.open_on() == ["a", "b"]


async def test_runs_in_one_batch_add_their_occurrences_in_the_order_they_ran(admin):
    await admin.ingest(*(run("load", "FAILED", n, reason=f"try {n}") for n in (3, 1, 2)))
    texts = [each["description"][-5:] for each in await occurrences_of_the_alert(admin)]
    assert texts == ["try 3", "try 2", "try 1"]


async def test_an_episode_within_one_batch_is_stored_resolved_and_is_no_news(admin, sql):
    async with admin.subscribe(filter={"statuses": ["OPEN"]}) as open_list:
        await open_list.next()
        await admin.ingest(run("load", "SUCCESS", 2), run("load", "FAILED", 1))
        await admin.ingest(run("other", "FAILED", 1))
        (event,) = await open_list.events(1)
    assert event["alert"]["entity"]["oddrn"] == oddrn("other")
    assert (await admin.alerts())[1]["status"] == "RESOLVED_AUTOMATICALLY"
    flags = await sql.fetch(
        "SELECT body->>'is_history' FROM events WHERE body->>'of' = 'AlertChange'"
    )
    assert [row[0] for row in flags] == ["true", None]


async def test_an_episode_that_spans_slices_is_no_news_either(admin, sql):
    failures = [run("load", "FAILED", n / 10) for n in range(2500)]
    await admin.ingest(*failures, run("load", "SUCCESS", 300))
    (alert,) = await admin.alerts()
    assert (alert["status"], alert["occurrenceCount"]) == ("RESOLVED_AUTOMATICALLY", 2500)
    opened = "SELECT body->>'is_history' FROM events WHERE body->>'kind' = 'OPENED'"
    assert await sql.fetchval(opened) == "true"


async def test_a_success_then_a_failure_in_one_batch_replace_the_open_alert(admin):
    await admin.ingest(run("load", "FAILED", 1))
    await admin.ingest(run("load", "SUCCESS", 2), run("load", "FAILED", 3))
    assert [each["status"] for each in await admin.alerts()] == ["OPEN", "RESOLVED_AUTOMATICALLY"]


async def test_one_oddrn_with_a_new_start_is_a_new_run(admin):
    await admin.ingest(result("rows", "FAILED", 1, run_id="nightly"))
    await admin.ingest(result("rows", "SUCCESS", 2, run_id="nightly"))
    await admin.ingest(result("rows", "FAILED", 1, run_id="nightly"))
    assert await admin.open_on() == []


async def test_a_finished_report_beats_an_unfinished_one_in_either_order(admin):
    await admin.ingest(run("a", "RUNNING", None, 1), run("b", "FAILED", 2, 1))
    await admin.ingest(run("a", "FAILED", 2, 1), run("b", "RUNNING", None, 1))
    assert await admin.open_on() == ["a", "b"]
    assert len((await admin.entity("b", "runs { nodes { name } }"))["runs"]["nodes"]) == 1


@pytest.mark.parametrize(
    ("status", "reason"), [("SUCCESS", "RECOVERED"), ("ABORTED", "RUN_CORRECTED")]
)
async def test_another_status_at_the_same_end_is_a_correction(admin, status, reason):
    await admin.ingest(run("load", "SUCCESS", 1))
    await admin.ingest(run("load", "FAILED", 2))
    await admin.ingest(run("load", status, 2))
    assert [each["statusReason"] for each in await admin.alerts()] == [reason]


async def test_a_time_in_the_future_is_replaced_once_by_the_time_of_receipt(server, admin):
    from_the_future = run("load", "FAILED", START + timedelta(days=400))
    await admin.ingest(from_the_future)
    assert (await admin.alerts())[0]["openedAt"] == stamp(START)
    server.clock.advance(minutes=10)
    await admin.ingest(run("load", "SUCCESS", START + timedelta(minutes=5)))
    await admin.ingest(from_the_future)
    assert await admin.open_on() == []


async def test_a_test_alerts_on_each_of_its_datasets_and_each_test_on_its_own(admin):
    await admin.ingest(check("keys", ["orders", "users"]), check("nulls", ["orders"]))
    await admin.ingest(result("keys", "FAILED", 1), result("nulls", "FAILED", 1))
    assert await admin.open_on() == ["orders", "orders", "users"]
    await admin.ingest(result("keys", "SUCCESS", 2))
    (alert,) = await admin.open_alerts()
    assert (alert["test"]["name"], alert["summary"]) == ("nulls", "Test nulls failed on orders.")


async def test_an_alert_lands_on_a_placeholder_that_the_table_later_fills(admin):
    await admin.ingest(check("nulls", ["orders"]), result("nulls", "FAILED", 1))
    (before,) = await admin.alerts()
    await admin.ingest(table("orders"))
    (after,) = await admin.alerts()
    assert (before["entity"]["isPlaceholder"], before["entity"]["name"]) == (True, oddrn("orders"))
    assert (after["id"], after["entity"]["name"]) == (before["id"], "orders")


async def test_a_test_alerts_on_itself_until_its_datasets_are_known_and_follows_them(admin):
    await admin.ingest(result("nulls", "FAILED", 1))
    assert await admin.open_on() == ["nulls"]
    await admin.ingest(check("nulls", ["orders"]))
    assert await admin.open_on() == ["orders"]
    await admin.ingest(check("nulls", ["users"]))
    assert await admin.open_on() == ["users"]
    closed = await admin.alerts(statuses=["RESOLVED_AUTOMATICALLY"])
    assert [each["statusReason"] for each in closed] == ["TEST_MOVED", "TEST_MOVED"]


async def test_a_test_that_moves_and_passes_in_one_batch_opens_nothing(admin):
    await admin.ingest(check("nulls", ["orders"]), result("nulls", "FAILED", 1))
    await admin.ingest(check("nulls", ["users"]), result("nulls", "SUCCESS", 2))
    assert [each["statusReason"] for each in await admin.alerts()] == ["RECOVERED"]


async def test_an_alert_keeps_its_first_and_last_100_occurrences_and_an_exact_count(admin):
    await admin.ingest(*(run("load", "FAILED", n) for n in range(150)))
    await admin.ingest(*(run("load", "FAILED", n) for n in range(150, 420)))
    await admin.ingest(run("load", "FAILED", 420))
    assert (await admin.alerts())[0]["occurrenceCount"] == 421
    numbers = [each["number"] for each in await occurrences_of_the_alert(admin)]
    assert numbers == [*range(421, 321, -1), *range(100, 0, -1)]


async def test_twenty_clients_on_two_replicas_report_one_new_job_at_once(admin, start_server):
    callers = [admin, (await start_server()).admin] * 10
    await asyncio.gather(*(each.ingest(job("new"), run("new", "FAILED", 1)) for each in callers))
    (alert,) = await admin.alerts()
    assert alert["occurrenceCount"] == 1
    assert (await admin.query("{ entities { totalCount } }"))["totalCount"] == 1


async def test_a_small_request_is_stored_while_a_large_one_is_under_way(admin):
    async with admin.subscribe() as stream:
        await stream.next()
        many = [run("busy", "FAILED", n / 100) for n in range(30_000)]
        large = asyncio.create_task(admin.ingest(*many))
        await stream.events(1)
        await admin.ingest(run("small", "FAILED", 1))
        assert not large.done()
        await large


async def test_runs_can_be_reported_through_graphql_and_escalate(admin):
    producer = await admin.new_producer()

    async def report(*runs):
        given = {"dataSourceOddrn": SOURCE, "runs": runs}
        return await producer.attempt("runsReport", "acceptedCount", input=given)

    failure = {"jobOddrn": oddrn("load"), "runId": "1", "status": "FAILED", "severity": "WARN"}
    failure["endedAt"] = stamp(1)
    outcome = await report(failure, {**failure, "endedAt": None})
    assert outcome["acceptedCount"] == 1
    assert [each["field"] for each in outcome["userErrors"]] == [["input", "runs", "1"]]
    async with admin.subscribe() as stream:
        await stream.next()
        await report({**failure, "runId": "2", "severity": "CRITICAL"})
        await report({**failure, "runId": "3"})
        events = await stream.events(2)
    assert [(each["kind"], each["alert"]["severity"]) for each in events] == [
        ("ESCALATED", "CRITICAL"),
        ("RECURRED", "CRITICAL"),
    ]


def _history(dice):
    """Reports of the runs of a few jobs and tests, and the entities that should end up alerted."""
    reports, expected = [], []
    for number in range(12):
        name, is_test = f"job{number}", number % 2 == 1
        report = result if is_test else run
        datasets = [f"table{number}_{n}" for n in range(dice.randrange(3))] if is_test else []
        if datasets:
            reports.append(check(name, datasets))
        outcomes = []
        for start in dice.sample(range(20), dice.randrange(1, 7)):
            # A run may be reported as running, and with an earlier end, besides its final report.
            end, statuses = 30 + dice.randrange(6), ["SUCCESS", "FAILED", "BROKEN", "SKIPPED"]
            status = dice.choice(statuses)
            reports.append(report(name, status, end, start))
            if dice.random() < 0.3:
                reports.append(report(name, "RUNNING", None, start))
            if dice.random() < 0.3:
                reports.append(report(name, dice.choice(statuses), end - 1, start))
            if status != "SKIPPED":
                outcomes.append((end, status != "SUCCESS"))
        if outcomes and max(outcomes)[1]:
            expected += datasets or [name]
    return reports, sorted(expected)


@pytest.mark.parametrize("seed", range(12))
async def test_order_batching_and_repetition_do_not_change_what_is_open(admin, seed):
    dice = random.Random(seed)
    reports, expected = _history(dice)
    reports += dice.choices(reports, k=len(reports) // 2)
    dice.shuffle(reports)
    batches, largest = [], dice.choice([1, 4, 30, len(reports)])
    while reports:
        size = dice.randint(1, largest)
        batches.append(reports[:size])
        del reports[:size]
    at_once = dice.choice([1, 8])
    for start in range(0, len(batches), at_once):
        await asyncio.gather(*(admin.ingest(*each) for each in batches[start : start + at_once]))
    assert await admin.open_on() == expected

    before = await admin.page()
    for batch in batches[:10]:
        await admin.ingest(*batch)
    assert await admin.page() == before


async def test_a_dismissal_follows_a_test_to_the_datasets_that_become_known(admin):
    await admin.ingest(result("nulls", "FAILED", 1))
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await admin.ingest(check("nulls", ["orders"]))
    assert await admin.open_on() == []
    await admin.ingest(result("nulls", "FAILED", 2))
    assert await admin.open_on() == ["orders"]


async def test_each_run_of_a_wide_test_gets_a_commit_of_its_own(admin, sql):
    await admin.ingest(check("wide", [f"t{n}" for n in range(1000)]))
    await admin.ingest(*(result("wide", "FAILED", n) for n in range(3)))
    commits = "SELECT count(DISTINCT stamp) FROM events WHERE body->>'of' = 'AlertChange'"
    assert await sql.fetchval(commits) == 3
