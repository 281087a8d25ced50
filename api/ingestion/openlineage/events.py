"""From an event to a batch."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from api.ingestion.openlineage import airflow, assertions, datasets, dbt
from api.ingestion.openlineage.payloads import (
    ErrorMessage,
    Event,
    Job,
    JobType,
    Parent,
    Run,
    SourceCode,
    common_facts,
    facet,
)
from model.airflow import NO_OWNER
from model.alerts import AlertType, RunStatus
from model.catalog import EntityKind
from model.errors import Invalid
from model.oddrns import openlineage_job, openlineage_source
from model.reports import Batch, Deletion, RunReport
from model.shapes import Link, Patch, Shape
from model.text import MAX_NAME, clean, clean_optional, http_link, parse_time
from model.values import digest

FORMAT = "openlineage"

# A dataset event names no namespace of jobs.
_OF_DATASETS = "//openlineage/datasets"
_STATUSES = {
    "START": RunStatus.RUNNING,
    "RUNNING": RunStatus.RUNNING,
    "COMPLETE": RunStatus.SUCCESS,
    "FAIL": RunStatus.FAILED,
    "ABORT": RunStatus.ABORTED,
    "OTHER": None,
}


def status_of(event: Event) -> RunStatus | None:
    sent = (event.event_type or "OTHER").strip().upper()
    if sent not in _STATUSES:
        raise Invalid(f"The `eventType` {sent[:40]!r} is none of {', '.join(_STATUSES)}.")
    return _STATUSES[sent] if event.run else None


def _key_of(run: Run) -> int:
    return digest((AlertType.FAILED_JOB, run.run_id))


def run_report(place: str, job_oddrn: str, run: Run, status: RunStatus, at: datetime) -> RunReport:
    errors = (facet(run.facets, key, ErrorMessage) for key in ("errorMessage", "spark.exception"))
    error = next(filter(None, errors), ErrorMessage())
    return RunReport(
        place=place,
        job_oddrn=job_oddrn,
        type=AlertType.FAILED_JOB,
        key=_key_of(run),
        name=clean(run.run_id, MAX_NAME),
        status=status,
        started_at=None if status.is_finished else at,
        ended_at=at if status.is_finished else None,
        reason=clean_optional("\n".join(filter(None, (error.message, error.stack_trace)))),
        is_partial=True,
    )


def with_datasets(batch: Batch, job: Patch, event: Event) -> Batch:
    """Adds the job and its datasets. A job event states lineage, and a run's only adds to it."""
    assert job.at is not None
    place, is_done = job.place, status_of(event) is RunStatus.SUCCESS
    inputs = [datasets.mention(place, each) for each in event.inputs or ()]
    key = _key_of(event.run) if event.run else None
    outputs: list[Patch] = []
    deletions: list[Deletion] = []
    columns = []
    for dataset in event.outputs or ():
        written, dropped = datasets.outcome(place, dataset, job.at, job.shape.oddrn)
        if is_done:
            outputs += (replace(each, run_key=key) for each in written)
            deletions += (replace(each, run_key=key) for each in dropped)
        elif written:
            outputs.append(datasets.mention(place, dataset))
        if written:
            columns += datasets.column_lineage(place, dataset)
    read, wrote = (tuple(sorted({p.shape.oddrn for p in each})) for each in (inputs, outputs))
    if event.run:
        job = replace(job, read=read, written=wrote)
    else:
        listed = {"sources": (event.inputs, read), "targets": (event.outputs, wrote)}
        lists = {name: names for name, (given, names) in listed.items() if given is not None}
        job = replace(job, shape=replace(job.shape, **lists), stated=(*job.stated, *lists))
    return replace(
        batch,
        patches=(*inputs, *outputs, job, *batch.patches),
        deletions=tuple(deletions),
        column_lineage=tuple(columns),
    )


def _job(place: str, at: datetime, job: Job, run: Run | None, job_type: JobType) -> Patch:
    oddrn, facts = openlineage_job(job.namespace, job.name), common_facts(job.facets)
    if job_type.job_type == "DAG":
        facts["kind"] = EntityKind.DAG
    if job_type.integration == "AIRFLOW" and "owners" in facts:
        facts["owners"] = tuple(each for each in facts["owners"] if each != NO_OWNER)
    code = facet(job.facets, "sourceCodeLocation", SourceCode)
    if url := http_link(code.url if code else None):
        facts["links"] = (Link("Source code", url),)
    parent = facet(run.facets if run else None, "parent", Parent)
    if parent and (group := openlineage_job(parent.job.namespace, parent.job.name)) != oddrn:
        facts["group"] = group
    shape = replace(Shape(oddrn, clean(job.name, MAX_NAME), EntityKind.JOB), **facts)
    return Patch(place, shape, tuple(facts), at)


def _tests(job: Patch, event: Event, run: Run) -> Iterator[tuple[Patch, RunReport]]:
    """A job's tests are a suite, and a failure of the job follows theirs."""
    assert job.at is not None
    suite_oddrn = f"{job.shape.oddrn}/tests"
    for given, dataset_oddrns in assertions.findings(event):
        identity = digest((dataset_oddrns, given.name or given.kind, given.column))
        name = given.name or (f"{given.kind}({given.column})" if given.column else given.kind)
        test = Shape(
            oddrn=f"{suite_oddrn}/{identity % 2**64:016x}",
            name=clean(name, MAX_NAME),
            kind=EntityKind.TEST,
            datasets=dataset_oddrns,
            group=suite_oddrn,
            also_in=(job.shape.oddrn,),
        )
        result = assertions.result(job.place, test.oddrn, run.run_id, job.at, given)
        yield Patch(job.place, test, at=job.at), result


def _of_job(place: str, at: datetime, event: Event, given: Job) -> Batch:
    job_type = facet(given.facets, "jobType", JobType) or JobType()
    job, status = _job(place, at, given, event.run, job_type), status_of(event)
    runs, patches = [], []
    if event.run and status:
        runs.append(run_report(place, job.shape.oddrn, event.run, status, at))
        if job_type.integration == "AIRFLOW" or "airflow" in (event.run.facets or ()):
            runs[0] = airflow.refined(runs[0], given, event.run.facets, job_type.job_type == "DAG")
    if event.run and status is not RunStatus.ABORTED:
        for test, result in _tests(job, event, event.run):
            patches.append(test)
            runs.append(result)
    if patches:
        name = clean(f"{given.name} tests", MAX_NAME)
        suite = Shape(f"{job.shape.oddrn}/tests", name, EntityKind.TEST_SUITE)
        patches.insert(0, Patch(place, suite, at=at))
    source_oddrn = openlineage_source(given.namespace)
    batch = Batch(FORMAT, source_oddrn, runs=tuple(runs), patches=tuple(patches))
    return with_datasets(batch, job, event)


def as_batch(place: str, event: Event) -> Batch:
    at = parse_time(event.event_time)
    if event.job:
        if not (event.job.namespace.strip() and event.job.name.strip()):
            raise Invalid("A job's `namespace` and `name` cannot be blank.")
        if event.run and not event.run.run_id.strip():
            raise Invalid("`runId` cannot be blank.")
        status = status_of(event)
        if of_dbt := dbt.of_node(Batch(FORMAT), place, at, event, status):
            return of_dbt
        return dbt.ending_its_suite(_of_job(place, at, event, event.job), event, status)
    if event.run or not event.dataset:
        raise Invalid("An event needs a `job`, or else a `dataset` and no `run`.")
    patches, deletions = datasets.outcome(place, event.dataset, at, _OF_DATASETS)
    return Batch(
        FORMAT,
        _OF_DATASETS,
        patches=tuple(patches),
        deletions=tuple(deletions),
        column_lineage=tuple(datasets.column_lineage(place, event.dataset) if patches else ()),
    )
