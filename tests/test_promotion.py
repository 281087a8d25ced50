"""What becomes of followers once their root is resolved."""

from datetime import datetime, timedelta

from tests.incidents import SECRET, actions, headline, root_of

PROMOTED = "Failure, still open: Still failing, although its cause is resolved. "


async def root_fixed(estate, *followers):
    """All that was told until now is forgotten."""
    await estate.fail("extract", *followers)
    await estate.settle()
    await estate.succeed("extract")
    await estate.mails()


async def wait_of(estate, name):
    until = (await estate.alert(name, "fold { waitsUntil }"))["fold"]["waitsUntil"]
    return until and datetime.fromisoformat(until) - estate.clock.now


async def test_a_follower_waits_for_nothing_while_its_root_is_open(estate):
    await estate.fail("extract", "clean")
    await estate.settle(hours=5)
    assert await wait_of(estate, "clean") is None
    assert root_of(await estate.incident("clean")) == "extract"


async def test_a_follower_whose_next_run_is_unknown_is_promoted_after_an_hour(estate):
    await estate.inbox()
    await root_fixed(estate, "clean")
    assert await estate.mails(minutes=59) == []
    assert root_of(await estate.incident("clean")) == "extract"
    assert await estate.headlines(minutes=1) == [PROMOTED + "Job clean failed."]
    assert root_of(await estate.incident("clean")) == "clean"


async def test_a_follower_with_a_rhythm_waits_for_its_next_run(estate):
    for _ in range(5):
        await estate.succeed("clean")
        estate.clock.advance(hours=6)
    await root_fixed(estate, "clean")
    assert timedelta(hours=6) <= await wait_of(estate, "clean") <= timedelta(hours=7)
    await estate.settle(hours=5)
    assert root_of(await estate.incident("clean")) == "extract"
    await estate.settle(hours=2)
    assert root_of(await estate.incident("clean")) == "clean"


async def test_a_follower_that_fails_again_after_the_fix_is_promoted_at_once(estate):
    await estate.inbox()
    await root_fixed(estate, "clean")
    await estate.fail("clean")
    assert await estate.headlines() == [PROMOTED + "Job clean failed."]
    assert root_of(await estate.incident("clean")) == "clean"


async def test_a_failed_run_that_began_before_the_fix_promotes_nothing(estate):
    await estate.inbox()
    await estate.fail("extract", "clean")
    await estate.settle()
    began = estate.clock.now.isoformat()
    await estate.play("extract", "S")
    await estate.mails()
    await estate.fail("clean", startedAt=began)
    assert await estate.mails() == []
    assert root_of(await estate.incident("clean")) == "extract"


async def test_followers_that_recover_in_time_close_the_incident_without_promotion(estate):
    await root_fixed(estate, "clean")
    assert (await estate.incident("clean"))["status"] == "OPEN"
    await estate.succeed("clean")
    await estate.settle(hours=2)
    incident = await estate.incident("clean")
    assert (incident["status"], root_of(incident)) == ("CLOSED", "extract")
    assert "PROMOTED" not in await estate.timeline("clean")


async def test_resolving_the_root_by_hand_starts_the_wait_too(estate):
    await estate.fail("extract", "clean")
    await estate.by_hand("alertResolve", "extract")
    assert await wait_of(estate, "clean") == timedelta(hours=1)


async def test_a_root_that_is_reopened_keeps_its_followers(estate):
    await estate.fail("extract", "clean")
    await estate.by_hand("alertResolve", "extract")
    await estate.by_hand("alertReopen", "extract")
    await estate.settle(hours=2)
    assert root_of(await estate.incident("clean")) == "extract"
    assert await wait_of(estate, "clean") is None


async def test_the_promoted_are_folded_afresh_and_told_in_one_message(estate):
    await estate.inbox()
    await root_fixed(estate, "clean", "report", "export")
    (mail,) = await estate.mails(hours=1)
    assert all(f"Job {name} failed." in mail.text for name in ("clean", "report", "export"))
    assert mail.text.count("although its cause is resolved") == 1
    roots = [root_of(await estate.incident(name)) for name in ("clean", "report", "export")]
    assert roots == ["clean", "clean", "export"]
    assert await estate.mails(hours=2) == []


async def test_the_most_severe_of_the_promoted_inherits_the_incident(estate):
    await estate.fail("extract", "clean")
    await estate.fail("export", severity="CRITICAL")
    before = await estate.incident_id("extract")
    await estate.succeed("extract")
    await estate.settle(hours=1)
    assert await estate.incident_id("export") == before != await estate.incident_id("clean")


async def test_an_incident_keeps_its_id_assignee_and_page_through_promotion(estate):
    pager, ana = await estate.pager(), await estate.notifying.person("ana")
    await root_fixed(estate, "clean", "report")
    before = await estate.work("incidentAssign", "clean", userId=ana.user_id)
    await estate.settle(hours=1)
    after = await estate.incident("clean")
    assert (after["id"], after["assignee"]) == (before["id"], {"name": "ana"})
    assert len({each["dedup_key"] for each in pager.accepted}) == 1
    assert pager.accepted[-1]["payload"]["summary"].endswith("Job clean failed.")
    assert actions(pager) == ["trigger", "trigger"]
    await estate.succeed("clean", "report")
    await estate.settle()
    assert pager.open == {}


async def test_a_page_stays_open_for_a_follower_that_got_an_incident_of_its_own(estate):
    pager = await estate.pager()
    await root_fixed(estate, "clean", "export")
    await estate.settle(hours=1)
    await estate.play("clean", "S")
    assert len(pager.open) == 1
    await estate.play("export", "S")
    assert pager.open == {}


async def test_more_promotions_within_the_hour_wait_for_a_digest(estate):
    await estate.inbox()
    pager = await estate.pager()
    await root_fixed(estate, "clean", "export")
    await estate.fail("clean")
    assert len(await estate.mails()) == 1
    await estate.fail("export")
    assert await estate.mails(minutes=5) == []
    (digest,) = await estate.mails(hours=1)
    assert "Job export failed." in digest.text
    assert actions(pager) == ["trigger", "trigger"]


async def test_promotion_ends_an_acknowledgement(estate):
    await estate.inbox()
    await root_fixed(estate, "clean")
    await estate.work("incidentAcknowledge", "clean")
    assert len(await estate.mails(hours=1)) == 1
    assert (await estate.incident("clean"))["acknowledgedAt"] is None


async def test_someone_further_downstream_is_told_of_the_new_cause(estate):
    await estate.follower_of("report", "fay")
    await root_fixed(estate, "clean", "report")
    (mail,) = await estate.mails(hours=1)
    assert "Cause: Job clean failed." in mail.text
    assert headline(mail) == "Failure, still open: Still failing, now with another cause. " + (
        "Job report failed."
    )


async def test_a_follower_that_still_waits_is_not_blamed_on_a_promoted_sibling(estate):
    await estate.follower_of("report", "fay")
    await root_fixed(estate, "clean", "report", "export")
    await estate.play("export", "F")
    await estate.succeed("report")
    (mail,) = await estate.mails()
    assert "Cause: Now resolved. Job extract failed." in mail.text


async def test_a_halted_follower_is_promoted_without_a_message(estate):
    await estate.inbox()
    await root_fixed(estate, "clean")
    await estate.admin.halt("clean", "FAILED_JOB", "DAY")
    assert await estate.mails(hours=1) == []
    assert root_of(await estate.incident("clean")) == "clean"


async def test_a_webhook_hears_of_each_promoted_alert(estate):
    hook = await estate.notifying.webhook(isDefault=True)
    await root_fixed(estate, "clean", "export")
    hook.accepted.clear()
    told = await estate.notifying.told(hook, hours=1)
    assert told == [("alert.promoted", "clean"), ("alert.promoted", "export")]


async def test_promotion_from_under_a_hidden_root_does_not_name_it(estate):
    await estate.add_secret()
    await estate.inbox()
    await estate.fail(SECRET)
    await estate.fail("extract")
    await estate.mails()
    await estate.succeed(SECRET)
    assert await estate.mails() == []
    (mail,) = await estate.mails(hours=1)
    assert headline(mail) == PROMOTED + "Job extract failed." and "payroll" not in mail.text
