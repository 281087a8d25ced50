"""An event in one sentence, for a reader who may see it."""

from datetime import datetime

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
    Remarked,
    RunRecorded,
    SchemaBreak,
)
from model.halts import HaltConfig, MaintenanceWindow
from model.incidents import IncidentEvent, TimelineKind
from model.quality import QualityDrop
from model.suites import SuiteRun
from model.text import MAX_SUMMARY, one_line
from model.values import Ids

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
_TO_USERS = _HAPPENED | {
    ActivityKind.ENTITY_SOFT_DELETED: "was deactivated",
    ActivityKind.ENTITY_RESTORED: "was activated",
}
_TO_LINEAGE = {
    ActivityKind.LINEAGE_ADDED: "added",
    ActivityKind.LINEAGE_DELETED: "removed",
    ActivityKind.LINEAGE_UPDATED: "SQL edited",
}
_DATASETS_NAMED = 3
_PARTS_OF_DEFINITION = {
    Aspect.NAME,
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


def named_changes(aspects: tuple[Aspect, ...], columns: str, lineage: str = "") -> str:
    """The definition is named only when nothing says more."""
    details = {Aspect.COLUMNS: columns, Aspect.LINEAGE: lineage}
    if lineage and Aspect.LINEAGE not in aspects:
        aspects += (Aspect.LINEAGE,)
    is_detailed = not _PARTS_OF_DEFINITION.isdisjoint(aspects)
    shown = [
        f"{each.lower()} ({details[each]})" if details.get(each) else each.lower()
        for each in aspects
        if not (is_detailed and each is Aspect.DEFINITION)
    ]
    return f": {', '.join(shown)}" if shown else ""


def _of_halts(name: str, config: HaltConfig) -> str:
    halts = [
        f"{halt.type.replace('_', ' ').lower()} alerts until {halt.ends_at:%Y-%m-%d %H:%M} UTC"
        for halt in config.halts
    ]
    return f"{name} is halted for {', '.join(halts)}." if halts else f"{name} has no more halts."


def _of_window(sight: Sight, window: MaintenanceWindow, at: datetime) -> str:
    records, target, is_seen = sight.store.mirror.records, window.target, sight.sees(window)
    if not is_seen:
        where = ""
    elif target.tag_id:
        where = f" on the tag {records.tags[target.tag_id].name}"
    elif target.source_id:
        where = f" on {records.sources[target.source_id].name}"
    else:
        where = f" on {short_name(records.entities[target.root_id or 0])} and all downstream"
    if window.ends_at <= at:
        return f"The maintenance window{where} was ended."
    span = f"{window.starts_at:%Y-%m-%d %H:%M} to {window.ends_at:%Y-%m-%d %H:%M} UTC"
    return sentence(
        f"A maintenance window{where} is set from {span}", window.reason if is_seen else None
    )


def _on_datasets(sight: Sight, dataset_ids: Ids) -> str:
    """Checks of different tables often have the same name."""
    datasets = sight.store.mirror.records.entities.each(dataset_ids)
    names = sorted(short_name(each) for each in datasets if sight.sees(each))
    rest = f" and {len(names) - _DATASETS_NAMED:,} more" if len(names) > _DATASETS_NAMED else ""
    return f" on {', '.join(names[:_DATASETS_NAMED])}{rest}" if names else ""


def summary_of(sight: Sight, event: Event) -> str:
    records, facts, kind = sight.store.mirror.records, event.facts, event.kinds[0]
    entity = records.entities.get(event.entity_id)
    name = facts.name or (short_name(entity) if entity else "")
    match event.body:
        case AlertChange(alert=alert):
            if kind is ActivityKind.ALERT_REOPENED:
                return f"Reopened. {alert.summary}"
            return alert.summary if alert.is_open else f"Resolved. {alert.summary}"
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
            where = _on_datasets(sight, facts.dataset_ids) if run.type in _RUNNERS else ""
            return sentence(f"{runner} {name} {_OUTCOMES[run.status]}{where}", why)
        case PollRecorded(status=status, failure=failure):
            why = failure and f"{failure.replace('_', ' ').lower()}."
            return sentence(f"A poll of {name} {_OUTCOMES[status]}", why)
        case EntityChange(columns=columns):
            links = (_TO_LINEAGE[each] for each in event.kinds if each in _TO_LINEAGE)
            lineage = ", ".join(links) if kind is ActivityKind.ENTITY_UPDATED else ""
            return f"{name} {_HAPPENED[kind]}{named_changes(facts.aspects, columns, lineage)}."
        case Remarked(remark=remark):
            return sentence(remark.headline, remark.text)
        case DataSource():
            return f"Data source {name} {_HAPPENED[kind]}{named_changes(facts.aspects, '')}."
        case User():
            return f"User {name} {_TO_USERS[kind]}{named_changes(facts.aspects, '')}."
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
        case MaintenanceWindow() as window:
            return _of_window(sight, window, event.at)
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
