"""OpenLineage events, as producers write them."""

from datetime import timedelta

from tests.odd import START

WAREHOUSE = "postgres://db1:5432"


def at(minutes):
    """Counted from an hour before the tests' clock begins."""
    return (START + timedelta(minutes=minutes - 60)).isoformat()


def job_oddrn(name, namespace="etl"):
    return f"//openlineage/namespaces/{namespace}/jobs/{name}"


def table_name(name):
    return f"{WAREHOUSE}/shop.sales.{name}"


def table(name, namespace=WAREHOUSE, **facets):
    return {"namespace": namespace, "name": f"shop.sales.{name}", "facets": facets}


def columns(**types):
    return {"fields": [{"name": name, "type": its_type} for name, its_type in types.items()]}


def parent(name, run_id, namespace="etl"):
    return {"job": {"namespace": namespace, "name": name}, "run": {"runId": run_id}}


def event(kind, job, run_id, minutes, inputs=(), outputs=(), job_facets=None, **run_facets):
    def datasets(given):
        return [table(each) if isinstance(each, str) else each for each in given]

    return {
        "eventType": kind,
        "eventTime": at(minutes),
        "job": {"namespace": "etl", "name": job, "facets": job_facets or {}},
        "run": {"runId": run_id, "facets": run_facets},
        "inputs": datasets(inputs),
        "outputs": datasets(outputs),
    }


def dag(kind, run_id, minutes, run_type="scheduled", **states):
    return event(
        kind,
        "daily",
        run_id,
        minutes,
        job_facets={"jobType": {"integration": "AIRFLOW", "jobType": "DAG"}},
        airflowDagRun={"dagRun": {"run_id": run_id, "run_type": run_type}},
        airflowState={"tasksState": states},
    )


def task(kind, dag_run, minutes, number=1, retries=0, index=None, run_type="scheduled", **settings):
    return event(
        kind,
        "daily.load",
        f"{dag_run}/{number}/{index}",
        minutes,
        job_facets={"jobType": {"integration": "AIRFLOW", "jobType": "TASK"}},
        parent=parent("daily", dag_run),
        airflow={
            "dagRun": {"run_id": dag_run, "run_type": run_type},
            "task": {"retries": retries, **settings},
            "taskInstance": {"try_number": number, "map_index": index},
        },
    )


async def emit(caller, *events, **parameters):
    for each in events:
        reply = await caller.post("/api/v1/lineage", json=each, params=parameters)
        assert (reply.status_code, reply.json().get("problems")) == (200, []), reply.text


async def entity(caller, name, selection="id"):
    document = f"query ($oddrn: String!) {{ entity(oddrn: $oddrn) {{ {selection} }} }}"
    return await caller.query(document, oddrn=name)


async def summaries(caller, **wanted):
    return sorted(each["summary"] for each in await caller.open_alerts(**wanted))


async def near(caller, name, direction, depth=1):
    lineage = f"lineage(direction: {direction}, depth: {depth}) {{ nodes {{ entity {{ name }} }} }}"
    nodes = (await entity(caller, name, lineage))["lineage"]["nodes"]
    return sorted(each["entity"]["name"].removeprefix("shop.sales.") for each in nodes[1:])
