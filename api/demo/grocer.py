"""What the grocer's jobs, tests and people do, each as calls of the public API."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from random import Random
from typing import Any

from api.demo.calls import Caller
from api.demo.parts import Check, Dataset, Job, Source, oddrn_of
from api.demo.setting_up import Staff
from model.values import Clock

_ERRORS = {
    "load_orders": "OperationalError: canceling statement due to conflict with recovery",
    "load_payments": (
        "AuthenticationException: the payment provider's SFTP server refused the key\n"
        '  File "dags/payments.py", line 48, in fetch_settlements'
    ),
    "load_customers": "HTTPError: 429 Too Many Requests from the CRM's export API",
    "load_products": "ParserError: expected 14 fields in line 2081 of the supplier feed, saw 15",
    "train_demand_forecast": "The pod was OOMKilled at its limit of 16Gi",
    "ingest_clicks": "SerializationException: unknown schema id 412 in web.clicks",
    "ingest_van_positions": "TimeoutException: no leader for partition 3 of vans.positions",
    "ingest_depot_scans": "OffsetOutOfRangeException: depots.scans was truncated",
}
_CHECK_SECONDS = 1
_OPEN_INCIDENT = "alerts(filter: {statuses: [OPEN]}, first: 1) { nodes { incident { id } } }"


class Grocer:
    def __init__(self, admin: Caller, staff: Staff, clock: Clock) -> None:
        self.admin, self.staff, self.clock = admin, staff, clock
        # Every demo has the same history.
        self.random = Random(7)

    def _run(self, part: Job | Check, status: str, end: datetime) -> dict[str, Any]:
        is_job = isinstance(part, Job)
        usual = part.usual_seconds if isinstance(part, Job) else _CHECK_SECONDS
        start = end - timedelta(seconds=usual * self.random.uniform(0.85, 1.15))
        return {
            "jobOddrn": oddrn_of(part),
            "isTest": not is_job,
            "runId": f"scheduled__{start:%FT%T}",
            "status": status,
            "trigger": "scheduled",
            "startedAt": start.isoformat(),
            "endedAt": end.isoformat(),
        }

    async def _report(self, runs: Sequence[tuple[Source, dict[str, Any]]]) -> None:
        by_source = defaultdict(list)
        for source, run in runs:
            by_source[source].append(run)
        for source, its_runs in by_source.items():
            report = {"dataSourceOddrn": source.oddrn, "runs": its_runs}
            await self.staff.producers[source].do("runsReport", input=("RunsReportInput", report))

    async def succeed(self, *parts: Job | Check) -> None:
        """One after another, of which the last has just ended."""
        runs, end = [], self.clock()
        for part in reversed(parts):
            runs.append((part.source, run := self._run(part, "SUCCESS", end)))
            end = datetime.fromisoformat(run["startedAt"])
        await self._report(runs[::-1])

    async def succeed_together(self, *parts: Job | Check) -> None:
        now = self.clock()
        await self._report([(part.source, self._run(part, "SUCCESS", now)) for part in parts])

    def _failure(self, part: Job | Check) -> dict[str, Any]:
        if isinstance(part, Check):
            return {"severity": part.severity, "measurement": part.when_failing}
        missing = " or ".join(each.name for each in part.inputs)
        return {"reason": _ERRORS.get(part.name, f"No new rows in {missing} since the last run")}

    async def fail(self, *parts: Job | Check) -> None:
        now = self.clock()
        await self._report(
            [(part.source, self._run(part, "FAILED", now) | self._failure(part)) for part in parts]
        )

    async def declare(self, dataset: Dataset) -> None:
        body = {"data_source_oddrn": dataset.source.oddrn, "items": [dataset.declared()]}
        await self.staff.producers[dataset.source].post("/ingestion/entities", body)

    async def take_on(self, part: Job | Check, comment: str | None = None) -> None:
        """Whoever is on call for it acknowledges its incident. With a comment, they keep it."""
        person = self.staff.on_call[part.team]
        alerted = await person.entity(
            oddrn_of(part.dataset if isinstance(part, Check) else part), _OPEN_INCIDENT
        )
        for alert in alerted["alerts"]["nodes"]:
            incident = ("ID", alert["incident"]["id"])
            await person.do("incidentAcknowledge", id=incident)
            if comment:
                user = ("ID", self.staff.user_ids[part.team])
                await person.do("incidentAssign", id=incident, userId=user)
                await person.do("incidentComment", id=incident, text=("String", comment))
