"""A restricted estate is tied to an open one in every way, and an outsider looks everywhere."""

import json
import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from graphql import get_named_type, is_input_object_type

from domain.insights.rolling_up import roll_up
from tests.access import crawling
from tests.access.crawling import GRAPH, ask, refusal_in
from tests.access.operations import MUTATIONS, QUERIES, SUBSCRIPTIONS, things_to_change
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
_UNKNOWN_NUMBER = "999999"


def _text(value):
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


def _unknown(value):
    """The same with ids and names that nothing has."""
    text = re.sub(r'(?<=[_"])[0-9]+"', f'{_UNKNOWN_NUMBER}"', _text(value))
    return json.loads(text.replace(WORD, "unheard"))


def _without_cursors(value):
    return re.sub(r'"\w*[cC]ursor": "[^"]*"', "", _text(value))


def _thread_of(mail):
    return mail.recipients[0], str(mail.message["Subject"])


def _moved(before, after):
    """The fields that give other plain values. A cursor is a place in the one log."""
    old, new = (
        {
            field: [each for each in values if not isinstance(each, dict | list | None)]
            for field, values in crawling.values_in(replies).items()
        }
        for replies in (before, after)
    )
    return [it for it in new if old.get(it) != new[it] and not it.lower().endswith("cursor")]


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
        self.hidden_ids = {each["id"] for each in found if WORD in _text(each)}

    async def exports(self, caller, it):
        paths = [each for each in PATHS if re.match("GET /(api|export|ingestion)/", each)]
        replies = [await call(caller, each, it, oddrn=self.shop / "all") for each in paths]
        replies.append(await call(caller, "GET /export/alerts.{extension}", it, extension="jsonl"))
        return {str(each.url): each.text for each in replies}


async def _frames(stream):
    frames = [await stream.next()]
    while "events" in frames[0] and "shop_last" not in _text(frames[-1]):
        frames.append(await stream.next())
    return frames


async def _filters_ignore_the_hidden(plot):
    for name, field in GRAPH.query_type.fields.items():
        given = get_named_type(field.args["filter"].type) if "filter" in field.args else None
        for key in given.fields if is_input_object_type(given) else ():
            if key.endswith("Ids") or key == "search":
                wanted = {key: WORD if key == "search" else sorted(plot.hidden_ids)}
                replies = [
                    await ask(plot.outsider, GRAPH.query_type, name, filter=each)
                    for each in (wanted, _unknown(wanted))
                ]
                assert _without_cursors(replies[0]) == _without_cursors(replies[1]), (name, key)


async def _the_hidden_is_refused_as_the_unknown_is(plot, hidden):
    unknown = SimpleNamespace(**_unknown(vars(hidden)))
    unknown.cursor, unknown.user, unknown.channel = hidden.cursor, hidden.user, hidden.channel
    for root, table_of in ((GRAPH.query_type, QUERIES), (GRAPH.mutation_type, MUTATIONS)):
        for name, (_, arguments) in table_of.items():
            if arguments(hidden) != arguments(unknown):
                replies = [
                    await ask(plot.outsider, root, name, **arguments(it))
                    for it in (hidden, unknown)
                ]
                assert replies[0] == replies[1], name
    for path in (each for each in PATHS if "{id}" in each):
        replies = [await call(plot.outsider, path, it) for it in (hidden, unknown)]
        assert replies[0].text == replies[1].text, path


@pytest.mark.heavy
@pytest.mark.parametrize("is_restricted_first", [False, True], ids=["late", "first"])
async def test_an_outsider_finds_no_trace(notifying, is_restricted_first):
    plot = Plot(notifying)
    await plot.build(is_restricted_first)
    admin, outsider = plot.admin, plot.outsider
    frames = {}
    async with AsyncExitStack() as stack:
        streams = {}
        # The admin's come first, so that theirs are the frames that could be shared.
        for caller in (admin, outsider):
            for name in SUBSCRIPTIONS:
                document = crawling.document(GRAPH.subscription_type, name, {})
                stream = await stack.enter_async_context(caller.subscribe(document))
                frames[caller, name], streams[caller, name] = [await stream.next()], stream
        await plot.go_on()
        for key, stream in streams.items():
            frames[key] += await _frames(stream) if "events" in frames[key][0] else []

    seen = await things_to_change(plot.shop, "editor", outsider, plot.insider)
    seen.job = await plot.shop.id_of("stops")
    await notifying.settle()
    before = await plot.answers(outsider, seen)
    hidden = await things_to_change(plot.vault, "admin", admin, plot.insider)
    await notifying.settle(seconds=0)
    await plot.note_hidden_ids()
    answers = await plot.answers(outsider, seen)
    assert {refusal_in(each) for each in answers} == {None, "FORBIDDEN"}

    heard = {who: [frames[who, name] for name in SUBSCRIPTIONS] for who in (admin, outsider)}
    producer, gate = plot.shop.producer, {"oddrn": plot.shop / "reads"}
    found = {
        "answers": answers,
        "events": heard[outsider],
        "exports": await plot.exports(outsider, seen),
        "messages": plot.messages(),
        "gate": await ask(producer, GRAPH.query_type, "gate", **gate),
        "members": await plot.exports(producer, seen),
    }
    assert not plot.traces_in(found), json.dumps(plot.traces_in(found), indent=1)
    runs = [it for it in objects_in(found) if it.get("kind") == "SUITE_RAN" and "summary" in it]
    assert runs and not any(" 0 checks" in each["summary"] for each in runs)
    assert "something upstream" in _text(answers).lower()

    # Only a cleared channel's health has moved with what was added in hiding: no count has.
    assert set(_moved(before, answers)) <= {"ChannelHealth.lastSuccessAt"}
    await _filters_ignore_the_hidden(plot)
    await _the_hidden_is_refused_as_the_unknown_is(plot, hidden)

    # The same search does find it for those who may see it.
    assert len(plot.traces_in(await plot.answers(admin, seen))) > 60
    for where in (heard[admin], await plot.exports(admin, seen), plot.vault.hook.accepted):
        assert plot.traces_in(where)
