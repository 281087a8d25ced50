"""What the platform's tools tell Tocsin, in ODD's format, and when it arrives."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any

from benchmarks.simulator import rates
from benchmarks.simulator.estate import Estate, Job
from benchmarks.simulator.truth import Run, Snapshot, Truth
from tests import odd

Item = dict[str, Any]
# The first midnight on the harness's clock.
_EPOCH: datetime = odd.START.replace(hour=0) + timedelta(days=1)
_COLUMNS = ("id", "created_at", "status", "amount")
_RUNS_A_DAY_IN_HISTORY = 2


@dataclass(frozen=True)
class Report:
    arrives_at: float
    items: list[Item]


def moment(minutes: float) -> datetime:
    return _EPOCH + timedelta(seconds=round(minutes * 60, 3))


def minutes_of(at: datetime) -> float:
    return (at - _EPOCH) / timedelta(minutes=1)


def _table(job: Job, lacks_column: bool = False) -> Item:
    return dict(odd.table(job.table, _COLUMNS[:-1] if lacks_column else _COLUMNS))


def catalog(estate: Estate) -> Iterator[Item]:
    for job in estate.jobs:
        yield _table(job)
        yield odd.job(job.name, [each.table for each in job.inputs], [job.table])
        for check in job.checks:
            item = odd.check(check.name, [job.table])
            item["data_quality_test"]["suite_name"] = f"{job.name}_suite"
            if check.is_freshness:
                item["data_quality_test"]["expectation"] = {"type": "freshness"}
            yield item
        if job.has_dashboard:
            yield odd.dashboard(f"{job.name}_dashboard", [job.table])
    for dag in estate.dags:
        members = {"entities_list": [odd.oddrn(each.name) for each in dag.members]}
        oddrn = odd.oddrn(dag.name)
        yield {"oddrn": oddrn, "name": dag.name, "type": "DAG", "data_entity_group": members}


def of_run(run: Run) -> Item:
    """It gives no reason, which could give the cause away."""
    write = odd.result if run.is_test else odd.run
    return dict(write(run.name, run.status, moment(run.ended_at), moment(run.started_at)))


def history(truth: Truth, day: int) -> Iterator[Item]:
    """Only each job's last runs of that day, to save time."""
    for runs in truth.runs.values():
        of_day = [each for each in runs if each.ended_at // rates.DAY == day]
        yield from map(of_run, of_day[-_RUNS_A_DAY_IN_HISTORY:])


def _of_snapshot(snapshot: Snapshot) -> list[Item]:
    return [_table(job, job in snapshot.lacking_column) for job in snapshot.tables]


def last_polls(truth: Truth, day: int) -> Iterator[Report]:
    """Each collector's last of that day. A schema change dates from the poll before it."""
    ends_at = (day + 1) * rates.DAY
    for each in truth.snapshots:
        if ends_at - rates.COLLECTOR_PERIOD <= each.at < ends_at:
            yield Report(each.at, _of_snapshot(each))


def live(random: Random, truth: Truth) -> list[Report]:
    """In order of arrival."""

    def late(at: float) -> float:
        is_late = random.random() < rates.REPORT_IS_LATE
        return at + random.uniform(0, rates.LONGEST_DELAY if is_late else rates.USUAL_DELAY)

    reports = [
        Report(late(run.ended_at), [of_run(run)])
        for runs in truth.runs.values()
        for run in runs
        if run.ended_at >= rates.LIVE_FROM and run.status != "ABSENT"
    ]
    reports += [
        Report(late(each.at), _of_snapshot(each))
        for each in truth.snapshots
        if each.at >= rates.LIVE_FROM
    ]
    return sorted(reports, key=lambda each: each.arrives_at)
