"""An outsider looks everywhere for a restricted estate."""

import json
import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from graphql import get_named_type, is_input_object_type

from tests.access import crawling
from tests.access.crawling import GRAPH, ask, refusal_in
from tests.access.operations import MUTATIONS, QUERIES, SUBSCRIPTIONS, things_to_change
from tests.access.paths import PATHS, call
from tests.access.plot import WORD, Plot, as_text
from tests.receivers.base import objects_in

_UNKNOWN_NUMBER = "999999"


def _unknown(value):
    """The same with ids and names that nothing has."""
    text = re.sub(r'(?<=[_"])[0-9]+"', f'{_UNKNOWN_NUMBER}"', as_text(value))
    return json.loads(text.replace(WORD, "unheard"))


def _without_cursors(value):
    return re.sub(r'"\w*[cC]ursor": "[^"]*"', "", as_text(value))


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


async def _frames(stream):
    frames = [await stream.next()]
    while "events" in frames[0] and "shop_last" not in as_text(frames[-1]):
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
    assert "something upstream" in as_text(answers).lower()

    # Only a cleared channel's health has moved with what was added in hiding: no count has.
    assert set(_moved(before, answers)) <= {"ChannelHealth.lastSuccessAt"}
    await _filters_ignore_the_hidden(plot)
    await _the_hidden_is_refused_as_the_unknown_is(plot, hidden)

    # The same search does find it for those who may see it.
    assert len(plot.traces_in(await plot.answers(admin, seen))) > 60
    for where in (heard[admin], await plot.exports(admin, seen), plot.vault.hook.accepted):
        assert plot.traces_in(where)
