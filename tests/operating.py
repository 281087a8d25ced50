"""Watching a Tocsin from outside, as its operator does."""

import asyncio
import json
import os

from prometheus_client.parser import text_string_to_metric_families

from model.values import utc_now
from tests.commands import Terminal, next_line
from tests.harness import ADMIN_TOKEN, Server
from tests.odd import run

RESTORATION = "{ restoration { waitingCount } settings { isSending } }"


async def until(is_so, seconds=30):
    async with asyncio.timeout(seconds):
        while not await is_so():  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def scraped(caller):
    """Each sample by its name without `tocsin_`, and then its labels' values."""
    reply = await caller.get("/metrics")
    assert reply.status_code == 200, reply.text
    return {
        " ".join((sample.name.removeprefix("tocsin_"), *sample.labels.values())): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


def failed_now(name, clock=utc_now):
    return run(name, "FAILED", clock())


async def make_default(admin, hook, name="hook", **options):
    given = {"name": name, "destination": {"webhook": {"url": hook.url}}, "isDefault": True}
    created = await admin.do("channelCreate", "channel { id } signingSecret", input=given | options)
    hook.id, hook.secret = created["channel"]["id"], created["signingSecret"]


def for_other_processes(dsn):
    return dsn.replace("/proc/self/", f"/proc/{os.getpid()}/")


class Processes(Terminal):
    """The `tocsin` command, with settings that several processes share."""

    def __init__(self, folder, http, **settings):
        super().__init__("", ADMIN_TOKEN, folder)
        self._http = http
        self.env |= {
            "TOCSIN_DATA_DIR": str(folder / "data"),
            "TOCSIN_PORT": "0",
            "TOCSIN_ADMIN_TOKEN": ADMIN_TOKEN,
            "TOCSIN_OUTBOUND_ALLOW": "127.0.0.1",
            **settings,
        }

    async def launch(self, *arguments, **settings):
        process = await self.start(*arguments, **settings)
        line = await next_line(process.stdout)
        assert line, await process.stderr.read()
        launched = Server(None, line.split()[-1], self._http, None)
        launched.process = process
        return launched

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for process in self.processes:
            if process.returncode is None:
                process.terminate()
        await asyncio.gather(*(process.communicate() for process in self.processes))


def lines_of(log):
    return [json.loads(line) for line in log.splitlines()]
