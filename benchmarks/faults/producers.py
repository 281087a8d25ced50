"""Producers that record what they sent, and what of it was acknowledged."""

import asyncio
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import aiohttp

from benchmarks.estate import Item, entity_list, oddrn, run
from benchmarks.faults.stack import Stack
from benchmarks.server import ADMIN_TOKEN, headers

_PATIENCE = aiohttp.ClientTimeout(total=30)
_CHAIN = 4
# As long as a summary gets, so that frames soon fill the buffers of a frozen client.
_REASON = "Out of memory in a step of the job. " * 12


@dataclass
class Report:
    job: str
    item: Item
    has_failed: bool
    is_acknowledged: bool = False

    @property
    def name(self) -> str:
        return str(self.item["name"])


class Producers:
    def __init__(self, stack: Stack, seed: int) -> None:
        # Of each job, in the order in which they ran.
        self.reports: defaultdict[str, list[Report]] = defaultdict(list)
        # By HTTP status. 0 stands for no answer.
        self.replies: Counter[int] = Counter()
        self.is_producing = True
        self.was_sent, self.was_acknowledged = asyncio.Event(), asyncio.Event()
        self._stack = stack
        self._dice = random.Random(seed)
        self._numbers = itertools.count()

    async def declare_jobs(self, count: int) -> list[str]:
        """In short chains, so that their failures fold into incidents."""
        jobs = [
            {
                "oddrn": oddrn("job", n),
                "name": f"job_{n}",
                "type": "JOB",
                "data_transformer": {
                    "inputs": [oddrn("table", n - 1)] if n % _CHAIN else [],
                    "outputs": [oddrn("table", n)],
                },
            }
            for n in range(count)
        ]
        server = await self._stack.any_replica(self._dice)
        await server.post("/ingestion/entities", entity_list(jobs))
        return [oddrn("job", n) for n in range(count)]

    def _report(self, job: str, has_failed: bool) -> Report:
        status, reason = ("FAILED", _REASON) if has_failed else ("SUCCESS", "")
        item = run(job, status, datetime.now(UTC), reason=reason)
        report = Report(job, {**item, "name": f"run_{next(self._numbers)}"}, has_failed)
        self.reports[job].append(report)
        return report

    async def _send(self, reports: Sequence[Report]) -> bool:
        server, status = await self._stack.any_replica(self._dice), 0
        self.was_sent.set()
        try:
            async with server.http.post(
                f"{server.url}/ingestion/entities",
                data=entity_list(each.item for each in reports),
                headers=headers(ADMIN_TOKEN),
                timeout=_PATIENCE,
            ) as reply:
                await reply.read()
                status = reply.status
        except (aiohttp.ClientError, TimeoutError):
            pass
        self.replies[status] += 1
        if status == 200:
            self.was_acknowledged.set()
        for report in reports:
            report.is_acknowledged = status == 200
        return status == 200

    async def with_retries(
        self, jobs: Sequence[str], most_at_once: int, pause: float, failing_share: float
    ) -> None:
        """The only producer of these jobs. It sends each request until that is acknowledged."""
        dice = self._dice
        while self.is_producing:
            chosen = dice.sample(jobs, dice.randint(1, most_at_once))
            reports = [self._report(job, dice.random() < failing_share) for job in chosen]
            while not await self._send(reports):  # noqa: ASYNC110
                await asyncio.sleep(0.2)
            await asyncio.sleep(dice.uniform(0, 2 * pause))

    async def without_retries(self, pause: float) -> None:
        """As ODD's clients are. Each report is of a new job, so its fate affects no other's."""
        while self.is_producing:
            await self._send([self._report(oddrn("once", next(self._numbers)), has_failed=True)])
            await asyncio.sleep(self._dice.uniform(0, 2 * pause))
