"""Applying and exporting configuration files."""

import re
from pathlib import Path

import yaml

MANUAL = (Path(__file__).parents[1] / "docs" / "config.md").read_text()
(EXAMPLE,) = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
SECRETS = {
    "SLACK_URL": "https://hooks.slack.com/services/T0/B0/hush",
    "PAGERDUTY_KEY": "hush" * 8,
    "AUDIT_URL": "https://audit.example.com/hush",
}
MAIL = "channels:\n  - name: mail\n    email: {addresses: a@example.com}\n"


async def attempt(caller, file, secrets=SECRETS, **options):
    return await caller.post("/import/config", json={"file": file, "secrets": secrets, **options})


async def applied(caller, file, secrets=SECRETS, **options):
    reply = await attempt(caller, file, secrets, **options)
    assert reply.status_code == 200, reply.text
    assert "hush" not in reply.text
    return reply.json()


async def effects(caller, file, secrets=SECRETS, **options):
    report = await applied(caller, file, secrets, **options)
    return {key: report[key] for key in ("added", "changed", "unchanged", "removed") if report[key]}


async def problems(caller, file, secrets=SECRETS, **options):
    before = log_end(caller)
    reply = await attempt(caller, file, secrets, **options)
    assert reply.status_code == 400, reply.text
    assert "hush" not in reply.text
    assert log_end(caller) == before
    return {each["line"]: each["message"] for each in reply.json()["problems"]}


async def exported(caller):
    reply = await caller.get("/export/config.yaml")
    assert reply.status_code == 200, reply.text
    assert "hush" not in reply.text
    return reply.text


async def section(caller, name):
    return yaml.safe_load(await exported(caller))[name]


def log_end(caller):
    return caller.server.service.store.mirror.end.position


def target_of(caller, name):
    service = caller.server.service
    (channel,) = (each for each in service.store.mirror.records.channels if each.name == name)
    return service.post.target_of(channel)
