"""The demo calls its server as any client would."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import httpx

from model.errors import CannotStart


class Refused(CannotStart):
    """The server did not take what the demo sent."""


class Caller(NamedTuple):
    http: httpx.AsyncClient
    url: str
    token: str

    def using(self, token: str) -> "Caller":
        return self._replace(token=token)

    async def post(self, path: str, body: object) -> Any:
        reply = await self.http.post(self.url + path, json=body, auth=("", self.token))
        content = reply.json() if reply.content else {}
        if reply.is_error or content.get("errors") or content.get("problems"):
            raise Refused(f"The demo's request to {path} was refused: {reply.text}")
        return content

    async def ask(self, document: str, **variables: object) -> Any:
        """The value of the only root field."""
        reply = await self.post("/graphql", {"query": document, "variables": variables})
        return next(iter(reply["data"].values()))

    async def do(self, mutation: str, selection: str = "", **arguments: tuple[str, object]) -> Any:
        """Each argument is its GraphQL type and its value."""
        declared = ", ".join(f"${name}: {kind}!" for name, (kind, _) in arguments.items())
        given = ", ".join(f"{name}: ${name}" for name in arguments)
        payload = await self.ask(
            f"mutation ({declared}) {{ {mutation}({given}) "
            f"{{ {selection} userErrors {{ message }} }} }}",
            **{name: value for name, (_, value) in arguments.items()},
        )
        for error in payload["userErrors"]:
            raise Refused(f"The demo's {mutation} was refused: {error['message']}")
        return payload

    async def entity(self, oddrn: str, selection: str = "id") -> Any:
        document = f"query ($oddrn: String!) {{ entity(oddrn: $oddrn) {{ {selection} }} }}"
        return await self.ask(document, oddrn=oddrn)


@asynccontextmanager
async def connected(url: str, token: str) -> AsyncIterator[Caller]:
    # A proxy that the environment names would be off the machine.
    async with httpx.AsyncClient(timeout=60, trust_env=False) as http:
        yield Caller(http, url, token)
