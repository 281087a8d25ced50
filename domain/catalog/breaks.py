"""Which differences between two shapes can break a consumer."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from model.catalog import Entity, EntityKind
from model.shapes import Field, Finding, FindingKind, Shape

_DEEPEST_PATH = 32


def _path(field: Field, fields: Mapping[str | None, Field]) -> str:
    names = [field.name]
    # The bound ends the walk where parents form a loop.
    while (parent := fields.get(field.parent_oddrn)) and len(names) < _DEEPEST_PATH:
        names.append((field := parent).name)
    return ".".join(reversed(names))


def _retyping(old: Field, new: Field) -> tuple[str, str] | None:
    """A source that begins or ceases to give its own name for a type has changed nothing."""
    before, after = old.logical_type, new.logical_type
    if before and after and before.casefold() != after.casefold():
        return before, after
    return (old.type, new.type) if old.type != new.type else None


def field_breaks(before: Sequence[Field], after: Sequence[Field]) -> Iterator[Finding]:
    old_fields: dict[str | None, Field] = {field.oddrn: field for field in before}
    new_fields = {field.oddrn: field for field in after}
    for old in old_fields.values():
        new, old_type = new_fields.get(old.oddrn), old.logical_type or old.type
        if new is None:
            yield Finding(FindingKind.FIELD_DROPPED, _path(old, old_fields), old_type)
        elif types := _retyping(old, new):
            yield Finding(FindingKind.FIELD_RETYPED, _path(old, old_fields), *types)
        elif new.is_nullable and old.is_nullable is False:
            yield Finding(FindingKind.FIELD_MADE_NULLABLE, _path(old, old_fields), old_type)


def find_breaks(
    before: Shape, after: Shape, find_entity: Callable[[str], Entity | None]
) -> list[Finding]:
    """Only lists that both shapes state are compared. Additions and order never count."""
    findings: list[Finding] = []
    if before.fields and after.fields is not None:
        findings += field_breaks(before.fields, after.fields)
    # A microservice's links are whatever its traffic lately touched.
    if after.kind is EntityKind.MICROSERVICE:
        return findings
    for kind, old, new in (
        (FindingKind.SOURCE_DROPPED, before.sources, after.sources),
        (FindingKind.TARGET_DROPPED, before.targets, after.targets),
        (FindingKind.INPUT_DROPPED, before.inputs, after.inputs),
    ):
        if old and new is not None:
            for oddrn in sorted(set(old) - set(new)):
                entity = find_entity(oddrn)
                findings.append(Finding(kind, oddrn, entity_id=entity.id if entity else None))
    return findings
