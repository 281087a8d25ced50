"""The ids that clients see. They are unique across types."""

import re

from model.access import Token, User
from model.alerts import Alert
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.halts import MaintenanceWindow
from model.incidents import Incident
from model.routing import Delivery
from model.rules import Rule

Node = (
    Alert
    | Entity
    | DataSource
    | Namespace
    | Owner
    | Tag
    | User
    | Token
    | MaintenanceWindow
    | Channel
    | Delivery
    | Incident
    | Rule
)

_PREFIXES: dict[type[Node], str] = {
    Alert: "alert",
    Entity: "entity",
    DataSource: "source",
    Namespace: "namespace",
    Owner: "owner",
    Tag: "tag",
    User: "user",
    Token: "token",
    MaintenanceWindow: "window",
    Channel: "channel",
    Delivery: "delivery",
    Incident: "incident",
    Rule: "rule",
}
_TYPES = {prefix: node_type for node_type, prefix in _PREFIXES.items()}
_ID = re.compile(r"([a-z]+)_([1-9][0-9]{0,17})")
_MAX_RECORD_ID = 2**31 - 1

# No row has this id, so an id that is malformed or of another type finds nothing.
NO_SUCH_ID = 0


def public_id(node_type: type[Node], number: int) -> str:
    return f"{_PREFIXES[node_type]}_{number}"


def number_in(public: str) -> int:
    """Of an id that Tocsin made."""
    return int(public.partition("_")[2])


def type_of(public: str) -> type[Node] | None:
    return _TYPES.get(public.partition("_")[0])


def parse_id(node_type: type[Node], public: str) -> int:
    match = _ID.fullmatch(public)
    if match is None or match[1] != _PREFIXES[node_type]:
        return NO_SUCH_ID
    number = int(match[2])
    return (
        number
        if node_type in (Alert, Delivery, Incident) or number <= _MAX_RECORD_ID
        else NO_SUCH_ID
    )


def parse_position(public: str) -> int:
    """An event or a comment goes by its place in the log."""
    return int(public) if re.fullmatch("[0-9]{1,18}", public) else NO_SUCH_ID
