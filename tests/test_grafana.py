import copy
from random import Random

import pytest

from tests.odd import SOURCE, anomaly, oddrn, table

PATH = "/ingestion/alert/grafana"
RULES = "//grafana/host/grafana.example:3000/orgs/2/folders/Sales/rules"
ALERTS = """{ alerts(first: 500) { nodes {
  summary status severity occurrenceCount entity { oddrn } incident { id }
  occurrences { nodes { description } }
} } }"""


def firing(rule="Late orders", entity=None, end=None, fingerprint="f1", **labels):
    alert = anomaly(entity, 0, end, fingerprint, alertname=rule, grafana_folder="Sales", **labels)
    return {**alert, "values": {"A": 1234567.0, "B": 0.25, "C": None}, "panelURL": ""}


def group(*alerts):
    address = "https://grafana.example:3000/monitoring/"
    return {"version": "1", "orgId": 2, "externalURL": address, "alerts": list(alerts)}


async def send(caller, *alerts):
    return await caller.post(PATH, json=group(*alerts))


async def listed(caller):
    return (await caller.query(ALERTS))["nodes"][::-1]


async def test_an_alert_needs_no_catalog_and_carries_its_values_and_panel(admin):
    alert = {**firing(severity="critical"), "panelURL": "https://grafana.example/d/x?viewPanel=1"}
    for _ in range(2):
        assert (await send(admin, alert)).json()["accepted"] == 1
    (opened,) = await listed(admin)
    assert opened["summary"] == "Late orders fired: Too few rows"
    assert (opened["severity"], opened["occurrenceCount"]) == ("CRITICAL", 1)
    assert opened["entity"]["oddrn"] == f"{RULES}/Late orders"
    assert opened["occurrences"]["nodes"][0]["description"].splitlines()[2:] == [
        "A = 1234567, B = 0.25",
        "https://grafana.example/d/x?viewPanel=1",
    ]


async def test_a_label_puts_it_on_an_entity(admin):
    await admin.ingest(table("orders"))
    await send(admin, firing(entity="orders"))
    (opened,) = await listed(admin)
    assert opened["summary"] == "Late orders fired on orders: Too few rows"
    assert opened["entity"]["oddrn"] == oddrn("orders")


async def test_the_series_of_one_rule_are_one_incident_and_another_rule_is_another(admin):
    series = [firing(fingerprint=each, region=each) for each in ("eu", "us")]
    await send(admin, *series, firing("5xx/min", fingerprint="other"))
    europe, america, other = [each["incident"]["id"] for each in await listed(admin)]
    assert europe == america != other


@pytest.mark.parametrize(
    ("stand_in", "state"), [("DatasourceNoData", "no data"), ("DatasourceError", "query failed")]
)
async def test_a_rule_that_cannot_be_evaluated_is_named(admin, stand_in, state):
    await send(admin, {**firing(stand_in, rulename="Late orders"), "values": None})
    (opened,) = await listed(admin)
    assert opened["summary"].startswith(f"Late orders ({state}) fired")
    assert opened["entity"]["oddrn"] == f"{RULES}/Late orders"


async def test_resolved_closes_it_once_that_is_turned_on(admin):
    await admin.do("settingsUpdate", input={"resolvesAnomalies": True})
    await send(admin, firing())
    await send(admin, firing(end=5))
    assert [each["status"] for each in await listed(admin)] == ["RESOLVED_AUTOMATICALLY"]


async def test_a_limited_token_reports_only_on_what_it_covers(admin):
    await admin.ingest(table("orders"))
    producer = await admin.new_producer(dataSourceOddrns=[SOURCE])
    reply = (await send(producer, firing(entity="orders"), firing(fingerprint="f2"))).json()
    assert (reply["accepted"], [each["place"] for each in reply["problems"]]) == (1, ["alerts[1]"])


async def test_no_mangled_body_is_a_server_error_or_stored_in_part(admin):
    chance, accepted = Random(7), 0
    junk = [None, "", " ", "\0", "é" * 3000, "://@/", -1, 1e308, 10**30, True, [], {}, {"a": [1]}]
    for number in range(300):
        body = group(firing("DatasourceError", fingerprint=f"f{number}", rulename=f"r{number}"))
        alert = body["alerts"][0]
        place = chance.choice([body, alert, alert["labels"], alert["annotations"], alert["values"]])
        key = chance.choice(sorted(place.keys() - {"fingerprint"}))
        place[key] = copy.deepcopy(chance.choice(junk))
        reply = await admin.post(PATH, json=body)
        assert reply.status_code in (200, 400), (key, reply.text)
        accepted += reply.status_code == 200
    assert 50 < accepted < 250
    assert [each["occurrenceCount"] for each in await listed(admin)] == [1] * accepted
