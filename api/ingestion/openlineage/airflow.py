"""What Airflow's provider adds to a run, and what it leaves to be worked out."""

from datetime import timedelta

import msgspec
from msgspec.structs import replace

from api.ingestion.openlineage.payloads import Facets, Job, Parent, Payload, facet
from domain.alerts.try_rules import GRACE, task_digest
from model.alerts import AlertType, Attempt, RunStatus
from model.oddrns import openlineage_job
from model.reports import RunReport
from model.text import MAX_NAME, clean_optional, http_link
from model.values import END_OF_TIME, digest

# The provider does not send a task's retry delay, so Airflow's own default is assumed.
_DELAY_SECONDS = 300
# Airflow's own cap on a delay.
_LONGEST_DELAY_SECONDS = 86_400
_MOST_TRIES = 100_000


class _DagRun(msgspec.Struct):
    run_id: str | None = None
    run_type: str | None = None
    clear_number: int | None = None


class _Task(msgspec.Struct):
    retries: int | None = None
    retry_exponential_backoff: bool | float | None = None
    # Such as "300.0 seconds".
    max_retry_delay: str | None = None


class _TaskInstance(msgspec.Struct):
    try_number: int | None = None
    map_index: int | None = None
    log_url: str | None = None


class _Facet(Payload):
    dag_run: _DagRun | None = None
    task: _Task | None = None
    task_instance: _TaskInstance | None = None


class _State(Payload):
    tasks_state: dict[str, str | None] | None = None


def _longest_delay(task: _Task, number: int) -> timedelta:
    """With backoff, Airflow adds up to as much again at random. Only then does its cap apply."""
    factor = 2 if task.retry_exponential_backoff is True else task.retry_exponential_backoff
    if not factor or factor == 1:
        return timedelta(seconds=_DELAY_SECONDS)
    seconds = 2 * _DELAY_SECONDS * min(max(factor, 1), 100) ** min(number - 1, 20)
    stated = (task.max_retry_delay or "").partition(".")[0].partition(" ")[0]
    cap = int(stated) if stated.isdecimal() and len(stated) < 10 else _LONGEST_DELAY_SECONDS
    return timedelta(seconds=min(seconds, cap, _LONGEST_DELAY_SECONDS))


def _may_be_retried(task: _Task, dag_run: _DagRun, number: int) -> bool:
    """A clear gives a task all its tries again, counted on from a number that is not sent."""
    retries = task.retries or 0
    return retries > 0 and (number != retries + 1 or bool(dag_run.clear_number))


def _of_task(run: RunReport, said: _Facet, parent: Parent) -> RunReport:
    task, instance = said.task or _Task(), said.task_instance or _TaskInstance()
    number = min(max(instance.try_number or 1, 1), _MOST_TRIES)
    index = instance.map_index
    part = index if index is not None and 0 <= index < 2**31 else None
    parent_key = digest((AlertType.FAILED_JOB, parent.run.run_id))
    dag_run = said.dag_run or _DagRun()
    series = digest(dag_run.run_id) if dag_run.run_id else None
    attempt = Attempt(parent_key, number, part, series=series)
    run = replace(
        run,
        name=run.name
        + (f", try {number}" if number > 1 else "")
        + (f", index {part}" if part is not None else ""),
        log_url=http_link(instance.log_url),
        attempt=attempt,
    )
    if run.status is RunStatus.FAILED and _may_be_retried(task, dag_run, number):
        wait = _longest_delay(task, number) + GRACE
        until = min(run.claimed_at, END_OF_TIME - wait) + wait
        attempt = replace(attempt, is_wait_assumed=True)
        return replace(run, status=RunStatus.RETRIED, awaited_until=until, attempt=attempt)
    if run.status is RunStatus.SUCCESS and part is not None:
        return replace(run, status=RunStatus.PARTIAL_SUCCESS)
    return run


def _of_dag(run: RunReport, job: Job, facets: Facets) -> RunReport:
    state = facet(facets, "airflowState", _State)
    states = (state and state.tasks_state) or {}
    skipped = [
        task_digest(openlineage_job(job.namespace, f"{job.name}.{task_id}"))
        for task_id, its_state in states.items()
        if its_state == "skipped"
    ]
    is_idle = 0 < len(skipped) == len(states)
    return replace(run, attempt=Attempt(skipped=tuple(sorted(skipped)), is_idle=is_idle))


def refined(run: RunReport, job: Job, facets: Facets, is_dag: bool) -> RunReport:
    said = facet(facets, "airflowDagRun" if is_dag else "airflow", _Facet) or _Facet()
    dag_run = said.dag_run or _DagRun()
    run = replace(
        run,
        name=clean_optional(dag_run.run_id, MAX_NAME - 50) or run.name,
        trigger=clean_optional(dag_run.run_type, MAX_NAME),
    )
    # A backfill is about the past, and says nothing of whether the job works today.
    if run.trigger == "backfill" and run.status is RunStatus.SUCCESS:
        run = replace(run, status=RunStatus.PARTIAL_SUCCESS)
    if is_dag:
        return _of_dag(run, job, facets)
    parent = facet(facets, "parent", Parent)
    return _of_task(run, said, parent) if parent else run
