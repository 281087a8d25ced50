from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Protocol
from weakref import WeakKeyDictionary

from domain.impact import gate as gates
from domain.impact import plans, radius
from domain.impact.budget import Budget
from domain.impact.plans import RerunPlan
from domain.impact.radius import BlastRadius
from model.alerts import Alert, AlertType
from model.catalog import Entity, Owner
from model.column_lineage import ColumnRead
from model.errors import Invalid
from model.impact import Affected, Gate, GatePurpose, Rerun, instant_of
from model.incidents import Incident
from model.paging import Page, PageRequest
from model.reports import Batch, ColumnLineageReport, Problem
from model.text import MAX_NAME, checked_oddrn, clean
from resolvers.context import Context
from resolvers.ingestion import ingest
from resolvers.outcomes import Outcome

_budgets: WeakKeyDictionary[Context, Budget] = WeakKeyDictionary()


def _budget(context: Context) -> Budget:
    """Once it is spent, the operation's other fields are refused before they walk anything."""
    budget = _budgets.setdefault(context, Budget(context.service.store.mirror.end.last_entity_id))
    budget.check()
    return budget


async def radius_of_entity(context: Context, entity: Entity) -> BlastRadius:
    return radius.of_entity(context.sight, entity.id, _budget(context))


async def radius_of_alert(context: Context, alert: Alert) -> BlastRadius:
    return await context.load(radius.of_alerts, alert, _budget(context))


async def radius_of_incident(context: Context, incident: Incident) -> BlastRadius:
    return await context.load(radius.of_incidents, incident, _budget(context))


def affected(context: Context, of: BlastRadius, request: PageRequest) -> Page[Affected]:
    return of.entities(request)


def affected_owners(context: Context, of: BlastRadius, request: PageRequest) -> Page[Owner]:
    return of.owners(request)


def owners_of_affected(context: Context, of: Affected) -> list[Owner]:
    return context.records.owners.each(of.entity.owner_ids)


async def rerun_plan(context: Context, incident: Incident) -> RerunPlan:
    return await context.load(plans.of_incidents, incident, _budget(context))


def reruns(context: Context, plan: RerunPlan, request: PageRequest) -> Page[Rerun]:
    return plans.page(context.sight, plan, request)


def job_of_rerun(context: Context, rerun: Rerun) -> Entity:
    return context.records.entities[rerun.job_id]


def explanation(context: Context, rerun: Rerun) -> str:
    return plans.explanation(context.sight, rerun)


def last_ran_at(context: Context, rerun: Rerun) -> datetime | None:
    return None if rerun.last_ran_at is None else instant_of(rerun.last_ran_at)


async def gate(
    context: Context, oddrn: str, purpose: GatePurpose | None, include: Sequence[AlertType] | None
) -> Gate | None:
    store, token = context.service.store, context.session.token()
    return await gates.ask(store, token, oddrn, purpose, set(include or ()), _budget(context))


class InputColumn(Protocol):
    oddrn: str
    column: str


class OutputColumn(Protocol):
    name: str

    @property
    def reads(self) -> Sequence[InputColumn]: ...


class ColumnLineageInput(Protocol):
    oddrn: str

    @property
    def columns(self) -> Sequence[OutputColumn] | None: ...
    @property
    def reads(self) -> Sequence[InputColumn] | None: ...


def _column_name(name: str) -> str:
    if not name.strip():
        raise Invalid("A column's name cannot be blank.")
    return clean(name, MAX_NAME)


def _reads(given: ColumnLineageInput) -> Iterator[ColumnRead]:
    outputs = ((_column_name(each.name), each.reads) for each in given.columns or ())
    for output, inputs in (*outputs, (None, given.reads or ())):
        for each in inputs:
            yield ColumnRead(checked_oddrn(each.oddrn), _column_name(each.column), output)


async def report_column_lineage(
    context: Context, source_oddrn: str, entities: Sequence[ColumnLineageInput]
) -> Outcome:
    await context.service.intake.admit(context.session)
    source_oddrn = checked_oddrn(source_oddrn, "input", "dataSourceOddrn")
    if not entities:
        raise Invalid("Give at least one entity.", "input", "entities")
    reports, problems = [], []
    for n, given in enumerate(entities):
        place = f"input.entities.{n}"
        try:
            reports.append(
                ColumnLineageReport(place, checked_oddrn(given.oddrn), (*_reads(given),))
            )
        except Invalid as invalid:
            problems.append(Problem(place, invalid.message))
    batch = Batch("graphql", source_oddrn, column_lineage=tuple(reports), problems=tuple(problems))
    return await ingest(context, batch)
