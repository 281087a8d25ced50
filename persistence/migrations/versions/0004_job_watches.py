"""Watching jobs for unusual durations and for being overdue."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "job_checks",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("check_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("excused_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("succeeded_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("is_overdue", sa.Boolean(), nullable=False),
        sa.Column("is_unusual", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", name=op.f("job_checks_pkey")),
    )
    op.create_index(
        "job_checks_in_order",
        "job_checks",
        ["check_at"],
        unique=False,
        postgresql_where=sa.text("check_at IS NOT NULL"),
    )
    op.create_table(
        "job_watch_clock",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("watched_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("job_watch_clock_pkey")),
    )
    op.create_table(
        "job_watches",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("set_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("watches_duration", sa.Boolean(), nullable=True),
        sa.Column("watches_overdue", sa.Boolean(), nullable=True),
        sa.Column("deviations", sa.Double(), nullable=True),
        sa.Column("margin_percent", sa.Double(), nullable=True),
        sa.Column("cadence_seconds", sa.Integer(), nullable=True),
        sa.Column("cron", sa.Text(), nullable=True),
        sa.Column("time_zone", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("job_watches_pkey")),
    )
    op.add_column(
        "preferences",
        sa.Column("watches_duration", sa.Boolean(), server_default="true", nullable=False),
    )
    op.add_column(
        "preferences",
        sa.Column("watches_overdue", sa.Boolean(), server_default="true", nullable=False),
    )
    op.add_column(
        "preferences",
        sa.Column("duration_deviations", sa.Double(), server_default="3", nullable=False),
    )
    op.add_column(
        "preferences",
        sa.Column("overdue_margin_percent", sa.Double(), server_default="25", nullable=False),
    )
