import asyncio
import os
import socket

import pytest

from tests.impact import (
    VAULT,
    blocks,
    failed,
    gate,
    make_overdue,
    ok,
    pipeline,
    resolve_all,
    silence,
    warn,
)
from tests.installation import PROGRAMS, ROOT
from tests.odd import SOURCE, anomaly, check, job, oddrn, result, table

HIDDEN = {
    "kind": "HIDDEN",
    "summary": "It is held back by something upstream.",
    "oddrn": None,
    "testOddrn": None,
    "at": None,
}


@pytest.fixture(autouse=True)
async def estate(admin):
    await admin.ingest(*pipeline(), ok("load", 1), ok("clean", 2), ok("report", 3))


async def test_a_failure_closes_the_gate_below_it_and_not_above(admin):
    await admin.ingest(failed("clean", 10))
    assert await blocks(admin, "board") == [("FAILED_JOB", "clean")]
    assert await blocks(admin, "raw") == []


async def test_a_failed_test_closes_the_gate_until_it_passes(admin):
    await admin.ingest(check("t", ["raw"]), result("t", "FAILED", 10))
    (reason,) = (await gate(admin, "raw"))["reasons"]
    assert reason["summary"] == "The latest result of t on raw is a failure."
    await admin.ingest(ok("load", 11))
    assert await blocks(admin, "raw") == [("FAILED_TEST", "raw")]
    await admin.ingest(result("t", "SUCCESS", 12))
    assert await blocks(admin, "raw") == []


async def test_a_warning_leaves_it_open(admin):
    await admin.ingest(check("t", ["raw"]))
    await warn(admin, "t", 10)
    assert await blocks(admin, "board") == []


async def test_neither_a_halt_nor_resolving_opens_it(admin):
    await admin.halt("load", "FAILED_JOB")
    await admin.ingest(failed("load", 10), failed("clean", 11))
    await resolve_all(admin)
    assert await blocks(admin, "board") == [("FAILED_JOB", "clean"), ("FAILED_JOB", "load")]


@pytest.mark.parametrize("how", ["open", "halted", "resolved"])
async def test_an_overdue_job_closes_it_until_the_moment_that_it_succeeds(server, admin, how):
    if how == "halted":
        await admin.halt("load", "OVERDUE", "DAY")
    await make_overdue(server, "load")
    if how == "resolved":
        await resolve_all(admin)
    assert await blocks(admin, "raw") == [("OVERDUE", "load")]
    await admin.ingest(ok("load", server.clock()))
    assert await blocks(admin, "raw") == []


async def test_it_opens_step_by_step_with_the_reruns(admin):
    await admin.ingest(failed("load", 10), ok("clean", 11), ok("report", 12))
    await admin.ingest(ok("load", 20))
    assert await blocks(admin, "board") == [("AWAITS_RERUN", "report"), ("AWAITS_RERUN", "clean")]
    assert await blocks(admin, "report") == [("AWAITS_RERUN", "clean")]
    assert await blocks(admin, "clean") == []
    await admin.ingest(ok("clean", 21), ok("report", 22))
    assert await blocks(admin, "board") == []


@pytest.mark.parametrize("is_halted", [False, True])
async def test_a_rerun_is_awaited_for_eight_days_across_a_restart(start_server, admin, is_halted):
    if is_halted:
        await admin.halt("load", "FAILED_JOB")
    await admin.ingest(failed("load", 10), ok("clean", 11))
    await admin.ingest(ok("load", 20))
    admin.server.clock.advance(days=6)
    later = (await start_server()).admin
    assert await blocks(later, "orders") == [("AWAITS_RERUN", "clean")]
    admin.server.clock.advance(days=2)
    assert await blocks(later, "orders") == []


async def test_a_jobs_own_failure_does_not_block_its_rerun(admin):
    await admin.ingest(failed("clean", 10), failed("undeclared", 10))
    assert await blocks(admin, "clean") == await blocks(admin, "undeclared") == []
    assert await blocks(admin, "clean", purpose="READ") == [("FAILED_JOB", "clean")]


async def test_a_failed_test_on_its_own_output_does_not_block_a_job_that_also_reads_it(admin):
    await admin.ingest(job("clean", ["raw", "orders"], ["orders"]), check("t", ["orders"]))
    await admin.ingest(result("t", "FAILED", 10))
    assert await blocks(admin, "clean") == []
    assert await blocks(admin, "report") == [("FAILED_TEST", "orders")]


async def test_what_a_job_broke_round_a_cycle_does_not_block_its_rerun(admin):
    await admin.ingest(job("load", ["sales"], ["raw"]))
    await admin.ingest(failed("load", 10), failed("clean", 11), ok("report", 12))
    assert await blocks(admin, "load") == []


async def test_a_table_with_runs_of_its_own_may_be_rebuilt_but_not_read(admin):
    await admin.ingest(check("t", ["orders"]), failed("orders", 10), result("t", "FAILED", 11))
    assert await blocks(admin, "orders") == [("FAILED_JOB", "orders"), ("FAILED_TEST", "orders")]
    assert await blocks(admin, "orders", purpose="RUN") == []


async def test_failed_tests_of_one_table_do_not_block_each_other(admin):
    await admin.ingest(*(i for t in "tu" for i in (check(t, ["raw"]), result(t, "FAILED", 10))))
    assert await blocks(admin, "t") == []


async def test_a_dag_is_judged_by_what_feeds_its_tasks(admin):
    members = {"entities_list": [oddrn("clean"), oddrn("report")]}
    dag = {"oddrn": oddrn("dag"), "name": "dag", "type": "DAG", "data_entity_group": members}
    await admin.ingest(dag, failed("clean", 10))
    assert await blocks(admin, "dag") == []
    await admin.ingest(failed("load", 11))
    assert await blocks(admin, "dag") == [("FAILED_JOB", "load")]


async def test_other_alert_types_count_on_request(admin):
    await admin.fire(anomaly("sales", 10))
    await admin.ingest(table("raw", ["id"]))
    assert await blocks(admin, "board") == []
    for alert_type, name in (
        ("DISTRIBUTION_ANOMALY", "sales"),
        ("BACKWARDS_INCOMPATIBLE_SCHEMA", "raw"),
    ):
        assert await blocks(admin, "board", include=[alert_type]) == [("OTHER_ALERT", name)]


async def test_an_unhealthy_source_is_a_warning_unless_it_is_included(server, admin):
    await silence(server)
    answer = await gate(admin, "board")
    assert (answer["isSafe"], answer["unhealthySourceOddrns"]) == (True, [SOURCE])
    assert await blocks(admin, "board", include=["SOURCE_UNHEALTHY"]) == [("OTHER_ALERT", "a")]


async def test_reasons_are_capped(admin):
    await admin.ingest(
        *(i for n in range(21) for i in (job(f"j{n}", [], ["raw"]), failed(f"j{n}", 9)))
    )
    answer = await gate(admin, "raw")
    assert (len(answer["reasons"]), answer["hasMoreReasons"]) == (20, True)


async def test_an_unknown_or_deleted_entity_has_no_answer(admin):
    await admin.do("entityDelete", id=await admin.id_of("board"))
    assert await gate(admin, "board") is await gate(admin, "nothing") is None


@pytest.fixture
async def vault(admin):
    namespace = await admin.restrict(VAULT)
    jobs = (f"{VAULT}/one", f"{VAULT}/two")
    await admin.ingest(
        *(i for j in jobs for i in (job(j, [], ["raw"]), failed(j, 9))), source=VAULT
    )
    return namespace


async def test_hidden_causes_close_it_as_one_something_upstream(admin, vault):
    outsiders = (
        await admin.new_user("ana"),
        await admin.new_producer(),
        await admin.new_producer(dataSourceOddrns=[SOURCE]),
    )
    for caller in outsiders:
        answer = await gate(caller, "board")
        assert (answer["isSafe"], answer["reasons"]) == (False, [HIDDEN])
        assert await gate(caller, f"{VAULT}/one") is None


async def test_an_ingestion_token_sees_its_own_restricted_sources(admin, vault):
    for token in ({"dataSourceOddrns": [VAULT]}, {"namespaceId": vault}):
        producer = await admin.new_producer(**token)
        assert await blocks(producer, "board") == [("FAILED_JOB", "one"), ("FAILED_JOB", "two")]


async def test_an_ingestion_token_does_not_see_the_rest_of_its_sources_namespace(admin, vault):
    await admin.do("dataSourceCreate", input={"oddrn": "//mine", "name": "m", "namespaceId": vault})
    producer = await admin.new_producer(dataSourceOddrns=["//mine"], namespaceId=vault)
    assert (await gate(producer, "board"))["reasons"] == [HIDDEN]


@pytest.fixture
async def command(server, admin):
    producer, processes = await admin.new_producer(), []
    env = {k: v for k, v in os.environ.items() if "TOCSIN" not in k and "proxy" not in k.lower()}
    env |= {"TOCSIN_URL": server.url, "TOCSIN_TOKEN": producer.token, "PYTHONPATH": str(ROOT)}

    async def start(name, *options, **settings):
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.STDOUT}
        arguments = (PROGRAMS / "tocsin", "gate", oddrn(name), *options)
        processes.append(
            await asyncio.create_subprocess_exec(*arguments, env=env | settings, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        if process.returncode is None:
            process.terminate()
            await process.communicate()


async def outcome(process):
    async with asyncio.timeout(30):
        output, _ = await process.communicate()
    return process.returncode, output.decode()


async def test_the_command_exits_0_when_safe(command):
    assert await outcome(await command("board")) == (0, f"Safe to read: {oddrn('board')}\n")


async def test_the_command_exits_1_and_says_why_once_however_long_it_waits(admin, command):
    await admin.ingest(failed("load", 10))
    expected = f"Not safe to read: {oddrn('board')}\n- The latest run of load failed.\n"
    assert await outcome(await command("board")) == (1, expected)
    assert await outcome(await command("board", "--wait=0.5", "--interval=0.1")) == (1, expected)


async def test_the_command_passes_on_its_options(admin, command):
    await admin.fire(anomaly("raw", 10))
    status, said = await outcome(
        await command("sales", "--to=run", "--include=distribution_anomaly")
    )
    assert (status, said.split(":")[0]) == (1, "Not safe to run")


async def test_the_command_waits_until_it_is_safe(admin, command):
    await admin.ingest(failed("load", 10))
    process = await command("board", "--wait=60", "--interval=0.1")
    assert (await process.stdout.readline()).startswith(b"Not safe")
    await admin.ingest(ok("load", 20))
    assert (await outcome(process))[0] == 0


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (["nothing"], {}, "knows no entity"),
        (["board"], {"TOCSIN_TOKEN": "wrong"}, "not known"),
        (["board"], {"TOCSIN_TOKEN": ""}, "Set TOCSIN_TOKEN"),
        (["board"], {"TOCSIN_URL": "no url"}, "Cannot ask"),
        (["board", "--include=nonsense"], {}, "Usage"),
        (["board", "--timeout=nan"], {}, "Usage"),
    ],
)
async def test_the_command_exits_2_at_once_when_waiting_cannot_help(
    command, arguments, settings, words
):
    status, said = await outcome(await command(*arguments, "--wait=60", **settings))
    assert (status, words in said) == (2, True), said


async def test_the_command_exits_2_when_the_answer_is_not_tocsins(server, command):
    status, said = await outcome(await command("board", TOCSIN_URL=f"{server.url}/elsewhere"))
    assert status == 2, said


@pytest.mark.parametrize("is_listening", [False, True])
async def test_the_command_exits_2_when_it_never_gets_an_answer(command, is_listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if is_listening:
            silent.listen()
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        process = await command("board", "--wait=0.3", "--timeout=0.2", TOCSIN_URL=url)
        status, said = await outcome(process)
    assert (status, "did not answer" in said) == (2, True), said
