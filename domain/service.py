"""One running Tocsin process: its parts, and the loops that keep them going."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from domain.access.identity_provider import Provider
from domain.access.provided_users import admit_bearer
from domain.access.session import Session
from domain.alerts.feed import Feed
from domain.alerts.halting import HaltWatch
from domain.alerts.tries import settle_due
from domain.incidents.reviews import review_due
from domain.ingestion.intake import Intake
from domain.insights.rolling_up import roll_up
from domain.notifications.dispatcher import Dispatcher
from domain.notifications.post import Post
from domain.notifications.router import Router
from domain.polling.poller import Poller
from domain.quality.execution_watch import end_abandoned
from domain.quality.job_monitor import JobMonitor
from domain.quality.source_health import SourceWatch
from domain.retention import Retention, clean_up
from domain.state.store import Store
from model.errors import Unavailable
from model.values import Clock
from persistence.database import Database
from persistence.migrate import migrate

logger = logging.getLogger("tocsin")

_RETRY_SECONDS = 1.0
_HALT_WATCH_SECONDS = 1.0
_MONITOR_SECONDS = 5.0
_OUTBOX_POLL_SECONDS = 0.5
_LAST_SENDS_SECONDS = 3.0
_ROLL_UP_SECONDS = 15.0
_CLEAN_UP_SECONDS = 3600.0
_FIRST_CLEAN_UP_SECONDS = 60.0


async def _repeat(
    step: Callable[[], Awaitable[object]], pause: float = 0, delay: float = 0
) -> None:
    """No fault ends a loop."""
    await asyncio.sleep(delay)
    while True:
        try:
            await step()
        except Exception as error:
            if not isinstance(error, Unavailable):
                logger.exception("A background step failed, and will be tried again")
            await asyncio.sleep(max(pause, _RETRY_SECONDS))
        else:
            if pause:
                await asyncio.sleep(pause)


class Service:
    def __init__(
        self, store: Store, retention: Retention, post: Post, provider: Provider | None
    ) -> None:
        self.store = store
        self.provider = provider
        self.retention = retention
        self.post = post
        self.dispatcher = Dispatcher(store, post)
        self.router = Router(store, post.address, post.is_sending, self.dispatcher.wake)
        self.intake = Intake(store)
        self.poller = Poller(store, self.intake, post.outbound, post.vault)
        self.feed = Feed(store)
        self.source_watch = SourceWatch(store)
        self.job_monitor = JobMonitor(store)
        self.halt_watch = HaltWatch(store)

    def session(self, secret: str | None) -> Session:
        admit_jwt = partial(admit_bearer, self.store, self.provider) if self.provider else None
        return Session(self.store, secret, admit_jwt)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        cleaning = partial(clean_up, self.store, self.retention)
        tasks = [
            asyncio.create_task(loop)
            for loop in (
                self.store.signals.run(),
                _repeat(self.store.follow),
                _repeat(self.intake.run_once),
                _repeat(self.feed.run_once),
                _repeat(self.router.step),
                _repeat(self.dispatcher.poll, _OUTBOX_POLL_SECONDS),
                _repeat(self.halt_watch.run_once, _HALT_WATCH_SECONDS),
                _repeat(self.poller.begin_due, _MONITOR_SECONDS),
                _repeat(self.source_watch.run_once, _MONITOR_SECONDS),
                _repeat(self.job_monitor.run_once, _MONITOR_SECONDS),
                _repeat(partial(end_abandoned, self.store), _MONITOR_SECONDS),
                _repeat(partial(settle_due, self.store), _MONITOR_SECONDS),
                _repeat(partial(review_due, self.store), _MONITOR_SECONDS),
                _repeat(partial(roll_up, self.store), _ROLL_UP_SECONDS, _ROLL_UP_SECONDS),
                _repeat(cleaning, _CLEAN_UP_SECONDS, _FIRST_CLEAN_UP_SECONDS),
            )
        ]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.poller.stop()
            await self.dispatcher.stop(_LAST_SENDS_SECONDS)
            await self.post.outbound.close()


@asynccontextmanager
async def open_store(dsn: str, clock: Clock) -> AsyncIterator[Store]:
    await migrate(dsn)
    database = Database(dsn)
    try:
        yield await Store.open(database, clock)
    finally:
        await database.close()
