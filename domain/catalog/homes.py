"""An entity's home is the data source that gives it its name and namespace."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

from msgspec.structs import replace

from domain.catalog.index import sole_environment
from domain.catalog.names import meant_by, with_mapped
from domain.state.change import Change
from domain.state.records import Records
from model.catalog import DataSource, Direction, Entity
from model.environments import environment_of, in_environment, split_environment


def source_above(records: Records, oddrn: str) -> DataSource | None:
    """The source whose ODDRN is the longest path prefix of this one, in its environment if any."""
    oddrn, environment = split_environment(oddrn)
    find, end = records.sources.find, len(oddrn)
    while end > 1:
        with_slash, without = oddrn[: end + 1], oddrn[:end]
        if environment:
            own = [find(in_environment(each, environment)) for each in (with_slash, without)]
            source = own[0] or find(with_slash) or own[1] or find(without)
        else:
            source = find(with_slash) or find(without)
        if source:
            return source
        end = oddrn.rfind("/", 0, end)
    return None


def _source_above_any(records: Records, names: Iterable[str]) -> DataSource | None:
    return next(filter(None, (source_above(records, each) for each in names)), None)


def _rehome(change: Change, entity: Entity) -> Entity:
    records = change.records
    home = _source_above_any(records, entity.names)
    if home is None or home.id == entity.home_id:
        return entity
    was_in = records.namespace_of(entity)
    moved = change.edit(entity, home_id=home.id, referrer_ids=())
    # Only an admin takes anything out of a restricted namespace.
    if was_in and was_in.is_restricted and records.namespace_of(moved) != was_in:
        return change.edit(moved, assigned_namespace_id=was_in.id)
    return moved


def add_names(change: Change, entity: Entity, names: Iterable[str]) -> Entity:
    """Those that no entity has yet."""
    mappings, find = change.records.preferences.prefix_mappings, change.records.entities.find
    spelt = dict.fromkeys(each for name in names for each in with_mapped(name, mappings))
    fresh = [each for each in spelt if find(each) is None]
    if not fresh:
        return entity
    entity = change.edit(entity, aliases=(*entity.aliases, *fresh))
    # Or a token could make a restricted table its own by naming it under its source.
    namespace = change.records.namespace_of(entity)
    return entity if namespace and namespace.is_restricted else _rehome(change, entity)


def recognise(change: Change, name: str) -> Entity | None:
    """The entity that has this name, or that it means and then has as an alias."""
    records = change.records
    entity = records.entities.find(name)
    if entity is None and (meant := meant_by(records, name, change.environment)):
        entity = add_names(change, meant, [name])
    if entity is None or not entity.is_deleted or change.environment or environment_of(name):
        return entity
    # Another environment's deletion of a table does not hold for production.
    if records.environment_of(entity):
        return change.edit(entity, deleted_at=None)
    return entity


def restore(change: Change, entity: Entity, seen_at: datetime) -> None:
    """If it was seen since its deletion. Outside production, only what is the environment's own."""
    if entity.deleted_at and seen_at > entity.deleted_at:
        its_own = sole_environment(entity) or change.records.environment_of(entity)
        if change.environment in (None, its_own):
            change.edit(entity, deleted_at=None)


def home_of(records: Records, oddrn: str) -> DataSource | None:
    entity = records.entities.find(oddrn)
    return records.sources.get(entity.home_id) if entity else source_above(records, oddrn)


def refer_to(change: Change, oddrn: str, referrer_id: int | None) -> Entity:
    """The entity with this ODDRN, which becomes a placeholder if it is unknown."""
    entity = recognise(change, oddrn)
    if entity is None:
        home = source_above(change.records, oddrn)
        entity = change.edit(Entity(change.new_entity_id(), oddrn, home.id if home else None))
        if change.records.preferences.prefix_mappings:
            entity = add_names(change, entity, [oddrn])
    if entity.home_id is None and referrer_id and referrer_id not in entity.referrer_ids:
        entity = change.edit(entity, referrer_ids=(*entity.referrer_ids, referrer_id))
    return entity


def refer_to_job(change: Change, oddrn: str, source_id: int | None) -> Entity:
    """Reporting the runs of a job that has no home gives it one."""
    job = refer_to(change, oddrn, None)
    if job.home_id is None and source_id:
        return change.edit(job, home_id=source_id, referrer_ids=())
    return job


def forget_references(change: Change, source_id: int, entity_ids: Iterable[int]) -> None:
    """A source that no longer names a placeholder stops restricting it, unless it was the last."""
    entities, index, lineage = change.records.entities, change.mirror.index, change.mirror.lineage
    for entity in entities.each(entity_ids):
        if source_id not in entity.referrer_ids or len(entity.referrer_ids) == 1:
            continue
        groupings = (index.tests_by_dataset, index.groups_by_member, index.members_by_group)
        near = chain(
            *(lineage.neighbours(entity.id, way) for way in Direction),
            *(grouping.having([entity.id]) for grouping in groupings),
        )
        said = (
            each.declaration_by(source_id) for each in chain(entities.each(near), entities.drafted)
        )
        if not any(declaration and entity.id in declaration.linked_ids for declaration in said):
            rest = tuple(each for each in entity.referrer_ids if each != source_id)
            change.edit(entity, referrer_ids=rest)


def restricted_around(records: Records, oddrn: str) -> int | None:
    """The restricted namespace that a new data source with this ODDRN would lie within."""
    above = source_above(records, oddrn)
    enclosing = records.namespaces.get(above.namespace_id) if above else None
    return enclosing.id if enclosing and enclosing.is_restricted else None


def move_under(change: Change, sources: Sequence[DataSource]) -> None:
    """Give new sources the entities that lie beneath them."""
    records = change.records
    prefixes = tuple(split_environment(source.oddrn)[0] for source in sources)
    for entity in list(records.entities):
        is_beneath = entity.oddrn.startswith(prefixes) or (
            entity.aliases and any(each.startswith(prefixes) for each in entity.aliases)
        )
        if is_beneath and not entity.merged_into_id:
            _rehome(change, entity)
    for source in sources:
        if source.namespace_id:
            share_namespace(change, source)


def share_namespace(change: Change, source: DataSource) -> None:
    """A source's other environments are in the namespace of its production."""
    for twin in list(change.records.sources):
        if twin.environment and split_environment(twin.oddrn)[0] == source.oddrn:
            change.save(replace(twin, namespace_id=source.namespace_id))
