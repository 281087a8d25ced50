"""Each limit, passed by far, and each kind of input at ten times its usual size.

The server runs under a cap on memory, and each request under a cap on time.
"""

import asyncio
import gzip
import io
import resource
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import aiohttp
from msgspec.json import encode

from benchmarks.estate import SOURCES, entity_list, oddrn, run, table
from benchmarks.faults.crowds import CROWDS
from benchmarks.server import ADMIN_TOKEN, Server, headers, started

MEMORY_CAP_MB = 1_536
TIME_CAP = aiohttp.ClientTimeout(total=240)
_MB = 2**20
_ENTITIES, _GRAPHQL = "/ingestion/entities", "/graphql"
_RUNS = "mutation ($input: RunsReportInput!) { runsReport(input: $input) { acceptedCount } }"


class Trial(NamedTuple):
    name: str
    path: str
    body: Callable[[], bytes]
    # The status, and words of the reply.
    status: int = 200
    words: str = ""
    is_gzip: bool = False


def _document(text: str, **variables: object) -> Callable[[], bytes]:
    return lambda: encode({"query": text, "variables": variables})


def _items(text: bytes) -> bytes:
    return b'{"data_source_oddrn": "%s", "items": [%s]}' % (SOURCES[0].encode(), text)


def _failures(name: str, count: int, reason: str = "Out of memory") -> bytes:
    now = datetime.now(UTC)
    return entity_list(run(oddrn(name, n), "FAILED", now, reason=reason) for n in range(count))


def _nested(levels: int) -> bytes:
    metadata = b'{"a":' * levels + b"1" + b"}" * levels
    return _items(
        b'{"oddrn":"//a/b","name":"b","type":"JOB","metadata":[{"metadata":%s}]}' % metadata
    )


def _runs_by_graphql(name: str, count: int) -> bytes:
    ran = {"runId": "1", "status": "FAILED", "endedAt": datetime.now(UTC)}
    runs = [{"jobOddrn": oddrn(name, n), **ran} for n in range(count)]
    return _document(_RUNS, input={"dataSourceOddrn": SOURCES[0], "runs": runs})()


def _aliases(count: int) -> Callable[[], bytes]:
    return _document(
        "{" + " ".join(f"a{n}: alerts {{ nodes {{ id }} }}" for n in range(count)) + "}"
    )


def _page(size: int) -> Callable[[], bytes]:
    selection = "id summary entity { name } occurrences { nodes { description } }"
    return _document(f"{{ alerts(first: {size}) {{ nodes {{ {selection} }} }} }}")


def _refused(name: str, body: Callable[[], bytes], words: str) -> Trial:
    return Trial(name, _GRAPHQL, body, 200, words)


PAST_THE_LIMITS = [
    Trial("A body of 128 MB", _ENTITIES, lambda: b" " * 128 * _MB, 413, "64 MB"),
    Trial(
        "1 MB of gzip that inflates to 1 GB",
        _ENTITIES,
        lambda: gzip.compress(b" " * 8 * _MB) * 128,
        413,
        "64 MB",
        is_gzip=True,
    ),
    Trial("30,000,000 values", _ENTITIES, lambda: _items(b"1," * 30_000_000 + b"1"), 413, "values"),
    Trial("3,900,000 items", _ENTITIES, lambda: _items(b"1," * 3_900_000 + b"1"), 413, "items"),
    Trial("250,000 bad items", _ENTITIES, lambda: _items(b"1," * 249_999 + b"1"), 400, "Nothing"),
    Trial("Metadata nested 640 deep", _ENTITIES, lambda: _nested(640), 400, "64"),
    Trial("A body nested 1,000,000 deep", _ENTITIES, lambda: _nested(1_000_000), 400, "64"),
    Trial("A message of 60 MB", _ENTITIES, lambda: _failures("long", 1, "word " * 12 * _MB)),
    Trial("An ODDRN of 4 MB", _ENTITIES, lambda: _failures("a" * 2 * _MB, 1), 400, "2,000"),
    _refused("A document of 10 MB", _document("{ __typename }" + " " * 10 * _MB), "100,000"),
    _refused("A document of 40,000 tokens", _document("{" + " a" * 40_000 + "}"), "tokens"),
    _refused("One field 2,400 times", _document("{" + "viewer { id } " * 2_400 + "}"), "errors"),
    _refused(
        "A query 150 deep",
        _document('{ entity(oddrn: "a") {' + " parent {" * 148 + " id" + " }" * 150),
        "is 15",
    ),
    _refused(
        "A query that costs 125,000,000",
        _document(
            "{ entities(first: 500) { nodes { alerts(first: 500) { nodes {"
            " occurrences(first: 500) { nodes { id } } } } } } }"
        ),
        "cost",
    ),
    _refused("1,000 aliases", _aliases(1_000), "aliases"),
    _refused("Variables of 200,000 runs", lambda: _runs_by_graphql("many", 200_000), "cost"),
]

# Each with its usual size.
_USUAL: dict[str, tuple[int, str, Callable[[int], bytes]]] = {
    "failures in a request": (1_000, _ENTITIES, lambda n: _failures(f"job{n}", n)),
    "tables in a request": (
        1_000,
        _ENTITIES,
        lambda n: entity_list(table(oddrn(f"table{n}", each)) for each in range(n)),
    ),
    "columns of a table": (2_000, _ENTITIES, lambda n: entity_list([table(oddrn("wide", n), n)])),
    "characters in each of 100 messages": (
        13_000,
        _ENTITIES,
        lambda n: _failures(f"wordy{n}", 100, "word " * (n // 5)),
    ),
    "runs in a mutation": (1_000, _GRAPHQL, lambda n: _runs_by_graphql(f"script{n}", n)),
    "alerts in a page": (50, _GRAPHQL, lambda n: _page(n)()),
    "aliased pages": (25, _GRAPHQL, lambda n: _aliases(n)()),
}


def at_ten_times() -> Iterator[Trial]:
    for what, (usual, path, body) in _USUAL.items():
        words = '"rejected":0' if path == _ENTITIES else '{"data":{'
        for size in (usual, usual * 10):
            yield Trial(f"{size:,} {what}", path, partial(body, size), 200, words)


@asynccontextmanager
async def capped_server() -> AsyncIterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        async with started(Path(folder)) as server:
            resource.prlimit(server.pid, resource.RLIMIT_DATA, (MEMORY_CAP_MB * _MB,) * 2)
            yield server


class Meter:
    """What the server has used since this was made."""

    def __init__(self, server: Server) -> None:
        self._proc = Path(f"/proc/{server.pid}")
        # This sets the peak back to the present.
        (self._proc / "clear_refs").write_text("5")
        # What clock_getcpuclockid gives on Linux. /proc counts only in hundredths of a second.
        self._clock = ~server.pid << 3 | 2
        self._megabytes, self._began = server.megabytes(), time.clock_gettime(self._clock)

    def cpu_seconds(self) -> float:
        return time.clock_gettime(self._clock) - self._began

    def megabytes(self) -> float:
        peak = (self._proc / "status").read_text().partition("VmHWM:")[2].split()[0]
        return max(int(peak) / 1024 - self._megabytes, 0)


async def _is_answered_as_due(trial: Trial, server: Server) -> bool:
    sent = headers(ADMIN_TOKEN) | ({"Content-Encoding": "gzip"} if trial.is_gzip else {})
    body = io.BytesIO(trial.body())
    async with server.http.post(server.url + trial.path, data=body, headers=sent) as reply:
        return reply.status == trial.status and trial.words in await reply.text()


async def measure() -> bool:
    """Whether each got the reply that is due."""
    outcomes = []
    for trials, crowds in ((PAST_THE_LIMITS, CROWDS), (at_ten_times(), {})):
        tries = {each.name: partial(_is_answered_as_due, each) for each in trials} | crowds
        async with capped_server() as server:
            for name, attempt in tries.items():
                meter = Meter(server)
                outcomes.append(await asyncio.wait_for(attempt(server), TIME_CAP.total))
                print(
                    f"{name:<48}{meter.cpu_seconds():>8.3f} s of CPU{meter.megabytes():>+8.0f} MB"
                    f"{'' if outcomes[-1] else '  NOT THE REPLY THAT IS DUE'}",
                    flush=True,
                )
    return all(outcomes)
