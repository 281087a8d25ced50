"""Which alerts a producer's runs opened and resolved."""

from collections.abc import Iterable, Iterator
from itertools import chain

from domain.alerts.ledger import Entry
from domain.ingestion.slices import Slice
from domain.state.records import Records
from model.reports import AlertOutcome


def outcomes_of(records: Records, part: Slice, entries: Iterable[Entry]) -> Iterator[AlertOutcome]:
    """A producer may not read alerts, so it learns only of what it gave runs or all columns of."""
    reported = {run.job_oddrn for run, _ in part.runs}
    reported.update(each.shape.oddrn for each in part.patches if each.shape.fields_by)
    for entry in entries:
        alert, was_open = entry.after, entry.before is not None and entry.before.is_open
        job = records.entities[alert.test_id or alert.entity_id]
        if alert.is_open != was_open and not reported.isdisjoint(job.names):
            yield AlertOutcome(alert.id, alert.is_open, job.oddrn, job.name)


def net(by_slice: Iterable[Iterable[AlertOutcome]]) -> tuple[AlertOutcome, ...]:
    """Without the alerts that one slice opened and a later one resolved."""
    left: dict[int, AlertOutcome] = {}
    for outcome in chain.from_iterable(by_slice):
        if left.pop(outcome.alert_id, None) is None:
            left[outcome.alert_id] = outcome
    return tuple(left.values())
