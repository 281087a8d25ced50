"""How each kind of problem reads to the person on call."""

from collections.abc import Sequence
from datetime import datetime

from domain.alerts import run_rules
from domain.quality import check_wording
from model.alerts import (
    AlertType,
    DurationDetails,
    OverdueDetails,
    QualityDropDetails,
    RunDetails,
    SchemaChangeDetails,
    Sighting,
    SourceHealthDetails,
)
from model.catalog import DataSource, Entity, EntityKind
from model.environments import environment_of, in_environment, labelled, split_environment
from model.health import PollFailure, SourceHealth
from model.runs import Anomaly, Run
from model.severity import Severity
from model.shapes import Finding, FindingKind
from model.text import MAX_LONG_TEXT, MAX_SUMMARY, clean, counted, one_line

_NAME_IN_SUMMARY = 120
_FINDINGS_IN_SUMMARY = 3
_FAILED = {
    AlertType.FAILED_JOB: "Job {} failed",
    AlertType.FAILED_DQ_TEST: "Test {} failed",
    AlertType.CONTRACT_VIOLATION: "Contract {} was violated",
}
_POLL_FAILURES = {
    PollFailure.AUTH_FAILED: "it refuses the collector's credentials",
    PollFailure.NOT_FOUND: "what the collector polls was not found",
    PollFailure.RATE_LIMITED: "it is limiting the collector",
    PollFailure.TIMED_OUT: "it does not answer in time",
    PollFailure.UNREACHABLE: "it cannot be reached",
    PollFailure.COLLECTOR_ERROR: "its collector fails",
    PollFailure.TOKEN_EXPIRED: "its Tocsin token has expired",
    PollFailure.TOKEN_REVOKED: "its Tocsin token was revoked",
    PollFailure.SILENT: "its heartbeats have stopped",
}
_FINDING_PHRASES = {
    FindingKind.FIELD_DROPPED: "field {name} ({before}) was dropped",
    FindingKind.FIELD_RETYPED: "field {name} changed type from {before} to {after}",
    FindingKind.FIELD_MADE_NULLABLE: "field {name} changed from not null to nullable",
    FindingKind.SOURCE_DROPPED: "source {name} was dropped",
    FindingKind.TARGET_DROPPED: "target {name} was dropped",
    FindingKind.INPUT_DROPPED: "input {name} was dropped",
}
_LINK_PHRASES = {
    FindingKind.SOURCE_DROPPED: "a source was dropped",
    FindingKind.TARGET_DROPPED: "a target was dropped",
    FindingKind.INPUT_DROPPED: "an input was dropped",
}


def short_name(entity: Entity) -> str:
    """A placeholder goes by the end of its ODDRN, which is the part that people know."""
    if not entity.is_placeholder:
        return one_line(entity.name or entity.oddrn, _NAME_IN_SUMMARY)
    oddrn, environment = split_environment(entity.oddrn)
    return labelled(one_line(oddrn.rpartition("/")[2] or oddrn, _NAME_IN_SUMMARY), environment)


def sentence(what: str, why: str | None) -> str:
    first_line = why.strip().partition("\n")[0] if why else ""
    return one_line(f"{what}: {first_line}" if first_line else f"{what}.", MAX_SUMMARY)


def _in(what: str, environment: str | None) -> str:
    return f"{what} in {environment}" if environment else what


def _phrase(finding: Finding) -> str:
    return _FINDING_PHRASES[finding.kind].format(
        name=finding.name, before=finding.type_before, after=finding.type_after
    )


def _in_brief(phrases: Sequence[str]) -> str:
    shown = "; ".join(phrases[:_FINDINGS_IN_SUMMARY]) or "its lineage changed"
    rest = len(phrases) - _FINDINGS_IN_SUMMARY
    return f"{shown}; and {rest:,} more." if rest > 0 else f"{shown}."


def describe_findings(findings: Sequence[Finding]) -> str:
    return _in_brief([*map(_phrase, findings)])


def with_dropped_links(description: str, findings: Sequence[Finding]) -> str:
    links = (_phrase(each) for each in findings if each.kind in _LINK_PHRASES)
    return clean("\n- ".join([description, *links]), MAX_LONG_TEXT)


def failed_run(run: Run, job: Entity, target: Entity) -> Sighting:
    is_test = run.type is not AlertType.FAILED_JOB
    what = _FAILED[run.type].format(short_name(job))
    if run_rules.could_not_execute(run) or job.kind is EntityKind.TEST_SUITE:
        what = f"{'Test' if is_test else 'Suite'} {short_name(job)} could not run"
    if target.id != job.id:
        what += f" on {short_name(target)}"
    description = f"{what} in run {run.name}" + (f": {run.reason}" if run.reason else ".")
    return Sighting(
        type=run.type,
        entity_id=target.id,
        test_id=job.id if is_test else None,
        subject=str(job.id) if is_test else "",
        severity=run_rules.severity_on(run, job, target),
        at=run.ran_at,
        summary=sentence(what, check_wording.sentence(run.measurement) or run.reason),
        description=clean(description, MAX_LONG_TEXT),
        details=RunDetails(
            run.name, run.started_at, run.ended_at, run.trigger, run.log_url, run.measurement
        ),
        is_old=run_rules.is_old(run),
    )


def broken_schema(
    entity: Entity,
    findings: Sequence[Finding],
    nameable: Sequence[Finding],
    at: datetime,
    environment: str | None,
) -> Sighting:
    """Stored text tells of the `nameable`, and names no link: it may be restricted later."""
    fields = [_phrase(each) for each in nameable if each.kind not in _LINK_PHRASES]
    links = dict.fromkeys(filter(None, (_LINK_PHRASES.get(each.kind) for each in nameable)))
    what = _in(f"{short_name(entity)} changed incompatibly", environment)
    return Sighting(
        type=AlertType.BACKWARDS_INCOMPATIBLE_SCHEMA,
        entity_id=entity.id,
        subject=in_environment("", environment),
        severity=entity.severity or Severity.FAIL,
        at=at,
        summary=sentence(what, _in_brief([*fields, *links])),
        description=clean("\n- ".join([f"{what}.", *fields]), MAX_LONG_TEXT),
        details=SchemaChangeDetails(tuple(findings)),
    )


def fired_anomaly(anomaly: Anomaly, entity: Entity) -> Sighting:
    details = anomaly.details
    what = f"{one_line(details.name, _NAME_IN_SUMMARY)} fired"
    if not details.is_on_its_rule:
        what += f" on {short_name(entity)}"
    what = _in(what, environment_of(anomaly.fingerprint))
    parts = (f"{what}.", details.summary, anomaly.description, details.url)
    return Sighting(
        type=AlertType.DISTRIBUTION_ANOMALY,
        entity_id=entity.id,
        subject=anomaly.fingerprint,
        severity=anomaly.severity or entity.severity or Severity.FAIL,
        at=anomaly.started_at,
        summary=sentence(what, details.summary or anomaly.description),
        description=clean("\n".join(filter(None, parts)), MAX_LONG_TEXT),
        details=details,
    )


def unhealthy_source(
    source: DataSource, health: SourceHealth, entity: Entity, now: datetime
) -> Sighting:
    failure, since = health.failure or PollFailure.COLLECTOR_ERROR, health.failing_since or now
    what = f"Data source {one_line(source.name, _NAME_IN_SUMMARY)} is not reporting"
    summary = sentence(what, f"{_POLL_FAILURES[failure]}.")
    count = counted(health.failure_count, "failure")
    return Sighting(
        type=AlertType.SOURCE_UNHEALTHY,
        entity_id=entity.id,
        severity=entity.severity or Severity.FAIL,
        at=since,
        summary=summary,
        description=f"{summary}\n{count} in a row since {since:%Y-%m-%d %H:%M} UTC.",
        details=SourceHealthDetails(failure, health.failure_count),
    )


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:,.1f}".removesuffix(".0") + " min"


def unusual_duration(job: Entity, details: DurationDetails, at: datetime) -> Sighting:
    pace = "slower" if details.seconds > details.usual_seconds else "faster"
    summary = sentence(
        f"Job {short_name(job)} ran much {pace} than usual",
        f"{_minutes(details.seconds)} against {_minutes(details.usual_seconds)}, "
        f"{details.deviations:g} standard deviations out.",
    )
    return Sighting(
        AlertType.UNUSUAL_DURATION, job.id, Severity.WARN, at, summary, summary, details
    )


def overdue_job(job: Entity, details: OverdueDetails) -> Sighting:
    last = details.last_success_at
    since = f"its last was at {last:%Y-%m-%d %H:%M} UTC" if last else "it has had none"
    why = f"a success was due by {details.due_at:%Y-%m-%d %H:%M} UTC, and {since}."
    summary, severity = (
        sentence(f"Job {short_name(job)} is overdue", why),
        job.severity or Severity.FAIL,
    )
    return Sighting(AlertType.OVERDUE, job.id, severity, details.due_at, summary, summary, details)


def quality_fell(entity: Entity, start: float, score: float) -> str:
    before, now = check_wording.number(start), check_wording.number(score)
    return f"The quality of {short_name(entity)} fell from {before}% to {now}%."


def quality_drop(entity: Entity, details: QualityDropDetails, at: datetime) -> Sighting:
    summary = quality_fell(entity, details.previous_score, details.score)
    severity = entity.severity or Severity.FAIL
    return Sighting(AlertType.QUALITY_DROP, entity.id, severity, at, summary, summary, details)
