"""All that comes before an operation runs. It is one extension, since each costs every frame."""

from collections.abc import AsyncIterator, Iterator

import strawberry
from cachetools import LRUCache, cached
from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLSchema,
    OperationType,
    get_operation_ast,
    parse,
    specified_rules,
)
from strawberry.extensions import SchemaExtension
from strawberry.schema.schema import validate_document

from model.errors import Invalid, LimitExceeded
from schema.execution.limits import MAX_DEPTH, check_limits
from schema.execution.turns import Turn

MAX_DOCUMENT_CHARACTERS = 100_000
MAX_DOCUMENT_TOKENS = 10_000

_Checked = tuple[DocumentNode, list[GraphQLError]]


def _refused(reason: GraphQLError | str) -> _Checked:
    """Strawberry reports errors only beside a document, on every transport alike."""
    if isinstance(reason, str):
        reason = GraphQLError(reason, original_error=LimitExceeded(reason))
    return parse("{ __typename }"), [reason]


# By characters, each of which takes up to 150 bytes once parsed.
@cached(LRUCache(512_000, lambda checked: max(2_000, checked[0].loc.end)))
def _checked(schema: GraphQLSchema, text: str) -> _Checked:
    try:
        document = parse(text, max_tokens=MAX_DOCUMENT_TOKENS)
        errors = validate_document(schema, document, tuple(specified_rules))
        for error in errors:
            error.extensions = {"code": Invalid.code}
        return document, errors
    except GraphQLError as unreadable:
        return _refused(unreadable)
    except RecursionError:
        return _refused(f"The document is nested too deeply. The limit is {MAX_DEPTH} fields.")


def _prepared(schema: strawberry.Schema, text: str) -> _Checked:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        return _refused(
            f"A document holds at most {MAX_DOCUMENT_CHARACTERS:,} characters. "
            "Pass long values as variables."
        )
    return _checked(schema._schema, text)


def is_subscription(schema: strawberry.Schema, text: str, operation_name: str | None) -> bool:
    operation = get_operation_ast(_prepared(schema, text)[0], operation_name)
    return operation is not None and operation.operation is OperationType.SUBSCRIPTION


class Preparation(SchemaExtension):
    def on_parse(self) -> Iterator[None]:
        request = self.execution_context
        document, errors = _prepared(request.schema, request.query or "")
        request.graphql_document, request.pre_execution_errors = document, errors
        if errors:
            request._provided_operation_name = None
        yield

    async def on_execute(self) -> AsyncIterator[None]:
        request = self.execution_context
        document, cost, operation = request.graphql_document, 0, None
        if document and (operation := get_operation_ast(document, request.operation_name)):
            if operation.operation is OperationType.SUBSCRIPTION and not request.context.can_stream:
                raise Invalid("A subscription needs a WebSocket, or `Accept: text/event-stream`.")
            cost = check_limits(
                request.schema._schema, document, operation, request.variables or {}
            )
        async with Turn(request.context.secret, operation, cost):
            request.context = await request.context.begin_operation()
            yield
