"""An index of the events that are not results, or the alerts that those open and close."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    is_uncommon = """
        NOT kinds <@ '{RESULT_REPORTED,ALERT_OPENED,ALERT_RECURRED,ALERT_RESOLVED_AUTOMATICALLY}'
        OR source <> ALL('{ALERT,PIPELINE,TEST_CASE}')
    """
    op.create_index(
        "events_uncommon", "events", ["position"], postgresql_where=sa.text(is_uncommon)
    )
