"""Polling an Airflow that has no OpenLineage provider."""

from datetime import datetime

from model.health import PollFailure
from model.values import Record, Value

# Every task that names no owner has this one.
NO_OWNER = "airflow"
DEFAULT_INTERVAL_SECONDS = 600
# The longest that one poll may take.
POLL_SECONDS = 300


class Credentials(Value, frozen=True):
    """A user and a password, or else a bearer token."""

    username: str | None = None
    password: str | None = None
    token: str | None = None


class PollSecrets(Value, frozen=True):
    credentials: Credentials
    ingestion_secret: str


class PollEdit(Value, frozen=True):
    namespace: str
    url: str
    # None keeps them.
    credentials: Credentials | None
    interval_seconds: int
    environment: str | None
    replaces_push: bool


class AirflowPoll(Record, frozen=True):
    """Of the data source with the same id."""

    namespace: str
    url: str
    interval_seconds: int
    sealed_secrets: str
    # The ingestion token that it reports with.
    token_id: int
    set_up_at: datetime
    # Runs that had ended by then are long dead, or were pushed.
    horizon: datetime
    removed_at: datetime | None = None


class PollProgress(Value, frozen=True):
    source_id: int
    due_at: datetime
    # By Airflow's clock. Each change to a run before this has been stored.
    read_until: datetime
    # Names the process that is polling.
    lease: int | None = None
    leased_until: datetime | None = None
    polled_at: datetime | None = None
    # In Tocsin's own words.
    error: str | None = None
    # These are of the last good poll.
    version: int | None = None
    dag_count: int | None = None
    run_count: int | None = None


class PollFailed(Exception):
    """The message never holds Airflow's words, which may repeat a credential."""

    def __init__(self, failure: PollFailure, message: str) -> None:
        super().__init__(message)
        self.failure, self.message = failure, message
