"""Each source with each filter and trigger that `ruleSources` offers for it."""

from tests.checking import FAIL, SUITE, bodies, in_suite, made, ran
from tests.odd import SOURCE, job, oddrn, table
from tests.rules import (
    add_rule,
    ask,
    draft,
    explain,
    group,
    has,
    lacks,
    latest_event,
    set_owners,
    set_tags,
    validate,
)

OFFERS = "{ ruleSources { source filters { inputField } triggers { inputField } } }"
VERDICT = "explanation { isMatch stage }"
REPORTED = {
    "TABLE": table("orders", ["a"]),
    "TOPIC": table("topic", ["a"]) | {"type": "KAFKA_TOPIC"},
    "CONTAINER": table("file") | {"type": "FILE"},
    "PIPELINE": job("load"),
    "TEST_CASE": in_suite("check"),
    "DASHBOARD": group("board", "DASHBOARD"),
    "ML_MODEL": group("model", "ML_MODEL"),
}
HANDMADE = {"MESSAGING_SERVICE": "KAFKA_SERVICE", "GLOSSARY_TERM": "TERM"} | {
    each: each
    for each in """
        CHART DASHBOARD_DATA_MODEL DATABASE DATABASE_SCHEMA DATABASE_SERVICE DASHBOARD_SERVICE
        PIPELINE_SERVICE ML_MODEL_SERVICE STORAGE_SERVICE METADATA_SERVICE GLOSSARY TAG
        CLASSIFICATION DOMAIN DATA_PRODUCT ANNOUNCEMENT
    """.split()  # noqa: SIM905
}


def in_suites(status, suite):
    return {"runStatuses": [status], "suiteNames": [suite]}


# By field: a sort of event, a value that it has, and one that it has not.
ROWS = {
    "domainNames": ("usual", ["sales"], ["legal"]),
    "ownerNames": ("usual", ["core"], ["finance"]),
    "tagNames": ("usual", ["gold"], ["silver"]),
    "environments": ("usual", ["production"], ["staging"]),
    "upstreamOf": ("usual", [oddrn("sink")], [oddrn("origin")]),
    "downstreamOf": ("usual", [oddrn("origin")], [oddrn("sink")]),
    "tableNames": ("usual", ["orders"], [SOURCE]),
    "targetNames": ("usual", ["orders"], [SOURCE]),
    "isBot": ("edit", False, True),
    "updaterNames": ("edit", ["admin"], ["producer"]),
    "eventTypes": ("edit", ["ENTITY_UPDATED"], ["ENTITY_CREATED"]),
    "metadataChanges": ("edit", ["TAGS"], ["DESCRIPTION"]),
    "entityIds": ("edit", [oddrn("orders")], [SOURCE]),
    "mentionedNames": ("mention", ["ana"], ["admin"]),
    "severities": ("failure", ["FAIL"], ["WARN", "CRITICAL"]),
    "alertTypes": ("failure", ["FAILED_JOB"], ["OVERDUE"]),
    "runStatuses": ("failure", ["FAILED"], ["SUCCESS"]),
    "runStatusesInSuites": ("failure", in_suites("FAILED", "nightly"), in_suites("FAILED", "x")),
}
SPECIAL_ROWS = {
    ("ALERT", "isBot"): ("failure", True, False),
    ("ALERT", "eventTypes"): ("failure", ["ALERT_OPENED"], ["ALERT_REOPENED"]),
}


class World:
    """Of each source, something with an owner, a tag, a domain and lineage, and its events."""

    def __init__(self, admin):
        self.admin, self.events = admin, {}
        self.oddrns = {source: item["oddrn"] for source, item in REPORTED.items()}

    async def note(self, source, sort, **wanted):
        self.events[source, sort] = await latest_event(self.admin, sources=[source], **wanted)

    async def declare(self):
        admin, oddrns = self.admin, self.oddrns
        await admin.register(SOURCE, "Warehouse")
        await admin.ingest(*REPORTED.values(), group(SOURCE, "API_SERVICE"))
        await validate(admin, "contract", "orders")
        oddrns |= {"TEST_SUITE": oddrn(SUITE), "DATA_CONTRACT": oddrn("contract")}
        oddrns |= {source: await made(admin, kind, source) for source, kind in HANDMADE.items()}
        linked = [it for s, it in oddrns.items() if s not in ("TEST_CASE", "DATA_CONTRACT")]
        await admin.ingest(
            job("feed", ["origin"], linked),
            job("drain", linked, ["sink"]),
            group("sales", "DOMAIN", [*oddrns.values(), SOURCE]),
            group("legal", "DOMAIN", ["sink"]),
        )
        for source, name in [*oddrns.items(), (None, SOURCE)]:
            await set_owners(admin, name, "core")
            await set_tags(admin, name, "gold")
            if source:
                await self.note(source, "edit")

    async def act(self):
        admin, note = self.admin, self.note
        producer, ana = await admin.new_producer(), await admin.new_user("ana")
        await admin.do("userUpdate", id=ana.user_id, input={"role": "VIEWER"})
        await note("USER", "edit")
        await admin.register(SOURCE, "Warehouse", description="Ours")
        await note("INGESTION_PIPELINE", "edit")
        await producer.do("pollReport", input={"dataSourceOddrn": SOURCE, "isSuccess": False})
        await validate(producer, "contract", "orders", "freshness")
        await ran(producer, check=FAIL)
        await ran(producer, load={**FAIL, "isTest": False})
        for source in (
            "INGESTION_PIPELINE",
            "DATA_CONTRACT",
            "TEST_CASE",
            "TEST_SUITE",
            "PIPELINE",
        ):
            await note(source, "failure", kinds=["RESULT_REPORTED"])
        await note("ALERT", "failure", kinds=["ALERT_OPENED"])
        incident = (await admin.alerts(selection="incident { id }"))[0]["incident"]["id"]
        await admin.do("incidentAssign", id=incident, userId=ana.user_id)
        await note("TASK", "mention")
        await admin.do("incidentComment", id=incident, text="@ana look")
        await note("CONVERSATION", "mention")
        for source, name in (("TABLE", "orders"), ("TOPIC", "topic")):
            await producer.ingest(REPORTED[source] | {"dataset": table(name, "ab")["dataset"]})
            await note(source, "schemaChanged")
        polled = table("orders", "ab")
        polled["dataset"]["rows_number"] = 7
        await producer.ingest(polled)
        await note("TABLE", "metricsUpdated")
        await producer.ingest(
            REPORTED["CONTAINER"] | {"data_entity_group": {"entities_list": [oddrn("sink")]}}
        )
        await note("CONTAINER", "schemaChanged")
        for sort, source in (("edit", "TABLE"), ("failure", "ALERT"), ("mention", "CONVERSATION")):
            self.events["ALL", sort] = self.events[source, sort]
        self.oddrns |= {"ALL": oddrn("orders"), "ALERT": oddrn("load")}
        self.oddrns |= {"USER": "ana", "INGESTION_PIPELINE": SOURCE}

    def cases(self, source, field):
        """Each as an event, a value, and whether the condition holds."""
        events = {sort: event for (its, sort), event in self.events.items() if its == source}
        events["usual"] = events.get("failure" if source != "ALL" else "") or events.get("edit")
        if field in ("schemaChanged", "metricsUpdated"):
            return [(events[field], True, True), (events["edit"], True, False)]
        if (source, field) == ("INGESTION_PIPELINE", "metadataChanges"):
            wanted = ["DESCRIPTION"]
            return [(events["edit"], wanted, True), (events["failure"], wanted, False)]
        name = self.oddrns.get(source, "")
        homes = ["Warehouse"], ["Tocsin"]
        sort, had, not_had = (
            SPECIAL_ROWS.get((source, field))
            or {
                **ROWS,
                "entityNames": ("usual", [name], [f"{name}x"]),
                "dataSources": ("usual", *(homes[::-1] if source in HANDMADE else homes)),
            }[field]
        )
        return [(events[sort], had, True), (events[sort], not_had, False)]


async def test_each_offered_filter_and_trigger_tells_events_apart(admin):
    world, wrong = World(admin), []
    await world.declare()
    await world.act()
    offers = await admin.query(OFFERS)
    assert len(offers) == 33
    for offer in offers:
        source = offer["source"]
        for part in ("filters", "triggers"):
            for field in (each["inputField"] for each in offer[part]):
                cases = world.cases(source, field)
                if (source, field) == ("USER", "domainNames"):
                    # A user is in no domain, so it can only be excluded.
                    rule = draft(source, filters=[lacks(domainNames=["sales"])])
                    assert (await explain(admin, cases[0][0], input=rule))["isMatch"]
                    continue
                for event, value, holds in cases:
                    rule = draft(source, **{part: [has(**{field: value})]})
                    found = await ask(admin, "ruleExplanation", VERDICT, event=event, input=rule)
                    if found["explanation"] != {"isMatch": holds, "stage": part[:-1].upper()}:
                        wrong.append((source, field, value))
    assert wrong == []


async def test_a_rule_on_each_source_sends_the_events_of_that_source(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    sources = {each["source"] for each in await admin.query(OFFERS)} - {"ALL"}
    for source in sources:
        await add_rule(admin, source, hook, name=source)
    world = World(admin)
    await world.declare()
    await world.act()
    got = await bodies(notifying, hook)
    sent = {(it["event"]["rule"]["name"], it["event"]["source"]) for it in got if it["event"]}
    assert sent == {(each, each) for each in sources - {"ALERT"}}
    assert [each["type"] for each in got if not each["event"]] == ["alert.opened"] * 3
