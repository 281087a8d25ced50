"""Mail to one address, as plain text and HTML, threaded by alert."""

import re
import ssl
from contextlib import suppress
from datetime import timedelta
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from functools import cache, cached_property

import httpx
import jinja2

from channels import smtp
from channels.text import safe_url
from channels.wording import (
    SEE_ALL,
    SEE_ONE,
    WIDTH,
    Card,
    Digest,
    Tone,
    card_of,
    digest_of,
    is_digest,
)
from model.errors import CannotStart, Invalid
from model.messages import MailTarget, Message, Pace, SendOutcome, Sent
from model.text import one_line
from model.values import utc_now

# No standard sets a rate for mail. This one spares an inbox.
PACE = Pace(timedelta(seconds=10), burst=5, takes_digests=True)
MAX_LINES = 100
# Gmail hides the rest of a message, and the unsubscribe link with it, after about 102 KB.
MAX_HTML_BYTES = 80_000
MAX_SUBJECT = 160

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"{_ATOM}(\.{_ATOM})*@(localhost|([a-z0-9-]+\.)+[a-z][a-z0-9-]+)")
# Folding would turn a long id or URL into encoded words, which no client reads there.
_POLICY = policy.SMTP.clone(refold_source="none", cte_type="7bit")


def mailbox(address: str) -> str:
    """The address as SMTP carries it, with its domain in ASCII."""
    local, _, domain = address.rpartition("@")
    with suppress(httpx.InvalidURL, ValueError):
        address = f"{local}@{httpx.URL(scheme='https', host=domain).raw_host.decode()}"
        if len(address) <= 254 and _MAILBOX.fullmatch(address) and "=?" not in address:
            return address
    raise Invalid("This is not one email address, such as ana@example.com.")


class Mailer:
    def __init__(self, smtp_url: str, sender: Address | None, tls: ssl.SSLContext | None) -> None:
        self._relay = smtp.parse_relay(smtp_url)
        self._sender = sender or _default_sender(self._relay)
        self._given_tls = tls

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return self._given_tls or httpx.create_ssl_context()

    async def send(self, target: MailTarget, message: Message) -> SendOutcome:
        mail, receipt = compose(target, message, self._sender)
        sender, recipient = self._sender.addr_spec, mailbox(target.address)
        failure = await smtp.submit(self._relay, self._tls, sender, recipient, mail.as_bytes())
        return failure or Sent(receipt)


def _default_sender(relay: smtp.Relay) -> Address:
    """Most relays whose user names are addresses take mail only from that address."""
    with suppress(Invalid):
        return Address("Tocsin", addr_spec=mailbox(relay.user or ""))
    return Address("Tocsin", addr_spec="tocsin@localhost")


def parse_sender(mail_from: str) -> Address:
    named = re.fullmatch(r"(.*)<(.*)>", mail_from.strip())
    name, address = named.groups() if named else ("Tocsin", mail_from.strip())
    with suppress(Invalid, ValueError):
        return Address(_header_text(name.strip(' "')), addr_spec=mailbox(address))
    raise CannotStart(
        "TOCSIN_MAIL_FROM must be one address, such as Data alerts <alerts@example.com>."
    )


def compose(target: MailTarget, message: Message, sender: Address) -> tuple[EmailMessage, str]:
    """The mail, and the receipt of its thread: the first Message-ID, a space and the subject."""
    unsubscribe_url = safe_url(target.unsubscribe_url)
    content, html = _fitted_html(message, unsubscribe_url)
    own_id = f"<{message.id}@{sender.domain}>"
    first_id, _, subject = (message.thread_receipt or "").partition(" ")
    mail = EmailMessage(_POLICY)
    if subject and re.fullmatch(r"<[!-~]+>", first_id):
        mail.set_raw("In-Reply-To", first_id)
        mail.set_raw("References", first_id)
    else:
        first_id, subject = own_id, _subject(content)
    subject = _header_text(subject)
    mail["From"] = sender
    mail["To"] = Address(addr_spec=mailbox(target.address))
    mail["Subject"] = subject
    mail["Date"] = utc_now()
    mail.set_raw("Message-ID", own_id)
    mail["Auto-Submitted"] = "auto-generated"
    if content.tone is Tone.CRITICAL:
        mail["Importance"] = "high"
    if unsubscribe_url:
        mail.set_raw("List-Unsubscribe", f"<{unsubscribe_url}>")
        mail["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    mail.set_content(_render("txt", content, unsubscribe_url), cte="quoted-printable")
    mail.add_alternative(html, subtype="html", cte="quoted-printable")
    return mail, f"{first_id} {subject}"


def _subject(content: Card | Digest) -> str:
    if isinstance(content, Card):
        return f"[{content.label}] {content.sentence}"
    return f"[{'Critical' if content.tone is Tone.CRITICAL else 'Tocsin'}] {content.heading}"


def _header_text(text: str) -> str:
    """The email package decodes =?...?= in what it is given, and that can hide a line break."""
    return one_line(text.replace("=?", "= ?"), MAX_SUBJECT)


def _fitted_html(message: Message, unsubscribe_url: str | None) -> tuple[Card | Digest, str]:
    most = MAX_LINES if is_digest(message) else WIDTH
    while True:
        content = (
            digest_of(message, most) if is_digest(message) else card_of(message.notices[0], most)
        )
        html = _render("html", content, unsubscribe_url)
        if most <= 1 or len(html.encode()) <= MAX_HTML_BYTES:
            return content, html
        most = most * 4 // 5


def _render(form: str, content: Card | Digest, unsubscribe_url: str | None) -> str:
    template = _templates().get_template(f"{type(content).__name__.lower()}.{form}")
    return template.render(
        content=content, see_all=SEE_ALL, see_one=SEE_ONE, unsubscribe_url=unsubscribe_url
    )


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("channels"),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
