"""One caller floods a server and ignores Retry-After, while another reports and queries.

Waits are given in the server's CPU time. That is how long they are when it has a core to itself.
"""

import asyncio
import itertools
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.json import encode

from benchmarks.estate import entity_list, oddrn, run, table
from benchmarks.faults.limits import TIME_CAP, Meter, capped_server
from benchmarks.server import ADMIN_TOKEN, Server, headers

_ENTITIES, _GRAPHQL = "/ingestion/entities", "/graphql"
_PAGE = encode({"query": "{ alerts { nodes { id summary entity { name } } } }"})
_ROWS = "alerts(first: 500) { nodes { id summary entity { name } occurrences { nodes { id } } } }"
_COSTLY = encode({"query": "{" + " ".join(f"a{n}: {_ROWS}" for n in range(17)) + "}"})
_USER = 'mutation { userCreate(input: {name: "noisy", role: ADMIN}) { user { id } } }'
_TOKEN = 'mutation ($id: ID!) { userTokenCreate(userId: $id, name: "noisy") { secret } }'
_numbers = itertools.count()


class Flood(NamedTuple):
    name: str
    clients: int
    path: str
    body: Callable[[], bytes]


def _failures(count: int = 1) -> bytes:
    now = datetime.now(UTC)
    return entity_list(run(oddrn("job", next(_numbers)), "FAILED", now) for _ in range(count))


def _floods() -> list[Flood]:
    catalog = entity_list(table(oddrn("table", n)) for n in range(10_000))
    return [
        Flood("No flood", 0, _ENTITIES, _failures),
        Flood("64 clients report", 64, _ENTITIES, _failures),
        Flood("64 clients ask for pages", 64, _GRAPHQL, lambda: _PAGE),
        Flood("3,000 clients report", 3_000, _ENTITIES, _failures),
        Flood("1,000 clients ask for pages", 1_000, _GRAPHQL, lambda: _PAGE),
        Flood("64 clients ask the costliest query", 64, _GRAPHQL, lambda: _COSTLY),
        Flood(f"300 clients send {len(catalog) >> 20} MB each", 300, _ENTITIES, lambda: catalog),
    ]


class _Replies:
    def __init__(self, server: Server, token: str, meter: Meter) -> None:
        self._clock = meter.cpu_seconds
        self.seconds: defaultdict[int, list[float]] = defaultdict(list)
        self._server, self._headers = server, headers(token)

    async def ask_until(
        self, end: float, path: str, body: Callable[[], bytes], pause: float
    ) -> None:
        while time.monotonic() < end:
            began = self._clock()
            async with self._server.http.post(
                self._server.url + path,
                data=body(),
                headers=self._headers,
                timeout=TIME_CAP,
            ) as reply:
                content = await reply.read()
            if reply.status == 200 and b'"errors":' in content:
                raise RuntimeError(content[:500])
            self.seconds[reply.status].append(self._clock() - began)
            await asyncio.sleep(pause)

    def __str__(self) -> str:
        return "; ".join(
            f"{len(times):,} of {status}, median {statistics.median(times) * 1_000:,.0f} ms, "
            f"longest {max(times) * 1_000:,.0f}"
            for status, times in sorted(self.seconds.items())
        )


async def _flood(flood: Flood, seconds: float) -> Counter[int]:
    """Returns the statuses that the quiet caller got."""
    async with capped_server() as server:
        await server.post(_ENTITIES, _failures(1_000))
        user_id = (await server.query(_USER))["userCreate"]["user"]["id"]
        secret = (await server.query(_TOKEN, id=user_id))["userTokenCreate"]["secret"]
        meter, end = Meter(server), time.monotonic() + seconds
        tokens = (secret, ADMIN_TOKEN, ADMIN_TOKEN)
        noisy, reports, pages = (_Replies(server, token, meter) for token in tokens)
        await asyncio.gather(
            reports.ask_until(end, _ENTITIES, _failures, 0.1),
            pages.ask_until(end, _GRAPHQL, lambda: _PAGE, 0.1),
            *(noisy.ask_until(end, flood.path, flood.body, 0) for _ in range(flood.clients)),
        )
        print(f"{flood.name}: memory +{meter.megabytes():.0f} MB")
        print(f"  the flood: {noisy}\n  another's reports: {reports}\n  another's pages: {pages}")
    return Counter([*reports.seconds, *pages.seconds])


async def measure(seconds: float) -> bool:
    """Whether the quiet caller was always served."""
    return all([(await _flood(each, seconds)).keys() == {200} for each in _floods()])
