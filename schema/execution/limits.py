"""Refuses an operation that is too deep, too wide or too costly, before any of it runs."""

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
    ListValueNode,
    ObjectValueNode,
    OperationDefinitionNode,
    SelectionSetNode,
    ValueNode,
    VariableNode,
    get_named_type,
    get_nullable_type,
    is_list_type,
)

from model.errors import LimitExceeded

MAX_DEPTH = 15
MAX_COST = 250_000
MAX_ALIASES = 250
# What a list is taken to hold when no `first` bounds it.
_USUAL_LIST, _USUAL_FRAME = 5, 100
_LARGEST_FIRST = 2_000


# Depth, cost and aliases.
_Size = tuple[int, int, int]


def _count_values(given: object) -> int:
    """It stops once past the limit."""
    count, level = 0, [given]
    while level and count <= MAX_COST:
        inner: list[object] = []
        for each in level:
            if isinstance(each, list | dict) and count <= MAX_COST:
                count += len(each)
                inner += each.values() if isinstance(each, dict) else each
        level = inner
    return count


class _Measure:
    """Cost is the number of values that a reply can hold, and that variables pass to fields."""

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
        self._known: dict[tuple[int, int | None], _Size] = {}
        self._values_in: dict[str, int] = {}

    def of(self, selections: SelectionSetNode, parent: Any, size: int | None) -> _Size:
        """`size` is the `first` that bounds the lists among these selections."""
        if (id(selections), size) in self._known:
            return self._known[id(selections), size]
        depth = cost = aliases = 0
        for node in selections.selections:
            if isinstance(node, FieldNode):
                its_depth, its_cost, its_aliases = self._of_field(node, parent, size)
                for argument in node.arguments or ():
                    its_cost += self._of_argument(argument.value)
                its_aliases += node.alias is not None
            else:
                part = (
                    self._fragments[node.name.value]
                    if isinstance(node, FragmentSpreadNode)
                    else node
                )
                assert isinstance(part, FragmentDefinitionNode | InlineFragmentNode)
                on = part.type_condition
                its_type = self._schema.get_type(on.name.value) if on else parent
                its_depth, its_cost, its_aliases = self.of(part.selection_set, its_type, size)
            depth, cost = max(depth, its_depth), cost + its_cost
            aliases += its_aliases
        found = self._known[id(selections), size] = depth, cost, aliases
        return found

    def _of_argument(self, value: ValueNode) -> int:
        if isinstance(value, VariableNode):
            if (name := value.name.value) not in self._values_in:
                self._values_in[name] = _count_values(self._variables.get(name))
            return self._values_in[name]
        if isinstance(value, ObjectValueNode):
            return sum(self._of_argument(each.value) for each in value.fields)
        return sum(map(self._of_argument, value.values)) if isinstance(value, ListValueNode) else 0

    def _of_field(self, node: FieldNode, parent: Any, size: int | None) -> _Size:
        if node.selection_set is None:
            return 1, 1, 0
        if node.name.value.startswith("__"):
            # Introspection has a depth rule of its own, and the size of the schema.
            return 1, MAX_COST // 10, 0
        field = parent.fields[node.name.value]
        is_a_frame = parent is self._schema.subscription_type
        first = _USUAL_FRAME if is_a_frame else self._first(node, field)
        depth, cost, aliases = self.of(node.selection_set, get_named_type(field.type), first)
        if is_list_type(get_nullable_type(field.type)):
            cost *= _USUAL_LIST if size is None else size
        return depth + 1, cost + 1, aliases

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
) -> int:
    """Returns the cost. The document must be valid."""
    defaults = {
        each.variable.name.value: each.default_value
        for each in operation.variable_definitions or ()
    }
    measure = _Measure(schema, document, {**defaults, **variables})
    depth, cost, aliases = measure.of(
        operation.selection_set, schema.get_root_type(operation.operation), None
    )
    if depth > MAX_DEPTH:
        raise LimitExceeded(f"The operation is {depth} fields deep, and the limit is {MAX_DEPTH}.")
    if cost > MAX_COST:
        raise LimitExceeded(
            f"The operation's cost is {cost:,} values, and the limit is {MAX_COST:,}. "
            "Ask for fewer with `first`, or send fewer at once."
        )
    if aliases > MAX_ALIASES:
        raise LimitExceeded(
            f"The operation has {aliases:,} aliases, and the limit is {MAX_ALIASES}."
        )
    return cost
