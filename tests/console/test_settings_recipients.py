from playwright.async_api import expect

from tests import odd
from tests.console.browsing import MARKUP
from tests.console.settings import act_on, fill, go_to, secret_shown, submit
from tests.harness import Caller

HEADER = "Entity,Type,Recipient,Scopes,Minimum drop\n"


async def test_recipients_are_imported_and_a_user_changes_their_own(notifying, browse):
    admin = notifying.admin
    analyst = await notifying.person("analyst", owners=["finance"])
    await admin.ingest(odd.table("orders"), {**odd.table("refunds"), "name": MARKUP})
    tab = await browse(admin, "/settings/recipients")
    await tab.sees("No recipients")
    await tab.is_accessible("recipients-empty")

    async def choose_file(rows):
        file = {"name": "people.csv", "mimeType": "text/csv", "buffer": (HEADER + rows).encode()}
        await tab.locator("input[type=file]").set_input_files(file)

    async def recipients():
        found = await admin.query("{ allRecipients { nodes { name scopes minimumDrop } } }")
        return sorted(tuple(each.values()) for each in found["nodes"])

    await choose_file("orders,user,analyst,FAILURE,\n<b>gone</b>,user,analyst,FAILURE,\n")
    await tab.sees("Nothing was imported: the file has 1 problem.")
    await expect(tab.get_by_role("row").last).to_contain_text("3There is no entity")
    await tab.sees("<b>gone</b>")
    await tab.is_accessible("recipients-problems")
    await choose_file(
        "orders,user,analyst,FAILURE,\norders,email,finance@example.com,QUALITY,2.5\n"
        f"{odd.oddrn('refunds')},user,analyst,CHANGE,\n"
    )
    await tab.sees("Importing it gives: 3 added, 0 changed")
    assert await recipients() == []
    await tab.button("Import").click()
    await tab.shows_markup_as_text()
    await tab.is_accessible("recipients")
    async with tab.expect_download() as download:
        await tab.get_by_role("link", name="Export CSV").click()
    assert "finance@example.com" in (await (await download.value).path()).read_text()

    tab = await browse(analyst, "/settings")
    links = tab.get_by_role("navigation", name="Settings").get_by_role("link")
    await expect(links).to_have_text(["My alerts", "Tokens"])
    await tab.get_by_label("Upstream: as it happens").check()
    await tab.get_by_role("combobox", name="Upstream: daily digest").click()
    await tab.get_by_role("option", name="Digest at 07:00 UTC").click()
    await act_on(tab, "orders", "Change scopes")
    await tab.get_by_role("checkbox", name="Quality").check()
    await fill(tab, {"Minimum drop": "5"})
    await submit(tab, "Save")
    await tab.sees("Quality drops ≥ 5%")
    await tab.shows_markup_as_text()
    await tab.is_accessible("my-alerts")
    await act_on(tab, MARKUP, "Stop following")
    await submit(tab, "Stop following")
    assert await recipients() == [
        ("analyst", ["FAILURE", "QUALITY"], 5),
        ("finance@example.com", ["QUALITY"], 2.5),
    ]
    followed = await analyst.query("{ followedViews { view isLive digestHour } }")
    assert followed == [{"view": "UPSTREAM", "isLive": True, "digestHour": 7}]

    await go_to(tab, "Tokens")
    await tab.button("Personal token").click()
    await fill(tab, {"Name": "Laptop"})
    await tab.button("Create token").click()
    laptop = Caller(notifying.server, await secret_shown(tab))
    assert await laptop.query("{ viewer { name } }") == {"name": "analyst"}
    await expect(tab.get_by_role("listitem")).to_have_count(2)
    await expect(tab.button("Ingestion token")).to_have_count(0)
    await tab.visit("/settings/channels")
    await tab.sees("This section is for admins")
    await tab.visit("/start")
    await tab.sees("An admin sets Tocsin up")
