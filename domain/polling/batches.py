"""From Airflow's DAGs and runs to a batch, with the names that its provider would give them."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from channels.airflow import Dag, DagRun
from model.airflow import NO_OWNER, AirflowPoll, PollFailed
from model.alerts import AlertType, RunStatus
from model.catalog import EntityKind
from model.errors import Invalid
from model.health import PollFailure
from model.oddrns import openlineage_job
from model.reports import Batch, PollReport, Problem, RunReport
from model.shapes import Patch, Shape
from model.text import (
    MAX_NAME,
    checked_oddrn,
    clean,
    clean_names,
    clean_optional,
    http_link,
    parse_time,
)
from model.values import digest

FORMAT = "airflow"

_STATUSES = {"running": RunStatus.RUNNING, "success": RunStatus.SUCCESS, "failed": RunStatus.FAILED}


def _bare(poll: AirflowPoll, dag_id: str) -> Patch:
    if not dag_id.strip():
        raise Invalid("It has no id.")
    oddrn = checked_oddrn(openlineage_job(poll.namespace, dag_id))
    return Patch("dags", Shape(oddrn, clean(dag_id, MAX_NAME), EntityKind.DAG))


def _described(poll: AirflowPoll, dag: Dag) -> Patch:
    facts = {
        "kind": EntityKind.DAG,
        "owners": tuple(each for each in clean_names(dag.owners or ()) if each != NO_OWNER),
        "tags": clean_names(each.name for each in dag.tags or ()),
        "description": clean_optional(dag.description),
    }
    bare = _bare(poll, dag.dag_id)
    return replace(bare, shape=replace(bare.shape, **facts), stated=tuple(facts))


def _report(job_oddrn: str, run: DagRun, link: str) -> RunReport:
    if (status := _STATUSES.get(run.state)) is None:
        raise Invalid("Its state is unknown.")
    started_at = parse_time(run.start_date) if run.start_date else None
    ended_at = parse_time(run.end_date) if run.end_date and status.is_finished else None
    if status is RunStatus.SUCCESS and run.run_type == "backfill":
        status = RunStatus.PARTIAL_SUCCESS
    return RunReport(
        place="dag_runs",
        job_oddrn=job_oddrn,
        type=AlertType.FAILED_JOB,
        # A run that is cleared keeps its id, and gets a new start.
        key=digest((AlertType.FAILED_JOB, run.dag_run_id, started_at or ended_at)),
        name=clean(run.dag_run_id, MAX_NAME),
        status=status,
        started_at=started_at,
        ended_at=ended_at,
        trigger=clean_optional(run.run_type, MAX_NAME),
        log_url=http_link(link),
    )


def _is_wanted(poll: AirflowPoll, run: RunReport, is_active: bool) -> bool:
    """This holds at every poll, since a note or an upgrade brings an old run back into the list."""
    cutoff = poll.horizon if is_active else poll.set_up_at
    return not run.status.is_finished or run.claimed_at > cutoff


def of_failure(source_oddrn: str, failure: PollFailure) -> Batch:
    return Batch(FORMAT, source_oddrn, polls=(PollReport("poll", source_oddrn, failure),))


def of_lists(
    poll: AirflowPoll,
    source_oddrn: str,
    dags: Sequence[Dag | None],
    runs: Sequence[DagRun | None],
    link_to: Callable[[DagRun], str],
) -> Batch:
    """A poll that could not have seen a failure has itself failed."""
    patches, reports, unread_count = dict[str, Patch](), [], 0
    for dag in filter(None, dags):
        try:
            patches[dag.dag_id] = _described(poll, dag)
        except Invalid:
            continue
    if not patches:
        raise PollFailed(PollFailure.NOT_FOUND, "Airflow lists no DAG for this user.")
    # The words of an error are left out, since they quote Airflow's.
    problems = [Problem("dags", "A DAG cannot be read.")] if len(patches) < len(dags) else []
    active_ids = {dag.dag_id for dag in dags if dag and not dag.is_paused}
    # A queued run has no time yet, and is listed again when it starts.
    for run in (each for each in runs if each is None or each.state != "queued"):
        job = None
        try:
            if run is None:
                raise Invalid("It is no run.")
            job = patches.get(run.dag_id) or _bare(poll, run.dag_id)
            report = _report(job.shape.oddrn, run, link_to(run))
        except Invalid:
            unread_count += 1
            oddrn = job.shape.oddrn if job else None
            problems.append(Problem("dag_runs", "A run cannot be read.", oddrn))
            continue
        if _is_wanted(poll, report, run.dag_id in active_ids):
            patches[run.dag_id] = job
            reports.append(report)
    if runs and unread_count == len(runs):
        raise PollFailed(PollFailure.COLLECTOR_ERROR, "None of Airflow's runs can be read.")
    return Batch(
        FORMAT,
        source_oddrn,
        patches=tuple(patches.values()),
        runs=tuple(reports),
        polls=(PollReport("poll", source_oddrn, None),),
        problems=tuple(dict.fromkeys(problems)),
    )
