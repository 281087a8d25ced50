"""Tells news from what comes again or late, for reports that have no run to be compared with."""

import dataclasses
from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec.structs import replace

from domain.ingestion.slices import Slice
from domain.state.change import Change
from model.alerts import RunStatus
from model.reports import CatalogEvent, PollReport
from model.values import END_OF_TIME, digest
from persistence import marks
from persistence.marks import Mark

_BY_FINALITY = (
    RunStatus.QUEUED,
    RunStatus.RUNNING,
    RunStatus.SUCCESS,
    RunStatus.PARTIAL_SUCCESS,
    RunStatus.ABORTED,
    RunStatus.FAILED,
)


def _poll_key(poll: PollReport) -> int:
    """A source's polls without an id share one."""
    return digest(("poll", poll.source_oddrn, poll.id))


def _health_key(poll: PollReport) -> int:
    return digest(("health", poll.source_oddrn))


def _event_keys(part: Slice, event: CatalogEvent) -> tuple[int, int]:
    """Its own, and its subject's."""
    return digest(("event", part.source_oddrn, event.key)), digest(
        ("subject", part.source_oddrn, event.subject)
    )


def _keys(part: Slice) -> Iterator[int]:
    if part.catalog_event:
        yield from _event_keys(part, part.catalog_event)
    for poll in part.polls:
        yield from (_poll_key(poll), _health_key(poll))


class Repeats:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._marks: dict[int, Mark] = {}

    async def load(self, slices: Iterable[Slice]) -> None:
        keys = {key for part in slices for key in _keys(part)}
        self._marks = {mark.key: mark for mark in await marks.by_key(self._change.sql, keys)}

    def _note(self, key: int, at: datetime, status: RunStatus | None = None) -> None:
        self._marks[key] = Mark(key, at, status, self._change.now)
        marks.put(self._change.writes, self._marks[key])

    def _advance(self, key: int, at: datetime) -> bool:
        """Returns whether nothing later was heard."""
        at, known = min(at, self._change.now), self._marks.get(key)
        if known and at < known.at:
            return False
        self._note(key, at)
        return True

    def news_in_poll(self, poll: PollReport) -> PollReport | None:
        """None for a repeat. A poll that a later one overtook says nothing of health."""
        key, status = _poll_key(poll), poll.outcome
        if known := self._marks.get(key):
            if poll.id is None:
                is_repeat = status is known.status and not status.is_finished
            else:
                is_repeat = _BY_FINALITY.index(status) <= _BY_FINALITY.index(known.status)
            if is_repeat:
                return None
        self._note(key, self._change.now, status)
        if poll.at and poll.status is None and not self._advance(_health_key(poll), poll.at):
            return replace(poll, status=status)
        return poll

    def news_in_event(self, part: Slice, event: CatalogEvent) -> Slice:
        """A late event describes nothing, but its results and remarks are still news."""
        key, subject = _event_keys(part, event)
        known = self._marks.get(subject)
        if key in self._marks or (known and known.at == END_OF_TIME):
            return Slice(part.format, part.source_oddrn, part.execution, part.environment)
        self._note(key, event.at)
        if event.is_final:
            self._note(subject, END_OF_TIME)
        elif (part.patches or part.deletions or event.edge) and not self._advance(
            subject, event.at
        ):
            late = replace(event, edge=None)
            return dataclasses.replace(part, patches=[], deletions=[], catalog_event=late)
        return part
