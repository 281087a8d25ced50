from pathlib import Path

import asyncpg
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from model.errors import CannotStart
from persistence.database import create_engine

_LOCK = int.from_bytes(b"tocsin")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> None:
    connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _LOCK})
    encoding = connection.scalar(text("SHOW server_encoding"))
    if encoding != "UTF8":
        raise CannotStart(f"The database's encoding is {encoding}. Tocsin needs UTF8.")
    command.upgrade(alembic_config(connection), "head")


async def migrate(dsn: str) -> None:
    """Bring the database up to date. Of several processes that start together, one does it."""
    engine = create_engine(dsn, 1, {"lock_timeout": "0"})
    try:
        async with engine.begin() as connection:
            await connection.run_sync(_upgrade)
    except CommandError as error:
        raise CannotStart(f"The database was written by a newer Tocsin ({error}).") from error
    except (OSError, ValueError, asyncpg.PostgresError, DBAPIError) as error:
        cause = getattr(error, "orig", error)
        raise CannotStart(f"Cannot use the database: {str(cause) or 'no answer'}") from error
    finally:
        await engine.dispose()
