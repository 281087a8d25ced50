from collections.abc import AsyncGenerator, Sequence
from datetime import datetime
from functools import partial
from typing import Protocol

from domain.activity import feed
from domain.activity.feed import ActivityList
from domain.alerts import lists
from domain.incidents import lists as incident_lists
from model.access import Token, User
from model.activity import Activity, ActivityFilter, ActivityKind, RuleSource
from model.alerts import Alert, AlertFilter, AlertView
from model.catalog import Entity
from model.feed import AlertEventBatch, EventCursor
from model.ids import parse_id
from model.incidents import Incident
from model.paging import PageRequest
from resolvers.context import Context
from resolvers.filters import distinct, ids_in


class ActivityFilterInput(Protocol):
    kinds: list[ActivityKind] | None
    sources: list[RuleSource] | None
    is_bot: bool | None
    since: datetime | None
    until: datetime | None

    @property
    def entity_ids(self) -> Sequence[str] | None: ...
    @property
    def actor_ids(self) -> Sequence[str] | None: ...


def _filter(given: ActivityFilterInput | None) -> ActivityFilter:
    if given is None:
        return ActivityFilter()
    return ActivityFilter(
        kinds=distinct(given.kinds),
        sources=distinct(given.sources),
        entity_ids=ids_in(Entity, given.entity_ids),
        actor_ids=tuple(
            parse_id(User, each) or parse_id(Token, each) for each in distinct(given.actor_ids)
        ),
        is_bot=given.is_bot,
        since=given.since,
        until=given.until,
    )


async def everywhere(
    context: Context, given: ActivityFilterInput | None, request: PageRequest
) -> ActivityList:
    return await feed.everywhere(context.sight, _filter(given), request)


async def of_entity(
    context: Context, entity: Entity, given: ActivityFilterInput | None, request: PageRequest
) -> ActivityList:
    return await context.load(feed.of_each, entity.id, _filter(given), request)


def entity(context: Context, activity: Activity) -> Entity | None:
    return context.sight.only(context.records.entities.get(activity.entity_id))


async def alert(context: Context, activity: Activity) -> Alert | None:
    alert_id = activity.facts.alert_id
    return await context.load(lists.find_each, alert_id) if alert_id else None


async def incident(context: Context, activity: Activity) -> Incident | None:
    incident_id = activity.facts.incident_id
    return await context.load(incident_lists.find_each, incident_id) if incident_id else None


def follow(
    context: Context, given: ActivityFilterInput | None, after: str | None
) -> AsyncGenerator[AlertEventBatch]:
    cursor, read = (
        EventCursor.parse(after, "after") if after else None,
        partial(feed.read, _filter(given)),
    )
    return context.service.feed.alert_events(
        context.session, AlertView.ALL, AlertFilter(), cursor, read
    )
