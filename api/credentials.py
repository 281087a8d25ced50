from base64 import b64decode
from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection, Request
from starlette.responses import Response

from domain.access.audit import Action
from domain.access.session import Session
from domain.service import Service
from model.access import IssuedToken
from model.errors import Forbidden

# No form can send it, and no other origin's script without a preflight that allows no cookies.
CSRF_HEADER = "x-tocsin-console"


def secret_in(headers: Mapping[str, object]) -> str | None:
    """The token of a Bearer header, the password of a Basic one, or else ODD's X-API-Key."""
    header = headers.get("authorization") or headers.get("Authorization")
    if not isinstance(header, str):
        return key.strip() if isinstance(key := headers.get("x-api-key"), str) else None
    scheme, _, value = header.strip().partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    if scheme.lower() == "basic":
        try:
            return b64decode(value).decode().partition(":")[2]
        except ValueError:
            return None
    return None


def cookie_name(connection: HTTPConnection) -> str:
    """A browser shares cookies among a host's ports, and a demo may run beside the real thing."""
    port = connection.headers.get("host", "").rpartition("]")[2].partition(":")[2]
    return f"tocsin_session_{port}" if port.isdecimal() else "tocsin_session"


def is_from_the_console(connection: HTTPConnection) -> bool:
    """Whether a page of Tocsin's own origin made the request."""
    service: Service = connection.app.state.service
    headers = connection.headers
    if connection.scope["type"] == "http":
        if connection.scope["method"] in ("GET", "HEAD"):
            return headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if CSRF_HEADER not in headers:
            return False
    ours = (headers.get("host"), urlsplit(service.post.address.url).netloc)
    return headers.get("origin", "").partition("://")[2] in ours


def secret_of_user(connection: HTTPConnection) -> str | None:
    """For the paths that the console calls: a header's token, else the session's cookie."""
    if secret := secret_in(connection.headers):
        return secret
    cookie = connection.cookies.get(cookie_name(connection))
    return cookie if cookie and is_from_the_console(connection) else None


async def session_of(request: Request, secret: str | None) -> Session:
    service: Service = request.app.state.service
    session = service.session(secret)
    session.action = Action(f"{request.method} {request.scope['path']}")
    await session.begin()
    return session


def keep_session(request: Request, reply: Response, issued: IssuedToken, is_secure: bool) -> None:
    expires_at, now = issued.token.expires_at, request.app.state.service.store.clock()
    reply.set_cookie(
        cookie_name(request),
        issued.secret,
        max_age=int((expires_at - now).total_seconds()) if expires_at else None,
        secure=is_secure,
        httponly=True,
        # Pages are static, so a link from a message needs no cookie until the page itself asks.
        samesite="strict",
    )


def require_the_console(connection: HTTPConnection) -> None:
    if not is_from_the_console(connection):
        raise Forbidden(
            "Only Tocsin's own pages may ask this. Behind a proxy, set TOCSIN_BASE_URL."
        )
