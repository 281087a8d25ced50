"""One Postgres data directory: creating it, and starting and stopping its server."""

import asyncio
import ctypes
import fcntl
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from model.errors import CannotStart
from persistence.embedded import binaries

USER = "tocsin"
_PR_SET_PDEATHSIG = 1
_FAST_SHUTDOWN = signal.SIGINT
_SETTINGS = {
    "listen_addresses": "",
    "port": "5432",
    "shared_buffers": "512MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "log_checkpoints": "off",
    # A failed statement's text can hold what producers sent.
    "log_min_error_statement": "panic",
}


@contextmanager
def opened(folder: Path) -> Iterator[tuple[int, str]]:
    """A descriptor of the folder, and a short path to it that ignores its parents' permissions.

    A socket's path holds about 100 bytes, and root's folders are closed to Postgres's account.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor, f"/proc/self/fd/{descriptor}" if sys.platform == "linux" else str(folder)
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _stop_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, _FAST_SHUTDOWN)


class Cluster:
    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "postgres"
        self.log = data_dir / "postgres.log"

    @property
    def major(self) -> int | None:
        version = self.folder / "PG_VERSION"
        return int(version.read_text()) if version.exists() else None

    def failure(self, what: str) -> CannotStart:
        last_lines = self.log.read_text(errors="replace").splitlines()[-10:]
        return CannotStart("\n".join([f"{what} The end of {self.log}:", *last_lines]))

    def _spawn(self, descriptor: int, *command: str | Path) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                env={"LC_ALL": "C", "PATH": os.defpath},
                pass_fds=[descriptor],
                # Ctrl-C must reach only Tocsin, which stops Postgres last.
                start_new_session=True,
                preexec_fn=_stop_with_parent,
                **binaries.unprivileged_account(),
            )

    async def create(self, programs: Path) -> None:
        # Built aside and renamed, so that an interrupted start leaves no half-made cluster.
        draft = self.folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if account := binaries.unprivileged_account():
            os.chown(draft, account["user"], account["group"])
        with opened(draft) as (descriptor, path):
            options = (f"--username={USER}", "--auth=trust", "--encoding=UTF8", "--locale=C")
            initdb = self._spawn(descriptor, programs / "initdb", f"--pgdata={path}", *options)
        if await asyncio.to_thread(initdb.wait):
            raise self.failure("Could not create the database.")
        draft.rename(self.folder)

    async def start(self, programs: Path) -> subprocess.Popen[bytes]:
        """Every process of the server inherits a lock on the folder, so it shows if any is left."""
        with opened(self.folder) as (descriptor, path):
            await self._stop_leftovers(descriptor)
            self._take_ownership()
            settings = {**_SETTINGS, "unix_socket_directories": path}
            options = (f"--{name}={value}" for name, value in settings.items())
            return self._spawn(descriptor, programs / "postgres", "-D", path, *options)

    def _take_ownership(self) -> None:
        """A folder that root has copied or restored belongs to the wrong account."""
        account = binaries.unprivileged_account()
        if account and self.folder.stat().st_uid != account["user"]:
            for path in (*self.folder.rglob("*"), self.folder):
                os.chown(path, account["user"], account["group"], follow_symlinks=False)

    async def _stop_leftovers(self, descriptor: int) -> None:
        pid_file = self.folder / "postmaster.pid"
        lines = pid_file.read_text().splitlines() if pid_file.exists() else []
        if not try_lock(descriptor):
            with suppress(ProcessLookupError, IndexError):
                os.kill(int(lines[0]), _FAST_SHUTDOWN)
            while not try_lock(descriptor):  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        # After a crash the id in these files may belong to another process, which Postgres would
        # take for a running server. One that was started by hand keeps its files.
        if lines[1:2] and lines[1].startswith("/proc/self/fd/"):
            pid_file.unlink(missing_ok=True)
            (self.folder / ".s.PGSQL.5432.lock").unlink(missing_ok=True)


async def stop(server: subprocess.Popen[bytes]) -> None:
    server.send_signal(_FAST_SHUTDOWN)
    await asyncio.to_thread(server.wait)
