from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from domain.alerts import lists
from domain.notifications import history
from domain.rules.editing import is_theirs
from model.access import User
from model.activity import Activity
from model.alerts import Alert
from model.channels import Channel
from model.errors import NotFound
from model.ids import parse_id, parse_position
from model.messages import Failure
from model.paging import Page, PageRequest
from model.routing import (
    Attempt,
    Decision,
    Delivery,
    DeliveryFilter,
    DeliveryStatus,
    Reach,
    Verdict,
    address_of,
)
from model.text import MAX_NAME, clean_optional
from resolvers.context import Context
from resolvers.filters import distinct, ids_in
from resolvers.nodes import optional_id


class DeliveryFilterInput(Protocol):
    statuses: list[DeliveryStatus] | None
    failures: list[Failure] | None
    address: str | None
    since: datetime | None

    @property
    def channel_ids(self) -> Sequence[str] | None: ...
    @property
    def alert_ids(self) -> Sequence[str] | None: ...


@dataclass(frozen=True, slots=True)
class DeliveryList:
    page: Page[Delivery]
    wanted: DeliveryFilter


async def deliveries(
    context: Context, given: DeliveryFilterInput | None, request: PageRequest
) -> DeliveryList:
    wanted = DeliveryFilter()
    if given:
        wanted = DeliveryFilter(
            statuses=distinct(given.statuses),
            channel_ids=ids_in(Channel, given.channel_ids),
            alert_ids=ids_in(Alert, given.alert_ids),
            failures=distinct(given.failures),
            address=clean_optional(given.address, MAX_NAME),
            since=given.since,
        )
    return DeliveryList(await history.delivery_page(context.viewer, wanted, request), wanted)


async def total_count(context: Context, listed: DeliveryList) -> int:
    return await history.count_deliveries(context.sight, listed.wanted)


def channel(context: Context, delivery: Delivery) -> Channel | None:
    return context.records.channels.get(delivery.channel_id)


def address(context: Context, delivery: Delivery) -> str | None:
    return history.address_for(context.viewer, address_of(delivery.destination))


def message_id(context: Context, delivery: Delivery) -> str | None:
    return context.service.post.message_id(delivery.message_id) if delivery.message_id else None


def next_attempt_at(context: Context, delivery: Delivery) -> datetime | None:
    return delivery.due_at if delivery.status is DeliveryStatus.PENDING else None


async def alert(context: Context, delivery: Delivery) -> Alert | None:
    return await context.load(lists.find_each, delivery.alert_id) if delivery.alert_id else None


async def attempts(context: Context, delivery: Delivery) -> list[Attempt]:
    return await context.load(history.attempts_of, delivery.message_id or 0)


async def redeliver(context: Context, delivery_id: str) -> Delivery:
    return await history.redeliver(context.session, parse_id(Delivery, delivery_id))


async def redeliver_failed(context: Context, channel_id: str | None) -> int:
    return await history.redeliver_failed(context.session, optional_id(Channel, channel_id))


async def replay(context: Context, position: str) -> Decision | None:
    context.viewer.require_admin("replay events")
    number = parse_position(position)
    if not await context.service.router.replay(number):
        raise NotFound("No event with this number is set aside.", "event")
    return await context.load(history.decisions_at, number)


async def decisions_of_alert(context: Context, of: Alert, request: PageRequest) -> Page[Decision]:
    return await context.load(history.decision_pages, of.id, request)


async def decision_of_activity(context: Context, activity: Activity) -> Decision | None:
    return await context.load(history.decisions_at, activity.position)


def verdicts(context: Context, decision: Decision) -> list[Verdict]:
    return history.verdicts_for(context.viewer, decision)


def channel_of_verdict(context: Context, verdict: Verdict) -> Channel | None:
    return context.records.channels.get(verdict.audience.channel_id)


def user_of_verdict(context: Context, verdict: Verdict) -> User | None:
    return context.records.users.get(verdict.audience.user_id)


def address_of_verdict(context: Context, verdict: Verdict) -> str | None:
    return history.address_for(context.viewer, verdict.audience.address)


async def delivery_of_verdict(context: Context, verdict: Verdict) -> Delivery | None:
    number = verdict.delivery_id
    found = await context.load(history.find_deliveries, number) if number else None
    return found if found and context.sight.sees_all(found.entity_ids) else None


def sentence(context: Context, delivery: Delivery) -> str | None:
    return history.sentence_for(context.sight, delivery)


def rule_of_verdict(context: Context, verdict: Verdict) -> str | None:
    rule = context.records.rules.get(verdict.audience.rule_id)
    return rule.name if rule and is_theirs(context.viewer, rule) else None


async def reach(context: Context, alert: Alert) -> Reach:
    return await context.load(history.reach_of, alert.id)
