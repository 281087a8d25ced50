from datetime import datetime
from typing import Annotated, Any

import strawberry

from model.alerts import RunStatus
from model.severity import Severity
from resolvers import ingestion
from schema.access import Token
from schema.checks import MeasurementInput
from schema.common import Connection, Payload
from schema.environments import Environment
from schema.fields import Info, about, computed, mutation, optional, paged, plain, result


@strawberry.type(description="An item that a producer sent and Tocsin did not store.")
class IngestionProblem:
    format: str = plain("The format that it came in.")
    source_oddrn: str | None = plain("The data source that the request named. Null if none.")
    token: Token = computed(ingestion.token_of_problem, "Who sent it.")
    place: str = plain("Where it stood in the request.")
    oddrn: str | None = plain("What it was about. Null if that could not be read.")
    message: str = plain("Why it was not stored.")
    count: int = plain("How often it has come.")
    first_seen_at: datetime = plain("When it first came.")
    last_seen_at: datetime = plain("When it last came.")


@strawberry.type
class IngestionQueries:
    ingestion_problems: Connection[IngestionProblem] = paged(
        ingestion.problems, "What could not be stored, latest first. Needs ADMIN."
    )


@strawberry.input(description="One run. Reporting it again is safe.")
class RunInput:
    job_oddrn: str = plain("The job or test. An unknown one becomes a placeholder.")
    run_id: str = plain("Tells this run from the job's others. Reports with the same id merge.")
    status: RunStatus = plain("How it stands.")
    is_test: bool = plain("Whether a failure is a failed test, not a failed job.", default=False)
    started_at: datetime | None = optional("When it began.")
    ended_at: datetime | None = optional("When it ended. At least one of the two times is needed.")
    reason: str | None = optional("The error or message.")
    severity: Severity | None = optional("How bad a failure is. Omitted: its setting, else FAIL.")
    trigger: str | None = optional("What started it, such as a schedule or a person.")
    log_url: str | None = optional("Where its log is. Only an http(s) link is kept.")
    measurement: MeasurementInput | None = optional("What a test measured.")


@strawberry.input(description="One run of some suites, which may be reported in several requests.")
class SuiteRunInput:
    id: str = plain("The same in each of its requests, such as a dbt invocation's.")
    is_finished: bool = plain("False in all but its last request.", default=True)


@strawberry.input(description="Runs from one data source.")
class RunsReportInput:
    data_source_oddrn: str = plain("Who reports. An unknown data source is registered.")
    runs: list[RunInput] = plain("In any order. It may be empty to finish a suite run.")
    suite_run: SuiteRunInput | None = optional("Omitted: this request is a run of its own.")
    environment: str | None = optional("Omitted: production. The token's comes first.")


@strawberry.type(description="The outcome of reporting runs.")
class RunsReportPayload(Payload):
    accepted_count: int = result("How many are stored.", lambda _, it: it.accepted_count, 0)
    environment: Environment | None = result(
        "The one that they were stored in. Null if refused.", lambda _, it: it.environment
    )


@strawberry.type
class IngestionMutations:
    @mutation(
        RunsReportPayload,
        "Reports runs of jobs and tests. One that is refused does not stop the rest. Needs an "
        "ingestion token or ADMIN.",
    )
    @staticmethod
    async def runs_report(info: Info, input: Annotated[RunsReportInput, about("The runs.")]) -> Any:
        return await ingestion.report_runs(
            info.context, input.data_source_oddrn, input.runs, input.suite_run, input.environment
        )
