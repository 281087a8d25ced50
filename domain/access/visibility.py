"""The one rule of who may learn of what."""

from collections.abc import Iterable
from typing import TypeVar

from pyroaring import BitMap

from domain.state.mirror import Mirror
from domain.state.records import Records
from domain.state.store import Store
from model.access import Role, User
from model.alerts import Alert
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.entity_sets import NO_ENTITIES, EntitySet
from model.halts import MaintenanceWindow
from model.shapes import Finding

# The restricted namespaces that someone may not see into.
Barred = frozenset[int]
Seen = TypeVar("Seen", bound=Entity | DataSource | Namespace | Owner | Tag | MaintenanceWindow)


def restricted_namespaces(records: Records) -> Barred:
    return frozenset(namespace.id for namespace in records.namespaces if namespace.is_restricted)


def barred_for(records: Records, user: User) -> Barred:
    if user.role is Role.ADMIN:
        return frozenset()
    acts_for = set(user.owner_ids)
    return frozenset(
        namespace.id
        for namespace in records.namespaces
        if namespace.is_restricted and acts_for.isdisjoint(namespace.owner_ids)
    )


def hidden_entities(mirror: Mirror, barred: Barred) -> EntitySet:
    """What lies in those namespaces, the homeless placeholders that they name, and their tests.

    A reported suite is hidden with the last of its tests, since its name tells of them.
    """
    if not barred:
        return NO_ENTITIES

    def compute() -> BitMap:
        index = mirror.index
        referred = index.by_referrer.having(mirror.sources_in(barred))
        hidden = mirror.in_namespaces(barred) | (referred - index.by_assigned_namespace.all())
        hidden |= index.tests_by_dataset.having(hidden)
        hidden |= index.by_survivor.having(hidden)
        members = ((suite, index.members_by_group.having([suite])) for suite in index.suites)
        return hidden | BitMap(suite for suite, tests in members if tests and tests <= hidden)

    return mirror.entity_set(("hidden", barred), compute)


def restricting(mirror: Mirror, entity_id: int) -> list[int]:
    """The namespaces from outside which the entity is hidden."""
    each_alone = (frozenset({each}) for each in sorted(restricted_namespaces(mirror.records)))
    return [min(it) for it in each_alone if entity_id in hidden_entities(mirror, it).ids]


class Sight:
    """What can be seen from outside some namespaces. It knows nothing else of the viewer."""

    def __init__(self, store: Store, barred: Barred) -> None:
        self.store = store
        self.barred = barred

    @property
    def hidden(self) -> EntitySet:
        return hidden_entities(self.store.mirror, self.barred)

    def sees_alert(self, alert: Alert) -> bool:
        """An alert is hidden with its entity, and with its test."""
        hidden, last_id = self.hidden.ids, self.store.mirror.end.last_alert_id
        return alert.id <= last_id and not (
            alert.entity_id in hidden or (alert.test_id or 0) in hidden
        )

    def sees(
        self, thing: Entity | DataSource | Namespace | Owner | Tag | MaintenanceWindow
    ) -> bool:
        if not self.barred:
            return True
        mirror = self.store.mirror
        match thing:
            case Entity():
                return thing.id not in self.hidden.ids
            case Namespace():
                return thing.id not in self.barred
            case DataSource():
                return thing.namespace_id not in self.barred
            case Owner() | Tag():
                # A name that only hidden entities bear, or once bore, would tell of them.
                grouping = mirror.index.by_tag if isinstance(thing, Tag) else mirror.index.by_owner
                bearers = grouping.having([thing.id])
                return not bearers.issubset(self.hidden.ids) or (
                    not bearers and any(thing.id in user.owner_ids for user in mirror.records.users)
                )
            case MaintenanceWindow(target=target):
                records = mirror.records
                return bool(
                    self.only(records.sources.get(target.source_id))
                    or self.only(records.tags.get(target.tag_id))
                    or self.only(records.entities.get(target.root_id))
                )

    def sees_all(self, entity_ids: Iterable[int]) -> bool:
        hidden = self.hidden.ids
        return not any(each in hidden for each in entity_ids)

    def only(self, thing: Seen | None) -> Seen | None:
        return thing if thing is not None and (not self.barred or self.sees(thing)) else None

    def entities(self, entity_ids: Iterable[int]) -> list[Entity]:
        hidden, entities = self.hidden.ids, self.store.mirror.records.entities
        return [entities[entity_id] for entity_id in entity_ids if entity_id not in hidden]

    def unhealthy_sources_of(self, entity_ids: Iterable[int]) -> list[DataSource]:
        """The sources that describe these entities and are not reporting, so may know of more."""
        records = self.store.mirror.records
        unhealthy = {
            each.id
            for each in records.source_healths
            if each.failure_count and records.is_unhealthy(each.id)
        }
        if not unhealthy:
            return []
        entities = records.entities.each(entity_ids)
        involved = {each.source_id for entity in entities for each in entity.declarations}
        involved.update(entity.home_id for entity in entities if entity.home_id)
        return list(filter(self.sees, records.sources.each(sorted(unhealthy & involved))))

    def findings(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        hidden = self.hidden.ids
        return tuple(finding for finding in findings if (finding.entity_id or 0) not in hidden)
