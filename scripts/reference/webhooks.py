from collections.abc import Iterator
from datetime import datetime
from enum import Enum
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, is_typeddict

from channels import webhook, webhook_body
from model.messages import NoticeKind
from scripts.reference.markdown import as_code, described, table

_ONLY_FOR_PEOPLE = (
    NoticeKind.STILL_OPEN,
    NoticeKind.FOLLOWED,
    NoticeKind.ASSIGNED,
    NoticeKind.COMMENTED,
)
_SENT_WHEN = {
    NoticeKind.OPENED: "An alert opens.",
    NoticeKind.RECURRED: "An open alert has a new schema finding, or a new start of its anomaly.",
    NoticeKind.ESCALATED: "An alert gets more severe.",
    NoticeKind.REOPENED: "A person reopens an alert.",
    NoticeKind.ACKNOWLEDGED: "A person acknowledges its incident.",
    NoticeKind.RESOLVED: "A person resolves an alert.",
    NoticeKind.RECOVERED: "What failed has recovered.",
    NoticeKind.CLOSED: "Tocsin closes an alert without a recovery, as on a deletion.",
    NoticeKind.PROMOTED: "An alert still fails although its cause is resolved.",
    NoticeKind.UNACKNOWLEDGED: "Nobody has acknowledged an incident in time.",
    NoticeKind.RULE_MATCHED: "A [rule](../rules.md#the-webhook-payload) matches another event.",
    NoticeKind.SUITE_FAILED: "A run of a [suite](../suites.md#webhook-fields) fails.",
    NoticeKind.SUITE_PASSED: "A suite's run passes.",
    NoticeKind.QUALITY_DROPPED: "A [quality score](../quality-scores.md#webhook-fields) drops.",
    NoticeKind.ENTITY_CHANGED: "An entity that the channel follows changes.",
    NoticeKind.ENTITY_DELETED: "An entity that the channel follows is deleted.",
    NoticeKind.CHANNEL_FAILING: "Another channel keeps failing, or an event is set aside.",
    NoticeKind.TOKEN_EXPIRING: "An ingestion token is about to expire.",
    NoticeKind.TEST: "An admin tests the channel.",
}
_PLAIN = {str: "string", int: "integer", float: "number", bool: "boolean", datetime: "time"}
_MOST_VALUES_IN_A_CELL = 5


def _name_of(kind: Any, met: list[Any]) -> str:
    """Adds to `met` each type that needs a section of its own."""
    if get_origin(kind) is UnionType:
        (inner,) = (each for each in get_args(kind) if each is not NoneType)
        return f"{_name_of(inner, met)} or null"
    if get_origin(kind):
        return f"list of {_name_of(get_args(kind)[0], met)}"
    if kind in _PLAIN:
        return _PLAIN[kind]
    if not is_typeddict(kind) and len(kind) <= _MOST_VALUES_IN_A_CELL:
        return as_code(kind)
    if kind not in met:
        met.append(kind)
    return f"[{kind.__name__}](#{kind.__name__.lower()})"


def _sections(root: Any) -> Iterator[str]:
    met, enums = [root], []
    for kind in met:
        if issubclass(kind, Enum):
            enums.append(kind)
            continue
        rows = []
        for name, annotated in kind.__annotations__.items():
            its_type, text = (
                get_args(annotated) if hasattr(annotated, "__metadata__") else (str, "")
            )
            rows.append((f"`{name}`", _name_of(its_type, met), described(name, text)))
        yield f"## {kind.__name__}"
        yield table(("Field", "Type", "Meaning"), rows)
    for kind in enums:
        yield f"## {kind.__name__}"
        yield as_code(kind)


def page() -> Iterator[str]:
    yield "# Webhook bodies"
    yield (
        f"This is version {webhook.VERSION} of the JSON that a webhook channel posts. Times are "
        "ISO 8601, in UTC. [Channels](../channels.md#webhook) has an example, and how to check the "
        "signature. An ODD webhook keeps [ODD's format](../odd.md#webhook)."
    )
    kinds = [each for each in NoticeKind if each not in _ONLY_FOR_PEOPLE]
    rows = ((f"`{webhook.type_of(it)}`", described(it, _SENT_WHEN.get(it))) for it in kinds)
    yield table(("`type`", "Sent when"), rows)
    yield from _sections(webhook_body.Body)
