"""Each short cut through execution gives what stock Strawberry gives."""

import random

import pytest
from graphql import (
    GraphQLNonNull,
    get_named_type,
    get_nullable_type,
    is_abstract_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_non_null_type,
    is_required_argument,
)
from strawberry.exceptions import StrawberryInputCoercionError
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.types.arguments import convert_argument

from api.graphql import SCHEMA
from domain.catalog import browsing
from model.catalog import Entity
from model.errors import Invalid
from resolvers.context import Connection
from schema.execution import errors, limits
from schema.root import build_schema
from tests.harness import ALERT
from tests.odd import anomaly, check, job, result, run, table

VARIABLES = {"first": "Int!", "skips": "Boolean!"}


def _random_selection(dice, of_type, depth):
    if is_abstract_type(of_type):
        choices = SCHEMA._schema.get_possible_types(of_type)
        return (
            "{ "
            + " ".join(f"... on {t.name} {_random_selection(dice, t, depth)}" for t in choices)
            + " }"
        )
    parts = ["__typename"]
    for name, field in of_type.fields.items():
        inner = get_named_type(field.type)
        if any(map(is_required_argument, field.args.values())) or dice.random() < 0.3:
            continue
        call = f"{of_type.name}_{name}: {name}" + (
            "(first: $first)" if "first" in field.args else ""
        )
        call += " @skip(if: $skips)" * (dice.random() < 0.1)
        if is_leaf_type(inner):
            parts.append(call)
        elif depth and dice.random() < 0.7:
            parts.append(f"{call} {_random_selection(dice, inner, depth - 1)}")
    return "{ " + " ".join(parts) + " }"


@pytest.mark.parametrize("broken_name", ["works", None, ZeroDivisionError, ["a list"]], ids=str)
async def test_the_short_cut_gives_what_stock_execution_gives(
    server, admin, monkeypatch, broken_name
):
    await admin.ingest(table("t", ["a"], owner="o"), job("j", ["t"], tags=["x"]), check("c", ["t"]))
    await admin.ingest(table("t"), run("j", "FAILED", 1), result("c", "FAILED", 2))
    await admin.fire(anomaly("t"))
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await admin.halt("j", "FAILED_JOB")
    reader = await admin.new_user("reader", "VIEWER", ["o"])
    # Routing in the background would change the answer between the two executions.
    await server.service.router.run_once()

    def name(entity):
        if entity.oddrn.endswith("/c") and broken_name is ZeroDivisionError:
            raise Invalid("No name.")
        return broken_name if entity.oddrn.endswith("/c") else "name"

    monkeypatch.setattr(Entity, "name", property(name))
    monkeypatch.setattr(browsing, "_by_name", lambda entity: (entity.oddrn, entity.id))
    monkeypatch.setattr(errors.logger, "disabled", True)
    monkeypatch.setattr(limits, "MAX_ALIASES", 1_000)
    stock, dice, with_errors = (
        build_schema(StrawberryGraphQLCoreExecutionContext),
        random.Random(1),
        0,
    )
    roots = SCHEMA._schema.query_type.fields
    for root in ["alerts", "entities", "haltsInForce", "dataSources"] * 8:
        selection = _random_selection(dice, get_named_type(roots[root].type), 3)
        declared = (
            f"${name}: {kind}" for name, kind in VARIABLES.items() if f"${name}" in selection
        )
        document = f"query ({', '.join(declared)}) {{ {root} {selection} }}".replace(" ()", "")
        # A plan is kept for the next caller, who may be another and give other values.
        for caller in (admin, reader, admin):
            values = {"first": dice.choice([1, 3]), "skips": dice.random() < 0.5}
            ours, theirs = [
                await each.execute(document, values, Connection(server.service, caller.token))
                for each in (SCHEMA, stock)
            ]
            assert ours.data == theirs.data
            told = [sorted(str(e.formatted) for e in it.errors or ()) for it in (ours, theirs)]
            assert told[0] == told[1]
            with_errors += bool(ours.errors) and caller is admin
    assert (with_errors > 0) == (broken_name != "works")


async def test_the_rows_of_a_page_take_the_short_cut(admin, monkeypatch):
    await admin.ingest(check("c", ["t"]), run("j", "FAILED", 1), result("c", "FAILED", 2))
    stock, stepped = StrawberryGraphQLCoreExecutionContext.execute_field, []

    def step(executor, parent_type, *rest):
        stepped.append(parent_type.name)
        return stock(executor, parent_type, *rest)

    monkeypatch.setattr(StrawberryGraphQLCoreExecutionContext, "execute_field", step)
    rest = "sortKey lineagePath { name } entity { __typename owners { name } }"
    await admin.query(f"{{ alerts {{ edges {{ cursor node {{ {ALERT} {rest} }} }} }} }}")
    assert stepped == ["Query"]


def _random_value(dice, of_type, depth):
    """As graphql-core has coerced it."""
    if not is_non_null_type(of_type) and (depth < 0 or dice.random() < 0.2):
        return None
    of_type = get_nullable_type(of_type)
    if is_list_type(of_type):
        return [_random_value(dice, of_type.of_type, depth) for _ in range(dice.randrange(3))]
    if is_leaf_type(of_type):
        return dice.random()
    return {
        name: _random_value(dice, field.type, depth - 1)
        for name, field in of_type.fields.items()
        if is_non_null_type(field.type) or dice.random() < 0.6
    }


def test_prepared_inputs_are_what_stock_conversion_makes(monkeypatch):
    dice, converter = random.Random(1), SCHEMA.schema_converter
    inputs = [each for each in SCHEMA._schema.type_map.values() if is_input_object_type(each)]
    definitions = {each: each.extensions[converter.DEFINITION_BACKREF] for each in inputs}
    given = [(each, _random_value(dice, GraphQLNonNull(each), 3)) for each in inputs * 10]

    def converted(of_type, value):
        cls = definitions[of_type].origin
        try:
            return convert_argument(value, cls, converter.scalar_registry, SCHEMA.config)
        except StrawberryInputCoercionError as error:
            return str(error)

    ours = [converted(*each) for each in given]
    for definition in definitions.values():
        assert definition.from_input
        monkeypatch.setattr(definition, "from_input", None)
    assert ours == [converted(*each) for each in given]
