"""Setting up the poll of a mock Airflow, and letting it come round."""

import pytest

from tests.airflow_api import USER, MockAirflow
from tests.openlineage import entity, job_oddrn

STATE = "airflowPoll { error version dagCount runCount } health { failureCount failure }"


class Polling:
    def __init__(self, server, airflow):
        self.server, self.admin, self.airflow = server, server.admin, airflow

    def settings(self, **changes):
        return {"namespace": "etl", "url": self.airflow.url, "credentials": USER} | changes

    async def set_up(self, **changes):
        given = self.settings(**changes)
        self.id = (await self.admin.do("airflowPollSet", "dataSource { id }", input=given))["id"]
        return await self.after()

    async def after(self, **time_to_pass):
        """The poll's state and the source's health, once any poll that is due has ended."""
        await self.server.pass_time(**time_to_pass)
        await self.server.service.poller.run_once()
        found = await self.admin.node(self.id, "DataSource", STATE)
        return (found["airflowPoll"] or {}) | found["health"]

    async def next(self):
        return await self.after(minutes=10)

    async def statuses(self, dag_id):
        found = await entity(self.admin, job_oddrn(dag_id), "runs { nodes { status } }")
        return [each["status"] for each in reversed(found["runs"]["nodes"])]

    async def problems(self):
        listed = "{ ingestionProblems { nodes { message count } } }"
        return (await self.admin.query(listed))["nodes"]


@pytest.fixture
async def polling(notifying):
    async with MockAirflow(notifying.server.clock) as airflow:
        airflow.dag("daily")
        yield Polling(notifying.server, airflow)
