"""Every field and path has a declared rule, and keeps to it for each kind of caller."""

from collections import defaultdict
from contextlib import AsyncExitStack

import pytest
from gql.transport.exceptions import TransportError, TransportQueryError
from msgspec.structs import replace

from domain.insights.rolling_up import roll_up
from tests.access import crawling
from tests.access.crawling import GRAPH, ask, refusal_in
from tests.access.fields import FIELDS
from tests.access.operations import (
    ANYONE,
    MUTATIONS,
    QUERIES,
    REFUSED_ALL_THE_SAME,
    REPORTERS,
    SUBSCRIPTIONS,
    TOKENS,
    USERS,
    things_to_change,
)
from tests.access.paths import PATHS, call, served_paths
from tests.access.world import World
from tests.harness import Caller
from tests.incidents import Estate
from tests.recipient_rows import row, set_rows
from tests.rules import add_rule, has
from tests.test_signing_in import PASSWORD, Browser, invitation_for

# Another's token or rule is refused as if it did not exist.
_REFUSALS = {"nobody": {"UNAUTHENTICATED"}, "producer": {"FORBIDDEN"}}
_OF_USERS = {"FORBIDDEN", "NOT_FOUND"}


async def test_every_field_and_path_has_a_rule(server):
    assert set(QUERIES) == set(GRAPH.query_type.fields)
    assert set(MUTATIONS) == set(GRAPH.mutation_type.fields)
    assert set(SUBSCRIPTIONS) == set(GRAPH.subscription_type.fields)
    assert set(FIELDS) == crawling.output_fields()
    assert set(PATHS) == served_paths(server)


class Walk:
    def __init__(self, world, colleague, callers, airflow_url):
        self.world, self.colleague, self.callers = world, colleague, callers
        self.airflow_url = airflow_url
        self.replies, self.breaches = defaultdict(list), []

    def judge(self, what, who, allowed, refusal):
        expected = _REFUSALS.get(who, _OF_USERS)
        if refusal not in ({REFUSED_ALL_THE_SAME.get(what)} if who in allowed else expected):
            self.breaches.append((what, who, refusal))

    async def things(self, who):
        it = await things_to_change(self.world, who, self.callers[who], self.colleague)
        it.airflow_url, it.sign_in_token = self.airflow_url, self.colleague.token
        return it

    async def queries(self, it):
        for name, (allowed, arguments) in QUERIES.items():
            for who, caller in self.callers.items():
                replies = await crawling.all_pages(caller, name, **arguments(it))
                self.judge(name, who, allowed, refusal_in(replies[0]))
                self.replies[who] += replies
        ids = crawling.ids_in(self.replies["admin"])
        for who in USERS:
            self.replies[who] += await crawling.by_ids(self.callers[who], ids)

    async def subscriptions(self):
        streams = []
        async with AsyncExitStack() as stack:
            for name, allowed in SUBSCRIPTIONS.items():
                document = crawling.document(GRAPH.subscription_type, name, {})
                for who in TOKENS:
                    stream = await stack.enter_async_context(self.callers[who].subscribe(document))
                    try:
                        self.replies[who].append(first := await stream.next())
                    except TransportQueryError as error:
                        self.judge(name, who, allowed, error.errors[0]["extensions"]["code"])
                    else:
                        self.judge(name, who, allowed, None)
                        streams += [(who, stream)] if "events" in first else []
            await self.world.ran("FAILED", "new")
            for who, stream in streams:
                self.replies[who] += await stream.events(1)

    async def paths(self, it):
        for path, allowed in PATHS.items():
            for who, caller in self.callers.items():
                if path.startswith("SOCKET"):
                    status = await _status_of_socket(caller)
                else:
                    status = (await call(caller, path, it)).status_code
                refusal = {401: "UNAUTHENTICATED", 403: "FORBIDDEN", 500: "INTERNAL"}.get(status)
                self.judge(path, who, allowed, refusal)

    async def _mutate(self, name, who, it):
        allowed, arguments = MUTATIONS[name]
        reply = await ask(self.callers[who], GRAPH.mutation_type, name, **arguments(it))
        self.judge(name, who, allowed, refusal_in(reply))
        self.replies[who].append(reply)
        if not refusal_in(reply):
            made = (each for each in reply["data"][name].values() if isinstance(each, dict))
            it.made[name] = next(made, {}).get("id")

    async def mutations(self):
        """Those who may not come first, while it would still work."""
        it = await self.things("admin")
        for name, (allowed, _) in MUTATIONS.items():
            for who in (*sorted(ANYONE - allowed), *allowed & {"admin"}):
                await self._mutate(name, who, it)
        for who in sorted(TOKENS - {"admin"}):
            it = await self.things(who)
            for name in (name for name, (allowed, _) in MUTATIONS.items() if who in allowed):
                await self._mutate(name, who, it)

    def fields(self):
        """Who may have a field got it. Who may not got nothing, though there was something."""
        values = {who: crawling.values_in(self.replies[who]) for who in USERS}
        for field, allowed in FIELDS.items():
            for who in USERS:
                if who in allowed and not values[who][field]:
                    self.breaches.append((field, who, "never reached"))
                elif who not in allowed and any(
                    each and each != f"{who}@example.com" for each in values[who][field]
                ):
                    self.breaches.append((field, who, "shown"))
                elif who not in allowed and values[who][field] and not any(values["admin"][field]):
                    self.breaches.append((field, who, "nothing to withhold"))


async def _status_of_socket(caller):
    try:
        async with caller.subscribe():
            return 101
    except TransportError:
        return 401


async def _be_restored(store):
    async with store.change() as change:
        change.save(replace(change.records.preferences, restored_at=change.now))


@pytest.fixture
async def walk(notifying, polling):
    admin, world = notifying.admin, World(notifying, "shop")
    colleague = await notifying.person("colleague", owners=[world.team])
    callers = {
        "nobody": Caller(notifying.server, None),
        "producer": await admin.new_producer(),
        "viewer": await notifying.person("viewer", "VIEWER"),
        "owner": await notifying.person("owner", "VIEWER", [world.team]),
        "editor": await notifying.person("editor"),
        "admin": admin,
    }
    own_id = (await admin.query("{ viewer { id } }"))["id"]
    await admin.do("userUpdate", id=own_id, input={"email": "admin@example.com"})
    browser = Browser(notifying.server)
    await browser.sign_in(invitation=await invitation_for(admin, colleague))
    await browser.set_password(PASSWORD)
    await polling.set_up()
    await world.open_namespace()
    await world.declare()
    await world.set_up(colleague)
    await add_rule(
        callers["editor"],
        "ALERT",
        "ADMINS",
        filters=[has(severities=["FAIL"])],
        digest={"cron": "0 9 * * *", "timeZone": "UTC"},
    )
    await set_rows(admin, world / "load", row("FAILURE", userId=callers["viewer"].user_id))
    estate = Estate(notifying)
    await estate.escalate(await estate.inbox(), world.hook.id)
    await world.go_wrong()
    await world.be_worked_on(colleague)
    await notifying.settle(minutes=5)
    return Walk(world, colleague, callers, polling.airflow.url)


async def test_each_caller_gets_what_the_rules_say_and_an_admin_is_audited(walk):
    it, store = await walk.things("nobody"), walk.world.notifying.server.service.store
    await walk.subscriptions()
    await walk.paths(it)
    await _be_restored(store)
    await walk.mutations()
    await roll_up(store)
    await _be_restored(store)
    await walk.world.ran("FAILED", "held_back")
    await walk.world.notifying.server.service.router.run_once()
    await walk.queries(it)
    walk.fields()
    assert not walk.breaches, "\n".join(map(str, walk.breaches))

    trail = crawling.values_in(walk.replies["admin"])
    audited = set(trail["AuditEntry.action"])
    expected = {
        name for name, (allowed, _) in MUTATIONS.items() if allowed not in (REPORTERS, set())
    }
    assert audited & set(MUTATIONS) == expected - set(REFUSED_ALL_THE_SAME)
    assert {"POST /api/collectors", "POST /import/config"} <= audited
