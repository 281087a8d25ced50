"""Severities, contracts, source health and the watching of jobs."""

from datetime import datetime
from typing import Annotated, Any

import strawberry

from model.alerts import RunStatus
from model.severity import Severity
from resolvers import quality
from schema.catalog_operations import DataSourcePayload, EntityId, EntityPayload
from schema.common import Payload
from schema.fields import Info, about, mutation, optional, plain
from schema.watches import JobWatchInput


@strawberry.input(description="A clause of a contract that was not met.")
class FailedClauseInput:
    name: str = plain("What the contract calls it.")
    message: str | None = optional("How it was not met.")


@strawberry.input(description="One validation of a data contract. Reporting it again is safe.")
class ContractResultInput:
    data_source_oddrn: str = plain("The validator. An unknown data source is registered.")
    contract_oddrn: str = plain("The contract, which is created if it is unknown.")
    name: str = plain("What to call the contract.")
    target_oddrn: str = plain("The entity that it is about, on which its alerts land.")
    run_id: str = plain("Tells this validation from the contract's others.")
    ended_at: datetime = plain("When it was validated.")
    failed_clauses: list[FailedClauseInput] = plain("Empty when the contract was met.")
    is_aborted: bool = plain("Whether it was broken off, and so decides nothing.", default=False)
    severity: Severity | None = optional("Omitted: the contract's or target's setting, else FAIL.")


@strawberry.input(description="The outcome of one poll of a data source.")
class PollInput:
    data_source_oddrn: str = plain("What was polled. An unknown data source is registered.")
    is_success: bool | None = optional("Whether it worked.")
    status: RunStatus | None = optional(
        "QUEUED, RUNNING, PARTIAL_SUCCESS or ABORTED, in place of `isSuccess`. Rules see such a "
        "state, and it does not count towards the source's health."
    )
    error: str | None = optional("Why not. It is classified, and never stored.")
    poll_id: str | None = optional(
        "Makes reports of one poll count once. Without it, each that has finished counts."
    )


@strawberry.type(description="The outcome of a report.")
class ReportPayload(Payload):
    pass


@strawberry.type
class QualityMutations:
    @mutation(
        ReportPayload,
        "Reports a contract's validation. A failed one opens CONTRACT_VIOLATION on its target, and "
        "a later success resolves it. Needs an ingestion token or ADMIN.",
    )
    @staticmethod
    async def contract_result_report(
        info: Info, input: Annotated[ContractResultInput, about("The result.")]
    ) -> Any:
        return await quality.report_contract(info.context, input)

    @mutation(ReportPayload, "Reports a poll. Needs an ingestion token or ADMIN.")
    @staticmethod
    async def poll_report(info: Info, input: Annotated[PollInput, about("The poll.")]) -> Any:
        return await quality.report_poll(
            info.context,
            input.data_source_oddrn,
            input.is_success,
            input.status,
            input.error,
            input.poll_id,
        )

    @mutation(
        DataSourcePayload,
        "Expects to hear from a data source at an interval. Each one missed is a failed poll. "
        "Needs EDITOR.",
    )
    @staticmethod
    async def data_source_heartbeat_set(
        info: Info,
        data_source_id: Annotated[strawberry.ID, about("The data source.")],
        interval_seconds: Annotated[int | None, about("From 60 to a year. Null: none.")],
    ) -> Any:
        return await quality.set_heartbeat(info.context, data_source_id, interval_seconds)

    @mutation(
        EntityPayload,
        "Sets how bad an entity's or test's failures are when the result does not say. It applies "
        "from the next occurrence. A VIEWER must own it.",
    )
    @staticmethod
    async def entity_severity_set(
        info: Info,
        entity_id: EntityId,
        severity: Annotated[Severity | None, about("Null: for a test its dataset's, else FAIL.")],
    ) -> Any:
        return await quality.set_severity(info.context, entity_id, severity)

    @mutation(
        EntityPayload,
        "Sets how a job is watched for unusual durations and for being overdue. Turning a check "
        "off closes its alert without claiming a recovery. A VIEWER must own it.",
    )
    @staticmethod
    async def job_watch_set(
        info: Info, entity_id: EntityId, input: Annotated[JobWatchInput, about("The settings.")]
    ) -> Any:
        return await quality.set_watch(info.context, entity_id, input.as_watch())
