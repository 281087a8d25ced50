"""Whom a rule's destinations stand for, given an event."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice

from msgspec.structs import replace
from pyroaring import BitMap

from domain.notifications.audiences import Audiences, of_channel, of_user
from domain.rules.matching import is_first_word
from domain.rules.offerings import OFFERINGS
from domain.state.mirror import Mirror
from model.access import Role
from model.activity import BROKEN, ActivityKind, Aspect, RuleSource
from model.alerts import RunStatus
from model.catalog import Direction
from model.channels import ChannelKind
from model.entity_sets import NO_ENTITIES, EntitySet
from model.events import EventHead
from model.routing import Audience, AudienceKind
from model.rules import ConditionEffect, ConditionKind, Relation, Rule, RuleDestination
from model.values import Ids

# A job, test or table, and whether the news of it is good.
Gist = tuple[int | None, bool]
_KIND = AudienceKind.RULE
ENDINGS = (ActivityKind.ALERT_RESOLVED, ActivityKind.ALERT_RESOLVED_AUTOMATICALLY)


def is_folded(rule: Rule, event: EventHead) -> bool:
    """Whether the rule is one more audience of an alert, as a default channel is.

    An ending then reaches only those who heard of the failure, unless the rule asks for it by name.
    """
    if event.source is not RuleSource.ALERT or rule.digest:
        return False
    return event.kinds[0] not in ENDINGS or not asks_for(rule, event.kinds)


def asks_for(rule: Rule, kinds: Collection[ActivityKind]) -> bool:
    return any(
        clause.effect is ConditionEffect.INCLUDE
        and clause.condition.kind is ConditionKind.EVENT_TYPES
        and any(kind in clause.condition.values for kind in kinds)
        for clause in rule.filters
    )


def is_news(rule: Rule, event: EventHead) -> bool:
    return event.facts.is_news or is_first_word(rule, event)


def is_repeat(rule: Rule, event: EventHead) -> bool:
    """Of an alert's event that a rule sends by itself: in a digest, or an ending by name."""
    is_told = is_news(rule, event) or event.kinds[0] in ENDINGS
    return event.source is RuleSource.ALERT and (event.facts.is_late or not is_told)


def gist_of(event: EventHead) -> Gist | None:
    """What an alert's event and the result or change behind it have in common."""
    reporter_id, facts = event.test_id or event.entity_id, event.facts
    if event.source is RuleSource.ALERT:
        return reporter_id, event.kinds[0] in ENDINGS
    is_good = facts.statuses == (RunStatus.SUCCESS,)
    is_bad = facts.statuses in ((RunStatus.FAILED,), BROKEN) or Aspect.COLUMNS in facts.aspects
    return (reporter_id, is_good) if is_good or is_bad else None


class Destinations:
    def __init__(
        self, mirror: Mirror, audiences: Audiences, hidden: EntitySet = NO_ENTITIES
    ) -> None:
        """What is `hidden` is not looked at for its owners, nor beyond."""
        self._hidden = hidden.ids
        self._mirror, self._records, self._audiences = mirror, mirror.records, audiences
        self._of_owners = cache(self._find_owners)
        self._owners_below = cache(self._find_owners_below)

    def _users(self, user_ids: Iterable[int | None]) -> list[Audience]:
        users = filter(None, map(self._records.users.get, user_ids))
        return [each for user in users for each in of_user(_KIND, user)]

    def _find_owners(self, owner_ids: Ids) -> list[Audience]:
        """The users who act for them, and their channels."""
        wanted = set(owner_ids)
        users = (user.id for user in self._records.users if not wanted.isdisjoint(user.owner_ids))
        channels = (c for c in self._audiences.channels if not wanted.isdisjoint(c.owner_ids))
        return [*self._users(users), *(each for c in channels for each in of_channel(_KIND, c))]

    def _find_owners_below(self, entity_ids: Ids, environment: str | None) -> Ids:
        avoided = self._mirror.index.of_other_environments({environment}) | self._hidden
        walk = self._mirror.lineage.walk(Direction.DOWNSTREAM, entity_ids, avoided)
        layers = islice(walk, 1, None)
        below, by_owner = BitMap.union(BitMap(), *layers), self._mirror.index.by_owner
        return tuple(
            each.id for each in self._records.owners if below.intersect(by_owner.of(each.id))
        )

    def _recipients(self, event: EventHead) -> Iterator[Audience]:
        records = self._records
        datasets = (each for each in event.facts.dataset_ids if each not in self._hidden)
        for entity in records.entities.each((*event.entity_ids, *datasets)):
            for row in records.recipient_config(entity.id).recipients:
                yield from self._audiences.of_recipient(entity, row)

    def _of(self, destination: RuleDestination, event: EventHead) -> Iterable[Audience]:
        facts = event.facts
        match destination.relation:
            case Relation.OWNERS:
                is_hidden = any(each in self._hidden for each in facts.dataset_ids)
                return self._of_owners(
                    facts.owner_ids or (() if is_hidden else facts.dataset_owner_ids)
                )
            case Relation.DOWNSTREAM_OWNERS:
                entity_ids = (*event.entity_ids, *facts.dataset_ids)
                return self._of_owners(self._owners_below(entity_ids, facts.environment))
            case Relation.RECIPIENTS:
                return self._recipients(event)
            case Relation.ADMINS:
                return self._users(
                    each.id for each in self._records.users if each.role is Role.ADMIN
                )
            case Relation.ASSIGNEE:
                return self._users([facts.assignee_id])
            case Relation.MENTIONED:
                return self._users(facts.mentioned_ids)
        channel = self._records.live_channel(destination.channel_id)
        return of_channel(_KIND, channel) if channel else self._users([destination.user_id])

    def of(self, rule: Rule, event: EventHead) -> list[Audience]:
        """PagerDuty is left out of anything that would never be resolved there."""
        can_page = OFFERINGS[rule.source].can_page and is_folded(rule, event)
        found = (each for destination in rule.destinations for each in self._of(destination, event))
        return [
            replace(each, kind=_KIND, rule_id=rule.id)
            for each in dict.fromkeys(found)
            if can_page or self._audiences.kind_of_channel(each) is not ChannelKind.PAGERDUTY
        ]
