"""A job may write each run to a new path, with a symlink to one table. Not all become aliases."""

from collections.abc import Callable

from msgspec.structs import replace

from model.catalog import Entity
from model.reports import Batch
from model.shapes import Patch

# Each change of an entity stores and logs all of its aliases.
MOST_ALIASES = 100


def without_surplus_paths(batch: Batch, find_entity: Callable[[str], Entity | None]) -> Batch:
    """A new path of a table that has enough aliases is reported under the table's own name."""
    tables = {
        patch.shape.oddrn: alias
        for patch in batch.patches
        for alias in patch.aliases
        if (table := find_entity(alias))
        and len(table.aliases) >= MOST_ALIASES
        and not (patch.former_name or patch.distinct_under or find_entity(patch.shape.oddrn))
    }
    if not tables:
        return batch

    def name(oddrn: str) -> str:
        return tables.get(oddrn, oddrn)

    def names(oddrns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(name, oddrns)))

    def renamed(patch: Patch) -> Patch:
        lists = {
            attribute: names(listed)
            for attribute in ("sources", "targets", "datasets")
            if (listed := getattr(patch.shape, attribute))
        }
        shape = replace(patch.shape, **lists, oddrn=name(patch.shape.oddrn))
        return replace(patch, shape=shape, read=names(patch.read), written=names(patch.written))

    column_lineage = (
        replace(
            each,
            oddrn=name(each.oddrn),
            reads=tuple(replace(it, input_oddrn=name(it.input_oddrn)) for it in each.reads),
        )
        for each in batch.column_lineage
    )
    patches = tuple(map(renamed, batch.patches))
    return replace(batch, patches=patches, column_lineage=tuple(column_lineage))
