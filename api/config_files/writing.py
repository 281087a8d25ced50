"""From entries to a file, and to the changes that a reply lists."""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any

import yaml

from api.config_files.reading import FLAGS, SuiteStatuses, fields_of
from api.config_files.tree import CURLY_QUOTES
from domain.config.describing import name_of
from domain.config.draft import Difference
from domain.config.entries import Config, Entry, Secret
from domain.rules.checking import field_of
from model.alerts import RunStatus
from model.rules import Clause, ConditionEffect, ConditionJoin
from model.values import Value

_HEADER = (
    "# Tocsin's configuration, for `tocsin config apply`. Each ${NAME} is a secret, which that\n"
    "# command reads from its environment. A channel that exists keeps its own if NAME is unset.\n"
)
_SECRET = "(secret)"
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_ONE_LINE = 2**30


def _clause(clause: Clause) -> dict[str, Any]:
    condition = clause.condition
    given: object = True if condition.kind in FLAGS else condition.values
    if condition.suite_names:
        given = SuiteStatuses(tuple(map(RunStatus, condition.values)), condition.suite_names)
    written = {field_of(condition.kind): _plain(given)}
    if clause.effect is not ConditionEffect.INCLUDE:
        written["effect"] = clause.effect.value
    if clause.join is not ConditionJoin.AND:
        written["join"] = clause.join.value
    return written


def _plain(value: object) -> Any:
    """Fields that have their default are left out."""
    match value:
        case StrEnum():
            return value.value
        case tuple():
            return [*map(_plain, value)]
        case Secret():
            return f"${{{value.variable}}}" if value.variable else _SECRET
        case Clause():
            return _clause(value)
        case Value():
            return {
                key: _plain(getattr(value, field.name))
                for key, field in fields_of(type(value)).items()
                if getattr(value, field.name) != field.default
            }
    return value


def _represent_list(dumper: Any, items: list[Any]) -> Any:
    is_short = len(items) <= 5 and all(isinstance(each, str) and len(each) < 40 for each in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


def _represent_text(dumper: Any, text: str) -> Any:
    style = '"' if text.startswith(CURLY_QUOTES) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


class _Dumper(_DUMPER):  # type: ignore[misc, valid-type]
    pass


_Dumper.add_representer(list, _represent_list)
_Dumper.add_representer(str, _represent_text)


def write_file(config: Config) -> bytes:
    parts = [_HEADER]
    for key, field in fields_of(Config).items():
        entries: Mapping[int, Entry] = getattr(config, field.name)
        section = {key: [*map(_plain, entries.values())]}
        parts.append(
            yaml.dump(section, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_ONE_LINE)
        )
    return "\n".join(parts).encode()


def _changed_fields(difference: Difference, entry: Entry) -> Iterator[dict[str, Any]]:
    before, after = difference.before, difference.after
    for key, field in list(fields_of(type(entry)).items())[0 if before and after else 1 :]:
        old, new = (getattr(each, field.name, field.default) for each in (before, after))
        if old != new:
            sides = (("before", before, old), ("after", after, new))
            yield {"key": key} | {side: _plain(value) for side, exists, value in sides if exists}
    for key in difference.changed_secrets:
        yield {"key": key, "before": _SECRET, "after": "(another secret)"}


def write_change(difference: Difference) -> dict[str, Any]:
    before, after = difference.before, difference.after
    (entry, *_) = filter(None, (after, before))
    return {
        "effect": "CHANGED" if before and after else "ADDED" if after else "REMOVED",
        "section": difference.section,
        "name": name_of(entry),
        "fields": list(_changed_fields(difference, entry)),
    }
