"""Turns a viewer's view and filter into criteria: the same for lists, counts, feed and exports."""

from pyroaring import AbstractBitMap

from domain.access.session import Standpoint
from domain.access.visibility import Sight
from domain.catalog.browsing import entities_matching
from domain.state.mirror import Mirror
from model.alerts import Alert, AlertFilter, AlertView
from model.catalog import Direction, Entity
from model.entity_sets import EntitySet
from model.feed import EventCursor
from persistence.alert_criteria import Criteria


def view_entities(viewer: Standpoint, view: AlertView) -> EntitySet | None:
    """Lineage is followed through hidden entities, or an alert beyond one would be missed."""
    if view is AlertView.ALL:
        return None
    mirror, owner_ids = viewer.store.mirror, viewer.user.owner_ids
    whose = (owner_ids, viewer.sight.barred)
    owned = mirror.entity_set(
        ("owned", whose), lambda: mirror.index.by_owner.having(owner_ids) - viewer.sight.hidden.ids
    )
    if view is AlertView.MY_OBJECTS:
        return owned
    return mirror.entity_set(
        (view, whose), lambda: mirror.lineage.reach(Direction[view], owned.ids) - owned.ids
    )


def select(sight: Sight, wanted: AlertFilter, in_view: EntitySet | None = None) -> Criteria:
    within, mirror = in_view, sight.store.mirror
    groups = (wanted.source_ids, wanted.namespace_ids, wanted.tag_ids, wanted.owner_ids)
    if any(groups):

        def compute() -> AbstractBitMap:
            matching = entities_matching(mirror, wanted)
            assert matching is not None
            return matching & in_view.ids if in_view else matching

        within = mirror.entity_set((groups, in_view), compute)
    hidden = sight.hidden
    return Criteria(
        statuses=wanted.statuses or None,
        types=wanted.types or None,
        severities=wanted.severities or None,
        environments=wanted.environments or None,
        since=wanted.since,
        until=wanted.until,
        last_occurred_before=wanted.last_occurred_before,
        entity_or_test_ids=tuple(map(mirror.records.entities.surviving_id, wanted.entity_ids))
        or None,
        incident_ids=wanted.incident_ids or None,
        words=wanted.words or None,
        within=within,
        hidden=hidden if hidden.ids else None,
    )


def select_for(viewer: Standpoint, view: AlertView, wanted: AlertFilter) -> Criteria:
    return select(viewer.sight, wanted, view_entities(viewer, view))


def fingerprint(criteria: Criteria, last_entity_id: int) -> int:
    """Stands for which of the entities up to that id the criteria cover."""
    within = criteria.within.up_to(last_entity_id).checksum + 1 if criteria.within else 0
    hidden = criteria.hidden.up_to(last_entity_id).checksum if criteria.hidden else 0
    return within << 32 | hidden


def cursor_at_end(mirror: Mirror, criteria: Criteria) -> EventCursor:
    end = mirror.end
    return EventCursor(
        end.position, end.stamp, end.last_entity_id, fingerprint(criteria, end.last_entity_id)
    )


def covers_other_entities(mirror: Mirror, criteria: Criteria, cursor: EventCursor) -> bool:
    """Whether entities have entered or left the list since the cursor. New ones don't count."""
    return (
        mirror.end.moved_position > cursor.position
        and fingerprint(criteria, cursor.last_entity_id) != cursor.fingerprint
    )


def path_to_owned(
    viewer: Standpoint, alert: Alert, direction: Direction | None
) -> list[Entity] | None:
    """A shortest path between the alert's entity and an owned one, in the order data flows."""
    owned = view_entities(viewer, AlertView.MY_OBJECTS)
    assert owned is not None
    for way in [direction] if direction else Direction:
        path = viewer.store.mirror.lineage.path(way, owned.ids, alert.entity_id)
        if len(path) > 1:
            return viewer.sight.entities(path if way is Direction.DOWNSTREAM else path[::-1])
    return None
