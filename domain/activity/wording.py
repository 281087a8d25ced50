"""An event in one sentence, for a reader who may see it."""

from msgspec.structs import replace

from domain.access.visibility import Sight
from domain.activity.suite_runs import as_seen
from domain.alerts.wording import describe_findings, sentence, short_name
from domain.quality import check_wording
from model.access import User
from model.activity import Activity, ActivityKind, Aspect, RuleSource
from model.alerts import AlertType, RunStatus
from model.catalog import DataSource
from model.events import (
    AlertChange,
    EntityChange,
    Event,
    EventHead,
    FailureHeld,
    PollRecorded,
    RunRecorded,
    SchemaBreak,
)
from model.halts import HaltConfig, MaintenanceWindow
from model.incidents import IncidentEvent, TimelineKind
from model.quality import QualityDrop
from model.suites import SuiteRun
from model.text import MAX_SUMMARY, one_line

_OUTCOMES = {
    RunStatus.QUEUED: "is queued",
    RunStatus.RUNNING: "is running",
    RunStatus.SUCCESS: "succeeded",
    RunStatus.PARTIAL_SUCCESS: "succeeded in part",
    RunStatus.RETRIED: "failed, and will be tried again",
    RunStatus.FAILED: "failed",
    RunStatus.ABORTED: "was aborted",
    RunStatus.SKIPPED: "was skipped",
    RunStatus.UNKNOWN: "is in an unknown state",
}
_RUNNERS = {AlertType.FAILED_DQ_TEST: "Test", AlertType.CONTRACT_VIOLATION: "Contract"}
_HAPPENED = {
    ActivityKind.ENTITY_CREATED: "was created",
    ActivityKind.ENTITY_UPDATED: "changed",
    ActivityKind.ENTITY_SOFT_DELETED: "was deleted",
    ActivityKind.ENTITY_DELETED: "was purged",
    ActivityKind.ENTITY_RESTORED: "was restored",
}
_PARTS_OF_DEFINITION = {
    Aspect.COLUMNS,
    Aspect.DESCRIPTION,
    Aspect.LINEAGE,
    Aspect.DATASETS,
    Aspect.PARENT,
    Aspect.MEMBERS,
}
_WORKED = {
    TimelineKind.ACKNOWLEDGED: "was acknowledged",
    TimelineKind.COMMENTED: "got a comment",
    TimelineKind.COMMENT_EDITED: "had a comment edited",
}


def is_visible(sight: Sight, event: EventHead) -> bool:
    """What is about no entity is hidden with its data source."""
    if not sight.barred:
        return True
    source = sight.store.mirror.records.sources.get(event.facts.data_source_id)
    return sight.sees_all(event.entity_ids) if event.entity_id else not source or sight.sees(source)


def named_changes(aspects: tuple[Aspect, ...], columns: str) -> str:
    """The definition is named only when nothing says more."""
    is_detailed = not _PARTS_OF_DEFINITION.isdisjoint(aspects)
    shown = [
        f"columns ({columns})" if each is Aspect.COLUMNS and columns else each.lower()
        for each in aspects
        if not (is_detailed and each is Aspect.DEFINITION)
    ]
    return f": {', '.join(shown)}" if shown else ""


def _of_halts(name: str, config: HaltConfig) -> str:
    halts = [f"{halt.type} until {halt.ends_at:%Y-%m-%d %H:%M} UTC" for halt in config.halts]
    return f"{name} is halted for {', '.join(halts)}." if halts else f"{name} has no more halts."


def summary_of(sight: Sight, event: Event) -> str:
    records, facts, kind = sight.store.mirror.records, event.facts, event.kinds[0]
    entity = records.entities.get(event.entity_id)
    name = facts.name or (short_name(entity) if entity else "")
    match event.body:
        case AlertChange(alert=alert):
            return alert.summary
        case FailureHeld(summary=summary):
            return summary
        case RunRecorded(run=run):
            why = (
                check_wording.sentence(run.measurement) if run.is_failure else None
            ) or run.reason
            runner = (
                "Suite"
                if event.source in (RuleSource.TEST_SUITE, None)
                else _RUNNERS.get(run.type, "Job")
            )
            return sentence(f"{runner} {name} {_OUTCOMES[run.status]}", why)
        case PollRecorded(status=status, failure=failure):
            why = failure and f"{failure.replace('_', ' ').lower()}."
            return sentence(f"A poll of {name} {_OUTCOMES[status]}", why)
        case EntityChange(columns=columns):
            return f"{name} {_HAPPENED[kind]}{named_changes(facts.aspects, columns)}."
        case DataSource() | User() as record:
            return (
                f"{'User' if isinstance(record, User) else 'Data source'} {name} {_HAPPENED[kind]}."
            )
        case SchemaBreak(findings=findings):
            return f"{name} changed incompatibly: {describe_findings(sight.findings(findings))}"
        case SuiteRun(results=results):
            hidden = sight.hidden.ids
            failed = [
                r.severity is not None for r in results if not (r.is_halted or r.test_id in hidden)
            ]
            return f"Suite {name}: {check_wording.tally(sum(failed), len(failed))}."
        case QualityDrop(score=score):
            return f"The quality of {name} fell to {check_wording.number(score)}%."
        case HaltConfig() as config:
            return _of_halts(name, config)
        case MaintenanceWindow(starts_at=starts_at, ends_at=ends_at):
            span = f"{starts_at:%Y-%m-%d %H:%M} to {ends_at:%Y-%m-%d %H:%M} UTC"
            return f"A maintenance window is set from {span}."
        case IncidentEvent(entry=entry):
            happened = _WORKED.get(entry.kind, f"changed: {entry.kind.replace('_', ' ').lower()}")
            if entry.kind is TimelineKind.ASSIGNED:
                user = records.users.get(facts.assignee_id)
                happened = f"was assigned to {user.name if user else 'nobody'}"
            return sentence(f"The incident on {name} {happened}", entry.text)
    raise TypeError(f"{type(event.body).__name__} is in no feed")


def as_activity(sight: Sight, event: Event) -> Activity:
    findings = sight.findings(event.body.findings) if isinstance(event.body, SchemaBreak) else ()
    seen = as_seen(sight, event)
    return Activity(
        position=event.position,
        kinds=event.kinds,
        at=event.at,
        actor_id=event.actor_id,
        summary=one_line(summary_of(sight, event), MAX_SUMMARY),
        entity_id=event.entity_id,
        source=event.source,
        facts=seen.facts if seen else replace(event.facts, statuses=(), severity=None),
        findings=findings,
    )
