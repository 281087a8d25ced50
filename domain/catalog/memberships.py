"""What a token may learn of a group's members."""

from domain.catalog.homes import home_of
from domain.catalog.relations import Relations
from domain.impact.askers import sight_of
from domain.state.store import Store
from model.access import Token
from model.catalog import Entity
from model.errors import Forbidden


def declared_members(store: Store, token: Token, group_oddrn: str) -> list[Entity]:
    """An ingestion token must cover the group's home, and sees no more than the gate tells it."""
    records = store.mirror.records
    home, group = home_of(records, group_oddrn), records.entities.find(group_oddrn)
    if not token.covers(home.oddrn if home else None):
        raise Forbidden("This token does not cover the data source that this group belongs to.")
    _, hidden = sight_of(store, token)
    if group is None or group.is_deleted or group.id in hidden:
        return []
    members = Relations(store.mirror).members_of(group)
    return [each for each in members if each.id not in hidden and not each.is_placeholder]
