from typing import Annotated, Any

import strawberry

from model.alerts import AlertView
from model.recipients import RecipientScope
from resolvers import nodes, recipients
from schema.access import User
from schema.channels import Channel
from schema.common import CountedConnection, EntityRef, Payload
from schema.fields import Info, about, computed, mutation, optional, plain, result, searched

_SEARCHED = "`search` looks in the entity's name and ODDRN, and the recipient's name and address."


@strawberry.type(description="A user, a custom address or a channel that follows one entity.")
class Recipient:
    entity: EntityRef = plain("What it follows.")
    name: str = plain("The user's or the channel's name, or the custom address.")
    address: str | None = plain("Where its mail goes. Null for a channel, or a user who has none.")
    user: User | None = computed(recipients.user, "Null unless it is a user.")
    email: str | None = computed(recipients.email, "Null unless it is a custom address.")
    channel: Channel | None = computed(recipients.channel, "Null unless it is a channel.")
    scopes: list[RecipientScope] = computed(recipients.scopes, "What it hears of. Never empty.")
    minimum_drop: float | None = computed(
        recipients.minimum_drop, "In percentage points. Null for any drop, and without QUALITY."
    )


@strawberry.type(description="Who follows an entity.")
class RecipientConfig:
    id: strawberry.ID = computed(recipients.config_id, "Unique among recipient configurations.")
    version: int = plain("Pass as `expectedVersion` to change them.")
    count: int = computed(recipients.count, "How many there are, shown to the viewer or not.")
    available_scopes: list[RecipientScope] = computed(
        recipients.scopes_offered, "The scopes that the entity's kind offers."
    )
    can_set_all: bool = computed(
        recipients.can_set_all, "Whether the viewer sees and sets every row, or only their own."
    )
    recipients: list[Recipient] = computed(
        recipients.rows, "Oldest first. A VIEWER who does not own the entity gets only their own."
    )


@strawberry.type(description="A user who can be made a recipient.")
class UserMatch:
    id: strawberry.ID = computed(nodes.id_of, "Pass as a recipient's `userId`.")
    name: str = plain("The user's name.")


@strawberry.type(description="A view of whose alerts the viewer hears by mail.")
class FollowedView:
    view: AlertView = plain("Whose alerts.")
    is_live: bool = plain("Whether each alert is mailed as it happens.")
    digest_hour: int | None = plain(
        "The hour, in UTC, of a daily mail of what is still open. Null if there is none."
    )


@strawberry.type
class RecipientQueries:
    my_recipients: CountedConnection[Recipient] = searched(
        recipients.mine,
        f'"My alerts": the viewer\'s rows on entities that they can see, by entity. {_SEARCHED}',
    )
    all_recipients: CountedConnection[Recipient] = searched(
        recipients.everyones, f"Everyone's rows, by entity and name. {_SEARCHED} Needs ADMIN."
    )
    user_search: CountedConnection[UserMatch] = searched(
        recipients.users_to_add, "Active users, by name. A VIEWER must act for an owner."
    )
    followed_views: list[FollowedView] = computed(
        recipients.followed_views, "The views that the viewer follows."
    )


@strawberry.input(one_of=True, description="Whom a row is for.")
class RecipientTargetInput:
    user_id: strawberry.Maybe[strawberry.ID] = plain("An active user who can see the entity.")
    email: strawberry.Maybe[str] = plain("A custom address. On a restricted entity, needs ADMIN.")
    channel_id: strawberry.Maybe[strawberry.ID] = plain("A channel. PagerDuty takes only FAILURE.")

    def target(self) -> Any:
        choices = (self.user_id, self.email, self.channel_id)
        return recipients.target(*(each.value if each else None for each in choices))


@strawberry.input(description="One recipient's row.")
class RecipientInput:
    target: RecipientTargetInput = plain("Whom it is for.")
    scopes: list[RecipientScope] = plain("Some of `availableScopes`. Empty removes the row.")
    minimum_drop: float | None = optional(
        "Percentage points. Omitted or 0: any drop. Over 100 is 100. Kept only with QUALITY."
    )


@strawberry.input(description="An entity's recipients, as they are to be.")
class RecipientsSetInput:
    expected_version: int = plain("The version that the caller read. Another is STALE_VERSION.")
    recipients: list[RecipientInput] = plain(
        "At most 1,000. A row that is left out is removed, if the caller may set it."
    )


@strawberry.input(description="How to follow a view. With neither kind of mail, it is unfollowed.")
class FollowedViewSetInput:
    view: AlertView = plain("Whose alerts.")
    is_live: bool = plain("Whether to mail each alert as it happens.", default=True)
    digest_hour: int | None = optional(
        "The hour, 0 to 23 in UTC, of a daily mail of what is still open. Omitted: none."
    )


@strawberry.type(description="The outcome of setting an entity's recipients.")
class RecipientsPayload(Payload):
    entity: EntityRef | None = result("The entity. Null if refused.", recipients.entity_of_config)
    recipient_config: RecipientConfig | None = result("As they are now. Null if refused.")


@strawberry.type(description="The outcome of following or unfollowing a view.")
class FollowedViewsPayload(Payload):
    followed_views: list[FollowedView] | None = result(
        "All that the viewer follows now. Null if refused.", recipients.views_of
    )


@strawberry.type
class RecipientMutations:
    @mutation(
        RecipientsPayload,
        "Sets who follows an entity. A VIEWER who does not own it sets only their own row. If any "
        "row is refused, nothing is saved, and each refused row has its error.",
    )
    @staticmethod
    async def recipients_set(
        info: Info,
        entity_id: Annotated[strawberry.ID, about("The entity.")],
        input: Annotated[RecipientsSetInput, about("Its recipients.")],
    ) -> Any:
        rows = [(row.target.target(), row.scopes, row.minimum_drop) for row in input.recipients]
        return await recipients.set_rows(info.context, entity_id, input.expected_version, rows)

    @mutation(
        FollowedViewsPayload,
        "Sets how the viewer follows one view, and leaves the others. They need an email address.",
    )
    @staticmethod
    async def followed_view_set(
        info: Info, input: Annotated[FollowedViewSetInput, about("The view, and the mail.")]
    ) -> Any:
        return await recipients.follow_view(
            info.context, input.view, input.is_live, input.digest_hour
        )
