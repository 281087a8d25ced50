"""A restored Tocsin holds its messages."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("preferences", sa.Column("restored_at", sa.DateTime(timezone=True)))
