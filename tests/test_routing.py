"""Who is told of what."""

import json
import random
from datetime import timedelta

import pytest

from domain.notifications.notices import Notices
from tests.odd import SOURCE, START, anomaly, check, job, oddrn, result, run, table
from tests.recipient_rows import row, set_rows


def ago(minutes):
    return START - timedelta(minutes=minutes)


def report(admin, name, minutes_ago, **fields):
    given = {"jobOddrn": oddrn(name), "runId": str(minutes_ago), "status": "FAILED", **fields}
    given["endedAt"] = ago(minutes_ago).isoformat()
    return admin.do("runsReport", input={"dataSourceOddrn": SOURCE, "runs": [given]})


@pytest.fixture
def admin(notifying):
    return notifying.admin


@pytest.fixture
async def hook(notifying):
    return await notifying.webhook(isDefault=True)


async def test_a_default_channel_hears_each_turn_of_an_alert_and_no_repeat(notifying, admin, hook):
    await report(admin, "load", 9, severity="WARN")
    await report(admin, "load", 8, severity="WARN")
    await report(admin, "load", 7)
    alert_id = (await admin.alerts())[0]["id"]
    await admin.do("alertResolve", id=alert_id, note="Reran it")
    await admin.do("alertReopen", id=alert_id)
    await report(admin, "load", 6, status="SUCCESS")
    await notifying.settle()
    assert [(each["type"], each["data"]["sentence"]) for each in hook.accepted] == [
        ("alert.opened", "Job load failed."),
        ("alert.escalated", "Now FAIL. Job load failed."),
        ("alert.resolved", "Resolved by admin. Job load failed."),
        ("alert.reopened", "Reopened by admin. Job load failed."),
        ("alert.recovered", "Job load has recovered."),
    ]
    assert hook.accepted[2]["data"]["note"] == "Reran it"
    reasons = await notifying.reasons()
    assert [each["hook"] for each in reasons] == ["TOLD", "REPEAT", *["TOLD"] * 4]
    assert reasons[0]["admin"] == "NOT_FOLLOWING"


async def test_a_message_says_all_that_the_person_on_call_needs(notifying, admin, hook):
    terse = await notifying.webhook("terse", isDefault=True, showsOwners=False, downstreamDepth=2)
    await admin.register(SOURCE, "Warehouse", namespace_name="sales")
    await admin.ingest(job("load", [], ["orders"], owner="ana"), job("next", ["orders"]))
    await admin.do(
        "entityRunbookSet", entityId=await admin.id_of("load"), url="https://wiki.example/load"
    )
    error = "\n".join(["No route to postgres://etl:hunter2@db/x", *map(str, range(9))])
    await report(admin, "load", 90, reason=error, trigger="schedule", logUrl="https://ci.example/7")
    await notifying.settle()

    data = hook.accepted[0]["data"]
    assert (data["alert"]["failing_for_seconds"], data["alert"]["trigger"]) == (5400, "schedule")
    assert data["alert"]["error_lines"] == ["No route to postgres://etl:***@db/x", *"0123"]
    facts = [data["entity"][key] for key in ("data_source", "namespace", "owners", "downstream")]
    assert facts == ["Warehouse", "sales", ["ana"], ["orders"]]
    alert_link, *others = [link["url"] for link in data["links"]]
    assert others == ["https://ci.example/7", "https://wiki.example/load"]
    assert alert_link == f"{admin.server.url}/alerts/{(await admin.alerts())[0]['id']}"
    entity = terse.accepted[0]["data"]["entity"]
    assert (entity["owners"], entity["downstream"]) == ([], ["orders", "next"])


async def test_a_new_finding_or_a_new_start_is_news_on_an_open_alert(notifying, admin, hook):
    for columns in ("abc", "ab", "a"):
        await admin.ingest(table("t", list(columns)))
    for start in (1, 1, 2):
        await admin.fire(anomaly("u", start))
    assert await notifying.told(hook) == [
        (kind, name) for name in "tu" for kind in ("alert.opened", "alert.recurred")
    ]


async def test_an_episode_within_a_batch_tells_nobody_even_later(notifying, admin, hook):
    failures = [run("long", "FAILED", ago(60 - n / 100)) for n in range(1500)]
    await admin.ingest(
        *failures,
        run("short", "FAILED", ago(9)),
        *(run(n, "SUCCESS", ago(1)) for n in ("long", "short")),
    )
    assert await notifying.told(hook) == await notifying.told(hook, minutes=3) == []


async def test_a_recovery_goes_to_those_who_heard_and_no_halt_keeps_it(notifying, admin, hook):
    await report(admin, "load", 9, severity="WARN")
    assert await notifying.told(hook) == [("alert.opened", "load")]
    late = await notifying.webhook("late", isDefault=True)
    await admin.do(
        "channelUpdate", id=hook.id, input={"isDefault": False, "minimumSeverity": "CRITICAL"}
    )
    await admin.halt("load", "FAILED_JOB")
    await report(admin, "load", 8)
    await report(admin, "load", 7, status="SUCCESS")
    assert (await notifying.told(hook), await notifying.told(late)) == (
        [("alert.recovered", "load")],
        [],
    )
    assert [each["late"] for each in await notifying.reasons()] == [
        "NOT_FOLLOWING",
        "HALTED",
        "NOT_TOLD_OF_FAILURE",
    ]


async def test_deleting_closes_without_claiming_a_recovery(notifying, admin, hook):
    await report(admin, "load", 9)
    await admin.do("entityDelete", id=await admin.id_of("load"))
    assert [kind for kind, _ in await notifying.told(hook)] == ["alert.opened", "alert.closed"]


async def test_a_held_failure_says_why_and_is_told_when_its_halt_ends(notifying, admin, hook):
    await admin.ingest(job("load"))
    await admin.halt("load", "FAILED_JOB", "WEEK")
    await report(admin, "load", 9)
    assert await notifying.told(hook) == []
    entity = await admin.entity(
        "load", "activity(first: 1) { nodes { kind decision { audiences { reason } } } }"
    )
    (held,) = entity["activity"]["nodes"]
    assert (held["kind"], held["decision"]["audiences"][0]) == (
        "FAILURE_HELD",
        {"reason": "HALTED"},
    )
    assert await notifying.told(hook, days=7) == [("alert.opened", "load")]


async def test_a_minimum_severity_holds_back_until_the_alert_gets_that_bad(notifying, admin):
    pager = await notifying.webhook(isDefault=True, minimumSeverity="CRITICAL")
    await report(admin, "load", 9)
    await report(admin, "load", 8, severity="CRITICAL")
    assert await notifying.told(pager) == [("alert.escalated", "load")]
    assert [each["hook"] for each in await notifying.reasons()] == ["BELOW_THRESHOLD", "TOLD"]


async def test_a_jobs_alert_reaches_the_owners_and_recipients_of_what_it_writes(notifying, admin):
    theirs = await notifying.webhook("theirs", ownerNames=["finance"])
    readers = await notifying.webhook("readers", ownerNames=["bi"])
    await admin.ingest(
        job("load", [], ["orders"]),
        table("orders", owner="finance"),
        job("next", ["orders"], owner="bi"),
    )
    await set_rows(admin, "orders", row("FAILURE", email="ops@example.com"))
    await report(admin, "load", 9)
    assert (await notifying.told(theirs), await notifying.told(readers)) == (
        [("alert.opened", "load")],
        [],
    )
    assert await notifying.mailed() == ["ops"]


async def test_a_failed_test_reaches_the_recipients_of_its_dataset_itself_and_its_suite(
    notifying, admin
):
    await admin.ingest(check("nulls", ["orders"]))
    suite = {"kind": "TEST_SUITE", "name": "Nightly", "memberIds": [await admin.id_of("nulls")]}
    suite = await admin.do("entityCreate", "entity { oddrn }", input=suite)
    for name, address in (("orders", "a"), ("nulls", "b"), (suite["oddrn"], "c")):
        await set_rows(admin, name, row("FAILURE", email=f"{address}@example.com"))
    await admin.ingest(result("nulls", "FAILED", ago(1)))
    assert await notifying.mailed() == ["a", "b", "c"]


async def test_a_person_who_is_reached_in_several_ways_gets_one_mail(notifying, admin):
    ana = await notifying.person("ana", owners=["ana"])
    await notifying.channel(
        "list", {"email": {"addresses": ["ANA@example.com", "bo@example.com"]}}, ownerNames=["ana"]
    )
    await admin.ingest(job("load", owner="ana"))
    await set_rows(
        admin, "load", row("FAILURE", userId=ana.user_id), row("FAILURE", email="ana@example.com")
    )
    await ana.do("followedViewSet", input={"view": "MY_OBJECTS", "isLive": True})
    await report(admin, "load", 9)
    assert await notifying.mailed() == ["ana", "bo"]
    assert await notifying.reasons(ana) == [
        {"list": "TOLD", "ana": "TOLD_ANOTHER_WAY", None: "TOLD_ANOTHER_WAY"}
    ]
    await report(admin, "load", 8, status="SUCCESS")
    assert await notifying.mailed() == ["ana", "bo"]
    assert all(each.message["In-Reply-To"] for each in notifying.mails)


async def test_a_followed_view_is_mailed_live_and_as_a_daily_digest(notifying, admin):
    await admin.ingest(
        job("top", [], ["t"]), job("side", [], ["t"]), job("mine", ["t"], owner="team")
    )
    ana, bo = [await notifying.person(name, owners=["team"]) for name in ("ana", "bo")]
    await ana.do("followedViewSet", input={"view": "UPSTREAM", "isLive": True})
    await bo.do("followedViewSet", input={"view": "UPSTREAM", "isLive": False, "digestHour": 15})
    for name in ("top", "side", "mine"):
        await report(admin, name, 9)
    assert await notifying.mailed() == ["ana", "ana"]
    assert await notifying.mailed(hours=3) == ["bo"]
    assert "Still open in Upstream (2)" in notifying.mails[0].message["Subject"]
    assert (await notifying.mailed(hours=23), await notifying.mailed(hours=1)) == ([], ["bo"])


async def test_an_unsubscribed_address_hears_no_more(notifying, admin):
    await admin.ingest(job("load"))
    await set_rows(admin, "load", row("FAILURE", email="ops@example.com"))
    await report(admin, "load", 9)
    assert await notifying.mailed() == ["ops"]
    link = notifying.mails[0].message["List-Unsubscribe"].strip("<> ")
    assert (
        await admin.server.http.post(link, data={"List-Unsubscribe": "One-Click"})
    ).status_code == 200
    await report(admin, "load", 8, status="SUCCESS")
    assert await notifying.mailed() == []


async def test_change_recipients_of_a_schema_hear_of_all_beneath_but_not_of_row_counts(
    notifying, admin
):
    schema = {"oddrn": oddrn("public"), "name": "public", "type": "DATABASE_SERVICE"}
    await admin.ingest(
        {**schema, "data_entity_group": {"entities_list": [oddrn("t")]}}, table("t", ["a"])
    )
    hook = await notifying.webhook()
    await set_rows(admin, "public", row("CHANGE", channelId=hook.id))
    polled = table("t", ["a"], metadata=[{"metadata": {"pages": 7}}])
    polled["dataset"]["rows_number"] = 1000
    await admin.ingest(polled)
    assert await notifying.told(hook) == []
    await admin.ingest(table("t", ["a", "b"]))
    await admin.do("entityDelete", id=await admin.id_of("t"))
    await notifying.settle()
    assert sorted(each["data"]["sentence"] for each in hook.accepted) == [
        "t changed: columns (added b).",
        "t was deleted.",
    ]


async def test_old_failures_wait_for_the_backfill_and_come_in_one_digest(notifying, admin, hook):
    await notifying.channel("list", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    days = 24 * 60
    await admin.ingest(*(run(name, "FAILED", ago(300 * days)) for name in ("a", "fixed", "fresh")))
    assert await notifying.mailed(seconds=100) == []
    await admin.ingest(run("fixed", "SUCCESS", ago(200 * days)), run("b", "FAILED", ago(2 * days)))
    await admin.ingest(run("fresh", "FAILED", ago(5)), run("a", "FAILED", ago(3 * days)))
    assert await notifying.told(hook) == [("alert.opened", "fresh")]
    assert (await notifying.mailed(seconds=119), await notifying.told(hook)) == (["ops"], [])

    assert await notifying.mailed(seconds=1) == ["ops"]
    assert all(f"Job {name} failed" in notifying.mails[0].text for name in "ab")
    assert await notifying.told(hook) == [("alert.opened", "a"), ("alert.opened", "b")]
    await admin.ingest(run("a", "SUCCESS", ago(1)))
    assert await notifying.told(hook) == [("alert.recovered", "a")]


async def test_a_restricted_alert_reaches_only_cleared_channels_else_its_owners(
    notifying, admin, hook
):
    namespace = await admin.restrict("//hr", ["hr"])
    await notifying.person("hana", owners=["hr"])
    await admin.ingest(job("public", [], ["//hr/payroll"]))
    await report(admin, "//hr/first", 9)
    assert (await notifying.mailed(), await notifying.told(hook)) == (["hana"], [])
    assert (await notifying.reasons())[0]["hook"] == "NOT_VISIBLE"

    cleared = await notifying.webhook("cleared", isDefault=True, clearedNamespaceIds=[namespace])
    await report(admin, "//hr/second", 8)
    await report(admin, "public", 7)
    assert await notifying.mailed() == []
    assert ["payroll" in json.dumps(each.accepted) for each in (hook, cleared)] == [False, True]
    assert (len(hook.accepted), len(cleared.accepted)) == (1, 2)


async def test_whoever_may_no_longer_see_an_entity_is_not_told(notifying, admin):
    ana = await notifying.person("ana")
    await admin.ingest(job("load"))
    await set_rows(
        admin, "load", row("FAILURE", userId=ana.user_id), row("FAILURE", email="ops@example.com")
    )
    await report(admin, "load", 9)
    assert await notifying.mailed() == ["ana", "ops"]
    namespace = await admin.restrict("//hr")
    await admin.do("entityNamespaceSet", entityId=await admin.id_of("load"), namespaceId=namespace)
    await report(admin, "load", 8, status="SUCCESS")
    assert await notifying.mailed() == []


async def test_a_pause_stops_sending_records_why_and_keeps_recoveries(notifying, admin, hook):
    await report(admin, "earlier", 20)
    assert await notifying.told(hook) == [("alert.opened", "earlier")]
    await admin.do("channelUpdate", id=hook.id, input={"isPaused": True})
    await report(admin, "earlier", 10, status="SUCCESS")
    await report(admin, "load", 9)
    assert [each["hook"] for each in await notifying.reasons()] == ["PAUSED"]
    assert await notifying.told(hook) == []
    await admin.do("channelUpdate", id=hook.id, input={"isPaused": False})
    assert await notifying.told(hook) == [("alert.recovered", "earlier")]


async def test_an_event_that_cannot_be_routed_is_set_aside_for_replay(
    notifying, admin, hook, monkeypatch, caplog
):
    of_alert = Notices.of_alert

    def failing(self, kind, at, alert, *rest):
        return 1 / 0 if "poison" in alert.summary else of_alert(self, kind, at, alert, *rest)

    with monkeypatch.context() as broken:
        broken.setattr(Notices, "of_alert", failing)
        await admin.ingest(*(run(name, "FAILED", ago(1)) for name in ("a", "poison", "z")))
        await notifying.settle()
    assert sorted(each["type"] for each in hook.accepted) == [
        "alert.opened",
        "alert.opened",
        "channel.failing",
    ]
    hook.accepted.clear()
    caplog.clear()
    (alert,) = await admin.alerts(search="poison", selection="decisions { nodes { event kind } }")
    (decision,) = alert["decisions"]["nodes"]
    assert decision["kind"] == "SET_ASIDE"
    await admin.do("eventReplay", event=decision["event"])
    assert await notifying.told(hook) == [("alert.opened", "poison")]
    assert await admin.refusal("eventReplay", event=decision["event"]) == "NOT_FOUND"


async def test_an_old_failure_or_a_reopening_that_meets_a_halt_is_told_at_its_end(
    notifying, admin, hook
):
    await report(admin, "reopened", 9)
    alert_id = (await admin.alerts())[0]["id"]
    await admin.do("alertResolve", id=alert_id)
    await report(admin, "old", 3000)
    for name in ("old", "reopened"):
        await admin.halt(name, "FAILED_JOB")
    await admin.do("alertReopen", id=alert_id)
    assert len(await notifying.told(hook)) == 2
    assert await notifying.told(hook, minutes=30) == []
    assert [name for _, name in await notifying.told(hook, minutes=30)] == ["old", "reopened"]


async def test_owners_get_mail_when_the_cleared_channel_does_not_take_the_alert(notifying, admin):
    namespace = await admin.restrict("//hr", ["hr"])
    await notifying.person("hana", owners=["hr"])
    await notifying.webhook(
        isDefault=True, clearedNamespaceIds=[namespace], minimumSeverity="CRITICAL"
    )
    await report(admin, "//hr/load", 9)
    assert await notifying.mailed() == ["hana"]


async def test_an_alert_that_concerned_nobody_says_so(notifying, admin):
    await notifying.webhook(ownerNames=["finance"])
    await report(admin, "load", 9)
    assert await notifying.reasons() == [{"hook": "NOT_FOLLOWING", "admin": "NOT_FOLLOWING"}]


async def test_a_failure_that_is_posted_again_is_one_message_also_once_resolved(
    notifying, admin, hook
):
    await report(admin, "load", 9)
    await report(admin, "load", 9)
    assert await notifying.told(hook) == [("alert.opened", "load")]
    await admin.do("alertResolve", id="alert_1")
    await report(admin, "load", 9)
    assert await notifying.told(hook, minutes=5) == [("alert.resolved", "load")]
    assert [(it["status"], it["occurrenceCount"]) for it in await admin.alerts()] == [
        ("RESOLVED", 1)
    ]


async def test_a_year_of_runs_in_any_order_tells_only_of_what_fails_now(notifying, admin, hook):
    dice, runs = random.Random(1), []
    for name in "abcdefgh":
        last = "FAILED" if name in "cf" else "SUCCESS"
        statuses = [last, *dice.choices(["FAILED", "SUCCESS"], k=52)]
        runs += [run(name, it, ago(5 + 7 * 24 * 60 * week)) for week, it in enumerate(statuses)]
    dice.shuffle(runs)
    for start in range(0, len(runs), 40):
        await admin.ingest(*runs[start : start + 40])
        await notifying.settle(seconds=20)
    assert await notifying.told(hook, hours=1) == [("alert.opened", "c"), ("alert.opened", "f")]
    assert await admin.open_on() == ["c", "f"]


async def test_people_hear_of_a_second_dropped_column_a_week_after_the_first(notifying, admin):
    await notifying.channel("list", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    await admin.ingest(table("t", ["id", "price", "sku"]))
    for kept, dropped in ((["id", "price"], "sku"), (["id"], "price")):
        await admin.ingest(table("t", kept))
        assert await notifying.mailed() == ["ops"]
        assert f"field {dropped} (text) was dropped" in notifying.mails[0].text
        await notifying.mailed(days=7)
    assert await admin.open_on() == ["t"]


async def test_an_entity_that_is_gone_before_its_event_is_routed_holds_up_no_other(
    notifying, admin, hook, sql
):
    await admin.ingest(job("purged"))
    async with sql.transaction():
        # As if a replica that has stalled were the router.
        await sql.execute("SELECT FROM router FOR UPDATE")
        for name in ("deleted", "purged", "later"):
            await report(admin, name, 9)
        deleted, purged = await admin.id_of("deleted"), await admin.id_of("purged")
        await admin.do("entityDelete", id=deleted)
        await admin.do("entityDelete", id=purged)
        await admin.do("entityPurge", id=purged)
        assert hook.accepted == []
    assert await notifying.told(hook) == [
        ("alert.opened", "deleted"),
        ("alert.closed", "deleted"),
        ("alert.opened", "later"),
        ("alert.opened", "purged"),
        ("alert.closed", "purged"),
    ]
