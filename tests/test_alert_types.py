"""What the monitors raise is an alert like any other."""

from datetime import timedelta

from domain.retention import clean_up
from tests.checking import PASS, following_hook, in_suite, ran, validate
from tests.odd import SOURCE, START, job, run, table

TYPES = ["CONTRACT_VIOLATION", "OVERDUE", "QUALITY_DROP", "SOURCE_UNHEALTHY", "UNUSUAL_DURATION"]


async def poll(admin, is_success):
    await admin.do("pollReport", input={"dataSourceOddrn": f"{SOURCE}2", "isSuccess": is_success})


async def test_views_and_retention_cover_them(notifying):
    admin, server = notifying.admin, notifying.server
    await admin.ingest(
        table("raw", owner="above"),
        job("load", ["raw"], ["orders"], owner="team"),
        table("orders", owner="team"),
        job("report", ["orders"], owner="below"),
        in_suite("unique"),
    )
    await ran(admin, unique=PASS)
    await following_hook(notifying, "orders")
    await admin.ingest(in_suite("not_null"))
    await ran(admin, unique=PASS)
    await validate(admin, 1, {"name": "freshness"})
    ends = [START - timedelta(hours=n) for n in range(7)]
    took = [timedelta(minutes=each) for each in (50, *[10] * 6)]
    await admin.ingest(*(run("load", "SUCCESS", e, e - t) for e, t in zip(ends, took, strict=True)))
    watch = {"watchesDuration": True, "cadenceSeconds": 3600}
    await admin.do("jobWatchSet", entityId=await admin.id_of("load"), input=watch)
    for _ in range(3):
        await poll(admin, False)
    await server.pass_time(hours=2)

    async def types(caller, view="ALL"):
        return sorted(each["type"] for each in await caller.open_alerts(view))

    assert await types(admin) == TYPES
    in_lineage = [each for each in TYPES if each != "SOURCE_UNHEALTHY"]
    for owner, view in (("team", "MY_OBJECTS"), ("above", "DOWNSTREAM"), ("below", "UPSTREAM")):
        assert await types(await admin.new_user(owner, owners=[owner]), view) == in_lineage

    now = server.clock.now
    await admin.ingest(run("load", "SUCCESS", now, now - took[-1]))
    await validate(admin, 2)
    await ran(admin, not_null=PASS)
    await poll(admin, True)
    await notifying.settle(seconds=5)
    assert await types(admin) == []
    await admin.do("jobWatchSet", entityId=await admin.id_of("load"), input={})
    for days, left in ((29, len(TYPES)), (2, 0)):
        server.clock.advance(days=days)
        await clean_up(server.service.store, server.service.retention)
        assert len(await admin.alerts()) == left
