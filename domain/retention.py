"""Removes what has aged out, in slices short enough that no report waits for long.

Alerts, events and deliveries age only up to the moment to which insights have been rolled up.
"""

from datetime import datetime, timedelta

from domain.alerts.ledger import earlier_state
from domain.incidents.dating_rules import OLDEST_SNAPSHOT
from domain.insights.rolling_up import RolledUp, roll_up
from domain.state.store import Store
from model.events import AlertChange, AlertEventKind
from model.insights import KEPT
from model.values import Value
from persistence import (
    alerts,
    audit,
    delivery_log,
    incidents,
    log,
    marks,
    problems,
    quality,
    roll_ups,
    routing,
    runs,
    shapes,
)

SUCCESSES_KEPT = 21
_SLICE = 1_000
_SCORES_KEPT = timedelta(days=731)
# Catches the messages that a replica with a slow clock has dated too early for the roll-up's loop.
_LOOK_BACK = timedelta(days=1)


class Retention(Value, frozen=True):
    resolved_alerts: timedelta
    events: timedelta
    runs: timedelta
    deliveries: timedelta
    audit: timedelta


async def _delete_alerts(store: Store, retention: Retention, rolled_up: RolledUp) -> int:
    async with store.change() as change:
        cutoff = rolled_up.at - retention.resolved_alerts
        old = await alerts.resolved_before(change.sql, cutoff, _SLICE)
        # An old alert may have been merged or split since, and its incident not yet counted again.
        ids = [alert.id for alert in old]
        counted = await alerts.unchanged_since(change.sql, ids, rolled_up.position)
        waiting = {alert.incident_id for alert in set(old) - set(counted)}
        old = [alert for alert in old if alert.incident_id not in waiting]
        await alerts.delete(change.sql, [alert.id for alert in old])
        await incidents.delete_empty(change.sql, {alert.incident_id for alert in old}, cutoff)
        for alert in old:
            deletion = AlertChange(AlertEventKind.DELETED, alert, earlier_state(alert))
            change.log(deletion, alert.entity_id, alert.test_id)
        return len(old)


async def _delete_runs_and_scores(store: Store, retention: Retention, entity_ids: range) -> int:
    async with store.change() as change:
        await quality.delete_old_points(change.sql, entity_ids, change.now - _SCORES_KEPT)
        cutoff = change.now - retention.runs
        return await runs.delete_old(change.sql, entity_ids, cutoff, SUCCESSES_KEPT, _SLICE)


async def _delete_events_and_problems(store: Store, retention: Retention, now: datetime) -> int:
    async with store.change() as change:
        await shapes.delete_old_snapshots(change.sql, change.now - OLDEST_SNAPSHOT)
        cutoff = now - retention.events
        return max(
            await log.delete_oldest(change.sql, cutoff, _SLICE),
            await problems.delete_old(change.sql, cutoff, _SLICE),
            await marks.delete_old(change.sql, cutoff, _SLICE),
            await audit.delete_old(change.sql, change.now - retention.audit, _SLICE),
        )


async def _delete_deliveries_and_decisions(
    store: Store, retention: Retention, now: datetime
) -> int:
    """A delivery that failed is kept for as long as events are, if that is longer."""
    async with store.database.loop_transaction() as transaction:
        failed_for = max(retention.deliveries, retention.events)
        return max(
            await delivery_log.delete_old(
                transaction, now - retention.deliveries, now - failed_for, _SLICE
            ),
            await routing.delete_old_decisions(transaction, _SLICE),
        )


async def _delete_roll_ups(store: Store, retention: Retention, now: datetime) -> int:
    async with store.database.loop_transaction() as transaction:
        await roll_ups.lock(transaction)
        oldest, delivered_by = (now - KEPT).date(), (now - retention.deliveries).date()
        return await roll_ups.delete_old(transaction, oldest, delivered_by, _SLICE)


async def clean_up(store: Store, retention: Retention) -> None:
    rolled_up = await roll_up(store, _LOOK_BACK)
    while await _delete_alerts(store, retention, rolled_up) == _SLICE:
        pass
    for first in range(1, store.mirror.end.last_entity_id + 1, _SLICE):
        while (
            await _delete_runs_and_scores(store, retention, range(first, first + _SLICE)) == _SLICE
        ):
            pass
    while await _delete_events_and_problems(store, retention, rolled_up.at) == _SLICE:
        pass
    while await _delete_deliveries_and_decisions(store, retention, rolled_up.at) >= _SLICE:
        pass
    while await _delete_roll_ups(store, retention, rolled_up.at) == _SLICE:
        pass
