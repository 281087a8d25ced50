"""The delivery log, and why each audience was or was not told."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import strawberry

from model import routing as model
from model.messages import Failure, NoticeKind
from model.paging import PageRequest
from model.routing import AudienceKind, DeliveryStatus, Reason
from resolvers import deliveries
from schema.access import User
from schema.channels import Channel
from schema.common import Edge, Node, PageInfo, Payload
from schema.fields import (
    After,
    First,
    Info,
    about,
    computed,
    describes,
    expose_enum,
    mutation,
    optional,
    plain,
    resolved,
    result,
)

if TYPE_CHECKING:
    from schema.alerts import Alert

AlertRef = Annotated["Alert", strawberry.lazy("schema.alerts")]

expose_enum(
    DeliveryStatus,
    "Where a delivery stands.",
    PENDING="It waits for its turn, or for another attempt.",
    DELIVERED="The destination took it.",
    FAILED="The destination refused it for good, or its time ran out.",
)
expose_enum(
    NoticeKind,
    "What a message tells.",
    OPENED="An alert opened.",
    RECURRED="An open alert got a new schema finding, a new start, or a worse result.",
    ESCALATED="An alert got worse.",
    REOPENED="A person reopened an alert.",
    ACKNOWLEDGED="A person took an alert on.",
    RESOLVED="A person resolved an alert.",
    RECOVERED="What failed works again.",
    CLOSED="An alert closed, and nothing is known to have recovered.",
    STILL_OPEN="A line of a daily digest.",
    FOLLOWED="An alert joined an incident that the destination knows of. It goes in a digest.",
    PROMOTED="An alert is still open after its cause was resolved.",
    UNACKNOWLEDGED="Nobody acknowledged an incident in time.",
    ASSIGNED="An incident was assigned to the user.",
    COMMENTED="A comment mentions the user, or is on an incident of theirs.",
    RULE_MATCHED="A rule matched an event.",
    SUITE_FAILED="A suite ran, and some of its checks fail.",
    SUITE_PASSED="A suite ran, and none of its checks failed.",
    QUALITY_DROPPED="A quality score fell.",
    ENTITY_CHANGED="An entity was modified.",
    ENTITY_DELETED="An entity was deleted.",
    CHANNEL_FAILING="Messages are not getting through somewhere.",
    TOKEN_EXPIRING="An ingestion token expires within 14 days.",
    TEST="A test of a channel.",
)
expose_enum(
    AudienceKind,
    "What makes an event someone's concern.",
    DEFAULT_CHANNEL="The channel hears of every alert.",
    OWNER_CHANNEL="The channel hears of the alerts of one of its owners.",
    SUITE_CHANNEL="The channel is linked to the suite.",
    RECIPIENT="They are a recipient of the entity, its test, its group or a table that it writes.",
    VIEW_FOLLOWER="They follow a view that holds the alert.",
    NAMESPACE_OWNER="They own its restricted namespace, and no channel that is cleared heard.",
    RULE="A rule that matched has them as a destination.",
    ESCALATION="Another channel escalates to it.",
    PARTICIPANT="They were mentioned or assigned, or acknowledged the incident.",
    OPERATOR="They are told when Tocsin itself has trouble.",
    NONE="Nothing does.",
)
expose_enum(
    Reason,
    "Why an audience was or was not told.",
    name="DecisionReason",
    TOLD="A message was queued. Its delivery says whether it arrived.",
    TOLD_ANOTHER_WAY="The same destination got one message, through another audience.",
    NOT_VISIBLE="They may not see the entity or its test.",
    HALTED="A halt or a maintenance window held it.",
    NOTIFICATIONS_OFF="TOCSIN_NOTIFICATIONS was off.",
    ENVIRONMENT_PAUSED="Its environment is paused.",
    PAUSED="The channel was paused.",
    SUITE_OFF="The policy of its suite is turned off.",
    BELOW_SUITE_THRESHOLD="Its severity was below the threshold of its suite.",
    WITHIN_ALLOWED_ERRORS="No more of the suite's run failed than its policy allows.",
    NOT_IN_FORMAT="The channel is an ODD webhook, whose format has no form for this.",
    BELOW_MINIMUM_DROP="The score fell by less than the recipient's minimum.",
    BELOW_THRESHOLD="Its severity was below the channel's minimum.",
    REPEAT="It was the same failure continuing.",
    FLAPPING="They know that it is flapping, and hear again when it settles.",
    ACKNOWLEDGED="Its incident is acknowledged, and it is no worse.",
    SAME_INCIDENT="The page or the messages of its incident cover it.",
    ALREADY_OVER="It was over by the time that Tocsin heard of it.",
    OLD_FAILURE="It ended over a day before it arrived, so it waits two minutes for a recovery.",
    NOT_TOLD_OF_FAILURE="An ending goes only to those who heard of the failure.",
    NO_ADDRESS="The user has no email address.",
    NOT_FOLLOWING="Nothing made it their concern at the time.",
    SET_ASIDE="Tocsin could not route it. `eventReplay` tries again.",
)


@strawberry.type(description="One try at sending a message.")
class DeliveryAttempt:
    number: int = plain("From 1.")
    at: datetime = plain("When it ended.")
    failure: Failure | None = plain("Null if it succeeded.")
    detail: str | None = plain("In Tocsin's own words. Null if it succeeded.")


@describes(model.Delivery, "One thing told to one destination. Those in a digest share a message.")
class Delivery(Node):
    status: DeliveryStatus = plain("Where it stands.")
    attempt_count: int = plain("How often its message has been tried.")
    attempts: list[DeliveryAttempt] = computed(deliveries.attempts, "The last 50, newest first.")
    failure: Failure | None = plain("Of the last attempt. Null if there was none, or it succeeded.")
    kind: NoticeKind = computed(lambda _, it: it.notice.kind, "What it tells.")
    sentence: str | None = computed(
        deliveries.sentence, "Its first line. Null to anyone from whom a namespace is hidden."
    )
    alert: AlertRef | None = computed(deliveries.alert, "Null if none, or it has aged out.")
    channel: Channel | None = computed(deliveries.channel, "Null for mail to a person.")
    address: str | None = computed(deliveries.address, "For mail. Null to all but them and admins.")
    message_id: str | None = computed(
        deliveries.message_id, "What the receiver sees on every attempt. Null until the first."
    )
    created_at: datetime = plain("When it was queued.")
    next_attempt_at: datetime | None = computed(
        deliveries.next_attempt_at, "At the earliest. Null unless it is pending."
    )
    finished_at: datetime | None = plain("When it was delivered or given up. Null while pending.")


@strawberry.type(description="A page of deliveries.")
class DeliveryConnection:
    edges: list[Edge[Delivery]] = computed(lambda _, it: it.page.edges, "With cursors.")
    nodes: list[Delivery] = computed(lambda _, it: it.page.nodes, "The deliveries alone.")
    page_info: PageInfo = computed(lambda _, it: it.page.page_info, "How to get the next page.")
    total_count: int | None = computed(deliveries.total_count, "Null if counting failed.")


@strawberry.type(description="Whether one audience was told, and why.")
class AudienceDecision:
    kind: AudienceKind = computed(lambda _, it: it.audience.kind, "What made it their concern.")
    channel: Channel | None = computed(deliveries.channel_of_verdict, "Null unless it is one.")
    user: User | None = computed(deliveries.user_of_verdict, "Null unless it is one.")
    address: str | None = computed(
        deliveries.address_of_verdict, "For mail. Null to all but them and admins."
    )
    rule_name: str | None = computed(
        deliveries.rule_of_verdict, "Null unless it is the viewer's to see."
    )
    reason: Reason = plain("Why they were or were not told.")
    delivery: Delivery | None = computed(
        deliveries.delivery_of_verdict, "Null if they were not told, or it is hidden or aged out."
    )


@strawberry.type(description="Who was told of one event, who was not, and why.")
class NotificationDecision:
    event: strawberry.ID = computed(lambda _, it: it.position, "The event's number.")
    kind: str = plain("What happened, such as OPENED, RECOVERED or HELD.")
    at: datetime = plain("When it was decided.")
    audiences: list[AudienceDecision] = computed(
        deliveries.verdicts, "The viewer and every channel; for an admin, everyone concerned too."
    )


@strawberry.input(description="Fields combine with AND; within a list any value matches.")
class DeliveryFilter:
    statuses: list[DeliveryStatus] | None = optional("Deliveries with one of these statuses.")
    channel_ids: list[strawberry.ID] | None = optional("Those through one of these channels.")
    alert_ids: list[strawberry.ID] | None = optional("Those about one of these alerts.")
    failures: list[Failure] | None = optional("Those whose last attempt failed in such a way.")
    address: str | None = optional("Mail to this address.")
    since: datetime | None = optional("Those queued at or after this time.")


@strawberry.type
class DeliveryQueries:
    @resolved(DeliveryConnection, "The delivery log, newest first. Needs ADMIN.")
    @staticmethod
    async def deliveries(
        info: Info,
        filter: Annotated[DeliveryFilter | None, about("Which deliveries.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Any:
        return await deliveries.deliveries(info.context, filter, PageRequest(first, after))


@strawberry.type(description="The outcome of delivering again.")
class DeliveryPayload(Payload):
    delivery: Delivery | None = result("As it is now. Null if refused.")


@strawberry.type(description="The outcome of delivering all that failed again.")
class DeliveriesRetryPayload(Payload):
    retried_count: int = result("How many failed deliveries are queued again.", if_refused=0)


@strawberry.type(description="The outcome of routing an event again.")
class EventReplayPayload(Payload):
    decision: NotificationDecision | None = result("Null if refused.")


@strawberry.type
class DeliveryMutations:
    @mutation(
        DeliveryPayload,
        "Sends a delivery's message again under the same id, and after it those that followed "
        "about the same alert, so that the last word stays the last. Needs ADMIN.",
    )
    @staticmethod
    async def delivery_retry(
        info: Info, id: Annotated[strawberry.ID, about("The delivery.")]
    ) -> Any:
        return await deliveries.redeliver(info.context, id)

    @mutation(
        DeliveriesRetryPayload, "Does `deliveryRetry` for every failed delivery. Needs ADMIN."
    )
    @staticmethod
    async def deliveries_retry_failed(
        info: Info,
        channel_id: Annotated[strawberry.ID | None, about("Omitted: of every destination.")] = None,
    ) -> Any:
        return await deliveries.redeliver_failed(info.context, channel_id)

    @mutation(EventReplayPayload, "Routes an event that was set aside. Needs ADMIN.")
    @staticmethod
    async def event_replay(
        info: Info, event: Annotated[strawberry.ID, about("The event's number.")]
    ) -> Any:
        return await deliveries.replay(info.context, event)
