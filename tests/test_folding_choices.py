"""Which of several possible causes leads, and what only looks like one."""

from tests.checking import in_suite
from tests.odd import check, job, oddrn, result
from tests.test_folding import CHAIN, failed, roots, warn, worked


async def test_a_test_follows_trouble_of_its_own_sort_before_nearer_trouble(admin):
    await admin.ingest(
        *CHAIN,
        job("x", [], ["x_out"]),
        job("sum", ["clean", "x_out"], ["mart"]),
        in_suite("recent", ["mart"], type="freshness"),
    )
    await admin.ingest(worked("load", 1), result("raw_ok", "FAILED", 2), failed("x", 3))
    await admin.ingest(worked("sum", 10), result("mart_ok", "FAILED", 11))
    await admin.ingest(result("recent", "FAILED", 200))
    found = await roots(admin)
    assert (found["mart_ok"], found["recent"]) == ("raw_ok", "x")


async def test_a_warning_gives_way_to_a_failure_and_makes_no_table_old(admin):
    await admin.ingest(
        *CHAIN,
        job("x", [], ["x_out"]),
        job("sum", ["clean", "x_out"], ["mart"]),
        job("copy", ["x_out"], ["copied"]),
        check("x_ok", ["x_out"]),
        in_suite("recent", ["copied"], type="freshness"),
    )
    await admin.ingest(result("raw_ok", "FAILED", 2))
    await warn(admin, "x_ok", 3)
    await admin.ingest(result("mart_ok", "FAILED", 11), result("recent", "FAILED", 12))
    found = await roots(admin)
    assert (found["mart_ok"], found["recent"]) == ("raw_ok", "recent")


async def test_a_dag_does_not_follow_the_member_that_was_put_right_during_its_run(admin):
    members = {"entities_list": [oddrn("one"), oddrn("two")]}
    dag = {"oddrn": oddrn("dag"), "name": "dag", "type": "DAG", "data_entity_group": members}
    await admin.ingest(dag, job("one"), job("two"), failed("one", 5))
    await admin.ingest(worked("one", 8), failed("two", 10))
    await admin.ingest(failed("dag", 11, start=1))
    assert await roots(admin) == {"two": "two", "dag": "two"}


async def test_a_job_that_never_passed_parts_from_a_test_that_never_did(admin):
    await admin.ingest(*CHAIN)
    for at, root in ((-1_500, "raw_ok"), (0, "tidy")):
        await admin.ingest(result("raw_ok", "FAILED", at), failed("tidy", at + 1))
        assert (await roots(admin))["tidy"] == root
