"""Storing what a source says of its entities."""

from collections.abc import Iterable

from msgspec.structs import replace

from domain.activity.entity_changes import column_changes, part_digests
from domain.catalog import metrics
from domain.catalog.breaks import find_breaks
from domain.catalog.homes import forget_references, refer_to
from domain.state.change import Change
from model.catalog import Declaration, Entity, Owner, Tag
from model.errors import Invalid
from model.reports import MetricsReport
from model.shapes import Finding, Shape, StoredShape
from model.values import Ids, digest
from persistence import shapes


def _definition_digest(shape: Shape) -> int:
    """Without what collectors measure at each poll, and without what has an aspect of its own."""
    return digest(
        replace(shape, row_count=None, metadata=None, updated_at=None, owners=(), tags=())
    )


def _completed(shape: Shape, before: Shape | None) -> Shape:
    """A list that a shape does not state stays as it was. An empty one drops what was in it."""
    if before is None:
        return shape
    lists = ("fields", "sources", "targets", "inputs", "datasets")
    kept = {name: getattr(before, name) for name in lists if getattr(shape, name) is None}
    return replace(shape, **kept, kind=before.kind if kept.get("datasets") else shape.kind)


class Undeclared(Invalid):
    pass


class Declarations:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._shapes: dict[tuple[int, int], Shape] = {}

    async def load(self, reported: Iterable[tuple[str | None, Shape, int]]) -> None:
        """Read the shapes that these (source ODDRN, shape, digest) are about to replace."""
        records, changing = self._change.records, set()
        for source_oddrn, shape, its_digest in reported:
            entity, source = records.entities.find(shape.oddrn), records.sources.find(source_oddrn)
            earlier = entity.declaration_by(source.id) if entity and source else None
            if entity and earlier and earlier.digest != its_digest:
                changing.add(entity.id)
        await self._read(changing)

    async def load_measured(self, reports: Iterable[MetricsReport]) -> None:
        await self.load_named(metrics.by_entity(self._change.records, reports))

    async def load_named(self, oddrns: Iterable[str]) -> None:
        found = map(self._change.records.entities.find, oddrns)
        await self._read({entity.id for entity in found if entity})

    async def _read(self, entity_ids: set[int]) -> None:
        for stored in await shapes.of_entities(self._change.sql, entity_ids):
            self._shapes.setdefault((stored.entity_id, stored.source_id), stored.shape)

    def stored(self, entity: Entity, source_id: int) -> Shape | None:
        """It must have been loaded."""
        return (
            self._shapes.get((entity.id, source_id)) if entity.declaration_by(source_id) else None
        )

    def is_of_another_environment(self, entity: Entity) -> bool:
        """Outside production, nobody describes what another environment does."""
        sources, environment = self._change.records.sources, self._change.environment
        return environment is not None and any(
            sources[each.source_id].environment != environment for each in entity.declarations
        )

    def declare(
        self, source_id: int, shape: Shape, its_digest: int
    ) -> tuple[Entity, list[Finding]]:
        """The last shape received wins. It is compared only with the same source's earlier one."""
        change = self._change
        entity = refer_to(change, shape.oddrn, None)
        if self.is_of_another_environment(entity):
            return entity, []
        if entity.is_deleted:
            entity = change.edit(entity, deleted_at=None)
        earlier = entity.declaration_by(source_id)
        if earlier and earlier.digest == its_digest:
            return entity, []
        before = self.stored(entity, source_id)
        shape = metrics.carried_over(_completed(shape, before), before)
        entity = self.put(entity, source_id, shape, its_digest)
        # Under another of its names, a table's fields have other ODDRNs.
        if before is None or before.oddrn != shape.oddrn:
            return entity, []
        return entity, find_breaks(before, shape, change.records.entities.find)

    def put(self, entity: Entity, source_id: int, shape: Shape, its_digest: int) -> Entity:
        change, sources = self._change, self._change.records.sources
        earlier, before = entity.declaration_by(source_id), self.stored(entity, source_id)
        declaration = self._link(source_id, shape, its_digest)
        # Linking may have given it a name.
        entity = change.records.entities[entity.id]
        by_source = {each.source_id: each for each in (*entity.declarations, declaration)}
        home_id = entity.home_id or source_id
        if change.environment is None and (len(by_source) > 1 or home_id != source_id):
            # Production takes a table over from the environment that knew it first.
            by_source = {k: v for k, v in by_source.items() if not sources[k].environment}
            was_in = change.records.namespace_of(entity)
            if sources[home_id].environment and not (was_in and was_in.is_restricted):
                home_id = source_id
        entity = change.edit(
            entity, declarations=tuple(by_source.values()), home_id=home_id, referrer_ids=()
        )
        if earlier:
            forget_references(change, source_id, earlier.linked_ids - declaration.linked_ids)
        if before and before.fields != shape.fields and before.oddrn == shape.oddrn:
            change.column_changes[entity.id] = column_changes(before.fields, shape.fields)
        self._shapes[entity.id, source_id] = shape
        shapes.put(change.writes, StoredShape(entity.id, source_id, shape))
        return entity

    def measure(self, oddrn: str, reports: Iterable[MetricsReport]) -> None:
        """The declaration keeps its digest, so that the same shape sent again is no change."""
        entity = self._change.records.entities.find(oddrn)
        main = entity.main_declaration if entity else None
        if entity is None or main is None or entity.is_deleted:
            raise Undeclared(
                "No entity with this ODDRN has been declared. Report the entity first."
            )
        if self.is_of_another_environment(entity):
            return
        before = self._shapes[entity.id, main.source_id]
        shape = self._shapes[entity.id, main.source_id] = metrics.updated(before, reports)
        if shape != before:
            shapes.put(self._change.writes, StoredShape(entity.id, main.source_id, shape))
            measured = replace(main, part_digests=part_digests(shape))
            declarations = (measured if each is main else each for each in entity.declarations)
            self._change.edit(entity, declarations=tuple(declarations))

    def _link(self, source_id: int, shape: Shape, its_digest: int) -> Declaration:
        change = self._change

        def ids(oddrns: Iterable[str] | None) -> Ids:
            if not oddrns:
                return ()
            return tuple(dict.fromkeys(refer_to(change, each, source_id).id for each in oddrns))

        return Declaration(
            source_id=source_id,
            digest=its_digest,
            name=shape.name,
            kind=shape.kind,
            definition_digest=_definition_digest(shape),
            part_digests=part_digests(shape),
            owner_ids=change.ids_of(Owner, shape.owners),
            tag_ids=change.ids_of(Tag, shape.tags),
            input_ids=ids(shape.upstream),
            output_ids=ids(shape.targets),
            dataset_ids=ids(shape.datasets),
            member_ids=ids(shape.members),
            group_ids=ids((shape.group, *shape.also_in) if shape.group else shape.also_in),
        )
