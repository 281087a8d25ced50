"""Names in a rule that match nothing. No refusal, since a rule may come before its data."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from domain.access.visibility import Sight
from domain.rules.values import EVERYONE
from domain.state.records import Records
from model.catalog import EntityKind
from model.rules import Clause
from model.rules import ConditionKind as By

_NOUNS = {
    By.OWNER_NAMES: "owner",
    By.TAG_NAMES: "tag",
    By.DOMAIN_NAMES: "domain",
    By.DATA_SOURCES: "data source",
    By.MENTIONED_NAMES: "user or owner",
}
_OF_ENTITIES = (By.ENTITY_NAMES, By.TABLE_NAMES, By.TARGET_NAMES)
# Looking for a near name is slow.
_MOST_HINTS = 10


class Doubt(NamedTuple):
    filter_index: int
    message: str


class KnownNames:
    """What the reader may not see counts as unknown, so that a warning gives nothing away."""

    def __init__(self, sight: Sight, records: Records) -> None:
        self._sight, self._records = sight, records
        self._known: dict[By, set[str]] = {}
        self._hints_left = _MOST_HINTS

    def _find(self, kind: By) -> set[str]:
        records, sees = self._records, self._sight.sees
        match kind:
            case By.OWNER_NAMES:
                return {each.name for each in records.owners if sees(each)}
            case By.TAG_NAMES:
                return {each.name for each in records.tags if sees(each)}
            case By.DOMAIN_NAMES:
                return {e.name for e in records.entities if e.kind is EntityKind.DOMAIN and sees(e)}
            case By.DATA_SOURCES:
                return {name for s in records.sources if sees(s) for name in (s.name, s.oddrn)}
        return {EVERYONE, *(each.name for each in records.users), *self._of(By.OWNER_NAMES)}

    def _of(self, kind: By) -> set[str]:
        if kind not in self._known:
            self._known[kind] = self._find(kind)
        return self._known[kind]

    def _hint(self, kind: By, name: str) -> str:
        self._hints_left -= 1
        if self._hints_left < 0:
            return ""
        by_folded = {each.casefold(): each for each in self._of(kind)}
        near = get_close_matches(name[:200].casefold(), by_folded, 1, 0.8)
        return f" Did you mean {by_folded[near[0]]!r}?" if near else ""

    def doubts(self, filters: Sequence[Clause]) -> Iterator[Doubt]:
        for n, clause in enumerate(filters):
            kind = clause.condition.kind
            for name in clause.condition.values:
                shown = repr(name[:200])
                if kind in _NOUNS and name not in self._of(kind):
                    hint = self._hint(kind, name)
                    yield Doubt(n, f"No {_NOUNS[kind]} is named {shown} yet.{hint}")
                elif kind in _OF_ENTITIES and ("*" in name or name.endswith(("%", "."))):
                    advice = " A name covers all beneath it." * (kind is By.ENTITY_NAMES)
                    yield Doubt(
                        n, f"Names take no wildcards, so {shown} matches only itself.{advice}"
                    )
