"""The messages that people got, against one for each alert."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchmarks.simulator.faults import PLANTED
from benchmarks.simulator.tocsin import Notice, Stored
from benchmarks.simulator.truth import Truth

_ENDINGS = frozenset({"RECOVERED", "RESOLVED", "CLOSED", "SUITE_PASSED"})


@dataclass(frozen=True)
class Traffic:
    openings: int = 0
    endings: int = 0
    messages: Sequence[Sequence[Notice]] = ()

    @property
    def opening_messages(self) -> int:
        """All that say more than that something ended."""
        return sum(any(each.kind not in _ENDINGS for each in notices) for notices in self.messages)

    @property
    def opening_ratio(self) -> float:
        return self.openings / max(1, self.opening_messages)


def of_all(alerts: Mapping[str, Stored], messages: Sequence[Sequence[Notice]]) -> Traffic:
    return Traffic(len(alerts), sum(each.has_ended for each in alerts.values()), messages)


def of_planted(
    truth: Truth, alerts: Mapping[str, Stored], messages: Sequence[Sequence[Notice]]
) -> Traffic:
    """Leaves out noise, whose messages no folding can save."""

    def is_planted(alert: Stored) -> bool:
        # Reported times are rounded.
        problem = truth.problem_at(alert.subject, alert.opened_at + 0.01)
        return problem is not None and any(each.kind in PLANTED for each in problem.causes)

    planted = {key: alert for key, alert in alerts.items() if is_planted(alert)}
    about = [each for each in messages if any(notice.alert_id in planted for notice in each)]
    return of_all(planted, about)
