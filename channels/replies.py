"""What a reply, or the lack of one, means for a delivery."""

import socket
import ssl
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime

from model.messages import Failure, NotSent, SendOutcome, Sent
from model.values import Value, utc_now

MAX_WAIT = timedelta(days=1)

_FINAL = {
    Failure.CREDENTIALS_REFUSED,
    Failure.DESTINATION_GONE,
    Failure.RECIPIENT_REFUSED,
    Failure.MESSAGE_REFUSED,
}
_STATUSES = {
    401: Failure.CREDENTIALS_REFUSED,
    403: Failure.CREDENTIALS_REFUSED,
    404: Failure.DESTINATION_GONE,
    408: Failure.TIMED_OUT,
    410: Failure.DESTINATION_GONE,
    425: Failure.RATE_LIMITED,
    429: Failure.RATE_LIMITED,
}
_STATUS_CLASSES = {3: Failure.REDIRECTED, 4: Failure.MESSAGE_REFUSED}
_WHAT_HAPPENED = {
    Failure.RATE_LIMITED: "asked for fewer messages",
    Failure.TIMED_OUT: "gave up waiting for the message",
    Failure.SERVER_ERROR: "could not take the message just now",
    Failure.REDIRECTED: "answered with a redirect, which Tocsin does not follow",
    Failure.CREDENTIALS_REFUSED: "refused the credentials, or they do not allow this",
    Failure.DESTINATION_GONE: "does not know this destination, or has closed it",
    Failure.RECIPIENT_REFUSED: "refused the recipient's address",
    Failure.MESSAGE_REFUSED: "refused the message",
}


class Reply(Value, frozen=True):
    status: int
    text: str
    retry_after: str | None = None

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300


def refusal(who: str, failure: Failure, code: str, retry_after: str | None = None) -> NotSent:
    """`code` is a status, or a name from one of our own tables: never the other side's words."""
    is_final = failure in _FINAL
    wait = wait_of(retry_after) if retry_after and not is_final else None
    return NotSent(failure, f"{who} {_WHAT_HAPPENED[failure]} ({code}).", is_final, wait)


def by_status(who: str, reply: Reply | NotSent) -> SendOutcome:
    if isinstance(reply, NotSent):
        return reply
    if reply.is_success:
        return Sent()
    usual = _STATUS_CLASSES.get(reply.status // 100, Failure.SERVER_ERROR)
    return refusal(
        who, _STATUSES.get(reply.status, usual), f"HTTP {reply.status}", reply.retry_after
    )


def wait_of(retry_after: str) -> timedelta | None:
    """A Retry-After header, which holds seconds or an HTTP date."""
    try:
        if retry_after.replace(".", "", 1).isdigit():
            seconds = float(retry_after)
        else:
            moment = parsedate_to_datetime(retry_after)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - utc_now()).total_seconds()
    except (ValueError, OverflowError):
        return None
    return timedelta(seconds=min(max(seconds, 0), MAX_WAIT.total_seconds()))


def broken_connection(error: BaseException, whom: str) -> NotSent:
    """Libraries wrap the cause, and their messages quote hosts, so only its type is read."""
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError():
                return NotSent(
                    Failure.TLS_FAILED,
                    f"The certificate of {whom} is untrusted, expired or for another name.",
                )
            # These two only mean that TLS was waiting for the socket.
            case ssl.SSLWantReadError() | ssl.SSLWantWriteError():
                break
            case ssl.SSLError():
                return NotSent(Failure.TLS_FAILED, f"TLS could not be agreed with {whom}.")
            case socket.gaierror():
                return NotSent(Failure.UNREACHABLE, f"The host name of {whom} did not resolve.")
        cause = cause.__cause__ or cause.__context__
    return NotSent(Failure.UNREACHABLE, f"The connection to {whom} was refused or broke.")
