"""Alerta on the estate's alerts: its own schema, four workers, no authentication, no plug-ins."""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import asyncpg
import msgspec

from benchmarks.cache import copied, digest, kept
from benchmarks.estate import fresh
from benchmarks.load import Client
from benchmarks.peers import installing, plain
from benchmarks.race.sustained import BATCH
from benchmarks.race.track import CLIENTS, Lane, Outcome, Track, expect
from benchmarks.timing import median_ms, per_second

_WORKERS = 4
# It keeps one alert for each resource and event, so the event names the episode.
_AS_ITS_ROWS = """
    SELECT key, oddrn, event, 'Production', 'major', '{}', state, ARRAY[source], 'Misc', NULL,
        summary, ARRAY[alerts.tag], '{}', 'benchmark', 'exceptionAlert', opened_at, 86400, NULL,
        NULL, 0, false, 'indeterminate', 'moreSevere', opened_at, key, last_occurred_at,
        ARRAY[ROW(key, event, 'major', 'open', NULL, summary, 'new', opened_at, NULL, 86400)],
        status_updated_at
    FROM alerts JOIN entities ON entities.id = entity_id, LATERAL (
        SELECT CAST(md5(alerts.id::text) AS uuid) AS key, type || '_' || alerts.id AS event,
            CASE status WHEN 'OPEN' THEN 'open' ELSE 'closed' END AS state
    ) AS named
"""
_OPEN = "SELECT count(*) FROM alerts WHERE status = 'open'"


@asynccontextmanager
async def _serving(programs: Path, data: Path) -> AsyncIterator[tuple[Client, asyncpg.Pool]]:
    port, settings = installing.free_port(), data / "alertad.conf"
    words = [programs / "gunicorn", f"--workers={_WORKERS}", "--preload", "--timeout=300"]
    words += [f"--bind=127.0.0.1:{port}", "alerta.app:create_app()"]
    async with plain.database(data) as sql:
        lines = (f"DATABASE_URL = {plain.url_of(data)!r}", "AUTH_REQUIRED = False", "PLUGINS = []")
        settings.write_text("\n".join(lines))
        env = {"ALERTA_SVR_CONF_FILE": str(settings), "HOME": str(data)}
        async with installing.running(words, port, ("GET", "/_", b""), data / "log", **env) as it:
            yield it, sql


async def set_up(track: Track) -> tuple[Path, Path]:
    programs = await installing.from_pypi(track.estate.cache, "alerta")
    source = await plain.loaded(track.estate)

    async def load(folder: Path) -> None:
        async with copied(source) as copy, plain.database(copy) as sql:
            rows = await plain.copy_out(sql, _AS_ITS_ROWS)
        async with _serving(programs, folder) as (_, sql):
            await sql.copy_to_table("alerts", source=rows)
            await sql.execute("ALTER DATABASE postgres SET jit = off")
            await sql.execute("VACUUM (FREEZE, ANALYZE)")

    version = track.estate.version + digest(installing.PINS / "alerta.txt") + _AS_ITS_ROWS
    return programs, await kept(track.estate.folder("alerta"), version, load)


class _Alerta:
    def __init__(self, client: Client, sql: asyncpg.Pool, seconds: float) -> None:
        self._client, self._sql, self._seconds = client, sql, seconds
        self._opened = 0

    async def _send(self, method: str, path: str, body: object) -> None:
        reply = await self._client.send(method, path, msgspec.json.encode(body))
        expect(msgspec.json.decode(reply)["status"] == "ok", f"Alerta answered {reply[:300]}")

    async def _alert(self, resource: str, event: str, severity: str) -> None:
        alert = {"environment": "Production", "service": ["dwh"], "text": "Out of memory"}
        alert |= {"resource": resource, "event": event, "severity": severity}
        await self._send("POST", "/alert", alert)

    async def _report(self) -> None:
        await self._alert(fresh(), "FAILED_JOB", "major")
        self._opened += 1

    async def _report_many(self) -> None:
        """Its webhook for Prometheus is its only way to take many."""
        alert = {"annotations": {"summary": "Out of memory"}, "startsAt": "", "endsAt": ""}
        labels = {"alertname": "FAILED_JOB", "severity": "major", "service": "dwh"}
        alerts = [alert | {"labels": labels | {"instance": fresh()}} for _ in range(BATCH)]
        await self._send("POST", "/webhooks/prometheus", {"alerts": alerts})
        self._opened += BATCH

    async def intake(self, is_batched: bool) -> Outcome:
        before = await self._sql.fetchval(_OPEN) - self._opened
        await per_second(itertools.repeat(self._report), CLIENTS, self._seconds / 5)
        if is_batched:
            works = itertools.repeat(self._report_many)
            rate = BATCH * await per_second(works, _WORKERS, self._seconds / 2)
        else:
            rate = await per_second(itertools.repeat(self._report), CLIENTS, self._seconds)
        expect(await self._sql.fetchval(_OPEN) == before + self._opened, "An alert did not open")
        return {"rate": rate}

    async def resolve(self) -> Outcome:
        """By id, as a person does, and by sending the alert again as normal, as a producer does."""
        select = "SELECT id, resource, event FROM alerts WHERE status = 'open' LIMIT 400"
        waiting, closed = await self._sql.fetch(select), []

        async def by_id() -> None:
            closed.append(waiting.pop()["id"])
            await self._send("PUT", f"/alert/{closed[-1]}/status", {"status": "closed"})

        async def by_report() -> None:
            alert_id, resource, event = waiting.pop()
            closed.append(alert_id)
            await self._alert(resource, event, "normal")

        outcome = {
            name: await median_ms(work, 200, self._seconds / 2)
            for name, work in (("median", by_id), ("by report", by_report))
        }
        count = "SELECT count(*) FROM alerts WHERE id = ANY($1) AND status = 'closed'"
        expect(await self._sql.fetchval(count, closed) == len(closed), "An alert is still open")
        return outcome


async def heat(lane: Lane) -> None:
    programs, loaded = await set_up(lane.track)
    async with copied(loaded) as data, _serving(programs, data) as (client, sql):
        alerta = _Alerta(client, sql, lane.track.seconds)
        await lane.run("resolve", alerta.resolve)
        await lane.run("singles", partial(alerta.intake, is_batched=False))
        await lane.run("batches", partial(alerta.intake, is_batched=True))
