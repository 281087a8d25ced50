"""The real scheduler with the provider. Starting it is slow, so one start serves many stories."""

import asyncio
import textwrap
from collections import Counter

import pytest

from tests.installation import ROOT
from tests.odd import SOURCE, job, oddrn
from tests.openlineage import entity, job_oddrn
from tests.receivers import SlackWebhookReceiver
from tests.test_docs import examples

NAMESPACE = "airflow-prod"
GATED = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.bash import BashSensor
from airflow.sdk import DAG

with DAG("gated"):
    build_report = EmptyOperator(task_id="build_report")
"""


@pytest.fixture
def server(notifying):
    return notifying.server


async def start_with_provider(airflow):
    (exports,) = examples(ROOT / "docs/airflow.md", "sh")
    listed = (await airflow.program.example("sh", f"{exports}env -0")).out.split("\0")
    settings = dict(each.split("=", 1) for each in listed if each.startswith("AIRFLOW__OPENL"))
    await airflow.start(**settings)


class Dag:
    def __init__(self, airflow, admin, name):
        self.airflow, self.admin, self.name = airflow, admin, name
        self._ends = 0

    async def statuses(self, task=None):
        name = job_oddrn(f"{self.name}.{task}" if task else self.name, NAMESPACE)
        found = await entity(self.admin, name, "runs { nodes { status } }")
        return [each["status"] for each in reversed(found["runs"]["nodes"])] if found else []

    async def heard(self, ending):
        """Waits for a run to end, and for the provider's word of it."""
        state = await ending
        self._ends += 1

        async def has_ended():
            return sum(each != "RUNNING" for each in await self.statuses()) == self._ends

        await self.airflow.until(has_ended)
        return state

    async def run(self, **conf):
        self.run_id = await self.airflow.trigger(self.name, **conf)
        return await self.heard(self.airflow.ended(self.name, self.run_id))

    async def rerun(self, **options):
        return await self.heard(self.airflow.rerun(self.name, self.run_id, **options))

    async def alerts(self, **wanted):
        selection = "entity { name } occurrenceCount incident { rootCause { entity { name } } }"
        found = await self.admin.alerts(selection=selection, **wanted)
        return {
            name: each
            for each in found
            if (name := each["entity"]["name"]).partition(".")[0] == self.name
        }

    async def failing(self):
        return sorted(await self.alerts(statuses=["OPEN"]))

    async def roots(self):
        found = (await self.alerts()).values()
        return [each["incident"]["rootCause"]["entity"]["name"] for each in found]


async def recovers_on_retry(dag):
    assert await dag.run() == "success"
    assert await dag.statuses("load") == ["RETRIED", "SUCCESS"]
    assert await dag.alerts() == {}
    # Of its next two tries, the first fails too.
    assert await dag.rerun(only_failed=False) == "success"
    assert await dag.statuses("load") == ["RETRIED", "SUCCESS"] * 2
    assert await dag.alerts() == {}


async def fails_every_try(dag):
    assert await dag.run() == "failed"
    assert await dag.statuses("load") == ["RETRIED", "RETRIED", "FAILED"]
    assert await dag.roots() == ["fails_every_try.load"] * 2
    assert await dag.rerun() == "failed"
    assert await dag.statuses("load") == ["RETRIED", "RETRIED", "FAILED"] * 2
    assert [each["occurrenceCount"] for each in (await dag.alerts()).values()] == [2, 2]


async def ends_before_retry(dag):
    assert await dag.run() == "failed"
    assert await dag.statuses("load") == ["FAILED"]
    assert await dag.roots() == ["ends_before_retry.load"] * 2


async def daily(dag):
    assert await dag.run(outcome="fail") == "failed"
    assert await dag.heard(dag.airflow.backfill("daily", "2025-01-02")) == "success"
    assert await dag.statuses("load") == ["FAILED", "PARTIAL_SUCCESS"]
    assert await dag.failing() == ["daily", "daily.load"]


async def plain(dag):
    assert await dag.run(outcome="fail once") == "failed"
    failed_id = dag.run_id
    assert await dag.run(outcome="skip") == "success"
    assert await dag.statuses("load") == ["FAILED", "SKIPPED"]
    assert await dag.failing() == ["plain", "plain.load"]
    dag.run_id = failed_id
    assert await dag.rerun() == "success"
    assert await dag.failing() == []


async def branches(dag):
    assert await dag.run(outcome="fail") == "failed"
    assert await dag.run(branch="right") == "success"
    assert await dag.failing() == ["branches.left"]


async def mapped(dag):
    assert await dag.run() == "failed"
    statuses = Counter(await dag.statuses("load_part"))
    assert statuses == {"PARTIAL_SUCCESS": 2, "RETRIED": 1, "FAILED": 1}
    assert await dag.failing() == ["mapped", "mapped.load_part"]
    assert await dag.rerun() == "success"
    assert await dag.failing() == []


async def gated(dag):
    async def orders_were_loaded(status):
        now = dag.admin.server.clock().isoformat()
        run = {"jobOddrn": oddrn("load"), "runId": now, "status": status, "endedAt": now}
        await dag.admin.do("runsReport", input={"dataSourceOddrn": SOURCE, "runs": [run]})

    async def first_answer():
        path = f"/dags/gated/dagRuns/{dag.run_id}/taskInstances/orders_are_safe"
        state = (await dag.airflow.call("GET", path))["state"]
        return state not in (None, "scheduled", "queued", "running") and state

    await dag.admin.ingest(job("load", [], ["orders"]))
    await orders_were_loaded("FAILED")
    dag.run_id = await dag.airflow.trigger("gated")
    assert await dag.airflow.until(first_answer) == "up_for_reschedule"
    await orders_were_loaded("SUCCESS")
    # Clearing spares the test the five minutes until the sensor asks again.
    assert await dag.rerun(only_failed=False) == "success"
    assert await dag.alerts() == {}


async def test_each_way_that_a_task_can_end(airflow, admin, notifying):
    (gate,) = [it for it in examples(ROOT / "docs/impact.md", "python") if "BashSensor" in it]
    (airflow.program.folder / "dags/gated.py").write_text(GATED + textwrap.indent(gate, "    "))
    slack = await notifying.receiver(
        SlackWebhookReceiver(burst=100),
        "slack",
        lambda it: {"slackWebhook": {"url": it.url}},
        isDefault=True,
    )
    await start_with_provider(airflow)

    def tell(*stories):
        dags = (story(Dag(airflow, admin, story.__name__)) for story in stories)
        return asyncio.gather(*dags, return_exceptions=True)

    # These come first, so that no other's message can be merged with theirs.
    outcomes = await tell(recovers_on_retry, fails_every_try)
    await notifying.settle()
    messages = [each["text"] for each in slack.accepted]
    outcomes += await tell(ends_before_retry, daily, plain)
    outcomes += await tell(branches, mapped, gated)
    if failures := list(filter(None, outcomes)):
        raise ExceptionGroup("Some stories went otherwise", failures)
    assert len(messages) == 1, messages
    assert "fails_every_try.load" in messages[0]

    waiting = Dag(airflow, admin, "waits_to_retry")
    waiting.run_id = await airflow.trigger(waiting.name)

    async def is_held():
        return await waiting.statuses("load") == ["RETRIED"]

    await airflow.until(is_held)
    await admin.server.pass_time(minutes=14)
    assert await waiting.failing() == []
    await admin.server.pass_time(minutes=1)
    assert await waiting.failing() == ["waits_to_retry.load"]
    assert await waiting.rerun(only_failed=False) == "success"
    assert await waiting.failing() == []
    assert (await admin.query("{ ingestionProblems { nodes { message } } }"))["nodes"] == []
