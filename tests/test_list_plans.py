"""However a list is read, it holds the same rows. The estate is lopsided, to mislead a plan."""

from itertools import product

import pytest
from pyroaring import BitMap

from domain.alerts import lists, plans
from persistence.alert_plans import Plan
from tests.odd import anomaly, check, job, result, run, stamp, table

ROW = "id status summary openedAt lastOccurredAt entity { name } incident { id }"
ALERTS = """query ($filter: AlertFilter, $order: AlertOrder!, $after: String) {
  page: alerts(filter: $filter, orderBy: $order, first: 4, after: $after) {
    nodes { id } totalCount pageInfo { hasNextPage endCursor }
  }
}"""
INCIDENTS = """query ($filter: IncidentFilter, $after: String) {
  page: incidents(filter: $filter, first: 2, after: $after) {
    nodes { id } totalCount pageInfo { hasNextPage endCursor }
  }
}"""
ORDERS = {"LAST_OCCURRED": "lastOccurredAt", "OPENED": "openedAt"}


def number(public_id):
    return int(public_id.partition("_")[2])


@pytest.fixture
async def everything(admin):
    """Nine jobs failed long ago, four of them in one incident, and the noisy table ever since."""
    apart, readers = [f"apart{n}" for n in range(5)], [f"reader{n}" for n in range(3)]
    await admin.ingest(
        job("writer", [], ["t"], tags=["old"]),
        *(job(name, ["t"], tags=["old"]) for name in readers),
        *(job(name, tags=["old"]) for name in apart),
        *(run(name, "FAILED", n) for n, name in enumerate(["writer", *readers, *apart])),
    )
    await admin.ingest(run("apart0", "FAILED", 500), run("reader0", "SUCCESS", 20))
    await admin.ingest(*(run(name, "SUCCESS", 21) for name in apart[2:]))
    await admin.fire(*(anomaly("noisy", 100 + n, fingerprint=str(n)) for n in range(60)))
    return await admin.alerts(selection=ROW)


async def whole_list(admin, document, **variables):
    ids, after, has_more = [], None, True
    while has_more:
        page = await admin.query(document, after=after, **variables)
        ids += [each["id"] for each in page["nodes"]]
        has_more, after = page["pageInfo"]["hasNextPage"], page["pageInfo"]["endCursor"]
    assert page["totalCount"] == len(ids)
    return ids


async def test_every_plan_gives_the_same_pages_and_counts(admin, everything, monkeypatch):
    filters = [
        ({"tagIds": [(await admin.named("tags"))["old"]]}, lambda it: "Job" in it["summary"]),
        ({"search": "apart"}, lambda it: "apart" in it["summary"]),
        ({"until": stamp(103)}, lambda it: it["openedAt"] < stamp(103)),
        ({"since": stamp(154)}, lambda it: it["lastOccurredAt"] >= stamp(154)),
    ]
    real, every_entity = plans._plan, BitMap(range(1, 100))

    def forced(steps, is_by_entity):
        def plan(known, criteria, *rest, **named):
            within = criteria.within.ids if criteria.within else every_entity
            return Plan(steps, within if is_by_entity else None)

        return plan

    open_ids = {each["incident"]["id"] for each in everything if each["status"] == "OPEN"}
    for plan in (real, forced(None, False), forced(6, False), forced(64, True)):
        monkeypatch.setattr(plans, "_plan", plan)
        for wanted, holds in filters:
            matches = list(filter(holds, everything))
            assert 4 < len(matches) < 15
            for order, field in ORDERS.items():
                matches.sort(
                    key=lambda it, field=field: (it[field], number(it["id"])), reverse=True
                )
                found = await whole_list(admin, ALERTS, filter=wanted, order=order)
                assert found == [each["id"] for each in matches]
            of_any = {each["incident"]["id"] for each in matches}
            of_open = {each["incident"]["id"] for each in matches if each["status"] == "OPEN"}
            for status, ids in ((None, of_any), ("OPEN", of_open), ("CLOSED", of_any - open_ids)):
                given = {"alerts": wanted, "status": status}
                found = await whole_list(admin, INCIDENTS, filter=given)
                assert found == sorted(ids, key=number, reverse=True)


async def test_an_entity_with_many_alerts_lists_them_as_any_other(admin, everything, monkeypatch):
    await admin.ingest(
        table("a"), table("b"), check("both", ["a", "b"]), result("both", "FAILED", 7)
    )
    document = """query ($until: DateTime) { entities { nodes {
      all: alerts(first: 3) { nodes { id } totalCount pageInfo { hasNextPage } }
      early: alerts(first: 3, filter: {until: $until}, orderBy: OPENED) { nodes { id } }
    } } }"""
    sorted_together = await admin.query(document, until=stamp(110))
    assert {each["all"]["totalCount"] for each in sorted_together["nodes"]} == {0, 1, 2, 60}
    monkeypatch.setattr(lists, "_MOST_SORTED", 1)
    assert await admin.query(document, until=stamp(110)) == sorted_together


async def test_the_index_of_uncommon_events_leaves_none_out(admin, everything):
    document = """query ($filter: ActivityFilter) {
      activity(filter: $filter, first: 500) { nodes { event kinds source } }
    }"""
    await admin.halt("writer", "FAILED_JOB")
    events = (await admin.query(document))["nodes"]
    choices = product(
        ([], ["ENTITY_CREATED"], ["HALTS_CHANGED", "ALERT_RECURRED"]),
        ([], ["USER"], ["USER", "ALERT"], ["PIPELINE"]),
    )
    for kinds, sources in choices:
        found = await admin.query(document, filter={"kinds": kinds, "sources": sources})
        assert found["nodes"] == [
            each
            for each in events
            if (not kinds or {*kinds} & {*each["kinds"]})
            and (not sources or each["source"] in sources)
        ]
