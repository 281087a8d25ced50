"""Whether a suite's policy lets a failure be told. Pure rules."""

from collections.abc import Sequence

from model.routing import Reason
from model.severity import Severity
from model.suites import Result, SuitePolicy, SuiteThreshold


def _meets(policy: SuitePolicy, severity: Severity | None) -> bool:
    is_too_mild = severity is Severity.WARN and policy.threshold is SuiteThreshold.FAIL
    return severity is not None and not is_too_mild


def counted(results: Sequence[Result]) -> list[Result]:
    return [each for each in results if not each.is_halted]


class Gate:
    """A policy, applied to one run. Outside a run, as at the end of a halt, there is no share."""

    def __init__(self, policy: SuitePolicy, results: Sequence[Result] = ()) -> None:
        self.policy = policy
        results = counted(results)
        self._could_not_execute = bool(results) and all(r.could_not_execute for r in results)
        errors = sum(_meets(policy, each.severity) for each in results)
        self._is_within_share = bool(results) and (
            100 * errors <= policy.allowed_error_percent * len(results)
        )

    def why_quiet(self, severity: Severity | None) -> Reason | None:
        """None for the severity: the suite itself could not execute."""
        if not self.policy.is_enabled:
            return Reason.SUITE_OFF
        if severity is None or self._could_not_execute:
            return None
        if not _meets(self.policy, severity):
            return Reason.BELOW_SUITE_THRESHOLD
        return Reason.WITHIN_ALLOWED_ERRORS if self._is_within_share else None


def why_quiet(gates: Sequence[Gate], severity: Severity | None) -> Reason | None:
    """Of a test's suites, those with a policy of their own decide, and any of them is enough."""
    deciding = [each for each in gates if each.policy.version] or gates
    reasons = [each.why_quiet(severity) for each in deciding]
    return reasons[0] if reasons and all(reasons) else None


def is_reported_clean(policy: SuitePolicy, results: Sequence[Result]) -> bool:
    return (
        policy.is_enabled
        and policy.threshold is SuiteThreshold.EVERY_RUN
        and not any(each.severity for each in results)
        and not all(each.is_old for each in results)
    )
