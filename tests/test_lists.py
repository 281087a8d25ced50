"""Views, filters, paging, counts and exports."""

import csv
import io
import json

import pytest

from tests.odd import SOURCE, anomaly, check, job, oddrn, result, run, stamp, table


@pytest.fixture
async def ana(admin):
    """Owns `mine` and `also_mine`, in: top > t1 > mine > t2 > mid > t3 > also_mine > t4 > low."""
    await admin.ingest(
        job("top", [], ["t1"]),
        job("mine", ["t1"], ["t2"], owner="team"),
        job("mid", ["t2"], ["t3"]),
        job("also_mine", ["t3"], ["t4"], owner="ana"),
        job("low", ["t4"], tags=["gold"]),
        *(run(name, "FAILED", n) for n, name in enumerate(["top", "mine", "mid", "low", "apart"])),
    )
    return await admin.new_user("ana", owners=["ana", "team"])


async def test_views_reach_any_depth_without_the_owned(ana):
    assert await ana.open_on("MY_OBJECTS") == ["mine"]
    assert await ana.open_on("DOWNSTREAM") == ["low", "mid"]
    assert await ana.open_on("UPSTREAM") == ["mid", "top"]
    assert await ana.counts() == {"all": 5, "myObjects": 1, "downstream": 2, "upstream": 2}


async def test_counts_obey_the_filter(ana):
    gold = (await ana.named("tags"))["gold"]
    assert list((await ana.counts(tagIds=[gold])).values()) == [1, 0, 1, 0]
    assert list((await ana.counts(since=stamp(2))).values()) == [3, 0, 2, 1]
    assert list((await ana.counts(statuses=["RESOLVED"])).values()) == [0, 0, 0, 0]


async def test_a_user_without_an_owner_has_empty_personal_views(admin, ana):
    assert await admin.counts() == {"all": 5, "myObjects": 0, "downstream": 0, "upstream": 0}
    assert await admin.open_on("DOWNSTREAM") == []


async def test_a_cycle_ends_and_counts_each_alert_once(admin, ana):
    await admin.ingest(job("back", ["low"], ["top"]))
    assert await ana.open_on("DOWNSTREAM") == await ana.open_on("UPSTREAM") == ["low", "mid", "top"]


async def test_an_alert_shows_its_path_to_something_owned(ana):
    found = await ana.alerts(selection="entity { oddrn } lineagePath { oddrn }")
    paths = {each["entity"]["oddrn"]: each["lineagePath"] for each in found}
    assert paths[oddrn("low")] == [{"oddrn": oddrn(n)} for n in ("also_mine", "t4", "low")]
    assert paths[oddrn("top")] == [{"oddrn": oddrn(n)} for n in ("top", "t1", "mine")]
    assert paths[oddrn("apart")] is paths[oddrn("mine")] is None


async def test_each_filter(admin):
    await admin.register("//other", "Other", namespace_name="finance")
    await admin.ingest(
        job("a", tags=["x"], owner="ana"), run("a", "FAILED", 1, reason="STRASSE 100%")
    )
    await admin.ingest(run("a", "FAILED", 9, reason="Straße 100% voll"))
    await admin.ingest(table("b", tags=["y"]), check("nulls", ["b"]), result("nulls", "FAILED", 5))
    await admin.fire(anomaly("//other/c", 3, severity="warning"))
    tags = await admin.named("tags")
    for wanted, expected in [
        ({"types": ["FAILED_JOB", "FAILED_DQ_TEST"]}, "ab"),
        ({"severities": ["WARN"]}, "c"),
        ({"since": stamp(5)}, "ab"),
        ({"until": stamp(3)}, "a"),
        ({"since": stamp(2), "until": stamp(4)}, "ac"),
        ({"entityIds": [await admin.id_of("nulls"), await admin.id_of("a")]}, "ab"),
        ({"dataSourceIds": [(await admin.named("dataSources"))[SOURCE]]}, "ab"),
        ({"namespaceIds": [(await admin.named("namespaces"))["finance"]]}, "c"),
        ({"tagIds": list(tags.values())}, "ab"),
        ({"tagIds": list(tags.values()), "ownerIds": [(await admin.named("owners"))["ana"]]}, "a"),
        ({"search": "strasse 100%"}, "a"),
        ({"search": "1_0"}, ""),
        ({"search": "//OTHER"}, "c"),
        ({"tagIds": ["tag_999"]}, ""),
        ({"tagIds": [], "types": None, "search": ""}, "abc"),
    ]:
        assert await admin.open_on(**wanted) == list(expected), wanted


@pytest.mark.parametrize("order", ["LAST_OCCURRED", "OPENED"])
async def test_pages_follow_the_sort_key_and_survive_new_alerts(admin, order):
    await admin.ingest(*(run(f"j{n}", "FAILED", n // 4) for n in range(23)))
    await admin.ingest(run("j0", "FAILED", 50), run("j1", "SUCCESS", 50))
    document = """query ($order: AlertOrder!, $after: String) {
      alerts(orderBy: $order, first: 5, after: $after) {
        edges { cursor node { sortKey(orderBy: $order) } } pageInfo { hasNextPage endCursor }
      }
    }"""
    keys, after = [], None
    for turn in range(5):
        page = await admin.query(document, order=order, after=after)
        keys += [edge["node"]["sortKey"] for edge in page["edges"]]
        after = page["pageInfo"]["endCursor"]
        assert (after, page["pageInfo"]["hasNextPage"]) == (page["edges"][-1]["cursor"], turn < 4)
        await admin.ingest(run(f"new{turn}", "FAILED", 100))
    assert len(keys) == 23
    assert keys == sorted(set(keys), reverse=True)


async def test_an_entity_lists_the_alerts_on_it_and_a_test_those_from_it(admin):
    await admin.ingest(check("one", ["a", "b"]), check("two", ["a"]))
    await admin.ingest(result("one", "FAILED", 1), result("two", "FAILED", 2))
    selection = """all: alerts(first: 1) { totalCount nodes { test { name } } }
        late: alerts(filter: {since: "%s"}) { totalCount }"""
    for name, latest, total, late in (("a", "two", 2, 1), ("one", "one", 2, 0)):
        assert await admin.entity(name, selection % stamp(2)) == {
            "all": {"totalCount": total, "nodes": [{"test": {"name": latest}}]},
            "late": {"totalCount": late},
        }


async def test_exports_hold_every_match_however_many(admin):
    await admin.ingest(
        *(run(f"j{n}", "FAILED", n % 7) for n in range(4100)), result("t", "FAILED", 1)
    )
    as_lines = await admin.get("/export/alerts.jsonl", params={"types": "failed_job,OVERDUE"})
    ids = [json.loads(line)["id"] for line in as_lines.text.splitlines()]
    assert len(set(ids)) == len(ids) == 4100
    as_csv = await admin.get("/export/alerts.csv?types=FAILED_JOB")
    assert [
        row["id"] for row in csv.DictReader(io.StringIO(as_csv.content.decode("utf-8-sig")))
    ] == ids


async def test_an_export_follows_the_view_and_keeps_text_as_text(admin, ana):
    await admin.ingest({**job("low", ["t4"], tags=["@x"]), "name": '=HYPERLINK("x"),\nß'})
    reply = await ana.get("/export/alerts.csv?view=DOWNSTREAM")
    low, mid = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig")))
    assert (low["entityName"], low["tags"]) == ('\'=HYPERLINK("x"),\nß', "'@x")
    assert (mid["entityName"], mid["openedAt"]) == ("mid", "2027-01-03T12:02:00Z")


@pytest.mark.parametrize("query", ["status=OPEN", "statuses=OPENED", "since=yesterday"])
async def test_an_export_refuses_a_filter_that_it_cannot_read(admin, query):
    reply = await admin.get(f"/export/alerts.csv?{query}")
    assert (reply.status_code, reply.json()["code"]) == (400, "INVALID")
