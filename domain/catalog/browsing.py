"""Finding entities, and what lies around one."""

from itertools import islice

from pyroaring import BitMap

from domain.access.visibility import Sight
from domain.state.mirror import Mirror
from model.alerts import AlertFilter
from model.catalog import (
    Direction,
    Entity,
    EntityFilter,
    LineageEdge,
    LineageGraph,
    LineageNode,
)
from model.errors import Invalid, LimitExceeded
from model.paging import Page, PageRequest, page_by_name

MAX_LINEAGE_DEPTH = 1_000
MAX_LINEAGE_NODES = 2_000


def entities_matching(mirror: Mirror, wanted: EntityFilter | AlertFilter) -> BitMap | None:
    """Those of the filter's sources, namespaces, tags and owners. None if it names none."""
    index = mirror.index
    sets = [
        having(ids)
        for having, ids in (
            (index.by_home.having, wanted.source_ids),
            (mirror.in_namespaces, wanted.namespace_ids),
            (index.by_tag.having, wanted.tag_ids),
            (index.by_owner.having, wanted.owner_ids),
        )
        if ids
    ]
    return BitMap.intersection(*sets) if sets else None


def _by_name(entity: Entity) -> tuple[str, int]:
    return entity.name.casefold(), entity.id


def _page_of(sight: Sight, entity_ids: BitMap, request: PageRequest) -> Page[Entity]:
    entities = sight.entities(entity_ids - sight.store.mirror.index.deleted)
    return page_by_name(entities, request, _by_name)


def tests_of(sight: Sight, dataset: Entity, request: PageRequest) -> Page[Entity]:
    return _page_of(sight, sight.store.mirror.index.tests_by_dataset.having([dataset.id]), request)


def members_of(sight: Sight, group: Entity, request: PageRequest) -> Page[Entity]:
    """A membership may be stated by the group or by the member."""
    stated_by_members = sight.store.mirror.index.members_by_group.having([group.id])
    return _page_of(sight, stated_by_members | BitMap(group.member_ids), request)


def groups_of(sight: Sight, member: Entity, request: PageRequest) -> Page[Entity]:
    stated_by_groups = sight.store.mirror.index.groups_by_member.having([member.id])
    return _page_of(sight, stated_by_groups | BitMap(member.group_ids), request)


def search(sight: Sight, wanted: EntityFilter, request: PageRequest) -> Page[Entity]:
    mirror = sight.store.mirror
    ids = entities_matching(mirror, wanted)
    if ids is None:
        ids = BitMap(range(1, mirror.end.last_entity_id + 1))
    deleted = mirror.index.deleted
    merged = mirror.index.by_survivor.all()
    entities = sight.entities((ids & deleted) - merged if wanted.is_deleted else ids - deleted)
    for word in wanted.words:
        entities = [
            entity
            for entity in entities
            if word in entity.oddrn.casefold()
            or word in entity.name.casefold()
            or (entity.aliases and word in " ".join(entity.aliases).casefold())
        ]
    if wanted.kinds:
        entities = [entity for entity in entities if entity.kind in wanted.kinds]
    return page_by_name(entities, request, _by_name)


def _check_range(argument: str, value: int, least: int, most: int) -> None:
    if value < least:
        raise Invalid(f"`{argument}` must be at least {least}.", argument)
    if value > most:
        raise LimitExceeded(f"`{argument}` is {value:,}, and can be at most {most:,}.")


def lineage_around(
    sight: Sight, root: Entity, direction: Direction | None, depth: int, most_nodes: int
) -> LineageGraph:
    """The nearest entities first. A hidden entity ends its branch, as if it had none."""
    _check_range("depth", depth, 0, MAX_LINEAGE_DEPTH)
    _check_range("first", most_nodes, 1, MAX_LINEAGE_NODES)
    mirror = sight.store.mirror
    lineage, entities = mirror.lineage, mirror.records.entities
    walks = {
        -1 if way is Direction.UPSTREAM else 1: islice(
            lineage.walk(way, [root.id], sight.hidden.ids), 1, None
        )
        for way in ([direction] if direction else Direction)
    }
    distances, is_truncated = {root.id: 0}, False
    for hops in range(1, depth + 2):
        for sign, walk in walks.items():
            fresh = [each for each in next(walk, ()) if each not in distances]
            room = most_nodes - len(distances) if hops <= depth else 0
            distances.update(dict.fromkeys(fresh[:room], sign * hops))
            is_truncated |= len(fresh) > room
        if is_truncated:
            break
    edges = [
        LineageEdge(entities[source], entities[target])
        for source in distances
        for target in sorted(distances.keys() & lineage.neighbours(source, Direction.DOWNSTREAM))
    ]
    nodes = [LineageNode(entities[each], distance) for each, distance in distances.items()]
    return LineageGraph(nodes, edges, is_truncated)
