"""What rules cost the router, and how long a backtest takes. It runs on an estate of its own."""

import asyncio
import time
from datetime import timedelta
from functools import partial
from typing import Any

from benchmarks.estate import batches
from benchmarks.simulator.tocsin import Tocsin, fresh
from benchmarks.timing import median_ms, report
from persistence import routing
from tests import odd

_JOBS, _TEAMS, _ROUNDS = 20_000, 5, 2
_BACKTEST = """query ($input: RuleCreateInput!) {
  ruleBacktest(input: $input) { backtest { matchCount messageCount } }
}"""


def _job(number: int) -> str:
    return f"dags/d{number // 20}/tasks/job_{number}"


def _rule(number: int, channel_id: str) -> dict[str, Any]:
    """Each event matches the one rule of its team. The rest name what no event has."""
    others = ("ownerNames", "tagNames", "entityNames", "domainNames")
    field = "ownerNames" if number < _TEAMS else others[number % len(others)]
    return {
        "name": f"rule {number}",
        "source": "PIPELINE",
        "filters": [{"condition": {field: [f"team_{number}"]}}],
        "triggers": [{"condition": {"runStatuses": ["SUCCESS", "FAILED"]}}],
        "destinations": [{"channelId": channel_id}],
    }


async def _microseconds_an_event(tocsin: Tocsin, first_round: int) -> float:
    """The router stands by while the runs are stored, and is then timed alone."""
    server = tocsin.admin.server
    await server.service.router.run_once()
    async with server.service.store.database.snapshot() as standing_by:
        while not await routing.try_lock(standing_by):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        for number in range(first_round, first_round + _ROUNDS):
            at = server.clock() + timedelta(seconds=number)
            for part in batches((odd.run(_job(n), "SUCCESS", at) for n in range(_JOBS)), 1_000):
                await tocsin.ingest(part)
                await routing.try_lock(standing_by)
    began = time.perf_counter()
    await server.service.router.run_once()
    return (time.perf_counter() - began) / (_JOBS * _ROUNDS) * 1e6


async def measure() -> None:
    async with fresh() as tocsin:
        admin = tocsin.admin
        await tocsin.ingest([odd.job(_job(n), owner=f"team_{n % _TEAMS}") for n in range(_JOBS)])
        # Paused, so that the cost of deliveries does not hide that of matching.
        channel = {"name": "team", "destination": {"email": {"addresses": ["team@example.com"]}}}
        created = await admin.do(
            "channelCreate", "channel { id }", input=channel | {"isPaused": True}
        )
        for turn, (first, count) in enumerate(((0, 10), (10, 1_000))):
            for number in range(first, count):
                await admin.do("ruleCreate", input=_rule(number, created["id"]))
            cost = await _microseconds_an_event(tocsin, turn * _ROUNDS)
            report(f"Route an event that matches one rule of {count:,}", cost, "µs")

        of_team = _rule(0, created["id"])
        everything = {**of_team, "source": "ALL", "filters": [], "triggers": []}
        by_name = {**of_team, "filters": [{"condition": {"entityNames": [odd.oddrn("dags/d7")]}}]}
        for name, draft in (
            ("everything", everything),
            ("one owner", of_team),
            ("one DAG", by_name),
        ):
            ask = partial(admin.query, _BACKTEST, input=draft)
            matches = (await ask())["backtest"]["matchCount"]
            label = f"Backtest over 100,000 events, of {name}: {matches:,} match"
            report(label, await median_ms(ask, 3), "ms")
