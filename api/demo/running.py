"""Starts the demo's server in a temporary folder, and removes all of it at the end."""

import asyncio
import secrets
import signal
import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from api.demo import live, past
from api.demo.calls import connected
from api.demo.grocer import Grocer
from api.demo.setting_up import set_up
from api.demo.sinks import HOST, LocalOutbound, mail_sink, web_sink
from api.server import address_of, listen, service_for, serving, store_for
from api.settings import Settings
from domain.access.tokens import set_up_admin
from domain.insights.rolling_up import roll_up
from domain.service import Service
from model.errors import CannotStart
from model.values import utc_now

_SENDING_SECONDS = 0.05


class _Clock:
    """It begins in the past, so that the history is received, told and timed when it happened."""

    def __init__(self, behind: timedelta) -> None:
        self._behind = behind

    def __call__(self) -> datetime:
        return utc_now() - self._behind

    def skip_to(self, moment: datetime) -> None:
        self._behind = min(self._behind, utc_now() - moment)

    def catch_up(self) -> None:
        self._behind = timedelta()


@asynccontextmanager
async def _throw_away_folder() -> AsyncIterator[Path]:
    with TemporaryDirectory(prefix="tocsin-demo-") as folder:
        try:
            yield Path(folder)
        finally:
            # An early Ctrl-C leaves a thread waiting for initdb, which is still writing there.
            await asyncio.get_running_loop().shutdown_default_executor()


def _listen(settings: Settings) -> socket.socket:
    try:
        return listen(settings)
    except CannotStart:
        return listen(settings.model_copy(update={"port": 0}))


def _stop_on_signals() -> None:
    this_task = asyncio.current_task()
    assert this_task is not None

    def stop() -> None:
        # A second Ctrl-C must not interrupt the clearing up.
        if not this_task.cancelling():
            this_task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop)


async def _replay(steps: Iterable[past.Step], clock: _Clock, service: Service) -> None:
    for at, act in steps:
        clock.skip_to(at)
        await act()
        # The server's own loops would get to it only after the clock had skipped on.
        await service.router.run_once()
        # What a channel's pace holds back goes out with a later step.
        with suppress(TimeoutError):
            await asyncio.wait_for(service.dispatcher.run_once(), _SENDING_SECONDS)
    clock.catch_up()
    # It takes the skip for an outage, and would excuse a job that is watched before this pass.
    await service.job_monitor.run_once()


async def run_demo(port: int) -> None:
    _stop_on_signals()
    print("Making four weeks of history, which takes a few seconds.", flush=True)
    with suppress(asyncio.CancelledError):
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            # Unlike the constructor, this reads no variable.
            settings = Settings.model_construct(
                host=HOST,
                port=port,
                data_dir=await enter(_throw_away_folder()),
                outbound_allow=[HOST],
                smtp_url=SecretStr(await enter(mail_sink())),
                mail_from="tocsin@grocer.example",
            )
            sink_url = await enter(web_sink())
            listener = stack.enter_context(_listen(settings))
            clock, token = _Clock(past.LENGTH), f"tocsin_{secrets.token_urlsafe(32)}"
            store = await enter(store_for(settings, clock))
            await set_up_admin(store, token)
            service = await service_for(store, settings, listener, LocalOutbound)
            await enter(serving(service, settings, listener))

            admin = await enter(connected(address_of(listener), token))
            staff = await set_up(admin, sink_url)
            grocer = Grocer(admin, staff, clock)
            await _replay(past.steps(grocer, utc_now()), clock, service)
            await past.reach_the_present(grocer)
            await service.job_monitor.run_once()
            await service.router.run_once()
            await roll_up(store)
            print(
                f"The demo is running at {admin.url}. Ctrl-C ends it and removes its data.",
                f"Admin token, for the API: {token}",
                f"Open this link to sign in, once: {await staff.invite_the_visitor(admin)}",
                sep="\n",
                flush=True,
            )
            await live.play(grocer)
