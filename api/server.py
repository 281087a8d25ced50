"""Wires settings, the database and the app into a running process."""

import asyncio
import gc
import resource
import signal
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress

import uvicorn

from api.app import create_app
from api.secret_key import vault_for
from api.settings import Settings
from channels.outbound import Outbound
from domain.access.identity_provider import Provider
from domain.access.key_rotation import adopt_key
from domain.access.signing_in import can_an_admin_sign_in, invite_an_admin
from domain.access.tokens import set_up_admin
from domain.notifications.address import PublicAddress
from domain.notifications.post import Post
from domain.service import Service, open_store
from domain.state.store import Store
from model.errors import CannotStart
from model.values import Clock, utc_now
from persistence.embedded.server import embedded_postgres

_MAX_SOCKET_MESSAGE_BYTES = 2**20
_DRAIN_SECONDS = 5


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would raise the signal again when it is done, before Postgres is stopped."""
        yield


@asynccontextmanager
async def store_for(settings: Settings, clock: Clock = utc_now) -> AsyncIterator[Store]:
    async with AsyncExitStack() as stack:
        if settings.database_url:
            dsn = settings.database_url.get_secret_value()
        else:
            dsn = await stack.enter_async_context(embedded_postgres(settings.data_dir.expanduser()))
        yield await stack.enter_async_context(open_store(dsn, clock))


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
    store: Store, settings: Settings, listener: socket.socket, way_out: type[Outbound] = Outbound
) -> Service:
    smtp_url = settings.smtp_url.get_secret_value() if settings.smtp_url else None
    outbound = way_out(settings.outbound_allow, smtp_url, settings.mail_from)
    address = PublicAddress(store, settings.base_url, address_of(listener))
    vault = vault_for(settings)
    await adopt_key(store, vault)
    post = await Post.open(store, outbound, vault, address, settings.notifications)
    provider = Provider(settings.provider, store.clock) if settings.provider else None
    return Service(store, settings.retention, post, provider)


@asynccontextmanager
async def serving(
    service: Service, settings: Settings, listener: socket.socket
) -> AsyncIterator[None]:
    """On leaving, requests under way get a few seconds to finish."""
    app = create_app(service, settings)
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=4096,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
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
            server.should_exit = True
            app.state.graphql.end_streams()
            await running


def _tune_process() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    gc.set_threshold(50_000, 20, 50)


async def serve(settings: Settings) -> None:
    _tune_process()
    this_task = asyncio.current_task()
    assert this_task is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, this_task.cancel)

    # Bound first: a busy port must not use up the one showing of the admin token.
    with suppress(asyncio.CancelledError), listen(settings) as listener:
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
                print(*lines, sep="\n", flush=True)
                # The mirror is large and long-lived, and each full collection would walk it.
                gc.freeze()
                await asyncio.Event().wait()
