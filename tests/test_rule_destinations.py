"""Who gets what a rule matches, once, and who must not."""

from tests.checking import CRITICAL, FAIL, PASS, bodies, in_suite, made, ran
from tests.incidents import SECRET, VAULT, actions
from tests.odd import check, job, result, run, table
from tests.recipient_rows import row, set_rows
from tests.rules import FAILURES, add_rule, backtest, change_rule, draft, has, heard, on

OPENED_AND_OVER = [has(eventTypes=["ALERT_OPENED", "ALERT_RESOLVED_AUTOMATICALLY"])]


async def test_each_relation_of_an_entity_reaches_its_own_people(estate):
    admin, person = estate.admin, estate.notifying.person
    for name, owner in (("up", "ingest"), ("owner", "core"), ("down", "finance")):
        await person(name, owners=[owner])
    await person("boss", "ADMIN")
    await set_rows(admin, "clean", row("CHANGE", email="recipient@example.com"))
    rule = await add_rule(admin, "PIPELINE", **FAILURES)
    for relation, expected in {
        "OWNERS": "owner",
        "RECIPIENTS": "recipient",
        "ADMINS": "boss",
        "DOWNSTREAM_OWNERS": "down",
    }.items():
        await change_rule(admin, rule, destinations=[{"relation": relation}])
        await estate.fail("clean")
        assert await estate.mailed() == [expected]


async def test_the_assignee_hears_of_an_acknowledgement(estate):
    ana = await estate.notifying.person("ana")
    await estate.fail("other")
    await estate.work("incidentAssign", "other", userId=ana.user_id)
    await estate.mailed()
    await add_rule(estate.admin, "TASK", "ASSIGNEE")
    await estate.work("incidentAcknowledge", "other")
    assert await estate.mailed() == ["ana"]


async def test_the_mentioned_get_one_mail_of_a_comment_and_one_of_its_edit(estate):
    await estate.notifying.person("ana")
    await estate.notifying.person("bo")
    await add_rule(estate.admin, "CONVERSATION", "MENTIONED")
    await estate.fail("other")
    await estate.admin.do("incidentComment", id=await estate.incident_id("other"), text="@ana see")
    assert await estate.mailed() == ["ana"]
    comment = (await estate.timeline("other", "commentId"))[-1]
    await estate.admin.do("incidentCommentUpdate", id=comment, text="@bo see")
    (mail,) = await estate.mails()
    assert (mail.recipients, mail.text.count("see")) == (["bo@example.com"], 1)


async def test_an_owner_who_is_a_recipient_and_on_several_rules_gets_one_mail(estate):
    admin, ana = estate.admin, await estate.notifying.person("ana", owners=["core"])
    await set_rows(admin, "clean", row("FAILURE", userId=ana.user_id))
    await add_rule(admin, "PIPELINE", ana, "OWNERS", name="results", **FAILURES)
    await add_rule(admin, "ALERT", "OWNERS", "RECIPIENTS", name="alerts")
    await add_rule(admin, "ALL", ana, name="everything")
    for status in ("FAILED", "FAILED", "SUCCESS"):
        await estate.ran(status, "clean")
        assert await estate.mailed() == ["ana"], status


async def test_a_failed_check_is_one_mail_for_someone_on_alerts_tests_and_suites(estate):
    admin, ana = estate.admin, await estate.notifying.person("ana")
    await admin.ingest(in_suite("check"))
    for source, options in (("ALERT", {}), ("TEST_CASE", FAILURES), ("TEST_SUITE", FAILURES)):
        await add_rule(admin, source, ana, name=source, **options)
    await ran(admin, check=FAIL)
    assert await estate.mailed() == ["ana"]


async def test_a_webhook_gets_an_event_once_from_each_rule(estate):
    hook = await estate.notifying.webhook(ownerNames=["core"])
    for name in ("one", "two"):
        await add_rule(estate.admin, "PIPELINE", hook, "OWNERS", name=name, **on("SUCCESS"))
    await estate.succeed("clean")
    got = await bodies(estate.notifying, hook)
    assert sorted(each["event"]["rule"]["name"] for each in got) == ["one", "two"]


async def test_a_rule_on_alerts_is_told_exactly_what_a_default_channel_is(estate):
    await estate.inbox("default")
    for name, filters in (("plain", []), ("named", OPENED_AND_OVER)):
        inbox = await estate.inbox(name, isDefault=False)
        await add_rule(estate.admin, "ALERT", {"channelId": inbox}, name=name, filters=filters)
    for step in ("+extract", "+clean", "+report", "+clean", "-report", "-extract", "-clean"):
        await estate.ran("FAILED" if step[0] == "+" else "SUCCESS", step[1:])
        assert await estate.mailed(minutes=4) in ([], ["default", "named", "plain"]), step
    await estate.play("other", "FSFSFSFSFSFS")
    mailed = await estate.mailed()
    assert 0 < mailed.count("default") == mailed.count("named") == mailed.count("plain") < 12


async def test_a_rule_that_names_only_endings_gets_them(estate):
    hook = await estate.notifying.webhook()
    await add_rule(estate.admin, "ALERT", hook, filters=[has(eventTypes=["TASK_RESOLVED"])])
    await estate.play("other", "FS")
    assert await heard(estate.notifying, hook) == ["Resolved. Job other failed."]


async def test_a_rule_on_openings_hears_of_an_old_failure_that_fails_again(estate):
    hook = await estate.notifying.webhook()
    await add_rule(estate.admin, "ALERT", hook, filters=[has(eventTypes=["ALERT_OPENED"])])
    await estate.admin.ingest(run("other", "FAILED", -60))
    await estate.settle()
    await estate.fail("other")
    assert await estate.notifying.told(hook, minutes=15) == [("alert.opened", "other")]


async def test_a_rule_pages_once_and_the_page_ends_even_after_the_rule_is_gone(estate):
    pager = await estate.pager(isDefault=False)
    rule = await add_rule(estate.admin, "ALERT", pager, filters=[has(ownerNames=["core"])])
    await estate.play("other", "F")
    await estate.play("clean", "FF")
    await estate.admin.do("ruleDelete", id=rule)
    await estate.play("clean", "S")
    assert actions(pager) == ["trigger", "resolve"]


async def test_a_result_does_not_page_through_an_owners_channel(estate):
    pager = await estate.pager(isDefault=False, ownerNames=["core"])
    await estate.notifying.person("ana", owners=["core"])
    await add_rule(estate.admin, "PIPELINE", "OWNERS", **on("SUCCESS"))
    await estate.succeed("clean")
    assert (await estate.mailed(), actions(pager)) == (["ana"], [])


async def test_only_those_who_may_see_an_entity_hear_of_it(estate):
    notifying, namespace = estate.notifying, await estate.add_secret()
    people = [await notifying.person("spy", owners=["spies"]), await notifying.person("out")]
    plain = await notifying.webhook("plain")
    cleared = await notifying.webhook("cleared", clearedNamespaceIds=[namespace])
    await add_rule(estate.admin, "ALL", plain, cleared, *people)
    await estate.succeed(SECRET)
    await estate.admin.do("pollReport", input={"dataSourceOddrn": VAULT, "isSuccess": True})
    assert await estate.mailed() == ["spy", "spy"]
    assert (len(plain.accepted), len(cleared.accepted)) == (0, 2)


async def test_a_digest_leaves_out_what_was_restricted_while_it_waited(estate):
    admin, ana = estate.admin, await estate.notifying.person("ana")
    namespace = await estate.add_secret()
    await add_rule(admin, "PIPELINE", ana, digest={"cron": "0 13 * * *"}, **FAILURES)
    await estate.fail("other", "report")
    await estate.settle()
    await admin.do("entityNamespaceSet", entityId=await admin.id_of("other"), namespaceId=namespace)
    (mail,) = await estate.mails(hours=1)
    assert ("Job report" in mail.text, "Job other" in mail.text) == (True, False)


async def test_a_suite_does_not_fire_for_a_check_that_the_destination_may_not_see(estate):
    admin, hook, hidden = estate.admin, await estate.notifying.webhook(), f"{VAULT}/salaries"
    await estate.add_secret()
    await admin.ingest(in_suite("open"))
    await admin.ingest(in_suite(hidden), source=VAULT)
    await made(admin, "TEST_SUITE", "mixed", "open", hidden)
    await add_rule(admin, "TEST_SUITE", hook, filters=[has(entityNames=["mixed"])], **FAILURES)
    await ran(admin, **{"open": PASS, hidden: CRITICAL})
    assert await bodies(estate.notifying, hook) == []
    await ran(admin, **{"open": FAIL, hidden: CRITICAL})
    (body,) = await bodies(estate.notifying, hook)
    assert (body["event"]["severity"], [each["name"] for each in body["checks"]]) == (
        "FAIL",
        ["open"],
    )


async def test_a_message_does_not_list_what_is_hidden_downstream(estate):
    await estate.add_secret()
    await estate.admin.ingest(job(f"{VAULT}/audit", ["t"]), source=VAULT)
    await estate.admin.ingest(job("seen", ["t"]), table("t", "a"))
    hook = await estate.notifying.webhook()
    await add_rule(estate.admin, "TABLE", hook)
    await estate.admin.ingest(table("t", "ab"))
    (body,) = await bodies(estate.notifying, hook)
    assert body["entity"]["downstream"] == ["seen"]


async def test_a_channel_that_shows_no_owners_gets_no_names_of_people(estate):
    hook = await estate.notifying.webhook(showsOwners=False)
    await estate.fail("clean")
    await add_rule(estate.admin, "TASK", hook)
    user = await estate.notifying.person("zelda")
    await estate.work("incidentAssign", "clean", user, userId=user.user_id)
    (body,) = await bodies(estate.notifying, hook)
    assert ("assigned" in body["sentence"], "zelda" in str(body)) == (True, False)


async def test_a_check_without_people_of_its_own_reaches_those_of_its_table(estate):
    admin = estate.admin
    await estate.notifying.person("ana", owners=["sales"])
    await estate.notifying.person("bo", owners=["quality"])
    await admin.ingest(
        table("sold", owner="sales"),
        check("unowned", ["sold"]),
        check("owned", ["sold"], owner="quality"),
    )
    await set_rows(admin, "sold", row("QUALITY", email="reader@example.com"))
    await add_rule(admin, "TEST_CASE", "OWNERS", "RECIPIENTS", **FAILURES)
    for name, expected in (("unowned", ["ana", "reader"]), ("owned", ["bo", "reader"])):
        await admin.ingest(result(name, "FAILED", estate.clock.now))
        assert await estate.mailed() == expected


async def test_a_backtest_does_not_name_the_people_of_a_checks_hidden_table(estate):
    await estate.add_secret()
    admin, hidden = estate.admin, f"{VAULT}/pay"
    spy = await estate.notifying.person("spy", owners=["spies"])
    await admin.ingest(table(hidden, owner="spies"), source=VAULT)
    await set_rows(admin, hidden, row("QUALITY", userId=spy.user_id))
    await admin.ingest(check("open", [hidden]), result("open", "FAILED", estate.clock.now))
    await admin.ingest(check("open", ["orders"]))
    rule = draft("TEST_CASE", "OWNERS", "RECIPIENTS", **FAILURES)
    counts = [
        (await backtest(viewer, rule))["messageCount"]
        for viewer in (admin, await admin.new_user("out"))
    ]
    assert counts == [1, 0]
