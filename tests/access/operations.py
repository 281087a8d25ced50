"""Who may use each root field, and arguments with which it works for them.

To add a field to the schema, add its rule here, or in fields.py if it is not a root's.
"""

from types import SimpleNamespace

from tests.access.world import HOUR, WINDOW
from tests.airflow_api import USER
from tests.checking import in_suite
from tests.odd import START, job, run, stamp, table
from tests.recipient_rows import row
from tests.rules import add_rule, draft, latest_event

# "owner" is a viewer who acts for the owner of what is asked about, and "viewer" one who does not.
ADMINS = frozenset({"admin"})
EDITORS = ADMINS | {"editor"}
OWNERS = EDITORS | {"owner"}
USERS = OWNERS | {"viewer"}
REPORTERS = ADMINS | {"producer"}
TOKENS = USERS | REPORTERS
ANYONE = TOKENS | {"nobody"}
BROWSERS = frozenset()


def _none(it):
    return {}


_PLAIN_QUERIES = """alerts alertCounts incidents incidentCounts insights activity ruleSources rules
    owners tags namespaces dataSources entities environments haltsInForce maintenanceWindows viewer
    viewerToken tokens settings myRecipients followedViews channels restoration"""
QUERIES = {
    **dict.fromkeys(_PLAIN_QUERIES.split(), (USERS, _none)),
    **dict.fromkeys(
        ("users", "ingestionProblems", "allRecipients", "deliveries", "auditTrail"), (ADMINS, _none)
    ),
    "userSearch": (OWNERS, _none),
    "gate": (TOKENS, lambda it: {"oddrn": it.table_oddrn}),
    "entity": (USERS, lambda it: {"oddrn": it.table_oddrn}),
    "node": (USERS, lambda it: {"id": it.table}),
    "nodes": (USERS, lambda it: {"ids": [it.alert, it.incident]}),
    "ruleBacktest": (
        EDITORS,
        lambda it: {"input": draft("ALL", "OWNERS", {"channelId": it.channel})},
    ),
    "ruleExplanation": (USERS, lambda it: {"event": it.event, "input": draft("ALL")}),
}
SUBSCRIPTIONS = dict.fromkeys(
    ("alertEvents", "alertCounts", "incidentEvents", "incidentCounts", "activityEvents"), USERS
)


def _by_id(name, **more):
    return lambda it: {"id": getattr(it, name), **more}


def _on_entity(name, **more):
    return lambda it: {"entityId": getattr(it, name), **more}


def _report(**fields):
    return lambda it: {"input": {"dataSourceOddrn": it.source_oddrn, **fields}}


_FIRST = {"expectedVersion": 0}
_MAIL = {"email": {"addresses": ["team@example.com"]}}
_RUN = {"runId": "1", "endedAt": stamp(START)}

# They run in this order. `it.made` has the payloads of the earlier ones.
MUTATIONS = {
    "sendingResume": (ADMINS, lambda it: {"discardWaiting": False}),
    "incidentAcknowledge": (OWNERS, _by_id("incident")),
    "incidentUnacknowledge": (OWNERS, _by_id("incident")),
    "incidentAssign": (OWNERS, lambda it: {"id": it.incident, "userId": it.user}),
    "incidentComment": (USERS, _by_id("incident", text="Seen")),
    "incidentCommentUpdate": (USERS, lambda it: {"id": it.comment, "text": "Mended"}),
    "incidentsMerge": (OWNERS, lambda it: {"intoId": it.incident, "ids": [it.other_incident]}),
    "incidentSplit": (OWNERS, lambda it: {"alertIds": [it.other_alert]}),
    "alertResolve": (OWNERS, _by_id("alert")),
    "alertReopen": (OWNERS, _by_id("alert")),
    "incidentResolve": (OWNERS, _by_id("incident")),
    "alertsResolve": (OWNERS, lambda it: {"ids": [it.other_alert]}),
    # It passes over what the caller may not work.
    "alertsResolveMatching": (
        USERS,
        lambda it: {"filter": {"entityIds": [it.job]}, "eventCursor": it.cursor},
    ),
    "ruleCreate": (EDITORS, lambda it: {"input": draft("ALL", name=it.name, isEnabled=False)}),
    "ruleUpdate": (EDITORS, _by_id("rule", input={"expectedVersion": 1, "isEnabled": False})),
    "ruleDelete": (EDITORS, _by_id("rule")),
    "entityCreate": (
        EDITORS,
        lambda it: {"input": {"kind": "TERM", "name": it.name, "parentId": it.glossary}},
    ),
    "entityUpdate": (OWNERS, _by_id("glossary", input={"description": "Words"})),
    "entityRunbookSet": (OWNERS, _on_entity("job", url="https://example.com")),
    "entityOwnersSet": (OWNERS, _on_entity("job", ownerNames=["more"])),
    "entityTagsSet": (OWNERS, _on_entity("job", tagNames=["more"])),
    "entitySeveritySet": (OWNERS, _on_entity("job", severity="WARN")),
    "entityNamespaceSet": (OWNERS, lambda it: {"entityId": it.job, "namespaceId": it.namespace}),
    "jobWatchSet": (OWNERS, _on_entity("job", input={"watchesOverdue": False})),
    "haltConfigUpdate": (
        OWNERS,
        _on_entity("job", input={**_FIRST, "halts": [{"type": "FAILED_JOB", "until": HOUR}]}),
    ),
    "recipientsSet": (
        OWNERS,
        lambda it: {
            "entityId": it.job,
            "input": {**_FIRST, "recipients": [row("FAILURE", channelId=it.channel)]},
        },
    ),
    "suitePolicyUpdate": (
        OWNERS,
        lambda it: {"suiteId": it.suite, "input": {**_FIRST, "isEnabled": False}},
    ),
    "testsLink": (OWNERS, lambda it: {"id": it.suite, "testIds": [it.test]}),
    "testsUnlink": (OWNERS, lambda it: {"id": it.suite, "testIds": [it.test]}),
    "entityDelete": (OWNERS, _by_id("table")),
    "entityRestore": (OWNERS, _by_id("table")),
    "entityPurge": (ADMINS, _by_id("deleted")),
    "entityMerge": (ADMINS, lambda it: {"id": it.twin, "intoId": it.table}),
    "prefixMap": (ADMINS, lambda it: {"prefix": "//from", "replacement": "//to"}),
    "dataSourceCreate": (ADMINS, lambda it: {"input": {"oddrn": "//new", "name": "new"}}),
    "dataSourceNamespaceSet": (
        EDITORS,
        lambda it: {"dataSourceId": it.source, "namespaceId": it.namespace},
    ),
    "dataSourceHeartbeatSet": (
        EDITORS,
        lambda it: {"dataSourceId": it.source, "intervalSeconds": 86_400},
    ),
    "maintenanceWindowCreate": (
        EDITORS,
        lambda it: {"input": {"target": {"dataSourceId": it.source}, "reason": "x", **WINDOW}},
    ),
    "maintenanceWindowEnd": (EDITORS, _by_id("window")),
    "namespaceCreate": (ADMINS, lambda it: {"name": "new"}),
    "namespaceRestrict": (ADMINS, _by_id("namespace", ownerNames=[])),
    "namespaceUnrestrict": (ADMINS, _by_id("namespace")),
    "environmentPause": (ADMINS, lambda it: {"name": "staging"}),
    "environmentResume": (ADMINS, lambda it: {"name": "staging"}),
    "userCreate": (ADMINS, lambda it: {"input": {"name": "new", "role": "ADMIN"}}),
    "userUpdate": (ADMINS, _by_id("user", input={"email": "other@example.com"})),
    "userInvite": (ADMINS, _by_id("user")),
    "passwordSet": (BROWSERS, lambda it: {"new": "a long enough phrase"}),
    # Another's. Everyone makes and revokes their own.
    "userTokenCreate": (ADMINS, lambda it: {"userId": it.user, "name": "new"}),
    "tokenRevoke": (ADMINS, lambda it: {"id": it.made.get("userTokenCreate")}),
    "ingestionTokenCreate": (ADMINS, lambda it: {"input": {"name": "new"}}),
    "settingsUpdate": (ADMINS, lambda it: {"input": {"resolvesAnomalies": True}}),
    "followedViewSet": (USERS, lambda it: {"input": {"view": "MY_OBJECTS", "isLive": True}}),
    "channelCreate": (ADMINS, lambda it: {"input": {"name": "new", "destination": _MAIL}}),
    "channelUpdate": (ADMINS, _by_id("channel", input={"showsOwners": False})),
    "channelSecretRotate": (ADMINS, _by_id("channel")),
    "channelTest": (ADMINS, _by_id("channel")),
    "channelEscalationSet": (
        ADMINS,
        lambda it: {
            "id": it.made.get("channelCreate"),
            "to": {"channelId": it.channel, "afterMinutes": 5},
        },
    ),
    "channelDelete": (ADMINS, lambda it: {"id": it.made.get("channelCreate")}),
    "deliveryRetry": (ADMINS, lambda it: {"id": "delivery_1"}),
    "deliveriesRetryFailed": (ADMINS, lambda it: {"channelId": it.channel}),
    "eventReplay": (ADMINS, lambda it: {"event": it.event}),
    "airflowPollSet": (
        ADMINS,
        lambda it: {"input": {"namespace": "new", "url": it.airflow_url, "credentials": USER}},
    ),
    "airflowPollNow": (ADMINS, lambda it: {"dataSourceId": it.made.get("airflowPollSet")}),
    "airflowPollRemove": (ADMINS, lambda it: {"dataSourceId": it.made.get("airflowPollSet")}),
    "runsReport": (REPORTERS, _report(runs=[{"jobOddrn": "//j", "status": "SUCCESS", **_RUN}])),
    "contractResultReport": (
        REPORTERS,
        _report(contractOddrn="//c", name="c", targetOddrn="//t", failedClauses=[], **_RUN),
    ),
    "pollReport": (REPORTERS, _report(isSuccess=True)),
    "columnLineageReport": (REPORTERS, _report(entities=[{"oddrn": "//t", "reads": []}])),
}
# Where an allowed caller gets this far and no further, as no event is set aside.
REFUSED_ALL_THE_SAME = {"eventReplay": "NOT_FOUND"}


async def things_to_change(world, name, author, colleague):
    """Fresh ones of the world's team. The rule and the comment are the author's, if it may."""
    admin, team = world.admin, world.team
    oddrns = {
        each: world / f"{name}_{each}"
        for each in ("job", "other", "table", "twin", "deleted", "test")
    }
    await world.ingest(
        *(job(oddrns[each], owner=team) for each in ("job", "other")),
        *(table(oddrns[each], owner=team) for each in ("table", "twin", "deleted")),
        in_suite(oddrns["test"], [oddrns["table"]], f"{world.word}_more") | {"owner": team},
        *(run(oddrns[each], "FAILED", world.clock.now) for each in ("job", "other")),
    )
    it = SimpleNamespace(**{each: await admin.id_of(oddrn) for each, oddrn in oddrns.items()})
    it.name, it.made, it.user, it.channel = name, {}, colleague.user_id, world.hook.id
    it.namespace, it.source, it.source_oddrn = world.namespace, world.source_id, world.source
    it.table_oddrn, it.airflow_url = world / "table", None
    await admin.do("entityDelete", id=it.deleted)
    for kind, attribute in (("GLOSSARY", "glossary"), ("TEST_SUITE", "suite")):
        given = {"kind": kind, "name": f"{world.word}_{name}_{attribute}"}
        made = (await admin.do("entityCreate", "entity { id }", input=given))["id"]
        await admin.do("entityNamespaceSet", entityId=made, namespaceId=world.namespace)
        await admin.do("entityOwnersSet", entityId=made, ownerNames=[team])
        setattr(it, attribute, made)
    for prefix, entity in (("", "job"), ("other_", "other")):
        alert = await world.alert_on(f"{name}_{entity}")
        vars(it).update(
            {f"{prefix}alert": alert["id"], f"{prefix}incident": alert["incident"]["id"]}
        )
    timeline = "incident { timeline(first: 1) { nodes { commentId } } }"
    commenter = author if name in USERS else admin
    commented = await commenter.do("incidentComment", timeline, id=it.incident, text=world.word)
    it.comment = commented["timeline"]["nodes"][0]["commentId"]
    it.rule = await add_rule(
        author if name in EDITORS else admin, "TABLE", name=f"{world.word} {name}"
    )
    window = {"target": {"downstreamOfEntityId": it.twin}, **WINDOW, "reason": world.word}
    made = await admin.do("maintenanceWindowCreate", "maintenanceWindow { id }", input=window)
    it.window, it.event = made["id"], await latest_event(admin, entityIds=[it.job])
    it.cursor = (await admin.page(selection="id"))["eventCursor"]
    return it
