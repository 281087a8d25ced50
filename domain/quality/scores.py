"""Reading quality scores and their history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from domain.access.visibility import Sight
from domain.catalog.relations import Relations
from domain.quality import score_rules
from model.catalog import Entity
from model.paging import Instant, Page, PageRequest
from model.quality import CheckState, QualityPoint
from model.values import END_OF_TIME
from persistence import quality
from persistence.database import Sql


class Measured(NamedTuple):
    score: float | None
    credits: score_rules.Credits
    failing: tuple[CheckState, ...]


async def measure(sql: Sql, relations: Relations, entities: Sequence[Entity]) -> list[Measured]:
    checks = [score_rules.checks_of(relations, entity) for entity in entities]
    found = await quality.check_states(sql, {each for ids in checks for each in ids})
    states, measured = {each.test_id: each for each in found}, []
    for entity, ids in zip(entities, checks, strict=True):
        credits = score_rules.credits_of(entity, ids, states)
        failing = tuple(states[each] for each in ids if each in states and states[each].is_failing)
        measured.append(Measured(score_rules.score_of(entity, credits), credits, failing))
    return measured


async def scores_of(sight: Sight, entities: Sequence[Entity]) -> list[float | None]:
    store = sight.store
    measured = await measure(store.database.readers, Relations(store.mirror), entities)
    return [each.score for each in measured]


async def history_pages(
    sight: Sight, entity_ids: Sequence[int], request: PageRequest
) -> list[Page[QualityPoint]]:
    before: datetime = (request.start(tuple[Instant]) or (END_OF_TIME,))[0]
    found = defaultdict(list)
    sql = sight.store.database.readers
    for point in await quality.histories(sql, entity_ids, before, request.limit):
        found[point.entity_id].append(point)
    return [Page(request, found[each], lambda point: (point.at,)) for each in entity_ids]
