import asyncio
import shutil
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.programs.airflow import Airflow
from tests.programs.environments import Program, install
from tests.programs.warehouse import open_warehouse

HERE = Path(__file__).parent


def pytest_itemcollected(item):
    # The first test of a program waits for its download.
    item.add_marker(pytest.mark.timeout(900))
    if {"airflow", "odd"} & set(item.fixturenames):
        item.add_marker(pytest.mark.heavy)


class RunningClock:
    """Programs report the real time, which a stopped clock would take for the future."""

    def __init__(self):
        self._ahead = timedelta()

    @property
    def now(self):
        return datetime.now(UTC) + self._ahead

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self._ahead += timedelta(**amount)


@pytest.fixture
def clock():
    return RunningClock()


@pytest.fixture
async def program(server, tmp_path):
    """Gives the program of that name, or those on PATH, a folder and an ingestion token."""
    token = (await server.admin.new_producer()).token
    async with AsyncExitStack() as stack:

        async def prepare(name=None):
            commands = await asyncio.to_thread(install, name) if name else None
            folder = tmp_path / (name or "system")
            folder.mkdir()
            prepared = Program(commands, folder, server.url, token)
            stack.push_async_callback(prepared.close)
            return prepared

        yield prepare


@pytest.fixture
async def warehouse(postgres):
    async with open_warehouse(postgres) as opened:
        yield opened


async def _in_shop(program, warehouse):
    shutil.copytree(HERE / "shop", program.folder, dirs_exist_ok=True)
    await warehouse.sql.execute((program.folder / "raw.sql").read_text())
    program.env["SHOP_PORT"] = str(warehouse.port)
    return program


def _with_openlineage(program):
    program.env |= {"OPENLINEAGE_URL": program.url, "OPENLINEAGE_API_KEY": program.token}
    return program


@pytest.fixture
async def dbt(warehouse, program):
    """`dbt` and `dbt-ol`, in a copy of the shop project whose source is loaded."""
    return _with_openlineage(await _in_shop(await program("dbt"), warehouse))


@pytest.fixture
async def odd(warehouse, program):
    """`odd`, and the older `dbt` that it needs, in a copy of the shop project."""
    return await _in_shop(await program("odd"), warehouse)


@pytest.fixture
async def airflow(program, server):
    """An Airflow with the DAGs of `dags/`, ready for `await airflow.start(**settings)`."""
    return Airflow(await program("airflow"), server.http)
