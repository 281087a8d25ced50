"""What goes wrong of its own accord, and where it is planted."""

import math
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from benchmarks.simulator import rates
from benchmarks.simulator.estate import Check, Estate, Job


class Kind(StrEnum):
    FAILED_JOB = "failed job"
    BAD_DATA = "bad data"
    DROPPED_COLUMN = "dropped column"
    NEVER_STARTS = "never starts"
    NOISE = "noise"
    CHRONIC = "chronic"


PLANTED = (Kind.FAILED_JOB, Kind.BAD_DATA, Kind.DROPPED_COLUMN, Kind.NEVER_STARTS)


@dataclass(frozen=True, eq=False)
class Fault:
    kind: Kind
    job: Job
    begins_at: float
    repaired_at: float = math.inf
    # The test that finds bad data, or the one that is itself noisy or chronic.
    check: Check | None = None

    def __str__(self) -> str:
        return f"{self.kind} at {(self.check or self.job).name}"

    def is_active(self, at: float) -> bool:
        return self.begins_at <= at < self.repaired_at


def _late_check(job: Job) -> Check | None:
    """One that looks at the content only after a reader has."""
    for each in job.checks:
        if each.lag and not each.is_freshness and not each.is_warn:
            waits = ((reader.offset - job.done_by) % reader.period for reader in job.readers)
            if any(wait < each.lag % job.period for wait in waits):
                return each
    return None


def _planted(random: Random, kind: Kind, job: Job) -> Fault:
    first = job.offset % job.period
    runs = max(1, math.ceil((rates.FAULTS_BEGIN_WITHIN - first) / job.period))
    begins_at = rates.LIVE_FROM + first + job.period * random.randrange(runs) - 0.01
    check = _late_check(job) if kind is Kind.BAD_DATA else None
    unseen_for = {
        Kind.BAD_DATA: ((check and check.lag) or 0) % job.period,
        Kind.DROPPED_COLUMN: rates.COLLECTOR_PERIOD,
        Kind.NEVER_STARTS: job.grace,
    }.get(kind, 0)
    job.is_watched |= kind is Kind.NEVER_STARTS
    lasts = job.duration + unseen_for + random.uniform(*rates.REPAIR_AFTER_DETECTION)
    return Fault(kind, job, begins_at, begins_at + lasts, check)


def _chronic(random: Random, estate: Estate) -> list[Fault]:
    """Their readers have long since learned to live with them."""
    size, checks = len(estate.jobs), sum(len(each.checks) for each in estate.jobs)
    alone = [each for each in estate.jobs if not each.dag and not each.is_watched]
    jobs = random.sample(alone, math.ceil(size * rates.CHRONIC_JOBS))
    tested = [each for each in estate.jobs if each.checks and each not in jobs]
    return [Fault(Kind.CHRONIC, each, 0) for each in jobs] + [
        Fault(Kind.CHRONIC, each, 0, check=random.choice(each.checks))
        for each in random.sample(tested, math.ceil(checks * rates.CHRONIC_TESTS))
    ]


def plant(random: Random, estate: Estate) -> list[Fault]:
    """A job is hit in proportion to what lies below it, since storms are the subject.

    Every third fault is put below the one before, so that they overlap.
    """
    faults = _chronic(random, estate)
    reach = {each: len(each.below()) for each in estate.jobs}
    for number in range(max(len(PLANTED), round(len(estate.jobs) / rates.JOBS_PER_FAULT))):
        kind, taken = PLANTED[number % len(PLANTED)], {each.job for each in faults}
        fit = [each for each in estate.jobs if each.readers and each not in taken]
        if kind is Kind.BAD_DATA:
            fit = [each for each in fit if _late_check(each)]
        if number % 3 == 2:
            below = set(faults[-1].job.below())
            fit = [each for each in fit if each in below] or fit
        if fit:
            (job,) = random.choices(fit, [reach[each] for each in fit])
            faults.append(_planted(random, kind, job))
    return faults
