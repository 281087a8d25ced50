"""Suites' policies, executions, measurements and quality scores."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "execution_parts",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("results", sa.JSON(), nullable=False),
        sa.Column("positions", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.PrimaryKeyConstraint("key", "id", name=op.f("execution_parts_pkey")),
    )
    op.create_table(
        "quality_points",
        sa.Column("entity_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), autoincrement=False, nullable=False),
        sa.Column("score", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("entity_id", "at", name=op.f("quality_points_pkey")),
    )
    op.create_table(
        "scorings",
        sa.Column("entity_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("score", sa.Double(), nullable=True),
        sa.Column("credits", sa.JSON(), nullable=False),
        sa.Column("fell_from", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("entity_id", name=op.f("scorings_pkey")),
    )
    op.create_table(
        "suite_policies",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("is_enabled", sa.Boolean(), nullable=False),
        sa.Column("threshold", sa.Text(), nullable=False),
        sa.Column("allowed_error_percent", sa.Double(), nullable=False),
        sa.Column("channel_ids", sa.ARRAY(sa.Integer()), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("suite_policies_pkey")),
    )
    op.add_column(
        "channels",
        sa.Column("shows_example_values", sa.Boolean(), server_default="false", nullable=False),
    )
    op.add_column("deliveries", sa.Column("bundle", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("measurement", sa.JSON(), nullable=True))
