"""PostGraphile 4 and 5 on the plain tables, with two workers and no authentication."""

import asyncio
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import asyncpg

from benchmarks.cache import copied
from benchmarks.load import Client, question
from benchmarks.peers import installing, plain
from benchmarks.race import fanout
from benchmarks.race.pages import FIELDS, SIZE, Filter, Pages
from benchmarks.race.track import Lane, Track

_WORKERS = "2"
_PROBE = ("POST", "/graphql", question("{ __typename }"))
# The cores are all in use, so that parallel plans would only cost it their workers' start.
_SESSION = "-c max_parallel_workers_per_gather=0"


class _PostGraphile:
    page_document = f"""query ($filter: AlertCondition, $after: Cursor) {{
      alerts: allAlerts(
        condition: $filter, after: $after, first: {SIZE}, orderBy: [LAST_OCCURRED_AT_DESC, ID_DESC]
      ) {{
        nodes {{ {FIELDS} entity: entityByEntityId {{
          id name oddrn dataSource: dataSourceByDataSourceId {{ id name }}
        }} }}
        pageInfo {{ endCursor }} %s
      }}
    }}"""
    subscription = """subscription { listen(topic: "alerts") {
      relatedNode { ... on Alert { id status severity summary entity: entityByEntityId { name } } }
    } }"""

    def __init__(self, client: Client, sql: asyncpg.Pool) -> None:
        self.client, self._sql = client, sql
        self.tokens, self.reported = [""], 0

    def filter(self, wanted: Filter) -> dict[str, Any]:
        return {name: value for name, value in wanted._asdict().items() if value}

    async def report(self, job: str | None = None) -> None:
        self.reported += 1
        await plain.report(self._sql, job)

    async def until_subscribed(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        """It sends no first frame, but takes its messages in order."""
        await socket.send_json({"type": "ping"})
        await socket.receive_json()


async def set_up(major: int, track: Track) -> tuple[Path, Path, Path]:
    node, home = await installing.from_npm(track.estate.cache, f"postgraphile{major}")
    return node, home, await plain.loaded(track.estate)


def _arguments(major: int, home: Path, url: str, port: int) -> list[str | Path]:
    if major == 5:
        return [home / "serve.mjs", url, str(port), _WORKERS]
    return [
        home / "node_modules" / "postgraphile" / "cli.js",
        *("--plugins", "@graphile/pg-pubsub", "--subscriptions", "--simple-subscriptions"),
        *("--disable-query-log", "--disable-graphiql", "--cluster-workers", _WORKERS),
        *("--connection", url, "--host", "127.0.0.1", "--port", str(port)),
    ]


async def heat(major: int, lane: Lane) -> None:
    (node, home, loaded), port = await set_up(major, lane.track), installing.free_port()
    env = {"NODE_ENV": "production", "GRAPHILE_ENV": "production", "PGOPTIONS": _SESSION}
    async with copied(loaded) as data, plain.database(data) as sql:
        words = [node, *_arguments(major, home, plain.url_of(data), port)]
        async with installing.running(words, port, _PROBE, data / "log", **env) as client:
            # Only one worker need have answered.
            await asyncio.sleep(2)
            peer = _PostGraphile(client, sql)
            pages = Pages(peer, lane.track.seconds)
            await lane.prepare(["pages", "counts", "repeated"], pages.walk)
            for work, step in {
                "pages": pages.varied,
                "repeated": pages.repeated,
                "counts": partial(pages.varied, "totalCount"),
                "fanout": partial(fanout.one_event, peer, fanout.USUAL),
            }.items():
                if work in lane.to_do:
                    await plain.forget_reports(sql)
                    await lane.run(work, step)
