"""Making, changing and listing rules. A rule can name what is hidden, so it is its author's."""

from collections.abc import Mapping

from msgspec.structs import replace

from domain.access.session import Session, Viewer
from domain.rules.checking import checked
from domain.state.change import Change
from domain.state.records import Records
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


def ids_by_name(records: Records) -> dict[str, int]:
    """Names that differ only in letter case are the same."""
    return {rule.name.casefold(): rule.id for rule in records.rules if not rule.is_deleted}


def save(change: Change, viewer: Viewer, wanted: Rule, taken: dict[str, int] | None = None) -> Rule:
    """A draft is created. One that is as it was is left alone.

    To save many, pass each the same `taken`, from `ids_by_name`. It is kept up to date.
    """
    viewer.require_editor("manage rules")
    rule, before = checked(viewer, change.records, wanted), change.records.rules.get(wanted.id)
    if rule == before:
        return rule
    taken = ids_by_name(change.records) if taken is None else taken
    if taken.get(rule.name.casefold(), rule.id) != rule.id:
        raise Invalid("Another rule has this name.", "input", "name")
    if before:
        taken.pop(before.name.casefold(), None)
    elif len(taken) >= MAX_RULES:
        raise LimitExceeded(f"There can be at most {MAX_RULES:,} rules.")
    else:
        rule = replace(
            rule, id=change.new_record_id(), author_id=viewer.user.id, created_at=change.now
        )
    taken[rule.name.casefold()] = rule.id
    if before is None or not before.is_enabled:
        rule = replace(rule, since_position=change.position)
    return change.save(replace(rule, version=rule.version + 1))


def turn_off(change: Change, rule: Rule) -> Rule:
    """This always works, whatever has become of what the rule names."""
    return change.save(replace(rule, is_enabled=False, version=rule.version + 1))


def remove(change: Change, rule: Rule) -> Rule:
    return change.save(replace(rule, is_deleted=True, is_enabled=False, version=rule.version + 1))


async def create(session: Session, draft: Rule) -> Rule:
    async with session.change() as (change, viewer):
        return save(change, viewer, draft)


async def update(
    session: Session, rule_id: int, expected_version: int, wanted: Mapping[str, object]
) -> Rule:
    """By field name."""
    async with session.change() as (change, viewer):
        rule = find(viewer, rule_id, "id")
        if rule.version != expected_version:
            message = f"The rule has changed since you read it, and is at version {rule.version}."
            raise StaleVersion(message, "input", "expectedVersion")
        if wanted == {"is_enabled": False}:
            return turn_off(change, rule)
        return save(change, viewer, replace(rule, **wanted))


async def delete(session: Session, rule_id: int) -> Rule:
    async with session.change() as (change, viewer):
        return remove(change, find(viewer, rule_id, "id"))
