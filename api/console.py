"""Serves the console, which `scripts/setup-web` builds into the folder beside this file."""

import asyncio
import secrets
from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from api.replies import error_reply

_BUILT = Path(__file__).with_name("console_files")
# Each of these, and all beneath it, is the one page.
_SECTIONS = (
    "activity",
    "alerts",
    "entities",
    "incidents",
    "insights",
    "maintenance",
    "rules",
    "settings",
    "start",
    "welcome",
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; font-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class _Assets(StaticFiles):
    async def check_config(self) -> None:
        """Without a built console, each is simply not found."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # A file's name has the hash of its content.
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response


async def _page(request: Request, status: int = 200) -> Response:
    try:
        page = await asyncio.to_thread((_BUILT / "index.html").read_text)
    except FileNotFoundError:
        return PlainTextResponse("The console is not built. Run scripts/setup-web.", 503)
    nonce = secrets.token_urlsafe(16)
    headers = {
        "Cache-Control": "no-store",
        "Content-Security-Policy": _POLICY.format(nonce=nonce),
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(page.replace("STYLE_NONCE", nonce), status, headers)


async def not_found(request: Request, error: Exception) -> Response:
    """A browser gets the console, which says so. A program gets JSON."""
    if "endpoint" in request.scope or "text/html" not in request.headers.get("accept", ""):
        return await error_reply(request, error)
    return await _page(request, 404)


CONSOLE_ROUTES = [
    Route("/", _page),
    *(Route(f"/{each}{rest}", _page) for each in _SECTIONS for rest in ("", "/{rest:path}")),
    Mount(
        "/assets",
        _Assets(directory=_BUILT / "assets", check_dir=False),
        middleware=[Middleware(GZipMiddleware, compresslevel=4)],
    ),
]
