"""What an edit did to an entity."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from zlib import crc32

import msgspec

from model.activity import ActivityKind, Aspect
from model.catalog import Entity, EntityKind
from model.events import EntityChange, EntityEventKind
from model.shapes import Field, Shape
from model.text import one_line

_COLUMNS, _DESCRIPTION, _METRICS, _SQL = (slice(start, start + 4) for start in range(0, 16, 4))

_COLUMNS_NAMED, _LONGEST_NAME = 5, 60


def column_changes(before: Sequence[Field] | None, after: Sequence[Field] | None) -> str:
    old, new = ({field.oddrn: field for field in each or ()} for each in (before, after))
    groups = {
        "dropped": [field for key, field in old.items() if key not in new],
        "altered": [field for key, field in new.items() if old.get(key, field) != field],
        "added": [field for key, field in new.items() if key not in old],
    }
    named = "; ".join(f"{verb} {_names(each)}" for verb, each in groups.items() if each)
    return named or ("reordered" if list(old) != list(new) else "")


def _names(fields: Sequence[Field]) -> str:
    shown = ", ".join(one_line(field.name, _LONGEST_NAME) for field in fields[:_COLUMNS_NAMED])
    rest = len(fields) - _COLUMNS_NAMED
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def part_digests(shape: Shape) -> bytes:
    parts = (shape.fields, shape.description, (shape.row_count, shape.metadata), shape.sql)
    encoded = (msgspec.json.encode(part, order="deterministic") for part in parts)
    return b"".join(crc32(each).to_bytes(4) for each in encoded)


def _part(place: slice) -> Callable[[Entity], object]:
    return lambda entity: [each.part_digests[place] for each in entity.declarations]


_ASPECTS: dict[Aspect, Callable[[Entity], object]] = {
    Aspect.DEFINITION: lambda entity: [each.definition_digest for each in entity.declarations],
    Aspect.COLUMNS: _part(_COLUMNS),
    Aspect.DESCRIPTION: _part(_DESCRIPTION),
    Aspect.METRICS: _part(_METRICS),
    Aspect.OWNERS: lambda entity: set(entity.owner_ids),
    Aspect.TAGS: lambda entity: set(entity.tag_ids),
    Aspect.LINEAGE: attrgetter("edges"),
    Aspect.DATASETS: lambda entity: set(entity.dataset_ids),
    Aspect.PARENT: attrgetter("group_ids"),
    Aspect.MEMBERS: lambda entity: set(entity.member_ids),
    Aspect.PLACEMENT: attrgetter("home_id", "referrer_ids", "assigned_namespace_id"),
    Aspect.SETTINGS: attrgetter("runbook_url", "severity"),
}
_OF_EACH_SOURCE = {Aspect.DEFINITION, Aspect.COLUMNS, Aspect.DESCRIPTION, Aspect.METRICS}
_MOVING = {
    Aspect.OWNERS,
    Aspect.TAGS,
    Aspect.LINEAGE,
    Aspect.DATASETS,
    Aspect.PARENT,
    Aspect.PLACEMENT,
}
_KINDS = {
    EntityEventKind.DELETED: ActivityKind.ENTITY_SOFT_DELETED,
    EntityEventKind.PURGED: ActivityKind.ENTITY_DELETED,
    EntityEventKind.RESTORED: ActivityKind.ENTITY_RESTORED,
}


def _kinds_of_links(before: Entity | None, after: Entity) -> Iterator[ActivityKind]:
    old, new = before.edges if before else set(), after.edges if after.declarations else set()
    if new - old:
        yield ActivityKind.LINEAGE_ADDED
    if old - new:
        yield ActivityKind.LINEAGE_DELETED
    if before and old & new and _part(_SQL)(before) != _part(_SQL)(after):
        yield ActivityKind.LINEAGE_UPDATED
    joined = {EntityKind.TEST_SUITE: "member_ids", EntityKind.TEST: "group_ids"}.get(after.kind)
    if joined and set(getattr(after, joined)) - set(getattr(before, joined, ())):
        yield ActivityKind.TEST_ADDED_TO_SUITE


def _aspects(before: Entity, after: Entity) -> tuple[Aspect, ...]:
    """A source is compared with itself: a second one's first word changes no definition."""
    alike = after
    if before.declarations and len(after.declarations) > len(before.declarations):
        known = (each for each in after.declarations if before.declaration_by(each.source_id))
        alike = msgspec.structs.replace(after, declarations=tuple(known))
    return tuple(
        aspect
        for aspect, of in _ASPECTS.items()
        if of(before) != of(alike if aspect in _OF_EACH_SOURCE else after)
    )


def describe(before: Entity | None, after: Entity) -> EntityChange:
    """To a reader an entity is created when it is first declared, and its mere mention is not."""
    if before is None:
        created = (ActivityKind.ENTITY_CREATED, *_kinds_of_links(None, after))
        return EntityChange(
            EntityEventKind.CREATED, after, (), created if after.declarations else ()
        )
    if after.merged_into_id:
        return EntityChange(EntityEventKind.DELETED, after)
    aspects = _aspects(before, after)
    if before.name != after.name and not (before.is_placeholder or after.is_placeholder):
        aspects += (Aspect.NAME,)
    if before.is_deleted != after.is_deleted:
        kind = EntityEventKind.DELETED if after.is_deleted else EntityEventKind.RESTORED
        return EntityChange(kind, after, aspects, (_KINDS[kind],))
    if after.is_deleted and after.is_placeholder and not before.is_placeholder:
        return EntityChange(
            EntityEventKind.PURGED, after, aspects, (_KINDS[EntityEventKind.PURGED],)
        )
    is_new = before.is_placeholder and not after.is_placeholder
    main = ActivityKind.ENTITY_CREATED if is_new else ActivityKind.ENTITY_UPDATED
    is_unseen = not aspects or (after.is_placeholder and aspects == (Aspect.PLACEMENT,))
    kinds = () if is_unseen else (main, *_kinds_of_links(before, after))
    return EntityChange(EntityEventKind.UPDATED, after, aspects, kinds)


def may_move_alerts(change: EntityChange) -> bool:
    """Whether existing alerts may have entered or left somebody's list."""
    if change.kind is EntityEventKind.CREATED:
        return bool(change.entity.edges)
    return change.kind is not EntityEventKind.UPDATED or not _MOVING.isdisjoint(change.aspects)
