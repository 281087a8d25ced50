"""Plays the estate's schedules, faults, repairs and reruns in order of time."""

import heapq
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random

from benchmarks.simulator import effects, rates
from benchmarks.simulator.effects import Outcome, Table
from benchmarks.simulator.estate import Check, Dag, Estate, Job
from benchmarks.simulator.faults import Fault, Kind
from benchmarks.simulator.truth import NONE, Causes, Run, Snapshot, Subject, Truth

Action = Callable[[], None]
_TEST_DURATION = 0.3


class World:
    def __init__(self, random: Random, estate: Estate, faults: list[Fault]) -> None:
        self._random, self._estate, self._truth = random, estate, Truth(list(faults))
        self._now = 0.0
        self._agenda: list[tuple[float, int, Action]] = []
        self._numbers = itertools.count()
        self._tables = dict.fromkeys(estate.jobs, Table())
        self._running: set[Job] = set()
        # Why the latest run of each job and DAG that ran at all failed.
        self._failing: dict[Job | Dag, Causes] = {}
        self._faults: dict[Job | Check, list[Fault]] = {}
        for fault in faults:
            self._arm(fault)

    def play(self) -> Truth:
        jobs = self._estate.jobs
        for job in jobs:
            self._every(job.period, job.offset, partial(self._start, job))
            for check in job.checks:
                if check.lag:
                    test = partial(self._test, job, check)
                    self._every(job.period, job.done_by + check.lag, test)
        for dag in self._estate.dags:
            ends = max(each.done_by for each in dag.members) + 0.1
            took = ends - dag.members[0].offset
            self._every(dag.members[0].period, ends, partial(self._end_dag, dag, took))
        for domain in sorted({each.domain for each in jobs}):
            tables = [each for each in jobs if each.domain == domain]
            action = partial(self._collect, tables)
            self._every(rates.COLLECTOR_PERIOD, self._random.uniform(0, rates.DAY), action)
        while self._agenda and self._agenda[0][0] < rates.LIVE_UNTIL:
            self._now, _, due = heapq.heappop(self._agenda)
            due()
        return self._truth

    def _at(self, moment: float, action: Action) -> None:
        heapq.heappush(self._agenda, (moment, next(self._numbers), action))

    def _every(self, period: int, offset: float, action: Action) -> None:
        for start in range(0, rates.LIVE_UNTIL, period):
            self._at(start + offset % period, action)

    def _arm(self, fault: Fault) -> None:
        check = None if fault.kind is Kind.BAD_DATA else fault.check
        self._faults.setdefault(check or fault.job, []).append(fault)
        self._at(fault.repaired_at, partial(self._rerun, fault.job))

    def _own_fault(self, job: Job, check: Check | None, noise: float) -> Fault | None:
        for fault in self._faults.get(check or job, ()):
            if fault.is_active(self._now):
                return fault
        if self._now < rates.LIVE_FROM or self._random.random() >= noise:
            return None
        # Nobody reruns a noisy test: it stays red until its next run.
        lasts = _TEST_DURATION if check else job.duration + self._random.uniform(*rates.NOISE_LASTS)
        fault = Fault(Kind.NOISE, job, self._now, self._now + lasts, check)
        self._truth.faults.append(fault)
        self._arm(fault)
        return fault

    def _start(self, job: Job, is_rerun: bool = False) -> None:
        if job in self._running:
            return
        self._running.add(job)
        outcome = effects.of_job(job, self._tables, self._own_fault(job, None, rates.JOB_NOISE))
        low, high = {"SUCCESS": (0.9, 1.1), "FAILED": (0.1, 1.0)}.get(outcome.status, (0, 0))
        ends_at = self._now + job.duration * self._random.uniform(low, high)
        self._at(ends_at, partial(self._end, job, self._now, outcome, is_rerun))

    def _end(self, job: Job, started_at: float, outcome: Outcome, is_rerun: bool) -> None:
        self._running.remove(job)
        run = Run(job.name, False, outcome.status, started_at, self._now, outcome.causes)
        self._truth.ran(run, job)
        self._failing[job] = outcome.causes if outcome.status == "FAILED" else NONE
        if outcome.written:
            self._tables[job] = outcome.written
            for check in job.checks:
                if is_rerun or not check.lag:
                    self._at(self._now + 0.2, partial(self._test, job, check))
        elif all(each.kind is not Kind.CHRONIC for each in outcome.causes):
            self._tables[job] = replace(self._tables[job], missing=outcome.causes)
        if is_rerun and job.dag and self._failing.get(job.dag) and not self._failures_in(job.dag):
            self._end_dag(job.dag, self._now - started_at)
        for each in (job, *job.readers):
            if self._is_worth_rerunning(each):
                wait = self._random.uniform(*rates.RERUN_AFTER)
                self._at(self._now + wait, partial(self._rerun, each))

    def _is_worth_rerunning(self, job: Job) -> bool:
        """A repaired fault still marks its table, and none of its inputs."""
        table = self._tables[job]
        return any(
            fault.repaired_at <= self._now
            and all(fault not in self._tables[each].causes for each in job.inputs)
            for fault in table.missing or table.causes
        )

    def _rerun(self, job: Job) -> None:
        if self._is_worth_rerunning(job):
            self._start(job, is_rerun=True)

    def _test(self, job: Job, check: Check) -> None:
        own = self._own_fault(
            job, check, rates.WARN_TEST_NOISE if check.is_warn else rates.TEST_NOISE
        )
        causes = frozenset([own] if own else [])
        if not own or own.kind is not Kind.CHRONIC:
            causes |= effects.of_check(check, job, self._tables[job])
        status, ends_at = "FAILED" if causes else "SUCCESS", self._now + _TEST_DURATION
        self._truth.ran(Run(check.name, True, status, self._now, ends_at, causes))

    def _failures_in(self, dag: Dag) -> Causes:
        return NONE.union(*(self._failing.get(each, NONE) for each in dag.members))

    def _end_dag(self, dag: Dag, took: float) -> None:
        causes = self._failing[dag] = self._failures_in(dag)
        status = "FAILED" if causes else "SUCCESS"
        self._truth.ran(Run(dag.name, False, status, self._now - took, self._now, causes))

    def _collect(self, jobs: list[Job]) -> None:
        lacking = {each for each in jobs if self._tables[each].dropped}
        self._truth.snapshots.append(Snapshot(self._now, jobs, lacking))
        for job in jobs:
            subject = Subject("BACKWARDS_INCOMPATIBLE_SCHEMA", job.table)
            self._truth.note(subject, self._now, self._tables[job].dropped)
