"""Who follows an entity or a view, and who may say so."""

import pytest
from msgspec.structs import replace

from model.catalog import Namespace
from model.channels import Channel, ChannelKind
from model.ids import parse_id
from tests.harness import Caller
from tests.odd import check, job, table
from tests.recipient_rows import config_of, row, rows_of, set_rows, stored_channel, try_setting

OPS = "ops@example.com"
SECRET = "//secret/t"


def stored_rows(server):
    (config,) = server.service.store.mirror.records.recipient_configs
    return config.recipients


async def test_users_addresses_and_channels_are_saved_and_reach_a_replica(
    server, admin, start_server
):
    await admin.ingest(table("t"))
    ana, hook = await admin.new_user("ana"), await stored_channel(server, "hook")
    await admin.do("userUpdate", id=ana.user_id, input={"email": "ana@example.com"})
    await set_rows(
        ana,
        "t",
        row("QUALITY", "FAILURE", "FAILURE", drop=2.5, userId=ana.user_id),
        row("CHANGE", email=" Ops@Example.COM "),
        row("FAILURE", channelId=hook),
    )
    elsewhere = Caller(await start_server(), admin.token)
    assert await rows_of(elsewhere, "t") == {
        "ana": ("FAILURE", "QUALITY", 2.5),
        OPS: ("CHANGE", None),
        "hook": ("FAILURE", None),
    }
    shown = await config_of(ana, "t", "recipients { address email user { id } channel { id } }")
    assert [list(each.values()) for each in shown["recipients"]] == [
        ["ana@example.com", None, {"id": ana.user_id}, None],
        [OPS, OPS, None, None],
        [None, None, None, {"id": hook}],
    ]


async def test_each_kind_offers_its_scopes(admin):
    await admin.ingest(table("t"), job("j", ["unknown"]), check("c", ["t"]))
    for kind in ("TERM", "TEST_SUITE", "BUSINESS_RULE"):
        await admin.do("entityCreate", input={"kind": kind, "name": kind})
    found = await admin.query("{ entities { nodes { kind recipientConfig { availableScopes } } } }")
    assert {
        e["kind"]: " ".join(e["recipientConfig"]["availableScopes"]) for e in found["nodes"]
    } == {
        "TABLE": "FAILURE CHANGE QUALITY",
        "UNKNOWN": "FAILURE CHANGE QUALITY",
        "BUSINESS_RULE": "CHANGE QUALITY",
        "JOB": "FAILURE CHANGE",
        "TEST": "FAILURE CHANGE",
        "TERM": "CHANGE",
        "TEST_SUITE": "FAILURE",
    }


async def test_a_minimum_drop_is_kept_within_bounds_and_only_with_quality(admin):
    await admin.ingest(table("t"))
    for scope, given, kept in [
        ("QUALITY", 5, 5),
        ("QUALITY", 0, None),
        ("QUALITY", 250, 100),
        ("CHANGE", 5, None),
    ]:
        await set_rows(admin, "t", row(scope, drop=given, email=OPS))
        assert await rows_of(admin, "t") == {OPS: (scope, kept)}
    await set_rows(admin, "t", row(email=OPS))
    assert await config_of(admin, "t") == {"version": 5, "count": 0, "recipients": []}


async def test_every_bad_row_is_named_and_nothing_is_saved(server, admin):
    await admin.ingest(job("j"))
    pager = await stored_channel(server, "pager", ChannelKind.PAGERDUTY)
    gone = await admin.new_user("gone")
    await admin.do("userUpdate", id=gone.user_id, input={"isActive": False})
    assert await try_setting(
        admin,
        "j",
        row("FAILURE", email=OPS),
        row("CHANGE", email=OPS.upper()),
        row("FAILURE", email="a@example.com\r\nBcc: b@example.com"),
        row("FAILURE", email=""),
        row("QUALITY", email="c@example.com"),
        row("FAILURE", drop=-1, email="d@example.com"),
        row("FAILURE", "CHANGE", channelId=pager),
        row("FAILURE", channelId="channel_999"),
        row("FAILURE", userId="nobody"),
        row("FAILURE", userId=gone.user_id),
    ) == [
        ("INVALID", "1.target"),
        ("INVALID", "2.target.email"),
        ("INVALID", "3.target.email"),
        ("INVALID", "4.scopes"),
        ("INVALID", "5.minimumDrop"),
        ("INVALID", "6.scopes"),
        ("NOT_FOUND", "7.target.channelId"),
        ("NOT_FOUND", "8.target.userId"),
        ("INVALID", "9.target.userId"),
    ]
    assert await config_of(admin, "j") == {"version": 0, "count": 0, "recipients": []}


async def test_a_stale_save_is_refused_and_a_row_that_stays_keeps_its_place(server, admin):
    await admin.ingest(table("t"))
    await set_rows(admin, "t", row("FAILURE", email=OPS))
    await set_rows(admin, "t", row("FAILURE", email=OPS))
    assert (await config_of(admin, "t"))["version"] == 1
    stale = {"expectedVersion": 0, "recipients": []}
    assert await admin.refusal("recipientsSet", entityId="entity_1", input=stale) == "STALE_VERSION"
    (first,), position = stored_rows(server), server.service.store.mirror.end.position
    await set_rows(admin, "t", row("CHANGE", email=OPS), row("CHANGE", email="b@example.com"))
    assert [each.since_position for each in stored_rows(server)] == [first.since_position, position]
    assert 0 < first.since_position < position


async def test_a_viewer_sets_only_their_own_row_unless_they_own_the_entity(admin):
    await admin.ingest(table("t", owner="team"))
    ana, bo = await admin.new_user("ana", "VIEWER"), await admin.new_user("bo", "VIEWER", ["team"])
    await set_rows(bo, "t", row("FAILURE", email=OPS))
    await set_rows(ana, "t", row("CHANGE", userId=ana.user_id))
    assert await config_of(ana, "t", "count canSetAll recipients { name }") == {
        "count": 2,
        "canSetAll": False,
        "recipients": [{"name": "ana"}],
    }
    others = row(email=OPS), row("FAILURE", userId=bo.user_id)
    assert [code for code, _ in await try_setting(ana, "t", *others)] == ["FORBIDDEN"] * 2
    await set_rows(ana, "t")
    assert await rows_of(bo, "t") == {OPS: ("FAILURE", None)}
    search = '{ userSearch(search: "AN") { nodes { id name } } }'
    assert (await bo.query(search))["nodes"] == [{"id": ana.user_id, "name": "ana"}]
    assert await ana.error_code(search) == "FORBIDDEN"


async def test_a_restricted_entity_takes_only_those_who_may_see_it(server, admin):
    namespace_id = await admin.restrict("//secret", ["team"])
    await admin.restrict("//other", name="other")
    await admin.ingest(table(SECRET), source="//secret")
    inside, outside = await admin.new_user("in", owners=["team"]), await admin.new_user("out")
    assert await try_setting(
        inside, SECRET, row("FAILURE", userId=outside.user_id), row("FAILURE", email=OPS)
    ) == [("INVALID", "0.target.userId"), ("FORBIDDEN", "1.target.email")]
    given = {"expectedVersion": 0, "recipients": []}
    assert await outside.refusal("recipientsSet", entityId="entity_1", input=given) == "NOT_FOUND"

    await set_rows(admin, SECRET, row("FAILURE", email=OPS))
    (cleared,) = stored_rows(server)
    assert cleared.cleared_namespace_ids == (parse_id(Namespace, namespace_id),)
    own = row("FAILURE", userId=inside.user_id)
    await set_rows(inside, SECRET, row("FAILURE", email=OPS), own)
    await set_rows(inside, SECRET, own)
    widened = row("FAILURE", "CHANGE", email=OPS)
    assert await try_setting(inside, SECRET, widened) == [("FORBIDDEN", "0.target.email")]
    assert stored_rows(server)[0] == cleared

    mine = "{ myRecipients { totalCount } }"
    assert await inside.query(mine) == {"totalCount": 1}
    await admin.do("userUpdate", id=inside.user_id, input={"ownerNames": []})
    assert await inside.query(mine) == {"totalCount": 0}
    await set_rows(admin, SECRET, own)


async def test_an_address_from_before_a_restriction_is_not_cleared_by_a_later_save(server, admin):
    await admin.ingest(table("t"))
    await set_rows(await admin.new_user("ed"), "t", row("FAILURE", email=OPS))
    namespace_id = await admin.restrict("//secret")
    await admin.do("entityNamespaceSet", entityId="entity_1", namespaceId=namespace_id)
    await set_rows(admin, "t", row("FAILURE", "CHANGE", email=OPS))
    assert stored_rows(server)[0].cleared_namespace_ids == ()


async def test_a_deleted_channel_is_neither_shown_nor_counted(server, admin):
    await admin.ingest(table("t"))
    hook = await stored_channel(server, "hook")
    await set_rows(admin, "t", row("FAILURE", channelId=hook))
    async with server.service.store.change() as change:
        change.save(replace(change.records.channels[parse_id(Channel, hook)], is_deleted=True))
    assert await config_of(admin, "t") == {"version": 1, "count": 0, "recipients": []}


async def test_an_entity_holds_a_thousand_recipients(admin):
    await admin.ingest(table("t"))
    await set_rows(admin, "t", *(row("FAILURE", email=f"{n}@example.com") for n in range(1000)))
    ana = await admin.new_user("ana", "VIEWER")
    assert await try_setting(ana, "t", row("FAILURE", userId=ana.user_id)) == [("INVALID", "")]


async def test_an_admin_pages_through_and_searches_everyones_rows(server, admin):
    await admin.ingest(table("orders"), table("refunds"))
    ana, twin = await admin.new_user("ana"), await stored_channel(server, "ana")
    for name in ("refunds", "orders"):
        rows = ({"userId": ana.user_id}, {"channelId": twin}, {"email": OPS})
        await set_rows(admin, name, *(row("FAILURE", **each) for each in rows))
    document = """query ($search: String, $after: String) {
      allRecipients(search: $search, first: 1, after: $after) {
        totalCount nodes { name entity { name } } pageInfo { endCursor }
      }
    }"""
    seen, after = [], None
    while (page := await admin.query(document, after=after))["nodes"]:
        seen += [f"{each['entity']['name']} {each['name']}" for each in page["nodes"]]
        after = page["pageInfo"]["endCursor"]
    assert seen == [f"{t} {n}" for t in ("orders", "refunds") for n in ("ana", "ana", OPS)]
    assert (await admin.query(document, search="REFUNDS ops@"))["totalCount"] == 1
    assert await ana.error_code(document) == "FORBIDDEN"
    assert await ana.query("{ myRecipients { totalCount } }") == {"totalCount": 2}


async def test_following_a_view_needs_an_address_and_starts_when_it_goes_live(server, admin):
    ana, store = await admin.new_user("ana", "VIEWER"), server.service.store
    (error,) = (await ana.attempt("followedViewSet", input={"view": "UPSTREAM"}))["userErrors"]
    assert "no email address" in error["message"]
    await admin.do("userUpdate", id=ana.user_id, input={"email": "ana@example.com"})
    assert (
        await ana.refusal("followedViewSet", input={"view": "ALL", "digestHour": 24}) == "INVALID"
    )

    async def since(**how):
        await ana.do("followedViewSet", input={"view": "UPSTREAM", **how})
        (following,) = store.mirror.records.followings
        return following.views[0].since_position

    first = await since()
    assert await since(digestHour=7) == await since(isLive=False, digestHour=0) == first
    assert await since(digestHour=0) > first
    await ana.do("followedViewSet", input={"view": "ALL", "isLive": False, "digestHour": 0})
    await ana.do("followedViewSet", input={"view": "UPSTREAM", "isLive": False})
    listing = "{ followedViews { view isLive digestHour } }"
    assert await ana.query(listing) == [{"view": "ALL", "isLive": False, "digestHour": 0}]
    assert await admin.query(listing) == []


@pytest.mark.parametrize(("entity_id", "left_on_other"), [(1, 2), (None, 1)])
async def test_only_a_post_unsubscribes_and_it_can_be_repeated(
    server, admin, entity_id, left_on_other
):
    address = "o'neil&co@example.com"
    await admin.ingest(table("payroll"), table("other"))
    for name in ("payroll", "other"):
        await set_rows(admin, name, row("FAILURE", email=address), row("FAILURE", email=OPS))
    nobody, path = (
        Caller(server, None),
        f"/unsubscribe/{server.service.post.vault.seal((address, entity_id))}",
    )
    page = await nobody.get(path)
    assert ("<button" in page.text, "o&#x27;neil&amp;co@" in page.text) == (True, True)
    assert (await config_of(admin, "payroll"))["count"] == 2
    for _ in range(2):
        reply = await nobody.post(path, data={"List-Unsubscribe": "One-Click"})
        assert (reply.status_code, "payroll" in page.text + reply.text) == (200, False)
        assert await config_of(admin, "payroll", "version count") == {"version": 2, "count": 1}
    assert (await config_of(admin, "other"))["count"] == left_on_other


async def test_a_bad_unsubscribe_link_gets_a_page_that_says_so(server):
    nobody, seal = Caller(server, None), server.service.post.vault.seal
    for sealed in (seal((OPS, 1))[:-5], seal("a channel's secret"), "é/<b>"):
        for send in (nobody.get, nobody.post):
            reply = await send(f"/unsubscribe/{sealed}")
            assert (reply.status_code, "This link is not valid" in reply.text) == (404, True)
