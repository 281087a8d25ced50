"""Removes what has aged out, in slices short enough that no report waits for long."""

from datetime import timedelta

from domain.alerts.ledger import earlier_state
from domain.incidents.dating_rules import OLDEST_SNAPSHOT
from domain.state.store import Store
from model.events import AlertChange, AlertEventKind
from model.values import Value
from persistence import (
    alerts,
    delivery_log,
    incidents,
    log,
    problems,
    quality,
    routing,
    runs,
    shapes,
)

SUCCESSES_KEPT = 21
_SLICE = 1_000
_SCORES_KEPT = timedelta(days=731)


class Retention(Value, frozen=True):
    resolved_alerts: timedelta
    events: timedelta
    runs: timedelta
    deliveries: timedelta


async def _delete_alerts(store: Store, retention: Retention) -> int:
    async with store.change() as change:
        cutoff = change.now - retention.resolved_alerts
        old = await alerts.resolved_before(change.sql, cutoff, _SLICE)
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


async def _delete_events_and_problems(store: Store, retention: Retention) -> int:
    async with store.change() as change:
        await shapes.delete_old_snapshots(change.sql, change.now - OLDEST_SNAPSHOT)
        cutoff = change.now - retention.events
        return max(
            await log.delete_oldest(change.sql, cutoff, _SLICE),
            await problems.delete_old(change.sql, cutoff, _SLICE),
        )


async def _delete_deliveries_and_decisions(store: Store, retention: Retention) -> int:
    """A delivery that failed is kept for as long as events are, if that is longer."""
    async with store.database.loop_transaction() as transaction:
        now, failed_for = store.clock(), max(retention.deliveries, retention.events)
        return max(
            await delivery_log.delete_old(
                transaction, now - retention.deliveries, now - failed_for, _SLICE
            ),
            await routing.delete_old_decisions(transaction, _SLICE),
        )


async def clean_up(store: Store, retention: Retention) -> None:
    while await _delete_alerts(store, retention) == _SLICE:
        pass
    for first in range(1, store.mirror.end.last_entity_id + 1, _SLICE):
        while (
            await _delete_runs_and_scores(store, retention, range(first, first + _SLICE)) == _SLICE
        ):
            pass
    while await _delete_events_and_problems(store, retention) == _SLICE:
        pass
    while await _delete_deliveries_and_decisions(store, retention) >= _SLICE:
        pass
