from datetime import timedelta

from tests.checking import mailing_list, validate
from tests.odd import SOURCE, START, anomaly, check, result, run, table


async def set_severity(admin, name, severity):
    await admin.do("entitySeveritySet", entityId=await admin.id_of(name), severity=severity)


async def test_a_violation_names_its_clauses_and_a_later_success_resolves_it(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    producer = await admin.new_producer(dataSourceOddrns=[SOURCE])
    clauses = [{"name": "freshness", "message": "26 hours old"}, {"name": "id is unique"}]
    for minute, failed in ((5, clauses), (5, clauses), (3, []), (6, clauses[:1])):
        await validate(producer, minute, *failed)
    (alert,) = await admin.open_alerts()
    assert (alert["type"], alert["occurrenceCount"], alert["test"]) == (
        "CONTRACT_VIOLATION",
        2,
        {"name": "orders-v2"},
    )
    await validate(producer, 7)
    await notifying.settle()
    assert [each["data"]["sentence"] for each in hook.accepted] == [
        "Contract orders-v2 was violated on orders: freshness, id is unique",
        "Contract orders-v2 is met again on orders.",
    ]
    assert hook.accepted[0]["data"]["alert"]["error_lines"][1] == "freshness: 26 hours old"


async def test_a_newly_broken_clause_is_no_repeat(notifying):
    hook = await notifying.webhook(isDefault=True)
    for minute, names in enumerate(["fresh", "fresh", "fresh unique", "unique"]):
        await validate(notifying.admin, minute, *({"name": each} for each in names.split()))
        await notifying.settle()
    told = [each["data"]["sentence"].partition(": ")[2] for each in hook.accepted]
    assert told == ["fresh", "fresh, unique"]


async def test_a_halt_holds_a_violation(server, admin):
    await admin.ingest(table("orders"))
    await admin.halt("orders", "CONTRACT_VIOLATION")
    await validate(admin, 1, {"name": "freshness"})
    assert await admin.alerts() == []
    await server.pass_time(hours=1)
    assert await admin.open_on() == ["orders"]


async def test_severity_is_the_results_else_the_tests_else_the_entitys_else_fail(admin):
    await admin.ingest(
        table("orders", ["a"]), *(check(name, ["orders"]) for name in ("own", "plain"))
    )
    await set_severity(admin, "orders", "CRITICAL")
    await set_severity(admin, "own", "WARN")
    await admin.ingest(
        table("orders"),
        result("own", "FAILED", 1),
        result("plain", "FAILED", 1),
        run("load", "FAILED", 1),
    )
    await admin.fire(
        anomaly("orders"), anomaly("orders", fingerprint="2", alertname="Said", severity="warning")
    )
    await validate(admin, 1, {"name": "x"}, severity="WARN")
    assert {
        " ".join(each["summary"].split()[:2]): each["severity"] for each in await admin.alerts()
    } == {
        "Test own": "WARN",
        "Test plain": "CRITICAL",
        "orders changed": "CRITICAL",
        "RowCount fired": "CRITICAL",
        "Said fired": "WARN",
        "Contract orders-v2": "WARN",
        "Job load": "FAIL",
    }


async def test_a_worse_setting_escalates_at_the_next_failure(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    await admin.ingest(run("load", "FAILED", START - timedelta(minutes=1)))
    await set_severity(admin, "load", "CRITICAL")
    await admin.ingest(run("load", "FAILED", START))
    assert [kind for kind, _ in await notifying.told(hook)] == ["alert.opened", "alert.escalated"]


async def test_a_message_calls_a_contract_a_contract(notifying):
    await mailing_list(notifying, isDefault=True)
    await validate(notifying.admin, 5, {"name": "freshness"})
    await notifying.mailed()
    assert "Contract: orders-v2" in notifying.mails[0].text.splitlines()
