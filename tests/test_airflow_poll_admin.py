"""Setting a poll up, and changing over between polls and pushes."""

import pytest

from channels.guard import Guard
from model.errors import CannotStart
from tests.airflow_api import USER
from tests.openlineage import dag, emit, summaries

SOURCE = "//openlineage/namespaces/etl"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("url", "ftp://127.0.0.1"),
        ("url", "http://127.0.0.1/api/v2/"),
        ("url", "http://me:secret@127.0.0.1"),
        ("credentials", None),
        ("credentials", {"username": "me"}),
        ("credentials", {**USER, "token": "t"}),
        ("credentials", {"token": "two\nlines"}),
        ("intervalSeconds", 59),
        ("namespace", " "),
        ("environment", ""),
    ],
)
async def test_bad_settings_are_refused_and_leave_nothing(polling, field, value):
    given = polling.settings(**{field: value})
    (error,) = (await polling.admin.attempt("airflowPollSet", input=given))["userErrors"]
    assert error["field"] == ["input", field]
    assert "etl" not in await polling.admin.named("dataSources")


async def test_the_guard_applies_at_setting_up_and_at_each_poll(polling):
    await polling.set_up()
    polling.airflow.requests.clear()
    polling.server.service.post.outbound.guard = Guard([])
    assert "TOCSIN_OUTBOUND_ALLOW" in (await polling.next())["error"]
    assert await polling.admin.refusal("airflowPollSet", input=polling.settings()) == "INVALID"
    assert polling.airflow.requests == []


async def test_only_an_admin_sees_or_changes_a_poll(polling):
    await polling.set_up()
    editor = await polling.admin.new_user("eve")
    assert await editor.node(polling.id, "DataSource", "airflowPoll { url }") == {
        "airflowPoll": None
    }
    assert await editor.refusal("airflowPollSet", input=polling.settings()) == "FORBIDDEN"
    for mutation in ("airflowPollNow", "airflowPollRemove"):
        assert await editor.refusal(mutation, dataSourceId=polling.id) == "FORBIDDEN"


async def test_credentials_are_sealed_and_kept_only_for_the_same_address(
    polling, sql, start_server
):
    await polling.set_up()
    for table in ("airflow_polls", "events"):
        assert USER["password"] not in str(await sql.fetch(f"SELECT * FROM {table}"))
    assert (await polling.set_up(credentials=None, intervalSeconds=60))["error"] is None
    polling.airflow.run("daily", "failed")
    assert (await polling.after(minutes=1))["runCount"] == 1
    moved = polling.settings(credentials=None, url=f"{polling.airflow.url}other")
    assert await polling.admin.refusal("airflowPollSet", input=moved) == "INVALID"
    with pytest.raises(CannotStart, match="another key"):
        await start_server(secret_key="another")


async def test_a_revoked_token_is_a_failure_until_the_poll_is_set_again(polling):
    await polling.set_up()
    tokens = await polling.admin.named("tokens")
    await polling.admin.do("tokenRevoke", id=tokens["Poll of etl"])
    assert (await polling.next())["failure"] == "TOKEN_REVOKED"
    assert (await polling.set_up(credentials=None))["failure"] is None


async def test_pushes_are_refused_until_the_poll_is_removed_and_history_stays(polling):
    admin, producer = polling.admin, await polling.admin.new_producer()
    polling.airflow.run("daily", "failed", minutes=5)
    await polling.set_up()
    reply = await producer.post("/api/v1/lineage", json=dag("COMPLETE", "d2", 60))
    assert (reply.status_code, "polled or pushed" in reply.json()["message"]) == (403, True)
    healthy = {"dataSourceOddrn": SOURCE, "isSuccess": True}
    assert await producer.refusal("pollReport", input=healthy) == "FORBIDDEN"
    assert [each["message"] for each in await polling.problems()] == [reply.json()["message"]] * 2
    await emit(producer, dag("COMPLETE", "d2", 60), env="staging")

    polling.airflow.misbehave = lambda _: 503
    for _ in range(3):
        await polling.next()
    assert await admin.open_on() == ["daily", "etl"]
    await admin.do("airflowPollRemove", dataSourceId=polling.id)
    assert await polling.next() == {"failureCount": 0, "failure": None}
    await emit(producer, dag("COMPLETE", "d2", 60))
    reasons = {each["type"]: each["statusReason"] for each in await admin.alerts()}
    assert reasons == {"FAILED_JOB": "RECOVERED", "SOURCE_UNHEALTHY": "TURNED_OFF"}
    assert await polling.statuses("daily") == ["FAILED", "SUCCESS"]


async def test_a_pushed_source_is_polled_only_on_purpose_and_no_run_comes_twice(polling):
    await emit(polling.admin, dag("FAIL", "run+0", 55))
    polling.airflow.run("daily", "failed", minutes=5)
    assert await polling.admin.refusal("airflowPollSet", input=polling.settings()) == "INVALID"
    await polling.set_up(replacesPush=True)
    assert await polling.statuses("daily") == ["FAILED"]

    polling.airflow.run("daily", "success")
    await polling.next()
    await polling.admin.do("airflowPollRemove", dataSourceId=polling.id)
    await polling.set_up()
    assert await polling.statuses("daily") == ["FAILED", "SUCCESS"]


async def test_a_poll_of_staging_leaves_production_alone(polling):
    await emit(polling.admin, dag("FAIL", "d1", 50))
    polling.airflow.run("daily", "success")
    assert (await polling.set_up(environment="Staging"))["runCount"] == 1
    assert await summaries(polling.admin) == ["Job daily failed."]
    reply = await polling.admin.post("/api/v1/lineage?env=staging", json=dag("FAIL", "d1", 50))
    assert reply.status_code == 403
    await emit(polling.admin, dag("COMPLETE", "d2", 55))
