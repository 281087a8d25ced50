from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from api.config_files.routes import CONFIG_FILE_ROUTES
from api.console import CONSOLE_ROUTES, not_found
from api.door import Door
from api.export import export_alerts
from api.graphql import GraphQLEndpoint
from api.ingestion.routes import ROUTES
from api.odd_rest.routes import ODD_ROUTES
from api.probes import PROBE_ROUTES
from api.recipient_files.routes import RECIPIENT_FILE_ROUTES
from api.replies import error_reply
from api.settings import Settings
from api.sign_in import SIGN_IN_ROUTES
from api.unsubscribe import unsubscribe_page
from domain.service import Service
from model.errors import TocsinError


class _TidyPaths:
    """ODD's SDK doubles the leading slash, and odd-models takes a redirect for a success."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["path"] = "/" + scope["path"].strip("/")
        await self._app(scope, receive, send)


_ERRORS = (TocsinError, HTTPException, ClientDisconnect, Exception)


def create_worker_app(service: Service, settings: Settings) -> Starlette:
    app = Starlette(routes=PROBE_ROUTES, exception_handlers=dict.fromkeys(_ERRORS, error_reply))
    app.state.service, app.state.settings, app.state.graphql = service, settings, None
    return app


def create_app(service: Service, settings: Settings) -> Starlette:
    graphql = GraphQLEndpoint(service, settings.cors_origins)
    middleware = [Middleware(_TidyPaths)]
    if settings.cors_origins:
        middleware.append(
            Middleware(
                CORSMiddleware,
                allow_origins=settings.cors_origins,
                allow_methods=["GET", "POST", "PUT"],
                allow_headers=["*"],
            )
        )
    middleware.append(Middleware(Door, service.store))
    app = Starlette(
        routes=[
            Route("/graphql", graphql),
            WebSocketRoute("/graphql", graphql),
            *ROUTES,
            *RECIPIENT_FILE_ROUTES,
            *CONFIG_FILE_ROUTES,
            *ODD_ROUTES,
            Route("/export/alerts.{extension}", export_alerts),
            Route("/unsubscribe/{sealed:path}", unsubscribe_page, methods=["GET", "POST"]),
            *PROBE_ROUTES,
            *SIGN_IN_ROUTES,
            *CONSOLE_ROUTES,
        ],
        middleware=middleware,
        exception_handlers={
            404: not_found,
            **dict.fromkeys(_ERRORS, error_reply),
        },
    )
    app.state.service, app.state.settings, app.state.graphql = service, settings, graphql
    return app
