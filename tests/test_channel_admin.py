"""Managing channels, and keeping secrets."""

import json

import pytest
from standardwebhooks import Webhook

from model.errors import CannotStart
from model.masking import mask_credentials
from tests.odd import START, anomaly, run
from tests.receivers import WebhookReceiver


async def test_a_url_is_stored_encrypted_and_shown_nowhere_even_when_a_send_fails(
    notifying, sql, caplog
):
    admin = notifying.admin
    caplog.set_level("DEBUG")
    hook = await notifying.receiver(
        WebhookReceiver(misbehave=lambda _: 500),
        "hook",
        lambda it: {"webhook": {"url": f"{it.url}?key=s3cret"}},
        isDefault=True,
    )
    await admin.ingest(run("load", "FAILED", START))
    await notifying.settle()
    tested = await admin.do("channelTest", "isDelivered failure detail", id=hook.id)
    assert (tested["isDelivered"], tested["failure"]) == (False, "SERVER_ERROR")
    logged = await notifying.deliveries("attempts { detail }")
    tables = ("channels", "events", "deliveries", "attempts", "destinations")
    stored = [await sql.fetchval(f"SELECT json_agg({name})::text FROM {name}") for name in tables]
    for secret in ("s3cret", hook.secret):
        assert secret not in json.dumps([tested, logged, stored, caplog.text])


async def test_both_secrets_sign_for_a_day_after_a_rotation(notifying):
    admin, hook = notifying.admin, await notifying.webhook()
    new = await admin.do("channelSecretRotate", "signingSecret", id=hook.id)
    await admin.do(
        "channelUpdate", id=hook.id, input={"destination": {"webhook": {"url": hook.url}}}
    )
    assert await admin.do("channelTest", "isDelivered", id=hook.id)
    assert (
        Webhook(new).verify(hook.requests[0].body, dict(hook.requests[0].headers))["type"]
        == "channel.test"
    )
    notifying.server.clock.advance(hours=24)
    assert not await admin.do("channelTest", "isDelivered", id=hook.id)


@pytest.mark.parametrize(
    ("destination", "words"),
    [
        ({"webhook": {"url": "https://127.0.0.1/x"}}, "TOCSIN_OUTBOUND_ALLOW"),
        ({"slackWebhook": {"url": "https://slack.example/x"}}, "slack.com"),
        ({"email": {"addresses": []}}, "from 1 to 100"),
        ({"email": {"addresses": ["a@example.com\nBcc: b@example.com"]}}, "address"),
    ],
)
async def test_a_destination_that_cannot_be_used_is_refused_with_the_reason(
    admin, destination, words
):
    (error,) = (
        await admin.attempt("channelCreate", input={"name": "x", "destination": destination})
    )["userErrors"]
    assert (error["code"], error["field"]) == ("INVALID", ["input", "destination"])
    assert words in error["message"]


async def test_only_admins_manage_channels_and_read_addresses_and_the_log(notifying):
    destination = {"email": {"addresses": ["ops@example.com"]}}
    channel_id = (await notifying.channel("list", destination, isDefault=True))["channel"]["id"]
    assert (
        await notifying.admin.refusal(
            "channelCreate", input={"name": "LIST", "destination": destination}
        )
        == "INVALID"
    )
    editor = await notifying.person("ed")
    await notifying.admin.ingest(run("load", "FAILED", START))
    await notifying.settle()
    for mutation, arguments in {
        "channelCreate": {"input": {"name": "x", "destination": destination}},
        "channelUpdate": {"id": channel_id, "input": {"isPaused": True}},
        "channelDelete": {"id": channel_id},
        "channelTest": {"id": channel_id},
        "channelSecretRotate": {"id": channel_id},
        "deliveryRetry": {"id": "delivery_1"},
        "deliveriesRetryFailed": {"channelId": channel_id},
        "eventReplay": {"event": "1"},
    }.items():
        assert await editor.refusal(mutation, **arguments) == "FORBIDDEN", mutation
    assert await editor.error_code("{ deliveries { totalCount } }") == "FORBIDDEN"
    seen = await editor.query(
        """{ channels { nodes { name addresses } } node(id: "delivery_1") { id }
        alerts { nodes { decisions { nodes {
          audiences { address delivery { status address } }
        } } } } }"""
    )
    assert ("DELIVERED" in json.dumps(seen), "ops@" in json.dumps(seen), seen["node"]) == (
        True,
        False,
        None,
    )


async def test_another_secret_key_stops_the_start(notifying, start_server):
    await notifying.webhook()
    with pytest.raises(CannotStart, match="TOCSIN_SECRET_KEY"):
        await start_server(secret_key="another")


@pytest.mark.parametrize(
    "text",
    [
        "could not connect to postgresql://etl:{}@db:5432/x",
        "redis://:{}@cache",
        "postgresql://u:ab/{}@host",
        "https://{0}{0}@git.example/x",
        "jdbc:oracle:thin:scott/{}@db",
        "{{'password': b'{}'}}",
        "password => '{}'",
        "password=a),{}",
        '{{\\"password\\" : \\"{}\\"}}',
        "clientSecret: {}",
        "run --token {} now",
        "DB_PASS={}",
        "curl -u admin:{} x",
        "glpat-{0}{0}",
        "GET https://a.blob.example/x?sv=2020&sig={}&se=1 failed",
        "https://s3.example/k?X-Amz-Signature={}",
        "host=db password={} user=etl",
        "Server=db;Pwd={};",
        '{{"client_secret": "{}"}}',
        "{{'api_key': '{}'}}",
        "Authorization: Basic {}",
        "sent Bearer {} and got 401",
        "AWS_SECRET_ACCESS_KEY={}",
        "CREATE USER x PASSWORD '{}'",
        "https://hooks.slack.com/services/T0/B0/{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_are_masked(text):
    assert mask_credentials(text.format("Zq8xT2mK9vLp")).replace("***", "").count("Zq8x") == 0


@pytest.mark.parametrize(
    "text",
    [
        "Unexpected token: FROM",
        "Authorization: permission denied",
        "Missing bearer authentication",
        "Invalid password: must be 8 chars",
        "column reset_token: null value",
        "https://host.example:8080?mail=a@b.example",
        'password authentication failed for user "etl"',
        "duplicate key value violates Key (id)=(7)",
        "see https://docs.example:8443/a?b=c or mail ops@example.com",
    ],
)
def test_ordinary_errors_are_left_as_they_are(text):
    assert mask_credentials(text) == text


async def test_credentials_are_masked_before_they_are_stored(admin, sql):
    await admin.ingest(run("load", "FAILED", 1, reason="password=hunter2"))
    await admin.fire(
        anomaly(
            "t",
            dsn="mysql://a:hunter2@db",
            password="hunter2",
            url="https://prom.example/?token=hunter2",
        )
    )
    for name in ("runs", "alerts", "occurrences", "anomalies", "events"):
        stored = await sql.fetchval(f"SELECT json_agg({name})::text FROM {name}")
        assert ("***" in stored, "hunter2" in stored) == (True, False)


async def test_the_settings_say_whether_anything_can_be_sent(notifying, start_server):
    document = "{ settings { isSending canSendMail } }"
    assert await notifying.admin.query(document) == {"isSending": True, "canSendMail": True}
    silent = (await start_server(notifications=False)).admin
    assert await silent.query(document) == {"isSending": False, "canSendMail": False}
