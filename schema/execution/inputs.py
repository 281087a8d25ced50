"""Strawberry works out an input's field types anew for each value. This does so once."""

from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

from graphql import GraphQLInputObjectType, GraphQLSchema
from strawberry.schema.schema_converter import GraphQLCoreConverter
from strawberry.types.arguments import InputContext

_DEFINITION = GraphQLCoreConverter.DEFINITION_BACKREF


def _prepare(input_type: GraphQLInputObjectType) -> None:
    fields = {name: each.extensions[_DEFINITION] for name, each in input_type.fields.items()}
    known = {name: (each.python_name, each.resolve_type()) for name, each in fields.items()}
    omitted = {
        each.python_name: None
        for each in fields.values()
        if each.default_value is MISSING and each.default_factory is MISSING
    }

    def from_input(cls: type, given: Mapping[str, Any], context: InputContext) -> Any:
        values = {known[k][0]: context.convert(v, known[k][1], k) for k, v in given.items()}
        return cls(**omitted | values)

    input_type.extensions[_DEFINITION].from_input = from_input


def prepare_inputs(schema: GraphQLSchema) -> None:
    for each in schema.type_map.values():
        if isinstance(each, GraphQLInputObjectType):
            _prepare(each)
