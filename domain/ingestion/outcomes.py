"""Which alerts a producer's runs opened and resolved."""

from collections.abc import Iterable, Iterator
from itertools import chain

from domain.alerts.ledger import Entry
from domain.state.records import Records
from model.reports import AlertOutcome, RunReport


def outcomes_of(
    records: Records, runs: Iterable[RunReport], entries: Iterable[Entry]
) -> Iterator[AlertOutcome]:
    """A producer may not read alerts, so it learns only of the jobs and tests that it named."""
    reported = {run.job_oddrn for run in runs}
    for entry in entries:
        alert, was_open = entry.after, entry.before is not None and entry.before.is_open
        job = records.entities[alert.test_id or alert.entity_id]
        if alert.is_open != was_open and job.oddrn in reported:
            yield AlertOutcome(alert.id, alert.is_open, job.oddrn, job.name)


def net(by_slice: Iterable[Iterable[AlertOutcome]]) -> tuple[AlertOutcome, ...]:
    """Without the alerts that one slice opened and a later one resolved."""
    left: dict[int, AlertOutcome] = {}
    for outcome in chain.from_iterable(by_slice):
        if left.pop(outcome.alert_id, None) is None:
            left[outcome.alert_id] = outcome
    return tuple(left.values())
