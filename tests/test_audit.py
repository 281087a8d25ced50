"""The audit trail. That no admin's mutation misses it is shown in access/test_every_rule.py."""

import json

from domain.access.tokens import create_admin_token
from domain.retention import clean_up
from tests.airflow_api import USER
from tests.odd import job, run
from tests.test_signing_in import PASSWORD, Browser, invitation_for

TRAIL = """query ($search: String, $first: Int! = 50, $after: String) {
  auditTrail(search: $search, first: $first, after: $after) {
    nodes {
      action userName tokenName subjects changeCount
      changes { subject isNew fields { name before after } }
    }
    pageInfo { endCursor }
  }
}"""


async def trail(admin, **wanted):
    return (await admin.query(TRAIL, **wanted))["nodes"]


async def actions(admin, **wanted):
    return [each["action"] for each in await trail(admin, **wanted)]


async def test_it_says_who_changed_what_and_is_kept_for_a_year(server, admin):
    ana, boss = await admin.new_user("ana", owners=["core"]), await admin.new_user("boss", "ADMIN")
    await boss.do("userUpdate", id=ana.user_id, input={"role": "VIEWER", "ownerNames": ["hr"]})
    fields = [
        {"name": "role", "before": "EDITOR", "after": "VIEWER"},
        {"name": "owners", "before": "core", "after": "hr"},
    ]
    expected = {
        "action": "userUpdate",
        "userName": "boss",
        "tokenName": "test",
        "subjects": ["user ana"],
        "changeCount": 1,
        "changes": [{"subject": "user ana", "isNew": False, "fields": fields}],
    }
    await boss.do("userUpdate", id=boss.user_id, input={"name": "former", "role": "EDITOR"})
    assert await trail(admin, search="BOSS viewer") == [expected]
    assert await actions(admin, search="former") == ["userUpdate"]
    assert await actions(admin, search="%") == []

    everything = await actions(admin)
    await admin.ingest(job("load", owner="hr"), run("load", "FAILED", 1))
    await ana.do("alertResolve", id=(await ana.alerts())[0]["id"])
    await admin.refusal("userCreate", input={"name": "ana", "role": "ADMIN"})
    await admin.post("/import/config", json={"file": "channels: []", "dryRun": True})
    assert await actions(admin) == everything
    after = (await admin.query(TRAIL, first=2))["pageInfo"]["endCursor"]
    assert await actions(admin, after=after) == everything[2:]

    server.clock.advance(days=2)
    await ana.do("userTokenCreate", userId=ana.user_id, name="laptop")
    await create_admin_token(server.service.store, "rescue")
    server.clock.advance(days=364)
    await clean_up(server.service.store, server.service.retention)
    kept = [(each["action"], each["userName"]) for each in await trail(admin)]
    assert kept == [("tocsin token", None), ("userTokenCreate", "ana")]


async def test_it_holds_no_secret(notifying, polling, sql):
    admin, browser = notifying.admin, Browser(notifying.server)
    hook, ana = await notifying.webhook(), await admin.new_user("ana", "ADMIN")
    rotated = await admin.do("channelSecretRotate", "signingSecret", id=hook.id)
    invitation = await invitation_for(admin, ana)
    await browser.sign_in(invitation=invitation)
    await browser.set_password(PASSWORD)
    await polling.set_up()
    collector = (await ana.post("/api/collectors", json={"name": "c"})).json()
    hidden = await sql.fetch(
        """SELECT secret_hash FROM tokens UNION SELECT sealed_target FROM channels
        UNION SELECT sealed_secrets FROM airflow_polls UNION SELECT hash FROM passwords"""
    )
    given = [hook.path, hook.secret, rotated, invitation, PASSWORD, USER["password"], ana.token]
    stored = json.dumps([*map(dict, await sql.fetch("SELECT * FROM audit_entries"))], default=str)
    for secret in (*given, collector["token"]["value"], *(each[0] for each in hidden)):
        assert secret.lower() not in stored.lower()
    assert {"passwordSet", "Sign-in by invitation", "airflowPollSet"} <= {*await actions(admin)}
    (entry,) = await trail(admin, search="channelSecretRotate")
    changed = {"name": "sealed target", "before": "(secret)", "after": "(secret)"}
    assert changed in entry["changes"][0]["fields"]
