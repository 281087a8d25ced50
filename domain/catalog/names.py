"""Which known entity a new name means. Pure rules."""

from collections.abc import Iterator, Sequence

from domain.state.records import Records
from model.catalog import Entity, PrefixMapping
from model.shapes import Patch
from model.table_names import TableName, table_name


def with_mapped(name: str, mappings: Sequence[PrefixMapping]) -> tuple[str, ...]:
    """The name, and what the longest prefix that fits makes of it."""
    fitting = mappings and [each for each in mappings if name.startswith(each.prefix)]
    if not fitting:
        return (name,)
    longest = max(fitting, key=lambda each: len(each.prefix))
    return name, longest.replacement + name.removeprefix(longest.prefix)


def _hosts(entity: Entity, relation: str) -> set[str]:
    tables = filter(None, map(table_name, entity.names))
    return {each.host for each in tables if each.host and each.relation == relation}


def _preferred(
    records: Records, table: TableName, tables: list[Entity], environment: str | None
) -> Iterator[list[Entity]]:
    """Groups of candidates, best first. A guess is made only between a host and no host."""
    hosts = {each.id: _hosts(each, table.relation) for each in tables}
    hosted, unhosted = ([e for e in tables if bool(hosts[e.id]) is has] for has in (True, False))

    def of(wanted: str | None, among: list[Entity]) -> list[Entity]:
        return [each for each in among if records.environment_of(each) == wanted]

    if not table.host:
        yield of(environment, unhosted)
        yield of(environment, hosted)
        yield of(None, hosted)
        return
    yield [each for each in hosted if table.host in hosts[each.id]][:1]
    if not of(environment, hosted):
        yield of(environment, unhosted)
        yield [] if environment else unhosted


def meant_by(
    records: Records, name: str, environment: str | None, besides: int | None = None
) -> Entity | None:
    """None unless one entity is, other than that with the id `besides`."""
    names = with_mapped(name, records.preferences.prefix_mappings)
    for each in names:
        if (found := records.entities.find(each)) and found.id != besides:
            return found
    for table in filter(None, map(table_name, reversed(names))):
        tables = [
            each for each in records.entities.of_relation(table.relation) if each.id != besides
        ]
        for group in _preferred(records, table, tables, environment) if tables else ():
            if group:
                return group[0] if len(group) == 1 else None
    return None


def may_join_names(records: Records, patch: Patch, environment: str | None) -> bool:
    """Outside production, a symlink or a rename counts only among the environment's own tables."""
    if environment is None:
        return True
    names = filter(None, (patch.shape.oddrn, patch.former_name, *patch.aliases))
    meant = filter(None, (meant_by(records, name, environment) for name in names))
    return all(records.environment_of(each) == environment for each in meant)


def aliases_left_to(records: Records, patch: Patch, environment: str | None) -> tuple[str, ...]:
    """Without those that mean an entity from which the patch says that its own is distinct."""
    if not may_join_names(records, patch, environment):
        return ()
    prefix, own = patch.distinct_under, {patch.shape.oddrn, patch.former_name}
    if prefix is None:
        return patch.aliases

    def is_left(alias: str) -> bool:
        meant = meant_by(records, alias, environment)
        claims = {name for name in meant.names if name.startswith(prefix)} if meant else set()
        return not claims or not claims.isdisjoint(own)

    return tuple(filter(is_left, patch.aliases))
