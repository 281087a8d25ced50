"""Whatever happens in whatever order, nothing goes untold and no page is left open."""

import random
from collections import defaultdict

import pytest

from tests.incidents import JOBS, headline

STEPS = 40
ALERTS = "id status incident { id }"
# The API does not say which page covers an alert. A page's key ends in its thread's id.
COVERED = """
    SELECT destination, thread_id, alert_id FROM listeners JOIN alerts ON id = alert_id
    WHERE awaits_end AND status = 'OPEN'
"""
FLAPPING = """
    SELECT destination, thread_id FROM listeners JOIN faults ON id = alert_id WHERE is_flapping
"""
# Reopened by hand under a halt, which keeps it from everyone for now.
HELD_BACK = "SELECT alert_id FROM deferred_alerts"
MAILED = "SELECT alert_id, thread_id, awaits_end FROM listeners WHERE destination LIKE 'mail:%'"
FIRST_MAILS = "SELECT split_part(receipt, ' ', 1) FROM threads WHERE alert_id = ANY($1)"


def number(key):
    return int(key.rpartition("_")[2])


async def act(estate, chance, alerts):
    """One thing that a pipeline or a person may do. What Tocsin refuses changes nothing."""
    admin, name = estate.admin, chance.choice(JOBS)
    one, other = (chance.choice(alerts) for _ in range(2)) if alerts else (None, None)
    match chance.choice("ffffffssssssbhrromxat" if alerts else "f"):
        case "f":
            await estate.fail(name, severity=chance.choice(["WARN", "FAIL", "FAIL", "CRITICAL"]))
        case "s":
            await estate.succeed(name)
        case "b":
            await estate.fail(*chance.sample(JOBS, 3))
        case "h":
            await admin.halt(name, "FAILED_JOB")
        case "r":
            await admin.attempt("alertResolve", id=one["id"])
        case "o":
            await admin.attempt("alertReopen", id=one["id"])
        case "m":
            ids = [other["incident"]["id"]]
            await admin.attempt("incidentsMerge", intoId=one["incident"]["id"], ids=ids)
        case "x":
            await admin.attempt("incidentSplit", alertIds=[one["id"]])
        case "a":
            await admin.attempt("incidentAcknowledge", id=one["incident"]["id"])
        case "t":
            await estate.server.pass_time(minutes=chance.choice([11, 61, 200]))


async def check(sql, pager, alerts):
    open_ids = {number(each["id"]) for each in alerts if each["status"] == "OPEN"}
    open_ids -= {each["alert_id"] for each in await sql.fetch(HELD_BACK)}
    heard, covered = defaultdict(set), await sql.fetch(COVERED)
    for each in covered:
        heard[each["destination"]].add(each["alert_id"])
    at_pager = f"channel:{number(pager.id)}"
    assert open_ids <= heard[at_pager] & heard["mail:oncall@example.com"]

    def threads(rows):
        return {each["thread_id"] for each in rows if each["destination"] == at_pager}

    pages = set(map(number, pager.open))
    assert threads(covered) <= pages <= threads([*covered, *await sql.fetch(FLAPPING)])


@pytest.mark.parametrize("seed", [0, 18, 27, 116])
async def test_pages_and_threads_follow_their_alerts_through_any_history(estate, sql, seed):
    chance, alerts, pager = random.Random(seed), [], await estate.pager()
    await estate.inbox()
    waiting, joined = {}, set()
    for _ in range(STEPS):
        for _ in range(chance.choice([1, 1, 3])):
            await act(estate, chance, alerts)
        await estate.settle(minutes=1)
        alerts = await estate.admin.alerts(selection=ALERTS)
        await check(sql, pager, alerts)
        mailed = await sql.fetch(MAILED)
        joined |= {waiting[key] for key, thread, _ in mailed if waiting.get(key, thread) != thread}
        waiting = {key: thread for key, thread, awaits_end in mailed if awaits_end}

    for _ in range(3):
        await estate.succeed(*JOBS)
        await estate.settle(minutes=1)
    for each in await estate.admin.open_alerts():
        await estate.admin.do("alertResolve", id=each["id"])
    mails = await estate.mails(days=9)
    assert (pager.open, pager.dropped) == ({}, [])
    last = {each.message["In-Reply-To"] or each.message["Message-ID"]: each for each in mails}
    # A thread that was joined to another ends in that one.
    ended = last.keys() - {first for (first,) in await sql.fetch(FIRST_MAILS, joined)}
    endings = {headline(last[each]).partition(":")[0] for each in ended}
    assert endings in ({"Recovered"}, {"Recovered", "Resolved"})
