"""An entity's home is the data source that gives it its name and namespace."""

from collections.abc import Sequence

from domain.state.change import Change
from domain.state.records import Records
from model.catalog import DataSource, Entity


def source_above(records: Records, oddrn: str) -> DataSource | None:
    """The source whose ODDRN is the longest path prefix of this one."""
    find, end = records.sources.find, len(oddrn)
    while end > 1:
        if source := find(oddrn[: end + 1]) or find(oddrn[:end]):
            return source
        end = oddrn.rfind("/", 0, end)
    return None


def refer_to(change: Change, oddrn: str, referrer_id: int | None) -> Entity:
    """The entity with this ODDRN, which becomes a placeholder if it is unknown."""
    entity = change.records.entities.find(oddrn)
    if entity is None:
        home = source_above(change.records, oddrn)
        entity = change.edit(Entity(change.new_entity_id(), oddrn, home.id if home else None))
    if entity.home_id is None and referrer_id and referrer_id not in entity.referrer_ids:
        entity = change.edit(entity, referrer_ids=(*entity.referrer_ids, referrer_id))
    return entity


def move_under(change: Change, sources: Sequence[DataSource]) -> None:
    """Give new sources the entities that lie beneath them."""
    records = change.records
    prefixes = tuple(source.oddrn for source in sources)
    for entity in [each for each in records.entities if each.oddrn.startswith(prefixes)]:
        home = source_above(records, entity.oddrn)
        if home is None or home.id == entity.home_id:
            continue
        was_in = records.namespace_of(entity)
        moved = change.edit(entity, home_id=home.id, referrer_ids=())
        # Only an admin takes anything out of a restricted namespace.
        if was_in and was_in.is_restricted and records.namespace_of(moved) != was_in:
            change.edit(moved, assigned_namespace_id=was_in.id)
