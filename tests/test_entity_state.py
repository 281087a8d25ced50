"""What a page needs to show an entity's state, and to offer only what will be allowed."""

from tests.incidents import SECRET
from tests.odd import SOURCE, job

WINDOWS = "maintenanceWindows { nodes { reason } }"


async def test_the_open_severity_is_the_worst_that_is_still_open(estate):
    await estate.fail("clean", severity="WARN")
    assert await estate.admin.entity("clean", "openSeverity") == {"openSeverity": "WARN"}
    await estate.fail("clean", severity="CRITICAL")
    assert await estate.admin.entity("clean", "openSeverity") == {"openSeverity": "CRITICAL"}
    await estate.succeed("clean")
    assert await estate.admin.entity("clean", "openSeverity") == {"openSeverity": None}


async def test_a_viewer_can_work_what_they_own_and_an_incident_that_is_theirs(estate):
    await estate.fail("extract")
    await estate.fail("clean")
    core = await estate.admin.new_user("core", "VIEWER", ["core"])

    async def rights(name, caller=core):
        alert = await estate.alert(name, "canWork entity { canWork } incident { canWork }", caller)
        return alert["entity"]["canWork"], alert["canWork"], alert["incident"]["canWork"]

    assert await rights("extract") == (False, False, False)
    assert await rights("clean") == (True, True, False)
    assert await rights("extract", estate.admin) == (True, True, True)
    await estate.work("incidentAssign", "extract", userId=core.user_id)
    assert await rights("extract") == (False, False, True)


async def test_an_entity_lists_the_windows_that_cover_it(estate):
    admin, editor = estate.admin, await estate.admin.new_user("editor")
    await estate.add_secret()
    await admin.ingest(job("other", tags=["pii"]))
    await admin.do("entityTagsSet", entityId=await admin.id_of(SECRET), tagNames=["pii"])
    source = (await admin.entity("other", "dataSource { id oddrn }"))["dataSource"]
    assert source["oddrn"] == SOURCE
    for reason, target in {
        "source": {"dataSourceId": source["id"]},
        "tag": {"tagId": (await admin.named("tags"))["pii"]},
        "below": {"downstreamOfEntityId": await admin.id_of("clean")},
    }.items():
        given = {"target": target, "reason": reason, "until": {"hours": 1}}
        await editor.do("maintenanceWindowCreate", input=given)

    async def reasons(name):
        found = (await admin.entity(name, WINDOWS))["maintenanceWindows"]["nodes"]
        return {each["reason"] for each in found}

    assert await reasons("extract") == {"source"}
    assert await reasons("clean") == await reasons("report") == {"source", "below"}
    assert await reasons("other") == {"source", "tag"}
    # Whoever set the window on the tag may not see it.
    assert await reasons(SECRET) == set()
    estate.clock.advance(hours=1)
    assert await reasons("other") == set()
