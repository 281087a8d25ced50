"""What rules hear of OpenMetadata's events."""

import asyncio
import json

import pytest

from tests.checking import bodies
from tests.openmetadata import (
    ORDERS,
    change,
    checked,
    columns,
    dropped,
    edge,
    event,
    ingested,
    ms,
    piped,
    ref,
    send,
    suite_ran,
    table,
    tag,
    task,
    thread,
    validated,
)
from tests.rules import add_rule, has, heard, on

# The minute at which the tests' clock begins. A rule passes over runs from before it was made.
NOW = 60
ASSETS = {
    "TABLE": ("table", ORDERS),
    "TOPIC": ("topic", "kafka.clicks"),
    "CONTAINER": ("container", "s3.lake.raw"),
    "DASHBOARD": ("dashboard", "looker.sales"),
    "CHART": ("chart", "looker.trend"),
    "DASHBOARD_DATA_MODEL": ("dashboardDataModel", "looker.model.sales"),
    "PIPELINE": ("pipeline", "airflow.daily"),
    "ML_MODEL": ("mlmodel", "mlflow.churn"),
    "DATABASE": ("database", "pg.shop"),
    "DATABASE_SCHEMA": ("databaseSchema", "pg.shop.sales"),
    "DATABASE_SERVICE": ("databaseService", "pg"),
    "DASHBOARD_SERVICE": ("dashboardService", "looker"),
    "MESSAGING_SERVICE": ("messagingService", "kafka"),
    "PIPELINE_SERVICE": ("pipelineService", "airflow"),
    "ML_MODEL_SERVICE": ("mlmodelService", "mlflow"),
    "STORAGE_SERVICE": ("storageService", "s3"),
    "METADATA_SERVICE": ("metadataService", "atlas"),
    "INGESTION_PIPELINE": ("ingestionPipeline", "pg.metadata"),
    "GLOSSARY": ("glossary", "words"),
    "GLOSSARY_TERM": ("glossaryTerm", "words.revenue.net"),
    "TAG": ("tag", "PII.Sensitive"),
    "CLASSIFICATION": ("classification", "PII"),
    "DOMAIN": ("domain", "Legal.EU"),
    "DATA_PRODUCT": ("dataProduct", "insights"),
    "TEST_CASE": ("testCase", f"{ORDERS}.has_rows"),
    "TEST_SUITE": ("testSuite", "nightly"),
    "DATA_CONTRACT": ("dataContract", "terms"),
}
SAID = {
    "owners": [ref("team", "core")],
    "tags": [tag("Tier.1")],
    "domains": [ref("domain", "Sales")],
}


@pytest.fixture
async def hook(notifying):
    return await notifying.webhook()


@pytest.fixture
async def producer(notifying):
    """Its data source is known, so that its registration is not among what is heard."""
    await notifying.admin.register("//openmetadata", "OpenMetadata")
    return await notifying.admin.new_producer()


async def matched(notifying, hook, *keys):
    events = [each["event"] for each in await bodies(notifying, hook) if each["event"]]
    return [
        tuple(it["rule"]["name"] if key == "rule" else it[key] for key in keys) for it in events
    ]


async def test_each_type_reaches_its_source_with_all_that_filters_read(notifying, hook, producer):
    for source, (entity_type, fqn) in ASSETS.items():
        filters = [
            has(entityNames=[fqn.partition(".")[0]]),
            has(ownerNames=["core"]),
            has(tagNames=["Tier.1"]),
            has(isBot=False),
            *[has(domainNames=["Sales"])] * (source != "DOMAIN"),
        ]
        await add_rule(notifying.admin, source, hook, name=source, filters=filters)
        described = change("description", new="Ours")
        edit = event(
            "entityUpdated", entity_type, fqn, 1, described, by="ana", description="Ours", **SAID
        )
        await send(producer, edit)
        got = await matched(notifying, hook, "rule", "kinds", "actor", "changes")
        assert got == [(source, ["ENTITY_UPDATED"], "ana", ["DEFINITION", "DESCRIPTION"])]


@pytest.mark.parametrize(
    ("entity_type", "fqn"), [ASSETS["TABLE"], ASSETS["INGESTION_PIPELINE"], ("user", "ana")]
)
async def test_each_step_of_a_life_is_one_event(notifying, hook, producer, entity_type, fqn):
    await add_rule(notifying.admin, "ALL", hook)
    steps = ("Created", "Updated", "SoftDeleted", "Restored", "SoftDeleted", "Deleted")
    await send(producer, *(event(f"entity{it}", entity_type, fqn, n) for n, it in enumerate(steps)))
    kinds = ("CREATED", "UPDATED", "SOFT_DELETED", "RESTORED", "SOFT_DELETED", "DELETED")
    assert await matched(notifying, hook, "kinds", "is_bot") == [
        ([f"ENTITY_{it}"], True) for it in kinds
    ]


async def test_events_that_share_a_commit_keep_their_authors(notifying, hook, producer):
    await add_rule(notifying.admin, "TABLE", hook, filters=[has(updaterNames=["u1", "u5"])])
    edits = [table("entityUpdated", 1, fqn=f"{ORDERS}{n}", by=f"u{n}") for n in range(8)]
    await asyncio.gather(*(send(producer, each) for each in edits * 2))
    assert sorted(await matched(notifying, hook, "name", "actor")) == [
        ("orders1", "u1"),
        ("orders5", "u5"),
    ]


async def test_each_trigger_fires_on_the_first_event_of_its_entity(notifying, hook, producer):
    schema, fields = {"triggers": [has(schemaChanged=True)]}, columns("a", "b")
    added = change("messageSchema.schemaFields", new=json.dumps(fields[1:]))
    moved = change("parent", *(json.dumps(ref("container", it)) for it in ("s3.old", "s3.new")))
    profile = {"timestamp": ms(1), "rowCount": 7}
    in_suite = has(runStatusesInSuites={"runStatuses": ["FAILED"], "suiteNames": ["nightly"]})
    cases = [
        ("TABLE", schema, table("entityUpdated", 1, "a", dropped("b"), fqn="pg.shop.sales.a")),
        (
            "TABLE",
            {"triggers": [has(metricsUpdated=True)]},
            table("entityUpdated", 1, "a", change("profile", new=profile), profile=profile),
        ),
        (
            "TOPIC",
            schema,
            event(
                "entityUpdated",
                "topic",
                "kafka.t",
                1,
                added,
                messageSchema={"schemaFields": fields},
            ),
        ),
        ("CONTAINER", schema, event("entityUpdated", "container", "s3.new.raw", 1, moved)),
        ("PIPELINE", on("SKIPPED"), piped("Skipped", NOW)),
        ("INGESTION_PIPELINE", on("PARTIAL_SUCCESS"), ingested("partialSuccess", "r", NOW)),
        ("TEST_CASE", on("ABORTED"), checked("Aborted", NOW, "broken")),
        ("TEST_CASE", {"triggers": [in_suite]}, checked("Failed", NOW, suites=["nightly"])),
        ("DATA_CONTRACT", on("FAILED"), validated("Failed", NOW)),
        ("ALL", {"filters": [has(eventTypes=["LINEAGE_ADDED"])]}, edge("Added", 2, "pg.a.b.c")),
        (
            "ALL",
            {"filters": [has(eventTypes=["LINEAGE_UPDATED"])]},
            edge("Updated", 3, "pg.a.b.c", sqlQuery="select"),
        ),
        ("ALL", {"filters": [has(eventTypes=["LINEAGE_DELETED"])]}, edge("Deleted", 4, "pg.a.b.c")),
        (
            "ALL",
            {"filters": [has(eventTypes=["TEST_ADDED_TO_SUITE"])]},
            event(
                "logicalTestCaseAdded",
                "testSuite",
                "new",
                5,
                tests=[ref("testCase", f"{ORDERS}.id.broken")],
            ),
        ),
    ]
    for n, (source, clauses, _) in enumerate(cases):
        await add_rule(notifying.admin, source, hook, name=str(n), **clauses)
    for n, (*_, each) in enumerate(cases):
        await send(producer, each, each)
        assert await matched(notifying, hook, "rule") == [(str(n),)]


async def test_a_result_is_no_edit_and_has_its_suites_owners(notifying, hook, producer):
    await add_rule(
        notifying.admin, "ALL", hook, filters=[has(eventTypes=["ENTITY_CREATED", "ENTITY_UPDATED"])]
    )
    filters = [has(ownerNames=["core"]), has(domainNames=["Sales"]), has(tableNames=[ORDERS])]
    await add_rule(notifying.admin, "TEST_CASE", hook, name="ours", filters=filters)
    result = checked("Success", NOW)
    test = json.loads(result["entity"])
    test["testSuites"][0] |= SAID
    await send(
        producer, result | {"entity": test}, piped("Successful", NOW), ingested("running", "r", NOW)
    )
    assert await heard(notifying, hook) == ["Test unique_id succeeded on orders."]


async def test_a_suite_over_several_tables_fires_once_for_its_run(notifying, hook, producer):
    await add_rule(
        notifying.admin, "TEST_SUITE", hook, filters=[has(entityNames=["nightly"])], **on("FAILED")
    )
    results = [
        checked(status, NOW, name, on=f"{ORDERS}{n}", suites=["nightly"])
        for n in range(2)
        for name, status in (("a", "Failed"), ("b", "Success"))
    ]
    await send(producer, *results, suite_ran(NOW, *results, suite="nightly"))
    await notifying.settle(minutes=20)
    assert await heard(notifying, hook) == ["Suite nightly: 2 of 4 checks failed."]


async def test_tasks_conversations_and_announcements_fire_their_own_rules(
    notifying, hook, producer
):
    for source in ("TASK", "CONVERSATION"):
        await add_rule(
            notifying.admin, source, hook, name=source, filters=[has(mentionedNames=["all"])]
        )
    await add_rule(notifying.admin, "ANNOUNCEMENT", hook, name="ANNOUNCEMENT")
    comment = {
        "id": ref("user", "c")["id"],
        "message": "Soon",
        "author": ref("user", "bo"),
        "createdAt": ms(2),
    }
    span, link = {"startTime": ms(1), "endTime": ms(9)}, f"<#E::table::{ORDERS}>"
    old_task = {"id": 3, "type": "RequestTag", "assignees": []}
    reply = {"about": link, "message": "Why?", "replies": [{"message": "Because"}]}
    cases = [
        (
            task("entityCreated", 1, description="Say"),
            "TASK",
            "Task TASK-7 on orders was created: Say",
        ),
        (
            task("entityUpdated", 2, comments=[comment]),
            "TASK",
            "Task TASK-7 on orders got a comment: Soon",
        ),
        (
            task("entityUpdated", 3, change("status", "Open", "Completed"), comments=[comment]),
            "TASK",
            "Task TASK-7 on orders was resolved.",
        ),
        (
            thread("taskClosed", 4, "Tag it", type="Task", task=old_task),
            "TASK",
            "Task RequestTag on orders was closed.",
        ),
        (
            thread("postCreated", 6, "Why?", "Old", "See https://u:hunter2@db"),
            "CONVERSATION",
            "A conversation on orders got a comment: See https://u:***@db",
        ),
        (
            thread("threadCreated", 5, "Why?"),
            "CONVERSATION",
            "A conversation on orders was started: Why?",
        ),
        (
            event("postCreated", "conversation", link, 7, **reply),
            "CONVERSATION",
            "A conversation on orders got a comment: Because",
        ),
        (
            event(
                "entityCreated",
                "announcement",
                "Move",
                8,
                description="Friday",
                entityLink=link,
                **span,
            ),
            "ANNOUNCEMENT",
            "Announcement Move on orders was created: Friday",
        ),
        (
            thread("threadCreated", 9, "Move", type="Announcement", announcement=span),
            "ANNOUNCEMENT",
            "Announcement Move on orders was created.",
        ),
    ]
    await send(producer, thread("threadCreated", 0, "Added a tag", generatedBy="system"))
    for each, *expected in cases:
        await send(producer, each, each)
        got = await bodies(notifying, hook)
        assert [[it["event"]["rule"]["name"], it["sentence"]] for it in got] == [expected]


async def test_those_who_are_assigned_or_mentioned_get_mail(notifying, hook, producer):
    admin = notifying.admin
    for name, owners in (("ana", []), ("cy", ["core"]), ("di", [])):
        await notifying.person(name, owners=owners)
    await add_rule(admin, "TASK", "ASSIGNEE")
    await add_rule(admin, "CONVERSATION", "MENTIONED", name="mentions")
    await add_rule(admin, "CONVERSATION", hook, name="zed", filters=[has(mentionedNames=["zed"])])
    await send(producer, task("entityCreated", 1, assignees=[ref("user", "Ana")]))
    assert await notifying.mailed() == ["ana"]
    text = "<#E::team::core|[@Core](https://om.example/teams/core)> and <#E::user::zed>"
    await send(producer, thread("threadCreated", 2, text), thread("threadUpdated", 3, text))
    assert await notifying.mailed() == ["cy"]
    assert await heard(notifying, hook) == ["A conversation on orders was started: @core and @zed"]
