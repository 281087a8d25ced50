"""Compares the incidents that Tocsin shows with the truth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from benchmarks.simulator import rates
from benchmarks.simulator.faults import Fault
from benchmarks.simulator.tocsin import BotPosts, Seen
from benchmarks.simulator.traffic import Traffic
from benchmarks.simulator.truth import Problem, Subject, Truth


@dataclass(frozen=True)
class Verdict:
    read_at: float
    problem: Problem
    fault: Fault
    root: Subject
    is_right: bool


@dataclass
class Score:
    truth: Truth
    caused: dict[Problem, Verdict] = field(default_factory=dict)
    unrelated: set[Problem] = field(default_factory=set)
    # Unrelated alerts that were ever seen under another root, and as the root of a caused alert.
    joined: dict[Problem, Verdict] = field(default_factory=dict)
    took_followers: dict[Problem, Verdict] = field(default_factory=dict)
    # Alerts for which the world has no problem. Any means a mistake in it or in Tocsin.
    unexplained: set[Subject] = field(default_factory=set)
    # Of all that opened on the scored day, and of only what the planted faults caused.
    traffic: Traffic = field(default_factory=Traffic)
    planted_traffic: Traffic = field(default_factory=Traffic)
    bot_posts: BotPosts = field(default_factory=BotPosts)

    def read(
        self,
        at: float,
        alerts: Sequence[Seen],
        subjects: Mapping[str, Subject],
        faults: Sequence[Fault],
    ) -> None:
        """Judges the unrelated alerts, and the followers of faults that are about to be repaired.

        A follower is judged once, before the first repair of any of its causes.
        """
        # Sending messages takes the clock up to a minute past the step's reports.
        arrived = at - rates.LONGEST_DELAY - 1
        known = [each for each in faults if self._shows_itself(each, arrived)]
        for alert in alerts:
            problem = self.truth.problem_at(alert.subject, at)
            if problem is None:
                self.unexplained.add(alert.subject)
                continue
            root = subjects[alert.root_id]
            root_problem = self.truth.problem_at(root, at)
            first = next(iter(problem.causes))
            wrong = Verdict(at, problem, first, root, is_right=False)
            if self.truth.is_unrelated(problem):
                self.unrelated.add(problem)
                if alert.root_id != alert.id:
                    self.joined.setdefault(problem, wrong)
                continue
            if root_problem and self.truth.is_unrelated(root_problem):
                self.took_followers.setdefault(root_problem, wrong)
            causes = problem.causes_by(arrived) if problem.opened_at <= arrived else []
            for fault in known:
                if fault in causes and not problem.is_the_fault(fault):
                    is_right = root_problem is not None and any(
                        map(root_problem.is_the_fault, problem.causes_by(at))
                    )
                    self.caused.setdefault(problem, Verdict(at, problem, fault, root, is_right))

    def _shows_itself(self, fault: Fault, at: float) -> bool:
        return any(
            each.is_the_fault(fault) and max(each.opened_at, each.causes[fault]) <= at
            for each in self.truth.problems_of[fault]
        )

    @property
    def followers(self) -> set[Problem]:
        """With those that were not judged, as they or their fault's own alert came too late."""
        return {
            problem
            for fault, problems in self.truth.problems_of.items()
            for problem in problems
            if not problem.is_the_fault(fault) and problem.opened_at < rates.LIVE_UNTIL
        }

    @property
    def rooted_share(self) -> float:
        return sum(each.is_right for each in self.caused.values()) / max(1, len(self.caused))

    @property
    def folded_share(self) -> float:
        return len(self.joined.keys() | self.took_followers.keys()) / max(1, len(self.unrelated))
