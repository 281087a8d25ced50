"""Storing what producers say in passing: parts of shapes, observed lineage, drops and renames."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import chain

from msgspec.structs import replace

from domain.catalog import patch_rules
from domain.catalog.declarations import Declarations
from domain.catalog.homes import add_names, recognise, refer_to
from domain.catalog.index import sole_environment
from domain.catalog.names import aliases_left_to, may_join_names
from domain.state.change import Change
from model.catalog import Direction, Entity
from model.reports import Inventory
from model.shapes import Finding, ObservedLineage, Patch
from model.values import START_OF_TIME, digest
from persistence import observed_lineage, runs, shapes


class Patching:
    def __init__(self, change: Change, declarations: Declarations) -> None:
        self._change, self._declarations = change, declarations
        self._observed: dict[int, ObservedLineage] = {}

    async def load(self, oddrns: Iterable[str], job_oddrns: Iterable[str]) -> None:
        await self._declarations.load_named(oddrns)
        jobs = map(self._change.records.entities.find, job_oddrns)
        await self._load_observed(job.id for job in jobs if job)

    async def _load_observed(self, job_ids: Iterable[int]) -> None:
        wanted = set(job_ids) - self._observed.keys()
        for each in await observed_lineage.of_jobs(self._change.sql, wanted):
            self._observed[each.job_id] = each

    def _entity_for(self, patch: Patch) -> Entity:
        """A new name for a known table keeps its history. A name that is taken keeps its own."""
        change, name = self._change, patch.shape.oddrn
        aliases = aliases_left_to(change.records, patch, change.environment)
        is_renamed = patch.former_name and may_join_names(change.records, patch, change.environment)
        others = (*aliases, patch.former_name) if is_renamed and patch.former_name else aliases
        known = next(filter(None, (recognise(change, each) for each in (name, *others))), None)
        entity = known or refer_to(change, name, None)
        return add_names(change, entity, (name, *aliases)) if others else entity

    def apply(self, source_id: int, patch: Patch) -> tuple[Entity, list[Finding]]:
        change, entity = self._change, self._entity_for(patch)
        if self._declarations.is_of_another_environment(entity):
            return entity, []
        if patch.at:
            patch = replace(patch, at=min(patch.at, change.now))
        if entity.deleted_at and patch.at and patch.at > entity.deleted_at:
            entity = change.edit(entity, deleted_at=None)
        if patch.read or patch.written:
            patch = self._observe(entity, patch)
        before = self._declarations.stored(entity, source_id)
        shape = patch_rules.patched(before, self._with_parent(patch))
        if shape != before:
            entity = self._declarations.put(entity, source_id, shape, digest(shape))
        return entity, patch_rules.breaks(before, shape) if shape != before else []

    def _with_parent(self, patch: Patch) -> Patch:
        entities = self._change.records.entities
        sibling = entities.find(patch.sibling) if patch.sibling else None
        if parent := entities.get(sibling.parent_id if sibling else None):
            shape = replace(patch.shape, group=parent.oddrn)
            return replace(patch, shape=shape, stated=(*patch.stated, "group"))
        return patch

    def _observe(self, job: Entity, patch: Patch) -> Patch:
        known = self._observed.get(job.id) or ObservedLineage(job.id, {}, {})
        if (patch.at or START_OF_TIME) < (known.forgotten_until or START_OF_TIME):
            return replace(patch, read=(), written=())
        if (seen := patch_rules.observed(known, patch)) != known:
            self._keep(seen)
        return patch

    def _keep(self, observed: ObservedLineage) -> None:
        self._observed[observed.job_id] = observed
        observed_lineage.put(self._change.writes, observed)

    async def forget_stale_edges(self, source_id: int, succeeded: Mapping[int, datetime]) -> None:
        """After these jobs succeeded at these times."""
        change = self._change
        lacking = [
            job_id
            for job_id, at in succeeded.items()
            if (known := self._observed.get(job_id))
            and min((*known.inputs.values(), *known.outputs.values()), default=at) < at
        ]
        if not lacking:
            return
        await change.writes.send(change.sql)
        count = patch_rules.RUNS_THAT_END_AN_EDGE
        cutoffs = await observed_lineage.starts_of_successes(change.sql, lacking, count)
        for job_id, cutoff in cutoffs.items():
            job = change.records.entities[job_id]
            if before := self._declarations.stored(job, source_id):
                known, shape = patch_rules.without_stale(self._observed[job_id], before, cutoff)
                if shape != before:
                    self._keep(known)
                    self._declarations.put(job, source_id, shape, digest(shape))

    def _may_delete(self, entity: Entity) -> bool:
        """Outside production, only what no other environment describes, uses or has alerts on."""
        change, mirror = self._change, self._change.mirror
        if change.environment in (None, sole_environment(entity)):
            return True
        near = chain(
            *(mirror.lineage.neighbours(entity.id, way) for way in Direction),
            mirror.index.tests_by_dataset.of(entity.id),
        )
        users = (entity, *change.records.entities.each(near))
        faults = (fault for fault in mirror.faults.on(entity.id) if fault.is_open)
        found = {*map(change.records.environment_of, users), *(it.environment for it in faults)}
        return found == {change.environment}

    async def drop(self, source_id: int, name: str, at: datetime) -> None:
        """Not if the entity has since been written, or has taken another of its names."""
        change, entity = self._change, self._change.records.entities.find(name)
        if not entity or entity.is_deleted or not self._may_delete(entity):
            return
        shape = self._declarations.stored(entity, source_id)
        if shape and not patch_rules.goes_by(shape, name):
            return
        await self._load_observed(change.mirror.lineage.neighbours(entity.id, Direction.UPSTREAM))
        writes = (each.outputs.get(it) for each in self._observed.values() for it in entity.names)
        if not any(written_at and written_at > at for written_at in writes):
            change.edit(entity, deleted_at=min(at, change.now))

    async def keep_only(self, source_id: int, inventory: Inventory) -> None:
        """An inventory that is older than the last says nothing, nor any of what has run since."""
        change, entities = self._change, self._change.records.entities
        at = min(inventory.at, change.now)
        if not await shapes.note_inventory(change.sql, source_id, at):
            return
        listed = {entity.id for entity in map(entities.find, inventory.oddrns) if entity}
        absent = {
            entity.id
            for entity in entities.each(change.mirror.index.by_home.of(source_id))
            if entity.id not in listed
            and not entity.is_deleted
            and [each.source_id for each in entity.declarations] == [source_id]
        }
        for job in entities.each(await runs.run_since(change.sql, absent, at) if absent else ()):
            absent -= {job.id, *job.declarations[0].linked_ids}
        for entity in filter(self._may_delete, entities.each(sorted(absent))):
            change.edit(entity, deleted_at=at)
