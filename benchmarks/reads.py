"""Pages, counts and exports, for varied users, filters and cursors, while reports arrive."""

import random
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.estate import TEAMS
from benchmarks.server import ADMIN_TOKEN, Server, headers
from benchmarks.timing import Work, median_ms, milliseconds, per_second, report
from benchmarks.writes import reports_arriving

ROW = """id version type status severity summary openedAt lastOccurredAt statusUpdatedAt
  occurrenceCount entity { id name oddrn dataSource { id name } }"""
PAGE = f"""query ($filter: AlertFilter, $after: String) {{
  alerts(filter: $filter, after: $after) {{ nodes {{ {ROW} }} pageInfo {{ endCursor }} %s }}
}}"""
DASHBOARD = f"""query ($filter: AlertFilter) {{
  alertCounts(filter: $filter) {{ all myObjects downstream upstream }}
  alerts(view: DOWNSTREAM, filter: $filter) {{ nodes {{ {ROW} }} }}
}}"""
OPEN = {"statuses": ["OPEN"]}


async def _places(server: Server) -> list[dict[str, Any]]:
    """Filters, each with cursors into its first pages."""
    groups = await server.query("{ tags { nodes { id } } dataSources { nodes { id } } }")
    filters = [OPEN, {}, {"statuses": ["RESOLVED_AUTOMATICALLY"]}]
    filters += [{**OPEN, "types": [each]} for each in ("FAILED_JOB", "FAILED_DQ_TEST")]
    filters += [
        {**OPEN, "dataSourceIds": [each["id"]]} for each in groups["dataSources"]["nodes"][:3]
    ]
    filters += [{**OPEN, "tagIds": [each["id"]]} for each in groups["tags"]["nodes"][:2]]
    places = []
    for wanted in filters:
        after = None
        for _ in range(20):
            places.append({"filter": wanted, "after": after})
            page = (await server.query(PAGE % "", **places[-1]))["alerts"]
            assert len(page["nodes"]) == 50 or after
            after = page["pageInfo"]["endCursor"] or after
    return places


async def _export(server: Server, extension: str, lines: list[int]) -> None:
    url = f"{server.url}/export/alerts.{extension}?statuses=OPEN&types=DISTRIBUTION_ANOMALY"
    async with server.http.get(url, headers=headers(ADMIN_TOKEN)) as reply:
        lines.append((await reply.read()).count(b"\n"))


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    dice, places = random.Random(1), await _places(server)

    def pages(extra: str) -> Iterator[Work]:
        document = PAGE % extra
        while True:
            yield partial(server.ask, document, dice.choice(tokens), **dice.choice(places))

    def dashboard(token: str | None = None, **wanted: object) -> Work:
        return lambda: server.ask(
            DASHBOARD, token or dice.choice(tokens), filter={**OPEN, **wanted}
        )

    async with reports_arriving(server, 50):
        report("Page of 50, 16 clients", await per_second(pages(""), 16, seconds), "/s")
        report("  with totalCount", await per_second(pages("totalCount"), 16, seconds), "/s")
        one_by_one = pages("")
        report("  one client", await median_ms(lambda: next(one_by_one)(), 300), "ms")

        firsts = [await milliseconds(dashboard(token)) for token in tokens[:TEAMS]]
        name = "Four view counts and the first downstream page"
        report(name, await median_ms(dashboard(), 300), "ms")
        report("  a team's first request, which walks its lineage", statistics.median(firsts), "ms")
        for name, wanted in (
            ("  within the last week", {"since": "2026-10-22T00:00:00Z"}),
            ("  with a search for a common word", {"search": "deadlock"}),
            ("  with a search for one table", {"search": "table_1234 "}),
        ):
            report(name, await median_ms(dashboard(**wanted), 9), "ms")
        search = '{ entities(filter: {search: "job_123"}) { totalCount nodes { name } } }'
        report("Entity search", await median_ms(partial(server.ask, search), 9), "ms")

    for extension in ("jsonl", "csv"):
        lines: list[int] = []
        taken = await median_ms(partial(_export, server, extension, lines), 3)
        report(f"Export of {lines[0]:,} lines of {extension}", taken, "ms")
