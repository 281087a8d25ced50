"""Acknowledging, assigning, commenting, resolving, merging and splitting."""

import pytest

from tests.incidents import SECRET, actions, headline, root_of


@pytest.fixture
async def ana(notifying):
    return await notifying.person("ana")


async def test_chat_pagers_and_webhooks_hear_who_acknowledged_and_inboxes_do_not(estate, ana):
    await estate.inbox()
    bot, pager = await estate.bot(), await estate.pager()
    hook = await estate.notifying.webhook(isDefault=True)
    await estate.fail("extract", "clean")
    await estate.mails()
    for _ in range(2):
        incident = await estate.work("incidentAcknowledge", "clean", ana)
    assert incident["acknowledgedBy"] == {"name": "ana"}
    assert await estate.mails() == []
    (reply,) = bot.accepted[1:]
    assert reply["text"] == "Acknowledged: Acknowledged by ana. Job extract failed."
    assert actions(pager) == ["trigger", "acknowledge"]
    assert [each["type"] for each in hook.accepted[2:]] == ["alert.acknowledged"]


async def test_an_acknowledged_incident_is_quiet_until_it_is_fixed(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.work("incidentAcknowledge", "extract")
    await estate.mails(hours=2)
    await estate.fail("clean")
    assert await estate.mails(hours=2) == []
    await estate.succeed("extract", "clean")
    assert await estate.headlines() == ["Recovered: Job extract has recovered."]
    assert (await estate.incident("clean"))["acknowledgedAt"] is None


async def test_getting_worse_ends_an_acknowledgement_and_is_told(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.work("incidentAcknowledge", "extract")
    await estate.fail("clean", severity="CRITICAL")
    assert (await estate.headlines())[1:] == ["Critical: Job clean failed."]
    assert (await estate.incident("clean"))["acknowledgedAt"] is None
    assert "WORSENED" in await estate.timeline("clean")


async def test_followers_are_told_again_once_it_is_unacknowledged(estate):
    await estate.inbox()
    await estate.play("extract", "F")
    await estate.work("incidentAcknowledge", "extract")
    await estate.mails(hours=2)
    await estate.work("incidentUnacknowledge", "extract")
    await estate.fail("clean")
    assert await estate.headlines() == ["Failure: Job clean failed."]


async def test_one_reminder_goes_to_people_and_to_who_acknowledged_after_a_day(estate, ana):
    await estate.inbox()
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    await estate.work("incidentAcknowledge", "extract", ana)
    await estate.mails()
    assert await estate.mailed(hours=23) == []
    assert await estate.mailed(hours=1) == ["ana", "oncall"]
    assert all("a day ago, and still open" in each.text for each in estate.notifying.mails)
    assert await estate.mailed(days=2) == []
    assert actions(pager) == ["trigger", "acknowledge"]


async def test_no_reminder_goes_out_for_an_incident_that_has_closed(estate, ana):
    await estate.inbox()
    await estate.fail("extract")
    await estate.work("incidentAcknowledge", "extract", ana)
    await estate.play("extract", "S")
    await estate.mails()
    assert await estate.mails(days=1) == []
    assert "REMINDED" not in await estate.timeline("extract")


async def test_a_closed_incident_cannot_be_acknowledged(estate):
    await estate.play("extract", "FS")
    incident_id = await estate.incident_id("extract")
    assert await estate.admin.refusal("incidentAcknowledge", id=incident_id) == "INVALID"


async def test_the_assignee_gets_mail_even_where_no_channel_exists(estate, ana):
    await estate.fail("extract", "clean")
    for _ in range(2):
        incident = await estate.work("incidentAssign", "clean", userId=ana.user_id)
    assert incident["assignee"] == {"name": "ana"}
    (mail,) = await estate.mails()
    assert mail.recipients == ["ana@example.com"]
    assert headline(mail).endswith("admin assigned this incident to you. Job extract failed.")


async def test_taking_an_incident_or_giving_it_to_nobody_mails_nobody(estate, ana):
    await estate.inbox(minimumSeverity="CRITICAL")
    await estate.fail("extract")
    await estate.work("incidentAssign", "extract", ana, userId=ana.user_id)
    assert await estate.mailed() == []
    assert (await estate.work("incidentAssign", "extract", userId=None))["assignee"] is None
    assert await estate.mailed() == []


async def test_an_incident_cannot_be_given_to_someone_who_may_not_see_it(estate, ana):
    await estate.add_secret()
    await estate.fail(SECRET)
    given = {"id": await estate.incident_id(SECRET), "userId": ana.user_id}
    assert await estate.admin.refusal("incidentAssign", **given) == "INVALID"


async def test_an_assignee_who_may_not_see_the_root_is_mailed_about_a_follower(estate, ana):
    await estate.add_secret()
    await estate.fail(SECRET)
    await estate.fail("extract")
    await estate.work("incidentAssign", "extract", userId=ana.user_id)
    (mail,) = await estate.mails()
    assert "Job extract failed." in mail.text and "payroll" not in mail.text


async def test_a_comment_mails_the_assignee_and_the_mentioned_but_not_its_author(estate, ana):
    bo, _ = [await estate.notifying.person(name) for name in ("bo", "cy")]
    await estate.notifying.person("bob")
    await estate.fail("extract")
    await estate.work("incidentAssign", "extract", ana, userId=ana.user_id)
    text = "@Bob, @ana: see log. cc @bo, not me@cy or @cyrus"
    await estate.work("incidentComment", "extract", bo, text=text)
    assert await estate.mailed() == ["ana", "bob"]
    assert f"Note: {text}" in estate.notifying.mails[0].text
    entry = (await estate.timeline("extract", "summary actor { name } users { name }"))[-1]
    assert (entry["summary"], entry["actor"]) == (text, {"name": "bo"})
    assert [each["name"] for each in entry["users"]] == ["bob", "ana", "bo"]


async def test_two_comments_in_a_row_both_arrive(estate, ana):
    await estate.fail("extract")
    for text in ("@ana one", "@ana two"):
        await estate.work("incidentComment", "extract", text=text)
    assert ["@ana two" in each.text for each in await estate.mails()] == [False, True]


@pytest.mark.parametrize("text", [" ", "x" * 10_001], ids=["blank", "long"])
async def test_a_blank_or_overlong_comment_is_refused(estate, text):
    await estate.fail("extract")
    given = {"id": await estate.incident_id("extract"), "text": text}
    assert await estate.admin.refusal("incidentComment", **given) == "INVALID"


async def test_a_comment_by_someone_who_sees_the_root_is_hidden_with_it(estate, ana):
    await estate.add_secret()
    await estate.fail(SECRET)
    await estate.fail("extract")
    await estate.work("incidentComment", "extract", text="@ana payroll broke")
    await estate.work("incidentComment", "extract", ana, text="Any news?")
    assert await estate.mailed() == []
    assert await estate.timeline("extract", "summary", ana) == ["Job extract failed.", "Any news?"]
    assert (await estate.timeline("extract")).count("COMMENTED") == 2


async def test_resolving_an_incident_closes_all_its_alerts_in_one_message(estate):
    await estate.inbox()
    pager = await estate.pager()
    await estate.fail("extract", "clean", "report")
    await estate.mails()
    incident = await estate.work("incidentResolve", "clean", note="Reran it")
    assert (incident["status"], incident["openAlertCount"]) == ("CLOSED", 0)
    (mail,) = await estate.mails()
    assert headline(mail) == "Resolved: Resolved by admin. Job extract failed."
    assert "Note: Reran it" in mail.text
    assert actions(pager) == ["trigger", "resolve"]


async def test_resolving_spares_what_the_caller_may_not_see_or_work(estate):
    await estate.add_secret()
    viewer = await estate.admin.new_user("vi", "VIEWER", ["core"])
    await estate.fail(SECRET)
    await estate.fail("extract", "clean")
    await estate.work("incidentResolve", "clean", viewer)
    assert await estate.admin.open_on() == ["extract", "payroll"]


async def test_a_viewer_who_owns_only_a_follower_may_comment_but_not_take_over(estate):
    viewer = await estate.admin.new_user("vi", "VIEWER", ["core"])
    await estate.fail("extract", "clean", "other")
    its, other = await estate.incident_id("clean"), await estate.incident_id("other")
    await viewer.do("incidentComment", id=its, text="Ours is blocked")
    refusals = [
        await viewer.refusal("incidentAcknowledge", id=its),
        await viewer.refusal("incidentUnacknowledge", id=its),
        await viewer.refusal("incidentAssign", id=its, userId=viewer.user_id),
        await viewer.refusal("incidentsMerge", intoId=its, ids=[other]),
        await viewer.refusal("incidentResolve", id=other),
    ]
    assert refusals == ["FORBIDDEN"] * 5


async def test_the_roots_owner_and_the_assignee_may_acknowledge(estate):
    owner = await estate.admin.new_user("owner", "VIEWER", ["ingest"])
    viewer = await estate.admin.new_user("vi", "VIEWER")
    await estate.fail("extract")
    await estate.work("incidentAssign", "extract", owner, userId=viewer.user_id)
    assert (await estate.work("incidentAcknowledge", "extract", viewer))["acknowledgedAt"]


async def test_an_editor_cannot_quiet_an_incident_whose_root_they_may_not_see(estate, ana):
    await estate.add_secret()
    await estate.fail(SECRET)
    given = {"id": await estate.incident_id(SECRET)}
    assert await ana.refusal("incidentComment", text="Hm", **given) == "NOT_FOUND"
    assert await ana.refusal("incidentAcknowledge", **given) == "NOT_FOUND"
    await estate.fail("extract")
    assert await ana.refusal("incidentAcknowledge", **given) == "FORBIDDEN"


async def test_a_merge_keeps_one_id_and_root_and_brings_the_assignee_and_comments(estate, ana):
    await estate.fail("extract", "clean", "other")
    gone = (await estate.work("incidentAssign", "extract", userId=ana.user_id))["id"]
    await estate.work("incidentComment", "extract", text="Before")
    kept = await estate.incident_id("other")
    merged = await estate.merge("other", "extract")
    assert (merged["id"], root_of(merged), merged["alertCount"]) == (kept, "other", 3)
    assert merged["assignee"] == {"name": "ana"}
    assert (await estate.admin.do("incidentAcknowledge", "incident { id }", id=gone))["id"] == kept
    assert (await estate.timeline("other"))[-3:] == ["COMMENTED", "MERGED", "ACKNOWLEDGED"]
    assert (await estate.alert("extract", "fold { reason }"))["fold"] == {"reason": "BY_HAND"}


async def test_merged_pages_become_one_that_ends_with_the_last_alert(estate):
    pager = await estate.pager()
    await estate.fail("extract", "other")
    await estate.settle()
    await estate.merge("extract", "other")
    await estate.work("incidentAcknowledge", "extract")
    await estate.settle()
    assert list(pager.open.values()) == ["acknowledged"]
    await estate.play("extract", "S")
    assert len(pager.open) == 1
    await estate.play("other", "S")
    assert pager.open == {}


async def test_a_split_takes_the_followers_along_and_is_not_folded_back(estate):
    await estate.fail("extract", "clean", "report", "export")
    split = await estate.split("clean")
    assert (root_of(split), split["alertCount"]) == ("clean", 2)
    await estate.fail("extract", "clean", severity="CRITICAL")
    assert await estate.incident_id("report") == split["id"]
    assert (await estate.incident("extract"))["alertCount"] == 2
    assert "SPLIT" in await estate.timeline("extract") and "SPLIT" in await estate.timeline("clean")


async def test_a_split_of_the_root_of_nothing_or_of_two_incidents_is_refused(estate):
    await estate.fail("extract", "clean", "other")
    for names in (["extract"], [], ["clean", "other"]):
        ids = [(await estate.alert(name))["id"] for name in names]
        assert await estate.admin.refusal("incidentSplit", alertIds=ids) == "INVALID"


async def test_acknowledging_what_was_split_off_leaves_the_roots_page_ringing(estate):
    pager = await estate.pager()
    await estate.fail("extract", "clean")
    await estate.settle()
    await estate.split("clean")
    await estate.work("incidentAcknowledge", "clean")
    await estate.settle()
    assert list(pager.open.values()) == ["triggered"]
    await estate.work("incidentAcknowledge", "extract")
    await estate.settle()
    assert list(pager.open.values()) == ["acknowledged"]


async def test_the_timeline_tells_the_story_in_order_and_in_pages(estate, ana):
    await estate.fail("clean")
    await estate.failed_earlier("extract")
    await estate.work("incidentAcknowledge", "clean", ana)
    await estate.work("incidentAssign", "clean", userId=ana.user_id)
    await estate.succeed("clean")
    story = [
        "Job clean failed.",
        "Job extract failed.",
        "The cause is now: Job extract failed.",
        "Acknowledged.",
        "Assigned to ana.",
        "Closed: Job clean failed.",
    ]
    assert await estate.timeline("clean", "summary") == story
    paged, after = [], "null"
    for _ in range(3):
        wanted = f"timeline(first: 2, after: {after}) {{ edges {{ cursor node {{ summary }} }} }}"
        edges = (await estate.incident("clean", wanted))["timeline"]["edges"]
        paged, after = paged + [e["node"]["summary"] for e in edges], f'"{edges[-1]["cursor"]}"'
    assert paged == story[::-1]


async def test_the_timeline_leaves_out_what_happens_to_hidden_alerts(estate, ana):
    await estate.add_secret()
    await estate.fail("extract")
    await estate.failed_earlier(SECRET)
    await estate.succeed(SECRET)
    assert await estate.timeline("extract", "summary", ana) == [
        "Job extract failed.",
        "The cause is now: something upstream.",
    ]


async def test_the_timeline_leaves_out_that_a_hidden_alert_was_split_off(estate, ana):
    await estate.add_secret()
    await estate.fail("other")
    await estate.fail(SECRET)
    await estate.merge("other", SECRET)
    await estate.split(SECRET)
    assert "SPLIT" in await estate.timeline("other")
    assert "SPLIT" not in await estate.timeline("other", caller=ana)
