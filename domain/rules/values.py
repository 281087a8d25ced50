"""An event's values for each kind of condition. A condition holds if it lists any of them."""

from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from itertools import accumulate

from domain.state.records import Records
from model.activity import Aspect, RuleSource
from model.catalog import Entity, EntityKind
from model.environments import PRODUCTION
from model.events import EventHead
from model.ids import public_id
from model.rules import YES
from model.rules import ConditionKind as By

EVERYONE = "all"
# The parts of an ODDRN that say where a service runs, and are no part of a dotted name.
_PLACES = frozenset({"host", "cloud", "account", "region"})
_OF_PEOPLE = (RuleSource.TASK, RuleSource.CONVERSATION)
_Values = Collection[str]


def dotted(oddrn: str) -> str:
    """//postgresql/host/db/databases/shop/schemas/sales/tables/orders gives shop.sales.orders."""
    parts = oddrn.split("/")[3:]
    pairs = zip(parts[::2], parts[1::2], strict=False)
    return ".".join([value for key, value in pairs if key not in _PLACES])


def _levels(path: str, separator: str) -> Iterable[str]:
    return accumulate(path.split(separator), lambda above, part: above + separator + part)


@lru_cache(maxsize=20_000)
def names_above(oddrn: str, name: str) -> frozenset[str]:
    """Each name that covers it: a whole level of its ODDRN, of its dotted path or of its name."""
    own = name or oddrn.rpartition("/")[2]
    return frozenset([*_levels(oddrn, "/"), *_levels(dotted(oddrn), "."), *_levels(own, ".")])


def _covering(entity: Entity) -> frozenset[str]:
    names = names_above(entity.oddrn, "" if entity.is_placeholder else entity.name)
    return names.union(*(names_above(each, "") for each in entity.aliases))


def _exact(entities: Iterable[Entity]) -> list[str]:
    return [
        name
        for each in entities
        for name in (
            *each.names,
            *map(dotted, each.names),
            each.oddrn.rpartition("/")[2] if each.is_placeholder else each.name,
        )
    ]


def _entity_names(records: Records, event: EventHead) -> _Values:
    """A test lies beneath its suites and its datasets."""
    facts, entities = event.facts, records.entities
    own = entities.get(event.entity_id) or records.sources.get(facts.data_source_id)
    if own is None:
        return (facts.name,)
    names = names_above(own.oddrn, facts.name)
    if isinstance(own, Entity) and own.aliases:
        names |= _covering(own)
    others = (*facts.ancestor_ids, *facts.dataset_ids, *filter(None, [event.test_id]))
    return names.union(*map(_covering, entities.each(others))) if others else names


def _statuses_in_suites(records: Records, event: EventHead) -> _Values:
    groups = records.entities.each(event.facts.ancestor_ids) if event.facts.statuses else ()
    names = _exact(each for each in groups if each.kind is EntityKind.TEST_SUITE)
    return [f"{status}:{name}" for status in event.facts.statuses for name in names]


def _mentioned(records: Records, event: EventHead) -> _Values:
    """A team is mentioned when someone who acts for it is."""
    users = records.users.each(event.facts.mentioned_ids)
    teams = (each.name for user in users for each in records.owners.each(user.owner_ids))
    return [
        *(user.name for user in users),
        *teams,
        *event.facts.mentioned_names,
        *([EVERYONE] if event.facts.incident_id or event.source in _OF_PEOPLE else ()),
    ]


def _updaters(records: Records, event: EventHead) -> _Values:
    actor = records.actor(event.actor_id)
    return [*filter(None, (actor.name if actor else None, event.facts.author))]


def _schema_changed(records: Records, event: EventHead) -> _Values:
    is_container = event.source is RuleSource.CONTAINER
    watched = (Aspect.PARENT, Aspect.MEMBERS) if is_container else (Aspect.COLUMNS,)
    return [YES] * any(each in watched for each in event.facts.aspects)


def _data_sources(records: Records, event: EventHead) -> _Values:
    source = records.sources.get(event.facts.data_source_id)
    return (source.name, source.oddrn) if source else ()


def _entity_ids(records: Records, event: EventHead) -> _Values:
    entities = records.entities.each(event.entity_ids)
    return [name for each in entities for name in (public_id(Entity, each.id), *each.names)]


def _datasets(records: Records, event: EventHead) -> _Values:
    return _exact(records.entities.each(event.facts.dataset_ids))


# In the order in which they usually narrow, most first.
VALUES: dict[By, Callable[[Records, EventHead], _Values]] = {
    By.ENTITY_IDS: _entity_ids,
    By.TABLE_NAMES: _datasets,
    By.TARGET_NAMES: _datasets,
    By.ENTITY_NAMES: _entity_names,
    By.MENTIONED_NAMES: _mentioned,
    By.OWNER_NAMES: lambda records, e: [records.owners[each].name for each in e.facts.owner_ids],
    By.TAG_NAMES: lambda records, e: [records.tags[each].name for each in e.facts.tag_ids],
    By.DOMAIN_NAMES: lambda _, e: e.facts.domains,
    By.RUN_STATUSES_IN_SUITES: _statuses_in_suites,
    By.UPDATER_NAMES: _updaters,
    By.DATA_SOURCES: _data_sources,
    By.ALERT_TYPES: lambda _, e: [e.facts.alert_type] if e.facts.alert_type else [],
    By.METADATA_CHANGES: lambda _, e: e.facts.aspects,
    By.SCHEMA_CHANGED: _schema_changed,
    By.METRICS_UPDATED: lambda _, e: [YES] * (Aspect.METRICS in e.facts.aspects),
    By.EVENT_TYPES: lambda _, e: e.kinds,
    By.SEVERITIES: lambda _, e: [e.facts.severity] if e.facts.severity else [],
    By.RUN_STATUSES: lambda _, e: e.facts.statuses,
    By.ENVIRONMENTS: lambda _, e: [e.facts.environment or PRODUCTION],
    By.IS_BOT: lambda _, e: [YES] * e.facts.is_bot,
}
