"""Sends what is in the outbox, at least once. Each destination has a task of its own.

A message's id and members are committed before its first attempt, and it is marked only after it
has been sent. No transaction is open during a send.
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta

from domain.notifications import pacing
from domain.notifications.composing import thread_of
from domain.notifications.post import Post
from domain.operations import metrics
from domain.state.store import Store
from model.errors import Unavailable
from model.messages import NotSent, Pace, SendOutcome, Sent
from model.routing import Attempt, address_of, channel_id_of
from persistence import outbox
from persistence.outbox import Member

logger = logging.getLogger("tocsin.dispatcher")

# Longer than any send. After a crash, this is how long the destination waits.
LEASE = timedelta(seconds=25)
_LARGEST_DIGEST = 5_000
# A shorter wait is sat out, and a longer one left to the next poll.
_SHORT_WAIT_SECONDS = 1.5
_TIMER_SLACK_SECONDS = 0.002
_MAILS_AT_ONCE = 8


class Dispatcher:
    def __init__(self, store: Store, post: Post) -> None:
        self._store = store
        self._post = post
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._has_more: set[str] = set()
        self._is_stopping = False
        # All addresses share one relay. Taken before the lease, which must not run out in line.
        self._relay = asyncio.Semaphore(_MAILS_AT_ONCE)

    @property
    def _is_sending(self) -> bool:
        return self._post.is_sending and not self._is_stopping

    def wake(self, destinations: Iterable[str]) -> None:
        for key in destinations if self._is_sending else ():
            self._has_more.add(key)
            if key not in self._tasks:
                self._tasks[key] = asyncio.create_task(self._serve(key))

    async def poll(self) -> None:
        """Find what has come due, and what another process has left."""
        sql, now = self._store.database.log_reader, self._store.clock()
        self.wake(await outbox.destinations_with_work(sql, now))

    async def run_once(self) -> None:
        """Send all that can be sent now."""
        await self.poll()
        while self._tasks:
            await asyncio.wait(self._tasks.values())

    async def stop(self, grace_seconds: float) -> None:
        """A send that is cut off is repeated, so those under way get a moment to finish."""
        self._is_stopping = True
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=grace_seconds)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _serve(self, key: str) -> None:
        waited = None
        try:
            while key in self._has_more and self._is_sending:
                self._has_more.discard(key)
                async with self._relay if address_of(key) else nullcontext():
                    wait = await self._take_turn(key)
                if wait == 0:
                    self._has_more.add(key)
                elif wait and wait <= _SHORT_WAIT_SECONDS and not waited:
                    self._has_more.add(key)
                    await asyncio.sleep(wait + _TIMER_SLACK_SECONDS)
                waited = wait
        except Unavailable:
            pass
        except Exception:
            logger.exception("Could not dispatch to a destination; the next poll tries again")
        finally:
            self._has_more.discard(key)
            del self._tasks[key]

    async def _take_turn(self, key: str) -> float | None:
        """Returns the seconds until the next turn is worth taking. None if nothing is ready."""
        store, token = self._store, secrets.randbits(53)
        if not self._post.knows(key):
            await store.catch_up()
        pace = self._post.pace_of(key)
        async with store.database.loop_transaction() as transaction:
            destination, now = await outbox.lock(transaction, key), store.clock()
            if destination is None or (destination.leased_until or now) > now:
                return None
            if (free_at := pacing.free_at(destination, pace, now)) > now:
                return (free_at - now).total_seconds()
            paused = [each.id for each in store.mirror.records.channels if each.is_paused]
            limit = _LARGEST_DIGEST if pace.takes_digests else pacing.AT_ONCE * 2
            ready = await outbox.ready(transaction, key, now, paused, limit)
            if not ready:
                return None
            chosen = pacing.next_messages(ready, destination, pace, now)
            if not chosen:
                return pacing.LULL.total_seconds()
            messages = defaultdict(list)
            for member in await outbox.lease(transaction, key, token, now + LEASE, chosen):
                messages[member.message_id or member.id].append(member)
        # Another replica may have routed from further along the log, or taken access away.
        await store.catch_up()
        outcomes = await asyncio.gather(*(self._post.send(key, each) for each in messages.values()))
        for outcome in outcomes:
            metrics.sends.labels(outcome.failure if isinstance(outcome, NotSent) else "SENT").inc()
            if isinstance(outcome, NotSent):
                # A destination's key may be a person's address.
                whom = "a mail address" if address_of(key) else f"channel_{channel_id_of(key)}"
                logger.warning("Could not send to %s: %s", whom, outcome.failure)
        for _ in range(LEASE.seconds):
            # Worth waiting for the database: what is not recorded is sent again.
            with suppress(Unavailable):
                await self._record(key, token, pace, messages, outcomes)
                break
            await asyncio.sleep(1)
        return 0

    async def _record(
        self,
        key: str,
        token: int,
        pace: Pace,
        messages: Mapping[int, Sequence[Member]],
        outcomes: Sequence[SendOutcome],
    ) -> None:
        now, fates, attempts, receipts = self._store.clock(), [], [], {}
        for (message_id, members), outcome in zip(messages.items(), outcomes, strict=True):
            fates.append(fate := pacing.fate_of(message_id, members, outcome, now))
            detail = outcome.detail if isinstance(outcome, NotSent) else None
            attempts.append(Attempt(message_id, fate.attempt_count, now, fate.failure, detail))
            if (thread_id := thread_of(members)) and isinstance(outcome, Sent) and outcome.receipt:
                receipts[thread_id] = outcome.receipt
        async with self._store.database.loop_transaction() as transaction:
            before = await outbox.lock(transaction, key)
            # If the lease ran out and was taken, its new holder sends these again and records that.
            if before and before.lease == token:
                after = pacing.after_sending(before, pace, outcomes, fates, now)
                if before.failure_count >= pacing.FAILURES_BEFORE_BACK_OFF > after.failure_count:
                    await outbox.hurry(transaction, [key], now)
                await outbox.settle(transaction, after, fates, attempts, receipts)
