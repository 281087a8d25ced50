"""The installed command, as a process with a Postgres of its own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import asyncpg
import httpx
import pytest

from persistence.embedded import binaries
from persistence.embedded.server import embedded_postgres
from tests.odd import SOURCE, run

ROOT = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Installation:
    def __init__(self, folder):
        # Too long for a socket's path and, under root, closed to the account that Postgres uses.
        self.data = folder / ("a folder, with a long name " * 4).strip()
        self.folder = folder
        self.program = PROGRAMS / "tocsin"
        self.env = {name: value for name, value in os.environ.items() if "TOCSIN" not in name}
        self.env |= {"TOCSIN_DATA_DIR": str(self.data), "TOCSIN_PORT": "0"}
        self.processes = []

    def run(self, *arguments, **env):
        return subprocess.run(
            [self.program, *arguments],
            env=self.env | env,
            capture_output=True,
            text=True,
            cwd=self.folder,
        )

    def serve(self):
        process = subprocess.Popen(
            [self.program, "serve"],
            env=self.env,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.folder,
        )
        self.processes.append(process)
        self.url = process.stdout.readline().split()[-1]
        return process

    def post(self, path, body):
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.post(self.url + path, json=body, headers=headers, timeout=30, trust_env=False)

    def fail(self, name):
        body = {"data_source_oddrn": SOURCE, "items": [run(name, "FAILED", 1)]}
        assert self.post("/ingestion/entities", body).status_code == 200

    def alert_count(self):
        reply = self.post("/graphql", {"query": "{ alerts { nodes { id } } }"})
        return len(reply.json()["data"]["alerts"]["nodes"])

    def start_first_time(self):
        process = self.serve()
        self.token = process.stdout.readline().split()[-1]
        return process

    @property
    def pid_file(self):
        return self.data / "postgres" / "postmaster.pid"

    def kill_postgres(self):
        os.kill(int(self.pid_file.read_text().split()[0]), signal.SIGKILL)


@pytest.fixture
def tocsin(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    for process in installation.processes:
        process.terminate()
        process.communicate()


def test_shows_its_token_once_stops_with_its_database_and_keeps_its_data(tocsin):
    first = tocsin.start_first_time()
    tocsin.fail("load")
    first.terminate()
    assert (first.wait(), tocsin.pid_file.exists()) == (0, False)

    second = tocsin.serve()
    assert tocsin.alert_count() == 1
    tocsin.token = tocsin.run("token").stdout.strip()
    assert tocsin.alert_count() == 1
    second.send_signal(signal.SIGINT)
    assert (second.stdout.read(), second.wait()) == ("", 0)


def test_comes_back_after_kill_9_of_itself_its_database_or_both(tocsin):
    process = tocsin.start_first_time()
    tocsin.fail("a")
    process.kill()
    if sys.platform == "linux":
        wait_until(lambda: not tocsin.pid_file.exists())

    process = tocsin.serve()
    tocsin.fail("b")
    tocsin.kill_postgres()
    tocsin.fail("c")
    tocsin.fail("d")

    tocsin.kill_postgres()
    process.kill()
    tocsin.serve()
    assert tocsin.alert_count() == 4


def test_a_start_that_cannot_work_says_why(tocsin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = tocsin.run("serve", TOCSIN_PORT=str(taken.getsockname()[1]))
    assert (outcome.returncode, "TOCSIN_PORT" in outcome.stderr, tocsin.data.exists()) == (
        1,
        True,
        False,
    )
    nowhere = f"postgresql://me:hunter2@/tocsin?host={tocsin.folder}"
    outcome = tocsin.run("serve", TOCSIN_DATABASE_URL=nowhere)
    assert outcome.stderr.startswith("Cannot use the database")
    assert "hunter2" not in outcome.stderr


async def test_installs_postgres_where_there_is_none_and_the_folder_keeps_to_it(
    tmp_path, monkeypatch
):
    with monkeypatch.context() as bare_machine:
        bare_machine.setattr(binaries, "on_this_machine", lambda major: None)
        async with embedded_postgres(tmp_path):
            pass
    async with embedded_postgres(tmp_path) as dsn:
        connection = await asyncpg.connect(dsn)
        assert connection.get_server_version().major == binaries.INSTALLED_MAJOR
        await connection.close()


def test_a_wheel_works_outside_the_checkout(tocsin):
    uv, venv = shutil.which("uv", path=PROGRAMS), tocsin.folder / "venv"
    subprocess.run(
        [uv, "build", "--quiet", "--wheel", "--out-dir", tocsin.folder, ROOT], check=True
    )
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    pins, wheel = ROOT / "requirements" / "run.txt", next(tocsin.folder.glob("*.whl"))
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", venv, "-c", pins, wheel], check=True
    )
    tocsin.program = venv / "bin" / "tocsin"
    tocsin.start_first_time()
    tocsin.fail("load")
    assert tocsin.alert_count() == 1
