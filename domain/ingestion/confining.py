"""A limited token gives no owners or tags to another source's entity.

An owner may work an entity and is told of it in the default channels' place, and a tag can put it
in a maintenance window. So either would let the token reach beyond its sources.
"""

from msgspec.structs import replace

from domain.catalog.sources import is_anothers
from domain.ingestion.slices import Slice
from domain.state.records import Records
from model.access import Token
from model.shapes import Patch, Shape
from model.values import digest


def confine(records: Records, token: Token, part: Slice) -> None:
    if token.source_oddrns is None:
        return

    def confined(shape: Shape, *other_names: str | None) -> Shape:
        names = filter(None, (shape.oddrn, *other_names))
        if (shape.owners or shape.tags) and any(is_anothers(records, token, it) for it in names):
            return replace(shape, owners=(), tags=())
        return shape

    def confined_patch(patch: Patch) -> Patch:
        return replace(patch, shape=confined(patch.shape, patch.former_name, *patch.aliases))

    for n, (given, _) in enumerate(part.shapes):
        if (shape := confined(given)) is not given:
            part.shapes[n] = shape, digest(shape)
    part.patches = [*map(confined_patch, part.patches)]
    if event := part.catalog_event:
        part.catalog_event = replace(event, background=tuple(map(confined_patch, event.background)))
