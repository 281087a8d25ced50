"""A small pipeline, and the questions that are asked about it."""

from tests.odd import SOURCE, dashboard, job, oddrn, run, stamp, table

RADIUS = """blastRadius {
  totalCount dashboardCount isNarrowed unhealthySources { oddrn } owners { nodes { name } }
  entities { nodes { distance entity { name } owners { name } } }
}"""
PLAN = """rerunPlan {
  totalCount stepCount reruns { nodes { step reason explanation isReady lastRanAt job { name } } }
}"""
GATE = """query ($oddrn: String!, $purpose: GatePurpose, $include: [AlertType!]) {
  gate(oddrn: $oddrn, purpose: $purpose, include: $include) {
    isSafe purpose hasMoreReasons unhealthySourceOddrns reasons { kind summary oddrn testOddrn at }
  }
}"""
VAULT = "//vault"


def pipeline():
    """load → raw → clean → orders → report → sales → board"""
    return [
        job("load", [], ["raw"]),
        table("raw", ["id", "amount", "note"]),
        job("clean", ["raw"], ["orders"], owner="data"),
        table("orders", owner="data"),
        job("report", ["orders"], ["sales"]),
        table("sales"),
        dashboard("board", ["sales"], owner="finance"),
    ]


def ok(name, end, start=None):
    return run(name, "SUCCESS", end, start)


def failed(name, end, start=None):
    return run(name, "FAILED", end, start)


def reads(*columns):
    """Each as "dataset:column"."""
    pairs = (each.split(":") for each in columns)
    return [{"oddrn": oddrn(name), "column": column} for name, column in pairs]


def lineage(name, *whole, **columns):
    made = [{"name": output, "reads": reads(given)} for output, given in columns.items()]
    return {"oddrn": oddrn(name), "columns": made, "reads": reads(*whole)}


async def state(caller, *entities, source=SOURCE):
    given = {"dataSourceOddrn": source, "entities": entities}
    return await caller.attempt("columnLineageReport", "acceptedCount", input=given)


async def first_incident(caller, selection):
    found = await caller.query(f"{{ incidents {{ nodes {{ it: {selection} }} }} }}")
    return found["nodes"][-1]["it"]


async def reruns(caller):
    return (await first_incident(caller, PLAN))["reruns"]["nodes"]


async def plan(caller):
    return [(each["step"], each["job"]["name"]) for each in await reruns(caller)]


async def gate(caller, name, **options):
    return await caller.query(GATE, oddrn=oddrn(name), **options)


async def blocks(caller, name, **options):
    answer = await gate(caller, name, **options)
    assert answer["isSafe"] == (not answer["reasons"])
    return [(r["kind"], (r["oddrn"] or "").rpartition("/")[2]) for r in answer["reasons"]]


async def resolve_all(caller):
    for alert in await caller.open_alerts():
        await caller.do("alertResolve", id=alert["id"])


async def make_overdue(server, name):
    """It must have succeeded before."""
    job_id = await server.admin.id_of(name)
    await server.admin.do("jobWatchSet", entityId=job_id, input={"cadenceSeconds": 3600})
    await server.pass_time(hours=3)


async def warn(admin, test, end):
    given = {"jobOddrn": oddrn(test), "runId": "1", "isTest": True, "endedAt": stamp(end)}
    given |= {"status": "FAILED", "severity": "WARN"}
    await admin.do("runsReport", input={"dataSourceOddrn": SOURCE, "runs": [given]})


async def silence(server):
    for _ in range(3):
        await server.admin.do("pollReport", input={"dataSourceOddrn": SOURCE, "isSuccess": False})
