"""Glossaries, terms and the like, and runbooks."""

from tests.odd import check, table
from tests.recipient_rows import row, set_rows

SHOWN = "name kind isHandmade shape { description } parent { name } dataSource { oddrn }"


async def create(caller, name, kind="GLOSSARY", **rest):
    given = {"kind": kind, "name": name, **rest}
    return (await caller.do("entityCreate", "entity { id }", input=given))["id"]


async def names_seen_by(caller):
    return list(await caller.named("entities"))


async def test_a_term_is_made_changed_and_deleted(admin):
    editor = await admin.new_user("ed")
    glossary = await create(editor, "Finance")
    term = await create(editor, " Churn ", "TERM", description="Lost", parentId=glossary)
    made = {
        "name": "Churn",
        "kind": "TERM",
        "isHandmade": True,
        "shape": {"description": "Lost"},
        "parent": {"name": "Finance"},
        "dataSource": {"oddrn": "//tocsin"},
    }
    assert await editor.node(term, "Entity", SHOWN) == made

    async def update(**given):
        return await editor.do("entityUpdate", f"entity {{ {SHOWN} }}", id=term, input=given)

    assert await update(name="Churn") == made
    assert await update(name="Loss") == {**made, "name": "Loss"}
    cleared = await update(description=None, parentId=None)
    assert (cleared["shape"], cleared["parent"]) == ({"description": None}, None)
    await editor.do("entityDelete", id=term)
    assert await editor.refusal("entityUpdate", id=term, input={"name": "Back"}) == "INVALID"
    activity = (await editor.node(term, "Entity", "activity { nodes { kind } }"))["activity"]
    kinds = [each["kind"].removeprefix("ENTITY_") for each in activity["nodes"]]
    assert kinds == ["SOFT_DELETED", "UPDATED", "UPDATED", "CREATED"]


async def test_what_cannot_be_made_or_changed_by_hand(admin):
    await admin.ingest(table("t"))
    reported, top = await admin.id_of("t"), await create(admin, "top")
    bottom = await create(admin, "bottom", parentId=await create(admin, "middle", parentId=top))
    for given in ({"kind": "TABLE"}, {"name": " "}, {"parentId": reported}, {"memberIds": [top]}):
        given = {"kind": "TERM", "name": "x", **given}
        assert await admin.refusal("entityCreate", input=given) == "INVALID"
    for parent in (top, bottom):
        assert await admin.refusal("entityUpdate", id=top, input={"parentId": parent}) == "INVALID"
    assert await admin.refusal("entityUpdate", id=reported, input={"name": "x"}) == "INVALID"
    viewer = await admin.new_user("vi", "VIEWER")
    assert await viewer.refusal("entityCreate", input={"kind": "TERM", "name": "x"}) == "FORBIDDEN"
    assert await viewer.refusal("entityUpdate", id=top, input={"name": "x"}) == "FORBIDDEN"


async def test_all_beneath_a_restricted_parent_is_restricted(admin):
    namespace = await admin.restrict("//secret", ["team"])
    inside, outside = await admin.new_user("in", owners=["team"]), await admin.new_user("out")
    public, private = await create(admin, "public"), await create(admin, "private")
    section = await create(admin, "section", parentId=private)
    await create(admin, "early", "TERM", parentId=section)
    await admin.do("entityNamespaceSet", entityId=private, namespaceId=namespace)
    late = await create(inside, "late", "TERM", parentId=section)
    assert await names_seen_by(outside) == ["public"]

    for moved, parent in ((section, public), (public, private)):
        move = {"id": moved, "input": {"parentId": parent}}
        assert await inside.refusal("entityUpdate", **move) == "FORBIDDEN"
    assert await admin.refusal("entityNamespaceSet", entityId=late, namespaceId=None) == "INVALID"
    await inside.do("entityUpdate", id=late, input={"parentId": None})
    await admin.do("entityUpdate", id=section, input={"parentId": public})
    assert await names_seen_by(outside) == ["early", "public", "section"]


async def test_a_suite_keeps_the_members_that_its_editor_cannot_see(admin):
    await admin.restrict("//secret")
    await admin.ingest(check("//secret/hidden"), source="//secret")
    await admin.ingest(check("old"), check("new"))
    ids = await admin.named("entities")
    suite = await create(admin, "suite", "TEST_SUITE", memberIds=[ids["hidden"], ids["old"]])
    editor = await admin.new_user("ed")
    await editor.do("entityUpdate", id=suite, input={"memberIds": [ids["new"]]})
    members = (await admin.node(suite, "Entity", "members { nodes { name } }"))["members"]
    assert members["nodes"] == [{"name": "hidden"}, {"name": "new"}]


async def test_a_runbook_is_a_web_address_and_outlasts_reports(admin):
    await admin.ingest(table("t"))
    url, entity = "https://wiki.example/t", {"entityId": await admin.id_of("t")}
    await admin.do("entityRunbookSet", url=url, **entity)
    assert await admin.refusal("entityRunbookSet", url="javascript:alert(1)", **entity) == "INVALID"
    viewer = await admin.new_user("vi", "VIEWER")
    assert await viewer.refusal("entityRunbookSet", url=None, **entity) == "FORBIDDEN"
    await admin.ingest(table("t", ["a"]))
    assert await admin.entity("t", "runbookUrl") == {"runbookUrl": url}
    await admin.do("entityRunbookSet", url=None, **entity)
    assert await admin.entity("t", "runbookUrl") == {"runbookUrl": None}


async def test_a_glossarys_recipient_hears_of_the_terms_of_its_subglossaries(notifying):
    admin, hook, chain = notifying.admin, await notifying.webhook(), []
    for kind, name in (("GLOSSARY", "Sales"), ("GLOSSARY", "Retention"), ("TERM", "Churn")):
        given = {"kind": kind, "name": name, "parentId": chain[-1]["id"] if chain else None}
        chain.append(await admin.do("entityCreate", "entity { id oddrn }", input=given))
    await set_rows(admin, chain[0]["oddrn"], row("CHANGE", channelId=hook.id))
    await admin.do("entityUpdate", id=chain[-1]["id"], input={"description": "Lost customers"})
    assert await notifying.told(hook) == [("entity.changed", "Churn")]
