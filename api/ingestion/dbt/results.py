"""What a node's result, in dbt's words, means for its alerts."""

from api.ingestion.dbt.names import KINDS, NodeId, Project, run_key
from api.ingestion.dbt.payloads import Result
from model.alerts import AlertType, RunStatus
from model.catalog import EntityKind
from model.checks import KINDS_BY_NAME, CheckKind, Measurement
from model.errors import Invalid
from model.reports import RunReport
from model.severity import Severity
from model.text import MAX_NAME, clean, clean_optional, parse_time

_STATUSES = {
    "started": RunStatus.RUNNING,
    "success": RunStatus.SUCCESS,
    "pass": RunStatus.SUCCESS,
    "warn": RunStatus.FAILED,
    "fail": RunStatus.FAILED,
    "error": RunStatus.FAILED,
    "runtime error": RunStatus.FAILED,
    # Some batches of a microbatch model failed.
    "partial success": RunStatus.FAILED,
    "skipped": RunStatus.SKIPPED,
    "no-op": RunStatus.SKIPPED,
    "reused": RunStatus.SKIPPED,
}


def _measurement(
    node: NodeId, result: Result, check: str | None, column: str | None
) -> Measurement:
    """The `error` of a source is that it is too old. That of a test is that its query broke."""
    if node.resource == "source":
        return Measurement(
            CheckKind.FRESHNESS,
            value=result.age,
            maximum=result.max_age,
            could_not_execute=result.status == "runtime error",
        )
    return Measurement(
        KINDS_BY_NAME.get(check or "", CheckKind.CUSTOM),
        column=clean_optional(column, MAX_NAME),
        # A unit test counts itself, not rows.
        failed_count=result.failures if node.resource == "test" else None,
        could_not_execute=result.status == "error",
    )


def run_report(
    place: str,
    project: Project,
    node: NodeId,
    result: Result,
    check: str | None = None,
    column: str | None = None,
) -> RunReport:
    """It is partial, so that the same invocation reported another way adds to it."""
    if not result.invocation_id.strip():
        raise Invalid("`invocation_id` cannot be blank.")
    is_test = KINDS[node.resource] is EntityKind.TEST
    alert_type = AlertType.FAILED_DQ_TEST if is_test else AlertType.FAILED_JOB
    status, at = _STATUSES.get(result.status, RunStatus.UNKNOWN), parse_time(result.ended_at)
    started_at = parse_time(result.started_at) if result.started_at else None
    return RunReport(
        place=place,
        job_oddrn=project.oddrn_of(node),
        type=alert_type,
        key=run_key(alert_type, result.invocation_id),
        name=clean(result.invocation_id, MAX_NAME),
        status=status,
        started_at=started_at if status.is_finished else at,
        ended_at=at if status.is_finished else None,
        reason=clean_optional(result.message),
        severity=Severity.WARN if result.status == "warn" else None,
        measurement=_measurement(node, result, check, column) if is_test else None,
        is_partial=True,
    )
