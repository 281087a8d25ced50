"""Gives every top-level error a code, and masks those that are not meant for the caller."""

import logging

import strawberry
from graphql import GraphQLError
from strawberry.exceptions import MissingQueryError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionContext

from model.errors import TocsinError

logger = logging.getLogger("tocsin.graphql")

_BAD_REQUESTS = (
    GraphQLError,
    MissingQueryError,
    CannotGetOperationTypeError,
    InvalidOperationTypeError,
)


def _code_of(error: GraphQLError) -> str:
    cause = error.original_error
    if isinstance(cause, TocsinError):
        return str(cause.code)
    if cause is None or isinstance(cause, _BAD_REQUESTS):
        return "INVALID"
    logger.error("A GraphQL operation failed at %s", error.path, exc_info=cause)
    error.message = "Tocsin met an internal error. Its log has the details."
    return "INTERNAL"


class MaskingSchema(strawberry.Schema):
    def process_errors(
        self, errors: list[GraphQLError], execution_context: ExecutionContext | None = None
    ) -> None:
        for error in errors:
            if "code" not in (error.extensions or {}):
                error.extensions = {"code": _code_of(error)}
