import asyncio
import email
import email.policy
import logging
from dataclasses import dataclass
from email.message import EmailMessage
from urllib.parse import quote

from aiosmtpd.smtp import SMTP, AuthResult

from tests.receivers.base import Receiver, server_tls

# It logs a failed handshake, which some tests intend, as an error.
logging.getLogger("mail.log").setLevel(logging.CRITICAL)


@dataclass
class Mail:
    sender: str
    recipients: list[str]
    message: EmailMessage
    raw: bytes
    was_encrypted: bool

    @property
    def text(self):
        return self.message.get_body(["plain"]).get_content()

    @property
    def html(self):
        return self.message.get_body(["html"]).get_content()


class MailReceiver(Receiver):
    """A real SMTP server, whose `url` suits TOCSIN_SMTP_URL. `accepted` has a Mail for each.

    `tls` is None, "starttls" or "implicit". `login` is a user and password, which it then demands.
    `refuse` has an SMTP code by address. `misbehave` is given the Mail, and an int from it is the
    SMTP code that answers DATA.
    """

    def __init__(self, *, tls=None, login=None, refuse=(), certificate_for="127.0.0.1", **options):
        super().__init__(**options)
        self.refuse = dict(refuse)
        self.logins_tried = []
        self._mode = tls
        self._tls = tls and server_tls(certificate_for)
        self._login = login
        self._sessions = []

    async def __aenter__(self):
        is_implicit = self._mode == "implicit"
        self._server = await asyncio.get_running_loop().create_server(
            self._session, "127.0.0.1", 0, ssl=self._tls if is_implicit else None
        )
        self.port = self._server.sockets[0].getsockname()[1]
        login = self._login and ":".join(quote(part, safe="") for part in self._login) + "@"
        self.url = f"{'smtps' if is_implicit else 'smtp'}://{login or ''}127.0.0.1:{self.port}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for session in self._sessions:
            if session.transport:
                session.transport.abort()
                # After a failed handshake aiosmtpd never hears of the loss. Its task would be
                # collected five minutes later, as an error in some other test.
                session._handler_coroutine.cancel()
        await self._server.wait_closed()

    def _session(self):
        starts_tls = self._mode == "starttls"
        session = SMTP(
            self,
            hostname="receiver.test",
            tls_context=self._tls if starts_tls else None,
            require_starttls=starts_tls,
            auth_require_tls=starts_tls,
            authenticator=self._authenticate,
        )
        self._sessions.append(session)
        return session

    def _authenticate(self, server, session, envelope, mechanism, given):
        login = (given.login.decode(), given.password.decode())
        self.logins_tried.append(login)
        return AuthResult(success=login == self._login, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if self._login and not session.authenticated:
            return "530 Authentication required"
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refuse:
            return f"{self.refuse[address]} Not for {address}"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        mail = Mail(
            envelope.mail_from,
            envelope.rcpt_tos,
            email.message_from_bytes(envelope.content, policy=email.policy.default),
            envelope.content,
            server.transport.get_extra_info("ssl_object") is not None,
        )
        if answer := await self._scripted(mail):
            return f"{answer.status} {answer.body or 'Not taken'}"
        self._accept(mail)
        return "250 OK"
