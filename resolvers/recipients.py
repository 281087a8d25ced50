from collections.abc import Iterable, Sequence

from domain.notifications import following, recipients
from domain.notifications.recipient_rules import Target, WantedRow, available_scopes, live_rows
from domain.notifications.recipients import ListedRecipient, RowsRefused
from model.access import User
from model.alerts import AlertView
from model.catalog import Entity
from model.channels import Channel
from model.ids import parse_id
from model.paging import Page, PageRequest, page_by_name
from model.recipients import FollowedView, Following, RecipientConfig, RecipientScope
from resolvers.context import Context
from resolvers.filters import words
from resolvers.nodes import optional_id, page_of_named
from resolvers.outcomes import Outcome


def config_of(context: Context, entity: Entity) -> RecipientConfig:
    return context.records.recipient_config(entity.id)


def config_id(context: Context, config: RecipientConfig) -> str:
    return f"recipients_{config.id}"


def entity_of_config(context: Context, config: RecipientConfig) -> Entity:
    return context.records.entities[config.id]


def count(context: Context, config: RecipientConfig) -> int:
    return len(live_rows(context.records, config))


def scopes_offered(context: Context, config: RecipientConfig) -> list[RecipientScope]:
    return available_scopes(entity_of_config(context, config).kind)


def can_set_all(context: Context, config: RecipientConfig) -> bool:
    return context.viewer.may_work(config.id)


def rows(context: Context, config: RecipientConfig) -> list[ListedRecipient]:
    return recipients.rows_shown(context.viewer, config)


def user(context: Context, listed: ListedRecipient) -> User | None:
    return context.records.users.get(listed.row.user_id)


def channel(context: Context, listed: ListedRecipient) -> Channel | None:
    return context.records.channels.get(listed.row.channel_id)


def email(context: Context, listed: ListedRecipient) -> str | None:
    return listed.row.email


def scopes(context: Context, listed: ListedRecipient) -> Sequence[RecipientScope]:
    return listed.row.scopes


def minimum_drop(context: Context, listed: ListedRecipient) -> float | None:
    return listed.row.minimum_drop


def _sort_key(listed: ListedRecipient) -> tuple[str, int]:
    """A user, a channel and an address may bear the same name."""
    row = listed.row
    names = f"{listed.entity.name}\0{listed.name}".casefold()
    return f"{names}\0{row.user_id or row.channel_id or row.email}", listed.entity.id


def _page(
    found: Iterable[ListedRecipient], search: str | None, request: PageRequest
) -> Page[ListedRecipient]:
    def text_of(each: ListedRecipient) -> str:
        return f"{each.entity.name} {each.entity.oddrn} {each.name} {each.address or ''}".casefold()

    for word in words(search):
        found = [each for each in found if word in text_of(each)]
    return page_by_name(found, request, _sort_key)


def mine(context: Context, search: str | None, request: PageRequest) -> Page[ListedRecipient]:
    return _page(recipients.own_rows(context.viewer), search, request)


def everyones(context: Context, search: str | None, request: PageRequest) -> Page[ListedRecipient]:
    return _page(recipients.everyones_rows(context.viewer), search, request)


def users_to_add(context: Context, search: str | None, request: PageRequest) -> Page[User]:
    return page_of_named(recipients.users_to_add(context.viewer), search, request)


def target(user_id: str | None, address: str | None, channel_id: str | None) -> Target:
    return Target(optional_id(User, user_id), address, optional_id(Channel, channel_id))


async def set_rows(
    context: Context,
    entity_id: str,
    expected_version: int,
    given: Iterable[tuple[Target, Sequence[RecipientScope], float | None]],
) -> Outcome:
    wanted = [WantedRow(whom, tuple(its_scopes), drop) for whom, its_scopes, drop in given]
    number = parse_id(Entity, entity_id)
    try:
        config = await recipients.set_recipients(context.session, number, expected_version, wanted)
    except RowsRefused as refused:
        return Outcome(None, refused.refusals)
    return Outcome(config)


def followed_views(context: Context, _: None) -> Sequence[FollowedView]:
    return following.followed_views(context.viewer)


def views_of(context: Context, record: Following) -> Sequence[FollowedView]:
    return record.views


async def follow_view(
    context: Context, view: AlertView, is_live: bool, digest_hour: int | None
) -> Following:
    return await following.follow_view(context.session, view, is_live, digest_hour)
