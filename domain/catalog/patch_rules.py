"""What a patch makes of a shape, and how long an observed edge lasts. Pure rules."""

from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from domain.catalog.breaks import field_breaks
from model.shapes import Finding, ObservedLineage, Patch, Shape
from model.table_names import is_same_table
from model.values import START_OF_TIME

RUNS_THAT_END_AN_EDGE = 10


def _with_fields(shape: Shape, patch: Patch) -> Shape:
    given = patch.shape
    if given.fields is None:
        return shape
    if given.fields_by is None:
        if shape.fields_by:
            return shape
        known = {field.oddrn: field for field in shape.fields or ()}
        fresh = (field for field in given.fields if field.oddrn not in known)
        return replace(shape, fields=(*known.values(), *fresh))
    is_late = (patch.at or START_OF_TIME) < (shape.fields_since or START_OF_TIME)
    if is_late or (shape.fields_by and given.fields == shape.fields):
        return shape
    return replace(shape, fields=given.fields, fields_by=given.fields_by, fields_since=patch.at)


def _joined(known: tuple[str, ...] | None, seen: Iterable[str]) -> tuple[str, ...] | None:
    return tuple(sorted({*(known or ()), *seen})) or known


def _renames(before: Shape, patch: Patch) -> bool:
    """A table goes by the name that it was last written under, though its path may change."""
    given = patch.shape
    is_moved = patch.aliases and not patch.former_name and given.name == before.name
    return patch.at is not None and given.oddrn != before.oddrn and not is_moved


def goes_by(shape: Shape, name: str) -> bool:
    """One at a path bears the name of the table that its symlink gives."""
    is_linked = not shape.oddrn.endswith(shape.name) and name.endswith(f"/{shape.name}")
    return is_linked or is_same_table(shape.oddrn, name)


def undone(patch: Patch) -> Patch:
    """What is left of a write that failed: a mention."""
    return replace(patch, shape=replace(patch.shape, fields_by=None), at=None, former_name=None)


def patched(before: Shape | None, patch: Patch) -> Shape:
    given = patch.shape
    if before is None:
        shape = replace(given, fields=None, fields_by=None)
    else:
        stated = (*patch.stated, "oddrn", "name") if _renames(before, patch) else patch.stated
        shape = replace(before, **{name: getattr(given, name) for name in stated})
    if patch.read or patch.written:
        sources, targets = _joined(shape.sources, patch.read), _joined(shape.targets, patch.written)
        shape = replace(shape, sources=sources, targets=targets)
    return _with_fields(shape, patch)


def breaks(before: Shape | None, after: Shape) -> list[Finding]:
    """Only two whole lists of fields are compared, and only if the same job gave both."""
    if before and before.fields and before.fields_by and before.fields_by == after.fields_by:
        return list(field_breaks(before.fields, after.fields or ()))
    return []


def observed(known: ObservedLineage, patch: Patch) -> ObservedLineage:
    def latest(times: dict[str, datetime], names: Iterable[str]) -> dict[str, datetime]:
        at = patch.at or START_OF_TIME
        return times | {name: max(at, times.get(name, at)) for name in names}

    inputs, outputs = latest(known.inputs, patch.read), latest(known.outputs, patch.written)
    return replace(known, inputs=inputs, outputs=outputs)


def without_stale(
    known: ObservedLineage, shape: Shape, cutoff: datetime
) -> tuple[ObservedLineage, Shape]:
    """`cutoff` is the start of the oldest of the successes that must all have lacked an edge."""

    def kept(names: tuple[str, ...] | None, times: dict[str, datetime]) -> tuple[str, ...] | None:
        return names and tuple(each for each in names if times.get(each, cutoff) >= cutoff)

    inputs, outputs = (
        {name: at for name, at in times.items() if at >= cutoff}
        for times in (known.inputs, known.outputs)
    )
    sources, targets = kept(shape.sources, known.inputs), kept(shape.targets, known.outputs)
    return (
        ObservedLineage(known.job_id, inputs, outputs, cutoff),
        replace(shape, sources=sources, targets=targets),
    )
