"""Installing a program from its pins, and running it."""

import asyncio
import fcntl
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.commands import Outcome
from tests.installation import PROGRAMS, ROOT

CACHE = ROOT / ".programs_cache"
OWN_NODE = ROOT / "web" / ".node_cache" / "bin"
ADDRESS_IN_DOCS = "http://127.0.0.1:8000"
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "GX_ANALYTICS_ENABLED": "false",
    "SCARF_ANALYTICS": "false",
}


def _install_once(pins, home, steps, **options):
    # An environment holds its own path and its Python's.
    wanted, stamp = f"{home}\n{sys.version}\n{pins.read_text()}", home / "installed"
    with pins.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            for step in steps:
                done = subprocess.run(step, capture_output=True, text=True, **options)
                if done.returncode:
                    pytest.fail(f"Could not install {pins}:\n{done.stderr}", pytrace=False)
            stamp.write_text(wanted)


def install(name):
    """The folder of commands that requirements/programs/NAME.txt gives."""
    pins, home = ROOT / "requirements" / "programs" / f"{name}.txt", CACHE / name
    steps = (
        (PROGRAMS / "uv", "venv", "--clear", "--python", sys.executable, home),
        (PROGRAMS / "uv", "pip", "sync", "--python", home / "bin" / "python", pins),
    )
    _install_once(pins, home, steps)
    return home / "bin"


def install_from_npm(folder):
    """A PATH with the commands of the folder's locked packages, and the console's Node."""
    home = folder / "node_modules"
    path = os.pathsep.join(map(str, (home / ".bin", OWN_NODE, os.environ["PATH"])))
    steps = [("npm", "ci", "--ignore-scripts")]
    env = os.environ | {"PATH": path}
    _install_once(folder / "package-lock.json", home, steps, cwd=folder, env=env)
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


async def eventually(look, seconds=30):
    """The first true result of `await look()`. Programs work in their own time."""
    async with asyncio.timeout(seconds):
        while not (found := await look()):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    return found


class Program:
    """A shell in `folder`, with a program's commands and `tocsin` on its PATH.

    It inherits no other setting, so it cannot find the developer's own accounts or servers.
    """

    def __init__(self, commands: Path | None, folder, url, token):
        self.folder = folder
        self.url = url
        self.token = token
        path = [commands, PROGRAMS, os.environ["PATH"]]
        self.env = NO_TELEMETRY | {
            "PATH": os.pathsep.join(str(each) for each in path if each),
            "PYTHONPATH": str(ROOT),
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "TOCSIN_URL": url,
            "TOCSIN_TOKEN": token,
        }
        self._processes = []
        self._logs = []

    async def _spawn(self, command, env, stdout, stderr):
        process = await asyncio.create_subprocess_exec(
            *command,
            env=self.env | env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        self._processes.append(process)
        return process

    async def run(self, *command, code=0, **env):
        """Runs a command to its end, which must have that exit code."""
        process = await self._spawn(command, env, subprocess.PIPE, subprocess.PIPE)
        out, err = (each.decode(errors="replace") for each in await process.communicate())
        self._processes.remove(process)
        assert process.returncode == code, f"{command} ended with {process.returncode}\n{out}{err}"
        return Outcome(code, out, err)

    async def example(self, language, text, **options):
        """Runs an `sh` or `python` example of the docs, against the tests' server and token."""
        text = self.localised(text)
        return await self.run(language, "-ec" if language == "sh" else "-c", text, **options)

    def localised(self, text):
        return text.replace(ADDRESS_IN_DOCS, self.url).replace("tocsin_...", self.token)

    async def start(self, *command, **env):
        """Leaves a command running until the test ends. A failed test shows what it wrote."""
        self._logs.append(self.folder / f"started-{len(self._logs)}.log")
        with self._logs[-1].open("wb") as log:
            return await self._spawn(command, env, log, log)

    async def close(self):
        for process in self._processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()
        for log in self._logs:
            print(f"The end of {log}:\n{log.read_text(errors='replace')[-4000:]}")
