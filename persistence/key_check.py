"""One encrypted value, by which a process tells whether it has the database's key."""

from sqlalchemy import text

from persistence import tables
from persistence.database import Sql
from persistence.rows import Writes

_READ = text("SELECT sealed FROM key_check")


async def read(sql: Sql) -> str | None:
    sealed: str | None = await sql.scalar(_READ)
    return sealed


def put(writes: Writes, sealed: str) -> None:
    writes.put(tables.key_check, 1, {"id": 1, "sealed": sealed})
