"""Source health, job watches, suites and scores."""

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from persistence.tables.columns import Ids, Instant, key, metadata, required

source_healths = Table(
    "source_healths",
    metadata,
    key(),
    required("failure_count", Integer),
    Column("held_count", Integer, nullable=False, server_default="0"),
    Column("failure", Text),
    Column("failing_since", Instant),
    required("is_alerted", Boolean),
    Column("heartbeat_seconds", Integer),
    required("token_ids", Ids),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    key("source_id"),
    required("heard_at", Instant),
    required("watched_at", Instant),
)

warned_tokens = Table("warned_tokens", metadata, key("token_id"))

job_watches = Table(
    "job_watches",
    metadata,
    key(),
    required("set_at", Instant),
    Column("watches_duration", Boolean),
    Column("watches_overdue", Boolean),
    Column("deviations", Double),
    Column("margin_percent", Double),
    Column("cadence_seconds", Integer),
    Column("cron", Text),
    Column("time_zone", Text),
)

job_checks = Table(
    "job_checks",
    metadata,
    key("job_id"),
    Column("check_at", Instant),
    Column("excused_until", Instant),
    Column("succeeded_at", Instant),
    required("is_overdue", Boolean),
    required("is_unusual", Boolean),
    Index("job_checks_in_order", "check_at", postgresql_where=text("check_at IS NOT NULL")),
)

job_watch_clock = Table("job_watch_clock", metadata, key(), required("watched_at", Instant))

suite_policies = Table(
    "suite_policies",
    metadata,
    key(),
    required("version", Integer),
    required("is_enabled", Boolean),
    required("threshold", Text),
    required("allowed_error_percent", Double),
    required("channel_ids", Ids),
)

execution_parts = Table(
    "execution_parts",
    metadata,
    key("key", BigInteger),
    key("id", BigInteger),
    Column("name", Text),
    required("at", Instant),
    required("results", JSON),
    required("positions", ARRAY(BigInteger)),
)

scorings = Table(
    "scorings",
    metadata,
    key("entity_id"),
    required("position", BigInteger),
    Column("score", Double),
    required("credits", JSON),
    Column("fell_from", Double),
)

quality_points = Table(
    "quality_points", metadata, key("entity_id"), key("at", Instant), required("score", Double)
)
