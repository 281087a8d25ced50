"""The tables. A column has the name of the model field that it holds.

Tables that grow with every report have no foreign keys: checking them costs more than the insert,
and every write goes through one lock (see log.py).
"""

from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pkey",
        "uq": "%(table_name)s_%(column_0_name)s_key",
        "fk": "%(table_name)s_%(column_0_name)s_fkey",
    }
)

Instant = DateTime(timezone=True)
Ids = ARRAY(Integer)


def _key(name: str = "id", column_type: Any = Integer) -> Column[Any]:
    return Column(name, column_type, primary_key=True, autoincrement=False)


def _required(name: str, column_type: Any, *rules: Any, unique: bool = False) -> Column[Any]:
    return Column(name, column_type, *rules, nullable=False, unique=unique or None)


log_end = Table(
    "log_end",
    metadata,
    _key(),
    _required("position", BigInteger),
    _required("stamp", BigInteger),
    _required("moved_position", BigInteger),
    _required("last_alert_id", BigInteger),
    _required("last_entity_id", Integer),
    _required("last_record_id", Integer),
)

events = Table(
    "events",
    metadata,
    _key("position", BigInteger),
    _required("stamp", BigInteger),
    _required("at", Instant),
    Column("actor_id", Integer),
    Column("entity_id", Integer),
    Column("test_id", Integer),
    _required("body", JSON),
    Index("events_of_entity", "entity_id", "position"),
)

preferences = Table(
    "preferences",
    metadata,
    _key(),
    _required("resolves_anomalies", Boolean),
    Column("source_failure_threshold", Integer, nullable=False, server_default="3"),
    Column("watches_duration", Boolean, nullable=False, server_default="true"),
    Column("watches_overdue", Boolean, nullable=False, server_default="true"),
    Column("duration_deviations", Double, nullable=False, server_default="3"),
    Column("overdue_margin_percent", Double, nullable=False, server_default="25"),
)

owners = Table("owners", metadata, _key(), _required("name", Text, unique=True))

tags = Table("tags", metadata, _key(), _required("name", Text, unique=True))

namespaces = Table(
    "namespaces",
    metadata,
    _key(),
    _required("name", Text, unique=True),
    _required("is_restricted", Boolean),
    _required("owner_ids", Ids),
)

data_sources = Table(
    "data_sources",
    metadata,
    _key(),
    _required("oddrn", Text, unique=True),
    _required("name", Text),
    Column("description", Text),
    Column("namespace_id", Integer, ForeignKey("namespaces.id")),
)

users = Table(
    "users",
    metadata,
    _key(),
    _required("name", Text, unique=True),
    _required("role", Text),
    Column("email", Text),
    _required("owner_ids", Ids),
    _required("is_active", Boolean),
)

tokens = Table(
    "tokens",
    metadata,
    _key(),
    _required("name", Text),
    _required("secret_hash", Text, unique=True),
    _required("created_at", Instant),
    Column("user_id", Integer, ForeignKey("users.id")),
    Column("source_oddrns", ARRAY(Text)),
    Column("namespace_id", Integer, ForeignKey("namespaces.id")),
    Column("expires_at", Instant),
    Column("revoked_at", Instant),
    _required("is_from_environment", Boolean),
)

entities = Table(
    "entities",
    metadata,
    _key(),
    _required("oddrn", Text, unique=True),
    Column("home_id", Integer),
    _required("declarations", JSON),
    _required("referrer_ids", Ids),
    Column("assigned_namespace_id", Integer),
    _required("assigned_owner_ids", Ids),
    _required("assigned_tag_ids", Ids),
    Column("deleted_at", Instant),
    Column("runbook_url", Text),
    Column("severity", Text),
)

shapes = Table("shapes", metadata, _key("entity_id"), _key("source_id"), _required("shape", JSON))

halt_configs = Table(
    "halt_configs", metadata, _key(), _required("version", Integer), _required("halts", JSON)
)

maintenance_windows = Table(
    "maintenance_windows",
    metadata,
    _key(),
    _required("target", JSON),
    _required("types", ARRAY(Text)),
    _required("starts_at", Instant),
    _required("ends_at", Instant),
    _required("reason", Text),
    _required("set_at", Instant),
    _required("set_by_id", Integer, ForeignKey("users.id")),
)

runs = Table(
    "runs",
    metadata,
    _key("job_id"),
    _key("key", BigInteger),
    _required("type", Text),
    _required("name", Text),
    _required("status", Text),
    Column("severity", Text),
    Column("reason", Text),
    Column("started_at", Instant),
    Column("ended_at", Instant),
    _required("claimed_at", Instant),
    _required("ran_at", Instant),
    _required("received_at", Instant),
    Column("trigger", Text),
    Column("log_url", Text),
    Index("runs_in_order", "job_id", "ran_at"),
)

heads = Table(
    "heads",
    metadata,
    _key("job_id"),
    _key("type", Text),
    Column("run_key", BigInteger),
    _required("settled_ids", Ids),
    _required("is_held", Boolean),
    Column("forgotten_until", Instant),
    Index("heads_held", "job_id", postgresql_where=text("is_held")),
)

anomalies = Table(
    "anomalies",
    metadata,
    _key("entity_id"),
    _key("fingerprint", Text),
    _required("claimed_at", Instant),
    _required("started_at", Instant),
    Column("ended_at", Instant),
    _required("is_held", Boolean),
    Column("severity", Text),
    Column("description", Text),
    _required("details", JSON),
    Index("anomalies_held", "entity_id", postgresql_where=text("is_held")),
)

alerts = Table(
    "alerts",
    metadata,
    _key("id", BigInteger),
    _required("entity_id", Integer),
    Column("test_id", Integer),
    _required("opened_at", Instant),
    _required("last_occurred_at", Instant),
    _required("created_at", Instant),
    _required("status_updated_at", Instant),
    _required("changed_position", BigInteger),
    _required("version", Integer),
    _required("occurrence_count", Integer),
    _required("status", Text),
    _required("type", Text),
    _required("severity", Text),
    _required("status_reason", Text),
    Column("status_updated_by_id", Integer),
    Column("stopped_firing_at", Instant),
    _required("subject", Text),
    _required("summary", Text),
    _required("search_text", Text),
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
    _key("alert_id", BigInteger),
    _key("number"),
    _required("occurred_at", Instant),
    _required("description", Text),
    _required("details", JSON),
)

status_changes = Table(
    "status_changes",
    metadata,
    _key("alert_id", BigInteger),
    _key("version"),
    _required("status", Text),
    _required("reason", Text),
    _required("at", Instant),
    Column("actor_id", Integer),
    Column("note", Text),
)

ingestion_problems = Table(
    "ingestion_problems",
    metadata,
    _key("id", BigInteger),
    _required("format", Text),
    Column("source_oddrn", Text),
    _required("token_id", Integer),
    _required("place", Text),
    Column("oddrn", Text),
    _required("message", Text),
    _required("count", Integer),
    _required("first_seen_at", Instant),
    _required("last_seen_at", Instant),
    Index("ingestion_problems_in_order", "last_seen_at", "id"),
)

channels = Table(
    "channels",
    metadata,
    _key(),
    _required("name", Text),
    _required("kind", Text),
    Column("sealed_target", Text),
    _required("addresses", ARRAY(Text)),
    _required("since_position", BigInteger),
    _required("is_default", Boolean),
    _required("is_paused", Boolean),
    _required("minimum_severity", Text),
    _required("shows_owners", Boolean),
    _required("downstream_depth", Integer),
    _required("owner_ids", Ids),
    _required("cleared_namespace_ids", Ids),
    Column("old_secret_ends_at", Instant),
    _required("is_deleted", Boolean),
)

recipient_configs = Table(
    "recipient_configs",
    metadata,
    _key(),
    _required("version", Integer),
    _required("recipients", JSON),
)

followings = Table("followings", metadata, _key(), _required("views", JSON))

router = Table(
    "router",
    metadata,
    _key(),
    _required("position", BigInteger),
    _required("last_delivery_id", BigInteger),
    _required("installation", Text),
)

deferred_alerts = Table(
    "deferred_alerts",
    metadata,
    _key("alert_id", BigInteger),
    _required("position", BigInteger),
    _required("due_at", Instant),
)

sent_digests = Table(
    "sent_digests", metadata, _key("user_id"), _key("view", Text), _required("due_at", Instant)
)

decisions = Table(
    "decisions",
    metadata,
    _key("position", BigInteger),
    Column("alert_id", BigInteger),
    _required("at", Instant),
    _required("kind", Text),
    _required("verdicts", JSON),
    Index("decisions_of_alert", "alert_id", "position"),
)

listeners = Table(
    "listeners",
    metadata,
    _key("alert_id", BigInteger),
    _key("destination", Text),
    _required("audience", JSON),
    _required("awaits_end", Boolean),
)

threads = Table(
    "threads",
    metadata,
    _key("alert_id", BigInteger),
    _key("destination", Text),
    _required("receipt", Text),
)

destinations = Table(
    "destinations",
    metadata,
    _key("destination", Text),
    Column("lease", BigInteger),
    Column("leased_until", Instant),
    Column("rested_at", Instant),
    Column("backed_off_until", Instant),
    _required("failure_count", Integer),
    Column("failing_since", Instant),
    Column("last_failure", Text),
    Column("last_success_at", Instant),
    _required("is_reported", Boolean),
)

deliveries = Table(
    "deliveries",
    metadata,
    _key("id", BigInteger),
    _required("destination", Text),
    Column("channel_id", Integer),
    Column("alert_id", BigInteger),
    _required("entity_ids", Ids),
    _required("audience", JSON),
    _required("notice", JSON),
    Column("title", Text),
    Column("message_id", BigInteger),
    _required("status", Text),
    _required("attempt_count", Integer),
    _required("created_at", Instant),
    _required("queued_at", Instant),
    _required("due_at", Instant),
    Column("finished_at", Instant),
    Column("failure", Text),
    Index("deliveries_pending", "destination", "id", postgresql_where=text("status = 'PENDING'")),
    Index("deliveries_of_alert", "alert_id", "id"),
    Index("deliveries_failed", "id", postgresql_where=text("status = 'FAILED'")),
    Index("deliveries_of_message", "message_id", postgresql_where=text("message_id IS NOT NULL")),
    Index("deliveries_finished", "finished_at", postgresql_where=text("finished_at IS NOT NULL")),
)

attempts = Table(
    "attempts",
    metadata,
    _key("message_id", BigInteger),
    _key("number"),
    _required("at", Instant),
    Column("failure", Text),
    Column("detail", Text),
)

source_healths = Table(
    "source_healths",
    metadata,
    _key(),
    _required("failure_count", Integer),
    Column("failure", Text),
    Column("failing_since", Instant),
    _required("is_alerted", Boolean),
    Column("heartbeat_seconds", Integer),
    _required("token_ids", Ids),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    _key("source_id"),
    _required("heard_at", Instant),
    _required("watched_at", Instant),
)

warned_tokens = Table("warned_tokens", metadata, _key("token_id"))

job_watches = Table(
    "job_watches",
    metadata,
    _key(),
    _required("set_at", Instant),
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
    _key("job_id"),
    Column("check_at", Instant),
    Column("excused_until", Instant),
    Column("succeeded_at", Instant),
    _required("is_overdue", Boolean),
    _required("is_unusual", Boolean),
    Index("job_checks_in_order", "check_at", postgresql_where=text("check_at IS NOT NULL")),
)

job_watch_clock = Table("job_watch_clock", metadata, _key(), _required("watched_at", Instant))
