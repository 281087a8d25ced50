import argparse
import gc
import resource
import shutil
import tempfile
from pathlib import Path

import platformdirs
import uvloop

from benchmarks import console, delivery, estate, fanout, formats, monitors, reads, rules, writes
from benchmarks.server import started
from benchmarks.simulator import incidents, storm
from benchmarks.timing import report
from benchmarks.wide import running as wide

PARTS = {
    "reads": reads.measure,
    "writes": writes.measure,
    "formats": formats.measure,
    "fanout": fanout.measure,
    "delivery": delivery.measure,
    "monitors": monitors.measure,
    "console": console.measure,
}
_CHOICES = (
    f"any of {', '.join(PARTS)} (by default all), `incidents [SEED...]`, storm, rules or wide"
)
_IDLE_SECONDS = 10
# Longer than the pause between roll-ups, whose backlog would otherwise run beside each part.
_ROLL_UP_GAP_SECONDS = 20


async def _built(folder: Path, scale: float, seed: int) -> list[str]:
    """Builds the estate unless the folder has it, and returns its users' tokens."""
    tokens = folder / "tokens.txt"
    if not tokens.exists():
        print(f"Building the estate in {folder}", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        async with started(folder) as server:
            built = await estate.build(server, estate.Estate(scale, seed))
            await server.until_quiet(_ROLL_UP_GAP_SECONDS)
            tokens.write_text("\n".join(built))
    return tokens.read_text().split()


async def main(options: argparse.Namespace) -> None:
    match options.parts:
        case ["incidents", *seeds] if all(each.isdecimal() for each in seeds):
            seeds = [*map(int, seeds)] or [options.seed]
            await incidents.measure(seeds, options.jobs, options.step, options.verbose)
        case ["rules"]:
            await rules.measure()
        case ["wide"]:
            await wide.measure(options.cache, options.verbose)
        case ["storm"]:
            await storm.measure(options.seed)
        case parts if PARTS.keys() >= {*parts}:
            await _measure_parts(options)
        case _:
            parser.error(f"give {_CHOICES}")


async def _measure_parts(options: argparse.Namespace) -> None:
    kept = options.cache / f"estate-{options.scale}-{options.seed}"
    tokens = await _built(kept, options.scale, options.seed)
    for number, part in enumerate(options.parts or PARTS):
        # Each part gets the estate as it was built.
        with tempfile.TemporaryDirectory() as scratch:
            async with started(Path(shutil.copytree(kept, Path(scratch) / "data"))) as server:
                await server.until_quiet()
                if number == 0:
                    counts = await server.query(
                        """{ entities { totalCount } all: alerts { totalCount }
                        open: alerts(filter: {statuses: [OPEN]}) { totalCount } }"""
                    )
                    print(
                        ", ".join(
                            f"{name}: {each['totalCount']:,}" for name, each in counts.items()
                        )
                    )
                    report("Start, with the embedded Postgres", server.seconds_to_start, "s")
                    report("Idle", await server.load(_IDLE_SECONDS), "% of a core")
                    report("Memory at rest", server.megabytes(), "MB")
                await PARTS[part](server, tokens, options.seconds)
                report(f"Memory after {part}", server.megabytes(), "MB")


parser = argparse.ArgumentParser("scripts/bench", description="Times Tocsin on a seeded estate.")
parser.add_argument("parts", nargs="*", help=_CHOICES)
parser.add_argument("--scale", type=float, default=1.0, help="1 is 1,000,000 alerts")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--seconds", type=float, default=10.0, help="about how long each load lasts")
parser.add_argument(
    "--cache",
    type=Path,
    default=platformdirs.user_cache_path("tocsin-benchmarks"),
    help="where built estates are kept",
)
simulated = parser.add_argument_group("incidents")
simulated.add_argument("--jobs", type=int, default=incidents.JOBS)
simulated.add_argument("--step", type=int, default=incidents.STEP_MINUTES, help="in minutes")
simulated.add_argument("--verbose", action="store_true", help="explain each miss")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
gc.set_threshold(100_000, 50, 100)
uvloop.run(main(parser.parse_intermixed_args()))
