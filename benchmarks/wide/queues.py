"""Lists and counts of alerts and incidents, by every filter and view."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from benchmarks.wide.stopwatch import SOME, at
from benchmarks.wide.visit import Visit

OPEN = {"statuses": ["OPEN"]}
_PAGE = 50
_ALERTS = """query ($view: AlertView!, $filter: AlertFilter) {
  alerts(view: $view, filter: $filter, orderBy: OPENED) { totalCount nodes { id } }
}"""
_INCIDENTS = """query ($filter: IncidentFilter) {
  incidents(filter: $filter) { totalCount nodes { id summary alertCount } }
  incidentCounts(filter: $filter) { all myObjects downstream upstream }
}"""
_PATHS = """query ($view: AlertView!, $first: Int! = 50) {
  alerts(view: $view, filter: {statuses: [OPEN]}, first: $first) {
    nodes { lineagePath { id name } }
  }
}"""
_INCIDENT_COUNTS = "subscription { incidentCounts(filter: {status: OPEN}) { all upstream } }"


class _List(NamedTuple):
    wanted: dict[str, Any]
    # How many alerts it holds.
    count: object = SOME
    view: str = "ALL"
    who: str = "platform"


def _lists(visit: Visit) -> dict[str, _List]:
    shape, ids, now = visit.shape, visit.ids, datetime.now(UTC)
    week_ago, long_ago = ((now - timedelta(days=n)).isoformat() for n in (7, 23))
    return {
        "open": _List(OPEN),
        "every status": _List({}),
        "resolved": _List({"statuses": ["RESOLVED", "RESOLVED_AUTOMATICALLY"]}),
        "mine, with the noisy table": _List(OPEN, view="MY_OBJECTS"),
        "mine, of every owner": _List(OPEN, shape.storm, "MY_OBJECTS", "manager"),
        "upstream of every owner": _List(OPEN, SOME, "UPSTREAM", "manager"),
        "below the hub": _List(OPEN, shape.storm, "DOWNSTREAM"),
        "down the chain": _List(OPEN, shape.links - 1, "DOWNSTREAM", "head"),
        "up the chain": _List(OPEN, shape.links - 1, "UPSTREAM", "tail"),
        "an empty view": _List({}, 0, "UPSTREAM", "head"),
        "the noisy table": _List({"entityIds": [ids["noisy"]]}, shape.alerts),
        "the hub's incident": _List({"incidentIds": [ids["load_hub incident"]]}),
        "a rare severity": _List({"severities": ["CRITICAL"]}, 1),
        "a rare environment": _List({"environments": ["staging"]}, 1),
        "a rare tag": _List({"tagIds": [ids["rare_tag"]]}, 1),
        "a rare type": _List({"types": ["BACKWARDS_INCOMPATIBLE_SCHEMA"]}, 1),
        "a namespace": _List({"namespaceIds": [ids["finance"]]}, 1, who="admin"),
        "a source and an owner": _List(
            {"dataSourceIds": [ids["pipelines"]], "ownerIds": [ids["team"]]}
        ),
        "since last week": _List({"since": week_ago}),
        "until long ago": _List({"until": long_ago}, 1),
        "a common word": _List({"search": "rowcountoutofrange noisy"}, shape.alerts),
        "a rare word": _List({"search": "unbalanced"}, 1),
        "an unknown word": _List({"search": "zebra"}, 0),
    }


async def _queue(visit: Visit, name: str, it: _List) -> None:
    """What the console asks when it shows the list, in either layout."""
    rows = {"page.nodes.#": min(it.count, _PAGE) if isinstance(it.count, int) else SOME}
    given: dict[str, Any] = {"view": it.view, "filter": it.wanted, "first": _PAGE}
    await visit.console(f"QueueAlerts: {name}", rows, it.who, **given)
    await visit.console(
        f"QueueIncidents: {name}", {"page.nodes.#": it.count and SOME}, it.who, **given
    )
    tab = {"MY_OBJECTS": "myObjects"}.get(it.view, it.view.lower())
    counted = {f"alertCounts.{tab}": it.count}
    await visit.console(f"QueueCounts: {name}", counted, it.who, filter=it.wanted)
    total = {"alerts.totalCount": it.count}
    await visit.ask(f"alerts: {name}", _ALERTS, total, it.who, view=it.view, filter=it.wanted)


async def _live(visit: Visit) -> None:
    some = {"page.nodes": SOME}
    for page, events in (
        ("QueueAlerts", "QueueAlertEvents"),
        ("QueueIncidents", "QueueIncidentEvents"),
    ):
        given: dict[str, Any] = {"view": "DOWNSTREAM", "filter": OPEN}
        found = await visit.console(f"{page}: 500 rows", some, "platform", first=500, **given)
        after = at(found, "page.pageInfo.endCursor")
        await visit.console(f"{page}: a later page", {}, "platform", first=50, after=after, **given)
        cursor = at(found, "page.eventCursor")
        await visit.console(events, {"batch.isReset": False}, "platform", after=cursor, **given)
    await visit.console("AnyIncidentChange", {"batch": SOME}, filter=OPEN)
    await visit.console("AnyActivity", {"batch": SOME}, entityIds=[visit.ids["noisy"]])
    await visit.console("ActivityArrivals", {"activityEvents": SOME})
    await visit.console("ConnectionProbe", {"activityEvents": SOME})
    await visit.ask(
        "incidentCounts, live", _INCIDENT_COUNTS, {"incidentCounts.all": SOME}, "manager"
    )


async def measure(visit: Visit) -> None:
    for name, each in _lists(visit).items():
        await _queue(visit, name, each)
    await _live(visit)
    for name, (wanted, count) in {
        "all": ({}, SOME),
        "open": ({"status": "OPEN"}, SOME),
        "closed": ({"status": "CLOSED"}, SOME),
        "open and unacknowledged": ({"status": "OPEN", "isAcknowledged": False}, SOME),
        "assigned to one user": ({"assigneeIds": [visit.ids["user"]]}, 0),
        "a rare word": ({"alerts": {"search": "unbalanced"}}, 1),
    }.items():
        expected = {"incidents.totalCount": count, "incidentCounts.all": count}
        await visit.ask(
            f"incidents and counts: {name}", _INCIDENTS, expected, "manager", filter=wanted
        )
    whole = {"alerts.nodes.0.lineagePath": SOME}
    for name, view, who in (
        ("down the chain", "DOWNSTREAM", "head"),
        ("up the chain", "UPSTREAM", "tail"),
        ("below the hub", "DOWNSTREAM", "platform"),
        ("upstream of every owner", "UPSTREAM", "manager"),
    ):
        await visit.ask(f"lineagePath of a page: {name}", _PATHS, whole, who, view=view)
    name = "lineagePath of 500 alerts: down the chain"
    await visit.ask(name, _PATHS, whole, "head", view="DOWNSTREAM", first=500)
    await visit.console("MergeChoices", {"incidents.nodes.#": 1}, search="unbalanced")
    await visit.console("QueueEnvironments", {"environments": SOME})
    await visit.console("QueueEstate", {"entities.totalCount": SOME})
    page = await visit.server.query(_ALERTS, view="ALL", filter=OPEN)
    listed = [each["id"] for each in page["alerts"]["nodes"]]
    await visit.console("QueueReach", {"nodes.#": _PAGE}, ids=listed)
