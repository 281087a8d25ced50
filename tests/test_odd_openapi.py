"""Holds the description against the routes, and their answers to good and bad input."""

import copy
import json
import random
from urllib.parse import quote

import pytest

from api.app import create_app
from api.settings import Settings
from tests.odd import SOURCE, START, check, job, oddrn, result, run, stamp, table
from tests.odd_rest import PAGE, call, gauge, read, statistics

TYPES = {
    "object": dict,
    "array": list,
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "null": type(None),
}
GOOD_VALUES = {**PAGE, "id": 1, "status": "OPEN", "oddrn": oddrn("all")}
GOOD_BODIES = {
    "set_alert_status": {"status": "RESOLVED"},
    "set_alert_config": {"failed_job_halt_until": "2028-01-01T00:00:00Z"},
    "create_collector": {"name": "pg", "namespace_name": "sales"},
    "report_data_sources": {"items": [{"oddrn": SOURCE, "name": "Warehouse"}]},
    "report_entities": {"data_source_oddrn": SOURCE, "items": [table("u", ["a"])]},
    "report_failed_polls": {"items": [{"data_source_oddrn": SOURCE, "message": "down"}]},
    "report_statistics": {"items": [statistics("t", a=1, b=2)]},
    "report_metrics": {"items": [gauge("t", "rows", 1, region="eu")]},
}
ODD_VALUES = [
    *(None, True, -1, 0, 1, 2**31, 2**63, 10**400, 1e308, float("nan"), [], [[]], {}, {"": None}),
    *("", " ", "\x00", "\ud83d", "é" * 3_000, "1,2", "OPEN", "UPSTREAM", stamp(START)),
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59.999999Z"),
    json.loads('{"a":' * 200 + "1" + "}" * 200),
]


def fits(value, schema, components):
    """The part of JSON Schema that the description uses. No undescribed key is let pass."""
    if "$ref" in schema:
        return fits(value, components[schema["$ref"].rpartition("/")[2]], components)
    if "anyOf" in schema:
        return any(fits(value, each, components) for each in schema["anyOf"])
    if not isinstance(value, TYPES.get(schema.get("type"), object)):
        return False
    if "properties" in schema:
        known = schema["properties"]
        return set(schema["required"]) <= value.keys() <= known.keys() and all(
            fits(each, known[key], components) for key, each in value.items()
        )
    if "items" in schema:
        return all(fits(each, schema["items"], components) for each in value)
    return value in schema.get("enum", [value])


@pytest.fixture
async def described(admin):
    group = {**job("all", kind="DAG"), "data_entity_group": {"entities_list": [oddrn("t")]}}
    await admin.ingest(table("t", ["a", "b"]))
    await admin.ingest(check("c", ["t"]), result("c", "FAILED", 1), run("j", "FAILED", 2), group)
    return await read(admin, "/api/openapi.json")


def operations_of(described):
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            parameters = operation.get("parameters", ())
            values = {it["name"]: GOOD_VALUES[it["name"]] for it in parameters if it["required"]}
            body = copy.deepcopy(GOOD_BODIES.get(operation["operationId"]))
            yield method.upper(), path, operation, values, body


def is_described(reply, operation, described):
    responses = operation["responses"]
    content = responses.get(str(reply.status_code), responses["default"])["content"]
    schema = content[reply.headers["content-type"]]["schema"]
    return fits(reply.json(), schema, described["components"]["schemas"])


async def test_every_odd_route_is_described(server, described):
    prefixes = ("/api/alerts", "/api/dataentities", "/api/collectors", "/ingestion/entities")
    routes = create_app(server.service, Settings()).routes
    served = {
        (method, route.path)
        for route in routes
        if route.path.startswith(prefixes)
        for method in route.methods - {"HEAD"}
    }
    assert served and served <= {each[:2] for each in operations_of(described)}


async def test_every_operation_answers_as_described(admin, described):
    for method, path, operation, values, body in operations_of(described):
        url = path.format(id=values.pop("id", None))
        assert bool(body) == ("requestBody" in operation)
        if body:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert fits(body, schema, described["components"]["schemas"]), path
        reply = await call(admin, method, url, body, **values)
        assert str(reply.status_code) in operation["responses"], (path, reply.text)
        assert is_described(reply, operation, described), (path, reply.text)
        for required in values:
            rest = {name: value for name, value in values.items() if name != required}
            reply = await call(admin, method, url, body, **rest)
            assert reply.status_code == 400 and is_described(reply, operation, described)


def places_in(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places_in(inner)


async def test_no_wrong_value_is_a_fault_and_a_refusal_stores_nothing(server, admin, described):
    dice, statuses = random.Random(7), set()
    for _ in range(40):
        for method, path, operation, values, body in operations_of(described):
            wrong = dice.choice(ODD_VALUES)
            if body:
                holder, key = dice.choice([*places_in(body)])
                holder[key] = wrong
            elif parameters := operation["parameters"]:
                values[dice.choice(parameters)["name"]] = (
                    str(wrong).encode(errors="replace").decode()
                )
            before = await admin.entity("t", "shape { metadata }"), await admin.named("namespaces")
            url = server.url + path.format(id=quote(str(values.pop("id", "")), safe="") or "-")
            reply = await server.http.request(
                method, url, params=values, content=body and json.dumps(body), headers=admin.headers
            )
            statuses.add(reply.status_code)
            assert reply.status_code < 500, (path, values, body)
            assert is_described(reply, operation, described), (path, reply.text)
            if reply.is_error:
                after = (
                    await admin.entity("t", "shape { metadata }"),
                    await admin.named("namespaces"),
                )
                assert after == before
    assert statuses >= {200, 201, 400, 404}
