import asyncio
import os
import sys

import asyncpg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from model.errors import CannotStart
from persistence.connections import Endpoint, create_engine
from persistence.migrate import REVISIONS, migrate
from persistence.tables import metadata


async def test_processes_that_start_together_migrate_once(postgres):
    dsn = await postgres.create("template1")
    script = "import asyncio, sys, persistence.migrate as m; asyncio.run(m.migrate(sys.argv[1]))"
    shared_dsn = dsn.replace("/proc/self/", f"/proc/{os.getpid()}/")
    starting = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", script, shared_dsn)
        for _ in range(3)
    ]
    assert [await each.wait() for each in starting] == [0, 0, 0]
    connection = await asyncpg.connect(dsn)
    assert await connection.fetchval("SELECT count(*) FROM log_end") == 1
    await connection.close()


async def test_the_migrations_build_the_declared_tables(dsn):
    engine = create_engine(Endpoint(dsn), 1)
    async with engine.connect() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)
        )
    await engine.dispose()
    assert differences == []


async def test_the_last_file_is_the_last_revision(sql):
    """Otherwise a start would take a database for up to date that is not."""
    assert await sql.fetchval("SELECT version_num FROM alembic_version") == REVISIONS[-1]


async def test_a_malformed_url_is_refused_without_showing_its_password():
    with pytest.raises(CannotStart, match="percent-encode") as refusal:
        await migrate("postgresql://me:hunter2/more@localhost/tocsin")
    assert "hunter2" not in refusal.value.message


async def test_a_database_from_a_newer_tocsin_is_refused(dsn, sql):
    await sql.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Tocsin"):
        await migrate(dsn)
