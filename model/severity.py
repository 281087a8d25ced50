from collections.abc import Iterable
from enum import StrEnum


class Severity(StrEnum):
    WARN = "WARN"
    FAIL = "FAIL"
    CRITICAL = "CRITICAL"

    @property
    def rank(self) -> int:
        return _SEVERITY_RANKS[self]


_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def worst(severities: Iterable[Severity | None]) -> Severity | None:
    return max(filter(None, severities), key=_SEVERITY_RANKS.__getitem__, default=None)
