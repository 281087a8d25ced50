"""Each inbound format: one failure a request, and 1,000 reports of which a tenth fail."""

import itertools
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import msgspec

from benchmarks.estate import SOURCES, Item, oddrn, run
from benchmarks.server import Server
from benchmarks.timing import median_ms, per_second, report

_LARGE, _REQUESTS = 1_000, 5
_OPEN = "{ alertCounts(filter: {statuses: [OPEN]}) { all } }"
_COLUMNS = {f"c{n}": "text" for n in range(10)}
_numbers = itertools.count()


class Format(NamedTuple):
    path: str
    # From a number that is new, whether it fails, and the time.
    item: Callable[[int, bool, datetime], Item]
    envelope: Callable[[list[Item]], object] | None


def _odd(n: int, fails: bool, at: datetime) -> Item:
    return run(oddrn("format", n), "FAILED" if fails else "SUCCESS", at)


def _anomaly(n: int, fails: bool, at: datetime) -> Item:
    labels = {"alertname": "RowCount", "entity_oddrn": oddrn("format", n)}
    status = "firing" if fails else "resolved"
    return {"status": status, "labels": labels, "startsAt": at, "fingerprint": str(n)}


def _openlineage(n: int, fails: bool, at: datetime) -> Item:
    fields = [{"name": name, "type": its_type} for name, its_type in _COLUMNS.items()]
    read, written = ({"namespace": "postgres://db", "name": f"d.s.t{it}"} for it in (n // 50, n))
    return {
        "eventType": "FAIL" if fails else "COMPLETE",
        "eventTime": at,
        "job": {"namespace": "etl", "name": f"job{n}"},
        "run": {"runId": str(n)},
        "inputs": [read],
        "outputs": [{**written, "facets": {"schema": {"fields": fields}}}],
    }


def _dbt(n: int, fails: bool, at: datetime) -> Item:
    result = {"invocation_id": str(n), "status": "error" if fails else "success", "ended_at": at}
    tables = {"table": f"shop.s.m{n}", "reads": [f"shop.s.m{n // 50}"]}
    catalog = {"at": at, "columns": _COLUMNS}
    return {"id": f"model.shop.m{n}", **tables, "catalog": catalog, "result": result}


def _dbt_project(nodes: list[Item]) -> Item:
    at = datetime.now(UTC)
    return {"project": "shop", "adapter": "postgres", "generated_at": at, "nodes": nodes}


def _expectation(n: int, fails: bool, at: datetime) -> Item:
    config = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": f"c{n % 10}"}}
    figures = {"element_count": 200, "unexpected_count": 2 * fails}
    asset = {"datasource_name": "shop", "data_asset_name": f"t{n // 10}"}
    return {
        "suite_name": "nightly",
        "meta": {"active_batch_definition": asset, "validation_time": at},
        "results": [{"success": not fails, "expectation_config": config, "result": figures}],
    }


def _openmetadata(n: int, fails: bool, at: datetime) -> Item:
    stamp = int(at.timestamp() * 1_000)
    result = {"timestamp": stamp, "testCaseStatus": "Failed" if fails else "Success"}
    return {
        "id": str(n),
        "eventType": "entityUpdated",
        "entityType": "testCase",
        "entityFullyQualifiedName": f"pg.shop.sales.t{n}.has_rows",
        "timestamp": stamp,
        "changeDescription": {"fieldsUpdated": [{"name": "testCaseResult", "newValue": result}]},
    }


def _under(key: str) -> Callable[[list[Item]], Item]:
    return lambda items: {"data_source_oddrn": SOURCES[0], key: items}


FORMATS = {
    "ODD": Format("/ingestion/entities", _odd, _under("items")),
    "Alertmanager": Format("/ingestion/alert/alertmanager", _anomaly, _under("alerts")),
    "Grafana": Format("/ingestion/alert/grafana", _anomaly, _under("alerts")),
    "OpenLineage": Format("/api/v1/lineage", _openlineage, None),
    "OpenLineage, batch path": Format("/api/v1/lineage/batch", _openlineage, list),
    "dbt": Format("/ingestion/dbt", _dbt, _dbt_project),
    "Great Expectations": Format("/ingestion/gx", _expectation, _under("validations")),
    "OpenMetadata": Format("/ingestion/openmetadata", _openmetadata, None),
}


def _body(its: Format, size: int, first: int) -> bytes:
    items = [
        its.item(next(_numbers), n % 10 == 0, datetime.now(UTC)) for n in range(first, first + size)
    ]
    return msgspec.json.encode(its.envelope(items) if its.envelope else items[0])


async def _open_count(server: Server) -> int:
    return (await server.query(_OPEN))["alertCounts"]["all"]


async def _measure(server: Server, name: str, its: Format) -> None:
    before, small = await _open_count(server), iter([_body(its, 1, 0) for _ in range(100)])
    one = await median_ms(lambda: server.post(its.path, next(small)), 100)
    report(f"{name}: one failure", one, "ms")
    size, clients = (_LARGE, 1) if its.envelope else (1, 16)
    bodies = [_body(its, size, first) for first in range(0, _LARGE * _REQUESTS, size)]
    for label in (f"{size:,} a request, {clients} at a time", "the same again"):
        works = (partial(server.post, its.path, body) for body in bodies)
        report(f"  {label}", size * await per_second(works, clients, seconds=300), "/s")
    assert await _open_count(server) == before + 100 + _LARGE * _REQUESTS // 10


async def measure(server: Server, tokens: list[str], seconds: float) -> None:
    for name, its in FORMATS.items():
        await _measure(server, name, its)
