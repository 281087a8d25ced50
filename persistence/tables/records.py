"""The log, and the records that every process keeps in memory."""

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    text,
)

from persistence.tables.columns import Ids, Instant, key, metadata, required

log_end = Table(
    "log_end",
    metadata,
    key(),
    required("position", BigInteger),
    required("stamp", BigInteger),
    required("moved_position", BigInteger),
    required("last_alert_id", BigInteger),
    required("last_entity_id", Integer),
    required("last_record_id", Integer),
)

# Nearly all of the log is of these. Leaving them out of an index spares it nearly every write.
COMMON_KINDS = (
    "RESULT_REPORTED",
    "ALERT_OPENED",
    "ALERT_RECURRED",
    "ALERT_RESOLVED_AUTOMATICALLY",
)
COMMON_SOURCES = ("ALERT", "PIPELINE", "TEST_CASE")
IS_UNCOMMON = f"""(
    NOT kinds <@ '{{{",".join(COMMON_KINDS)}}}' OR source <> ALL('{{{",".join(COMMON_SOURCES)}}}')
)"""

events = Table(
    "events",
    metadata,
    key("position", BigInteger),
    required("stamp", BigInteger),
    required("at", Instant),
    Column("actor_id", Integer),
    Column("entity_id", Integer),
    Column("test_id", Integer),
    required("body", JSON),
    Column("source", Text),
    Column("kinds", ARRAY(Text), nullable=False, server_default="{}"),
    Column("facts", JSON, nullable=False, server_default="{}"),
    Index("events_of_entity", "entity_id", "position"),
    Index("events_uncommon", "position", postgresql_where=text(IS_UNCOMMON)),
)

preferences = Table(
    "preferences",
    metadata,
    key(),
    required("resolves_anomalies", Boolean),
    Column("source_failure_threshold", Integer, nullable=False, server_default="3"),
    Column("watches_duration", Boolean, nullable=False, server_default="true"),
    Column("watches_overdue", Boolean, nullable=False, server_default="true"),
    Column("duration_deviations", Double, nullable=False, server_default="3"),
    Column("overdue_margin_percent", Double, nullable=False, server_default="25"),
    Column(
        "paused_environments", ARRAY(Text), nullable=False, server_default="{ci,dev,local,test}"
    ),
    Column("prefix_mappings", JSON, nullable=False, server_default="[]"),
    Column("base_url", Text),
    Column("restored_at", Instant),
)

owners = Table("owners", metadata, key(), required("name", Text, unique=True))

tags = Table("tags", metadata, key(), required("name", Text, unique=True))

namespaces = Table(
    "namespaces",
    metadata,
    key(),
    required("name", Text, unique=True),
    required("is_restricted", Boolean),
    required("owner_ids", Ids),
)

data_sources = Table(
    "data_sources",
    metadata,
    key(),
    required("oddrn", Text, unique=True),
    required("name", Text),
    Column("description", Text),
    Column("namespace_id", Integer, ForeignKey("namespaces.id")),
)

users = Table(
    "users",
    metadata,
    key(),
    required("name", Text, unique=True),
    required("role", Text),
    Column("email", Text),
    required("owner_ids", Ids),
    required("is_active", Boolean),
    Column("provided", JSON),
)

tokens = Table(
    "tokens",
    metadata,
    key(),
    required("name", Text),
    required("secret_hash", Text, unique=True),
    required("created_at", Instant),
    Column("user_id", Integer, ForeignKey("users.id")),
    Column("source_oddrns", ARRAY(Text)),
    Column("namespace_id", Integer, ForeignKey("namespaces.id")),
    Column("expires_at", Instant),
    Column("revoked_at", Instant),
    required("is_from_environment", Boolean),
    Column("environment", Text),
    Column("is_of_a_browser", Boolean, nullable=False, server_default="false"),
)

entities = Table(
    "entities",
    metadata,
    key(),
    required("oddrn", Text, unique=True),
    Column("home_id", Integer),
    required("declarations", JSON),
    required("referrer_ids", Ids),
    Column("assigned_namespace_id", Integer),
    required("assigned_owner_ids", Ids),
    required("assigned_tag_ids", Ids),
    Column("deleted_at", Instant),
    Column("runbook_url", Text),
    Column("severity", Text),
    Column("aliases", ARRAY(Text), nullable=False, server_default="{}"),
    Column("merged_into_id", Integer),
)

halt_configs = Table(
    "halt_configs", metadata, key(), required("version", Integer), required("halts", JSON)
)

maintenance_windows = Table(
    "maintenance_windows",
    metadata,
    key(),
    required("target", JSON),
    required("types", ARRAY(Text)),
    required("starts_at", Instant),
    required("ends_at", Instant),
    required("reason", Text),
    required("set_at", Instant),
    required("set_by_id", Integer, ForeignKey("users.id")),
)
