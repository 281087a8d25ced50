from datetime import timedelta

from model.ids import number_in
from tests.configuring import effects, exported, section
from tests.odd import SOURCE, START, check, job, result, run, stamp, table
from tests.receivers.base import Answer, HttpReceiver
from tests.rules import backtest, draft

VAULT = "//vault/host/v"


class OddReceiver(HttpReceiver):
    def receive(self, request):
        self._accept(request.json)
        return Answer(200)


async def odd_webhook(notifying, **options):
    return await notifying.receiver(
        OddReceiver(), "odd", lambda it: {"oddWebhook": {"url": it.url}}, isDefault=True, **options
    )


async def events(notifying, receiver, **time_to_pass):
    await notifying.settle(**time_to_pass)
    got = [
        (it["event_type"], it["data_entity"]["name"], it["updated_by"]) for it in receiver.accepted
    ]
    receiver.accepted.clear()
    return got


async def test_the_body_is_odds(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying, downstreamDepth=2)
    await admin.register(SOURCE, "Warehouse", namespace_name="sales")
    await admin.ingest(job("load", [], ["orders", "unknown"], owner="ana"), table("orders"))
    await admin.ingest(run("load", "FAILED", 1430.5, run_id="r1"))
    await admin.ingest(run("load", "FAILED", 1431, run_id="r2"))
    await notifying.settle()
    alert_id = number_in((await admin.alerts())[0]["id"])
    place = {"data_source_name": "Warehouse", "namespace_name": "sales"}
    assert receiver.accepted == [
        {
            "alert_type": "FAILED_JOB",
            "event_type": "CREATED",
            "event_at": [2027, 1, 4, 12, 0, 0, 0],
            "updated_by": None,
            "alert_chunks": [
                {
                    "alert_id": alert_id,
                    "created_at": [2027, 1, 4, 11, *time, 0],
                    "description": f"Job load failed in run {name}.",
                }
                for name, time in (("r1", (50, 30)), ("r2", (51, 0)))
            ],
            "data_entity": {
                "id": number_in(await admin.id_of("load")),
                "name": "load",
                "type": "JOB",
                "owners": [{"owner_name": "ana", "title_name": None}],
                **place,
            },
            "downstream": [
                {
                    "id": number_in(await admin.id_of("orders")),
                    "name": "orders",
                    "type": "TABLE",
                    "owners": [],
                    **place,
                }
            ],
        }
    ]


async def test_each_change_names_who_made_it_though_it_is_sent_late(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying)
    await admin.ingest(run("load", "FAILED", 1400))
    assert await events(notifying, receiver) == [("CREATED", "load", None)]
    (alert,), ana = await admin.alerts(), await admin.new_user("ana")
    receiver.misbehave = lambda _: 503
    await ana.do("alertResolve", id=alert["id"])
    assert await events(notifying, receiver, seconds=1) == []
    await admin.do("alertReopen", id=alert["id"])
    receiver.misbehave = None
    got = await events(notifying, receiver, hours=1) + await events(notifying, receiver, hours=1)
    assert got == [("RESOLVED", "load", "ana"), ("REOPENED", "load", "admin")]
    await admin.ingest(run("load", "SUCCESS", 1410))
    assert await events(notifying, receiver) == [("RESOLVED_AUTOMATICALLY", "load", None)]


async def test_alerts_of_one_incident_or_suite_come_one_by_one(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying)
    await admin.ingest(job("load", [], ["a", "b"]), check("ca", ["a"]), check("cb", ["b"]))
    await admin.ingest(
        run("load", "FAILED", 1400), result("ca", "FAILED", 1401), result("cb", "FAILED", 1401)
    )
    assert sorted(await events(notifying, receiver)) == [
        ("CREATED", name, None) for name in ("a", "b", "load")
    ]


async def test_hidden_entities_and_withheld_names_stay_out(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying, showsOwners=False)
    await admin.restrict(VAULT)
    pay = f"{VAULT}/pay"
    await admin.ingest(job(pay), run(pay, "FAILED", 1400), source=VAULT)
    await admin.ingest(job("load", [], [pay, "t"], owner="ana"), table("t", owner="ana"))
    await admin.ingest(run("load", "FAILED", 1400))
    await notifying.settle()
    await admin.do("alertResolve", id=(await admin.alerts(search="load"))[0]["id"])
    await notifying.settle()
    assert [[it["name"] for it in each["downstream"]] for each in receiver.accepted] == [["t"]] * 2
    sent = b"".join(each.body for each in receiver.requests)
    assert not any(word in sent for word in (b"pay", b"ana", b"admin"))


async def test_what_the_format_cannot_say_is_a_decision_and_no_delivery(notifying):
    await odd_webhook(notifying)
    for _ in range(10):
        await notifying.admin.post(
            "/ingestion/alerts", json={"items": [{"data_source_oddrn": SOURCE}]}
        )
    assert (await notifying.reasons())[0]["odd"] == "NOT_IN_FORMAT"
    assert await notifying.deliveries() == []


async def test_it_is_guarded_and_can_be_tested(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying)
    assert await admin.do("channelTest", "isDelivered", id=receiver.id)
    assert await events(notifying, receiver) == [
        ("RESOLVED_AUTOMATICALLY", "Tocsin channel test", None)
    ]
    given = {"name": "other", "destination": {"oddWebhook": {"url": "ftp://127.0.0.1/"}}}
    assert await admin.refusal("channelCreate", input=given) == "INVALID"


async def test_it_does_not_swallow_what_admins_must_hear(notifying):
    await odd_webhook(notifying)
    other = await notifying.webhook()
    await notifying.admin.new_producer(expiresAt=stamp(START + timedelta(days=20)))
    await notifying.settle(days=14)
    assert [each["type"] for each in other.accepted] == ["token.expiring"]


async def test_a_configuration_file_can_hold_one(admin):
    file = "channels:\n  - name: odd\n    oddWebhook:\n      url: ${AUDIT_URL}\n"
    assert [*await effects(admin, file)] == ["added"]
    assert await section(admin, "channels") == [
        {"name": "odd", "oddWebhook": {"url": "${CHANNEL_ODD_URL}"}}
    ]
    assert [*await effects(admin, await exported(admin))] == ["unchanged"]


async def test_a_rule_sends_it_only_alerts_and_a_backtest_counts_each(notifying):
    admin, receiver = notifying.admin, await odd_webhook(notifying)
    assert await admin.refusal("ruleCreate", input=draft("TABLE", receiver)) == "INVALID"
    await admin.ingest(job("load", [], ["t"]), job("read", ["t"]))
    await admin.ingest(run("load", "FAILED", START), run("read", "FAILED", START))
    assert len(await events(notifying, receiver)) == 2
    assert (await backtest(admin, draft("ALERT", receiver)))["messageCount"] == 2
