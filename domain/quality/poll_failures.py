"""Classifies a collector's error. Its text can hold a credential, so only the class is kept."""

import re

from model.health import PollFailure

_READ = 4_000
# A status counts only after a word that announces one: a port or a row count can look the same.
_STATUS = r"(?:http|status|code|error|returned)\W{0,3}"
_SIGNS = {
    PollFailure.AUTH_FAILED: r"authentic|unauthori[sz]ed|forbidden|(?:access|permission) denied"
    rf"|(?:invalid|expired) (?:credential|token|password)|token (?:has )?expired|{_STATUS}40[13]\b",
    PollFailure.RATE_LIMITED: rf"rate.?limit|too many|throttl|quota|{_STATUS}429\b",
    PollFailure.TIMED_OUT: r"timed out|time-?out(?!=)",
    PollFailure.UNREACHABLE: r"refused|unreachable|(?:cannot|could not|failed to|unable to) connect"
    rf"|connection (?:reset|error)|not known|resolve host|translate host|{_STATUS}50[23]\b",
    PollFailure.NOT_FOUND: rf"not found|does not exist|no such|{_STATUS}404\b",
}
_PATTERNS = {failure: re.compile(signs, re.IGNORECASE) for failure, signs in _SIGNS.items()}


def classify(
    error: str | None, otherwise: PollFailure = PollFailure.COLLECTOR_ERROR
) -> PollFailure:
    text = (error or "")[:_READ]
    return next((each for each, signs in _PATTERNS.items() if signs.search(text)), otherwise)
