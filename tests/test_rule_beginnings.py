"""A rule on alerts, and runs that ended before it was made."""

from datetime import timedelta

import pytest

from tests.checking import FAIL, in_suite, ran
from tests.incidents import actions
from tests.odd import result, run, stamp
from tests.rules import add_rule, backtest, draft, explain, has, latest_event

OPENED = [("alert.opened", "other")]


@pytest.fixture
async def hook(estate):
    return await estate.notifying.webhook()


@pytest.mark.parametrize("filters", [[], [has(eventTypes=["ALERT_OPENED"])]], ids=["all", "opened"])
async def test_an_earlier_run_fires_nothing_and_the_next_failure_is_news(estate, hook, filters):
    told, default = estate.notifying.told, await estate.notifying.webhook("all", isDefault=True)
    rule = await add_rule(estate.admin, "ALERT", hook, filters=filters)
    await estate.failed_earlier("other")
    assert (await told(hook), await told(default)) == ([], OPENED)
    event = await latest_event(estate.admin, kinds=["ALERT_OPENED"])
    assert (await explain(estate.admin, event, id=rule))["stage"] == "TIME"
    for expected in (OPENED, []):
        await estate.fail("other")
        assert (await told(hook), await told(default)) == (expected, [])
    await estate.succeed("other")
    assert await told(hook) == [("alert.recovered", "other")]


async def test_the_page_of_the_next_failure_is_resolved(estate):
    pager = await estate.pager(isDefault=False)
    await add_rule(estate.admin, "TASK", pager)
    await estate.failed_earlier("other")
    await estate.settle()
    assert actions(pager) == []
    await estate.play("other", "FFS")
    assert actions(pager) == ["trigger", "resolve"]


async def test_the_next_failure_of_a_check_in_a_suite_is_news(estate):
    admin = estate.admin
    await admin.ingest(in_suite("check"))
    await add_rule(admin, "ALERT", await estate.notifying.person("ana"))
    await admin.ingest(result("check", "FAILED", estate.clock.now - timedelta(hours=1)))
    assert await estate.mailed() == []
    for expected in (["ana"], []):
        await ran(admin, check=FAIL)
        assert await estate.mailed() == expected


async def test_what_the_end_of_a_halt_opens_fires_once_whenever_its_run_ended(estate, hook):
    await estate.admin.halt("other", "FAILED_JOB")
    await estate.fail("other")
    await estate.settle()
    await add_rule(estate.admin, "ALERT", hook)
    assert await estate.notifying.told(hook, hours=1) == OPENED
    await estate.fail("other")
    assert await estate.notifying.told(hook) == []


async def test_an_alert_from_before_the_rule_stays_a_repeat(estate, hook):
    await estate.failed_earlier("other")
    await estate.settle()
    await add_rule(estate.admin, "ALERT", hook)
    await estate.fail("other")
    assert await estate.notifying.told(hook) == []


async def test_of_old_failures_it_hears_only_those_that_ended_in_its_time(estate, hook):
    made = estate.clock.now
    await add_rule(estate.admin, "ALERT", hook)
    await estate.settle(days=3)
    day = timedelta(days=1)
    await estate.admin.ingest(
        run("report", "FAILED", made - day), run("other", "FAILED", made + day)
    )
    await estate.settle()
    assert await estate.notifying.told(hook, minutes=3) == OPENED


async def test_an_earlier_success_is_no_ending_to_a_rule_on_endings(estate, hook):
    now = estate.clock.now
    await estate.admin.ingest(run("other", "FAILED", now - timedelta(hours=2)))
    await add_rule(estate.admin, "ALERT", hook, filters=[has(eventTypes=["TASK_RESOLVED"])])
    await estate.admin.ingest(run("other", "SUCCESS", now - timedelta(hours=1)))
    assert await estate.notifying.told(hook) == []


async def test_a_digest_and_a_backtest_begin_with_the_next_failure_too(estate, hook):
    ana, since = await estate.notifying.person("ana"), stamp(estate.clock.now)
    await add_rule(estate.admin, "ALERT", ana, digest={"cron": "0 * * * *", "timeZone": "UTC"})

    async def counts():
        await estate.settle()
        found = await backtest(estate.admin, draft("ALERT", hook), since=since)
        return len(await estate.mailed(hours=1)), found["messageCount"]

    await estate.failed_earlier("other")
    assert await counts() == (0, 0)
    await estate.fail("other")
    assert await counts() == (1, 1)
    await estate.fail("other")
    assert await counts() == (0, 1)
