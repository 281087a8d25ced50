"""Trying a rule on the past, and asking why it does or does not match."""

from domain.rules import backtest as backtesting
from tests.checking import FAIL, PASS, in_suite, made, ran
from tests.incidents import SECRET, VAULT
from tests.odd import job, stamp
from tests.rules import (
    FAILURES,
    add_rule,
    ask,
    backtest,
    change_rule,
    draft,
    explain,
    has,
    heard,
    lacks,
    latest_event,
    set_owners,
)

RESULTS = {"kinds": ["RESULT_REPORTED"]}


def by_day(counted):
    return {each["day"]: each["messageCount"] for each in counted["days"]}


def by_destination(found):
    return {(it["channel"] or it["user"])["name"]: by_day(it) for it in found["destinations"]}


async def test_a_backtest_counts_by_destination_and_day_and_sends_nothing(estate):
    hook = await estate.notifying.webhook()
    await estate.notifying.person("ana", owners=["core"])
    await estate.fail("clean", "other")
    await estate.settle(days=1)
    await estate.fail("report")
    found = await backtest(estate.admin, draft("PIPELINE", hook, "OWNERS", **FAILURES))
    assert (found["matchCount"], found["messageCount"]) == (3, 4)
    assert by_day(found) == {"2027-01-04": 3, "2027-01-05": 1}
    assert by_destination(found) == {
        "hook": {"2027-01-04": 2, "2027-01-05": 1},
        "ana": {"2027-01-04": 1},
    }
    assert found["samples"][0]["summary"] == "Job report failed."
    assert (await estate.mailed(), hook.accepted, await estate.admin.named("rules")) == ([], [], {})


async def test_a_backtest_folds_an_incident_and_says_that_this_is_an_estimate(estate):
    ana = await estate.notifying.person("ana")
    for name in ("extract", "clean", "report"):
        await estate.fail(name)
    found = [await backtest(estate.admin, draft(source, ana)) for source in ("ALERT", "TABLE")]
    assert [(it["messageCount"], it["isEstimate"]) for it in found] == [(2, True), (0, False)]


async def test_a_backtest_reads_owners_as_they_were_then(estate):
    await estate.fail("clean")
    await estate.admin.ingest(job("clean", ["raw"], ["orders"]))
    await set_owners(estate.admin, "clean", "new")
    for owner, count in (("core", 1), ("new", 0)):
        rule = draft("PIPELINE", filters=[has(ownerNames=[owner])], **FAILURES)
        assert (await backtest(estate.admin, rule))["matchCount"] == count


async def test_a_backtest_starts_where_it_is_told_to(estate):
    await estate.fail("clean")
    await estate.settle(hours=1)
    since = stamp(estate.clock.now)
    await estate.fail("other")
    found = await backtest(estate.admin, draft("PIPELINE", **FAILURES), since=since)
    assert (found["since"], found["matchCount"], found["isCutShort"]) == (since, 1, False)


async def test_past_its_cap_a_backtest_says_how_far_back_it_looked(estate, monkeypatch):
    monkeypatch.setattr(backtesting, "MOST_EVENTS", 2)
    for _ in range(5):
        await estate.succeed("other")
    found = await backtest(estate.admin, draft("PIPELINE"))
    estate.clock.advance(seconds=-1)
    assert (found["isCutShort"], found["matchCount"]) == (True, 2)
    assert found["since"] == stamp(estate.clock.now)


async def test_a_backtest_counts_only_what_its_viewer_may_see(estate):
    await estate.add_secret()
    await estate.fail(SECRET)
    for owners, count in (([], 0), (["spies"], 1)):
        viewer = await estate.notifying.person(f"user{count}", owners=owners)
        found = await backtest(viewer, draft("PIPELINE", viewer, **FAILURES))
        assert (found["matchCount"], found["messageCount"], len(found["samples"])) == (count,) * 3


async def test_a_backtest_does_not_name_the_owners_of_what_is_hidden_downstream(estate):
    await estate.add_secret()
    await estate.admin.ingest(job(f"{VAULT}/audit", ["orders"], owner="spies"), source=VAULT)
    await estate.notifying.person("spy", owners=["spies"])
    outsider = await estate.notifying.person("out", owners=["finance"])
    await estate.fail("clean")
    rule = draft("PIPELINE", "DOWNSTREAM_OWNERS", **FAILURES)
    assert by_destination(await backtest(estate.admin, rule)).keys() == {"out", "spy"}
    assert by_destination(await backtest(outsider, rule)).keys() == {"out"}


async def test_a_suite_does_not_give_away_the_result_of_a_hidden_check(estate):
    await estate.add_secret()
    admin, outsider, hidden = estate.admin, await estate.admin.new_user("out"), f"{VAULT}/salaries"
    await admin.ingest(in_suite("open"))
    await admin.ingest(in_suite(hidden), source=VAULT)
    await made(admin, "TEST_SUITE", "mixed", "open", hidden)
    await ran(admin, **{"open": PASS, hidden: FAIL})
    rule = draft("TEST_SUITE", filters=[has(entityNames=["mixed"])], **FAILURES)
    (sample,) = (await backtest(admin, rule))["samples"]
    assert (await backtest(outsider, rule))["matchCount"] == 0
    assert not (await explain(outsider, sample["event"], input=rule))["isMatch"]
    feed = await outsider.query(
        "{ activity(filter: {kinds: [SUITE_RAN]}) { nodes { statuses entity { name } } } }"
    )
    assert {"statuses": ["SUCCESS"], "entity": {"name": "mixed"}} in feed["nodes"]


async def test_an_explanation_names_the_clause_that_decided(estate):
    await estate.fail("clean")
    event = await latest_event(estate.admin, **RESULTS)
    core, finance = {"ownerNames": ["core"]}, {"ownerNames": ["finance"]}
    for rule, expected in (
        (draft("TABLE"), (False, "SOURCE", None)),
        (draft("PIPELINE"), (True, "SOURCE", None)),
        (draft("PIPELINE", filters=[has(**finance), has(**core)]), (False, "FILTER", 0)),
        (draft("PIPELINE", filters=[has(**finance), has("OR", **core)]), (True, "FILTER", 1)),
        (draft("PIPELINE", triggers=[lacks(runStatuses=["FAILED"])]), (False, "TRIGGER", 0)),
        (draft("PIPELINE", failuresInARow=2), (False, "REPETITION", None)),
    ):
        found = await explain(estate.admin, event, input=rule)
        assert (found["isMatch"], found["stage"], found["clauseIndex"]) == expected


async def test_an_explanation_says_it_in_words(estate):
    await estate.fail("clean")
    rule = draft("PIPELINE", filters=[has(isBot=False), lacks(ownerNames=["core"])])
    found = await explain(estate.admin, await latest_event(estate.admin, **RESULTS), input=rule)
    assert found["sentence"] == (
        "Filter 2 keeps it out: it excludes ownerNames (core), which the event has."
    )


async def test_a_saved_rule_does_not_match_before_it_was_made_or_while_it_is_off(estate):
    admin = estate.admin
    await estate.fail("clean")
    before = await latest_event(admin, **RESULTS)
    rule = await add_rule(admin, "PIPELINE", **FAILURES)
    await estate.fail("clean")
    after = await latest_event(admin, **RESULTS)
    stages = [(await explain(admin, each, id=rule))["stage"] for each in (before, after)]
    await change_rule(admin, rule, isEnabled=False)
    assert [*stages, (await explain(admin, after, id=rule))["stage"]] == ["TIME", "TRIGGER", "TIME"]


async def test_a_hidden_event_is_explained_as_one_that_does_not_exist(estate):
    await estate.add_secret()
    await estate.fail(SECRET)
    outsider = await estate.admin.new_user("out")
    hidden, missing = [
        (await ask(outsider, "ruleExplanation", "", event=event, input=draft("ALL")))["userErrors"]
        for event in (await latest_event(estate.admin, **RESULTS), "999999")
    ]
    assert (hidden, hidden[0]["code"]) == (missing, "NOT_FOUND")


async def test_a_backtest_warns_of_a_misspelt_name_before_the_rule_is_saved(estate):
    rule = draft("PIPELINE", filters=[has(ownerNames=["core", "Core"])])
    found = await ask(estate.admin, "ruleBacktest", "backtest { warnings }", input=rule)
    assert found["backtest"]["warnings"] == ["No owner is named 'Core' yet. Did you mean 'core'?"]


async def test_a_backtest_counts_no_message_for_a_paused_environment(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    rules = [draft("PIPELINE", hook, **FAILURES), draft("ALERT", hook, name="alerts")]
    for rule in rules:
        await admin.do("ruleCreate", input=rule)
    for environment in ("dev", "staging"):
        await ran(await admin.new_producer(environment=environment), load={**FAIL, "isTest": False})
    assert len(await heard(notifying, hook)) == 1 + 1
    for rule in rules:
        found = await backtest(admin, rule)
        assert (found["matchCount"], found["messageCount"]) == (2, 1)
