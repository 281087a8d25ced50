"""Runs the rows that were asked for, and prints the table."""

import asyncio
import os
import platform
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import msgspec

from benchmarks.cache import say
from benchmarks.peers.alertmanager import PROGRAM
from benchmarks.peers.installing import PINS
from benchmarks.race.heats import HEATS
from benchmarks.race.rows import POSTGRAPHILES, SECTIONS, TENTH, TOCSIN, Row
from benchmarks.race.table import Table, entries
from benchmarks.race.track import Entry, Outcome, Track, run_heats


def _found(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else "(unknown)"


def _conditions(track: Track) -> str:
    processor = _found(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    postgres = track.estate.folder("estate") / "postgres" / "PG_VERSION"
    programs = [f"Python {platform.python_version()}"]
    programs += [f"Postgres {postgres.read_text().strip()}"] if postgres.exists() else []
    programs.append("Alerta " + _found(r"alerta-server==(\S+)", (PINS / "alerta.txt").read_text()))
    for major in POSTGRAPHILES:
        pins = msgspec.json.decode((PINS / f"postgraphile{major}" / "package.json").read_bytes())
        programs.append(f"PostGraphile {pins['dependencies']['postgraphile']}")
    if shutil.which(PROGRAM):
        version = subprocess.getoutput(f"{PROGRAM} --version")
        programs.append("Alertmanager " + _found(r"version (\S+)", version))
    return (
        f"{track.estate.scale * 1e6:,.0f} alerts, on {len(os.sched_getaffinity(0))} cores of "
        f"{processor}. Loads last {track.seconds:g} s, and write rates hold for "
        f"{track.hold_seconds:g} s. {', '.join(programs)}."
    )


async def measure(track: Track, groups: list[str], is_alone: bool) -> bool:
    """Returns whether every figure was taken and every answer was right. A miss is no failure."""
    sections = {
        heading: chosen
        for heading, rows in SECTIONS.items()
        if (chosen := [row for row in rows if not groups or row.group in groups])
    }
    if is_alone:
        for rows in sections.values():
            rows[:] = map(_without_others, rows)
    wanted = {entry for rows in sections.values() for row in rows for entry in entries(row)}
    outcomes: dict[Entry, Outcome] = {}
    began, table = time.perf_counter(), Table(outcomes)
    # As on Ctrl-C, the servers stop, their copies go, and what was measured is printed.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    try:
        await run_heats(HEATS, track, wanted, outcomes)
    finally:
        say(f"That took {(time.perf_counter() - began) / 60:.1f} minutes.\n")
        print(_conditions(track))
        for heading, rows in sections.items():
            print(f"\n## {heading}\n\n{table.section(rows)}")
        for heading, lines in (("Notes", table.notes), ("Failures", table.problems)):
            if lines:
                print(f"\n## {heading}\n", *(f"- {line}" for line in lines), sep="\n")
    return not table.problems


def _without_others(row: Row) -> Row:
    if all(each.who in (TOCSIN, TENTH) for each in row.theirs):
        return row._replace(limit=None)
    return row._replace(theirs=(), limit=None, times=None)
