"""The root fields that list, work and follow alerts."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated, Any

import strawberry

from model.alerts import AlertOrder, AlertView
from model.events import AlertEventKind
from model.paging import PageRequest
from resolvers import alerts
from schema.alerts import Alert, AlertConnection, AlertCounts, AlertFilter, Filter, OrderBy
from schema.common import Payload
from schema.fields import (
    After,
    First,
    Info,
    about,
    computed,
    mutation,
    plain,
    resolved,
    result,
    subscription,
)

View = Annotated[AlertView, about("Whose alerts.")]
AlertId = Annotated[strawberry.ID, about("The alert.")]
Note = Annotated[str | None, about("Why. It is kept in the status history.")]


@strawberry.type
class AlertQueries:
    @resolved(AlertConnection, "Alerts, newest first. Without a filter: every status.")
    @staticmethod
    async def alerts(
        info: Info,
        view: View = AlertView.ALL,
        filter: Filter = None,
        order_by: OrderBy = AlertOrder.LAST_OCCURRED,
        first: First = 50,
        after: After = None,
    ) -> Any:
        return await alerts.alerts(info.context, view, filter, order_by, PageRequest(first, after))

    @resolved(AlertCounts, "How many alerts each view holds under the filter.")
    @staticmethod
    async def alert_counts(info: Info, filter: Filter = None) -> Any:
        return await alerts.counts(info.context, filter)


@strawberry.type(description="The outcome of changing one alert.")
class AlertPayload(Payload):
    alert: Alert | None = result("The alert as it is now. Null if refused.")


@strawberry.type(description="The outcome of changing several alerts.")
class AlertsPayload(Payload):
    alerts: list[Alert] = result("Those that were not refused, as they are now.", if_refused=())


@strawberry.type(description="The outcome of resolving a whole list.")
class AlertsResolveMatchingPayload(Payload):
    resolved_count: int = result("How many were resolved.", lambda _, it: it.resolved_count, 0)
    spared_count: int = result(
        "How many were left open: they changed since the page, or are not the viewer's to work.",
        lambda _, it: it.spared_count,
        0,
    )


@strawberry.type
class AlertMutations:
    @mutation(
        AlertPayload,
        "Resolves an alert, which stays resolved until a new failure opens another. "
        "One that is already resolved is left as it is. A VIEWER must own its entity or test.",
    )
    @staticmethod
    async def alert_resolve(info: Info, id: AlertId, note: Note = None) -> Any:
        return await alerts.resolve(info.context, id, note)

    @mutation(
        AlertPayload,
        "Reopens a resolved alert, unless another is open for the same problem (ALREADY_OPEN). "
        "A VIEWER must own its entity or test.",
    )
    @staticmethod
    async def alert_reopen(info: Info, id: AlertId, note: Note = None) -> Any:
        return await alerts.reopen(info.context, id, note)

    @mutation(AlertsPayload, "Resolves several alerts. One that is refused does not stop the rest.")
    @staticmethod
    async def alerts_resolve(
        info: Info,
        ids: Annotated[list[strawberry.ID], about("From 1 to 1,000 alerts.")],
        note: Note = None,
    ) -> Any:
        return await alerts.resolve_each(info.context, ids, note)

    @mutation(
        AlertsResolveMatchingPayload,
        "Resolves every open alert of a list, but spares those that opened or changed since the "
        "caller read it. STALE_VERSION if entities have since moved into or out of the list.",
    )
    @staticmethod
    async def alerts_resolve_matching(
        info: Info,
        filter: Annotated[AlertFilter, about("The list's filter.")],
        event_cursor: Annotated[str, about("The `eventCursor` of the page that the caller saw.")],
        view: View = AlertView.ALL,
        note: Note = None,
    ) -> Any:
        return await alerts.resolve_matching(info.context, view, filter, event_cursor, note)


@strawberry.type(description="One change to one alert.")
class AlertEvent:
    kind: AlertEventKind = plain("What happened.")
    at: datetime = plain("When, by Tocsin's clock.")
    alert_id: strawberry.ID = computed(alerts.alert_id_of_event, "The alert's id.")
    alert: Alert | None = plain(
        "The alert as of this event or later. Null when it is gone or no longer visible."
    )
    is_match: bool = plain(
        "Whether the alert, as sent, belongs in the subscribed list. False: remove its row."
    )


@strawberry.type(description="The changes that waited for one subscriber.")
class AlertEventBatch:
    cursor: str = plain(
        "Pass as `after` to resume. It advances even when nothing matched, within 3 seconds."
    )
    is_reset: bool = plain(
        "Query the list again and go on from its eventCursor: lineage, ownership or visibility "
        "moved alerts into or out of it, or `after` is too old."
    )
    events: list[AlertEvent] = plain("In commit order.")


@strawberry.type
class AlertSubscriptions:
    @subscription(
        AlertEventBatch,
        "Every change to an alert that was in the list before the change or is in it "
        "after, once each, in commit order. The first batch comes at once, even when it is empty.",
    )
    @staticmethod
    async def alert_events(
        info: Info,
        view: View = AlertView.ALL,
        filter: Filter = None,
        after: Annotated[
            str | None, about("A page's `eventCursor` or a batch's `cursor`. Omitted: from now.")
        ] = None,
    ) -> AsyncGenerator[Any]:
        return alerts.follow_events(info.context, view, filter, after)

    @subscription(
        AlertCounts,
        "The counts now, then again when they change. Bursts are coalesced; the last "
        "value is exact.",
    )
    @staticmethod
    async def alert_counts(info: Info, filter: Filter = None) -> AsyncGenerator[Any]:
        return alerts.follow_counts(info.context, filter)
