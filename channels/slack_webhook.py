"""A Slack incoming webhook. It returns no message id, so it can neither edit nor reply."""

from channels import slack
from channels.guard import Guard, Vendor
from channels.http import Http
from channels.replies import by_status
from model.messages import Message, NotSent, SendOutcome, SlackWebhookTarget

VENDOR = Vendor("Slack webhook", ("hooks.slack.com", "hooks.slack-gov.com"))


def check(target: SlackWebhookTarget, guard: Guard) -> None:
    guard.check(target.url, VENDOR)


async def send(target: SlackWebhookTarget, message: Message, http: Http) -> SendOutcome:
    reply = await http.post(target.url, slack.render(message))
    if isinstance(reply, NotSent):
        return reply
    return slack.named_error(reply.text.strip(), reply) or by_status("Slack", reply)
