"""Which faults are of tests of freshness, and which threads have followers waiting."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for table, name in (("faults", "is_freshness"), ("briefings", "has_untold")):
        op.add_column(table, sa.Column(name, sa.Boolean(), server_default="false", nullable=False))
