"""The events of dbt-ol, from artifacts or structured logs, as the nodes of a dbt project."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from api.ingestion.dbt.messages import cause_in
from api.ingestion.dbt.names import KINDS, NodeId, Project, data_test, node_id
from api.ingestion.dbt.payloads import Result
from api.ingestion.dbt.results import run_report
from api.ingestion.openlineage import datasets
from api.ingestion.openlineage.assertions import Assertion, findings
from api.ingestion.openlineage.payloads import (
    Dataset,
    ErrorMessage,
    Event,
    Job,
    JobType,
    Name,
    Parent,
    facet,
)
from model.alerts import RunStatus
from model.catalog import EntityKind
from model.oddrns import openlineage_job
from model.reports import Batch, RunReport
from model.shapes import Patch
from model.text import MAX_NAME, clean

# dbt-ol ends a skipped node with ABORT.
_WORDS = {
    RunStatus.RUNNING: "started",
    RunStatus.SUCCESS: "success",
    RunStatus.FAILED: "error",
    RunStatus.ABORTED: "skipped",
}
# Any other test may read several tables, of which dbt-ol does not always name the right one.
_OF_ONE_TABLE = ("unique", "not_null", "accepted_values")
_PART = r"""["`\[]?([\w$-]{1,255}+)["`\]]?"""
_RELATION = re.compile(rf"\b(?:from|join)\s++{_PART}\.{_PART}\.{_PART}", re.IGNORECASE)


class _Invocation(msgspec.Struct):
    invocation_id: str
    project_name: str


class _Node(msgspec.Struct):
    unique_id: str | None = None
    database: str | None = None
    schema: str | None = None
    alias: str | None = None


class _Config(msgspec.Struct):
    materialized: str | None = None
    group: str | None = None


class _Model(msgspec.Struct):
    config: _Config


class _Sql(msgspec.Struct):
    query: str


class _Tag(msgspec.Struct):
    key: str
    source: str | None = None


class _Tags(msgspec.Struct):
    tags: list[_Tag]


def _config(dataset: Dataset) -> _Config:
    model = facet(dataset.facets, "dbt_model", _Model)
    return model.config if model else _Config()


def _table(place: str, dataset: Dataset) -> Patch:
    """Its columns are never taken as whole: they are the documented ones, or an undated catalog's.

    dbt-ol does not know a group's owner, so it must not replace the owners that a push gave.
    """
    patch, config = datasets.mention(place, dataset), _config(dataset)
    if config.materialized in ("view", "ephemeral"):
        patch = replace(patch, shape=replace(patch.shape, kind=EntityKind.VIEW))
    stated = tuple(each for each in patch.stated if not (each == "owners" and config.group))
    return replace(patch, stated=stated)


def _behind_ephemeral(event: Event, job: Job) -> set[str]:
    """From artifacts, an ephemeral model has no event. What it reads is in its reader's SQL."""
    ephemeral = [each for each in event.inputs or () if _config(each).materialized == "ephemeral"]
    if not (ephemeral and (sql := facet(job.facets, "sql", _Sql))):
        return set()
    node = facet(job.facets, "dbt_node", _Node) or _Node()
    paths = set(_RELATION.findall(sql.query)) - {(node.database, node.schema, node.alias)}
    return {datasets.name_of(Name(ephemeral[0].namespace, ".".join(each))) for each in paths}


def _verdict(given: Assertion, ending: str | None) -> tuple[str, float | None]:
    """A test's status in dbt's words, and its count of failures. `ending` is that of its own job.

    From artifacts, a test that was skipped or that broke is a failure without a count.
    """
    actual = str(given.actual)
    count = float(actual) if re.fullmatch(r"-?[0-9]{1,15}(\.0)?", actual) else None
    if ending == "skipped":
        return ending, None
    if given.success or given.status == "pass":
        return "pass", count
    if given.actual is None:
        return "skipped", None
    if ending == "success" or (ending is None and given.severity == "warn"):
        return "warn", count
    return "error" if ending and count == 0 else "fail", count


class _Reading:
    def __init__(self, place: str, at: datetime, event: Event, invocation: _Invocation) -> None:
        assert event.run is not None
        self._place, self._at, self._event, self._facets = place, at, event, event.run.facets
        self.project, self._invocation = Project(invocation.project_name), invocation

    def _patch(self, node: NodeId, stated: tuple[str, ...], **facts: Any) -> Patch:
        """It is in the wrapper's job, and its parent is the task that ran that."""
        shape = replace(self.project.shape_of(node), **facts)
        if not (parent := facet(self._facets, "parent", Parent)):
            return Patch(self._place, shape, stated, self._at)
        wrapper = openlineage_job(parent.job.namespace, parent.job.name)
        shape = replace(shape, also_in=(*shape.also_in, wrapper))
        return Patch(self._place, shape, (*stated, "also_in"), self._at, sibling=wrapper)

    def _run(
        self, node: NodeId, status: str, count: float | None = None, *check: str | None
    ) -> RunReport:
        error = facet(self._facets, "errorMessage", ErrorMessage) or ErrorMessage()
        message, at = "\n".join(cause_in(error.message or "")), self._at.isoformat()
        result = Result(self._invocation.invocation_id, status, at, None, message, count)
        return run_report(self._place, self.project, node, result, *check)

    def of_model(self, batch: Batch, job: Job, node: NodeId, ending: str) -> Batch:
        place, event = self._place, self._event
        inputs = [_table(place, each) for each in event.inputs or ()]
        outputs = [_table(place, each) for each in event.outputs or ()]
        tagged = facet(self._facets, "tags", _Tags) or _Tags([])
        tags = {clean(t.key, MAX_NAME) for t in tagged.tags if t.source == "DBT" and t.key.strip()}
        facts: dict[str, Any] = {"tags": tuple(sorted(tags))}
        stated = ["tags"]
        for table in outputs:
            facts |= {"owners": table.shape.owners, "description": table.shape.description}
            stated += (each for each in table.stated if each in facts)
        if ending == "success":
            outputs = [replace(each, at=self._at) for each in outputs]
        own = replace(
            self._patch(node, tuple(stated), **facts),
            read=tuple(sorted({p.shape.oddrn for p in inputs} | _behind_ephemeral(event, job))),
            written=tuple(sorted({p.shape.oddrn for p in outputs})),
        )
        columns = (it for d in event.outputs or () for it in datasets.column_lineage(place, d))
        patches, runs = (*inputs, *outputs, own), (self._run(node, ending),)
        return replace(batch, patches=patches, runs=runs, column_lineage=tuple(columns))

    def _tests(self, node: NodeId, ending: str) -> Iterator[tuple[Patch, RunReport]]:
        """The job is one test, or else all the tests of a model or source."""
        inputs = tuple(sorted(set(map(datasets.name_of, self._event.inputs or ()))))
        found = [each.assertion for each in findings(self._event)]
        if node.resource == "unit_test":
            status = {"success": "pass", "error": "fail"}.get(ending, ending)
            yield self._patch(node, (), datasets=inputs), self._run(node, status)
            return
        is_own = node.resource == "test"
        for given in found[:1] if is_own else (each for each in found if each.name):
            test = node if is_own else data_test(given.name or "")
            status, count = _verdict(given, ending if is_own else None)
            stated = ("datasets",) if given.kind in _OF_ONE_TABLE else ()
            run = self._run(test, status, count, given.kind, given.column)
            yield self._patch(test, stated, datasets=inputs), run

    def of_tests(self, batch: Batch, node: NodeId, ending: str) -> Batch:
        """A test's output is a table for failing rows, which seldom exists."""
        if ending == "started" or not (found := list(self._tests(node, ending))):
            return batch
        suite = Patch(self._place, self.project.suite, at=self._at)
        tables = (_table(self._place, each) for each in self._event.inputs or ())
        patches = (suite, *tables, *(patch for patch, _ in found))
        return replace(batch, patches=patches, runs=tuple(run for _, run in found))


def _invocation(event: Event) -> _Invocation | None:
    return facet(event.run.facets if event.run else None, "dbt_run", _Invocation)


def of_node(
    empty: Batch, place: str, at: datetime, event: Event, status: RunStatus | None
) -> Batch | None:
    """None for an event that is not of one of dbt's nodes, or does not say which."""
    job, invocation = event.job, _invocation(event)
    job_type = job and facet(job.facets, "jobType", JobType)
    if not (job and job_type and job_type.integration == "DBT") or job_type.job_type == "JOB":
        return None
    # Each statement of a node is reported as a job of its own.
    if job_type.job_type == "SQL":
        return empty
    node = node_id((facet(job.facets, "dbt_node", _Node) or _Node()).unique_id or job.name)
    if not (node and invocation):
        return None
    reading = _Reading(place, at, event, invocation)
    execution = reading.project.execution(invocation.invocation_id, is_finished=False)
    batch = replace(empty, source_oddrn=reading.project.oddrn, execution=execution)
    if status is None or node.resource == "exposure":
        return batch
    if job_type.job_type == "TEST" or KINDS[node.resource] is EntityKind.TEST:
        return reading.of_tests(batch, node, _WORDS[status])
    return reading.of_model(batch, job, node, _WORDS[status])


def ending_its_suite(batch: Batch, event: Event, status: RunStatus | None) -> Batch:
    """The end of the wrapper's job is the end of its invocation's tests."""
    if status and status.is_finished and (invocation := _invocation(event)):
        project = Project(invocation.project_name)
        return replace(batch, execution=project.execution(invocation.invocation_id, True))
    return batch
