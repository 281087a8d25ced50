"""JSON replies, and the HTTP status of each error."""

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from api.logs import request_id
from model.errors import TocsinError

STATUSES = {
    "INVALID": 400,
    "UNAUTHENTICATED": 401,
    "FORBIDDEN": 403,
    "NOT_FOUND": 404,
    "LIMIT_EXCEEDED": 413,
    "THROTTLED": 429,
    "UNAVAILABLE": 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": 'Bearer realm="tocsin"'},
    # The server closes it after an unforeseen error, which would cost the client's next request.
    500: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


def json_reply(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, _HEADERS.get(status), "application/json")


async def error_reply(request: Request, error: Exception) -> Response:
    """ODD's clients show only `message`, and fail on a body that is not JSON."""
    if isinstance(error, TocsinError):
        content = {"code": error.code, "message": error.message}
        return json_reply(content, STATUSES.get(error.code, 400))
    if isinstance(error, HTTPException):
        message = f"{error.detail}: {request.method} {request.url.path}"
        reply = json_reply({"code": "INVALID", "message": message}, error.status_code)
        reply.headers.update(error.headers or {})
        return reply
    message = f"Tocsin met an internal error. Its log has the details, under {request_id.get()}."
    return json_reply({"code": "INTERNAL", "message": message}, 500)
