"""A Slack bot: one message per incident, kept up to date, with follow-ups in its thread."""

import asyncio
import re
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from channels import slack
from channels.guard import Guard, Vendor
from channels.http import Http
from channels.replies import by_status, refusal
from channels.text import Json
from channels.wording import is_digest
from model.errors import Invalid
from model.messages import Failure, Message, NoticeKind, NotSent, SendOutcome, Sent, SlackBotTarget
from model.values import Value

VENDOR = Vendor("Slack API", ("slack.com", "slack-gov.com"))

# Slack allows about 50 edits a minute.
_MOST_EDITS_BESIDE = 20
_EDITS_BESIDE_SECONDS = 4
_BROADCAST = {
    NoticeKind.OPENED,
    NoticeKind.REOPENED,
    NoticeKind.ESCALATED,
    NoticeKind.PROMOTED,
    NoticeKind.STILL_OPEN,
    NoticeKind.UNACKNOWLEDGED,
}
# The errors about a channel count too, since the target may have moved to another.
_THREAD_LOST = {
    "message_not_found",
    "cant_update_message",
    "edit_window_closed",
    "thread_not_found",
    "cannot_reply_to_message",
    "restricted_action_thread_locked",
    "restricted_action_non_threadable_channel",
    "channel_not_found",
    "not_in_channel",
    "is_archived",
}


class _Answer(Value, frozen=True):
    ok: bool
    error: str = ""
    channel: str = ""
    ts: str = ""


def check(target: SlackBotTarget, guard: Guard) -> None:
    guard.check(target.api_url, VENDOR)
    if not re.fullmatch(r"xox[\w.-]{3,500}", target.token, re.ASCII):
        raise Invalid("This is not a Slack bot token, which starts with xoxb-.")
    if not re.fullmatch(r"#?[\w.-]{1,80}", target.channel):
        raise Invalid("Give the Slack channel's id, such as C0123456789, or its name.")


async def send(target: SlackBotTarget, message: Message, http: Http) -> SendOutcome:
    if message.thread_receipt and not is_digest(message):
        outcome, error = await _follow_up(target, message, message.thread_receipt, http)
        if error not in _THREAD_LOST:
            return Sent(message.thread_receipt) if isinstance(outcome, Sent) else outcome
    await _edit_ended(target, message, http)
    body = slack.render(message) | {"channel": target.channel}
    outcome, _ = await _call(target, "chat.postMessage", body, http)
    return outcome


async def _edit(
    target: SlackBotTarget, message: Message, receipt: str, http: Http
) -> tuple[SendOutcome, str]:
    channel, _, ts = receipt.partition(":")
    body = slack.render(message) | {"channel": channel, "ts": ts}
    return await _call(target, "chat.update", body, http)


async def _edit_ended(target: SlackBotTarget, message: Message, http: Http) -> None:
    """The message itself tells of these endings, so no edit may fail it or hold it up."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_EDITS_BESIDE_SECONDS):
            for receipt, notice in message.ended_threads[:_MOST_EDITS_BESIDE]:
                await _edit(target, replace(message, notices=(notice,), title=None), receipt, http)


async def _follow_up(
    target: SlackBotTarget, message: Message, receipt: str, http: Http
) -> tuple[SendOutcome, str]:
    channel, _, ts = receipt.partition(":")
    kind, others = message.notices[0].kind, message.notices[0].others
    is_over = kind.ends_an_alert and all(each.kind.ends_an_alert for each in others)
    # The edit goes first: a retry can repeat it unseen, but not the reply.
    if is_over or kind is NoticeKind.REOPENED:
        outcome, error = await _edit(target, message, receipt, http)
        if isinstance(outcome, NotSent):
            return outcome, error
    place = {"channel": channel, "thread_ts": ts, "reply_broadcast": kind in _BROADCAST}
    reply = slack.render(message, is_reply=True) | place
    return await _call(target, "chat.postMessage", reply, http)


async def _call(
    target: SlackBotTarget, method: str, body: Json, http: Http
) -> tuple[SendOutcome, str]:
    """The outcome, and Slack's name for the error. It reports most failures with HTTP 200."""
    url = f"{target.api_url.rstrip('/')}/{method}"
    reply = await http.post(url, body, {"Authorization": f"Bearer {target.token}"})
    if isinstance(reply, NotSent) or not reply.is_success:
        return by_status("Slack", reply), ""
    try:
        answer = msgspec.json.decode(reply.text, type=_Answer)
    except (msgspec.DecodeError, RecursionError):
        return refusal("Slack", Failure.SERVER_ERROR, "an unreadable reply"), ""
    if answer.ok:
        receipt = f"{answer.channel}:{answer.ts}"
        return Sent(receipt if re.fullmatch(r"\w{1,80}:[\d.]{1,40}", receipt) else None), ""
    unlisted = refusal("Slack", Failure.MESSAGE_REFUSED, "an error that Tocsin does not know")
    return slack.named_error(answer.error, reply) or unlisted, answer.error
