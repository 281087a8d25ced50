"""What belongs to what, with the edits of a change that has yet to commit."""

from functools import cached_property

from domain.catalog.index import CatalogIndex
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.catalog import Entity, EntityKind


class Relations:
    """Deleted entities are left out. Make it after the last edit."""

    def __init__(self, mirror: Mirror, draft: Records | None = None) -> None:
        self._mirror = mirror
        self._drafted = draft.entities.drafted if draft else ()
        self._entities = (draft or mirror.records).entities

    @cached_property
    def _drafted_index(self) -> CatalogIndex:
        drafted = CatalogIndex()
        for entity in self._drafted:
            if entity.declarations and (
                entity.dataset_ids or entity.member_ids or entity.group_ids
            ):
                drafted.move(None, entity)
        return drafted

    def _naming(self, entity: Entity, grouping: str, attribute: str) -> list[int]:
        """Those whose `attribute` holds the entity."""
        stored = getattr(self._mirror.index, grouping).of(entity.id)
        drafted = getattr(self._drafted_index, grouping).of(entity.id)
        if not (stored or drafted):
            return []
        was = self._mirror.records.entities
        return [
            other.id
            for other in self._entities.each(stored | drafted)
            if other is was.get(other.id) or entity.id in getattr(other, attribute)
        ]

    def _live(self, *ids: int) -> list[Entity]:
        if not ids:
            return []
        return [each for each in self._entities.each(sorted(set(ids))) if not each.is_deleted]

    def tests_of(self, dataset: Entity) -> list[Entity]:
        return self._live(*self._naming(dataset, "tests_by_dataset", "dataset_ids"))

    def members_of(self, group: Entity) -> list[Entity]:
        return self._live(*group.member_ids, *self._naming(group, "members_by_group", "group_ids"))

    def groups_of(self, member: Entity, *kinds: EntityKind) -> list[Entity]:
        ids = (*member.group_ids, *self._naming(member, "groups_by_member", "member_ids"))
        groups = self._live(*ids)
        return [group for group in groups if group.kind in kinds] if kinds and groups else groups
