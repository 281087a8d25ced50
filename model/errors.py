"""Errors whose message is meant for the caller. Any other exception is a fault, and is masked."""

from enum import StrEnum
from typing import ClassVar


class UserErrorCode(StrEnum):
    INVALID = "INVALID"
    NOT_FOUND = "NOT_FOUND"
    FORBIDDEN = "FORBIDDEN"
    STALE_VERSION = "STALE_VERSION"
    ALREADY_OPEN = "ALREADY_OPEN"


class TocsinError(Exception):
    code: ClassVar[str]

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message


class Unauthenticated(TocsinError):
    code = "UNAUTHENTICATED"


class WrongKindOfToken(TocsinError):
    code = "FORBIDDEN"


class LimitExceeded(TocsinError):
    code = "LIMIT_EXCEEDED"


class Unavailable(TocsinError):
    """The same request may succeed later."""

    code = "UNAVAILABLE"


class Throttled(TocsinError):
    code = "THROTTLED"


class CannotStart(TocsinError):
    code = "CANNOT_START"


class Refusal(TocsinError):
    """A problem that the caller can fix. `field` is the path of the argument at fault."""

    code: ClassVar[UserErrorCode]

    def __init__(self, message: str, *field: str) -> None:
        super().__init__(message)
        self.field = field or None


class Invalid(Refusal):
    code = UserErrorCode.INVALID


class NotFound(Refusal):
    code = UserErrorCode.NOT_FOUND


class Forbidden(Refusal):
    code = UserErrorCode.FORBIDDEN


class StaleVersion(Refusal):
    code = UserErrorCode.STALE_VERSION


class AlreadyOpen(Refusal):
    code = UserErrorCode.ALREADY_OPEN
