"""The run behind a failed test, compared with its job's history."""

from datetime import timedelta

from tests.odd import SOURCE, START, check, job, result, run, table

BEHIND = """type pipelineRun {
  job { name } run { status } isUnusual comparison { seconds usualSeconds deviations }
}"""


def hourly(name, *minutes):
    """Successes of these durations, the last of them two hours before the clock's start."""
    ends = (START - timedelta(hours=n + 2) for n in range(len(minutes)))
    return [
        run(name, "SUCCESS", end, end - timedelta(minutes=each))
        for end, each in zip(ends, reversed(minutes), strict=True)
    ]


async def behind(caller):
    (alert,) = await caller.alerts(selection=BEHIND, types=["FAILED_DQ_TEST"])
    return alert["pipelineRun"]


async def fails(admin, hours_ago):
    await admin.ingest(
        check("unique", ["orders"]), result("unique", "FAILED", START - timedelta(hours=hours_ago))
    )


async def test_a_failed_test_shows_how_long_the_run_before_it_took(admin):
    await admin.ingest(job("load", [], ["orders"]), job("backfill", [], ["orders"]))
    await fails(admin, hours_ago=1.5)
    assert await behind(admin) is None

    later = START - timedelta(hours=1)
    await admin.ingest(
        *hourly("load", 55, *[12, 14] * 10, 41),
        run("load", "SUCCESS", later, later - timedelta(minutes=13)),
        run("backfill", "SUCCESS", START - timedelta(days=3)),
    )
    assert await behind(admin) == {
        "job": {"name": "load"},
        "run": {"status": "SUCCESS"},
        "isUnusual": True,
        "comparison": {"seconds": 41 * 60, "usualSeconds": 13 * 60, "deviations": 21.54},
    }
    await fails(admin, hours_ago=0.5)
    usual = await behind(admin)
    assert (usual["isUnusual"], usual["comparison"]["seconds"]) == (False, 13 * 60)


async def test_a_dataset_with_runs_is_its_own_writer_and_a_short_history_compares_nothing(admin):
    await admin.ingest(
        job("orders", ["raw"]),
        *hourly("orders", 10, 10, 10, 10, 90),
        run("raw", "SUCCESS", START - timedelta(hours=1)),
    )
    await fails(admin, hours_ago=0)
    found = await behind(admin)
    assert (found["job"], found["comparison"], found["isUnusual"]) == (
        {"name": "orders"},
        None,
        False,
    )


async def test_a_hidden_writer_is_not_shown(admin):
    secret = f"{SOURCE}-secret"
    await admin.restrict(secret)
    await admin.ingest(table("orders"))
    load = f"{secret}/load"
    await admin.ingest(job(load, [], ["orders"]), *hourly(load, 10), source=secret)
    await fails(admin, hours_ago=0)
    assert (await behind(admin))["job"] == {"name": "load"}
    assert await behind(await admin.new_user("outsider")) is None
