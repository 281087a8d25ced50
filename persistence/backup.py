"""Copies a database to an archive and back.

It uses COPY, and builds the tables by Tocsin's own migrations. So it needs no pg_dump, works
through a pooler, and a backup goes from any version of Postgres to any other.
"""

from collections.abc import AsyncIterator
from datetime import datetime
from graphlib import TopologicalSorter
from typing import IO, Any
from zipfile import ZipFile

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from model.errors import Invalid
from model.values import Value
from persistence import migrate, restoring
from persistence.archive import Manifest, SavedTable
from persistence.rows import Query

_CHUNK_BYTES = 2**20
_UNUSED = "Tocsin has never used this database. Check TOCSIN_DATABASE_URL."


class _Table(Value, frozen=True):
    name: str
    columns: tuple[str, ...]
    refers_to: tuple[str, ...]


class _Sequence(Value, frozen=True):
    name: str
    last_value: int


# Not Tocsin's list of tables, since the database may be of an older revision than the code.
_IS_OURS = """
    (relnamespace, relowner) = (
        SELECT relnamespace, relowner FROM pg_class WHERE oid = to_regclass('alembic_version')
    )
"""
_TABLES = Query(
    _Table,
    f"""
    SELECT relname AS name,
        ARRAY(
            SELECT attname FROM pg_attribute
            WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            ORDER BY attnum
        ) AS columns,
        ARRAY(
            SELECT other.relname FROM pg_constraint JOIN pg_class AS other ON other.oid = confrelid
            WHERE conrelid = own.oid AND other.oid <> own.oid
        ) AS refers_to
    FROM pg_class AS own WHERE relkind = 'r' AND relname <> 'alembic_version' AND {_IS_OURS}
    ORDER BY relname
    """,
)
_SEQUENCES = Query(
    _Sequence,
    f"""
    SELECT * FROM (
        SELECT relname AS name, pg_sequence_last_value(oid) AS last_value
        FROM pg_class WHERE relkind = 'S' AND {_IS_OURS} OFFSET 0
    ) AS each WHERE last_value IS NOT NULL
    """,
)
_SET_SEQUENCE = text("SELECT setval(to_regclass(quote_ident(:name)), :value)")
# The text of a value must not depend on the settings of either server.
_PORTABLE = text(
    "SELECT set_config('datestyle', 'ISO', true), set_config('intervalstyle', 'postgres', true), "
    "set_config('extra_float_digits', '3', true)"
)


async def _driver(transaction: AsyncConnection) -> Any:
    return (await transaction.get_raw_connection()).driver_connection


async def _save_table(transaction: AsyncConnection, archive: ZipFile, table: _Table) -> SavedTable:
    with archive.open(SavedTable(table.name, ()).member, "w", force_zip64=True) as member:
        status = await (await _driver(transaction)).copy_from_table(
            table.name, columns=table.columns, output=member
        )
    return SavedTable(table.name, table.columns, int(status.split()[-1]))


async def save(dsn: str, archive: ZipFile, now: datetime) -> Manifest:
    """Of one instant, while Tocsin runs. It migrates nothing, so it can precede an upgrade."""
    endpoint = await migrate.reach(dsn)
    async with migrate.maintenance(endpoint, isolation_level="REPEATABLE READ") as snapshot:
        revision = await migrate.revision_of(snapshot)
        if revision is None:
            raise Invalid(_UNUSED)
        await snapshot.execute(_PORTABLE)
        tables = {each.name: each for each in await _TABLES.all(snapshot)}
        order = TopologicalSorter({name: each.refers_to for name, each in tables.items()})
        saved = [
            await _save_table(snapshot, archive, tables[name])
            for name in order.static_order()
            if name in tables
        ]
        sequences = {each.name: each.last_value for each in await _SEQUENCES.all(snapshot)}
    return Manifest(revision, now, tuple(saved), sequences)


async def _chunks(member: IO[bytes]) -> AsyncIterator[bytes]:
    while chunk := member.read(_CHUNK_BYTES):
        yield chunk


async def _build_tables(transaction: AsyncConnection, revision: str) -> set[str]:
    """Empty, as they were at that revision. Returns their names, and no other program's."""
    await transaction.run_sync(migrate.upgrade, "base")
    foreign = {each.name for each in await _TABLES.all(transaction)}
    await transaction.run_sync(migrate.upgrade, revision)
    built = {each.name for each in await _TABLES.all(transaction)} - foreign
    await transaction.execute(text(f"TRUNCATE {', '.join(built)}"))
    return built


async def load(dsn: str, archive: ZipFile, manifest: Manifest, now: datetime) -> None:
    """All or nothing, and only into a database that Tocsin has never used."""
    async with migrate.maintenance(await migrate.reach(dsn)) as transaction:
        await migrate.lock(transaction)
        if await migrate.revision_of(transaction):
            raise Invalid(
                "This database holds a Tocsin already, and a restore overwrites none. Set "
                "TOCSIN_DATABASE_URL to an empty database, or TOCSIN_DATA_DIR to a new folder."
            )
        await transaction.execute(_PORTABLE)
        built = await _build_tables(transaction, manifest.revision)
        if missing := built - {each.name for each in manifest.tables}:
            raise Invalid(f"The backup lacks the table {min(missing)}.")
        for table in (each for each in manifest.tables if each.name in built):
            with archive.open(table.member) as member:
                await (await _driver(transaction)).copy_to_table(
                    table.name, columns=table.columns, source=_chunks(member)
                )
        for name, value in manifest.sequences.items():
            await transaction.execute(_SET_SEQUENCE, {"name": name, "value": value})
        await transaction.execute(text(f"ANALYZE {', '.join(built)}"))
        await transaction.run_sync(migrate.upgrade)
        await restoring.mark_restored(transaction, now)


async def adopt(dsn: str, now: datetime) -> None:
    """For a database that was brought back by other means."""
    async with migrate.maintenance(await migrate.reach(dsn)) as transaction:
        await migrate.lock(transaction)
        revision = await migrate.revision_of(transaction)
        if revision is None:
            raise Invalid(_UNUSED)
        migrate.refuse_newer(revision)
        await transaction.run_sync(migrate.upgrade)
        await restoring.mark_restored(transaction, now)
