"""What one subscriber is to be told of the log."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace
from pyroaring import BitMap

from domain.access.session import Session
from domain.alerts.selection import cursor_at_end, select_for
from domain.state.mirror import Mirror
from model.activity import Activity
from model.alerts import AlertFilter, AlertView
from model.entity_sets import NO_ENTITIES
from model.events import AlertChange, Event
from model.feed import AlertEvent
from model.incidents import IncidentUpdate
from persistence.alert_criteria import Criteria, as_test


class Frame(NamedTuple):
    events: Sequence[AlertEvent | IncidentUpdate | Activity]
    renderings: dict[Hashable, Any]


class Stretch:
    """A run of the log, matched once for all subscribers who have the same criteria."""

    def __init__(self, mirror: Mirror, events: Sequence[Event]) -> None:
        self.events = events
        entities = mirror.records.entities
        self._changes = [
            (event, body, body.before, entities[body.alert.entity_id].oddrn)
            for event in events
            if isinstance(body := event.body, AlertChange)
        ]
        self._entity_ids = BitMap(body.alert.entity_id for _, body, _, _ in self._changes)
        self._by_criteria: dict[Criteria, Frame] = {}
        self._by_matches: dict[Hashable, Frame] = {}

    def frame_for(self, criteria: Criteria) -> Frame:
        frame = self._by_criteria.get(criteria)
        if frame is None:
            matches = self._match(criteria)
            if matches not in self._by_matches:
                self._by_matches[matches] = Frame([self._describe(*each) for each in matches], {})
            frame = self._by_criteria[criteria] = self._by_matches[matches]
        return frame

    def _match(self, criteria: Criteria) -> tuple[tuple[int, bool], ...]:
        """The changes to alerts that matched before or match after, and which now match."""
        in_view = self._entity_ids & criteria.within.ids if criteria.within else self._entity_ids
        if not in_view:
            return ()
        matches, found = as_test(criteria), []
        for index, (_, change, before, oddrn) in enumerate(self._changes):
            if change.alert.entity_id in in_view:
                is_match = (after := change.after) is not None and matches(after, oddrn)
                if is_match or (before is not None and matches(before, oddrn)):
                    found.append((index, is_match))
        return tuple(found)

    def _describe(self, index: int, is_match: bool) -> AlertEvent:
        event, change, _, _ = self._changes[index]
        return AlertEvent(change.kind, event.at, change.alert.id, change.after, is_match)


class Follower:
    """One subscriber's list, and its place in the log. It starts at the end."""

    def __init__(self, session: Session, view: AlertView, wanted: AlertFilter) -> None:
        self._session, self._view, self._wanted = session, view, wanted
        self.mirror = session.store.mirror
        self.skip_to_end()

    def _judge(self) -> None:
        viewer = self._session.viewer()
        self._version = self.mirror.version
        self.token, self.sight = viewer.token, viewer.sight
        self.criteria = select_for(viewer, self._view, self._wanted)

    def skip_to_end(self) -> None:
        self._judge()
        self.cursor = cursor_at_end(self.mirror, self.criteria)

    def refresh(self) -> bool:
        """Judge access, owners and lineage as they are now. False if that moved any alerts.

        An entity that is newer than the last judgement moves none: its alerts come as events.
        """
        if self._version == self.mirror.version and self.token.expires_at is None:
            return True
        old, cursor = self.criteria, self.cursor
        self.skip_to_end()
        self.cursor = replace(self.cursor, position=cursor.position, stamp=cursor.stamp)
        moved, new = BitMap(), self.criteria
        for before, after in ((old.within, new.within), (old.hidden, new.hidden)):
            if before is not after:
                moved |= (before or NO_ENTITIES).ids ^ (after or NO_ENTITIES).ids
        moved &= self.mirror.tallies.alerted
        return not moved or moved.min() > cursor.last_entity_id

    def pass_over(self, stretch: Stretch) -> None:
        last = stretch.events[-1]
        self.cursor = replace(self.cursor, position=last.position, stamp=last.stamp)
