"""Which alerts a list holds. Each criterion has its SQL and its in-memory form side by side."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from model.alerts import Alert, AlertStatus, AlertType, search_text
from model.entity_sets import EntitySet
from model.environments import PRODUCTION
from model.severity import Severity
from model.values import Ids, Value


class Criteria(Value, frozen=True):
    """A filter, with its view and its visibility worked out into entities. None does not narrow."""

    statuses: tuple[AlertStatus, ...] | None = None
    types: tuple[AlertType, ...] | None = None
    severities: tuple[Severity, ...] | None = None
    environments: tuple[str, ...] | None = None
    since: datetime | None = None
    until: datetime | None = None
    last_occurred_before: datetime | None = None
    entity_or_test_ids: Ids | None = None
    incident_ids: Ids | None = None
    words: tuple[str, ...] | None = None
    within: EntitySet | None = None
    hidden: EntitySet | None = None

    @property
    def is_dated(self) -> bool:
        return bool(self.since or self.until or self.last_occurred_before)


def is_member(column: str, parameter: str) -> str:
    """SQL for whether `column` is in the EntitySet whose bits are bound to `parameter`."""
    bits = f"CAST(:{parameter} AS bytea)"
    return (
        f"CASE WHEN {column} < 8 * length({bits}) THEN get_bit({bits}, {column}) = 1 ELSE false END"
    )


class _Criterion(NamedTuple):
    sql: str
    # Takes the criterion's value, the alert, and the ODDRN of its entity.
    holds: Callable[[Any, Alert, str], bool]


def _has_words(words: tuple[str, ...], alert: Alert, oddrn: str) -> bool:
    searched = search_text(alert.summary, oddrn)
    return all(word in searched for word in words)


_CRITERIA = {
    "statuses": _Criterion(
        "status = ANY(:statuses)", lambda statuses, alert, _: alert.status in statuses
    ),
    "types": _Criterion("type = ANY(:types)", lambda types, alert, _: alert.type in types),
    "severities": _Criterion(
        "severity = ANY(:severities)", lambda severities, alert, _: alert.severity in severities
    ),
    "environments": _Criterion(
        f"coalesce(environment, '{PRODUCTION}') = ANY(:environments)",
        lambda environments, alert, _: (alert.environment or PRODUCTION) in environments,
    ),
    "since": _Criterion(
        "last_occurred_at >= :since", lambda since, alert, _: alert.last_occurred_at >= since
    ),
    "until": _Criterion("opened_at < :until", lambda until, alert, _: alert.opened_at < until),
    "last_occurred_before": _Criterion(
        "last_occurred_at < :last_occurred_before",
        lambda end, alert, _: alert.last_occurred_at < end,
    ),
    "entity_or_test_ids": _Criterion(
        "(entity_id = ANY(:entity_or_test_ids) OR test_id = ANY(:entity_or_test_ids))",
        lambda ids, alert, _: alert.entity_id in ids or alert.test_id in ids,
    ),
    "incident_ids": _Criterion(
        "incident_id = ANY(:incident_ids)", lambda ids, alert, _: alert.incident_id in ids
    ),
    "words": _Criterion("search_text LIKE ALL(:words)", _has_words),
    "within": _Criterion(
        is_member("entity_id", "within"), lambda within, alert, _: alert.entity_id in within.ids
    ),
    "hidden": _Criterion(
        f"NOT {is_member('entity_id', 'hidden')} AND NOT {is_member('test_id', 'hidden')}",
        lambda hidden, alert, _: (
            not (alert.entity_id in hidden.ids or (alert.test_id or 0) in hidden.ids)
        ),
    ),
}
_LIKE_ESCAPES = str.maketrans({character: f"\\{character}" for character in "\\%_"})


def _given(criteria: Criteria) -> dict[str, Any]:
    return {name: value for name in _CRITERIA if (value := getattr(criteria, name)) is not None}


def as_sql(criteria: Criteria) -> tuple[str, dict[str, Any]]:
    """A condition on `alerts`, and its parameters. The text depends only on what is given."""
    parameters = _given(criteria)
    condition = " AND ".join(_CRITERIA[name].sql for name in parameters) or "true"
    for name, value in parameters.items():
        if isinstance(value, EntitySet):
            parameters[name] = value.bits
    if criteria.words:
        parameters["words"] = [f"%{word.translate(_LIKE_ESCAPES)}%" for word in criteria.words]
    return condition, parameters


def as_test(criteria: Criteria) -> Callable[[Alert, str], bool]:
    """A test of an alert and the ODDRN of its entity."""
    checks = [(_CRITERIA[name].holds, value) for name, value in _given(criteria).items()]

    def matches(alert: Alert, oddrn: str) -> bool:
        return all(holds(value, alert, oddrn) for holds, value in checks)

    return matches
