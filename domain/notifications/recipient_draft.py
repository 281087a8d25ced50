"""One person's edits to one entity's recipients. The mutation and the import both go through it."""

from collections.abc import Collection, Mapping
from enum import StrEnum

from msgspec.structs import replace

from domain.access.session import Viewer
from domain.access.visibility import barred_for, hidden_entities, restricted_namespaces
from domain.catalog.relations import Relations
from domain.notifications.recipient_rules import (
    MAX_RECIPIENTS,
    Target,
    WantedRow,
    available_scopes,
    checked_address,
    checked_drop,
    live_rows,
    target_of,
)
from domain.quality.scores import measure
from domain.state.change import Change
from model.catalog import Entity
from model.channels import ChannelKind
from model.errors import Forbidden, Invalid, NotFound
from model.recipients import Recipient, RecipientConfig, RecipientScope
from model.values import Ids


class Effect(StrEnum):
    ADDED = "ADDED"
    CHANGED = "CHANGED"
    UNCHANGED = "UNCHANGED"
    REMOVED = "REMOVED"


class RecipientDraft:
    """A refusal's field path is relative to its row."""

    def __init__(self, viewer: Viewer, entity: Entity) -> None:
        self._viewer = viewer
        self.entity = entity
        self._mirror = mirror = viewer.store.mirror
        self._config = mirror.records.recipient_config(entity.id)
        self._before = {target_of(row): row for row in live_rows(mirror.records, self._config)}
        self._rows = dict(self._before)
        self._named: set[Target] = set()
        self._may_work = viewer.may_work(entity.id)
        self._hiding_namespace_ids: Ids = tuple(
            each
            for each in sorted(restricted_namespaces(mirror.records))
            if entity.id in hidden_entities(mirror, frozenset({each})).ids
        )

    def put(self, wanted: WantedRow) -> Effect:
        target = wanted.target
        if not (self._may_work or target.user_id == self._viewer.user.id):
            raise Forbidden(
                "A viewer can set only their own row on an entity that they do not own.", "target"
            )
        if target.email is not None:
            target = Target(email=checked_address(target.email))
        if target in self._named:
            raise Invalid("This recipient is listed twice for the entity.", "target")
        self._named.add(target)

        before = self._before.get(target)
        after = self._row_for(target, wanted, before)
        if after == before:
            return Effect.UNCHANGED
        if self._is_for_admins(target):
            raise Forbidden(
                "Only an admin can add, change or remove a custom address on a restricted entity.",
                "target",
                "email",
            )
        if after is None:
            del self._rows[target]
            return Effect.REMOVED
        self._rows[target] = after
        return Effect.CHANGED if before else Effect.ADDED

    def remove_the_rest(self) -> None:
        """Of the rows that were not put, those that the viewer may set."""
        for target in self._before.keys() - self._named:
            is_own = target.user_id == self._viewer.user.id
            if (self._may_work or is_own) and not self._is_for_admins(target):
                del self._rows[target]

    def check_size(self, *field: str) -> None:
        if len(self._rows) > MAX_RECIPIENTS:
            raise Invalid(f"An entity can have at most {MAX_RECIPIENTS:,} recipients.", *field)

    @property
    def starts_on_quality(self) -> set[Target]:
        def following(rows: Mapping[Target, Recipient]) -> set[Target]:
            return {target for target, row in rows.items() if RecipientScope.QUALITY in row.scopes}

        return following(self._rows) - following(self._before)

    def save(self, change: Change, score: float | None) -> None:
        if self._rows == self._before:
            return
        rows, position = dict(self._rows), change.position
        for target in rows.keys() - self._before.keys():
            rows[target] = replace(rows[target], since_position=position)
        for target in self.starts_on_quality:
            rows[target] = replace(
                rows[target], quality_since_position=position, starting_score=score
            )
        change.save(RecipientConfig(self.entity.id, self._config.version + 1, tuple(rows.values())))

    def _is_for_admins(self, target: Target) -> bool:
        return bool(target.email and self._hiding_namespace_ids and not self._viewer.is_admin)

    def _row_for(
        self, target: Target, wanted: WantedRow, before: Recipient | None
    ) -> Recipient | None:
        scopes = tuple(scope for scope in RecipientScope if scope in wanted.scopes)
        drop = checked_drop(wanted.minimum_drop, scopes)
        if not scopes:
            return None
        # What a row already has is not judged again: its entity or its user may have changed
        # since, and that must not stand in the way of saving the others.
        row = before or self._new_row(target)
        self._check_scopes(target, [scope for scope in scopes if scope not in row.scopes])
        return replace(row, scopes=scopes, minimum_drop=drop)

    def _new_row(self, target: Target) -> Recipient:
        if target.user_id is not None:
            self._check_user(target.user_id)
        elif target.email is None and not self._mirror.records.live_channel(target.channel_id):
            raise NotFound("There is no such channel.", "target", "channelId")
        return Recipient(
            scopes=(),
            user_id=target.user_id,
            email=target.email,
            channel_id=target.channel_id,
            added_by_id=self._viewer.user.id,
            cleared_namespace_ids=self._hiding_namespace_ids if target.email else (),
        )

    def _check_user(self, user_id: int) -> None:
        records, field = self._mirror.records, ("target", "userId")
        user = records.users.get(user_id)
        if user is None:
            raise NotFound("There is no such user.", *field)
        if not user.is_active:
            raise Invalid(f"{user.name} has been deactivated.", *field)
        hiding = self._hiding_namespace_ids
        if hiding and not barred_for(records, user).isdisjoint(hiding):
            raise Invalid(f"{user.name} may not see this entity.", *field)

    def _check_scopes(self, target: Target, added: list[RecipientScope]) -> None:
        offered = available_scopes(self.entity.kind)
        channel = self._mirror.records.channels.get(target.channel_id)
        for scope in added:
            if scope not in offered:
                message = f"This entity does not offer {scope}, only {' and '.join(offered)}."
                raise Invalid(message, "scopes")
            is_pager = channel is not None and channel.kind is ChannelKind.PAGERDUTY
            if is_pager and scope is not RecipientScope.FAILURE:
                raise Invalid("A PagerDuty channel takes only FAILURE.", "scopes")


async def save_drafts(change: Change, drafts: Collection[RecipientDraft]) -> None:
    """Whoever turns QUALITY on starts from the score as it is now."""
    scored = [draft.entity for draft in drafts if draft.starts_on_quality]
    measured = await measure(change.sql, Relations(change.mirror), scored)
    scores = {entity.id: each.score for entity, each in zip(scored, measured, strict=True)}
    for draft in drafts:
        draft.save(change, scores.get(draft.entity.id))
