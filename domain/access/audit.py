"""Writing the audit trail. An entry commits with the change that it tells of."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from domain.access.audit_wording import changed_records, describe, subject_of
from domain.state.change import Change
from domain.state.store import Store
from model.access import Token, User
from model.audit import AuditEntry
from model.text import MAX_NAME, clean
from persistence import audit

MOST_LISTED = 100


class Action(NamedTuple):
    """A mutation with the ids that it was given, a method and path, or a command."""

    name: str
    public_ids: tuple[str, ...] = ()


def changes_access(change: Change) -> bool:
    return bool(change.records.users.drafted or change.records.tokens.drafted)


def _texts(entry: AuditEntry) -> Iterator[str | None]:
    yield from (entry.action, entry.user_name, entry.token_name, *entry.subjects)
    for each in entry.changes:
        yield each.subject
        yield from (text for it in each.fields for text in (it.name, it.before, it.after))


async def record(
    change: Change, action: Action, user: User | None = None, token: Token | None = None
) -> None:
    """Last in its change, so that it finds all that was done."""
    changed = list(changed_records(change))
    entry = AuditEntry(
        at=change.now,
        action=clean(action.name, MAX_NAME),
        user_name=user.name if user else None,
        token_name=token.name if token else None,
        subjects=tuple(subject_of(change.records, it) for it in action.public_ids[:MOST_LISTED]),
        changes=tuple(describe(change, *each) for each in changed[:MOST_LISTED]),
        change_count=len(changed),
    )
    search_text = " ".join(filter(None, _texts(entry))).casefold()
    await audit.append(change.sql, change.writes, entry, search_text)


@asynccontextmanager
async def on_the_server(store: Store, name: str) -> AsyncIterator[Change]:
    """A change by whoever can reach the database itself."""
    async with store.change() as change:
        yield change
        await record(change, Action(name))
