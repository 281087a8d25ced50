"""Declaring tests and reporting their results, as a producer does."""

from datetime import timedelta

from tests.odd import SOURCE, START, check, oddrn, stamp
from tests.recipient_rows import row, set_rows

SUITE = "suites/nightly"


def in_suite(name, datasets=("orders",), suite="nightly", **expectation):
    item = check(name, datasets)
    item["data_quality_test"]["suite_name"] = suite
    item["data_quality_test"]["expectation"] |= expectation
    return item


def failed(severity=None, **measurement):
    return {"status": "FAILED", "severity": severity, "measurement": measurement or None}


def passed(**measurement):
    return {"status": "SUCCESS", "measurement": measurement or None}


PASS, WARN, FAIL, CRITICAL = passed(), failed("WARN"), failed(), failed("CRITICAL")


async def ran(admin, suite_run=None, is_finished=True, **results):
    """One request, a second after the last, with each test's result."""
    clock = admin.server.clock
    clock.advance(seconds=1)
    when = {"runId": stamp(clock.now), "endedAt": stamp(clock.now)}
    runs = [{"jobOddrn": oddrn(k), "isTest": True, **when, **v} for k, v in results.items()]
    given = {"dataSourceOddrn": SOURCE, "runs": runs}
    if suite_run:
        given["suiteRun"] = {"id": suite_run, "isFinished": is_finished}
    await admin.do("runsReport", input=given)


async def suite_ran(admin, status, **fields):
    """A run of the suite itself."""
    await ran(admin, **{SUITE: {"isTest": False, "status": status, **fields}})


def validate(caller, minute, *clauses, **fields):
    given = {
        "dataSourceOddrn": SOURCE,
        "contractOddrn": oddrn("contracts/orders"),
        "name": "orders-v2",
        "targetOddrn": oddrn("orders"),
        "runId": str(minute),
        "endedAt": stamp(START - timedelta(minutes=60 - minute)),
        "failedClauses": clauses,
    }
    return caller.do("contractResultReport", input=given | fields)


async def set_policy(caller, name=SUITE, **policy):
    suite = await caller.entity(name, "id suitePolicy { version }")
    policy["expectedVersion"] = suite["suitePolicy"]["version"]
    await caller.do("suitePolicyUpdate", suiteId=suite["id"], input=policy)


async def made(admin, kind, name, *tests):
    """The ODDRN of a new business rule or suite."""
    entity = await admin.do("entityCreate", "entity { oddrn }", input={"kind": kind, "name": name})
    if tests:
        await relink(admin, "testsLink", entity["oddrn"], *tests)
    return entity["oddrn"]


async def relink(admin, mutation, group, *tests):
    test_ids = [await admin.id_of(each) for each in tests]
    await admin.do(mutation, id=await admin.id_of(group), testIds=test_ids)


async def mailing_list(notifying, **options):
    destination = {"email": {"addresses": ["team@example.com"]}}
    return (await notifying.channel("team", destination, **options))["channel"]["id"]


async def following_hook(notifying, name, drop=None, **options):
    hook = await notifying.webhook(**options)
    await set_rows(notifying.admin, name, row("QUALITY", drop=drop, channelId=hook.id))
    return hook


async def headlines(notifying, **time_to_pass):
    """The first line of each mail since this was last asked."""
    await notifying.mailed(**time_to_pass)
    return [each.text.strip().splitlines()[0] for each in notifying.mails]


def listed(mail):
    return [line[2:] for line in mail.text.splitlines() if line.startswith("- ")]


async def bodies(notifying, hook):
    """What a webhook got since this was last asked."""
    await notifying.settle()
    got = [{"type": each["type"], **each["data"]} for each in hook.accepted]
    hook.accepted.clear()
    return got


async def verdicts(notifying):
    """On the newest alert's only decision, by channel. A custom address is under None."""
    (reasons,) = await notifying.reasons()
    return {name: reason for name, reason in reasons.items() if name != "admin"}


async def unsubscribe(notifying, mail):
    link = mail.message["List-Unsubscribe"].strip("<> ")
    reply = await notifying.server.http.post(link, data={"List-Unsubscribe": "One-Click"})
    assert reply.status_code == 200
