"""Installing the peers from their pins, and running one until it is no longer wanted."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

from benchmarks.cache import command, digest, kept
from benchmarks.load import Client

PINS = Path(__file__).parent
_NODE = "nodejs ==22.22.3"


async def from_pypi(cache: Path, name: str) -> Path:
    """The folder of its commands."""
    pins, uv = PINS / f"{name}.txt", Path(sys.executable).with_name("uv")

    async def install(home: Path) -> None:
        await command(uv, "venv", "--quiet", "--python", sys.executable, home)
        python = home / "bin" / "python"
        await command(uv, "pip", "sync", "--quiet", "--compile-bytecode", "--python", python, pins)

    version = f"{cache}\n{sys.version}\n{digest(pins)}"
    return await kept(cache / "programs" / name, version, install) / "bin"


async def _install_node(home: Path) -> None:
    import rattler

    found = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], [_NODE], virtual_packages=found)
    await rattler.install(packages, target_prefix=home, show_progress=False)


async def from_npm(cache: Path, name: str) -> tuple[Path, Path]:
    """Node, and the folder that holds the packages and a copy of the files beside their pins."""
    node = await kept(cache / "programs" / "node", f"{cache}\n{_NODE}", _install_node) / "bin"

    async def install(home: Path) -> None:
        shutil.copytree(PINS / name, home)
        env = os.environ | {"PATH": f"{node}{os.pathsep}{os.environ['PATH']}"}
        await command(node / "npm", "ci", "--ignore-scripts", "--loglevel=error", cwd=home, env=env)

    version = digest(*sorted((PINS / name).glob("*.*js*")))
    return node / "node", await kept(cache / "programs" / name, version, install)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@asynccontextmanager
async def running(
    words: list[str | Path], port: int, probe: tuple[str, str, bytes], log: Path, **env: str
) -> AsyncIterator[Client]:
    """Waits until it answers the probe. It inherits no setting."""
    with log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *words,
            env={"PATH": os.defpath, **env},
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # Not a session of its own, which Linux would give a share of the cores of its own.
            preexec_fn=os.setpgrp,
        )
    try:
        with closing(Client(f"http://127.0.0.1:{port}")) as client:
            async with asyncio.timeout(120):
                while not await _answers(client, probe):
                    if process.returncode is not None:
                        raise RuntimeError(f"{words[0]} ended: {log.read_text()[-1_000:]}")  # noqa: ASYNC240
                    await asyncio.sleep(0.1)
            yield client
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


async def _answers(client: Client, probe: tuple[str, str, bytes]) -> bool:
    try:
        await client.send(*probe)
    except OSError:
        return False
    return True
