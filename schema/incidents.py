from datetime import datetime
from typing import Annotated, Any

import strawberry
from strawberry import Parent

from model import incidents as model
from model.alerts import AlertOrder
from model.incidents import FoldReason, IncidentStatus, TimelineKind
from model.paging import PageRequest
from model.severity import Severity
from resolvers import alerts, impact, incidents
from schema.access import User
from schema.alerts import Alert, AlertConnection, AlertFilter, Filter, OrderBy
from schema.common import Actor, Connection, Edge, EntityRef, Node, PageInfo
from schema.fields import (
    After,
    First,
    Info,
    about,
    computed,
    describes,
    expose_enum,
    optional,
    paged,
    plain,
    resolved,
)
from schema.impact import BlastRadius, RerunPlan

expose_enum(
    IncidentStatus,
    "Where an incident stands, going by the alerts that the viewer may see.",
    OPEN="One of its alerts is open.",
    CLOSED="None is.",
)
expose_enum(
    FoldReason,
    "How an alert is tied to its cause.",
    UPSTREAM="The cause lies upstream, and went bad after the alert's last good run.",
    SAME_ENTITY="The cause is an earlier problem of the same entity.",
    SAME_RUN="They failed in one run.",
    FAILED_CHILD="It is a run of a group, one of whose members failed.",
    FLAPPING="It is an earlier opening of a problem that is flapping.",
    BY_HAND="A person merged or split it so.",
)
expose_enum(
    TimelineKind,
    "What happened in an incident.",
    ALERT_OPENED="One of its alerts was raised.",
    ALERT_CLOSED="One of its alerts was resolved, and has not been reopened.",
    ROOT_CHANGED="Another alert became its root.",
    MERGED="Another incident was merged into it, by a person or by a common cause.",
    SPLIT="A person made a new incident of some of its alerts.",
    PROMOTED="Followers outlasted their cause, and were folded afresh.",
    FLAPPING="Its problem opened for the third time within 10 runs.",
    SETTLED="It stopped flapping.",
    ACKNOWLEDGED="A person took it on.",
    UNACKNOWLEDGED="A person gave it up.",
    WORSENED="It got worse, which ended its acknowledgement.",
    REMINDED="It was still open a day after it was acknowledged.",
    ESCALATED="Nobody acknowledged it in time, so another channel was told.",
    ASSIGNED="Its assignee changed.",
    COMMENTED="A person wrote a comment.",
    COMMENT_EDITED="Its author changed a comment, whose own entry now has the new text.",
)


@strawberry.type(description="Why an alert is in its incident.")
class Fold:
    reason: FoldReason = computed(lambda _, it: it.fault.reason, "How it is tied to its cause.")
    cause: Alert | None = computed(
        incidents.cause_of_fold, "What it follows directly. Null if that is halted or hidden."
    )
    explanation: str = computed(incidents.explanation, "One plain sentence.")
    path: list[EntityRef] = computed(
        incidents.path, "From the cause's entity to the alert's, without hidden entities."
    )
    other_causes: list[Alert] = computed(
        incidents.other_causes, "Up to 3 alerts of other incidents that could have caused it too."
    )
    waits_until: datetime | None = computed(
        lambda _, it: it.fault.review_at,
        "When it is folded afresh if still open, as its cause is resolved. Null if it is not.",
    )


@strawberry.type(description="Something that happened in an incident.")
class TimelineEntry:
    comment_id: strawberry.ID | None = computed(
        incidents.comment_id, "Null unless it is a comment."
    )
    kind: TimelineKind = plain("What happened.")
    at: datetime = plain("When, by Tocsin's clock.")
    actor: Actor | None = computed(alerts.actor, "Null unless a person did it.")
    summary: str = computed(incidents.entry_summary, "In words. For a comment, its plain text.")
    alert: Alert | None = computed(incidents.alert_of_entry, "Null if none, or it is hidden.")
    users: list[User] = computed(incidents.users_of_entry, "Who was assigned or mentioned.")


@describes(model.Incident, "Alerts that share a cause. Its figures leave out hidden alerts.")
class Incident(Node):
    status: IncidentStatus = computed(incidents.status, "It closes with its last alert.")
    severity: Severity = computed(incidents.severity, "The worst of its open alerts, else of all.")
    summary: str = computed(incidents.summary, "Its root's, else that of its first open alert.")
    root_cause: Alert | None = computed(
        incidents.root_cause, "Null when the cause is halted, deleted or hidden from the viewer."
    )
    cause: str = computed(incidents.cause, 'In words: "something upstream" if it is hidden.')
    alert_count: int = computed(incidents.alert_count, "How many alerts it has.")
    open_alert_count: int = computed(incidents.open_alert_count, "How many of those are open.")
    opened_at: datetime = computed(incidents.opened_at, "Its first alert, by Tocsin's clock.")
    closed_at: datetime | None = computed(incidents.closed_at, "Null while it is open.")
    sort_key: str = computed(
        lambda _, it: f"{it.id:019}", "Lists are in descending order of this, compared as text."
    )
    is_flapping: bool = computed(incidents.is_flapping, "Whether its root keeps coming and going.")
    assignee: User | None = computed(incidents.assignee, "Null if it has none.")
    can_work: bool = computed(
        incidents.can_work, "Whether the viewer may acknowledge, assign and merge it."
    )
    acknowledged_at: datetime | None = plain("Null unless it is acknowledged now.")
    acknowledged_by: User | None = computed(incidents.acknowledged_by, "Null unless it is.")
    timeline: Connection[TimelineEntry] = paged(incidents.timeline, "Newest first.")
    blast_radius: BlastRadius = computed(
        impact.radius_of_incident, "What lies downstream of its alerts, its followers included."
    )
    rerun_plan: RerunPlan = computed(
        impact.rerun_plan, "The jobs that still have to run again, which can outlast its alerts."
    )

    @resolved(AlertConnection, "Its root and its followers.")
    @staticmethod
    async def alerts(
        incident: Parent[model.Incident],
        info: Info,
        filter: Filter = None,
        order_by: OrderBy = AlertOrder.LAST_OCCURRED,
        first: First = 50,
        after: After = None,
    ) -> Any:
        request = PageRequest(first, after)
        return await incidents.alerts(info.context, incident, filter, order_by, request)


@strawberry.type(description="A page of incidents.")
class IncidentConnection:
    edges: list[Edge[Incident]] = computed(lambda _, it: it.page.edges, "With cursors.")
    nodes: list[Incident] = computed(lambda _, it: it.page.nodes, "The incidents alone.")
    page_info: PageInfo = computed(lambda _, it: it.page.page_info, "How to get the next page.")
    total_count: int = computed(incidents.total_count, "How many the whole list has.")
    event_cursor: str = plain("Pass as `after` to incidentEvents, and no change is missed.")


@strawberry.input(description="Fields combine with AND. An omitted or null one does not narrow.")
class IncidentFilter:
    status: IncidentStatus | None = optional("For OPEN, an alert that matches must be open.")
    is_acknowledged: bool | None = optional("Those that are, or are not.")
    is_assigned: bool | None = optional("Those that have an assignee, or have none.")
    assignee_ids: list[strawberry.ID] | None = optional("Those assigned to one of these users.")
    alerts: AlertFilter | None = optional("Those with an alert that matches this.")


Wanted = Annotated[IncidentFilter | None, about("Which incidents. Without one: open and closed.")]
