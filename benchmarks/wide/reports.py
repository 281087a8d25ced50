"""One report in each format, aimed at the awkward entities."""

from collections.abc import Callable
from datetime import UTC, datetime
from itertools import count
from uuid import uuid4

from benchmarks.estate import Item, run, table
from benchmarks.wide.shapes import PIPELINES, WAREHOUSE, anomaly, check, dataset, job
from benchmarks.wide.stopwatch import SOME
from benchmarks.wide.visit import ROUNDS, Visit

_Body = Callable[[datetime], object]
_numbers = count()


def validation(at: datetime) -> Item:
    config = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": "c1"}}
    asset = {"datasource_name": "dwh", "data_asset_name": "broad"}
    return {
        "suite_name": "columns",
        "meta": {"active_batch_definition": asset, "validation_time": at},
        "results": [{"success": False, "expectation_config": config}],
    }


def _odd(source: str, item: Callable[[datetime], Item]) -> tuple[str, _Body]:
    return "/ingestion/entities", lambda at: {"data_source_oddrn": source, "items": [item(at)]}


def _run(oddrn: str, status: str) -> tuple[str, _Body]:
    return _odd(PIPELINES, lambda at: run(oddrn, status, at, is_test="/tests/" in oddrn))


def _anomaly(name: str) -> _Body:
    return lambda at: {"alerts": [anomaly(name, str(uuid4()), at)]}


def _new_reader(at: datetime) -> Item:
    name, reads = f"late_{next(_numbers)}", {"inputs": [dataset("hub")]}
    return {"oddrn": job(name), "name": name, "type": "JOB", "data_transformer": reads}


def _openlineage(read: str) -> _Body:
    return lambda at: {
        "eventType": "FAIL",
        "eventTime": at,
        "job": {"namespace": "etl", "name": f"job_{next(_numbers)}"},
        "run": {"runId": uuid4()},
        "inputs": [{"namespace": "postgres://wide", "name": f"dwh.sales.{read}"}],
    }


def _dbt(at: datetime) -> Item:
    name = f"model_{next(_numbers)}"
    node = {
        "id": f"model.dwh.{name}",
        "table": f"dwh.sales.{name}",
        "reads": ["dwh.sales.hub", "dwh.sales.broad"],
        "result": {"invocation_id": uuid4(), "status": "error", "ended_at": at},
    }
    return {"project": "dwh", "adapter": "postgres", "generated_at": at, "nodes": [node]}


def _openmetadata(at: datetime) -> Item:
    stamp = int(at.timestamp() * 1_000)
    result = {"timestamp": stamp, "testCaseStatus": "Failed"}
    return {
        "id": uuid4(),
        "eventType": "entityUpdated",
        "entityType": "testCase",
        "entityFullyQualifiedName": f"pg.dwh.sales.noisy.test_{next(_numbers)}",
        "timestamp": stamp,
        "changeDescription": {"fieldsUpdated": [{"name": "testCaseResult", "newValue": result}]},
    }


def _reports(visit: Visit) -> dict[str, tuple[str, _Body]]:
    shape, on_broad = visit.shape, {"dataset_oddrn": dataset("broad")}
    columns, owned = shape.columns * 9 // 10, {"owner": "platform"}
    narrower = (table(dataset("broad"), columns - n) | owned for n in count(1))
    figures = {f"{dataset('broad')}/columns/c1": {"integer_stats": {"high_value": 1}}}
    rows = {"name": "rows", "metrics": [{"metric_points": [{"gauge_value": {"value": 1}}]}]}
    return {
        "ODD: the chain's end fails again": _run(job(f"step_{shape.links - 1}"), "FAILED"),
        "ODD: the hub's writer fails again": _run(job("load_hub"), "FAILED"),
        "ODD: a reader of the hub fails": _run(job(f"consumer_{shape.storm + 1}"), "FAILED"),
        "ODD: a reader of the hub recovers": _run(job("consumer_2"), "SUCCESS"),
        "ODD: their DAG fails": _run(f"{PIPELINES}/dags/nightly", "FAILED"),
        "ODD: the flapping job fails": _run(job("flapping"), "FAILED"),
        "ODD: a test of the broad table fails": _run(check("unique_1"), "FAILED"),
        "ODD: the hub gets a reader": _odd(PIPELINES, _new_reader),
        "ODD: the broad table, unchanged": _odd(
            WAREHOUSE, lambda _: table(dataset("broad"), columns) | owned
        ),
        "ODD: the broad table loses a column": _odd(WAREHOUSE, lambda _: next(narrower)),
        "ODD: statistics of the broad table": (
            "/ingestion/entities/datasets/stats",
            lambda _: {"items": [{**on_broad, "fields": figures}]},
        ),
        "ODD: metrics of the noisy table": (
            "/ingestion/metrics",
            lambda _: {"items": [{"oddrn": dataset("noisy"), "metric_families": [rows]}]},
        ),
        "ODD: a data source": (
            "/ingestion/datasources",
            lambda _: {"items": [{"oddrn": PIPELINES, "name": f"pipelines {next(_numbers)}"}]},
        ),
        "ODD: a collector's error": (
            "/ingestion/alerts",
            lambda _: {"items": [{"data_source_oddrn": WAREHOUSE, "message": "Timed out"}]},
        ),
        "Alertmanager: the noisy table": ("/ingestion/alert/alertmanager", _anomaly("noisy")),
        "Alertmanager: the hub": ("/ingestion/alert/alertmanager", _anomaly("hub")),
        "Grafana: the chain's head": ("/ingestion/alert/grafana", _anomaly("link_0")),
        "OpenLineage: a job fails below the hub": ("/api/v1/lineage", _openlineage("hub")),
        "OpenLineage: a job fails below the chain": (
            "/api/v1/lineage",
            _openlineage(f"link_{shape.links - 1}"),
        ),
        "dbt: a model fails below the hub": ("/ingestion/dbt", _dbt),
        "Great Expectations: the broad table": (
            "/ingestion/gx",
            lambda at: {"data_source_oddrn": "//gx", "validations": [validation(at) | on_broad]},
        ),
        "OpenMetadata: the noisy table": ("/ingestion/openmetadata", _openmetadata),
        "ODD: the chain's head recovers": _run(job("step_0"), "SUCCESS"),
        "ODD: the hub's writer recovers": _run(job("load_hub"), "SUCCESS"),
    }


async def measure(visit: Visit) -> None:
    mapping = 'prefix: "//openmetadata/table/pg.", replacement: "postgres://wide/"'
    await visit.change("", f"prefixMap({mapping})")
    for name, (path, body) in _reports(visit).items():
        # A second failure or recovery of the same job would be less work than the first.
        rounds = 1 if name.startswith("ODD") and name.endswith(("fails", "recovers")) else ROUNDS
        await visit.settle()
        await visit.http(
            ("Report", name),
            f"POST {path}",
            {"accepted": SOME, "rejected": 0},
            body=lambda body=body: body(datetime.now(UTC)),  # type: ignore[misc]
            rounds=rounds,
        )
