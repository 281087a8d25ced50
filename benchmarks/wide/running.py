"""Runs every part on each estate, and prints the worst first."""

import shutil
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.server import ADMIN_TOKEN, headers, started
from benchmarks.wide import administering, pages, queues, records, reports, rest, working
from benchmarks.wide.building import built, point_channels, receiver
from benchmarks.wide.documents import console_documents
from benchmarks.wide.landmarks import find_landmarks
from benchmarks.wide.shapes import LARGE, SMALL, Shape
from benchmarks.wide.stopwatch import Stopwatch
from benchmarks.wide.visit import Visit

TARGET_MS = 200
_LEAST_SHOWN = 10
# Those that only read come first, since they expect the estate as it was built.
_PARTS = (
    queues.measure,
    pages.measure,
    records.measure,
    rest.measure,
    working.measure,
    administering.measure,
    reports.measure,
    working.measure_undoing,
)
_ROOTS = """{ __schema {
  queryType { name fields { name } } mutationType { name fields { name } }
  subscriptionType { name fields { name } }
} }"""


async def _offered(visit: Visit) -> set[str]:
    """The console's mutations are left out, as each is one of the schema's."""
    server = visit.server
    roots = (await server.query(_ROOTS))["__schema"].values()
    async with server.http.get(
        f"{server.url}/api/openapi.json", headers=headers(ADMIN_TOKEN)
    ) as it:
        paths = (await it.json())["paths"]
    documents = console_documents()
    return {
        *(f"{root['name']}.{field['name']}" for root in roots for field in root["fields"]),
        *(f"{method.upper()} {path}" for path, methods in paths.items() for method in methods),
        *(f"console {name}" for name in documents if f"mutation {name}" not in documents[name]),
    }


def _print(shape: Shape, stopwatch: Stopwatch, is_verbose: bool) -> None:
    rows = sorted(
        (median(it.wall_ms), max(it.wall_ms), median(it.cpu_ms), case)
        for case, it in stopwatch.timings.items()
    )[::-1]
    over = sum(usual > TARGET_MS for usual, *_ in rows)
    print(f"\nThe {shape.name} estate: {over} of {len(rows)} take over {TARGET_MS} ms")
    print(f"{'median':>8}{'worst':>8}{'CPU':>8}  in ms; CPU is the server's and Postgres's")
    for number, (usual, worst, cpu, (interface, name)) in enumerate(rows):
        if is_verbose or number < over + _LEAST_SHOWN or max(worst, cpu) > TARGET_MS:
            print(f"{usual:>8,.0f}{worst:>8,.0f}{cpu:>8,.0f}  {interface:<9}{name}")
    for (interface, name), fault in stopwatch.faults.items():
        print(f"WRONG  {interface} {name}: {fault}")


async def _measure(cache: Path, shape: Shape, is_verbose: bool) -> bool:
    kept = cache / f"wide-{shape.name}"
    tokens = await built(kept, shape)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(kept, Path(scratch) / "data"))
        async with receiver() as webhook, started(copy) as server:
            visit = Visit(server, shape, tokens, webhook)
            await point_channels(server, webhook)
            await find_landmarks(visit)
            await server.until_quiet(2)
            for part in _PARTS:
                # A case that builds on a wrong answer ends its part.
                with visit.stopwatch.noting_faults(("Part", part.__module__)):
                    await part(visit)
            _print(shape, visit.stopwatch, is_verbose)
            untimed = sorted(await _offered(visit) - visit.covered)
            print(f"Not timed: {', '.join(untimed) or 'nothing'}", flush=True)
    return not visit.stopwatch.faults


async def measure(cache: Path, is_verbose: bool) -> None:
    if not all([await _measure(cache, shape, is_verbose) for shape in (SMALL, LARGE)]):
        raise SystemExit("Some answers were wrong.")
