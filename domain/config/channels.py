"""Makes the channels what a file says."""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import fields

from domain.config.describing import ADDRESS_FIELDS
from domain.config.draft import Draft, quoted
from domain.config.entries import ChannelEntry, Secret
from domain.notifications import channel_editing
from domain.rules.checking import field_of
from model.channels import TARGET_TYPES, Channel, ChannelEdit, ChannelKind, Escalation
from model.errors import Invalid
from model.messages import MailTarget, Target
from model.suites import SuitePolicy

_SECTION = "channels"


def _unset(secret: Secret, consequence: str, *field: str) -> Invalid:
    return Invalid(f"Set the environment variable {secret.variable}: {consequence}.", *field)


class Channels:
    def __init__(self, draft: Draft, secrets: Mapping[str, str]) -> None:
        self._draft = draft
        # A CI system gives a secret that it does not have as an empty variable.
        self._secrets = {name: value.strip() for name, value in secrets.items() if value.strip()}
        self._saved: dict[int, int] = {}
        self.mended: list[Channel] = []

    def _targets(self, entry: ChannelEntry, current: Any) -> list[Target]:
        """A secret whose variable is not set stays as it is in the current target."""
        if entry.email:
            return [*map(MailTarget, entry.email.addresses)]
        target_type, destination = TARGET_TYPES[entry.kind], getattr(entry, entry.kind.lower())
        given: dict[str, Any] = {"secrets": ()} if entry.webhook else {}
        kept: list[tuple[Secret, str, str]] = []
        for field in fields(destination):
            value, place = (
                getattr(destination, field.name),
                (field_of(entry.kind), field.encode_name),
            )
            if value is None or field.name not in target_type.__struct_fields__:
                continue
            if not isinstance(value, Secret):
                given[field.name] = value
            elif value.variable in self._secrets:
                given[field.name] = self._secrets[value.variable]
            elif current is None:
                raise _unset(value, "a new channel needs its secret", *place)
            else:
                given[field.name] = getattr(current, field.name)
                kept.append((value, *place))
        target = target_type(**given)
        for secret, *steps in kept:
            # Or a stored secret could be read by having it sent somewhere else.
            if any(getattr(target, f, None) != getattr(current, f, None) for f in ADDRESS_FIELDS):
                raise _unset(secret, "a stored secret does not go to a new address", *steps)
            self._draft.note(f"{secret.variable} is not set, so the stored secret stays.", *steps)
        return [target]

    def _signing_secret(self, entry: ChannelEntry, is_new: bool) -> str | None:
        secret = entry.webhook.signing_secret if entry.webhook else None
        place = ("webhook", "signingSecret")
        if secret is None:
            return None
        if secret.variable not in self._secrets:
            if is_new:
                raise _unset(secret, "without this key, Tocsin makes a secret", *place)
            self._draft.note(f"{secret.variable} is not set, so the stored secret stays.", *place)
        return self._secrets.get(secret.variable)

    def _edit(self, entry: ChannelEntry) -> ChannelEdit:
        return ChannelEdit(
            name=entry.name,
            is_default=entry.is_default,
            is_paused=entry.is_paused,
            minimum_severity=entry.minimum_severity,
            shows_owners=entry.shows_owners,
            shows_example_values=entry.shows_example_values,
            downstream_depth=entry.downstream_depth,
            owner_names=list(entry.owners),
            cleared_namespace_ids=[
                self._draft.namespace_id(name, "clearedNamespaces", str(n))
                for n, name in enumerate(entry.cleared_namespaces)
            ],
        )

    def _add(self, entry: ChannelEntry) -> Channel:
        draft = self._draft
        targets, secret = self._targets(entry, None), self._signing_secret(entry, is_new=True)
        issued = channel_editing.add(draft.change, draft.post, targets, self._edit(entry), secret)
        if issued.signing_secret:
            draft.outcome.issued.append(issued)
        return issued.channel

    def _alter(self, before: Channel, entry: ChannelEntry) -> Channel:
        draft, change, post = self._draft, self._draft.change, self._draft.post
        if entry.kind is not before.kind:
            message = f"This is a {field_of(before.kind)} channel, and a kind cannot change."
            raise Invalid(f"{message} Give the new one another name.", field_of(entry.kind))
        current = draft.was.target(before)
        targets = self._targets(entry, current)
        channel = channel_editing.alter(change, post, before, targets, self._edit(entry))
        secret = self._signing_secret(entry, is_new=False)
        if secret and secret != current.secrets[0]:
            channel = channel_editing.rotate(change, post, channel, secret)
            post.outbound.check(post.target_of(channel))
        if (channel.sealed_target, channel.addresses) != (before.sealed_target, before.addresses):
            self.mended.append(channel)
        return channel

    def stand_in(self, name: str, kind: ChannelKind = ChannelKind.EMAIL) -> None:
        """For a refused entry, so that what names it can be checked. It is never committed."""
        draft = self._draft
        if draft.find_channel(name) is None:
            channel = Channel(draft.change.new_record_id(), name, kind, None, (), 0)
            draft.records.put(channel)
            draft.channel_ids[name.casefold()] = channel.id

    def save(self, entries: Mapping[int, ChannelEntry]) -> None:
        draft = self._draft
        for n, entry in entries.items():
            with draft.at(_SECTION, n):
                draft.claim(_SECTION, entry.name.casefold(), "name")
                before = draft.find_channel(entry.name)
                try:
                    channel = self._alter(before, entry) if before else self._add(entry)
                except Invalid as invalid:
                    if invalid.field in (None, ("input", "destination")):
                        invalid.field = (field_of(entry.kind),)
                    raise
                self._saved[n] = draft.channel_ids[channel.name.casefold()] = channel.id
            self.stand_in(entry.name, entry.kind)

    def prune(self) -> None:
        draft = self._draft
        for channel in list(draft.change.mirror.records.channels):
            if not channel.is_deleted and not draft.is_claimed(_SECTION, channel.name.casefold()):
                channel_editing.remove(draft.change, channel)
                draft.compare(_SECTION, draft.was.channel(channel), None)

    def _changed_secrets(self, before: Channel, after: Channel) -> Iterable[str]:
        if before.sealed_target == after.sealed_target:
            return
        draft = self._draft
        old, new = draft.was.target(before), draft.now.target(after)
        destination = getattr(draft.now.channel(after), after.kind.lower())
        for field in fields(destination):
            is_secret = isinstance(getattr(destination, field.name), Secret)
            if is_secret and getattr(old, field.name) != getattr(new, field.name):
                yield f"{field_of(after.kind)}.{field.encode_name}"
        if after.kind is ChannelKind.WEBHOOK and old.secrets[0] != new.secrets[0]:
            yield "webhook.signingSecret"

    def link(self, entries: Mapping[int, ChannelEntry]) -> None:
        """Escalations come last, since one may lead to a channel further down the file."""
        draft = self._draft
        for n, channel_id in self._saved.items():
            with draft.at(_SECTION, n, "escalation"):
                channel, wanted = draft.records.channels[channel_id], entries[n].escalation
                if wanted:
                    to = Escalation(
                        draft.channel_id(wanted.channel, "channel"), wanted.after_minutes
                    )
                    channel = channel_editing.escalate(draft.change, channel, to)
                elif draft.now.channel(channel).escalation:
                    channel = channel_editing.escalate(draft.change, channel, None)
                before = draft.change.mirror.records.channels.get(channel_id)
                secrets = self._changed_secrets(before, channel) if before else ()
                was = draft.was.channel(before) if before else None
                draft.compare(_SECTION, was, draft.now.channel(channel), *secrets)

    def refuse_orphans(self) -> None:
        """Pruning must not silence a rule or a suite that the file says nothing of."""
        draft, records = self._draft, self._draft.records
        pruned = {each.id: each.name for each in records.channels.drafted if each.is_deleted}
        users = [
            (f"the rule {quoted(rule.name)}", [to.channel_id for to in rule.destinations])
            for rule in records.rules
            if not (rule.is_deleted or draft.is_claimed("rules", rule.name.casefold()))
        ] + [
            (f"the suite {quoted(records.entities[policy.id].name)}", [*policy.channel_ids])
            for policy in records.of(SuitePolicy)
            if not draft.is_claimed("suitePolicies", policy.id)
        ]
        for user, channel_ids in users:
            for name in (pruned[each] for each in channel_ids if each in pruned):
                with draft.at(_SECTION):
                    raise Invalid(f"Pruning deletes the channel {quoted(name)}, which {user} uses.")
