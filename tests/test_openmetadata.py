"""OpenMetadata's change events, as alerts and as the catalog."""

import asyncio
import copy
import json
import os
from random import Random

import pytest

from tests import odd
from tests import openlineage as ol
from tests.checking import bodies
from tests.mangling import places_in
from tests.openlineage import entity, near, summaries
from tests.openmetadata import (
    ORDERS,
    PATH,
    change,
    checked,
    columns,
    dropped,
    edge,
    event,
    ingested,
    ms,
    oddrn,
    piped,
    ref,
    send,
    suite_ran,
    table,
    tag,
    task,
    thread,
    validated,
)
from tests.test_docs import ROOT, examples

TABLE = oddrn("table", ORDERS)
ODD_TABLE = "//postgresql/host/db1/databases/shop/schemas/sales/tables/orders"


def position(server):
    return server.service.store.mirror.end.position


@pytest.mark.parametrize(
    ("report", "bad", "good", "summary"),
    [
        (checked, "Failed", "Success", "Test unique_id failed on orders."),
        (checked, "Aborted", "Success", "Test unique_id could not run on orders."),
        (piped, "Failed", "Successful", "Job daily failed: Failed task: load"),
        (validated, "Failed", "Success", "Contract terms was violated on orders: Schema differs"),
    ],
)
async def test_a_failure_opens_an_alert_that_only_a_later_success_resolves(
    admin, report, bad, good, summary
):
    failure = report(bad, 5)
    await send(admin, failure, report(good, 3))
    assert await summaries(admin) == [summary]
    await send(admin, report(good, 7), failure, report(bad, 6))
    assert [(it["status"], it["occurrenceCount"]) for it in await admin.alerts()] == [
        ("RESOLVED_AUTOMATICALLY", 1)
    ]


async def test_a_test_that_counts_rows_says_how_many(admin):
    await send(admin, checked("Failed", 1, result={"failedRows": 2, "passedRows": 8}))
    assert (await summaries(admin))[0].endswith("2 rows (20%) have a duplicate id")


async def test_three_failed_ingestions_are_an_alert_whatever_comes_twice_or_late(admin):
    await send(admin, *(ingested("failed", run, n) for n, run in enumerate("aabb")))
    assert await summaries(admin) == []
    await send(admin, ingested("failed", "c", 9), ingested("success", "early", 8))
    assert [each["type"] for each in await admin.open_alerts()] == ["SOURCE_UNHEALTHY"]
    await send(admin, ingested("success", "d", 10))
    assert await summaries(admin) == []


@pytest.mark.parametrize(
    "earlier", [[], [checked("Success", 0)], [table("entityCreated", 0, "abc")]], ids=range(3)
)
async def test_a_dropped_column_is_an_alert_even_of_a_table_not_yet_known(admin, earlier):
    await send(admin, *earlier, table("entityUpdated", 2, "ab", dropped("c")))
    (summary,) = await summaries(admin)
    assert "field c (integer) was dropped" in summary


async def test_an_addition_or_an_unreadable_column_is_no_alert(admin):
    def nested(*names):
        shown = f"struct<{','.join(names)}>"
        return [
            {
                "name": "s",
                "dataType": "STRUCT",
                "dataTypeDisplay": shown,
                "children": columns(*names),
            }
        ]

    lists = (nested("x"), nested("x", "y"), [{}], None, [], nested("x", "y"))
    await send(admin, *(table("entityUpdated", n, columns=it) for n, it in enumerate(lists)))
    assert await summaries(admin) == []
    await send(admin, table("entityUpdated", 9, columns=nested("y")))
    assert "field s.x (integer) was dropped" in (await summaries(admin))[0]


async def test_what_an_event_omits_stays_until_one_says_that_it_changed(admin):
    said = {"owners": [ref("team", "core")], "tags": [tag("Tier.Tier1")]}
    selection = "owners { name } tags { name }"
    await send(admin, table("entityCreated", 0, **said), table("entityUpdated", 1, owners=[]))
    kept = {"owners": [{"name": "core"}], "tags": [{"name": "Tier.Tier1"}]}
    assert await entity(admin, TABLE, selection) == kept
    await send(
        admin, table("entityUpdated", 2, "ab", *(change(k, json.dumps(v)) for k, v in said.items()))
    )
    assert await entity(admin, TABLE, selection) == {"owners": [], "tags": []}


async def test_no_order_or_repetition_of_events_changes_where_they_end(server, admin):
    random = Random(3)
    for n in range(12):
        fqn, raw = f"pg.shop.sales.t{n}", f"pg.shop.sales.raw{n}"
        owners = [ref("team", "core")]
        events = [
            table("entityCreated", 0, "a", fqn=fqn),
            table("entityUpdated", 1, "ab", change("columns", new=columns("b")), fqn=fqn),
            table("entitySoftDeleted", 2, fqn=fqn),
            table("entityRestored", 3, fqn=fqn),
            table("entityUpdated", 4, "ab", change("owners", new=owners), fqn=fqn, owners=owners),
            edge("Added", 5, raw, fqn),
            edge("Deleted", 6, raw, fqn),
            edge("Added", 7, "pg.shop.sales.kept", fqn),
            checked("Failed", 8, on=fqn),
            checked("Success", 9, on=fqn),
        ]
        await send(admin, *random.sample(events, len(events)))
        before = position(server)
        await send(admin, *random.sample(events, len(events)))
        assert position(server) == before
        found = await entity(admin, oddrn("table", fqn), "deletedAt owners { name }")
        assert found == {"deletedAt": None, "owners": [{"name": "core"}]}
        assert await near(admin, oddrn("table", fqn), "UPSTREAM") == ["kept"]
    assert await summaries(admin) == []


async def test_a_status_does_not_overtake_an_edit_of_its_pipeline(admin):
    owned = event("entityCreated", "pipeline", "airflow.daily", 0, owners=[ref("team", "core")])
    await send(admin, piped("Failed", 1), owned)
    found = await entity(admin, oddrn("pipeline", "airflow.daily"), "owners { name }")
    assert found == {"owners": [{"name": "core"}]}


async def test_a_hard_deletion_is_final_although_it_bears_the_time_of_the_last_edit(admin):
    gone = event("entityDeleted", "testCase", f"{ORDERS}.id.unique_id", 1)
    await send(admin, checked("Failed", 5), gone, checked("Failed", 6))
    assert [each["statusReason"] for each in await admin.alerts()] == ["ENTITY_DELETED"]
    await send(admin, checked("Failed", 7, id=ref("testCase", "made again")["id"]), gone)
    assert len(await summaries(admin)) == 1


async def test_a_renamed_or_moved_entity_stays_the_same(admin):
    await send(admin, event("entityCreated", "glossaryTerm", "words.net", 0))
    known = await entity(admin, oddrn("glossaryTerm", "words.net"))
    renamed = event(
        "entityUpdated", "glossaryTerm", 'words."v1.0"', 1, change("name", "net", "v1.0")
    )
    under = change("parent", new=json.dumps(ref("glossaryTerm", "words.old")))
    await send(admin, renamed, event("entityUpdated", "glossaryTerm", 'words.old."v1.0"', 2, under))
    found = await entity(
        admin, oddrn("glossaryTerm", 'words.old."v1.0"'), "id name parent { name }"
    )
    assert found == {**known, "name": "v1.0", "parent": {"name": "old"}}


async def test_an_edge_is_read_from_the_name_of_an_event_without_an_entity(admin):
    await send(admin, edge("Added", 0, "pg.shop.sales.raw") | {"entity": None})
    assert await near(admin, TABLE, "UPSTREAM") == ["raw"]


@pytest.mark.parametrize("first", range(3))
async def test_a_table_is_one_entity_with_its_other_names_whichever_came_first(admin, first):
    steps = [
        lambda: send(admin, table("entityCreated", 0)),
        lambda: ol.emit(admin, ol.event("COMPLETE", "load", "r", 0, [], ["orders"])),
        lambda: admin.ingest(odd.table("orders", "xy") | {"oddrn": ODD_TABLE}),
    ]
    for step in (*steps[first:], *steps[:first]):
        await step()
    names = (TABLE, ODD_TABLE, ol.table_name("orders"), "postgres:///shop.sales.orders")
    assert len({(await entity(admin, each))["id"] for each in names}) == 1
    assert await summaries(admin) == []


@pytest.mark.parametrize("environment", [{}, {"env": "staging"}])
async def test_two_services_with_the_same_path_stay_two_tables(admin, environment):
    other = "replica.shop.sales.orders"
    await ol.emit(admin, ol.event("COMPLETE", "load", "r", 0, [], ["orders"]))
    await send(admin, checked("Success", 0))
    await send(admin, checked("Success", 0, on=other), **environment)
    for minutes in (1, 2):
        await send(admin, table("entityUpdated", minutes, "ab"))
        await send(admin, table("entityUpdated", minutes, "a", fqn=other), **environment)
    assert await entity(admin, TABLE) == await entity(admin, ol.table_name("orders"))
    assert await entity(admin, TABLE) != await entity(admin, oddrn("table", other))
    assert await summaries(admin) == []


async def test_a_prefix_mapping_gives_a_service_its_host(admin):
    await admin.do("prefixMap", prefix=oddrn("table", "pg."), replacement="postgres://db1/")
    await ol.emit(admin, ol.event("COMPLETE", "load", "r", 0, [], ["orders"]))
    await send(
        admin, checked("Failed", 0), table("entityCreated", 1, fqn="replica.shop.sales.orders")
    )
    (alert,) = await admin.open_alerts()
    assert alert["entity"]["id"] == (await entity(admin, ol.table_name("orders")))["id"]
    assert await entity(admin, TABLE) != await entity(
        admin, oddrn("table", "replica.shop.sales.orders")
    )


async def test_an_environment_has_its_own_results(admin):
    await send(admin, checked("Failed", 1), piped("Failed", 1))
    await send(admin, checked("Success", 2), piped("Successful", 2), env="staging")
    assert len(await summaries(admin)) == 2


async def test_results_wait_for_their_suite_or_for_two_quiet_minutes(notifying):
    admin, hook = notifying.admin, await notifying.webhook(isDefault=True)
    first = checked("Failed", 59)
    await send(admin, first)
    assert await bodies(notifying, hook) == []
    await send(admin, suite_ran(60, first))
    assert await bodies(notifying, hook)
    await send(admin, checked("Failed", 60, on="pg.shop.sales.other"))
    await notifying.settle(minutes=3)
    assert await bodies(notifying, hook)


async def test_a_summary_makes_up_for_a_result_that_was_lost(admin):
    await send(admin, suite_ran(2, checked("Failed", 1)))
    assert await admin.open_on() == [ORDERS]


async def test_what_is_unknown_is_accepted_and_changes_nothing(server, admin):
    before = position(server)
    unknown = (event("entityCreated", "spaceship", "x", 0), table("entityTeleported", 0))
    await send(admin, *unknown, event("userLogin", "user", "ana", 0), {"message": "A test"})
    assert position(server) == before


async def test_a_limited_token_is_held_to_its_sources(admin):
    await admin.restrict("//postgresql/host/db1")
    await admin.ingest(odd.table("orders") | {"oddrn": ODD_TABLE}, source="//postgresql/host/db1")
    limited = await admin.new_producer(dataSourceOddrns=["//openmetadata"])
    await send(limited, piped("Failed", 0))
    assert (await limited.post(PATH, json=ingested("failed", "r", 1))).status_code == 403
    assert await entity(admin, oddrn("ingestionPipeline", "pg.metadata")) is None
    stranger = await admin.new_producer(dataSourceOddrns=["//elsewhere"])
    assert (await limited.post(PATH, json=table("entitySoftDeleted", 1))).status_code == 403
    assert (await stranger.post(PATH, json=piped("Successful", 2))).status_code == 403
    assert await entity(admin, ODD_TABLE, "deletedAt") == {"deletedAt": None}


async def test_no_mangled_event_gives_a_fault_or_is_stored_in_part(server, admin):
    said = {
        "owners": [ref("team", "core")],
        "domains": [ref("domain", "a.b")],
        "tags": [tag("a.b")],
    }
    comments = [{"message": "<#E::user::ana|@ana>", "createdAt": ms(1)}]
    samples = [
        table("entityUpdated", 1, "ab", dropped("c"), change("name", "o", "orders"), **said),
        table("entitySoftDeleted", 2, profile={"rowCount": 3}),
        event(
            "entityUpdated", "container", "s3.a.b", 1, change("parent", ref("container", "s3.c"))
        ),
        checked("Failed", 1, result={"failedRows": 2, "passedRows": 8, "result": "No"}, **said),
        suite_ran(2, checked("Aborted", 2)),
        piped("Failed", 1, endTime=ms(2), error={"errorMessage": "No"}),
        ingested("failed", "r", 1),
        validated("Failed", 1),
        edge("Updated", 1, "pg.shop.sales.raw", sqlQuery="select 1"),
        task("entityUpdated", 1, assignees=[ref("user", "ana")], comments=comments),
        thread("postCreated", 1, "Why?", "<#E::team::core>"),
    ]
    strange = [None, "", " ", "\x00\ud800", "x" * 9_000, "a." * 3_000, -1, 2**70, 1e308, True]
    strange += [[], {}, [{}], 1, 2 * 10**14, ".", '""', "[" * 5_000, ORDERS, "a?env=dev", "table"]
    strange += ["testSuite", "testCase", "ingestionPipeline", "entityDeleted", "entityCreated"]
    random, statuses = Random(7), set()
    for n in range(600):
        mangled = copy.deepcopy(random.choice(samples))
        mangled |= {"id": str(n), "entityId": str(n), "entity": json.loads(mangled["entity"])}
        for _ in range(random.randint(1, 3)):
            holder, key = random.choice(list(places_in(mangled)))
            holder[key] = copy.deepcopy(random.choice(strange))
        before = position(server)
        reply = await admin.post(PATH, content=json.dumps(mangled))
        statuses.add(reply.status_code)
        if reply.status_code == 200:
            assert reply.json()["rejected"] == 0
        else:
            assert (reply.status_code, position(server)) == (400, before), mangled
    assert statuses == {200, 400}


async def test_the_commands_of_its_page_open_an_alert(server, admin):
    (commands,) = examples(ROOT / "docs/openmetadata.md", "sh")
    variables = {"TOCSIN_URL": server.url, "TOCSIN_TOKEN": admin.token, "no_proxy": "*"}
    shell = await asyncio.create_subprocess_exec("sh", "-ec", commands, env=os.environ | variables)
    assert await shell.wait() == 0
    assert await summaries(admin) == ["Test has_rows failed on orders: Found 0 rows"]
