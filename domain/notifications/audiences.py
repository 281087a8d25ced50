"""Whom an event concerns. Whether each is then told is for verdicts.py."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from domain.access.session import Standpoint
from domain.access.visibility import (
    Barred,
    Sight,
    barred_for,
    hidden_entities,
    restricted_namespaces,
)
from domain.alerts.selection import view_entities
from domain.catalog.relations import Relations
from domain.notifications.verdicts import Circumstances, judge
from domain.state.store import Store
from model.access import User
from model.catalog import Entity, EntityKind
from model.channels import Channel, ChannelKind
from model.entity_sets import EntitySet
from model.recipients import Recipient, RecipientScope
from model.routing import Audience, AudienceKind, Reason
from model.severity import Severity

# A failure of one of these groups' members is a failure of the group.
_RUN_AS_ONE = (EntityKind.DAG, EntityKind.TEST_SUITE)


def of_channel(kind: AudienceKind, channel: Channel) -> list[Audience]:
    if channel.kind is ChannelKind.EMAIL:
        return [Audience(kind, channel.id, address=address) for address in channel.addresses]
    return [Audience(kind, channel.id)]


def of_user(kind: AudienceKind, user: User) -> list[Audience]:
    return [Audience(kind, user_id=user.id, address=user.email)] if user.is_active else []


class Audiences:
    """Made for one slice of the log. All is judged as it is now."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._records = records = store.mirror.records
        self._restricted = restricted_namespaces(records)
        self.channels = [each for each in records.channels if not each.is_deleted]
        self.relations = Relations(store.mirror)
        self._sights: dict[Audience, Sight] = {}

    @property
    def can_be_any(self) -> bool:
        records = self._records
        return bool(
            self.channels
            or self._restricted
            or any(records.recipient_configs)
            or any(records.followings)
            # Anyone with an address can be assigned or mentioned.
            or any(user.email for user in records.users)
        )

    def sight_of(self, audience: Audience) -> Sight:
        if audience not in self._sights:
            self._sights[audience] = Sight(self._store, self._barred(audience))
        return self._sights[audience]

    def _barred(self, audience: Audience) -> Barred:
        if audience.user_id:
            return barred_for(self._records, self._records.users[audience.user_id])
        holder = self._records.channels.get(audience.channel_id) or audience
        return self._restricted.difference(holder.cleared_namespace_ids)

    def sees(self, audience: Audience, *entities: Entity) -> bool:
        hidden = self.sight_of(audience).hidden.ids
        return not any(entity.id in hidden for entity in entities)

    def of_failure(
        self, position: int, about: list[Entity], severity: Severity = Severity.CRITICAL
    ) -> list[Audience]:
        """`about` is the entity, then any test. A job concerns the tables that it writes too."""
        entity = about[0]
        written = {target for source, target in entity.edges if source == entity.id}
        concerned = [*about, *self._records.entities.each(written)]
        owner_ids = {owner_id for each in concerned for owner_id in each.owner_ids}
        found = []
        for channel in self.channels:
            if channel.since_position < position:
                if channel.is_default:
                    found += of_channel(AudienceKind.DEFAULT_CHANNEL, channel)
                elif not owner_ids.isdisjoint(channel.owner_ids):
                    found += of_channel(AudienceKind.OWNER_CHANNEL, channel)
        concerned += self.relations.groups_of(about[-1], *_RUN_AS_ONE)
        for suite in (each for each in concerned if each.kind is EntityKind.TEST_SUITE):
            linked = map(
                self._records.live_channel, self._records.suite_policy(suite.id).channel_ids
            )
            for channel in filter(None, linked):
                found += of_channel(AudienceKind.SUITE_CHANNEL, channel)
        found += self._recipients(position, concerned, RecipientScope.FAILURE)
        for since_position, user, in_view in self._followers:
            if since_position < position and (in_view is None or entity.id in in_view.ids):
                found += of_user(AudienceKind.VIEW_FOLLOWER, user)
        if self._restricted and not any(self._is_cleared(each, about, severity) for each in found):
            found += self._owners_of_namespaces(about)
        return list(dict.fromkeys(found))

    def _is_cleared(self, audience: Audience, about: list[Entity], severity: Severity) -> bool:
        channel = self._records.channels.get(audience.channel_id)
        reason = judge(
            audience, channel, self.sees(audience, *about), Circumstances(True, severity)
        )
        return channel is not None and reason is Reason.TOLD

    def still_reaches(self, audience: Audience) -> bool:
        if user := self._records.users.get(audience.user_id):
            return user.is_active and user.email == audience.address
        channel = self._records.channels.get(audience.channel_id)
        return channel is None or (
            not channel.is_deleted and audience.address in (None, *channel.addresses)
        )

    def as_it_is_now(self, audience: Audience) -> list[Audience]:
        """Of one who was told earlier. A custom address must still follow what it followed."""
        if audience.user_id:
            return of_user(audience.kind, self._records.users[audience.user_id])
        if audience.is_custom_address:
            rows = self._records.recipient_config(audience.followed_id or 0).recipients
            return [audience] if any(row.email == audience.address for row in rows) else []
        return [audience] if self.still_reaches(audience) else []

    def may_learn_of(self, audience: Audience, about: Sequence[Entity], is_ending: bool) -> bool:
        """PagerDuty is told of an ending by its key alone, which gives nothing away."""
        is_pager = self.kind_of_channel(audience) is ChannelKind.PAGERDUTY
        return (is_ending and is_pager) or self.sees(audience, *about)

    def of_change(self, position: int, entity: Entity, is_new: bool) -> list[Audience]:
        """A group's recipients hear of all beneath it. Only a glossary's hear of what is new."""
        above = {entity.id: entity}
        waiting = [entity]
        while waiting:
            fresh = [each for each in self._groups_of(waiting.pop()) if each.id not in above]
            above.update((each.id, each) for each in fresh)
            waiting += fresh
        concerned = [
            each for each in above.values() if not is_new or each.kind is EntityKind.GLOSSARY
        ]
        return list(dict.fromkeys(self._recipients(position, concerned, RecipientScope.CHANGE)))

    def _groups_of(self, entity: Entity) -> list[Entity]:
        by_groups = self._store.mirror.index.groups_by_member.having([entity.id])
        return self._records.entities.each({*by_groups, *entity.group_ids})

    def _recipients(
        self, position: int, entities: Iterable[Entity], scope: RecipientScope
    ) -> Iterator[Audience]:
        for entity in entities:
            config = self._records.recipient_configs.get(entity.id)
            for row in config.recipients if config else ():
                if scope in row.scopes and row.since_position < position:
                    yield from self.of_recipient(entity, row)

    def of_recipient(self, entity: Entity, row: Recipient) -> list[Audience]:
        kind, cleared = AudienceKind.RECIPIENT, row.cleared_namespace_ids
        if row.user_id:
            return of_user(kind, self._records.users[row.user_id])
        if row.email:
            return [Audience(kind, None, None, row.email, cleared, followed_id=entity.id)]
        channel = self._records.live_channel(row.channel_id)
        return of_channel(kind, channel) if channel else []

    def kind_of_channel(self, audience: Audience) -> ChannelKind:
        channel = self._records.channels.get(audience.channel_id)
        return channel.kind if channel else ChannelKind.EMAIL

    @cached_property
    def _followers(self) -> list[tuple[int, User, EntitySet | None]]:
        """Each view that is followed live: since when, by whom, and its entities."""
        return [
            (each.since_position, user, view_entities(Standpoint(self._store, user), each.view))
            for following in self._records.followings
            for user in [self._records.users[following.id]]
            for each in following.views
            if each.is_live
        ]

    def _owners_of_namespaces(self, about: list[Entity]) -> Iterator[Audience]:
        """Where no cleared channel takes a restricted alert, its namespace's owners get mail."""
        owner_ids: set[int] = set()
        for namespace in self._records.namespaces.each(self._restricted):
            hidden = hidden_entities(self._store.mirror, frozenset({namespace.id})).ids
            if any(entity.id in hidden for entity in about):
                owner_ids.update(namespace.owner_ids)
        for user in self._records.users if owner_ids else ():
            if not owner_ids.isdisjoint(user.owner_ids):
                yield from of_user(AudienceKind.NAMESPACE_OWNER, user)
