"""JavaScript's GraphQL clients and tools, pinned in `clients/`."""

import asyncio
import json
import shutil

import pytest

from tests.installation import ROOT
from tests.odd import run
from tests.programs.environments import install_from_npm

pytestmark = pytest.mark.heavy

CLIENTS = ROOT / "tests" / "programs" / "clients"
JOURNEY = {
    "listed": ["Job load failed: Disk full"],
    "resolved": "RESOLVED",
    "events": ["RESOLVED"],
    "left": 0,
    "refusal": "INVALID",
}
REPLY = "application/graphql-response+json"


@pytest.fixture
async def node(program, admin):
    """A copy of `clients/`, with an admin's token for a server that has one open alert."""
    path = await asyncio.to_thread(install_from_npm, CLIENTS)
    prepared = await program()
    shutil.copytree(
        CLIENTS, prepared.folder, ignore=shutil.ignore_patterns("node_modules"), dirs_exist_ok=True
    )
    (prepared.folder / "node_modules").symlink_to(CLIENTS / "node_modules")
    prepared.env |= {"PATH": path, "TOCSIN_TOKEN": admin.token}
    await admin.ingest(run("load", "FAILED", 1, reason="Disk full"))
    return prepared


async def seen_by(node, *script):
    return json.loads((await node.run("node", *script)).out)


async def test_every_check_of_the_graphql_http_audit_passes(node):
    checks = await seen_by(node, "audit.js")
    assert (len(checks), [each for each in checks if each["status"] != "ok"]) == (61, [])


@pytest.mark.parametrize("transport", ["multipart", "socket"])
async def test_apollo_client(node, transport):
    seen = await seen_by(node, "apollo.js", transport)
    exchanges = seen.pop("exchanges")
    assert seen == JOURNEY | {"cached": "RESOLVED"}
    assert exchanges[:2] == [f"GET hash 200 {REPLY}", f"POST text 200 {REPLY}"]
    # The list's second reading needs no text. The last two are the wrong query.
    assert exchanges[-4:-2] == [f"POST text 200 {REPLY}", f"GET hash 200 {REPLY}"]
    assert ("POST text 200 multipart/mixed" in exchanges) == (transport == "multipart")


async def test_urql(node):
    seen = await seen_by(node, "urql.js")
    assert seen.pop("exchanges") == [
        f"GET hash 200 {REPLY}",
        f"GET text 200 {REPLY}",
        "POST text 200 text/event-stream",
        f"POST text 200 {REPLY}",
        f"GET hash 200 {REPLY}",
        f"GET hash 200 {REPLY}",
        f"GET text 400 {REPLY}",
    ]
    assert seen == JOURNEY


@pytest.mark.parametrize("client", ["graphql-ws", "graphql-sse"])
async def test_a_streaming_client_runs_every_kind_of_operation(node, client):
    assert await seen_by(node, "streams.js", client) == JOURNEY | {"exchanges": []}


async def test_code_generator_makes_types_from_the_live_schema(node):
    await node.run("graphql-codegen", "--config", "codegen/codegen.yml")
    strictly = "--strict --skipLibCheck --module nodenext --target es2022"
    await node.run("tsc", *strictly.split(), "codegen/typed.ts")
    assert await seen_by(node, "codegen/typed.js") == [["Job load failed: Disk full", "Z"]]


async def test_the_relay_compiler_takes_the_schema_and_its_queries_page(node, admin):
    await admin.ingest(run("clean", "FAILED", 2))
    shutil.copy(ROOT / "schema.graphql", node.folder / "relay")
    await node.run("relay-compiler", "relay/relay.config.json")
    assert await seen_by(node, "relay/paging.js") == {
        "listed": [["Job clean failed.", "RESOLVED"], ["Job load failed: Disk full", "OPEN"]],
        "refetched": await admin.id_of("clean"),
    }
