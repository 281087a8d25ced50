from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from msgspec.structs import replace

from domain.ingestion.intake import problem_page
from model.access import Token
from model.alerts import AlertType, RunStatus
from model.checks import MAX_EXAMPLES, Measurement
from model.environments import environment_named
from model.errors import Forbidden, Invalid, Refusal
from model.paging import Page, PageRequest
from model.reports import Batch, IngestionProblem, Problem, RunReport
from model.severity import Severity
from model.suites import Execution
from model.text import MAX_NAME, checked_oddrn, clean, clean_optional, http_link, typed_text
from model.values import digest
from resolvers.context import Context
from resolvers.outcomes import Outcome


class RunInput(Protocol):
    job_oddrn: str
    is_test: bool
    run_id: str
    status: RunStatus
    started_at: datetime | None
    ended_at: datetime | None
    reason: str | None
    severity: Severity | None
    trigger: str | None
    log_url: str | None

    @property
    def measurement(self) -> object: ...


class SuiteRunInput(Protocol):
    id: str
    is_finished: bool


def _as_measurement(given: object) -> Measurement:
    """A figure that is out of range is brought within it: it must not cost the alert."""
    fields = dict(vars(given))
    for name in ("column", "expected", "observed"):
        fields[name] = clean_optional(fields[name], MAX_NAME)
    examples = (fields["examples"] or ())[:MAX_EXAMPLES]
    fields["examples"] = tuple(clean(each, MAX_NAME) for each in examples)
    if fields["pass_percent"] is not None:
        fields["pass_percent"] = min(max(fields["pass_percent"], 0), 100)
    return Measurement(**fields)


def _as_report(place: str, run: RunInput) -> RunReport:
    if not run.run_id.strip():
        raise Invalid("`runId` cannot be blank.")
    alert_type = AlertType.FAILED_DQ_TEST if run.is_test else AlertType.FAILED_JOB
    name = clean(run.run_id, MAX_NAME)
    return RunReport(
        place=place,
        job_oddrn=checked_oddrn(run.job_oddrn),
        type=alert_type,
        key=digest((alert_type, run.run_id.encode(errors="replace"))),
        name=name,
        status=run.status,
        started_at=run.started_at,
        ended_at=run.ended_at,
        reason=clean_optional(run.reason),
        severity=run.severity,
        trigger=clean_optional(run.trigger, MAX_NAME),
        log_url=http_link(run.log_url),
        measurement=_as_measurement(run.measurement) if run.measurement else None,
    )


async def report_runs(
    context: Context,
    source_oddrn: str,
    runs: Sequence[RunInput],
    suite_run: SuiteRunInput | None,
    environment: str | None,
) -> Outcome:
    await context.service.intake.admit(context.session)
    source_oddrn = checked_oddrn(source_oddrn, "input", "dataSourceOddrn")
    execution = None
    if suite_run:
        name = typed_text(suite_run.id, MAX_NAME, "input", "suiteRun", "id")
        execution = Execution(digest((source_oddrn, name)), name, suite_run.is_finished)
    elif not runs:
        raise Invalid("Give at least one run.", "input", "runs")
    reports, problems = [], []
    for n, run in enumerate(runs):
        try:
            reports.append(_as_report(f"input.runs.{n}", run))
        except Invalid as invalid:
            problems.append(Problem(f"input.runs.{n}", invalid.message))
    batch = Batch(
        "graphql", source_oddrn, runs=tuple(reports), problems=tuple(problems), execution=execution
    )
    if environment is not None:
        batch = replace(batch, environment=environment_named(environment, "input", "environment"))
    return await ingest(context, batch)


async def ingest(context: Context, batch: Batch) -> Outcome:
    receipt = await context.service.intake.ingest(context.session, batch)
    return Outcome(receipt, [_as_refusal(problem) for problem in receipt.problems])


def _as_refusal(problem: Problem) -> Refusal:
    kind = Forbidden if problem.is_forbidden else Invalid
    return kind(problem.message, *problem.place.split("."))


async def problems(context: Context, _: None, request: PageRequest) -> Page[IngestionProblem]:
    return await problem_page(context.viewer, request)


def token_of_problem(context: Context, problem: IngestionProblem) -> Token:
    return context.records.tokens[problem.token_id]
