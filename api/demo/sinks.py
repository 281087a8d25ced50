"""Where the demo's messages go: two servers on loopback that accept anything and keep nothing."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import httpx

from channels.guard import Guard, Vendor, is_loopback
from channels.outbound import Outbound
from model.errors import Invalid

HOST = "127.0.0.1"
_LONGEST_MESSAGE = 2**22

_Talk = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class _LocalGuard(Guard):
    def check(self, text: str, vendor: Vendor | None = None) -> None:
        super().check(text, vendor)
        if not is_loopback(httpx.URL(text).host):
            raise Invalid(f"The demo sends nothing off this machine. Use a URL on {HOST}.")


class LocalOutbound(Outbound):
    """Refuses a visitor's channel or poll too, if it leads off the machine."""

    def __init__(self, allow: Sequence[str], smtp_url: str | None, mail_from: str | None) -> None:
        super().__init__(allow, smtp_url, mail_from)
        self.guard = _LocalGuard(allow)


@asynccontextmanager
async def _listening(scheme: str, talk: _Talk) -> AsyncIterator[str]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            await talk(reader, writer)
        writer.close()

    server = await asyncio.start_server(answer, HOST, 0, limit=_LONGEST_MESSAGE)
    try:
        yield f"{scheme}://{HOST}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()


async def _take_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    head = await reader.readuntil(b"\r\n\r\n")
    if length := re.search(rb"(?i)\ncontent-length: *(\d+)", head):
        await reader.readexactly(int(length[1]))
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok")


async def _take_mail(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(b"220 demo\r\n")
    while (command := (await reader.readuntil(b"\r\n")).strip().upper()) != b"QUIT":
        if command == b"DATA":
            writer.write(b"354 Go on\r\n")
            await reader.readuntil(b"\r\n.\r\n")
        writer.write(b"250 OK\r\n")
    writer.write(b"221 Bye\r\n")


def web_sink() -> AbstractAsyncContextManager[str]:
    return _listening("http", _take_request)


def mail_sink() -> AbstractAsyncContextManager[str]:
    return _listening("smtp", _take_mail)
