from datetime import timedelta

import pytest

from domain.insights.rolling_up import roll_up
from tests.insights import (
    INSIGHTS,
    SECRET,
    age,
    by_owner,
    incident_of,
    insights,
    mail_channel,
    messages,
    noisiest,
    opened,
    report,
    resolving,
    storm,
    total,
)
from tests.odd import START, anomaly, check, job, result, run, table


async def test_with_nothing_to_count_there_are_no_averages(admin):
    untimed = {"count": 0, "meanSeconds": None, "medianSeconds": None, "p90Seconds": None}
    assert await total(admin) == {
        "alertCount": 0,
        "incidentCount": 0,
        "messageCount": 0,
        "alertsPerMessage": None,
        "timeToAcknowledge": untimed,
        "timeToResolve": untimed,
    }
    assert (await by_owner(admin), await noisiest(admin)) == ({}, [])


async def test_the_range_is_the_last_30_days_and_says_how_fresh_it_is(admin):
    assert await insights(admin, "firstDay lastDay rolledUpAt") == {
        "firstDay": "2026-12-06",
        "lastDay": "2027-01-04",
        "rolledUpAt": "2027-01-04T12:00:00Z",
    }


async def test_times_to_resolve_have_an_exact_mean_median_and_90th_percentile(admin):
    names = [f"job{n}" for n in range(10)]
    await report(admin, "FAILED", *names, "still_open")
    for name in names[:-1]:
        await report(admin, "SUCCESS", name, minutes=1)
    await report(admin, "SUCCESS", names[-1], minutes=46)
    assert (await total(admin))["timeToResolve"] == {
        "count": 10,
        "meanSeconds": 600,
        "medianSeconds": 330,
        "p90Seconds": 540,
    }


@pytest.mark.parametrize("followers", [0, 2])
async def test_only_the_first_acknowledgement_is_timed(server, admin, followers):
    await storm(admin, followers)
    incident = await incident_of(admin, "load")
    for mutation in ("incidentAcknowledge", "incidentUnacknowledge", "incidentAcknowledge"):
        server.clock.advance(minutes=4)
        await admin.do(mutation, id=incident)
        times = (await total(admin))["timeToAcknowledge"]
        assert (times["count"], times["meanSeconds"]) == (1, 300)


async def test_an_incident_of_thousands_of_alerts_counts_once(server, admin):
    await storm(admin, 5_000)
    assert await opened(admin) == (5_001, 1)
    server.clock.advance(minutes=9)
    await admin.do("incidentResolve", id=await incident_of(admin, "load"))
    assert await resolving(admin) == (1, 600)


async def test_an_incident_is_resolved_with_its_last_alert(admin):
    readers = await storm(admin)
    await report(admin, "SUCCESS", "load", minutes=1)
    assert await resolving(admin) == (0, None)
    await report(admin, "SUCCESS", *readers, minutes=1)
    assert await resolving(admin) == (1, 180)


async def test_a_repeat_opens_nothing(admin):
    for _ in range(3):
        await report(admin, "FAILED", "load")
        assert await opened(admin) == (1, 1)


async def test_a_reopening_takes_back_the_time_to_resolve(server, admin):
    await report(admin, "FAILED", "load")
    (alert,) = await admin.alerts()
    for mutation, expected in (
        ("alertResolve", (1, 60)),
        ("alertReopen", (0, None)),
        ("alertResolve", (1, 180)),
    ):
        server.clock.advance(minutes=1)
        await admin.do(mutation, id=alert["id"])
        assert await resolving(admin) == expected
    assert await opened(admin) == (1, 1)


async def test_an_alert_that_closes_with_its_entity_is_not_timed(server, admin):
    await report(admin, "FAILED", "load")
    server.clock.advance(minutes=1)
    await admin.do("entityDelete", id=await admin.id_of("load"))
    assert await resolving(admin) == (0, None)
    assert await noisiest(admin) == [("load", 1)]


async def test_a_cause_that_is_reported_late_makes_one_incident_of_several(server, admin):
    await admin.ingest(job("load", outputs=["raw"]), job("a", ["raw"]), job("b", ["raw"]))
    await report(admin, "FAILED", "a", "b", minutes=5)
    assert await opened(admin) == (2, 2)
    await admin.ingest(run("load", "FAILED", START))
    assert await opened(admin) == (3, 1)


async def test_merging_and_splitting_by_hand_are_followed(admin):
    await report(admin, "FAILED", "a", "b")
    assert await opened(admin) == (2, 2)
    into, other = await incident_of(admin, "a"), await incident_of(admin, "b")
    await admin.do("incidentsMerge", intoId=into, ids=[other])
    assert await opened(admin) == (2, 1)
    (alert,) = await admin.alerts(entityIds=[await admin.id_of("b")])
    await admin.do("incidentSplit", alertIds=[alert["id"]])
    assert await opened(admin) == (2, 2)


@pytest.mark.parametrize("days_ago", [1, 10])
@pytest.mark.parametrize("is_one_batch", [True, False])
async def test_a_backfill_counts_on_its_own_day_and_is_not_timed(
    server, admin, days_ago, is_one_batch
):
    then = START - timedelta(days=days_ago)
    runs = [run("load", "FAILED", then), run("load", "SUCCESS", then + timedelta(hours=1))]
    for batch in [runs] if is_one_batch else [runs[:1], runs[1:]]:
        await admin.ingest(*batch)
        await roll_up(server.service.store)
        server.clock.advance(seconds=2)
    assert await opened(admin, firstDay=str(then.date()), lastDay=str(then.date())) == (1, 1)
    assert await opened(admin, firstDay=str(START.date())) == (0, 0)
    assert await resolving(admin) == (0, None)


async def test_an_anomaly_that_was_over_when_reported_is_not_timed(admin):
    await admin.fire(anomaly("t", 1, end=5))
    assert (await opened(admin), await resolving(admin)) == ((1, 1), (0, None))


async def test_an_old_failure_is_timed_from_its_report(admin):
    await admin.ingest(run("load", "FAILED", START - timedelta(days=10)))
    await report(admin, "SUCCESS", "load", minutes=2)
    assert await resolving(admin) == (1, 120)


async def test_periods_follow_the_calendar_and_are_cut_to_the_range(admin):
    days_ago = {"monday": 0, "sunday": 1, "december": 5, "too_early": 6}
    await admin.ingest(*(run(k, "FAILED", START - timedelta(days=n)) for k, n in days_ago.items()))

    async def by(period):
        selection = f"byPeriod(period: {period}) {{ firstDay lastDay figures {{ alertCount }} }}"
        rows = (await insights(admin, selection, firstDay="2026-12-30"))["byPeriod"]
        return [(r["firstDay"][5:], r["lastDay"][5:], r["figures"]["alertCount"]) for r in rows]

    assert [count for _, _, count in await by("DAY")] == [1, 0, 0, 0, 1, 1]
    assert await by("WEEK") == [("12-30", "01-03", 2), ("01-04", "01-04", 1)]
    assert await by("MONTH") == [("12-30", "12-31", 1), ("01-01", "01-04", 2)]


async def test_an_incident_over_midnight_counts_on_its_first_day(server, admin):
    server.clock.advance(hours=11, minutes=59, seconds=30)
    await storm(admin)
    assert await opened(admin, lastDay="2027-01-04") == (1, 1)
    assert await opened(admin, firstDay="2027-01-05") == (2, 0)


async def test_the_noisiest_entities_come_first_with_the_alerts_of_their_tests(admin):
    await admin.ingest(table("orders"), check("a", ["orders"]), check("b", ["orders"]))
    await admin.ingest(run("load", "FAILED", 1), result("a", "FAILED", 1), result("b", "FAILED", 1))
    assert await noisiest(admin) == [("orders", 2), ("load", 1)]
    assert await noisiest(admin, first=1) == [("orders", 2)]


async def test_each_owner_counts_a_shared_incident_once_and_is_timed_by_their_own_alerts(admin):
    readers = await storm(admin)
    await report(admin, "SUCCESS", "load", minutes=1)
    await report(admin, "SUCCESS", *readers, minutes=9)
    assert [
        (name, it["alertCount"], it["incidentCount"], it["timeToResolve"]["meanSeconds"])
        for name, it in (await by_owner(admin)).items()
    ] == [("analysts", 2, 1, 600), ("platform", 1, 1, 120)]


async def test_the_past_goes_with_an_entity_to_its_new_owners(admin):
    await report(admin, "FAILED", "load")
    assert list(await by_owner(admin)) == [None]
    await admin.do("entityOwnersSet", entityId=await admin.id_of("load"), ownerNames=["bo", "al"])
    assert [(k, it["alertCount"]) for k, it in (await by_owner(admin)).items()] == [
        ("al", 1),
        ("bo", 1),
    ]
    assert await opened(admin) == (1, 1)


async def test_a_filter_by_owner_gives_that_owners_figures(admin):
    await storm(admin)
    await admin.do("entityOwnersSet", entityId=await admin.id_of("read0"), ownerNames=["bo"])
    wanted = {"ownerIds": [(await admin.named("owners"))["analysts"]]}
    figures = (await by_owner(admin))["analysts"]
    assert await total(admin, filter=wanted) == figures
    assert await by_owner(admin, filter=wanted) == {"analysts": figures}


async def test_an_entity_that_is_hidden_later_takes_its_past_with_it(admin):
    viewer = await admin.new_user("vi", "VIEWER")
    await admin.ingest(job("pay", owner="payroll"), run("pay", "FAILED", 1))
    assert await opened(viewer) == (1, 1)
    namespace = await admin.restrict(SECRET)
    await admin.do("entityNamespaceSet", entityId=await admin.id_of("pay"), namespaceId=namespace)
    assert (await opened(viewer), await by_owner(viewer), await noisiest(viewer)) == (
        (0, 0),
        {},
        [],
    )
    assert await opened(viewer, filter={"namespaceIds": [namespace]}) == (0, 0)
    assert await opened(admin, filter={"namespaceIds": [namespace]}) == (1, 1)


async def test_an_alert_is_hidden_with_its_test(admin):
    viewer, hidden = await admin.new_user("vi", "VIEWER"), f"{SECRET}/audit"
    await admin.restrict(SECRET)
    await admin.ingest(table("orders"), check("plain", ["orders"]), result("plain", "FAILED", 1))
    await admin.ingest(check(hidden, ["orders"]), result(hidden, "FAILED", 1), source=SECRET)
    assert await noisiest(admin) == [("orders", 2)]
    assert await noisiest(viewer) == [("orders", 1)]


async def test_an_incident_with_a_hidden_cause_is_timed_by_what_can_be_seen(admin):
    viewer, root = await admin.new_user("vi", "VIEWER"), f"{SECRET}/load"
    await admin.restrict(SECRET)
    readers = await storm(admin, root=root)
    await report(admin, "SUCCESS", *readers, minutes=2)
    assert (await opened(admin), await resolving(admin)) == ((3, 1), (0, None))
    assert (await opened(viewer), await resolving(viewer)) == ((2, 1), (1, 120))


async def test_alerts_per_message_counts_what_people_got_and_no_webhook(notifying):
    admin = notifying.admin
    await mail_channel(notifying)
    await notifying.webhook(isDefault=True)
    await storm(admin, 5)
    mails = await notifying.mailed() + await notifying.mailed(minutes=30)
    assert len(mails) < 6
    assert await messages(admin) == (len(mails), 6 / len(mails))
    analysts = (await by_owner(admin))["analysts"]
    assert (analysts["messageCount"], analysts["alertsPerMessage"]) == (1, 5)


async def test_a_message_tells_a_viewer_only_of_the_alerts_that_they_see(notifying):
    admin = notifying.admin
    viewer = await admin.new_user("vi", "VIEWER")
    await mail_channel(notifying)
    await storm(admin, 3)
    await notifying.settle(minutes=1)
    await notifying.settle(minutes=30)
    namespace = await admin.restrict(SECRET)
    for name in ("load", "read0"):
        entity_id = await admin.id_of(name)
        await admin.do("entityNamespaceSet", entityId=entity_id, namespaceId=namespace)
    assert await messages(viewer) == (1, 2)


async def test_a_message_that_is_sent_again_counts_once(notifying):
    admin = notifying.admin
    await mail_channel(notifying)
    await report(admin, "FAILED", "load")
    assert await notifying.mailed() == ["team"]
    assert await messages(admin) == (1, 1)
    await age(notifying.server, days=3)
    (delivery,) = await notifying.deliveries("id")
    await admin.do("deliveryRetry", id=delivery["id"])
    assert await notifying.mailed() == ["team"]
    assert await messages(admin) == (1, 1)


@pytest.mark.parametrize(
    ("days", "words"),
    [
        ({"firstDay": "2027-01-03", "lastDay": "2027-01-02"}, "is before `firstDay`"),
        ({"firstDay": "2027-01-05"}, "after today"),
        ({"firstDay": "2025-01-02"}, "`firstDay` is before 2025-01-03"),
        ({"lastDay": "0001-01-01"}, "kept for two years"),
    ],
)
async def test_a_bad_range_is_refused_in_plain_words(admin, days, words):
    (error,) = (await admin.request(INSIGHTS % "firstDay", **days))["errors"]
    assert error["extensions"]["code"] == "INVALID"
    assert words in error["message"]


@pytest.mark.parametrize("day", ["yesterday", "2027-02-30", 5, ["2027-01-01"]])
async def test_a_day_that_is_no_date_is_refused(admin, day):
    (error,) = (await admin.request(INSIGHTS % "firstDay", firstDay=day))["errors"]
    assert "Date" in error["message"]


async def test_a_last_day_in_the_future_is_today(admin):
    assert await insights(admin, "lastDay", lastDay="9999-12-31") == {"lastDay": "2027-01-04"}


@pytest.mark.parametrize("field", ["byOwner", "noisiestEntities"])
async def test_first_has_bounds(admin, field):
    for first, code in ((-1, "INVALID"), (501, "LIMIT_EXCEEDED")):
        selection = f"{field}(first: {first}) {{ figures {{ alertCount }} }}"
        assert await admin.error_code(INSIGHTS % selection) == code
