"""Applies a configuration: all of it in one transaction, or none."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from domain.access.session import Session
from domain.catalog.editing import set_owners
from domain.config.channels import Channels
from domain.config.describing import MANAGING
from domain.config.draft import Draft, Outcome
from domain.config.entries import Config, DestinationEntry, OwnershipEntry, PolicyEntry, RuleEntry
from domain.notifications.channel_editing import retry_now
from domain.notifications.post import Post
from domain.quality.suite_settings import require_suite, set_policy
from domain.rules import editing
from domain.rules.checking import NAMING_ENTITIES
from domain.rules.warnings import KnownNames
from model.catalog import Entity
from model.errors import LimitExceeded, Unavailable
from model.rules import Clause, DigestSchedule, Rule, RuleDestination
from model.suites import SuitePolicy

# Every other write, ingestion included, waits for the transaction.
MAX_CHANGES = 50_000
_ENTRIES_A_TURN = 200

T = TypeVar("T")


class _RollBack(Exception):
    pass


async def _in_turns(entries: Mapping[int, T]) -> AsyncIterator[tuple[int, T]]:
    """Readers are served meanwhile."""
    for n, entry in entries.items():
        if n % _ENTRIES_A_TURN == 0:
            await asyncio.sleep(0)
        yield n, entry


def _clauses(draft: Draft, clauses: Sequence[Clause], part: str) -> tuple[Clause, ...]:
    def with_oddrns(clause: Clause, n: int) -> Clause:
        if clause.condition.kind not in NAMING_ENTITIES:
            return clause
        values = tuple(draft.entity(each, part, str(n)).oddrn for each in clause.condition.values)
        return replace(clause, condition=replace(clause.condition, values=values))

    return tuple(with_oddrns(clause, n) for n, clause in enumerate(clauses))


def _destination(draft: Draft, to: DestinationEntry, *field: str) -> RuleDestination:
    if to.channel is not None:
        return RuleDestination(channel_id=draft.channel_id(to.channel, *field))
    if to.user is not None:
        return RuleDestination(user_id=draft.user_id(to.user, *field))
    return RuleDestination(relation=to.relation)


def _save_rule(draft: Draft, before: Rule | None, entry: RuleEntry, taken: dict[str, int]) -> Rule:
    # What a rule names may have gone since it was saved. That must not fail a file that leaves it.
    if before and (current := draft.now.rule(before)) == draft.was.rule(before):
        if entry == current:
            return before
        if entry == replace(current, is_enabled=False):
            return editing.turn_off(draft.change, before)
    wanted = replace(
        before or Rule(0, entry.name, entry.source, ()),
        name=entry.name,
        source=entry.source,
        filters=_clauses(draft, entry.filters, "filters"),
        triggers=_clauses(draft, entry.triggers, "triggers"),
        destinations=tuple(
            _destination(draft, to, "destinations", str(n))
            for n, to in enumerate(entry.destinations)
        ),
        is_enabled=entry.is_enabled,
        is_on_change_only=entry.is_on_change_only,
        failures_in_a_row=entry.failures_in_a_row,
        digest=DigestSchedule(entry.digest.cron, entry.digest.time_zone) if entry.digest else None,
    )
    return editing.save(draft.change, draft.viewer, wanted, taken)


async def _apply_rules(draft: Draft, entries: Mapping[int, RuleEntry], prunes: bool) -> None:
    rules, taken = draft.records.rules, editing.ids_by_name(draft.records)
    if prunes:
        for name in sorted(taken.keys() - {each.name.casefold() for each in entries.values()}):
            rule = rules[taken.pop(name)]
            editing.remove(draft.change, rule)
            draft.compare("rules", draft.was.rule(rule), None)
    async for n, entry in _in_turns(entries):
        with draft.at("rules", n):
            draft.claim("rules", entry.name.casefold(), "name")
            before = rules.get(taken.get(entry.name.casefold()))
            after = _save_rule(draft, before, entry, taken)
            draft.compare(
                "rules", draft.was.rule(before) if before else None, draft.now.rule(after)
            )


def _note_doubts(draft: Draft, entries: Mapping[int, RuleEntry]) -> None:
    known = KnownNames(draft.viewer.sight, draft.records)
    for n, entry in entries.items():
        with draft.at("rules", n):
            for doubt in known.doubts(entry.filters):
                draft.note(doubt.message, "filters", str(doubt.filter_index))


def _save_policy(draft: Draft, suite: Entity, entry: PolicyEntry) -> None:
    before = after = draft.records.suite_policy(suite.id)
    ids = (draft.channel_id(name, "channels", str(n)) for n, name in enumerate(entry.channels))
    wanted = {
        "is_enabled": entry.is_enabled,
        "threshold": entry.threshold,
        "allowed_error_percent": entry.allowed_error_percent,
        "channel_ids": tuple(dict.fromkeys(ids)),
    }
    was = draft.was.policy(before) if before.version else None
    described = draft.now.policy(replace(before, **wanted))
    if described != was:
        if described and not suite.is_placeholder:
            require_suite(suite, "suite")
        after = set_policy(draft.change, before, wanted)
    draft.compare("suitePolicies", was, draft.now.policy(after))


async def _apply_policies(draft: Draft, entries: Mapping[int, PolicyEntry], prunes: bool) -> None:
    async for n, entry in _in_turns(entries):
        with draft.at("suitePolicies", n):
            suite = draft.entity(entry.suite, "suite")
            draft.claim("suitePolicies", suite.id, "suite")
            _save_policy(draft, suite, entry)
    for policy in draft.change.mirror.records.of(SuitePolicy) if prunes else ():
        if not draft.is_claimed("suitePolicies", policy.id) and draft.was.policy(policy):
            _save_policy(draft, draft.records.entities[policy.id], PolicyEntry(""))


def _save_owners(draft: Draft, entity: Entity, names: Sequence[str]) -> None:
    after = set_owners(draft.change, entity, names)
    draft.compare("ownership", draft.now.ownership(entity), draft.now.ownership(after))


async def _apply_owners(draft: Draft, entries: Mapping[int, OwnershipEntry], prunes: bool) -> None:
    async for n, entry in _in_turns(entries):
        with draft.at("ownership", n):
            entity = draft.entity(entry.entity, "entity")
            draft.claim("ownership", entity.id, "entity")
            draft.note_near_owners(entry.owners)
            _save_owners(draft, entity, entry.owners)
    for entity in draft.change.mirror.records.entities if prunes else ():
        if entity.assigned_owner_ids and not draft.is_claimed("ownership", entity.id):
            _save_owners(draft, entity, ())


async def apply(
    session: Session,
    post: Post,
    config: Config,
    secrets: Mapping[str, str],
    *,
    is_dry_run: bool,
    prunes: bool,
    unread_channels: Sequence[str] = (),
) -> Outcome:
    """Only the sections that the file has are pruned. A dry run does the same work, and undoes it.

    `unread_channels` are the names of entries that the caller has refused already.
    """
    with suppress(_RollBack):
        async with session.change() as (change, viewer):
            viewer.require_admin(MANAGING)
            draft = Draft(change, viewer, post)
            channels = Channels(draft, secrets)
            if config.channels is not None:
                channels.save(config.channels)
                for name in unread_channels:
                    channels.stand_in(name)
                if prunes:
                    channels.prune()
                channels.link(config.channels)
            if config.rules is not None:
                await _apply_rules(draft, config.rules, prunes)
            if config.suite_policies is not None:
                await _apply_policies(draft, config.suite_policies, prunes)
            if config.ownership is not None:
                await _apply_owners(draft, config.ownership, prunes)
            # Last, since the other sections make owners.
            _note_doubts(draft, config.rules or {})
            if prunes:
                channels.refuse_orphans()
            if len(draft.outcome.differences) > MAX_CHANGES:
                raise LimitExceeded(
                    f"The file makes over {MAX_CHANGES:,} changes. Apply it in parts."
                )
            if is_dry_run or unread_channels or draft.outcome.problems:
                draft.outcome.issued.clear()
                raise _RollBack
        # The retries come by themselves, and a signing secret can be shown only now.
        with suppress(Unavailable):
            await retry_now(session.store, channels.mended)
    return draft.outcome
