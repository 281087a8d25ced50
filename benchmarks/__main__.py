import argparse
import gc
import resource
from pathlib import Path

import platformdirs
import uvloop

from benchmarks import console, formats, monitors, rules
from benchmarks.cache import KeptEstate, copied
from benchmarks.faults import flaws, floods, limits, rig, soak
from benchmarks.race import running as race
from benchmarks.race.rows import GROUPS
from benchmarks.race.track import Track
from benchmarks.server import started
from benchmarks.simulator import incidents, storm
from benchmarks.timing import report
from benchmarks.wide import running as wide

PARTS = {"formats": formats.measure, "monitors": monitors.measure, "console": console.measure}
_CHOICES = (
    f"rows of the race (by default all): {', '.join(GROUPS)}; or any of {', '.join(PARTS)}; "
    "or one of `incidents [SEED...]`, storm, rules, wide, faults, soak, limits, floods"
)


async def main(options: argparse.Namespace) -> bool:
    match options.parts:
        case ["incidents", *seeds] if all(each.isdecimal() for each in seeds):
            seeds = [*map(int, seeds)] or [options.seed]
            await incidents.measure(seeds, options.jobs, options.step, options.verbose)
        case ["rules"]:
            await rules.measure()
        case ["wide"]:
            await wide.measure(options.cache, options.verbose)
        case ["faults"]:
            return await rig.measure(options.seed, options.faults, options.flaw, options.logs)
        case ["soak"]:
            return await soak.measure(options.seed, options.minutes, options.logs)
        case ["limits"]:
            return await limits.measure()
        case ["floods"]:
            return await floods.measure(options.seconds)
        case ["storm"]:
            await storm.measure(options.seed)
        case rows if {*GROUPS} >= {*rows}:
            track = Track(_estate(options), options.seconds, options.hold)
            return await race.measure(track, rows, options.alone)
        case parts if PARTS.keys() >= {*parts}:
            await _measure_parts(options)
        case _:
            parser.error(f"give {_CHOICES}")
    return True


def _estate(options: argparse.Namespace) -> KeptEstate:
    return KeptEstate(options.cache.resolve(), options.scale, options.seed)


async def _measure_parts(options: argparse.Namespace) -> None:
    estate = _estate(options)
    for part in options.parts:
        async with copied(await estate.ready()) as folder, started(folder) as server:
            await server.until_quiet()
            await PARTS[part](server, estate.tokens, options.seconds)
            report(f"Memory after {part}", server.megabytes(), "MB")


parser = argparse.ArgumentParser("scripts/bench", description="Times Tocsin, beside its peers.")
parser.add_argument("parts", nargs="*", help=_CHOICES)
parser.add_argument("--scale", type=float, default=1.0, help="1 is 1,000,000 alerts")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--seconds", type=float, default=10.0, help="about how long each load lasts")
parser.add_argument(
    "--cache",
    type=Path,
    default=platformdirs.user_cache_path("tocsin-benchmarks"),
    help="where built estates and installed peers are kept",
)
raced = parser.add_argument_group("the race")
raced.add_argument("--quick", action="store_true", help="a tenth of the estate, and short loads")
raced.add_argument("--hold", type=float, default=60.0, help="seconds that a write rate must hold")
raced.add_argument("--alone", action="store_true", help="leave out the peers and the limits")
simulated = parser.add_argument_group("incidents")
simulated.add_argument("--jobs", type=int, default=incidents.JOBS)
simulated.add_argument("--step", type=int, default=incidents.STEP_MINUTES, help="in minutes")
simulated.add_argument("--verbose", action="store_true", help="explain each miss")
faulty = parser.add_argument_group("faults and soak")
faulty.add_argument("--faults", type=int, default=200, help="how many to cause")
faulty.add_argument("--flaw", choices=flaws.FLAWS, help="break an invariant on purpose")
faulty.add_argument("--minutes", type=float, default=20, help="how long the soak lasts")
faulty.add_argument("--logs", type=Path, help="a folder in which to keep the processes' logs")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
gc.set_threshold(100_000, 50, 100)
if parser.parse_intermixed_args().quick:
    parser.set_defaults(scale=0.1, seconds=2.0, hold=5.0)
raise SystemExit(0 if uvloop.run(main(parser.parse_intermixed_args())) else 1)
