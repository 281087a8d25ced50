"""What people and webhooks hear of an incident, and when."""

import json

from tests.checking import CRITICAL, FAIL, in_suite, ran
from tests.incidents import SECRET, actions, headline
from tests.odd import job


async def test_the_first_alert_is_sent_without_any_wait(estate):
    await estate.inbox()
    await estate.fail("extract")
    assert await estate.headlines(seconds=0) == ["Failure: Job extract failed."]


async def test_a_storm_in_one_report_is_one_mail_that_leads_with_the_root(estate):
    await estate.inbox()
    readers = [f"reader_{n}" for n in range(60)]
    await estate.admin.ingest(*(job(name, ["raw"]) for name in readers))
    await estate.fail(*readers, "extract")
    (mail,) = await estate.mails()
    assert headline(mail) == "Failure: Job extract failed."
    assert "Job reader_0 failed." in mail.text
    assert "and 30 more" in mail.text and "Incident: 61 open alerts" in mail.text
    assert await estate.mails(hours=2) == []


async def test_unrelated_failures_in_one_report_get_a_message_each(estate):
    await estate.inbox()
    await estate.fail("extract", "other")
    assert len(await estate.mails()) == 2


async def test_later_followers_are_one_digest_in_the_thread_after_ten_minutes(estate):
    await estate.inbox()
    await estate.fail("extract")
    (first,) = await estate.mails()
    for name in ("clean", "report"):
        await estate.fail(name)
        assert await estate.mails(minutes=4) == []
    (digest,) = await estate.mails(minutes=2)
    assert headline(digest) == "Failure: 2 more alerts in this incident."
    assert "Job clean failed." in digest.text and "Job report failed." in digest.text
    assert digest.message["In-Reply-To"] == first.message["Message-ID"]


async def test_a_follower_that_missed_the_digest_goes_with_the_next_message_or_in_time(estate):
    await estate.inbox()
    await estate.admin.ingest(in_suite("unique_ids"))
    await estate.play("extract", "F")
    await estate.play("clean", "F")
    assert len(await estate.mails(minutes=10)) == 2
    await estate.play("report", "F")
    assert await estate.mails(hours=2) == []
    await ran(estate.admin, unique_ids=FAIL)
    (mail,) = await estate.mails()
    assert "unique_ids" in headline(mail) and "Job report failed." in mail.text
    await estate.play("export", "F")
    assert await estate.mails(minutes=238) == []
    assert await estate.headlines(minutes=2) == ["Failure: 1 more alert in this incident."]


async def test_a_digest_does_not_call_a_follower_failing_that_has_recovered(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.play("clean", "FS")
    await estate.play("export", "F")
    _, digest = await estate.mails(minutes=10)
    assert "Closed: Job clean failed." in digest.text
    assert "Failure: Job export failed." in digest.text


async def test_a_more_severe_follower_is_told_at_once_with_those_that_waited(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.play("export", "F")
    await estate.fail("clean", severity="CRITICAL")
    _, worse = await estate.mails()
    assert headline(worse) == "Critical: Job clean failed."
    assert "Job export failed." in worse.text and "Cause: Job extract failed." in worse.text
    await estate.fail("report", severity="CRITICAL")
    assert await estate.mails(minutes=30) == []


async def test_a_more_severe_test_is_one_message_with_those_that_waited(estate):
    await estate.inbox()
    await estate.admin.ingest(in_suite("unique_ids"))
    await estate.play("extract", "F")
    await estate.play("export", "F")
    await ran(estate.admin, unique_ids=CRITICAL)
    _, worse = await estate.mails()
    assert "unique_ids" in headline(worse) and "Job export failed." in worse.text


async def test_a_follower_an_hour_after_the_last_message_is_told_at_once(estate):
    await estate.inbox()
    pager = await estate.pager()
    await estate.play("extract", "F")
    await estate.mails(hours=1)
    await estate.fail("clean")
    assert await estate.headlines() == ["Failure: Job clean failed."]
    assert actions(pager) == ["trigger"]


async def test_people_hear_of_the_end_of_the_root_and_of_the_last_alert_only(estate):
    await estate.inbox()
    await estate.fail("extract", "clean", "report")
    await estate.mails()
    await estate.succeed("extract")
    (mail,) = await estate.mails()
    assert headline(mail) == "Recovered: Job extract has recovered."
    assert "Still open: 2 related alerts." in mail.text
    await estate.succeed("clean")
    assert await estate.mails() == []
    await estate.succeed("report")
    (mail,) = await estate.mails()
    assert "All its alerts are over" in mail.text and "Still open" not in mail.text


async def test_the_end_of_a_follower_that_came_first_in_the_report_is_not_told(estate):
    await estate.inbox()
    await estate.fail("export", "extract")
    await estate.mails()
    await estate.succeed("export")
    assert await estate.mails() == []


async def test_an_incident_that_ends_before_its_digest_leaves_no_digest_behind(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.play("clean", "F")
    await estate.succeed("extract", "clean")
    assert (await estate.headlines())[1:] == ["Recovered: Job extract has recovered."]
    assert await estate.mails(hours=2) == []


async def test_a_late_root_is_named_in_the_thread_of_the_alert_that_was_told_first(estate):
    await estate.inbox()
    await estate.fail("clean")
    (first,) = await estate.mails()
    await estate.failed_earlier("extract")
    assert await estate.mails() == []
    (digest,) = await estate.mails(minutes=10)
    assert "Cause: Job extract failed." in digest.text
    assert digest.message["In-Reply-To"] == first.message["Message-ID"]
    await estate.succeed("clean")
    assert await estate.headlines() == ["Recovered: Job clean has recovered."]


async def test_someone_downstream_hears_once_with_the_cause_and_who_has_it(estate):
    await estate.follower_of("report", "fay")
    ivo = await estate.notifying.person("ivo")
    await estate.fail("extract", "clean")
    await estate.work("incidentAssign", "extract", ivo, userId=ivo.user_id)
    await estate.work("incidentAcknowledge", "extract", ivo)
    assert await estate.mailed() == []
    await estate.play("report", "FF")
    await estate.succeed("extract", "clean")
    (mail,) = await estate.mails(minutes=20)
    assert (mail.recipients, headline(mail)) == (["fay@example.com"], "Failure: Job report failed.")
    for fact in ("Cause: Job extract failed.", "Cause's owners: ingest", "Assigned to: ivo"):
        assert fact in mail.text


async def test_a_cause_that_may_not_be_seen_is_something_upstream(estate):
    await estate.add_secret()
    await estate.inbox()
    hook, pager = await estate.notifying.webhook(isDefault=True), await estate.pager()
    await estate.fail(SECRET)
    await estate.fail("extract")
    (mail,) = await estate.mails()
    assert "Cause: Something upstream" in mail.text
    incident = hook.accepted[0]["data"]["incident"]
    assert (incident["cause"], incident["root_alert_id"]) == ("Something upstream", None)
    assert incident["open_alert_count"] == 1
    everything = mail.text + mail.html + json.dumps([hook.accepted, pager.accepted])
    assert "payroll" not in everything and "spies" not in everything


async def test_a_cause_that_is_hidden_while_its_digest_waits_is_left_out(estate):
    namespace = await estate.add_secret()
    inbox = await estate.inbox(clearedNamespaceIds=[namespace])
    await estate.fail(SECRET)
    await estate.mails()
    await estate.play("extract", "F")
    await estate.admin.do("channelUpdate", id=inbox, input={"clearedNamespaceIds": []})
    (digest,) = await estate.mails(minutes=10)
    assert "Job extract failed." in digest.text and "payroll" not in digest.text


async def test_a_halted_cause_is_named_and_its_followers_make_one_message(estate):
    await estate.inbox()
    await estate.admin.halt("extract", "FAILED_JOB")
    await estate.fail("extract")
    await estate.fail("clean", "export")
    (mail,) = await estate.mails()
    assert "Cause: extract, whose alerts are halted" in mail.text


async def test_a_channel_that_shows_no_owners_names_nobody(estate):
    await estate.inbox(showsOwners=False, minimumSeverity="CRITICAL")
    ivo = await estate.notifying.person("ivo")
    await estate.fail("extract")
    await estate.work("incidentAssign", "extract", ivo, userId=ivo.user_id)
    await estate.fail("clean", severity="CRITICAL")
    (mail,) = await estate.mails()
    assert "Assigned to: someone" in mail.text and "ingest" not in mail.text


async def test_a_webhook_gets_each_alert_and_each_end_with_its_incident(estate):
    hook = await estate.notifying.webhook(isDefault=True)
    await estate.fail("extract", "clean")
    await estate.play("report", "FS")
    got = {(e["type"], e["data"]["entity"]["name"]): e["data"]["incident"] for e in hook.accepted}
    assert {key: each["is_root"] for key, each in got.items()} == {
        ("alert.opened", "extract"): True,
        ("alert.opened", "clean"): False,
        ("alert.opened", "report"): False,
        ("alert.recovered", "report"): False,
    }
    expected = (await estate.incident_id("extract"), (await estate.alert("extract"))["id"])
    assert {(each["id"], each["root_alert_id"]) for each in got.values()} == {expected}
