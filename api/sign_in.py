"""Trading a password, an invitation or a token for the session's cookie."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.bodies import read_body
from api.credentials import cookie_name, keep_session, require_the_console
from api.ingestion.parsing import read_envelope
from api.single_sign_on import SINGLE_SIGN_ON_ROUTES
from domain.access import signing_in
from domain.state.store import Store

_MAX_BYTES = 16 * 2**10


class _Credentials(msgspec.Struct):
    name: str = ""
    password: str = ""
    invitation: str | None = None
    token: str | None = None


async def _sign_in(request: Request) -> Response:
    require_the_console(request)
    store: Store = request.app.state.service.store
    given = read_envelope(await read_body(request, _MAX_BYTES), _Credentials)
    if given.invitation is not None:
        issued = await signing_in.by_invitation(store, given.invitation)
    elif given.token is not None:
        issued = await signing_in.by_token(store, given.token)
    else:
        address = request.client.host if request.client else ""
        issued = await signing_in.by_password(store, given.name, given.password, address)
    reply = Response(status_code=204)
    keep_session(request, reply, issued, request.headers["origin"].startswith("https:"))
    return reply


async def _sign_out(request: Request) -> Response:
    require_the_console(request)
    if secret := request.cookies.get(cookie_name(request)):
        await signing_in.sign_out(request.app.state.service.store, secret)
    reply = Response(status_code=204)
    reply.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
    return reply


SIGN_IN_ROUTES = [
    Route("/auth/sign-in", _sign_in, methods=["POST"]),
    Route("/auth/sign-out", _sign_out, methods=["POST"]),
    *SINGLE_SIGN_ON_ROUTES,
]
