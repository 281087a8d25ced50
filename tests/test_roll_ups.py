import asyncio

import pytest

from domain import retention
from domain.insights.rolling_up import roll_up
from persistence import roll_ups
from tests.insights import (
    age,
    incident_of,
    mail_channel,
    opened,
    report,
    resolving,
    storm,
    total,
)


async def test_what_was_never_rolled_up_outlives_months_of_downtime_and_retention(notifying, sql):
    admin, server = notifying.admin, notifying.server
    await mail_channel(notifying)
    readers = await storm(admin)
    await report(admin, "FAILED", "alone")
    mails = await notifying.mailed()
    await report(admin, "SUCCESS", "load", "alone", *readers, minutes=1)
    mails += await notifying.mailed() + await notifying.mailed(minutes=30)
    for _ in range(2):
        await age(server, days=100)
    assert (await admin.alerts(), await notifying.deliveries()) == ([], [])
    figures = await total(admin, firstDay="2027-01-04")
    assert (figures["alertCount"], figures["incidentCount"]) == (4, 2)
    assert (figures["timeToResolve"]["count"], figures["messageCount"]) == (2, len(mails))
    assert await sql.fetchval("SELECT count(*) FROM counted_incidents WHERE NOT is_shared") == 0
    assert await sql.fetchval("SELECT count(*) FROM counted_messages WHERE NOT is_shared") == 0


async def test_an_incident_keeps_its_start_when_retention_takes_its_first_alert(server, admin):
    await storm(admin, 1)
    await report(admin, "SUCCESS", "load", minutes=1)
    await report(admin, "SUCCESS", "read0", days=10)
    await age(server, days=25)
    (alert,) = await admin.alerts()
    for mutation in ("alertReopen", "alertResolve"):
        await admin.do(mutation, id=alert["id"])
        assert await opened(admin, firstDay="2027-01-04") == (2, 1)
    assert await resolving(admin, firstDay="2027-01-04") == (1, 35 * 86_400 + 120)


async def test_roll_ups_go_after_two_years(server, admin, sql):
    await report(admin, "SUCCESS", "load", *await storm(admin))
    await age(server, days=731)
    assert await opened(admin, firstDay="2027-01-04") == (3, 1)
    await age(server, days=1)
    for name in ("day_roll_ups", "counted_incidents"):
        assert await sql.fetchval(f"SELECT count(*) FROM {name}") == 0


async def test_a_roll_up_that_fails_loses_nothing_and_stops_retention(server, admin, monkeypatch):
    await report(admin, "FAILED", "load")
    await report(admin, "SUCCESS", "load", minutes=1)
    with monkeypatch.context() as patch:
        patch.setattr(roll_ups, "put_state", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await age(server, days=40)
    assert len(await admin.alerts()) == 1
    assert await opened(admin, firstDay="2027-01-04") == (1, 1)


async def test_old_alerts_that_were_just_merged_stay_until_that_is_counted(
    server, admin, monkeypatch
):
    await report(admin, "FAILED", "a", "b")
    await report(admin, "SUCCESS", "a", "b")
    into, other = await incident_of(admin, "a"), await incident_of(admin, "b")

    async def merging_right_after(*arguments):
        rolled_up = await roll_up(*arguments)
        await admin.do("incidentsMerge", intoId=into, ids=[other])
        await server.service.router.run_once()
        return rolled_up

    monkeypatch.setattr(retention, "roll_up", merging_right_after)
    await age(server, days=40)
    assert await opened(admin, firstDay="2027-01-04") == (2, 1)


async def test_replicas_that_roll_up_at_once_count_nothing_twice(server, admin, start_server):
    replica = await start_server()
    await report(admin, "FAILED", *(f"job{n}" for n in range(1_200)))
    await asyncio.gather(*(roll_up(each.service.store) for each in (server, replica) * 2))
    assert await opened(replica.admin) == (1_200, 1_200)


async def test_reports_do_not_wait_for_the_roll_up(admin, sql):
    async with sql.transaction():
        await sql.execute("SELECT FROM roll_up FOR UPDATE")
        await report(admin, "FAILED", "load")
    assert await opened(admin) == (1, 1)
