"""The options that choose alerts, and reading the list that they choose."""

import re
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Annotated, Any, NamedTuple

import typer

from api.client import query
from model.alerts import AlertStatus, AlertType, AlertView
from model.errors import Invalid
from model.severity import Severity
from model.text import parse_time

ALERT_FIELDS = """
  id version type status statusReason severity environment summary occurrenceCount
  openedAt lastOccurredAt statusUpdatedAt entity { name oddrn } test { name oddrn }
"""
TIMEOUT_SECONDS = 30

_LARGEST_PAGE = 500
# In the default order, an alert that recurs between two pages would be on neither.
_PAGE = f"""
query Alerts(
  $view: AlertView!, $filter: AlertFilter, $first: Int!, $after: String, $isFirst: Boolean!
) {{
  alerts(view: $view, filter: $filter, orderBy: OPENED, first: $first, after: $after) {{
    nodes {{ {ALERT_FIELDS} }} pageInfo {{ hasNextPage endCursor }}
    eventCursor totalCount @include(if: $isFirst)
  }}
}}
"""
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


class Status(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    ALL = "all"


_STATUSES = {
    Status.OPEN: [AlertStatus.OPEN],
    Status.RESOLVED: [AlertStatus.RESOLVED, AlertStatus.RESOLVED_AUTOMATICALLY],
    Status.ALL: None,
}


def _instant(text: str | None) -> str | None:
    if text is None:
        return None
    if age := re.fullmatch(r"([0-9]{1,5})([mhd])", text):
        return (datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})).isoformat()
    try:
        return parse_time(text).isoformat()
    except Invalid:
        raise typer.BadParameter("Give an age, such as 30m, 12h or 7d, or an ISO time.") from None


def _encodable(text: str | None) -> str | None:
    return text and text.encode(errors="replace").decode()


StatusOption = Annotated[
    Status, typer.Option(case_sensitive=False, help="`resolved` is by a person or by Tocsin.")
]
ViewOption = Annotated[
    AlertView, typer.Option(case_sensitive=False, help="Seen from what you own.")
]
TypesOption = Annotated[
    list[AlertType] | None,
    typer.Option("--type", case_sensitive=False, metavar="TYPE", help="Such as failed_job."),
]
SeveritiesOption = Annotated[
    list[Severity] | None, typer.Option("--severity", case_sensitive=False, help="Repeatable.")
]
EnvironmentsOption = Annotated[
    list[str] | None, typer.Option("--env", metavar="NAME", help="Such as production. Repeatable.")
]
SearchOption = Annotated[
    str | None,
    typer.Option(metavar="WORDS", callback=_encodable, help="All in the summary or the ODDRN."),
]
SinceOption = Annotated[
    str | None,
    typer.Option(metavar="WHEN", callback=_instant, help="Seen since: 30m, 12h, 7d or a time."),
]


class Selection(NamedTuple):
    view: AlertView
    status: Status
    types: list[AlertType] | None
    severities: list[Severity] | None
    environments: list[str] | None
    search: str | None
    since: str | None

    @property
    def filter(self) -> dict[str, Any]:
        """GraphQL's AlertFilter, which is also the export's query string."""
        fields = {
            "statuses": _STATUSES[self.status],
            "types": self.types,
            "severities": self.severities,
            "environments": self.environments,
            "search": self.search,
            "since": self.since,
        }
        return {name: value for name, value in fields.items() if value}

    @property
    def variables(self) -> dict[str, Any]:
        return {"view": self.view, "filter": self.filter}


class Listing(NamedTuple):
    alerts: list[Any]
    total_count: int | None
    # None after the last page.
    next_cursor: str | None
    # Of the first page, so that what changed while the rest were read comes as events.
    event_cursor: str


def read(selection: Selection, limit: int | None = None, after: str | None = None) -> Listing:
    alerts: list[Any] = []
    first = None
    while True:
        size = _LARGEST_PAGE if limit is None else min(limit - len(alerts), _LARGEST_PAGE)
        paging = {"first": size, "after": after, "isFirst": first is None}
        page = query(_PAGE, selection.variables | paging, TIMEOUT_SECONDS)["alerts"]
        first = first or page
        alerts += page["nodes"]
        after = page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None
        if after is None or len(alerts) == limit:
            return Listing(alerts, first["totalCount"], after, first["eventCursor"])
