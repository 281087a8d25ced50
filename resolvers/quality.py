from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from msgspec.structs import replace

from domain.catalog import editing
from domain.quality import pipeline_runs, source_health, watch_settings
from domain.quality.poll_failures import classify
from model.alerts import Alert, AlertType, RunStatus
from model.catalog import DataSource, Entity, EntityKind, LineageGraph
from model.errors import Invalid
from model.health import SourceHealth
from model.ids import parse_id
from model.reports import Batch, PollReport, RunReport
from model.severity import Severity
from model.shapes import Shape
from model.text import (
    MAX_LONG_TEXT,
    MAX_NAME,
    MAX_NOTE,
    checked_oddrn,
    clean,
    clean_optional,
    one_line,
    typed_text,
)
from model.values import digest
from model.watches import JobWatch, PipelineRun
from resolvers.context import Context
from resolvers.ingestion import ingest
from resolvers.outcomes import Outcome

_POLL_STATES = (RunStatus.QUEUED, RunStatus.RUNNING, RunStatus.PARTIAL_SUCCESS, RunStatus.ABORTED)


class ClauseInput(Protocol):
    name: str
    message: str | None


class ContractResultInput(Protocol):
    data_source_oddrn: str
    contract_oddrn: str
    name: str
    target_oddrn: str
    run_id: str
    ended_at: datetime
    is_aborted: bool
    severity: Severity | None

    @property
    def failed_clauses(self) -> Sequence[ClauseInput]: ...


def _violation(clauses: Sequence[ClauseInput]) -> str | None:
    """The first line, which goes into the summary, names them all."""
    names = [one_line(each.name, MAX_NAME) for each in clauses]
    said = (
        f"{name}: {one_line(c.message, MAX_NOTE)}"
        for name, c in zip(names, clauses, strict=True)
        if c.message
    )
    return clean("\n".join([", ".join(names), *said]), MAX_LONG_TEXT) if clauses else None


async def report_contract(context: Context, given: ContractResultInput) -> Outcome:
    await context.service.intake.admit(context.session)
    oddrn, alert_type = (
        checked_oddrn(given.contract_oddrn, "input", "contractOddrn"),
        AlertType.CONTRACT_VIOLATION,
    )
    run_id = typed_text(given.run_id, MAX_NAME, "input", "runId")
    contract = Shape(
        oddrn=oddrn,
        name=typed_text(given.name, MAX_NAME, "input", "name"),
        kind=EntityKind.DATA_CONTRACT,
        datasets=(checked_oddrn(given.target_oddrn, "input", "targetOddrn"),),
    )
    outcome = RunStatus.FAILED if given.failed_clauses else RunStatus.SUCCESS
    run = RunReport(
        place="input",
        job_oddrn=oddrn,
        type=alert_type,
        key=digest((alert_type, run_id)),
        name=run_id,
        status=RunStatus.ABORTED if given.is_aborted else outcome,
        started_at=None,
        ended_at=given.ended_at,
        reason=_violation(given.failed_clauses),
        severity=given.severity,
    )
    source_oddrn = checked_oddrn(given.data_source_oddrn, "input", "dataSourceOddrn")
    return await ingest(context, Batch("graphql", source_oddrn, shapes=(contract,), runs=(run,)))


async def report_poll(
    context: Context,
    source_oddrn: str,
    is_success: bool | None,
    status: RunStatus | None,
    error: str | None,
    poll_id: str | None,
) -> Outcome:
    await context.service.intake.admit(context.session)
    source_oddrn = checked_oddrn(source_oddrn, "input", "dataSourceOddrn")
    if (is_success is None) == (status is None) or status not in (None, *_POLL_STATES):
        raise Invalid(
            f"Give `isSuccess`, or as `status` one of {', '.join(_POLL_STATES)}.", "input"
        )
    failure = classify(error) if is_success is False else None
    poll = PollReport("input", source_oddrn, failure, status, clean_optional(poll_id, MAX_NAME))
    return await ingest(context, Batch("graphql", polls=(poll,)))


def health(context: Context, source: DataSource) -> SourceHealth:
    return context.records.source_health(source.id)


def is_unhealthy(context: Context, of: SourceHealth) -> bool:
    return context.records.is_unhealthy(of.id)


def unhealthy_sources(context: Context, graph: LineageGraph) -> list[DataSource]:
    return context.sight.unhealthy_sources_of(node.entity.id for node in graph.nodes)


async def set_heartbeat(context: Context, source_id: str, seconds: int | None) -> DataSource:
    return await source_health.set_heartbeat(
        context.session, parse_id(DataSource, source_id), seconds
    )


async def set_severity(context: Context, entity_id: str, severity: Severity | None) -> Entity:
    return await editing.set_severity(context.session, parse_id(Entity, entity_id), severity)


def watch_of(context: Context, job: Entity) -> JobWatch:
    return context.records.job_watch(job.id)


def _watching(context: Context, watch: JobWatch) -> watch_settings.Watching:
    return watch_settings.watching(context.sight.store.mirror, context.records.entities[watch.id])


def is_duration_watched(context: Context, watch: JobWatch) -> bool:
    return _watching(context, watch).deviations is not None


def is_overdue_watched(context: Context, watch: JobWatch) -> bool:
    return _watching(context, watch).margin_percent is not None


async def set_watch(context: Context, entity_id: str, watch: JobWatch) -> Entity:
    return await watch_settings.set_watch(
        context.session, replace(watch, id=parse_id(Entity, entity_id))
    )


async def pipeline_run(context: Context, alert: Alert) -> PipelineRun | None:
    return await context.load(pipeline_runs.behind_each, alert)


def job_of(context: Context, behind: PipelineRun) -> Entity:
    return context.records.entities[behind.run.job_id]
