"""The daily roll-ups behind insights."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "counted_incidents",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("first_day", sa.Date(), nullable=False),
        sa.Column("last_day", sa.Date(), nullable=False),
        sa.Column("entity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("test_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("days", sa.ARRAY(sa.Date()), nullable=False),
        sa.Column("are_open", sa.ARRAY(sa.Boolean()), nullable=False),
        sa.Column("starts", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("acknowledgements", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("resolutions", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("is_aged", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("counted_incidents_pkey")),
    )
    op.create_index(
        "counted_incidents_shared",
        "counted_incidents",
        ["last_day"],
        unique=False,
        postgresql_where=sa.text("is_shared"),
    )
    op.create_table(
        "counted_messages",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("entity_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("test_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("told_counts", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("counted_messages_pkey")),
    )
    op.create_index(
        "counted_messages_by_day", "counted_messages", ["is_shared", "day"], unique=False
    )
    op.create_table(
        "day_roll_ups",
        sa.Column("day", sa.Date(), autoincrement=False, nullable=False),
        sa.Column("entity_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("test_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("alert_count", sa.Integer(), nullable=False),
        sa.Column("incident_count", sa.Integer(), nullable=False),
        sa.Column("message_count", sa.Integer(), nullable=False),
        sa.Column("told_count", sa.Integer(), nullable=False),
        sa.Column("acknowledge_seconds", sa.ARRAY(sa.Integer()), nullable=False),
        sa.Column("resolve_seconds", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("day", "entity_id", "test_id", name=op.f("day_roll_ups_pkey")),
    )
    op.create_table(
        "roll_up",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("complete_at", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("roll_up_pkey")),
    )

    # What the log still holds is counted, so an upgrade begins with figures.
    op.execute(
        "INSERT INTO roll_up (id, position) "
        "SELECT 1, coalesce((SELECT min(position) - 1 FROM events), position) FROM log_end"
    )
