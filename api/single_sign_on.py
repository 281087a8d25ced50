"""The paths that take a browser to the identity provider and back."""

import logging
import re
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from api.credentials import keep_session
from api.replies import json_reply
from domain.access import single_sign_on
from domain.access.identity_provider import Provider, ProviderUnavailable
from domain.access.provided_users import NoRole
from domain.access.single_sign_on import ATTEMPT_LASTS, Attempt, Deactivated
from domain.service import Service
from model.errors import NotFound, Unauthenticated

logger = logging.getLogger("tocsin.sign_on")

_START, _CALLBACK = "/auth/oidc/start", "/auth/oidc/callback"
# One for each attempt, since links from several alerts may be opened at once.
_COOKIE = "tocsin_attempt_{state}"
# A browser reads `//host` and `/\host` as another site. The rest must fit in a cookie.
_OWN_PATH = re.compile(r"/(?![/\\])[!-\"$-~]{0,2000}")


def _provider(service: Service) -> Provider | None:
    return service.provider if service.provider and service.provider.config.client_id else None


def _required_provider(service: Service) -> Provider:
    if provider := _provider(service):
        return provider
    raise NotFound("No identity provider is set up (TOCSIN_OIDC_CLIENT_ID).")


def _go_to(url: str) -> Response:
    return RedirectResponse(url, 303, {"Cache-Control": "no-store"})


def _back_with(problem: str, next_path: str) -> Response:
    """The console has the words, so that no link can make its sign-in page say anything else."""
    return _go_to(f"{next_path}#sign-in-problem={problem}")


async def _describe(request: Request) -> Response:
    service: Service = request.app.state.service
    provider = _provider(service)
    # The attempt's cookie must be set at the address to which the provider sends the browser.
    url = service.post.address.url + _START
    return json_reply({"provider": provider and {"name": provider.config.name, "url": url}})


async def _start(request: Request) -> Response:
    service: Service = request.app.state.service
    provider, base_url = _required_provider(service), service.post.address.url
    wanted = request.query_params.get("next", "")
    next_path = wanted if _OWN_PATH.fullmatch(wanted) else "/"
    attempt = single_sign_on.new_attempt(base_url + _CALLBACK, next_path, service.store.clock())
    try:
        reply = _go_to(await single_sign_on.address_for(provider, attempt))
    except ProviderUnavailable:
        return _back_with("unavailable", next_path)
    reply.set_cookie(
        _COOKIE.format(state=attempt.state),
        service.post.vault.seal(attempt),
        max_age=int(ATTEMPT_LASTS.total_seconds()),
        path=_CALLBACK,
        secure=urlsplit(base_url).scheme == "https",
        httponly=True,
        # It has to come back with a navigation from the provider's site.
        samesite="lax",
    )
    return reply


async def _outcome(request: Request, provider: Provider, attempt: Attempt) -> Response:
    if not (code := request.query_params.get("code")):
        error = request.query_params.get("error", "")
        logger.warning("The identity provider refused a sign-in: %r", error[:60])
        return _back_with("denied", attempt.next_path)
    try:
        store = request.app.state.service.store
        issued = await single_sign_on.finish(store, provider, attempt, code)
    except NoRole:
        return _back_with("no-role", attempt.next_path)
    except Deactivated:
        return _back_with("deactivated", attempt.next_path)
    except ProviderUnavailable:
        return _back_with("unavailable", attempt.next_path)
    except Unauthenticated as refusal:
        logger.warning("A sign-in through the identity provider failed: %r", refusal.message)
        return _back_with("invalid", attempt.next_path)
    reply = _go_to(attempt.next_path)
    keep_session(request, reply, issued, urlsplit(attempt.redirect_uri).scheme == "https")
    return reply


async def _callback(request: Request) -> Response:
    service: Service = request.app.state.service
    provider, state = _required_provider(service), request.query_params.get("state", "")
    cookie = _COOKIE.format(state=state)
    attempt = service.post.vault.unseal(request.cookies.get(cookie, ""), Attempt)
    if attempt is None or attempt.state != state or attempt.ends_at <= service.store.clock():
        return _back_with("expired", "/")
    reply = await _outcome(request, provider, attempt)
    reply.delete_cookie(cookie, _CALLBACK)
    return reply


SINGLE_SIGN_ON_ROUTES = [
    Route("/auth/oidc", _describe),
    Route(_START, _start),
    Route(_CALLBACK, _callback),
]
