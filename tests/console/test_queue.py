import asyncio
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.console.browsing import MARKUP, PHONE
from tests.harness import Clock, running_server
from tests.odd import anomaly, check, job, result, run, table


@pytest.fixture
def clock():
    clock = Clock()
    clock.now = datetime.now(UTC)
    return clock


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def rows(tab):
    return tab.get_by_role("list", name="Queue").locator("> li")


def row(tab, text):
    return rows(tab).filter(has_text=text)


async def lists(tab, *texts):
    await expect(rows(tab)).to_have_text([re.compile(re.escape(each)) for each in texts])


async def fail(admin, *names):
    for name in names:
        await admin.ingest(run(name, "FAILED", admin.server.clock.now))
        admin.server.clock.advance(seconds=1)


async def test_views_filters_and_grouping_live_in_the_address(notifying, browse):
    admin = notifying.admin
    await notifying.webhook(ownerNames=["platform"])
    await admin.ingest(
        job("load_orders", [], ["orders"], owner="platform"),
        table("orders", owner="sales", tags=["gold"]),
        job("build_revenue", ["orders"], ["revenue"], owner="finance"),
        check("unique_order_id", ["orders"]),
        run("load_orders", "FAILED", ago(50), reason="Disk full"),
        result("unique_order_id", "FAILED", ago(45)),
        run("build_revenue", "FAILED", ago(40), reason="relation orders is empty"),
    )
    await admin.fire(anomaly("clicks", ago(5), severity="critical"))
    tab = await browse(await admin.new_user("ana", owners=["sales"]))
    await lists(tab, "RowCount fired on clicks", "Job load_orders failed: Disk full")
    await expect(row(tab, "clicks")).to_contain_text("Reached nobody")
    await expect(row(tab, "load_orders")).not_to_contain_text("Reached nobody")
    views = tab.get_by_role("navigation", name="Views").get_by_role("link")
    await expect(views).to_have_text(["All4", "My Objects1", "Downstream1", "Upstream1"])
    await tab.button("3 alerts").click()
    await tab.sees("Job build_revenue failed")
    await tab.is_accessible("queue")

    await tab.keyboard.press("g")
    await views.nth(2).click()
    await lists(tab, "build_revenue")
    await views.first.click()
    await tab.choose("Tag", "gold")
    await lists(tab, "unique_order_id")
    await tab.reload()
    await lists(tab, "unique_order_id")
    await tab.sees("gold", tab.get_by_role("complementary"))
    await expect(views).to_have_text(["All1", "My Objects1", "Downstream0", "Upstream0"])
    await tab.get_by_label("Critical").check()
    await tab.sees("No alerts match")
    await tab.is_accessible("queue-no-match")
    await tab.button("Reset the filters").click()
    await tab.keyboard.press("/")
    await tab.keyboard.type("disk")
    await lists(tab, "load_orders")
    assert tab.page.url.endswith("/alerts?layout=flat&q=disk")

    await tab.button("More actions").click()
    async with tab.expect_download() as download:
        await tab.get_by_role("menuitem", name="Export as CSV").click()
    _, exported = (await (await download.value).path()).read_text().splitlines()
    assert "Job load_orders failed" in exported
    await tab.go_back()
    await expect(tab.get_by_role("searchbox")).to_have_value("")
    await tab.set_viewport_size(PHONE)
    await tab.button("Filters").click()
    await tab.dialog.get_by_label("Critical").check()
    await lists(tab, "clicks")


async def test_two_browsers_work_one_queue_and_no_row_moves_under_the_pointer(admin, browse):
    await fail(admin, "a", "b", "c")
    ours, theirs = await browse(admin, "/alerts?layout=flat"), await browse(admin)
    await row(ours, "Job b").hover()
    place = await row(ours, "Job b").bounding_box()
    await fail(admin, "d")
    await lists(theirs, "Job d", "Job c", "Job b", "Job a")
    for key in "jja":
        await theirs.keyboard.press(key)
    await expect(row(theirs, "Job c")).to_contain_text("Acknowledged")
    await theirs.keyboard.press("e")
    await theirs.sees("Resolve this incident, with 1 open alert?")
    await theirs.get_by_label("Note").fill("Reloaded by hand")
    await theirs.button("Resolve", theirs.dialog).click()
    await lists(theirs, "Job d", "Job b", "Job a")

    await expect(row(ours, "Job c")).to_contain_text("Resolved")
    await expect(ours.button("1 new")).to_be_visible()
    assert await row(ours, "Job b").bounding_box() == place
    await ours.is_accessible("queue-held")
    await ours.mouse.move(0, 0)
    await lists(ours, "Job d", "Job b", "Job a")

    for name in "ab":
        await ours.get_by_label(f"Select: Job {name} failed.").check()
    await ours.mouse.move(0, 0)
    await ours.keyboard.press("e")
    await ours.button("Cancel").click()
    await expect(ours.dialog).to_have_count(0)
    assert await admin.open_on() == ["a", "b", "d"]
    await ours.keyboard.press("e")
    await ours.button("Resolve", ours.dialog).click()
    await lists(theirs, "Job d")

    await ours.visit("/alerts?layout=flat&status=resolved")
    await row(ours, "Job c").hover()
    await ours.button("Reopen", row(ours, "Job c")).click()
    await ours.button("Reopen", ours.dialog).click()
    await lists(theirs, "Job d", "Job c")
    await theirs.button("More actions").click()
    await theirs.get_by_role("menuitem", name="Resolve all matching").click()
    await fail(admin, "e")
    await theirs.button("Resolve all").click()
    await theirs.sees("Resolved 2 alerts. Left 1 alert open.")
    assert await admin.open_on() == ["e"]


async def test_it_says_when_the_server_is_gone_and_then_misses_nothing(dsn, clock, admin, browse):
    await fail(admin, "a", "b")
    async with running_server(dsn, clock) as first:
        tab = await browse(first.admin, "/alerts?layout=flat")
        await lists(tab, "Job b", "Job a")
        await fail(admin, "c")
        await lists(tab, "Job c", "Job b", "Job a")
    await tab.sees("Connection lost")
    pages = []
    tab.on("request", lambda it: "QueueAlerts" in (it.post_data or "") and pages.append(it))
    await admin.ingest(run("b", "SUCCESS", clock.now))
    await fail(admin, "d")
    async with running_server(dsn, clock, port=int(first.url.rpartition(":")[2])):
        await lists(tab, "Job d", "Job c", "Job a")
        await expect(tab.get_by_text("Connection lost")).to_have_count(0)
        assert pages == []


async def test_a_long_list_is_whole_after_a_storm_and_a_change_of_access(admin, browse):
    async def failures(first, last):
        await admin.ingest(
            *(run(f"j{n}x", "FAILED", ago(600 - n / 10)) for n in range(first, last))
        )

    await failures(0, 120)
    await admin.ingest(run("//vault/j", "FAILED", ago(1)), source="//vault")
    ana = await admin.new_user("ana", "VIEWER")
    tab = await browse(ana, "/alerts?layout=flat")
    await expect(rows(tab).first).to_contain_text("Job j failed")
    namespace = (await admin.do("namespaceCreate", "namespace { id }", name="secret"))["id"]
    await admin.do("namespaceRestrict", id=namespace, ownerNames=[])
    vault = (await admin.named("dataSources"))["//vault"]
    await admin.do("dataSourceNamespaceSet", dataSourceId=vault, namespaceId=namespace)
    await expect(rows(tab).first).to_contain_text("j119x")
    await failures(120, 420)
    await expect(rows(tab).first).to_contain_text("j419x")
    async with asyncio.timeout(30):
        while not await row(tab, "j0x").count():
            await tab.locator("[data-queue-scroller]").evaluate("it => it.scrollBy(0, 1e6)")
            await asyncio.sleep(0.1)
    await expect(row(tab, "j0x")).to_have_attribute("aria-posinset", "420")

    await tab.button("Where are My Objects?").click()
    await tab.sees("Ask an admin to add your team")
    await admin.do("tokenRevoke", id=ana.token_id)
    await tab.sees("Sign in to Tocsin")


async def test_an_empty_queue_says_why_and_markup_stays_text(admin, browse):
    tab = await browse(await admin.new_user("ana"))
    await tab.sees("Nothing reports to Tocsin yet")
    await tab.is_accessible("queue-empty")
    named = {**job("load", owner=MARKUP, tags=[MARKUP]), "name": MARKUP}
    await admin.ingest(named, run("load", "FAILED", ago(2), reason=MARKUP))
    await tab.shows_markup_as_text()
    await tab.choose("Owner", MARKUP)
    await tab.keyboard.press("Escape")
    await row(tab, MARKUP).hover()
    await tab.button("Resolve").click()
    await tab.sees(MARKUP, tab.dialog)
    await tab.shows_markup_as_text()
    await tab.button("Resolve", tab.dialog).click()
    await expect(tab.dialog).to_have_count(0)
    await tab.button("Reset").click()
    await tab.sees("All clear")
    await tab.keyboard.press("?")
    await tab.sees("Keyboard shortcuts")
    await tab.is_accessible("queue-shortcuts")
