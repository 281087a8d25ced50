"""A seeded estate, built through the ingestion endpoints.

At scale 1 it has 40,000 tables, 30,000 jobs and 30,000 tests; 300,000 edges; 200 teams of 500
entities; 1,000 users; and 1,000,000 alerts, a fifth of them open.
"""

import asyncio
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any

import msgspec

from benchmarks.server import Server

SOURCES = [f"//postgresql/host/warehouse{n}/databases/dwh" for n in range(10)]
TEAMS, USERS, TAGS = 200, 1_000, 50
# Too long ago for any job to be overdue, so that the estate is the same on any day.
_START = datetime(2026, 10, 1, tzinfo=UTC)
_REASONS = ["Connection reset by peer", "Out of memory", "Deadlock detected", "Permission denied"]
_numbers = count()

Item = dict[str, Any]


def oddrn(kind: str, number: int) -> str:
    return f"{SOURCES[number % len(SOURCES)]}/schemas/s{number % 97}/{kind}s/{kind}_{number}"


def run(job: str, status: str, at: datetime, is_test: bool = False, reason: str = "") -> Item:
    kind = "data_quality_test" if is_test else "data_transformer"
    job_key = "data_quality_test_oddrn" if is_test else "transformer_oddrn"
    times = {"start_time": at - timedelta(seconds=40), "end_time": at}
    return {
        "oddrn": f"{job}/runs/{at.timestamp()}",
        "name": f"run_{at:%Y%m%dT%H%M%S}",
        "type": "JOB_RUN",
        f"{kind}_run": {job_key: job, "status": status, "status_reason": reason, **times},
    }


def fresh() -> str:
    """The name of an entity never seen before. It ends in `fresh_` and a number."""
    return oddrn("fresh", next(_numbers))


def failure(job: str | None = None) -> Item:
    """By default of a new job, so it creates an entity and opens an alert."""
    return run(job or fresh(), "FAILED", datetime.now(UTC), reason="Out of memory")


def table(name: str, columns: int = 10) -> Item:
    column_type = {"type": "TYPE_STRING", "logical_type": "text", "is_nullable": True}
    fields = [
        {"oddrn": f"{name}/columns/c{n}", "name": f"c{n}", "type": column_type}
        for n in range(columns)
    ]
    return {
        "oddrn": name,
        "name": name.rpartition("/")[2],
        "type": "TABLE",
        "dataset": {"field_list": fields},
    }


def entity_list(items: Iterable[Item]) -> bytes:
    return msgspec.json.encode({"data_source_oddrn": SOURCES[0], "items": list(items)})


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


class Estate:
    def __init__(self, scale: float, seed: int) -> None:
        self.tables, self.jobs, self.tests = (int(n * scale) for n in (40_000, 30_000, 30_000))
        self._dice = random.Random(seed)

    def _marked(self, item: Item, place: float) -> Item:
        """A team owns one stretch of the pipeline, so teams reach from none of it to all."""
        tag = {"name": f"tag_{self._dice.randrange(TAGS)}"}
        return {**item, "owner": f"team_{int(place * TEAMS)}", "tags": [tag]}

    def _job(self, kind: str, number: int, **block: Item) -> Item:
        return {"oddrn": oddrn(kind, number), "name": f"{kind}_{number}", "type": "JOB", **block}

    def shapes(self) -> Iterator[Item]:
        dice, span = self._dice, self.tables // 20
        for n in range(self.tables):
            yield self._marked(table(oddrn("table", n)), n / self.tables)
        for n in range(self.jobs):
            written = 8 + n * (self.tables - 9) // self.jobs
            read = dice.sample(range(max(0, written - span), written), 8)
            links = {
                "inputs": [oddrn("table", each) for each in read],
                "outputs": [oddrn("table", written), oddrn("table", written + 1)],
            }
            yield self._marked(self._job("job", n, data_transformer=links), n / self.jobs)
        for n in range(self.tests):
            datasets = [oddrn("table", each) for each in dice.sample(range(self.tables), 3)]
            test = {
                "suite_name": "nightly",
                "dataset_list": datasets,
                "expectation": {"type": "unique"},
            }
            yield self._marked(self._job("test", n, data_quality_test=test), n / self.tests)

    def _history(self, job: str, episodes: int, still_fails: bool, is_test: bool) -> Iterator[Item]:
        statuses = ["FAILED", "SUCCESS"] * episodes + ["FAILED"] * still_fails
        moments = sorted(self._dice.sample(range(28 * 86_400), len(statuses)))
        for status, second in zip(statuses, moments, strict=True):
            reason = self._dice.choice(_REASONS) if status == "FAILED" else ""
            yield run(job, status, _START + timedelta(seconds=second), is_test, reason)

    def runs(self) -> Iterator[Item]:
        for n in range(self.jobs):
            yield from self._history(oddrn("job", n), 5 + (n % 3 > 0), n % 3 == 0, is_test=False)
        for n in range(self.tests):
            yield from self._history(oddrn("test", n), 7, True, is_test=True)

    def anomalies(self) -> Iterator[Item]:
        for n in range(self.tables * 5 // 2):
            labels = {
                "alertname": "RowCountOutOfRange",
                "entity_oddrn": oddrn("table", self._dice.randrange(self.tables)),
                "severity": self._dice.choice(["warning"] * 9 + ["critical"]),
            }
            started_at = _START + timedelta(seconds=self._dice.randrange(28 * 86_400))
            yield {
                "status": "firing",
                "labels": labels,
                "startsAt": started_at,
                "fingerprint": f"{n:016x}",
            }


async def _post_all(server: Server, path: str, bodies: Iterator[bytes]) -> None:
    async def post_some() -> None:
        for body in bodies:
            await server.post(path, body)

    await asyncio.gather(post_some(), post_some())


async def _create_user(server: Server, number: int) -> str:
    user = {"name": f"user_{number}", "role": "EDITOR", "ownerNames": [f"team_{number % TEAMS}"]}
    created = await server.query(
        "mutation ($user: UserCreateInput!) { userCreate(input: $user) { user { id } } }", user=user
    )
    issued = await server.query(
        'mutation ($id: ID!) { userTokenCreate(userId: $id, name: "benchmark") { secret } }',
        id=created["userCreate"]["user"]["id"],
    )
    return str(issued["userTokenCreate"]["secret"])


async def build(server: Server, estate: Estate) -> list[str]:
    """Returns the users' tokens."""
    sources = [{"oddrn": each, "name": f"warehouse {n}"} for n, each in enumerate(SOURCES)]
    await server.post("/ingestion/datasources", msgspec.json.encode({"items": sources}))
    await _post_all(
        server, "/ingestion/entities", map(entity_list, batches(estate.shapes(), 1_000))
    )
    # One at a time: a job's runs can straddle two bodies, and a late one would raise no alert.
    for batch in batches(estate.runs(), 5_000):
        await server.post("/ingestion/entities", entity_list(batch))
    groups = (msgspec.json.encode({"alerts": each}) for each in batches(estate.anomalies(), 1_000))
    await _post_all(server, "/ingestion/alert/alertmanager", groups)
    tokens = [await _create_user(server, number) for number in range(USERS)]
    await server.until_quiet()
    return tokens
