"""A problem that keeps coming and going."""

import pytest

from tests.incidents import actions, headline, root_of
from tests.odd import check, result


async def flap(estate, pager=None):
    """`other` opens for the third time. All that was told until now is forgotten."""
    await estate.play("other", "FSFSF")
    await estate.mails()
    if pager:
        pager.accepted.clear()


@pytest.mark.parametrize(
    ("results", "is_flapping"),
    [("FSF", False), ("FSFSF", True), ("FSSSSFSSSF", True), ("FSSSSFSSSSF", False)],
)
async def test_three_openings_within_ten_runs_are_flapping(estate, results, is_flapping):
    for each in results:
        await (estate.fail if each == "F" else estate.succeed)("other")
    incident = await estate.incident("other")
    assert (incident["isFlapping"], incident["alertCount"]) == (is_flapping, 1 + 2 * is_flapping)


async def test_a_test_flaps_as_a_job_does(estate):
    await estate.admin.ingest(check("nulls", ["orders"]))
    for status in ("FAILED", "SUCCESS") * 2 + ("FAILED",):
        estate.clock.advance(minutes=1)
        await estate.admin.ingest(result("nulls", status, estate.clock.now))
    incident = await estate.incident("orders")
    assert (incident["isFlapping"], incident["alertCount"]) == (True, 3)


async def test_later_openings_join_the_same_incident(estate):
    await flap(estate)
    before = await estate.incident_id("other")
    await estate.play("other", "SFSF")
    incident = await estate.incident("other")
    assert (incident["id"], incident["alertCount"]) == (before, 5)
    assert (await estate.timeline("other")).count("FLAPPING") == 1


async def test_it_is_told_once_that_it_flaps_and_then_nothing(estate):
    await estate.inbox()
    pager = await estate.pager()
    await estate.play("other", "FSFS")
    assert (len(await estate.mails()), len(actions(pager))) == (4, 4)
    await estate.fail("other")
    (mail,) = await estate.mails()
    assert headline(mail) == "Failure, flapping: Job other failed."
    assert "The next message comes when it settles." in mail.text
    await estate.play("other", "SFSSFFS")
    assert await estate.mails(hours=3) == []
    assert (actions(pager), len(pager.open)) == (["trigger"], 1)


async def test_a_more_severe_opening_is_told(estate):
    await estate.inbox()
    await flap(estate)
    await estate.play("other", "SF", severity="CRITICAL")
    assert await estate.headlines() == ["Critical, flapping: Job other failed."]


async def test_three_successes_settle_it_and_that_is_told(estate):
    await estate.inbox()
    pager, bot = await estate.pager(), await estate.bot()
    await flap(estate, pager)
    await estate.play("other", "SFSS")
    assert (await estate.mails(), actions(pager)) == ([], [])
    await estate.play("other", "S")
    settled = "Recovered: No longer flapping. Job other has recovered."
    assert await estate.headlines() == [settled]
    assert (actions(pager), pager.open) == (["resolve"], {})
    assert [(e["method"], e["text"]) for e in bot.accepted[-2:]] == [
        ("chat.update", settled),
        ("chat.postMessage", settled),
    ]
    assert not (await estate.incident("other"))["isFlapping"]
    assert (await estate.timeline("other"))[-1] == "SETTLED"


async def test_three_failures_settle_it_and_its_recovery_is_then_told_at_once(estate):
    await estate.inbox()
    pager = await estate.pager()
    await flap(estate, pager)
    await estate.play("other", "SFFF")
    assert await estate.headlines() == [
        "Failure, still open: No longer flapping, but failing. Job other failed."
    ]
    assert (actions(pager), len(pager.open)) == ([], 1)
    await estate.play("other", "S")
    assert (await estate.headlines(), pager.open) == (["Recovered: Job other has recovered."], {})


async def test_the_bot_shows_in_the_channel_that_it_has_settled_as_failing(estate):
    bot = await estate.bot()
    await flap(estate)
    await estate.play("other", "FF")
    assert "No longer flapping" in bot.accepted[-1]["text"] and bot.accepted[-1]["reply_broadcast"]


async def test_eight_days_without_a_run_after_a_recovery_settle_it(estate):
    pager = await estate.pager()
    await flap(estate, pager)
    await estate.play("other", "S")
    await estate.settle(days=7, hours=23)
    assert len(pager.open) == 1
    await estate.settle(hours=1)
    assert pager.open == {}


async def test_a_failure_after_it_has_settled_is_a_new_incident(estate):
    await estate.inbox()
    await flap(estate)
    await estate.play("other", "SSS")
    await estate.mails()
    await estate.play("other", "F")
    assert await estate.headlines() == ["Failure: Job other failed."]
    assert (await estate.incident("other"))["alertCount"] == 1


async def test_resolving_it_by_hand_ends_the_page(estate):
    pager = await estate.pager()
    await flap(estate)
    await estate.by_hand("alertResolve", "other")
    await estate.settle()
    assert pager.open == {}


async def test_a_webhook_gets_every_opening_and_recovery(estate):
    hook = await estate.notifying.webhook(isDefault=True)
    await estate.play("other", "FSFSFSFSSS")
    assert [each["type"] for each in hook.accepted] == ["alert.opened", "alert.recovered"] * 4
    flags = [each["data"]["incident"]["is_flapping"] for each in hook.accepted]
    assert flags == [False] * 4 + [True] * 4


async def test_a_flapping_problem_follows_no_other(estate):
    await estate.play("clean", "FSFS")
    await estate.fail("extract")
    await estate.fail("clean")
    assert root_of(await estate.incident("clean")) == "clean"


@pytest.mark.parametrize("then", ["FFS", "SSS", "resolved by hand"])
async def test_an_opening_that_a_pause_kept_back_does_not_strand_the_page(estate, then):
    pager = await estate.pager()
    await flap(estate)
    await estate.play("other", "S")
    await estate.pause(pager.id)
    await estate.play("other", "F")
    await estate.pause(pager.id, False)
    if then.isupper():
        await estate.play("other", then)
    else:
        await estate.by_hand("alertResolve", "other")
        await estate.settle()
    assert pager.open == {}


async def test_reopening_it_under_a_halt_does_not_strand_the_page(estate):
    pager = await estate.pager()
    await flap(estate)
    await estate.play("other", "S")
    await estate.admin.halt("other", "FAILED_JOB")
    await estate.by_hand("alertReopen", "other")
    await estate.by_hand("alertResolve", "other")
    await estate.settle()
    assert pager.open == {}


async def test_two_flapping_problems_that_are_merged_keep_a_page_each(estate):
    pager = await estate.pager()
    await estate.play("export", "FSFSFS")
    await flap(estate)
    await estate.merge("export", "other")
    await estate.play("other", "SF")
    await estate.by_hand("alertResolve", "other")
    await estate.settle()
    assert len(pager.open) == 1
    await estate.play("export", "SS")
    assert pager.open == {}


async def test_a_recovery_after_it_settled_as_failing_under_a_halt_ends_the_page(estate):
    pager = await estate.pager()
    await flap(estate)
    await estate.play("other", "S")
    await estate.admin.halt("other", "FAILED_JOB")
    await estate.play("other", "FFFSSS")
    assert pager.open == {}


async def test_acknowledging_between_two_openings_reaches_the_page_and_lasts(estate):
    pager = await estate.pager()
    await flap(estate)
    await estate.play("other", "S")
    await estate.work("incidentAcknowledge", "other")
    await estate.play("other", "FS")
    assert list(pager.open.values()) == ["acknowledged"]
    assert (await estate.incident("other"))["acknowledgedAt"]


async def test_an_acknowledgement_ends_when_it_settles_as_recovered(estate):
    await flap(estate)
    await estate.work("incidentAcknowledge", "other")
    await estate.play("other", "SSS")
    assert (await estate.incident("other"))["acknowledgedAt"] is None


async def test_one_that_settles_as_failing_is_escalated_though_its_time_ran_out_before(estate):
    pager = await estate.pager(isDefault=False)
    await estate.escalate(await estate.inbox(), pager.id)
    await flap(estate)
    await estate.play("other", "S")
    await estate.settle(minutes=20)
    assert pager.accepted == []
    await estate.play("other", "FFF")
    await estate.settle(minutes=15)
    assert actions(pager) == ["trigger"]
