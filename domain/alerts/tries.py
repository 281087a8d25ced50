"""Settles the runs of tasks that hang on a later try, on other map indexes or on their DAG."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from domain.alerts import run_rules, try_rules
from domain.alerts.heads import Heads
from domain.alerts.reconciler import Reconciler
from domain.catalog.relations import Relations
from domain.state.change import Change
from domain.state.records import Records
from domain.state.store import Store
from model.alerts import RunStatus
from model.catalog import Entity
from model.reports import RunReport
from model.runs import Run
from persistence import runs, tries
from persistence.database import Sql

# Each with the status that it now has, or None if it only stops waiting.
_Settled = list[tuple[Run, RunStatus | None]]


async def _settled(
    sql: Sql, records: Records, found: Sequence[tries.Try], now: datetime
) -> _Settled:
    def dag_key(run: Run) -> tuple[int, int]:
        parent_key = run.attempt and run.attempt.parent_key
        return records.entities[run.job_id].parent_id or 0, parent_key or 0

    found = [each for each in found if records.entities.get(each.run.job_id)]
    dag_runs = await runs.by_key(sql, {dag_key(each.run) for each in found})
    by_key = {(each.job_id, each.key): each for each in dag_runs}
    settled: _Settled = []
    for each in found:
        run, oddrn = each.run, records.entities[each.run.job_id].oddrn
        if each.is_followed and run.status is RunStatus.RETRIED:
            settled.append((run, None))
            continue
        waited = each.longest_wait
        is_due = bool(run.awaited_until and try_rules.deadline(run, waited) <= now)
        if status := try_rules.outcome(run, oddrn, by_key.get(dag_key(run)), is_due):
            settled.append((run, status))
    return settled


async def _apply(change: Change, heads: Heads, settled: _Settled) -> None:
    await heads.load((run.job_id for run, _ in settled), [(r.job_id, r.key) for r, _ in settled])
    for run, status in sorted(settled, key=lambda each: each[0].order):
        run, job = replace(run, awaited_until=None), change.records.entities[run.job_id]
        if status is None:
            heads.amend(run)
        else:
            report = replace(run_rules.as_report(run, job.oddrn), status=status)
            await heads.record(job, report, is_history=False)


async def settle_reported(
    change: Change, heads: Heads, reported: Iterable[tuple[Entity, RunReport]]
) -> None:
    """After these runs of tasks and DAGs were recorded."""
    relations = Relations(change.mirror, change.records)
    # By task, the key of the DAG run that was reported or that its own belongs to.
    touched: set[tuple[int, int]] = set()
    succeeded_dag_keys: dict[int, int | None] = {}
    for job, report in reported:
        assert report.attempt is not None
        if parent_key := report.attempt.parent_key:
            touched.add((job.id, parent_key))
            is_part = report.attempt.part is not None and report.status.is_finished
            if is_part and heads.is_failing(job.id):
                succeeded_dag_keys.setdefault(job.id, None)
        elif report.status.is_finished:
            for task in relations.members_of(job):
                touched.add((task.id, report.key))
                if report.status is RunStatus.SUCCESS:
                    succeeded_dag_keys[task.id] = report.key
    if not touched:
        return
    await change.writes.send(change.sql)
    found = await tries.of_dag_runs(change.sql, touched)
    await _apply(change, heads, await _settled(change.sql, change.records, found, change.now))
    await _settle_parts(change, heads, succeeded_dag_keys)


async def _settle_parts(change: Change, heads: Heads, dag_keys: dict[int, int | None]) -> None:
    if not dag_keys:
        return
    await change.writes.send(change.sql)
    by_task = defaultdict(list)
    for run in await tries.latest_of_parts(change.sql, dag_keys):
        by_task[run.job_id].append(run)
    await heads.load(by_task)
    successes = (
        try_rules.success_of_parts(latest, heads.is_failing(task_id), dag_keys[task_id])
        for task_id, latest in by_task.items()
    )
    await _apply(change, heads, [(run, RunStatus.SUCCESS) for run in successes if run])


async def settle_due(store: Store) -> None:
    sql, now = store.database.log_reader, store.clock()
    if await _settled(sql, store.mirror.records, await tries.due(sql, now), now):
        async with store.change() as change, Reconciler(change) as reconciler:
            found = await tries.due(change.sql, change.now)
            settled = await _settled(change.sql, change.records, found, change.now)
            await _apply(change, reconciler.heads, settled)
