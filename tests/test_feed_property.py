"""A list kept by subscription equals a fresh query, whatever happens meanwhile.

The list is judged in memory, the query in SQL and its count by the tallies, so this also holds the
three forms of each filter equal.
"""

import asyncio
import random

import pytest

from domain.alerts import feed
from domain.retention import clean_up
from tests.harness import Caller
from tests.odd import anomaly, check, job, result, run, stamp, table

JOBS = [f"job{n}" for n in range(6)] + ["//hr/job"]
TABLES = [f"table{n}" for n in range(5)] + ["//hr/table"]
TESTS = [f"test{n}" for n in range(4)]
OWNERS, TAGS = ["ana", "bo", None], ["x", "y"]


class Actor:
    def __init__(self, server, dice, user_id, namespace):
        self.server, self.admin, self.dice = server, server.admin, dice
        self.user_id, self.namespace = user_id, namespace
        self.minute = 0

    def some(self, items, most=2):
        return self.dice.sample(items, self.dice.randint(0, most))

    def shape(self, name):
        marks = {"owner": self.dice.choice(OWNERS), "tags": self.some(TAGS)}
        if name in JOBS:
            return job(name, self.some(TABLES), self.some(TABLES, 1), **marks)
        if name in TABLES:
            return table(name, self.some(["a", "b"]), **marks)
        return check(name, self.some(TABLES), **marks)

    async def report(self):
        self.minute += 1
        status, reason = (
            self.dice.choice(["FAILED", "FAILED", "SUCCESS"]),
            self.dice.choice(["Disk", "Memory"]),
        )
        await self.admin.ingest(
            run(self.dice.choice(JOBS), status, self.minute, reason=reason),
            result(self.dice.choice(TESTS), status, self.minute, reason=reason),
        )

    async def fire(self):
        severity = self.dice.choice(["warning", "error", "critical"])
        await self.admin.fire(anomaly(self.dice.choice(TABLES), self.minute, severity=severity))

    async def reshape(self):
        await self.admin.ingest(self.shape(self.dice.choice(JOBS + TABLES + TESTS)))

    async def work(self):
        if alerts := await self.admin.alerts(selection="id"):
            mutation = self.dice.choice(["alertResolve", "alertReopen"])
            await self.admin.attempt(mutation, id=self.dice.choice(alerts)["id"])

    async def delete(self):
        entity_id = await self.admin.id_of(self.dice.choice(JOBS + TABLES + TESTS))
        await self.admin.do(self.dice.choice(["entityDelete", "entityRestore"]), id=entity_id)

    async def change_access(self):
        owners = self.some(["ana", "bo"])
        if self.dice.random() < 0.5:
            await self.admin.do("userUpdate", id=self.user_id, input={"ownerNames": owners})
        else:
            await self.admin.do("namespaceRestrict", id=self.namespace, ownerNames=owners)

    async def age(self):
        self.server.clock.advance(days=16)
        await clean_up(self.server.service.store, self.server.service.retention)

    async def act(self):
        deeds = {
            self.report: 12,
            self.fire: 3,
            self.work: 5,
            self.reshape: 3,
            self.delete: 1,
            self.change_access: 1,
            self.age: 0.5,
        }
        await self.dice.choices(list(deeds), list(deeds.values()))[0]()


class KeptList:
    """What a client does: query, apply events, obey resets, and resume after a disconnection."""

    def __init__(self, caller, view, wanted):
        self.caller, self.view, self.wanted = caller, view, wanted
        self.rows, self.cursor, self.applied = {}, None, 0

    async def fresh(self):
        page = await self.caller.page(self.view, **self.wanted)
        return {row["id"]: row for row in page["nodes"]}, page

    async def follow(self):
        while True:
            if self.cursor is None:
                self.rows, page = await self.fresh()
                self.cursor = page["eventCursor"]
            async with self.caller.subscribe(
                view=self.view, filter=self.wanted, after=self.cursor
            ) as stream:
                while not (batch := await stream.next())["isReset"]:
                    self.apply(batch)
            self.cursor = None

    def apply(self, batch):
        for event in batch["events"]:
            self.applied += 1
            if event["isMatch"]:
                self.rows[event["alertId"]] = event["alert"]
            else:
                self.rows.pop(event["alertId"], None)
        self.cursor = batch["cursor"]

    async def check(self):
        rows, page = await self.fresh()
        async with asyncio.timeout(10):
            while (self.cursor or "").split(".")[0] != page["eventCursor"].split(".")[0]:  # noqa: ASYNC110
                await asyncio.sleep(0.005)
        assert page["totalCount"] == len(rows)
        versions = [
            {key: row["version"] for key, row in each.items()} for each in (self.rows, rows)
        ]
        assert versions[0] == versions[1], (self.view, self.wanted)


async def _filters(admin, dice):
    choices = {
        "statuses": [dice.choice(["OPEN", "OPEN", "RESOLVED", "RESOLVED_AUTOMATICALLY"])],
        "types": dice.sample(["FAILED_JOB", "FAILED_DQ_TEST", "DISTRIBUTION_ANOMALY"], 2),
        "severities": dice.sample(["WARN", "FAIL", "CRITICAL"], 2),
        "since": stamp(dice.randrange(20)),
        "until": stamp(dice.randrange(10, 30)),
        "search": dice.choice(["disk", "JOB memory", "table"]),
        "entityIds": [await admin.id_of(name) for name in dice.sample(JOBS + TABLES + TESTS, 8)],
    }
    for field, listing in (
        ("tagIds", "tags"),
        ("ownerIds", "owners"),
        ("dataSourceIds", "dataSources"),
        ("namespaceIds", "namespaces"),
    ):
        choices[field] = [dice.choice(list((await admin.named(listing)).values()))]
    return [
        {field: choices[field] for field in (each, *dice.sample(list(choices), dice.randrange(2)))}
        for each in choices
    ]


@pytest.mark.parametrize("seed", range(5))
async def test_a_list_kept_by_subscription_equals_a_fresh_query(
    server, admin, start_server, monkeypatch, seed
):
    monkeypatch.setattr(feed, "_CURSOR_DELAY_SECONDS", 0)
    dice = random.Random(seed)
    namespace = await admin.restrict("//hr", ["bo"])
    ana = await admin.new_user("ana", owners=["ana"])
    actor = Actor(server, dice, ana.user_id, namespace)
    await admin.ingest(*map(actor.shape, JOBS + TABLES + TESTS))
    callers = [ana, Caller(await start_server(), ana.token)]
    views = ["ALL", "MY_OBJECTS", "DOWNSTREAM", "UPSTREAM"]
    lists = [KeptList(dice.choice(callers), view, {}) for view in views]
    lists += [KeptList(dice.choice(callers), "ALL", each) for each in await _filters(admin, dice)]

    tasks = {kept: asyncio.create_task(kept.follow()) for kept in lists}
    try:
        for _ in range(6):
            away = dice.sample(lists, 4)
            for kept in away:
                tasks[kept].cancel()
            await asyncio.gather(*(tasks[kept] for kept in away), return_exceptions=True)
            for _ in range(12):
                await actor.act()
            tasks |= {kept: asyncio.create_task(kept.follow()) for kept in away}
            for kept in lists:
                await kept.check()
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
    assert sum(kept.applied for kept in lists) > 100
