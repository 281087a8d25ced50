"""The four view counts and the first downstream page, for varied teams and filters."""

import random
import statistics
from functools import partial
from typing import Any

from benchmarks.estate import TEAMS, USERS
from benchmarks.load import arriving, data_of, question
from benchmarks.race.pages import OPEN_FILTERS, REPORTS_A_SECOND, Filter, plainly
from benchmarks.race.tocsin import ROW, Tocsin
from benchmarks.race.track import Outcome, expect
from benchmarks.timing import median_ms, milliseconds

_DOCUMENT = f"""query ($filter: AlertFilter) {{
  alertCounts(filter: $filter) {{ all myObjects downstream upstream }}
  alerts(view: DOWNSTREAM, filter: $filter) {{ nodes {{ {ROW} }} }}
}}"""
# Spread along the pipeline, so that they reach from none of it to all.
COMPARED = [
    (team, OPEN_FILTERS[n % len(OPEN_FILTERS)]) for n, team in enumerate(range(3, TEAMS, 13))
]


class Views:
    def __init__(self, tocsin: Tocsin, seconds: float) -> None:
        self._tocsin, self._seconds, self._dice = tocsin, seconds, random.Random(1)
        self._replies: list[tuple[tuple[int, str], bytes]] = []

    async def _ask(self, team: int, wanted: Filter, **more: object) -> bytes:
        token = self._tocsin.tokens[self._dice.randrange(team, USERS, TEAMS)]
        body = question(_DOCUMENT, filter=self._tocsin.filter(wanted) | more)
        reply = await self._tocsin.client.send("POST", "/graphql", body, token)
        self._replies.append(((team, f"{wanted} {more}"), reply))
        return reply

    def _check(self) -> None:
        """New reports are of jobs without owner or lineage, so they change only `all`."""
        firsts: dict[tuple[int, str], Any] = {}
        for asked, reply in self._replies:
            data = plainly("", data_of(reply))
            counts, rows = data["alertCounts"], data["alerts"]["nodes"]
            expect(counts.pop("all") >= max(counts.values()), "A view has more than all")
            expect(len(rows) == min(50, counts["downstream"]), "A page belies its count")
            expect(firsts.setdefault(asked, data) == data, "A view differs from its first reading")

    async def answer(self) -> Outcome:
        replies = [data_of(await self._ask(*each)) for each in COMPARED]
        return {
            "answers": [
                (list(each["alertCounts"].values()), plainly("", each["alerts"]["nodes"]))
                for each in replies
            ]
        }

    def _any(self, teams: list[int], **more: object) -> Any:
        return self._ask(self._dice.choice(teams), self._dice.choice(OPEN_FILTERS), **more)

    async def measure(self, every: int = 1) -> Outcome:
        """A team's reach is kept once it is walked, so its first request is timed apart."""
        teams = list(range(0, TEAMS, every))
        unseen = sorted({*teams} - {team for (team, _), _ in self._replies}) or teams
        async with arriving(self._tocsin.report, REPORTS_A_SECOND):
            firsts = [await milliseconds(partial(self._any, [team])) for team in unseen]
            median = await median_ms(partial(self._any, teams), 300, self._seconds)
        self._check()
        return {"median": median, "first": statistics.median(firsts)}

    async def narrowed(self, **more: object) -> float:
        """By what the server cannot count in memory."""
        teams = iter(team for team, _ in COMPARED)
        async with arriving(self._tocsin.report, REPORTS_A_SECOND):
            median = await median_ms(lambda: self._ask(next(teams), Filter(), **more), 9)
        self._check()
        return median
