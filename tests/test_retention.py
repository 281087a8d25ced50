from datetime import timedelta

import pytest

from api.settings import read_settings
from domain.retention import SUCCESSES_KEPT, clean_up
from model.errors import CannotStart
from tests.odd import START, anomaly, run


async def age(server, **amount):
    server.clock.advance(**amount)
    await server.service.router.run_once()
    await clean_up(server.service.store, server.service.retention)


async def statuses_of_runs(admin, name):
    entity = await admin.entity(name, "runs(first: 100) { nodes { status } }")
    return [each["status"] for each in entity["runs"]["nodes"]]


async def test_resolved_alerts_of_both_kinds_go_after_30_days_and_open_ones_stay(
    server, admin, sql
):
    await admin.ingest(*(run(name, "FAILED", 1) for name in ("open", "by_hand", "recovered")))
    await age(server, days=40)
    await admin.ingest(run("recovered", "SUCCESS", 2))
    await admin.do("alertResolve", id=(await admin.alerts(search="by_hand"))[0]["id"])
    await age(server, days=30, seconds=-1)
    assert len(await admin.alerts()) == 3
    async with admin.subscribe() as stream:
        await stream.next()
        await age(server, seconds=1)
        events = await stream.events(2)
    assert [(e["kind"], e["isMatch"], e["alert"]) for e in events] == [("DELETED", False, None)] * 2
    assert [each["status"] for each in await admin.alerts()] == ["OPEN"]
    left = "SELECT (SELECT count(*) FROM occurrences), (SELECT count(*) FROM status_changes)"
    assert tuple(await sql.fetchrow(left)) == (1, 0)


async def test_old_events_go_and_a_cursor_among_them_is_reset(server, admin, start_server, sql):
    old = (await admin.page())["eventCursor"]
    await admin.ingest(*(run(f"j{n}", "FAILED", 1) for n in range(700)))
    latest = (await admin.page())["eventCursor"]
    await age(server, days=31)
    assert await sql.fetchval("SELECT count(*) FROM events") == 1
    replica = (await start_server()).admin
    for cursor, is_reset in ((old, True), (latest, False)):
        async with replica.subscribe(after=cursor) as stream:
            assert (await stream.next())["isReset"] is is_reset


async def test_clean_up_never_makes_a_re_sent_run_or_anomaly_look_new(server, admin):
    reports = [
        run("recovered", "FAILED", 1),
        run("recovered", "SUCCESS", 2),
        run("dismissed", "FAILED", 1, run_id="a"),
        run("dismissed", "FAILED", 1, run_id="b"),
        run("skewed", "FAILED", START + timedelta(days=900)),
    ]
    await admin.ingest(*reports)
    await admin.fire(anomaly("t", 1))
    server.clock.advance(hours=1)
    await admin.ingest(run("skewed", "SUCCESS", START + timedelta(minutes=1)))
    await admin.do("alertsResolve", ids=[each["id"] for each in await admin.open_alerts()])
    await age(server, days=91)
    assert await statuses_of_runs(admin, "recovered") == ["SUCCESS"]

    await admin.ingest(*reports)
    await admin.fire(anomaly("t", 1))
    assert await admin.alerts() == []
    assert await statuses_of_runs(admin, "recovered") == ["SUCCESS"]


async def test_runs_go_after_90_days_but_for_the_head_and_recent_successes(server, admin):
    await admin.ingest(*(run("load", "SUCCESS", n) for n in range(30)), run("load", "FAILED", 40))
    await age(server, days=89)
    assert len(await statuses_of_runs(admin, "load")) == 31
    await age(server, days=2)
    assert await statuses_of_runs(admin, "load") == ["FAILED"] + ["SUCCESS"] * SUCCESSES_KEPT


def test_an_unset_period_is_the_default_and_zero_is_refused(monkeypatch):
    monkeypatch.setenv("TOCSIN_KEEP_RUNS_DAYS", "7")
    monkeypatch.setenv("TOCSIN_KEEP_EVENTS_DAYS", "")
    retention = read_settings().retention
    assert (retention.resolved_alerts.days, retention.events.days, retention.runs.days) == (
        30,
        30,
        7,
    )
    monkeypatch.setenv("TOCSIN_KEEP_EVENTS_DAYS", "0")
    with pytest.raises(CannotStart, match="TOCSIN_KEEP_EVENTS_DAYS"):
        read_settings()


async def test_what_the_router_has_not_passed_stays(server, admin, sql):
    async with sql.transaction():
        await sql.execute("SELECT FROM router FOR UPDATE")
        await admin.ingest(run("load", "FAILED", 1), run("load", "SUCCESS", 2))
        await age(server, days=31)
        assert len(await admin.alerts()) == 1
        assert await sql.fetchval("SELECT count(*) FROM events WHERE entity_id IS NOT NULL") == 4
