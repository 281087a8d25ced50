"""Counts a data source's failures in a row, and alerts once when they cross the threshold."""

from datetime import timedelta

from msgspec.structs import replace

from domain.access.session import Session
from domain.alerts import wording
from domain.alerts.reconciler import Reconciler
from domain.catalog.homes import refer_to
from domain.quality.timing_rules import OUTAGE
from domain.state.change import Change
from domain.state.records import Records
from domain.state.store import Store
from model.access import Token
from model.alerts import AlertType, StatusReason
from model.catalog import DataSource, Entity
from model.errors import Invalid
from model.events import PollRecorded
from model.health import PollFailure, SourceHealth
from model.reports import PollReport
from persistence import health as stored
from persistence.health import Heartbeat

_TYPE = AlertType.SOURCE_UNHEALTHY
_HEARTBEAT_RANGE = range(60, 366 * 86_400 + 1)


async def _settle(change: Change, reconciler: Reconciler, health: SourceHealth) -> None:
    """Store the source's health, and bring in line its alert, which is on its own ODDRN."""
    threshold, ledger = change.records.preferences.source_failure_threshold, reconciler.ledger
    is_due = not health.is_alerted and 0 < threshold <= health.failure_count
    is_over = health.is_alerted and not (threshold and health.failure_count)
    if is_due or is_over:
        source = change.records.sources[health.id]
        entity = refer_to(change, source.oddrn, None)
        await ledger.load([entity.id])
        if is_over:
            reason = StatusReason.TURNED_OFF if health.failure_count else StatusReason.RECOVERED
            ledger.close_open(entity.id, _TYPE, reason)
            health = replace(health, is_alerted=False)
        elif not (entity.is_deleted or reconciler.holds.is_held(_TYPE, entity)):
            ledger.observe(wording.unhealthy_source(source, health, entity, change.now))
            health = replace(health, is_alerted=True)
    if health != change.records.source_health(health.id):
        change.save(health)


def _has_open_alert(change: Change, source_id: int) -> bool:
    entity = change.records.entities.find(change.records.sources[source_id].oddrn)
    faults = change.mirror.faults.on(entity.id) if entity else ()
    return any(each.type is _TYPE and each.is_open and not each.is_held for each in faults)


async def record_poll(
    change: Change,
    reconciler: Reconciler,
    source_id: int,
    token: Token,
    failure: PollFailure | None,
) -> None:
    """Any report of entities or runs counts as a poll that worked."""
    health = change.records.source_health(source_id)
    if token.user_id is None and token.id not in health.token_ids:
        health = replace(health, token_ids=(*health.token_ids, token.id))
    if failure:
        since = health.failing_since or change.now
        health = replace(
            health, failure_count=health.failure_count + 1, failure=failure, failing_since=since
        )
    else:
        health = replace(health, failure_count=0, held_count=0, failure=None, failing_since=None)
        # A person may have reopened its alert.
        if _has_open_alert(change, source_id):
            health = replace(health, is_alerted=True)
        if health.heartbeat_seconds:
            stored.put_heartbeat(change.writes, Heartbeat(source_id, change.now, change.now))
    await _settle(change, reconciler, health)


async def record_reported_poll(
    change: Change, reconciler: Reconciler, source: DataSource, token: Token, poll: PollReport
) -> None:
    """One that a collector reports in so many words is an event too."""
    entity = change.records.entities.find(source.oddrn) or Entity(0, source.oddrn, source.id)
    is_held = poll.failure is not None and reconciler.holds.is_held(_TYPE, entity)
    before, streak = change.records.source_health(source.id), None
    if poll.status is None:
        await record_poll(change, reconciler, source.id, token, poll.failure)
        count = before.failure_count
        streak = (count + 1 if poll.failure else 0, count - before.held_count)
        if is_held or before.held_count:
            held_count = before.held_count + 1 if is_held else 0
            change.save(replace(change.records.source_health(source.id), held_count=held_count))
    change.log(PollRecorded(source.id, poll.outcome, poll.failure, streak, is_held))


def _still_to_count(records: Records, token: Token) -> list[int]:
    """The token's sources that are not yet unhealthy, so a dead token cannot write without end."""
    named = (records.sources.find(oddrn) for oddrn in token.source_oddrns or ())
    source_ids = {source.id for source in named if source}
    source_ids.update(each.id for each in records.source_healths if token.id in each.token_ids)
    return sorted(each for each in source_ids if not records.is_unhealthy(each))


async def record_refusal(session: Session) -> None:
    """A request with an ingestion token that has expired or been revoked is a failed poll."""
    records = session.store.mirror.records
    token = records.tokens.find(session.secret_hash)
    if token and token.user_id is None and _still_to_count(records, token):
        failure = PollFailure.TOKEN_REVOKED if token.revoked_at else PollFailure.TOKEN_EXPIRED
        async with session.store.change() as change, Reconciler(change) as reconciler:
            for source_id in _still_to_count(change.records, token):
                await record_poll(change, reconciler, source_id, token, failure)


async def set_heartbeat(session: Session, source_id: int, seconds: int | None) -> DataSource:
    async with session.change() as (change, viewer), Reconciler(change) as reconciler:
        source = viewer.find(DataSource, source_id, "dataSourceId")
        viewer.require_editor("set a heartbeat")
        if seconds is not None and seconds not in _HEARTBEAT_RANGE:
            raise Invalid("Give from 60 seconds to a year.", "intervalSeconds")
        health = replace(change.records.source_health(source.id), heartbeat_seconds=seconds)
        if health.failure is PollFailure.SILENT:
            # The silence is no longer a fault, which is not to say that it has ended.
            if entity := change.records.entities.find(source.oddrn):
                await reconciler.ledger.load([entity.id])
                reconciler.ledger.close_open(entity.id, _TYPE, StatusReason.TURNED_OFF)
            health = SourceHealth(source.id, heartbeat_seconds=seconds, token_ids=health.token_ids)
        change.save(health)
        stored.put_heartbeat(change.writes, Heartbeat(source.id, change.now, change.now))
        return source


class SourceWatch:
    """Counts missed heartbeats, and settles what a halt or a change of threshold has left."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._has_run = False

    async def run_once(self) -> None:
        healths = self._store.mirror.records.source_healths
        if any(each.heartbeat_seconds or each.failure_count for each in healths):
            async with self._store.change() as change, Reconciler(change) as reconciler:
                watched = list(change.records.source_healths)
                beating = [each.id for each in watched if each.heartbeat_seconds]
                beats = {
                    each.source_id: each for each in await stored.heartbeats(change.sql, beating)
                }
                for health in watched:
                    if health.id in beats:
                        health = self._with_missed_beats(change, health, beats[health.id])
                    await _settle(change, reconciler, health)
        self._has_run = True

    def _with_missed_beats(
        self, change: Change, health: SourceHealth, beat: Heartbeat
    ) -> SourceHealth:
        # Nobody could be heard while Tocsin, or its database, was down.
        unwatched = change.now - beat.watched_at
        was_down = not self._has_run or unwatched > OUTAGE
        heard_at = beat.heard_at + unwatched if was_down else beat.heard_at
        stored.put_heartbeat(change.writes, Heartbeat(health.id, heard_at, change.now))
        interval = timedelta(seconds=health.heartbeat_seconds or 0)
        missed = (change.now - heard_at) // interval
        if missed <= health.failure_count:
            return health
        return replace(
            health,
            failure_count=missed,
            failure=health.failure or PollFailure.SILENT,
            failing_since=health.failing_since or heard_at + interval,
        )
