"""A restricted estate, tied to an open one in every way, and all that an outsider gets."""

import json
import re

from domain.insights.rolling_up import roll_up
from tests.access import crawling
from tests.access.crawling import GRAPH, ask
from tests.access.operations import QUERIES
from tests.access.paths import PATHS, call
from tests.access.world import World, relationship
from tests.checking import in_suite
from tests.incidents import Estate
from tests.odd import dashboard, job, table
from tests.receivers import SlackWebhookReceiver, TeamsReceiver, WebhookReceiver
from tests.receivers.base import objects_in
from tests.recipient_rows import row, set_rows
from tests.rules import add_rule, group
from tests.test_odd_webhook import OddReceiver

WORD = "payroll"


def as_text(value):
    return json.dumps(value, default=str)


def _places(value, is_trace, path=""):
    if isinstance(value, dict):
        for name, each in value.items():
            place = f"{value['__typename']}.{name}" if "__typename" in value else f"{path}.{name}"
            yield from _places(each, is_trace, place)
    elif isinstance(value, list | tuple | set):
        for each in value:
            yield from _places(each, is_trace, path)
    elif isinstance(value, str) and is_trace(value):
        yield path, value[max(value.lower().find(WORD) - 150, 0) :][:300]


def _thread_of(mail):
    return mail.recipients[0], str(mail.message["Subject"])


class Plot:
    def __init__(self, notifying):
        self.notifying, self.admin = notifying, notifying.admin
        self.shop, self.vault = World(notifying, "shop"), World(notifying, WORD)
        self.hidden_ids, self.threads = set(), set()

    def traces_in(self, value):
        def is_trace(text):
            return WORD in text.lower() or self.hidden_ids & {*re.findall(r"[a-z]+_\d+", text)}

        return dict(_places(value, is_trace))

    async def build(self, is_restricted_first):
        notifying, worlds = self.notifying, (self.shop, self.vault)
        self.insider = await notifying.person("insider", owners=[each.team for each in worlds])
        self.outsider = await notifying.person("outsider", owners=[self.shop.team])
        for world in worlds:
            await world.open_namespace()
        if is_restricted_first:
            await self.vault.restrict()
        for world in worlds:
            await world.declare()
            await world.set_up(self.insider)
        await self._tie()
        await self._listen()
        await self.vault.go_wrong()
        await self._go_wrong_across()
        await self.shop.go_wrong()
        for world in worlds:
            await world.be_worked_on(self.insider)
        await self._let_all_be_sent()
        if not is_restricted_first:
            await self.vault.restrict()
            self.threads = {_thread_of(each) for each in notifying.mail.accepted}
            for receiver in (*self.receivers, notifying.mail):
                receiver.accepted.clear()

    async def _tie(self):
        """What joins the two is named for the side that it is hidden with."""
        shop, vault, team = self.shop, self.vault, self.shop.team
        await shop.ingest(
            job(shop / "feeds", [], [vault / "raw"], owner=team),
            job(shop / "reads", [vault / "table"], [shop / "raw"], sql=WORD, owner=team),
            job(shop / "stops", [vault / "table"], [vault / "copy"], owner=team),
            dashboard(shop / "board", [vault / "table"], owner=team),
            table(shop / "part"),
            group(shop / "all", "DAG", [shop / "reads", vault / "load"]),
            relationship(shop / "link", shop / "table", vault / "table"),
            in_suite(shop / f"{WORD}_spans", [shop / "table", vault / "table"], "shop_suite"),
        )
        await vault.ingest(
            group(vault / "all", "DAG", [shop / "part", shop / "reads"]),
            job(vault / "copies", [shop / "table"], owner=vault.team),
        )

    async def _listen(self):
        notifying, outsider, estate = self.notifying, self.outsider, Estate(self.notifying)
        options = {"isDefault": True, "downstreamDepth": 20, "ownerNames": [self.shop.team]}
        by_url = {
            "webhook": WebhookReceiver(),
            "oddWebhook": OddReceiver(),
            "slackWebhook": SlackWebhookReceiver(burst=1_000),
            "teams": TeamsReceiver(clock=lambda: notifying.server.clock.now.timestamp()),
        }
        self.receivers = [await estate.pager(**options), await estate.bot(**options)]
        for kind, receiver in by_url.items():
            aimed = lambda it, kind=kind: {kind: {"url": it.url}}  # noqa: E731
            self.receivers.append(await notifying.receiver(receiver, kind, aimed, **options))
        await estate.escalate(self.receivers[1].id, await estate.inbox("outsiders", **options), 1)
        await estate.inbox("insiders", clearedNamespaceIds=[self.vault.namespace])
        for view in ("ALL", "UPSTREAM", "DOWNSTREAM"):
            await outsider.do("followedViewSet", input={"view": view, "digestHour": 13})
        await set_rows(outsider, self.shop / "feeds", row("FAILURE", email="outside@example.com"))
        hourly = {"cron": "0 * * * *", "timeZone": "UTC"}
        await add_rule(outsider, "ALL", outsider, name="digest", digest=hourly)
        await add_rule(self.admin, "ALL", self.receivers[2], name="everything")

    async def _go_wrong_across(self):
        shop = self.shop
        await shop.ran("FAILED", "reads")
        await shop.ran("FAILED", f"{WORD}_spans", isTest=True)
        await shop.ingest(job(shop / "stops"), dashboard(shop / "board"))

    async def _let_all_be_sent(self):
        for minutes in (0, 1, 5, 1):
            await self.notifying.settle(minutes=minutes)

    async def go_on(self):
        shop, vault = self.shop, self.vault
        await vault.ran("FAILED", "copies", "load")
        await self.admin.do("alertResolve", id=(await shop.alert_on("stops"))["id"])
        await self.admin.do("alertReopen", id=(await shop.alert_on("stops"))["id"])
        await self.notifying.settle(hours=1)
        await vault.ran("SUCCESS", "report")
        await shop.ran("FAILED", "feeds", "reads", "last")
        await self._let_all_be_sent()

    def messages(self):
        to_outsiders = (it for it in self.notifying.mail.accepted if "outside" in it.recipients[0])
        # A reply keeps the subject that its address was sent before the restriction.
        mails = [
            (it.recipients[0], it.text, it.html, {_thread_of(it)} - self.threads)
            for it in to_outsiders
        ]
        assert len({each[0] for each in mails}) == 3
        assert all(each.accepted for each in self.receivers)
        return [mails, *(each.accepted for each in self.receivers)]

    async def answers(self, caller, it):
        """To every query, and to each id that the admin knows of, whoever is asking."""
        await roll_up(self.notifying.server.service.store)
        replies = []
        for name, (_, arguments) in QUERIES.items():
            replies += await crawling.all_pages(caller, name, **arguments(it))
        for name in ("alerts", "incidents"):
            for view in ("UPSTREAM", "DOWNSTREAM"):
                replies += await crawling.all_pages(caller, name, view=view)
        for name in ("reads", "table", "load", "report"):
            replies.append(await ask(caller, GRAPH.query_type, "gate", oddrn=self.shop / name))
        ids = crawling.ids_in(replies) | self.hidden_ids
        return replies + await crawling.by_ids(caller, ids)

    async def note_hidden_ids(self):
        """By the word, and not by asking Tocsin what it hides."""
        named = " ".join(
            f"{each}(first: 500) {{ nodes {{ id name }} }}"
            for each in ("owners", "tags", "namespaces", "dataSources", "rules")
        )
        listed = await self.admin.query(f"""{{
          {named} entities(first: 500) {{ nodes {{ id name oddrn }} }}
          alerts(first: 500) {{ nodes {{ id entity {{ oddrn }} test {{ oddrn }} }} }}
          maintenanceWindows(first: 500) {{ nodes {{ id reason }} }}
        }}""")
        found = (each for each in objects_in(listed) if "id" in each)
        self.hidden_ids = {each["id"] for each in found if WORD in as_text(each)}

    async def exports(self, caller, it):
        paths = [each for each in PATHS if re.match("GET /(api|export|ingestion)/", each)]
        replies = [await call(caller, each, it, oddrn=self.shop / "all") for each in paths]
        replies.append(await call(caller, "GET /export/alerts.{extension}", it, extension="jsonl"))
        return {str(each.url): each.text for each in replies}
