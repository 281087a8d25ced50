"""Aliases, environments, observed lineage, and the tries of tasks."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "observed_lineage",
        sa.Column("job_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("outputs", sa.JSON(), nullable=False),
        sa.Column("forgotten_until", sa.DateTime(timezone=True), nullable=True),
        sa.PrimaryKeyConstraint("job_id", name=op.f("observed_lineage_pkey")),
    )
    op.add_column("alerts", sa.Column("environment", sa.Text(), nullable=True))
    op.add_column(
        "entities", sa.Column("aliases", sa.ARRAY(sa.Text()), server_default="{}", nullable=False)
    )
    op.add_column("entities", sa.Column("merged_into_id", sa.Integer(), nullable=True))
    op.add_column("faults", sa.Column("environment", sa.Text(), nullable=True))
    op.add_column(
        "preferences",
        sa.Column(
            "paused_environments",
            sa.ARRAY(sa.Text()),
            server_default="{ci,dev,local,test}",
            nullable=False,
        ),
    )
    op.add_column(
        "preferences", sa.Column("prefix_mappings", sa.JSON(), server_default="[]", nullable=False)
    )
    op.add_column("runs", sa.Column("attempt", sa.JSON(), nullable=True))
    op.add_column("runs", sa.Column("awaited_until", sa.DateTime(timezone=True), nullable=True))
    op.create_index(
        "runs_awaiting_a_retry",
        "runs",
        ["job_id"],
        unique=False,
        postgresql_where=sa.text("awaited_until IS NOT NULL"),
    )
    op.add_column("tokens", sa.Column("environment", sa.Text(), nullable=True))
