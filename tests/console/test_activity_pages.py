from playwright.async_api import expect

from tests.console.browsing import MARKUP
from tests.console.shop import break_the_load, open_shop, report


async def test_windows_are_set_and_ended_and_the_feed_tells_of_it(admin, browse):
    tab, feed = (
        await browse(admin, "/maintenance"),
        await browse(admin, "/activity?kind=ALERT_OPENED"),
    )
    await tab.sees("No window is in force or planned")
    await tab.is_accessible("maintenance-empty")
    await feed.sees("No event matches")
    await open_shop(admin)
    await break_the_load(admin)
    await feed.sees("Alert opened: Job load_orders failed")
    await expect(feed.get_by_role("listitem")).to_have_count(3)
    await feed.get_by_role("listitem").first.hover()
    await report(admin, "load_stock", "FAILED", reason=MARKUP)
    await expect(feed.button("Show 1 new event")).to_be_visible()
    await expect(feed.get_by_role("listitem")).to_have_count(3)
    await feed.mouse.move(0, 0)
    await feed.shows_markup_as_text()

    await tab.button("New window").click()
    await tab.get_by_label("Reason").fill("Postgres upgrade")
    await tab.choose("Data source", "Warehouse")
    await tab.get_by_label("Starts (Europe/Lisbon)").fill("2027-01-09T22:00")
    await tab.choose("For", "Until a time")
    await tab.get_by_label("Ends (Europe/Lisbon)").fill("2027-01-09T21:00")
    await tab.button("Set window").click()
    await tab.sees("The end must lie in the future, and after the start.")
    await tab.is_accessible("window-form")
    await tab.get_by_label("Ends (Europe/Lisbon)").fill("2027-01-10T02:00")
    await tab.button("Set window").click()
    await tab.sees("Every alert on all of Warehouse")
    await expect(tab.dialog).to_have_count(0)

    await tab.button("New window").click()
    await tab.get_by_label("Reason").fill(MARKUP)
    await tab.choose("Covers", "An entity and all downstream")
    await tab.get_by_role("combobox", name="Entity").fill("clean")
    await tab.get_by_role("option", name="clean_orders (Job)").click()
    await tab.button("Set window").click()
    await tab.sees("Every alert on clean_orders and all downstream")
    await admin.halt("load_stock", "FAILED_JOB")
    await tab.sees("Failed job alerts are halted on load_stock")
    await tab.shows_markup_as_text()
    await tab.is_accessible("maintenance")

    await report(admin, "export_crm", "FAILED")
    await tab.visit(f"/entities/{await admin.id_of('export_crm')}")
    await tab.sees("None is open.")
    await tab.button("End").click()
    await tab.button("End window").click()
    await tab.sees("1 open alert")
    await tab.button("Call off").click()
    await tab.button("Call off", tab.dialog).click()
    await tab.sees("no window covers it")

    await feed.button("Clear filters").click()
    await feed.sees("Held by a halt")
    await feed.is_accessible("activity")
    await feed.choose("Entity", "export_crm (Job)")
    await feed.reload()
    await feed.sees("export_crm", feed.get_by_role("list"))
    await expect(feed.get_by_role("list").get_by_text("load_stock")).to_have_count(0)
    await feed.choose("By", "Producers and the clock")
    await expect(feed.get_by_role("listitem")).to_have_count(1)
