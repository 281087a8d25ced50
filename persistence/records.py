"""The rows that every process keeps in memory."""

from collections.abc import AsyncIterator

from sqlalchemy import Table

from model.access import Preferences, Token, User
from model.airflow import AirflowPoll
from model.catalog import DataSource, Entity, Namespace, Owner, Tag
from model.channels import Channel
from model.halts import HaltConfig, MaintenanceWindow
from model.health import SourceHealth
from model.recipients import Following, RecipientConfig
from model.rules import Rule
from model.suites import SuitePolicy
from model.values import Record
from model.watches import JobWatch
from persistence import tables
from persistence.database import Sql
from persistence.rows import Query, Writes

_TABLES: dict[type[Record], Table] = {
    Preferences: tables.preferences,
    Owner: tables.owners,
    Tag: tables.tags,
    Namespace: tables.namespaces,
    DataSource: tables.data_sources,
    User: tables.users,
    Token: tables.tokens,
    Entity: tables.entities,
    HaltConfig: tables.halt_configs,
    MaintenanceWindow: tables.maintenance_windows,
    Channel: tables.channels,
    RecipientConfig: tables.recipient_configs,
    Following: tables.followings,
    SourceHealth: tables.source_healths,
    AirflowPoll: tables.airflow_polls,
    JobWatch: tables.job_watches,
    Rule: tables.rules,
    SuitePolicy: tables.suite_policies,
}
_CHUNK = 10_000
_NEXT_CHUNKS = [
    Query(record_type, f"SELECT * FROM {table.name} WHERE id > :after ORDER BY id LIMIT {_CHUNK}")
    for record_type, table in _TABLES.items()
]


def put(writes: Writes, record: Record) -> None:
    writes.put(_TABLES[type(record)], record.id, record)


async def read_all(snapshot: Sql) -> AsyncIterator[list[Record]]:
    for next_chunk in _NEXT_CHUNKS:
        after = 0
        while chunk := await next_chunk.all(snapshot, after=after):
            yield chunk
            if len(chunk) < _CHUNK:
                break
            after = chunk[-1].id
