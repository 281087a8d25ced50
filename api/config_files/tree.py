"""YAML as a tree of text with line numbers. What a value means is left to whoever expects it."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

MAX_BYTES = 10 * 2**20
TOO_LARGE = f"The file is over {MAX_BYTES >> 20} MB. Split it."
MAX_DEPTH = 20
MAX_VALUES = 500_000
# A long text counts as several values, so that aliases cannot multiply it either.
_CHARACTERS_A_VALUE = 100
CURLY_QUOTES = tuple("\u201c\u201e\u2018")
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")))
_REFERENCE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]{0,999})\}")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Problem(NamedTuple):
    line: int
    message: str


class Unreadable(Exception):
    """A problem that nothing can be read past."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.problem = Problem(line, message)


@dataclass(slots=True)
class Node:
    line: int
    # A mapping gives the line of each key beside its value.
    value: "str | list[Node] | dict[str, tuple[int, Node]]"
    is_null: bool = False
    # Text that was written without quotes.
    is_bare: bool = False

    @property
    def variable(self) -> str | None:
        """NAME, if this is `${NAME}`."""
        match = isinstance(self.value, str) and _REFERENCE.fullmatch(self.value.strip())
        return match[1] if match else None

    def child(self, step: str) -> "tuple[int, Node] | None":
        if isinstance(self.value, dict):
            wanted = folded(step)
            alike = (each for key, each in self.value.items() if folded(key) == wanted)
            return self.value.get(step) or next(alike, None)
        if isinstance(self.value, list) and step.isdecimal() and int(step) < len(self.value):
            return self.value[int(step)].line, self.value[int(step)]
        return None

    def line_of(self, path: Iterable[str]) -> int:
        """Steps that the file does not have are passed over."""
        line, node = self.line, self
        for step in path:
            line, node = node.child(step) or (line, node)
        return line

    def variables(self) -> set[str]:
        found, waiting = set(), [self]
        while waiting:
            node = waiting.pop()
            if isinstance(node.value, dict):
                waiting += (child for _, child in node.value.values())
            elif isinstance(node.value, list):
                waiting += node.value
            elif variable := node.variable:
                found.add(variable)
        return found


def folded(word: str) -> str:
    """isDefault, is_default and IS-DEFAULT are one word."""
    return word.lower().replace("_", "").replace("-", "").replace(" ", "")


def named_key(key: str) -> str:
    """A slip can make a key of a secret, so only what looks like a word is repeated."""
    return f"`{key}`" if re.fullmatch(r"[A-Za-z_ <-]{1,30}", key) else "this key"


def decoded(content: bytes) -> str:
    """UTF-16 is what Windows PowerShell makes of `tocsin config export > FILE`."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_wide else "utf-8"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise Unreadable(line, "This is not UTF-8. Save the file as UTF-8.") from None


class _Composer:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        # Each with the number of values that it stands for.
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._count = 0
        self.problems: list[Problem] = []

    def _add(self, count: int, line: int) -> None:
        self._count += count
        if self._count > MAX_VALUES:
            message = f"The file has over {MAX_VALUES:,} values, counting what aliases stand for."
            raise Unreadable(line, message)

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self.node(event, depth + 1)

    def _mapping(self, depth: int) -> dict[str, tuple[int, Node]]:
        found: dict[str, tuple[int, Node]] = {}
        children = self._children(depth)
        for key, value in zip(children, children, strict=False):
            if not isinstance(key.value, str):
                self.problems.append(Problem(key.line, "A key must be text."))
            elif key.value in found:
                message = f"Line {found[key.value][0]} has {named_key(key.value)} already."
                self.problems.append(Problem(key.line, message))
            else:
                found[key.value] = key.line, value
        if merge := found.pop("<<", None):
            line, merged = merge
            for each in merged.value if isinstance(merged.value, list) else [merged]:
                if isinstance(each.value, dict):
                    for name, child in each.value.items():
                        found.setdefault(name, child)
                else:
                    self.problems.append(Problem(line, "`<<` merges mappings, such as *defaults."))
        return found

    def node(self, event: Any, depth: int = 0) -> Node:
        line, count_before = event.start_mark.line + 1, self._count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise Unreadable(line, "No anchor of this name ends above. Quote text with a *.")
            node, count = self._anchors[event.anchor]
            self._add(count, line)
            return Node(line, node.value, node.is_null, node.is_bare)
        if event.tag not in _TAGS:
            self.problems.append(Problem(line, "Tags are not read. Quote text that starts with !."))
        if isinstance(event, yaml.ScalarEvent):
            self._add(1 + len(event.value) // _CHARACTERS_A_VALUE, line)
            is_bare = not (event.style or event.tag)
            node = Node(line, event.value, is_bare and event.value in _NULLS, is_bare)
            if is_bare and event.end_mark.line >= line and " - " in event.value:
                message = "A `-` below is read as part of this text. Line up the items of a list."
                self.problems.append(Problem(line, message))
            elif is_bare and event.value.startswith(CURLY_QUOTES):
                message = (
                    "These are curly quotes, which would be part of the text. Use straight ones."
                )
                self.problems.append(Problem(line, message))
        elif depth >= MAX_DEPTH:
            raise Unreadable(line, f"This is nested more than {MAX_DEPTH} deep.")
        else:
            self._add(1, line)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node(line, list(self._children(depth)) if is_list else self._mapping(depth))
        if event.anchor:
            self._anchors[event.anchor] = node, self._count - count_before
        return node


def _syntax_error(error: Any, text: str) -> Unreadable:
    """In words that do not quote the line, as the parser's own text does."""
    mark, opened = error.problem_mark, error.context_mark
    lines = text.splitlines()
    # A key without its colon, or a quote that is never closed, shows only further down.
    if opened and (mark.line >= len(lines) or "simple key" in error.context):
        mark = opened
    message = f"This is not valid YAML: {error.problem}"
    if opened and opened.line != mark.line:
        message += f", {error.context} that starts on line {opened.line + 1}"
    written = lines[mark.line] if mark.line < len(lines) else ""
    if "\t" in written[: mark.column + 1]:
        message += ". Indent with spaces, not tabs"
    elif "${" in written and "flow" in (error.context or ""):
        message += '. Within { }, write "${NAME}" in quotes'
    elif any("\xa0" in each for each in lines[max(mark.line - 1, 0) : mark.line + 1]):
        message += ". This line or the one above has a no-break space (U+00A0). Use a plain one"
    elif written.startswith("```"):
        message += ". Remove the lines of Markdown around it"
    elif "alias" in (error.context or ""):
        message += ". Quote text that starts with *"
    return Unreadable(min(mark.line + 1, len(lines)), message + ".")


def read_tree(text: str) -> tuple[Node, list[Problem]]:
    text = text.removeprefix("\ufeff")
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise Unreadable(line, f"YAML does not allow the character U+{ord(control[0]):04X}.")
    events, root = yaml.parse(text, _LOADER), None
    composer = _Composer(events)
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent) and not (node := composer.node(event)).is_null:
                if root:
                    raise Unreadable(node.line, "A second document starts here. Give only one.")
                root = node
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    if root is None:
        raise Unreadable(1, "The file is empty.")
    return root, composer.problems
