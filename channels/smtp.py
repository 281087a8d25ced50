"""The operator's mail relay: its URL, one submission, and what its replies mean."""

import re
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

import aiosmtplib

from channels.guard import is_loopback
from channels.replies import broken_connection, refusal
from model.errors import CannotStart
from model.messages import Failure, NotSent

_WHO = "The mail server"


@dataclass(frozen=True)
class Relay:
    host: str
    port: int
    has_implicit_tls: bool
    requires_starttls: bool
    user: str | None
    password: str | None = field(repr=False)


def parse_relay(text: str) -> Relay:
    with suppress(ValueError):
        url = urlsplit(text.strip())
        host, is_implicit = url.hostname or "", url.scheme == "smtps"
        if (
            url.scheme in ("smtp", "smtps")
            and re.fullmatch(r"[\w.:-]+", host)
            and host.encode("idna")
            and url.port != 0
            and not (url.path.strip("/") or url.query or url.fragment)
            and bool(url.username) == bool(url.password)
        ):
            return Relay(
                host=host,
                port=url.port or (465 if is_implicit else 587 if url.username else 25),
                has_implicit_tls=is_implicit,
                requires_starttls=bool(url.username) and not is_implicit and not is_loopback(host),
                user=unquote(url.username or "") or None,
                password=unquote(url.password or "") or None,
            )
    raise CannotStart(
        "TOCSIN_SMTP_URL must be smtp://USER:PASSWORD@HOST:PORT, or smtps:// for implicit TLS. "
        "The credentials and the port are optional. Percent-encode / ? # and % in a password."
    )


async def submit(
    relay: Relay, tls: ssl.SSLContext, sender: str, recipient: str, mail: bytes
) -> NotSent | None:
    """None if the relay took the mail."""
    client = aiosmtplib.SMTP(
        hostname=relay.host,
        port=relay.port,
        use_tls=relay.has_implicit_tls,
        tls_context=tls,
        # The default asks DNS for this machine's name before every message.
        local_hostname=sender.rpartition("@")[2],
        # None upgrades the connection if the server offers to.
        start_tls=None,
    )
    try:
        await client.connect()
        if relay.requires_starttls and not client.get_transport_info("sslcontext"):
            return NotSent(
                Failure.TLS_FAILED, f"{_WHO} offers no STARTTLS, so the password was not sent."
            )
        if relay.user:
            await client.login(relay.user, relay.password or "")
        await client.sendmail(sender, [recipient], mail)
        # The mail is accepted, whatever comes of the goodbye.
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=1)
    except aiosmtplib.SMTPRecipientsRefused as error:
        return _by_code(error.recipients[0])
    except aiosmtplib.SMTPResponseException as error:
        return _by_code(error)
    except OSError as error:
        return broken_connection(error, _WHO.lower())
    except aiosmtplib.SMTPException:
        return NotSent(
            Failure.NOT_CONFIGURED, f"{_WHO} offers no way to sign in as TOCSIN_SMTP_URL asks."
        )
    finally:
        client.close()
    return None


def _by_code(error: aiosmtplib.SMTPResponseException) -> NotSent:
    code = f"SMTP {error.code}"
    match error:
        case _ if not 500 <= error.code < 600:
            failure = Failure.SERVER_ERROR
        case _ if isinstance(error, aiosmtplib.SMTPAuthenticationError) or error.code == 530:
            failure = Failure.CREDENTIALS_REFUSED
        # To RCPT, 552 is an old way to say "not now".
        case aiosmtplib.SMTPRecipientRefused(code=552):
            failure = Failure.SERVER_ERROR
        case aiosmtplib.SMTPRecipientRefused():
            failure = Failure.RECIPIENT_REFUSED
        case aiosmtplib.SMTPSenderRefused():
            failure, code = Failure.MESSAGE_REFUSED, f"{code} to the sender in TOCSIN_MAIL_FROM"
        case aiosmtplib.SMTPDataError():
            failure = Failure.MESSAGE_REFUSED
        case _:
            failure = Failure.SERVER_ERROR
    return refusal(_WHO, failure, code)
