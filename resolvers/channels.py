from collections.abc import Sequence

from domain.notifications import channel_editing, history
from model.catalog import Namespace, Owner
from model.channels import Channel, ChannelEdit, Escalation, IssuedChannel
from model.ids import parse_id
from model.messages import SendOutcome, Target
from model.paging import Page, PageRequest
from model.routing import ChannelHealth
from resolvers.context import Context
from resolvers.nodes import page_of_named


def all_channels(context: Context, search: str | None, request: PageRequest) -> Page[Channel]:
    return page_of_named((c for c in context.records.channels if not c.is_deleted), search, request)


def addresses(context: Context, channel: Channel) -> Sequence[str] | None:
    return channel.addresses if context.viewer.is_admin else None


def owners(context: Context, channel: Channel) -> list[Owner]:
    return list(filter(context.sight.sees, context.records.owners.each(channel.owner_ids)))


def cleared_namespaces(context: Context, channel: Channel) -> list[Namespace]:
    cleared = context.records.namespaces.each(channel.cleared_namespace_ids)
    return list(filter(context.sight.sees, cleared))


async def health(context: Context, channel: Channel) -> ChannelHealth:
    return await context.load(history.health_of, channel)


def namespace_ids(public_ids: Sequence[str] | None) -> list[int] | None:
    return None if public_ids is None else [parse_id(Namespace, each) for each in public_ids]


async def create(context: Context, targets: Sequence[Target], edit: ChannelEdit) -> IssuedChannel:
    return await channel_editing.create(context.session, context.service.post, targets, edit)


async def update(
    context: Context, channel_id: str, targets: Sequence[Target] | None, edit: ChannelEdit
) -> Channel:
    number, service = parse_id(Channel, channel_id), context.service
    return await channel_editing.update(context.session, service.post, number, targets, edit)


async def rotate_secret(context: Context, channel_id: str) -> IssuedChannel:
    number = parse_id(Channel, channel_id)
    return await channel_editing.rotate_secret(context.session, context.service.post, number)


async def delete(context: Context, channel_id: str) -> Channel:
    return await channel_editing.delete(context.session, parse_id(Channel, channel_id))


async def send_test(context: Context, channel_id: str) -> SendOutcome:
    number = parse_id(Channel, channel_id)
    return await channel_editing.send_test(context.session, context.service.post, number)


def escalation(context: Context, channel: Channel) -> Escalation | None:
    to = channel.escalation
    return to if to and context.records.live_channel(to.channel_id) else None


def escalation_target(context: Context, to: Escalation) -> Channel:
    return context.records.channels[to.channel_id]


async def set_escalation(context: Context, channel_id: str, to: tuple[str, int] | None) -> Channel:
    wanted = Escalation(parse_id(Channel, to[0]), to[1]) if to else None
    number = parse_id(Channel, channel_id)
    return await channel_editing.set_escalation(context.session, number, wanted)
