"""Rows travel as one JSON array in each direction, so that msgspec maps them to model values."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

import msgspec
from sqlalchemy import Table, TextClause, text

from persistence.database import Sql

T = TypeVar("T")

_encoder = msgspec.json.Encoder()


def to_json(value: object) -> str:
    return _encoder.encode(value).decode()


def to_json_each(values: Sequence[object]) -> list[str]:
    return list(map(bytes.decode, map(_encoder.encode, values)))


def columns(row_type: type[msgspec.Struct]) -> str:
    return ", ".join(row_type.__struct_fields__)


class Query(Generic[T]):
    """A named SELECT whose rows are values of `row_type`."""

    def __init__(self, row_type: type[T], select: str) -> None:
        self._decoder = msgspec.json.Decoder(list[row_type])  # type: ignore[valid-type]
        self._statement = text(f"SELECT CAST(json_agg(found) AS text) FROM ({select}) AS found")

    async def all(self, sql: Sql, **parameters: Any) -> list[T]:
        found = await sql.scalar(self._statement, parameters)
        return self._decoder.decode(found) if found else []

    async def first(self, sql: Sql, **parameters: Any) -> T | None:
        return next(iter(await self.all(sql, **parameters)), None)


_queries = lru_cache(maxsize=512)(Query)


def cached_query(row_type: type[T], select: str) -> Query[T]:
    """For a SELECT that is put together from a few fixed parts."""
    return _queries(row_type, select)  # type: ignore[arg-type]


def rows_of(table: Table, parameter: str) -> str:
    return f"json_populate_recordset(CAST(NULL AS {table.name}), CAST(:{parameter} AS json))"


def _insert(table: Table, may_exist: bool) -> str:
    insert = f"INSERT INTO {table.name} SELECT * FROM {rows_of(table, table.name)}"
    if not may_exist:
        return insert
    key = ", ".join(column.name for column in table.primary_key)
    updates = ", ".join(f"{c.name} = excluded.{c.name}" for c in table.c if not c.primary_key)
    return f"{insert} ON CONFLICT ({key}) DO UPDATE SET {updates}"


@cache
def _write_statement(tables: frozenset[tuple[Table, bool]], inserts: tuple[str, ...]) -> TextClause:
    steps = [f"put_{table.name} AS ({_insert(table, may_exist)})" for table, may_exist in tables]
    steps += (f"insert_{number} AS ({each})" for number, each in enumerate(inserts))
    return text(f"WITH {', '.join(steps)} SELECT 1")


class Writes:
    """The rows of one transaction, sent in a single statement."""

    def __init__(self) -> None:
        self._appended: dict[Table, list[object]] = {}
        self._put: dict[Table, dict[Any, object]] = {}
        self._inserts: dict[str, dict[str, object]] = {}

    def insert(self, statement: str, **parameters: object) -> None:
        """Once for each sending. No parameter may have the name of a table."""
        self._inserts[statement] = parameters

    def append(self, table: Table, rows: Iterable[object]) -> None:
        self._appended.setdefault(table, []).extend(rows)

    def put(self, table: Table, key: Any, row: object) -> None:
        """Insert the row, or replace the one with its primary key."""
        self._put.setdefault(table, {})[key] = row

    async def send(self, sql: Sql) -> None:
        # In order of key, so that an alert closes before its successor opens.
        batches = {
            (table, True): [rows[key] for key in sorted(rows)] for table, rows in self._put.items()
        } | {(table, False): rows for table, rows in self._appended.items() if rows}
        inserts, self._put, self._appended, self._inserts = self._inserts, {}, {}, {}
        if batches or inserts:
            given = {name: value for each in inserts.values() for name, value in each.items()}
            given |= {table.name: to_json(rows) for (table, _), rows in batches.items()}
            await sql.scalar(_write_statement(frozenset(batches), tuple(inserts)), given)
