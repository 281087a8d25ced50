import pytest

from tests.impact import (
    RADIUS,
    VAULT,
    failed,
    first_incident,
    lineage,
    ok,
    pipeline,
    silence,
    state,
)
from tests.odd import SOURCE, column, dashboard, job, table

EVERYTHING = ["board", "clean", "orders", "report", "sales"]


@pytest.fixture(autouse=True)
async def estate(admin):
    await admin.ingest(*pipeline())


def distances(radius):
    return [(each["entity"]["name"], each["distance"]) for each in radius["entities"]["nodes"]]


def names(radius):
    return sorted(name for name, _ in distances(radius))


async def of_entity(caller, name):
    return (await caller.entity(name, RADIUS))["blastRadius"]


async def after_keeping(admin, *columns):
    await admin.ingest(table("raw", columns))
    (alert,) = (await admin.query(f"{{ alerts {{ nodes {{ {RADIUS} }} }} }}"))["nodes"]
    return alert["blastRadius"]


async def test_dashboards_come_first_and_then_the_nearest(admin):
    radius = await of_entity(admin, "raw")
    expected = [("board", 5), ("clean", 1), ("orders", 2), ("report", 3), ("sales", 4)]
    assert distances(radius) == expected
    assert (radius["totalCount"], radius["dashboardCount"]) == (5, 1)


async def test_owners_are_given_for_each_and_once_overall(admin):
    radius = await of_entity(admin, "raw")
    assert radius["entities"]["nodes"][0]["owners"] == [{"name": "finance"}]
    assert radius["owners"]["nodes"] == [{"name": "data"}, {"name": "finance"}]


async def test_pages_join_up_without_gaps_or_repeats(admin):
    await admin.ingest(*(dashboard(f"d{n}", ["orders"]) for n in range(3)))
    found, after = [], "null"
    for _ in range(4):
        page = f"""entities(first: 2, after: {after}) {{
          nodes {{ entity {{ name }} }} pageInfo {{ endCursor hasNextPage }}
        }}"""
        page = (await admin.entity("raw", f"blastRadius {{ {page} }}"))["blastRadius"]["entities"]
        found += (each["entity"]["name"] for each in page["nodes"])
        after = f'"{page["pageInfo"]["endCursor"]}"'
    assert found == ["d0", "d1", "d2", *EVERYTHING]
    assert not page["pageInfo"]["hasNextPage"]


async def test_a_cycle_is_walked_once_and_the_origin_is_left_out(admin):
    await admin.ingest(job("back", ["sales"], ["raw"]))
    assert names(await of_entity(admin, "raw")) == ["back", *EVERYTHING]


async def test_an_incident_counts_from_its_root_and_holds_its_followers(admin):
    await admin.ingest(failed("clean", 10), failed("report", 20))
    radius = await first_incident(admin, RADIUS)
    assert distances(radius) == [("board", 4), ("orders", 1), ("report", 2), ("sales", 3)]


async def test_an_incident_that_was_over_long_before_it_was_reported_has_a_radius(server, admin):
    server.clock.advance(days=5)
    await admin.ingest(failed("report", 10), ok("report", 20))
    assert names(await first_incident(admin, RADIUS)) == ["board", "sales"]


async def test_without_column_lineage_a_schema_change_reaches_everything(admin):
    radius = await after_keeping(admin, "id", "amount")
    assert (names(radius), radius["isNarrowed"]) == (EVERYTHING, False)


async def test_a_column_that_nobody_reads_reaches_nothing(admin):
    await state(admin, lineage("orders", total="raw:amount"))
    radius = await after_keeping(admin, "id", "amount")
    assert (names(radius), radius["isNarrowed"]) == ([], True)
    assert (await first_incident(admin, RADIUS)) == radius


async def test_columns_are_followed_through_renames_in_any_letter_case(admin):
    await admin.ingest(dashboard("ids", ["sales"]))
    await state(
        admin,
        lineage("orders", Total="raw:AMOUNT", id="raw:id"),
        lineage("sales", revenue="orders:total", id="orders:id"),
        lineage("board", "sales:revenue"),
        lineage("ids", "sales:id"),
    )
    radius = await after_keeping(admin, "id", "note")
    assert (names(radius), radius["isNarrowed"]) == (EVERYTHING, True)


async def test_a_filter_on_the_column_affects_every_column_of_the_output(admin):
    await state(admin, lineage("orders", "raw:note", id="raw:id"), lineage("sales", id="orders:id"))
    assert names(await after_keeping(admin, "id", "amount")) == EVERYTHING


async def test_what_has_no_column_lineage_reads_everything(admin):
    await admin.ingest(
        job("copy", ["raw"], ["backup"]), table("backup"), dashboard("d", ["backup"])
    )
    await state(admin, lineage("orders", id="raw:id"), lineage("d", "backup:id"))
    assert names(await after_keeping(admin, "id", "amount")) == ["backup", "copy", "d"]


async def test_an_input_that_the_statement_does_not_name_is_read_whole(admin):
    await state(admin, lineage("orders", id="elsewhere:id"))
    assert names(await after_keeping(admin, "id", "amount")) == EVERYTHING


async def test_of_a_jobs_outputs_only_those_that_read_the_column_are_reached(admin):
    await admin.ingest(job("clean", ["raw"], ["orders", "notes"]), table("notes"))
    await state(admin, lineage("orders", id="raw:id"), lineage("notes", text="raw:note"))
    assert names(await after_keeping(admin, "id", "amount")) == ["clean", "notes"]


async def test_a_nested_field_reaches_those_who_read_what_holds_it(admin):
    nested = column("raw", "zip", parent_field_oddrn=column("raw", "note")["oddrn"])
    await admin.ingest(table("raw", ["id", "amount", "note", nested]))
    await state(admin, lineage("orders", text="raw:note"))
    assert names(await after_keeping(admin, "id", "amount", "note")) == EVERYTHING


async def test_every_change_of_an_open_alert_counts(admin):
    await state(admin, lineage("orders", total="raw:amount"))
    await after_keeping(admin, "id", "note")
    assert names(await after_keeping(admin, "id")) == EVERYTHING


async def test_a_statement_replaces_the_same_sources_and_joins_anothers(admin):
    await state(admin, lineage("orders", text="raw:note"))
    await state(admin, lineage("orders", id="raw:id"))
    assert names(await after_keeping(admin, "id", "amount")) == []
    await state(admin, lineage("orders", text="raw:note"), source="//dbt")
    assert names(await after_keeping(admin, "id", "amount")) == EVERYTHING


async def test_an_empty_statement_withdraws_the_earlier_one(admin):
    await state(admin, lineage("orders", id="raw:id"))
    await state(admin, lineage("orders"))
    assert names(await after_keeping(admin, "id", "amount")) == EVERYTHING


async def test_an_unchanged_statement_is_not_written_again(admin, sql):
    versions = set()
    for _ in range(2):
        await state(admin, lineage("orders", id="raw:id"))
        versions.add(await sql.fetchval("SELECT xmin::text FROM column_lineage"))
    assert len(versions) == 1


async def test_a_bad_statement_does_not_sink_the_rest(admin):
    producer = await admin.new_producer()
    reply = await state(producer, lineage("sales", "orders: "), lineage("orders", id="raw:id"))
    assert reply["acceptedCount"] == 1
    assert [each["field"] for each in reply["userErrors"]] == [["input", "entities", "0"]]


async def test_a_limited_token_states_nothing_of_a_restricted_entity_or_as_another(admin):
    await admin.restrict(VAULT)
    producer = await admin.new_producer(dataSourceOddrns=["//dbt"])
    for name, source in ((f"{VAULT}/t", "//dbt"), ("orders", SOURCE)):
        reply = await state(producer, lineage(name, "raw:id"), source=source)
        assert [each["code"] for each in reply["userErrors"]] == ["FORBIDDEN"]


async def test_a_hidden_entity_is_passed_through_without_a_trace(admin):
    await admin.restrict(VAULT)
    await admin.ingest(job(f"{VAULT}/j", ["sales"], ["public"], owner="spies"), source=VAULT)
    await admin.ingest(table("public"))
    radius = await of_entity(await admin.new_user("ana"), "sales")
    assert (distances(radius), radius["totalCount"]) == ([("board", 1), ("public", 1)], 2)
    assert radius["owners"]["nodes"] == [{"name": "finance"}]


async def test_a_source_that_is_not_reporting_is_flagged(server, admin):
    await silence(server)
    assert (await of_entity(admin, "raw"))["unhealthySources"] == [{"oddrn": SOURCE}]


async def test_an_operation_may_walk_only_so_much_lineage(admin, monkeypatch):
    monkeypatch.setattr("domain.impact.budget.MOST_WALKED", 10)
    monkeypatch.setattr("domain.impact.budget._WHOLE_WALKS", 1)
    document = "{ entities { nodes { blastRadius { totalCount } } } }"
    assert await admin.error_code(document) == "LIMIT_EXCEEDED"
