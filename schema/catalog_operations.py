"""The root fields that search and edit the catalog."""

from typing import Annotated, Any

import strawberry

from model import catalog as model
from model.catalog import EntityKind
from model.paging import PageRequest
from resolvers import catalog
from schema.access import SettingsPayload
from schema.common import CountedConnection, EntityRef, Payload
from schema.entities import Entity
from schema.fields import (
    After,
    First,
    Info,
    about,
    mutation,
    optional,
    plain,
    resolved,
    result,
    searched,
)
from schema.groupings import DataSource, Namespace, Owner, Tag
from schema.handmade import EntityCreateInput, EntityUpdateInput

EntityId = Annotated[strawberry.ID, about("The entity.")]
NamespaceId = Annotated[strawberry.ID, about("The namespace.")]
OwnerNames = Annotated[list[str], about("The whole new list. Missing owners are created.")]


@strawberry.input(description="Fields combine with AND; within a list any value matches.")
class EntityFilter:
    search: str | None = optional("Words that must all be in the name or ODDRN, in any case.")
    kinds: list[EntityKind] | None = optional("Entities of one of these kinds.")
    data_source_ids: list[strawberry.ID] | None = optional("Matches the entity's data source.")
    namespace_ids: list[strawberry.ID] | None = optional("Matches the entity's namespace.")
    tag_ids: list[strawberry.ID] | None = optional("Matches any of the entity's tags.")
    owner_ids: list[strawberry.ID] | None = optional("Matches any of the entity's owners.")
    is_deleted: bool = plain("True lists the deleted instead of the rest.", default=False)


def _all_of(record_type: Any, description: str) -> Any:
    return searched(
        lambda context, search, request: catalog.all_of(context, record_type, search, request),
        description,
    )


@strawberry.type
class CatalogQueries:
    owners: CountedConnection[Owner] = _all_of(model.Owner, "Owners, by name.")
    tags: CountedConnection[Tag] = _all_of(model.Tag, "Tags, by name.")
    namespaces: CountedConnection[Namespace] = _all_of(model.Namespace, "Namespaces, by name.")
    data_sources: CountedConnection[DataSource] = _all_of(model.DataSource, "Sources, by name.")

    @resolved(Entity | None, "Looks an entity up, deleted or not. Null if unknown or hidden.")
    @staticmethod
    def entity(info: Info, oddrn: Annotated[str, about("Its ODDRN or any alias.")]) -> Any:
        return catalog.entity_by_oddrn(info.context, oddrn)

    @resolved(CountedConnection[EntityRef], "Entities, by name.")
    @staticmethod
    def entities(
        info: Info,
        filter: Annotated[EntityFilter | None, about("Which entities.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Any:
        return catalog.entities(info.context, filter, PageRequest(first, after))


@strawberry.type(description="The outcome of changing an entity.")
class EntityPayload(Payload):
    entity: Entity | None = result("The entity as it is now. Null if refused.")


@strawberry.type(description="The outcome of changing a data source.")
class DataSourcePayload(Payload):
    data_source: DataSource | None = result("The data source as it is now. Null if refused.")


@strawberry.type(description="The outcome of changing a namespace.")
class NamespacePayload(Payload):
    namespace: Namespace | None = result("The namespace as it is now. Null if refused.")


@strawberry.input(description="A data source to set up before it first reports.")
class DataSourceCreateInput:
    oddrn: str = plain("The ODDRN under which it will report.")
    name: str = plain("Its name, until it registers with another.")
    description: str | None = optional("What it is.")
    namespace_id: strawberry.ID | None = optional("The namespace of its entities.")


@strawberry.type
class CatalogMutations:
    @mutation(EntityPayload, "Makes a glossary, a term or the like by hand. Needs EDITOR.")
    @staticmethod
    async def entity_create(
        info: Info, input: Annotated[EntityCreateInput, about("The entity.")]
    ) -> Any:
        return await catalog.create_entity(info.context, **vars(input))

    @mutation(
        EntityPayload,
        "Changes an entity that was made by hand. A VIEWER must own it and its new parent, and "
        "only an ADMIN moves it into or out of a restricted namespace.",
    )
    @staticmethod
    async def entity_update(
        info: Info, id: EntityId, input: Annotated[EntityUpdateInput, about("What to change.")]
    ) -> Any:
        return await catalog.update_entity(info.context, id, **input.given())

    @mutation(EntityPayload, "Sets the runbook that its alerts link to. A VIEWER must own it.")
    @staticmethod
    async def entity_runbook_set(
        info: Info,
        entity_id: EntityId,
        url: Annotated[str | None, about("An http(s) address. Null or empty clears it.")],
    ) -> Any:
        return await catalog.set_runbook(info.context, entity_id, url)

    @mutation(
        EntityPayload,
        "Sets the owners assigned by hand, which ingestion never removes. Reported ones stay. "
        "A VIEWER must own the entity.",
    )
    @staticmethod
    async def entity_owners_set(info: Info, entity_id: EntityId, owner_names: OwnerNames) -> Any:
        return await catalog.assign_owners(info.context, entity_id, owner_names)

    @mutation(
        EntityPayload,
        "Sets the tags assigned by hand, which ingestion never removes. Reported ones stay. "
        "A VIEWER must own the entity.",
    )
    @staticmethod
    async def entity_tags_set(
        info: Info,
        entity_id: EntityId,
        tag_names: Annotated[list[str], about("The whole new list. Missing tags are created.")],
    ) -> Any:
        return await catalog.assign_tags(info.context, entity_id, tag_names)

    @mutation(
        EntityPayload,
        "Puts an entity in a namespace, with the hand-made ones beneath it. A VIEWER must own it, "
        "and only an ADMIN moves it into or out of a restricted one.",
    )
    @staticmethod
    async def entity_namespace_set(
        info: Info,
        entity_id: EntityId,
        namespace_id: Annotated[strawberry.ID | None, about("Null: that of its data source.")],
    ) -> Any:
        return await catalog.assign_namespace(info.context, entity_id, namespace_id)

    @mutation(
        EntityPayload,
        "Removes for good what was reported of a deleted entity, and its recipients. Its ODDRN "
        "stays, as a deleted placeholder. Needs ADMIN.",
    )
    @staticmethod
    async def entity_purge(info: Info, id: EntityId) -> Any:
        return await catalog.purge(info.context, id)

    @mutation(
        EntityPayload,
        "Takes an entity out of searches and lineage, and closes its alerts without claiming a "
        "recovery. Its history stays, and a newer report restores it. A VIEWER must own it.",
    )
    @staticmethod
    async def entity_delete(info: Info, id: EntityId) -> Any:
        return await catalog.set_deleted(info.context, id, True)

    @mutation(
        EntityPayload,
        "Brings a deleted entity back. What still fails on it opens again. A VIEWER must own it.",
    )
    @staticmethod
    async def entity_restore(info: Info, id: EntityId) -> Any:
        return await catalog.set_deleted(info.context, id, False)

    @mutation(
        EntityPayload,
        "Makes two entities one, for good. Alerts, runs, lineage, recipients and halts follow, "
        "under the stricter namespace. Needs ADMIN.",
    )
    @staticmethod
    async def entity_merge(
        info: Info,
        id: Annotated[strawberry.ID, about("The entity whose names become aliases.")],
        into_id: Annotated[strawberry.ID, about("The survivor.")],
    ) -> Any:
        return await catalog.merge(info.context, id, into_id)

    @mutation(
        SettingsPayload,
        "Has names that begin with a prefix also known with another in its place, and merges the "
        "entities that this shows to be one. Needs ADMIN.",
    )
    @staticmethod
    async def prefix_map(
        info: Info,
        prefix: Annotated[str, about("Such as `postgres://pooler:6432/`.")],
        replacement: Annotated[str | None, about("Such as `postgres://db1/`. Null removes it.")],
    ) -> Any:
        return await catalog.map_prefix(info.context, prefix, replacement)

    @mutation(DataSourcePayload, "Creates a data source. Needs ADMIN.")
    @staticmethod
    async def data_source_create(
        info: Info, input: Annotated[DataSourceCreateInput, about("The data source.")]
    ) -> Any:
        return await catalog.create_source(
            info.context, input.oddrn, input.name, input.description, input.namespace_id
        )

    @mutation(
        DataSourcePayload,
        "Puts a data source and its entities in a namespace. Needs EDITOR, and ADMIN to move it "
        "into or out of a restricted one.",
    )
    @staticmethod
    async def data_source_namespace_set(
        info: Info,
        data_source_id: Annotated[strawberry.ID, about("The data source.")],
        namespace_id: Annotated[strawberry.ID | None, about("Null: none.")],
    ) -> Any:
        return await catalog.move_source(info.context, data_source_id, namespace_id)

    @mutation(NamespacePayload, "Creates a namespace, open to all. Needs ADMIN.")
    @staticmethod
    async def namespace_create(info: Info, name: Annotated[str, about("A free name.")]) -> Any:
        return await catalog.create_namespace(info.context, name)

    @mutation(
        NamespacePayload,
        "Hides a namespace's entities, their tests and their alerts from all but admins and those "
        "who act for these owners. Needs ADMIN.",
    )
    @staticmethod
    async def namespace_restrict(info: Info, id: NamespaceId, owner_names: OwnerNames) -> Any:
        return await catalog.restrict_namespace(info.context, id, owner_names)

    @mutation(NamespacePayload, "Opens a restricted namespace to all. Needs ADMIN.")
    @staticmethod
    async def namespace_unrestrict(info: Info, id: NamespaceId) -> Any:
        return await catalog.restrict_namespace(info.context, id, None)
