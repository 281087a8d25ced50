"""What happened, and which faults caused each problem that deserves an alert."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.simulator.estate import Job
from benchmarks.simulator.faults import Fault, Kind

Causes = frozenset[Fault]
NONE: Causes = frozenset()


class Subject(NamedTuple):
    """An alert's type, and the name of its test or else its entity."""

    type: str
    name: str


@dataclass(frozen=True)
class Run:
    name: str
    is_test: bool
    # ABSENT is a run that never started, of which nobody hears.
    status: str
    started_at: float
    ended_at: float
    causes: Causes = NONE


@dataclass(frozen=True)
class Snapshot:
    at: float
    tables: list[Job]
    lacking_column: set[Job]


@dataclass(eq=False)
class Problem:
    """One unbroken spell of failure, which is one alert."""

    subject: Subject
    opened_at: float
    # When each first had a hand in it.
    causes: dict[Fault, float] = field(default_factory=dict)

    def causes_by(self, at: float) -> list[Fault]:
        return [fault for fault, since in self.causes.items() if since <= at]

    def is_the_fault(self, fault: Fault) -> bool:
        """Whether it shows the fault itself, rather than something that followed."""
        return fault in self.causes and self.subject in _own_subjects(fault)


def _own_subjects(fault: Fault) -> list[Subject]:
    if fault.kind is Kind.BAD_DATA:
        return [Subject("FAILED_DQ_TEST", each.name) for each in fault.job.checks]
    if fault.kind is Kind.DROPPED_COLUMN:
        return [Subject("BACKWARDS_INCOMPATIBLE_SCHEMA", fault.job.table)]
    if fault.check:
        return [Subject("FAILED_DQ_TEST", fault.check.name)]
    return [Subject("OVERDUE" if fault.kind is Kind.NEVER_STARTS else "FAILED_JOB", fault.job.name)]


class Truth:
    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults
        self.runs: dict[str, list[Run]] = defaultdict(list)
        self.snapshots: list[Snapshot] = []
        self.problems: dict[Subject, list[Problem]] = defaultdict(list)
        self.problems_of: dict[Fault, list[Problem]] = defaultdict(list)
        self._open: dict[Subject, Problem] = {}
        self._succeeded_at: dict[Job, float] = {}

    def note(self, subject: Subject, at: float, causes: Causes, opens_at: float = 0) -> None:
        """With no causes, the subject is well."""
        if not causes:
            self._open.pop(subject, None)
            return
        if subject not in self._open:
            self._open[subject] = Problem(subject, opens_at or at)
            self.problems[subject].append(self._open[subject])
        problem = self._open[subject]
        for fault in causes - problem.causes.keys():
            problem.causes[fault] = at
            self.problems_of[fault].append(problem)

    def ran(self, run: Run, job: Job | None = None) -> None:
        self.runs[run.name].append(run)
        if run.status in ("SUCCESS", "FAILED"):
            alert_type = "FAILED_DQ_TEST" if run.is_test else "FAILED_JOB"
            self.note(Subject(alert_type, run.name), run.ended_at, run.causes)
        if job and job.is_watched:
            due_at = self._succeeded_at.get(job, 0) + job.period + job.grace
            subject = Subject("OVERDUE", job.name)
            if not run.causes:
                self._succeeded_at[job] = run.ended_at
                if subject in self._open and run.ended_at < due_at:
                    self._made_it_in_time(self._open[subject])
            self.note(subject, run.ended_at, run.causes, due_at)

    def _made_it_in_time(self, problem: Problem) -> None:
        self.problems[problem.subject].remove(problem)
        for fault in problem.causes:
            self.problems_of[fault].remove(problem)

    def problem_at(self, subject: Subject, at: float) -> Problem | None:
        begun = [each for each in self.problems.get(subject, ()) if each.opened_at <= at]
        return begun[-1] if begun else None

    def has_followers(self, fault: Fault) -> bool:
        return not all(each.is_the_fault(fault) for each in self.problems_of[fault])

    def is_unrelated(self, problem: Problem) -> bool:
        """Chronic or noise, which no other fault had a hand in and which broke nothing else."""
        fault, *others = problem.causes
        is_stray = fault.kind in (Kind.NOISE, Kind.CHRONIC)
        return is_stray and not others and not self.has_followers(fault)
