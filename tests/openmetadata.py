"""Change events, as OpenMetadata's webhook sends them."""

import json
from itertools import count
from uuid import NAMESPACE_URL, uuid5

from tests.odd import START

PATH = "/ingestion/openmetadata"
ORDERS = "pg.shop.sales.orders"
SUITE = f"{ORDERS}.testSuite"
_numbers = count()


def ms(minutes):
    """Counted from an hour before the tests' clock begins."""
    return int(START.timestamp() + (minutes - 60) * 60) * 1000


def uuid(*parts):
    return str(uuid5(NAMESPACE_URL, repr(parts)))


def oddrn(entity_type, fqn):
    return f"//openmetadata/{entity_type}/{fqn}"


def ref(entity_type, fqn):
    name = fqn.rpartition(".")[2]
    return {
        "id": uuid(entity_type, fqn),
        "type": entity_type,
        "name": name,
        "fullyQualifiedName": fqn,
    }


def tag(fqn):
    return {"tagFQN": fqn, "source": "Classification", "labelType": "Manual", "state": "Confirmed"}


def change(name, old=None, new=None):
    key = "fieldsAdded" if old is None else "fieldsDeleted" if new is None else "fieldsUpdated"
    values = {"oldValue": old, "newValue": new}
    return key, {"name": name, **{k: v for k, v in values.items() if v is not None}}


def event(action, entity_type, fqn, minutes, /, *changes, by="ingestion-bot", **fields):
    entity = {k: v for k, v in ref(entity_type, fqn).items() if k != "type"} | fields
    lists = {key: [] for key in ("fieldsAdded", "fieldsUpdated", "fieldsDeleted")}
    for key, each in changes:
        lists[key].append(each)
    return {
        "id": uuid(next(_numbers)),
        "eventType": action,
        "entityType": entity_type,
        "entityId": entity["id"],
        "entityFullyQualifiedName": fqn,
        "userName": by,
        "timestamp": ms(minutes),
        "currentVersion": round(0.1 + minutes / 10, 1),
        "changeDescription": lists,
        "entity": json.dumps({k: v for k, v in entity.items() if v is not None}),
    }


def columns(*names):
    return [{"name": each, "dataType": "INT", "dataTypeDisplay": "integer"} for each in names]


def table(action, minutes, names="ab", *changes, fqn=ORDERS, **fields):
    fields = {"columns": columns(*names), "serviceType": "Postgres", **fields}
    return event(action, "table", fqn, minutes, *changes, **fields)


def dropped(*names):
    return change("columns", old=json.dumps(columns(*names)))


def _result(entity_type, fqn, minutes, field, value, **fields):
    updated = ("fieldsUpdated", {"name": field, "newValue": value})
    return event("entityUpdated", entity_type, fqn, minutes, updated, **fields)


def checked(status, minutes, name="unique_id", on=ORDERS, suites=(), result=None, **fields):
    value = {"timestamp": ms(minutes), "testCaseStatus": status, **(result or {})}
    return _result(
        "testCase",
        f"{on}.id.{name}",
        minutes,
        "testCaseResult",
        value,
        entityLink=f"<#E::table::{on}::columns::id>",
        testDefinition=ref("testDefinition", "columnValuesToBeUnique"),
        testSuite=ref("testSuite", f"{on}.testSuite"),
        testSuites=[{"name": it, "fullyQualifiedName": it} for it in (f"{on}.testSuite", *suites)],
        **fields,
    )


def suite_ran(minutes, *results, suite=SUITE):
    summary = [
        {
            "testCaseName": each["entityFullyQualifiedName"],
            "status": each["changeDescription"]["fieldsUpdated"][0]["newValue"]["testCaseStatus"],
            "timestamp": each["timestamp"],
        }
        for each in results
    ]
    return _result("testSuite", suite, minutes, "testCaseResultSummary", summary)


def piped(status, minutes, **value):
    tasks = [{"name": "load", "executionStatus": status, "endTime": ms(minutes)}]
    value = {"timestamp": ms(minutes - 1), "executionStatus": status, "taskStatus": tasks, **value}
    service = ref("pipelineService", "airflow")
    return _result("pipeline", "airflow.daily", minutes, "pipelineStatus", value, service=service)


def ingested(state, run, minutes, **fields):
    return _result(
        "ingestionPipeline",
        "pg.metadata",
        minutes,
        "pipelineStatus",
        {"runId": run, "pipelineState": state},
        pipelineType="metadata",
        sourceConfig={},
        airflowConfig={},
        service=ref("databaseService", "pg"),
        **fields,
    )


def validated(status, minutes):
    value = {"dataContractFQN": "terms", "timestamp": ms(minutes), "result": "Schema differs"}
    value["contractExecutionStatus"] = status
    target = ref("table", ORDERS)
    return _result("dataContract", "terms", minutes, "dataContractResult", value, entity=target)


def edge(action, minutes, upstream, downstream=ORDERS, **details):
    ends = {"fromEntity": ref("table", upstream), "toEntity": ref("table", downstream)}
    envelope = event(
        f"entityLineage{action}", "lineage", f"{upstream}--upstream-->{downstream}", minutes
    )
    return envelope | {"entity": json.dumps({**ends, "lineageDetails": details})}


def task(action, minutes, *changes, **fields):
    usual = {
        "taskId": "TASK-7",
        "category": "MetadataUpdate",
        "type": "DescriptionUpdate",
        "status": "Open",
        "about": ref("table", ORDERS),
        "createdBy": ref("user", "bo"),
    }
    return event(action, "task", "TASK-7", minutes, *changes, by="bo", **usual | fields)


def thread(action, minutes, message, *posts, **fields):
    fields |= {"name": None, "fullyQualifiedName": None, "about": f"<#E::table::{ORDERS}>"}
    listed = [{"id": uuid(each), "message": each, "from": "bo"} for each in posts]
    return event(action, "THREAD", "t", minutes, by="bo", message=message, posts=listed, **fields)


async def send(caller, *events, **parameters):
    for each in events:
        reply = await caller.post(PATH, json=each, params=parameters)
        assert (reply.status_code, reply.json().get("problems")) == (200, []), reply.text
