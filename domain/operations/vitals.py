"""Whether this process can take reports, and whether Tocsin is getting them out to people."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from time import monotonic

from domain.notifications.post import Post
from domain.operations.loops import Loop
from domain.state.store import Store
from model.errors import CannotStart, Unavailable
from persistence import backlog, migrate
from persistence.backlog import Backlog

# Probes and scrapes must be answered even when the database is not.
ANSWER_SECONDS = 3.0
# Longer than another process can keep the log's lock by freezing.
_UNWRITABLE_SECONDS = 30.0
_LONGEST_UNROUTED = timedelta(minutes=2)
# By then a failing channel has been reported through any that works.
_LONGEST_WAIT = timedelta(minutes=10)


class Vitals:
    def __init__(self, store: Store, post: Post) -> None:
        self._store = store
        self._post = post
        self._reading: asyncio.Task[bool] | None = None
        self._writable_until = monotonic() + _UNWRITABLE_SECONDS
        self.is_draining = False
        # Done once a newer Tocsin has migrated the database.
        self.outdated: asyncio.Future[CannotStart] = asyncio.get_running_loop().create_future()

    async def try_writing(self) -> None:
        """A standby, a full disk or a stuck lock lets reads pass, and no report."""
        try:
            async with self._store.change():
                pass
        except Exception:
            self._writable_until = 0
            raise
        self._writable_until = monotonic() + _UNWRITABLE_SECONDS

    async def check_revision(self) -> None:
        """Old code would blank the columns that it does not know."""
        try:
            migrate.refuse_newer(await migrate.last_revision(self._store.database.log_reader))
        except CannotStart as refusal:
            if not self.outdated.done():
                self.outdated.set_result(refusal)

    async def _can_read(self) -> bool:
        try:
            await self._store.catch_up()
        except Unavailable:
            return False
        return True

    async def why_unready(self) -> str | None:
        """A lagging router is no reason: taking the process away would lose reports as well."""
        if self.is_draining or self.outdated.done():
            return "Tocsin is stopping."
        # Left to run when the time is up, since it may be loading a new mirror.
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._can_read())
        answered, _ = await asyncio.wait([self._reading], timeout=ANSWER_SECONDS)
        if not (answered and answered.pop().result()):
            return "Tocsin's database is not answering."
        if monotonic() > self._writable_until:
            return "Tocsin cannot write to its database."
        return None

    async def backlog(self) -> Backlog:
        store, now = self._store, self._store.clock()
        channels = list(store.mirror.records.channels)
        return await backlog.read(store.database.readers, now, now - _LONGEST_WAIT, channels)

    async def why_not_working(self, loops: Sequence[Loop]) -> str | None:
        """None if a failure that was reported now would reach somebody."""
        if why := await self.why_unready() or self._post.why_silent:
            return why
        if stalled := [each.name for each in loops if each.is_vital and each.is_stalled]:
            return f"These loops are not coming round: {', '.join(stalled)}."
        behind, now = await self.backlog(), self._store.clock()
        if now - (behind.unrouted_since or now) > _LONGEST_UNROUTED:
            return f"{behind.unrouted_count} events wait to be routed."
        since = behind.stuck_since
        if since and (behind.last_sent_at is None or behind.last_sent_at < since):
            return "A destination is failing, and no message has got through anywhere since."
        return None
