"""Untrusted text made inert, and messages made to fit."""

import re
from collections.abc import Callable
from urllib.parse import quote

import msgspec

from model.text import clean, http_link

MAX_URL = 2_000

Json = dict[str, object]

# Control characters, and those that reorder the text around them.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# What makes a client link bare text. Other dots stay, since most are in names like public.orders.
_LINKING = re.compile(
    r"""
    :(?=//) | (?<=\bmailto): | (?<=\bwww)\.
    | (?<=\w)\.(?= (?:com|net|org|io)(?:\.[a-z]{2})?(?![\w-]|\.\w) | [a-z]{2,24}(?::\d+)?/ )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_HOST_OF_URL = re.compile(r"(?:https?|ftp)://[^\s/]+", re.IGNORECASE)


def inert(text: str, limit: int) -> str:
    """One line in which no client finds a link: https://a.example reads https[:]//a[.]example."""
    text = _UNSEEN.sub(" ", text[: limit + 1])
    text = _HOST_OF_URL.sub(lambda host: host[0].replace(".", "[.]"), text)
    return clean(_LINKING.sub(r"[\g<0>]", text), limit).rstrip()


def safe_url(url: str | None) -> str | None:
    """An http(s) URL in ASCII that cannot end the markup or header that holds it."""
    link = http_link(url)
    link = link and quote(link, safe="%/:?#[]@!$&'()*+,;=")
    return link if link and len(link) <= MAX_URL else None


def fitted(render: Callable[[int], Json], most: int, max_bytes: int) -> Json:
    """The rendering for the largest size, from `most` down, that is within `max_bytes`."""
    body = render(most)
    while most > 1 and len(msgspec.json.encode(body)) > max_bytes:
        most = most * 4 // 5
        body = render(most)
    return body
