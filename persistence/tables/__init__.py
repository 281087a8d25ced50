"""The tables. A column has the name of the model field that it holds.

Tables that grow with every report have no foreign keys: checking them costs more than the insert,
and every write goes through one lock (see log.py).
"""

# ruff: noqa: F403
from persistence.tables.alerts import *
from persistence.tables.audit import *
from persistence.tables.columns import metadata as metadata
from persistence.tables.incidents import *
from persistence.tables.insights import *
from persistence.tables.notifications import *
from persistence.tables.polls import *
from persistence.tables.quality import *
from persistence.tables.records import *
from persistence.tables.sign_in import *
