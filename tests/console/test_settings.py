from playwright.async_api import expect

from tests import odd
from tests.airflow_api import USER
from tests.console.browsing import MARKUP
from tests.console.settings import act_on, fill, go_to, pick, row, secret_shown, submit
from tests.harness import Caller


async def test_an_admin_manages_access_sources_and_the_installation(polling, browse):
    server, admin = polling.server, polling.admin
    tab = await browse(admin, "/settings/sources")
    await tab.sees("Nothing has reported yet")
    await tab.is_accessible("sources-empty")

    await go_to(tab, "My alerts")
    await tab.sees("You follow no entity")
    await expect(tab.get_by_label("All: as it happens")).to_be_disabled()
    await tab.get_by_role("link", name="Add one to your user").click()
    await tab.button("New user").click()
    await fill(tab, {"Name": "Finance on call", "Email": "finance", "Acts for": "finance"})
    await tab.get_by_role("radio", name="Viewer").check()
    await tab.button("Add user").click()
    await tab.sees("This is not an email address.")
    await tab.is_accessible("user-form")
    await fill(tab, {"Email": "finance@example.com"})
    await tab.button("Add user").click()
    link = await secret_shown(tab)
    invited = await browse(Caller(server, None), link.removeprefix(server.url))
    await invited.sees("You are signed in as Finance on call")
    await act_on(tab, "Finance on call", "Edit")
    await fill(tab, {"Acts for": MARKUP})
    await tab.keyboard.press("Enter")
    await tab.get_by_role("radio", name="Editor").check()
    await submit(tab, "Save")
    await tab.sees("Editor", row(tab, "Finance on call"))
    await tab.shows_markup_as_text()
    await act_on(tab, "Finance on call", "Deactivate")
    await submit(tab, "Deactivate")
    await tab.sees("Deactivated")
    await tab.is_accessible("users")
    await invited.visit("/settings")
    await invited.sees("Sign in to Tocsin")
    await act_on(tab, "Finance on call", "Activate")
    await expect(tab.get_by_text("Deactivated")).to_have_count(0)

    await go_to(tab, "Namespaces")
    await tab.button("New namespace").click()
    await fill(tab, {"Name": "Payroll"})
    await submit(tab, "Add namespace")
    await act_on(tab, "Payroll", "Restrict")
    await pick(tab, "Owners", "finance")
    await submit(tab, "Restrict")
    await tab.sees("Seen by admins and finance")
    await tab.is_accessible("namespaces")

    await go_to(tab, "Tokens")
    await expect(tab.button("Revoke")).to_have_count(0)
    await tab.button("Ingestion token").click()
    await fill(tab, {"Name": "Scheduler", "Sources": odd.SOURCE, "Environment": "staging"})
    await pick(tab, "Namespace", "Payroll")
    await tab.button("Create token").click()
    await tab.sees("Copy it now")
    await tab.is_accessible("token-secret")
    producer = Caller(server, await secret_shown(tab))
    await producer.send(odd.table("salaries"), odd.run(MARKUP, "MAYBE", 1))
    await tab.button("Revoke").click()
    await submit(tab, "Revoke")
    await tab.sees("Revoked", row(tab, "Scheduler"))
    await tab.is_accessible("tokens")
    assert (await producer.send(odd.table("salaries"))).status_code == 401

    await admin.register("//long", MARKUP + "n" * 400, description=MARKUP)
    await go_to(tab, "Sources")
    await tab.sees("In Payroll, which is restricted")
    await tab.sees("Token revoked: 1 failure")
    await tab.sees(MARKUP, tab.section("Ingestion problems"))
    await tab.button("New source").click()
    await fill(tab, {"Name": "Airflow", "ODDRN": "//airflow/host/prod"})
    await submit(tab, "Add source")
    await act_on(tab, "Airflow", "Heartbeat")
    await fill(tab, {"Minutes between reports": "90"})
    await submit(tab, "Save")
    await act_on(tab, "Airflow", "Move to a namespace")
    await pick(tab, "Namespace", "Payroll")
    await submit(tab, "Move")
    await expect(row(tab, "Airflow")).to_contain_text(
        "which is restricted · Expected every 1 h 30 min"
    )
    await tab.button("Poll an Airflow").click()
    await fill(tab, {"Airflow's address": polling.airflow.url, "OpenLineage namespace": "etl"})
    await fill(tab, {"User": USER["username"], "Password": USER["password"]})
    await tab.is_accessible("poll-form")
    await submit(tab, "Start polling")
    await act_on(tab, "etl", "Change the poll")
    await fill(tab, {"Minutes between polls": "5"})
    await submit(tab, "Save")
    await act_on(tab, "etl", "Poll now")
    await tab.sees("every 5 min. It saw 1 DAG")
    await tab.shows_markup_as_text()
    await tab.is_accessible("sources")
    await act_on(tab, "etl", "Stop polling")
    await submit(tab, "Stop polling")
    await expect(row(tab, "etl")).not_to_contain_text("Polls")
    await tab.get_by_role("searchbox").fill("airf")
    await expect(tab.section("Sources").get_by_role("listitem")).to_have_count(1)
    assert tab.page.url.endswith("/settings/sources?q=airf")

    await go_to(tab, "Namespaces")
    await act_on(tab, "Payroll", "Open to all")
    await submit(tab, "Open to all")
    await tab.sees("Seen by every user")

    await go_to(tab, "General")
    await fill(tab, {"Standard deviations": "4.5", "Address": "https://tocsin.example.com"})
    await tab.get_by_label("Watch for overdue jobs").uncheck()
    await admin.do("settingsUpdate", input={"sourceFailureThreshold": 5})
    await tab.button("Save address").click()
    await tab.button("Save settings").click()
    await tab.sees("The settings are saved.")
    await expect(tab.get_by_label("Failures before a source alerts")).to_have_value("5")
    await tab.button("Pause", row(tab, "staging")).click()
    await submit(tab, "Pause")
    await tab.button("Resume", row(tab, "dev")).click()
    await submit(tab, "Resume")
    await tab.button("New mapping").click()
    mapping = {"prefix": "postgres://pooler:6432/", "replacement": "postgres://db1/"}
    await fill(
        tab,
        {"Names that begin with": mapping["prefix"], "Are also known with": mapping["replacement"]},
    )
    await submit(tab, "Map and merge")
    await tab.sees("Also known with postgres://db1/")
    await tab.is_accessible("general")
    saved = await admin.query("""{
      settings { baseUrl durationDeviations watchesOverdue sourceFailureThreshold }
      environments { name isPaused }
    }""")
    assert list(saved["settings"].values()) == ["https://tocsin.example.com", 4.5, False, 5]
    paused = [each["name"] for each in saved["environments"] if each["isPaused"]]
    assert paused == ["ci", "local", "staging", "test"]
    await tab.button("Remove").click()
    await submit(tab, "Remove")
    await expect(tab.get_by_text(mapping["prefix"])).to_have_count(0)
