"""The database's revision: reading it, and bringing it up to this code's."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import asyncpg
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection

from model.errors import CannotStart
from persistence.connections import Endpoint, create_engine, find_endpoint
from persistence.database import Sql
from persistence.embedded.binaries import OLDEST_MAJOR

_FOLDER = Path(__file__).with_name("migrations")
# A file's name begins with its revision. So a start with nothing to do needs no Alembic.
REVISIONS = sorted(each.name.partition("_")[0] for each in _FOLDER.glob("versions/[0-9]*.py"))

_LOCK = text(f"SELECT pg_advisory_xact_lock({int.from_bytes(b'tocsin')})")
_IS_VERSIONED = text("SELECT to_regclass('alembic_version') IS NOT NULL")
_REVISION = text("SELECT version_num FROM alembic_version")
_UNHURRIED = {"lock_timeout": "0", "idle_in_transaction_session_timeout": "5min"}


async def last_revision(sql: Sql) -> str | None:
    revision: str | None = await sql.scalar(_REVISION)
    return revision


async def revision_of(sql: Sql) -> str | None:
    """None if Tocsin has never used this database."""
    return await last_revision(sql) if await sql.scalar(_IS_VERSIONED) else None


def refuse_newer(revision: str | None, what: str = "database") -> None:
    if revision and revision not in REVISIONS:
        raise CannotStart(
            f"The {what} was written by a newer Tocsin: it is at revision {revision}, and this "
            f"one knows up to {REVISIONS[-1]}. Upgrade Tocsin."
        )


async def _refuse_unfit(sql: Sql) -> None:
    major = int(await sql.scalar(text("SHOW server_version_num"))) // 10_000
    if major < OLDEST_MAJOR:
        raise CannotStart(
            f"The database is Postgres {major}. Tocsin needs {OLDEST_MAJOR} or later."
        )
    encoding = await sql.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise CannotStart(f"The database's encoding is {encoding}. Tocsin needs UTF8.")


def _cannot_use(error: Exception) -> CannotStart:
    return CannotStart(
        f"Cannot use the database: {str(getattr(error, 'orig', error)) or 'no answer'}"
    )


async def reach(dsn: str) -> Endpoint:
    try:
        return await find_endpoint(dsn)
    except (OSError, asyncpg.PostgresError) as error:
        raise _cannot_use(error) from error
    except (ValueError, OverflowError):
        # The parser's own words quote the part that it stumbled on, which may be the password.
        raise CannotStart(
            "Cannot use the database: TOCSIN_DATABASE_URL is malformed. Check its port and "
            "options, and percent-encode any of @ : / ? # in its password."
        ) from None


@asynccontextmanager
async def maintenance(endpoint: Endpoint, **options: Any) -> AsyncIterator[AsyncConnection]:
    """One transaction that may take as long as it needs."""
    engine = create_engine(endpoint, 1, settings=_UNHURRIED, **options)
    try:
        async with engine.begin() as transaction:
            await _refuse_unfit(transaction)
            yield transaction
    except (ConnectionError, TimeoutError, asyncpg.PostgresError, DBAPIError) as error:
        raise _cannot_use(error) from error
    finally:
        await engine.dispose()


async def lock(transaction: Sql) -> None:
    await transaction.scalar(_LOCK)


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command  # Slow to import.
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)


async def migrate(dsn: str) -> Endpoint:
    """Bring the database up to date. Of several processes that start together, one does it."""
    endpoint = await reach(dsn)
    async with maintenance(endpoint) as transaction:
        await lock(transaction)
        refuse_newer(revision := await revision_of(transaction))
        if revision != REVISIONS[-1]:
            await transaction.run_sync(upgrade)
    return endpoint
