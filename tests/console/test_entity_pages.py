from playwright.async_api import expect

from tests.checking import PASS, SUITE, failed, ran, set_policy
from tests.console.browsing import MARKUP
from tests.console.settings import submit
from tests.console.shop import break_the_load, open_shop, planted, report, run_hourly
from tests.odd import check, column, job, table
from tests.recipient_rows import row, rows_of, set_rows

CONFLICT = "This changed while you were editing"


async def show(tab, name):
    await tab.get_by_role("tab", name=name).click()


async def test_the_bell_sets_recipients_and_a_suites_policy(notifying, browse):
    admin = notifying.admin
    await open_shop(admin)
    await notifying.webhook("Data on call")
    analyst = await notifying.person("analyst", "VIEWER")
    path = f"/entities/{await admin.id_of('orders')}"
    tab = await browse(admin, path)

    await tab.button("Notifications · 0").click()
    adding = tab.get_by_role("combobox", name="Add recipient or webhook")
    for name in ("analyst", "Data on call", "finance@example.com"):
        await adding.fill(name)
        await tab.get_by_role("option", name=name).click()
    quality = tab.get_by_role("switch", name="Quality for analyst").locator("..")
    pill = tab.get_by_role("button", name="Minimum drop for analyst")

    async def set_drop(text, key):
        await pill.click()
        await tab.get_by_role("textbox", name="Minimum drop for analyst").fill(text)
        await tab.keyboard.press(key)

    await quality.click()
    await expect(pill).to_have_text("any drop")
    for text, key, shown in [
        ("250", "Enter", "≥ 100%"),
        ("7", "Escape", "≥ 100%"),
        ("0", "Enter", "any drop"),
        ("9", "Tab", "≥ 9%"),
    ]:
        await set_drop(text, key)
        await expect(pill).to_have_text(shown)
    await quality.click()
    await quality.click()
    await expect(pill).to_have_text("any drop")
    await set_drop("5", "Enter")
    assert await rows_of(admin, "orders") == {}

    await set_rows(admin, "orders", row("CHANGE", email="audit@example.com"))
    # Unless the page has heard already, it is the server's refusal that shows the change.
    await tab.button("Save").dispatch_event("click")
    await tab.sees("audit@example.com now hears of changes.")
    await expect(tab.button("Save")).to_be_disabled()
    await tab.is_accessible("recipients")
    await tab.button("Continue with my changes").click()
    await tab.button("Remove finance@example.com").click()
    await submit(tab, "Save")
    await expect(tab.button("Notifications · 3")).to_be_visible()
    others = {"audit@example.com": ("CHANGE", None), "Data on call": ("FAILURE", None)}
    assert await rows_of(admin, "orders") == {**others, "analyst": ("FAILURE", "QUALITY", 5)}

    own = await browse(analyst, path)
    await own.button("Notifications · 3").click()
    await own.sees("analyst@example.com")
    await own.sees("It has 2 other recipients.")
    await expect(own.get_by_role("combobox")).to_have_count(0)
    await own.button("Remove analyst").click()
    await submit(own, "Save")
    assert await rows_of(admin, "orders") == others
    for hidden in ("Halt", "Edit details", "New window"):
        await expect(own.button(hidden)).to_have_count(0)
    await own.close()

    await tab.visit(f"/entities/{await admin.id_of(SUITE)}")
    await tab.button("Edit policy").click()
    await tab.choose("Severity threshold", "Failures only")
    await tab.choose("Channels", "Data on call")
    await tab.get_by_label("Allowed errors (%)").focus()
    await set_policy(admin, allowedErrorPercent=10)
    await tab.button("Save").dispatch_event("click")
    await tab.sees("10% errors allowed")
    await tab.is_accessible("suite-policy")
    await tab.button("Continue with my changes").click()
    await submit(tab, "Save")
    policy = tab.section("Suite policy")
    await expect(policy).to_contain_text("Failures onlyAllowed errors10% of a runChannelsData on")


async def test_an_entity_is_found_read_edited_and_halted(admin, browse):
    tab = await browse(admin, "/entities")
    await tab.sees("The catalog is empty")
    await tab.is_accessible("catalog-empty")
    await open_shop(admin)
    await admin.ingest(table("sales_v1"))
    merged = {"id": await admin.id_of("sales_v1"), "intoId": await admin.id_of("orders")}
    await admin.do("entityMerge", **merged)
    await run_hourly(admin, "load_orders")
    await ran(admin, unique_sku=PASS, fresh_orders=PASS)
    await break_the_load(admin)
    await ran(admin, unique_sku=failed(kind="UNIQUE", column="sku", failedCount=12, rowCount=480))
    await tab.reload()
    await tab.sees("Daily revenue")
    await tab.is_accessible("catalog")
    await tab.get_by_label("Search").fill("orders")
    await tab.choose("Kind", "Table")
    await tab.sees("2 entities")
    await tab.reload()
    await expect(tab.get_by_label("Search")).to_have_value("orders")
    await tab.get_by_role("link", name="orders", exact=True).click()

    await tab.sees("33.33% of its checks pass")
    await tab.button("Edit details").click()
    await tab.get_by_label("Runbook").fill("wiki")
    for label, name in [("Owners", "payments"), ("Tags", "pii")]:
        await tab.get_by_role("combobox", name=label).fill(name)
        await tab.keyboard.press("Enter")
    await tab.get_by_label("Runbook").focus()
    await tab.choose("Severity", "Critical")
    await tab.button("Save").click()
    await tab.sees("http", tab.dialog.get_by_role("alert"))
    await tab.get_by_label("Runbook").fill("https://wiki.example.com/orders")
    await submit(tab, "Save")
    for fact in ("analytics, payments", "pii", "Critical", "wiki.example.com/orders", "sales_v1"):
        await tab.sees(fact, tab.section("About"))
    await tab.is_accessible("table")
    await show(tab, "Checks")
    await tab.sees("observed: 12 rows (2.5%)")
    await tab.sees("Not run yet")
    await tab.is_accessible("table-checks")
    await show(tab, "Columns")
    await tab.sees("With tax, in euros")
    await show(tab, "Lineage")
    await tab.get_by_role("link", name="load_orders Failure").click()

    await tab.sees("over the last 21 runs", tab.section("Run duration"))
    await tab.button("Edit watch").click()
    await tab.choose("Overdue", "By a cron schedule")
    await tab.get_by_label("Cron schedule").fill("0 3 * * *")
    await submit(tab, "Save")
    await tab.sees("By the schedule 0 3 * * * (Europe/Lisbon)")
    await tab.button("Halt").click()
    await tab.choose("For", "3 hours")
    await (await admin.new_user("night shift")).halt("load_orders", "FAILED_JOB", "WEEK")
    await tab.sees(CONFLICT)
    await tab.sees("night shift halted “Failed job” until 11 Jan 2027")
    await expect(tab.button("Halt", tab.dialog)).to_be_disabled()
    await tab.is_accessible("halt-conflict")
    await tab.button("Continue with my changes").click()
    await submit(tab, "Halt")
    holds = tab.section("Halts and maintenance")
    await tab.sees("Until 4 Jan 2027, 15:12", holds)
    await tab.is_accessible("job")
    await tab.button("End", holds).click()
    await admin.halt("load_orders", "FAILED_JOB", "DAY")
    await submit(tab, "End halt")
    await tab.sees("Someone has just changed these halts")
    await tab.sees("Until 5 Jan 2027", holds)
    await tab.button("End", holds).click()
    await submit(tab, "End halt")
    await tab.sees("It has no halt")
    await report(admin, "load_orders", "SUCCESS")
    await tab.sees("None is open.")
    await show(tab, "Alerts")
    await tab.sees("Resolved automatically")


async def test_markup_stays_text_on_every_tab(admin, browse):
    field = column("evil", "a", MARKUP, description=MARKUP, tags=[{"name": MARKUP}])
    await admin.ingest(
        planted(table("evil", [field | {"name": MARKUP}])),
        planted(job("writer", [], ["evil"], sql=MARKUP)),
        planted(check("test", ["evil"])),
    )
    await report(admin, "test", "FAILED", isTest=True, reason=MARKUP, runId=MARKUP)
    await report(admin, "writer", "FAILED", reason=MARKUP, runId=MARKUP)
    tab = await browse(admin, "/entities")
    await tab.shows_markup_as_text()
    for name, tabs in [
        ("writer", ["Runs", "Overview"]),
        ("evil", ["Alerts", "Lineage", "Checks", "Activity", "Overview", "Columns"]),
    ]:
        await tab.visit(f"/entities/{await admin.id_of(name)}")
        for each in tabs:
            await show(tab, each)
            await tab.sees(MARKUP, tab.get_by_role("tabpanel", name=each))
            await tab.shows_markup_as_text()
        await tab.is_accessible(f"markup-{name}")
    await admin.do("entityDelete", id=await admin.id_of("evil"))
    await tab.button("Restore").click()
    await tab.button("Restore", tab.dialog).click()
    await expect(tab.button("Halt")).to_be_visible()
