"""One running Tocsin process: its parts, and the loops that keep them going."""

import asyncio
from collections.abc import AsyncIterator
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
from domain.operations.feed_lag import TimedFeed
from domain.operations.heartbeat import Heartbeat, Switch
from domain.operations.loops import Loop
from domain.operations.restoration import warn_while_held
from domain.operations.vitals import Vitals
from domain.polling.poller import Poller
from domain.quality.execution_watch import end_abandoned
from domain.quality.job_monitor import JobMonitor
from domain.quality.source_health import SourceWatch
from domain.retention import Retention, clean_up
from domain.state.store import Store
from model.values import Clock
from persistence.database import Database
from persistence.migrate import migrate

_HALT_WATCH_SECONDS = 1.0
_MONITOR_SECONDS = 5.0
_OUTBOX_POLL_SECONDS = 0.5
_LAST_SENDS_SECONDS = 3.0
_ROLL_UP_SECONDS = 15.0
_CLEAN_UP_SECONDS = 3600.0
_FIRST_CLEAN_UP_SECONDS = 60.0
_WARNING_SECONDS = 60.0


class Service:
    def __init__(
        self,
        store: Store,
        retention: Retention,
        post: Post,
        provider: Provider | None,
        switch: Switch | None,
    ) -> None:
        self.store = store
        self.provider = provider
        self.retention = retention
        self.post = post
        self.dispatcher = Dispatcher(store, post)
        self.router = Router(store, post.address, post.is_on, self.dispatcher.wake)
        self.intake = Intake(store)
        self.poller = Poller(store, self.intake, post.outbound, post.vault)
        self.feed = Feed(store)
        self.source_watch = SourceWatch(store)
        self.job_monitor = JobMonitor(store)
        self.halt_watch = HaltWatch(store)
        self.vitals = Vitals(store, post)
        self.heartbeat = Heartbeat(switch, self.why_not_working) if switch else None
        self.loops = self._loops()
        if beat := self.heartbeat:
            self.loops.append(Loop("heartbeat", beat.step, delay=beat.delay, is_vital=False))

    def _loops(self) -> list[Loop]:
        store = self.store
        cleaning = partial(clean_up, store, self.retention)
        holding = partial(warn_while_held, store, self.post)
        return [
            Loop("log", store.follow),
            Loop("writing", self.vitals.try_writing, _MONITOR_SECONDS, retry=1),
            Loop("revision", self.vitals.check_revision, _MONITOR_SECONDS),
            Loop("intake", self.intake.run_once, is_vital=False),
            Loop("feed", TimedFeed(store, self.feed).run_once, is_vital=False),
            Loop("router", self.router.step),
            Loop("dispatcher", self.dispatcher.poll, _OUTBOX_POLL_SECONDS),
            Loop("halts", self.halt_watch.run_once, _HALT_WATCH_SECONDS),
            Loop("polls", self.poller.begin_due, _MONITOR_SECONDS),
            Loop("sources", self.source_watch.run_once, _MONITOR_SECONDS),
            Loop("jobs", self.job_monitor.run_once, _MONITOR_SECONDS),
            Loop("executions", partial(end_abandoned, store), _MONITOR_SECONDS),
            Loop("tries", partial(settle_due, store), _MONITOR_SECONDS),
            Loop("reviews", partial(review_due, store), _MONITOR_SECONDS),
            Loop("roll_up", partial(roll_up, store), _ROLL_UP_SECONDS, _ROLL_UP_SECONDS, False),
            Loop("clean_up", cleaning, _CLEAN_UP_SECONDS, _FIRST_CLEAN_UP_SECONDS, False),
            Loop("restoration", holding, _WARNING_SECONDS, is_vital=False),
        ]

    async def why_not_working(self) -> str | None:
        return await self.vitals.why_not_working(self.loops)

    def session(self, secret: str | None) -> Session:
        admit_jwt = partial(admit_bearer, self.store, self.provider) if self.provider else None
        return Session(self.store, secret, admit_jwt)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(each.run()) for each in self.loops]
        tasks.append(asyncio.create_task(self.store.signals.run()))
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self.poller.stop()
            await self.dispatcher.stop(_LAST_SENDS_SECONDS)
            await self.post.outbound.close()
            if self.heartbeat:
                await self.heartbeat.close()


@asynccontextmanager
async def open_store(dsn: str, clock: Clock, wake_url: str | None = None) -> AsyncIterator[Store]:
    database = Database(await migrate(dsn), wake_url)
    try:
        yield await Store.open(database, clock)
    finally:
        await database.close()
