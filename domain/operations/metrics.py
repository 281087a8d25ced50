"""What a process counts as it works. No label holds a name or any other text of a user's."""

import logging

from prometheus_client import Counter, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)

requests = Counter("tocsin_http_requests", "Requests answered.", ["route", "status"])
request_seconds = Histogram(
    "tocsin_http_request_seconds", "Until a reply begins.", ["route"], buckets=_SECONDS
)
ingested_items = Counter("tocsin_ingested_items", "Items of reports.", ["format", "outcome"])
feed_lag_seconds = Histogram(
    "tocsin_feed_lag_seconds",
    "From an event until this process has woken its subscribers for it.",
    buckets=_SECONDS,
)
sends = Counter("tocsin_sends", "Attempts to send a message: SENT, or why not.", ["outcome"])
loop_failures = Counter("tocsin_loop_failures", "Background steps that failed.", ["loop"])
logged_errors = Counter("tocsin_logged_errors", "Lines logged at the level ERROR or above.")
heartbeats = Counter("tocsin_heartbeats", "Heartbeats sent, failed or withheld.", ["outcome"])


def count_ingested(format_name: str, accepted: int, rejected: int) -> None:
    ingested_items.labels(format_name, "accepted").inc(accepted)
    if rejected:
        ingested_items.labels(format_name, "rejected").inc(rejected)


class ErrorCounter(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)

    def emit(self, record: logging.LogRecord) -> None:
        logged_errors.inc()
