"""The `tocsin` command, as a process with a Postgres of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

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
