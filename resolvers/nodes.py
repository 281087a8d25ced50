"""Ids, lookup by id, and the lists of small things that have a name."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import TypeVar

from domain.access.users import is_privy_to
from domain.alerts import lists
from domain.incidents import lists as incident_lists
from domain.notifications import history
from domain.rules.editing import is_theirs
from model import ids
from model.access import Token, User
from model.alerts import Alert
from model.catalog import DataSource, Namespace, Owner, Tag
from model.channels import Channel
from model.errors import LimitExceeded
from model.incidents import Incident
from model.paging import MAX_PAGE_SIZE, Page, PageRequest, page_by_name
from model.routing import Delivery
from model.rules import Rule
from resolvers.context import Context
from resolvers.filters import words

Named = TypeVar("Named", bound=DataSource | Namespace | Owner | Tag | User | Token | Channel | Rule)


def id_of(context: Context, node: ids.Node) -> str:
    return ids.public_id(Alert if isinstance(node, Alert) else type(node), node.id)


def optional_id(node_type: type[ids.Node], public_id: str | None) -> int | None:
    return None if public_id is None else ids.parse_id(node_type, public_id)


async def find(context: Context, public_id: str) -> ids.Node | None:
    records, node_type = context.records, ids.type_of(public_id)
    if node_type is None:
        return None
    number = ids.parse_id(node_type, public_id)
    if issubclass(node_type, Alert):
        return await context.load(lists.find_each, number)
    if issubclass(node_type, Incident):
        return await context.load(incident_lists.find_each, number)
    if issubclass(node_type, Delivery):
        return (
            await context.load(history.find_deliveries, number) if context.viewer.is_admin else None
        )
    if issubclass(node_type, User):
        return records.users.get(number) if is_privy_to(context.viewer, number) else None
    if issubclass(node_type, Channel):
        return records.live_channel(number)
    if issubclass(node_type, Rule):
        rule = records.rules.get(number)
        return rule if rule and not rule.is_deleted and is_theirs(context.viewer, rule) else None
    if issubclass(node_type, Token):
        token = records.tokens.get(number)
        return token if token and is_privy_to(context.viewer, token.user_id) else None
    return context.sight.only(records.by_id(node_type, number))


async def find_each(context: Context, public_ids: Sequence[str]) -> list[ids.Node | None]:
    if len(public_ids) > MAX_PAGE_SIZE:
        raise LimitExceeded(f"`ids` holds at most {MAX_PAGE_SIZE} ids.")
    return await asyncio.gather(*(find(context, each) for each in public_ids))


def page_of_named(found: Iterable[Named], search: str | None, request: PageRequest) -> Page[Named]:
    wanted = words(search)
    return page_by_name(
        (each for each in found if all(word in each.name.casefold() for word in wanted)),
        request,
        lambda each: (each.name.casefold(), each.id),
    )
