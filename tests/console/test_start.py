import json
from datetime import UTC, datetime

import pytest
from playwright.async_api import expect

from tests.commands import finished
from tests.console.settings import fill
from tests.harness import Caller
from tests.receivers import SlackWebhookReceiver


@pytest.fixture
def clock():
    """The command dates its runs by the real time."""
    return lambda: datetime.now(UTC)


@pytest.fixture
async def server(start_server):
    return await start_server(outbound_allow="127.0.0.1")


async def test_an_admin_goes_from_an_empty_tocsin_to_a_first_alert(server, browse, terminal):
    tab = await browse(server.admin, "/start")
    await tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    done = tab.get_by_role("img", name="Done")
    await tab.sees("Waiting for the first report")
    await expect(done).to_have_count(0)
    await tab.is_accessible("start-empty")
    await tab.get_by_role("link", name="Skip for now").click()
    await expect(tab.get_by_role("heading", name="Queue")).to_be_visible()
    await tab.go_back()

    await expect(tab.get_by_role("textbox", name="Address")).to_have_value(server.url)
    await tab.button("Save address").click()
    await expect(done).to_have_count(1)

    async def copied(tool):
        await tab.get_by_role("tab", name=tool).click()
        await tab.button("Create a token and show the commands").click()
        await tab.button("Copy the commands").click()
        await expect(tab.button("Copied")).to_be_visible()
        return await tab.evaluate("navigator.clipboard.readText()")

    async def shell(commands):
        started = await terminal.start("-c", commands, program="sh", TOCSIN_URL="", TOCSIN_TOKEN="")
        return await finished(started)

    await tab.choose("Kind", "Email")
    await tab.sees("No mail is sent until the server is started with TOCSIN_SMTP_URL.")
    await tab.choose("Kind", "Slack webhook")
    async with SlackWebhookReceiver() as slack:
        await fill(tab, {"Webhook URL": "hooks"})
        await tab.button("Add channel").click()
        await expect(tab.section("Add a default channel").get_by_role("alert")).to_be_visible()
        await fill(tab, {"Webhook URL": slack.url})
        await tab.button("Add channel").click()
        await tab.button("Send a test").click()
        await tab.sees("The test was delivered.")
        await expect(done).to_have_count(2)

        assert (await copied("dbt")).endswith("\ndbt build\ntocsin push dbt")
        # As on plain HTTP.
        await tab.evaluate("delete Clipboard.prototype.writeText")
        airflow = await copied("Airflow") + '\necho "$AIRFLOW__OPENLINEAGE__TRANSPORT"'
        transport = json.loads((await shell(airflow)).out)
        assert transport["url"] == server.url
        producer = Caller(server, transport["auth"]["apiKey"])
        assert (await producer.post("/api/v1/lineage", json={})).status_code == 400

        assert await shell(await copied("Script")) == (1, "", "Only a trial\n")
        await tab.sees("1 alert is open.")
        await expect(done).to_have_count(4)
        assert "Job trial failed" in json.dumps((await slack.wait_for(2))[1])
    await tab.is_accessible("start-done")

    first, second = await tab.get_by_role("tabpanel").locator("pre").all_inner_texts()
    assert (await shell(f"{first}\n{second}")).code == 0
    assert await server.admin.open_alerts() == []
    await tab.get_by_role("link", name="Go to the queue").click()
    assert tab.page.url == f"{server.url}/alerts"
