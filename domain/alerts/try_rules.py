"""What the tries of an orchestrator's tasks come to. Pure rules."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec.structs import replace

from model.alerts import RunStatus
from model.environments import split_environment
from model.reports import RunReport
from model.runs import Run
from model.values import digest

GRACE = timedelta(minutes=10)


def task_digest(task_oddrn: str) -> int:
    return digest(split_environment(task_oddrn)[0])


def doubted(report: RunReport, known: Run | None, leader: Run | None) -> RunReport:
    """Airflow reports a task that skips itself as a success, and only its DAG's end says which.

    So a success that would close an alert waits for that. A DAG run that skips every task is on
    time, but mends nothing.
    """
    is_recovery = report.status is RunStatus.SUCCESS and leader is not None and leader.is_failure
    if report.attempt is None or not is_recovery or (known and known.status.is_finished):
        return report
    if report.attempt.parent_key is not None:
        return replace(report, status=RunStatus.UNKNOWN, awaited_until=report.claimed_at + GRACE)
    return replace(report, status=RunStatus.SKIPPED) if report.attempt.is_idle else report


def outcome(run: Run, task_oddrn: str, dag_run: Run | None, is_due: bool) -> RunStatus | None:
    """For a try that no other has followed. None while it stays as it is."""
    ended = dag_run if dag_run and dag_run.status.is_finished else None
    if run.status is RunStatus.RETRIED:
        return RunStatus.FAILED if ended or is_due else None
    if ended and ended.attempt and task_digest(task_oddrn) in ended.attempt.skipped:
        return RunStatus.SKIPPED
    # A DAG whose start was not reported will not report its end.
    is_settled = ended or is_due or dag_run is None
    return RunStatus.SUCCESS if run.status is RunStatus.UNKNOWN and is_settled else None


def deadline(run: Run, longest_wait: timedelta | None) -> datetime:
    """Where Airflow did not give its retry delay, an earlier wait may show it to be longer."""
    assert run.awaited_until is not None
    if longest_wait and run.attempt and run.attempt.is_wait_assumed:
        return max(run.awaited_until, run.ran_at + longest_wait + GRACE)
    return run.awaited_until


def success_of_parts(
    latest: Iterable[Run], is_failing: bool, succeeded_dag_key: int | None
) -> Run | None:
    """The run of one map index with which the whole task has succeeded, if it has.

    `latest` has each index's last result since the task last succeeded. Either none of those is a
    failure any more, or a DAG run succeeded and none of its own is.
    """
    latest = list(latest)
    its_own = [r for r in latest if r.attempt and r.attempt.parent_key == succeeded_dag_key]
    for results in (latest if is_failing else [], its_own):
        if results and all(each.status is RunStatus.PARTIAL_SUCCESS for each in results):
            return max(results, key=lambda each: each.order)
    return None
