"""Where the links in messages lead: GraphiQL, opened on a query for what they are about."""

import json
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

_ALERT = "id status severity summary openedAt occurrences(first: 3) { nodes { description } }"
_ENTITY = "name activity { nodes { at summary } }"
_INCIDENT = "status summary assignee { name } alerts { totalCount nodes { id status summary } }"
_OPEN = "{ alerts(filter: {statuses: [OPEN]}) { totalCount nodes { id severity summary } } }"
_QUERIES = {
    "/": _OPEN,
    "/alerts": _OPEN,
    "/activity": "{ activity { nodes { at kind summary } } }",
    "/alerts/{id}": "{ node(id: %s) { ... on Alert { " + _ALERT + " } } }",
    "/incidents/{id}": "{ node(id: %s) { ... on Incident { " + _INCIDENT + " } } }",
    "/entities/{id}": "{ node(id: %s) { ... on Entity { " + _ENTITY + " } } }",
}


def _route(path: str, query: str) -> Route:
    async def redirect(request: Request) -> Response:
        ids = tuple(json.dumps(each) for each in request.path_params.values())
        return RedirectResponse(
            f"{'../' * len(ids)}graphql?{urlencode({'q': query % ids}, quote_via=quote)}"
        )

    return Route(path, redirect)


LINK_ROUTES = [_route(path, query) for path, query in _QUERIES.items()]
