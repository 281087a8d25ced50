"""Blast radius, rerun plan and gate, when the first job fails and all the rest run regardless.

It builds an estate of its own, with recent runs: `python -m benchmarks.impact [SCALE]`.
"""

import asyncio
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.estate import SOURCES, Estate, Item, batches, entity_list, oddrn, run, table
from benchmarks.server import Server, started
from benchmarks.timing import median_ms, report

_RADIUS = """blastRadius {
  totalCount dashboardCount owners { totalCount nodes { name } } unhealthySources { name }
  entities { nodes { distance entity { name } owners { name } } }
}"""
_PLAN = "rerunPlan { totalCount stepCount reruns { nodes { step explanation job { name } } } }"
_GATE = "query ($oddrn: String!) { gate(oddrn: $oddrn) { isSafe reasons { summary } } }"
_COLUMNS = """mutation ($input: ColumnLineageReportInput!) {
  columnLineageReport(input: $input) { acceptedCount }
}"""
_ROUNDS = 3


async def _send(server: Server, items: Iterator[Item] | list[Item]) -> None:
    for batch in batches(items, 2_000):
        await server.post("/ingestion/entities", entity_list(batch))


async def _time(server: Server, name: str, document: str, **variables: object) -> Any:
    report(name, await median_ms(lambda: server.ask(document, **variables), 5), "ms")
    return await server.query(document, **variables)


def _column_lineage(estate: Estate) -> Iterator[Item]:
    """Nine columns of a table are each made from one input, and the last from half of them."""
    inputs: dict[str, list[str]] = {}
    for shape in estate.shapes():
        links = shape.get("data_transformer", {})
        for written in links.get("outputs", ()):
            inputs.setdefault(written, []).extend(links["inputs"])
    for written, read in inputs.items():
        columns = [
            {"name": f"c{n % 9}", "reads": [{"oddrn": each, "column": f"c{n % 9}"}]}
            for n, each in enumerate(read)
        ]
        columns.append({"name": "c9", "reads": [{"oddrn": it, "column": "c9"} for it in read[::2]]})
        yield {"oddrn": written, "columns": columns}


async def measure(server: Server, scale: float) -> None:
    estate, now = Estate(scale, seed=1), datetime.now(UTC)
    first, last = oddrn("job", 0), oddrn("table", estate.tables - 2)

    def round_of_runs(hours_ago: int) -> Iterator[Item]:
        """In dependency order, a millisecond apart."""
        for n in range(1, estate.jobs):
            at = now - timedelta(hours=hours_ago, milliseconds=-n)
            item = run(oddrn("job", n), "SUCCESS", at)
            item["data_transformer_run"]["start_time"] = at
            yield item

    await _send(server, estate.shapes())
    await _send(server, round_of_runs(20))
    await _time(server, "Gate of the last table, all well", _GATE, oddrn=last)
    await _send(server, [run(first, "FAILED", now - timedelta(hours=10))])
    for n in range(_ROUNDS):
        await _send(server, round_of_runs(9 - n))
    await server.until_quiet()
    report("Memory before", server.megabytes(), "MB")

    for name, selection in (("Blast radius", _RADIUS), ("Rerun plan", _PLAN)):
        document = f"{{ incidents(first: 1) {{ nodes {{ it: {selection} }} }} }}"
        found = await _time(server, f"{name} of the first job's incident", document)
        report("  holding", found["incidents"]["nodes"][0]["it"]["totalCount"], "entities")
    await _time(server, "Gate of the last table, beneath that incident", _GATE, oddrn=last)
    await _send(server, [run(first, "SUCCESS", now)])
    await _time(server, "  once the first job is fixed, and the rest wait", _GATE, oddrn=last)
    await _time(server, "Gate of the hundredth table, then", _GATE, oddrn=oddrn("table", 100))
    report("Memory after those", server.megabytes(), "MB")

    for batch in batches(_column_lineage(Estate(scale, seed=1)), 500):
        await server.query(_COLUMNS, input={"dataSourceOddrn": SOURCES[0], "entities": batch})
    await _send(server, [table(oddrn("table", 8), columns=9)])
    wanted = "first: 1, filter: {types: [BACKWARDS_INCOMPATIBLE_SCHEMA]}"
    document = f"{{ alerts({wanted}) {{ nodes {{ {_RADIUS} }} }} }}"
    found = await _time(server, "Blast radius of a dropped column, all with lineage", document)
    report("  holding", found["alerts"]["nodes"][0]["blastRadius"]["totalCount"], "entities")
    report("Memory after column lineage", server.megabytes(), "MB")


async def main(scale: float) -> None:
    with TemporaryDirectory() as folder:
        async with started(Path(folder)) as server:
            await measure(server, scale)


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]) if sys.argv[1:] else 1))
