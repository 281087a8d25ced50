"""The delivery log, channels' health, and why each audience was or was not told."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from domain.access.session import Session, Viewer
from domain.access.visibility import Sight
from model.channels import Channel
from model.errors import NotFound
from model.paging import BigInteger, Page, PageRequest
from model.routing import (
    Attempt,
    Audience,
    AudienceKind,
    ChannelHealth,
    Decision,
    Delivery,
    DeliveryFilter,
    Reach,
    Reason,
    Verdict,
)
from persistence import delivery_log, outbox, reach, routing

ATTEMPTS_SHOWN = 50
_NO_BOUND = 2**63 - 1
_SLICE = 1_000


async def delivery_page(
    viewer: Viewer, wanted: DeliveryFilter, request: PageRequest
) -> Page[Delivery]:
    viewer.require_admin("read the delivery log")
    sql, before = viewer.store.database.readers, request.start(BigInteger) or _NO_BOUND
    return Page(
        request, await delivery_log.page(sql, wanted, before, request.limit), attrgetter("id")
    )


async def count_deliveries(sight: Sight, wanted: DeliveryFilter) -> int:
    return await delivery_log.count(sight.store.database.readers, wanted)


async def find_deliveries(sight: Sight, ids: Sequence[int]) -> list[Delivery | None]:
    found = {each.id: each for each in await delivery_log.by_id(sight.store.database.readers, ids)}
    return [found.get(each) for each in ids]


async def attempts_of(sight: Sight, message_ids: Sequence[int]) -> list[list[Attempt]]:
    found = defaultdict(list)
    for attempt in await delivery_log.attempts(
        sight.store.database.readers, message_ids, ATTEMPTS_SHOWN
    ):
        found[attempt.message_id].append(attempt)
    return [found[each] for each in message_ids]


async def _requeue(session: Session, ids: Sequence[int]) -> None:
    store = session.store
    for start in range(0, len(ids), _SLICE):
        async with store.database.loop_transaction() as transaction:
            keys = await delivery_log.requeue(
                transaction, ids[start : start + _SLICE], store.clock()
            )
        async with store.database.loop_transaction() as transaction:
            await outbox.hurry(transaction, keys, store.clock())


async def redeliver(session: Session, delivery_id: int) -> Delivery:
    viewer = session.viewer()
    viewer.require_admin("deliver again")
    await _requeue(session, [delivery_id])
    (delivery,) = await find_deliveries(viewer.sight, [delivery_id])
    if delivery is None:
        raise NotFound("There is no such delivery.", "id")
    return delivery


async def redeliver_failed(session: Session, channel_id: int | None) -> int:
    session.viewer().require_admin("deliver again")
    if channel_id is not None and not session.store.mirror.records.live_channel(channel_id):
        raise NotFound("There is no such channel.", "channelId")
    ids = await delivery_log.failed_ids(session.store.database.readers, channel_id)
    await _requeue(session, ids)
    return len(ids)


async def health_of(sight: Sight, channels: Sequence[Channel]) -> list[ChannelHealth]:
    """An email channel is as healthy as the worst of its addresses."""
    keys = {key for channel in channels for key in channel.destinations}
    known = {
        d.destination: d
        for d in await delivery_log.destinations(sight.store.database.readers, keys)
    }

    def health(channel: Channel) -> ChannelHealth:
        rows = [
            known.get(key) or delivery_log.LoadedDestination(key) for key in channel.destinations
        ]
        worst = max(rows, key=attrgetter("failure_count"))
        return ChannelHealth(
            is_failing=worst.failure_count > 0,
            failure_count=worst.failure_count,
            failing_since=worst.failing_since,
            last_failure=worst.last_failure,
            last_success_at=max(filter(None, (row.last_success_at for row in rows)), default=None),
            pending_count=sum(row.pending_count for row in rows),
        )

    return [health(channel) for channel in channels]


async def reach_of(sight: Sight, alert_ids: Sequence[int]) -> list[Reach]:
    found = await reach.of_alerts(sight.store.database.readers, alert_ids)
    return [found.get(each, Reach.UNDECIDED) for each in alert_ids]


async def decision_pages(
    sight: Sight, alert_ids: Sequence[int], request: PageRequest
) -> list[Page[Decision]]:
    sql, before = sight.store.database.readers, request.start(BigInteger) or _NO_BOUND
    found = defaultdict(list)
    for decision in await routing.decisions_of_alerts(sql, alert_ids, before, request.limit):
        found[decision.alert_id].append(decision)
    return [Page(request, found[each], attrgetter("position")) for each in alert_ids]


async def decisions_at(sight: Sight, positions: Sequence[int]) -> list[Decision | None]:
    found = {
        d.position: d for d in await routing.decisions_at(sight.store.database.readers, positions)
    }
    return [found.get(each) for each in positions]


def _is_own_address(viewer: Viewer, address: str | None) -> bool:
    return address is not None and address.lower() == (viewer.user.email or "").lower()


def address_for(viewer: Viewer, address: str | None) -> str | None:
    return address if viewer.is_admin or _is_own_address(viewer, address) else None


def sentence_for(sight: Sight, delivery: Delivery) -> str | None:
    """It was written for what its destination could see then, which may be more."""
    return None if sight.barred else delivery.notice.sentence


def verdicts_for(viewer: Viewer, decision: Decision) -> list[Verdict]:
    """Admins see all, and others the channels and themselves.

    The viewer and the channels are always listed, since "why not?" is the usual question.
    """
    user = viewer.user

    def is_own(audience: Audience) -> bool:
        return audience.user_id == user.id or _is_own_address(viewer, audience.address)

    def is_a_person(audience: Audience) -> bool:
        return audience.channel_id is None and audience.kind is not AudienceKind.NONE

    shown = [
        each
        for each in decision.verdicts
        if viewer.is_admin or is_own(each.audience) or not is_a_person(each.audience)
    ]
    if decision.kind == Reason.SET_ASIDE:
        return shown
    reached = {each.audience.channel_id for each in shown}
    others = [
        Audience(AudienceKind.NONE, channel.id)
        for channel in viewer.store.mirror.records.channels
        if channel.id not in reached and not channel.is_deleted
    ]
    if not any(is_own(each.audience) for each in shown):
        others.append(Audience(AudienceKind.NONE, user_id=user.id))
    return [*shown, *(Verdict(audience, Reason.NOT_FOLLOWING) for audience in others)]
