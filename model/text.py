"""Limits on the text that Tocsin stores, and the cleaning that makes it storable."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from model.errors import Invalid

MAX_NAME = 500
MAX_SUMMARY = 400
MAX_NOTE = 10_000
MAX_LONG_TEXT = 131_072
# A Postgres index entry holds about 2,700 bytes.
MAX_ODDRN_BYTES = 2_000
MAX_LINK = 8_000

EMAIL = re.compile(r"[^@\s]+@[^@\s]+")

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_HTTP_LINK = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)


def clean(text: str, limit: int) -> str:
    """Cut `text` to `limit` characters and replace those that Postgres refuses."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def clean_optional(text: str | None, limit: int = MAX_LONG_TEXT) -> str | None:
    return clean(text, limit) if text and not text.isspace() else None


def clean_names(texts: Iterable[str]) -> tuple[str, ...]:
    """Sorted, without blanks and repeats."""
    return tuple(sorted(filter(None, {clean_optional(each.strip(), MAX_NAME) for each in texts})))


def one_line(text: str, limit: int) -> str:
    return clean(" ".join(text[: limit * 4].split()), limit)


def http_link(link: str | None) -> str | None:
    """The link if a browser can safely open it, which rules out javascript: and data:."""
    if link and len(link) <= MAX_LINK and _HTTP_LINK.fullmatch(link):
        return clean(link, MAX_LINK)
    return None


def typed_text(text: str, limit: int, *field: str) -> str:
    """Text from a person, who is told of a problem instead of having their words cut."""
    text = text.strip()
    if not text:
        raise Invalid("This cannot be blank.", *field)
    if len(text) > limit:
        raise Invalid(f"This is longer than {limit:,} characters.", *field)
    return clean(text, limit)


def checked_oddrn(oddrn: str, *field: str) -> str:
    """An ODDRN is opaque, so it is refused when unusable and never altered."""
    if not oddrn or oddrn.isspace():
        raise Invalid("An ODDRN cannot be blank.", *field)
    if _UNSTORABLE.search(oddrn):
        raise Invalid("An ODDRN cannot hold a NUL character or half a surrogate pair.", *field)
    if len(oddrn.encode()) > MAX_ODDRN_BYTES:
        raise Invalid(f"An ODDRN cannot be longer than {MAX_ODDRN_BYTES:,} bytes.", *field)
    return oddrn


def parse_time(text: str) -> datetime:
    """An ISO 8601 time as a UTC instant. One without a zone is UTC."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Invalid(
            f"{clean(text, 60)!r} is not an ISO 8601 time, such as 2027-01-31T09:30:00Z."
        ) from None


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
