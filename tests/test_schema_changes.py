import pytest

from tests.odd import check, column, dashboard, job, oddrn, table

FINDINGS = "details { ... on SchemaChangeDetails { findings { kind name typeBefore typeAfter } } }"


async def findings(admin):
    (alert,) = await admin.alerts(selection=FINDINGS)
    return [tuple(each.values()) for each in alert["details"]["findings"]]


async def test_says_what_was_dropped_and_retyped_from_what_to_what(admin):
    await admin.ingest(table("t", ["gone", column("t", "n", "int4", "TYPE_INTEGER"), "kept"]))
    await admin.ingest(table("t", ["n", "kept", "added"]))
    assert await findings(admin) == [
        ("FIELD_DROPPED", "gone", "text", None),
        ("FIELD_RETYPED", "n", "int4", "text"),
    ]
    (alert,) = await admin.alerts()
    assert alert["summary"] == (
        "t changed incompatibly: field gone (text) was dropped; "
        "field n changed type from int4 to text."
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["a", "b"], ["b", "a"]),
        (["a"], ["a", "b"]),
        ([], ["a"]),
        (["a"], [column("t", "a", is_nullable=False)]),
        (["a"], [column("t", "a", is_primary_key=True)]),
        ([column("t", "a", logical=None)], ["a"]),
    ],
)
async def test_a_compatible_change_raises_nothing(admin, before, after):
    await admin.ingest(table("t", before))
    await admin.ingest(table("t", after))
    assert await admin.alerts() == []


async def test_a_field_that_becomes_nullable_is_a_break(admin):
    await admin.ingest(table("t", [column("t", "a", is_nullable=False)]))
    await admin.ingest(table("t", ["a"]))
    assert await findings(admin) == [("FIELD_MADE_NULLABLE", "a", "text", None)]


async def test_a_nested_field_is_named_by_its_path(admin):
    nested = column("t", "city", parent_field_oddrn=column("t", "address")["oddrn"])
    await admin.ingest(table("t", ["address", nested]))
    await admin.ingest(table("t", ["address"]))
    assert await findings(admin) == [("FIELD_DROPPED", "address.city", "text", None)]


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (job("x", ["a"], ["b"]), job("x", [], ["b"]), "SOURCE_DROPPED"),
        (job("x", ["b"], ["a"]), job("x", ["b"], []), "TARGET_DROPPED"),
        (dashboard("x", ["a", "b"]), dashboard("x", ["b"]), "INPUT_DROPPED"),
    ],
)
async def test_a_dropped_link_alerts_when_it_is_alone_in_its_batch(admin, before, after, kind):
    await admin.ingest(before)
    await admin.ingest(after)
    assert await findings(admin) == [(kind, oddrn("a"), None, None)]


async def test_a_placeholder_being_filled_and_a_microservice_raise_nothing(admin):
    await admin.ingest(job("reader", ["x"]), job("service", ["a"], kind="MICROSERVICE"))
    await admin.ingest(job("x", ["a"]), job("service", [], kind="MICROSERVICE"))
    assert await admin.alerts() == []


async def test_a_second_break_stacks_on_the_open_alert_which_only_a_person_closes(admin):
    for columns in (["a", "b", "c"], ["a", "b"], ["a", "b"], ["a"], ["a", "b", "c"]):
        await admin.ingest(table("t", columns))
    (alert,) = await admin.alerts()
    assert (alert["status"], alert["occurrenceCount"]) == ("OPEN", 2)
    assert "field b" in alert["summary"]


async def test_a_source_is_compared_only_with_itself(admin):
    await admin.ingest(table("t", ["a", "b"]))
    await admin.ingest(table("t", ["a"]), source="//dbt/host/x")
    await admin.ingest(table("t", ["a", "b"]))
    assert await admin.alerts() == []


async def test_a_block_that_is_left_out_stays_as_it_was(admin):
    await admin.ingest(table("t", ["a", "b"]), check("c", ["t"]))
    await admin.ingest({**table("t"), "dataset": None}, {**check("c"), "data_quality_test": None})
    assert await admin.entity("c", "kind datasets { name }") == {
        "kind": "TEST",
        "datasets": [{"name": "t"}],
    }
    await admin.ingest(table("t", ["a"]))
    assert await findings(admin) == [("FIELD_DROPPED", "b", "text", None)]
