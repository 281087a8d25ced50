from playwright.async_api import expect

from tests.checking import PASS, failed, in_suite, ran
from tests.console.browsing import MARKUP, PHONE
from tests.console.shop import (
    LOG_URL,
    RUNBOOK_URL,
    alert_on,
    break_the_load,
    open_shop,
    orders,
    planted,
    report,
    run_hourly,
)
from tests.impact import silence
from tests.odd import anomaly, check, job, table
from tests.recipient_rows import row, set_rows


async def pick(tab, item):
    await tab.button("More actions").click()
    await tab.get_by_role("menuitem", name=item).click()


async def test_two_people_work_an_incident_and_see_each_other(notifying, browse):
    admin = notifying.admin
    await open_shop(admin)
    await notifying.webhook("Data on call", isDefault=True)
    await notifying.webhook("Leadership", isDefault=True, minimumSeverity="CRITICAL")
    first, second = await notifying.person("on-call"), await admin.new_user("data lead")
    await break_the_load(admin)
    await report(admin, "load_stock", "FAILED", reason="Timed out")
    await notifying.settle(minutes=1)
    path = f"/incidents/{(await alert_on(admin, 'load_orders'))['incident']['id']}"
    tab, other = await browse(first, path), await browse(second, path)

    await tab.set_viewport_size(PHONE)
    steps = tab.section("What to do")
    for essential in (
        tab.get_by_role("heading", level=1, name="load_orders"),
        tab.get_by_text("Nobody has acknowledged this"),
        tab.button("Acknowledge"),
        tab.section("Cause").get_by_text("the database system is starting up"),
        steps.get_by_role("link", name="Runbook"),
        steps.get_by_role("link", name="load_orders"),
    ):
        await expect(essential).to_be_in_viewport()
    await expect(steps.get_by_role("link", name="Runbook")).to_have_attribute("href", RUNBOOK_URL)
    await expect(steps.get_by_role("link", name="Run log")).to_have_attribute("href", LOG_URL)
    await tab.sees("Rerun 3 jobs, in 3 steps", steps)
    await tab.sees("load_orders went bad upstream", tab.section("Alerts"))
    await tab.sees("including 1 dashboard", tab.section("Blast radius"))
    await tab.sees("Below the channel's minimum severity", tab.section("Who was told"))
    graph = other.section("Lineage")
    await expect(graph.get_by_role("link", name="sum_revenue Warning")).to_be_visible()
    await expect(graph.get_by_role("link", name="Daily revenue Below an alert")).to_be_attached()

    await tab.button("Acknowledge").click()
    await other.sees("Acknowledged by on-call")
    box = tab.get_by_label("New comment")
    await box.press_sequentially("The database restarted. @da")
    await expect(tab.get_by_role("option", name="data lead")).to_be_visible()
    await box.press("Enter")
    await box.press_sequentially("please rerun")
    await box.press("Control+Enter")
    await other.sees("The database restarted. @data lead please rerun")
    await expect(other.section("Timeline").locator("strong")).to_have_text("@data lead")
    await expect(other.button("Edit")).to_have_count(0)
    await other.get_by_label("New comment").fill("A draft")
    await tab.button("Edit").click()
    await tab.get_by_label("Your comment").fill("It is back. @data lead please rerun")
    await tab.button("Save").click()
    await other.sees("It is back. @data lead please rerun")
    await expect(other.get_by_label("New comment")).to_have_value("A draft")
    await other.button("Assign").click()
    await other.button("Me").click()
    await tab.sees("Assigned to data lead", tab.section("Who has it"))
    await other.section("Alerts").get_by_role("link", name="Job sum_revenue failed").click()
    await other.sees("Root cause: Job load_orders failed")
    causes = other.get_by_role("link", name="Cause's runbook")
    await expect(causes).to_have_attribute("href", RUNBOOK_URL)
    await other.close()
    await tab.is_accessible("incident")

    await pick(tab, "Withdraw the acknowledgement")
    await tab.sees("Nobody has acknowledged this")
    await pick(tab, "Merge other incidents")
    await tab.dialog.get_by_role("checkbox", name="load_stock").check()
    await tab.button("Merge 1 incident").click()
    await tab.sees("A person put it with load_orders.")
    await report(admin, "load_orders", "SUCCESS")
    await tab.sees("It is resolved, but what followed is still open.")
    await expect(steps.get_by_role("link", name="load_orders")).to_have_count(0)
    await tab.section("Alerts").get_by_role("checkbox", name="load_stock").check()
    await tab.button("Split off 1").click()
    await tab.button("Split off").click()
    await expect(tab.get_by_role("heading", level=1)).to_contain_text("load_stock")

    await pick(tab, "Halt these alerts")
    await tab.button("Halt").click()
    await tab.sees("Alerts are halted.")
    halts = (await admin.entity("load_stock", "haltConfig { halts { type } }"))["haltConfig"]
    assert halts == {"halts": [{"type": "FAILED_JOB"}]}
    await tab.button("Resolve").click()
    await tab.get_by_label("Note").fill("A one-off")
    await tab.button("Resolve", tab.dialog).click()
    await tab.sees("The incident closed")
    await tab.section("Alerts").get_by_role("link", name="load_stock").click()
    await tab.sees("A one-off", tab.section("Status history"))
    await tab.is_accessible("alert-resolved")
    await tab.button("Reopen").click()
    await tab.button("Reopen", tab.dialog).click()
    await tab.sees("Reopened by on-call")


async def test_each_kind_of_alert_shows_its_details_and_markup_stays_text(server, admin, browse):
    await open_shop(admin)
    await admin.ingest(
        planted(job("evil", ["landing"], ["evil_table"])),
        planted(table("evil_table", ["a"])),
        planted(check("evil_test", ["evil_table"])),
    )
    measured = {"column": MARKUP, "expected": MARKUP, "observed": MARKUP, "examples": [MARKUP]}
    said = {"reason": MARKUP, "trigger": MARKUP, "runId": MARKUP}
    await report(admin, "evil", "FAILED", **said)
    await report(admin, "evil_test", "FAILED", isTest=True, measurement=measured, **said)
    incident_id = (await alert_on(admin, "evil"))["incident"]["id"]
    await admin.do("incidentComment", id=incident_id, text=MARKUP)
    tab = await browse(await admin.new_user("reader", "VIEWER"), f"/incidents/{incident_id}")

    async def stays_text(*sections):
        for title in sections:
            await tab.sees(MARKUP, tab.section(title))
        await tab.shows_markup_as_text()

    async def opens(name, alert_type, *texts):
        await tab.visit(f"/alerts/{(await alert_on(admin, name, types=[alert_type]))['id']}")
        for text in texts:
            await tab.sees(text, tab.section("What happened"))

    await stays_text("Cause", "What to do", "Lineage", "Alerts", "Timeline", "Blast radius")
    await expect(tab.section("Who has it").get_by_role("button")).to_have_count(0)
    await opens("evil_table", "FAILED_DQ_TEST", "Examples")
    await stays_text("What happened", "Occurrences")
    await tab.is_accessible("alert-markup")

    narrower = orders(MARKUP)
    del narrower["dataset"]["field_list"][2]
    await admin.ingest(narrower)
    await opens("orders", "BACKWARDS_INCOMPATIBLE_SCHEMA", "numeric", "sku", "Dropped")
    await stays_text("What happened")
    await tab.is_accessible("alert-schema")

    await admin.fire(anomaly("revenue", server.clock.now, region=MARKUP))
    await opens("revenue", "DISTRIBUTION_ANOMALY", "RowCount", f"region={MARKUP}")
    await stays_text()

    await ran(admin, unique_sku=failed(kind="UNIQUE", column="sku", failedCount=12, rowCount=480))
    await opens("orders", "FAILED_DQ_TEST", "Unique · sku", "Observed")

    job_id = await admin.id_of("load_stock")
    watch = {"watchesDuration": True, "cadenceSeconds": 7200}
    await admin.do("jobWatchSet", entityId=job_id, input=watch)
    await run_hourly(admin, "load_stock")
    await report(admin, "load_stock", "SUCCESS", seconds=3000)
    await server.pass_time(hours=3)
    await opens("load_stock", "UNUSUAL_DURATION", "50 min", "Usually")
    await opens("load_stock", "OVERDUE", "Was due", "Last success")
    await admin.ingest(job("load_stock", [], ["stock"]), in_suite("has_stock", ["stock"]))
    await ran(admin, has_stock=failed())
    await opens("stock", "FAILED_DQ_TEST", "took 50 min, usually", "Unusually slow")
    await tab.is_accessible("alert-pipeline-run")

    await admin.ingest(in_suite("has_days", ["revenue"]))
    await ran(admin, has_days=PASS)
    await set_rows(admin, "revenue", row("QUALITY", email="finance@example.com"))
    await admin.ingest(in_suite("has_totals", ["revenue"]))
    await ran(admin, has_days=PASS)
    await opens("revenue", "QUALITY_DROP", "From 100% to 50%")

    await admin.ingest(job("feeder", [], ["feed"]), job("eater", ["feed"]))
    await admin.halt("feeder", "FAILED_JOB")
    await report(admin, "feeder", "FAILED")
    await report(admin, "eater", "FAILED")
    await tab.visit(f"/incidents/{(await alert_on(admin, 'eater'))['incident']['id']}")
    await tab.sees("It is feeder, whose alerts are halted.", tab.section("Cause"))
    await expect(tab.get_by_role("link", name="feeder Halted")).to_be_visible()

    await silence(server)
    (silent,) = await admin.alerts(types=["SOURCE_UNHEALTHY"])
    await tab.visit(f"/alerts/{silent['id']}")
    await tab.sees("3 times in a row")
    await tab.visit("/alerts/alert_999999")
    await tab.sees("There is nothing here")
