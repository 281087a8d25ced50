"""From what clients write to the filters of the model."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol, TypeVar

from model.alerts import AlertFilter, AlertStatus, AlertType
from model.catalog import DataSource, Entity, EntityFilter, EntityKind, Namespace, Owner, Tag
from model.environments import environment_named
from model.errors import Invalid, LimitExceeded
from model.ids import Node, parse_id
from model.incidents import Incident
from model.severity import Severity
from model.text import MAX_NAME, clean
from model.values import Ids

MAX_LIST = 1_000
_LISTS = {
    "statuses": "statuses",
    "types": "types",
    "severities": "severities",
    "environments": "environments",
    "entity_ids": "entityIds",
    "incident_ids": "incidentIds",
    "data_source_ids": "dataSourceIds",
    "namespace_ids": "namespaceIds",
    "tag_ids": "tagIds",
    "owner_ids": "ownerIds",
}

T = TypeVar("T")


class GroupsInput(Protocol):
    @property
    def data_source_ids(self) -> Sequence[str] | None: ...
    @property
    def namespace_ids(self) -> Sequence[str] | None: ...
    @property
    def tag_ids(self) -> Sequence[str] | None: ...
    @property
    def owner_ids(self) -> Sequence[str] | None: ...


class _SearchInput(GroupsInput, Protocol):
    @property
    def search(self) -> str | None: ...


class AlertFilterInput(_SearchInput, Protocol):
    statuses: list[AlertStatus] | None
    types: list[AlertType] | None
    severities: list[Severity] | None
    environments: list[str] | None
    since: datetime | None
    until: datetime | None

    @property
    def entity_ids(self) -> Sequence[str] | None: ...
    @property
    def incident_ids(self) -> Sequence[str] | None: ...


class EntityFilterInput(_SearchInput, Protocol):
    kinds: list[EntityKind] | None
    is_deleted: bool


def distinct(values: Sequence[T] | None) -> tuple[T, ...]:
    if values and len(values) > MAX_LIST:
        raise LimitExceeded(f"A list in a filter holds at most {MAX_LIST:,} values.")
    return tuple(dict.fromkeys(values or ()))


def ids_in(node_type: type[Node], public_ids: Sequence[str] | None) -> Ids:
    return tuple(parse_id(node_type, each) for each in distinct(public_ids))


def words(search: str | None) -> tuple[str, ...]:
    if search and len(search) > MAX_NAME:
        raise LimitExceeded(f"`search` holds at most {MAX_NAME} characters.")
    return distinct(clean(search, MAX_NAME).casefold().split()) if search else ()


def alert_filter(given: AlertFilterInput | None) -> AlertFilter:
    if given is None:
        return AlertFilter()
    return AlertFilter(
        statuses=distinct(given.statuses),
        types=distinct(given.types),
        severities=distinct(given.severities),
        environments=tuple(map(environment_named, distinct(given.environments))),
        since=given.since,
        until=given.until,
        entity_ids=ids_in(Entity, given.entity_ids),
        incident_ids=ids_in(Incident, given.incident_ids),
        source_ids=ids_in(DataSource, given.data_source_ids),
        namespace_ids=ids_in(Namespace, given.namespace_ids),
        tag_ids=ids_in(Tag, given.tag_ids),
        owner_ids=ids_in(Owner, given.owner_ids),
        words=words(given.search),
    )


def alert_filter_for_change(given: AlertFilterInput) -> AlertFilter:
    """An empty list is more likely an empty selection than a wish to change everything."""
    for attribute, name in _LISTS.items():
        if getattr(given, attribute) == []:
            raise Invalid("An empty list would match everything. Leave it out.", "filter", name)
    return alert_filter(given)


def entity_filter(given: EntityFilterInput | None) -> EntityFilter:
    if given is None:
        return EntityFilter()
    return EntityFilter(
        words=words(given.search),
        kinds=distinct(given.kinds),
        source_ids=ids_in(DataSource, given.data_source_ids),
        namespace_ids=ids_in(Namespace, given.namespace_ids),
        tag_ids=ids_in(Tag, given.tag_ids),
        owner_ids=ids_in(Owner, given.owner_ids),
        is_deleted=given.is_deleted,
    )
