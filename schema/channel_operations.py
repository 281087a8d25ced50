"""The root fields that list and manage channels."""

from typing import Annotated, Any

import strawberry

from model import messages
from model.channels import ChannelEdit
from model.messages import Failure, Target
from model.severity import Severity
from resolvers import channels
from schema.channels import Channel
from schema.common import CountedConnection, Payload
from schema.fields import Info, about, mutation, optional, plain, result, searched

ChannelId = Annotated[strawberry.ID, about("The channel.")]


@strawberry.type
class ChannelQueries:
    channels: CountedConnection[Channel] = searched(channels.all_channels, "Channels, by name.")


@strawberry.input(description="Any receiver of signed JSON.")
class WebhookInput:
    url: str = plain("An https URL, or one that TOCSIN_OUTBOUND_ALLOW names.")

    def targets(self) -> list[Target]:
        return [messages.WebhookTarget(self.url.strip(), secrets=())]


@strawberry.input(description="A receiver that was written for ODD Platform's webhook.")
class OddWebhookInput(WebhookInput):
    def targets(self) -> list[Target]:
        return [messages.OddWebhookTarget(self.url.strip())]


@strawberry.input(description="A Slack incoming webhook.")
class SlackWebhookInput:
    url: str = plain("On hooks.slack.com.")

    def targets(self) -> list[Target]:
        return [messages.SlackWebhookTarget(self.url.strip())]


@strawberry.input(description="A Slack app with the chat:write scope.")
class SlackBotInput:
    token: str = plain("Its bot token.")
    channel: str = plain("The id or name of a Slack channel that it is in.")
    api_url: str | None = optional("Omitted: Slack's own. GovSlack has another.")

    def targets(self) -> list[Target]:
        given = (self.token, self.channel, *filter(None, [self.api_url]))
        return [messages.SlackBotTarget(*map(str.strip, given))]


@strawberry.input(description="Someone to mention when an alert is critical.")
class MentionInput:
    id: str = plain("Their user principal name, or Entra object id.")
    name: str = plain("What to call them.")


@strawberry.input(description="A Teams workflow that posts a card when a webhook is called.")
class TeamsInput:
    url: str = plain("The workflow's URL.")
    mentions: list[MentionInput] | None = optional("At most 20.")

    def targets(self) -> list[Target]:
        mentions = tuple(messages.Mention(each.id, each.name) for each in self.mentions or ())
        return [messages.TeamsTarget(self.url.strip(), mentions)]


@strawberry.input(description="Mail through TOCSIN_SMTP_URL.")
class EmailInput:
    addresses: list[str] = plain("From 1 to 100. Each gets a mail of its own.")

    def targets(self) -> list[Target]:
        return [messages.MailTarget(address.strip()) for address in self.addresses]


@strawberry.input(description="A PagerDuty service's Events API v2 integration.")
class PagerDutyInput:
    routing_key: str = plain("Its integration key.")
    url: str | None = optional("Omitted: the US service region's. The EU has another.")

    def targets(self) -> list[Target]:
        given = (self.routing_key, *filter(None, [self.url]))
        return [messages.PagerDutyTarget(*map(str.strip, given))]


@strawberry.input(one_of=True, description="Where a channel leads. It is stored encrypted.")
class DestinationInput:
    webhook: strawberry.Maybe[WebhookInput] = plain("Signed JSON.")
    odd_webhook: strawberry.Maybe[OddWebhookInput] = plain("ODD Platform's JSON, unsigned.")
    slack_webhook: strawberry.Maybe[SlackWebhookInput] = plain("Slack, one way.")
    slack_bot: strawberry.Maybe[SlackBotInput] = plain("Slack, with edits and threads.")
    teams: strawberry.Maybe[TeamsInput] = plain("Microsoft Teams.")
    email: strawberry.Maybe[EmailInput] = plain("Mail.")
    pager_duty: strawberry.Maybe[PagerDutyInput] = plain("PagerDuty.")

    def targets(self) -> list[Target]:
        chosen: Any = next(filter(None, vars(self).values()))
        return list(chosen.value.targets())


@strawberry.input
class _ChannelOptions:
    is_paused: bool | None = optional("Tell it nothing new, and hold what is queued.")
    minimum_severity: Severity | None = optional("At first WARN: everything.")
    shows_owners: bool | None = optional("False leaves out owners' and users' names.")
    shows_example_values: bool | None = optional("True sends values from the data unmasked.")
    downstream_depth: int | None = optional(
        "Hops of affected entities to list, 0 to 20. At first 1."
    )
    owner_names: list[str] | None = optional("It hears of these owners' alerts.")
    cleared_namespace_ids: list[strawberry.ID] | None = optional(
        "The restricted namespaces that it may hear of."
    )

    def edit(self, name: str | None, is_default: bool | None) -> ChannelEdit:
        return ChannelEdit(
            name=name,
            is_default=is_default,
            is_paused=self.is_paused,
            minimum_severity=self.minimum_severity,
            shows_owners=self.shows_owners,
            shows_example_values=self.shows_example_values,
            downstream_depth=self.downstream_depth,
            owner_names=self.owner_names,
            cleared_namespace_ids=channels.namespace_ids(self.cleared_namespace_ids),
        )


@strawberry.input(description="A channel to create.")
class ChannelCreateInput(_ChannelOptions):
    name: str = plain("A free name.")
    is_default: bool = plain("Whether it hears of every alert.", default=False)
    destination: DestinationInput = plain("Where it leads.")


@strawberry.input(description="An omitted field is left alone.")
class ChannelUpdateInput(_ChannelOptions):
    name: str | None = optional("A free name.")
    is_default: bool | None = optional("Whether it hears of every alert.")
    destination: DestinationInput | None = optional("Of the same kind as before.")


@strawberry.input(description="Whom to tell when nobody acknowledges an incident in time.")
class EscalationInput:
    channel_id: strawberry.ID = plain("Another channel.")
    after_minutes: int = plain("From a minute to a week.")


@strawberry.type(description="The outcome of creating a channel, or of rotating its secret.")
class ChannelCreatePayload(Payload):
    channel: Channel | None = result("Null if refused.", lambda _, issued: issued.channel)
    signing_secret: str | None = result(
        "For a webhook channel, shown this once.", lambda _, issued: issued.signing_secret
    )


@strawberry.type(description="The outcome of changing a channel.")
class ChannelPayload(Payload):
    channel: Channel | None = result("The channel as it is now. Null if refused.")


@strawberry.type(description="The outcome of a test send.")
class ChannelTestPayload(Payload):
    is_delivered: bool = result(
        "Whether the destination took it.", lambda _, it: isinstance(it, messages.Sent), False
    )
    failure: Failure | None = result(
        "Null if it was delivered.", lambda _, it: getattr(it, "failure", None)
    )
    detail: str | None = result(
        "What to do about the failure. Null if none.", lambda _, it: getattr(it, "detail", None)
    )


@strawberry.type
class ChannelMutations:
    @mutation(
        ChannelCreatePayload, "Creates a channel. It hears of what happens from now. Needs ADMIN."
    )
    @staticmethod
    async def channel_create(
        info: Info, input: Annotated[ChannelCreateInput, about("The channel.")]
    ) -> Any:
        edit = input.edit(input.name, input.is_default)
        return await channels.create(info.context, input.destination.targets(), edit)

    @mutation(ChannelPayload, "Changes, pauses or resumes a channel. Needs ADMIN.")
    @staticmethod
    async def channel_update(
        info: Info, id: ChannelId, input: Annotated[ChannelUpdateInput, about("What to change.")]
    ) -> Any:
        targets = input.destination.targets() if input.destination else None
        return await channels.update(
            info.context, id, targets, input.edit(input.name, input.is_default)
        )

    @mutation(ChannelPayload, "Deletes a channel and forgets its secrets. Needs ADMIN.")
    @staticmethod
    async def channel_delete(info: Info, id: ChannelId) -> Any:
        return await channels.delete(info.context, id)

    @mutation(
        ChannelCreatePayload,
        "Gives a webhook a new signing secret. The old one signs too, for 24 hours. Needs ADMIN.",
    )
    @staticmethod
    async def channel_secret_rotate(info: Info, id: ChannelId) -> Any:
        return await channels.rotate_secret(info.context, id)

    @mutation(
        ChannelTestPayload, "Sends a test message now, and waits for the outcome. Needs ADMIN."
    )
    @staticmethod
    async def channel_test(info: Info, id: ChannelId) -> Any:
        return await channels.send_test(info.context, id)

    @mutation(ChannelPayload, "Sets where a channel's incidents escalate to. Needs ADMIN.")
    @staticmethod
    async def channel_escalation_set(
        info: Info,
        id: Annotated[strawberry.ID, about("The channel that is told first. Not a webhook.")],
        to: Annotated[EscalationInput | None, about("Null: nowhere.")],
    ) -> Any:
        wanted = (to.channel_id, to.after_minutes) if to else None
        return await channels.set_escalation(info.context, id, wanted)
