from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from domain.insights.rolling_up import roll_up
from tests.console.browsing import MARKUP
from tests.harness import Clock
from tests.insights import incident_of, mail_channel, report, storm
from tests.odd import job


@pytest.fixture
def clock():
    """The page counts its ranges back from the browser's today."""
    clock = Clock()
    clock.now = datetime.now(UTC) - timedelta(days=10)
    return clock


async def shows(tab, **figures):
    for label, value in figures.items():
        figure = tab.section("Totals").get_by_role("group", name=label)
        await expect(figure.get_by_text(value, exact=True)).to_be_visible()


async def test_insights_are_charted_for_the_range_and_filters_in_the_url(notifying, browse):
    admin, server = notifying.admin, notifying.server
    reader = await admin.new_user("reader", "VIEWER")
    tab = await browse(reader, "/insights?days=soon&from=never&period=AGE")
    await tab.sees("No alerts in these days")
    await tab.is_accessible("insights-empty")

    await mail_channel(notifying)
    readers = await storm(admin)
    await notifying.settle(minutes=4)
    await admin.do("incidentAcknowledge", id=await incident_of(admin, "load"))
    await report(admin, "SUCCESS", "load", *readers, minutes=55)
    await notifying.settle(minutes=1)
    await admin.ingest({**job("odd", owner=MARKUP), "name": MARKUP + "n" * 400})
    server.clock.now = datetime.now(UTC)
    await report(admin, "FAILED", "odd")
    await roll_up(server.service.store)
    await tab.visit("/insights")
    await shows(tab, Alerts="4", Incidents="2", acknowledge="5 min", resolve="1 h")
    for chart, mark in [
        ("Messages", ".recharts-bar-rectangle path"),
        ("Time to resolve", "circle"),
    ]:
        await expect(
            tab.get_by_role("img", name=f"{chart} by day").locator(mark).first
        ).to_be_visible()
    for section in ("By owner", "Noisiest entities"):
        await tab.sees(MARKUP, tab.section(section))
    await tab.shows_markup_as_text()
    await tab.is_accessible("insights-full")

    await tab.get_by_role("link", name="analysts").click()
    await shows(tab, Alerts="2", Incidents="1")
    await tab.choose("Range", "Last 7 days")
    await tab.reload()
    await tab.button("Clear filters").click()
    await shows(tab, Alerts="1", resolve="None was timed")
    await tab.choose("Range", "Between dates")
    await tab.get_by_label("From (UTC)").fill(f"{server.clock() - timedelta(days=12):%F}")
    await shows(tab, Alerts="4")
    await tab.get_by_text("Table", exact=True).click()
    await expect(tab.section("By day").get_by_role("rowheader")).to_have_count(13)
    await tab.choose("By", "Week")
    await expect(tab.section("By week")).to_be_visible()
    await tab.get_by_label("To (UTC)").fill(f"{server.clock() - timedelta(days=20):%F}")
    await expect(tab.get_by_role("alert")).to_be_visible()
    await expect(tab.section("Totals")).to_have_count(0)
