from contextlib import AsyncExitStack

from playwright.async_api import expect

from tests.console.browsing import MARKUP
from tests.console.settings import act_on, fill, go_to, pick, row, secret_shown, submit
from tests.odd import START, run
from tests.receivers import PagerDutyReceiver, SlackApiReceiver, TeamsReceiver, WebhookReceiver

OPTIONS = """minimumSeverity showsOwners showsExampleValues downstreamDepth isPaused
    owners { name } clearedNamespaces { name } escalation { afterMinutes channel { name } }"""


async def begin_channel(tab, kind, fields):
    await tab.button("New channel").click()
    await tab.choose("Kind", kind)
    await fill(tab, fields)


async def send_test(tab, name, outcome="The test was delivered."):
    await tab.button("Send a test", row(tab, name)).click()
    await tab.sees(outcome, row(tab, name))
    await tab.button("Dismiss", row(tab, name)).click()


async def test_each_kind_of_channel_is_set_up_and_tested(notifying, browse):
    admin = notifying.admin
    await admin.restrict("//payroll", name="Payroll")
    tab = await browse(admin, "/settings")
    await tab.sees("No channels yet")
    await tab.is_accessible("channels-empty")

    async with AsyncExitStack() as stack:
        kinds = (PagerDutyReceiver, SlackApiReceiver, TeamsReceiver)
        pager, slack, teams = [await stack.enter_async_context(each()) for each in kinds]
        fields = {"Name": "Pager", "Integration key": pager.routing_key, "Events URL": pager.url}
        await begin_channel(tab, "PagerDuty", fields)
        await submit(tab, "Add channel")
        await send_test(tab, "Pager")
        await tab.sees("No default channel is active")

        fields = {"Bot token": "xoxb-old", "Slack channel": slack.channel, "API URL": slack.url}
        await begin_channel(tab, "Slack bot", {"Name": "Data alerts", **fields})
        await submit(tab, "Add channel")
        await send_test(tab, "Data alerts", "The test failed: Credentials refused.")
        await act_on(tab, "Data alerts", "Edit")
        await tab.get_by_label("Replace the destination").check()
        await fill(tab, {**fields, "Bot token": slack.token})
        await submit(tab, "Save")
        await send_test(tab, "Data alerts")

        await begin_channel(tab, "Microsoft Teams", {"Name": "pager", "Workflow URL": teams.url})
        await tab.button("Add a mention").click()
        await fill(tab, {"Name of mention 1": "On call", "Id of mention 1": "oncall@example.com"})
        await tab.get_by_role("combobox", name="Owners").fill("finance")
        await tab.keyboard.press("Enter")
        await tab.choose("Severity", "Critical only")
        await pick(tab, "Cleared namespaces", "Payroll")
        await tab.get_by_label("Name owners and users").uncheck()
        await tab.get_by_label("Show example values").check()
        await fill(tab, {"Downstream hops": "3"})
        await tab.button("Add channel").click()
        await tab.sees("Another channel has this name.")
        await expect(tab.dialog.get_by_role("textbox").first).to_be_focused()
        await tab.is_accessible("channel-form")
        await fill(tab, {"Name": "Finance"})
        await submit(tab, "Add channel")
        await act_on(tab, "Finance", "Escalation")
        await tab.choose("Escalate to", "Pager")
        await submit(tab, "Save")
        # An edit keeps the destination, and what someone else changed meanwhile.
        await act_on(tab, "Finance", "Edit")
        await expect(tab.get_by_label("Show example values")).to_be_checked()
        finance = (await admin.named("channels"))["Finance"]
        await admin.do("channelUpdate", id=finance, input={"showsExampleValues": False})
        await fill(tab, {"Downstream hops": "4"})
        await submit(tab, "Save")
        await send_test(tab, "Finance")

        unsigned = await stack.enter_async_context(WebhookReceiver(misbehave=lambda _: 200))
        await begin_channel(tab, "ODD webhook", {"Name": "Catalog", "URL": unsigned.url})
        await submit(tab, "Add channel")
        await send_test(tab, "Catalog")
        assert "webhook-signature" not in unsigned.requests[0].headers

    await begin_channel(tab, "Email", {"Name": "On call", "Addresses": "oncall@example.com"})
    await tab.get_by_label("Default channel").check()
    await submit(tab, "Add channel")
    await send_test(tab, "On call")
    assert [each.recipients for each in notifying.mail.accepted] == [["oncall@example.com"]]
    await act_on(tab, "Finance", "Pause")
    await submit(tab, "Pause")
    await tab.sees("Paused", row(tab, "Finance"))
    await tab.is_accessible("channels")
    found = await admin.query(f'{{ channels(search: "finance") {{ nodes {{ {OPTIONS} }} }} }}')
    assert found["nodes"] == [
        {
            "minimumSeverity": "CRITICAL",
            "showsOwners": False,
            "showsExampleValues": False,
            "downstreamDepth": 4,
            "isPaused": True,
            "owners": [{"name": "finance"}],
            "clearedNamespaces": [{"name": "Payroll"}],
            "escalation": {"afterMinutes": 15, "channel": {"name": "Pager"}},
        }
    ]


async def test_a_webhook_fails_and_what_it_missed_is_sent_again(notifying, browse):
    tab = await browse(notifying.admin, "/settings/deliveries")
    await tab.sees("Nothing has been sent")
    await go_to(tab, "Channels")
    async with WebhookReceiver() as hook:
        await begin_channel(tab, "Webhook", {"Name": "Tickets", "URL": hook.url})
        await tab.get_by_label("Default channel").check()
        await tab.button("Add channel").click()
        first_secret = await secret_shown(tab)
        # The receiver has not been given the secret, so it refuses these.
        await notifying.admin.ingest(
            run("load_orders", "FAILED", START, reason=MARKUP),
            run("sync_customers", "FAILED", START, reason="Connection refused"),
        )
        await notifying.settle(minutes=1)
        await act_on(tab, "Tickets", "Rotate the secret")
        await tab.button("Rotate").click()
        hook.secret = await secret_shown(tab)
        assert hook.secret != first_secret
        await tab.sees("Credentials refused, starting")
        await tab.is_accessible("channels-failing")

        await tab.get_by_role("link", name="Credentials refused").click()
        await expect(tab.get_by_role("combobox", name="Channel")).to_have_value("Tickets")
        await tab.shows_markup_as_text()
        orders = tab.get_by_role("listitem").filter(has_text="load_orders")
        await tab.button("1 attempt", orders).click()
        await tab.sees("Attempt 1, 4 Jan 2027, 12:0")
        await tab.is_accessible("deliveries")
        await tab.button("Send again", orders).click()
        await submit(tab, "Send again")
        assert await notifying.told(hook, minutes=1) == [("alert.opened", "load_orders")]
        await tab.get_by_role("radiogroup").get_by_text("Failed").click()
        await expect(tab.get_by_role("listitem")).to_contain_text(["sync_customers"])
        await expect(orders).to_have_count(0)
        await tab.button("Send all failed again").click()
        await submit(tab, "Send again")
        assert await notifying.told(hook, minutes=1) == [("alert.opened", "sync_customers")]
        await tab.sees("Nothing matches")

    await go_to(tab, "Channels")
    await tab.sees("Healthy")
    await act_on(tab, "Tickets", "Delete")
    await submit(tab, "Delete")
    await tab.sees("No channels yet")
