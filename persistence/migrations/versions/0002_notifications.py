"""Channels, recipients, routing and deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "attempts",
        sa.Column("message_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("message_id", "number", name=op.f("attempts_pkey")),
    )
    op.create_table(
        "channels",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sealed_target", sa.Text(), nullable=True),
        sa.Column("addresses", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("since_position", sa.BigInteger(), nullable=False),
        sa.Column("is_default", sa.Boolean(), nullable=False),
        sa.Column("is_paused", sa.Boolean(), nullable=False),
        sa.Column("minimum_severity", sa.Text(), nullable=False),
        sa.Column("shows_owners", sa.Boolean(), nullable=False),
        sa.Column("downstream_depth", sa.Integer(), nullable=False),
        sa.Column("owner_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("cleared_namespace_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("old_secret_ends_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("is_deleted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("channels_pkey")),
    )
    op.create_table(
        "decisions",
        sa.Column("position", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("alert_id", sa.BigInteger(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("verdicts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("position", name=op.f("decisions_pkey")),
    )
    op.create_index("decisions_of_alert", "decisions", ["alert_id", "position"], unique=False)
    op.create_table(
        "deferred_alerts",
        sa.Column("alert_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("alert_id", name=op.f("deferred_alerts_pkey")),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("channel_id", sa.Integer(), nullable=True),
        sa.Column("alert_id", sa.BigInteger(), nullable=True),
        sa.Column("entity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("audience", sa.JSON(), nullable=False),
        sa.Column("notice", sa.JSON(), nullable=False),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("message_id", sa.BigInteger(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("queued_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("deliveries_pkey")),
    )
    op.create_index(
        "deliveries_failed",
        "deliveries",
        ["id"],
        unique=False,
        postgresql_where=sa.text("status = 'FAILED'"),
    )
    op.create_index(
        "deliveries_finished",
        "deliveries",
        ["finished_at"],
        unique=False,
        postgresql_where=sa.text("finished_at IS NOT NULL"),
    )
    op.create_index("deliveries_of_alert", "deliveries", ["alert_id", "id"], unique=False)
    op.create_index(
        "deliveries_of_message",
        "deliveries",
        ["message_id"],
        unique=False,
        postgresql_where=sa.text("message_id IS NOT NULL"),
    )
    op.create_index(
        "deliveries_pending",
        "deliveries",
        ["destination", "id"],
        unique=False,
        postgresql_where=sa.text("status = 'PENDING'"),
    )
    op.create_table(
        "destinations",
        sa.Column("destination", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("lease", sa.BigInteger(), nullable=True),
        sa.Column("leased_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("rested_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("backed_off_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("failure_count", sa.Integer(), nullable=False),
        sa.Column("failing_since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("last_failure", sa.Text(), nullable=True),
        sa.Column("last_success_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("is_reported", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("destination", name=op.f("destinations_pkey")),
    )
    op.create_table(
        "followings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("views", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("followings_pkey")),
    )
    op.create_table(
        "listeners",
        sa.Column("alert_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("destination", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("audience", sa.JSON(), nullable=False),
        sa.Column("awaits_end", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("alert_id", "destination", name=op.f("listeners_pkey")),
    )
    op.create_table(
        "recipient_configs",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("recipients", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("recipient_configs_pkey")),
    )
    op.create_table(
        "router",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("last_delivery_id", sa.BigInteger(), nullable=False),
        sa.Column("installation", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("router_pkey")),
    )
    op.create_table(
        "sent_digests",
        sa.Column("user_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("view", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "view", name=op.f("sent_digests_pkey")),
    )
    op.create_table(
        "threads",
        sa.Column("alert_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("destination", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("receipt", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("alert_id", "destination", name=op.f("threads_pkey")),
    )
    op.add_column("entities", sa.Column("runbook_url", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("trigger", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("log_url", sa.Text(), nullable=True))
    op.execute(
        "INSERT INTO router SELECT 1, position, 0, "
        "left(md5(gen_random_uuid()::text), 12) FROM log_end"
    )
