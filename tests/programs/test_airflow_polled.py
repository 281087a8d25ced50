"""The real REST API, with no provider, read by a viewer in pages of two."""

import pytest

from tests.installation import ROOT
from tests.openlineage import entity, job_oddrn
from tests.test_docs import examples

PAGE = ROOT / "docs/airflow.md"
STATE = "dataSource { health { failure } airflowPoll { error version dagCount runCount } }"


@pytest.fixture
def server(notifying):
    return notifying.server


async def test_polls_follow_failures_backfills_and_reruns(airflow, admin):
    async def set_up(password):
        (document,) = examples(PAGE, "gql")
        document = document.replace("https://airflow.example.com", airflow.url)
        payload = await admin.query(document.replace("PASSWORD", password))
        assert payload["userErrors"] == []
        return payload["dataSource"]["id"]

    async def poll():
        found = await admin.do("airflowPollNow", STATE, dataSourceId=source_id)
        return found["health"] | found["airflowPoll"]

    await airflow.start(AIRFLOW__API__MAXIMUM_PAGE_LIMIT="2")
    failed_id = await airflow.trigger("plain", outcome="fail once")
    assert await airflow.run("daily", outcome="fail") == "failed"
    assert await airflow.run("branches", outcome="fail") == "failed"
    assert await airflow.ended("plain", failed_id) == "failed"
    await airflow.call("PATCH", "/dags/branches", is_paused=True)

    source_id = await set_up("wrong")
    assert (await poll())["failure"] == "AUTH_FAILED"
    await set_up(airflow.passwords["tocsin"])
    assert await poll() == {
        "failure": None,
        "error": None,
        "version": 3,
        "dagCount": (await airflow.call("GET", "/dags"))["total_entries"],
        "runCount": 2,
    }
    assert await admin.open_on() == ["daily", "plain"]
    plain = job_oddrn("plain", "airflow-prod")
    assert await entity(admin, plain, "owners { name } tags { name }") == {
        "owners": [{"name": "data-platform"}],
        "tags": [{"name": "shop"}],
    }

    assert await airflow.backfill("daily", "2025-01-02") == "success"
    assert await airflow.rerun("plain", failed_id) == "success"
    assert (await poll())["runCount"] == 3
    assert await admin.open_on() == ["daily"]
    runs = (await entity(admin, plain, "runs { nodes { name status } }"))["runs"]["nodes"]
    assert runs == [{"name": failed_id, "status": each} for each in ("SUCCESS", "FAILED")]

    for token, failure in (("no.such.token", "AUTH_FAILED"), (airflow.token, None)):
        given = {"namespace": "airflow-prod", "url": airflow.url, "credentials": {"token": token}}
        await admin.do("airflowPollSet", input=given)
        assert (await poll())["failure"] == failure
    (shown,) = (await admin.query(*examples(PAGE, "graphql")))["nodes"]
    assert (shown["name"], shown["airflowPoll"]["error"]) == ("airflow-prod", None)
