import asyncio
import json
import ssl
import time
from dataclasses import dataclass, field
from functools import cache

import trustme
from aiohttp import web


@cache
def _authority():
    return trustme.CA()


def client_tls():
    """A context that trusts the receivers' certificates."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    _authority().configure_trust(context)
    return context


def server_tls(*names):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(*names).configure_cert(context)
    return context


@dataclass
class Answer(Exception):
    """A reply. A receiver raises one to refuse a request."""

    status: int
    body: str | bytes | dict = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    client_port: int
    at: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)


def require(condition, status, body):
    if not condition:
        raise Answer(status, body)


def objects_in(value):
    """Every object in a JSON value, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from objects_in(each)


class Window:
    """At most `count` in any `seconds`."""

    def __init__(self, count, seconds, clock):
        self._count, self._seconds, self._clock = count, seconds, clock
        self._times = []

    def admits(self):
        now = self._clock()
        self._times = [each for each in self._times if each > now - self._seconds]
        if len(self._times) >= self._count:
            return False
        self._times.append(now)
        return True


class Receiver:
    """`misbehave(request)` returns None to behave, an int to fail with that status, a float to
    wait that many seconds and then behave, or an Answer.
    """

    def __init__(self, *, misbehave=None, clock=time.monotonic):
        self.misbehave = misbehave
        self.clock = clock
        self.accepted = []
        self._changed = asyncio.Event()

    async def wait_for(self, count, seconds=10):
        """What was accepted, once it has `count` items, or passes `count` if that is a function."""
        is_enough = count if callable(count) else lambda accepted: len(accepted) >= count
        async with asyncio.timeout(seconds):
            while not is_enough(self.accepted):
                self._changed.clear()
                await self._changed.wait()
        return self.accepted

    def _accept(self, item):
        self.accepted.append(item)
        self._changed.set()

    async def _scripted(self, request):
        match self.misbehave and self.misbehave(request):
            case float(seconds):
                await asyncio.sleep(seconds)
            case int(status):
                return Answer(status)
            case Answer() as answer:
                return answer
        return None


class HttpReceiver(Receiver):
    """`requests` has every request. `refused` has the refusals that were not scripted."""

    path = "/"

    def __init__(self, *, certificate_for=None, **options):
        super().__init__(**options)
        self.requests = []
        self.refused = []
        self._tls = certificate_for and server_tls(certificate_for)

    async def __aenter__(self):
        server = web.Server(self._handle, access_log=None, handler_cancellation=True)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}{self.path}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _handle(self, incoming):
        port = incoming.transport.get_extra_info("peername")[1] if incoming.transport else 0
        try:
            body = await incoming.read()
        except ConnectionError:
            return web.Response(status=400)
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        request = Request(incoming.raw_path, headers, body, port)
        self.requests.append(request)
        try:
            answer = await self._scripted(request)
            if answer is None:
                require(incoming.method == "POST", 405, "")
                require(incoming.content_type == "application/json", 415, "")
                answer = self.receive(request)
        except Answer as refusal:
            self.refused.append(answer := refusal)
        body = json.dumps(answer.body) if isinstance(answer.body, dict) else answer.body
        return web.Response(status=answer.status, body=body, headers=answer.headers)
