"""How long one failure and the alerts of all the jobs below it take to become one incident."""

import asyncio
import time
from random import Random

import msgspec

from benchmarks.estate import batches
from benchmarks.simulator import estate, rates, reports
from benchmarks.simulator.estate import Estate, Job
from benchmarks.simulator.reports import Item
from benchmarks.simulator.tocsin import Tocsin, fresh
from benchmarks.simulator.truth import Run
from benchmarks.timing import report
from tests import odd

FOLLOWERS = 5_000
_PATIENCE_SECONDS = 60
_SIZE = """query ($id: ID!) {
  alerts(filter: {incidentIds: [$id]}, first: 0) { totalCount }
}"""


def _below_one_root(random: Random) -> Estate:
    """Every load reads what the first job lands."""
    built = estate.build(random, FOLLOWERS)
    root = Job("landing", 0, -1, [], rates.DAY, 0, 1)
    for job in built.jobs:
        job.inputs = job.inputs or [root]
    return Estate([root, *built.jobs], built.dags)


def _night(built: Estate, day: int, status: str) -> list[Item]:
    """Each job runs once, after its inputs."""
    ended_at: dict[Job, float] = {}
    for job in built.jobs:
        start = max((ended_at[each] for each in job.inputs), default=day * rates.DAY) + 1
        ended_at[job] = start + job.duration
    return [
        reports.of_run(Run(job.name, False, status, end - job.duration, end))
        for job, end in ended_at.items()
    ]


async def _folded(tocsin: Tocsin, root_id: str) -> int:
    """How many alerts the root's incident has."""
    (root,) = await tocsin.admin.alerts(selection="incident { id }", entityIds=[root_id])
    return int((await tocsin.admin.query(_SIZE, id=root["incident"]["id"]))["totalCount"])


async def _time(name: str, built: Estate, requests: list[list[Item]]) -> None:
    bodies = [
        msgspec.json.encode({"data_source_oddrn": odd.SOURCE, "items": each}) for each in requests
    ]
    async with fresh() as tocsin:
        await tocsin.ingest(reports.catalog(built))
        await tocsin.move_to(rates.DAY)
        await tocsin.ingest(_night(built, 0, "SUCCESS"))
        await tocsin.move_to(rates.DAY + 6 * rates.HOUR)
        await tocsin.add_channel()
        root_id = await tocsin.admin.id_of(built.jobs[0].name)

        began, headers = time.perf_counter(), {"Content-Type": "application/json"}
        for body in bodies:
            reply = await tocsin.admin.post("/ingestion/entities", content=body, headers=headers)
            reply.raise_for_status()
        while (count := await _folded(tocsin, root_id)) < len(built.jobs):
            if time.perf_counter() - began > _PATIENCE_SECONDS:
                raise RuntimeError(f"{name}: only {count:,} alerts are in the root's incident")
            await asyncio.sleep(0.01)
        report(name, (time.perf_counter() - began) * 1_000, "ms")


async def measure(seed: int) -> None:
    random = Random(seed)
    built = _below_one_root(random)
    root, *rest = _night(built, 1, "FAILED")
    await _time(f"Fold {FOLLOWERS:,} alerts, in one request", built, [[root, *rest]])
    random.shuffle(rest)
    requests = list(batches([*rest, root], 100))
    await _time("  shuffled, 100 a request, with the root last", built, requests)
