"""A real Airflow on loopback, driven through its REST API."""

import asyncio
import json
import secrets
import shutil
from pathlib import Path
from urllib.parse import quote

import httpx

from tests.programs.environments import eventually, free_port

DAGS = Path(__file__).parent / "dags"
# The scheduler's log server would listen on every address.
_SERVICES = (("api-server",), ("scheduler", "--skip-serve-logs"), ("dag-processor",))
_PATIENCE = 180


class Airflow:
    def __init__(self, program, http):
        self.program = program
        self.url = f"http://127.0.0.1:{free_port()}"
        self.token = None
        self.passwords = {"admin": secrets.token_hex(8), "tocsin": secrets.token_hex(8)}
        self._http = http
        self._services = []
        shutil.copytree(DAGS, program.folder / "dags")
        passwords_file = program.folder / "passwords.json"
        passwords_file.write_text(json.dumps(self.passwords))
        program.env |= {
            "AIRFLOW_HOME": str(program.folder),
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": self.url.rpartition(":")[2],
            "AIRFLOW__API__WORKERS": "1",
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(32),
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords_file),
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,tocsin:viewer",
        }

    async def start(self, **settings):
        """Settings are environment variables. Returns once the DAGs can be triggered."""
        self.program.env |= settings
        await self.program.run("airflow", "db", "migrate")
        self._services = [await self.program.start("airflow", *each) for each in _SERVICES]
        self.token = await self.until(self._sign_in)
        await self.until(self._has_read_dags)

    async def until(self, look):
        """The first true result of `await look()`."""

        async def while_running():
            assert all(each.returncode is None for each in self._services), "Airflow has stopped"
            # Each question costs Airflow time that its tasks need.
            return await look() or await asyncio.sleep(0.5)

        return await eventually(while_running, _PATIENCE)

    async def _sign_in(self):
        user = {"username": "admin", "password": self.passwords["admin"]}
        try:
            reply = await self._http.post(f"{self.url}/auth/token", json=user)
            return reply.json()["access_token"]
        except httpx.ConnectError:
            return None

    async def _has_read_dags(self):
        assert (await self.call("GET", "/importErrors"))["import_errors"] == []
        read, offset = set(), 0
        while dags := (await self.call("GET", f"/dags?offset={offset}"))["dags"]:
            read.update(dag["relative_fileloc"] for dag in dags)
            offset += len(dags)
        return read == {file.name for file in (self.program.folder / "dags").glob("*.py")}

    async def call(self, method, path, **body):
        reply = await self._http.request(
            method,
            f"{self.url}/api/v2{path}",
            json=body or None,
            headers={"Authorization": f"Bearer {self.token}"},
        )
        assert reply.is_success, reply.text
        return reply.json()

    async def trigger(self, dag, **conf):
        """The new run's id."""
        run = await self.call("POST", f"/dags/{dag}/dagRuns", logical_date=None, conf=conf)
        return run["dag_run_id"]

    async def ended(self, dag, run_id):
        """Waits for a run's last state: `success` or `failed`."""

        async def last_state():
            run = await self.call("GET", f"/dags/{dag}/dagRuns/{quote(run_id)}")
            return run["state"] in ("success", "failed") and run["state"]

        return await self.until(last_state)

    async def run(self, dag, **conf):
        return await self.ended(dag, await self.trigger(dag, **conf))

    async def backfill(self, dag, day):
        midnight = f"{day}T00:00:00+00:00"
        await self.call("POST", "/backfills", dag_id=dag, from_date=midnight, to_date=midnight)
        return await self.ended(dag, f"backfill__{midnight}")

    async def rerun(self, dag, run_id, only_failed=True):
        """Clears the run's tasks, and waits for it to end again."""
        path = f"/dags/{dag}/clearTaskInstances"
        await self.call("POST", path, dag_run_id=run_id, only_failed=only_failed, dry_run=False)
        return await self.ended(dag, run_id)
