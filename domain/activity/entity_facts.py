"""The facts of an event that come from its entities: names, owners, tags and groups."""

from itertools import chain

from msgspec.structs import replace

from domain.catalog.relations import Relations
from domain.state.mirror import Mirror
from domain.state.records import Records
from model.activity import NO_FACTS, Facts
from model.catalog import Entity, EntityKind
from model.values import Ids


def _joined(*groups: Ids) -> Ids:
    return tuple(dict.fromkeys(chain(*groups)))


def _domains(among: list[Entity]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.name for each in among if each.kind is EntityKind.DOMAIN))


class EntityFacts:
    """Make it after the last edit."""

    def __init__(self, mirror: Mirror, draft: Records | None) -> None:
        self._records = draft or mirror.records
        self._relations = Relations(mirror, draft)
        self._known: dict[Ids, Facts] = {(): NO_FACTS}
        self._above: dict[int, list[Entity]] = {}

    def _ancestors(self, entity: Entity) -> list[Entity]:
        if entity.id not in self._above:
            found = {each.id: each for each in self._relations.groups_of(entity)}
            waiting = list(found.values())
            while waiting:
                fresh = [g for g in self._relations.groups_of(waiting.pop()) if g.id not in found]
                found.update((each.id, each) for each in fresh)
                waiting += fresh
            self._above[entity.id] = list(found.values())
        return self._above[entity.id]

    def _with_ancestors(self, groups: list[Entity]) -> list[Entity]:
        return [each for group in groups for each in (group, *self._ancestors(group))]

    def of(self, entity: Entity) -> Facts:
        """A test without owners or a domain of its own has those of its suites."""
        facts = Facts(
            name="" if entity.is_placeholder else entity.name,
            data_source_id=entity.home_id,
            environment=self._records.environment_of(entity),
            owner_ids=entity.owner_ids,
            tag_ids=entity.tag_ids,
            dataset_ids=entity.dataset_ids,
        )
        if groups := self._relations.groups_of(entity):
            above = self._with_ancestors(groups)
            suites = [each for each in groups if each.kind is EntityKind.TEST_SUITE]
            own = self._with_ancestors([each for each in groups if each not in suites])
            facts = replace(
                facts,
                owner_ids=facts.owner_ids or _joined(*(each.owner_ids for each in suites)),
                ancestor_ids=tuple(dict.fromkeys(each.id for each in above)),
                domains=_domains(own) or _domains(above),
            )
        if facts.dataset_ids and not facts.owner_ids:
            datasets = self._records.entities.each(facts.dataset_ids)
            facts = replace(facts, dataset_owner_ids=_joined(*(it.owner_ids for it in datasets)))
        return facts

    def of_ids(self, ids: Ids) -> Facts:
        if ids not in self._known:
            if len(ids) == 1:
                self._known[ids] = self.of(self._records.entities[ids[0]])
            else:
                entity, test = (self.of_ids((each,)) for each in ids)
                self._known[ids] = replace(
                    entity,
                    environment=test.environment,
                    owner_ids=_joined(entity.owner_ids, test.owner_ids),
                    tag_ids=_joined(entity.tag_ids, test.tag_ids),
                    ancestor_ids=_joined(entity.ancestor_ids, test.ancestor_ids),
                    domains=tuple(dict.fromkeys((*entity.domains, *test.domains))),
                )
        return self._known[ids]
