"""OpenMetadata's types and fully qualified names, as Tocsin's kinds and ODDRNs."""

import re
from typing import NamedTuple

from api.ingestion.openmetadata.documents import Document
from model.catalog import EntityKind as Kind
from model.oddrns import oddrn_under, shortened
from model.table_names import relation_name
from model.text import MAX_NAME, clean

SOURCE = "//openmetadata"

# Each type with its kind, and the type of what holds it.
_TYPES: dict[str, tuple[Kind, str | None]] = {
    "databaseService": (Kind.DATABASE_SERVICE, None),
    "database": (Kind.DATABASE, "databaseService"),
    "databaseSchema": (Kind.DATABASE_SCHEMA, "database"),
    "table": (Kind.TABLE, "databaseSchema"),
    "messagingService": (Kind.KAFKA_SERVICE, None),
    "topic": (Kind.KAFKA_TOPIC, "messagingService"),
    "dashboardService": (Kind.DASHBOARD_SERVICE, None),
    "dashboard": (Kind.DASHBOARD, "dashboardService"),
    "chart": (Kind.CHART, "dashboardService"),
    "dashboardDataModel": (Kind.DASHBOARD_DATA_MODEL, "dashboardService"),
    "pipelineService": (Kind.PIPELINE_SERVICE, None),
    "pipeline": (Kind.JOB, "pipelineService"),
    "mlmodelService": (Kind.ML_MODEL_SERVICE, None),
    "mlmodel": (Kind.ML_MODEL, "mlmodelService"),
    "storageService": (Kind.STORAGE_SERVICE, None),
    "container": (Kind.FILE, "storageService"),
    "metadataService": (Kind.METADATA_SERVICE, None),
    "ingestionPipeline": (Kind.INGESTION_PIPELINE, None),
    "glossary": (Kind.GLOSSARY, None),
    "glossaryTerm": (Kind.TERM, "glossary"),
    "classification": (Kind.CLASSIFICATION, None),
    "tag": (Kind.TAG, "classification"),
    "domain": (Kind.DOMAIN, None),
    "dataProduct": (Kind.DATA_PRODUCT, None),
    "testCase": (Kind.TEST, None),
    "testSuite": (Kind.TEST_SUITE, None),
    "dataContract": (Kind.DATA_CONTRACT, None),
}
# How many parts the name has of one that lies in no other of its type.
_NESTING = {"container": 2, "glossaryTerm": 2, "tag": 2, "domain": 1}
_DEEPEST = 32
_KNOWN_IN_FULL = ("domain", "tag", "testSuite", "ingestionPipeline")
_PLATFORMS = {
    "AzureSQL": "mssql",
    "BigQuery": "bigquery",
    "Databricks": "databricks",
    "Mssql": "mssql",
    "Postgres": "postgres",
    "Redshift": "redshift",
    "Snowflake": "snowflake",
    "Timescale": "postgres",
    "Trino": "trino",
    "UnityCatalog": "databricks",
}
# OpenMetadata files their databases as schemas, in a database of its own making.
_PLATFORMS_WITHOUT_SCHEMAS = {"Clickhouse": "clickhouse", "MariaDB": "mysql", "Mysql": "mysql"}
_PART = re.compile(r'"[^"]*"|[^.]+')
_LINK = re.compile(r"<#E::(\w+)::(.+?)(?:::.*)?>", re.DOTALL)
_TABLE_PARTS = 4


class Name(NamedTuple):
    type: str
    # A part that holds a dot is in double quotes.
    fqn: str

    @property
    def parts(self) -> list[str]:
        return _PART.findall(self.fqn)

    @property
    def oddrn(self) -> str:
        return oddrn_under(SOURCE, self.type, self.fqn)

    @property
    def kind(self) -> Kind:
        return _TYPES[self.type][0]

    @property
    def label(self) -> str:
        is_full = self.type in _KNOWN_IN_FULL
        return clean(self.fqn if is_full else self.parts[-1].strip('"'), MAX_NAME)

    @property
    def parent(self) -> "Name | None":
        above, holder = self.parts[:-1], _TYPES[self.type][1]
        if len(above) >= _NESTING.get(self.type, _DEEPEST):
            return named(self.type, ".".join(above[: _DEEPEST - 1]))
        return named(holder, ".".join(above[:1] if self.type == "dashboardDataModel" else above))

    @property
    def table(self) -> "Name | None":
        """A test's name begins with its table's."""
        parts = self.parts
        return Name("table", ".".join(parts[:_TABLE_PARTS])) if len(parts) > _TABLE_PARTS else None

    def relation(self, service_type: str | None) -> str | None:
        """The name that other tools give a table, less its host."""
        path = [shortened(each.strip('"')) for each in self.parts[1:]]
        if self.type != "table" or len(path) != _TABLE_PARTS - 1:
            return None
        if service_type in _PLATFORMS_WITHOUT_SCHEMAS:
            return relation_name(_PLATFORMS_WITHOUT_SCHEMAS[service_type], *path[1:])
        return (
            relation_name(_PLATFORMS[service_type], *path) if service_type in _PLATFORMS else None
        )


def is_known(entity_type: str) -> bool:
    return entity_type in _TYPES


def named(entity_type: str | None, fqn: str | None) -> Name | None:
    """None for a type that Tocsin has no kind for."""
    return Name(entity_type, fqn) if entity_type in _TYPES and fqn and _PART.search(fqn) else None


def referred(reference: Document, entity_type: str | None = None) -> Name | None:
    fqn = reference.text("fullyQualifiedName") or reference.text("name")
    return named(entity_type or reference.text("type"), fqn)


def linked(link: str | None) -> Name | None:
    """Of a link such as <#E::table::db.shop.sales.orders::columns::id>."""
    match = _LINK.fullmatch(link or "")
    return named(match[1], match[2]) if match else None
