"""Sets of entity ids by owner, tag, source and namespace, kept in step with the entities."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from operator import attrgetter

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from model.catalog import Entity, EntityKind
from model.environments import environment_of
from model.table_names import lacks_host
from model.values import Ids

_NONE = FrozenBitMap()


def _optional(key: int | None) -> Ids:
    return () if key is None else (key,)


def sole_environment(entity: Entity) -> str | None:
    """Of a job, a test or a group outside production. A table may be shared."""
    environment = environment_of(entity.oddrn)
    return None if environment is None or lacks_host(entity.oddrn) else environment


class Grouping:
    """For each key, the entities that have it. For keys that many entities share."""

    def __init__(self, keys_of: Callable[[Entity], Ids]) -> None:
        self._keys_of = keys_of
        self._members: defaultdict[int, BitMap] = defaultdict(BitMap)

    def move(self, before: Entity | None, after: Entity) -> None:
        for key in self._keys_of(before) if before else ():
            self._members[key].discard(after.id)
        for key in self._keys_of(after):
            self._members[key].add(after.id)

    def of(self, key: int) -> AbstractBitMap:
        """Valid until the next change."""
        return self._members.get(key, _NONE)

    def having(self, keys: Iterable[int]) -> BitMap:
        return BitMap.union(BitMap(), *(self._members[key] for key in keys if key in self._members))

    def all(self) -> BitMap:
        return self.having(self._members)


class CatalogIndex:
    def __init__(self) -> None:
        self.deleted = BitMap()
        self.suites = BitMap()
        # The jobs, tests and groups outside production.
        self._by_environment: defaultdict[str, BitMap] = defaultdict(BitMap)
        self.by_home = Grouping(lambda entity: _optional(entity.home_id))
        self.by_referrer = Grouping(attrgetter("referrer_ids"))
        self.by_owner = Grouping(attrgetter("owner_ids"))
        self.by_tag = Grouping(attrgetter("tag_ids"))
        self.by_assigned_namespace = Grouping(lambda it: _optional(it.assigned_namespace_id))
        self.by_survivor = Grouping(lambda entity: _optional(entity.merged_into_id))
        self.tests_by_dataset = Grouping(attrgetter("dataset_ids"))
        self.groups_by_member = Grouping(attrgetter("member_ids"))
        self.members_by_group = Grouping(attrgetter("group_ids"))
        self._groupings = [each for each in vars(self).values() if isinstance(each, Grouping)]

    def move(self, before: Entity | None, after: Entity) -> None:
        for grouping in self._groupings:
            grouping.move(before, after)
        if environment := sole_environment(after):
            self._by_environment[environment].add(after.id)
        (self.deleted.add if after.is_deleted else self.deleted.discard)(after.id)
        (self.suites.add if after.kind is EntityKind.TEST_SUITE else self.suites.discard)(after.id)

    def of_other_environments(
        self, wanted: Container[str | None], drafted: Iterable[Entity] = ()
    ) -> BitMap:
        """What a walk of lineage must not cross. Production's jobs are never among them."""
        others = (ids for name, ids in self._by_environment.items() if name not in wanted)
        new = (each.id for each in drafted if (it := sole_environment(each)) and it not in wanted)
        return BitMap.union(BitMap(new), *others, BitMap())
