"""Lineage as it is kept in memory, held equal to plain recomputation."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from pyroaring import FrozenBitMap

from domain.catalog.index import CatalogIndex
from domain.catalog.lineage import Lineage
from model.catalog import Declaration, Direction, Entity, EntityKind
from tests.odd import START

IDS = st.integers(1, 8)
LINKS = st.lists(IDS, max_size=2, unique=True).map(tuple)
EDIT = st.tuples(IDS, LINKS, LINKS, st.sampled_from([None, None, None, START]))


def _plain_reach(entities, direction, seeds):
    live = {each for each in range(1, 9) if each not in entities or not entities[each].is_deleted}
    edges = {edge for entity in entities.values() for edge in entity.edges}
    if direction is Direction.UPSTREAM:
        edges = {(target, source) for source, target in edges}
    reach = set(seeds) & live
    while more := {to for start, to in edges if start in reach and to in live} - reach:
        reach |= more
    return reach, edges


@given(st.lists(st.lists(EDIT, min_size=1, max_size=3), max_size=12))
def test_a_kept_reach_equals_a_fresh_walk_and_paths_follow_edges(commits):
    index, entities = CatalogIndex(), {}
    lineage = Lineage(index.deleted)
    for edits in commits:
        for entity_id, inputs, outputs, deleted_at in edits:
            links = Declaration(1, 0, "", EntityKind.JOB, input_ids=inputs, output_ids=outputs)
            entity = Entity(entity_id, str(entity_id), declarations=(links,), deleted_at=deleted_at)
            index.move(entities.get(entity_id), entity)
            lineage.move(entities.get(entity_id), entity)
            entities[entity_id] = entity
        lineage.settle()
        for direction in Direction:
            for seeds in map(FrozenBitMap, ([1], [2, 3])):
                reach, edges = _plain_reach(entities, direction, seeds)
                assert set(lineage.reach(direction, seeds)) == reach
                for entity_id in reach:
                    path = lineage.path(direction, seeds, entity_id)
                    assert (path[0] in seeds, path[-1]) == (True, entity_id)
                    assert set(pairwise(path)) <= edges
