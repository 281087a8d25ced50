"""Tokens and roles."""

from datetime import timedelta

import pytest
from gql.transport.exceptions import TransportError, TransportQueryError
from graphql import is_required_argument

from api.graphql import SCHEMA
from domain.access.tokens import set_up_admin
from tests.harness import Caller
from tests.odd import SOURCE, START, anomaly, job, run, stamp, table

PATHS = [
    "/ingestion/entities",
    "/ingestion/datasources",
    "/ingestion/alert/alertmanager",
    "/ingestion/alert/grafana",
    "/graphql",
]


@pytest.mark.parametrize("token", [None, "wrong"])
async def test_only_health_checks_and_the_static_page_are_open(server, token):
    nobody = Caller(server, token)
    for path in PATHS:
        reply = await nobody.post(path, json={"query": "{ __typename }"})
        assert (reply.status_code, "UNAUTHENTICATED" in reply.text) == (401, True)
    for path in ("/export/alerts.csv", "/graphql?query={__typename}"):
        assert (await nobody.get(path)).status_code == 401
    for path in ("/healthz", "/readyz"):
        assert (await nobody.get(path)).status_code == 200
    page = await server.http.get(f"{server.url}/graphql", headers={"Accept": "text/html"})
    assert "graphiql" in page.text
    with pytest.raises(TransportError):
        async with nobody.subscribe():
            pass


async def test_tokens_are_stored_only_as_hashes(admin, sql):
    secret = (await admin.new_producer()).token
    everything = await sql.fetchval(
        "SELECT (SELECT json_agg(tokens) FROM tokens)::text || json_agg(events)::text FROM events"
    )
    assert "producer" in everything
    assert secret not in everything


async def test_basic_authentication_takes_the_token_as_password(server, admin):
    producer = await admin.new_producer()
    url = server.url.replace("//", f"//airflow:{producer.token}@") + "/ingestion/entities"
    reply = await server.http.post(url, json={"data_source_oddrn": SOURCE, "items": [table("t")]})
    assert reply.status_code == 200


async def test_a_token_expires_and_cannot_make_one_that_outlasts_it(server, admin):
    ends = stamp(START + timedelta(hours=1))
    ana = await admin.new_user("ana", expiresAt=ends)
    child = await ana.do("userTokenCreate", "token { expiresAt }", userId=ana.user_id, name="more")
    assert child == {"expiresAt": ends}
    server.clock.advance(hours=1)
    assert await ana.error_code("{ viewer { name } }") == "UNAUTHENTICATED"


@pytest.mark.parametrize("protocol", ["graphql-transport-ws", "graphql-ws"])
async def test_revoking_ends_live_subscriptions_on_every_replica(admin, start_server, protocol):
    ana = await admin.new_user("ana")
    elsewhere = Caller(await start_server(), ana.token)
    async with elsewhere.subscribe(protocol=protocol) as stream:
        await stream.next()
        await admin.do("tokenRevoke", id=ana.token_id)
        with pytest.raises(TransportQueryError, match="revoked"):
            await stream.next()
    assert await elsewhere.error_code("{ viewer { name } }") == "UNAUTHENTICATED"


async def test_a_deactivated_user_is_refused_and_the_last_admin_stays(admin):
    ana = await admin.new_user("ana")
    await admin.do("userUpdate", id=ana.user_id, input={"isActive": False})
    assert await ana.error_code("{ viewer { name } }") == "UNAUTHENTICATED"
    own_id = (await admin.query("{ viewer { id } }"))["id"]
    assert await admin.refusal("userUpdate", id=own_id, input={"role": "EDITOR"}) == "INVALID"


async def test_an_update_leaves_omitted_fields_and_null_clears_the_address(admin):
    given = {"name": "ana", "role": "VIEWER", "email": "ana@example.com", "ownerNames": ["a"]}
    user_id = (await admin.do("userCreate", "user { id }", input=given))["id"]
    assert await admin.refusal("userCreate", input={**given, "name": "ANA"}) == "INVALID"
    selection = "user { role email owners { name } }"
    user = await admin.do("userUpdate", selection, id=user_id, input={"role": "EDITOR"})
    assert user == {"role": "EDITOR", "email": "ana@example.com", "owners": [{"name": "a"}]}
    assert (await admin.do("userUpdate", selection, id=user_id, input={"email": None}))[
        "email"
    ] is None


async def test_changing_the_configured_admin_token_revokes_the_old_one(server, admin):
    assert await set_up_admin(server.service.store, "another") is None
    assert await admin.error_code("{ viewer { name } }") == "UNAUTHENTICATED"
    assert await Caller(server, "another").query("{ viewer { role } }") == {"role": "ADMIN"}


async def test_a_viewer_reads_all_and_works_only_what_they_own(admin):
    await admin.ingest(job("own", owner="ana"), run("own", "FAILED", 2), run("other", "FAILED", 1))
    ana = await admin.new_user("ana", "VIEWER", ["ana"])
    own, other = await ana.alerts()
    assert await ana.refusal("alertResolve", id=other["id"]) == "FORBIDDEN"
    assert await ana.refusal("entityDelete", id=other["entity"]["id"]) == "FORBIDDEN"
    taking = {"entityId": other["entity"]["id"], "ownerNames": ["ana"]}
    assert await ana.refusal("entityOwnersSet", **taking) == "FORBIDDEN"
    await ana.halt("own", "FAILED_JOB")
    cursor = (await ana.page())["eventCursor"]
    assert (
        await ana.do("alertsResolveMatching", "resolvedCount", filter={}, eventCursor=cursor) == 1
    )
    assert [each["id"] for each in await ana.alerts(statuses=["RESOLVED"])] == [own["id"]]


async def test_an_editor_manages_nothing_and_does_not_report(admin):
    editor, own_id = await admin.new_user("ed"), (await admin.query("{ viewer { id } }"))["id"]
    for mutation, arguments in {
        "userCreate": {"input": {"name": "x", "role": "ADMIN"}},
        "userUpdate": {"id": editor.user_id, "input": {"role": "ADMIN"}},
        "userTokenCreate": {"userId": own_id, "name": "x"},
        "ingestionTokenCreate": {"input": {"name": "x"}},
        "namespaceCreate": {"name": "x"},
        "dataSourceCreate": {"input": {"oddrn": "//x", "name": "x"}},
        "settingsUpdate": {"input": {"resolvesAnomalies": True}},
    }.items():
        assert await editor.refusal(mutation, **arguments) == "FORBIDDEN", mutation
    for listing in ("users", "ingestionProblems"):
        assert await editor.error_code(f"{{ {listing} {{ __typename }} }}") == "FORBIDDEN"
    assert await editor.query("{ tokens { totalCount } }") == {"totalCount": 1}
    assert (await editor.send(table("t"))).status_code == 403


async def test_an_ingestion_token_reads_only_the_gate_and_changes_nothing_else(admin):
    producer = await admin.new_producer()
    for name, field in SCHEMA._schema.query_type.fields.items():
        if name == "gate":
            continue
        needed = [f'{arg}: "x"' for arg in field.args if is_required_argument(field.args[arg])]
        if name == "ruleBacktest":
            needed = ['input: {name: "x", source: ALL, destinations: [{relation: ADMINS}]}']
        call = f"{name}({needed[0]})" if needed else name
        assert await producer.error_code(f"{{ {call} {{ __typename }} }}") == "FORBIDDEN", name
    assert (
        await producer.error_code('mutation { alertResolve(id: "x") { __typename } }')
        == "FORBIDDEN"
    )
    assert (await producer.get("/export/alerts.csv")).status_code == 403
    async with producer.subscribe() as stream:
        with pytest.raises(TransportQueryError, match="only report"):
            await stream.next()


async def test_a_limited_token_writes_only_its_own_sources_facts(admin):
    await admin.ingest(job("theirs"), table("t"), run("theirs", "FAILED", 1))
    producer = await admin.new_producer(dataSourceOddrns=["//mine"])
    assert (await producer.send(table("t"))).status_code == 403
    assert (await producer.register("//another")).status_code == 403

    forged = [job("theirs"), run("theirs", "SUCCESS", 2), run("//mine/own", "FAILED", 1)]
    reply = await producer.send(*forged, source="//mine")
    assert [each["place"] for each in reply.json()["problems"]] == ["items[1]"]
    reply = await producer.fire(anomaly("t"), anomaly("//nowhere/x"), anomaly("//mine/own"))
    assert [each["place"] for each in reply.json()["problems"]] == ["alerts[0]", "alerts[1]"]
    assert await admin.open_on() == ["own", "own", "theirs"]
    assert (await admin.send(table("t"), source="//tocsin")).status_code == 403
    given = {"name": "x", "dataSourceOddrns": []}
    assert await admin.refusal("ingestionTokenCreate", input=given) == "INVALID"


async def test_a_token_sets_the_namespace_of_new_sources_only(admin):
    await admin.register("//old", "old")
    namespace = (await admin.do("namespaceCreate", "namespace { id }", name="sales"))["id"]
    producer = await admin.new_producer(namespaceId=namespace)
    await producer.register("//old", "old")
    await producer.ingest(table("t"))
    sources = await admin.query("{ dataSources { nodes { namespace { name } } } }")
    assert sources["nodes"] == [{"namespace": {"name": "sales"}}, {"namespace": None}]


async def test_a_token_says_whether_the_environment_gives_it(admin):
    await admin.new_producer()
    tokens = await admin.query("{ tokens { nodes { name isFromEnvironment } } }")
    assert {each["name"]: each["isFromEnvironment"] for each in tokens["nodes"]} == {
        "TOCSIN_ADMIN_TOKEN": True,
        "producer": False,
    }


async def test_a_limited_token_gives_no_owner_or_tag_to_anothers_entity(admin):
    await admin.ingest(job("theirs", owner="core"), table("other", tags=["paused"]))
    target = {"tagId": (await admin.named("tags"))["paused"]}
    window = {"target": target, "until": {"duration": "HOUR"}, "reason": "Upgrade"}
    await admin.do("maintenanceWindowCreate", input=window)
    producer, claims = (
        await admin.new_producer(dataSourceOddrns=["//mine"]),
        {"owner": "ana", "tags": ["paused"]},
    )
    items = [job("theirs", **claims), job("//mine/own", **claims)]
    await producer.ingest(*items, source="//mine")
    await admin.ingest(run("theirs", "FAILED", 1))
    assert await admin.open_on() == ["theirs"]

    async def borne_by(name):
        found = await admin.entity(name, "owners { name } tags { name }")
        return [each["name"] for each in (*found["owners"], *found["tags"])]

    assert (await borne_by("theirs"), await borne_by("//mine/own")) == (["core"], ["ana", "paused"])
    wider = await admin.new_producer(dataSourceOddrns=["//mine", SOURCE])
    await wider.ingest(*items, source="//mine")
    assert await borne_by("theirs") == ["core", "ana", "paused"]
