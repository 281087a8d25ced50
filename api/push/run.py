"""Running a command and reporting its outcome. Nothing about the report can change that outcome."""

import os
import signal
import threading
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NoReturn

from api.client import NoAnswer, query
from api.client_streams import retried
from api.push.child import Child, end_like, write_stderr
from api.push.reasons import reason_for
from api.push.receipts import pause_notice
from api.terminal import plain
from model.alerts import RunStatus
from model.oddrns import oddrn_under
from model.severity import Severity

_REPORT = """
mutation Report($input: RunsReportInput!) {
  runsReport(input: $input) { environment { name isPaused } userErrors { message } }
}
"""
# Stopping it by hand is no failure. SIGTERM is one: it is how a timeout ends a job.
_STATUSES = {0: RunStatus.SUCCESS, -signal.SIGINT: RunStatus.ABORTED}
# A supervisor signals each process in turn, so the command may die before this one hears.
_GRACE_SECONDS = 2


def _warn(text: str) -> None:
    write_stderr(f"tocsin: {plain(text)}\n".encode())


def _report(report: dict[str, Any], wait: float, child: Child) -> str | None:
    """Why it failed. A thread bounds what a timeout does not: DNS, and a reply that trickles."""
    failure: str | None = f"Tocsin did not answer within {wait:g} seconds."

    def send() -> None:
        nonlocal failure
        try:
            data = retried(lambda: query(_REPORT, {"input": report}, wait / 2), wait)
            failure = " ".join(each["message"] for each in data["runsReport"]["userErrors"])
            if (environment := data["runsReport"]["environment"]) and environment["isPaused"]:
                _warn(pause_notice(environment["name"]))
        except NoAnswer as problem:
            failure = str(problem)
        except Exception:
            failure = "The answer is not Tocsin's. Check TOCSIN_URL."

    sender, began = threading.Thread(target=send, daemon=True), time.monotonic()
    sender.start()
    while sender.is_alive() and (waited := time.monotonic() - began) < wait:
        if child.is_hurried and waited > _GRACE_SECONDS:
            return "A signal ended the wait."
        sender.join(0.05)
    return failure


def run_and_report(
    name: str,
    command: Sequence[str],
    source: str,
    environment: str | None,
    severity: Severity | None,
    sends_stderr: bool,
    wait: float,
) -> NoReturn:
    child, started_at = Child(), datetime.now(UTC)
    ending = child.run(command)
    if ending.start_error:
        _warn(f"Cannot run {command[0]}: {ending.start_error}.")
    run = {
        "jobOddrn": name if name.startswith("//") else oddrn_under(source, "jobs", name),
        "runId": f"{started_at:%Y%m%dT%H%M%SZ}-{uuid.uuid4().hex[:8]}",
        "status": _STATUSES.get(ending.code, RunStatus.FAILED),
        "startedAt": started_at.isoformat(),
        "endedAt": datetime.now(UTC).isoformat(),
        "severity": severity,
    }
    if ending.code:
        secrets = (*command[1:], os.environ.get("TOCSIN_TOKEN", ""))
        run["reason"] = reason_for(ending if sends_stderr else ending._replace(stderr=b""), secrets)
    report = {"dataSourceOddrn": source, "environment": environment, "runs": [run]}
    if failure := _report(report, wait, child) if name.strip() else "NAME is blank.":
        _warn(f"The run was not reported. {failure}")
    end_like(ending)
