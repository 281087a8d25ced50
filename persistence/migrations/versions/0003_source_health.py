"""Source health, and severities as a setting."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "heartbeats",
        sa.Column("source_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("heard_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("watched_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("source_id", name=op.f("heartbeats_pkey")),
    )
    op.create_table(
        "source_healths",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("failure_count", sa.Integer(), nullable=False),
        sa.Column("failure", sa.Text(), nullable=True),
        sa.Column("failing_since", sa.DateTime(timezone=True), nullable=True),
        sa.Column("is_alerted", sa.Boolean(), nullable=False),
        sa.Column("heartbeat_seconds", sa.Integer(), nullable=True),
        sa.Column("token_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("source_healths_pkey")),
    )
    op.create_table(
        "warned_tokens",
        sa.Column("token_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("token_id", name=op.f("warned_tokens_pkey")),
    )
    op.alter_column("anomalies", "severity", existing_type=sa.TEXT(), nullable=True)
    op.add_column("entities", sa.Column("severity", sa.Text(), nullable=True))
    op.add_column(
        "preferences",
        sa.Column("source_failure_threshold", sa.Integer(), server_default="3", nullable=False),
    )
