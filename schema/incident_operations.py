"""The root fields that list, work and follow incidents."""

from collections.abc import AsyncGenerator
from typing import Annotated, Any

import strawberry

from model.alerts import AlertView
from model.paging import PageRequest
from resolvers import incidents
from schema.alert_operations import Note
from schema.alerts import AlertCounts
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
from schema.incidents import Incident, IncidentConnection, Wanted

View = Annotated[AlertView, about("An incident is in a view if any of its alerts is.")]
IncidentId = Annotated[strawberry.ID, about("The incident.")]
_WHO = "For its assignee, and whoever may work its cause."


@strawberry.type
class IncidentQueries:
    @resolved(IncidentConnection, "Incidents, newest first.")
    @staticmethod
    async def incidents(
        info: Info,
        view: View = AlertView.ALL,
        filter: Wanted = None,
        first: First = 50,
        after: After = None,
    ) -> Any:
        return await incidents.incidents(info.context, view, filter, PageRequest(first, after))

    @resolved(AlertCounts, "How many incidents each view holds under the filter.")
    @staticmethod
    async def incident_counts(info: Info, filter: Wanted = None) -> Any:
        return await incidents.counts(info.context, filter)


@strawberry.type(description="The outcome of working an incident.")
class IncidentPayload(Payload):
    incident: Incident | None = result("As it is now. Null if refused.")


@strawberry.type
class IncidentMutations:
    @mutation(
        IncidentPayload,
        f"Quiets an incident until it gets worse or is fixed, and stops its escalation. {_WHO}",
    )
    @staticmethod
    async def incident_acknowledge(info: Info, id: IncidentId) -> Any:
        return await incidents.acknowledge(info.context, id, is_acknowledged=True)

    @mutation(IncidentPayload, f"Ends an acknowledgement. {_WHO}")
    @staticmethod
    async def incident_unacknowledge(info: Info, id: IncidentId) -> Any:
        return await incidents.acknowledge(info.context, id, is_acknowledged=False)

    @mutation(IncidentPayload, f"Gives an incident to a user, who gets mail. {_WHO}")
    @staticmethod
    async def incident_assign(
        info: Info,
        id: IncidentId,
        user_id: Annotated[strawberry.ID | None, about("Null: to nobody.")],
    ) -> Any:
        return await incidents.assign(info.context, id, user_id)

    @mutation(IncidentPayload, "Comments. The assignee, and each user named as @name, gets mail.")
    @staticmethod
    async def incident_comment(
        info: Info, id: IncidentId, text: Annotated[str, about("Up to 10,000 characters.")]
    ) -> Any:
        return await incidents.comment(info.context, id, text)

    @mutation(IncidentPayload, "Changes the text of one's own comment. It sends no mail.")
    @staticmethod
    async def incident_comment_update(
        info: Info,
        id: Annotated[strawberry.ID, about("A timeline entry's `commentId`.")],
        text: Annotated[str, about("Up to 10,000 characters.")],
    ) -> Any:
        return await incidents.edit_comment(info.context, id, text)

    @mutation(IncidentPayload, "Resolves all of its open alerts that the viewer may work.")
    @staticmethod
    async def incident_resolve(info: Info, id: IncidentId, note: Note = None) -> Any:
        return await incidents.resolve(info.context, id, note)

    @mutation(IncidentPayload, f"Merges incidents, whose ids then give the survivor. {_WHO}")
    @staticmethod
    async def incidents_merge(
        info: Info,
        into_id: Annotated[strawberry.ID, about("The one that keeps its id and root.")],
        ids: Annotated[list[strawberry.ID], about("From 1 to 100 others.")],
    ) -> Any:
        return await incidents.merge(info.context, into_id, ids)

    @mutation(
        IncidentPayload,
        "Makes one new incident of some followers and all that follows them. They are not folded "
        "back. A VIEWER must own them.",
    )
    @staticmethod
    async def incident_split(
        info: Info,
        alert_ids: Annotated[list[strawberry.ID], about("Of one incident. The first is the root.")],
    ) -> Any:
        return await incidents.split(info.context, alert_ids)


@strawberry.type(description="An incident that changed.")
class IncidentEvent:
    incident_id: strawberry.ID = computed(incidents.id_of_update, "Its id before any merge.")
    incident: Incident | None = computed(
        incidents.of_update, "As it is now, or its survivor. Null when gone or no longer visible."
    )
    is_match: bool = plain("Whether it belongs in the subscribed list. False: remove its row.")


@strawberry.type(description="The incidents that changed while one subscriber waited.")
class IncidentEventBatch:
    cursor: str = plain("Pass as `after` to resume.")
    is_reset: bool = plain("Query the list again, and go on from its eventCursor.")
    events: list[IncidentEvent] = plain("Each incident once.")


@strawberry.type
class IncidentSubscriptions:
    @subscription(
        IncidentEventBatch,
        "Each incident of the view whose alerts, root, assignee or timeline change. The first "
        "batch comes at once, even when it is empty.",
    )
    @staticmethod
    async def incident_events(
        info: Info,
        view: View = AlertView.ALL,
        filter: Wanted = None,
        after: Annotated[
            str | None, about("A page's `eventCursor` or a batch's `cursor`. Omitted: from now.")
        ] = None,
    ) -> AsyncGenerator[Any]:
        return incidents.follow_updates(info.context, view, filter, after)

    @subscription(AlertCounts, "The counts now, then when they change, at most once a second.")
    @staticmethod
    async def incident_counts(info: Info, filter: Wanted = None) -> AsyncGenerator[Any]:
        return incidents.follow_counts(info.context, filter)
