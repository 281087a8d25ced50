"""One request through the guard."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from time import monotonic
from typing import NamedTuple

import httpcore
import httpx
import msgspec

from channels.guard import Address, Guard, literal_address
from channels.replies import Reply, broken_connection
from model.messages import Failure, NotSent
from model.values import Value

CONNECT_SECONDS = 6
FETCH_SECONDS = 30
MAX_REPLY_BYTES = 65_536
_KEPT_SECONDS = 30

# At DEBUG it logs hosts and reply headers, and a redirect's Location repeats the secret URL.
logging.getLogger("httpcore").setLevel(logging.INFO)


class Fetched(Value, frozen=True):
    status: int
    # None if it is too long.
    body: bytes | None
    # By the server's clock.
    sent_at: datetime | None


class _GuardedDialler(httpcore.AsyncNetworkBackend):
    """Dials the very address that it checked. The pool still uses the name for TLS and Host."""

    def __init__(self, guard: Guard, lookups: ThreadPoolExecutor, is_plain: bool) -> None:
        self._guard = guard
        self._lookups = lookups
        self._is_plain = is_plain

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        found = await self._resolve(host)
        *first, last = self._guard.dialable(host, found, is_plain=self._is_plain)
        dial = httpcore.AnyIOBackend().connect_tcp
        for address in first:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await dial(str(address), port, CONNECT_SECONDS / 2)
        return await dial(str(last), port, CONNECT_SECONDS)

    async def _resolve(self, host: str) -> list[Address]:
        if address := literal_address(host):
            return [address]
        found = await asyncio.get_running_loop().run_in_executor(
            self._lookups, socket.getaddrinfo, host, None, 0, socket.SOCK_STREAM
        )
        return [ip_address(each[4][0]) for each in found]


class _Transport(httpx.AsyncHTTPTransport):
    def __init__(self, dialler: _GuardedDialler, tls: ssl.SSLContext | None) -> None:
        # httpx has no argument for a network backend.
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls, keepalive_expiry=_KEPT_SECONDS, network_backend=dialler
        )


class _Idle(NamedTuple):
    origin: tuple[str, str, int | None]
    transport: _Transport
    since: float


class Http:
    """Uses transports with no client, so: no redirects, proxies, cookies or logging of URLs."""

    def __init__(self, guard: Guard, tls: ssl.SSLContext | None) -> None:
        self._guard = guard
        self._tls = tls
        self._idle: list[_Idle] = []
        # A look-up cannot be cancelled, so stuck ones would fill the loop's few shared threads.
        self._lookups = ThreadPoolExecutor(64, "lookup")

    async def post(
        self, url: str, body: object, headers: Mapping[str, str] | None = None
    ) -> Reply | NotSent:
        """Send `body` as JSON. Bytes are taken to be JSON already."""
        request = httpx.Request(
            "POST",
            url,
            content=body if isinstance(body, bytes) else msgspec.json.encode(body),
            headers={
                "Content-Type": "application/json; charset=utf-8",
                "User-Agent": "Tocsin",
                **(headers or {}),
            },
        )
        if request.url.userinfo:
            credentials = httpx.BasicAuth(request.url.username, request.url.password)
            request = next(credentials.auth_flow(request))
        try:
            async with self._response_to(request) as response:
                return Reply(
                    response.status_code,
                    await _start_of(response),
                    response.headers.get("retry-after"),
                )
        except httpx.TimeoutException:
            return NotSent(
                Failure.TIMED_OUT, "The destination did not accept a connection in time."
            )
        except (httpx.TransportError, OSError) as error:
            return broken_connection(error, "the destination")

    async def fetch(self, request: httpx.Request, most_bytes: int, whom: str) -> Fetched | NotSent:
        """For a reply that counts only if it is whole."""
        try:
            async with asyncio.timeout(FETCH_SECONDS), self._response_to(request) as response:
                body = await _whole_of(response, most_bytes)
            return Fetched(response.status_code, body, _date_of(response))
        except (httpx.TimeoutException, TimeoutError):
            return NotSent(Failure.TIMED_OUT, f"There was no answer from {whom} in time.")
        except (httpx.TransportError, OSError) as error:
            return broken_connection(error, whom)

    @asynccontextmanager
    async def _response_to(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """Each has a pool to itself, as httpcore's cost grows with the square of a pool's size."""
        while self._idle and self._idle[0].since < monotonic() - _KEPT_SECONDS:
            await self._idle.pop(0).transport.aclose()
        origin = (request.url.scheme, request.url.host, request.url.port)
        places = [place for place, each in enumerate(self._idle) if each.origin == origin]
        transport = self._idle.pop(places[-1]).transport if places else self._new(origin[0])
        try:
            async with aclosing(await transport.handle_async_request(request)) as response:
                yield response
        finally:
            self._idle.append(_Idle(origin, transport, monotonic()))

    def _new(self, scheme: str) -> _Transport:
        is_plain = scheme == "http"
        if not is_plain:
            self._tls = self._tls or httpx.create_ssl_context()
        dialler = _GuardedDialler(self._guard, self._lookups, is_plain)
        return _Transport(dialler, None if is_plain else self._tls)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().transport.aclose()
        self._lookups.shutdown(wait=False, cancel_futures=True)


async def _start_of(response: httpx.Response) -> str:
    """As much of the body as comes promptly. A 2xx stands even if its body never ends."""
    body = bytearray()
    with suppress(TimeoutError, httpx.TransportError, OSError):
        async with asyncio.timeout(CONNECT_SECONDS):
            # Raw, since a small compressed body can unpack to any size.
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) >= MAX_REPLY_BYTES:
                    break
    return body[:MAX_REPLY_BYTES].decode(errors="replace")


async def _whole_of(response: httpx.Response, most_bytes: int) -> bytes | None:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > most_bytes:
            return None
    return bytes(body)


def _date_of(response: httpx.Response) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(response.headers.get("date", ""))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None
