"""What names, clauses and fall-backs match."""

import pytest

from tests.checking import FAIL, SUITE, bodies, in_suite, ran
from tests.odd import SOURCE, job, oddrn, table
from tests.rules import (
    FAILURES,
    add_rule,
    backtest,
    draft,
    group,
    has,
    lacks,
    set_owners,
    set_tags,
)

SHOP = "//postgresql/host/db/databases/shop"


async def matched(admin, source, *filters, **rest):
    """The first word of each matching event's summary: for a change, the entity's name."""
    found = await backtest(admin, draft(source, filters=filters, **rest))
    skipped = 1 if rest else 0
    return sorted({each["summary"].split()[skipped] for each in found["samples"]})


async def test_names_match_by_hierarchy_and_not_by_prefix(admin):
    await admin.ingest(
        table(f"{SHOP}/schemas/sales/tables/orders"),
        table(f"{SHOP}/schemas/sales_eu/tables/refunds"),
    )
    for name, expected in {
        "shop": ["orders", "refunds"],
        "shop.sales": ["orders"],
        "shop.sales.orders": ["orders"],
        "refunds": ["refunds"],
        f"{SHOP}/schemas/sales/": ["orders"],
        "shop.sale": [],
        "sales": [],
        "Shop": [],
    }.items():
        assert await matched(admin, "TABLE", has(entityNames=[name])) == expected, name


async def test_a_group_covers_its_members_at_any_depth(admin):
    await admin.ingest(
        group("top", "DAG", ["mid"]), group("mid", "DAG", ["in"]), job("in"), job("out")
    )
    assert await matched(admin, "PIPELINE", has(entityNames=["top"])) == ["in", "mid", "top"]


async def test_odd_characters_in_names_match_only_themselves(admin):
    await admin.ingest(
        table("it's_100%(a)", owner="ana.lopez"),
        table("it'sX100Y(a)", owner="anaXlopez"),
        table("it's_100%a", owner="ana"),
    )
    for clause in (has(ownerNames=["ana.lopez"]), has(entityNames=["it's_100%(a)"])):
        assert await matched(admin, "TABLE", clause) == ["it's_100%(a)"]


async def test_clauses_join_from_left_to_right(admin):
    await admin.ingest(*(table(name, tags=name) for name in ("a", "b", "ac", "bc", "c")))
    a, b, c = ({"tagNames": [each]} for each in "abc")
    assert await matched(admin, "TABLE", has(**a), has("OR", **b), has(**c)) == ["ac", "bc"]
    assert await matched(admin, "TABLE", has(**b), has(**c), has("OR", **a)) == ["a", "ac", "bc"]
    assert await matched(admin, "TABLE", lacks(**c), has("OR", **a)) == ["a", "ac", "b"]


@pytest.fixture
async def suite(admin):
    """`own` has an owner and a domain of its own. `plain` has those of the suite."""
    await admin.ingest(table("orders"), in_suite("own") | {"owner": "ana"}, in_suite("plain"))
    await admin.ingest(in_suite("apart", ["orders_eu"], "weekly"))
    await admin.ingest(group("sales", "DOMAIN", [SUITE]), group("legal", "DOMAIN", ["own"]))
    await set_owners(admin, SUITE, "core")
    await ran(admin, own=FAIL, plain=FAIL, apart=FAIL)
    return lambda **condition: matched(admin, "TEST_CASE", has(**condition), **FAILURES)


async def test_a_test_without_owners_has_those_of_its_suites(suite):
    assert (await suite(ownerNames=["core"]), await suite(ownerNames=["ana"])) == (
        ["plain"],
        ["own"],
    )


async def test_a_test_without_a_domain_has_those_of_its_suites(suite):
    assert (await suite(domainNames=["sales"]), await suite(domainNames=["legal"])) == (
        ["plain"],
        ["own"],
    )


async def test_a_test_matches_the_name_of_its_suite_or_table(suite):
    for name in ("nightly", "orders"):
        assert await suite(entityNames=[name]) == ["own", "plain"]


async def test_lineage_filters_reach_any_depth_and_leave_out_the_named(admin):
    await admin.ingest(job("a", [], ["x"]), job("b", ["x"], ["y"]), job("c", ["y"]), job("d"))
    assert await matched(admin, "PIPELINE", has(downstreamOf=[oddrn("a")])) == ["b", "c"]
    assert await matched(admin, "PIPELINE", has(upstreamOf=[await admin.id_of("b")])) == ["a"]


async def test_a_lineage_filter_follows_edges_added_after_the_rule(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    await admin.ingest(table("raw"), table("mart"))
    await add_rule(admin, "TABLE", hook, filters=[has(downstreamOf=[oddrn("raw")])])
    await set_tags(admin, "mart", "before")
    assert await bodies(notifying, hook) == []
    await admin.ingest(job("build", ["raw"], ["mart"]))
    await set_tags(admin, "mart", "after")
    assert [each["sentence"] for each in await bodies(notifying, hook)] == ["mart changed: tags."]


async def test_a_data_source_is_named_by_its_name_or_oddrn(admin):
    await admin.register(SOURCE, "Warehouse")
    await admin.ingest(table("ours"))
    await admin.ingest(table("//other/host/b/theirs"), source="//other/host/b")
    for name in ("Warehouse", SOURCE):
        assert await matched(admin, "TABLE", has(dataSources=[name])) == ["ours"]
