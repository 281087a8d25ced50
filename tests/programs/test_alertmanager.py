import shutil
from datetime import datetime

import httpx
import pytest

from tests.installation import ROOT
from tests.odd import oddrn
from tests.programs.environments import eventually, free_port
from tests.test_docs import examples

COMMAND = "prometheus-alertmanager"
ROUTE = "route: {receiver: tocsin, group_wait: 0s, group_interval: 200ms}\n"
DETAILS = "details { ... on AnomalyDetails { name summary url runbookUrl } }"


@pytest.fixture
async def raise_alerts(program, server):
    """Starts Alertmanager as the docs configure it, and posts to it as Prometheus does."""
    if not shutil.which(COMMAND):
        pytest.fail(f"{COMMAND} is not on PATH. Run: sudo scripts/setup-debian {COMMAND}")
    system, address = await program(), f"127.0.0.1:{free_port()}"
    (receivers,) = [
        each for each in examples(ROOT / "docs/ingestion.md", "yaml") if "webhook_configs" in each
    ]
    (system.folder / "config.yml").write_text(ROUTE + system.localised(receivers))
    await system.start(
        COMMAND,
        "--config.file=config.yml",
        "--storage.path=data",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    )

    async def is_ready():
        try:
            return (await server.http.get(f"http://{address}/-/ready")).is_success
        except httpx.ConnectError:
            return False

    async def post(*alerts):
        (await server.http.post(f"http://{address}/api/v2/alerts", json=alerts)).raise_for_status()

    await eventually(is_ready)
    return post


def too_few_rows(table, severity):
    return {
        "labels": {"alertname": "TooFewRows", "entity_oddrn": oddrn(table), "severity": severity},
        "annotations": {"summary": "Half as many", "runbook_url": "https://wiki.example.com/rows"},
        "generatorURL": "https://prometheus.example.com/graph",
    }


async def test_a_group_fires_and_one_of_it_resolves(raise_alerts, admin, clock):
    await admin.do("settingsUpdate", input={"resolvesAnomalies": True})
    orders, refunds = too_few_rows("orders", "critical"), too_few_rows("refunds", "warning")
    # One that names no entity is in the same group, and must not cost the others.
    await raise_alerts(orders, refunds, {"labels": {"alertname": "DiskFull"}})

    async def both_are_open():
        return await admin.open_on() == ["orders", "refunds"]

    await eventually(both_are_open)
    (critical,) = await admin.alerts(selection=DETAILS, severities=["CRITICAL"])
    assert critical["details"] == {
        "name": "TooFewRows",
        "summary": "Half as many",
        "url": "https://prometheus.example.com/graph",
        "runbookUrl": "https://wiki.example.com/rows",
    }

    ended_at = clock()
    await raise_alerts({**orders, "endsAt": ended_at.isoformat()})
    (resolved,) = await eventually(lambda: admin.alerts(statuses=["RESOLVED_AUTOMATICALLY"]))
    assert resolved["entity"]["oddrn"] == oddrn("orders")
    assert datetime.fromisoformat(resolved["stoppedFiringAt"]) == ended_at
    # The message that resolved one repeated the other.
    (firing,) = await admin.open_alerts()
    assert (firing["severity"], firing["occurrenceCount"]) == ("WARN", 1)
    assert firing["stoppedFiringAt"] is None
