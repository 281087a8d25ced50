"""When a rule on results and changes fires, and what it then sends."""

from datetime import timedelta

import pytest

from tests.checking import FAIL, PASS, bodies, failed, in_suite, listed, ran
from tests.odd import SOURCE, job, run, stamp, table
from tests.rules import FAILURES, add_rule, change_rule, has, heard, on, set_tags

BOTH = on("FAILED", "SUCCESS")


@pytest.fixture
async def hook(estate):
    return await estate.notifying.webhook()


async def fired(estate, hook, results):
    """Plays runs such as "FSF", and shows a dot for each that sent nothing."""
    shown = ""
    for result in results:
        await estate.play("other", result)
        shown += result * len(await heard(estate.notifying, hook)) or "."
    return shown


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (FAILURES, ".FFF..F."),
        (BOTH | {"isOnChangeOnly": True}, ".F..S.FS"),
        (FAILURES | {"failuresInARow": 2}, "..FF...."),
        (BOTH | {"failuresInARow": 2, "isOnChangeOnly": True}, "..F.S..."),
    ],
    ids=["every result", "a change", "two in a row", "both"],
)
async def test_a_rule_fires_on_the_results_that_its_options_leave(estate, hook, options, expected):
    await add_rule(estate.admin, "PIPELINE", hook, **options)
    assert await fired(estate, hook, "SFFFSSFS") == expected


async def test_a_repeated_report_fires_nothing_but_a_new_status_does(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, **on("RUNNING", "FAILED"))
    now = estate.clock.now
    for status, end in (("RUNNING", None), ("RUNNING", None), ("FAILED", now), ("FAILED", now)):
        await estate.admin.ingest(run("other", status, end, now))
    assert await heard(estate.notifying, hook) == ["Job other is running.", "Job other failed."]


async def test_an_ingest_that_changes_nothing_fires_nothing(estate, hook):
    await add_rule(estate.admin, "ALL", hook)
    await estate.build()
    await estate.admin.ingest(job("other", description="New"))
    assert await heard(estate.notifying, hook) == ["other changed: description."]


async def test_a_rule_hears_nothing_from_before_it_was_made_or_while_it_was_off(estate, hook):
    admin = estate.admin
    await set_tags(admin, "extract", "before")
    rule = await add_rule(admin, "PIPELINE", hook)
    await change_rule(admin, rule, isEnabled=False)
    await set_tags(admin, "clean", "off")
    await change_rule(admin, rule, isEnabled=True)
    await set_tags(admin, "report", "on")
    assert await heard(estate.notifying, hook) == ["report changed: tags."]
    await admin.do("ruleDelete", id=rule)
    await set_tags(admin, "export", "deleted")
    assert await heard(estate.notifying, hook) == []


async def test_a_run_that_ended_before_the_rule_was_made_fires_nothing(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, **FAILURES)
    await estate.failed_earlier("other")
    await estate.fail("report", startedAt=stamp(0))
    assert await heard(estate.notifying, hook) == ["Job report failed."]


async def test_a_message_carries_the_result_that_fired_it_and_not_the_latest(estate, hook):
    rule = await add_rule(estate.admin, "PIPELINE", hook, **FAILURES)
    then = estate.clock.now + timedelta(seconds=1)
    await estate.settle(hours=1)
    await estate.succeed("other")
    await estate.admin.ingest(run("other", "FAILED", then, reason="Disk full", run_id="late"))
    (body,) = await bodies(estate.notifying, hook)
    assert (body["type"], body["entity"]["name"]) == ("rule.matched", "other")
    expected = {
        "rule": {"id": rule, "name": "rule"},
        "statuses": ["FAILED"],
        "run_name": "late",
        "ended_at": stamp(then),
        "error_lines": ["Disk full"],
    }
    assert {key: body["event"][key] for key in expected} == expected


async def test_a_late_result_is_no_change_of_status(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, isOnChangeOnly=True, **FAILURES)
    await estate.settle(hours=4)
    await estate.succeed("other")
    await estate.failed_earlier("other")
    await estate.fail("report")
    assert await heard(estate.notifying, hook) == ["Job report failed."]


async def test_a_suite_fires_once_for_a_run_that_comes_in_parts(estate, hook):
    admin = estate.admin
    await admin.ingest(*map(in_suite, "abc"))
    await add_rule(admin, "TEST_SUITE", hook, **FAILURES)
    await ran(admin, "night", False, a=FAIL, b=PASS)
    assert await heard(estate.notifying, hook) == []
    await ran(admin, "night", c=FAIL)
    await ran(admin, a=PASS, b=PASS, c=PASS)
    assert await heard(estate.notifying, hook) == ["Suite nightly: 2 of 3 checks failed."]


async def test_the_message_of_a_suite_names_the_checks_that_failed(estate):
    await estate.admin.ingest(*map(in_suite, ("fine", "minor", "major")))
    await add_rule(estate.admin, "TEST_SUITE", await estate.notifying.person("ana"), **FAILURES)
    await ran(estate.admin, fine=PASS, minor=failed("WARN"), major=failed("CRITICAL"))
    (mail,) = await estate.mails()
    assert listed(mail) == ["Critical: Test major failed.", "Warning: Test minor failed."]


async def test_each_state_of_an_ingestion_fires(estate, hook):
    await add_rule(estate.admin, "INGESTION_PIPELINE", hook, **on("QUEUED", "FAILED"))
    for given in ({"status": "QUEUED"}, {"status": "RUNNING"}, {"isSuccess": False}):
        await estate.admin.do("pollReport", input={"dataSourceOddrn": SOURCE, **given})
    got = await bodies(estate.notifying, hook)
    assert [each["event"]["statuses"] for each in got] == [["QUEUED"], ["FAILED"]]


async def test_a_poll_that_began_to_fail_in_a_window_fires_once_after_it(estate, hook):
    admin, failure = estate.admin, {"dataSourceOddrn": SOURCE, "isSuccess": False}
    await add_rule(admin, "INGESTION_PIPELINE", hook, isOnChangeOnly=True, **FAILURES)
    target = {"dataSourceId": (await admin.named("dataSources"))[SOURCE]}
    window = {"target": target, "until": {"duration": "HOUR"}, "reason": "Upgrade"}
    await admin.do("maintenanceWindowCreate", input=window)
    counts = []
    for hours in (1, 0, 0):
        await admin.do("pollReport", input=failure)
        counts.append(len(await heard(estate.notifying, hook)))
        await estate.settle(hours=hours)
    assert counts == [0, 1, 0]


async def test_an_entity_is_followed_from_its_creation_to_its_purge(estate, hook):
    admin = estate.admin
    await add_rule(admin, "TABLE", hook, filters=[has(ownerNames=["ana"])])
    await admin.ingest(table("t", owner="ana"))
    entity = await admin.id_of("t")
    for mutation in ("entityDelete", "entityRestore", "entityDelete", "entityPurge"):
        await admin.do(mutation, id=entity)
    assert await heard(estate.notifying, hook) == [
        f"t was {each}." for each in ("created", "deleted", "restored", "deleted", "purged")
    ]


async def test_events_arrive_in_order_even_when_the_first_must_be_retried(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, **FAILURES)
    hook.misbehave = lambda request: 503 if b"Job report" in request.body else None
    for name in ("report", "other", "clean"):
        await estate.fail(name)
    await estate.settle()
    hook.misbehave = None
    await estate.settle()
    got = await bodies(estate.notifying, hook)
    assert [each["entity"]["name"] for each in got] == ["report", "other", "clean"]


async def test_a_storm_of_results_is_one_message_for_people(estate):
    bot, ana = await estate.bot(isDefault=False), await estate.notifying.person("ana")
    await add_rule(estate.admin, "PIPELINE", bot, ana, **FAILURES)
    await estate.play("other", "F")
    await estate.mails()
    await estate.fail(*(f"job{n}" for n in range(40)))
    await estate.settle()
    (mail,) = await estate.mails()
    assert (len(listed(mail)), len(bot.accepted)) == (40, 2)


async def test_a_halt_holds_a_rule_too(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, **FAILURES)
    await estate.admin.halt("other", "FAILED_JOB")
    assert await fired(estate, hook, "F") == "."
    await estate.settle(hours=1)
    assert await fired(estate, hook, "F") == "F"


async def test_a_change_of_status_under_a_halt_fires_with_the_next_failure_after_it(estate, hook):
    await add_rule(estate.admin, "PIPELINE", hook, isOnChangeOnly=True, **FAILURES)
    await estate.admin.halt("other", "FAILED_JOB")
    assert await fired(estate, hook, "F") == "."
    await estate.settle(hours=1)
    assert await fired(estate, hook, "FF") == "F."


async def test_a_halt_on_schema_changes_holds_a_breaking_one(estate, hook):
    admin = estate.admin
    await admin.ingest(table("held", "ab"), table("free", "ab"))
    await add_rule(admin, "TABLE", hook, triggers=[has(schemaChanged=True)])
    await admin.halt("held", "BACKWARDS_INCOMPATIBLE_SCHEMA")
    await admin.ingest(table("held", "a"), table("free", "a"))
    assert await heard(estate.notifying, hook) == ["free changed: columns (dropped b)."]


async def test_a_channel_keeps_its_minimum_severity(estate):
    hook = await estate.notifying.webhook(minimumSeverity="CRITICAL")
    await add_rule(estate.admin, "PIPELINE", hook, **FAILURES)
    await estate.fail("other")
    await estate.fail("report", severity="CRITICAL")
    assert await heard(estate.notifying, hook) == ["Job report failed."]


async def test_a_digest_comes_at_its_hour_in_its_time_zone(estate):
    digest = {"cron": "0 9 * * *", "timeZone": "Asia/Tokyo"}
    ana = await estate.notifying.person("ana")
    await add_rule(estate.admin, "PIPELINE", ana, name="Morning", digest=digest, **BOTH)
    await estate.play("other", "FFS")
    assert await estate.mails(hours=11, minutes=58) == []
    (mail,) = await estate.mails(minutes=2)
    assert mail.text.splitlines()[:2] == ["Morning (3)", "2 failed, 1 succeeded"]
    assert await estate.mails(days=1) == []


@pytest.mark.parametrize(("source", "path"), [("PIPELINE", "/activity"), ("ALERT", "/alerts")])
async def test_see_all_leads_to_where_the_events_of_a_digest_are(estate, source, path):
    ana = await estate.notifying.person("ana")
    await add_rule(estate.admin, source, ana, digest={"cron": "0 * * * *", "timeZone": "UTC"})
    await estate.fail("other", "report")
    await estate.settle()
    (mail,) = await estate.mails(hours=1)
    (link,) = (line for line in mail.text.splitlines() if line.startswith("See all"))
    assert link.endswith(path)
