"""Operations run in turn, by cost, so that the costly ones cannot fill the event loop."""

from collections.abc import Hashable

from graphql import OperationDefinitionNode, OperationType

from model.turns import CALLER, Places, Turns
from schema.execution.limits import MAX_COST

# Beside two of the costliest there is room for usual ones.
_CAPACITY = MAX_COST * 5 // 2
# So a caller runs at most 100 queries at once.
_LEAST_QUERY_COST = MAX_COST // 100

QUERIES = Turns("queries", Places(_CAPACITY, MAX_COST), patience=5, waiting=Places(2_000, 250))
# Apart, since scripts report by mutation, and nobody should wait for queries to acknowledge.
MUTATIONS = Turns("changes", Places(_CAPACITY, MAX_COST), patience=20, waiting=Places(2_000, 500))


class Turn:
    """A subscription needs none to begin: after a restart, all begin at once."""

    def __init__(
        self, caller: Hashable, operation: OperationDefinitionNode | None, cost: int
    ) -> None:
        kind = operation.operation if operation else None
        self._caller, self._cost, self._turns = caller, cost, None
        if kind is OperationType.QUERY:
            self._cost, self._turns = max(cost, _LEAST_QUERY_COST), QUERIES
        elif kind is OperationType.MUTATION:
            self._turns = MUTATIONS

    async def __aenter__(self) -> None:
        CALLER.set(self._caller if self._turns else None)
        if self._turns:
            await self._turns.take(self._caller, self._cost)

    async def __aexit__(self, *_: object) -> None:
        if self._turns:
            self._turns.give_back(self._caller, self._cost)
