"""Alertmanager, which keeps alerts in memory only: one process, no cluster, no authentication."""

import asyncio
import itertools
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.cache import ROOT, command, copied, scratch
from benchmarks.estate import batches, fresh
from benchmarks.load import Client, webhook
from benchmarks.peers import installing, plain
from benchmarks.race import export
from benchmarks.race.delivery import Calls
from benchmarks.race.sustained import BATCH
from benchmarks.race.track import CLIENTS, Lane, Outcome, Track, expect
from benchmarks.timing import per_second

PROGRAM = "prometheus-alertmanager"
_ANOMALIES = """
    SELECT alerts.id, oddrn, severity, summary FROM alerts JOIN entities ON entities.id = entity_id
    WHERE status = 'OPEN' AND type = 'DISTRIBUTION_ANOMALY'
"""
_RECEIVED = b'alertmanager_alerts_received_total{status="firing",version="v2"} '


async def set_up(track: Track) -> Path:
    """Debian's build looks for its templates under /usr, so it cannot live in the cache."""
    await command(ROOT / "scripts" / "setup-debian", PROGRAM)
    return await plain.loaded(track.estate)


@asynccontextmanager
async def _serving(track: Track, url: str | None = None) -> AsyncIterator[Client]:
    """Each alert goes to the URL at once. Without one, it spends nothing on notifying."""
    route = {"group_by": ["..."], "group_wait": "0s"} if url else {"group_wait": "1h"}
    receiver = {"name": "hook", "webhook_configs": [{"url": url}] if url else []}
    config = {"route": route | {"receiver": "hook"}, "receivers": [receiver]}
    port = installing.free_port()
    async with scratch(track.estate.folder("plain")) as folder:
        (folder / "alertmanager.yml").write_bytes(msgspec.json.encode(config))
        words = [shutil.which(PROGRAM) or PROGRAM, "--config.file=alertmanager.yml"]
        words += [f"--storage.path={folder}", "--cluster.listen-address="]
        words += [f"--web.listen-address=127.0.0.1:{port}"]
        async with installing.running(words, port, ("GET", "/-/ready", b""), folder / "log") as it:
            yield it


async def _post(client: Client, alerts: list[dict[str, Any]]) -> None:
    await client.send("POST", "/api/v2/alerts", msgspec.json.encode(alerts))


async def _report(client: Client, *jobs: str) -> None:
    notes = {"summary": "Out of memory"}
    await _post(client, [{"labels": {"job": job}, "annotations": notes} for job in jobs])


async def _listing(track: Track) -> Outcome:
    """The quicker of its two APIs, while nothing is written."""
    async with copied(await plain.loaded(track.estate)) as data, plain.database(data) as sql:
        rows = await sql.fetch(_ANOMALIES)
    ends_at = datetime.now(UTC) + timedelta(days=1)
    alerts = (
        {
            "labels": {"id": str(alert_id), "entity": oddrn, "severity": severity},
            "annotations": {"summary": summary},
            "endsAt": ends_at,
        }
        for alert_id, oddrn, severity, summary in rows
    )
    async with _serving(track) as client:
        for batch in batches(alerts, BATCH):
            await _post(client, batch)
        await asyncio.sleep(1)
        median, listing = min(
            [await export.timed(partial(client.send, "GET", f"/api/v{n}/alerts")) for n in (1, 2)]
        )
    listed = msgspec.json.decode(listing)
    answers = sorted(
        (int(labels["id"]), labels["entity"], labels["severity"], each["annotations"]["summary"])
        for each in (listed["data"] if isinstance(listed, dict) else listed)
        for labels in [each["labels"]]
    )
    return {"median": median, "answers": answers}


async def _latency(track: Track) -> Outcome:
    calls = Calls()
    async with webhook(calls.note) as url, _serving(track, url) as client:
        return await calls.latency(partial(_report, client))


async def _intake(track: Track, size: int, clients: int) -> Outcome:
    """Briefly, as it forgets nothing for minutes."""
    sent = 0

    async def report() -> None:
        nonlocal sent
        await _report(client, *(fresh() for _ in range(size)))
        sent += size

    async with _serving(track) as client:
        rate = size * await per_second(itertools.repeat(report), clients, track.seconds / 3)
        metrics = await client.send("GET", "/metrics")
    expect(float(metrics.partition(_RECEIVED)[2].split()[0]) == sent, "An alert was not received")
    return {"rate": rate}


async def heat(lane: Lane) -> None:
    await lane.run("export", partial(_listing, lane.track))
    await lane.run("webhook", partial(_latency, lane.track))
    await lane.run("singles", partial(_intake, lane.track, 1, CLIENTS))
    await lane.run("batches", partial(_intake, lane.track, BATCH, 2))
