"""Whether Tocsin is hearing from a data source."""

from datetime import datetime
from enum import StrEnum

from model.values import Ids, Record

DEFAULT_FAILURE_THRESHOLD = 3


class PollFailure(StrEnum):
    AUTH_FAILED = "AUTH_FAILED"
    NOT_FOUND = "NOT_FOUND"
    RATE_LIMITED = "RATE_LIMITED"
    TIMED_OUT = "TIMED_OUT"
    UNREACHABLE = "UNREACHABLE"
    COLLECTOR_ERROR = "COLLECTOR_ERROR"
    TOKEN_EXPIRED = "TOKEN_EXPIRED"
    TOKEN_REVOKED = "TOKEN_REVOKED"
    SILENT = "SILENT"


class SourceHealth(Record, frozen=True):
    """Of the data source with the same id."""

    failure_count: int = 0
    # How many of the last of those failures a halt kept from rules.
    held_count: int = 0
    failure: PollFailure | None = None
    failing_since: datetime | None = None
    # Whether this run of failures has had its alert, so that it gets no second.
    is_alerted: bool = False
    heartbeat_seconds: int | None = None
    # The ingestion tokens that it has reported with. Their being refused is its failure.
    token_ids: Ids = ()
