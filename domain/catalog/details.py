"""What is stored of entities beyond the mirror: their shapes and their runs."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from msgspec.structs import astuple, replace

from domain.access.visibility import Sight
from model.catalog import Entity
from model.paging import BigInteger, Instant, Page, PageRequest
from model.runs import Run
from model.shapes import Shape
from model.values import END_OF_TIME
from persistence import runs, shapes


def _as_seen(sight: Sight, entity: Entity, shape: Shape | None) -> Shape | None:
    """SQL and metadata name what an entity is linked to, so they go when any of that is hidden."""
    linked = {*(end for edge in entity.edges for end in edge), *entity.member_ids}
    if shape and shape.relationship:
        ends = map(sight.store.mirror.records.entities.find, astuple(shape.relationship))
        linked.update(end.id for end in ends if end)
    if shape and any(each in sight.hidden.ids for each in linked):
        return replace(shape, sql=None, metadata=None)
    return shape


async def shapes_of(sight: Sight, entities: Sequence[Entity]) -> list[Shape | None]:
    """Each as its home declares it, else as its first source does."""
    stored = await shapes.of_entities(sight.store.database.readers, [each.id for each in entities])
    by_key = {(each.entity_id, each.source_id): each.shape for each in stored}
    return [
        _as_seen(sight, entity, by_key.get((entity.id, main.source_id)))
        if (main := entity.main_declaration)
        else None
        for entity in entities
    ]


async def run_pages(sight: Sight, job_ids: Sequence[int], request: PageRequest) -> list[Page[Run]]:
    before = request.start(tuple[Instant, BigInteger]) or (END_OF_TIME, 0)
    found = defaultdict(list)
    for run in await runs.histories(sight.store.database.readers, job_ids, before, request.limit):
        found[run.job_id].append(run)
    return [Page(request, found[each], attrgetter("ran_at", "key")) for each in job_ids]
