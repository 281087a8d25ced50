"""What polls make of Airflow's runs."""

import asyncio
import json
import random
from datetime import timedelta

import pytest

from channels import airflow as rest
from domain.polling import poller
from tests.airflow_api import JWT, USER
from tests.harness import running_server
from tests.openlineage import entity, job_oddrn
from tests.receivers import Answer

ALLOWED = {"outbound_allow": "127.0.0.1"}
LONG_TRANSACTIONS = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND state = 'idle in transaction' AND xact_start < now() - interval '0.5 s'
"""


@pytest.mark.parametrize(
    ("version", "credentials", "page"),
    [(3, USER, "runs/"), (3, {"token": JWT}, "runs/"), (2, USER, "grid?dag_run_id=")],
)
async def test_a_failure_opens_and_a_success_resolves(polling, sql, version, credentials, page):
    airflow, admin = polling.airflow, polling.admin
    airflow.version = version
    airflow.dag("daily", owners=["airflow", " core"], tags=["shop"])
    airflow.run("daily", "failed", minutes=1)
    state = await polling.set_up(credentials=credentials)
    assert (state["error"], state["version"], state["runCount"]) == (None, version, 1)
    assert await admin.open_on() == ["daily"]
    assert await entity(admin, job_oddrn("daily"), "kind owners { name } tags { name }") == {
        "kind": "DAG",
        "owners": [{"name": "core"}],
        "tags": [{"name": "shop"}],
    }
    link = f"{airflow.url}dags/daily/{page}run%2B0"
    assert await sql.fetchval("SELECT log_url FROM runs") == link

    airflow.run("daily", "success")
    await polling.after(minutes=10, seconds=-1)
    assert await admin.open_on() == ["daily"]
    await polling.after(seconds=1)
    (alert,) = await admin.alerts()
    assert (alert["status"], alert["occurrenceCount"]) == ("RESOLVED_AUTOMATICALLY", 1)


async def test_a_first_poll_tells_only_of_what_is_failing_now(polling, notifying):
    airflow, hook = polling.airflow, await notifying.webhook(isDefault=True)
    dead = airflow.run("dead", "failed", days=40)
    airflow.dag("paused", is_paused=True)
    airflow.run("paused", "failed", minutes=1)
    airflow.run("deleted", "failed", minutes=1)
    del airflow.dags["deleted"]
    airflow.run("mended", "failed", hours=3)
    airflow.run("mended", "success", hours=2)
    airflow.run("daily", "failed", hours=2)
    await polling.set_up()
    dead["updated_at"] = airflow.now
    await polling.next()
    assert [name for _, name in await notifying.told(hook, minutes=15)] == ["daily"]

    # Airflow can pause a DAG because it fails.
    airflow.run("paused", "failed")
    await polling.next()
    assert await polling.admin.open_on() == ["daily", "paused"]


async def test_a_backfill_resolves_nothing(polling):
    polling.airflow.run("daily", "failed", minutes=5)
    polling.airflow.run("daily", "success", "backfill")
    await polling.set_up()
    assert await polling.admin.open_on() == ["daily"]


async def test_a_long_run_is_seen_to_end_and_to_run_again_when_cleared(polling):
    airflow, admin = polling.airflow, polling.admin
    run = airflow.run("daily", "queued")
    assert (await polling.set_up())["error"] is None
    airflow.move(run, "running")
    await polling.after(days=3)
    await polling.next()
    assert await polling.statuses("daily") == ["RUNNING"]
    airflow.move(run, "failed")
    await polling.next()
    (alert,) = await admin.open_alerts()
    await admin.do("alertResolve", id=alert["id"])
    for state, failing in (("failed", ["daily"]), ("success", [])):
        airflow.move(run, "queued")
        await polling.next()
        airflow.move(run, state)
        await polling.next()
        assert await admin.open_on() == failing
    assert await polling.statuses("daily") == ["FAILED", "FAILED", "SUCCESS"]


async def test_a_dag_is_not_overdue_for_a_success_that_no_poll_has_yet_fetched(polling):
    airflow, admin = polling.airflow, polling.admin
    airflow.run("daily", "success")
    await polling.set_up()
    watched = await entity(admin, job_oddrn("daily"))
    await admin.do("jobWatchSet", entityId=watched["id"], input={"cadenceSeconds": 300})
    for _ in range(10):
        await polling.after(minutes=4)
        airflow.run("daily", "success")
    assert await admin.alerts() == []
    await polling.next()
    await polling.next()
    assert [each["type"] for each in await admin.open_alerts()] == ["OVERDUE"]


async def test_neither_a_slow_clock_nor_a_late_commit_loses_a_run(polling):
    polling.airflow.skew = timedelta(hours=-2)
    await polling.set_up()
    polling.airflow.run("daily", "failed", minutes=4)
    await polling.next()
    assert await polling.admin.open_on() == ["daily"]


@pytest.mark.parametrize("cap", [1, 2, 7, 100])
async def test_every_page_is_read_whatever_airflows_cap(polling, cap):
    count, polling.airflow.page_cap = 2 * cap + 3, cap
    for n in range(count):
        polling.airflow.run(f"dag{n}", "success", minutes=1)
    state = await polling.set_up()
    assert (state["dagCount"], state["runCount"]) == (count + 1, count)


async def test_runs_that_are_deleted_between_pages_hide_no_other(polling):
    airflow, polling.airflow.page_cap = polling.airflow, 4
    for n in range(10):
        airflow.run(f"dag{n}", "failed", minutes=1)

    def delete_three(request):
        if request.query.get("offset", "0") != "0" and len(airflow.runs) == 10:
            del airflow.runs[:3]

    airflow.misbehave = delete_three
    await polling.set_up()
    assert len(await polling.admin.open_on()) == 10


async def test_large_runs_are_read_in_smaller_pages(polling, monkeypatch):
    monkeypatch.setattr(rest, "MAX_REPLY_BYTES", 5_000)
    for n in range(9):
        polling.airflow.run("daily", "success", conf={"text": "x" * 1_500}, minutes=n)
    assert (await polling.set_up())["runCount"] == 9
    polling.airflow.run("daily", "success", conf={"text": "x" * 5_000})
    assert "too large" in (await polling.next())["error"]


async def test_a_backlog_is_read_in_several_polls(polling, monkeypatch):
    monkeypatch.setattr(poller, "MOST_RUNS", 5)
    for n in range(20):
        polling.airflow.run("daily", "success" if n else "failed", hours=n)
    counts = [(await polling.set_up())["runCount"]]
    counts += [(await polling.after())["runCount"] for _ in range(6)]
    assert max(counts) <= 5
    assert await polling.statuses("daily") == ["SUCCESS"] * 19 + ["FAILED"]


async def test_an_outage_makes_one_alert_and_loses_no_run(polling):
    airflow, admin = polling.airflow, polling.admin
    await polling.set_up()
    airflow.run("daily", "failed")
    airflow.misbehave = lambda request: 503 if request.path.endswith("/dags") else None
    for opened in ([], [], ["etl"], ["etl"]):
        await polling.after(days=1)
        assert await admin.open_on() == opened
    airflow.misbehave = None
    assert (await polling.next())["failureCount"] == 0
    assert await admin.open_on() == ["daily"]


@pytest.mark.parametrize(
    ("answer", "failure"),
    [
        (Answer(401, USER["password"]), "AUTH_FAILED"),
        (429, "RATE_LIMITED"),
        (Answer(302, headers={"Location": "/login"}), "COLLECTOR_ERROR"),
        (Answer(200, f"<html>{USER['password']}"), "COLLECTOR_ERROR"),
        (Answer(200, {"dags": [], "dag_runs": [], "total_entries": 0}), "NOT_FOUND"),
        (Answer(200, {"dags": [], "dag_runs": [], "total_entries": 5}), "COLLECTOR_ERROR"),
        (5.0, "TIMED_OUT"),
    ],
)
async def test_a_failure_is_classified(polling, monkeypatch, answer, failure):
    monkeypatch.setattr("channels.http.FETCH_SECONDS", 1)
    polling.airflow.misbehave = lambda request: answer if "dags" in request.path else None
    state = await polling.set_up()
    assert (state["failure"], state["failureCount"]) == (failure, 1)
    assert USER["password"] not in state["error"]


async def test_one_replica_polls_with_no_transaction_open_and_a_stop_hands_over(polling, dsn, sql):
    airflow, clock, asked = polling.airflow, polling.server.clock, asyncio.Event()
    await polling.set_up()
    airflow.run("daily", "failed")
    airflow.misbehave = lambda _: asked.set() or 60.0
    async with running_server(dsn, lambda: clock() + timedelta(minutes=10), **ALLOWED) as other:
        await other.service.poller.begin_due()
        await asked.wait()
        airflow.requests.clear()
        await polling.next()
        assert airflow.requests == []
        await asyncio.sleep(0.5)
        assert await sql.fetchval(LONG_TRANSACTIONS) == 0
    airflow.misbehave = None
    await polling.after()
    assert await polling.admin.open_on() == ["daily"]


async def test_the_lease_of_a_dead_replica_runs_out(polling, sql):
    await polling.set_up()
    polling.airflow.run("daily", "failed")
    until = polling.server.clock() + poller.LEASE
    await sql.execute("UPDATE poll_progress SET lease = 1, leased_until = $1", until)
    await polling.admin.do("airflowPollNow", dataSourceId=polling.id)
    assert await polling.admin.open_on() == []
    await polling.after(minutes=6)
    assert await polling.admin.open_on() == ["daily"]


ODD_VALUES = (
    *(None, True, -1, 1e308, 2**70, [], {}, [None], [{"name": "\x00"}], "", " ", "\x00", "\ud800"),
    *("x" * 5_000, "?env=dev", "queued", "running", "0001-01-01T00:00:00+14:00"),
    *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "2027-13-01", USER["password"] * 300),
)


def mangled(rng, body):
    body = json.loads(json.dumps(body))
    items = body.get("dags") or body.get("dag_runs") or [{"none": 0}]
    for _ in range(rng.choice((0, 1, 1, 3))):
        holder = body if rng.random() < 0.1 else rng.choice(items)
        name = rng.choice(sorted(holder))
        holder[name] = rng.choice(ODD_VALUES)
        if rng.random() < 0.2 and len(holder) > 1:
            del holder[name]
    text = json.dumps(body).encode()
    at = rng.randrange(len(text))
    broken = (text[:at], text[:at] + b"\xff" + text[at:], b'{"x":' + b"[" * 100_000)
    return rng.choice(broken) if rng.random() < 0.1 else text


async def test_no_mangled_reply_is_a_fault_or_stores_half_a_run(polling, sql):
    """A fault would be logged, which fails any test."""
    airflow, rng, outcomes = polling.airflow, random.Random(7), set()
    await polling.set_up()
    airflow.mangle = lambda body: mangled(rng, body)
    for _ in range(150):
        del airflow.runs[:-2]
        for dag_id in ("daily", "hourly"):
            airflow.run(dag_id, rng.choice(("running", "success", "failed")))
        before = await sql.fetchval("SELECT count(*) FROM runs")
        state = await polling.next()
        outcomes.add(state["failure"])
        assert (state["error"] is None) == (state["failure"] is None)
        if state["failure"]:
            assert await sql.fetchval("SELECT count(*) FROM runs") == before
    assert {None, "COLLECTOR_ERROR"} <= outcomes
    halves = """
        SELECT count(*) FROM runs JOIN entities ON entities.id = job_id
        WHERE CAST(entities.declarations AS text) = '[]' OR coalesce(started_at, ended_at) IS NULL
            OR (status <> 'RUNNING' AND NOT EXISTS (SELECT FROM heads WHERE job_id = runs.job_id))
    """
    assert await sql.fetchval(halves) == 0
    problems = {each["message"] for each in await polling.problems()}
    assert problems == {"A DAG cannot be read.", "A run cannot be read."}
