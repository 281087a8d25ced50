"""One file on its way into a transaction: what its names stand for, and what has come of it."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from domain.access.session import Viewer
from domain.catalog.homes import refer_to
from domain.config.describing import Describer
from domain.config.entries import Entry, Path
from domain.notifications.post import Post
from domain.state.change import Change
from model.catalog import HANDMADE_SOURCE_ODDRN, Entity, Namespace
from model.channels import Channel, IssuedChannel
from model.errors import Invalid, LimitExceeded, NotFound, Refusal
from model.text import MAX_NAME, checked_oddrn, typed_text
from model.values import Value

# The use cases name the argument of a mutation. These have another name in a file.
_KEYS = {"ownerNames": "owners", "to": "escalation", "channelId": "channel"}


class Remark(Value, frozen=True):
    """The path may have steps that the file lacks, such as `input`."""

    path: Path
    message: str


class Difference(Value, frozen=True):
    section: str
    before: Entry | None
    after: Entry | None
    # The keys of those whose value is another now.
    changed_secrets: tuple[str, ...] = ()


@dataclass
class Outcome:
    differences: list[Difference] = field(default_factory=list)
    unchanged: int = 0
    problems: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    issued: list[IssuedChannel] = field(default_factory=list)


def quoted(name: str) -> str:
    return repr(name[:200])


class Draft:
    def __init__(self, change: Change, viewer: Viewer, post: Post) -> None:
        self.change, self.viewer, self.post = change, viewer, post
        self.records = change.records
        self.was = Describer(change.mirror.records, post)
        self.now = Describer(change.records, post)
        self.outcome = Outcome()
        self.channel_ids = {
            c.name.casefold(): c.id for c in self.records.channels if not c.is_deleted
        }
        self.user_ids = {user.name.casefold(): user.id for user in self.records.users}
        self._owner_names = {owner.name.casefold(): owner.name for owner in self.records.owners}
        self._claimed: set[tuple[str, Hashable]] = set()
        self._at: Path = ()

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """A refusal in here becomes a problem of that part of the file, and the rest goes on."""
        self._at = tuple(map(str, path))
        try:
            yield
        except (Refusal, LimitExceeded) as refusal:
            steps = (_KEYS.get(step, step) for step in getattr(refusal, "field", None) or ())
            self.outcome.problems.append(Remark((*self._at, *steps), refusal.message))

    def note(self, message: str, *field: str) -> None:
        self.outcome.notes.append(Remark((*self._at, *field), message))

    def note_near_owners(self, names: Iterable[str]) -> None:
        """Call it before they are made."""
        for name in names:
            near = self._owner_names.setdefault(name.casefold(), name)
            if near != name and self.records.owners.find(name) is None:
                message = f"The owner {quoted(name)} is new, and not the same as {quoted(near)}."
                self.note(message, "owners")

    def claim(self, section: str, key: Hashable, *field: str) -> None:
        if self.is_claimed(section, key):
            raise Invalid("An earlier entry of this section names the same.", *field)
        self._claimed.add((section, key))

    def is_claimed(self, section: str, key: Hashable) -> bool:
        return (section, key) in self._claimed

    def compare(
        self, section: str, before: Entry | None, after: Entry | None, *secrets: str
    ) -> None:
        if before == after and not secrets:
            self.outcome.unchanged += 1
        else:
            self.outcome.differences.append(Difference(section, before, after, secrets))

    def find_channel(self, name: str) -> Channel | None:
        return self.records.channels.get(self.channel_ids.get(name.casefold()))

    def channel_id(self, name: str, *field: str) -> int:
        channel = self.find_channel(name)
        if channel is None:
            raise NotFound(f"There is no channel {quoted(name)}.", *field)
        if channel.is_deleted:
            message = f"The channel {quoted(name)} is not in this file, so pruning deletes it."
            raise NotFound(message, *field)
        return channel.id

    def user_id(self, name: str, *field: str) -> int:
        if name.casefold() not in self.user_ids:
            raise NotFound(f"There is no user {quoted(name)}.", *field)
        return self.user_ids[name.casefold()]

    def namespace_id(self, name: str, *field: str) -> int:
        if self.records.namespaces.find(name) is None:
            name = typed_text(name, MAX_NAME, *field)
            self.note(f"The namespace {quoted(name)} is new, and not restricted.", *field)
        return self.change.ids_of(Namespace, [name])[0]

    def entity(self, given: str, *field: str) -> Entity:
        """By ODDRN or name. A file may come before the first report of what it names."""
        if entity := self.records.entities.find(given):
            return entity
        match self.was.entities_by_name.get(given, []):
            case [only]:
                return self.records.entities[only.id]
            case [first, second, *_]:
                examples = f"such as {quoted(first.oddrn)} or {quoted(second.oddrn)}"
                raise Invalid(
                    f"Several entities have this name. Give an ODDRN, {examples}.", *field
                )
        if not given.startswith("//") or given.startswith(HANDMADE_SOURCE_ODDRN + "/"):
            raise NotFound(f"There is no entity {quoted(given)}.", *field)
        entity = refer_to(self.change, checked_oddrn(given, *field), None)
        self.note(f"Nothing has reported {quoted(given)} yet, so it is a placeholder.", *field)
        return entity
