"""A short cut through execution: a field that has a plan is read by it.

If the plan raises, the field is run again the stock way, which reports what was wrong.
"""

from functools import cached_property
from typing import Any

from cachetools import LRUCache
from graphql import FieldNode, GraphQLObjectType, VariableNode, Visitor, visit
from graphql.execution.collect_fields import FieldDetailsList
from graphql.pyutils import Path
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext

from schema.execution.plans import Place, Plan, Planner, place_of

# The text of a document, where the operation begins in it, and the values of its variables.
Selection = tuple[str, int, str]

_KEPT_CHARACTERS = 1_000_000

_variable_names: LRUCache[tuple[str, int], list[str]] = LRUCache(256)
_plans: LRUCache[Selection, tuple[int, dict[Place, Plan | None]]] = LRUCache(
    _KEPT_CHARACTERS, getsizeof=lambda kept: kept[0]
)


class _VariableNames(Visitor):
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def enter_variable(self, node: VariableNode, *_: object) -> None:
        self.names.add(node.name.value)


class ShortCutExecutor(StrawberryGraphQLCoreExecutionContext):
    @cached_property
    def selection(self) -> Selection:
        """All that decides what is read below the root fields. Their own arguments do not."""
        place, values = self.operation.loc, self.variable_values.coerced
        assert place is not None
        operation = (place.source.body, place.start)
        if operation not in _variable_names:
            used = _VariableNames()
            for root in self.operation.selection_set.selections:
                visit(root.selection_set or root if isinstance(root, FieldNode) else root, used)
            for fragment in self.fragment_definitions.values():
                visit(fragment, used)
            _variable_names[operation] = sorted(used.names)
        return *operation, repr({n: values[n] for n in _variable_names[operation] if n in values})

    @cached_property
    def _own_plans(self) -> dict[Place, Plan | None]:
        if (kept := _plans.get(self.selection)) is None:
            text, _, values = self.selection
            kept = (len(text) + len(values) + 1_000, {})
            if kept[0] <= _KEPT_CHARACTERS:
                _plans[self.selection] = kept
        return kept[1]

    def execute_field(
        self,
        parent_type: GraphQLObjectType,
        source: Any,
        field_details_list: FieldDetailsList,
        path: Path,
        position_context: Any,
    ) -> Any:
        if path.prev is not None:
            plans, place = self._own_plans, place_of(parent_type, field_details_list)
            try:
                if place not in plans:
                    plans[place] = None
                    plans[place] = Planner(self).plan(parent_type, field_details_list)
                if plan := plans[place]:
                    return plan(self.context_value, source)
            except Exception:
                pass
        return super().execute_field(
            parent_type, source, field_details_list, path, position_context
        )
