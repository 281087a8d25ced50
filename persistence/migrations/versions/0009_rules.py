"""Rules, and the facts that events carry for them."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "rules",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("destinations", sa.JSON(), nullable=False),
        sa.Column("filters", sa.JSON(), nullable=False),
        sa.Column("triggers", sa.JSON(), nullable=False),
        sa.Column("is_enabled", sa.Boolean(), nullable=False),
        sa.Column("is_on_change_only", sa.Boolean(), nullable=False),
        sa.Column("failures_in_a_row", sa.Integer(), nullable=False),
        sa.Column("digest", sa.JSON(), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("author_id", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("since_position", sa.BigInteger(), nullable=False),
        sa.Column("is_deleted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("rules_pkey")),
    )
    op.add_column("events", sa.Column("source", sa.Text(), nullable=True))
    op.add_column(
        "events", sa.Column("kinds", sa.ARRAY(sa.Text()), server_default="{}", nullable=False)
    )
    op.add_column("events", sa.Column("facts", sa.JSON(), server_default="{}", nullable=False))
    op.add_column(
        "heads", sa.Column("failure_count", sa.Integer(), server_default="0", nullable=False)
    )
    for table in ("heads", "source_healths"):
        op.add_column(
            table, sa.Column("held_count", sa.Integer(), server_default="0", nullable=False)
        )
