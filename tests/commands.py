"""Client commands as processes, against the tests' server."""

import asyncio
import os
import signal
import socket
from contextlib import suppress
from typing import NamedTuple

import pytest

from tests.installation import PROGRAMS, ROOT


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


async def finished(process, stdin=None):
    async with asyncio.timeout(30):
        out, err = await process.communicate(stdin)
    return Outcome(process.returncode, (out or b"").decode(), err.decode(errors="replace"))


async def next_line(stream):
    return (await asyncio.wait_for(stream.readline(), 20)).decode()


class Terminal:
    def __init__(self, url, token, folder):
        self.folder = folder
        self.processes = []
        self.env = {k: v for k, v in os.environ.items() if "PROXY" not in k.upper()}
        self.env |= {"TOCSIN_URL": url, "TOCSIN_TOKEN": token, "PYTHONPATH": str(ROOT)}
        self.env["PATH"] = f"{PROGRAMS}:{self.env['PATH']}"

    async def start(self, *arguments, program="tocsin", stdout=asyncio.subprocess.PIPE, **env):
        process = await asyncio.create_subprocess_exec(
            program,
            *arguments,
            env=self.env | env,
            cwd=self.folder,
            stdin=asyncio.subprocess.PIPE,
            stdout=stdout,
            stderr=asyncio.subprocess.PIPE,
            # Away from the terminal that runs the tests.
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    async def run(self, *arguments, **settings):
        return await finished(await self.start(*arguments, **settings))


@pytest.fixture
async def terminal(server, tmp_path):
    opened = Terminal(server.url, server.admin.token, tmp_path)
    yield opened
    for process in opened.processes:
        # With whatever it started, which would hold its pipes open.
        if not process.stderr.at_eof():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        await process.communicate()


class Relay:
    """Stands between a command and the server, and can drop what passes."""

    def __init__(self, server_url):
        self._port = int(server_url.rpartition(":")[2])
        self._writers = set()
        self.is_cut = False
        self.turned_away = asyncio.Event()
        self.sent = b""
        # A connection is dropped once the server has sent this much on it.
        self.most_bytes = float("inf")

    def cut(self):
        self.is_cut = True
        for writer in self._writers:
            writer.close()

    async def _copy(self, reader, writer, is_request):
        left = float("inf") if is_request else self.most_bytes
        try:
            while left > 0 and (chunk := await reader.read(min(left, 2**16))):
                self.sent += chunk if is_request else b""
                left -= len(chunk)
                writer.write(chunk)
        except ConnectionError:
            pass
        finally:
            writer.close()

    async def serve(self, reader, writer):
        if self.is_cut:
            self.turned_away.set()
            writer.close()
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers |= {writer, far_writer}
        await asyncio.gather(
            self._copy(reader, far_writer, True), self._copy(far_reader, writer, False)
        )


@pytest.fixture
async def relay(server, terminal):
    between = Relay(server.url)
    async with await asyncio.start_server(between.serve, "127.0.0.1", 0) as listener:
        terminal.env["TOCSIN_URL"] = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        yield between
        between.cut()


@pytest.fixture
def dead_port():
    """Bound, so nothing else has it. It refuses until `listen`, and then never answers."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def url_of(bound):
    return f"http://127.0.0.1:{bound.getsockname()[1]}"
