"""What applying and exporting a configuration do, by HTTP and by command."""

import asyncio
import os
import sys
from base64 import b64encode

import pytest

from tests.checking import SUITE, in_suite
from tests.configuring import (
    EXAMPLE,
    MAIL,
    SECRETS,
    applied,
    attempt,
    effects,
    exported,
    log_end,
    problems,
    section,
    target_of,
)
from tests.harness import Caller, Clock, running_server
from tests.installation import PROGRAMS
from tests.odd import SOURCE, job, table
from tests.receivers import WebhookReceiver

HOOK = "channels:\n  - name: hook\n    webhook:\n      url: ${AUDIT_URL}\n"
SIGNED_HOOK = HOOK + "      signingSecret: ${SIGNING}\n"
RULE = "rules:\n  - {name: jobs, source: PIPELINE, destinations: [{channel: mail}]}\n"
BOT = "channels:\n  - name: bot\n    slackBot:\n      token: ${BOT}\n      channel: data\n"


def signing_secret(letter):
    return "whsec_" + b64encode(letter.encode() * 32).decode()


@pytest.fixture
async def example(admin):
    await admin.ingest(table("orders"), in_suite("not_null"))
    return await applied(admin, EXAMPLE)


async def test_the_manuals_example_applies(admin, example):
    assert example["added"] == 9
    owners = (await admin.entity("orders", "owners { name }"))["owners"]
    assert {each["name"] for each in owners} == {"Finance", "Sales"}
    assert await admin.entity(SUITE, "suitePolicy { threshold channels { name } }") == {
        "suitePolicy": {"threshold": "FAIL", "channels": [{"name": "Finance"}]}
    }
    channels = {each["name"]: each for each in await section(admin, "channels")}
    assert channels["Data team"] == {
        "name": "Data team",
        "slackWebhook": {"url": "${CHANNEL_DATA_TEAM_URL}"},
        "isDefault": True,
        "escalation": {"channel": "On call", "afterMinutes": 30},
    }


async def test_applying_again_or_applying_an_export_makes_no_event(admin, example):
    end = log_end(admin)
    for file, secrets in ((EXAMPLE, SECRETS), (EXAMPLE, {}), (await exported(admin), {})):
        assert await effects(admin, file, secrets, prune=True) == {"unchanged": 9}
    assert log_end(admin) == end


async def test_an_export_applies_to_an_empty_installation(admin, example, postgres):
    file = await exported(admin)
    secrets = {
        "CHANNEL_DATA_TEAM_URL": SECRETS["SLACK_URL"],
        "CHANNEL_ON_CALL_ROUTING_KEY": SECRETS["PAGERDUTY_KEY"],
        "CHANNEL_AUDIT_URL": SECRETS["AUDIT_URL"],
    }
    async with running_server(await postgres.create(), Clock()) as other:
        report = await applied(other.admin, file, secrets)
        assert sum("placeholder" in each["message"] for each in report["notes"]) == 2
        assert await exported(other.admin) == file
        await other.admin.ingest(table("orders"), in_suite("not_null"))
        assert await effects(other.admin, file, {}) == {"unchanged": 9}


async def test_an_applied_rule_sends_to_an_applied_webhook(notifying):
    async with WebhookReceiver() as receiver:
        file = HOOK + RULE.replace("mail", "hook")
        report = await applied(notifying.admin, file, {"AUDIT_URL": receiver.url})
        receiver.secret = report["signingSecrets"]["hook"]
        await notifying.admin.ingest(job("load"))
        assert await notifying.told(receiver) == [("rule.matched", "load")]


async def test_a_dry_run_shows_the_same_diff_and_changes_nothing(admin):
    end, dry = log_end(admin), await applied(admin, EXAMPLE, dryRun=True)
    assert (log_end(admin), dry["signingSecrets"]) == (end, {})
    assert dry["changes"] == (await applied(admin, EXAMPLE))["changes"]


async def test_a_key_that_is_left_out_returns_to_its_default(admin):
    await applied(admin, MAIL + "    isPaused: true\n")
    (change,) = (await applied(admin, MAIL))["changes"]
    assert change["fields"] == [{"key": "isPaused", "before": True, "after": False}]


async def test_all_refusals_come_at_once_with_their_lines_and_nothing_is_saved(admin):
    await admin.ingest(table("orders"), table("a/twin"), table("b/twin"))
    file = f"""{MAIL}\
    downstreamDepth: 99
  - name: slack
    slackWebhook:
      url: ${{AUDIT_URL}}
  - name: fine
    email: {{addresses: b@example.com}}
    escalation:
      channel: mail
      afterMinutes: 0
  - name: FINE
    email: {{addresses: b@example.com}}
rules:
  - name: never
    source: TABLE
    destinations: [{{channel: slack}}]
    filters:
      - tagNames: gold
      - {{tagNames: gold, effect: exclude}}
  - name: unoffered
    source: TABLE
    destinations: [{{channel: mail}}]
    triggers:
      - schemaChanged: true
      - runStatuses: failed
  - name: nobody
    source: TABLE
    destinations:
      - channel: fine
      - user: nobody
  - name: zone
    source: TABLE
    destinations: [{{relation: admins}}]
    digest:
      cron: 0 9 * * *
      timeZone: Mars
suitePolicies:
  - suite: orders
    threshold: fail
ownership:
  - {{entity: orders, owners: Sales}}
  - {{entity: {SOURCE}/orders, owners: Sales}}
  - {{entity: twin, owners: Sales}}
  - {{entity: missing, owners: Sales}}
  - {{entity: a, owner: Sales}}
"""
    expected = {
        4: "from 0 to 20",
        6: "must be on hooks.slack.com",
        12: "a minute to a week",
        13: "earlier entry",
        19: "never fire",
        27: "does not take runStatuses",
        32: "no user 'nobody'",
        38: "time zone",
        40: "Only a test suite",
        44: "earlier entry",
        45: "Several entities",
        46: "no entity 'missing'",
        47: "Did you mean owners?",
    }
    found = await problems(admin, file)
    assert found.keys() == expected.keys(), found
    assert all(words in found[line] for line, words in expected.items()), found


async def test_a_channel_that_cannot_be_read_causes_no_further_problems(admin):
    assert (await problems(admin, MAIL + "    isPaused: maybe\n" + RULE)).keys() == {4}


async def test_a_channels_kind_cannot_change(admin):
    await applied(admin, MAIL)
    assert "kind cannot change" in (await problems(admin, HOOK.replace(": hook", ": mail")))[3]


@pytest.mark.parametrize("secrets", [{}, {"AUDIT_URL": " "}])
async def test_a_new_channel_needs_its_variable(admin, secrets):
    assert "variable AUDIT_URL" in (await problems(admin, HOOK, secrets))[4]


async def test_a_changed_secret_is_stored_and_named_but_not_shown(admin):
    issued = (await applied(admin, HOOK))["signingSecrets"]["hook"]
    report = await applied(admin, HOOK, {"AUDIT_URL": "https://example.com/hush2\n"})
    assert [each["key"] for each in report["changes"][0]["fields"]] == ["webhook.url"]
    assert report["signingSecrets"] == {}
    target = target_of(admin, "hook")
    assert (target.url, target.secrets) == ("https://example.com/hush2", (issued,))


async def test_another_signing_secret_is_rotated_in_once(admin):
    old, new = ({**SECRETS, "SIGNING": signing_secret(letter)} for letter in "ab")
    assert (await applied(admin, SIGNED_HOOK, old))["signingSecrets"] == {}
    assert await effects(admin, SIGNED_HOOK, new) == {"changed": 1}
    for file, secrets in ((SIGNED_HOOK, new), (SIGNED_HOOK, {}), (HOOK, SECRETS)):
        assert await effects(admin, file, secrets) == {"unchanged": 1}
    assert target_of(admin, "hook").secrets == (new["SIGNING"], old["SIGNING"])
    assert "whsec_" in (await problems(admin, SIGNED_HOOK, {"SIGNING": "hush"}))[3]


async def test_a_stored_token_survives_an_edit_but_goes_to_no_new_address(notifying):
    admin = notifying.admin
    await applied(admin, BOT, {"BOT": "xoxb-hush"})
    assert await effects(admin, BOT.replace("data", "ops"), {}) == {"changed": 1}
    assert target_of(admin, "bot").token == "xoxb-hush"
    moved = BOT + f"      apiUrl: {notifying.server.url}\n"
    assert "new address" in (await problems(admin, moved, {}))[4]


async def test_an_address_with_credentials_is_exported_as_a_secret(admin):
    secrets = {"BOT": "xoxb-hush", "API": "https://me:hush@slack.com/api"}
    await applied(admin, BOT + "      apiUrl: ${API}\n", secrets)
    assert await effects(admin, await exported(admin), {}) == {"unchanged": 1}


async def test_channels_with_like_names_get_variables_of_their_own(admin):
    entries = (
        f"  - name: {name}\n    teams:\n      url: ${{T}}\n      mentions: {{id: a@b.c, name: A}}\n"
        for name in ("a b", "a-b", "警報", "通知")
    )
    await applied(admin, "channels:\n" + "".join(entries), {"T": "https://a.logic.azure.com/hush"})
    assert len({each["teams"]["url"] for each in await section(admin, "channels")}) == 4
    assert await effects(admin, await exported(admin), {}) == {"unchanged": 4}


async def test_a_hand_made_suite_is_exported_by_name(admin):
    await admin.do("entityCreate", input={"kind": "TEST_SUITE", "name": "Month end"})
    await applied(admin, "suitePolicies: [{suite: Month end, isEnabled: false}]")
    assert await section(admin, "suitePolicies") == [{"suite": "Month end", "isEnabled": False}]


async def test_only_pruning_deletes_and_only_in_the_sections_given(admin, example):
    assert await effects(admin, "rules: []") == {}
    assert await effects(admin, "rules: []", prune=True) == {"removed": 3}
    rest = "channels: []\nsuitePolicies: []\nownership: []"
    assert await effects(admin, rest, prune=True) == {"removed": 6}
    assert "name" not in (await exported(admin)).partition("channels:")[2]
    assert (await admin.entity("orders", "owners { name }"))["owners"] == []


async def test_a_channel_that_is_still_used_is_not_pruned(admin):
    await applied(admin, MAIL + RULE)
    assert "the rule 'jobs' uses" in (await problems(admin, "channels: []", prune=True))[1]
    assert "pruning deletes it" in (await problems(admin, "channels:\n" + RULE, prune=True))[3]


async def test_a_rule_whose_destinations_are_gone_can_stay_or_be_turned_off(admin):
    ana = await admin.new_user("ana")
    await applied(admin, MAIL + RULE.replace("mail}", "mail}, {user: ANA}"))
    await admin.do("channelDelete", id=(await admin.named("channels"))["mail"])
    await admin.do("userUpdate", id=ana.user_id, input={"isActive": False})
    end, file = log_end(admin), await exported(admin)
    assert (await effects(admin, file), log_end(admin)) == ({"unchanged": 1}, end)
    turned_off = file.replace("  source:", "  isEnabled: false\n  source:")
    assert await effects(admin, turned_off) == {"changed": 1}


async def test_two_applies_at_once_create_everything_once(start_server):
    servers = [await start_server(), await start_server()]
    both = await asyncio.gather(*(effects(each.admin, EXAMPLE) for each in servers))
    assert sorted(both, key=str) == [{"added": 9}, {"unchanged": 9}]


async def test_a_file_with_too_many_changes_is_refused_whole(admin, monkeypatch):
    monkeypatch.setattr("domain.config.applying.MAX_CHANGES", 8)
    end = log_end(admin)
    assert ((await attempt(admin, EXAMPLE)).status_code, log_end(admin)) == (413, end)


async def test_only_admins_apply_and_export(server, admin):
    editor, producer = await admin.new_user("ed"), await admin.new_producer()
    for caller, status in ((Caller(server, None), 401), (editor, 403), (producer, 403)):
        assert (await attempt(caller, MAIL)).status_code == status
        assert (await caller.get("/export/config.yaml")).status_code == status


async def test_a_misspelt_dry_run_is_not_a_real_one(admin):
    assert (await attempt(admin, MAIL, dry_run=True)).status_code == 400
    reply = await admin.post("/import/config?dryRun=true", json={"file": MAIL})
    assert (reply.status_code, await section(admin, "channels")) == (400, [])


@pytest.fixture
def command(server, tmp_path):
    async def tocsin(*arguments, typed=b"", **variables):
        where = {"TOCSIN_URL": server.url, "TOCSIN_TOKEN": server.admin.token, "no_proxy": "*"}
        process = await asyncio.create_subprocess_exec(
            *(PROGRAMS / "tocsin", "config", *arguments),
            cwd=tmp_path,
            env=os.environ | where | variables,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        output, _ = await process.communicate(typed)
        return process.returncode, output.decode().splitlines()

    return tocsin


async def test_the_commands_apply_export_and_prune(admin, command, tmp_path):
    (tmp_path / "a.yaml").write_bytes(HOOK.replace("\n", "\r\n").encode("utf-16"))
    diff = ['+ channel "hook"', '    + webhook: {"url": "(secret)"}']
    summary = "1 added, 0 changed, 0 unchanged, 0 removed."
    dry = await command("apply", "a.yaml", "--dry-run", **SECRETS)
    assert dry == (0, [*diff, f"Dry run, nothing saved: {summary}"])
    real = await command("apply", "a.yaml", **SECRETS)
    shown = f'The signing secret of "hook", shown this once: {target_of(admin, "hook").secrets[0]}'
    assert real == (0, [*diff, shown, summary])
    assert await command("export", "b.yaml") == (0, [])
    assert (await command("apply", "b.yaml"))[1] == [
        "b.yaml:7: CHANNEL_HOOK_URL is not set, so the stored secret stays.",
        "0 added, 0 changed, 1 unchanged, 0 removed.",
    ]
    _, lines = await command("apply", "-", "--prune", typed=b"channels: []")
    assert lines[0] == '- channel "hook"'


async def test_the_command_names_the_file_and_line_of_a_problem(command, tmp_path):
    for content, first in (
        (RULE.encode(), "a.yaml:2: There is no channel 'mail'."),
        ("rules:\n# Zoë".encode("latin-1"), "a.yaml:2: This is not UTF-8. Save the file as UTF-8."),
    ):
        (tmp_path / "a.yaml").write_bytes(content)
        last = "Nothing was applied: the file has 1 problem."
        assert await command("apply", "a.yaml") == (1, [first, last])


async def test_the_commands_start_without_the_servers_modules():
    check = "import sys, api.cli; sys.exit(bool({'yaml', 'httpx', 'domain'} & set(sys.modules)))"
    assert await (await asyncio.create_subprocess_exec(sys.executable, "-c", check)).wait() == 0
