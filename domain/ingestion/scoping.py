"""Gives the names in a batch their environment.

Sources, jobs, tests and their groups exist once in each environment. A table is the same table
whoever reports on it, unless its name has no host to say which warehouse is meant.
"""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from model.catalog import Entity, EntityKind
from model.environments import in_environment, labelled
from model.reports import Batch, CatalogEvent
from model.shapes import Patch, Shape
from model.suites import Execution
from model.table_names import lacks_host
from model.text import MAX_NAME, clean
from model.values import digest

_OF_EACH_ENVIRONMENT = frozenset(
    {
        EntityKind.JOB,
        EntityKind.DAG,
        EntityKind.TEST,
        EntityKind.TEST_SUITE,
        EntityKind.DATA_CONTRACT,
        EntityKind.ML_MODEL_TRAINING,
        EntityKind.INGESTION_PIPELINE,
    }
)


class _Scope:
    def __init__(
        self, batch: Batch, environment: str, find_entity: Callable[[str], Entity | None]
    ) -> None:
        self._environment, self._find = environment, find_entity
        patches = (*batch.patches, *(batch.catalog_event.background if batch.catalog_event else ()))
        shapes = (*batch.shapes, *batch.implied_shapes, *(each.shape for each in patches))
        self._runnable = {each.oddrn for each in shapes if each.kind in _OF_EACH_ENVIRONMENT}
        self._runnable.update(run.job_oddrn for run in batch.runs)

    def always(self, oddrn: str) -> str:
        return in_environment(oddrn, self._environment)

    def name(self, oddrn: str) -> str:
        scoped = self.always(oddrn)
        is_scoped = oddrn in self._runnable or lacks_host(oddrn) or self._find(scoped)
        return scoped if is_scoped else oddrn

    def names(self, oddrns: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(self.name, oddrns))

    def label(self, name: str) -> str:
        return clean(labelled(name, self._environment), MAX_NAME)

    def shape(self, shape: Shape) -> Shape:
        is_runnable = shape.oddrn in self._runnable
        related = self.always if is_runnable else self.name
        lists = {
            attribute: self.names(listed)
            for attribute in ("sources", "targets", "inputs", "datasets")
            if (listed := getattr(shape, attribute))
        }
        return replace(
            shape,
            **lists,
            oddrn=self.name(shape.oddrn),
            name=self.label(shape.name) if is_runnable else shape.name,
            group=shape.group and related(shape.group),
            also_in=tuple(map(related, shape.also_in)),
            members=tuple(map(related, shape.members)),
        )

    def patch(self, patch: Patch) -> Patch:
        return replace(
            patch,
            shape=self.shape(patch.shape),
            read=self.names(patch.read),
            written=self.names(patch.written),
            aliases=self.names(patch.aliases),
            former_name=patch.former_name and self.name(patch.former_name),
            sibling=patch.sibling and self.always(patch.sibling),
        )

    def catalog_event(self, event: CatalogEvent) -> CatalogEvent:
        edge, name = event.edge, self.name
        return replace(
            event,
            background=tuple(map(self.patch, event.background)),
            edge=edge
            and replace(edge, from_oddrn=name(edge.from_oddrn), to_oddrn=name(edge.to_oddrn)),
            about=event.about and name(event.about),
        )

    def execution(self, execution: Execution) -> Execution:
        key, *gathers = (
            digest((it, self._environment)) for it in (execution.key, *execution.gathers)
        )
        return replace(execution, key=key, gathers=tuple(gathers))


def scoped(batch: Batch, environment: str, find_entity: Callable[[str], Entity | None]) -> Batch:
    scope = _Scope(batch, environment, find_entity)
    always, name, execution, inventory = scope.always, scope.name, batch.execution, batch.inventory
    return replace(
        batch,
        source_oddrn=batch.source_oddrn and always(batch.source_oddrn),
        sources=tuple(
            replace(each, oddrn=always(each.oddrn), name=scope.label(each.name))
            for each in batch.sources
        ),
        shapes=tuple(map(scope.shape, batch.shapes)),
        implied_shapes=tuple(map(scope.shape, batch.implied_shapes)),
        patches=tuple(map(scope.patch, batch.patches)),
        runs=tuple(replace(run, job_oddrn=always(run.job_oddrn)) for run in batch.runs),
        anomalies=tuple(
            replace(it, entity_oddrn=name(it.entity_oddrn), fingerprint=always(it.fingerprint))
            for it in batch.anomalies
        ),
        polls=tuple(replace(poll, source_oddrn=always(poll.source_oddrn)) for poll in batch.polls),
        column_lineage=tuple(
            replace(
                each,
                oddrn=name(each.oddrn),
                reads=tuple(replace(it, input_oddrn=name(it.input_oddrn)) for it in each.reads),
            )
            for each in batch.column_lineage
        ),
        metrics=tuple(replace(each, oddrn=name(each.oddrn)) for each in batch.metrics),
        deletions=tuple(replace(each, oddrn=name(each.oddrn)) for each in batch.deletions),
        inventory=inventory and replace(inventory, oddrns=scope.names(inventory.oddrns)),
        execution=execution and scope.execution(execution),
        catalog_event=batch.catalog_event and scope.catalog_event(batch.catalog_event),
    )
