"""What producers report, and the alerts that it raises."""

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from persistence.tables.columns import Ids, Instant, key, metadata, required

shapes = Table("shapes", metadata, key("entity_id"), key("source_id"), required("shape", JSON))

column_lineage = Table(
    "column_lineage", metadata, key("entity_id"), key("source_id"), required("reads", JSON)
)

observed_lineage = Table(
    "observed_lineage",
    metadata,
    key("job_id"),
    required("inputs", JSON),
    required("outputs", JSON),
    Column("forgotten_until", Instant),
)

runs = Table(
    "runs",
    metadata,
    key("job_id"),
    key("key", BigInteger),
    required("type", Text),
    required("name", Text),
    required("status", Text),
    Column("severity", Text),
    Column("reason", Text),
    Column("started_at", Instant),
    Column("ended_at", Instant),
    required("claimed_at", Instant),
    required("ran_at", Instant),
    required("received_at", Instant),
    Column("trigger", Text),
    Column("log_url", Text),
    Column("measurement", JSON),
    Column("attempt", JSON),
    Column("awaited_until", Instant),
    Index("runs_awaiting_a_retry", "job_id", postgresql_where=text("awaited_until IS NOT NULL")),
    Index("runs_in_order", "job_id", "ran_at"),
)

heads = Table(
    "heads",
    metadata,
    key("job_id"),
    key("type", Text),
    Column("run_key", BigInteger),
    required("settled_ids", Ids),
    required("is_held", Boolean),
    Column("forgotten_until", Instant),
    Column("recent", ARRAY(Boolean), nullable=False, server_default="{}"),
    Column("is_flapping", Boolean, nullable=False, server_default="false"),
    Column("failure_count", Integer, nullable=False, server_default="0"),
    Column("held_count", Integer, nullable=False, server_default="0"),
    Index("heads_held", "job_id", postgresql_where=text("is_held")),
)

anomalies = Table(
    "anomalies",
    metadata,
    key("entity_id"),
    key("fingerprint", Text),
    required("claimed_at", Instant),
    required("started_at", Instant),
    Column("ended_at", Instant),
    required("is_held", Boolean),
    Column("severity", Text),
    Column("description", Text),
    required("details", JSON),
    Index("anomalies_held", "entity_id", postgresql_where=text("is_held")),
)

alerts = Table(
    "alerts",
    metadata,
    key("id", BigInteger),
    required("entity_id", Integer),
    Column("test_id", Integer),
    required("opened_at", Instant),
    required("last_occurred_at", Instant),
    required("created_at", Instant),
    required("status_updated_at", Instant),
    required("changed_position", BigInteger),
    required("version", Integer),
    required("occurrence_count", Integer),
    required("status", Text),
    required("type", Text),
    required("severity", Text),
    required("status_reason", Text),
    Column("status_updated_by_id", Integer),
    Column("stopped_firing_at", Instant),
    required("subject", Text),
    required("summary", Text),
    required("search_text", Text),
    required("incident_id", BigInteger),
    Column("environment", Text),
    Index("alerts_of_incident", "incident_id"),
    Index(
        "alerts_one_open",
        "entity_id",
        "type",
        "subject",
        unique=True,
        postgresql_where=text("status = 'OPEN'"),
    ),
    Index("alerts_by_last_occurrence", "status", "last_occurred_at", "id"),
    Index("alerts_by_opening", "status", "opened_at", "id"),
    Index("alerts_of_entity", "entity_id", "status"),
    Index("alerts_of_test", "test_id", "status", postgresql_where=text("test_id IS NOT NULL")),
    Index("alerts_by_resolution", "status_updated_at", postgresql_where=text("status <> 'OPEN'")),
)

occurrences = Table(
    "occurrences",
    metadata,
    key("alert_id", BigInteger),
    key("number"),
    required("occurred_at", Instant),
    required("description", Text),
    required("details", JSON),
)

status_changes = Table(
    "status_changes",
    metadata,
    key("alert_id", BigInteger),
    key("version"),
    required("status", Text),
    required("reason", Text),
    required("at", Instant),
    Column("actor_id", Integer),
    Column("note", Text),
)

marks = Table(
    "marks",
    metadata,
    key("key", BigInteger),
    required("at", Instant),
    Column("status", Text),
    required("noted_at", Instant),
    Index("marks_by_age", "noted_at"),
)

ingestion_problems = Table(
    "ingestion_problems",
    metadata,
    key("id", BigInteger),
    required("format", Text),
    Column("source_oddrn", Text),
    required("token_id", Integer),
    required("place", Text),
    Column("oddrn", Text),
    required("message", Text),
    required("count", Integer),
    required("first_seen_at", Instant),
    required("last_seen_at", Instant),
    Index("ingestion_problems_in_order", "last_seen_at", "id"),
)
