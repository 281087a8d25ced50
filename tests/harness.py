"""A running Tocsin, and a client that talks to it as users do."""

import asyncio
import socket
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

import httpx
from gql import Client, GraphQLRequest
from gql.transport.websockets import WebsocketsTransport
from sqlalchemy import text

from api.graphql import SCHEMA
from api.server import address_of, listen, service_for, serving, store_for
from api.settings import Settings
from domain.access.tokens import set_up_admin
from domain.alerts.tries import settle_due
from domain.incidents.reviews import review_due
from domain.quality.execution_watch import end_abandoned
from persistence import job_checks
from tests import odd

ADMIN_TOKEN = "admin-token-of-the-tests"
HEARTBEATS_WATCHED = text("UPDATE heartbeats SET watched_at = :now RETURNING 1")
ERRORS = "userErrors { code field message }"
ALERT = """
    id version type status statusReason severity summary occurrenceCount openedAt lastOccurredAt
    stoppedFiringAt entity { id name oddrn isPlaceholder } test { name } statusUpdatedBy { name }
"""
EVENTS = f"""
    subscription ($view: AlertView! = ALL, $filter: AlertFilter, $after: String) {{
      alertEvents(view: $view, filter: $filter, after: $after) {{
        cursor isReset events {{ kind alertId isMatch alert {{ {ALERT} }} }}
      }}
    }}
"""
# Loading the certificates takes longer than most tests do.
_TLS = httpx.create_ssl_context()


class Clock:
    def __init__(self):
        self.now = odd.START

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


class Stream:
    """The results of one subscription, in order."""

    def __init__(self, results):
        self._results = results

    async def next(self):
        async with asyncio.timeout(10):
            return next(iter((await anext(self._results)).values()))

    async def events(self, count):
        found = []
        while len(found) < count:
            batch = await self.next()
            assert not batch["isReset"]
            found += batch["events"]
        return found

    async def reset(self):
        while not (batch := await self.next())["isReset"]:
            assert batch["events"] == []
        return batch


class Caller:
    def __init__(self, server, token):
        self.server = server
        self.token = token
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def post(self, path, **request):
        headers = {**self.headers, **request.pop("headers", {})}
        return await self.server.http.post(self.server.url + path, headers=headers, **request)

    async def get(self, path, **request):
        return await self.server.http.get(self.server.url + path, headers=self.headers, **request)

    async def send(self, *items, source=odd.SOURCE):
        body = {"data_source_oddrn": source, "items": items}
        return await self.post("/ingestion/entities", json=body)

    async def ingest(self, *items, source=odd.SOURCE):
        reply = await self.send(*items, source=source)
        assert (reply.status_code, reply.json().get("problems")) == (200, []), reply.text

    async def register(self, oddrn, name="source", **rest):
        body = {"items": [{"oddrn": oddrn, "name": name, **rest}]}
        return await self.post("/ingestion/datasources", json=body)

    async def fire(self, *anomalies):
        return await self.post("/ingestion/alert/alertmanager", json={"alerts": anomalies})

    async def request(self, document, **variables):
        reply = await self.post("/graphql", json={"query": document, "variables": variables})
        return reply.json()

    async def query(self, document, **variables):
        """The value of the only root field, or of all when there are several."""
        reply = await self.request(document, **variables)
        assert "errors" not in reply, reply["errors"]
        data = reply["data"]
        return next(iter(data.values())) if len(data) == 1 else data

    async def error_code(self, document, **variables):
        return (await self.request(document, **variables))["errors"][0]["extensions"]["code"]

    async def attempt(self, mutation, selection="", **arguments):
        """Calls a mutation with variables of the types that the schema declares."""
        declared = SCHEMA._schema.mutation_type.fields[mutation].args
        variables = ", ".join(f"${name}: {declared[name].type}" for name in arguments)
        given = ", ".join(f"{name}: ${name}" for name in arguments)
        document = f"mutation ({variables}) {{ {mutation}({given}) {{ {selection} {ERRORS} }} }}"
        return await self.query(document, **arguments)

    async def do(self, mutation, selection="", **arguments):
        payload = await self.attempt(mutation, selection, **arguments)
        assert payload.pop("userErrors") == []
        return next(iter(payload.values()), None) if len(payload) <= 1 else payload

    async def refusal(self, mutation, **arguments):
        (error,) = (await self.attempt(mutation, **arguments))["userErrors"]
        return error["code"]

    async def page(self, view="ALL", selection=ALERT, **wanted):
        return await self.query(
            f"""query ($view: AlertView!, $filter: AlertFilter) {{
              alerts(view: $view, filter: $filter, first: 500) {{
                nodes {{ {selection} }} totalCount eventCursor
              }}
            }}""",
            view=view,
            filter=wanted,
        )

    async def alerts(self, view="ALL", selection=ALERT, **wanted):
        page = await self.page(view, selection, **wanted)
        assert page["totalCount"] == len(page["nodes"])
        return page["nodes"]

    async def open_alerts(self, view="ALL", **wanted):
        return await self.alerts(view, statuses=["OPEN"], **wanted)

    async def open_on(self, view="ALL", **wanted):
        """The last part of the ODDRN of each open alert's entity."""
        found = await self.open_alerts(view, **wanted)
        return sorted(alert["entity"]["oddrn"].rpartition("/")[2] for alert in found)

    async def counts(self, **wanted):
        return await self.query(
            """query ($filter: AlertFilter) {
              alertCounts(filter: $filter) { all myObjects downstream upstream }
            }""",
            filter=wanted,
        )

    async def entity(self, name, selection="id"):
        document = f"query ($oddrn: String!) {{ entity(oddrn: $oddrn) {{ {selection} }} }}"
        return await self.query(document, oddrn=odd.oddrn(name))

    async def id_of(self, name):
        return (await self.entity(name))["id"]

    async def node(self, node_id, type_name, selection):
        document = (
            f"query ($id: ID!) {{ node(id: $id) {{ ... on {type_name} {{ {selection} }} }} }}"
        )
        return await self.query(document, id=node_id)

    async def named(self, listing):
        """Ids by name, of `owners`, `tags`, `namespaces` or `dataSources`."""
        found = await self.query(f"{{ {listing}(first: 500) {{ nodes {{ id name }} }} }}")
        return {each["name"]: each["id"] for each in found["nodes"]}

    async def halt(self, name, alert_type, duration="HOUR"):
        await self._update_halts(
            name, halts=[{"type": alert_type, "until": {"duration": duration}}]
        )

    async def clear_halt(self, name, alert_type):
        await self._update_halts(name, clear=[alert_type])

    async def _update_halts(self, name, **change):
        entity = await self.entity(name, "id haltConfig { version }")
        change["expectedVersion"] = entity["haltConfig"]["version"]
        await self.do("haltConfigUpdate", entityId=entity["id"], input=change)

    async def new_user(self, name, role="EDITOR", owners=(), **token):
        user = await self.do(
            "userCreate", "user { id }", input={"name": name, "role": role, "ownerNames": owners}
        )
        issued = await self.do(
            "userTokenCreate", "secret token { id }", userId=user["id"], name="test", **token
        )
        caller = Caller(self.server, issued["secret"])
        caller.user_id, caller.token_id = user["id"], issued["token"]["id"]
        return caller

    async def new_producer(self, **token):
        secret = await self.do(
            "ingestionTokenCreate", "secret", input={"name": "producer", **token}
        )
        return Caller(self.server, secret)

    async def restrict(self, source_oddrn, owners=(), name="secret"):
        """Create a data source in a new restricted namespace."""
        namespace = (await self.do("namespaceCreate", "namespace { id }", name=name))["id"]
        await self.do("namespaceRestrict", id=namespace, ownerNames=owners)
        source = {"oddrn": source_oddrn, "name": name, "namespaceId": namespace}
        await self.do("dataSourceCreate", input=source)
        return namespace

    @asynccontextmanager
    async def subscribe(self, document=EVENTS, protocol="graphql-transport-ws", **variables):
        transport = WebsocketsTransport(
            self.server.socket_url,
            init_payload={"authorization": f"Bearer {self.token}"},
            subprotocols=[protocol],
        )
        async with Client(transport=transport) as session:
            results = session.subscribe(GraphQLRequest(document, variable_values=variables))
            try:
                yield Stream(results)
            finally:
                await results.aclose()


class Server:
    def __init__(self, service, url, http, clock):
        self.service = service
        self.url = url
        self.socket_url = url.replace("http", "ws") + "/graphql"
        self.http = http
        self.clock = clock
        self.admin = Caller(self, ADMIN_TOKEN)

    async def pass_time(self, **amount):
        """Time in which Tocsin kept running. To the monitors a bare jump is an outage."""
        await self.service.source_watch.run_once()
        await self.service.job_monitor.run_once()
        async with self.service.store.change() as change:
            self.clock.advance(**amount)
            job_checks.note_watching(change.writes, self.clock())
            await change.sql.scalar(HEARTBEATS_WATCHED, {"now": self.clock()})
        await end_abandoned(self.service.store)
        await settle_due(self.service.store)
        await self.service.halt_watch.run_once()
        await self.service.source_watch.run_once()
        await self.service.job_monitor.run_once()
        await review_due(self.service.store)


@asynccontextmanager
async def running_server(dsn, clock, **settings):
    settings = Settings(
        database_url=dsn, **{"port": 0, "secret_key": "key of the tests", **settings}
    )
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(settings))
        # uvloop sets this itself. Without it, each reply on asyncio's loop waits 40 ms for an ACK.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        store = await stack.enter_async_context(store_for(settings, clock))
        await set_up_admin(store, ADMIN_TOKEN)
        service = await service_for(store, settings, listener)
        await stack.enter_async_context(serving(service, settings, listener))
        http = httpx.AsyncClient(timeout=60, verify=_TLS, trust_env=False)
        yield Server(service, address_of(listener), await stack.enter_async_context(http), clock)
