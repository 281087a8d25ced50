from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from domain.rules import backtest as backtesting
from domain.rules import editing, explaining
from domain.rules.checking import checked, field_of
from domain.rules.offerings import OFFERINGS, Offering
from domain.rules.warnings import KnownNames
from model.access import User
from model.channels import Channel
from model.errors import Invalid
from model.ids import parse_id, parse_position
from model.paging import Page, PageRequest
from model.rules import ConditionKind, Relation, Rule, RuleDestination
from resolvers.context import Context
from resolvers.nodes import optional_id, page_of_named


class ConditionOffer(NamedTuple):
    kind: ConditionKind
    input_field: str
    options: list[str]


def destination(
    channel_id: str | None = None, user_id: str | None = None, relation: Relation | None = None
) -> RuleDestination:
    return RuleDestination(optional_id(Channel, channel_id), optional_id(User, user_id), relation)


def all_rules(context: Context, search: str | None, request: PageRequest) -> Page[Rule]:
    return page_of_named(editing.rules_of(context.viewer), search, request)


def channel(context: Context, to: RuleDestination) -> Channel | None:
    return context.records.channels.get(to.channel_id)


def user(context: Context, to: RuleDestination) -> User | None:
    return context.records.users.get(to.user_id)


def author(context: Context, rule: Rule) -> User | None:
    return context.records.users.get(rule.author_id)


def warnings(context: Context, rule: Rule) -> list[str]:
    return [
        each.message for each in KnownNames(context.sight, context.records).doubts(rule.filters)
    ]


def offerings(context: Context, _: None) -> list[Offering]:
    context.session.viewer()
    return list(OFFERINGS.values())


def _offers(offering: Offering, kinds: tuple[ConditionKind, ...]) -> list[ConditionOffer]:
    return [ConditionOffer(kind, field_of(kind), offering.options(kind)) for kind in kinds]


def filters_offered(context: Context, offering: Offering) -> list[ConditionOffer]:
    return _offers(offering, offering.filters)


def triggers_offered(context: Context, offering: Offering) -> list[ConditionOffer]:
    return _offers(offering, offering.triggers)


async def backtest(context: Context, draft: Rule, since: datetime | None) -> backtesting.Backtest:
    return await backtesting.backtest(context.viewer, draft, since)


async def explain(
    context: Context, event: str, rule_id: str | None, draft: Rule | None
) -> explaining.Explanation:
    viewer = context.viewer
    if draft and rule_id is None:
        rule = checked(viewer, context.records, draft)
    elif rule_id and draft is None:
        rule = editing.find(viewer, parse_id(Rule, rule_id), "id")
    else:
        raise Invalid("Give either `id` or `input`.")
    return await explaining.explain(viewer, rule, parse_position(event))


async def create(context: Context, draft: Rule) -> Rule:
    return await editing.create(context.session, draft)


async def update(
    context: Context, rule_id: str, expected_version: int, wanted: Mapping[str, object]
) -> Rule:
    return await editing.update(context.session, parse_id(Rule, rule_id), expected_version, wanted)


async def delete(context: Context, rule_id: str) -> Rule:
    return await editing.delete(context.session, parse_id(Rule, rule_id))
