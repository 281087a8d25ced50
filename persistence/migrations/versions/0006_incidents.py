"""Incidents. Each earlier alert becomes an incident, and a thread, by itself."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_BACKFILL = (
    "UPDATE alerts SET incident_id = id",
    "UPDATE listeners SET thread_id = alert_id",
    "UPDATE deliveries SET thread_id = alert_id WHERE alert_id IS NOT NULL",
    """
    INSERT INTO faults (id, incident_id, entity_id, test_id, type, subject, severity, seen_at,
        bad_since, bad_by, exposed_at, is_held, is_flapping, is_chronic, is_pinned)
    SELECT id, id, entity_id, test_id, type, subject, severity, opened_at,
        opened_at, opened_at, opened_at, false, false, false, true
    FROM alerts WHERE status = 'OPEN'
    """,
    """
    INSERT INTO briefings (thread_id, destination, audience, severity, began_at, told_at,
        open_count)
    SELECT alert_id, destination, audience, severity, created_at, created_at, 1
    FROM listeners JOIN alerts ON alerts.id = alert_id
    WHERE awaits_end
        AND destination NOT IN (SELECT 'channel:' || id FROM channels WHERE kind = 'WEBHOOK')
    """,
    """
    UPDATE events SET body = CAST(jsonb_set(
        jsonb_set(
            CAST(body AS jsonb), '{alert,incident_id}', CAST(body -> 'alert' -> 'id' AS jsonb)
        ),
        '{earlier,incident_id}', CAST(body -> 'alert' -> 'id' AS jsonb)
    ) AS json)
    WHERE body ->> 'of' = 'AlertChange'
    """,
)


def upgrade() -> None:
    op.create_table(
        "briefings",
        sa.Column("thread_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("destination", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("audience", sa.JSON(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("told_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("open_count", sa.Integer(), nullable=False),
        sa.Column("flapping_id", sa.BigInteger(), nullable=True),
        sa.Column("promoted_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("escalate_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("thread_id", "destination", name=op.f("briefings_pkey")),
    )
    op.create_index(
        "briefings_to_escalate",
        "briefings",
        ["escalate_at"],
        unique=False,
        postgresql_where=sa.text("escalate_at IS NOT NULL"),
    )
    op.create_table(
        "faults",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.Column("entity_id", sa.Integer(), nullable=False),
        sa.Column("test_id", sa.Integer(), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("severity", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("bad_since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("bad_by", sa.DateTime(timezone=True), nullable=False),
        sa.Column("exposed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("good_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("occasion", sa.BigInteger(), nullable=True),
        sa.Column("is_held", sa.Boolean(), nullable=False),
        sa.Column("is_flapping", sa.Boolean(), nullable=False),
        sa.Column("is_chronic", sa.Boolean(), nullable=False),
        sa.Column("cause_id", sa.BigInteger(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("distance", sa.Integer(), nullable=True),
        sa.Column("is_pinned", sa.Boolean(), nullable=False),
        sa.Column("review_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("faults_pkey")),
    )
    op.create_index(
        "faults_folded",
        "faults",
        ["incident_id"],
        unique=False,
        postgresql_where=sa.text("incident_id <> id"),
    )
    op.create_index(
        "faults_held", "faults", ["ended_at"], unique=False, postgresql_where=sa.text("is_held")
    )
    op.create_index(
        "faults_to_review",
        "faults",
        ["review_at"],
        unique=False,
        postgresql_where=sa.text("review_at IS NOT NULL"),
    )
    op.create_table(
        "incidents",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("root_id", sa.BigInteger(), nullable=False),
        sa.Column("assignee_id", sa.Integer(), nullable=True),
        sa.Column("acknowledged_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("acknowledged_by_id", sa.Integer(), nullable=True),
        sa.Column("acknowledged_severity", sa.Text(), nullable=True),
        sa.Column("remind_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("merged_into_id", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("incidents_pkey")),
    )
    op.create_index(
        "incidents_merged",
        "incidents",
        ["merged_into_id"],
        unique=False,
        postgresql_where=sa.text("merged_into_id IS NOT NULL"),
    )
    op.create_index(
        "incidents_to_remind",
        "incidents",
        ["remind_at"],
        unique=False,
        postgresql_where=sa.text("remind_at IS NOT NULL"),
    )
    op.create_table(
        "snapshots",
        sa.Column("source_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("entity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("source_id", "key", name=op.f("snapshots_pkey")),
    )
    op.create_table(
        "timeline_entries",
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("incident_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("actor_id", sa.Integer(), nullable=True),
        sa.Column("alert_id", sa.BigInteger(), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("user_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("channel_id", sa.Integer(), nullable=True),
        sa.Column("entity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("number", name=op.f("timeline_entries_pkey")),
    )
    op.create_index(
        "timeline_entries_of_incident", "timeline_entries", ["incident_id"], unique=False
    )
    op.add_column("alerts", sa.Column("incident_id", sa.BigInteger()))
    op.create_index("alerts_of_incident", "alerts", ["incident_id"], unique=False)
    op.add_column("channels", sa.Column("escalation", sa.JSON(), nullable=True))
    op.add_column("deliveries", sa.Column("thread_id", sa.BigInteger(), nullable=True))
    op.create_index("deliveries_of_thread", "deliveries", ["thread_id", "id"], unique=False)
    op.create_index(
        "deliveries_tried",
        "deliveries",
        ["thread_id", "destination", "id"],
        unique=False,
        postgresql_where=sa.text("status <> 'DELIVERED' AND message_id IS NOT NULL"),
    )
    op.add_column(
        "heads", sa.Column("recent", sa.ARRAY(sa.Boolean()), server_default="{}", nullable=False)
    )
    op.add_column(
        "heads", sa.Column("is_flapping", sa.Boolean(), server_default="false", nullable=False)
    )
    op.add_column("listeners", sa.Column("thread_id", sa.BigInteger()))
    op.create_index(
        "listeners_waiting",
        "listeners",
        ["thread_id"],
        unique=False,
        postgresql_where=sa.text("awaits_end"),
    )

    for statement in _BACKFILL:
        op.execute(statement)
    op.alter_column("alerts", "incident_id", nullable=False)
    op.alter_column("listeners", "thread_id", nullable=False)
