"""Asks for every field of the schema. The documents are generated, so a new field is asked too."""

import re
from collections import defaultdict
from functools import cache

from graphql import get_named_type, is_abstract_type, is_leaf_type, is_object_type

from api.graphql import SCHEMA
from model.ids import type_of
from tests.receivers.base import objects_in

GRAPH = SCHEMA._schema
ROOTS = (GRAPH.query_type, GRAPH.mutation_type, GRAPH.subscription_type)
# These link to one another, so each is asked for whole only by its id.
_HUBS = ("Entity", "Alert", "Incident", "Channel", "DataSource")
_PAGE = 20


def _fields(of_type, path, is_flat=False, prefix=""):
    for name, field in of_type.fields.items():
        inner, call = get_named_type(field.type), f"{prefix}{name}: {name}" if prefix else name
        if is_leaf_type(inner):
            yield call
        elif name == "edges" and "pageInfo" in of_type.fields:
            yield "edges { __typename cursor node { __typename } }"
        elif not is_flat:
            size = f"(first: {_PAGE})" if "first" in field.args else ""
            yield f"{call}{size} {selection(inner, (*path, of_type))}"


@cache
def selection(of_type, path=()):
    if is_abstract_type(of_type):
        # Members may give one name to fields of different types.
        parts = (
            f"... on {each} {{ {'id' if each.name in _HUBS else _all(each, path, f'{each}_')} }}"
            for each in GRAPH.get_possible_types(of_type)
        )
        return f"{{ __typename {' '.join(parts)} }}"
    if of_type in path:
        return "{ __typename }"
    if of_type.name in _HUBS:
        # A frame is executed in its own way, so there its text is wanted too.
        is_frame = GRAPH.subscription_type in path
        return f"{{ __typename {' '.join(_fields(of_type, path, True)) if is_frame else 'id'} }}"
    return f"{{ __typename {_all(of_type, path)} }}"


def _all(of_type, path=(), prefix=""):
    return " ".join(_fields(of_type, path, prefix=prefix))


def document(root, name, arguments):
    field = root.fields[name]
    variables = ", ".join(f"${each}: {field.args[each].type}" for each in arguments)
    given = ", ".join(f"{each}: ${each}" for each in arguments)
    head, call = (f"({variables})", f"{name}({given})") if arguments else ("", name)
    inner = get_named_type(field.type)
    body = "" if is_leaf_type(inner) else selection(inner, (root,))
    return f"{root.name.lower()} {head} {{ {call} {body} }}"


async def ask(caller, root, name, /, **arguments):
    return await caller.request(document(root, name, arguments), **arguments)


def refusal_in(reply):
    """The code of its first error of either kind."""
    if "errors" in reply:
        return reply["errors"][0]["extensions"]["code"]
    (value,) = reply["data"].values()
    refusals = value.get("userErrors") if isinstance(value, dict) else None
    return refusals[0]["code"] if refusals else None


async def all_pages(caller, name, /, **arguments):
    replies = [await ask(caller, GRAPH.query_type, name, **arguments)]
    while "after" in GRAPH.query_type.fields[name].args and not refusal_in(replies[-1]):
        if not (end := replies[-1]["data"][name]["pageInfo"])["hasNextPage"]:
            break
        after = end["endCursor"]
        replies.append(await ask(caller, GRAPH.query_type, name, **arguments, after=after))
    return replies


def ids_in(replies):
    """Of everything that `node` can find."""
    fields = (each for found in objects_in(replies) for each in found.items())
    return {value for name, value in fields if re.fullmatch(r"(\w+_)?id", name) and type_of(value)}


async def _nodes(caller, type_name, fields, ids):
    """In as many requests as the limit on cost makes it take."""
    fragment = f"... on {type_name} {{ {' '.join(fields)} }}"
    text = f"query ($ids: [ID!]!) {{ nodes(ids: $ids) {{ __typename {fragment} }} }}"
    reply = await caller.request(text, ids=ids)
    if refusal_in(reply) != "LIMIT_EXCEEDED":
        assert "errors" not in reply, reply["errors"]
        return [reply]
    if len(fields) > 1:
        halves = [(fields[::2], ids), (fields[1::2], ids)]
    else:
        assert len(ids) > 1, reply["errors"]
        halves = [(fields, ids[::2]), (fields, ids[1::2])]
    return [each for half in halves for each in await _nodes(caller, type_name, *half)]


async def by_ids(caller, ids):
    by_type, replies = defaultdict(list), []
    for each in sorted(ids):
        by_type[type_of(each).__name__].append(each)
    for name, its_ids in by_type.items():
        replies += await _nodes(caller, name, [*_fields(GRAPH.get_type(name), ())], its_ids)
    return replies


def name_of(type_name):
    """All pages are one type here, and so are their edges."""
    fields = GRAPH.get_type(type_name).fields
    return "Connection" if "pageInfo" in fields else "Edge" if "node" in fields else type_name


def output_fields():
    """But for the roots' own, and those of payloads, which go with their mutation."""
    return {
        f"{name_of(name)}.{field}"
        for name, each in GRAPH.type_map.items()
        if is_object_type(each) and each not in ROOTS and not name.startswith("__")
        if "userErrors" not in each.fields
        for field in each.fields
    }


def values_in(replies):
    """What each field gave, by `Type.field`."""
    values = defaultdict(list)
    for found in objects_in(replies):
        if type_name := found.get("__typename"):
            for name, value in found.items():
                values[f"{name_of(type_name)}.{name.removeprefix(f'{type_name}_')}"].append(value)
    return values
