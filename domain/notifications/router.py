"""The one ordered stage between the log and the outbox.

It commits decisions, deliveries and its place in the log together. Any process may run it, and the
others stand by while one does.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from time import monotonic

from domain.notifications import reminders
from domain.notifications.address import PublicAddress
from domain.notifications.alert_routing import AlertRouting
from domain.notifications.audiences import Audiences
from domain.notifications.escalations import Escalations, announce
from domain.notifications.event_routing import EventRouting
from domain.notifications.round import Round
from domain.state.store import Store
from model.errors import Unavailable
from model.events import Event
from model.routing import Audience, AudienceKind, Decision, Reason, Verdict
from persistence import log, routing

logger = logging.getLogger("tocsin.router")

_SLICE = 1_000
_TICK_SECONDS = 1.0
# A round costs as much as 20 events do, so when they come faster than rounds, it waits for more.
_GATHERING_SECONDS = 0.025
_TRIES_ALONE = 3
_LONGEST_DEFERRAL = timedelta(minutes=10)
_LARGEST_DIGEST = 5_000


class Router:
    def __init__(
        self,
        store: Store,
        address: PublicAddress,
        is_sending: bool,
        on_queued: Callable[[Iterable[str]], None],
    ) -> None:
        self._store = store
        self._address = address
        self._is_sending = is_sending
        self._on_queued = on_queued
        self._has_advanced = asyncio.Event()
        self._is_routing = asyncio.Lock()
        self._next_tick = 0.0
        # After a slice fails, its events go one at a time up to here.
        self._careful_until = 0
        self._failures = 0
        store.on_advance.append(self._has_advanced.set)

    async def step(self) -> None:
        """Wait for events or the next tick, and deal with them."""
        with suppress(TimeoutError):
            async with asyncio.timeout(max(0, self._next_tick - monotonic())):
                await self._has_advanced.wait()
        if not Audiences(self._store).can_be_any:
            # With nobody to tell, a commit of its own behind each report would be a waste.
            await asyncio.sleep(_TICK_SECONDS / 10)
        self._has_advanced.clear()
        if await self._route_slice():
            self._has_advanced.set()
        elif self._has_advanced.is_set():
            await asyncio.sleep(_GATHERING_SECONDS)
        if monotonic() >= self._next_tick:
            self._next_tick = monotonic() + _TICK_SECONDS
            await self._send_what_is_due()

    async def run_once(self) -> None:
        """Route to the end of the log, and send what the clock has made due."""
        while await self._route_slice():
            pass
        await self._send_what_is_due()

    @asynccontextmanager
    async def _round(self) -> AsyncIterator[Round | None]:
        """None while another process routes."""
        async with self._is_routing:
            async with self._store.database.loop_transaction() as transaction:
                state = await routing.try_lock(transaction)
                this_round = None
                if state:
                    base_url, is_sending = self._address.url, self._is_sending
                    this_round = Round(self._store, transaction, state, base_url, is_sending)
                yield this_round
                if this_round:
                    await this_round.finish()
            if this_round:
                self._on_queued({each.destination for each in this_round.deliveries})

    async def _events(self, this_round: Round, first: int, last: int) -> Sequence[Event]:
        return self._store.mirror.recent(first, last) or await log.between(
            this_round.sql, first, last
        )

    def _end_of_slice(self, first: int, end: int) -> int:
        """A recent commit is routed whole, so that a result and its alert make one mail."""
        last = min(end, first + _SLICE - 1)
        beyond = self._store.mirror.recent(last, min(end, last + 4 * _SLICE)) or []
        return max(
            (each.position for each in beyond if each.stamp == beyond[0].stamp), default=last
        )

    async def _route_slice(self) -> bool:
        """Returns whether there is more to route."""
        first = last = 0
        try:
            async with self._round() as this_round:
                end = self._store.mirror.end.position
                if this_round is None or this_round.position >= end:
                    return False
                first = this_round.position + 1
                last = first if first <= self._careful_until else self._end_of_slice(first, end)
                if self._failures >= _TRIES_ALONE:
                    await self._set_aside(this_round, first)
                elif this_round.audiences.can_be_any:
                    await EventRouting(this_round).route(
                        await self._events(this_round, first, last)
                    )
                else:
                    last = end
                this_round.position = last
        except Unavailable:
            raise
        except Exception:
            if not first:
                raise
            logger.exception("Could not route events %s to %s", first, last)
            self._careful_until = max(self._careful_until, last)
            self._failures += first == last
            return True
        self._failures = 0
        return last < end

    async def _set_aside(self, this_round: Round, position: int) -> None:
        """An event that fails alone, time after time, must not hold up those behind it."""
        verdict = Verdict(Audience(AudienceKind.NONE), Reason.SET_ASIDE)
        alert_id = await log.alert_id_at(this_round.sql, position)
        decision = Decision(position, alert_id, this_round.now, Reason.SET_ASIDE, (verdict,))
        routing.put_decision(this_round.writes, decision)
        reminders.report_set_aside(this_round, position)

    async def replay(self, position: int) -> bool:
        """Route an event that was set aside. False if there is none such, or the router is busy."""
        async with self._round() as this_round:
            found = await routing.decisions_at(this_round.sql, [position]) if this_round else []
            if this_round is None or not found or found[0].kind != Reason.SET_ASIDE:
                return False
            await EventRouting(this_round).replay(
                await log.between(this_round.sql, position, position)
            )
            return True

    async def _send_what_is_due(self) -> None:
        if not Audiences(self._store).can_be_any:
            return
        async with self._round() as this_round:
            if this_round is None:
                return
            now = this_round.now
            due = await routing.deferred_due(
                this_round.sql, now, now - _LONGEST_DEFERRAL, _LARGEST_DIGEST
            )
            if due:
                await AlertRouting(this_round).release(due)
            escalated = await Escalations(this_round).send_due()
            if self._is_sending:
                await reminders.send_daily_digests(this_round)
                await reminders.report_failing_channels(this_round)
                await reminders.report_expiring_tokens(this_round)
        if escalated:
            await announce(self._store, escalated)
