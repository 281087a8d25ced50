"""The body of `/ingestion/dbt`. A node is whole in itself, so a project may come in parts.

A table is given as its dotted path: `shop.analytics.orders`.
"""

from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")

# An OpenLineage namespace, which has neither credentials nor a path.
WAREHOUSE_PATTERN = r"[a-zA-Z][\w+]{0,50}(://[^/@?\s]{1,300})?/?"


class Payload(msgspec.Struct, omit_defaults=True, gc=False):
    pass


class Result(Payload):
    invocation_id: str
    # In dbt's words.
    status: str
    ended_at: str
    started_at: str | None = None
    message: str | None = None
    failures: float | None = None
    # Of a source, in seconds.
    age: float | None = None
    max_age: float | None = None


class Catalogued(Payload):
    at: str
    # Types by name, of all the table's columns.
    columns: dict[str, str | None]


class Node(Payload):
    id: str
    # What it builds, or which table a source is.
    table: str | None = None
    is_view: bool = False
    # What a model or an exposure reads, or a test tests.
    reads: tuple[str, ...] = ()
    description: str | None = None
    owners: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    url: str | None = None
    # Of a generic test, such as `unique`. A source with limits on its age has `freshness`.
    check: str | None = None
    column: str | None = None
    catalog: Catalogued | None = None
    result: Result | None = None


class Task(Payload):
    """As OpenLineage names it."""

    namespace: str
    name: str


class Contents(Payload):
    """All that the project has."""

    ids: list[str]
    tables: list[str]


class Request(Payload, Generic[T]):
    project: str
    adapter: str
    generated_at: str
    nodes: list[T]
    warehouse: str | None = None
    task: Task | None = None
    # Parts with the same one are one run of the suite, which ends with the last.
    invocation_id: str | None = None
    is_last: bool = True
    contents: Contents | None = None
