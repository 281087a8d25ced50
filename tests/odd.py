"""Payloads in the formats that producers send."""

from datetime import UTC, datetime, timedelta

SOURCE = "//warehouse/host/a"
START = datetime(2027, 1, 4, 12, tzinfo=UTC)


def oddrn(name):
    return name if name.startswith("//") else f"{SOURCE}/{name}"


def at(minutes):
    """A time on the day before the tests' clock starts."""
    return START - timedelta(days=1) + timedelta(minutes=minutes)


def stamp(moment):
    """As the API writes it. A number is passed to `at`."""
    moment = at(moment) if isinstance(moment, int | float) else moment
    return moment.isoformat().replace("+00:00", "Z")


def _entity(name, kind, tags=(), **rest):
    return {
        "oddrn": oddrn(name),
        "name": name.rpartition("/")[2],
        "type": kind,
        "tags": [{"name": tag} for tag in tags],
        **rest,
    }


def column(table_name, name, logical="text", base="TYPE_STRING", is_nullable=True, **rest):
    return {
        "oddrn": f"{oddrn(table_name)}/columns/{name}",
        "name": name,
        "type": {"type": base, "logical_type": logical, "is_nullable": is_nullable},
        **rest,
    }


def table(name, columns=(), **rest):
    fields = [column(name, each) if isinstance(each, str) else each for each in columns]
    return _entity(name, "TABLE", dataset={"field_list": fields}, **rest)


def job(name, inputs=(), outputs=(), kind="JOB", sql=None, **rest):
    links = {"inputs": [*map(oddrn, inputs)], "outputs": [*map(oddrn, outputs)], "sql": sql}
    return _entity(name, kind, data_transformer=links, **rest)


def dashboard(name, inputs=(), **rest):
    return _entity(name, "DASHBOARD", data_consumer={"inputs": [*map(oddrn, inputs)]}, **rest)


def check(name, datasets=(), **rest):
    block = {
        "suite_name": "suite",
        "dataset_list": [*map(oddrn, datasets)],
        "expectation": {"type": "not_null"},
    }
    return _entity(name, "JOB", data_quality_test=block, **rest)


def _run(block, key, name, status, end, start, reason, run_id):
    start = end if start is None else start
    run_id = run_id or stamp(start)
    return {
        "oddrn": f"{oddrn(name)}/runs/{run_id}",
        "name": run_id,
        "type": "JOB_RUN",
        block: {
            key: oddrn(name),
            "status": status,
            "start_time": stamp(start),
            "end_time": None if end is None else stamp(end),
            "status_reason": reason,
        },
    }


def run(name, status, end, start=None, reason=None, run_id=None):
    return _run(
        "data_transformer_run", "transformer_oddrn", name, status, end, start, reason, run_id
    )


def result(name, status, end, start=None, reason=None, run_id=None):
    return _run(
        "data_quality_test_run", "data_quality_test_oddrn", name, status, end, start, reason, run_id
    )


def anomaly(name, start=0, end=None, fingerprint="f1", url="https://prom.example/g", **labels):
    if name:
        labels["entity_oddrn"] = oddrn(name)
    return {
        "status": "firing" if end is None else "resolved",
        "labels": {"alertname": "RowCount", **labels},
        "annotations": {"summary": "Too few rows"},
        "startsAt": stamp(start),
        "endsAt": "0001-01-01T00:00:00Z" if end is None else stamp(end),
        "generatorURL": url,
        "fingerprint": fingerprint,
    }
