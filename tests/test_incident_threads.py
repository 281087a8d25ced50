"""How an incident keeps to one Slack thread, one Teams card and one page."""

import json

import pytest

from tests.incidents import actions
from tests.odd import job, oddrn
from tests.receivers import TeamsReceiver


def keys(pager):
    return {each["dedup_key"] for each in pager.accepted}


def top_of(bot):
    return next(iter(bot.messages.values()))["text"]


async def test_the_bot_replies_in_one_thread_and_shows_only_worse_news_in_the_channel(estate):
    bot = await estate.bot()
    await estate.play("extract", "F")
    await estate.play("clean", "F")
    await estate.settle(minutes=10)
    await estate.play("report", "F", severity="CRITICAL")
    first, *replies = bot.accepted
    places = [(each["thread_ts"], each["reply_broadcast"]) for each in replies]
    assert places == [(first["ts"], False), (first["ts"], True)]


async def test_the_bot_marks_its_first_message_recovered_only_with_the_last_alert(estate):
    bot = await estate.bot()
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.play("extract", "S")
    assert top_of(bot) == "Failure: Job extract failed."
    await estate.play("clean", "S")
    assert top_of(bot).startswith("Recovered")


async def test_the_bot_keeps_a_failure_red_when_what_was_split_from_it_recovers(estate):
    bot = await estate.bot()
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.split("clean")
    await estate.play("clean", "S")
    assert bot.accepted[-1]["text"] == "Recovered: Job clean has recovered."
    assert top_of(bot) == "Failure: Job extract failed."


async def test_the_bot_of_a_team_downstream_marks_its_message_when_their_alert_ends(estate):
    bot = await estate.bot(isDefault=False, ownerNames=["finance"])
    await estate.fail("extract")
    await estate.play("report", "FS")
    assert top_of(bot) == "Recovered: Job report has recovered."


async def test_a_storm_is_one_page_that_names_the_root_whatever_the_order(estate):
    pager = await estate.pager()
    await estate.fail("report", "clean", "extract")
    await estate.play("export", "F")
    assert [each["payload"]["summary"] for each in pager.accepted] == ["Job extract failed."]


async def test_a_more_severe_follower_triggers_on_the_same_key(estate):
    pager = await estate.pager()
    await estate.play("extract", "F")
    await estate.play("clean", "F", severity="CRITICAL")
    assert [each["payload"]["severity"] for each in pager.accepted] == ["error", "critical"]
    assert len(keys(pager)) == 1


async def test_a_page_is_resolved_by_its_last_alert_and_not_by_its_root(estate):
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    await estate.play("extract", "S")
    assert actions(pager) == ["trigger"]
    await estate.play("clean", "S")
    assert (actions(pager), pager.open) == (["resolve"], {})


async def test_a_late_root_makes_no_second_page_and_holds_the_first_open(estate):
    pager = await estate.pager()
    await estate.play("clean", "F")
    await estate.failed_earlier("extract")
    await estate.play("clean", "S")
    assert actions(pager) == ["trigger"]
    await estate.play("extract", "S")
    assert (actions(pager), pager.open) == (["resolve"], {})


async def joined_late(estate, **second):
    await estate.play("clean", "F")
    await estate.play("export", "F", **second)
    await estate.failed_earlier("extract")
    await estate.settle()


@pytest.mark.parametrize(("severity", "kept"), [("FAIL", 0), ("CRITICAL", 1)])
async def test_two_pages_that_a_late_cause_joins_become_the_more_severe(estate, severity, kept):
    pager = await estate.pager()
    await joined_late(estate, severity=severity)
    assert list(pager.open) == [pager.accepted[kept]["dedup_key"]]
    await estate.succeed("clean", "extract")
    await estate.settle()
    assert actions(pager) == ["trigger", "trigger", "resolve"]
    await estate.play("export", "S")
    assert (pager.open, pager.dropped) == ({}, [])


async def test_joined_threads_have_one_digest_and_no_recovery_for_each(estate):
    await estate.inbox()
    await estate.admin.ingest(job("archive", ["exported"]), job("export", ["raw"], ["exported"]))
    for name in ("clean", "export", "report", "archive"):
        await estate.fail(name)
        await estate.settle()
    first, _ = await estate.mails()
    await estate.failed_earlier("extract")
    (digest,) = await estate.mails(minutes=10)
    assert all(f"Job {name} failed." in digest.text for name in ("extract", "report", "archive"))
    assert digest.message["In-Reply-To"] == first.message["Message-ID"]
    await estate.succeed("export", "archive")
    assert await estate.mails(hours=2) == []


async def test_a_page_that_also_serves_another_incident_is_not_joined(estate):
    pager = await estate.pager()
    await estate.play("other", "F")
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.split("clean")
    await estate.merge("other", "extract")
    await estate.settle()
    assert len(pager.open) == 2


async def test_a_joined_thread_brings_its_time_to_escalate(estate):
    pager = await estate.pager(isDefault=False)
    await estate.escalate(await estate.inbox(), pager.id)
    await estate.play("other", "F")
    await estate.settle(minutes=10)
    await estate.play("extract", "F")
    await estate.merge("extract", "other")
    await estate.settle()
    await estate.settle(minutes=5)
    assert actions(pager) == ["trigger"]


async def test_the_bot_marks_each_message_of_joined_incidents_recovered(estate):
    bot = await estate.bot()
    await joined_late(estate)
    await estate.succeed("extract", "clean", "export")
    await estate.settle()
    tops = [each["ts"] for each in bot.accepted[:2]]
    assert all(bot.messages[each]["text"].startswith("Recovered") for each in tops)


async def test_a_dag_that_fails_with_its_task_goes_with_the_next_message(estate):
    members = {"entities_list": [oddrn("extract")]}
    await estate.admin.ingest(
        {"oddrn": oddrn("dag"), "name": "dag", "type": "DAG", "data_entity_group": members}
    )
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.play("dag", "F")
    assert len(await estate.mails(hours=2)) == 1
    await estate.fail("clean")
    (mail,) = await estate.mails()
    assert "Job clean failed." in mail.text and "dag failed." in mail.text


async def test_teams_gets_one_card_one_digest_and_the_end(estate):
    teams = await estate.notifying.receiver(
        TeamsReceiver(clock=lambda: estate.clock.now.timestamp()),
        "teams",
        lambda it: {"teams": {"url": it.url}},
        isDefault=True,
    )
    for name in ("extract", "clean", "report"):
        await estate.play(name, "F")
    await estate.settle(minutes=10)
    await estate.succeed("extract", "clean", "report")
    await estate.settle()
    first, digest, end = map(json.dumps, teams.accepted)
    assert "Job extract failed." in first and "clean" not in first
    assert "2 more alerts in this incident." in digest and "Job report failed." in digest
    assert "Job extract has recovered." in end


async def test_a_page_outlives_a_split_until_both_halves_are_over(estate):
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.split("clean")
    await estate.play("report", "F")
    await estate.succeed("extract", "clean")
    await estate.settle()
    assert actions(pager) == ["trigger"]
    await estate.play("report", "S")
    assert pager.open == {}


async def test_reopening_a_follower_of_a_closed_incident_pages_again(estate):
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    await estate.work("incidentResolve", "extract")
    await estate.by_hand("alertReopen", "clean")
    await estate.settle()
    assert actions(pager) == ["trigger", "resolve", "trigger"]
    await estate.play("clean", "S")
    assert pager.open == {}


async def test_an_incident_that_ends_during_a_pause_is_resolved_after_it(estate):
    pager = await estate.pager()
    await estate.play("extract", "F")
    await estate.pause(pager.id)
    await estate.play("clean", "FS")
    await estate.play("extract", "S")
    assert actions(pager) == ["trigger"]
    await estate.pause(pager.id, False)
    await estate.settle()
    assert (actions(pager), pager.open) == (["resolve"], {})


async def test_after_an_outage_a_page_is_triggered_before_it_is_resolved(estate):
    pager = await estate.pager()
    pager.misbehave = lambda _: 503
    await estate.play("extract", "F")
    await estate.play("clean", "FS", severity="CRITICAL")
    await estate.play("extract", "S")
    pager.misbehave = None
    await estate.settle(minutes=10)
    assert (actions(pager), pager.open) == (["trigger", "trigger", "resolve"], {})


async def test_a_page_is_tried_beyond_a_day_while_any_alert_that_it_covers_is_open(estate):
    pager = await estate.pager()
    pager.misbehave = lambda _: 503
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.succeed("extract")
    await estate.admin.halt("clean", "FAILED_JOB", "WEEK")
    await estate.settle(hours=25)
    pager.misbehave = None
    await estate.settle(minutes=10)
    assert len(pager.open) == 1


async def test_after_an_outage_of_slack_the_digest_still_lands_in_the_thread(estate):
    bot = await estate.bot()
    bot.misbehave = lambda _: 503
    await estate.play("extract", "F")
    await estate.play("clean", "F")
    await estate.settle(minutes=20)
    bot.misbehave = None
    await estate.settle(minutes=10)
    first, digest = bot.accepted
    assert (first["text"], digest["thread_ts"]) == ("Failure: Job extract failed.", first["ts"])
