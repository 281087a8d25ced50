"""The incidents of the alerts in one round, as they are now, and what a message says of each."""

from collections.abc import Collection
from functools import cache

from domain.access.visibility import Sight
from domain.alerts.wording import short_name
from domain.notifications.notices import Reader
from domain.notifications.round import Round
from model.alerts import Alert
from model.ids import public_id
from model.incidents import Fault, Incident
from model.messages import Cause, IncidentFacts
from persistence import alerts, briefings, incidents
from persistence import faults as stored_faults


class IncidentsInRound:
    def __init__(self, this_round: Round) -> None:
        self._round, self._mirror = this_round, this_round.store.mirror
        self._ids: dict[int, int] = {}
        self._incidents: dict[int, Incident] = {}
        self._cause_ids: dict[int, int] = {}
        self._roots: dict[int, Alert | Fault] = {}
        self._sizes = cache(self._count)

    async def load(self, of: Collection[Alert]) -> set[int]:
        """Returns the incidents' ids."""
        sql, faults = self._round.sql, self._mirror.faults
        self._ids = {alert.id: alert.incident_id for alert in of}
        self._ids |= await briefings.incident_ids(sql, self._ids)
        self._incidents = await incidents.by_id(sql, set(self._ids.values()))
        self._roots = {alert.id: alert for alert in of}
        self._cause_ids = {alert.id: self._cause_id(alert) for alert in of}
        wanted = set(self._cause_ids.values()) - self._roots.keys()
        self._roots.update((alert.id, alert) for alert in await alerts.by_id(sql, wanted))
        held = wanted - self._roots.keys()
        stored = await stored_faults.by_id(sql, [each for each in held if not faults.get(each)])
        self._roots.update((f.id, f) for f in (*stored, *filter(None, map(faults.get, held))))
        return set(self._incidents)

    def of(self, alert: Alert) -> Incident:
        return self._incidents[self._ids[alert.id]]

    def _cause_id(self, alert: Alert) -> int:
        """The root, except for one that still waits under a former root."""
        faults, incident = self._mirror.faults, self.of(alert)
        above = list(faults.above(fault)) if (fault := faults.get(alert.id)) else []
        is_former = above and not above[-1].is_open and above[-1].incident_id == incident.id
        return above[-1].id if is_former else incident.root_id

    def _count(self, incident_id: int, barred: frozenset[int]) -> tuple[int, int]:
        """How many of its recent alerts can be seen, and how many of those are open."""
        hidden = Sight(self._round.store, barred).hidden.ids
        members = [
            each
            for each in self._mirror.faults.in_incident(incident_id)
            if not (each.is_held or each.entity_id in hidden or (each.test_id or 0) in hidden)
        ]
        return len(members), sum(each.is_open for each in members)

    def _cause(self, alert: Alert, reader: Reader) -> Cause | None:
        records, root = self._mirror.records, self._roots.get(self._cause_ids[alert.id])
        about = records.entities.each(root.entity_ids) if root else []
        if root is None or not all(map(reader.sight.sees, about)):
            return None
        owner_ids = dict.fromkeys(each for entity in about for each in entity.owner_ids)
        owners = tuple(each.name for each in records.owners.each(owner_ids) if reader.shows_owners)
        if isinstance(root, Fault):
            return Cause(
                root.entity_ids, f"{short_name(about[-1])}, whose alerts are halted", None, owners
            )
        sentence = root.summary if root.is_open else f"Now resolved. {root.summary}"
        return Cause(root.entity_ids, sentence, public_id(Alert, root.id), owners)

    def facts(self, alert: Alert, reader: Reader) -> IncidentFacts:
        incident, users = self.of(alert), self._mirror.records.users
        alert_count, open_count = self._sizes(incident.id, reader.sight.barred)
        fault = self._mirror.faults.get(alert.id)
        assignee, acknowledger = (
            (user.name if reader.shows_owners else "someone") if (user := users.get(each)) else None
            for each in (incident.assignee_id, incident.acknowledged_by_id)
        )
        is_flapping = fault is not None and fault.is_flapping
        return IncidentFacts(
            id=public_id(Incident, incident.id),
            url=self._round.notices.link_to(incident).url,
            is_root=incident.root_id == alert.id,
            cause=self._cause(alert, reader),
            open_count=open_count,
            has_followers=alert_count > 1 and not is_flapping,
            is_flapping=is_flapping,
            assignee=assignee,
            acknowledged_by=acknowledger,
        )
