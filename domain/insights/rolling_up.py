"""Follows the log and the delivered messages into the roll-ups.

Each slice commits with the roll-up's place, under the lock of its one row. So any process may run
it, and a crash neither loses nor repeats anything. It never takes the log's lock.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from domain.insights import counting_rules
from domain.insights.counting_rules import DayChanges, News, day_of
from domain.state.store import Store
from model.insights import KEPT, RollUpState
from model.values import START_OF_TIME
from persistence import log, roll_ups
from persistence.database import Sql
from persistence.rows import Writes

_SLICE = 1_000
# A delivery is dated before it commits, and by any replica's clock.
_LOOK_BACK = timedelta(minutes=5)


class RolledUp(NamedTuple):
    """All that happened up to this time, and this place in the log, has been counted."""

    at: datetime
    position: int


class _Slice:
    def __init__(self, store: Store, sql: Sql, state: RollUpState) -> None:
        self._store, self._sql = store, sql
        self._writes, self._changes = Writes(), DayChanges()
        self.state = state

    async def count_events(self, up_to: int) -> None:
        first = self.state.position + 1
        last = min(up_to, first + _SLICE - 1)
        if first > last:
            return
        events = self._store.mirror.recent(first, last) or await log.between(self._sql, first, last)
        news = counting_rules.news_in(events)
        for alert in news.opened:
            self._changes.add_alert(alert)
        await self._count_incidents(news, last, read_at=up_to)
        self.state = replace(self.state, position=last)

    async def _count_incidents(self, news: News, changed_by: int, read_at: int) -> None:
        """Each is counted as it is now, in place of how it was counted before."""
        sql = self._sql
        counted = await roll_ups.counted_incidents(sql, news.changed_ids)
        # A storm fills many slices, and the first of them has read it whole.
        ids = news.changed_ids - {it.id for it in counted.values() if it.position >= changed_by}
        alerts = await roll_ups.alert_times(sql, ids)
        acknowledged = await roll_ups.acknowledgements(sql, alerts.keys())
        for incident_id in ids:
            before, after = counted.get(incident_id), None
            if its_alerts := alerts.get(incident_id):
                is_aged = before and (before.is_aged or incident_id in news.aged_ids)
                aged = before if is_aged else None
                times = acknowledged.get(incident_id, ())
                after = counting_rules.count_incident(its_alerts, times, aged, read_at)
                roll_ups.put_incident(self._writes, after)
            self._changes.replace_incident(before, after)
        await roll_ups.forget_incidents(sql, ids - alerts.keys())
        await roll_ups.age_incidents(sql, news.aged_ids - ids)

    async def count_messages(self, since: datetime, now: datetime) -> datetime | None:
        """Returns where to go on from. None when all up to `now` are counted."""
        messages = await roll_ups.uncounted_messages(self._sql, since, _SLICE)
        roll_ups.add_messages(self._writes, messages)
        for message in messages:
            self._changes.add_message(message)
        latest = max((message.finished_at for message in messages), default=None)
        if latest and latest <= now:
            return latest
        self.state = replace(self.state, complete_at=now)
        return None

    async def finish(self) -> None:
        oldest, changes = day_of(self._store.clock() - KEPT), self._changes.by_key
        stored = await roll_ups.days(self._sql, [key for key in changes if key[0] >= oldest])
        for key, before in stored.items():
            if (after := changes[key].applied_to(before)) != before:
                roll_ups.put_day(self._writes, after)
        roll_ups.put_state(self._writes, self.state)
        await self._writes.send(self._sql)


@asynccontextmanager
async def _slice(store: Store) -> AsyncIterator[_Slice]:
    async with store.database.loop_transaction() as transaction:
        this_slice = _Slice(store, transaction, await roll_ups.lock(transaction))
        yield this_slice
        await this_slice.finish()


async def roll_up(store: Store, look_back: timedelta = _LOOK_BACK) -> RolledUp:
    """Count all that happened before this call."""
    now = store.clock()
    await store.catch_up()
    end = store.mirror.end.position
    state = await roll_ups.read_state(store.database.log_reader)
    since: datetime | None = (
        min(state.complete_at, now) - look_back if state.complete_at else START_OF_TIME
    )
    while since:
        async with _slice(store) as this_slice:
            await this_slice.count_events(end)
            if this_slice.state.position >= end:
                since = await this_slice.count_messages(since, now)
    return RolledUp(now, end)
