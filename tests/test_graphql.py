"""The schema's conventions and its limits."""

import json
from pathlib import Path

import pytest
from graphql import (
    get_introspection_query,
)

from api.graphql import SCHEMA
from domain.alerts import lists
from persistence.database import Pool
from tests.odd import check, job, result, run, table

NESTED = """{ alerts { totalCount nodes {
  occurrences { nodes { description } } details { __typename } statusHistory { status }
  test { runs { nodes { status } } }
  entity {
    owners { name } shape { fields { name } } activity(first: 5) { nodes { alert { id } } }
    alerts(first: 5, filter: {search: "test"}) { totalCount nodes { id } }
  }
} } }"""


def test_the_committed_schema_matches_the_code():
    committed = (Path(__file__).parents[1] / "schema.graphql").read_text()
    assert committed == SCHEMA.as_str() + "\n", "Run: scripts/run schema > schema.graphql"


def test_everything_has_a_description():
    described = {}
    for name, named in SCHEMA._schema.type_map.items():
        if not name.startswith("__"):
            described[name] = named
            for member, part in getattr(named, "fields", getattr(named, "values", {})).items():
                described[f"{name}.{member}"] = part
                described |= {
                    f"{name}.{member}({a})": arg for a, arg in getattr(part, "args", {}).items()
                }
    assert len(described) > 500
    assert [name for name, part in described.items() if not part.description] == []


async def test_node_finds_each_kind_by_its_id(admin):
    await admin.register("//s", namespace_name="n")
    await admin.ingest(job("//s/j", owner="o", tags=["t"]), run("//s/j", "FAILED", 1), source="//s")
    listings = [
        "alerts",
        "entities",
        "owners",
        "tags",
        "namespaces",
        "dataSources",
        "users",
        "tokens",
    ]
    found = await admin.query(
        "{" + " ".join(f"{n} {{ nodes {{ id __typename }} }}" for n in listings) + "}"
    )
    for listing in listings:
        (node,) = found[listing]["nodes"]
        assert (
            await admin.query("query ($id: ID!) { node(id: $id) { id __typename } }", id=node["id"])
            == node
        )
    assert await admin.query('{ node(id: "entity_99999999999") { id } }') is None


async def test_twenty_alerts_take_as_many_statements_as_two(server, admin, monkeypatch):
    statements, scalar = [], Pool.scalar

    def counting(pool, statement, parameters=None):
        if pool is server.service.store.database.readers:
            statements.append(statement)
        return scalar(pool, statement, parameters)

    monkeypatch.setattr(Pool, "scalar", counting)
    counts = []
    for size in (2, 20):
        for n in range(size):
            await admin.ingest(
                table(f"t{n}", ["a"]), check(f"c{n}", [f"t{n}"]), result(f"c{n}", "FAILED", 1)
            )
        statements.clear()
        assert (await admin.query(NESTED))["totalCount"] == size
        counts.append(len(statements))
    assert counts[0] == counts[1] > 0


def _doubling_fragments(count):
    fragments = (f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(count))
    return f"{{ ...f0 }} {' '.join(fragments)} fragment f{count} on Query {{ __typename }}"


@pytest.mark.parametrize(
    ("document", "words"),
    [
        ("{ alerts(first: 501) { nodes { id } } }", "at most 500"),
        ("{ alerts(first: 1000000) { nodes { id } } }", "at most 500"),
        (
            "{ alerts(first: 1) {"
            + " nodes { entity { alerts(first: 1) {" * 5
            + " totalCount"
            + " } } }" * 5
            + " } }",
            "limit is 15",
        ),
        (
            "query ($n: Int! = 500) { alerts(first: $n) { nodes {"
            " occurrences(first: $n) { nodes { id } } } } }",
            "cost",
        ),
        (_doubling_fragments(60), "cost"),
        ("{ __typename }" + " " * 100_000, "100,000 characters"),
    ],
    ids=lambda value: value[:20],
)
async def test_each_limit_is_a_clear_refusal(admin, document, words):
    (error,) = (await admin.request(document))["errors"]
    assert (error["extensions"]["code"], words in error["message"]) == ("LIMIT_EXCEEDED", True)


@pytest.mark.parametrize(
    "document",
    [
        "{ alerts(first: -1) { totalCount } }",
        '{ alerts(after: "!é") { totalCount } }',
        '{ alerts(after: "kgEC") { totalCount } }',
        '{ alerts(filter: {since: "soon"}) { totalCount } }',
        '{ alerts(after: "krkwMDAxLTAxLTAxVDAwOjAwOjAwKzE0OjAwAQ") { totalCount } }',
        "subscription { alertCounts { all } }",
        "{ alerts(first: " + "9" * 5000 + ") { totalCount } }",
        "{ nothing }",
        "{ alerts",
        "{" + " a {" * 2000 + " b" + " }" * 2001,
        "{" + " a" * 11_000 + " }",
    ],
    ids=lambda document: document[:40],
)
async def test_a_malformed_request_is_invalid(admin, document):
    assert await admin.error_code(document) == "INVALID"


@pytest.mark.parametrize(
    "body", ["{", "7", "[]", '{"query": 7}', "{}", "[" * 5000], ids=lambda b: b[:12]
)
async def test_a_malformed_body_gets_a_400_in_json(admin, body):
    reply = await admin.post("/graphql", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["errors"][0]["extensions"]["code"]) == (400, "INVALID")


async def test_introspection_is_within_the_limits(admin):
    assert len((await admin.query(get_introspection_query()))["types"]) > 50


async def test_a_fault_is_logged_and_masked(admin, monkeypatch, caplog):
    async def failing(*_):
        raise RuntimeError("secret detail")

    monkeypatch.setattr(lists, "count_views", failing)
    reply = await admin.request("{ alertCounts { all } }")
    assert reply["errors"][0]["extensions"] == {"code": "INTERNAL"}
    assert ("secret" in json.dumps(reply), "secret" in caplog.text) == (False, True)
    caplog.clear()


async def test_a_count_that_takes_too_long_is_null(admin, sql, monkeypatch):
    monkeypatch.setattr(lists, "COUNT_TIMEOUT_SECONDS", 0.05)
    async with sql.transaction():
        await sql.execute("LOCK alerts")
        assert await admin.query('{ alerts(filter: {search: "x"}) { totalCount } }') == {
            "totalCount": None
        }


async def test_cors_is_off_until_origins_are_named(server, start_server):
    async def allowed(url, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        reply = await server.http.options(f"{url}/graphql", headers=headers)
        return reply.headers.get("access-control-allow-origin")

    open_to_one = await start_server(cors_origins="https://app.example/, https://b.example")
    assert await allowed(server.url, "https://app.example") is None
    assert await allowed(open_to_one.url, "https://app.example") == "https://app.example"
    assert await allowed(open_to_one.url, "https://other.example") is None
