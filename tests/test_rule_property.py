"""Seeded rules and histories: the router against a naive matcher, and the backtest against both."""

import random
from collections import Counter
from itertools import product

import pytest

from tests.checking import FAIL, PASS, in_suite, ran
from tests.odd import job, oddrn, stamp, table
from tests.rules import FAILURES, backtest, draft, has, lacks, on, set_owners, set_tags

STATUSES = ("SUCCESS", "FAILED", "SKIPPED")
FILTERS = {
    "entityNames": ("a", "b", "c"),
    "ownerNames": ("ana", "bo"),
    "tagNames": ("x", "y"),
    "severities": ("WARN", "FAIL"),
    "eventTypes": ("ENTITY_UPDATED", "RESULT_REPORTED"),
    "updaterNames": ("admin", "producer"),
    "downstreamOf": (oddrn("a"), oddrn("b")),
}
ABOVE = {"a": (), "b": (oddrn("a"),), "c": (oddrn("a"), oddrn("b"))}


def some_clauses(rng, pools, most):
    def clause():
        field = rng.choice(list(pools))
        values = rng.sample(pools[field], rng.choice((1, 1, 2)))
        return rng.choice((has, has, lacks))(rng.choice(("AND", "AND", "OR")), **{field: values})

    return [clause() for _ in range(rng.randint(0, most))]


def passes(clauses, event):
    result = True
    for place, clause in enumerate(clauses):
        ((field, values),) = clause["condition"].items()
        own = any(each in values for each in event.get(field, ())) != ("effect" in clause)
        result = (result or own) if place and clause["join"] == "OR" else (result and own)
    return result


def naively(rule, event):
    return passes(rule["filters"], event) and passes(rule["triggers"], event)


async def every_sort_of_event(admin):
    """Makes them, and yields what each is to a rule."""
    producer = await admin.new_producer()
    for name, owner, tag in product(ABOVE, FILTERS["ownerNames"], FILTERS["tagNames"]):
        own = {"entityNames": [name], "downstreamOf": ABOVE[name], "ownerNames": [owner]}
        edit = own | {"eventTypes": ["ENTITY_UPDATED"], "updaterNames": ["admin"]}
        if tag == "x":
            await set_owners(admin, name, owner)
            yield edit | {"tagNames": ["y"] * (owner == "bo")}
        await set_tags(admin, name, tag)
        yield edit | {"tagNames": [tag]}
        for status, severity in (
            ("SUCCESS", None),
            ("SKIPPED", None),
            ("FAILED", "WARN"),
            ("FAILED", "FAIL"),
        ):
            await ran(producer, **{name: {"status": status, "severity": severity, "isTest": False}})
            yield own | {
                "tagNames": [tag],
                "eventTypes": ["RESULT_REPORTED"],
                "updaterNames": ["producer"],
                "runStatuses": [status],
                "severities": [severity],
            }


@pytest.mark.parametrize("seed", range(2))
async def test_rules_match_what_a_naive_matcher_does_and_refused_ones_nothing(notifying, seed):
    admin, rng = notifying.admin, random.Random(seed)
    await admin.ingest(job("a", [], ["t"]), job("b", ["t"], ["u"]), job("c", ["u"]))
    # Paused, so that each match leaves a verdict and nothing has to be sent.
    hook = await notifying.webhook()
    await admin.do("channelUpdate", id=hook.id, input={"isPaused": True})
    saved, refused = [], []
    for n in range(150):
        filters = some_clauses(rng, FILTERS, 5)
        triggers = some_clauses(rng, {"runStatuses": STATUSES}, 2)
        rule = draft("PIPELINE", hook, name=str(n), filters=filters, triggers=triggers)
        errors = (await admin.attempt("ruleCreate", input=rule))["userErrors"]
        (refused if errors else saved).append(rule)
    events = [each async for each in every_sort_of_event(admin)]
    await notifying.settle()
    feed = await admin.query(
        """query ($count: Int!) { activity(filter: {sources: [PIPELINE]}, first: $count) {
          nodes { decision { audiences { ruleName } } }
        } }""",
        count=len(events),
    )
    for event, node in zip(events, reversed(feed["nodes"]), strict=True):
        matched = {each["ruleName"] for each in node["decision"]["audiences"]} - {None}
        assert matched == {rule["name"] for rule in saved if naively(rule, event)}, event
    assert min(len(saved), len(refused)) > 10
    assert [rule for rule in refused if any(naively(rule, each) for each in events)] == []


async def play(estate, rng, jobs, steps, pauses):
    admin = estate.admin
    for _ in range(steps):
        match rng.randrange(6):
            case 0:
                await admin.ingest(table("orders", rng.sample("abc", 2)))
            case 1:
                await ran(admin, **{each: rng.choice((PASS, FAIL, FAIL)) for each in "pq"})
            case _:
                severity = rng.choice(("WARN", "FAIL", "FAIL"))
                await estate.ran(rng.choice(STATUSES), rng.choice(jobs), severity=severity)
        await estate.settle(seconds=0)
        await estate.settle(minutes=rng.choice(pauses))
    await estate.settle(days=1)


async def add_rules(estate, rules):
    """Returns when they began."""
    await estate.admin.ingest(table("orders", "abc"), in_suite("p"), in_suite("q"))
    await estate.settle()
    for rule in rules:
        await estate.admin.do("ruleCreate", input=rule)
    return stamp(estate.clock.now)


@pytest.mark.parametrize("seed", range(3))
async def test_a_backtest_counts_what_webhooks_really_got_each_day(estate, seed):
    both = on("FAILED", "SUCCESS")
    hooks, rules = [], []
    for n, (source, options) in enumerate(
        [
            ("PIPELINE", {}),
            ("PIPELINE", both | {"isOnChangeOnly": True}),
            ("TEST_CASE", FAILURES | {"failuresInARow": 2}),
            ("TEST_SUITE", both),
            ("TABLE", {"triggers": [has(schemaChanged=True)]}),
            ("ALERT", {}),
            ("ALERT", {"filters": [has(severities=["FAIL", "CRITICAL"])]}),
            ("ALERT", {"filters": [has(eventTypes=["ALERT_OPENED", "TASK_RESOLVED"])]}),
            ("ALL", {}),
        ]
    ):
        hooks.append(await estate.notifying.webhook(f"hook{n}"))
        rules.append(draft(source, hooks[n], name=str(n), **options))
    since = await add_rules(estate, rules)
    await estate.admin.halt("report", "FAILED_JOB")
    await play(estate, random.Random(seed), ("extract", "clean", "report"), 40, (1, 1, 5, 200))
    for hook, rule in zip(hooks, rules, strict=True):
        sent = Counter(each["timestamp"][:10] for each in hook.accepted)
        days = (await backtest(estate.admin, rule, since=since))["days"]
        assert sent and sent == {each["day"]: each["messageCount"] for each in days}, rule


@pytest.mark.parametrize("seed", range(2))
async def test_a_backtest_counts_the_mails_that_people_really_got(estate, seed):
    """Alerts are counted exactly only where none follows another or flaps."""
    rules = {}
    jobs = [f"job{n}" for n in range(6)]
    alone = [has(entityNames=jobs)]
    for name, source, options in (
        ("results", "PIPELINE", FAILURES),
        ("changes", "TABLE", {}),
        ("suites", "TEST_SUITE", FAILURES),
        ("digest", "TEST_CASE", {"digest": {"cron": "0 */12 * * *"}}),
        ("alerts", "ALERT", {"filters": alone}),
        ("all", "ALL", {"filters": alone}),
    ):
        rules[name] = draft(source, await estate.notifying.person(name), name=name, **options)
    since = await add_rules(estate, rules.values())
    await play(estate, random.Random(seed), jobs, 40, (400, 500))
    mailed = Counter(await estate.mailed())
    tried = {name: await backtest(estate.admin, rule, since=since) for name, rule in rules.items()}
    assert mailed == {name: each["messageCount"] for name, each in tried.items()}
