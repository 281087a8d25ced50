"""Where the demo's messages go: two servers on loopback that accept anything and keep nothing."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress

import httpx

from channels.guard import is_loopback
from channels.outbound import Outbound
from model.errors import Invalid
from model.messages import MailTarget, SlackBotTarget, Target

HOST = "127.0.0.1"
_LONGEST_MESSAGE = 2**22

_Talk = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


class LocalOutbound(Outbound):
    """Refuses a visitor's channel too, if it leads off the machine. All mail goes to the sink."""

    def check(self, target: Target) -> None:
        super().check(target)
        if not isinstance(target, MailTarget):
            url = target.api_url if isinstance(target, SlackBotTarget) else target.url
            if not is_loopback(httpx.URL(url).host):
                raise Invalid(f"The demo sends nothing off this machine. Use a URL on {HOST}.")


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
