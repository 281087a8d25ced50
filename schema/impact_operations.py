from datetime import datetime
from typing import Annotated, Any

import strawberry

from domain.impact.gate import MOST_REASONS
from model.alerts import AlertType
from model.impact import GatePurpose, GateReasonKind
from resolvers import impact
from schema.common import Payload
from schema.fields import Info, about, expose_enum, mutation, optional, plain, resolved, result

expose_enum(
    GatePurpose,
    "What the caller is about to do with an entity.",
    READ="Read it. Its own runs and tests count.",
    RUN="Run it. Its own state, and the tests of what it writes, do not count.",
)
expose_enum(
    GateReasonKind,
    "What makes an entity unsafe.",
    FAILED_JOB="The latest run of a job is FAIL or worse.",
    FAILED_TEST="The latest result of a test or contract is FAIL or worse.",
    OVERDUE="A job is overdue.",
    OTHER_ALERT="A problem of a type in `include` is open or halted.",
    AWAITS_RERUN="A job ran on bad or stale input. It is given once no other reason is left.",
    HIDDEN="Something upstream that the caller may not see. One stands for any number.",
)


@strawberry.type(description="A problem on or above the entity that was asked about.")
class GateReason:
    kind: GateReasonKind = plain("What is wrong.")
    summary: str = plain("One plain sentence.")
    oddrn: str | None = plain("The job or dataset that has the problem. Null if it is hidden.")
    test_oddrn: str | None = plain("The test that failed. Null for other kinds.")
    at: datetime | None = plain("When it ran, was due or was seen. Null if hidden or unknown.")


@strawberry.type(description="Whether an entity is safe to use now.")
class Gate:
    is_safe: bool = plain("Whether there is no reason against it.")
    purpose: GatePurpose = plain("What it was judged for.")
    reasons: list[GateReason] = plain(
        f"Up to {MOST_REASONS}, by kind and then nearest first, and one more for what is hidden."
    )
    has_more_reasons: bool = plain("Whether some were left out.")
    unhealthy_source_oddrns: list[str] = plain(
        "Data sources on or above it that are not reporting, so that the answer may be out of date."
    )


@strawberry.type
class ImpactQueries:
    @resolved(
        Gate | None,
        "Whether an entity is safe to use now. Halting or resolving an alert does not make it so. "
        "Null if it is unknown, deleted or hidden. An ingestion token may ask too.",
    )
    @staticmethod
    async def gate(
        info: Info,
        oddrn: Annotated[str, about("The entity.")],
        purpose: Annotated[
            GatePurpose | None, about("Omitted: RUN for a job, DAG or test, else READ.")
        ] = None,
        include: Annotated[
            list[AlertType] | None,
            about("Types that count at any severity, beside failed runs and tests and OVERDUE."),
        ] = None,
    ) -> Any:
        return await impact.gate(info.context, oddrn, purpose, include)


@strawberry.input(description="A column that is read.")
class ColumnReadInput:
    oddrn: str = plain("Its dataset.")
    column: str = plain("Its name or dotted path, in any letter case. `*` is every column.")


@strawberry.input(description="A column of the entity, and what it is made from.")
class OutputColumnInput:
    name: str = plain("Its name or dotted path, in any letter case.")
    reads: list[ColumnReadInput] = plain("The input columns.")


@strawberry.input(
    description="All that an entity reads. It replaces what this data source said of it before, "
    "and one that reads nothing withdraws that."
)
class ColumnLineageInput:
    oddrn: str = plain("The dataset, dashboard or job. An unknown one becomes a placeholder.")
    columns: list[OutputColumnInput] | None = optional("What each of its columns reads.")
    reads: list[ColumnReadInput] | None = optional(
        "What it reads as a whole, as a dashboard, a filter or a join does."
    )


@strawberry.input(description="Column lineage from one data source.")
class ColumnLineageReportInput:
    data_source_oddrn: str = plain("Who reports. An unknown data source is registered.")
    entities: list[ColumnLineageInput] = plain("Of two for one entity, the last counts.")


@strawberry.type(description="The outcome of reporting column lineage.")
class ColumnLineageReportPayload(Payload):
    accepted_count: int = result("How many are stored.", lambda _, it: it.accepted_count, 0)


@strawberry.type
class ImpactMutations:
    @mutation(
        ColumnLineageReportPayload,
        "Reports which columns entities read, which narrows what a schema change affects. It adds "
        "no lineage edges. One that is refused does not stop the rest. Needs an ingestion token or "
        "ADMIN.",
    )
    @staticmethod
    async def column_lineage_report(
        info: Info, input: Annotated[ColumnLineageReportInput, about("The column lineage.")]
    ) -> Any:
        return await impact.report_column_lineage(
            info.context, input.data_source_oddrn, input.entities
        )
