"""Stores a catalog's event so that rules see that change alone, and who made it."""

from collections.abc import Iterable

from msgspec.structs import replace

from domain.alerts.reconciler import Reconciler
from domain.catalog.declarations import Declarations
from domain.catalog.patching import Patching
from domain.state.change import Change
from model.activity import ActivityKind
from model.events import EntityChange, EntityEventKind
from model.reports import Deletion, EdgeReport
from model.shapes import Patch, Shape


class CatalogEvents:
    def __init__(
        self, change: Change, reconciler: Reconciler, declarations: Declarations, patching: Patching
    ) -> None:
        self._change, self._reconciler = change, reconciler
        self._declarations, self._patching = declarations, patching

    def _stored(self, source_id: int, oddrn: str) -> Shape | None:
        entity = self._change.records.entities.find(oddrn)
        return self._declarations.stored(entity, source_id) if entity else None

    async def fill_in(self, source_id: int, background: Iterable[Patch]) -> None:
        """The catalog had these before Tocsin heard of them, so they are in no feed."""
        for patch in background:
            names = filter(None, (patch.shape.oddrn, patch.former_name))
            known = next(filter(None, (self._stored(source_id, each) for each in names)), None)
            # Only what an event of its own has described has a version.
            if known is None or (known.version is None and patch.stated):
                self._patching.apply(source_id, patch)
        if self._change.edited:
            self._reconciler.holds.forget_lineage()
            await self._reconciler.follow_edits()
            self._change.log_edits(is_news=False)

    def patches_for(self, source_id: int, place: str, edge: EdgeReport) -> list[Patch]:
        shape = self._stored(source_id, edge.to_oddrn)
        if shape is None:
            return []
        inputs = {*(shape.inputs or ()), edge.from_oddrn}
        if edge.is_removed:
            # It may have been added under an earlier name.
            upstream = self._change.records.entities.find(edge.from_oddrn)
            inputs -= {edge.from_oddrn, *(upstream.names if upstream else ())}
        edited = replace(shape, inputs=tuple(sorted(inputs)), sql=edge.sql or shape.sql)
        return [Patch(place, replace(edited, fields=None, fields_by=None), ("inputs", "sql"))]

    def log_as_final(self, deletions: Iterable[Deletion]) -> None:
        """Tocsin only marks an entity as deleted. Rules hear that it is gone for good."""
        change, kinds = self._change, (ActivityKind.ENTITY_DELETED,)
        change.log_edits(is_news=False)
        for entity in (change.records.entities.find(each.oddrn) for each in deletions):
            if entity and entity.is_deleted:
                change.log(EntityChange(EntityEventKind.DELETED, entity, kinds=kinds), entity.id)
