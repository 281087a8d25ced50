"""What a change did to the records, in words that need no ids and hold no secrets."""

import re
from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from domain.state.change import Change
from domain.state.records import Records
from model import ids
from model.access import Preferences, Token, User
from model.airflow import AirflowPoll
from model.audit import FieldChange, RecordChange
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.events import SavedRecord
from model.halts import HaltConfig
from model.health import SourceHealth
from model.recipients import Following, RecipientConfig
from model.suites import SuitePolicy
from model.text import MAX_NAME, clean
from model.values import Record
from model.watches import JobWatch

_LONGEST_VALUE = 2_000
# A record holds a secret only hashed or encrypted, under such a name.
_SECRET = re.compile("secret_hash|sealed_.*")
_BOOKKEEPING = re.compile("of|id|version|provided|created_at|.*position|.*digests?")
# Owners and tags are only names, which the record that bears them shows.
_AUDITED = [each for each in (*get_args(SavedRecord), Entity) if each not in (Owner, Tag)]
# Records that have the id of the one that they belong to.
_PART_OF: dict[type[Record], type[Record]] = {
    **dict.fromkeys((HaltConfig, RecipientConfig, JobWatch, SuitePolicy), Entity),
    **dict.fromkeys((SourceHealth, AirflowPoll), DataSource),
    Following: User,
}
# By the last word of a field's name, before `_id` or `_ids`.
_POINTS_TO: dict[str, type[Record]] = {
    **dict.fromkeys(("user", "by", "author"), User),
    **dict.fromkeys(("source", "home", "referrer"), DataSource),
    **dict.fromkeys(("entity", "root", "into", "input", "output"), Entity),
    **dict.fromkeys(("dataset", "member", "group"), Entity),
    "owner": Owner,
    "tag": Tag,
    "namespace": Namespace,
    "channel": Channel,
    "token": Token,
}
_POINTER = re.compile("(?P<stem>(?:.*_)?(?P<word>[a-z]+))_id(?P<plural>s?)")


def _name(records: Records, record_type: type[Record], record_id: int) -> str:
    found = records.of(record_type).get(record_id)
    return str(getattr(found, "oddrn", None) or getattr(found, "name", record_id))


def _subject(records: Records, record_type: type[Record], record_id: int) -> str:
    if record_type is Preferences:
        return "settings"
    noun = re.sub("(?<=.)(?=[A-Z])", " ", record_type.__name__).lower()
    return f"{noun} {_name(records, _PART_OF.get(record_type, record_type), record_id)}"


def subject_of(records: Records, public_id: str) -> str:
    """A record goes by its name, and anything else by the id."""
    node_type = ids.type_of(public_id)
    if node_type and issubclass(node_type, Record):
        return _subject(records, node_type, ids.parse_id(node_type, public_id))
    return clean(public_id, MAX_NAME)


def _readable(records: Records, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_readable(records, each) for each in value]
    if not isinstance(value, dict):
        return value
    fields = {}
    for name, held in value.items():
        if held in (None, "", (), []) or _BOOKKEEPING.fullmatch(name):
            continue
        if (pointer := _POINTER.fullmatch(name)) and (to := _POINTS_TO.get(pointer["word"])):
            names = [_name(records, to, each) for each in (held if pointer["plural"] else [held])]
            fields[pointer["stem"] + pointer["plural"]] = names
        else:
            fields[name] = _readable(records, held)
    return fields


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ("; " if isinstance(value[0], dict) else ", ").join(map(_text, value))
    if isinstance(value, dict):
        pairs = (f"{name.replace('_', ' ')}: {_text(each)}" for name, each in value.items())
        return f"({', '.join(pairs)})"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _shown(name: str, value: Any) -> str | None:
    if value is None:
        return None
    return "(secret)" if _SECRET.fullmatch(name) else clean(_text(value), _LONGEST_VALUE)


def _is_worth_saying(name: str, value: Any) -> bool:
    """Of a new record."""
    return value is not False and name not in ("name", "secret_hash")


def changed_records(change: Change) -> Iterator[tuple[Record | None, Record]]:
    for record_type in _AUDITED:
        for after in change.records.of(record_type).drafted:
            before = change.mirror.records.of(record_type).get(after.id)
            if before != after and not (isinstance(after, Token) and after.is_for_jwts):
                yield before, after


def describe(change: Change, before: Record | None, after: Record) -> RecordChange:
    records, record_type = change.records, type(after)
    if before is None and record_type is Preferences:
        before = change.mirror.records.preferences
    old, new = (_readable(records, msgspec.to_builtins(it or {})) for it in (before, after))
    fields = (
        FieldChange(name.replace("_", " "), *(_shown(name, it.get(name)) for it in (old, new)))
        for name in new | old
        if old.get(name) != new.get(name) and (before or _is_worth_saying(name, new[name]))
    )
    is_new = before is None and record_type not in _PART_OF
    return RecordChange(_subject(records, record_type, after.id), is_new, tuple(fields))
