"""Refuses an operation that is too deep or too costly, before any of it runs."""

from collections.abc import Mapping
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLField,
    GraphQLSchema,
    InlineFragmentNode,
    IntValueNode,
    OperationDefinitionNode,
    SelectionSetNode,
    VariableNode,
    get_named_type,
    get_nullable_type,
    is_list_type,
)

from model.errors import LimitExceeded

MAX_DEPTH = 15
MAX_COST = 250_000
# What a list is taken to hold when no `first` bounds it.
_USUAL_LIST = 5
_LARGEST_FIRST = 2_000


class _Measure:
    """Cost is the number of values that a reply can hold."""

    def __init__(
        self, schema: GraphQLSchema, document: DocumentNode, variables: Mapping[str, Any]
    ) -> None:
        self._schema = schema
        self._variables = variables
        self._fragments = {
            each.name.value: each
            for each in document.definitions
            if isinstance(each, FragmentDefinitionNode)
        }
        # Or fragments that each spread the next twice would take exponential time.
        self._known: dict[tuple[int, int | None], tuple[int, int]] = {}

    def of(self, selections: SelectionSetNode, parent: Any, size: int | None) -> tuple[int, int]:
        """Depth and cost. `size` is the `first` that bounds the lists among these selections."""
        if (id(selections), size) in self._known:
            return self._known[id(selections), size]
        depth = cost = 0
        for node in selections.selections:
            if isinstance(node, FieldNode):
                its_depth, its_cost = self._of_field(node, parent, size)
            else:
                part = (
                    self._fragments[node.name.value]
                    if isinstance(node, FragmentSpreadNode)
                    else node
                )
                assert isinstance(part, FragmentDefinitionNode | InlineFragmentNode)
                on = part.type_condition
                its_type = self._schema.get_type(on.name.value) if on else parent
                its_depth, its_cost = self.of(part.selection_set, its_type, size)
            depth, cost = max(depth, its_depth), cost + its_cost
        self._known[id(selections), size] = depth, cost
        return depth, cost

    def _of_field(self, node: FieldNode, parent: Any, size: int | None) -> tuple[int, int]:
        if node.selection_set is None:
            return 1, 1
        if node.name.value.startswith("__"):
            # Introspection has a depth rule of its own, and the size of the schema.
            return 1, MAX_COST // 10
        field = parent.fields[node.name.value]
        depth, cost = self.of(
            node.selection_set, get_named_type(field.type), self._first(node, field)
        )
        if is_list_type(get_nullable_type(field.type)):
            cost *= _USUAL_LIST if size is None else size
        return depth + 1, cost + 1

    def _first(self, node: FieldNode, field: GraphQLField) -> int | None:
        if "first" not in field.args:
            return None
        given = next(
            (each.value for each in node.arguments or () if each.name.value == "first"), None
        )
        value = self._variables.get(given.name.value) if isinstance(given, VariableNode) else given
        if isinstance(value, IntValueNode):
            value = int(value.value)
        if not isinstance(value, int | float):
            value = field.args["first"].default_value
        # One that is out of range is refused by its field, in words that say so.
        return int(value) if 0 <= value <= _LARGEST_FIRST else 0


def check_limits(
    schema: GraphQLSchema,
    document: DocumentNode,
    operation: OperationDefinitionNode,
    variables: Mapping[str, Any],
) -> None:
    """The document must be valid."""
    defaults = {
        each.variable.name.value: each.default_value
        for each in operation.variable_definitions or ()
    }
    measure = _Measure(schema, document, {**defaults, **variables})
    depth, cost = measure.of(
        operation.selection_set, schema.get_root_type(operation.operation), None
    )
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"The operation is {depth} fields deep, and the limit is {MAX_DEPTH}.")
    if cost > MAX_COST:
        raise LimitExceeded(
            f"The operation's cost is {cost:,} values, and the limit is {MAX_COST:,}. "
            "Ask for fewer with `first`."
        )
