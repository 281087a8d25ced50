"""How alerts fold into incidents, and what people do about those."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, text

from persistence.tables.columns import Ids, Instant, key, metadata, required

faults = Table(
    "faults",
    metadata,
    key("id", BigInteger),
    required("incident_id", BigInteger),
    required("entity_id", Integer),
    Column("test_id", Integer),
    required("type", Text),
    required("subject", Text),
    required("severity", Text),
    required("seen_at", Instant),
    required("bad_since", Instant),
    required("bad_by", Instant),
    required("exposed_at", Instant),
    Column("good_at", Instant),
    Column("ended_at", Instant),
    Column("occasion", BigInteger),
    required("is_held", Boolean),
    required("is_flapping", Boolean),
    required("is_chronic", Boolean),
    Column("cause_id", BigInteger),
    Column("reason", Text),
    Column("distance", Integer),
    required("is_pinned", Boolean),
    Column("review_at", Instant),
    Column("environment", Text),
    Column("is_freshness", Boolean, nullable=False, server_default="false"),
    Index("faults_folded", "incident_id", postgresql_where=text("incident_id <> id")),
    Index("faults_to_review", "review_at", postgresql_where=text("review_at IS NOT NULL")),
    Index("faults_held", "ended_at", postgresql_where=text("is_held")),
)

incidents = Table(
    "incidents",
    metadata,
    key("id", BigInteger),
    required("root_id", BigInteger),
    Column("assignee_id", Integer),
    Column("acknowledged_at", Instant),
    Column("acknowledged_by_id", Integer),
    Column("acknowledged_severity", Text),
    Column("remind_at", Instant),
    Column("merged_into_id", BigInteger),
    Index("incidents_to_remind", "remind_at", postgresql_where=text("remind_at IS NOT NULL")),
    Index(
        "incidents_merged", "merged_into_id", postgresql_where=text("merged_into_id IS NOT NULL")
    ),
)

timeline_entries = Table(
    "timeline_entries",
    metadata,
    key("number", BigInteger),
    required("incident_id", BigInteger),
    required("kind", Text),
    required("at", Instant),
    Column("actor_id", Integer),
    Column("alert_id", BigInteger),
    Column("text", Text),
    required("user_ids", Ids),
    Column("channel_id", Integer),
    required("entity_ids", Ids),
    Index("timeline_entries_of_incident", "incident_id"),
)

snapshots = Table(
    "snapshots",
    metadata,
    key("source_id"),
    key("key", BigInteger),
    required("at", Instant),
    required("entity_ids", Ids),
)
