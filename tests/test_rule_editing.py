"""Which rules are refused, and who may see and change one."""

from tests.odd import job, oddrn
from tests.rules import FAILURES, add_rule, ask, change_rule, draft, has, lacks, on

VAULT = "//vault/host/v"


async def problem(caller, rule):
    errors = (await caller.attempt("ruleCreate", input=rule))["userErrors"]
    return errors and (".".join(errors[0]["field"][1:]), errors[0]["message"])


async def refused_at(caller, *rules):
    return [(await problem(caller, rule) or [None])[0] for rule in rules]


async def test_a_source_refuses_the_filters_that_it_does_not_take(admin):
    await admin.ingest(job("load"))
    rows = [
        ("USER", has(ownerNames=["ana"])),
        ("USER", has(metadataChanges=["TAGS"])),
        ("DOMAIN", has(domainNames=["sales"])),
        ("ANNOUNCEMENT", has(entityNames=["x"])),
        ("TASK", has(ownerNames=["ana"])),
        ("CONVERSATION", has(isBot=True)),
        ("TABLE", has(entityIds=[oddrn("load")])),
        ("TABLE", has(tableNames=["orders"])),
        ("TEST_CASE", has(targetNames=["orders"])),
        ("PIPELINE", has(runStatuses=["FAILED"])),
    ]
    rules = [draft(source, filters=[clause]) for source, clause in rows]
    assert await refused_at(admin, *rules) == ["filters.0.condition"] * len(rows)


async def test_a_refusal_names_the_triggers_that_the_source_does_take(admin):
    assert await problem(admin, draft("TOPIC", triggers=[has(metricsUpdated=True)])) == (
        "triggers.0.condition",
        "TOPIC does not take metricsUpdated here. It takes these triggers: schemaChanged.",
    )


async def test_a_value_that_the_source_never_has_is_refused(admin):
    assert await refused_at(
        admin,
        draft("DATA_CONTRACT", **on("RUNNING")),
        draft("TABLE", filters=[has(eventTypes=["LINEAGE_ADDED"])]),
        draft("TABLE", filters=[has(metadataChanges=["OWNERS"])]),
    ) == [
        "triggers.0.condition.runStatuses",
        "filters.0.condition.eventTypes",
        "filters.0.condition.metadataChanges",
    ]


async def test_an_empty_list_is_refused(admin):
    no_suite = {"runStatuses": ["FAILED"], "suiteNames": []}
    assert await refused_at(
        admin,
        draft("TABLE", filters=[has(isBot=True), lacks(ownerNames=[])]),
        draft("TABLE", filters=[has(entityNames=[" "])]),
        draft("TABLE", filters=[has(entityNames=["/"])]),
        draft("TEST_CASE", triggers=[has(runStatusesInSuites=no_suite)]),
        draft("TABLE", destinations=[]),
    ) == [
        "filters.1.condition.ownerNames",
        "filters.0.condition.entityNames",
        "filters.0.condition.entityNames",
        "triggers.0.condition.runStatusesInSuites.suiteNames",
        "destinations",
    ]


async def test_a_rule_that_can_never_fire_is_refused_with_the_reason(admin):
    created = has(eventTypes=["ENTITY_CREATED"])
    for part, rule in (
        ("filters", draft("TABLE", filters=[has(tagNames=["a"]), lacks(tagNames=["a", "b"])])),
        ("filters", draft("TABLE", filters=[has(isBot=True), has(isBot=False)])),
        ("filters", draft("TABLE", filters=[created], triggers=[has(schemaChanged=True)])),
        ("filters", draft("PIPELINE", filters=[has(severities=["WARN"])], **on("SUCCESS"))),
        ("filters", draft("USER", filters=[has(domainNames=["sales"])])),
        (
            "triggers",
            draft("PIPELINE", triggers=[*on("SUCCESS")["triggers"], *FAILURES["triggers"]]),
        ),
    ):
        field, message = await problem(admin, rule)
        assert (field, "would never fire" in message) == (part, True)


async def test_a_rule_that_leaves_only_endings_that_nobody_awaits_is_refused(admin):
    openings = ["ALERT_OPENED", "ALERT_RECURRED", "ALERT_ESCALATED", "ALERT_REOPENED"]
    field, message = await problem(admin, draft("ALERT", filters=[lacks(eventTypes=openings)]))
    assert (field, "ALERT_RESOLVED" in message) == ("filters", True)


async def test_only_a_rule_that_alerts_can_open_takes_pagerduty(estate):
    admin, pager = estate.admin, await estate.pager(isDefault=False)
    assert await refused_at(
        admin,
        draft("PIPELINE", pager, **FAILURES),
        draft("ALL", pager),
        draft("ALERT", pager, digest={"cron": "0 9 * * *"}),
        draft("ALERT", pager, filters=[has(eventTypes=["ALERT_RESOLVED"])]),
        draft("TASK", pager, filters=[has(mentionedNames=["admin"])]),
        draft("ALERT", pager, name="alerts"),
        draft("TASK", pager, name="incidents", filters=[has(mentionedNames=["all"])]),
    ) == [*["destinations.0"] * 5, None, None]


async def test_options_and_destinations_that_make_no_sense_are_refused(notifying):
    hook = await notifying.webhook()
    rows = {
        "isOnChangeOnly": draft("TABLE", isOnChangeOnly=True),
        "failuresInARow": draft("PIPELINE", failuresInARow=0),
        "digest.cron": draft("TABLE", digest={"cron": "0 9 30 2 *"}),
        "digest.timeZone": draft("TABLE", digest={"cron": "0 9 * * *", "timeZone": "Europe"}),
        "destinations.0": draft("TABLE", hook, digest={"cron": "0 9 * * *"}),
        "destinations.1": draft("TABLE", "OWNERS", "ASSIGNEE"),
        "filters": draft("TABLE", filters=[has(isBot=True)] * 21),
    }
    assert await refused_at(notifying.admin, *rows.values()) == list(rows)


async def test_a_name_is_taken_until_its_rule_is_deleted(admin):
    rule = await add_rule(admin, "TABLE", name="Tables")
    assert await refused_at(admin, draft("TOPIC", name="tables")) == ["name"]
    await admin.do("ruleDelete", id=rule)
    assert await refused_at(admin, draft("TOPIC", name="tables")) == [None]


async def test_an_update_changes_only_what_it_names(admin):
    rule = await add_rule(admin, "PIPELINE", digest={"cron": "0 9 * * *"}, **FAILURES)
    await change_rule(admin, rule, failuresInARow=2)
    shown = "failuresInARow digest { timeZone } triggers { condition { values } }"
    kept = {"failuresInARow": 2, "triggers": [{"condition": {"values": ["FAILED"]}}]}
    assert await admin.node(rule, "Rule", shown) == kept | {"digest": {"timeZone": "UTC"}}
    await change_rule(admin, rule, digest=None)
    assert await admin.node(rule, "Rule", shown) == kept | {"digest": None}


async def test_an_update_from_an_old_version_is_refused(admin):
    rule = await add_rule(admin, "TABLE")
    await change_rule(admin, rule, name="newer")
    stale = {"expectedVersion": 1, "name": "older"}
    assert await admin.refusal("ruleUpdate", id=rule, input=stale) == "STALE_VERSION"


async def test_a_rule_is_for_its_author_and_admins(admin):
    author, other = await admin.new_user("ana"), await admin.new_user("bo")
    rule = await add_rule(author, "TABLE")
    assert [list(await each.named("rules")) for each in (author, admin, other)] == [
        ["rule"],
        ["rule"],
        [],
    ]
    assert await other.node(rule, "Rule", "name") is None
    assert await other.refusal("ruleDelete", id=rule) == "NOT_FOUND"


async def test_a_viewer_neither_makes_nor_tries_a_rule(admin):
    viewer = await admin.new_user("vi", "VIEWER")
    assert await viewer.refusal("ruleCreate", input=draft("TABLE")) == "FORBIDDEN"
    tried = await ask(viewer, "ruleBacktest", "", input=draft("TABLE"))
    assert [each["code"] for each in tried["userErrors"]] == ["FORBIDDEN"]


async def test_a_hidden_entity_is_refused_as_one_that_does_not_exist(admin):
    await admin.restrict(VAULT)
    await admin.ingest(job(f"{VAULT}/pay"), source=VAULT)
    outsider = await admin.new_user("out")
    for name in ("pay", "nothing"):
        rule = draft("TABLE", filters=[has(downstreamOf=[f"{VAULT}/{name}"])])
        assert (await problem(outsider, rule))[1] == f"There is no entity '{VAULT}/{name}'."


async def test_a_rule_warns_of_names_that_its_reader_knows_nothing_by(estate):
    await estate.add_secret()
    outsider = await estate.admin.new_user("out")
    filters = [
        has(ownerNames=["core", "spies", "finanse"]),
        has("OR", tagNames=["gold"]),
        has("OR", mentionedNames=["all", "core", "@out"]),
        has("OR", dataSources=["//warehouse/host/a", VAULT]),
    ]
    rule = await add_rule(outsider, "ALL", filters=filters)
    expected = [
        "No owner is named 'spies' yet.",
        "No owner is named 'finanse' yet. Did you mean 'finance'?",
        "No tag is named 'gold' yet.",
        "No user or owner is named '@out' yet. Did you mean 'out'?",
        f"No data source is named '{VAULT}' yet.",
    ]
    assert (await outsider.node(rule, "Rule", "warnings"))["warnings"] == expected
    assert (await estate.admin.node(rule, "Rule", "warnings"))["warnings"] == expected[1:4]
