"""An estate that has one of everything. Each name and text in it holds the same word."""

from datetime import timedelta

from tests.checking import in_suite, set_policy
from tests.odd import anomaly, check, dashboard, job, run, stamp, table
from tests.recipient_rows import row, set_rows
from tests.rules import add_rule, group, has

HOUR = {"duration": "HOUR"}
# It holds back nothing that happens here.
WINDOW = {"until": {"duration": "DAY"}, "types": ["CONTRACT_VIOLATION"]}


def relationship(oddrn, source, target):
    ends = {"source_dataset_oddrn": source, "target_dataset_oddrn": target}
    name = oddrn.rpartition("/")[2]
    return {"oddrn": oddrn, "name": name, "type": "ENTITY_RELATIONSHIP", "data_relationship": ends}


class World:
    """raw -> load -> table -> report, chart. `world / "load"` is an ODDRN."""

    def __init__(self, notifying, word):
        self.notifying, self.admin, self.word = notifying, notifying.admin, word
        self.source, self.team, self.clock = f"//{word}/db", f"{word}_team", notifying.server.clock

    def __truediv__(self, name):
        return f"{self.source}/{self.word}_{name}"

    async def id_of(self, name):
        return await self.admin.id_of(self / name)

    async def ingest(self, *items):
        await self.admin.ingest(*items, source=self.source)

    async def ran(self, status, *names, **fields):
        for name in names:
            self.clock.advance(seconds=1)
            now = stamp(self.clock.now)
            given = {"runId": f"{self.word} {now}", "startedAt": now, "endedAt": now, **fields}
            runs = [{"jobOddrn": self / name, "status": status, "reason": self.word, **given}]
            await self.admin.do("runsReport", input={"dataSourceOddrn": self.source, "runs": runs})

    async def alert_on(self, name):
        ids = [await self.id_of(name)]
        return (await self.admin.alerts(selection="id incident { id }", entityIds=ids))[0]

    async def open_namespace(self):
        admin, word = self.admin, self.word
        self.namespace = (await admin.do("namespaceCreate", "namespace { id }", name=word))["id"]
        given = {"oddrn": self.source, "name": word, "namespaceId": self.namespace}
        made = await admin.do("dataSourceCreate", "dataSource { id }", input=given)
        self.source_id = made["id"]
        await admin.do("dataSourceCreate", input={**given, "oddrn": self / "collector"})

    async def restrict(self):
        await self.admin.do("namespaceRestrict", id=self.namespace, ownerNames=[self.team])

    def _table(self, *columns):
        named = [f"{self.word}_{each}" for each in columns]
        more = {"owner": self.team, "tags": [f"{self.word}_tag"], "description": self.word}
        return table(self / "table", named, **more)

    async def declare(self):
        it, word, now = self, self.word, self.clock.now
        test = in_suite(it / "test", [it / "table"], f"{word}_suite")
        test["data_quality_test"]["linked_url_list"] = [{"name": word, "url": f"https://{word}"}]
        ends = [now - timedelta(hours=n) for n in range(7, 1, -1)]
        await self.ingest(
            self._table("a", "b"),
            job(it / "load", [it / "raw"], [it / "table"], sql=word, owner=self.team),
            job(it / "report", [it / "table", f"//elsewhere/{word}_placeholder"]),
            *(job(it / each, owner=self.team) for each in ("slow", "late", "mended")),
            dashboard(it / "chart", [it / "table"]),
            group(it / "dag", "DAG", [it / "load", it / "report"]),
            relationship(it / "key", it / "table", it / "raw"),
            test,
            table(it / "stock"),
            check(it / "share", [it / "stock"]),
            *(run(it / "slow", "SUCCESS", end, end - timedelta(minutes=10)) for end in ends),
            run(it / "late", "SUCCESS", ends[0]),
        )
        await self.ran("SUCCESS", "test", "share", isTest=True)

    async def set_up(self, colleague):
        """What people set. The colleague acts for the team."""
        admin, word, table_id = self.admin, self.word, await self.id_of("table")
        self.hook = await self.notifying.webhook(
            f"hook {len(word)}", ownerNames=[self.team], clearedNamespaceIds=[self.namespace]
        )
        await admin.do("entityRunbookSet", entityId=table_id, url=f"https://{word}.example")
        await admin.do("entityTagsSet", entityId=table_id, tagNames=[f"{word}_assigned"])
        slow, late = await self.id_of("slow"), await self.id_of("late")
        await admin.do("jobWatchSet", entityId=slow, input={"watchesDuration": True})
        watch = {"watchesOverdue": True, "cadenceSeconds": 600}
        await admin.do("jobWatchSet", entityId=late, input=watch)
        await set_rows(
            admin,
            self / "table",
            row("FAILURE", "QUALITY", userId=colleague.user_id),
            row("FAILURE", email=f"list{len(word)}@example.com"),
            row("CHANGE", channelId=self.hook.id),
        )
        await set_rows(admin, self / "stock", row("QUALITY", channelId=self.hook.id))
        await set_policy(admin, f"{self.source}/suites/{word}_suite", channelIds=[self.hook.id])
        await admin.halt(self / "chart", "FAILED_JOB", "DAY")
        tag_id = (await admin.named("tags"))[f"{word}_tag"]
        targets = {"dataSourceId": self.source_id, "tagId": tag_id}
        for target in (*targets.items(), ("downstreamOfEntityId", table_id)):
            window = {"target": dict([target]), "reason": word, **WINDOW}
            await admin.do("maintenanceWindowCreate", input=window)
        glossary = {"kind": "GLOSSARY", "name": f"{word}_glossary"}
        made = await admin.do("entityCreate", "entity { id }", input=glossary)
        await admin.do("entityNamespaceSet", entityId=made["id"], namespaceId=self.namespace)
        term = {"kind": "TERM", "name": f"{word}_term", "parentId": made["id"]}
        await admin.do("entityCreate", input=term)
        filters = [has(ownerNames=[self.team])]
        await add_rule(colleague, "ALERT", self.hook, name=word, filters=filters)
        await admin.do("prefixMap", prefix=f"//{word}/old", replacement=f"//{word}/new")
        self.producer = await admin.new_producer(
            dataSourceOddrns=[self.source], namespaceId=self.namespace
        )
        await self.producer.send({"oddrn": self / "unreadable"}, source=self.source)

    async def go_wrong(self):
        admin, word, now = self.admin, self.word, self.clock.now
        await self.ran("FAILED", "load", "report", "mended", logUrl=f"https://{word}.example")
        measured = {"kind": "NOT_NULL", "column": word, "failedCount": 1, "examples": [word]}
        await self.ran("FAILED", "test", isTest=True, measurement=measured)
        share = {"kind": "NOT_NULL", "passPercent": 80}
        await self.ran("SUCCESS", "share", isTest=True, measurement=share)
        slow = run(self / "slow", "SUCCESS", now, now - timedelta(minutes=50))
        await self.ingest(self._table("a"), slow)
        await admin.fire(anomaly(self / "chart", now, fingerprint=word, alertname=word))
        failing = {"dataSourceOddrn": self / "collector", "isSuccess": False, "error": word}
        for _ in range(3):
            await admin.do("pollReport", input=failing)
        elsewhere = {"dataSourceOddrn": self.source, "environment": f"{word}-ci"}
        runs = [
            {"jobOddrn": self / "load", "runId": word, "status": "FAILED", "endedAt": stamp(now)}
        ]
        await admin.do("runsReport", input={**elsewhere, "runs": runs})

    async def be_worked_on(self, colleague):
        incident_id = (await self.alert_on("mended"))["incident"]["id"]
        await colleague.do("incidentAssign", id=incident_id, userId=colleague.user_id)
        await colleague.do("incidentAcknowledge", id=incident_id)
        await colleague.do("incidentComment", id=incident_id, text=f"@admin {self.word}")
        await colleague.do("alertResolve", id=(await self.alert_on("mended"))["id"], note=self.word)
