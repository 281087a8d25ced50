"""The OpenAPI description of what ODD's clients call, made from the types that serve them."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import msgspec

from api.ingestion import odd_metrics, odd_payloads
from api.odd_rest.operations import Error, Operation

Json = dict[str, Any]
T = TypeVar("T")


class Items(msgspec.Struct, Generic[T]):
    items: list[T]


class DataEntityList(msgspec.Struct):
    data_source_oddrn: str
    items: list[odd_payloads.DataEntity]


class Problem(msgspec.Struct):
    place: str
    oddrn: str | None
    message: str


class Receipt(msgspec.Struct):
    accepted: int
    rejected: int
    problems: list[Problem]


class IngestionError(msgspec.Struct):
    code: str
    message: str
    # Given when every item was refused.
    accepted: int = 0
    rejected: int = 0
    problems: tuple[Problem, ...] = ()


# The parsers read items one at a time, so their envelopes do not name the items' types.
_REPORTS = {
    "/ingestion/datasources": ("report_data_sources", Items[odd_payloads.DataSource], 200),
    "/ingestion/entities": ("report_entities", DataEntityList, 200),
    "/ingestion/alerts": ("report_failed_polls", Items[odd_payloads.CollectorAlert], 200),
    "/ingestion/entities/datasets/stats": ("report_statistics", Items[odd_metrics.Statistics], 201),
    "/ingestion/metrics": ("report_metrics", Items[odd_metrics.MetricSet], 201),
}
_CREDENTIALS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "basic": {"type": "http", "scheme": "basic", "description": "The token is the password."},
    "apiKey": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def _parameters(operation: Operation, query: Json) -> list[Json]:
    return [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in operation.path else "query",
            "required": name in query["required"],
            "schema": schema,
        }
        for name, schema in query["properties"].items()
    ]


def describe(operations: Sequence[Operation]) -> Json:
    types = [Error, IngestionError, Receipt, *(body for _, body, _ in _REPORTS.values())]
    for each in operations:
        types += filter(None, (each.query_type, each.body_type, each.reply_type))
    schemas, components = msgspec.json.schema_components(
        types, ref_template="#/components/schemas/{name}"
    )
    schema_of = dict(zip(types, schemas, strict=True))

    def content(of: Any) -> Json:
        return {"content": {"application/json": {"schema": schema_of[of]}}}

    def exchange(name: str, body: Any, status: int, reply: Any, error: Any) -> Json:
        responses = {
            str(status): {"description": "Done.", **content(reply)},
            "default": {"description": "Refused, or failed.", **content(error)},
        }
        request = {"requestBody": {"required": True, **content(body)}} if body else {}
        return {"operationId": name, **request, "responses": responses}

    paths: defaultdict[str, Json] = defaultdict(dict)
    for each in operations:
        query = components[each.query_type.__name__] if each.query_type else None
        paths[each.path][each.method.lower()] = {
            "summary": each.call.__doc__,
            "parameters": _parameters(each, query) if query else [],
            **exchange(each.call.__name__, each.body_type, 200, each.reply_type, Error),
        }
    for path, (name, body, status) in _REPORTS.items():
        paths[path]["post"] = exchange(name, body, status, Receipt, IngestionError)
    queries = {each.query_type.__name__ for each in operations if each.query_type}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tocsin's ODD-compatible API", "version": version("tocsin")},
        "security": [{name: []} for name in _CREDENTIALS],
        "paths": paths,
        "components": {
            "schemas": {name: each for name, each in components.items() if name not in queries},
            "securitySchemes": _CREDENTIALS,
        },
    }
