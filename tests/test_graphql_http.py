"""GraphQL over HTTP: media types, statuses and persisted queries."""

import json
from hashlib import sha256

from api import persisted_queries
from domain.alerts import lists
from schema.execution import errors, preparation
from tests.harness import Caller

JSON, NEWER = "application/json", "application/graphql-response+json"
AS_URQL_DOES = f"{NEWER}, application/graphql+json, {JSON}, text/event-stream, multipart/mixed"
COUNT = "{ alertCounts { all } }"
MUTATION = 'mutation { namespaceCreate(name: "n") { namespace { name } } }'


def ask(caller, accept, query, **rest):
    return caller.post("/graphql", json={"query": query, **rest}, headers={"Accept": accept})


def outcome(reply):
    """The status, whether there is a `data` entry, and the code of the first error."""
    (error, *_) = reply.json().get("errors") or [{"extensions": {"code": None}}]
    return reply.status_code, "data" in reply.json(), error["extensions"]["code"]


def persisted(text, version=1):
    return {"persistedQuery": {"version": version, "sha256Hash": sha256(text.encode()).hexdigest()}}


async def test_the_reply_has_the_type_that_the_caller_prefers(admin):
    for accept, expected in {
        "": JSON,
        "*/*": JSON,
        "text/plain": JSON,
        f"{JSON}, {NEWER}": JSON,
        f"{JSON};q=0.9, {NEWER.upper()}": NEWER,
        f"{NEWER};q=0, {NEWER};q=high": JSON,
        "multipart/mixed;subscriptionSpec*=x": JSON,
        AS_URQL_DOES: NEWER,
        "text/event-stream": "text/event-stream",
    }.items():
        reply = await ask(admin, accept, COUNT)
        assert reply.headers["content-type"].partition(";")[0] == expected, accept
        assert '{"data":{"alertCounts":{"all":0}}}' in reply.text
    # urql finds the end of an event only by two line feeds.
    assert reply.text.count("\n\n") == 2


async def test_a_request_that_ran_nothing_has_no_data_and_with_the_newer_type_no_200(
    server, admin, monkeypatch
):
    first = "query ($n: Int!) { alerts(first: $n) { totalCount } }"
    for accept, refused in ((JSON, 200), (NEWER, 400)):
        for query, variables, expected in (
            ("{ alerts", {}, (refused, False, "INVALID")),
            ("{ nothing }", {}, (refused, False, "INVALID")),
            (first, {"n": "many"}, (refused, False, "INVALID")),
            (COUNT + " " * 100_000, {}, (refused, False, "LIMIT_EXCEEDED")),
            (first, {"n": -1}, (200, True, "INVALID")),
        ):
            assert outcome(await ask(admin, accept, query, variables=variables)) == expected
        stranger = await ask(Caller(server, "wrong"), accept, COUNT)
        assert outcome(stranger) == (401, False, "UNAUTHENTICATED")
        assert stranger.headers["content-type"] == accept

    monkeypatch.setattr(errors.logger, "disabled", True)
    monkeypatch.setattr(lists, "count_views", None)
    assert outcome(await ask(admin, NEWER, COUNT)) == (200, True, "INTERNAL")
    monkeypatch.setattr(preparation, "check_limits", None)
    assert outcome(await ask(admin, NEWER, COUNT)) == (500, False, "INTERNAL")


async def test_a_get_changes_nothing_and_other_methods_and_bodies_are_refused(server, admin):
    url = f"{server.url}/graphql"
    by_get = await admin.get("/graphql", params={"query": MUTATION})
    assert (by_get.status_code, by_get.headers["allow"]) == (405, "POST")
    streamed = await server.http.get(
        url, params={"query": MUTATION}, headers=admin.headers | {"Accept": "text/event-stream"}
    )
    assert "mutations are not allowed" in streamed.text
    await ask(admin, JSON, MUTATION, extensions=persisted(MUTATION), operationName="Another")
    by_hash = await admin.get("/graphql", params={"extensions": json.dumps(persisted(MUTATION))})
    assert by_hash.status_code == 405
    put = await server.http.put(url, json={"query": MUTATION}, headers=admin.headers)
    assert (put.status_code, put.headers["allow"]) == (405, "GET, POST")
    as_text = await admin.post(
        "/graphql",
        content=json.dumps({"query": MUTATION}),
        headers={"Content-Type": f"text/plain; not={JSON}"},
    )
    assert outcome(as_text) == (415, False, "INVALID")
    assert await admin.named("namespaces") == {}
    unreadable = await admin.get("/graphql", params={"query": COUNT, "variables": "{"})
    assert outcome(unreadable) == (400, False, "INVALID")


async def test_persisted_queries_are_checked_and_the_least_used_are_forgotten(
    start_server, monkeypatch
):
    monkeypatch.setattr(persisted_queries, "MAX_BYTES", 200_000)
    server = await start_server()
    admin, stranger = server.admin, Caller(server, "wrong")
    found, missed = (200, True, None), (200, False, "PERSISTED_QUERY_NOT_FOUND")

    def by_hash(text, caller=admin):
        return caller.get("/graphql", params={"extensions": json.dumps(persisted(text))})

    assert (await by_hash(COUNT)).json()["errors"][0]["message"] == "PersistedQueryNotFound"
    for caller, text, extensions, status in (
        (stranger, COUNT, persisted(COUNT), 401),
        (admin, "{ __typename }", persisted(COUNT), 400),
        (admin, COUNT, persisted(COUNT, version=2), 400),
        (admin, COUNT, {"persistedQuery": "yes"}, 400),
    ):
        assert (await ask(caller, JSON, text, extensions=extensions)).status_code == status
    assert outcome(await by_hash(COUNT)) == missed

    assert outcome(await ask(admin, JSON, COUNT, extensions=persisted(COUNT))) == found
    reply = await by_hash(COUNT)
    assert reply.json() == {"data": {"alertCounts": {"all": 0}}}
    assert reply.headers["cache-control"] == "no-store"
    assert (await by_hash(COUNT, stranger)).status_code == 401

    long = [f"{{ n{n}: __typename }}" + " " * 90_000 for n in range(3)]
    for text in long:
        await ask(admin, JSON, text, extensions=persisted(text))
        assert outcome(await by_hash(COUNT)) == found
    assert [outcome(await by_hash(text)) for text in long] == [missed, found, found]
