import itertools
import logging
from contextlib import AsyncExitStack

import asyncpg
import pytest
from hypothesis import settings

from persistence.embedded.server import embedded_postgres
from persistence.migrate import migrate
from tests.harness import Clock, running_server

pytest_plugins = [
    "tests.incidents",
    "tests.installation",
    "tests.notifying",
    "tests.commands",
    "tests.polling",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--heavy", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("heavy"):
        heavy = [item for item in items if item.get_closest_marker("heavy")]
        config.hook.pytest_deselected(items=heavy)
        items[:] = [item for item in items if item not in heavy]


class Postgres:
    def __init__(self, dsn, connection):
        self._dsn = dsn
        self._connection = connection
        self._numbers = itertools.count()

    def dsn_of(self, name):
        return self._dsn.replace("///postgres?", f"///{name}?")

    async def drop(self, dsn):
        name = dsn.partition("///")[2].partition("?")[0]
        await self._connection.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")

    async def create(self, template="migrated", name=None):
        name = name or f"test_{next(self._numbers)}"
        await self._connection.execute(
            f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY"
        )
        return self.dsn_of(name)


@pytest.fixture(scope="session")
async def postgres(tmp_path_factory):
    async with embedded_postgres(tmp_path_factory.mktemp("data")) as dsn:
        connection = await asyncpg.connect(dsn)
        # The tests that crash a Postgres have their own.
        await connection.execute("ALTER SYSTEM SET fsync = off")
        await connection.execute("SELECT pg_reload_conf()")
        cluster = Postgres(dsn, connection)
        await migrate(await cluster.create("template1", "migrated"))
        yield cluster
        await connection.close()


@pytest.fixture
async def dsn(postgres):
    created = await postgres.create()
    yield created
    await postgres.drop(created)


@pytest.fixture
async def sql(dsn):
    connection = await asyncpg.connect(dsn)
    yield connection
    await connection.close()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def start_server(dsn, clock, caplog):
    """Starts replicas on one database and one clock. An error that one logs fails the test."""
    async with AsyncExitStack() as stack:
        yield lambda **settings: stack.enter_async_context(running_server(dsn, clock, **settings))
    logged = caplog.get_records("call")
    assert [each.getMessage() for each in logged if each.levelno >= logging.ERROR] == []


@pytest.fixture
async def server(start_server):
    return await start_server()


@pytest.fixture
def admin(server):
    return server.admin
