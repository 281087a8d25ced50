"""An operation is a typed function. Its annotations read the request and describe it in OpenAPI."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, get_origin, get_type_hints

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import read_body
from api.credentials import secret_in, session_of
from api.ingestion.parsing import read_envelope
from api.replies import STATUSES, json_reply
from model.errors import Invalid, TocsinError, Unavailable

MAX_BODY_BYTES = 64 * 2**10

_ODD_CODES = {404: "USR002", 503: "SYS001"}


class Error(msgspec.Struct):
    code: str
    message: str
    retryable: bool
    resolvable: bool
    details: list[str]


def _error_reply(error: TocsinError) -> Response:
    status, is_passing = STATUSES.get(error.code, 400), isinstance(error, Unavailable)
    code = _ODD_CODES.get(status, "USR001")
    return json_reply(Error(code, error.message, is_passing, not is_passing, []), status)


class Operation:
    """`call` takes the `session`, then `query` for the path and query string, and a JSON `body`."""

    def __init__(self, method: str, path: str, call: Callable[..., Awaitable[object]]) -> None:
        self.method, self.path, self.call = method, path, call
        hints = get_type_hints(call)
        self.query_type = hints.get("query")
        self.body_type = hints.get("body")
        self.reply_type = hints["return"]

    @property
    def route(self) -> Route:
        return Route(self.path, self._respond, methods=[self.method])

    @cached_property
    def _lists(self) -> set[str]:
        hints = get_type_hints(self.query_type)
        return {name for name, hint in hints.items() if get_origin(hint) is tuple}

    def _query(self, request: Request, query_type: type) -> object:
        """A list may be repeated or comma-separated, and an empty value is no value."""
        parameters = request.query_params
        given: dict[str, Any] = {name: value for name, value in parameters.items() if value}
        for name in self._lists:
            given[name] = ",".join(parameters.getlist(name)).replace(",", " ").split()
        try:
            return msgspec.convert(given | request.path_params, query_type, strict=False)
        except msgspec.ValidationError as error:
            raise Invalid(f"The parameters cannot be read: {error}") from None

    async def _respond(self, request: Request) -> Response:
        try:
            session = await session_of(request, secret_in(request.headers))
            arguments = {}
            if self.query_type:
                arguments["query"] = self._query(request, self.query_type)
            if self.body_type:
                body = await read_body(request, MAX_BODY_BYTES)
                arguments["body"] = read_envelope(body, self.body_type)
            return json_reply(await self.call(session, **arguments))
        except TocsinError as error:
            return _error_reply(error)
