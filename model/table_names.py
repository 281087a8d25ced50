"""What the names of one table have in common, whichever tool spelt them.

ODD           //postgresql/host/db1/databases/shop/schemas/sales/tables/orders
OpenLineage   postgres://db1:5432/shop.sales.orders
dbt           postgres:///shop.sales.orders, since a manifest names no host
"""

import re
from typing import NamedTuple

from model.environments import split_environment

_PLATFORMS = {
    "athena": "awsathena",
    "bigquery_storage": "bigquery",
    "databricks_unity_catalog": "databricks",
    "gcs": "gs",
    "postgresql": "postgres",
    "s3a": "s3",
    "s3n": "s3",
    "sqlserver": "mssql",
    "unitycatalog": "databricks",
}
_PORTS = {
    "clickhouse": ":8123",
    "kafka": ":9092",
    "mssql": ":1433",
    "mysql": ":3306",
    "oracle": ":1521",
    "postgres": ":5432",
    "redshift": ":5439",
    "trino": ":8080",
}
_IGNORE_CASE = frozenset(
    {"awsathena", "databricks", "duckdb", "mssql", "oracle", "redshift", "snowflake", "trino"}
)
_ODDRN = re.compile(
    r"//(\w++)/(?:host/([^/]++)|cloud/gcp/project/([^/]++))"
    r"(?:/(?:databases|catalogs)/([^/]++))?(?:/(?:schemas|datasets)/([^/]++))?"
    r"/(?:tables|views|topics)/([^/]+)"
)
_URL = re.compile(r"([a-zA-Z][\w+]*)(?:://([^/]*))?/(.+)", re.DOTALL)
_REDSHIFT_HOST = re.compile(r"([^.]+)\.[^.]+\.([^.]+)\.redshift\.amazonaws\.com")


class TableName(NamedTuple):
    # The platform and the dotted path.
    relation: str
    # Empty if the name gives none.
    host: str


def relation_name(platform: str, *path: str) -> str:
    """For a producer that knows no host."""
    return f"{platform}:///{'.'.join(path)}"


def _table_name(platform: str, host: str, path: str) -> TableName:
    platform = _PLATFORMS.get(platform := platform.lower(), platform)
    host = host.lower().removesuffix(_PORTS.get(platform, ""))
    if platform == "snowflake":
        host = host.removesuffix(".snowflakecomputing.com")
    elif platform == "redshift":
        host = _REDSHIFT_HOST.sub(r"\1.\2", host)
    elif platform == "bigquery":
        # A project's name is unique, so this one needs no host.
        host = platform
    return TableName(f"{platform}/{path.casefold() if platform in _IGNORE_CASE else path}", host)


def table_name(name: str) -> TableName | None:
    """None for a name that is not a table's in any known spelling."""
    if name.startswith("//"):
        if odd := _ODDRN.fullmatch(name):
            platform, host, *path = odd.groups()
            return _table_name(platform, host or "", ".".join(filter(None, path)))
    elif url := _URL.fullmatch(split_environment(name)[0]):
        return _table_name(url[1], url[2] or "", url[3])
    return None


def lacks_host(name: str) -> bool:
    return ":///" in name and (table := table_name(name)) is not None and not table.host


def is_same_table(name: str, other: str) -> bool:
    """Whether two names of one entity are spellings of one name, and not an old and a new one."""
    ours, theirs = table_name(name), table_name(other)
    return ours.relation == theirs.relation if ours and theirs else name == other
