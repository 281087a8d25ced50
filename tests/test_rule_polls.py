"""A poll that is reported again fires no rule again."""

import pytest

from tests.odd import SOURCE
from tests.rules import add_rule, heard, on


@pytest.fixture
async def polled(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    await admin.register(SOURCE, "db")
    await add_rule(admin, "INGESTION_PIPELINE", hook, **on("QUEUED", "RUNNING", "FAILED"))

    async def report(*polls):
        for each in polls:
            await admin.do("pollReport", input={"dataSourceOddrn": SOURCE, **each})
        return [each.split()[4].rstrip(":") for each in await heard(notifying, hook)]

    return report


QUEUED, RUNNING, FAILED = {"status": "QUEUED"}, {"status": "RUNNING"}, {"isSuccess": False}


async def test_an_unfinished_status_is_told_once_until_another_follows(polled):
    assert await polled(QUEUED, QUEUED) == ["is"]
    assert await polled(RUNNING, RUNNING, FAILED, FAILED) == ["is", "failed", "failed"]
    assert await polled(RUNNING) == ["is"]


async def test_a_poll_with_an_id_counts_once_and_never_goes_back(notifying, polled):
    first, second = {"pollId": "1"}, {"pollId": "2"}
    assert await polled(*[FAILED | first] * 3, RUNNING | first) == ["failed"]
    assert await notifying.admin.open_alerts() == []
    assert await polled(FAILED | second, FAILED | first) == ["failed"]
