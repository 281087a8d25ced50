"""Which incidents of a subscriber's list a stretch of the log has touched."""

from msgspec.structs import replace

from domain.alerts.follower import Follower, Frame, Stretch
from domain.incidents import lists
from model.events import AlertChange
from model.incidents import IncidentEvent, IncidentFilter, IncidentUpdate
from persistence.alert_criteria import as_test


async def read_updates(wanted: IncidentFilter, follower: Follower, stretch: Stretch) -> Frame:
    """Any change to a visible alert of an incident counts, since it changes the incident's row."""
    sight, criteria, entities = follower.sight, follower.criteria, follower.mirror.records.entities
    matches, touched, was_listed = as_test(criteria), dict[int, None](), set()
    for event in stretch.events:
        if isinstance(change := event.body, AlertChange) and sight.sees_alert(change.alert):
            for alert in filter(None, (change.before, change.alert)):
                touched[alert.incident_id] = None
                if matches(alert, entities[alert.entity_id].oddrn):
                    was_listed.add(alert.incident_id)
        elif isinstance(worked := event.body, IncidentEvent) and sight.sees_all(
            worked.entry.entity_ids
        ):
            touched[worked.entry.incident_id] = None
    if not touched:
        return Frame((), {})
    ids = list(touched)
    in_view = await lists.matching(sight, replace(criteria, statuses=None), IncidentFilter(), ids)
    was_listed.update(in_view)
    listed = set(await lists.matching(sight, criteria, wanted, ids))
    return Frame([IncidentUpdate(each, each in listed) for each in ids if each in was_listed], {})
