"""A short cut through execution, for fields whose whole selection can be had without waiting.

Such a selection is compiled into one function. If that meets anything unusual, such as an error or
a null that is not allowed, the field is run again the stock way, which reports it.
"""

from collections.abc import Callable
from datetime import datetime
from functools import cache, partial
from operator import attrgetter
from typing import Any

from graphql import (
    GraphQLEnumType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLScalarType,
)
from graphql.execution import get_argument_values
from graphql.execution.collect_fields import FieldDetailsList
from graphql.pyutils import Path
from strawberry import Info
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext
from strawberry.schema.schema_converter import GraphQLCoreConverter, get_arguments

Step = Callable[[Any], Any]

_SENT_AS_THEY_ARE = {"String": str, "ID": str, "Boolean": bool, "DateTime": datetime}


class _NotPlain(Exception):
    pass


@cache
def _enum_step(enum: GraphQLEnumType) -> Step:
    return cache(enum.coerce_output_value)


def _type_sent_as_it_is(parent_type: GraphQLObjectType, details: FieldDetailsList) -> type | None:
    field = parent_type.fields.get(details[0].node.name.value)
    return _SENT_AS_THEY_ARE.get(str(field.type).removesuffix("!")) if field else None


class ShortCutExecutor(StrawberryGraphQLCoreExecutionContext):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.plans: dict[tuple[GraphQLObjectType, int], Step | None] = {}

    def execute_field(
        self,
        parent_type: GraphQLObjectType,
        source: Any,
        field_details_list: FieldDetailsList,
        path: Path,
        position_context: Any,
    ) -> Any:
        # Below the root, collect_subfields keeps each list of details, so its id is a sound key.
        if path.prev is not None:
            key = (parent_type, id(field_details_list))
            try:
                if key not in self.plans:
                    self.plans[key] = None
                    read, complete = self._field(parent_type, field_details_list, path)
                    self.plans[key] = lambda source: complete(read(source))
                if plan := self.plans[key]:
                    return plan(source)
            except Exception:
                pass
        return super().execute_field(
            parent_type, source, field_details_list, path, position_context
        )

    def _field(
        self, parent_type: GraphQLObjectType, details: FieldDetailsList, path: Path
    ) -> tuple[Step, Step]:
        """How to read the field from its parent, and how to complete what was read."""
        node = details[0].node
        if node.name.value == "__typename":
            return (lambda _: parent_type.name), str
        field = parent_type.fields[node.name.value]
        definition = field.extensions.get(GraphQLCoreConverter.DEFINITION_BACKREF)
        if definition is None or definition.is_async or definition.extensions:
            raise _NotPlain
        complete = self._value(field.type, details, path)
        if definition.is_basic_field:
            return attrgetter(definition.python_name), complete

        resolver = definition.base_resolver
        converter = self.schema.extensions[GraphQLCoreConverter.DEFINITION_BACKREF].schema_converter
        _, arguments = get_arguments(
            field=definition,
            source=None,
            info=Info(self.build_resolve_info(field, [node], parent_type, path), definition),
            kwargs=get_argument_values(field, node, self.variable_values) if field.args else {},
            config=converter.config,
            scalar_registry=converter.scalar_registry,
        )
        del arguments[resolver.parent_parameter.name]
        return partial(resolver._unbound_wrapped_func, **arguments), complete

    def _value(self, of_type: Any, details: FieldDetailsList, path: Path) -> Step:
        if isinstance(of_type, GraphQLNonNull):
            return self._present_value(of_type.of_type, details, path)
        complete = self._present_value(of_type, details, path)
        return lambda value: None if value is None else complete(value)

    def _present_value(self, of_type: Any, details: FieldDetailsList, path: Path) -> Step:
        """The step raises on None."""
        if isinstance(of_type, GraphQLEnumType):
            return _enum_step(of_type)
        if isinstance(of_type, GraphQLScalarType):
            return of_type.coerce_output_value
        if isinstance(of_type, GraphQLList):
            complete = self._value(of_type.of_type, details, path)
            return lambda items: [complete(item) for item in items]
        if isinstance(of_type, GraphQLObjectType):
            return self._object(of_type, details, path)
        choices = [
            (each.is_type_of, self._object(each, details, path))
            for each in self.schema.get_possible_types(of_type)
        ]
        return lambda value: next(step for fits, step in choices if fits(value, None))(value)  # type: ignore[misc,arg-type]

    def _object(self, of_type: GraphQLObjectType, details: FieldDetailsList, path: Path) -> Step:
        selected = self.collect_subfields(of_type, details)[0]
        steps = [
            (name, *self._field(of_type, each, path), _type_sent_as_it_is(of_type, each))
            for name, each in selected.items()
        ]

        def complete_object(value: Any) -> dict[str, Any]:
            if value is None:
                raise _NotPlain
            return {
                name: found if type(found := read(value)) is as_it_is else complete(found)
                for name, read, complete, as_it_is in steps
            }

        return complete_object
