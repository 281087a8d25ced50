"""The last step of every change to alerts: dates them, finds their causes and groups them."""

from collections.abc import Sequence

from domain.alerts.ledger import Ledger
from domain.incidents import cause_rules
from domain.incidents.crossings import Crossings
from domain.incidents.dating import Dating
from domain.incidents.faults import REMEMBERED, is_live
from domain.incidents.grouping import Grouping, unacknowledged
from domain.incidents.linking import Linking
from domain.incidents.promotion import Promotion
from domain.incidents.search import Search, added_edges
from domain.state.change import Change
from model.alerts import RunStatus
from model.catalog import Direction
from model.incidents import Fault, FaultsChanged, FoldReason, TimelineKind
from model.runs import Run
from persistence import faults as stored

# How many entities one change may visit, and how many earlier faults it may look at again. Writers
# wait for it, so a backfill of old failures, which nobody is working, gets far less.
_LIMITS = {True: (2_000_000, 20_000), False: (10_000, 200)}
_EARLIER_OPENINGS = 2


class Folding:
    def __init__(self, change: Change, ledger: Ledger) -> None:
        self._change, self._ledger = change, ledger
        self._tracking, self._faults = ledger.tracking, ledger.tracking.faults
        self._stored = change.mirror.faults
        self.grouping = Grouping(change, self._faults)
        # The followers whose wait is over.
        self.due_ids: list[int] = []

    async def fold(self) -> None:
        """Before the alert changes are logged."""
        change, faults, tracking = self._change, self._faults, self._tracking
        self._ledger.end_batch()
        for fault_id in list(tracking.undated):
            # History is never folded, and each alert of it is an incident by itself.
            if not is_live(faults[fault_id], change.now):
                faults.drop(fault_id)
                del tracking.undated[fault_id]
                tracking.failed_again.pop(fault_id, None)
        added = added_edges(change.mirror, change.records)
        moved = await Dating(change, tracking, added).date()
        is_waiting = any(faults[each].review_at for each in tracking.failed_again)
        since, until = change.now - REMEMBERED, self._stored.latest_bad_by
        late = [
            r for r in tracking.runs if r.status is RunStatus.SUCCESS and since < r.ran_at <= until
        ]
        if faults.drafted or self.due_ids or is_waiting or late or added[Direction.UPSTREAM]:
            search = Search(change.mirror, faults, self._limits[0], added, change.records)
            await self._link_and_group(moved, late, search)
        await self.grouping.finish(self._ledger)
        self._mark_entries()

    def _mark_entries(self) -> None:
        """Rules read an alert's assignee, and whether it was the last of its incident."""
        last_ended = {}
        for entry in self._ledger.entries:
            before, alert = entry.before, entry.after
            entry.marks["assignee_id"] = self.grouping[alert.incident_id].assignee_id
            if before and before.is_open and not alert.is_open:
                last_ended[alert.incident_id] = entry
        for incident_id, entry in last_ended.items():
            members = self._faults.in_incident(incident_id)
            is_live = any((f.is_open and not f.is_held) or f.is_flapping for f in members)
            entry.marks["ends_incident"] = not is_live

    @property
    def _limits(self) -> tuple[int, int]:
        recently = self._change.now - REMEMBERED
        return _LIMITS[
            any(f.seen_at > recently for f in self._faults.drafted) or bool(self.due_ids)
        ]

    async def _link_and_group(
        self, moved: Sequence[int], late: Sequence[Run], search: Search
    ) -> None:
        faults, tracking, grouping = self._faults, self._tracking, self.grouping
        linking, promotion = Linking(faults, search), Promotion(self._change, tracking, grouping)
        new = sorted(tracking.undated, key=lambda each: (faults[each].bad_since, each))
        promoted = promotion.begin(self.due_ids)
        await self._gather_flaps(
            linking, [faults[each] for each in new if faults[each].is_flapping]
        )
        afresh = [
            *new,
            *promoted,
            *moved,
            *(f.id for each in moved for f in faults.following(each)),
        ]
        linking.choose(afresh, is_afresh=True)
        stronger = [fault for each in sorted(tracking.strengthened) if (fault := faults.get(each))]
        linking.choose((fault.id for fault in stronger), is_afresh=False)
        causes = [*stronger, *(faults[each] for each in (*new, *moved))]
        causes = list(filter(cause_rules.is_foldable, causes))
        reporters = self._change.records.entities.each({each.reporter_id for each in causes})
        linking.offer(causes, reporters, set(afresh), self._limits[1])
        crossings = Crossings(self._change, faults, search, linking)
        again = crossings.reconsider(late)
        await crossings.check(dict.fromkeys((*afresh, *again, *linking.relinked)))
        linking.cut_late_causes()
        linking.cut_weak_causes()

        await grouping.load(fault.incident_id for fault in faults.drafted)
        await grouping.regroup(linking.relinked)
        promotion.note()
        ended = [f for f in faults.drafted if not f.is_open and self._was_open(f)]
        await promotion.schedule(ended, linking.relinked)
        settled = list(filter(None, map(faults.get, tracking.settled)))
        self._end_acknowledgements([*ended, *settled])
        for fault in settled:
            grouping.note(fault.incident_id, TimelineKind.SETTLED, (fault.id,))

    def _was_open(self, fault: Fault) -> bool:
        before = self._stored.get(fault.id)
        return before.is_open if before else fault.id in self._tracking.undated

    async def _gather_flaps(self, linking: Linking, flapping: Sequence[Fault]) -> None:
        """The latest opening of a flapping problem leads those before it that had no cause."""
        faults = self._faults
        for earlier in await stored.earlier(self._change.sql, flapping, _EARLIER_OPENINGS):
            if faults.get(earlier.id) is None:
                faults.put(earlier)
        for latest in sorted(flapping, key=lambda each: each.id):
            same = (f for f in faults.with_key(latest.key, latest.test_id) if f.id < latest.id)
            before = sorted(same, key=lambda each: each.id)[-_EARLIER_OPENINGS:]
            if not (before and before[-1].is_flapping):
                self.grouping.note(latest.incident_id, TimelineKind.FLAPPING, (latest.id,))
            for fault in before:
                if fault.cause_id is None or fault.is_flapping:
                    fixed = {"is_pinned": True, "is_flapping": False, "review_at": None}
                    linking.link(fault, latest, FoldReason.FLAPPING, distance=0, **fixed)

    def _end_acknowledgements(self, ended: Sequence[Fault]) -> None:
        """One lasts until its incident gets worse or is fixed."""
        grouping = self.grouping
        for fault in self._faults.drafted:
            incident = grouping[fault.incident_id]
            bearable = incident.acknowledged_severity
            is_alert = fault.is_open and not fault.is_held
            if bearable and is_alert and fault.severity.rank > bearable.rank:
                grouping.put(unacknowledged(incident))
                grouping.note(incident.id, TimelineKind.WORSENED, (fault.id,))
        for incident in {grouping[fault.incident_id] for fault in ended}:
            members = self._faults.in_incident(incident.id) if incident.acknowledged_at else None
            if members and not any((f.is_open and not f.is_held) or f.is_flapping for f in members):
                grouping.put(unacknowledged(incident))

    def log(self) -> None:
        """After the alert changes are logged."""
        changed = tuple(f for f in self._faults.drafted if f != self._stored.get(f.id))
        for fault in changed:
            stored.put(self._change.writes, fault)
        if changed:
            self._change.log(FaultsChanged(changed))
        self.grouping.log()
