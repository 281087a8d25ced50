from datetime import timedelta

import pytest

from domain.quality.poll_failures import classify
from tests.checking import in_suite, mailing_list, set_policy
from tests.harness import Caller, Clock, running_server
from tests.odd import SOURCE, START, job, run, stamp, table

HEALTH = "{ dataSources { nodes { health { isUnhealthy failureCount failure } } } }"


@pytest.fixture
async def admin(notifying):
    await notifying.admin.register(SOURCE, "Warehouse")
    return notifying.admin


async def poll(caller, *outcomes, error="HTTP 403 for https://x.example/?sig=s3cret"):
    for is_success in outcomes:
        given = {"dataSourceOddrn": SOURCE, "isSuccess": is_success, "error": error}
        await caller.do("pollReport", input=given)


async def health(admin):
    return tuple((await admin.query(HEALTH))["nodes"][0]["health"].values())


async def set_heartbeat(admin, seconds):
    source_id = (await admin.named("dataSources"))["Warehouse"]
    await admin.do("dataSourceHeartbeatSet", dataSourceId=source_id, intervalSeconds=seconds)


async def reasons(admin):
    return [each["statusReason"] for each in await admin.alerts(types=["SOURCE_UNHEALTHY"])]


async def test_three_failures_in_a_row_alert_once_and_recovery_follows(notifying, admin, sql):
    hook, producer = await notifying.webhook(isDefault=True), await admin.new_producer()
    await poll(producer, False, False, True, False, False)
    assert (await reasons(admin), await health(admin)) == ([], (False, 2, "AUTH_FAILED"))
    notifying.server.clock.advance(minutes=30)
    await poll(producer, False, False, False)
    assert await health(admin) == (True, 5, "AUTH_FAILED")
    await poll(producer, True)
    await notifying.settle()
    assert [each["data"]["sentence"] for each in hook.accepted] == [
        "Data source Warehouse is not reporting: it refuses the collector's credentials.",
        "Data source Warehouse is reporting again.",
    ]
    assert hook.accepted[0]["data"]["alert"]["failing_for_seconds"] == 1800
    assert "s3cret" not in await sql.fetchval("SELECT json_agg(events)::text FROM events")


async def test_odds_collector_alerts_count_and_an_ingest_is_a_good_poll(admin):
    item = {"data_source_oddrn": SOURCE, "message": "boom", "type": "DATA_SOURCE_CONNECTION_ERROR"}
    outsider = await admin.new_producer(dataSourceOddrns=["//other"])
    assert (await outsider.post("/ingestion/alerts", json={"items": [item]})).status_code == 403
    assert (await admin.post("/ingestion/alerts", json={"items": [item] * 3})).status_code == 200
    assert await health(admin) == (True, 3, "UNREACHABLE")
    await admin.ingest(table("t"))
    assert await reasons(admin) == ["RECOVERED"]


async def test_a_threshold_of_0_turns_the_alert_off_and_leaves_the_badge(notifying, admin):
    await poll(admin, False, False, False)
    await admin.do("settingsUpdate", input={"sourceFailureThreshold": 0})
    await poll(admin, False)
    assert (await reasons(admin), await health(admin)) == (["TURNED_OFF"], (True, 4, "AUTH_FAILED"))
    await admin.do("settingsUpdate", input={"sourceFailureThreshold": 4})
    await notifying.settle()
    assert await reasons(admin) == ["RAISED", "TURNED_OFF"]


async def test_a_window_holds_it_and_a_persons_resolution_stands(notifying, admin):
    target = {"dataSourceId": (await admin.named("dataSources"))["Warehouse"]}
    window = {"target": target, "until": {"duration": "HOUR"}, "reason": "Upgrade"}
    await admin.do("maintenanceWindowCreate", input=window)
    await poll(admin, False, False, False)
    assert await reasons(admin) == []
    await notifying.settle(hours=1)
    await admin.do("alertResolve", id=(await admin.alerts())[0]["id"])
    await poll(admin, False)
    await notifying.settle()
    assert await reasons(admin) == ["RESOLVED_BY_HAND"]


async def test_each_missed_heartbeat_is_a_failure(notifying, admin):
    await set_heartbeat(admin, 600)
    await notifying.settle(minutes=25)
    await admin.ingest(run("load", "SUCCESS", 1))
    await notifying.settle(minutes=29)
    assert (await reasons(admin), await health(admin)) == ([], (False, 2, "SILENT"))
    await notifying.settle(minutes=1)
    assert await reasons(admin) == ["RAISED"]
    await set_heartbeat(admin, None)
    await notifying.settle(days=1)
    assert (await reasons(admin), await health(admin)) == (["TURNED_OFF"], (False, 0, None))


async def test_the_time_that_tocsin_was_down_is_no_silence(dsn):
    clock = Clock()
    async with running_server(dsn, clock) as server:
        await server.admin.register(SOURCE, "Warehouse")
        await set_heartbeat(server.admin, 600)
        await server.pass_time(minutes=15)
    clock.advance(days=1)
    async with running_server(dsn, clock) as server:
        await server.pass_time()
        assert await health(server.admin) == (False, 1, "SILENT")
        await server.pass_time(minutes=15)
        assert await reasons(server.admin) == ["RAISED"]


async def test_nor_is_the_time_that_a_running_tocsin_could_not_listen(admin):
    await admin.register(SOURCE, "Warehouse")
    await set_heartbeat(admin, 600)
    await admin.server.pass_time(minutes=15)
    admin.server.clock.advance(days=1)
    await admin.server.pass_time()
    assert await health(admin) == (False, 1, "SILENT")
    await admin.server.pass_time(minutes=15)
    assert await reasons(admin) == ["RAISED"]


async def test_admins_hear_before_a_token_expires_and_its_refusals_are_failures(notifying, admin):
    hook = await notifying.webhook(isDefault=True)
    producer = await admin.new_producer(expiresAt=stamp(START + timedelta(days=20)))
    await producer.ingest(table("t"))
    await notifying.settle(days=6, seconds=-1)
    assert hook.accepted == []
    for _ in range(2):
        await notifying.settle(days=7, seconds=1)
    assert [each["type"] for each in hook.accepted] == ["token.expiring"]
    assert await producer.error_code("mutation { __typename }") == "UNAUTHENTICATED"
    for _ in range(4):
        assert (await producer.send(table("t"))).status_code == 401
    assert (await reasons(admin), await health(admin)) == (["RAISED"], (True, 3, "TOKEN_EXPIRED"))


async def test_a_revoked_tokens_refusals_are_failures(admin):
    given = {"name": "collector", "dataSourceOddrns": [SOURCE]}
    issued = await admin.do("ingestionTokenCreate", "secret token { id }", input=given)
    await admin.do("tokenRevoke", id=issued["token"]["id"])
    for _ in range(3):
        await Caller(admin.server, issued["secret"]).send(table("t"))
    assert (await reasons(admin), await health(admin)) == (["RAISED"], (True, 3, "TOKEN_REVOKED"))


async def test_a_source_that_is_dead_for_a_week_is_told_once_whatever_its_suites_policy(
    notifying, admin
):
    default, linked = await notifying.webhook(isDefault=True), await notifying.webhook("linked")
    await admin.ingest(in_suite("a"))
    await set_policy(admin, isEnabled=False, channelIds=[linked.id])
    for _ in range(7):
        await poll(admin, False)
        await notifying.settle(days=1)
    assert ([each["type"] for each in default.accepted], linked.accepted) == (["alert.opened"], [])


async def test_messages_and_lineage_say_when_downstream_may_be_incomplete(notifying, admin):
    await admin.ingest(job("reads", ["//etl/load"]))
    await poll(admin, False, False, False)
    await notifying.channel("list", {"email": {"addresses": ["ops@example.com"]}}, isDefault=True)
    for name, is_doubtful in (("//etl/load", True), ("//etl/apart", False)):
        await admin.ingest(run(name, "FAILED", START), source="//etl")
        await notifying.mailed()
        assert ("May be incomplete" in notifying.mails[0].text) is is_doubtful
        graph = (await admin.entity(name, "lineage { unhealthySources { name } }"))["lineage"]
        assert graph["unhealthySources"] == [{"name": "Warehouse"}] * is_doubtful


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        ('FATAL: password authentication failed for user "etl"', "AUTH_FAILED"),
        ("Server returned 429", "RATE_LIMITED"),
        ("Read timed out. (read timeout=10)", "TIMED_OUT"),
        ("connection to db:404 (connect_timeout=5) failed: Connection refused", "UNREACHABLE"),
        ('database "shop" does not exist', "NOT_FOUND"),
        ("KeyError after 403 rows", "COLLECTOR_ERROR"),
    ],
)
def test_errors_are_classified(error, failure):
    assert classify(error) == failure


async def test_a_sources_message_names_the_source_and_no_entity(notifying, admin):
    await mailing_list(notifying, isDefault=True)
    await poll(admin, False, False, False)
    await notifying.mailed()
    text = notifying.mails[0].text
    assert "Data source: Warehouse" in text
    assert not any(each in text for each in ("Entity:", "Lineage:"))


async def test_an_alert_that_was_reopened_closes_at_the_next_good_poll(admin):
    await poll(admin, False, False, False, True)
    await admin.do("alertReopen", id=(await admin.alerts())[0]["id"])
    await poll(admin, False)
    await admin.server.pass_time(minutes=1)
    assert await reasons(admin) == ["REOPENED_BY_HAND"]
    await poll(admin, True)
    assert await reasons(admin) == ["RECOVERED"]
