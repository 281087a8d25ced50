"""What people change in the catalog by hand. Ingestion never undoes it, deletion apart."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.access.users import ids_of_typed_names
from domain.access.visibility import hidden_entities, restricted_namespaces, restricting
from domain.alerts.reconciler import Reconciler
from domain.catalog.handmade import MOVING, is_handmade, with_descendants
from domain.catalog.homes import move_under, restricted_around, share_namespace
from domain.state.change import Change
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.errors import Invalid
from model.recipients import RecipientConfig
from model.severity import Severity
from model.text import MAX_NAME, checked_oddrn, clean_optional, http_link, typed_text
from persistence import shapes


def set_owners(change: Change, entity: Entity, names: Sequence[str]) -> Entity:
    owner_ids = ids_of_typed_names(change, Owner, names, "ownerNames")
    return change.edit(entity, assigned_owner_ids=owner_ids)


async def assign_owners(session: Session, entity_id: int, names: Sequence[str]) -> Entity:
    async with session.change() as (change, viewer):
        return set_owners(change, viewer.entity_to_work(entity_id, "entityId"), names)


async def assign_tags(session: Session, entity_id: int, names: Sequence[str]) -> Entity:
    async with session.change() as (change, viewer):
        entity = viewer.entity_to_work(entity_id, "entityId")
        tag_ids = ids_of_typed_names(change, Tag, names, "tagNames")
        return change.edit(entity, assigned_tag_ids=tag_ids)


async def set_runbook(session: Session, entity_id: int, url: str | None) -> Entity:
    async with session.change() as (change, viewer):
        entity, typed = viewer.entity_to_work(entity_id, "entityId"), (url or "").strip()
        link = http_link(typed)
        if typed and link is None:
            raise Invalid("A runbook is an http:// or https:// address, without spaces.", "url")
        return change.edit(entity, runbook_url=link)


async def set_severity(session: Session, entity_id: int, severity: Severity | None) -> Entity:
    async with session.change() as (change, viewer):
        return change.edit(viewer.entity_to_work(entity_id, "entityId"), severity=severity)


def _check_namespace(viewer: Viewer, namespace_id: int | None, *field: str) -> None:
    if namespace_id is not None:
        viewer.find(Namespace, namespace_id, *field)


async def assign_namespace(session: Session, entity_id: int, namespace_id: int | None) -> Entity:
    """None returns the entity to its home's namespace."""
    async with session.change() as (change, viewer):
        entity = viewer.entity_to_work(entity_id, "entityId")
        _check_namespace(viewer, namespace_id, "namespaceId")
        if is_handmade(change.records, entity):
            if entity.parent_id and namespace_id != entity.assigned_namespace_id:
                message = "This entity is in its parent's namespace. Move the topmost one."
                raise Invalid(message, "entityId")
            for each in with_descendants(change, entity):
                change.edit(each, assigned_namespace_id=namespace_id)
        restricted = restricted_namespaces(change.records)
        moved = change.edit(entity, assigned_namespace_id=namespace_id)
        now_in = change.records.namespace_of(moved)
        referrers = change.records.sources.each(entity.referrer_ids)
        if (
            entity.id in hidden_entities(change.mirror, restricted).ids
            or (now_in and now_in.is_restricted)
            or any(referrer.namespace_id in restricted for referrer in referrers)
        ):
            viewer.require_admin(MOVING)
        return moved


async def set_deleted(session: Session, entity_id: int, is_deleted: bool) -> Entity:
    async with session.change() as (change, viewer):
        entity = viewer.entity_to_work(entity_id, "id")
        if entity.is_deleted != is_deleted:
            entity = change.edit(entity, deleted_at=change.now if is_deleted else None)
            async with Reconciler(change) as reconciler:
                await reconciler.follow_edits()
        return entity


async def purge(session: Session, entity_id: int) -> Entity:
    """Only its ODDRN stays, as a deleted placeholder. Its closed alerts age out as others do."""
    async with session.change() as (change, viewer):
        entity = viewer.find(Entity, entity_id, "id")
        viewer.require_admin("purge entities")
        if not entity.is_deleted or entity.is_placeholder:
            raise Invalid("Only a deleted entity that is no placeholder can be purged.", "id")
        await shapes.purge(change.sql, entity.id)
        if (config := change.records.recipient_config(entity.id)).recipients:
            change.save(RecipientConfig(entity.id, config.version + 1))
        namespace_id, at = entity.assigned_namespace_id, entity.deleted_at
        bare = Entity(entity.id, entity.oddrn, entity.home_id, assigned_namespace_id=namespace_id)
        bare = replace(bare, aliases=entity.aliases)
        # A test is hidden with its datasets, and must stay so without them.
        for each in restricting(change.mirror, entity.id):
            bare = replace(bare, assigned_namespace_id=each)
        return change.edit(bare, deleted_at=at)


async def create_source(
    session: Session, oddrn: str, name: str, description: str | None, namespace_id: int | None
) -> DataSource:
    async with session.change() as (change, viewer):
        viewer.require_admin("create data sources")
        if change.records.sources.find(checked_oddrn(oddrn, "input", "oddrn")):
            raise Invalid("A data source with this ODDRN exists.", "input", "oddrn")
        _check_namespace(viewer, namespace_id, "input", "namespaceId")
        name, description = typed_text(name, MAX_NAME, "input", "name"), clean_optional(description)
        namespace_id = namespace_id or restricted_around(change.records, oddrn)
        source = DataSource(change.new_record_id(), oddrn, name, description, namespace_id)
        move_under(change, [change.save(source)])
        return source


async def move_source(session: Session, source_id: int, namespace_id: int | None) -> DataSource:
    async with session.change() as (change, viewer):
        source = viewer.find(DataSource, source_id, "dataSourceId")
        viewer.require_editor("move a data source")
        _check_namespace(viewer, namespace_id, "namespaceId")
        if restricted_namespaces(change.records) & {source.namespace_id, namespace_id}:
            viewer.require_admin(MOVING)
        moved = change.save(replace(source, namespace_id=namespace_id))
        share_namespace(change, moved)
        return moved


async def create_namespace(session: Session, name: str) -> Namespace:
    async with session.change() as (change, viewer):
        viewer.require_admin("create namespaces")
        name = typed_text(name, MAX_NAME, "name")
        if change.records.namespaces.find(name):
            raise Invalid("A namespace with this name exists.", "name")
        return change.save(Namespace(change.new_record_id(), name))


async def restrict_namespace(
    session: Session, namespace_id: int, owner_names: Sequence[str] | None
) -> Namespace:
    """None lifts the restriction. An empty list leaves the namespace to admins."""
    async with session.change() as (change, viewer):
        viewer.require_admin("restrict namespaces")
        return change.save(
            replace(
                viewer.find(Namespace, namespace_id, "id"),
                is_restricted=owner_names is not None,
                owner_ids=ids_of_typed_names(change, Owner, owner_names or (), "ownerNames"),
            )
        )
