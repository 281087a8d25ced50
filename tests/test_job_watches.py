"""Unusual durations and overdue jobs."""

from datetime import timedelta

import pytest

from tests.harness import Clock, running_server
from tests.odd import SOURCE, START, job, oddrn, run, stamp
from tests.recipient_rows import row, set_rows

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def success(end, minutes=13, name="load"):
    return run(name, "SUCCESS", end, end - timedelta(minutes=minutes))


def daily(days, name="load"):
    """Successes so many days before the clock's start."""
    return [success(START - n * DAY, name=name) for n in days]


@pytest.fixture
async def admin(notifying):
    await notifying.admin.new_user("ana", owners=["team"])
    await notifying.admin.ingest(job("load", owner="team"))
    return notifying.admin


async def found(admin, **time_to_pass):
    await admin.server.pass_time(**time_to_pass)
    return [
        (each["type"], each["statusReason"])
        for each in await admin.alerts(types=["OVERDUE", "UNUSUAL_DURATION"])
    ]


async def watch(admin, name="load", **settings):
    await admin.do("jobWatchSet", entityId=await admin.id_of(name), input=settings)


async def took(admin, *minutes):
    """Hourly successes of these durations, the last of them now."""
    clock = admin.server.clock
    clock.advance(hours=len(minutes))
    await admin.ingest(
        *(success(clock.now - n * HOUR, each) for n, each in enumerate(reversed(minutes)))
    )


async def test_a_slow_run_warns_once_and_a_usual_one_recovers(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    await took(admin, *[12, 14] * 10, 41)
    await notifying.settle()
    assert (await admin.alerts())[0]["severity"] == "WARN"
    for minutes in (50, 13):
        await took(admin, minutes)
        await notifying.settle()
    assert [each["data"]["sentence"] for each in hook.accepted] == [
        "Job load ran much slower than usual: 41 min against 13 min, "
        "21.54 standard deviations out.",
        "Job load takes its usual time again.",
    ]


@pytest.mark.parametrize(
    ("minutes", "is_unusual"),
    [
        ([*[10] * 5, 13], True),
        ([*[10] * 5, 7], True),
        ([*[10] * 5, 12.9], False),
        ([*[10] * 4, 50], False),
        ([*[1] * 5, 1.9], False),
        ([5, 15, 5, 15, 5, 15, 25], False),
        ([55, *[10] * 20, 14], True),
        ([*[10] * 5, 12.998], False),
    ],
    ids=[
        "3 spreads up",
        "and down",
        "within the least spread",
        "too few",
        "under a minute",
        "wide",
        "only 20",
        "3 spreads only once rounded",
    ],
)
async def test_what_is_an_unusual_duration(admin, minutes, is_unusual):
    await took(admin, *minutes)
    assert await found(admin) == [("UNUSUAL_DURATION", "RAISED")] * is_unusual


async def test_a_fast_run_is_said_to_be_fast(admin):
    await took(admin, *[30] * 5, 2)
    await admin.server.pass_time()
    assert "much faster than usual: 2 min against 30 min" in (await admin.alerts())[0]["summary"]


@pytest.mark.parametrize("for_all", [True, False])
async def test_the_number_of_deviations_can_be_tuned(admin, for_all):
    if for_all:
        await admin.do("settingsUpdate", input={"durationDeviations": 2})
    else:
        await watch(admin, deviations=2)
    await took(admin, *[10] * 5, 12)
    assert await found(admin) == [("UNUSUAL_DURATION", "RAISED")]


@pytest.mark.parametrize("for_all", [True, False])
async def test_the_margin_can_be_tuned(admin, for_all):
    if for_all:
        await admin.do("settingsUpdate", input={"overdueMarginPercent": 100})
    else:
        await watch(admin, marginPercent=100)
    await admin.ingest(*daily(range(10)))
    assert await found(admin, hours=47) == []
    assert await found(admin, hours=1) == [("OVERDUE", "RAISED")]


async def test_a_failed_run_does_not_put_off_being_overdue(admin):
    await admin.ingest(*daily(range(10)))
    await admin.server.pass_time(hours=29)
    await admin.ingest(run("load", "FAILED", admin.server.clock.now))
    assert await found(admin, hours=1) == [("OVERDUE", "RAISED")]


async def test_overdue_past_the_largest_gap_and_a_quarter_once_until_it_succeeds(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    await admin.ingest(*daily([0, 1, 2, 6, 8, 60]))
    assert await found(admin, days=5, seconds=-1) == []
    assert await found(admin, seconds=1) == [("OVERDUE", "RAISED")]
    assert (await admin.alerts())[0]["openedAt"] == stamp(START + 5 * DAY)
    await notifying.server.pass_time(days=40)
    await admin.do("settingsUpdate", input={"overdueMarginPercent": 30})
    assert await found(admin) == [("OVERDUE", "RAISED")]
    await took(admin, 13)
    assert [kind for kind, _ in await notifying.told(hook)] == ["alert.opened", "alert.recovered"]


@pytest.mark.parametrize(
    "days",
    [[0, 9], [0, 3, 6, 9], range(8), range(40, 60)],
    ids=["trials", "four", "a week", "long dead"],
)
async def test_too_little_or_too_old_a_history_raises_nothing(admin, days):
    await admin.ingest(*daily(days))
    assert await found(admin) == await found(admin, days=20) == []


async def test_only_followed_top_level_jobs_are_watched_unless_asked(admin):
    names = ["load", "nobodys", "followed", "task", "asked"]
    dag = {"oddrn": oddrn("dag"), "name": "dag", "type": "DAG"}
    dag["data_entity_group"] = {"entities_list": [oddrn("task"), oddrn("asked")]}
    await admin.ingest(dag, job("task", owner="team"), job("nobodys", owner="db_role"))
    await admin.ingest(*(each for name in names for each in daily(range(10), name)))
    await admin.server.pass_time()
    await set_rows(admin, "followed", row("FAILURE", email="ops@example.com"))
    await watch(admin, "asked", watchesOverdue=True)
    await admin.server.pass_time(days=2)
    assert await admin.open_on() == ["asked", "followed", "load"]


@pytest.mark.parametrize("for_all", [True, False])
async def test_turning_off_closes_without_claiming_a_recovery(admin, for_all):
    await admin.ingest(*daily(range(1, 10)), success(START, 90))
    await admin.server.pass_time()
    assert len(await found(admin, days=2)) == 2
    off = {"watchesDuration": False, "watchesOverdue": False}
    await (admin.do("settingsUpdate", input=off) if for_all else watch(admin, **off))
    assert await found(admin) == [("OVERDUE", "TURNED_OFF"), ("UNUSUAL_DURATION", "TURNED_OFF")]


async def test_a_cadence_that_someone_set_needs_no_history(admin):
    await watch(admin, cadenceSeconds=3600)
    assert await found(admin, minutes=59) == []
    assert await found(admin, minutes=1) == [("OVERDUE", "RAISED")]


async def test_a_cron_schedule_allows_for_the_run_and_a_quarter_of_its_gap(admin):
    await admin.ingest(success(START, 30))
    await watch(admin, cron="0 3 * * 1-5", timeZone="Europe/Paris")
    # From Monday noon: 02:00 UTC, its 30 minutes, and a quarter of a day.
    assert await found(admin, hours=20, minutes=29) == []
    assert await found(admin, minutes=1) == [("OVERDUE", "RAISED")]


@pytest.mark.parametrize(
    "settings",
    [
        {"cron": "soon"},
        {"cron": "0 0 30 2 *"},
        {"cron": "0 3 * * *", "timeZone": "../x"},
        {"cadenceSeconds": 0},
        {"deviations": 0.5},
    ],
    ids=str,
)
async def test_a_setting_that_cannot_work_is_refused(admin, settings):
    assert (
        await admin.refusal("jobWatchSet", entityId=await admin.id_of("load"), input=settings)
        == "INVALID"
    )


async def test_a_halt_holds_it(admin):
    await watch(admin, cadenceSeconds=60)
    await admin.halt("load", "OVERDUE")
    assert await found(admin, minutes=30) == []
    assert await found(admin, minutes=30) == [("OVERDUE", "RAISED")]


async def test_no_job_is_overdue_while_its_source_is_failing_nor_right_after(admin):
    await watch(admin, cadenceSeconds=60)
    for is_success in (False, True):
        await admin.do("pollReport", input={"dataSourceOddrn": SOURCE, "isSuccess": is_success})
        assert await found(admin, minutes=9) == []
    assert await found(admin, minutes=1) == [("OVERDUE", "RAISED")]


async def test_the_time_that_tocsin_was_down_does_not_count(dsn):
    clock = Clock()
    async with running_server(dsn, clock) as server:
        await server.admin.ingest(success(START))
        await watch(server.admin, cadenceSeconds=3600)
        await server.pass_time(minutes=20)
    clock.advance(days=1)
    async with running_server(dsn, clock) as server:
        assert await found(server.admin) == await found(server.admin, minutes=39) == []
        assert await found(server.admin, minutes=1) == [("OVERDUE", "RAISED")]


async def test_nor_does_the_time_that_a_running_tocsin_could_not_look(admin):
    await admin.ingest(success(START))
    await watch(admin, cadenceSeconds=3600)
    await admin.server.pass_time(minutes=20)
    admin.server.clock.advance(days=1)
    assert await found(admin) == await found(admin, minutes=39) == []
    assert await found(admin, minutes=1) == [("OVERDUE", "RAISED")]


@pytest.mark.parametrize(("failed_polls", "is_overdue"), [(1, True), (3, False)])
async def test_only_an_unhealthy_source_excuses_a_job_for_long(admin, failed_polls, is_overdue):
    await watch(admin, cadenceSeconds=60)
    for _ in range(failed_polls):
        await admin.do("pollReport", input={"dataSourceOddrn": SOURCE, "isSuccess": False})
    assert await found(admin, hours=2) == [("OVERDUE", "RAISED")] * is_overdue


@pytest.mark.parametrize("for_all", [True, False])
async def test_0_deviations_turn_the_duration_check_off(admin, for_all):
    await took(admin, *[10] * 5, 50)
    assert await found(admin) == [("UNUSUAL_DURATION", "RAISED")]
    if for_all:
        await admin.do("settingsUpdate", input={"durationDeviations": 0})
    else:
        await watch(admin, deviations=0)
    assert await found(admin) == [("UNUSUAL_DURATION", "TURNED_OFF")]


async def test_a_job_that_asks_is_watched_although_the_deviations_for_all_are_0(admin):
    await admin.do("settingsUpdate", input={"durationDeviations": 0})
    await watch(admin, watchesDuration=True)
    await took(admin, *[10] * 5, 13)
    assert await found(admin) == [("UNUSUAL_DURATION", "RAISED")]
