"""Tocsin as a contestant: `tocsin serve` with default settings, and how to ask it each thing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

import aiohttp
import msgspec

from benchmarks.cache import KeptEstate, copied
from benchmarks.estate import entity_list, failure, fresh
from benchmarks.load import Client
from benchmarks.race.pages import FIELDS, Filter
from benchmarks.race.track import expect
from benchmarks.server import ADMIN_TOKEN, Server, started

ROW = FIELDS + " entity { id name oddrn dataSource { id name } }"
_NAMES = "{ tags { nodes { id name } } dataSources { nodes { id name } } }"
_CHANNEL = """mutation ($url: String!) {
  channelCreate(input: {name: "hook", isDefault: true, destination: {webhook: {url: $url}}}) {
    channel { id }
  }
}"""


def failures(jobs: list[str]) -> bytes:
    """Filled into one encoded report, which costs the load a fifth of encoding each."""
    one = msgspec.json.encode(failure("@job"))
    items = (msgspec.Raw(one.replace(b"@job", job.encode())) for job in jobs)
    return entity_list(items)


class Tocsin:
    page_document = f"""query ($filter: AlertFilter, $after: String) {{
      alerts(filter: $filter, after: $after) {{ nodes {{ {ROW} }} pageInfo {{ endCursor }} %s }}
    }}"""
    subscription = """subscription { alertEvents(filter: {statuses: [OPEN]}) {
      cursor isReset events { at kind isMatch alert { id status severity summary entity { name } } }
    } }"""

    def __init__(self, server: Server, folder: Path, tokens: list[str]) -> None:
        self.server, self.folder, self.tokens = server, folder, tokens
        self.client = Client(server.url)
        self.reported = 0
        self._ids: dict[str, str] = {}

    async def learn_ids(self) -> None:
        for group in (await self.server.query(_NAMES)).values():
            self._ids |= {each["name"]: each["id"] for each in group["nodes"]}

    def filter(self, wanted: Filter) -> dict[str, Any]:
        values = (*wanted[:2], *(name and self._ids[name] for name in wanted[2:]))
        names = ("statuses", "types", "dataSourceIds", "tagIds")
        return {name: [value] for name, value in zip(names, values, strict=True) if value}

    async def ingest(self, body: bytes, count: int) -> None:
        self.reported += count
        reply = await self.client.send("POST", "/ingestion/entities", body, ADMIN_TOKEN)
        expect(msgspec.json.decode(reply)["accepted"] == count, f"Not all accepted: {reply[:300]}")

    async def report(self, job: str | None = None) -> None:
        await self.ingest(failures([job or fresh()]), 1)

    async def report_many(self, count: int) -> None:
        await self.ingest(failures([fresh() for _ in range(count)]), count)

    async def open_count(self) -> int:
        counts = await self.server.query("{ alertCounts(filter: {statuses: [OPEN]}) { all } }")
        return counts["alertCounts"]["all"]

    async def add_default_channel(self, url: str) -> None:
        created = await self.server.query(_CHANNEL, url=url)
        expect(created["channelCreate"]["channel"], "The channel was refused")

    async def until_subscribed(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        expect('"events":[]' in await socket.receive_str(), "The subscription did not begin")


@asynccontextmanager
async def serving(folder: Path, tokens: list[str]) -> AsyncIterator[Tocsin]:
    async with started(folder) as server:
        tocsin = Tocsin(server, folder, tokens)
        with closing(tocsin.client):
            await tocsin.learn_ids()
            yield tocsin


@asynccontextmanager
async def on_a_copy(estate: KeptEstate) -> AsyncIterator[Tocsin]:
    async with copied(await estate.ready()) as folder, serving(folder, estate.tokens) as tocsin:
        await tocsin.server.until_quiet(2)
        yield tocsin
