"""GraphQL over HTTP, SSE, multipart and both WebSocket protocols."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import suppress
from json import JSONDecodeError
from typing import Any

import msgspec
from cross_web import HTTPException, StarletteRequestAdapter
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect, WebSocketState
from strawberry.asgi import ASGIWebSocketAdapter, GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import (
    GRAPHQL_SSE_PROTOCOL,
    GRAPHQL_TRANSPORT_WS_PROTOCOL,
    GRAPHQL_WS_PROTOCOL,
    MULTIPART_SUBSCRIPTION_PROTOCOL,
)
from strawberry.types.unset import UNSET, UnsetType

from api.bodies import read_body, storable_json
from api.credentials import secret_in, secret_of_user
from api.replies import STATUSES, json_reply
from domain.service import Service
from model.errors import TocsinError
from resolvers.context import Connection
from schema.root import build_schema

SCHEMA = build_schema()

_encoder = msgspec.json.Encoder()
# These are about the request as a whole, which is what an HTTP status speaks of.
_CODES_WITH_STATUS = ("UNAUTHENTICATED", "UNAVAILABLE")


def _refusal(code: str, message: str, status: int) -> Response:
    return json_reply({"errors": [{"message": message, "extensions": {"code": code}}]}, status)


class _LimitedRequest(StarletteRequestAdapter):
    async def get_body(self) -> bytes:
        return await read_body(self._request)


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
    request_adapter_class = _LimitedRequest
    websocket_adapter_class = _Socket

    def __init__(self, service: Service, allowed_origins: Sequence[str]) -> None:
        super().__init__(
            SCHEMA,
            keep_alive=True,
            keep_alive_interval=15,
            subscription_protocols=(
                GRAPHQL_TRANSPORT_WS_PROTOCOL,
                GRAPHQL_WS_PROTOCOL,
                GRAPHQL_SSE_PROTOCOL,
                MULTIPART_SUBSCRIPTION_PROTOCOL,
            ),
            allowed_origins=allowed_origins,
        )
        self._service = service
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
        try:
            response = await self.run(Request(scope, receive))
        except TocsinError as error:
            response = _refusal(error.code, error.message, STATUSES[error.code])
        except HTTPException as error:
            response = _refusal("INVALID", error.reason, error.status_code)
        if isinstance(response, StreamingResponse):
            await self._stream(response, scope, receive, send)
        else:
            await response(scope, receive, send)

    async def get_context(self, request: HTTPConnection, response: object) -> Connection:
        connection = Connection(self._service, secret_of_user(request))
        if isinstance(request, Request):
            connection.can_stream = bool(self._get_stream_transport_from_headers(request.headers))
            is_page = self.should_render_graphql_ide(self.request_adapter_class(request))
            if not is_page:
                await connection.authenticate()
        return connection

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

    def create_response(self, response_data: Any, sub_response: Response) -> Response:
        status = 200
        if response_data.get("data") is None:
            for error in response_data.get("errors", ()):
                if (code := error.get("extensions", {}).get("code")) in _CODES_WITH_STATUS:
                    status = STATUSES[code]
        return json_reply(response_data, status)
