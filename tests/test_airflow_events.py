"""The tests' clock stands at minute 60 of these events."""

import pytest

from tests.openlineage import dag, emit, entity, job_oddrn, summaries, task

TASK, DAG = "Job daily.load failed.", "Job daily failed."


async def statuses(admin):
    found = await entity(admin, job_oddrn("daily.load"), "runs { nodes { status } }")
    return [each["status"] for each in reversed(found["runs"]["nodes"])]


@pytest.mark.parametrize("is_reversed", [False, True])
async def test_a_try_that_is_retried_opens_nothing(server, admin, is_reversed):
    events = [task("FAIL", "d1", 55, retries=1), task("START", "d1", 60, 2, retries=1)]
    await emit(admin, dag("START", "d1", 50), *(events[::-1] if is_reversed else events))
    await server.pass_time(hours=2)
    await emit(admin, task("COMPLETE", "d1", 170, 2, retries=1), dag("COMPLETE", "d1", 171))
    await emit(admin, *events)
    await server.pass_time(hours=2)
    assert await admin.alerts() == []
    assert await statuses(admin) == ["RETRIED", "SUCCESS"]


async def test_the_last_try_and_its_dag_are_one_incident(admin):
    await emit(admin, task("FAIL", "d1", 50, retries=1), task("FAIL", "d1", 56, 2, retries=1))
    assert await summaries(admin) == [TASK]
    await emit(admin, dag("FAIL", "d1", 57))
    (incident,) = (await admin.query("{ incidents { nodes { summary alertCount } } }"))["nodes"]
    assert incident == {"summary": TASK, "alertCount": 2}


@pytest.mark.parametrize("is_reversed", [False, True])
async def test_a_held_try_opens_when_its_dag_run_ends(admin, is_reversed):
    events = [task("FAIL", "d1", 58, retries=3), dag("FAIL", "d1", 59, load="skipped")]
    await emit(admin, dag("FAIL", "other", 40), *(events[::-1] if is_reversed else events))
    assert await summaries(admin) == [DAG, TASK]


@pytest.mark.parametrize(
    ("settings", "minutes"),
    [
        ({}, 15),
        ({"max_retry_delay": "60.0 seconds"}, 15),
        ({"retry_exponential_backoff": 1.0}, 15),
        ({"retry_exponential_backoff": 2, "max_retry_delay": "60.0 seconds"}, 11),
        ({"retry_exponential_backoff": True}, 30),
    ],
)
async def test_a_held_try_opens_ten_minutes_after_the_next_was_due(
    server, admin, settings, minutes
):
    await emit(admin, task("FAIL", "d1", 60, 2, retries=3, **settings))
    await server.pass_time(minutes=minutes, seconds=-1)
    assert await summaries(admin) == []
    await server.pass_time(seconds=1)
    assert await summaries(admin) == [TASK]


async def test_a_longer_retry_delay_is_learned(server, admin):
    await emit(admin, task("FAIL", "d1", 0, retries=1), task("START", "d1", 30, 2, retries=1))
    await emit(admin, task("COMPLETE", "d1", 31, 2, retries=1), task("FAIL", "d2", 60, retries=1))
    await server.pass_time(minutes=39)
    assert await summaries(admin) == []
    await server.pass_time(minutes=1)
    assert await summaries(admin) == [TASK]


async def test_the_wait_for_a_person_to_clear_a_task_is_no_retry_delay(server, admin):
    await emit(admin, task("FAIL", "d1", -400, 2, retries=1), task("COMPLETE", "d1", 0, 3))
    await emit(admin, task("FAIL", "d2", 60, retries=1))
    await server.pass_time(minutes=15)
    assert await summaries(admin) == [TASK]


def cleared(event):
    """Each clear gives the DAG's run another id in OpenLineage."""
    facets = event["run"]["facets"]
    facets["airflow"]["dagRun"]["clear_number"] = 1
    facets["parent"]["run"]["runId"] += "-cleared"
    return event


async def test_a_task_that_is_cleared_after_a_success_has_all_its_retries_again(admin):
    await emit(admin, task("COMPLETE", "d1", 40, retries=1))
    await emit(admin, cleared(task("FAIL", "d1", 50, 2, retries=1)))
    assert await summaries(admin) == []
    await emit(admin, cleared(task("FAIL", "d1", 55, 3, retries=1)), dag("FAIL", "d1-cleared", 56))
    assert await statuses(admin) == ["SUCCESS", "RETRIED", "FAILED"]


async def test_a_held_try_that_is_cleared_has_its_next_try(server, admin):
    await emit(admin, task("FAIL", "d1", 58, retries=1), cleared(task("START", "d1", 60, 2)))
    await server.pass_time(hours=1)
    assert await summaries(admin) == []


async def test_a_dag_run_that_skips_every_task_resolves_nothing(admin):
    await emit(admin, dag("FAIL", "d1", 1), dag("COMPLETE", "d2", 2, load="skipped"))
    assert await summaries(admin) == [DAG]
    await emit(admin, dag("COMPLETE", "d3", 3, load="skipped", check="success"))
    assert await summaries(admin) == []


async def test_a_backfill_resolves_nothing(admin):
    await emit(admin, task("FAIL", "d1", 1), dag("FAIL", "d1", 2))
    await emit(
        admin, task("COMPLETE", "b", 3, run_type="backfill"), dag("COMPLETE", "b", 4, "backfill")
    )
    assert await summaries(admin) == [DAG, TASK]
    await emit(admin, task("COMPLETE", "d2", 5), dag("COMPLETE", "d2", 6))
    assert await summaries(admin) == []


@pytest.mark.parametrize(("state", "left"), [("skipped", [TASK]), ("success", [])])
async def test_only_its_dag_says_whether_a_task_recovered_or_skipped(admin, state, left):
    done = task("COMPLETE", "d2", 59)
    await emit(admin, task("FAIL", "d1", 1), dag("START", "d2", 58), done)
    assert await summaries(admin) == [TASK]
    await emit(admin, dag("COMPLETE", "d2", 60, load=state), done)
    assert await summaries(admin) == left
    assert await statuses(admin) == ["FAILED", state.upper()]
    assert len(await admin.alerts()) == 1


async def test_a_recovery_waits_ten_minutes_for_its_dag_and_can_be_taken_back(server, admin):
    await emit(admin, task("FAIL", "d1", 1), dag("START", "d2", 58), task("COMPLETE", "d2", 60))
    await server.pass_time(minutes=10)
    assert await summaries(admin) == []
    await emit(admin, dag("COMPLETE", "d2", 70, load="skipped"))
    assert await summaries(admin) == [TASK]


async def test_a_mapped_task_recovers_with_its_last_failing_index(admin):
    await emit(admin, task("COMPLETE", "d1", 3, index=0))
    await emit(admin, task("FAIL", "d1", 1, index=1), task("FAIL", "d1", 2, index=2))
    await emit(admin, task("COMPLETE", "d2", 10, index=0), task("COMPLETE", "d2", 11, index=1))
    await emit(admin, task("COMPLETE", "b", 12, index=2, run_type="backfill"))
    assert await summaries(admin) == [TASK]
    await emit(admin, task("COMPLETE", "d2", 13, index=2))
    assert await summaries(admin) == []


async def test_a_mapped_task_with_fewer_indexes_recovers_with_its_dag_run(admin):
    await emit(admin, task("FAIL", "d1", 1, index=5), task("COMPLETE", "d2", 10, index=0))
    assert await summaries(admin) == [TASK]
    await emit(admin, dag("COMPLETE", "d2", 11))
    assert await summaries(admin) == []


async def test_a_dag_that_has_nothing_to_do_is_not_overdue(server, admin):
    await emit(admin, dag("COMPLETE", "d1", 10))
    watched = await entity(admin, job_oddrn("daily"))
    await admin.do("jobWatchSet", entityId=watched["id"], input={"cadenceSeconds": 3600})
    await emit(admin, dag("COMPLETE", "d2", 60, load="skipped"))
    await server.pass_time(minutes=30)
    assert await summaries(admin) == []
