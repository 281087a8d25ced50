"""The ingestion endpoints as real clients use them, and bad input."""

import asyncio
import gzip
import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from odd_models import models
from odd_models.api_client.v2.errors import IngestionEntitiesError
from odd_models.api_client.v2.odd_api_client import Client

from api.bodies import MAX_BODY_BYTES, storable_json
from api.ingestion import alertmanager, odd
from domain.ingestion import intake, storing
from model.catalog import EntityKind
from model.errors import Invalid
from tests.mangling import places_in
from tests.odd import SOURCE, anomaly, check, job, oddrn, run, table

ENTITIES = "/ingestion/entities"


def body_of(*items):
    return json.dumps({"data_source_oddrn": SOURCE, "items": items}).encode()


async def test_the_real_odd_client_reports_and_a_subscriber_sees_and_resolves(server, admin):
    client = Client(server.url, (await admin.new_producer()).token)
    failed_at = datetime(2027, 1, 3, tzinfo=UTC)
    entities = models.DataEntityList(
        data_source_oddrn=SOURCE,
        items=[
            models.DataEntity(
                oddrn=oddrn("load"),
                name="load",
                type=models.DataEntityType.JOB,
                data_transformer=models.DataTransformer(inputs=[], outputs=[oddrn("orders")]),
            ),
            models.DataEntity(
                oddrn=oddrn("load/runs/1"),
                name="1",
                type=models.DataEntityType.JOB_RUN,
                data_transformer_run=models.DataTransformerRun(
                    transformer_oddrn=oddrn("load"),
                    start_time=failed_at,
                    end_time=failed_at,
                    status=models.JobRunStatus.FAILED,
                ),
            ),
        ],
    )
    async with admin.subscribe() as stream:
        await stream.next()
        await asyncio.to_thread(
            client.create_data_source, data_source_oddrn=SOURCE, data_source_name="W"
        )
        await asyncio.to_thread(client.ingest_data_entity_list, data_entities=entities)
        (opened,) = await stream.events(1)
        await admin.do("alertResolve", id=opened["alertId"])
        (resolved,) = await stream.events(1)
    assert (opened["alert"]["summary"], resolved["kind"]) == ("Job load failed.", "RESOLVED")

    with pytest.raises(IngestionEntitiesError, match="token is not known"):
        await asyncio.to_thread(
            Client(server.url, "wrong").ingest_data_entity_list, data_entities=entities
        )


@pytest.mark.parametrize("path", [f"/{ENTITIES}", f"{ENTITIES}/"])
async def test_stray_slashes_are_served_and_never_redirected(admin, path):
    assert (await admin.post(path, content=body_of(run("load", "FAILED", 1)))).status_code == 200
    assert await admin.open_on() == ["load"]


async def test_gzip_is_inflated_up_to_the_limit(admin):
    async def status_of(content):
        reply = await admin.post(ENTITIES, content=content, headers={"Content-Encoding": "gzip"})
        return reply.status_code, reply.json().get("message", "")[:22]

    assert await status_of(gzip.compress(body_of(table("t")))) == (200, "")
    assert await status_of(gzip.compress(b" " * (MAX_BODY_BYTES + 1), 1)) == (
        413,
        "The body is over 64 MB",
    )
    assert await status_of(b"plain") == (400, "The body is not valid ")


async def test_a_plain_body_over_the_limit_is_refused_by_graphql_too(admin):
    headers = {"Content-Type": "application/json"}
    reply = await admin.post("/graphql", content=b" " * (MAX_BODY_BYTES + 1), headers=headers)
    assert (reply.status_code, reply.json()["errors"][0]["extensions"]) == (
        413,
        {"code": "LIMIT_EXCEEDED"},
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "cannot be read"),
        (b"[]", "Expected `object`"),
        (b'{"items": [{}]}', "data_source_oddrn"),
        (body_of(), "`items` is missing or empty"),
        (body_of({"oddrn": "//x", "type": "SPOON"}), "items[0]: The type 'SPOON'"),
        (b'{"data_source_oddrn": "//x", "items": [' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_request_with_nothing_valid_gets_a_400_that_names_the_cause(admin, body, cause):
    reply = await admin.post(ENTITIES, content=body)
    assert reply.status_code == 400
    assert cause in reply.json()["message"]


async def test_other_errors_are_json_with_a_message(admin):
    for reply, status in (
        (await admin.post("/ingestion/x"), 404),
        (await admin.get(ENTITIES), 405),
    ):
        assert (reply.status_code, "/ingestion/" in reply.json()["message"]) == (status, True)


async def test_bad_items_are_listed_and_logged_and_do_not_sink_good_ones(admin):
    bad_time = run("b", "FAILED", 1)
    bad_time["data_transformer_run"]["end_time"] = "last night"
    deep = table("deep", metadata=[{"metadata": {"a": json.loads("[" * 70 + "]" * 70)}}])
    items = [7, run("a", "FAILED", 1), bad_time, run("c", "MAYBE", 1), table("x" * 2001), deep]
    reply = await admin.send(*items)
    outcome = reply.json()
    assert (reply.status_code, outcome["accepted"], outcome["rejected"]) == (200, 1, 5)
    causes = ["Expected `object`", "'last night'", "'MAYBE'", "2,000 bytes", "nested deeper"]
    for problem, place, cause in zip(outcome["problems"], (0, 2, 3, 4, 5), causes, strict=True):
        assert (problem["place"], cause in problem["message"]) == (f"items[{place}]", True)
    assert await admin.open_on() == ["a"]
    assert len((await admin.query("{ ingestionProblems { nodes { place } } }"))["nodes"]) == 5


async def test_text_that_postgres_refuses_or_that_is_too_long_never_costs_the_alert(admin):
    reason = "a\x00b \udc80 \\u0000 😀 NaN " + "x" * 200_000
    odd_numbers = table("t", metadata=[{"metadata": {"mean": float("nan"), "max": float("inf")}}])
    body = b"\xef\xbb\xbf" + body_of(run("load", "FAILED", 1, reason=reason), odd_numbers)
    reply = await admin.post(ENTITIES, content=body.replace(b"NaN x", b"NaN \xff"))
    assert reply.json()["accepted"] == 2
    assert (await admin.alerts())[0]["summary"].startswith(
        "Job load failed: a�b � \\u0000 😀 NaN �x"
    )
    assert await admin.entity("t", "shape { metadata }") == {
        "shape": {"metadata": {"mean": None, "max": None}}
    }


@pytest.mark.parametrize(
    "spelling",
    ["2027-01-03T10:00:00", "2027-01-03 12:00:00+02:00", "2027-01-03t10:00:00.000000001z"],
)
async def test_times_are_the_same_instant_however_spelt_and_utc_without_a_zone(admin, spelling):
    failure = run("load", "failed", 1)
    failure["data_transformer_run"].update(start_time=None, end_time=spelling)
    await admin.ingest(failure)
    assert (await admin.alerts())[0]["openedAt"] == "2027-01-03T10:00:00Z"


async def test_every_entity_type_is_kept_and_a_repeated_oddrn_is_no_error(admin):
    kinds = [kind.value for kind in EntityKind]
    items = [{"oddrn": oddrn(kind), "name": kind, "type": kind, "dataset": None} for kind in kinds]
    await admin.ingest(*items, *items)
    stored = await admin.query("{ entities { nodes { kind } } }")
    assert [each["kind"] for each in stored["nodes"]] == sorted(kinds, key=str.lower)


async def test_a_request_that_fails_in_a_shared_commit_fails_alone(
    server, admin, monkeypatch, caplog
):
    refer_to = storing.refer_to_job

    def failing(change, name, source_id):
        if name == oddrn("poison"):
            raise RuntimeError("secret detail")
        return refer_to(change, name, source_id)

    monkeypatch.setattr(storing, "refer_to_job", failing)
    arrived, cut = [], intake.cut
    monkeypatch.setattr(intake, "cut", lambda *given: arrived.append(given) or cut(*given))
    async with server.service.store.change():
        names = ["a", "b", "poison", "c"]
        sending = [asyncio.create_task(admin.send(run(name, "FAILED", 1))) for name in names]
        while len(arrived) < len(names):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    replies = await asyncio.gather(*sending)
    assert [each.status_code for each in replies] == [200, 200, 500, 200]
    assert "secret" not in replies[2].text
    assert await admin.open_on() == ["a", "b", "c"]
    caplog.clear()


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(st.text(st.sampled_from('\\u0dD8c"NaInfity\x00\ud83d\ude00😀 '), max_size=12))
def test_making_json_storable_changes_only_what_postgres_refuses(text):
    as_read = json.loads(json.dumps(text))
    expected = "".join("�" if c == "\x00" or "\ud800" <= c <= "\udfff" else c for c in as_read)
    assert json.loads(storable_json(json.dumps([text, float("nan")]))) == [expected, None]


@given(st.data())
def test_any_one_wrong_value_costs_at_most_its_item_and_raises_only_a_refusal(data):
    items = [table("t", ["a"]), job("j", ["t"]), check("c", ["t"]), run("j", "FAILED", 1)]
    parse, body = data.draw(
        st.sampled_from(
            [
                (odd.parse_entities, {"data_source_oddrn": SOURCE, "items": items}),
                (alertmanager.parse, {"alerts": [anomaly("a"), anomaly("b", end=3)]}),
            ]
        )
    )
    holder, key = data.draw(st.sampled_from(list(places_in(body))))
    holder[key] = data.draw(_JSON)
    try:
        batch = parse(json.dumps(body).encode())
    except Invalid:
        assert holder is body
    else:
        assert holder is body or len(batch.problems) <= 1
