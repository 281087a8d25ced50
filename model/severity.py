from enum import StrEnum


class Severity(StrEnum):
    WARN = "WARN"
    FAIL = "FAIL"
    CRITICAL = "CRITICAL"

    @property
    def rank(self) -> int:
        return _SEVERITY_RANKS[self]


_SEVERITY_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
