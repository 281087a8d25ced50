"""Live changes to lists and counts.

A subscriber has no queue. It has a place in the log, and reads on from there when its client has
taken the last frame. So a slow client costs no memory, and one that falls too far behind is reset.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.alerts.follower import Follower, Frame, Stretch
from domain.alerts.selection import covers_other_entities
from domain.state.mirror import Mirror
from domain.state.store import Store
from model.access import Token
from model.alerts import AlertCounts, AlertFilter, AlertView
from model.feed import AlertEventBatch, EventCursor
from model.turns import Busy, Places
from persistence import log

MOST_EVENTS_BEHIND = 100_000
MOST_SUBSCRIPTIONS, MOST_OF_ONE_TOKEN = 25_000, 10_000
_EVENTS_PER_FRAME = 1_000
# Requests get a turn after this many subscribers have had theirs.
_WOKEN_AT_ONCE = 100
# How long a cursor that moved with nothing to report may wait for a batch to ride on.
_CURSOR_DELAY_SECONDS = 3.0
_COUNT_SPACING_SECONDS = 0.1
_QUERIED_COUNT_SPACING_SECONDS = 1.0


class Feed:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[asyncio.Future[int], tuple[Mirror, int]] = {}
        self._stretches: dict[tuple[Mirror, int, int], Stretch] = {}
        self._is_due = asyncio.Event()
        self.subscriptions = Places(MOST_SUBSCRIPTIONS, MOST_OF_ONE_TOKEN)
        store.on_advance.append(self._is_due.set)

    @contextmanager
    def _place_for(self, session: Session) -> Iterator[None]:
        if not self.subscriptions.try_take(session.secret_hash):
            raise Busy("subscriptions")
        try:
            yield
        finally:
            self.subscriptions.give_back(session.secret_hash)

    async def run_once(self) -> None:
        """Wake all who are behind. They read to the same place, so that they share frames."""
        await self._is_due.wait()
        self._is_due.clear()
        self._stretches.clear()
        mirror = self._store.mirror
        end = mirror.end.position
        behind = [turn for turn, place in self._waiting.items() if place != (mirror, end)]
        for start in range(0, len(behind), _WOKEN_AT_ONCE):
            for turn in behind[start : start + _WOKEN_AT_ONCE]:
                _wake(turn, end)
            await asyncio.sleep(0)

    async def _wait(self, mirror: Mirror, position: int, token: Token, limit: float | None) -> int:
        """Wait for the log to pass `position`, at most `limit` seconds. Returns how far to read."""
        loop = asyncio.get_running_loop()
        turn: asyncio.Future[int] = loop.create_future()
        if token.expires_at:
            left = (token.expires_at - self._store.clock()).total_seconds()
            limit = left if limit is None else min(left, limit)
        timer = None if limit is None else loop.call_later(limit, _wake, turn, position)
        self._waiting[turn] = (mirror, position)
        if mirror is not self._store.mirror or position < mirror.end.position:
            self._is_due.set()
        try:
            return await turn
        finally:
            del self._waiting[turn]
            if timer:
                timer.cancel()

    async def _stretch(self, mirror: Mirror, first: int, last: int) -> Stretch | None:
        """None when clean-up has removed some of it."""
        stretch = self._stretches.get((mirror, first, last))
        if stretch is None:
            if recent := mirror.recent(first, last):
                stretch = self._stretches[mirror, first, last] = Stretch(mirror, recent)
            else:
                events = await log.between(self._store.database.readers, first, last)
                stretch = Stretch(mirror, events) if len(events) == last - first + 1 else None
        return stretch

    async def _is_in_this_log(self, mirror: Mirror, cursor: EventCursor) -> bool:
        if not 0 < cursor.position < mirror.end.position:
            ends = ((0, 0), (mirror.end.position, mirror.end.stamp))
            return (cursor.position, cursor.stamp) in ends
        if recent := mirror.recent(cursor.position, cursor.position):
            return recent[0].stamp == cursor.stamp
        return await log.stamp_at(self._store.database.readers, cursor.position) == cursor.stamp

    async def alert_events(
        self,
        session: Session,
        view: AlertView,
        wanted: AlertFilter,
        after: EventCursor | None,
        read: Callable[[Follower, Stretch], Awaitable[Frame]] | None = None,
    ) -> AsyncGenerator[AlertEventBatch]:
        """`read` makes frames of something other than the alerts' own events."""
        with self._place_for(session):
            follower = Follower(session, view, wanted)
            is_reset = after is not None and not await self._resume(follower, after)
            end = follower.mirror.end.position
            # The first batch comes at once, even when it is empty.
            send_by: float | None = 0.0
            while True:
                frame = Frame((), {})
                if follower.mirror is not self._store.mirror:
                    left_at, follower = follower.cursor, Follower(session, view, wanted)
                    is_reset, end = not await self._resume(follower, left_at), 0
                position = follower.cursor.position
                is_reset |= not follower.refresh() or end - position > MOST_EVENTS_BEHIND
                if not is_reset and end > position:
                    last = min(end, position + _EVENTS_PER_FRAME)
                    stretch = await self._stretch(follower.mirror, position + 1, last)
                    # Reading from the database takes time, in which access may have changed.
                    is_reset = stretch is None or not follower.refresh()
                    if stretch and not is_reset:
                        frame = (
                            await read(follower, stretch)
                            if read
                            else stretch.frame_for(follower.criteria)
                        )
                        follower.pass_over(stretch)
                        send_by = (
                            monotonic() + _CURSOR_DELAY_SECONDS if send_by is None else send_by
                        )
                if is_reset:
                    follower.skip_to_end()
                if is_reset or frame.events or (send_by is not None and send_by <= monotonic()):
                    yield AlertEventBatch(
                        str(follower.cursor), is_reset, *frame, follower.sight.barred
                    )
                    is_reset, send_by = False, None
                limit = None if send_by is None else send_by - monotonic()
                end = await self._wait(
                    follower.mirror, follower.cursor.position, follower.token, limit
                )

    async def _resume(self, follower: Follower, cursor: EventCursor) -> bool:
        mirror = follower.mirror
        if covers_other_entities(mirror, follower.criteria, cursor):
            return False
        follower.cursor = replace(follower.cursor, position=cursor.position, stamp=cursor.stamp)
        return await self._is_in_this_log(mirror, cursor)

    async def counts(
        self, session: Session, count: Callable[[Viewer], Awaitable[AlertCounts]], is_queried: bool
    ) -> AsyncGenerator[AlertCounts]:
        with self._place_for(session):
            sent = None
            while True:
                mirror, viewer = self._store.mirror, session.viewer()
                position = mirror.end.position
                counts = await count(viewer)
                if counts != sent:
                    yield (sent := counts)
                await asyncio.sleep(
                    _QUERIED_COUNT_SPACING_SECONDS if is_queried else _COUNT_SPACING_SECONDS
                )
                await self._wait(mirror, position, viewer.token, None)


def _wake(turn: asyncio.Future[int], end: int) -> None:
    if not turn.done():
        turn.set_result(end)
