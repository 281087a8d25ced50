"""Asking for insights, and making what they count."""

from domain import retention
from domain.insights.rolling_up import roll_up
from tests.odd import job, run

SECRET = "//warehouse/host/secret"
TIMES = "count meanSeconds medianSeconds p90Seconds"
FIGURES = f"""
    alertCount incidentCount messageCount alertsPerMessage
    timeToAcknowledge {{ {TIMES} }} timeToResolve {{ {TIMES} }}
"""
INSIGHTS = """query ($firstDay: Date, $lastDay: Date, $filter: InsightFilter) {
  insights(firstDay: $firstDay, lastDay: $lastDay, filter: $filter) { %s }
}"""


async def insights(caller, selection, **arguments):
    await roll_up(caller.server.service.store)
    return await caller.query(INSIGHTS % selection, **arguments)


async def total(caller, **arguments):
    return (await insights(caller, f"total {{ {FIGURES} }}", **arguments))["total"]


async def opened(caller, **arguments):
    figures = await total(caller, **arguments)
    return figures["alertCount"], figures["incidentCount"]


async def resolving(caller, **arguments):
    times = (await total(caller, **arguments))["timeToResolve"]
    return times["count"], times["meanSeconds"]


async def by_owner(caller, **arguments):
    selection = f"byOwner {{ owner {{ name }} figures {{ {FIGURES} }} }}"
    rows = (await insights(caller, selection, **arguments))["byOwner"]
    return {row["owner"] and row["owner"]["name"]: row["figures"] for row in rows}


async def noisiest(caller, first=10):
    selection = f"noisiestEntities(first: {first}) {{ entity {{ name }} figures {{ alertCount }} }}"
    rows = (await insights(caller, selection))["noisiestEntities"]
    return [
        (row["entity"]["name"].rpartition("/")[2], row["figures"]["alertCount"]) for row in rows
    ]


async def report(admin, status, *names, **time_to_pass):
    admin.server.clock.advance(**time_to_pass or {"seconds": 1})
    if names:
        await admin.ingest(*(run(name, status, admin.server.clock()) for name in names))


async def incident_of(admin, name):
    alerts = await admin.alerts(selection="incident { id }", entityIds=[await admin.id_of(name)])
    return alerts[0]["incident"]["id"]


async def storm(admin, size=2, root="load"):
    """`root` is the platform's, and the jobs that fail a minute later are the analysts'."""
    readers = [f"read{n}" for n in range(size)]
    await admin.ingest(
        job(root, outputs=["raw"], owner="platform"),
        *(job(name, inputs=["raw"], owner="analysts") for name in readers),
    )
    await report(admin, "FAILED", root)
    await report(admin, "FAILED", *readers, minutes=1)
    return readers


async def age(server, **amount):
    server.clock.advance(**amount)
    await server.service.router.run_once()
    await retention.clean_up(server.service.store, server.service.retention)


async def messages(caller):
    figures = await total(caller)
    return figures["messageCount"], figures["alertsPerMessage"]


async def mail_channel(notifying):
    await notifying.channel("team", {"email": {"addresses": ["team@example.com"]}}, isDefault=True)
