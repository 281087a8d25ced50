"""GraphQL over HTTP, SSE, multipart and both WebSocket protocols."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from json import JSONDecodeError
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect, WebSocketState
from strawberry.asgi import ASGIWebSocketAdapter, GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.types import ExecutionResult
from strawberry.types.graphql import OperationType
from strawberry.types.unset import UNSET, UnsetType

from api.bodies import storable_json
from api.credentials import secret_in, secret_of_user
from api.graphql_requests import (
    GRAPHQL_RESPONSE,
    Accepted,
    accepted_by,
    asks_for_graphiql,
    read_operation,
)
from api.persisted_queries import PersistedQueries, PersistedQueryNotFound
from api.replies import STATUSES, json_reply
from domain.service import Service
from model.errors import Invalid, TocsinError
from resolvers.context import Connection
from schema.execution.preparation import is_subscription
from schema.root import build_schema

SCHEMA = build_schema()

_encoder = msgspec.json.Encoder()
# These are about the request as a whole, which is what an HTTP status speaks of.
_CODES_WITH_STATUS = ("UNAUTHENTICATED", "UNAVAILABLE")


def _refusal(code: str, message: str, status: int) -> Response:
    return json_reply({"errors": [{"message": message, "extensions": {"code": code}}]}, status)


def _reply(result: ExecutionResult, accepted: Accepted) -> Response:
    if not result.errors:
        return json_reply({"data": result.data})
    content: dict[str, object] = {"errors": [error.formatted for error in result.errors]}
    codes = {(error.extensions or {}).get("code") for error in result.errors}
    status = 200
    # An error has no path when the request failed before any field ran.
    if result.data is not None or any(error.path for error in result.errors):
        content = {"data": result.data, **content}
    elif accepted.json == GRAPHQL_RESPONSE:
        status = 500 if "INTERNAL" in codes else 400
    if result.data is None:
        status = next((STATUSES[code] for code in _CODES_WITH_STATUS if code in codes), status)
    return json_reply(content, status)


class _Operation(msgspec.Struct, rename="camel"):
    query: str
    variables: dict[str, Any] | None = None
    operation_name: str | None = None


class _Start(msgspec.Struct):
    id: str | int
    payload: _Operation


class _Stop(msgspec.Struct):
    id: str | int


class _Message(msgspec.Struct):
    type: str


_FORMS = {"subscribe": _Start, "start": _Start, "complete": _Stop, "stop": _Stop}


class _Socket(ASGIWebSocketAdapter):
    async def iter_json(self, *, ignore_parsing_errors: bool = False) -> AsyncGenerator[object]:
        """Strawberry's handlers trust the form of a message."""
        async for message in super().iter_json(ignore_parsing_errors=ignore_parsing_errors):
            try:
                msgspec.convert(
                    message, _FORMS.get(msgspec.convert(message, _Message).type, _Message)
                )
            except msgspec.ValidationError as error:
                await self.close(4400, f"Invalid message: {error}"[:120])
                return
            yield message

    async def send_json(self, message: Mapping[str, object]) -> None:
        """A client that leaves while a frame is on its way is no fault. Reading will notice."""
        if self.ws.application_state is WebSocketState.CONNECTED:
            with suppress(WebSocketDisconnect):
                text = _encoder.encode(message).decode()
                await self.ws.send({"type": "websocket.send", "text": text})


class GraphQLEndpoint(GraphQL[Connection, None]):
    websocket_adapter_class = _Socket

    def __init__(self, service: Service, allowed_origins: Sequence[str]) -> None:
        super().__init__(
            SCHEMA, keep_alive=True, keep_alive_interval=15, allowed_origins=allowed_origins
        )
        self._service = service
        self._persisted = PersistedQueries()
        self._stream_deadlines: set[asyncio.Timeout] = set()

    def end_streams(self) -> None:
        """They never finish by themselves. Without `complete`, their clients connect again."""
        while self._stream_deadlines:
            self._stream_deadlines.pop().reschedule(0)

    async def _stream(self, response: Response, scope: Scope, receive: Receive, send: Send) -> None:
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._stream_deadlines.add(deadline)
                await response(scope, receive, send)
        except TimeoutError:
            await send({"type": "http.response.body"})
        finally:
            self._stream_deadlines.discard(deadline)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await super().__call__(scope, receive, send)
            return
        request = Request(scope, receive)
        if asks_for_graphiql(request):
            await (await self.render_graphql_ide(request))(scope, receive, send)
            return
        accepted = accepted_by(request.headers.get("accept", ""))
        try:
            response = await self._answer(request, accepted)
        except PersistedQueryNotFound as miss:
            response = _refusal(miss.code, miss.message, 200)
        except TocsinError as error:
            response = _refusal(error.code, error.message, STATUSES[error.code])
        except HTTPException as error:
            response = _refusal("INVALID", error.detail, error.status_code)
            response.headers.update(error.headers or {})
        if isinstance(response, StreamingResponse):
            await self._stream(response, scope, receive, send)
            return
        if accepted.json == GRAPHQL_RESPONSE:
            response.headers["Content-Type"] = GRAPHQL_RESPONSE
        if request.method == "GET":
            response.headers["Cache-Control"] = "no-store"
        await response(scope, receive, send)

    async def _answer(self, request: Request, accepted: Accepted) -> Response:
        """Strawberry's own view knows neither the newer media type nor persisted queries."""
        connection = Connection(self._service, secret_of_user(request), bool(accepted.stream))
        await connection.authenticate()
        asked = await read_operation(request)
        text, name, variables = asked.query, asked.operation_name, asked.variables
        if asked.extensions and asked.extensions.persisted_query:
            text = self._persisted.text_of(asked.extensions.persisted_query, text)
        if not text:
            raise Invalid("The request has no `query`.")
        allowed = OperationType.from_http("GET" if request.method == "GET" else "POST")
        # urql accepts a stream for every query, but prefers JSON.
        if (stream := accepted.stream) and (
            not accepted.json or is_subscription(SCHEMA, text, name)
        ):
            results = await SCHEMA.stream(
                text,
                variables,
                connection,
                operation_name=name,
                allowed_operation_types=stream.allowed_operation_types(allowed),
            )
            frames = self._stream_result(request, results, stream)  # type: ignore[arg-type]
            return StreamingResponse(frames(), headers=stream.headers)
        try:
            result = await SCHEMA.execute(
                text, variables, connection, operation_name=name, allowed_operation_types=allowed
            )
        except CannotGetOperationTypeError as error:
            raise Invalid(error.as_http_error_reason()) from None
        except InvalidOperationTypeError:
            raise HTTPException(405, "A mutation needs POST.", {"Allow": "POST"}) from None
        return _reply(result, accepted)

    async def get_context(self, request: HTTPConnection, response: object) -> Connection:
        return Connection(self._service, secret_of_user(request))

    async def on_ws_connect(self, context: Connection) -> UnsetType:
        context.secret = secret_in(context.connection_params or {}) or context.secret
        try:
            await context.authenticate()
        except TocsinError as error:
            payload: dict[str, object] = {"message": error.message, "code": error.code}
            raise ConnectionRejectionError(payload) from None
        return UNSET  # type: ignore[no-any-return]

    def decode_json(self, data: str | bytes) -> object:
        try:
            decoded = msgspec.json.decode(storable_json(data))
        except (msgspec.DecodeError, RecursionError) as error:
            raise JSONDecodeError(str(error), "", 0) from None
        if not isinstance(decoded, dict | list):
            raise JSONDecodeError("Expected an object", "", 0)
        return decoded

    def encode_json(self, data: object) -> str:
        return _encoder.encode(data).decode()
