"""Reading request bodies within a limit, and making their JSON storable."""

import asyncio
import gzip
import io
import re
import zlib
from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request

from model.errors import Invalid, LimitExceeded

MAX_BODY_BYTES = 64 * 2**20
_LARGE_BYTES = 64 * 2**10

T = TypeVar("T")

# A backslash pair and a whole surrogate pair are matched only to be stepped over.
_ESCAPE = re.compile(
    r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_STRING_OR_NOT_A_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')


def _too_large(limit: int) -> LimitExceeded:
    if limit < MAX_BODY_BYTES:
        return LimitExceeded(f"The body of this call holds at most {limit:,} bytes.")
    return LimitExceeded(
        f"The body is over {MAX_BODY_BYTES // 2**20} MB once inflated. Send it in smaller batches."
    )


def _inflate(body: bytearray, limit: int) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            inflated = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"The body is not valid gzip: {error}") from None
    if len(inflated) > limit:
        raise _too_large(limit)
    return inflated


async def read_body(request: Request, limit: int | None = None) -> bytes:
    limit = limit or MAX_BODY_BYTES
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise Invalid("Content-Encoding must be gzip, or left out.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(limit)
    return bytes(body) if encoding == "identity" else await asyncio.to_thread(_inflate, body, limit)


async def parsed(parse: Callable[[bytes], T], body: bytes) -> T:
    """A large body is parsed off the event loop."""
    return await asyncio.to_thread(parse, body) if len(body) > _LARGE_BYTES else parse(body)


def storable_json(body: bytes | str) -> str:
    """Replaces what Python's json module writes and Postgres refuses: NUL, half surrogates, NaN."""
    text = body if isinstance(body, str) else body.decode("utf-8-sig", "replace")
    if "\\u" in text:
        text = _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
    if "NaN" in text or "Infinity" in text:
        text = _STRING_OR_NOT_A_NUMBER.sub(lambda match: "null" if match[1] else match[0], text)
    return text
