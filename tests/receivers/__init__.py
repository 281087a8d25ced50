"""Loopback stand-ins for each destination, which enforce what its vendor documents."""

from tests.receivers.base import Answer, client_tls
from tests.receivers.mail import MailReceiver
from tests.receivers.services import PagerDutyReceiver, TeamsReceiver, WebhookReceiver
from tests.receivers.slack import SlackApiReceiver, SlackWebhookReceiver

__all__ = [
    "Answer",
    "MailReceiver",
    "PagerDutyReceiver",
    "SlackApiReceiver",
    "SlackWebhookReceiver",
    "TeamsReceiver",
    "WebhookReceiver",
    "client_tls",
]
