"""The way out: checks a target, or sends one message to it, once."""

import asyncio
import logging
import ssl
import traceback
from collections.abc import Sequence

from msgspec.structs import replace

from channels import mail, odd_webhook, pagerduty, slack, slack_bot, slack_webhook, teams, webhook
from channels.guard import Guard, NotAllowed
from channels.http import Http
from model.errors import Invalid
from model.messages import (
    Failure,
    MailTarget,
    Message,
    NotSent,
    OddWebhookTarget,
    Pace,
    PagerDutyTarget,
    SendOutcome,
    SlackBotTarget,
    SlackWebhookTarget,
    Target,
    TeamsTarget,
    WebhookTarget,
)

SEND_SECONDS = 20

log = logging.getLogger("tocsin.channels")

_PACES: dict[type, Pace] = {
    WebhookTarget: webhook.PACE,
    OddWebhookTarget: webhook.PACE,
    SlackWebhookTarget: slack.PACE,
    SlackBotTarget: replace(slack.PACE, edits_threads=True),
    TeamsTarget: teams.PACE,
    PagerDutyTarget: pagerduty.PACE,
    MailTarget: mail.PACE,
}


def pace_of(target_type: type) -> Pace:
    return _PACES[target_type]


def new_webhook_secret() -> str:
    return webhook.new_secret()


class Outbound:
    def __init__(
        self,
        allow: Sequence[str],
        smtp_url: str | None,
        mail_from: str | None,
        *,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.guard = Guard(allow)
        self.http = Http(self.guard, tls)
        sender = mail.parse_sender(mail_from) if mail_from else None
        self._mailer = mail.Mailer(smtp_url, sender, tls) if smtp_url else None
        self.can_mail = self._mailer is not None

    def check(self, target: Target) -> None:
        """Raise Invalid, in words that repeat no secret, for what cannot work. Uses no network."""
        match target:
            case WebhookTarget():
                webhook.check(target, self.guard)
            case OddWebhookTarget():
                odd_webhook.check(target, self.guard)
            case SlackWebhookTarget():
                slack_webhook.check(target, self.guard)
            case SlackBotTarget():
                slack_bot.check(target, self.guard)
            case TeamsTarget():
                teams.check(target, self.guard)
            case PagerDutyTarget():
                pagerduty.check(target, self.guard)
            case MailTarget():
                mail.mailbox(target.address)

    async def send(self, target: Target, message: Message) -> SendOutcome:
        try:
            # Again, since the operator's setting may have changed since the target was saved.
            self.check(target)
            async with asyncio.timeout(SEND_SECONDS):
                return await self._send(target, message)
        except NotAllowed as error:
            return NotSent(Failure.ADDRESS_NOT_ALLOWED, error.message)
        except Invalid as error:
            is_mail = isinstance(target, MailTarget)
            failure = Failure.RECIPIENT_REFUSED if is_mail else Failure.NOT_CONFIGURED
            return NotSent(failure, error.message, is_final=True)
        except TimeoutError:
            return NotSent(Failure.TIMED_OUT, f"There was no answer in {SEND_SECONDS} seconds.")
        except Exception as error:
            # Without the exception's own text, which may quote a URL or a header.
            stack = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s while sending message %s\n%s", type(error).__name__, message.id, stack)
            return NotSent(Failure.INTERNAL, "Tocsin failed to send this. Its log has the cause.")

    async def _send(self, target: Target, message: Message) -> SendOutcome:
        match target:
            case WebhookTarget():
                return await webhook.send(target, message, self.http)
            case OddWebhookTarget():
                return await odd_webhook.send(target, message, self.http)
            case SlackWebhookTarget():
                return await slack_webhook.send(target, message, self.http)
            case SlackBotTarget():
                return await slack_bot.send(target, message, self.http)
            case TeamsTarget():
                return await teams.send(target, message, self.http)
            case PagerDutyTarget():
                return await pagerduty.send(target, message, self.http)
            case MailTarget():
                if self._mailer is None:
                    return NotSent(Failure.NOT_CONFIGURED, "Set TOCSIN_SMTP_URL to send mail.")
                return await self._mailer.send(target, message)

    async def close(self) -> None:
        await self.http.close()
