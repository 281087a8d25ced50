"""Who is told, and the way there."""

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

channels = Table(
    "channels",
    metadata,
    key(),
    required("name", Text),
    required("kind", Text),
    Column("sealed_target", Text),
    required("addresses", ARRAY(Text)),
    required("since_position", BigInteger),
    required("is_default", Boolean),
    required("is_paused", Boolean),
    required("minimum_severity", Text),
    required("shows_owners", Boolean),
    required("downstream_depth", Integer),
    required("owner_ids", Ids),
    required("cleared_namespace_ids", Ids),
    Column("old_secret_ends_at", Instant),
    required("is_deleted", Boolean),
    Column("shows_example_values", Boolean, nullable=False, server_default="false"),
    Column("escalation", JSON),
)

recipient_configs = Table(
    "recipient_configs",
    metadata,
    key(),
    required("version", Integer),
    required("recipients", JSON),
)

followings = Table("followings", metadata, key(), required("views", JSON))

router = Table(
    "router",
    metadata,
    key(),
    required("position", BigInteger),
    required("last_delivery_id", BigInteger),
    required("installation", Text),
)

deferred_alerts = Table(
    "deferred_alerts",
    metadata,
    key("alert_id", BigInteger),
    required("position", BigInteger),
    required("due_at", Instant),
)

sent_digests = Table(
    "sent_digests", metadata, key("user_id"), key("view", Text), required("due_at", Instant)
)

decisions = Table(
    "decisions",
    metadata,
    key("position", BigInteger),
    Column("alert_id", BigInteger),
    required("at", Instant),
    required("kind", Text),
    required("verdicts", JSON),
    Index("decisions_of_alert", "alert_id", "position"),
)

listeners = Table(
    "listeners",
    metadata,
    key("alert_id", BigInteger),
    key("destination", Text),
    required("audience", JSON),
    required("awaits_end", Boolean),
    required("thread_id", BigInteger),
    Index("listeners_waiting", "thread_id", postgresql_where=text("awaits_end")),
)

briefings = Table(
    "briefings",
    metadata,
    key("thread_id", BigInteger),
    key("destination", Text),
    required("audience", JSON),
    required("severity", Text),
    required("began_at", Instant),
    required("told_at", Instant),
    required("open_count", Integer),
    Column("flapping_id", BigInteger),
    Column("promoted_at", Instant),
    Column("escalate_at", Instant),
    Column("has_untold", Boolean, nullable=False, server_default="false"),
    Index("briefings_to_escalate", "escalate_at", postgresql_where=text("escalate_at IS NOT NULL")),
)

threads = Table(
    "threads",
    metadata,
    key("alert_id", BigInteger),
    key("destination", Text),
    required("receipt", Text),
)

destinations = Table(
    "destinations",
    metadata,
    key("destination", Text),
    Column("lease", BigInteger),
    Column("leased_until", Instant),
    Column("rested_at", Instant),
    Column("backed_off_until", Instant),
    required("failure_count", Integer),
    Column("failing_since", Instant),
    Column("last_failure", Text),
    Column("last_success_at", Instant),
    required("is_reported", Boolean),
)

deliveries = Table(
    "deliveries",
    metadata,
    key("id", BigInteger),
    required("destination", Text),
    Column("channel_id", Integer),
    Column("alert_id", BigInteger),
    required("entity_ids", Ids),
    required("audience", JSON),
    required("notice", JSON),
    Column("title", Text),
    Column("bundle", Text),
    Column("thread_id", BigInteger),
    Column("message_id", BigInteger),
    required("status", Text),
    required("attempt_count", Integer),
    required("created_at", Instant),
    required("queued_at", Instant),
    required("due_at", Instant),
    Column("finished_at", Instant),
    Column("failure", Text),
    Index("deliveries_pending", "destination", "id", postgresql_where=text("status = 'PENDING'")),
    Index("deliveries_of_alert", "alert_id", "id"),
    Index("deliveries_of_thread", "thread_id", "id"),
    Index(
        "deliveries_tried",
        "thread_id",
        "destination",
        "id",
        postgresql_where=text("status <> 'DELIVERED' AND message_id IS NOT NULL"),
    ),
    Index("deliveries_failed", "id", postgresql_where=text("status = 'FAILED'")),
    Index("deliveries_of_message", "message_id", postgresql_where=text("message_id IS NOT NULL")),
    Index("deliveries_finished", "finished_at", postgresql_where=text("finished_at IS NOT NULL")),
)

attempts = Table(
    "attempts",
    metadata,
    key("message_id", BigInteger),
    key("number"),
    required("at", Instant),
    Column("failure", Text),
    Column("detail", Text),
)

rules = Table(
    "rules",
    metadata,
    key(),
    required("name", Text),
    required("source", Text),
    required("destinations", JSON),
    required("filters", JSON),
    required("triggers", JSON),
    required("is_enabled", Boolean),
    required("is_on_change_only", Boolean),
    required("failures_in_a_row", Integer),
    Column("digest", JSON),
    required("version", Integer),
    Column("author_id", Integer),
    required("created_at", Instant),
    required("since_position", BigInteger),
    required("is_deleted", Boolean),
)
