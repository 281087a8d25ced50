"""Wires settings, the database and the app into a running process."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from time import monotonic

import uvicorn
from starlette.applications import Starlette

from api.app import create_app, create_worker_app
from api.connections import LimitedHttp
from api.garbage import collect_for_ever
from api.observing import Observed
from api.secret_key import vault_for
from api.settings import Settings
from channels.outbound import Outbound
from domain.access.identity_provider import Provider
from domain.access.key_rotation import adopt_key
from domain.access.signing_in import can_an_admin_sign_in, invite_an_admin
from domain.access.tokens import set_up_admin
from domain.notifications.address import PublicAddress
from domain.notifications.post import Post
from domain.operations.heartbeat import Switch
from domain.service import Service, open_store
from domain.state.store import Store
from model.errors import CannotStart
from model.values import Clock, utc_now
from persistence.embedded.server import embedded_postgres

logger = logging.getLogger("tocsin")

_MAX_SOCKET_MESSAGE_BYTES = 2**20
# As long as a report waits for the database. Most producers would not send it again.
_FINISHING_SECONDS = 20
_READING_SECONDS = 3.0
_TICK_SECONDS = 0.1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it is done, before Postgres is stopped."""
        yield

    def drop_slow_readers(self) -> None:
        for connection in list(self.server_state.connections):
            if connection.transport.get_write_buffer_size():
                connection.transport.abort()


@asynccontextmanager
async def database_for(settings: Settings) -> AsyncIterator[str]:
    if settings.database_url:
        yield settings.database_url.get_secret_value()
    else:
        async with embedded_postgres(settings.data_dir.expanduser()) as dsn:
            yield dsn


@asynccontextmanager
async def store_for(settings: Settings, clock: Clock = utc_now) -> AsyncIterator[Store]:
    wake_url = settings.wake_url.get_secret_value() if settings.wake_url else None
    async with database_for(settings) as dsn, open_store(dsn, clock, wake_url) as store:
        yield store


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=4096)
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {settings.host}:{settings.port} (TOCSIN_HOST, TOCSIN_PORT): "
            f"{error.strerror}"
        ) from None


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


async def service_for(
    store: Store,
    settings: Settings,
    listener: socket.socket | None,
    way_out: type[Outbound] = Outbound,
) -> Service:
    smtp_url = settings.smtp_url.get_secret_value() if settings.smtp_url else None
    outbound = way_out(settings.outbound_allow, smtp_url, settings.mail_from)
    listening = address_of(listener) if listener else f"http://{settings.host}:{settings.port}"
    address = PublicAddress(store, settings.base_url, listening)
    vault = vault_for(settings)
    await adopt_key(store, vault)
    post = await Post.open(store, outbound, vault, address, settings.notifications)
    switch = None
    if settings.heartbeat_url:
        url = settings.heartbeat_url.get_secret_value().strip()
        switch = Switch(url, timedelta(seconds=settings.heartbeat_seconds))
    provider = Provider(settings.provider, store.clock) if settings.provider else None
    return Service(store, settings.retention, post, provider, switch)


async def _drain(server: _Server, app: Starlette, running: asyncio.Task[None]) -> None:
    """Be unready for a while, then stop listening, and let the requests under way finish."""
    app.state.service.vitals.is_draining = server.should_exit = True
    await asyncio.wait([running], timeout=server.config.timeout_lame_duck)
    impatient_at = monotonic() + _READING_SECONDS
    while not running.done():
        if app.state.graphql:
            app.state.graphql.end_streams()
        if monotonic() > impatient_at:
            server.drop_slow_readers()
        await asyncio.wait([running], timeout=_TICK_SECONDS)
    await running


@asynccontextmanager
async def serving(
    service: Service,
    settings: Settings,
    listener: socket.socket,
    make_app: Callable[[Service, Settings], Starlette] = create_app,
) -> AsyncIterator[None]:
    app = make_app(service, settings)
    config = uvicorn.Config(
        Observed(app),
        http=LimitedHttp,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=4096,
        timeout_keep_alive=75,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=_FINISHING_SECONDS,
        ws_max_size=_MAX_SOCKET_MESSAGE_BYTES,
        # Compressing would be done once for each subscriber, and costs each a large buffer.
        ws_per_message_deflate=False,
    )
    config.load()
    server = _Server(config)
    async with service.running():
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            await _drain(server, app, running)


def _tune_process() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # While a thread parses a large body, each callback of the event loop waits this long.
    sys.setswitchinterval(0.0005)


@contextmanager
def _until_signalled() -> Iterator[None]:
    _tune_process()
    this_task = asyncio.current_task()
    assert this_task is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, this_task.cancel)
    with suppress(asyncio.CancelledError):
        yield


async def _run_until_outdated(service: Service, *lines: str) -> None:
    print(*lines, *filter(None, [service.post.why_silent]), sep="\n", flush=True)
    # The mirror is large and long-lived, and each full collection would walk it.
    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
    gc.enable()
    collecting = asyncio.create_task(collect_for_ever())
    try:
        raise await asyncio.shield(service.vitals.outdated)
    finally:
        collecting.cancel()
        logger.info("Stopping")


async def work(settings: Settings, port: int | None) -> None:
    """With a port, it answers probes there."""
    with _until_signalled(), ExitStack() as stack:
        probed = settings.model_copy(update={"port": port, "drain_seconds": 0})
        listener = None if port is None else stack.enter_context(listen(probed))
        async with store_for(settings) as store:
            service = await service_for(store, settings, None)
            if listener:
                running = serving(service, probed, listener, create_worker_app)
                line = f"Tocsin is working, and answers probes at {address_of(listener)}"
            else:
                running, line = service.running(), "Tocsin is working"
            async with running:
                await _run_until_outdated(service, line)


async def serve(settings: Settings) -> None:
    # Bound first: a busy port must not use up the one showing of the admin token.
    with _until_signalled(), listen(settings) as listener:
        async with store_for(settings) as store:
            service = await service_for(store, settings, listener)
            configured = settings.admin_token.get_secret_value() if settings.admin_token else None
            secret = await set_up_admin(store, configured and configured.strip())
            async with serving(service, settings, listener):
                lines = [f"Tocsin is running at {service.post.address.url}"]
                if secret:
                    lines.append(f"Admin token, shown only this once: {secret}")
                # Whoever configures a token keeps secrets out of the output.
                if not (configured or await can_an_admin_sign_in(store)):
                    link = service.post.address.url + await invite_an_admin(store)
                    lines.append(f"Open this link to sign in, once: {link}")
                await _run_until_outdated(service, *lines)
