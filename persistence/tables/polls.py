"""Polls of Airflow."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from persistence.tables.columns import Instant, key, metadata, required

airflow_polls = Table(
    "airflow_polls",
    metadata,
    key(),
    required("namespace", Text),
    required("url", Text),
    required("interval_seconds", Integer),
    required("sealed_secrets", Text),
    required("token_id", Integer),
    required("set_up_at", Instant),
    required("horizon", Instant),
    Column("removed_at", Instant),
)

poll_progress = Table(
    "poll_progress",
    metadata,
    key("source_id"),
    required("due_at", Instant),
    required("read_until", Instant),
    Column("lease", BigInteger),
    Column("leased_until", Instant),
    Column("polled_at", Instant),
    Column("error", Text),
    Column("version", Integer),
    Column("dag_count", Integer),
    Column("run_count", Integer),
)
