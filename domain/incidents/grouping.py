"""The incidents of one change: which fault is in which, and the entries on their timelines."""

from collections.abc import Iterable

from msgspec.structs import replace

from domain.alerts.ledger import Ledger
from domain.incidents.faults import Faults
from domain.state.change import Change
from model.incidents import Fault, Incident, IncidentEvent, TimelineEntry, TimelineKind
from model.values import Ids
from persistence import faults as stored_faults
from persistence import incidents


def unacknowledged(incident: Incident) -> Incident:
    return Incident(incident.id, incident.root_id, incident.assignee_id)


class Grouping:
    def __init__(self, change: Change, faults: Faults) -> None:
        self._change, self._faults = change, faults
        self._stored: dict[int, Incident] = {}
        self._incidents: dict[int, Incident] = {}
        self._events: list[IncidentEvent] = []

    def _is_new(self, incident_id: int) -> bool:
        return incident_id > self._change.mirror.end.last_alert_id

    async def load(self, ids: Iterable[int]) -> None:
        wanted = {each for each in ids if each not in self._stored and not self._is_new(each)}
        self._stored |= await incidents.by_id(self._change.sql, wanted)

    def __getitem__(self, incident_id: int) -> Incident:
        """Of one that was merged, the survivor."""
        known = self._incidents.get(incident_id) or self._stored.get(incident_id)
        while known and known.merged_into_id:
            incident_id = known.merged_into_id
            known = self._incidents.get(incident_id) or self._stored.get(incident_id)
        return known or Incident.alone(incident_id)

    def put(self, incident: Incident) -> Incident:
        self._incidents[incident.id] = incident
        return incident

    def note(
        self,
        incident_id: int,
        kind: TimelineKind,
        alert_ids: Ids = (),
        is_first_comment: bool = False,
        **rest: object,
    ) -> None:
        entry = TimelineEntry(
            incident_id, kind, self._change.now, alert_id=next(iter(alert_ids), None)
        )
        self._events.append(
            IncidentEvent(replace(entry, **rest), alert_ids, None, is_first_comment)
        )

    def is_root_open(self, incident: Incident) -> bool:
        root = self._faults.get(incident.root_id)
        return root is not None and root.is_open

    def _move(self, members: Iterable[Fault], incident_id: int) -> None:
        for fault in list(members):
            self._faults.put(replace(fault, incident_id=incident_id))

    def _move_with_followers(self, fault: Fault, incident_id: int) -> None:
        beneath = (f for f in self._faults.beneath(fault) if f.incident_id == fault.incident_id)
        self._move([fault, *beneath], incident_id)

    def merge(self, one: Incident, other: Incident, survivor: Incident | None = None) -> Incident:
        """`other`'s root leads. Unless told, the one that people know best keeps its id."""

        def claim(incident: Incident) -> tuple[bool, bool, bool, int, int]:
            is_worked = (incident.assignee_id is not None, incident.acknowledged_at is not None)
            size = self._faults.size_of(incident.id)
            return not self._is_new(incident.id), *is_worked, size, -incident.id

        survivor = survivor or max(other, one, key=claim)
        loser = one if survivor.id == other.id else other
        self._move(self._faults.in_incident(loser.id), survivor.id)
        self.put(Incident(loser.id, loser.root_id, merged_into_id=survivor.id))
        assignee_id = survivor.assignee_id or loser.assignee_id
        return self.put(replace(survivor, root_id=other.root_id, assignee_id=assignee_id))

    def split_off(self, fault: Fault) -> Incident:
        incident = self.put(Incident(self._change.new_alert_id(), fault.id))
        self._move_with_followers(fault, incident.id)
        return incident

    def _place(self, fault: Fault) -> None:
        """Put it where its cause is. Its cause must have been placed."""
        own, cause = self[fault.incident_id], self._faults.get(fault.cause_id)
        is_root = own.root_id == fault.id
        if cause is None:
            if not is_root and self.is_root_open(own):
                self.split_off(fault)
            elif not is_root:
                self.put(replace(own, root_id=fault.id))
        elif cause.incident_id == own.id:
            if is_root:
                self.put(replace(own, root_id=[*self._faults.above(fault)][-1].id))
        elif is_root or (self._is_new(cause.incident_id) and not self.is_root_open(own)):
            self.merge(own, self[cause.incident_id])
        else:
            self._move_with_followers(fault, cause.incident_id)

    async def regroup(self, relinked: Iterable[int]) -> None:
        """Follow changes of cause, from the top down."""
        faults, changed = self._faults, dict.fromkeys(relinked)
        ends = (faults.get(each) for key in changed for each in (key, faults[key].cause_id))
        await self.load(each.incident_id for each in ends if each)
        placed: set[int] = set()
        for fault_id in changed:
            chain, above = [fault_id], faults.above(faults[fault_id])
            while chain[-1] not in placed and (cause := next(above, None)):
                chain.append(cause.id)
            for each in reversed(chain):
                if each in changed and each not in placed:
                    self._place(faults[each])
                placed.add(each)

    async def finish(self, ledger: Ledger) -> None:
        """Store the incidents, and give each alert the one that its fault is now in."""
        change, faults = self._change, self._faults
        merged = {
            each.id: self[each.id].id
            for each in self._incidents.values()
            if each.merged_into_id and not self._is_new(each.id)
        }
        # Only one that has ended can have been forgotten.
        for fault in await stored_faults.ended_in(change.sql, merged):
            if faults.get(fault.id) is None:
                self._move([fault], merged[fault.incident_id])
        await incidents.follow_merges(change.sql, merged)
        noted = {e.entry.incident_id for e in self._events if e.entry.kind is TimelineKind.MERGED}
        for survivor_id in sorted(set(merged.values()) - noted):
            self.note(survivor_id, TimelineKind.MERGED)
        for incident in self._incidents.values():
            self._store(incident, merged)
        await ledger.regroup(faults.drafted)

    def _store(self, incident: Incident, merged: dict[int, int]) -> None:
        before = self._stored.get(incident.id) or Incident.alone(incident.id)
        if incident.id in merged:
            incidents.put(
                self._change.writes, replace(incident, merged_into_id=merged[incident.id])
            )
        elif incident != before and not incident.merged_into_id:
            incidents.put(self._change.writes, incident)
            root = self._faults.get(incident.root_id)
            is_told_otherwise = root is None or root.is_flapping
            if incident.root_id != before.root_id and not (
                self._is_new(incident.id) or is_told_otherwise
            ):
                self.note(incident.id, TimelineKind.ROOT_CHANGED, (incident.root_id,))

    def log(self) -> None:
        """After the alert changes are logged."""
        change = self._change
        for event in self._events:
            incident_id = self[event.entry.incident_id].id
            entry = replace(event.entry, incident_id=incident_id, number=change.position + 1)
            incidents.put_entry(change.writes, entry)
            incident = self[incident_id]
            lead = self._faults.get(incident.root_id) or next(
                iter(self._faults.in_incident(incident_id)), None
            )
            about = entry.entity_ids or (lead.entity_ids if lead else ())
            change.log(replace(event, entry=entry, assignee_id=incident.assignee_id), *about)
