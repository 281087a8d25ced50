"""Compiles a field, whose whole selection can be had without waiting, into one function.

The function raises on anything unusual, such as an error or a null that is not allowed. No text of
a document becomes code: response names are quoted, and all else comes from the schema.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple, NoReturn

from graphql import (
    GraphQLEnumType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
)
from graphql.execution import Executor, get_argument_values
from graphql.execution.collect_fields import FieldDetailsList
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.arguments import convert_arguments

from resolvers.context import Context
from schema.fields import PLAIN_RESOLVER

Plan = Callable[[Context, Any], Any]
Place = tuple[Any, ...]

_DEFINITION = GraphQLCoreConverter.DEFINITION_BACKREF
_SENT_AS_THEY_ARE = {"String": str, "ID": str, "Boolean": bool, "DateTime": datetime, "Int": int}


class NotPlain(Exception):
    pass


class _Info(NamedTuple):
    """A resolver that wants more of its `info` fails, and is run the stock way."""

    context: Context


def _give_up() -> NoReturn:
    raise NotPlain


@cache
def _name_in(enum: GraphQLEnumType) -> Callable[[Any], Any]:
    return cache(enum.coerce_output_value)


@lru_cache(maxsize=1024)
def _code(expression: str) -> Any:
    return compile(f"lambda context, value: {expression}", "<plan>", "eval")


def place_of(of_type: GraphQLObjectType, details: FieldDetailsList) -> Place:
    """Tells a selection from the others of its document, however often that is parsed."""
    return of_type, *[each.node.loc.start for each in details]  # type: ignore[union-attr]


class Planner:
    """A plan keeps nothing of the execution but the values of the variables below its field."""

    def __init__(self, executor: Executor[Any]) -> None:
        self._executor = executor
        self._names: dict[str, Any] = {"Info": _Info, "give_up": _give_up}
        # Or fragments that each spread the next twice would take exponential time.
        self._objects: dict[Place, str] = {}

    def plan(self, parent_type: GraphQLObjectType, details: FieldDetailsList) -> Plan:
        return self._function(self._field(parent_type, details))

    def _function(self, expression: str) -> Plan:
        made: Plan = eval(_code(expression), self._names)
        return made

    def _name(self, thing: object) -> str:
        name = f"_{len(self._names)}"
        self._names[name] = thing
        return name

    def _field(self, parent_type: GraphQLObjectType, details: FieldDetailsList) -> str:
        node = details[0].node
        if node.name.value == "__typename":
            return repr(parent_type.name)
        field = parent_type.fields[node.name.value]
        definition = field.extensions.get(_DEFINITION)
        if definition is None or definition.is_async or definition.extensions:
            raise NotPlain
        if definition.is_basic_field:
            read = f"value.{definition.python_name}"
        elif resolve := definition.metadata.get(PLAIN_RESOLVER):
            read = f"{self._name(resolve)}(context, value)"
        else:
            executor, resolver = self._executor, definition.base_resolver
            converter = executor.schema.extensions[_DEFINITION].schema_converter
            arguments = convert_arguments(
                get_argument_values(field, node, executor.variable_values),
                definition.arguments,
                converter.scalar_registry,
                converter.config,
            )
            info = (
                f"{resolver.info_parameter.name}=Info(context)" if resolver.info_parameter else ""
            )
            read = (
                f"{self._name(partial(resolver._unbound_wrapped_func, **arguments))}(value, {info})"
            )
        return self._completed(read, field.type, details)

    def _completed(self, read: str, of_type: Any, details: FieldDetailsList) -> str:
        if isinstance(of_type, GraphQLNonNull):
            return self._present(read, of_type.of_type, details)
        return f"(None if (it := {read}) is None else {self._present('it', of_type, details)})"

    def _present(self, read: str, of_type: Any, details: FieldDetailsList) -> str:
        """It raises on None."""
        if isinstance(of_type, GraphQLEnumType):
            return f"{self._name(_name_in(of_type))}({read})"
        if isinstance(of_type, GraphQLScalarType):
            is_fit = f"type(it := {read}) is {self._name(_SENT_AS_THEY_ARE.get(of_type.name))}"
            is_fit += " and abs(it) < 2**31" * (of_type.name == "Int")
            return f"(it if {is_fit} else {self._name(of_type.coerce_output_value)}(it))"
        if isinstance(of_type, GraphQLObjectType):
            return f"{self._object(of_type, details)}(context, {read})"
        if isinstance(of_type, GraphQLList):
            whole = f"[{self._completed('item', of_type.of_type, details)} for item in value]"
        else:
            whole = "".join(
                f"{self._object(each, details)}(context, value) "
                f"if {self._name(each.is_type_of)}(value, None) else "
                for each in self._executor.schema.get_possible_types(of_type)
            )
            whole += "give_up()"
        return f"{self._name(self._function(whole))}(context, {read})"

    def _object(self, of_type: GraphQLObjectType, details: FieldDetailsList) -> str:
        place = place_of(of_type, details)
        if place not in self._objects:
            selected = self._executor.collect_subfields(of_type, details)[0]
            fields = (f"{name!r}: {self._field(of_type, each)}" for name, each in selected.items())
            whole = f"give_up() if value is None else {{{', '.join(fields)}}}"
            self._objects[place] = self._name(self._function(whole))
        return self._objects[place]
