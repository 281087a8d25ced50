"""Ends the executions whose producers never said that they had finished."""

from datetime import timedelta

from domain.alerts.reconciler import Reconciler
from domain.state.store import Store
from persistence import executions

QUIET = timedelta(minutes=2)
LONGEST = timedelta(minutes=15)
_SLICE = 100


async def end_abandoned(store: Store) -> None:
    now = store.clock()
    while keys := await executions.due(
        store.database.log_reader, now - QUIET, now - LONGEST, _SLICE
    ):
        async with store.change() as change, Reconciler(change) as reconciler:
            for key in keys:
                reconciler.executions.end(key)
