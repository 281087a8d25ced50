"""Making, changing and listing rules. A rule can name what is hidden, so it is its author's."""

from collections.abc import Mapping

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.rules.checking import checked
from domain.state.change import Change
from model.errors import Invalid, LimitExceeded, NotFound, StaleVersion
from model.rules import Rule

MAX_RULES = 10_000


def is_theirs(viewer: Viewer, rule: Rule) -> bool:
    return viewer.is_admin or rule.author_id == viewer.user.id


def rules_of(viewer: Viewer) -> list[Rule]:
    rules = viewer.store.mirror.records.rules
    return [rule for rule in rules if not rule.is_deleted and is_theirs(viewer, rule)]


def find(viewer: Viewer, rule_id: int, *field: str) -> Rule:
    rule = viewer.store.mirror.records.rules.get(rule_id)
    if rule is None or rule.is_deleted or not is_theirs(viewer, rule):
        raise NotFound("There is no such rule.", *field)
    return rule


def save(change: Change, viewer: Viewer, wanted: Rule) -> Rule:
    """A draft is created. One that is as it was is left alone."""
    viewer.require_editor("manage rules")
    rule, before = checked(viewer, change.records, wanted), change.records.rules.get(wanted.id)
    if rule == before:
        return rule
    if before is None or before.name != rule.name:
        others = [
            each for each in change.records.rules if not each.is_deleted and each.id != rule.id
        ]
        if any(each.name.casefold() == rule.name.casefold() for each in others):
            raise Invalid("Another rule has this name.", "input", "name")
        if len(others) >= MAX_RULES:
            raise LimitExceeded(f"There can be at most {MAX_RULES:,} rules.")
    if before is None:
        rule = replace(
            rule, id=change.new_record_id(), author_id=viewer.user.id, created_at=change.now
        )
    if before is None or not before.is_enabled:
        rule = replace(rule, since_position=change.position)
    return change.save(replace(rule, version=rule.version + 1))


def remove(change: Change, rule: Rule) -> Rule:
    return change.save(replace(rule, is_deleted=True, is_enabled=False, version=rule.version + 1))


async def create(session: Session, draft: Rule) -> Rule:
    async with session.change() as (change, viewer):
        return save(change, viewer, draft)


async def update(
    session: Session, rule_id: int, expected_version: int, wanted: Mapping[str, object]
) -> Rule:
    """By field name. One can always be turned off, whatever has become of what it names."""
    async with session.change() as (change, viewer):
        rule = find(viewer, rule_id, "id")
        if rule.version != expected_version:
            message = f"The rule has changed since you read it, and is at version {rule.version}."
            raise StaleVersion(message, "input", "expectedVersion")
        if wanted == {"is_enabled": False}:
            return change.save(replace(rule, is_enabled=False, version=rule.version + 1))
        return save(change, viewer, replace(rule, **wanted))


async def delete(session: Session, rule_id: int) -> Rule:
    async with session.change() as (change, viewer):
        return remove(change, find(viewer, rule_id, "id"))
