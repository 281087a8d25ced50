"""From a tree to entries, led by their types. No problem repeats a value, which may be secret."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple, get_args, get_origin

from msgspec.structs import FieldInfo, fields

from api.config_files.tree import Node, Problem, folded, named_key, read_tree
from domain.config.entries import CHOICES, Config, Entry, Secret, may_hold_credentials
from domain.rules.checking import field_of
from model.activity import ActivityKind, Aspect
from model.alerts import AlertType, RunStatus
from model.rules import Clause, ConditionEffect, ConditionJoin
from model.rules import ConditionKind as By
from model.severity import Severity
from model.values import Value

FLAGS = (By.IS_BOT, By.SCHEMA_CHANGED, By.METRICS_UPDATED)
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_WHOLE = re.compile(r"[+-]?[0-9]{1,9}")
_NUMBER = re.compile(r"[+-]?([0-9]{1,20}\.?[0-9]{0,30}|\.[0-9]{1,30})([eE][+-]?[0-9]{1,3})?")
# Looking for a near word is slow, and a file with this many problems needs no more hints.
_MOST_HINTS = 100
_CRON_STARTS = frozenset("0123456789")
_QUOTE_COMMAS = "Within { }, quote a value that has a comma."


class SuiteStatuses(Entry, frozen=True):
    run_statuses: tuple[RunStatus, ...]
    suite_names: tuple[str, ...]


_CONDITIONS: dict[By, Any] = {
    **dict.fromkeys(By, tuple[str, ...]),
    **dict.fromkeys(FLAGS, bool),
    By.EVENT_TYPES: tuple[ActivityKind, ...],
    By.METADATA_CHANGES: tuple[Aspect, ...],
    By.SEVERITIES: tuple[Severity, ...],
    By.ALERT_TYPES: tuple[AlertType, ...],
    By.RUN_STATUSES: tuple[RunStatus, ...],
    By.RUN_STATUSES_IN_SUITES: SuiteStatuses,
}
_KINDS = {field_of(kind): kind for kind in By}
_CLAUSE_KEYS = (*_KINDS, "effect", "join")


class File(NamedTuple):
    root: Node
    # Without the entries that have problems.
    config: Config
    problems: list[Problem]
    unread_channels: list[str]


@cache
def fields_of(value_type: type[Value]) -> dict[str, FieldInfo]:
    return {field.encode_name: field for field in fields(value_type)}


@cache
def _by_folded(words: Iterable[str]) -> dict[str, str]:
    return {folded(word): word for word in words}


class _Reader:
    """A method that meets a problem notes it and returns None, so that the rest is read too."""

    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems

    def _refuse(self, line: int, message: str) -> Any:
        self.problems.append(Problem(line, message))

    def _hint(self, word: str, known: Mapping[str, str]) -> str:
        is_worth_it = len(self.problems) < _MOST_HINTS
        near = get_close_matches(folded(word[:60]), known, 1, 0.75) if is_worth_it else []
        return f"Did you mean {known[near[0]]}?" if near else f"Use {', '.join(known.values())}."

    def keys(self, node: Node, allowed: tuple[str, ...], is_top: bool = False) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            self._refuse(node.line, f"Expected a mapping, with keys such as `{allowed[0]}:`.")
            return {}
        known, found = _by_folded(allowed), {}
        for written, (line, child) in node.value.items():
            key = written if written in allowed else known.get(folded(written))
            if key in found:
                self._refuse(line, f"`{key}` is given twice.")
            elif key:
                found[key] = child
            elif not (is_top and written.startswith("x-")):
                is_rest_of_value = child.is_null and written[:1] in _CRON_STARTS
                hint = _QUOTE_COMMAS if is_rest_of_value else self._hint(written, known)
                self._refuse(line, f"There is no place here for {named_key(written)}. {hint}")
        return found

    def _one_of(self, node: Node, given: Collection[str], keys: Collection[str]) -> None:
        count = sum(key in given for key in keys)
        if count == 0 and (empty := next((key for key in keys if node.child(key)), None)):
            self._refuse(node.line, f"`{empty}` is empty. Quote a value that starts with #.")
        elif count != 1:
            self._refuse(node.line, f"Give exactly one of {', '.join(keys)}.")

    def _entry(self, node: Node, entry_type: type[Value]) -> Any:
        declared, count = fields_of(entry_type), len(self.problems)
        children = self.keys(node, tuple(declared))
        has_right_keys = len(self.problems) == count
        given = {
            key: self.read(child, declared[key].type, key)
            for key, child in children.items()
            if declared[key].required or not child.is_null or _is_named_null(child, key)
        }
        # A key that is missing is most likely the one that is misspelt.
        if has_right_keys:
            for key, field in declared.items():
                if field.required and key not in given:
                    self._refuse(node.line, f"`{key}` is missing.")
            if entry_type in CHOICES:
                self._one_of(node, given, [*map(field_of, CHOICES[entry_type])])
        if len(self.problems) > count:
            return None
        return entry_type(**{declared[key].name: value for key, value in given.items()})

    def _clause(self, node: Node) -> Clause | None:
        count, children = len(self.problems), self.keys(node, _CLAUSE_KEYS)
        keys = [key for key in children if key in _KINDS]
        if len(keys) != 1 and len(self.problems) == count:
            self._refuse(node.line, "Give exactly one condition. Start another clause with `-`.")
        values = [self.read(children[key], _CONDITIONS[_KINDS[key]], key) for key in keys]
        effect, join = ConditionEffect.INCLUDE, ConditionJoin.AND
        if "effect" in children:
            effect = self.read(children["effect"], ConditionEffect, "effect")
        if "join" in children:
            join = self.read(children["join"], ConditionJoin, "join")
        if len(self.problems) > count:
            return None
        kind, given = _KINDS[keys[0]], values[0]
        if isinstance(given, SuiteStatuses):
            return Clause.of(kind, given.run_statuses, effect, join, given.suite_names)
        return Clause.of(kind, given, effect, join)

    def _secret(self, node: Node, key: str, is_address: bool) -> Any:
        if variable := node.variable:
            return Secret(variable)
        if is_address and isinstance(node.value, str) and not may_hold_credentials(node.value):
            return node.value.strip()
        message = f"`{key}` is a secret, so write ${{NAME}} and set NAME in the environment."
        return self._refuse(node.line, message)

    def _scalar(self, node: Node, expected: Any, key: str) -> Any:
        if not isinstance(node.value, str):
            found = "list" if isinstance(node.value, list) else "mapping"
            return self._refuse(node.line, f"`{key}` takes a single value here, not a {found}.")
        text = node.value.strip()
        if node.variable:
            return self._refuse(node.line, f"`{key}` is no secret, so it takes no ${{NAME}}.")
        if not text:
            return self._refuse(node.line, f"`{key}` cannot be blank.")
        if expected is str:
            return text
        if issubclass(expected, StrEnum):
            known = _by_folded(expected)
            if member := known.get(folded(text)):
                return member
            return self._refuse(node.line, f"`{key}` has no such value. {self._hint(text, known)}")
        if expected is bool:
            if text.lower() in _BOOLEANS:
                return _BOOLEANS[text.lower()]
            return self._refuse(node.line, f"`{key}` is true or false.")
        if (_WHOLE if expected is int else _NUMBER).fullmatch(text):
            return expected(text)
        noun = "a whole number of up to 9 digits" if expected is int else "a number"
        return self._refuse(node.line, f"`{key}` is {noun}.")

    def read(self, node: Node, expected: Any, key: str) -> Any:
        if get_origin(expected) is tuple:
            if node.is_bare and "," in node.value:
                message = f"Write several `{key}` as [a, b], or quote one that has a comma."
                return self._refuse(node.line, message)
            return tuple(self.read(each, get_args(expected)[0], key) for each in _items(node))
        options = get_args(expected) if isinstance(expected, UnionType) else (expected,)
        expected = next(each for each in options if each is not NoneType)
        if expected is Secret:
            return self._secret(node, key, is_address=str in options)
        if expected is Clause:
            return self._clause(node)
        if issubclass(expected, Value):
            return self._entry(node, expected)
        return self._scalar(node, expected, key)


def _is_named_null(node: Node, key: str) -> bool:
    """A channel or a user may be called null."""
    return key in ("channel", "user") and bool(node.value)


def _items(node: Node) -> list[Node]:
    """One value stands for a list of one."""
    return node.value if isinstance(node.value, list) else [] if node.is_null else [node]


def read_file(text: str) -> File:
    root, problems = read_tree(text)
    reader, declared = _Reader(problems), fields_of(Config)
    sections: dict[str, dict[int, Any]] = {}
    unread_channels: list[str] = []
    for key, node in reader.keys(root, tuple(declared), is_top=True).items():
        _, entry_type = get_args(get_args(declared[key].type)[0])
        entries = sections[declared[key].name] = {}
        if isinstance(node.value, dict):
            problems.append(Problem(node.line, f"`{key}` is a list. Start each entry with `-`."))
            continue
        for n, item in enumerate(_items(node)):
            if entry := reader.read(item, entry_type, key):
                entries[n] = entry
            elif key == "channels" and (name := item.child("name")):
                unread_channels += [name[1].value.strip()] if isinstance(name[1].value, str) else []
    return File(root, Config(**sections), problems, unread_channels)
