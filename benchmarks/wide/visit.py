"""One run on one estate: a way to time a request through each interface."""

import asyncio
import json
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.server import ADMIN_TOKEN, Server, headers
from benchmarks.wide.documents import console_documents, root_fields
from benchmarks.wide.shapes import Shape
from benchmarks.wide.stopwatch import Expected, Stopwatch

ROUNDS = 3
_FRAME_SECONDS = 30


def literal(value: object) -> str:
    """For text and lists of it, which GraphQL writes as JSON does."""
    return json.dumps(value)


class Visit:
    def __init__(self, server: Server, shape: Shape, tokens: dict[str, str], webhook: str) -> None:
        self.server, self.shape, self.webhook = server, shape, webhook
        self.tokens = {"admin": ADMIN_TOKEN, **tokens}
        self.stopwatch = Stopwatch(server.pid)
        self.as_the_console = {"Origin": server.url, "X-Tocsin-Console": "1"}
        # Root fields, the console's documents and REST operations.
        self.covered: set[str] = set()
        # Entities by name, and their alerts and incidents as "NAME alert" and "NAME incident".
        self.ids: dict[str, str] = {}

    async def _first_frame(self, document: str, token: str, /, **variables: object) -> Any:
        url, protocols = f"{self.server.url}/graphql", ["graphql-transport-ws"]
        async with self.server.http.ws_connect(url, protocols=protocols) as socket:
            credentials = {"authorization": f"Bearer {token}"}
            await socket.send_json({"type": "connection_init", "payload": credentials})
            await socket.receive_json(timeout=_FRAME_SECONDS)
            payload = {"query": document, "variables": variables}
            await socket.send_json({"type": "subscribe", "id": "1", "payload": payload})
            frame = await socket.receive_json(timeout=_FRAME_SECONDS)
        if frame["type"] != "next" or "errors" in frame["payload"]:
            raise RuntimeError(frame)
        return frame["payload"]["data"]

    async def _graphql(
        self,
        case: tuple[str, str],
        document: str,
        expected: Expected,
        who: str,
        variables: dict[str, object],
    ) -> Any:
        fields = {*root_fields(document)}
        self.covered |= fields
        kind = min(fields).partition(".")[0]
        send = self._first_frame if kind == "Subscription" else self.server.query
        work = partial(send, document, self.tokens[who], **variables)
        return await self.stopwatch.time(case, work, expected, 1 if kind == "Mutation" else ROUNDS)

    async def ask(
        self, name: str, document: str, expected: Expected, who: str = "admin", **variables: object
    ) -> Any:
        """A subscription is timed up to its first frame."""
        return await self._graphql(("GraphQL", name), document, expected, who, variables)

    async def console(
        self, name: str, expected: Expected, who: str = "admin", **variables: object
    ) -> Any:
        """`name` begins with that of the console's document, and may go on after a colon."""
        operation = name.partition(":")[0]
        self.covered.add(f"console {operation}")
        document = console_documents().get(operation)
        if document is None:
            self.stopwatch.faults["Console", name] = "The console has no such document."
            return None
        return await self._graphql(("Console", name), document, expected, who, variables)

    async def change(
        self,
        about: str,
        call: str,
        selection: str = "",
        expected: Expected | None = None,
        who: str = "admin",
    ) -> Any:
        """Runs a mutation once, and returns its payload."""
        name = call.partition("(")[0] + (f": {about}" if about else "")
        document = f"mutation {{ it: {call} {{ userErrors {{ message }} {selection} }} }}"
        inside = {f"it.{path}": value for path, value in (expected or {}).items()}
        answer = await self.ask(name, document, {"it.userErrors": [], **inside}, who)
        return answer and answer["it"]

    async def http(
        self,
        case: tuple[str, str],
        request: str,
        expected: Expected,
        who: str = "admin",
        body: Callable[[], object] | None = None,
        rounds: int = ROUNDS,
    ) -> Any:
        """`request` is a method and a path. A reply that is not JSON is a list of its lines."""
        method, path = request.split()
        self.covered.add(request)

        async def work() -> Any:
            sent = {
                "headers": headers(self.tokens[who]) | self.as_the_console,
                "data": next(bodies),
            }
            async with self.server.http.request(method, self.server.url + path, **sent) as reply:
                content = await reply.read()
            if not reply.ok:
                raise RuntimeError(f"{reply.status} {content[:300]!r}")
            is_json = reply.content_type == "application/json"
            return msgspec.json.decode(content) if is_json else content.splitlines()

        bodies = iter([body and msgspec.json.encode(body()) for _ in range(rounds)])
        return await self.stopwatch.time(case, work, expected, rounds)

    async def command(self, name: str, arguments: list[str], says: str, code: int = 0) -> None:
        """From the start of the process to its end. Only the server's processor time counts."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("TOCSIN_")}
        env |= {"TOCSIN_URL": self.server.url, "TOCSIN_TOKEN": ADMIN_TOKEN}

        async def work() -> None:
            process = await asyncio.create_subprocess_exec(
                Path(sys.executable).with_name("tocsin"),
                *arguments,
                env=env,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            output = (await process.communicate())[0].decode()
            if process.returncode != code or says not in output:
                raise RuntimeError(f"It ended with {process.returncode}: {output[-300:]!r}")

        await self.stopwatch.time(("CLI", name), work, {}, rounds=1)

    async def settle(self) -> None:
        """So that the routing of one change is not charged to the next."""
        await self.server.until_quiet(0.35)
