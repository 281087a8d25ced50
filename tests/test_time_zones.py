"""The server is in Auckland, its database in Los Angeles, and the reader in Kolkata."""

import json
import re
import time

import pytest

from tests.checking import mailing_list
from tests.commands import Terminal, finished, next_line
from tests.odd import run
from tests.openmetadata import checked

# In Auckland this is on the 5th.
FAILED_AT = "2027-01-04T11:30:00Z"
TIME_WITHOUT_ZONE = re.compile(r"\b\d\d:\d\d(?::\d\d)?+(?! UTC)")


@pytest.fixture
async def abroad(sql, monkeypatch):
    name = await sql.fetchval("SELECT current_database()")
    await sql.execute(f"ALTER DATABASE {name} SET timezone = 'America/Los_Angeles'")
    with monkeypatch.context() as local:
        local.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        yield
    time.tzset()


async def test_every_instant_is_the_same_and_every_time_shown_names_its_zone(
    abroad, notifying, tmp_path
):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    await mailing_list(notifying, isDefault=True)
    failure = run("load", "FAILED", 1)
    failure["data_transformer_run"].update(start_time=None, end_time="2027-01-04T11:30:00")
    reader = Terminal(notifying.server.url, admin.token, tmp_path)
    watch = await reader.start("alerts", "watch", TZ="Asia/Kolkata")
    try:
        await next_line(watch.stderr)
        await admin.ingest(failure)
        assert (await next_line(watch.stdout)).startswith("Jan 04 17:30:00 IST  opened")
    finally:
        watch.terminate()
        await finished(watch)

    (alert,) = await admin.alerts(since="2027-01-04T17:00:00+05:30", until="2027-01-04T11:30:01")
    assert await admin.alerts(since="2027-01-04T03:30:01-08:00") == []
    assert await notifying.mailed() == ["team"]
    exported = json.loads((await admin.get("/export/alerts.jsonl")).text)
    sent = hook.accepted[0]["data"]["alert"]
    assert [alert["openedAt"], exported["openedAt"], sent["opened_at"]] == [FAILED_AT] * 3
    (mail,) = notifying.mails
    assert "Opened: 4 Jan 2027, 11:30 UTC" in mail.text

    await admin.halt("load", "FAILED_JOB")
    await admin.post("/ingestion/openmetadata", json=checked("Failed", 30))
    activity = await admin.query("{ activity { nodes { summary } } }")
    runs = await admin.alerts(selection="test { runs { nodes { name } } }")
    assert runs[0]["test"]["runs"]["nodes"] == [{"name": "2027-01-04 11:30:00 UTC"}]
    assert "until 2027-01-04 13:01 UTC" in json.dumps(activity)
    assert TIME_WITHOUT_ZONE.findall(json.dumps([activity, mail.text])) == []
