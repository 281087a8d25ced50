"""What a GraphQL request over HTTP asks for, and the form in which it wants the reply."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from strawberry.http.streaming import (
    HTTPStreamTransport,
    MultipartSubscriptionTransport,
    SSETransport,
)

from api.bodies import parsed, read_body, storable_json
from api.persisted_queries import PersistedQuery
from model.errors import Invalid

JSON = "application/json"
GRAPHQL_RESPONSE = "application/graphql-response+json"

_JSON_TYPES = {GRAPHQL_RESPONSE: GRAPHQL_RESPONSE, JSON: JSON, "application/*": JSON, "*/*": JSON}


class _ServerSentEvents(SSETransport):
    """Strawberry ends its lines with CRLF, in which urql never finds the end of an event."""

    def encode_event(self, event: str, data: str | None = None) -> str:
        return f"event: {event}\ndata: {data or ''}\n\n"

    def encode_comment(self, comment: str) -> str:
        return f": {comment}\n\n"


_EVENTS, _MULTIPART = _ServerSentEvents(), MultipartSubscriptionTransport()


class _Extensions(msgspec.Struct, rename="camel"):
    persisted_query: PersistedQuery | None = None


class Operation(msgspec.Struct, rename="camel"):
    query: str | None = None
    variables: dict[str, Any] | None = None
    operation_name: str | None = None
    extensions: _Extensions | None = None


class Accepted(NamedTuple):
    """The caller's first choice among the types of JSON, and among streams."""

    json: str | None
    stream: HTTPStreamTransport | None


@lru_cache(maxsize=64)
def accepted_by(header: str) -> Accepted:
    offers = []
    for offer in header.lower().replace('"', "").split(","):
        media_type, *rest = map(str.strip, offer.split(";"))
        parameters = dict(each.partition("=")[::2] for each in rest)
        with suppress(ValueError):
            if (weight := float(parameters.get("q", 1))) > 0:
                offers.append((weight, media_type, parameters))
    json: str | None = None
    stream: HTTPStreamTransport | None = None
    for _, media_type, parameters in sorted(offers, key=lambda offer: -offer[0]):
        json = json or _JSON_TYPES.get(media_type)
        if _EVENTS.accepts(media_type):
            stream = stream or _EVENTS
        elif _MULTIPART.accepts_content_type(media_type, parameters):
            stream = stream or _MULTIPART
    return Accepted(json, stream)


def asks_for_graphiql(request: Request) -> bool:
    return (
        request.method == "GET"
        and request.query_params.keys().isdisjoint(("query", "extensions"))
        and any(each in request.headers.get("accept", "") for each in ("text/html", "*/*"))
    )


def _from_body(body: bytes) -> Operation:
    return msgspec.json.decode(storable_json(body), type=Operation)


def _from_address(request: Request) -> Operation:
    given: dict[str, object] = {name: text for name, text in request.query_params.items() if text}
    for name in given.keys() & {"variables", "extensions"}:
        given[name] = msgspec.json.decode(storable_json(request.query_params[name]))
    return msgspec.convert(given, Operation)


async def read_operation(request: Request) -> Operation:
    try:
        if request.method == "GET":
            return _from_address(request)
        if request.method != "POST":
            raise HTTPException(405, "GraphQL takes GET and POST.", {"Allow": "GET, POST"})
        if request.headers.get("content-type", "").partition(";")[0].strip().lower() != JSON:
            raise HTTPException(415, f"Send the body with `Content-Type: {JSON}`.")
        return await parsed(_from_body, await read_body(request))
    except (msgspec.DecodeError, RecursionError) as error:
        raise Invalid(
            f"A request is one JSON object, with the document as `query`. {error}"
        ) from None
