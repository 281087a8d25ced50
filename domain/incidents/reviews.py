"""What the clock brings due: the end of followers' waits, and reminders."""

from msgspec.structs import replace

from domain.alerts.reconciler import Reconciler
from domain.state.store import Store
from model.incidents import TimelineKind
from persistence import faults, incidents

_SLICE = 5_000


async def review_due(store: Store) -> None:
    sql = store.database.log_reader
    while await faults.due_for_review(sql, store.clock(), 1) or await incidents.to_remind(
        sql, store.clock(), 1
    ):
        async with store.change() as change, Reconciler(change) as reconciler:
            tracking, grouping = reconciler.ledger.tracking, reconciler.folding.grouping
            for fault_id in await faults.due_for_review(change.sql, change.now, _SLICE):
                fault = tracking.faults[fault_id]
                if fault.is_open:
                    reconciler.folding.due_ids.append(fault_id)
                elif any(f.is_open for f in tracking.faults.with_key(fault.key, fault.test_id)):
                    tracking.keep_waiting(fault)
                else:
                    tracking.settle_one(fault)
            due = await incidents.to_remind(change.sql, change.now, _SLICE)
            await grouping.load(incident.id for incident in due)
            for incident in due:
                grouping.put(replace(incident, remind_at=None))
                grouping.note(incident.id, TimelineKind.REMINDED)
