"""How a connection is made and set up, whether straight to Postgres or through a pooler."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import asyncpg
from sqlalchemy import Connection, event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine

_CONNECT_SECONDS = 10
# Postgres ends a slow statement itself. This much later, it is taken to have vanished.
_SILENCE_SECONDS = 5

_NAME = {"application_name": "tocsin"}
_SETTINGS = {
    "timezone": "UTC",
    "jit": "off",
    "synchronous_commit": "on",
    "lock_timeout": "20s",
    # A frozen process loses the log's lock before those who wait for it give up.
    "idle_in_transaction_session_timeout": "10s",
}


class Endpoint(NamedTuple):
    dsn: str
    # A pooler may give each transaction another session, and takes few settings at the start.
    is_pooled: bool = False


async def find_endpoint(dsn: str) -> Endpoint:
    """A pooler greets its client with a process id of its own making, which Postgres disowns."""
    connection = await asyncpg.connect(dsn, timeout=_CONNECT_SECONDS, statement_cache_size=0)
    try:
        process_id = await connection.fetchval("SELECT pg_backend_pid()", timeout=_CONNECT_SECONDS)
        return Endpoint(dsn, process_id != connection.get_server_pid())
    finally:
        await connection.close()


def _wanted(statement_seconds: int, settings: Mapping[str, str] | None) -> dict[str, str]:
    return {**_SETTINGS, "statement_timeout": f"{statement_seconds}s", **(settings or {})}


def setting_up(statement_seconds: int, settings: Mapping[str, str] | None) -> str:
    """Behind a pooler, each transaction begins with this."""
    wanted = _wanted(statement_seconds, settings).items()
    return "SELECT " + ", ".join(f"set_config('{name}', '{to}', true)" for name, to in wanted)


def create_engine(
    endpoint: Endpoint,
    size: int,
    statement_seconds: int = 0,
    settings: Mapping[str, str] | None = None,
    **options: Any,
) -> AsyncEngine:
    """With no `statement_seconds`, a statement may take any time."""
    wanted = _wanted(statement_seconds, settings)

    async def connect() -> Any:
        return await asyncpg.connect(
            endpoint.dsn,
            timeout=_CONNECT_SECONDS,
            command_timeout=statement_seconds + _SILENCE_SECONDS if statement_seconds else None,
            server_settings=_NAME if endpoint.is_pooled else {**_NAME, **wanted},
            # Without a cache, asyncpg names no statement, and parses it with each execution.
            statement_cache_size=0 if endpoint.is_pooled else 100,
        )

    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=connect,
        pool_size=size,
        max_overflow=0,
        pool_timeout=10,
        hide_parameters=True,
        **options,
    )
    if endpoint.is_pooled:

        @event.listens_for(engine.sync_engine, "begin")
        def set_for_this_transaction(connection: Connection) -> None:
            connection.exec_driver_sql(setting_up(statement_seconds, settings))

    return engine
