"""From records to entries, for an export and for each side of a diff."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import Any

from msgspec import NODEFAULT
from msgspec.structs import fields, replace

from domain.access.session import Viewer
from domain.catalog.handmade import is_handmade
from domain.config.entries import (
    DESTINATION_TYPES,
    ChannelEntry,
    Config,
    DestinationEntry,
    DigestEntry,
    Email,
    Entry,
    EscalationEntry,
    OwnershipEntry,
    PolicyEntry,
    RuleEntry,
    Secret,
    may_hold_credentials,
)
from domain.notifications.post import Post
from domain.rules.checking import NAMING_ENTITIES
from domain.state.records import Records
from model.catalog import Entity
from model.channels import Channel, ChannelKind
from model.errors import Unavailable
from model.rules import Clause, Rule, RuleDestination
from model.suites import SuitePolicy

MANAGING = "export or apply the configuration"
# The fields of a target that say where its other secrets are sent, unless they are the secret.
ADDRESS_FIELDS = ("url", "api_url")


def _variable_stems(channels: list[Channel]) -> dict[int, str]:
    """No two channels may share a variable, or one would be sent to the other's address."""
    slugs = {each.id: "_".join(re.findall("[A-Z0-9]+", each.name.upper())) for each in channels}
    uses = Counter(slugs.values())
    for each in channels:
        if not slugs[each.id] or uses[slugs[each.id]] > 1:
            slugs[each.id] += "_" + sha256(each.name.encode()).hexdigest()[:8].upper()
    return {channel_id: f"CHANNEL_{slug.lstrip('_')}" for channel_id, slug in slugs.items()}


class Describer:
    """A channel that has been deleted is left out of whatever still refers to it."""

    def __init__(self, records: Records, post: Post) -> None:
        self._records = records
        self._post = post

    @cached_property
    def entities_by_name(self) -> dict[str, list[Entity]]:
        found = defaultdict(list)
        for entity in self._records.entities:
            if not (entity.is_placeholder or entity.is_deleted):
                found[entity.name].append(entity)
        return dict(found)

    def entity(self, entity: Entity) -> str:
        """The ODDRN of a hand-made entity is random, so only its name holds elsewhere."""
        if is_handmade(self._records, entity) and not self._records.entities.find(entity.name):
            namesakes = self.entities_by_name.get(entity.name, ())
            if [each.id for each in namesakes] == [entity.id]:
                return entity.name
        return entity.oddrn

    def target(self, channel: Channel) -> Any:
        target = self._post.target_of(channel)
        if target is None and channel.kind is not ChannelKind.EMAIL:
            raise Unavailable("This process has another TOCSIN_SECRET_KEY than the channels.")
        return target

    def _destination(self, channel: Channel, stem: str | None) -> Entry:
        if channel.kind is ChannelKind.EMAIL:
            return Email(channel.addresses)
        target, entry_type = self.target(channel), DESTINATION_TYPES[channel.kind]
        defaults = {field.name: field.default for field in fields(target)}
        given = {}
        for field in fields(entry_type):
            value = getattr(target, field.name, None)
            if value is None or value == defaults.get(field.name, NODEFAULT):
                continue
            is_address = field.name in ADDRESS_FIELDS
            if field.type is Secret or (is_address and may_hold_credentials(value)):
                value = Secret(f"{stem}_{field.name.upper()}" if stem else "")
            given[field.name] = value
        return entry_type(**given)

    def channel(self, channel: Channel, variable_stem: str | None = None) -> ChannelEntry:
        records, to = self._records, channel.escalation
        next_told = records.live_channel(to.channel_id) if to else None
        destination: dict[str, Any] = {
            channel.kind.lower(): self._destination(channel, variable_stem)
        }
        return ChannelEntry(
            name=channel.name,
            is_default=channel.is_default,
            is_paused=channel.is_paused,
            minimum_severity=channel.minimum_severity,
            shows_owners=channel.shows_owners,
            shows_example_values=channel.shows_example_values,
            downstream_depth=channel.downstream_depth,
            owners=tuple(each.name for each in records.owners.each(channel.owner_ids)),
            cleared_namespaces=tuple(
                each.name for each in records.namespaces.each(channel.cleared_namespace_ids)
            ),
            escalation=(
                EscalationEntry(next_told.name, to.after_minutes) if to and next_told else None
            ),
            **destination,
        )

    def _clause(self, clause: Clause) -> Clause:
        if clause.condition.kind not in NAMING_ENTITIES:
            return clause
        values = tuple(
            self.entity(entity) if (entity := self._records.entities.find(oddrn)) else oddrn
            for oddrn in clause.condition.values
        )
        return replace(clause, condition=replace(clause.condition, values=values))

    def _rule_destination(self, to: RuleDestination) -> DestinationEntry | None:
        if to.relation:
            return DestinationEntry(relation=to.relation)
        if user := self._records.users.get(to.user_id):
            return DestinationEntry(user=user.name)
        channel = self._records.live_channel(to.channel_id)
        return DestinationEntry(channel=channel.name) if channel else None

    def rule(self, rule: Rule) -> RuleEntry:
        return RuleEntry(
            name=rule.name,
            source=rule.source,
            filters=tuple(map(self._clause, rule.filters)),
            triggers=tuple(map(self._clause, rule.triggers)),
            destinations=tuple(filter(None, map(self._rule_destination, rule.destinations))),
            is_enabled=rule.is_enabled,
            is_on_change_only=rule.is_on_change_only,
            failures_in_a_row=rule.failures_in_a_row,
            digest=DigestEntry(rule.digest.cron, rule.digest.time_zone) if rule.digest else None,
        )

    def policy(self, policy: SuitePolicy) -> PolicyEntry | None:
        """None for the policy that every suite starts with."""
        channels = filter(None, map(self._records.live_channel, policy.channel_ids))
        entry = PolicyEntry(
            suite=self.entity(self._records.entities[policy.id]),
            is_enabled=policy.is_enabled,
            threshold=policy.threshold,
            allowed_error_percent=policy.allowed_error_percent,
            channels=tuple(dict.fromkeys(each.name for each in channels)),
        )
        return None if entry == PolicyEntry(entry.suite) else entry

    def ownership(self, entity: Entity) -> OwnershipEntry | None:
        if not entity.assigned_owner_ids:
            return None
        owners = self._records.owners.each(entity.assigned_owner_ids)
        return OwnershipEntry(self.entity(entity), tuple(each.name for each in owners))


def name_of(entry: Entry) -> str:
    """An entry of a section is known by its first field."""
    name: str = getattr(entry, entry.__struct_fields__[0])
    return name


def _section(entries: Iterable[Entry | None]) -> dict[int, Any]:
    return dict(enumerate(sorted(filter(None, entries), key=name_of)))


def export(viewer: Viewer, post: Post) -> Config:
    viewer.require_admin(MANAGING)
    records = viewer.store.mirror.records
    describe = Describer(records, post)
    channels = [each for each in records.channels if not each.is_deleted]
    stems = _variable_stems(channels)
    return Config(
        channels=_section(describe.channel(each, stems[each.id]) for each in channels),
        rules=_section(describe.rule(each) for each in records.rules if not each.is_deleted),
        suite_policies=_section(map(describe.policy, records.of(SuitePolicy))),
        ownership=_section(map(describe.ownership, records.entities)),
    )
