from collections.abc import Sequence
from typing import Any

from msgspec import UNSET, UnsetType

from domain.catalog import browsing, details, editing, handmade, unifying
from domain.catalog.names import meant_by
from model.access import Preferences
from model.catalog import (
    DataSource,
    Direction,
    Entity,
    EntityKind,
    LineageGraph,
    Namespace,
    Owner,
    PrefixMapping,
    Tag,
)
from model.environments import environment_of
from model.ids import parse_id
from model.paging import Page, PageRequest
from model.runs import Run
from model.shapes import Finding, Relationship, Shape
from resolvers.context import Context
from resolvers.filters import EntityFilterInput, entity_filter
from resolvers.nodes import optional_id, page_of_named


def entity_by_oddrn(context: Context, oddrn: str) -> Entity | None:
    return context.sight.only(meant_by(context.records, oddrn, environment_of(oddrn)))


def entities(
    context: Context, given: EntityFilterInput | None, request: PageRequest
) -> Page[Entity]:
    return browsing.search(context.sight, entity_filter(given), request)


def all_of(
    context: Context,
    record_type: type[DataSource | Namespace | Owner | Tag],
    search: str | None,
    request: PageRequest,
) -> Page[Any]:
    return page_of_named(
        filter(context.sight.sees, context.records.of(record_type)), search, request
    )


def owners(context: Context, holder: Entity | Namespace) -> list[Owner]:
    return context.records.owners.each(holder.owner_ids)


def assigned_owners(context: Context, entity: Entity) -> list[Owner]:
    return context.records.owners.each(entity.assigned_owner_ids)


def tags(context: Context, entity: Entity) -> list[Tag]:
    return context.records.tags.each(entity.tag_ids)


def assigned_tags(context: Context, entity: Entity) -> list[Tag]:
    return context.records.tags.each(entity.assigned_tag_ids)


def data_source(context: Context, entity: Entity) -> DataSource | None:
    return context.sight.only(context.records.sources.get(entity.home_id))


def namespace(context: Context, entity: Entity) -> Namespace | None:
    return context.records.namespace_of(entity)


def namespace_of_source(context: Context, source: DataSource) -> Namespace | None:
    return context.records.namespaces.get(source.namespace_id)


def parent(context: Context, entity: Entity) -> Entity | None:
    return context.sight.only(context.records.entities.get(entity.parent_id))


def is_handmade(context: Context, entity: Entity) -> bool:
    return handmade.is_handmade(context.records, entity)


def datasets(context: Context, test: Entity) -> list[Entity]:
    return context.sight.entities(test.dataset_ids)


def tests(context: Context, dataset: Entity, request: PageRequest) -> Page[Entity]:
    return browsing.tests_of(context.sight, dataset, request)


def members(context: Context, group: Entity, request: PageRequest) -> Page[Entity]:
    return browsing.members_of(context.sight, group, request)


def groups(context: Context, member: Entity, request: PageRequest) -> Page[Entity]:
    return browsing.groups_of(context.sight, member, request)


def lineage(
    context: Context, entity: Entity, direction: Direction | None, depth: int, most_nodes: int
) -> LineageGraph:
    return browsing.lineage_around(context.sight, entity, direction, depth, most_nodes)


async def shape(context: Context, entity: Entity) -> Shape | None:
    return await context.load(details.shapes_of, entity)


def source_of_relationship(context: Context, relationship: Relationship) -> Entity | None:
    return entity_by_oddrn(context, relationship.source_oddrn)


def target_of_relationship(context: Context, relationship: Relationship) -> Entity | None:
    return entity_by_oddrn(context, relationship.target_oddrn)


def entity_of_finding(context: Context, finding: Finding) -> Entity | None:
    return context.sight.only(context.records.entities.get(finding.entity_id))


async def runs(context: Context, job: Entity, request: PageRequest) -> Page[Run]:
    return await context.load(details.run_pages, job.id, request)


def _edit(
    name: str | UnsetType = UNSET,
    description: str | UnsetType | None = UNSET,
    parent_id: str | UnsetType | None = UNSET,
    member_ids: Sequence[str] | None = None,
) -> handmade.EntityEdit:
    return handmade.EntityEdit(
        name,
        description,
        UNSET if parent_id is UNSET else optional_id(Entity, parent_id),
        UNSET if member_ids is None else [parse_id(Entity, each) for each in member_ids],
    )


async def create_entity(context: Context, kind: EntityKind, **given: Any) -> Entity:
    return await handmade.create_entity(context.session, kind, _edit(**given))


async def update_entity(context: Context, entity_id: str, **given: Any) -> Entity:
    number = parse_id(Entity, entity_id)
    return await handmade.update_entity(context.session, number, _edit(**given))


async def set_runbook(context: Context, entity_id: str, url: str | None) -> Entity:
    return await editing.set_runbook(context.session, parse_id(Entity, entity_id), url)


async def assign_owners(context: Context, entity_id: str, names: Sequence[str]) -> Entity:
    return await editing.assign_owners(context.session, parse_id(Entity, entity_id), names)


async def assign_tags(context: Context, entity_id: str, names: Sequence[str]) -> Entity:
    return await editing.assign_tags(context.session, parse_id(Entity, entity_id), names)


async def assign_namespace(context: Context, entity_id: str, namespace_id: str | None) -> Entity:
    return await editing.assign_namespace(
        context.session, parse_id(Entity, entity_id), optional_id(Namespace, namespace_id)
    )


async def set_deleted(context: Context, entity_id: str, is_deleted: bool) -> Entity:
    return await editing.set_deleted(context.session, parse_id(Entity, entity_id), is_deleted)


async def create_source(
    context: Context, oddrn: str, name: str, description: str | None, namespace_id: str | None
) -> DataSource:
    return await editing.create_source(
        context.session, oddrn, name, description, optional_id(Namespace, namespace_id)
    )


async def move_source(context: Context, source_id: str, namespace_id: str | None) -> DataSource:
    return await editing.move_source(
        context.session, parse_id(DataSource, source_id), optional_id(Namespace, namespace_id)
    )


async def create_namespace(context: Context, name: str) -> Namespace:
    return await editing.create_namespace(context.session, name)


async def restrict_namespace(
    context: Context, namespace_id: str, owner_names: Sequence[str] | None
) -> Namespace:
    number = parse_id(Namespace, namespace_id)
    return await editing.restrict_namespace(context.session, number, owner_names)


async def purge(context: Context, entity_id: str) -> Entity:
    return await editing.purge(context.session, parse_id(Entity, entity_id))


async def merge(context: Context, entity_id: str, into_id: str) -> Entity:
    numbers = (parse_id(Entity, each) for each in (into_id, entity_id))
    return await unifying.merge_entities(context.session, *numbers)


async def map_prefix(context: Context, prefix: str, replacement: str | None) -> Preferences:
    return await unifying.map_prefix(context.session, prefix, replacement)


def prefix_mappings(context: Context, settings: Preferences) -> Sequence[PrefixMapping]:
    return settings.prefix_mappings if context.viewer.is_admin else ()
