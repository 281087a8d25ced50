"""Who may use each method and path. To add a route, add its rule here."""

from starlette.routing import Mount, WebSocketRoute

from api.app import create_app
from api.settings import Settings
from model.ids import number_in
from tests.access.operations import ADMINS, ANYONE, OWNERS, REPORTERS, TOKENS, USERS

_PAGES = "activity alerts entities incidents insights maintenance rules settings start welcome"
_FORMATS = """entities entities/datasets/stats metrics datasources alerts alert/alertmanager
    alert/grafana dbt gx openmetadata"""
_ODD_LISTS = """alerts alerts/list alerts/counts alerts/my alerts/dependents alerts/totals
    dataentities/{id}/alerts dataentities/{id}/alerts/list dataentities/{id}/alerts/counts
    dataentities/{id}/alert_config"""

PATHS = {
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "GET /metrics": ADMINS,
    "GET /": ANYONE,
    "GET /assets": ANYONE,
    **{f"GET /{it}{rest}": ANYONE for it in _PAGES.split() for rest in ("", "/{rest:path}")},
    "POST /auth/sign-in": ANYONE,
    "POST /auth/sign-out": ANYONE,
    "GET /auth/oidc": ANYONE,
    "GET /auth/oidc/start": ANYONE,
    "GET /auth/oidc/callback": ANYONE,
    # The link is the credential.
    "GET /unsubscribe/{sealed:path}": ANYONE,
    "POST /unsubscribe/{sealed:path}": ANYONE,
    "GET /graphql": TOKENS,
    "POST /graphql": TOKENS,
    "SOCKET /graphql": TOKENS,
    **{f"POST /ingestion/{each}": REPORTERS for each in _FORMATS.split()},
    "POST /api/v1/lineage": REPORTERS,
    "POST /api/v1/lineage/batch": REPORTERS,
    "GET /ingestion/entities/degs/children": TOKENS,
    "GET /api/openapi.json": TOKENS,
    **{f"GET /api/{each}": USERS for each in _ODD_LISTS.split()},
    "PUT /api/alerts/{id}/status": OWNERS,
    "PUT /api/dataentities/{id}/alert_config": OWNERS,
    "POST /api/collectors": ADMINS,
    "GET /export/alerts.{extension}": USERS,
    "GET /export/recipients.{extension}": USERS,
    "POST /import/recipients": USERS,
    "GET /export/config.yaml": ADMINS,
    "POST /import/config": ADMINS,
}
_BODIES = {
    "/graphql": {"query": "{ __typename }"},
    "/api/alerts/{id}/status": {"status": "RESOLVED"},
    "/api/collectors": {"name": "new"},
    "/import/config": {"file": "channels: []"},
}


def served_paths(server):
    found = set()
    for route in create_app(server.service, Settings()).routes:
        if isinstance(route, WebSocketRoute | Mount):
            methods = {"GET" if isinstance(route, Mount) else "SOCKET"}
        else:
            methods = (route.methods or {"GET", "POST"}) - {"HEAD"}
        found.update(f"{method} {route.path}" for method in methods)
    return found


async def call(caller, declared, it, **filled):
    """With parameters and a body that get as far as the check of who is calling."""
    method, template = declared.split()
    number = number_in(it.alert if template.startswith("/api/alerts") else it.job)
    path = template.replace(":path", "").format(
        **{"id": number, "extension": "csv", "rest": "x", "sealed": "x"} | filled
    )
    query, body = {}, None if method == "GET" else _BODIES.get(template, {})
    if path.startswith(("/api/alerts", "/api/dataentities", "/ingestion/entities/degs")):
        query = {"page": 1, "size": 100, "status": "OPEN", "oddrn": filled.get("oddrn", "x")}
    elif declared == "GET /graphql":
        query = _BODIES["/graphql"]
    elif path == "/auth/sign-in":
        body = {"token": it.sign_in_token}
    server = caller.server
    headers = {**caller.headers, "Accept": "application/json"}
    if path.startswith("/auth"):
        headers |= {"Origin": server.url, "X-Tocsin-Console": "1"}
    reply = await server.http.request(
        method, server.url + path, params=query, json=body, headers=headers
    )
    server.http.cookies.clear()
    return reply
