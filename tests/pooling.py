"""A real PgBouncer in transaction mode, and a real Redis, on loopback."""

import asyncio
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from persistence.embedded.binaries import unprivileged_account
from persistence.embedded.cluster import opened
from tests.operating import until

# Its defaults, but that each transaction gets another session than the last wherever it can.
_PGBOUNCER = """
[databases]
* = host={sockets} user=tocsin
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
default_pool_size = 6
"""


class Daemon:
    def __init__(self, program):
        self._program = shutil.which(program) or shutil.which(program, path="/usr/sbin")
        if self._program is None:
            pytest.fail(f"{program} is not on PATH. Run: sudo scripts/setup-debian {program}")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.process, self.arguments, self.descriptors = None, [], []

    def _spawn(self):
        self.process = subprocess.Popen(
            [self._program, *self.arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            pass_fds=self.descriptors,
            **unprivileged_account(),
        )

    async def _is_listening(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    async def start(self):
        await asyncio.to_thread(self._spawn)
        await until(self._is_listening)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()


@contextmanager
def pgbouncer_before(dsn, folder):
    """`dsn` is of an embedded Postgres. The daemon's `dsn_of` gives the way through it."""
    daemon, sockets = Daemon("pgbouncer"), parse_qs(urlsplit(dsn).query)["host"][0]
    daemon.dsn_of = lambda it: f"postgresql://tocsin@127.0.0.1:{daemon.port}{urlsplit(it).path}"
    folder.mkdir()
    folder.chmod(0o755)
    with opened(Path(sockets)) as (first, sockets), opened(folder) as (second, path):
        (folder / "pgbouncer.ini").write_text(_PGBOUNCER.format(sockets=sockets, port=daemon.port))
        (folder / "pgbouncer.ini").chmod(0o644)
        daemon.arguments, daemon.descriptors = [f"{path}/pgbouncer.ini"], [first, second]
        try:
            yield daemon
        finally:
            daemon.kill()
