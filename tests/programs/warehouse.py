"""A database for programs to build tables in."""

import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import asyncpg


class Warehouse(NamedTuple):
    """The database `shop` at 127.0.0.1, for the user `shop`, who needs no password."""

    port: int
    sql: asyncpg.Connection


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
    writer.close()


async def _relay(socket_path, reader, writer):
    far_reader, far_writer = await asyncio.open_unix_connection(socket_path)
    await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))


@asynccontextmanager
async def open_warehouse(postgres):
    """The tests' Postgres has only a socket, so a relay gives it a port."""
    dsn = postgres.dsn_of("postgres")
    (folder,) = parse_qs(urlsplit(dsn).query)["host"]
    relay = partial(_relay, f"{folder}/.s.PGSQL.5432")
    owner = await asyncpg.connect(dsn)
    await owner.execute("CREATE ROLE shop LOGIN")
    await owner.execute("CREATE DATABASE shop OWNER shop")
    sql = await asyncpg.connect(postgres.dsn_of("shop"), user="shop")
    async with await asyncio.start_server(relay, "127.0.0.1", 0) as listener:
        try:
            yield Warehouse(listener.sockets[0].getsockname()[1], sql)
        finally:
            await sql.close()
            await owner.execute("DROP DATABASE shop WITH (FORCE)")
            await owner.execute("DROP ROLE shop")
            await owner.close()
