from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from tests.console.browsing import MARKUP
from tests.harness import Clock
from tests.odd import job, run
from tests.rules import add_rule, change_rule, has, lacks

CLAUSES = "effect join condition { kind values suiteNames }"
RULE = f"""
    name source isEnabled isOnChangeOnly failuresInARow digest {{ cron timeZone }}
    filters {{ {CLAUSES} }} triggers {{ {CLAUSES} }} destinations {{ relation channel {{ name }} }}
"""


@pytest.fixture
def clock():
    """The backtest's chart runs up to the browser's today."""
    clock = Clock()
    clock.now = datetime.now(UTC) - timedelta(days=2)
    return clock


async def saved_rule(caller):
    (rule,) = (await caller.query(f"{{ rules {{ nodes {{ {RULE} }} }} }}"))["nodes"]
    return rule


def clauses(rule, part):
    return [(it["join"], it["effect"], *it["condition"].values()) for it in rule[part]]


async def add_clause(tab, noun, condition, option=None):
    await tab.button(f"Add {noun}").click()
    await tab.get_by_role("menuitem", name=condition, exact=True).click()
    if option:
        await tab.section(f"{noun.capitalize()}s").get_by_role("combobox").last.click()
        await tab.get_by_role("option", name=option, exact=True).click()
        await tab.keyboard.press("Escape")


async def matches(tab, count):
    await expect(tab.get_by_role("group", name="Matches")).to_have_text(f"Matches{count}")


async def test_a_rule_is_built_beside_its_backtest_then_turned_off_and_deleted(notifying, browse):
    admin, clock = notifying.admin, notifying.server.clock
    await notifying.channel(MARKUP, {"email": {"addresses": ["team@example.com"]}})
    editor = await notifying.person("finance-on-call", owners=["finance"])
    await admin.ingest(job("load", owner="finance"), job("export", owner=MARKUP))
    for failing in (["load", "export"], ["load"]):
        clock.advance(hours=20)
        await admin.ingest(*(run(name, "FAILED", clock(), reason=MARKUP) for name in failing))
    tab = await browse(editor, "/rules")
    await tab.sees("No rules yet")
    await tab.is_accessible("rules-empty")

    await tab.get_by_role("link", name="New rule").click()
    backtest = tab.section("Backtest")
    await tab.get_by_label("Name", exact=True).fill(MARKUP)
    await expect(tab.section("Triggers")).to_have_count(0)
    await tab.get_by_role("combobox", name="Source").click()
    await tab.get_by_role("option", name="Pipeline", exact=True).click()
    await add_clause(tab, "trigger", "Status", "Failed")
    await matches(tab, 3)
    await add_clause(tab, "filter", "Owner")
    await tab.sees("Give the filter “Owner” a value.", backtest)
    await tab.keyboard.type("Finance\n")
    await tab.sees("Did you mean 'finance'?", backtest)
    await tab.keyboard.press("Backspace")
    await tab.get_by_role("option", name="finance", exact=True).click()
    await tab.keyboard.press("Escape")
    await matches(tab, 2)

    await add_clause(tab, "filter", "Kind of event", "Entity created")
    await tab.sees("the rule would never fire", backtest)
    await tab.get_by_role("group", name="filter 2", exact=True).get_by_text("is not").click()
    await matches(tab, 2)
    await tab.section("Filters").get_by_text("OR", exact=True).click()
    await matches(tab, 3)
    await tab.get_by_label("Failures in a row").fill("2")
    await matches(tab, 1)
    await tab.choose("Send to", MARKUP)
    await tab.keyboard.press("Escape")
    await expect(backtest.get_by_role("listitem").filter(has_text=MARKUP)).to_have_count(2)
    await tab.sees("finance-on-call", backtest)
    await expect(backtest.locator(".recharts-bar-rectangle path")).to_have_count(1)
    await tab.shows_markup_as_text()
    await tab.is_accessible("rule-built")
    await tab.choose("When", "Weekdays at 09:00")
    await tab.get_by_role("link", name="Queue").click()
    await tab.sees("Leave without saving?")
    await tab.button("Cancel", tab.dialog).click()
    await tab.button("Save rule").click()

    await tab.sees("from 2 failures in a row")
    rule = await saved_rule(editor)
    assert clauses(rule, "triggers") == [("AND", "INCLUDE", "RUN_STATUSES", ["FAILED"], [])]
    assert clauses(rule, "filters") == [
        ("AND", "INCLUDE", "OWNER_NAMES", ["finance"], []),
        ("OR", "EXCLUDE", "EVENT_TYPES", ["ENTITY_CREATED"], []),
    ]
    assert rule["digest"] == {"cron": "0 9 * * 1-5", "timeZone": "Europe/Lisbon"}
    assert [it["relation"] or it["channel"]["name"] for it in rule["destinations"]] == [
        "OWNERS",
        MARKUP,
    ]
    await tab.get_by_role("switch").press("Space")
    await expect(tab.get_by_role("switch")).not_to_be_checked()
    assert not (await saved_rule(editor))["isEnabled"]
    await tab.button(f"Delete {MARKUP}").click()
    await tab.button("Delete", tab.dialog).click()
    await tab.sees("No rules yet")


async def test_an_edit_keeps_what_it_did_not_touch_and_shows_a_concurrent_one(admin, browse):
    in_suites = {"runStatuses": ["FAILED"], "suiteNames": [MARKUP]}
    rule_id = await add_rule(
        admin,
        "TEST_CASE",
        name="n" * 500,
        triggers=[has(runStatusesInSuites=in_suites)],
        filters=[
            has(tagNames=[MARKUP, "t" * 500]),
            lacks("OR", isBot=True),
            has(severities=["WARN"]),
        ],
        digest={"cron": "15 6 1 * *", "timeZone": "Asia/Tokyo"},
    )
    before = await saved_rule(admin)
    tab = await browse(admin, "/rules")
    await tab.sees("No tag is named")
    await tab.sees("Caused by a bot: no ) and Severity is Warning")
    await tab.shows_markup_as_text()
    await tab.is_accessible("rules-long")
    await tab.get_by_label("Search rules").fill("other")
    await tab.sees("No rule has such a name")
    assert tab.page.url.endswith("/rules?q=other")

    await tab.visit(f"/rules/{rule_id}")
    await tab.get_by_label("Name", exact=True).fill("Mine")
    await change_rule(admin, rule_id, name="Theirs", failuresInARow=4)
    await tab.button("Save rule").click()
    await tab.sees("from 4 failures in a row", tab.get_by_role("alert"))
    await expect(tab.button("Save rule")).to_be_disabled()
    assert (await saved_rule(admin))["name"] == "Theirs"
    await tab.is_accessible("rule-conflict")
    await tab.button("Discard my draft").click()
    await expect(tab.get_by_label("Failures in a row")).to_have_value("4")

    await tab.get_by_label("Name", exact=True).fill("Mine")
    await change_rule(admin, rule_id, name="Theirs again")
    await tab.button("Save rule").click()
    await tab.button("Keep my draft, to replace this").click()
    await tab.choose("Source", "Table")
    await tab.sees("Remove the trigger “Status in a suite”, which this source does not take.")
    await tab.choose("Source", "Test case")
    await tab.button("Save rule").click()
    await tab.sees("Saved the rule.")
    assert await saved_rule(admin) == before | {"name": "Mine", "failuresInARow": 4}

    viewer = await browse(await admin.new_user("reader", "VIEWER"), "/rules")
    await viewer.sees("Editors and admins make them.")
    await expect(viewer.get_by_role("link", name="New rule")).to_have_count(0)
