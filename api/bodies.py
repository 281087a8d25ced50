"""Reading request bodies within a limit, and making their JSON storable."""

import asyncio
import gzip
import io
import re
import zlib
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from starlette.requests import Request

from domain.ingestion.threads import in_a_thread
from model.errors import Invalid, LimitExceeded
from model.turns import CALLER, Places, Turns

MAX_BODY_BYTES = 64 * 2**20
MAX_VALUES = 4_000_000
_LARGE_BYTES = 64 * 2**10
# In bytes. Beside two of the largest there is room for usual ones. One that waits is not read on.
LARGE_BODIES = Turns(
    "large bodies",
    Places(MAX_BODY_BYTES * 9 // 4, MAX_BODY_BYTES),
    patience=20,
    waiting=Places(500, 200),
)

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
    """At most one byte more than the limit."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:
            return file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"The body is not valid gzip: {error}") from None


def _check_values(body: bytes) -> None:
    """Once parsed, a tiny value takes thirty times its bytes. Marks within texts count too."""
    if sum(map(body.count, (b",", b"[", b"{"))) > MAX_VALUES:
        raise LimitExceeded(f"The body has over {MAX_VALUES:,} values. Send it in smaller batches.")


class _Room:
    """What a large body holds of LARGE_BODIES, until the task of its request ends."""

    def __init__(self) -> None:
        self.size = 0

    async def take(self, size: int) -> None:
        if not self.size:
            self._caller, task = CALLER.get(), asyncio.current_task()
            await LARGE_BODIES.take(self._caller, size)
            self.size = size
            assert task is not None
            task.add_done_callback(lambda _: self.shrink(0))

    def shrink(self, size: int) -> None:
        if size < self.size:
            LARGE_BODIES.give_back(self._caller, self.size - size)
            self.size = size


async def _receive(request: Request, limit: int, room: _Room, room_needed: int) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise _too_large(limit)
        if len(body) > _LARGE_BYTES:
            await room.take(room_needed)
    return body


async def read_body(request: Request, limit: int | None = None) -> bytes:
    """A body whose size is not known takes room for the largest, until it is."""
    limit, room = limit or MAX_BODY_BYTES, _Room()
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise Invalid("Content-Encoding must be gzip, or left out.")
    declared = int(request.headers.get("content-length", limit))
    if declared > limit:
        raise _too_large(limit)
    if encoding == "identity":
        body = bytes(await _receive(request, limit, room, declared))
    else:
        packed = await _receive(request, limit, room, limit)
        if room.size or len(body := _inflate(packed, _LARGE_BYTES)) > _LARGE_BYTES:
            await room.take(limit)
            body = await in_a_thread(partial(_inflate, packed, limit))
        if len(body) > limit:
            raise _too_large(limit)
    room.shrink(len(body))
    if len(body) > MAX_VALUES:
        await in_a_thread(partial(_check_values, body))
    return body


async def parsed(parse: Callable[[bytes], T], body: bytes) -> T:
    """A large body is parsed off the event loop."""
    return await in_a_thread(partial(parse, body)) if len(body) > _LARGE_BYTES else parse(body)


def storable_json(body: bytes | str) -> str:
    """Replaces what Python's json module writes and Postgres refuses: NUL, half surrogates, NaN."""
    text = body if isinstance(body, str) else body.decode("utf-8-sig", "replace")
    if "\\u" in text:
        text = _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
    if "NaN" in text or "Infinity" in text:
        text = _STRING_OR_NOT_A_NUMBER.sub(lambda match: "null" if match[1] else match[0], text)
    return text
