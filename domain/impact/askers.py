"""What a token may learn from the gate or of a group, which is all that a producer can read."""

from pyroaring import AbstractBitMap

from domain.access.session import Viewer
from domain.access.visibility import Sight, restricted_namespaces
from domain.state.store import Store
from model.access import Token


def sight_of(store: Store, token: Token) -> tuple[Sight, AbstractBitMap]:
    """With the entities that are hidden from it.

    An ingestion token is barred from every restricted namespace, but for the entities of its own
    sources: those that it lists, or else those in its namespace. Leave to report as any source
    makes none of them its own.
    """
    if token.user_id:
        sight = Viewer(store, token).sight
        return sight, sight.hidden.ids
    mirror = store.mirror
    sight, index = Sight(store, restricted_namespaces(mirror.records)), mirror.index
    if token.source_oddrns is None:
        own = set(mirror.sources_in([token.namespace_id] if token.namespace_id else ()))
    else:
        own = {each.id for each in map(mirror.records.sources.find, token.source_oddrns) if each}
    others = set(mirror.sources_in(sight.barred)) - own
    known = index.by_home.having(own)
    known |= index.by_referrer.having(own) - index.by_referrer.having(others)
    # An admin may have put one of them in a namespace that is not its source's.
    shared = {token.namespace_id, *(mirror.records.sources[each].namespace_id for each in own)}
    known -= index.by_assigned_namespace.having(sight.barred - shared)
    return sight, sight.hidden.ids - known
