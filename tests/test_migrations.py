import asyncio
import os
import sys

import asyncpg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from model.errors import CannotStart
from persistence.database import create_engine
from persistence.migrate import migrate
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
    engine = create_engine(dsn, 1, {})
    async with engine.connect() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)
        )
    await engine.dispose()
    assert differences == []


async def test_a_database_from_a_newer_tocsin_is_refused(dsn, sql):
    await sql.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CannotStart, match="newer Tocsin"):
        await migrate(dsn)
