"""Entities that people make: glossaries, terms and the like. A built-in source declares them."""

from collections.abc import Sequence
from uuid import uuid4

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.alerts.reconciler import Reconciler
from domain.catalog.declarations import Declarations
from domain.state.change import Change
from domain.state.records import Records
from model.catalog import HANDMADE_KINDS, HANDMADE_SOURCE_ODDRN, DataSource, Entity, EntityKind
from model.errors import Forbidden, Invalid
from model.shapes import Shape
from model.text import MAX_NAME, MAX_NOTE, typed_text
from model.values import Value, digest
from persistence import shapes

MOVING = "move anything into or out of a restricted namespace"
_MOST_MEMBERS = 10_000
_PARENT = ("input", "parentId")


class EntityEdit(Value, frozen=True):
    """UNSET leaves a field as it is."""

    name: str | UnsetType = UNSET
    description: str | UnsetType | None = UNSET
    parent_id: int | UnsetType | None = UNSET
    member_ids: Sequence[int] | UnsetType = UNSET
    linked_test_ids: Sequence[int] = ()
    unlinked_test_ids: Sequence[int] = ()


def is_handmade(records: Records, entity: Entity) -> bool:
    main = entity.main_declaration
    return main is not None and records.sources[main.source_id].oddrn == HANDMADE_SOURCE_ODDRN


def with_descendants(change: Change, root: Entity) -> list[Entity]:
    """The entity, and the hand-made ones beneath it, as they were when the change began."""
    records, index = change.mirror.records, change.mirror.index
    found, seen = [root], {root.id}
    for parent in found:
        for child in records.entities.each(index.members_by_group.having([parent.id])):
            if (
                child.id not in seen
                and child.parent_id == parent.id
                and is_handmade(records, child)
            ):
                seen.add(child.id)
                found.append(child)
    return found


def _built_in_source(change: Change) -> DataSource:
    return change.records.sources.find(HANDMADE_SOURCE_ODDRN) or change.save(
        DataSource(
            change.new_record_id(), HANDMADE_SOURCE_ODDRN, "Tocsin", "Entities made by hand."
        )
    )


def _checked_parent(change: Change, viewer: Viewer, parent_id: int) -> Entity:
    parent = viewer.entity_to_work(parent_id, *_PARENT)
    # A reported entity changes namespace with its source, and would leave its children exposed.
    if not is_handmade(change.records, parent):
        raise Invalid("A parent must be an entity that was made by hand.", *_PARENT)
    if parent.is_deleted:
        raise Invalid("This parent is deleted. Restore it first.", *_PARENT)
    return parent


def _members(change: Change, viewer: Viewer, shape: Shape, ids: Sequence[int]) -> tuple[str, ...]:
    """Members that are hidden from the viewer stay."""
    records, field = change.records, ("input", "memberIds")
    if len(ids) > _MOST_MEMBERS:
        raise Invalid(f"Give at most {_MOST_MEMBERS:,} members.", *field)
    oddrns = {each for each in shape.members if not viewer.sight.only(records.entities.find(each))}
    for n, member_id in enumerate(ids):
        member = viewer.find(Entity, member_id, *field, str(n))
        if is_handmade(records, member):
            raise Invalid("This one was made by hand: set its parent instead.", *field, str(n))
        oddrns.add(member.oddrn)
    return tuple(sorted(oddrns))


def _relinked(viewer: Viewer, shape: Shape, edit: EntityEdit) -> tuple[str, ...]:
    if shape.kind not in (EntityKind.BUSINESS_RULE, EntityKind.TEST_SUITE):
        raise Invalid("Tests are linked to a business rule or a suite.", "id")
    oddrns = set(shape.members)
    for n, test_id in enumerate(edit.unlinked_test_ids):
        oddrns.discard(viewer.find(Entity, test_id, "testIds", str(n)).oddrn)
    for n, test_id in enumerate(edit.linked_test_ids):
        test = viewer.find(Entity, test_id, "testIds", str(n))
        if test.kind not in (EntityKind.TEST, EntityKind.UNKNOWN):
            raise Invalid("This is not a test.", "testIds", str(n))
        oddrns.add(test.oddrn)
    if len(oddrns) > _MOST_MEMBERS:
        raise Invalid(f"It can have at most {_MOST_MEMBERS:,} members.", "testIds")
    return tuple(sorted(oddrns))


def _edited(change: Change, viewer: Viewer, shape: Shape, edit: EntityEdit) -> Shape:
    if edit.name is not UNSET:
        shape = replace(shape, name=typed_text(edit.name, MAX_NAME, "input", "name"))
    if edit.description is not UNSET:
        text = (edit.description or "").strip()
        description = typed_text(text, MAX_NOTE, "input", "description") if text else None
        shape = replace(shape, description=description)
    if edit.member_ids is not UNSET:
        shape = replace(shape, members=_members(change, viewer, shape, edit.member_ids))
    if edit.linked_test_ids or edit.unlinked_test_ids:
        shape = replace(shape, members=_relinked(viewer, shape, edit))
    return shape


def _declare(change: Change, shape: Shape) -> Entity:
    entity, _ = Declarations(change).declare(_built_in_source(change).id, shape, digest(shape))
    return entity


async def create_entity(session: Session, kind: EntityKind, edit: EntityEdit) -> Entity:
    async with session.change() as (change, viewer):
        viewer.require_editor("create entities")
        if kind not in HANDMADE_KINDS:
            kinds = ", ".join(HANDMADE_KINDS)
            raise Invalid(f"Only these kinds are made by hand: {kinds}.", "input", "kind")
        parent = None
        if isinstance(edit.parent_id, int):
            parent = _checked_parent(change, viewer, edit.parent_id)
        elif not viewer.sight.sees(_built_in_source(change)):
            raise Forbidden("New entities go in a namespace that you may not see. Give a parent.")
        oddrn = f"{HANDMADE_SOURCE_ODDRN}/{kind.lower()}/{uuid4().hex}"
        blank = Shape(oddrn, "", kind, group=parent.oddrn if parent else None)
        entity = _declare(change, _edited(change, viewer, blank, edit))
        if parent:
            entity = change.edit(entity, assigned_namespace_id=parent.assigned_namespace_id)
        return entity


def _move_beneath(change: Change, viewer: Viewer, entity: Entity, parent: Entity) -> None:
    """A tree is all in one namespace, so nothing beneath a restricted parent is open."""
    tree = with_descendants(change, entity)
    if any(each.id == parent.id for each in tree):
        raise Invalid("An entity cannot be put beneath itself.", *_PARENT)
    was_in, now_in = map(change.records.namespace_of, (entity, parent))
    if was_in != now_in and any(each and each.is_restricted for each in (was_in, now_in)):
        viewer.require_admin(MOVING)
    for each in tree:
        change.edit(each, assigned_namespace_id=parent.assigned_namespace_id)


async def update_entity(session: Session, entity_id: int, edit: EntityEdit) -> Entity:
    async with session.change() as (change, viewer):
        entity = viewer.entity_to_work(entity_id, "id")
        if not is_handmade(change.records, entity):
            raise Invalid("This entity was not made by hand. Change it in its source.", "id")
        if entity.is_deleted:
            raise Invalid("This entity is deleted. Restore it first.", "id")
        source_id = _built_in_source(change).id
        stored = await shapes.of_entities(change.sql, [entity.id])
        shape = next(each.shape for each in stored if each.source_id == source_id)
        if edit.parent_id is None:
            shape = replace(shape, group=None)
        elif edit.parent_id is not UNSET and edit.parent_id != entity.parent_id:
            parent = _checked_parent(change, viewer, edit.parent_id)
            _move_beneath(change, viewer, entity, parent)
            shape = replace(shape, group=parent.oddrn)
        entity = _declare(change, _edited(change, viewer, shape, edit))
        async with Reconciler(change) as reconciler:
            await reconciler.follow_edits()
        return entity
