"""The faults of incidents, however long ago they ended."""

from collections import defaultdict
from collections.abc import Sequence

from domain.state.store import Store
from model.incidents import Fault, Incident
from persistence import alerts, faults, impact


async def faults_of_incidents(store: Store, incidents: Sequence[Incident]) -> list[list[Fault]]:
    """Each one's root comes first."""
    sql, ids, found = store.database.readers, {each.id for each in incidents}, defaultdict(list)
    forgotten = {}
    for members in await impact.members(sql, ids):
        for fault_id in members.fault_ids:
            if fault := store.mirror.faults.get(fault_id):
                found[members.incident_id].append(fault)
            else:
                forgotten[fault_id] = members.incident_id
    for fault in await faults.by_id(sql, forgotten):
        found[forgotten[fault.id]].append(fault)
    for alert in await alerts.by_id(sql, ids - found.keys()):
        found[alert.incident_id].append(Fault.of_history(alert))
    # The database may be ahead of the mirror, which could not judge who may see a newer entity.
    last_id = store.mirror.end.last_entity_id
    return [
        sorted(
            (fault for fault in found[each.id] if max(fault.entity_ids) <= last_id),
            key=lambda fault: (fault.id != each.root_id, fault.id),
        )
        for each in incidents
    ]
