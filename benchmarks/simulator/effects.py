"""What one run makes of the tables that it reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from benchmarks.simulator import rates
from benchmarks.simulator.estate import Check, Job
from benchmarks.simulator.faults import Fault, Kind
from benchmarks.simulator.truth import NONE, Causes


@dataclass(frozen=True)
class Table:
    """What is wrong with one, by the faults that are to blame."""

    # Its job's latest run wrote nothing.
    missing: Causes = NONE
    # It was written, but from old input.
    stale: Causes = NONE
    bad: Causes = NONE
    dropped: Causes = NONE

    @property
    def causes(self) -> Causes:
        return self.missing | self.stale | self.bad | self.dropped


@dataclass(frozen=True)
class Outcome:
    status: str
    causes: Causes = NONE
    written: Table | None = None


def _luck(*about: object) -> float:
    """The same each time that it is asked."""
    return Random("/".join(map(str, about))).random()


def _some(causes: Causes, share: float, name: str, question: str) -> Causes:
    return frozenset(each for each in causes if _luck(name, question, each) < share)


def of_job(job: Job, tables: Mapping[Job, Table], own: Fault | None) -> Outcome:
    skips = fails = stale = bad = NONE
    for source in job.inputs:
        table = tables[source]
        if table.missing:
            habit = _luck(job.name, job.offset)
            if (job.dag and job.dag is source.dag) or habit < rates.SKIPS_ON_MISSING:
                skips |= table.missing
            elif habit < rates.SKIPS_ON_MISSING + rates.FAILS_ON_MISSING:
                fails |= table.missing
        fails |= _some(table.stale, rates.FAILS_ON_STALE, job.name, "stale")
        fails |= _some(table.bad, rates.FAILS_ON_BAD, job.name, "bad")
        fails |= _some(table.dropped, rates.READS_DROPPED_COLUMN, job.name, "column")
        stale |= table.missing | table.stale
        bad |= _some(table.bad, rates.PASSES_BAD_ON, job.name, "passes")
    kind, mine = own and own.kind, frozenset([own] if own else [])
    if kind is Kind.CHRONIC:
        return Outcome("FAILED", mine)
    if kind is Kind.NEVER_STARTS:
        return Outcome("ABSENT", mine | skips | fails)
    if skips:
        return Outcome("SKIPPED", skips | fails)
    if kind in (Kind.FAILED_JOB, Kind.NOISE):
        fails |= mine
    if fails:
        return Outcome("FAILED", fails)
    bad |= mine if kind is Kind.BAD_DATA else NONE
    dropped = mine if kind is Kind.DROPPED_COLUMN else NONE
    return Outcome("SUCCESS", written=Table(stale=stale, bad=bad, dropped=dropped))


def of_check(check: Check, job: Job, table: Table) -> Causes:
    """The faults that fail it."""
    if check.is_freshness:
        return table.missing | table.stale
    # Where bad data starts, it gets past the tests that run with the write.
    inherited = frozenset(each for each in table.bad if check.lag or each.job is not job)
    return (
        frozenset(each for each in table.bad if each.check is check)
        | _some(inherited, rates.TEST_SEES_BAD, check.name, "bad")
        | _some(table.stale, rates.TEST_SEES_STALE, check.name, "stale")
        | _some(table.dropped, rates.TEST_READS_DROPPED_COLUMN, check.name, "column")
    )
