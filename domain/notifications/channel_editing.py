"""What admins do to channels."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from channels.outbound import new_webhook_secret
from domain.access.session import Session, Viewer
from domain.access.users import ids_of_typed_names
from domain.notifications.post import Post
from domain.state.change import Change
from domain.state.store import Store
from model.catalog import Owner
from model.channels import (
    TARGET_TYPES,
    Channel,
    ChannelEdit,
    ChannelKind,
    Escalation,
    IssuedChannel,
)
from model.errors import Invalid, NotFound
from model.messages import MailTarget, SendOutcome, Target, WebhookTarget
from model.text import MAX_NAME, typed_text
from persistence import outbox

MAX_ADDRESSES = 100
MAX_DOWNSTREAM_DEPTH = 20
OLD_SECRET_LASTS = timedelta(hours=24)

_ESCALATION_MINUTES = range(1, 7 * 24 * 60 + 1)
_KINDS = {target_type: kind for kind, target_type in TARGET_TYPES.items()}
_DESTINATION = ("input", "destination")


def _find(viewer: Viewer, channel_id: int) -> Channel:
    viewer.require_admin("manage channels")
    channel = viewer.store.mirror.records.live_channel(channel_id)
    if channel is None:
        raise NotFound("There is no such channel.", "id")
    return channel


def _aimed(post: Post, channel: Channel, targets: Sequence[Target]) -> Channel:
    """Several targets are the addresses of an email channel."""
    if not 0 < len(targets) <= MAX_ADDRESSES:
        raise Invalid(f"Give from 1 to {MAX_ADDRESSES} addresses.", *_DESTINATION)
    if _KINDS[type(targets[0])] is not channel.kind:
        raise Invalid("A channel's kind cannot change. Create another.", *_DESTINATION)
    for target in targets:
        try:
            post.outbound.check(target)
        except Invalid as invalid:
            raise Invalid(invalid.message, *_DESTINATION) from None
    addresses = [each.address.lower() for each in targets if isinstance(each, MailTarget)]
    if addresses:
        return replace(channel, addresses=tuple(dict.fromkeys(addresses)))
    return replace(channel, sealed_target=post.vault.seal(targets[0]))


def _edited(change: Change, channel: Channel, edit: ChannelEdit) -> Channel:
    as_given = (
        "is_default",
        "is_paused",
        "minimum_severity",
        "shows_owners",
        "shows_example_values",
        "downstream_depth",
    )
    changes: dict[str, Any] = {name: getattr(edit, name) for name in as_given}
    if not 0 <= (edit.downstream_depth or 0) <= MAX_DOWNSTREAM_DEPTH:
        raise Invalid(f"Give from 0 to {MAX_DOWNSTREAM_DEPTH}.", "input", "downstreamDepth")
    if edit.name is not None:
        changes["name"] = name = typed_text(edit.name, MAX_NAME, "input", "name")
        others = (c for c in change.records.channels if c.id != channel.id and not c.is_deleted)
        if any(other.name.casefold() == name.casefold() for other in others):
            raise Invalid("Another channel has this name.", "input", "name")
    if edit.owner_names is not None:
        changes["owner_ids"] = ids_of_typed_names(
            change, Owner, edit.owner_names, "input", "ownerNames"
        )
    if edit.cleared_namespace_ids is not None:
        if not all(map(change.records.namespaces.get, edit.cleared_namespace_ids)):
            raise NotFound("There is no such namespace.", "input", "clearedNamespaceIds")
        changes["cleared_namespace_ids"] = tuple(dict.fromkeys(edit.cleared_namespace_ids))
    return replace(channel, **{name: value for name, value in changes.items() if value is not None})


def _signed_with(targets: Sequence[Target], secrets: tuple[str, ...]) -> list[Target]:
    return [replace(t, secrets=secrets) if isinstance(t, WebhookTarget) else t for t in targets]


def add(
    change: Change,
    post: Post,
    targets: Sequence[Target],
    edit: ChannelEdit,
    secret: str | None = None,
) -> IssuedChannel:
    """A webhook that is given no signing secret is issued one."""
    kind = _KINDS[type(targets[0])] if targets else ChannelKind.EMAIL
    issued = new_webhook_secret() if kind is ChannelKind.WEBHOOK and not secret else None
    channel = Channel(change.new_record_id(), "", kind, None, (), change.position)
    channel = _aimed(post, channel, _signed_with(targets, (secret or issued or "",)))
    return IssuedChannel(change.save(_edited(change, channel, edit)), issued)


def alter(
    change: Change,
    post: Post,
    channel: Channel,
    targets: Sequence[Target] | None,
    edit: ChannelEdit,
) -> Channel:
    """A webhook keeps its secret when its URL changes."""
    if targets is not None:
        current = post.target_of(channel)
        targets = _signed_with(targets, getattr(current, "secrets", ()))
        # Sealing the same target again would give another text, and so an event.
        if targets != [current]:
            channel = _aimed(post, channel, targets)
    return change.save(_edited(change, channel, edit))


def escalate(change: Change, channel: Channel, to: Escalation | None) -> Channel:
    if to and channel.kind.is_webhook:
        raise Invalid("A webhook tells nobody who could acknowledge, so it cannot escalate.", "id")
    if to and (to.channel_id == channel.id or not change.records.live_channel(to.channel_id)):
        raise NotFound("There is no such other channel.", "to", "channelId")
    if to and to.after_minutes not in _ESCALATION_MINUTES:
        raise Invalid("Give from a minute to a week.", "to", "afterMinutes")
    return change.save(replace(channel, escalation=to))


def rotate(change: Change, post: Post, channel: Channel, secret: str) -> Channel:
    target = post.target_of(channel)
    if not isinstance(target, WebhookTarget):
        raise Invalid("Only a webhook channel has a signing secret.", "id")
    sealed = post.vault.seal(replace(target, secrets=(secret, target.secrets[0])))
    ends_at = change.now + OLD_SECRET_LASTS
    return change.save(replace(channel, sealed_target=sealed, old_secret_ends_at=ends_at))


def remove(change: Change, channel: Channel) -> Channel:
    return change.save(replace(channel, is_deleted=True, is_paused=False, sealed_target=None))


async def retry_now(store: Store, mended: Sequence[Channel]) -> None:
    """Once their new targets are committed, what waits for them need wait no longer."""
    if destinations := [each for channel in mended for each in channel.destinations]:
        async with store.database.loop_transaction() as transaction:
            await outbox.hurry(transaction, destinations, store.clock())


async def create(
    session: Session, post: Post, targets: Sequence[Target], edit: ChannelEdit
) -> IssuedChannel:
    async with session.change() as (change, viewer):
        viewer.require_admin("manage channels")
        return add(change, post, targets, edit)


async def update(
    session: Session,
    post: Post,
    channel_id: int,
    targets: Sequence[Target] | None,
    edit: ChannelEdit,
) -> Channel:
    async with session.change() as (change, viewer):
        channel = alter(change, post, _find(viewer, channel_id), targets, edit)
    if targets is not None:
        await retry_now(session.store, [channel])
    return channel


async def set_escalation(session: Session, channel_id: int, to: Escalation | None) -> Channel:
    async with session.change() as (change, viewer):
        return escalate(change, _find(viewer, channel_id), to)


async def rotate_secret(session: Session, post: Post, channel_id: int) -> IssuedChannel:
    async with session.change() as (change, viewer):
        secret = new_webhook_secret()
        return IssuedChannel(rotate(change, post, _find(viewer, channel_id), secret), secret)


async def delete(session: Session, channel_id: int) -> Channel:
    async with session.change() as (change, viewer):
        return remove(change, _find(viewer, channel_id))


async def send_test(session: Session, post: Post, channel_id: int) -> SendOutcome:
    channel = _find(session.viewer(), channel_id)
    if post.why_silent:
        raise Invalid(post.why_silent)
    return await post.send_test(channel)
